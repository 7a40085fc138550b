/* How many samples an automatic section takes, and when it has done enough. Work is counted in
 * DMC's walker-steps, from sizes and measured variances and never from the clock, so runs repeat.
 *
 * DMC's steps go as Var T, for a correlation time T, and Var T = 2 (E_VMC - E_DMC) (Ceperley,
 * J. Stat. Phys. 43, 815 (1986)). So a gain g in VMC's energy saves 2 g / (Var T) of them.
 * With P parameters fitted to n samples, noise leaves the energy P Var / (n gap) too high, which
 * adds about 6 P / n to DMC's steps. The gap is taken to be 8 sqrt(Var / electrons). */
#pragma once
#include "optimiser/state.h"

/* The walker-steps of the series that will use the wave function. It is {0} if there are none. */
typedef struct {
    double fixed_steps;        /* of those that have no target */
    double steps_per_variance; /* of the others, in 1 / hartree^2 */
} mc_purpose;

static const double MC_DMC_CORRELATION_TIME = 0.3; /* T of valence electrons, in 1 / hartree */

/* Of the walkers that would keep the devices busy, as many as the purpose can pay for. */
int64_t mc_budget_walkers(const mc_purpose *purpose, int electrons, int64_t busy);

/* Counts are over all ranks. */
typedef struct {
    int parameters, electrons;
    int64_t walkers;
    int64_t capacity; /* the most samples in a pass */
    int64_t asked;    /* the full sample, if the input gives it; else 0 */
    bool has_angles;
    bool short_steps; /* the method needs many passes, and averages their noise */
    mc_purpose purpose;
} mc_problem;

enum { MC_MOST_PASSES = 100, MC_SAMPLE_GROWTH = 4 };

/* Before the first pass. */
void mc_budget_begin(mc_optimiser_state *state, const mc_problem *problem);

/* Whether this pass should leave the angles alone, since a larger one will follow. Their noise
 * would outweigh their gain, and the other parameters' own minimum is then there to go back to. */
bool mc_budget_holds_angles(const mc_optimiser_state *state, const mc_problem *problem,
                            double variance);

/* After a pass: raises the sample once noise would hide the next gain, and ends the search when
 * another pass would not pay. */
void mc_budget_advance(mc_optimiser_state *state, const mc_problem *problem, double variance,
                       const mc_update *update);

/* Whether an automatic section has only its last measurement to make. */
static inline bool mc_optimiser_has_finished(const mc_optimiser_state *state)
{
    return state->converged || state->pass >= MC_MOST_PASSES;
}
