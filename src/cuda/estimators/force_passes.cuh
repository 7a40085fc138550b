/* The passes of estimators/forces/batch.h for some walkers, in their order. z is found between the
 * second and the third. */
#pragma once
#include "cuda/kernels.cuh"
#include "estimators/forces/batch.h"

inline namespace MC_PRECISION_NAMES
{

/* Where a step leaves each walker's forces: a term for each bin, and its history. */
struct mc_force_slots {
    double *terms;
    size_t bins;
    char *histories;
    size_t history_bytes;

    __host__ __device__ mc_force_slots from(int slot) const
    {
        return {terms + slot * bins, bins, histories + slot * history_bytes, history_bytes};
    }
};

/* It first places the walkers in the batch. */
void mc_force_jastrow_passes(mc_queue &queue, const mc_crowd &crowd, const mc_force_batch &batch);
void mc_force_operator_passes(mc_queue &queue, int walkers, const mc_force_batch &batch);
void mc_force_orbital_passes(mc_queue &queue, int walkers, const mc_force_batch &batch);

/* A step that holds the slopes has these passes alone. */
void mc_force_total_passes(mc_queue &queue, const mc_crowd &crowd, const mc_force_batch &batch,
                           const mc_observables &observables, mc_force_slots slots);

/* Adds each walker's first `size` terms to so many bins. */
void mc_add_force_terms(mc_queue &queue, mc_force_slots slots, int walkers, int size,
                        const double *weights, mc_bin *bins);

} // namespace MC_PRECISION_NAMES
