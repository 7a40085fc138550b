/* The sweep of a small molecule with one determinant for each spin. A warp would spend most of a
 * move on work that all its lanes repeat, so a large crowd has four lanes to a walker. */
#pragma once
#include "cuda/kernels.cuh"

inline namespace MC_PRECISION_NAMES
{

/* The walkers that a multiprocessor then holds; 0 if the model needs whole teams. */
int mc_resident_quads(const mc_device &device, const mc_device_model &model,
                      const mc_orbital_set orbitals[MC_SPINS]);

/* Proposes a move for each electron of a spin. It neither reads nor renews the Jastrow terms'
 * state, and lacks the move of walkers/l2_move.h. */
void mc_sweep_in_quads(mc_queue &queue, const mc_crowd &crowd, const mc_lcao_set &orbitals,
                       int spin);

} // namespace MC_PRECISION_NAMES
