/* A section's estimators while it runs. The back end keeps the sums until a block ends. In a
 * section without estimators these calls do nothing. */
#pragma once
#include "drivers/sampler.h"

/* Local: forgets the sums of a block that was given up. */
void mc_observation_begin_block(mc_sampler *sampler);

/* The steps from one that they measure to the next, of those that measure the energy; 0 for none.
 */
static inline int mc_observation_period(const mc_sampler *sampler)
{
    const mc_measurements *set = sampler->observation.measurements;
    return set ? mc_measurement_period(set) : 0;
}

/* MPC, as a check of the corrections for finite size, is measured only when they are. */
static inline bool mc_observation_skips_mpc(const mc_sampler *sampler, int64_t step)
{
    const int period = mc_observation_period(sampler);
    return period > 1 && step % period != 0;
}

/* Local: adds the walkers, as the last advance left them, if this step of the block is one to
 * measure. The first always is. `weight` is that of all the ranks' walkers. */
void mc_observation_add_step(mc_sampler *sampler, int64_t step, double weight);

/* Collective: sums the block over the ranks, as integers, and normalises it. */
mc_status mc_observation_end_block(mc_sampler *sampler);

/* Whether a step that measures must find the forces. */
static inline bool mc_observation_has_forces(const mc_sampler *sampler)
{
    return mc_force_bins(sampler->fit->layout.observables) > 0;
}
