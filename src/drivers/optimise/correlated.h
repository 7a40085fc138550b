/* Correlated sampling: configurations that are drawn once and evaluated with several sets of
 * parameters, always with the same quadrature grids. */
#pragma once
#include "drivers/sampler.h"
#include "optimiser/quality.h"

typedef struct {
    /* The caller's choices, which a set is to start with: the whole of Psi is wanted, with its
     * sign; the present wave function's derivatives go into the sample matrix. */
    bool has_phases, differentiates;
    int steps, count;  /* of the walkers; and the configurations on this rank */
    double *positions; /* [count][coordinates]; the last are those of the walkers */
    uint64_t *ids;
    mc_logarithm *determinants; /* scratch, if the orbitals vary or with phases; else NULL */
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

/* Local: puts values into the model and the back end. A recompute must follow. */
void mc_load_parameters(mc_sampler *sampler, const double *values);
