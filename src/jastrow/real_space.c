#include "jastrow/real_space.h"

#include "base/constants.h"
#include "base/log.h"
#include "jastrow/assignment.h"
#include "jastrow/tables.h"

/* What every <correlation> of one term is built against. */
typedef struct {
    const mc_jastrow_spec *spec;
    const mc_electrons_spec *electrons;
    const mc_system *system;
    mc_arena *arena;
    mc_jastrow_assignment assignment;
} builder;

mc_status mc_correlation_cutoff(const mc_correlation_spec *pair, const mc_cell *cell,
                                double *cutoff, mc_error *err)
{
    const double largest = cell->periodic ? cell->wigner_seitz_radius : INFINITY;
    const double wanted = mc_value_or(pair->cutoff, largest), typing_slack = 1e-4;
    *cutoff = fmin(wanted, largest);
    if (isinf(wanted))
        return mc_fail_at(err, pair->origin,
                          "rcut is missing; this Jastrow function needs a cutoff in bohr "
                          "unless the cell is periodic");
    if (!(wanted > 0))
        return mc_fail_at(err, pair->origin, "rcut is %g; expected a positive number (bohr)",
                          wanted);
    if (wanted > largest + typing_slack)
        return mc_fail_at(err, pair->origin,
                          "rcut is %g; expected at most the cell's Wigner-Seitz radius, %.6f bohr",
                          wanted, largest);
    return MC_OK;
}

mc_status mc_correlation_check_count(const mc_correlation_spec *pair, int expected,
                                     const char *reason, mc_error *err)
{
    if (pair->coefficient_count == 0 || pair->coefficient_count == expected) return MC_OK;
    return mc_fail_at(
        err, pair->coefficients_origin.file ? pair->coefficients_origin : pair->origin,
        "there are %d coefficients; expected %d, %s", pair->coefficient_count, expected, reason);
}

static mc_status check_coefficients(const mc_correlation_spec *pair, mc_error *err)
{
    if (pair->size < 2 || pair->size > MC_MAX_JASTROW_SIZE)
        return mc_fail_at(err, pair->origin, "size is %d; expected 2 to %d B-spline coefficients",
                          pair->size, MC_MAX_JASTROW_SIZE);
    return mc_correlation_check_count(pair, pair->size, "the size of the correlation", err);
}

static mc_status build_spline(const builder *b, const mc_correlation_spec *pair, double cusp,
                              mc_functor *functor, mc_error *err)
{
    double cutoff = 0;
    MC_TRY(check_coefficients(pair, err));
    MC_TRY(mc_correlation_cutoff(pair, &b->system->cell, &cutoff, err));
    const int intervals = pair->size + 1;
    *functor = (mc_functor){.form = MC_FUNCTOR_SPLINE,
                            .search = mc_image_search_for(&b->system->cell, cutoff),
                            .spline = {intervals, cutoff, intervals / cutoff, NULL}};
    MC_TRY(MC_ALLOCATE(b->arena, functor->spline.coefficients,
                       mc_spline_table_size(&functor->spline), err));
    mc_fill_spline(&functor->spline, cusp, pair->coefficient_count, pair->coefficients);
    return MC_OK;
}

static mc_status build_pade(const builder *b, const mc_correlation_spec *pair, double cusp,
                            mc_functor *functor, mc_error *err)
{
    const bool second_order = b->spec->function == MC_JASTROW_PADE2;
    if (second_order && !(pair->a.given && pair->b.given && pair->c.given))
        return mc_fail_at(err, pair->origin,
                          "a <var> is missing; expected A, B and C for a pade2 function");
    if (!second_order && pair->c.given)
        return mc_fail_at(err, pair->origin, "a pade function has no C; expected A and B only");
    *functor = (mc_functor){.form = MC_FUNCTOR_PADE,
                            .search = mc_image_search_for(&b->system->cell, INFINITY),
                            .a = mc_value_or(pair->a, cusp),
                            .b = mc_value_or(pair->b, 1),
                            .c = mc_value_or(pair->c, 0)};
    if (functor->b < 0)
        return mc_fail_at(err, pair->origin,
                          "B is %g, which puts a pole at %g bohr; expected B of at least 0",
                          functor->b, -1 / functor->b);
    return MC_OK;
}

