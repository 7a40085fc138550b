#include "backflow/spec.h"
#include "base/log.h"
#include "jastrow/real_space.h"
#include "jastrow/tables.h"

#include <string.h>

typedef struct {
    const mc_electrons_spec *electrons;
    const mc_system *system;
    mc_backflow_setup *setup;
    int eta_owners[MC_SPINS][MC_SPINS]; /* a function, or -1 */
    mc_error *err;
} builder;

int mc_backflow_function_size(const mc_backflow_function_spec *function)
{
    const mc_correlation_spec *given = &function->given;
    if (function->kind != MC_BACKFLOW_TRIPLES) return given->size;
    return 4 * given->ion_power * given->ion_power * given->electron_power;
}

/* Where a parameter of triples lies in their two tables. */
static int place_of_gamma(const mc_correlation_spec *given, int index)
{
    const int part = index % 2, m = index / 2 % given->electron_power;
    const int rest = index / 2 / given->electron_power, size = given->ion_power;
    return rest / size / size * MC_TRIPLE_TABLE + rest / size % size * MC_TRIPLE_ROW +
           2 * (rest % size * MC_TRIPLE_PAIR_FUNCTIONS + m) + part;
}

static void set_function(const mc_backflow_setup *setup, int k, int count, const double *values)
{
    const mc_backflow_function *f = &setup->functions[k];
    const mc_backflow_function_spec *spec = &setup->spec->functions[k];
    double *numbers = setup->form.numbers;
    if (spec->kind != MC_BACKFLOW_TRIPLES) {
        const mc_radial spline = {f->spline.intervals, f->spline.cutoff, f->spline.scale,
                                  numbers + f->spline.first_number};
        mc_fill_spline(&spline, 0, count, values);
        return;
    }
    for (int p = 0; p < count; p++)
        numbers[f->triples.first_number + place_of_gamma(&spec->given, p)] = values[p];
}

void mc_backflow_set_values(const mc_backflow_setup *setup, const double *values)
{
    for (int k = 0; k < setup->spec->function_count; k++)
        set_function(setup, k, setup->functions[k].count, values + setup->functions[k].first);
}

bool mc_backflow_uses(const mc_backflow_function *function, int index)
{
    return function->used[function->triples.cutoff > 0 && 2 * index >= function->count];
}

/* As in a Jastrow function, the control point at -h follows parameter 1. */
int mc_backflow_list_rates(const mc_backflow_setup *setup, int p, mc_rate *rates)
{
    int k = 0;
    while (p >= setup->functions[k].first + setup->functions[k].count) k++;
    const mc_backflow_function *f = &setup->functions[k];
    const mc_backflow_function_spec *spec = &setup->spec->functions[k];
    const int index = p - f->first;
    if (spec->kind == MC_BACKFLOW_TRIPLES) {
        rates[0] = (mc_rate){f->triples.first_coefficient + place_of_gamma(&spec->given, index), 1};
        return 1;
    }
    rates[0] = (mc_rate){f->spline.first_coefficient + 1 + index, 1};
    rates[1] = (mc_rate){f->spline.first_coefficient, 1};
    return index == 1 ? 2 : 1;
}

static mc_status check_function(const builder *b, const mc_backflow_function_spec *spec,
                                double *cutoff)
{
    const mc_correlation_spec *given = &spec->given;
    const bool triples = spec->kind == MC_BACKFLOW_TRIPLES;
    if (!given->cutoff.given && !b->system->cell.periodic)
        return mc_fail_at(b->err, given->origin,
                          "rcut is missing; a backflow function needs a cutoff in bohr unless the "
                          "cell is periodic");
    if (!triples && given->size < 2)
        return mc_fail_at(b->err, given->origin,
                          "size is %d; expected at least 2 B-spline coefficients", given->size);
    if (mc_value_or(given->cusp, 0) != 0)
        return mc_fail_at(b->err, given->origin,
                          "cusp is %g, but a backflow function has no slope at 0, here as in "
                          "QMCPACK; expected cusp=\"0\"",
                          given->cusp.value);
    MC_TRY(mc_correlation_check_count(
        given, mc_backflow_function_size(spec),
        triples ? "which is 4 isize^2 esize" : "the size of the correlation", b->err));
    return mc_correlation_cutoff(given, &b->system->cell, cutoff, b->err);
}

