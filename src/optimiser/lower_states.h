/* Keeps an excited state from sinking into the states below it.
 * The energy has a saddle there, and any descent leads away from it. So the symmetric part of A is
 * diagonalised among the expansion's parameters, and the step is held orthogonal to each direction
 * that is not clearly higher than Psi. A ground state has only such directions as noise makes. */
#pragma once
#include "optimiser/linear_method.h"

/* Adds the constraints to the method's A as penalties. A direction to which Psi couples strongly
 * stays free: Psi is then no eigenstate, but a poor guess. Sets *met if one seems clearly lower. */
mc_status mc_hold_off_lower_states(const mc_linear_method *method, mc_arena *arena, bool *met,
                                   mc_error *err);

/* Whether a direction is to be held, given its A and its A_p0 for an S of 1. */
bool mc_leads_to_lower_state(const mc_averages *averages, double gap, double coupling);

/* Its share of its norm that is not the floors', and then its A and A_p0 for an S of 1. */
typedef struct {
    double norm2, gap, coupling;
} mc_direction;

static inline bool mc_is_well_sampled(mc_direction found)
{
    return found.norm2 >= 0.5;
}

bool mc_is_clearly_lower(const mc_averages *averages, mc_direction found);
