/* The forces of a series and of a list of time steps, in the log and in the results file. */
#pragma once
#include "output/state.h"
#include "statistics/stopping.h"

/* What the forces so far ask of a series that has a target for them. `series` has the blocks after
 * the warm-up. The outlook is that of the energy alone, and is lengthened. */
mc_status mc_forces_extend_outlook(const mc_output *output, mc_hdf5 *results,
                                   mc_block_series series, mc_outlook *outlook, mc_error *err);

/* These do nothing for a series without forces. The first leaves out at least the blocks that the
 * energy does, and returns whether the forces ask for a shorter time step. */
bool mc_forces_of_series(const mc_output *output, mc_hdf5 *results, int left_out, bool complete);

/* Follows the energy's limit, if the series gave one, and names the run's forces so far. */
void mc_forces_conclude(const mc_output *output, mc_hdf5 *results, bool complete);
