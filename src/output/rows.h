/* What the drivers report as they go. Energies are in hartree. */
#pragma once
#include "hamiltonian/hamiltonian.h"

#include <stdint.h>

/* One DMC step, over all ranks: a row of dmc.dat. */
typedef struct {
    double energy, variance, weight; /* before branching */
    double walkers;                  /* that made the step */
    double sent_walkers;             /* between ranks in the previous step, for each rank */
    double trial_energy;             /* used in this step */
    double diffusion_efficiency;     /* accepted over proposed r^2 */
    double living_fraction;
} mc_step_row;

/* One block, over all ranks. Means are weighted, over the walkers and the measured steps. */
typedef struct {
    double energy, energy_squared; /* <E> and <E^2>, constant terms included */
    double terms[MC_TERM_COUNT];   /* each measured term's mean */
    double weight;                 /* the sum of the weights */
    double seconds;                /* wall clock */
    double accept_ratio;
    int64_t walker_steps;  /* all that were made: the sum over steps of the population */
    double inverse_drift;  /* the largest that a recompute found in this block */
    int64_t stuck_walkers; /* at the block's end */
    const double *arrays;  /* and scalars, of the series' estimators: mc_measurements_normalise */
    /* With forward walking: each projection's weight, and its row unless that is 0. */
    const double *projection_weights, *projections;
    const double *differences; /* the combinations of the series' distortions */
} mc_block_row;
