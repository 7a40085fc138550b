/* The passes of estimators/forces/batch.h for one walker, in their order. z is found between the
 * second and the third. */
#pragma once
#include "base/random.h"
#include "estimators/forces/totals.h"
#include "estimators/observable.h"

void MC_REAL_NAME(mc_force_jastrow_passes)(const mc_force_batch *batch);
void MC_REAL_NAME(mc_force_operator_passes)(const mc_force_batch *batch);
void MC_REAL_NAME(mc_force_orbital_passes)(const mc_force_batch *batch);

/* The estimators' terms follow one another. A step that holds the slopes has these passes alone. */
void MC_REAL_NAME(mc_force_total_passes)(const mc_force_batch *batch,
                                         const mc_observables *observables,
                                         const mc_force_history *history, mc_stream stream,
                                         mc_force_outcome outcome);
