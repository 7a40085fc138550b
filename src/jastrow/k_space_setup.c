/* The choice of waves, their order and the tolerances are QMCPACK's, since they give the
 * coefficients their meaning. */
#include "jastrow/k_space_setup.h"

#include "base/constants.h"
#include "base/log.h"
#include "jastrow/family.h"
#include "jastrow/k_space.h"
#include "system/distance.h"

#include <stdlib.h>

static const double SAME_SHELL = 1e-10, SAME_IN_CRYSTAL = 1e-8, NO_STRUCTURE = 1e-12;
static const double SAME_LENGTH = 1e-5; /* relative, for a lattice typed to few digits */
static const double MOST_TRIED = 1e8;   /* indices in the box around the cutoff's sphere */

typedef struct {
    double g[3];
    int place, group; /* in the loop over indices; of those that share a coefficient */
    double key;
} candidate;

typedef struct {
    int count;
    candidate *list;
} candidates;

static mc_wide_z structure_factor(const mc_system *system, int species, const double g[3])
{
    const mc_species *ions = &system->species[species];
    mc_wide_z sum = 0;
    for (int ion = ions->first; ion < ions->first + ions->count; ion++)
        sum += exp(I * mc_dot(g, system->ion_positions[ion]));
    return sum;
}

static bool ions_scatter(const mc_system *system, const double g[3])
{
    for (int s = 0; s < system->species_count; s++)
        if (pow(fabs(structure_factor(system, s, g)), 2) > NO_STRUCTURE) return true;
    return false;
}

/* One of each pair G and -G, by its indices in the lattice as given. False if they are too many. */
static bool enumerate(const mc_cell *cell, double cutoff, candidates *found)
{
    double reach[3], n[3], g[3];
    for (int a = 0; a < 3; a++)
        reach[a] = floor(cutoff * mc_length(cell->lattice[a]) / (2 * MC_PI)) + 1;
    if (8 * reach[0] * reach[1] * reach[2] > MOST_TRIED) return false;
    const int sides[3] = {2 * (int)reach[0] + 1, 2 * (int)reach[1] + 1, 2 * (int)reach[2] + 1};
    const long box = (long)sides[0] * sides[1] * sides[2];
    for (long at = box / 2 + 1; at < box; at++) { /* after the centre, which is G = 0 */
        const long index[3] = {at / sides[2] / sides[1], at / sides[2] % sides[1], at % sides[2]};
        for (int a = 0; a < 3; a++) n[a] = (double)index[a] - reach[a];
        for (int c = 0; c < 3; c++) g[c] = 2 * MC_PI * mc_dot(cell->inverse[c], n);
        if (mc_dot(g, g) > cutoff * cutoff) continue;
        if (found->count == MC_MAX_WAVES) return false;
        found->list[found->count] = (candidate){{g[0], g[1], g[2]}, .place = found->count};
        found->count++;
    }
    return true;
}

static int compare_candidates(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    if (a->group != b->group) return a->group - b->group;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->place - b->place;
}

/* Sorts each group by its keys, and splits it where they step by more than the tolerance. */
static void split_groups(const candidates *all, double tolerance)
{
    qsort(all->list, (size_t)all->count, sizeof *all->list, compare_candidates);
    candidate last = {.group = -1};
    for (int k = 0, group = -1; k < all->count; k++) {
        candidate *next = &all->list[k];
        group += next->group != last.group || next->key - last.key > tolerance;
        last = *next;
        next->group = group;
    }
}

static void classify(const candidates *all, mc_wave_symmetry symmetry, const mc_system *system)
{
    candidate *const end = all->list + all->count;
    for (candidate *c = all->list; c < end; c++)
        c->key = symmetry == MC_SYMMETRY_NONE ? c->place : mc_dot(c->g, c->g);
    split_groups(all, symmetry == MC_SYMMETRY_CRYSTAL ? SAME_IN_CRYSTAL : SAME_SHELL);
    for (int s = 0; symmetry == MC_SYMMETRY_CRYSTAL && s < system->species_count; s++)
        for (int t = s + 1; t < system->species_count; t++) {
            for (candidate *c = all->list; c < end; c++)
                c->key = creal(structure_factor(system, s, c->g) *
                               conj(structure_factor(system, t, c->g)));
            split_groups(all, SAME_IN_CRYSTAL);
        }
}

