/* /state in the results file: the states below the run's own, and its <S^2>. */
#pragma once
#include "output/output.h"
#include "statistics/reblock.h"

typedef struct {
    int root; /* the number of lower states; 0 if none is to be reported */
    double *energies, *errors, *overlaps; /* [root] */
    mc_estimate spin_squared;             /* its mean is NaN if it was not measured */
} mc_excited_state;

mc_status mc_output_write_state(mc_output *output, const mc_excited_state *state, mc_error *err);
