/* Correlated sampling: configurations that are drawn once and evaluated with several sets of
 * parameters, always with the same quadrature grids. */
#pragma once
#include "drivers/sampler.h"
#include "optimiser/quality.h"

typedef struct {
    int count;         /* on this rank */
    double *positions; /* [count][coordinates]; the last are those of the walkers */
    uint64_t *ids;
    mc_logarithm *determinants; /* scratch, if the orbitals vary; else NULL */
    mc_evaluation present, trial;
} mc_correlated;

/* These are collective, and return false when the sampler's outcome says why. */

/* Moves the walkers on until about `wanted` configurations over all ranks are stored, and evaluates
 * them as `present`. This and later evaluations overwrite the walkers. */
bool mc_correlated_draw(mc_sampler *sampler, int64_t wanted, mc_arena *arena, mc_correlated *set);

/* Evaluates them as `trial`, with the parameters that the back end now has. */
bool mc_correlated_evaluate(mc_sampler *sampler, mc_correlated *set);

/* Local: puts the walkers back. A recompute must follow. */
void mc_correlated_return_walkers(mc_sampler *sampler, const mc_correlated *set);
