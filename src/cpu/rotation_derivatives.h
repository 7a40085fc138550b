/* O and E of the angles of rotated orbitals (wavefunction/derivatives.h). Phi and B are found for
 * all the reference's orbitals, and then multiplied by U. */
#pragma once
#include "cpu/worker.h"

typedef struct mc_rotation_scratch mc_rotation_scratch; /* one thread's */

mc_status mc_rotation_scratch_create(mc_rotation_scratch **scratch, const mc_model *model,
                                     const mc_fermion_tables *fermion, mc_arena *arena,
                                     mc_error *err) MC_VARIANT(mc_rotation_scratch_create);

void mc_differentiate_rotations(mc_worker *worker, mc_rotation_scratch *scratch,
                                const mc_derivatives *derivatives,
                                const mc_one_electron_operator *energy, double *o, double *e)
    MC_VARIANT(mc_differentiate_rotations);
