#include "optimiser/quality.h"

#include <math.h>

static const double OUTLIER_DEVIATIONS = 15;
enum { LEAST_GROUPS = 32 }; /* of samples, whose scatter gives an error bar */

static double clipped(double deviation, double reach)
{
    return fabs(deviation) > reach ? copysign(reach, deviation) : deviation;
}

mc_spread mc_spread_of(const mc_ranks *ranks, const double *energies, int count)
{
    double sums[2] = {count, 0}, distance = 0;
    for (int s = 0; s < count; s++) sums[1] += energies[s];
    mc_ranks_sum_reals(ranks, sums, 2);
    const double mean = sums[1] / sums[0];
    for (int s = 0; s < count; s++) distance += fabs(energies[s] - mean);
    mc_ranks_sum_reals(ranks, &distance, 1);
    return (mc_spread){sums[0], mean, OUTLIER_DEVIATIONS * distance / sums[0]};
}

mc_quality mc_quality_of(const mc_ranks *ranks, const double *energies, int steps, int walkers)
{
    const mc_spread spread = mc_spread_of(ranks, energies, steps * walkers);
    double moments[2] = {0};
    for (int s = 0; s < steps * walkers; s++) {
        const double e = clipped(energies[s] - spread.mean, spread.reach);
        moments[0] += e / spread.count;
        moments[1] += e * e / spread.count;
    }
    mc_ranks_sum_reals(ranks, moments, 2);
    const double variance = fmax(0.0, moments[1] - moments[0] * moments[0]);

    const double all_walkers = spread.count / steps;
    const int64_t stretches = (int64_t)fmin(ceil(LEAST_GROUPS / all_walkers), steps);
    double scatter[2] = {0};
    for (int64_t group = 0; group < stretches * walkers; group++) {
        const int64_t stretch = group / walkers, walker = group % walkers;
        double sums[2] = {0};
        for (int64_t t = steps * stretch / stretches; t < steps * (stretch + 1) / stretches; t++) {
            const double e =
                clipped(energies[t * walkers + walker] - spread.mean, spread.reach) - moments[0];
            sums[0] += e;
            sums[1] += e * e - variance;
        }
        for (int k = 0; k < 2; k++) scatter[k] += sums[k] * sums[k];
    }
    mc_ranks_sum_reals(ranks, scatter, 2);
    const double groups = (double)stretches * all_walkers;
    double errors[2] = {INFINITY, INFINITY};
    for (int k = 0; groups > 1 && k < 2; k++)
        errors[k] = sqrt(scatter[k] * groups / (groups - 1)) / spread.count;
    return (mc_quality){spread.mean + moments[0], errors[0], variance, errors[1]};
}

mc_mean mc_mean_of(const mc_ranks *ranks, const double *values, int steps, int walkers)
{
    const mc_spread spread = mc_spread_of(ranks, values, steps * walkers);
    double of_samples = 0, of_walkers = 0;
    for (int walker = 0; walker < walkers; walker++) {
        double sum = 0;
        for (int64_t step = 0; step < steps; step++) {
            const double deviation = values[step * walkers + walker] - spread.mean;
            of_samples += deviation * deviation;
            sum += deviation;
        }
        of_walkers += sum * sum;
    }
    double scatter[2] = {of_samples, of_walkers};
    mc_ranks_sum_reals(ranks, scatter, 2);
    const double groups = spread.count / steps;
    if (groups > 1) scatter[1] *= groups / (groups - 1);
    return (mc_mean){spread.mean, sqrt(fmax(scatter[0], scatter[1])) / spread.count};
}

mc_quality mc_quality_pooled(mc_quality earlier, mc_quality last, int rounds)
{
    if (rounds == 1) return last;
    const double own = 1.0 / rounds, rest = 1 - own;
    return (mc_quality){rest * earlier.energy + own * last.energy,
                        hypot(rest * earlier.energy_error, own * last.energy_error),
                        rest * earlier.variance + own * last.variance,
                        hypot(rest * earlier.variance_error, own * last.variance_error)};
}

/* One wave function's weighted statistics at configurations that were drawn from `source`. */
typedef struct {
    const mc_evaluation *own, *source;
    double largest_log, total_weight, fraction;
    double centre, reach, mean, variance; /* `mean` is counted from `centre` */
} reweighted;

static double log_weight(const reweighted *r, int s)
{
    return 2 * (r->own->log_amplitudes[s] - r->source->log_amplitudes[s]);
}

static double weight_of(const reweighted *r, int s)
{
    return exp(log_weight(r, s) - r->largest_log) / r->total_weight;
}

static double deviation_of(const reweighted *r, int s)
{
    return clipped(r->own->energies[s] - r->centre, r->reach) - r->mean;
}

static reweighted reweight(const mc_ranks *ranks, const mc_evaluation *own,
                           const mc_evaluation *source, int count, mc_spread spread)
{
    reweighted r = {own, source, -INFINITY, .total_weight = 1, .reach = spread.reach};
    for (int s = 0; s < count; s++) r.largest_log = fmax(r.largest_log, log_weight(&r, s));
    r.largest_log = mc_ranks_max(ranks, r.largest_log);
    double sums[3] = {0}, moments[2] = {0};
    for (int s = 0; s < count; s++) {
        const double weight = weight_of(&r, s);
        sums[0] += weight;
        sums[1] += weight * weight;
        sums[2] += weight * own->energies[s];
    }
    mc_ranks_sum_reals(ranks, sums, 3);
    r.total_weight = sums[0];
    r.fraction = sums[0] * sums[0] / (spread.count * sums[1]);
    r.centre = sums[2] / sums[0];
    for (int s = 0; s < count; s++) {
        const double weight = weight_of(&r, s), e = deviation_of(&r, s);
        moments[0] += weight * e;
        moments[1] += weight * e * e;
    }
    mc_ranks_sum_reals(ranks, moments, 2);
    r.mean = moments[0];
    r.variance = moments[1] - moments[0] * moments[0];
    return r;
}

/* What one sample adds to the estimate's deviation from its expected value. */
static double influence(const reweighted *r, int s, double variance_share)
{
    const double e = deviation_of(r, s);
    return weight_of(r, s) * mc_cost(e, e * e - r->variance, variance_share);
}

mc_comparison mc_compare(const mc_ranks *ranks, const mc_evaluation *present,
                         const mc_evaluation *trial, int count, double variance_share)
{
    const mc_spread spread = mc_spread_of(ranks, present->energies, count);
    const reweighted before = reweight(ranks, present, present, count, spread);
    const reweighted after = reweight(ranks, trial, present, count, spread);
    double scatter = 0;
    for (int s = 0; s < count; s++) {
        const double difference =
            influence(&after, s, variance_share) - influence(&before, s, variance_share);
        scatter += difference * difference;
    }
    mc_ranks_sum_reals(ranks, &scatter, 1);
    return (mc_comparison){.change =
                               mc_cost(after.centre - before.centre + after.mean - before.mean,
                                       after.variance - before.variance, variance_share),
                           .error = sqrt(scatter),
                           .fraction = after.fraction,
                           .variance_ratio = after.variance / before.variance};
}
