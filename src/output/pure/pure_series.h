/* A series' pure estimates, from its blocks of forward walking. */
#pragma once
#include "output/state.h"
#include "output/summary/summary.h"

/* The blocks, warm-up included, that a series needs for its usual projection; 0 without one. */
int64_t mc_blocks_for_projection(const mc_series_plan *plan);

/* Chooses the projection time, and stores and logs the estimates. A series that is too short has
 * none. If it is complete, that and a time that has not settled give warnings. */
void mc_pure_of_series(const mc_output *output, const mc_summary *summary, bool complete,
                       mc_hdf5 *results);
