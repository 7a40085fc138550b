/* The split of the periodic Coulomb potential that a step evaluates:
 *     psi(r) = f(r) / r + 2 sum_k w_k cos(k . r) + background
 * over the nearest image and one of each pair of opposite k. Each charge is screened by a cloud
 * that ends at the Wigner-Seitz radius r_c and whose projection on a line is the Kaiser-Bessel
 * window W(x) ~ I_0(beta sqrt(1 - x^2 / r_c^2)), of unit area. Then
 *     f(r) = 1 - 2 int_0^r W
 *     w_k  = (4 pi / V k^2) (beta / sinh beta) sinh(s) / s,   s^2 = beta^2 - (k r_c)^2
 * Real space is exact. The only error is from the k left out, and falls as exp(-k_c r_c): twice the
 * rate of a Gaussian split, which for equal accuracy needs 8 times the k-vectors. */
#pragma once
#include "base/arena.h"
#include "hamiltonian/coulomb.h"
#include "system/system.h"

#define MC_EWALD_TOLERANCE 1e-6 /* hartree for each electron */

typedef struct {
    double radius, beta;
    double k_cutoff;   /* 1/bohr */
    double background; /* makes the cell average of psi zero; in a slab, see slab.h */
    double error;      /* an estimated bound, in hartree for each electron */
    mc_k_vectors k_vectors;
    double *k_weights;
} mc_ewald_split;

/* Takes the fewest k-vectors that meet MC_EWALD_TOLERANCE. `at` is blamed if they are too many. */
mc_status mc_ewald_split_choose(const mc_system *system, mc_origin at, mc_arena *arena,
                                mc_ewald_split *split, mc_error *err);

/* f(r), for r up to the radius. */
double mc_ewald_screening(const mc_ewald_split *split, double r);
