#include "statistics/stopping.h"

#include "statistics/equilibration.h"
#include "statistics/reblock.h"

#include <math.h>
#include <stddef.h>

enum { FIRST_LOOK = 16, EARLIER_LENGTHS = 7 };
static const double GROWTH = 1.1, LEAST_FREEDOM = 8, LONGEST_OUTLOOK = 1e15;
/* Cochran's bound for a normal mean: as if 25 spikes had been seen. A tail with no variance never
 * meets it, so it may lengthen a run only so many times. */
static const double LARGEST_SKEWNESS = 0.2, MOST_LENGTHENING = 16;
/* The standard deviation of the variance's logarithm beyond which few walkers decide it. The series
 * must then span 40 (T - 1) of its correlation times T, or 200. Sound runs have T near 1. */
static const double WIDE_SWING = 0.1, SWINGS_PER_TIME = 40, MOST_SWINGS = 200;

/* The first look at this length or later. */
static int64_t next_look(double count)
{
    int64_t look = FIRST_LOOK;
    while ((double)look < fmin(count, LONGEST_OUTLOOK)) look += look / 10;
    return look;
}

bool mc_is_look(int64_t count)
{
    return next_look((double)count) == count;
}

/* The mean of n error^2 over the earlier lengths n. */
static double earlier_variance(const double *values, const double *weights, int64_t count)
{
    double sum = 0, length = (double)count;
    for (int k = 0; k < EARLIER_LENGTHS; k++) {
        length /= GROWTH;
        const double error = mc_reblock(values, weights, (int64_t)length).error;
        sum += floor(length) * error * error;
    }
    return sum / EARLIER_LENGTHS;
}

double mc_blocks_for_target(const double *values, const double *weights, int64_t count,
                            double target)
{
    const double error = mc_reblock(values, weights, count).error;
    return fmax(earlier_variance(values, weights, count), (double)count * error * error) /
           (target * target);
}

static double length_for_spikes(const double *values, const double *weights, int64_t count)
{
    return (double)count * pow(mc_skewness_of_mean(values, weights, count) / LARGEST_SKEWNESS, 2);
}

/* A variance of 0, as of an exact wave function, makes the spread NaN. */
static double length_for_swings(const double *log_variances, int64_t count)
{
    const mc_estimate swings = mc_reblock(log_variances, NULL, count);
    const double time = swings.correlation_time, spread = swings.error * sqrt((double)count / time);
    return spread > WIDE_SWING ? time * fmin(SWINGS_PER_TIME * (time - 1), MOST_SWINGS) : 0;
}

mc_outlook mc_outlook_of(mc_block_series series, double target)
{
    const int64_t count = series.count;
    if (count < FIRST_LOOK) return (mc_outlook){.expected = (double)next_look(MC_FEWEST_BLOCKS)};
    const mc_equilibration start = mc_find_equilibration(series.energies, series.weights, count);
    const double *values = series.energies + start.left_out;
    const double *weights = series.weights + start.left_out;
    const int64_t kept = count - start.left_out;
    const mc_estimate now = mc_reblock(values, weights, kept);
    const double needed = mc_blocks_for_target(values, weights, kept, target),
                 usual = fmax(needed, MC_FEWEST_BLOCKS);
    const double for_freedom = (double)kept * LEAST_FREEDOM / now.degrees_of_freedom;
    const double for_tails =
        fmax(fmin(length_for_spikes(values, weights, kept), MOST_LENGTHENING * usual),
             length_for_swings(series.log_variances + start.left_out, kept));
    const double enough = fmax(usual, fmax(for_freedom, for_tails));
    const bool reached =
        mc_is_look(count) && start.settled && isfinite(now.error) && enough <= (double)kept;
    const double least = fmax((double)start.left_out + enough, (double)count + 1);
    return (mc_outlook){reached, needed, (double)(reached ? count : next_look(least))};
}
