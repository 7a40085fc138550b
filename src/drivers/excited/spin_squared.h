/* <S^2> = M (M + 1) + N_down - sum_ij <Psi(R with up electron i and down electron j exchanged) /
 * Psi> with M = (N_up - N_down) / 2. An eigenstate of S^2 gives the same in every sample, so few
 * are needed; each costs N_up N_down evaluations. */
#pragma once
#include "drivers/sampler.h"
#include "statistics/reblock.h"

static inline bool mc_has_spin_squared(const mc_system *system)
{
    return !system->spinors && system->kinds[0].mass == system->kinds[1].mass &&
           system->kinds[0].charge == system->kinds[1].charge;
}

/* Collective, after a section's last block. The snapshot stays as it is. */
mc_status mc_measure_spin_squared(mc_sampler *sampler, mc_estimate *estimate);