static mc_status choose_waves(const mc_correlation_spec *pair, const mc_system *system,
                              candidates *chosen, mc_error *err)
{
    if (!enumerate(&system->cell, mc_waves_of(pair)->k_cutoff, chosen))
        return mc_fail_at(err, pair->origin,
                          "kc is %g; expected a cutoff (1/bohr) that holds at most %d wave vectors",
                          mc_waves_of(pair)->k_cutoff, MC_MAX_WAVES);
    int kept = 0;
    for (int k = 0; k < chosen->count; k++)
        if (!mc_waves_of(pair)->one_body || ions_scatter(system, chosen->list[k].g))
            chosen->list[kept++] = chosen->list[k];
    chosen->count = kept;
    classify(chosen, mc_waves_of(pair)->symmetry, system);
    return MC_OK;
}

mc_status mc_list_wave_lengths(const mc_correlation_spec *correlation, const mc_cell *cell,
                               mc_arena *arena, int *count, double **lengths, mc_error *err)
{
    candidates chosen = {0};
    MC_TRY(MC_ALLOCATE(arena, chosen.list, MC_MAX_WAVES, err));
    MC_TRY(choose_waves(correlation, &(mc_system){.cell = *cell}, &chosen, err));
    *count = chosen.count ? chosen.list[chosen.count - 1].group + 1 : 0;
    MC_TRY(MC_ALLOCATE(arena, *lengths, *count, err));
    for (const candidate *c = chosen.list; c < chosen.list + chosen.count; c++)
        (*lengths)[c->group] = mc_length(c->g);
    return MC_OK;
}

/* QMCPACK replaces a list of the wrong length by zeros, so only zeros may have one. */
static mc_status check_count(const mc_correlation_spec *pair, int expected, mc_error *err)
{
    for (int k = 0; pair->coefficient_count != expected && k < pair->coefficient_count; k++)
        if (pair->coefficients[k] != 0)
            return mc_fail_at(err, pair->coefficients_origin,
                              "there are %d coefficients; expected %d, as kc and the symmetry "
                              "imply, or none to start from zeros",
                              pair->coefficient_count, expected);
    if (expected == 0 && mc_waves_of(pair)->k_cutoff > 0)
        mc_warn("%s:%ld: this correlation is not used: kc holds no wave vector%s",
                pair->origin.file, pair->origin.line,
                mc_waves_of(pair)->one_body ? " at which the ions have a structure factor" : "");
    return MC_OK;
}

/* `values` are the wave's own parameters. */
static void set_wave(mc_wave *wave, const double *values, double volume)
{
    if (wave->one_body)
        for (int part = 0; part < 2; part++) wave->a[part] = values[part] / volume;
    else
        wave->b = values[0] / volume;
}

static mc_status add_waves(const mc_correlation_spec *pair, int correlation,
                           const candidates *chosen, const mc_cell *cell, mc_k_space *waves,
                           mc_error *err)
{
    const int width = mc_waves_of(pair)->one_body ? 2 : 1,
              first = waves->first_parameter[correlation];
    const int count = chosen->count ? width * (chosen->list[chosen->count - 1].group + 1) : 0;
    MC_TRY(check_count(pair, count, err));
    waves->first_parameter[correlation + 1] = first + count;
    for (const candidate *c = chosen->list; c < chosen->list + chosen->count; c++) {
        mc_wave *wave = &waves->list[waves->count++];
        *wave = (mc_wave){.one_body = mc_waves_of(pair)->one_body,
                          .parameter = first + width * c->group};
        for (int a = 0; a < 3; a++) {
            wave->g[a] = c->g[a];
            wave->n[a] = (int)lround(mc_dot(c->g, cell->basis[a]) / (2 * MC_PI));
        }
        if (pair->coefficient_count == count)
            set_wave(wave, &pair->coefficients[wave->parameter - first], waves->volume);
    }
    return MC_OK;
}

static mc_status build_k_space(const mc_jastrow_spec *spec, const mc_system *system,
                               mc_arena *arena, mc_arena *scratch, mc_k_space *waves, mc_error *err)
{
    candidates *chosen = NULL;
    size_t total = 0;
    MC_TRY(MC_ALLOCATE(scratch, chosen, spec->correlation_count, err));
    for (int k = 0; k < spec->correlation_count; k++) {
        MC_TRY(MC_ALLOCATE(scratch, chosen[k].list, MC_MAX_WAVES, err));
        MC_TRY(choose_waves(&spec->correlations[k], system, &chosen[k], err));
        total += (size_t)chosen[k].count;
    }
    MC_TRY(MC_ALLOCATE(arena, waves->list, total, err));
    MC_TRY(MC_ALLOCATE(arena, waves->first_parameter, spec->correlation_count + 1, err));
    for (int k = 0; k < spec->correlation_count; k++)
        MC_TRY(add_waves(&spec->correlations[k], k, &chosen[k], &system->cell, waves, err));
    return MC_OK;
}

