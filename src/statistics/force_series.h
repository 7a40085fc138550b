/* Forces from a series of blocks, and their limit at zero time step. A force is
 *     -(<s> + <E q> - <E> <q>)
 * in the sums of estimators/forces/sample.h. The product is expanded about the means over all the
 * blocks, so it has no bias from their length, and each component becomes a plain series. */
#pragma once
#include "base/arena.h"
#include "statistics/timestep_check.h"

typedef struct {
    int components;
    int64_t count;
    const double *sums;               /* [count][s, q, E q][components] */
    const double *energies, *weights; /* [count] */
    double memory; /* the blocks over which the walkers' histories correlate the forces */
} mc_force_blocks;

typedef struct {
    int components;
    bool reliable;
    double *means, *errors;
    double
        *covariance; /* [components][components] of the means, or NULL; its diagonal is errors^2 */
} mc_forces;

/* Zeros. */
mc_status mc_forces_make(int components, bool with_covariance, mc_arena *arena, mc_forces *forces,
                         mc_error *err);

/* Sets `needed` to the blocks that a target for the root-mean-square error calls for. */
mc_status mc_forces_blocks_for_target(const mc_force_blocks *blocks, double target,
                                      mc_arena *scratch, double *needed, mc_error *err);

/* Fills forces that have been made, from at least one block. */
mc_status mc_forces_estimate(const mc_force_blocks *blocks, mc_forces *forces, mc_error *err);

double mc_forces_rms_error(const mc_forces *forces);

/* Three time steps as one quantity, for statistics/timestep_check.h to judge. Its errors are the
 * root mean squares. Its curvature is what the components' show beyond their noise, which so many
 * of them tell far better than one. */
mc_checked_points mc_forces_pool(const double timesteps[MC_CHECKED_POINTS],
                                 const mc_forces *points);

/* Every component gets the same fit, through all the points. */
void mc_forces_fit(int count, const double *timesteps, const mc_forces *points, int order,
                   mc_forces *limit);

/* The fit that the pooled points choose. Its allowance for the time steps is returned, and shared
 * out among the errors by the components' curvatures. */
mc_checked_fit mc_forces_fit_checked(const double timesteps[MC_CHECKED_POINTS],
                                     const mc_forces *points, mc_forces *limit);
