/* What the forces so far say of the surface about one geometry, by Bayesian linear regression.
 *
 * In the coordinates of relax/modes.h the gradient is g + H s. A priori H is the unit matrix, with
 * each force constant uncertain by its doubt, all of them by a common factor, and the couplings a
 * little. So one displacement that changes every bond and angle measures nearly all of H. DMC's
 * gradient differs from VMC's by a constant. A point counts by the covariance of its forces, and by
 * the anharmonic terms at its distance. The covariance of g then holds the doubt in H as well. */
#pragma once
#include "relax/modes.h"
#include "relax/point.h"

typedef struct {
    mc_modes modes;
    int used; /* of the points; 0, with nothing below set, if the last is too far away */
    double *gradient;
    mc_small_matrix gradient_covariance;
    mc_small_matrix hessian;
    double coupling_variance;   /* of each of its entries, a priori */
    mc_small_matrix unit_noise; /* that covariance from one point like the last, at a target of 1 */
    mc_estimate energy;         /* from the points that refine, or else from the last */
} mc_surface;

/* The surface is that of the last point's method. */
mc_status mc_surface_fit(const mc_atom_list *atoms, const mc_relax_point *points, int count,
                         const double *origin, mc_arena *arena, mc_surface *surface, mc_error *err);
