/* One thread's means of walking forward (estimators/forward_walking.h). */
#pragma once
#include "cpu/estimators/observables.h"

/* Room for one ancestor, who stands in for the current walker while it is measured. */
typedef struct mc_ancestors {
    const mc_forward_walking *walk;
    mc_observer *observer;
    double (*positions)[3];
    mc_real *coordinates;
} mc_ancestors;

mc_status mc_ancestors_create(mc_ancestors **ancestors, const mc_forward_walking *walk,
                              const mc_model *model, mc_arena *arena, mc_error *err)
    MC_VARIANT(mc_ancestors_create);

/* For the current walker, which must be attached again afterwards. The bins are those of all the
 * projections, and all threads share them. */
void mc_walk_forward(mc_worker *worker, void *history, int64_t step, const mc_step_result *result,
                     double weight, mc_bin *bins) MC_VARIANT(mc_walk_forward);
