/* Forward walking on the device (estimators/forward_walking.h). */
#pragma once
#include "cuda/estimators/observables.cuh"

inline namespace MC_KIND_NAMES
{

struct mc_ancestors {
    mc_forward_walking walk;
    char *histories; /* its part of the first walker's */
    size_t history_bytes;
    mc_bin *projections; /* [MC_PROJECTIONS][mc_projection_bins] */
    mc_observer observer;
    /* Ancestors are measured as a crowd whose records hold only their positions. */
    mc_crowd recalled;

    /* For each slot, beside the histories. */
    static size_t walker_bytes(const mc_layout &layout);

    mc_status create(mc_queue &queue, const mc_crowd &all, const mc_layout &layout,
                     char *all_histories, mc_error *err);
    /* The crowd has the results of its last step. The weights are needed only at a tick. */
    void walk_forward(mc_queue &queue, const mc_crowd &crowd, int64_t step, const double *weights);
};

} // namespace MC_KIND_NAMES
