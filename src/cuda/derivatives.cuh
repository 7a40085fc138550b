/* The blocks of wavefunction/derivatives.h on the device. */
#pragma once
#include "cuda/crowd.cuh"

inline namespace MC_PRECISION_NAMES
{

/* Some consecutive coefficients of one pair function, which a team differentiates together. */
struct mc_pair_window {
    static constexpr int MOST = 32;

    int function;     /* its first coefficient, among those of all terms */
    int first, count; /* within the function */
};

struct mc_device_derivatives {
    int count; /* P */
    /* The Jastrow terms' blocks. Their rates number the coefficients of all terms together. */
    const mc_derivative_block *jastrow_blocks;
    int jastrow_block_count, jastrow_coefficients;
    unsigned jastrow_kinds; /* a bit for each kind of term that owns one */
    const mc_pair_window *windows;
    int window_count, widest_window;
    mc_derivative_block backflow, expansion; /* empty without one */
    double *samples;                         /* this step's rows for the crowd */

    __device__ double *sample(int walker) const
    {
        return samples + (size_t)2 * count * walker;
    }
};

mc_device_derivatives mc_upload_derivatives(mc_queue &queue, const mc_model &model,
                                            const mc_derivatives &given);

/* Fills the Jastrow terms' blocks of each walker's sample. Needs the kinetic energy and the terms
 * v_q. */
void mc_differentiate_jastrow(mc_queue &queue, const mc_crowd &crowd,
                              const mc_device_derivatives &parameters);

/* The owners' passes, which add to each walker's coefficient sums. */
void mc_differentiate_pairs(mc_queue &queue, const mc_crowd &crowd,
                            const mc_device_derivatives &parameters);
void mc_differentiate_further_terms(mc_queue &queue, const mc_crowd &crowd, unsigned kinds);

} // namespace MC_PRECISION_NAMES
