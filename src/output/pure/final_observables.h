/* The observables that stand as the run's result: pure estimates where there are any, and at zero
 * time step if a list of time steps has ended. */
#pragma once
#include "output/state.h"

/* For the limit in that group, if all its series have pure estimates of the same quantities. They
 * are combined as their energies are. */
void mc_pure_of_limit(const mc_series_plan *plan, mc_hdf5 *results, const char *limit);

/* Logs the multipole moments of the series that has just ended. */
void mc_series_log_multipoles(const mc_output *output, mc_hdf5 *results);

/* Makes the root's links /pure and /observables/<name> for that series, and logs what they lead to
 * if the run ends with it. */
void mc_observables_name_final(const mc_output *output, mc_hdf5 *results, bool is_final);
