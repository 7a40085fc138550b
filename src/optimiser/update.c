#include "optimiser/update.h"

#include "optimiser/davidson.h"
#include "optimiser/lower_states.h"
#include "optimiser/reconfiguration.h"

#include <string.h>

enum { MOST_ROUNDS = 4 };
static const double LARGEST_VARIANCE_RATIO = 2;
/* Reweighting says nothing once a few samples carry all the weight, whatever the input allows. */
static const double LEAST_FRACTION = 0.02;

typedef struct {
    const mc_optimiser_spec *spec;
    mc_update_method method;
    mc_averages averages;
    mc_averages dense;       /* the same, without the angles */
    mc_linear_method linear; /* of those, on rank 0 */
    mc_davidson *davidson;   /* NULL without angles */
    double *direction;       /* reconfiguration's, for a time step of 1 */
    double length2;
    double *trial;
    bool meets_lower_state; /* on rank 0 */
} search;

static double least_fraction(const mc_optimiser_spec *spec)
{
    return fmax(spec->least_fraction, LEAST_FRACTION);
}

/* If the change of ln Psi is normal with variance Q, the effective fraction is exp(-4 Q). */
bool mc_update_normalise(const mc_optimiser_spec *spec, const mc_averages *averages, double length2,
                         double *x)
{
    const mc_samples *samples = &averages->samples;
    if (!isfinite(length2) || length2 == 0) return false;
    const double longest2 = -0.7 * log(least_fraction(spec)) / 4;
    double factor = fmin(1 / sqrt(1 + length2), sqrt(longest2 / length2));
    for (int p = 0; p < samples->count; p++)
        if (samples->is_local[p] && factor * fabs(x[p]) > spec->largest_change)
            factor = spec->largest_change / fabs(x[p]);
    for (int p = 0; p < samples->count; p++) x[p] *= factor;

    /* 1 + sum x_p (O_p - <O_p>) is a multiple of an expansion with other coefficients, exactly. */
    const int end = mc_dense_count(samples), first_linear = end - samples->linear_count;
    double rest = 1;
    for (int p = first_linear; p < end; p++)
        if (x[p] != 0) rest -= x[p] * averages->means[p];
    for (int p = first_linear; p < end; p++) x[p] /= rest;
    return fabs(rest) > 1e-3;
}

static mc_status prepare_linear_method(search *s, mc_arena *arena, mc_error *err)
{
    const mc_samples *samples = &s->averages.samples;
    const int count = mc_dense_count(samples), rank = samples->ranks->rank;
    double *overlap, *cost, *sampled = NULL;
    if (samples->rotation_count > 0 && !samples->holds_angles) mc_averages_level(&s->averages);
    MC_TRY(mc_averages_matrices(&s->averages, arena, &overlap, &cost, err));
    mc_status status = MC_OK;
    if (samples->rotation_count > 0) status = MC_ALLOCATE(arena, sampled, count * count, err);
    if (sampled) memcpy(sampled, cost, sizeof *cost * count * count);
    const double spread = sqrt(s->averages.variance);
    for (int k = 0; samples->probe_overlap && k < count * count; k++)
        cost[k] += spread * samples->probe_overlap[k];
    s->dense = s->averages;
    s->dense.samples.count = count;
    s->dense.samples.rotation_count = 0;
    if (rank == 0 && status == MC_OK)
        status = mc_linear_method_create(&s->dense, overlap, cost, arena, &s->linear, err);
    if (rank == 0 && status == MC_OK)
        status = mc_hold_off_lower_states(&s->linear, arena, &s->meets_lower_state, err);
    MC_TRY(mc_ranks_agree(samples->ranks, status, err));
    if (samples->rotation_count == 0) return MC_OK;
    return mc_davidson_create(&s->averages, &s->linear, sampled, arena, &s->davidson, err);
}

static mc_status prepare(search *s, const mc_samples *samples, mc_arena *arena, mc_error *err)
{
    const mc_ranks *ranks = samples->ranks;
    mc_status status = MC_ALLOCATE(arena, s->trial, samples->count, err);
    if (status == MC_OK) status = MC_ALLOCATE(arena, s->direction, samples->count, err);
    MC_TRY(mc_ranks_agree(ranks, status, err));
    MC_TRY(mc_averages_create(samples, arena, &s->averages, err));
    if (s->method == MC_UPDATE_RECONFIGURATION)
        return mc_reconfigure(&s->averages, s->spec->sr_regularization, s->spec->sr_tolerance,
                              arena, s->direction, &s->length2, err);
    return prepare_linear_method(s, arena, err);
}

