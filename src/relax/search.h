/* The search for a minimum with noisy forces: where to measure next, and how precisely.
 *
 * Rough VMC forces lead towards the minimum, by Newton steps within a trust region. Two points on
 * both sides of it then measure the Hessian, which shows a saddle and makes the errors honest.
 * Points with the final method follow, each at the minimum so far, until every bond and angle has
 * met its target. All of them count in the result. The plan is a function of the points alone, so a
 * resumed search needs no other state. */
#pragma once
#include "relax/internals.h"
#include "relax/point.h"

typedef struct {
    const mc_atom_list *atoms;      /* at the start; at least two */
    bool diffusion;                 /* the final method is DMC */
    double bond_error, angle_error; /* in bohr and radians; of those within bonded groups */
} mc_relax_goal;

typedef struct {
    double *positions, *covariance; /* of the minimum, as far as it is known */
    mc_internals internals;         /* there */
    mc_estimate energy;
    double step;   /* the largest change of a bond or an angle, since the last point's centre */
    double excess; /* the largest error over its target */
    bool has_converged;
    mc_relax_point next; /* without what is to be measured; only if it has not converged */
} mc_relax_outlook;

/* With no points yet, only `next` is set. */
mc_status mc_relax_plan(const mc_relax_goal *goal, const mc_relax_point *points, int count,
                        mc_arena *arena, mc_relax_outlook *outlook, mc_error *err);
