/* Backflow (Lopez Rios et al., Phys. Rev. E 74, 066701 (2006)): the determinants take their
 * orbitals at x_i = r_i + s(r_i) xi_i. With minimum-image separations d_ij = r_i - r_j,
 *     xi_i = sum_j eta(r_ij) d_ij + sum_I mu(r_iI) d_iI + sum_jI (Phi d_ij + Theta d_iI)
 *     s(r) = prod_I g(|r - R_I| / L_I),    g(u) = u^2 (6 - 8 u + 3 u^2) for u < 1, else 1
 * s keeps the cusp of a bare nucleus. eta and mu are B-splines with no slope at 0. Phi and Theta
 * are sums of gamma_klm e_k(r_iI) e_l(r_jI) e_m(r_ij), where
 *     e_k(r) = (1 - r^2 / L^2)^3 / (1 + b_k r^2),    b_0 = 0,    b_1 = 1 / width^2
 * and further widths shrink by MC_TRIPLE_NARROWING. They depend on r^2, and so change no cusp.
 *
 * As for a Jastrow term, a back end differentiates by coefficients: control points, and gamma. */
#pragma once
#include "system/system.h"

#define MC_TRIPLE_NARROWING 2.5

/* gamma is [like or unlike spins][k][l][m][Phi or Theta]. */
enum {
    MC_TRIPLE_ION_FUNCTIONS = 4,
    MC_TRIPLE_PAIR_FUNCTIONS = 3,
    MC_TRIPLE_ROW = MC_TRIPLE_ION_FUNCTIONS * MC_TRIPLE_PAIR_FUNCTIONS * 2,
    MC_TRIPLE_TABLE = MC_TRIPLE_ION_FUNCTIONS * MC_TRIPLE_ROW
};

/* A cutoff of 0 stands for no function. */
typedef struct {
    double cutoff, scale; /* as in mc_radial, whose cubics are its numbers */
    int intervals;
    int first_number, first_coefficient;
} mc_backflow_spline;

typedef struct {
    double cutoff;
    double rate; /* b_1 */
    int first_number, first_coefficient;
} mc_backflow_triples;

typedef struct {
    mc_backflow_spline mu;
    mc_backflow_triples triples;
    double damping; /* L_I, bohr; 0 for none */
    double range;   /* the longest of the three */
} mc_backflow_species;

typedef struct {
    mc_backflow_spline eta[MC_SPINS][MC_SPINS];
    mc_backflow_species *species;
    double pair_range; /* bohr: electrons that are further apart do not shift each other */
    double ion_range;
    int coefficient_count;
    int number_count; /* each function's begin at a multiple of 4 */
    double *numbers;
} mc_backflow;

/* Where the parameters of one function of the input go. */
typedef struct {
    int first, count; /* parameters */
    bool used[2];     /* by some particles; of triples, for like and for unlike spins */
    mc_backflow_spline spline;
    mc_backflow_triples triples;
} mc_backflow_function;

typedef struct {
    mc_backflow form;
    const struct mc_backflow_spec *spec;
    mc_backflow_function *functions;
    int parameter_count;
} mc_backflow_setup;
