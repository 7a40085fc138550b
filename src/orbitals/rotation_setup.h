/* Makes and changes the rotations of orbitals/rotation.h. */
#pragma once
#include "orbitals/request.h"
#include "orbitals/rotation.h"

/* The orbitals that the set's source has. Quick; may read a file. */
mc_status mc_orbitals_count_available(const mc_orbital_spec *spec,
                                      const mc_orbital_request *request, int *count, mc_error *err);

/* The set is the first `count` of `built`, and U = 1. Later changes use as many threads as OpenMP
 * has now; the bits do not depend on that. */
mc_status mc_rotation_create(const mc_rotation_spec *spec, const mc_orbitals *built, int count,
                             bool is_complex, mc_arena *arena, mc_rotation *rotation,
                             mc_error *err);

/* Takes matrix[width][width] as U, and makes the set's tables again if that is a change. */
void mc_rotation_set(mc_rotation *rotation, const double *matrix);

bool mc_rotation_is_identity(const mc_rotation *rotation);

/* The reals in which two levels can be mixed: 0 for bands of different k-points, 1 if the result
 * must be real, else 2. */
int mc_rotation_freedom(const mc_rotation *rotation, int p, int q);

/* A few numbers [width][MC_SKETCH_SIZE] that tell the reference's orbitals from any others, their
 * signs included, and that change little with their mesh or precision. */
void mc_rotation_sketch(const mc_rotation *rotation, double *sketch);
