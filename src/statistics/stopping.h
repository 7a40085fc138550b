/* When a series has reached the error that was asked for.
 *
 * Stopping at the first error bar below the target would pick one that is small by luck. So the
 * series is looked at only when it has grown by a tenth, and the errors that it showed at seven
 * earlier lengths, back to half of it, must predict on average that the target is met.
 *
 * Rare, deep spikes can hold most of the error and shift the mean, so a series also goes on
 * - until it has seen so many that its mean is nearly normal; and
 * - while the local energy's variance swings widely and slowly from block to block. Walkers then
 *   linger where the wave function is poor, which shows long before one of them makes a spike.
 *
 * The verdict is a function of the blocks alone, so a resumed run needs no state to repeat it. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* No series stops before it has this many blocks past its equilibration. Correlated blocks must
 * span about 30 correlation times, which give the error 8 degrees of freedom. */
enum { MC_FEWEST_BLOCKS = 33 };

/* The blocks after the warm-up. */
typedef struct {
    int64_t count;
    const double *energies, *weights; /* the weights are positive */
    const double *log_variances;      /* of the local energy within each block */
} mc_block_series;

typedef struct {
    bool reached;
    double needed;   /* the blocks that the target alone calls for; 0 until that can be told */
    double expected; /* the length at which the series will probably stop */
} mc_outlook;

/* Whether a series of this length is looked at. */
bool mc_is_look(int64_t count);

/* The blocks that a target alone calls for, by the errors at this length and the earlier ones. */
double mc_blocks_for_target(const double *values, const double *weights, int64_t count,
                            double target);

/* Only a look can reach the target. */
mc_outlook mc_outlook_of(mc_block_series series, double target);