/* Gives the function its numbers, coefficients and parameters. */
static mc_status place_function(const builder *b, int k)
{
    mc_backflow *form = &b->setup->form;
    const mc_backflow_function_spec *spec = &b->setup->spec->functions[k];
    mc_backflow_function *f = &b->setup->functions[k];
    double cutoff = 0;
    MC_TRY(check_function(b, spec, &cutoff));
    f->first = b->setup->parameter_count;
    f->count = mc_backflow_function_size(spec);
    b->setup->parameter_count += f->count;
    if (spec->kind == MC_BACKFLOW_TRIPLES) {
        f->triples = (mc_backflow_triples){cutoff, 1 / (spec->width * spec->width),
                                           form->number_count, form->coefficient_count};
        form->number_count += 2 * MC_TRIPLE_TABLE;
        form->coefficient_count += 2 * MC_TRIPLE_TABLE;
    } else {
        const int intervals = f->count + 1;
        f->spline = (mc_backflow_spline){cutoff, intervals / cutoff, intervals, form->number_count,
                                         form->coefficient_count};
        form->number_count += 4 * (intervals + 1);
        form->coefficient_count += intervals + 3;
    }
    return MC_OK;
}

/* No name means the first group. */
static mc_status find_spin(const builder *b, const char *name, mc_origin at, int *spin)
{
    const char *const *groups = b->electrons->group_name;
    *spin = name && groups[1] && strcmp(name, groups[1]) == 0;
    if (!name || *spin || strcmp(name, groups[0]) == 0) return MC_OK;
    return mc_fail_at(b->err, at, "species \"%s\" is not a group of electrons; expected %s%s%s",
                      name, groups[0], groups[1] ? " or " : "", groups[1] ? groups[1] : "");
}

/* As in QMCPACK, the first eta serves every pair that no later one names. */
static mc_status assign_eta(builder *b, int k)
{
    const mc_correlation_spec *given = &b->setup->spec->functions[k].given;
    int first = 0, second = 0;
    MC_TRY(find_spin(b, given->species_a, given->origin, &first));
    MC_TRY(find_spin(b, given->species_b, given->origin, &second));
    for (int slot = 0; slot < MC_SPINS * MC_SPINS; slot++)
        if (b->eta_owners[slot / MC_SPINS][slot % MC_SPINS] < 0)
            b->eta_owners[slot / MC_SPINS][slot % MC_SPINS] = k;
    b->eta_owners[first][second] = b->eta_owners[second][first] = k;
    return MC_OK;
}

static bool has_pairs(const mc_system *system, int first, int second)
{
    return system->spin_count[first] > 0 && system->spin_count[second] > (first == second);
}

static mc_status refuse_second(const builder *b, mc_origin at, const char *species)
{
    return mc_fail_at(b->err, at, "this is a second one for %.60s; expected one for each species",
                      species);
}

static mc_status assign_to_species(const builder *b, int k)
{
    const mc_backflow_function_spec *spec = &b->setup->spec->functions[k];
    mc_backflow_function *f = &b->setup->functions[k];
    int index = 0;
    MC_TRY(
        mc_species_require(b->system, spec->given.species_a, spec->given.origin, &index, b->err));
    mc_backflow_species *species = &b->setup->form.species[index];
    const bool triples = spec->kind == MC_BACKFLOW_TRIPLES,
               present = b->system->species[index].count > 0;
    if ((triples ? species->triples.cutoff : species->mu.cutoff) > 0)
        return refuse_second(b, spec->given.origin, spec->given.species_a);
    if (triples) {
        species->triples = f->triples;
        f->used[0] = present && (has_pairs(b->system, 0, 0) || has_pairs(b->system, 1, 1));
        f->used[1] = present && has_pairs(b->system, 0, 1);
    } else {
        species->mu = f->spline;
        f->used[0] = present;
    }
    return MC_OK;
}

