/* The overlaps of the wave function with other states, which are the same model at other values of
 * its parameters. Those that return a bool are collective, and false when the sampler's outcome
 * says why. */
#pragma once
#include "drivers/optimise/correlated.h"
#include "optimiser/penalty.h"

typedef struct {
    int count;     /* whose overlaps are measured */
    int penalised; /* the first so many lie lower */
    const double *values[MC_MOST_LOWER_STATES + 1];
    double energies[MC_MOST_LOWER_STATES + 1];
    mc_penalty found[MC_MOST_LOWER_STATES + 1];

    /* At the configurations that judge a step: each lower state's ratios, and a trial's. */
    double *ratios[MC_MOST_LOWER_STATES + 1], *trial_ratios;
} mc_overlaps;

/* Fills `found` but for the weights, from at most `steps` steps of the walkers. With `slopes` it
 * uses the sample matrix. */
bool mc_overlaps_measure(mc_sampler *sampler, int steps, bool slopes, mc_arena *arena,
                         mc_overlaps *overlaps);

/* Sets the weights from the wave function's own energy, and returns its quality with the penalties.
 */
mc_quality mc_overlaps_weigh(mc_overlaps *overlaps, mc_quality quality);

/* Evaluates the lower states on a set that has been drawn. Parameters must be loaded afterwards. */
bool mc_overlaps_prepare(mc_sampler *sampler, mc_correlated *set, mc_arena *arena,
                         mc_overlaps *overlaps);

/* Collective: adds the penalties to the comparison of the set's trial with its present. */
void mc_overlaps_compare(const mc_ranks *ranks, const mc_correlated *set,
                         const mc_overlaps *overlaps, mc_comparison *comparison);