static mc_status build(const mc_jastrow_spec *spec, const mc_electrons_spec *electrons,
                       const mc_system *system, mc_arena *arena, mc_jastrow_term *term,
                       mc_error *err)
{
    (void)electrons;
    if (!mc_cell_is_bulk(&system->cell))
        return mc_fail_at(
            err, spec->origin,
            "found a k-space Jastrow term in a cell that is not periodic along all axes; expected "
            "bconds of p p p");
    mc_k_space *waves = NULL;
    MC_TRY(MC_ALLOCATE(arena, waves, 1, err));
    waves->volume = system->cell.volume;
    mc_arena scratch = {0};
    const mc_status status = build_k_space(spec, system, arena, &scratch, waves, err);
    mc_arena_release(&scratch);
    term->own = waves;
    term->coefficient_count = MC_WAVE_COEFFICIENTS * waves->count;
    return status;
}

static int parameters_of(const mc_k_space *waves, int correlation)
{
    return waves->first_parameter[correlation + 1] - waves->first_parameter[correlation];
}

static void describe(const mc_jastrow_spec *spec, const mc_jastrow_term *term)
{
    const mc_k_space *waves = term->own;
    mc_log("Jastrow term: k-space, %d waves", waves->count);
    for (int k = 0; k < spec->correlation_count; k++) {
        const mc_correlation_spec *pair = &spec->correlations[k];
        mc_log("  %s: %s-body, %d coefficients, kc %g /bohr", pair->label.id,
               mc_waves_of(pair)->one_body ? "one" : "two", parameters_of(waves, k),
               mc_waves_of(pair)->k_cutoff);
    }
}

static mc_status list_parameters(mc_jastrow_parameters *parameters,
                                 const mc_electrons_spec *electrons, const mc_system *system,
                                 mc_arena *arena, mc_error *err)
{
    (void)electrons;
    const mc_jastrow_spec *spec = parameters->spec;
    const mc_k_space *waves = parameters->term->own;
    MC_TRY(
        MC_ALLOCATE(arena, parameters->list, waves->first_parameter[spec->correlation_count], err));
    for (int k = 0; k < spec->correlation_count; k++) {
        const bool used =
            mc_waves_of(&spec->correlations[k])->one_body || system->electron_count > 1;
        MC_TRY(mc_list_coefficients(parameters, k, parameters_of(waves, k), used, arena, err));
    }
    return MC_OK;
}

static void set_values(const mc_jastrow_parameters *parameters, const double *values)
{
    const mc_k_space *waves = parameters->term->own;
    for (mc_wave *wave = waves->list; wave < waves->list + waves->count; wave++)
        set_wave(wave, &values[wave->parameter], waves->volume);
}

static int list_rates(const mc_jastrow_parameters *parameters, int p, mc_rate *rates)
{
    const mc_k_space *waves = parameters->term->own;
    const mc_jastrow_parameter *parameter = &parameters->list[p];
    const bool one_body =
        mc_waves_of(&parameters->spec->correlations[parameter->correlation])->one_body;
    const int imaginary = one_body && parameter->index % 2, part = one_body ? imaginary : 2;
    int count = 0;
    for (int k = 0; k < waves->count; k++)
        if (waves->list[k].parameter == p - imaginary)
            rates[count++] = (mc_rate){MC_WAVE_COEFFICIENTS * k + part, 1 / waves->volume};
    return count;
}

/* b (|rho|^2 - N) is the sum over pairs of b exp(i G . r_ij), at G and at -G. */
static double pair_transform(const mc_jastrow_term *term, const mc_system *system, double k)
{
    const mc_k_space *waves = term->own;
    double sum = 0;
    int count = 0;
    for (const mc_wave *wave = waves->list; wave < waves->list + waves->count; wave++) {
        if (wave->one_body || fabs(mc_length(wave->g) - k) > SAME_LENGTH * k) continue;
        sum += wave->b;
        count++;
    }
    return count > 0 ? -system->cell.volume * sum / count : 0;
}

const mc_jastrow_family mc_k_space_family = {.build = build,
                                             .describe = describe,
                                             .list_parameters = list_parameters,
                                             .set_values = set_values,
                                             .list_rates = list_rates,
                                             .pair_transform = pair_transform};
