/* What a back end needs to differentiate with respect to the optimised parameters. A sample is
 *     O_p = Re d ln Psi / dp    for p < P,   then    E_p = d E_L / dp
 * The parameters come in blocks, and each block's owner fills all of its own in one pass. An owner
 * differentiates by its coefficients c; the block has the constant rates dc/dp.
 *
 * A Jastrow term's sums are in jastrow/visit.h. They run over the non-local terms v_q, which under
 * DLA are absent. Spin-orbit terms that count in the energy are among them either way.
 *
 * Backflow's are in backflow/derivatives.h.
 *
 * An expansion's coefficients are those of its terms k. In the symbols of
 * determinant/multideterminant.h, with a prime for the derivative along Phi + lambda B,
 *     B[i][j] = -(lap phi_j / 2 + grad_i J . grad phi_j) / m_i
 *               + sum_q (v_q / determinant ratio) phi_j(r_q)
 *     T'      = A^-1 (B - B[reference] T)
 *     O_k     = r_up r_down / chi,     E_k = (r_up r_down)' / chi - O_k chi' / chi
 *
 * The fermion part's share of E_L is Re sum_i B_i . y_i, where y_i = d ln Psi / d Phi_i. So for any
 * change of the orbitals, with the response z_i = y_i' (Filippi, Assaraf and Moroni, J. Chem. Phys.
 * 144, 194105 (2016)),
 *     d ln Psi = sum_i dPhi_i . y_i,     d E_L = Re sum_i (dB_i . y_i + dPhi_i . z_i)
 * For one determinant z_i = -sum_j (B_j . y_i) y_j. */
#pragma once
#include "jastrow/visit.h"

typedef enum { MC_JASTROW_OWNER, MC_EXPANSION_OWNER, MC_BACKFLOW_OWNER } mc_derivative_owner;

typedef struct {
    mc_derivative_owner owner;
    int term;         /* which of the wave function's Jastrow terms */
    int first, count; /* parameters */
    /* The block's parameter p has rates[starts[p]] to rates[starts[p + 1] - 1]. */
    const int *starts;
    const mc_rate *rates;
} mc_derivative_block;

/* A rotation adds `sign` times the real `from` of a row of all its orbitals, U included, to the
 * real `to` of a spin's row. The sign is reversed for an imaginary part, so that
 *     O = sum over the terms of sign sum_i Phi_i[from] y_i[to]
 * in reals, and likewise E. */
typedef struct {
    int from;
    short to;
    signed char spin, sign;
} mc_rotation_term;

/* The blocks lie end to end, and none is empty. Backflow's comes first, and an expansion's last.
 * The angles of rotations follow them; angle p has the terms from rotation_starts[p] to
 * rotation_starts[p + 1] - 1. */
typedef struct {
    int block_count;
    mc_derivative_block *blocks;
    int rotation_count;
    const int *rotation_starts;
    const mc_rotation_term *rotation_terms;
} mc_derivatives;

MC_INLINE int mc_parameter_count(const mc_derivatives *derivatives)
{
    int count = derivatives->rotation_count;
    for (int b = 0; b < derivatives->block_count; b++) count += derivatives->blocks[b].count;
    return count;
}

/* The last so many parameters of the blocks are those in which Psi is linear. */
MC_INLINE int mc_linear_count(const mc_derivatives *derivatives)
{
    int count = 0;
    for (int b = 0; b < derivatives->block_count; b++)
        if (derivatives->blocks[b].owner == MC_EXPANSION_OWNER)
            count += derivatives->blocks[b].count;
    return count;
}

/* O and E of a block's parameter p, from those of its owner's coefficients. */
MC_INLINE mc_coefficient_sums mc_chain_rule(const mc_derivative_block *block, int p,
                                            const mc_coefficient_sums *sums)
{
    mc_coefficient_sums total = {0, 0};
    for (int k = block->starts[p]; k < block->starts[p + 1]; k++) {
        const mc_rate by = block->rates[k];
        total.o += by.rate * sums[by.coefficient].o;
        total.e += by.rate * sums[by.coefficient].e;
    }
    return total;
}
