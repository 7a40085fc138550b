/* A DMC section's forward walking while it runs (estimators/forward_walking.h). The back end keeps
 * the sums until a block ends. In a section that does not walk forward these calls do nothing. */
#pragma once
#include "drivers/sampler.h"

/* Local: forgets the sums of a block that was given up. */
void mc_projections_begin_block(mc_sampler *sampler);

/* Local: after the reweighing of every step, and before its branching. `weight` is that of all the
 * ranks' walkers. */
void mc_projections_add_step(mc_sampler *sampler, double weight);

/* Collective: sums the block over the ranks, as integers, and makes its rows. */
mc_status mc_projections_end_block(mc_sampler *sampler);
