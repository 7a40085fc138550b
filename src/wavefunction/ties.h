/* Ties an expansion's coefficients together, so that the optimiser keeps the state's spin.
 * Determinants that occupy the same spatial orbitals form a configuration. In an eigenstate of S^2
 * each configuration is one too, so scaling each as a whole keeps the spin exactly. */
#pragma once
#include "wavefunction/parameters.h"

enum { MC_TIE_BANDS = 32 };

/* For a selection that has an expansion's coefficients. Leaves one parameter for each
 * configuration, and none for that of the first coefficient. CSFs, and configurations with no
 * weight, stay as they are. If more than `most` parameters remain, the smallest configurations are
 * tied in MC_TIE_BANDS bands of like weight, for which `most` must leave room. */
mc_status mc_selection_tie(const mc_parameters *parameters, int most, mc_arena *arena,
                           mc_selection *selection, mc_error *err);

/* Whether the largest term fills the lowest orbitals, as a ground state's usually does. */
bool mc_leads_with_aufbau(const mc_parameters *parameters);

/* Whether there is an expansion of several configurations, whose states can be told apart. That
 * needs real derivatives, since those of a complex one lack the phase's part. */
bool mc_spans_states(const mc_parameters *parameters, const mc_wavefunction *psi);

/* Adds step[selection->count] to the values, without their rotations. */
void mc_selection_add_step(const mc_selection *selection, const double *step, double *values);
