#include "optimiser/penalty.h"

#include <math.h>

static const double CLEAR_GAP = 5; /* standard errors of the energy */

void mc_find_ratios(const mc_ranks *ranks, const mc_evaluation *other, const mc_evaluation *own,
                    int count, double *ratios)
{
    double largest = -INFINITY, sums[2] = {count, 0};
    for (int s = 0; s < count; s++) {
        ratios[s] = other->log_amplitudes[s] - own->log_amplitudes[s];
        if (!isfinite(ratios[s])) ratios[s] = -INFINITY;
        largest = fmax(largest, ratios[s]);
    }
    largest = mc_ranks_max(ranks, largest);
    for (int s = 0; s < count; s++) {
        const double size = exp(ratios[s] - largest);
        ratios[s] = size > 0 ? copysign(size, cos(other->phases[s] - own->phases[s])) : 0;
        sums[1] += ratios[s] * ratios[s];
    }
    mc_ranks_sum_reals(ranks, sums, 2);
    for (int s = 0; s < count && sums[1] > 0; s++) ratios[s] *= sqrt(sums[0] / sums[1]);
}

/* What one sample gives for s. */
static double overlap_at(const mc_penalty *penalty, double ratio, double local_energy)
{
    if (penalty->share == 0 || ratio == 0) return ratio;
    return ratio * (1 - penalty->share * (1 + (local_energy - penalty->energy) / penalty->gap));
}

mc_penalty mc_penalty_of(const mc_ranks *ranks, const double *ratios, const double *energies,
                         double lower_energy, int steps, int walkers, double *scratch)
{
    const mc_mean energy = mc_mean_of(ranks, energies, steps, walkers);
    mc_mean found = mc_mean_of(ranks, ratios, steps, walkers);
    mc_penalty penalty = {.energy = energy.mean, .gap = energy.mean - lower_energy};
    if (penalty.gap > CLEAR_GAP * energy.error && found.error > 0) {
        penalty.share = 1;
        for (int s = 0; s < steps * walkers; s++)
            scratch[s] = overlap_at(&penalty, ratios[s], energies[s]);
        const double noise = mc_mean_of(ranks, scratch, steps, walkers).error / found.error;
        penalty.share = 1 / (1 + noise * noise);
        for (int s = 0; s < steps * walkers; s++)
            scratch[s] = overlap_at(&penalty, ratios[s], energies[s]);
        found = mc_mean_of(ranks, scratch, steps, walkers);
    }
    penalty.overlap = found.mean;
    penalty.error = found.error;
    return penalty;
}

mc_quality mc_penalise(mc_quality quality, const mc_penalty *penalty)
{
    const double s = penalty->overlap, noise = penalty->error;
    quality.energy += penalty->weight * (s * s - noise * noise);
    quality.energy_error =
        hypot(quality.energy_error, 2 * penalty->weight * noise * hypot(s, noise));
    return quality;
}

static void overlaps_at(const mc_penalty *penalty, const mc_penalty_samples *at, int s,
                        double found[2])
{
    found[0] = overlap_at(penalty, at->lower_ratios[s], at->energies[s]);
    found[1] =
        overlap_at(penalty, at->lower_ratios[s] * at->trial_ratios[s], at->trial_energies[s]);
}

void mc_compare_penalty(const mc_ranks *ranks, const mc_penalty *penalty, mc_penalty_samples at,
                        mc_comparison *comparison)
{
    double sums[3] = {0, 0, at.count}, found[2], scatter = 0;
    for (int s = 0; s < at.count; s++) {
        overlaps_at(penalty, &at, s, found);
        for (int k = 0; k < 2; k++) sums[k] += found[k];
    }
    mc_ranks_sum_reals(ranks, sums, 3);
    const double before = sums[0] / sums[2], after = sums[1] / sums[2];
    for (int s = 0; s < at.count; s++) {
        overlaps_at(penalty, &at, s, found);
        scatter += pow(after * (found[1] - after) - before * (found[0] - before), 2);
    }
    mc_ranks_sum_reals(ranks, &scatter, 1);
    comparison->change += penalty->weight * (after * after - before * before);
    comparison->error = hypot(comparison->error, 2 * penalty->weight * sqrt(scatter) / sums[2]);
}
