/* One thread's means of finding a walker's forces (estimators/forces/batch.h). */
#pragma once
#include "cpu/worker.h"

/* Completes a worker that has its quadrature. It shares the tables of `first`, unless that is NULL
 * or the same. */
mc_status mc_cpu_forces_create(mc_worker *worker, const mc_observables *observables,
                               const mc_worker *first, mc_arena *arena, mc_error *err)
    MC_VARIANT(mc_cpu_forces_create);

/* Follows mc_measure, and leaves the quadrature as it is. The arrays are an mc_force_outcome's. */
void mc_find_force_terms(mc_worker *worker, mc_stream stream, double *past, double *terms)
    MC_VARIANT(mc_find_force_terms);
