/* Rotations as QMCPACK stores them: U = exp(kappa), with one angle for each pair of levels
 * (wavefunction/rotation_angles.h). For one determinant of n electrons the active pairs are those
 * with p < n <= q. For many they are all but those whose levels are both always filled, or both
 * never. <opt_vars> lists the active pairs, and a vp.h5 file those and then the rest. */
#pragma once
#include "wavefunction/parameters.h"

/* Gives each rotation what its description stores, if anything. */
mc_status mc_rotations_load(const mc_wavefunction *psi, const mc_system *system, mc_error *err);

/* Whether an opt.xml and its vp.h5 must hold the rotation. */
bool mc_rotation_is_written(const mc_rotation *rotation);

/* Sets `stored` of each rotation that is written, with arrays in the arena. */
mc_status mc_rotations_store(const mc_parameters *parameters, mc_arena *arena, mc_error *err);
