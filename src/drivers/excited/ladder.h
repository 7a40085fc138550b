/* The optimisation of an excited state. A survey diagonalises the expansion, which says how many
 * states lie below the run's own and gives a first guess at each. They are optimised in turn, from
 * the lowest, each with parameters of its own and with a penalty on its overlaps with those before.
 * The run's own comes last. The passes of the lower states are passes of the section, so
 * checkpoints and rollbacks need nothing more than the snapshot's rows of states. All calls are
 * collective. */
#pragma once
#include "drivers/optimise/optimise.h"

/* In the place of mc_optimise_pass, to which it leaves a ground state. */
bool mc_ladder_pass(mc_sampler *sampler, mc_pass *pass);

/* At the end of a section: the lower states, and <S^2> if the state is excited or the section asks.
 */
mc_status mc_ladder_report(mc_sampler *sampler);
