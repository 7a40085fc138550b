/* The limit of a list of time steps, in the log and in the results file. */
#pragma once
#include "output/state.h"

/* For the last series of a list, once its own results are in `results`. Warns only if complete. */
void mc_zero_timestep_report(const mc_output *output, mc_hdf5 *results, bool complete);

/* Such as "chi^2 = 1.2 with 1 spare point, probability 0.27". */
mc_path mc_fit_quality_text(const mc_timestep_fit *fit);
/* Warns if the fit misses its points. `whose` follows the word "fit". */
void mc_fit_warn_of_miss(const mc_timestep_fit *fit, const char *whose);