static mc_status build_polynomial(const builder *b, const mc_correlation_spec *pair,
                                  mc_three_body_function *f, mc_error *err)
{
    const int ion = pair->ion_power, electron = pair->electron_power;
    if (ion < 1 || electron < 1 || ion + electron < 3 || ion > MC_MAX_THREE_BODY_POWER ||
        electron > MC_MAX_THREE_BODY_POWER)
        return mc_fail_at(err, pair->origin,
                          "isize is %d and esize is %d; expected each from 1 to %d, and not both 1",
                          ion, electron, MC_MAX_THREE_BODY_POWER);
    double cutoff = 0;
    MC_TRY(mc_correlation_check_count(pair, mc_polynomial_parameter_count(ion, electron),
                                      "as isize and esize imply", err));
    MC_TRY(mc_correlation_cutoff(pair, &b->system->cell, &cutoff, err));
    *f = (mc_three_body_function){.ion_power = ion,
                                  .electron_power = electron,
                                  .range = cutoff / 2,
                                  .search = mc_image_search_for(&b->system->cell, cutoff / 2)};
    MC_TRY(MC_ALLOCATE(b->arena, f->g, mc_polynomial_table_size(f), err));
    if (mc_fill_polynomial(f, pair->coefficient_count, pair->coefficients)) return MC_OK;
    return mc_fail_at(
        err, pair->origin,
        "rcut is %g, for which the cusp conditions cannot be solved; expected a few bohr", cutoff);
}

/* Numbers a new function's coefficients, and gives it to its other slots. */
static void settle_function(const builder *b, int slot, mc_jastrow_term *term)
{
    if (mc_is_pair_term(term)) {
        mc_functor *u = mc_slot_functor(term, slot);
        u->first_coefficient = term->coefficient_count;
        term->coefficient_count += mc_functor_coefficients(u);
    } else {
        mc_three_body_function *f = mc_slot_three_body(term, slot);
        f->first_coefficient = term->coefficient_count;
        term->coefficient_count += mc_polynomial_table_size(f);
    }
    mc_spread_function(&b->assignment, slot, term);
}

/* A correlation that serves no pair is checked like any other. */
static mc_status build_correlation(const builder *b, int k, mc_jastrow_term *term, mc_error *err)
{
    const mc_correlation_spec *pair = &b->spec->correlations[k];
    const int slot = mc_first_slot(&b->assignment, k);
    const bool three_body = term->kind == MC_THREE_BODY;
    mc_three_body_function spare_three_body;
    mc_functor spare_functor;
    if (three_body)
        MC_TRY(build_polynomial(
            b, pair, slot < 0 ? &spare_three_body : mc_slot_three_body(term, slot), err));
    else
        MC_TRY((b->spec->function == MC_JASTROW_BSPLINE ? build_spline : build_pade)(
            b, pair, b->assignment.cusps[k],
            slot < 0 ? &spare_functor : mc_slot_functor(term, slot), err));
    if (slot >= 0)
        settle_function(b, slot, term);
    else
        mc_warn("%s:%ld: this correlation is not used: %s", pair->origin.file, pair->origin.line,
                three_body ? "as in QMCPACK, like spins all take the first group's first function, "
                             "and unlike spins their last"
                           : "a later one replaces it");
    return MC_OK;
}

static mc_status check_three_body(const builder *b, const mc_jastrow_term *term, mc_error *err)
{
    for (int s = 0; s < b->system->species_count; s++) {
        const mc_three_body_function *like = &mc_three_body_functions(term)[s][0][0],
                                     *unlike = &mc_three_body_functions(term)[s][0][1];
        const char *name = b->system->species[s].name, *first = b->electrons->group_name[0];
        if (unlike->g && !like->g)
            return mc_fail_at(err, b->spec->origin,
                              "this three-body term has no function for %s with like spins; "
                              "expected one with especies1=\"%s\" especies2=\"%s\"",
                              name, first, first);
        if (like->range != unlike->range)
            return mc_fail_at(
                err, b->spec->origin,
                "the three-body functions of %s have rcut %g and %g; expected one value", name,
                2 * like->range, 2 * unlike->range);
    }
    return MC_OK;
}

static void warn_of_uncorrelated_pairs(const builder *b)
{
    for (int s = 0; s < MC_SPINS; s++)
        for (int t = s, slot = s * MC_SPINS + t; t < MC_SPINS; t++, slot++)
            if (b->assignment.owners[slot] < 0 && mc_slot_is_used(MC_TWO_BODY, b->system, slot))
                mc_warn("%s:%ld: this Jastrow term has no function for %s-%s pairs",
                        b->spec->origin.file, b->spec->origin.line, b->electrons->group_name[s],
                        b->electrons->group_name[t]);
}

