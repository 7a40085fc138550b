/* The energy at zero time step, from a polynomial E(tau) = sum c_k tau^k that is fitted by weighted
 * least squares; and the sharing of effort that makes its error smallest. */
#pragma once
#include "statistics/reblock.h"

enum { MC_MAX_TIMESTEPS = 8, MC_LINEAR = 1, MC_QUADRATIC = 2 };

static inline const char *mc_fit_name(int order)
{
    return order == MC_LINEAR ? "linear" : "quadratic";
}

/* A series' place in a list of time steps. All 0 for a series that is in none. */
typedef struct {
    int count, place;
    int order;               /* of the polynomial; 0 if it is checked */
    bool checked;            /* as in statistics/timestep_check.h: the list ends once it may */
    bool in_difference;      /* the difference's limit is the one to judge, and may add series */
    double target_error;     /* of the limit; 0 for none */
    double later_run_length; /* planned for the rest of the list, over that for this series */
} mc_extrapolation;

/* A target for the forces' root-mean-square error goes with each one for the energy. */
typedef struct {
    double ratio; /* of the two, in 1/bohr; 0 for none */
    bool alone;   /* the energy's only serves to plan the run */
} mc_force_target;

static inline int mc_later_timesteps(const mc_extrapolation *list)
{
    return list->count > 0 ? list->count - 1 - list->place : 0;
}

typedef struct {
    int order;
    mc_estimate limit; /* c_0; reliable if every point is, and the fit passes */
    double coefficients[MC_QUADRATIC + 1], errors[MC_QUADRATIC + 1];
    double influences[MC_MAX_TIMESTEPS]; /* c_0 = sum influence_i E_i */
    int spare_points;                    /* the degrees of freedom of chi^2 */
    double chi_squared, probability;     /* of so large a chi^2; 1 with no spare point */
    bool passes;
} mc_timestep_fit;

/* The time steps differ, and are more than `order`. The errors are not scaled by chi^2. */
mc_timestep_fit mc_fit_timesteps(int count, const double *timesteps, const mc_estimate *energies,
                                 int order);

/* Sets each time step's share of the steps, and its error over that of the limit. */
void mc_share_run_length(int count, const double *timesteps, int order, double *shares,
                         double *relative_errors);
