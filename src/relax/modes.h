/* Coordinates s about one geometry, free of rigid motions, in which the model Hessian is the unit
 * matrix. With b_c the gradient of internal c by s there, and k_c its stiffness,
 *     s = sum_c k_c b_c (the change of c)
 * so they follow the bonds and angles along their curves. */
#pragma once
#include "relax/internals.h"
#include "relax/matrix.h"

typedef struct {
    int count, size; /* of the modes, and of the Cartesian coordinates */
    const double *origin;
    mc_internals internals;
    mc_small_matrix directions; /* [count][size]: dx / ds at the origin */
    mc_small_matrix slopes;     /* [internals][count]: b_c */
} mc_modes;

/* They borrow the origin. There are at least two atoms. */
mc_status mc_modes_make(const mc_atom_list *atoms, const double *origin, mc_arena *arena,
                        mc_modes *modes, mc_error *err);

/* Sets s[count], and returns the largest change of a bond or an angle; INFINITY if a gradient
 * there cannot be expressed. */
double mc_modes_locate(const mc_modes *modes, const double *positions, double *s);

/* [count][size]: dx / ds at the positions, which turns a Cartesian gradient into that by s. */
mc_status mc_modes_converter(const mc_modes *modes, const double *positions, mc_arena *arena,
                             mc_small_matrix *converter, mc_error *err);

/* The positions at s, or on the way there if bonds and angles cannot all follow. */
mc_status mc_modes_move(const mc_modes *modes, const double *s, mc_arena *arena, double **positions,
                        mc_error *err);
