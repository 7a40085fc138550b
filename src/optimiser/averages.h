/* Averages over one pass's samples, whose derivatives are in the back end's sample matrix.
 * With o_p = O_p - <O_p>, e = E_L - <E_L> and X_p = E_p + e o_p, the cost's operator in the basis
 * {Psi, o_p Psi}, less the present cost, is
 *     A_00 = 0                             A_p0 = (1 - b) <o_p e> + b <X_p e>
 *     A_0q = A_q0 + (1 - b) <E_q>          A_pq = (1 - b) <o_p X_q> + b <X_p X_q - <e^2> o_p o_q>
 * and the overlap is S_pq = <o_p o_q>. A is not made symmetric, which removes most of the noise
 * from its eigenvectors (Nightingale and Melik-Alaverdian, Phys. Rev. Lett. 87, 043401 (2001)).
 * A sample whose |e| exceeds the outliers' reach c has the weight (c / e)^2.
 * Near a node, both e and the O_p of orbitals go as 1 / d, which would give the gradient an
 * infinite variance. So with rotations, a sample whose norm of those O_p is 1 / x > 1 times a bound
 * has the weight 9 x^2 - 15 x^4 + 7 x^6, whose bias is of third order (Pathak and Wagner,
 * arXiv:2002.01434). All calls are collective, and give every rank the same bits. */
#pragma once
#include "base/arena.h"
#include "optimiser/penalty.h"
#include "walkers/crowd.h"

typedef struct {
    const mc_crowd_ops *ops;
    mc_crowds *crowds;
    const mc_ranks *ranks;
    int rows;               /* on this rank */
    const double *energies; /* [rows] */
    int count;              /* P */
    int backflow_count;     /* the first so many are backflow's */
    int linear_count;       /* the last so many before any angles are the expansion's */
    /* [P]: the parameter's natural size is 1, and it may matter in a few samples only */
    const bool *is_local;
    double variance_share; /* b */
    /* NULL, or a weak overlap from beyond the samples' reach, which restrains every step: [P][P],
     * without the angles, for the linear method, and the diagonal [P] for reconfiguration. */
    double *probe_overlap;
    int rotation_count; /* the last so many are angles of orbitals, for which no matrix is formed */
    const double *angle_norms; /* [rotation_count]: about what S_pp would be with endless samples */
    /* NULL, or [P]: the parameter moves the phase of a complex wave function too */
    const bool *moves_phase;
    /* The sum of A_p0 over earlier rounds of as many samples, which are no longer in the matrix. */
    int earlier_rounds;
    const double *earlier_columns;
    int penalty_count; /* lower states, which are added to A */
    const mc_penalty *penalties;
    bool holds_angles; /* the step leaves them at 0 */
} mc_samples;

/* The parameters that are not angles. */
static inline int mc_dense_count(const mc_samples *samples)
{
    return samples->count - samples->rotation_count;
}

typedef struct {
    mc_samples samples;
    double total, variance; /* the rows of all ranks, and <e^2> */
    double *means;          /* [P]: <O_p> */
    double *column, *row;   /* [P]: A_p0, which is half the cost's gradient, and A_0p */
    double *deviations;     /* [rows]: e */
    double *roots;          /* [rows]: the square roots of weights that add up to 1 */
    double *squares;        /* [rows]: the sum of O_p^2 over the angles */
    double mean_norm;       /* the mean of its root */
    double *by_row;         /* [rows]: scratch */
} mc_averages;

mc_status mc_averages_create(const mc_samples *samples, mc_arena *arena, mc_averages *averages,
                             mc_error *err);

/* Changes the weights for the matrices, so that no one sample holds much of the norm of any
 * mixture of angles. A is not positive sample by sample, and one that stood out would give it a
 * false eigenvalue near 0. The gradient stays, and with it the minimum. */
void mc_averages_level(const mc_averages *averages);

/* The part of S_pp that the samples have missed, given their own. Only an angle's is known.
 * A diffuse orbital lies mostly where no walker goes, so a step would seem to cost little there. */
static inline double mc_averages_unseen(const mc_averages *averages, int p, double overlap)
{
    const int angle = p - mc_dense_count(&averages->samples);
    return angle < 0 ? 0 : fmax(averages->samples.angle_norms[angle] - overlap, 0);
}

/* S and A of the parameters that are not angles, in the arena. */
mc_status mc_averages_matrices(const mc_averages *averages, mc_arena *arena, double **overlap,
                               double **cost, mc_error *err);

/* out[3][P] starts with S v and A v, or for a NULL v with their diagonals. Neither is formed. */
mc_status mc_averages_times(const mc_averages *averages, const double *v, double *out,
                            mc_error *err);

/* out[P] = S v, without forming S. */
mc_status mc_averages_overlap_times(const mc_averages *averages, const double *v, double *out,
                                    mc_error *err);

/* S_pp to within about a quarter, from random projections (Hutchinson), without forming S. */
mc_status mc_averages_overlap_diagonal(const mc_averages *averages, mc_arena *arena,
                                       double **diagonal, mc_error *err);

/* Whether the samples say anything about parameter p, given its S_pp. They do not if O_p is the
 * same in all of them, to within rounding, or if something is not finite. */
bool mc_averages_constrain(const mc_averages *averages, int p, double overlap);

/* What is added to S_pp so that a few samples cannot move a local parameter far: the overlap that
 * it would have if it mattered fully in 30 of them. */
static inline double mc_averages_floor(const mc_averages *averages, int p)
{
    return averages->samples.is_local[p] ? 30 / averages->total : 0;
}
