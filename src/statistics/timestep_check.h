/* A limit at zero time step that checks its own time steps. They come longest first, and the last
 * three decide. The line through the two shortest errs by about r, its limit less the parabola's.
 * So the line's error bar takes in all of r and the parabola's half of it, and the fit with the
 * smaller error bar is the one that stands. */
#pragma once
#include "statistics/timestep_fit.h"

enum { MC_CHECKED_POINTS = 3 };

/* Whether a series runs only if those before it curve. */
static inline bool mc_is_in_reserve(const mc_extrapolation *list)
{
    return list->checked && list->place >= MC_CHECKED_POINTS;
}

/* How many of a list's last series its limit rests on. A difference may have added to the list. */
static inline int mc_fitted_timesteps(const mc_extrapolation *list)
{
    const bool has_grown = list->in_difference && list->count > MC_CHECKED_POINTS;
    return list->checked || has_grown ? MC_CHECKED_POINTS : list->count;
}

typedef struct {
    double timesteps[MC_CHECKED_POINTS];
    mc_estimate energies[MC_CHECKED_POINTS];
} mc_checked_points;

typedef struct {
    mc_timestep_fit fit; /* through the last order + 1 points; its limit has the whole error */
    double allowance;    /* the part of that error which is for the time steps */
} mc_checked_fit;

mc_checked_fit mc_fit_checked(const mc_checked_points *points);

/* Whether the time steps, and not the noise, keep a limit from its target. */
static inline bool mc_allowance_matters(const mc_checked_fit *checked, double target)
{
    return checked->allowance > target / 2;
}

/* The errors, over the limit's, at which points on a line meet a target with the fewest steps. */
void mc_checked_errors(const double timesteps[MC_CHECKED_POINTS], double errors[MC_CHECKED_POINTS]);

typedef struct {
    double error;       /* that the last point must reach */
    bool needs_shorter; /* the target is out of reach, or nearer by a shorter time step */
} mc_checked_aim;

/* From the last point's mean so far, and the error that was planned for it. */
mc_checked_aim mc_aim_checked(const mc_checked_points *points, double target, double planned_error);
