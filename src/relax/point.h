/* One geometry of a relaxation, and what was measured there. In hartree and bohr. */
#pragma once
#include "statistics/reblock.h"

typedef enum {
    MC_APPROACH, /* rough forces, on the way */
    MC_PROBE,    /* one of a pair on both sides of the minimum, which measure the Hessian */
    MC_REFINE    /* precise forces, at the minimum */
} mc_relax_phase;

typedef struct {
    mc_relax_phase phase;
    bool diffusion;
    double target;              /* of the forces' root-mean-square error */
    double *positions, *centre; /* [atoms][3]; the latter is where the minimum was thought to be */

    mc_estimate energy;
    double *forces, *covariance; /* [3 atoms], and [3 atoms][3 atoms] */
} mc_relax_point;