static mc_status find_direction(const search *s, double damping, double *length2, mc_error *err)
{
    const mc_optimiser_spec *spec = s->spec;
    const double shift_i = damping * spec->shift_i, shift_s = damping * spec->shift_s;
    if (s->davidson)
        return mc_davidson_solve(s->davidson, shift_i, shift_s, s->trial, length2, err);
    if (s->averages.samples.ranks->rank != 0) return MC_OK;
    if (s->method != MC_UPDATE_RECONFIGURATION) {
        *length2 = mc_linear_method_solve(&s->linear, shift_i, shift_s, s->trial);
        return MC_OK;
    }
    const double tau = spec->sr_tau / damping;
    for (int p = 0; p < s->averages.samples.count; p++) s->trial[p] = tau * s->direction[p];
    *length2 = tau * tau * s->length2;
    return MC_OK;
}

static mc_status propose(const search *s, double damping, bool *usable, mc_error *err)
{
    const mc_samples *samples = &s->averages.samples;
    double length2 = NAN;
    MC_TRY(find_direction(s, damping, &length2, err));
    *usable =
        samples->ranks->rank == 0 && mc_update_normalise(s->spec, &s->averages, length2, s->trial);
    mc_ranks_broadcast(samples->ranks, 0, usable, sizeof *usable);
    mc_ranks_broadcast(samples->ranks, 0, s->trial, samples->count * sizeof *s->trial);
    return MC_OK;
}

/* Of several noisy gains the largest is flattered, and a long step has the most noise. */
static double prospect(mc_comparison comparison)
{
    return comparison.change + comparison.error;
}

static mc_status try_damping(const search *s, double damping, mc_judge judge, double *step,
                             mc_update *update, mc_error *err)
{
    bool usable;
    MC_TRY(propose(s, damping, &usable, err));
    if (!usable) return MC_OK;
    mc_comparison found;
    MC_TRY(judge.compare(judge.context, s->trial, &found, err));
    const bool sound = isfinite(found.change) && found.fraction >= least_fraction(s->spec) &&
                       found.variance_ratio <= LARGEST_VARIANCE_RATIO;
    if (!sound || prospect(found) >= prospect(update->comparison)) return MC_OK;
    *update = (mc_update){.accepted = found.change < 0, .comparison = found, .damping = damping};
    memcpy(step, s->trial, s->averages.samples.count * sizeof *step);
    return MC_OK;
}

/* The ratio of neighbouring dampings. */
static double spacing_of(const search *s)
{
    if (s->method == MC_UPDATE_RECONFIGURATION) return 3;
    return s->spec->automatic && !s->davidson ? 10 : 4;
}

/* Near the minimum the angles' gradient is mostly noise, and a shorter step averages that over the
 * passes. So the search goes on for as long as the last step was the best. */
static bool needs_more_damping(const search *s, const mc_update *update, double last)
{
    if (s->davidson && s->spec->automatic) return !update->accepted || update->damping >= last;
    return !(update->comparison.change < 2 * update->comparison.error);
}

static mc_status try_dampings(const search *s, double damping, mc_judge judge, double *step,
                              mc_update *update, mc_error *err)
{
    const bool single = s->method == MC_UPDATE_ONE_SHIFT;
    const double spacing = spacing_of(s);
    const int last_planned = single ? 0 : 1;
    *update = (mc_update){.comparison.change = INFINITY, .damping = damping};
    for (int k = -last_planned; k < last_planned + MOST_ROUNDS; k++) {
        if (k > last_planned && !needs_more_damping(s, update, damping * pow(spacing, k - 1)))
            break;
        MC_TRY(try_damping(s, damping * pow(spacing, k), judge, step, update, err));
    }
    const double after_success = single ? update->damping / spacing : update->damping;
    update->next_damping = mc_damping_bounded(update->accepted ? after_success : damping * spacing);
    return MC_OK;
}

mc_status mc_update_find(const mc_optimiser_spec *spec, const mc_samples *samples, double damping,
                         mc_judge judge, double *step, mc_update *update, mc_error *err)
{
    search s = {.spec = spec, .method = mc_update_method_for(spec, mc_dense_count(samples))};
    mc_arena arena = {0};
    mc_status status = prepare(&s, samples, &arena, err);
    if (status == MC_OK) status = try_dampings(&s, damping, judge, step, update, err);
    update->meets_lower_state = mc_ranks_total(samples->ranks, s.meets_lower_state) > 0;
    mc_arena_release(&arena);
    return status;
}
