/* Keeps an excited state from sinking into the states below it.
 * The energy has a saddle there, and any descent leads away from it. So the symmetric part of A is
 * diagonalised among the expansion's parameters, and the step is held orthogonal to each direction
 * that is not clearly higher than Psi. A ground state has only such directions as noise makes. */
#pragma once
#include "optimiser/linear_method.h"

/* Adds the constraints to the method's A as penalties. A direction to which Psi couples strongly
 * stays free: Psi is then no eigenstate, but a poor guess. */
mc_status mc_hold_off_lower_states(const mc_linear_method *method, mc_arena *arena, mc_error *err);

/* Whether a direction is to be held, given its A and its A_p0 for an S of 1. */
bool mc_leads_to_lower_state(const mc_averages *averages, double gap, double coupling);