static mc_status add_damping(const builder *b, const mc_damping_spec *spec)
{
    int index = 0;
    MC_TRY(mc_species_require(b->system, spec->species, spec->origin, &index, b->err));
    double *radius = &b->setup->form.species[index].damping;
    if (*radius > 0) return refuse_second(b, spec->origin, spec->species);
    const mc_correlation_spec reach = {.origin = spec->origin, .cutoff = {true, spec->radius}};
    return mc_correlation_cutoff(&reach, &b->system->cell, radius, b->err);
}

static void finish_form(const builder *b)
{
    mc_backflow *form = &b->setup->form;
    for (int first = 0; first < MC_SPINS; first++)
        for (int second = 0; second < MC_SPINS; second++) {
            const int k = b->eta_owners[first][second];
            if (k < 0 || !has_pairs(b->system, first, second)) continue;
            form->eta[first][second] = b->setup->functions[k].spline;
            form->pair_range = fmax(form->pair_range, form->eta[first][second].cutoff);
            b->setup->functions[k].used[0] = true;
        }
    for (mc_backflow_species *s = form->species; s < form->species + b->system->species_count;
         s++) {
        s->range = fmax(s->damping, fmax(s->mu.cutoff, s->triples.cutoff));
        form->pair_range = fmax(form->pair_range, s->triples.cutoff);
        form->ion_range = fmax(form->ion_range, s->range);
    }
}

static void describe(const builder *b)
{
    const mc_backflow_spec *spec = b->setup->spec;
    mc_log("backflow: %d function%s, %d parameters%s", spec->function_count,
           spec->function_count == 1 ? "" : "s", b->setup->parameter_count,
           spec->automatic ? ", chosen automatically" : "");
    for (int k = 0; k < spec->function_count; k++) {
        const mc_backflow_function *f = &b->setup->functions[k];
        mc_log("  %s: %d coefficients, rcut %.6g bohr%s", spec->functions[k].given.label.id,
               f->count, fmax(f->spline.cutoff, f->triples.cutoff),
               f->used[0] || f->used[1] ? "" : "; it acts on no particles");
    }
    for (int k = 0; k < spec->damping_count; k++)
        mc_log("  damped within %.6g bohr of %s", spec->dampings[k].radius,
               spec->dampings[k].species);
    const int down = b->eta_owners[1][1];
    if (has_pairs(b->system, 1, 1) && down == b->eta_owners[0][1] && down != b->eta_owners[0][0])
        mc_warn("%s:%ld: as in QMCPACK, this first function also serves %s-%s pairs, which have "
                "none of their own",
                spec->functions[down].given.origin.file, spec->functions[down].given.origin.line,
                b->electrons->group_name[1], b->electrons->group_name[1]);
}

mc_status mc_backflow_build(const mc_backflow_spec *spec, const mc_electrons_spec *electrons,
                            const mc_system *system, mc_arena *arena, mc_backflow_setup *setup,
                            mc_error *err)
{
    builder b = {electrons, system, setup, {{-1, -1}, {-1, -1}}, err};
    *setup = (mc_backflow_setup){.spec = spec};
    MC_TRY(MC_ALLOCATE(arena, setup->functions, spec->function_count, err));
    MC_TRY(MC_ALLOCATE(arena, setup->form.species, system->species_count, err));
    for (int k = 0; k < spec->function_count; k++) {
        MC_TRY(place_function(&b, k));
        MC_TRY(spec->functions[k].kind == MC_BACKFLOW_ETA ? assign_eta(&b, k)
                                                          : assign_to_species(&b, k));
    }
    for (int k = 0; k < spec->damping_count; k++) MC_TRY(add_damping(&b, &spec->dampings[k]));
    finish_form(&b);
    MC_TRY(MC_ALLOCATE(arena, setup->form.numbers, setup->form.number_count, err));
    for (int k = 0; k < spec->function_count; k++)
        set_function(setup, k, spec->functions[k].given.coefficient_count,
                     spec->functions[k].given.coefficients);
    describe(&b);
    return MC_OK;
}