static mc_status build(const mc_jastrow_spec *spec, const mc_electrons_spec *electrons,
                       const mc_system *system, mc_arena *arena, mc_jastrow_term *term,
                       mc_error *err)
{
    builder b = {.spec = spec, .electrons = electrons, .system = system, .arena = arena};
    if (spec->kind == MC_TWO_BODY && spec->function == MC_JASTROW_PADE2)
        return mc_fail_at(err, spec->origin,
                          "pade2 is a one-body function; expected bspline or pade");
    MC_TRY(mc_jastrow_assign(spec, electrons, system, arena, &b.assignment, err));
    MC_TRY(mc_allocate_slots(b.assignment.slot_count, arena, term, err));
    for (int k = 0; k < spec->correlation_count; k++) MC_TRY(build_correlation(&b, k, term, err));
    if (spec->kind == MC_THREE_BODY) return check_three_body(&b, term, err);
    if (spec->kind == MC_TWO_BODY) warn_of_uncorrelated_pairs(&b);
    if (system->cell.periodic && spec->function != MC_JASTROW_BSPLINE)
        mc_warn("%s:%ld: a Pade function has no cutoff, so in a periodic cell it has kinks whose "
                "kinetic energy is missed; use bspline",
                spec->origin.file, spec->origin.line);
    return MC_OK;
}

static void describe(const mc_jastrow_spec *spec, const mc_jastrow_term *term)
{
    static const char *const kinds[] = {"one", "two", "three"};
    static const char *const functions[] = {"B-spline", "Pade", "second-order Pade", "polynomial"};
    mc_log("Jastrow term: %s-body, %d %s function%s%s", kinds[term->kind], spec->correlation_count,
           functions[spec->function], spec->correlation_count == 1 ? "" : "s",
           spec->automatic ? ", chosen automatically" : "");
    for (int k = 0; spec->automatic && k < spec->correlation_count; k++) {
        const mc_correlation_spec *pair = &spec->correlations[k];
        mc_log("  %s: %d coefficients, rcut %.6g bohr, cusp %g", pair->label.id,
               pair->coefficient_count, pair->cutoff.value, pair->cusp.value);
    }
}

static double spline_transform(const mc_radial *u, double k)
{
    enum { RADIAL_INTERVALS = 999 }; /* as in QMCPACK */
    const double step = u->cutoff / RADIAL_INTERVALS;
    double sum = 0;
    for (int i = 1; i < RADIAL_INTERVALS; i++) {
        const double r = i * step;
        double t;
        const size_t row = (size_t)mc_radial_locate(r, u->scale, u->intervals, &t);
        sum += r * sin(k * r) * mc_cubic(&u->coefficients[4 * row], t);
    }
    return 4 * MC_PI * step * sum / k;
}

/* Two groups have QMCPACK's weights. Its formula would give a lone group a quarter of its due.
 * A Pade function has no cutoff, and so no transform. */
static double pair_transform(const mc_jastrow_term *term, const mc_system *system, double k)
{
    const int *counts = system->spin_count;
    double u_k = 0;
    for (int a = 0; a < MC_SPINS && term->kind == MC_TWO_BODY; a++)
        for (int b = 0; b < MC_SPINS; b++) {
            const mc_functor *u = &term->functors[b][a];
            if (counts[a] == 0 || counts[b] == 0 || u->form != MC_FUNCTOR_SPLINE) continue;
            const double weight = counts[1 - a] ? 0.5 * counts[b] / (counts[a] + counts[b]) : 1;
            u_k += weight * spline_transform(&u->spline, k);
        }
    return u_k;
}

const mc_jastrow_family mc_pair_family = {.build = build,
                                          .describe = describe,
                                          .list_parameters = mc_real_space_list_parameters,
                                          .set_values = mc_real_space_set_values,
                                          .list_rates = mc_pair_list_rates,
                                          .pair_transform = pair_transform};

const mc_jastrow_family mc_three_body_family = {.build = build,
                                                .describe = describe,
                                                .list_parameters = mc_real_space_list_parameters,
                                                .set_values = mc_real_space_set_values,
                                                .list_rates = mc_three_body_list_rates};
