/* The limit of a list of time steps, in the log and in the results file. */
#pragma once
#include "output/state.h"
#include "statistics/timestep_check.h"

/* For any series, once its own results are in `results`. Returns whether it gives a limit, as the
 * last that its list needs. Warns only if it is complete. A checked list also goes on while the
 * forces curve. */
bool mc_zero_timestep_report(const mc_output *output, mc_hdf5 *results, bool complete,
                             bool forces_curve);

/* Whether the series is the last of three that a checked limit may come from. */
static inline bool mc_checks_limit(const mc_series_plan *plan)
{
    return plan->extrapolation.checked && plan->extrapolation.place >= MC_CHECKED_POINTS - 1;
}

/* For such a series, from its energy so far. */
mc_checked_aim mc_zero_timestep_aim(const mc_series_plan *plan, mc_hdf5 *results,
                                    const mc_estimate *energy);

/* Such as "chi^2 = 1.2 with 1 spare point, probability 0.27". */
mc_path mc_fit_quality_text(const mc_timestep_fit *fit);
/* Warns if the fit misses its points. `whose` follows the word "fit". */
void mc_fit_warn_of_miss(const mc_timestep_fit *fit, const char *whose);
