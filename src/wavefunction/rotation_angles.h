/* The angles by which an optimiser turns the orbitals. An angle x of the levels p < q makes
 *     phi_p += x phi_q,     phi_q -= conj(x) phi_p
 * to first order, and counts from the orbitals as they are now. A step multiplies U by Cayley's
 * (1 + kappa / 2) / (1 - kappa / 2), which is orthogonal. */
#pragma once
#include "wavefunction/parameters.h"

/* Whether a spin's determinants fill an orbital. */
typedef enum { MC_NEVER_FILLED, MC_ALWAYS_FILLED, MC_SOMETIMES_FILLED } mc_filling;

/* fillings[count], for the first `count` orbitals of the spin's set or beyond. */
void mc_find_fillings(const mc_wavefunction *psi, const mc_system *system, int spin, int count,
                      int *fillings);

/* Adds x to the real or the imaginary part of an angle, in kappa[width][width]. */
void mc_add_angle(const mc_rotation *rotation, int p, int q, bool imaginary, double x,
                  double *kappa);

/* Completes a selection that rotates some sets, with the angles that change the wave function.
 * Its blocks are final. Fails, at `at`, if that leaves no parameter, or with `needed` no angle. */
mc_status mc_selection_add_angles(const mc_parameters *parameters, bool needed, mc_origin at,
                                  mc_arena *arena, mc_selection *selection, mc_error *err);

/* norms[rotation_count]: the variance of each angle's O_p, as it is for orthonormal orbitals with
 * no Jastrow factor. That is the sum over the spins of the difference of two occupations. */
mc_status mc_selection_angle_norms(const mc_parameters *parameters, const mc_selection *selection,
                                   mc_arena *arena, double *norms, mc_error *err);

/* Turns the rotations among values[parameters->size] by the selection's angles[rotation_count]. */
void mc_selection_turn(const mc_parameters *parameters, const mc_selection *selection,
                       const double *angles, double *values);
