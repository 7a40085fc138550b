/* The fermion part of a wave function: one determinant for each spin, or many. The host reaches it
 * through this table, and a sweep's kernel through the class that cuda/sweep.cuh describes.
 * Between operations a walker's record holds, for each electron, the vector y_i and the orbitals'
 * derivatives, from which the kinetic energy and the ratios at quadrature points follow. */
#pragma once
#include "cuda/derivatives.cuh"
#include "cuda/kernels.cuh"

inline namespace MC_KIND_NAMES
{

struct mc_stepper;
struct mc_kernel_layout;

/* Where a recompute of so many walkers leaves a spin's moduli. Its phases follow them. */
MC_INLINE double *mc_logarithms_in(double *drift, size_t walkers, int spin)
{
    return drift + 2 * walkers * (MC_SPINS + spin);
}

struct mc_fermion_ops {
    /* Whether y_i is a column of an inverse, which is inverted by the pool's mc_inverter and swept
     * in panels. Otherwise a sweep takes a whole spin in one launch. */
    bool keeps_inverse;

    /* The threads that have work in a move, besides those of the orbitals and the Jastrow terms. */
    int (*own_threads)(const mc_device_model &model);
    /* The shared memory of a team that moves `electrons` in one launch. */
    size_t (*sweep_memory)(const mc_spin_block &block, const mc_orbital_set &orbitals, int threads,
                           int electrons);
    /* Adds the part's own arrays to a walker's scratch. The team and the delay rank are chosen. */
    void (*lay_out_scratch)(const mc_device_model &model, mc_kernel_layout &plan,
                            mc_slices &slices);

    /* Makes the rule's sweeps. */
    void (*sweep)(mc_stepper &stepper);
    /* Rebuilds all state from the positions. drift is [spin][change or size][walker], as in
     * mc_invert, and then [spin][modulus or phase][walker], as in mc_logarithm. */
    void (*recompute)(mc_queue &queue, const mc_crowd &crowd,
                      const mc_orbital_set orbitals[MC_SPINS], const mc_inverter &inverter,
                      double *drift);
    /* Makes each walker's chosen T-move. */
    void (*apply_t_moves)(mc_queue &queue, const mc_crowd &crowd,
                          const mc_orbital_set orbitals[MC_SPINS]);
    /* Takes the spin's i-th particle to the place that an all-electron move proposes, and keeps
     * its ratio. */
    void (*displace)(mc_queue &queue, const mc_crowd &crowd, const mc_orbital_set &orbitals,
                     int spin, int i);
    /* Fills the part's columns of each walker's sample. NULL if it has no parameters. */
    void (*differentiate)(mc_queue &queue, const mc_crowd &crowd,
                          const mc_orbital_set orbitals[MC_SPINS],
                          const mc_device_derivatives &parameters);
    /* The responses z_i to B (wavefunction/derivatives.h). Row e of each matrix is electron e's,
     * and begins as a row of its spin's orbitals. `work` is scratch, with a row as long for each
     * electron of the larger spin. NULL for a part whose orbitals cannot be varied. */
    void (*respond)(mc_queue &queue, const mc_crowd &crowd, mc_matrices<mc_value> operated,
                    mc_matrices<mc_value> work, mc_matrices<mc_value> responses);
};

const mc_fermion_ops *mc_slater_part();
const mc_fermion_ops *mc_multideterminant_part();

} // namespace MC_KIND_NAMES
