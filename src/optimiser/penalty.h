/* The penalty on the overlap with a lower state Phi (Pathak et al., J. Chem. Phys. 154, 034101
 * (2021)): H becomes H + weight |Phi><Phi|. With r = Phi / Psi at samples of Psi, and <r^2> = 1,
 *     s = <r>,   g_p = <o_p r>
 * and the operator of optimiser/averages.h gains weight s g_p in A_p0 and A_0p, and
 * weight (g_p g_q - s^2 S_pq) in A_pq.
 * Since Phi is nearly an eigenstate, s is also <r (E - E_L)> / gap, whose noise vanishes as Psi
 * becomes exact. The two are mixed by their variances.
 * Wave functions are real. Calls with ranks are collective. */
#pragma once
#include "optimiser/quality.h"

typedef struct {
    double weight;         /* hartree; above the gap between the two states */
    double overlap, error; /* s */
    double *slopes;        /* [P] g; NULL if no step is to be made */
    double energy, gap;    /* E, and E less Phi's */
    double share;          /* in s, of the estimate from local energies */
} mc_penalty;

/* ratios[count] = r, from the two wave functions at samples of `own`. */
void mc_find_ratios(const mc_ranks *ranks, const mc_evaluation *other, const mc_evaluation *own,
                    int count, double *ratios);

/* All but the weight and the slopes. The arrays are [steps][walkers]; `lower_energy` may be NAN. */
mc_penalty mc_penalty_of(const mc_ranks *ranks, const double *ratios, const double *energies,
                         double lower_energy, int steps, int walkers, double *scratch);

/* Three times the gap, so that an error in Phi is hardly magnified in Psi. */
static inline double mc_penalty_weight(double energy, double lower_energy)
{
    return 3 * (energy > lower_energy ? energy - lower_energy : 0) + 0.1;
}

/* The quality with the penalty in its energy. */
mc_quality mc_penalise(mc_quality quality, const mc_penalty *penalty);

/* At the configurations that judge a step. The ratios are to the present wave function. */
typedef struct {
    int count;
    const double *lower_ratios, *trial_ratios, *energies, *trial_energies;
} mc_penalty_samples;

/* Adds the penalty's change to a comparison. */
void mc_compare_penalty(const mc_ranks *ranks, const mc_penalty *penalty, mc_penalty_samples at,
                        mc_comparison *comparison);
