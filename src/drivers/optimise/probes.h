/* Probes: walkers in which two electrons have been thrown together at random.
 * Samples of |Psi|^2 say nothing of regions that they never reach, such as the ionic terms of a
 * stretched bond, or the core of an alkali metal. A step could raise the Jastrow factor there
 * without bound, and dig a hole for the walkers to fall into. So a step also pays a little for what
 * it changes at the probes. */
#pragma once
#include "drivers/sampler.h"
#include "optimiser/averages.h"

/* Collective, and false when the sampler's outcome says why. Sets samples->probe_overlap, in the
 * arena, from the snapshot's walkers. The back end's walkers and samples are overwritten. */
bool mc_probe(mc_sampler *sampler, bool dense, mc_arena *arena, mc_samples *samples);
