#include "drivers/optimise/overlaps.h"

/* Noise then mixes in a lower state by 0.4%, which changes the energy by 2e-5 of the gap. */
enum { MOST_SAMPLES = 1 << 16 };

static bool find_ratios(mc_sampler *sampler, mc_correlated *set, const double *values,
                        mc_arena *arena, double **ratios)
{
    if (sampler->status == MC_OK)
        sampler->status = MC_ALLOCATE(arena, *ratios, set->count, sampler->err);
    mc_load_parameters(sampler, values);
    if (!mc_correlated_evaluate(sampler, set) || !*ratios) return false;
    mc_find_ratios(sampler->run->ranks, &set->trial, &set->present, set->count, *ratios);
    return true;
}

/* g_p = <O_p (r - <r>)>. The ratios are spent. */
static bool find_slopes(mc_sampler *sampler, int rows, double *ratios, mc_arena *arena,
                        mc_penalty *penalty)
{
    const int count = mc_parameter_count(&sampler->fit->selection->derivatives);
    const mc_spread all = mc_spread_of(sampler->run->ranks, ratios, rows);
    for (int s = 0; s < rows; s++) ratios[s] = (ratios[s] - all.mean) / all.count;
    sampler->status = MC_ALLOCATE(arena, penalty->slopes, count, sampler->err);
    if (sampler->status == MC_OK && rows > 0)
        sampler->status = sampler->run->ops->samples_transposed_times(
            sampler->crowds, count, ratios, penalty->slopes, sampler->err);
    if (!mc_sampler_sync(sampler, &(mc_tally){0})) return false;
    mc_ranks_sum_reals(sampler->run->ranks, penalty->slopes, count);
    for (int p = 0; p < count; p++)
        if (!isfinite(penalty->slopes[p])) penalty->slopes[p] = 0;
    return true;
}

bool mc_overlaps_measure(mc_sampler *sampler, int steps, bool slopes, mc_arena *arena,
                         mc_overlaps *overlaps)
{
    if (overlaps->count == 0) return true;
    const int64_t offered = steps * sampler->state.counts.walkers;
    mc_correlated set = {.has_phases = true, .differentiates = slopes};
    sampler->run->ops->clear_samples(sampler->crowds);
    if (!mc_correlated_draw(sampler, offered < MOST_SAMPLES ? offered : MOST_SAMPLES, arena, &set))
        return false;
    for (int k = 0; k < overlaps->count; k++) {
        double *ratios = NULL;
        if (!find_ratios(sampler, &set, overlaps->values[k], arena, &ratios)) return false;
        overlaps->found[k] = mc_penalty_of(sampler->run->ranks, ratios, set.present.energies,
                                           k < overlaps->penalised ? overlaps->energies[k] : NAN,
                                           set.steps, sampler->count, set.trial.energies);
        if (slopes && !find_slopes(sampler, set.count, ratios, arena, &overlaps->found[k]))
            return false;
    }
    mc_load_parameters(sampler, sampler->saved->parameters);
    mc_correlated_return_walkers(sampler, &set);
    return mc_sampler_recompute(sampler, false);
}

mc_quality mc_overlaps_weigh(mc_overlaps *overlaps, mc_quality quality)
{
    const double energy = quality.energy;
    for (int k = 0; k < overlaps->penalised; k++) {
        overlaps->found[k].weight = mc_penalty_weight(energy, overlaps->energies[k]);
        quality = mc_penalise(quality, &overlaps->found[k]);
    }
    return quality;
}

bool mc_overlaps_prepare(mc_sampler *sampler, mc_correlated *set, mc_arena *arena,
                         mc_overlaps *overlaps)
{
    if (overlaps->penalised > 0)
        sampler->status = MC_ALLOCATE(arena, overlaps->trial_ratios, set->count, sampler->err);
    for (int k = 0; k < overlaps->penalised; k++)
        if (!find_ratios(sampler, set, overlaps->values[k], arena, &overlaps->ratios[k]))
            return false;
    return true;
}

void mc_overlaps_compare(const mc_ranks *ranks, const mc_correlated *set,
                         const mc_overlaps *overlaps, mc_comparison *comparison)
{
    if (overlaps->penalised == 0) return;
    mc_find_ratios(ranks, &set->trial, &set->present, set->count, overlaps->trial_ratios);
    for (int k = 0; k < overlaps->penalised; k++)
        mc_compare_penalty(ranks, &overlaps->found[k],
                           (mc_penalty_samples){set->count, overlaps->ratios[k],
                                                overlaps->trial_ratios, set->present.energies,
                                                set->trial.energies},
                           comparison);
}
