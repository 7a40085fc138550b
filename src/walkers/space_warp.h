/* The map that takes electrons into a distorted crystal (Filippi and Umrigar, Phys. Rev. B 61,
 * R16291 (2000)). Those near an atom follow it, and keep their offset d_I = r - R_I from it:
 *     r' = (r + u(r)) (1 + strain),    F = 1 / d^2 - 1 / reach^2
 *     u = sum_I F_I shift_I / sum_I F_I
 *         + sum_I F_I d_I ((1 + strain)^-1 - 1) / (sum_I F_I + 1 / reach^2)
 * u has the period of the primitive cell, and is interpolated linearly on a mesh. Any one-to-one
 * map gives the exact energies, so long as the Jacobian is that of the map in use. */
#pragma once
#include "estimators/distortions.h"

typedef struct {
    double to_reduced[3][3];
    double to_mesh[3][3]; /* r . to_mesh counts nodes */
    int mesh[3];
    double (*nodes)[3]; /* u */
    double deformation[3][3], inverse[3][3];
} mc_space_warp;

/* Refuses shifts so large that the map would fold. */
mc_status mc_space_warp_build(const mc_distortions *set, const mc_distortion *distortion,
                              mc_arena *arena, mc_space_warp *warp, mc_error *err);

/* Maps `count` points, and returns the logarithm of the Jacobian without the strain's constant. */
double mc_space_warp_apply(const mc_space_warp *warp, int count, const double (*from)[3],
                           double (*to)[3]);

/* The inverse. */
void mc_space_warp_undo(const mc_space_warp *warp, int count, const double (*from)[3],
                        double (*to)[3]);
