/* How good a wave function is, from local energies. Calls that take ranks are collective. Energies
 * further from the mean than 15 mean absolute deviations are clipped, so no one sample decides. */
#pragma once
#include "parallel/ranks.h"

typedef struct {
    double energy, energy_error, variance, variance_error;
} mc_quality;

/* From this rank's energies[steps][walkers]. The errors come from whole walkers, or long stretches
 * of them, and so allow for serial correlation. They are infinite if there is only one sample. */
mc_quality mc_quality_of(const mc_ranks *ranks, const double *energies, int steps, int walkers);

typedef struct {
    double mean, error;
} mc_mean;

/* Of values[steps][walkers] that are not to be clipped. The error is the larger of those from the
 * walkers' means and from independent samples. */
mc_mean mc_mean_of(const mc_ranks *ranks, const double *values, int steps, int walkers);

/* Of `rounds` equal rounds of samples, from that of all but the last and the last one's own. */
mc_quality mc_quality_pooled(mc_quality earlier, mc_quality last, int rounds);

/* The mean of energies[count] over all ranks, and the distance from it at which outliers begin. */
typedef struct {
    double count, mean, reach;
} mc_spread;

mc_spread mc_spread_of(const mc_ranks *ranks, const double *energies, int count);

/* A wave function at this rank's stored configurations. */
typedef struct {
    double *energies, *log_amplitudes;
    double *phases; /* NULL unless overlaps are needed */
} mc_evaluation;

typedef struct {
    double change, error; /* of the cost; not finite if the trial wave function is not */
    double fraction;      /* of the samples that stay effective, (sum w)^2 / (n sum w^2) */
    double variance_ratio;
} mc_comparison;

/* Correlated sampling: `count` configurations drawn from `present` are reweighted to `trial`, with
 * w = |Psi_trial / Psi_present|^2. The cost is (1 - b) energy + b variance, b = variance_share. */
mc_comparison mc_compare(const mc_ranks *ranks, const mc_evaluation *present,
                         const mc_evaluation *trial, int count, double variance_share);

static inline double mc_cost(double energy, double variance, double variance_share)
{
    return (1 - variance_share) * energy + variance_share * variance;
}
