/* Local potentials, in hartree and bohr, in one form for open and periodic cells:
 *     electron-electron: constant + sum_{i<j} f(r_ij) / r_ij + sum_k weight_k |rho_k|^2
 *     electron-ion:      constant + sum_{i,I} f_I(r_iI) / r_iI
 *                                 + sum_k (a_k Re rho_k + b_k Im rho_k)
 * with minimum-image distances, and rho_k = sum_i exp(2 pi i n_k . q_i) over the electrons' pair
 * coordinates (system/separation.h). f holds the charges, the short-range part of the Ewald split
 * and any local pseudopotential; `constant` holds the self and background terms. For particles of
 * another charge q, each one's factor -q multiplies its f and its term of rho_k. */
#pragma once
#include "base/radial.h"
#include "system/cell.h"

/* One of each pair of opposite reciprocal lattice vectors; none in an open cell. */
typedef struct {
    int count;
    int (*n)[3];    /* in units of the reciprocal vectors of cell.basis, in lexicographic order */
    int largest[3]; /* the largest |n| along each axis */
} mc_k_vectors;

typedef struct {
    bool present;
    mc_image_search search;
    mc_radial f;
    double *k_weights; /* [k count], or NULL without a long-range part */
    double constant;
} mc_electron_potential;

typedef struct {
    bool present;
    mc_image_search search;
    mc_radial *f;           /* [species] */
    double (*k_weights)[2]; /* [k count] a_k and b_k, or NULL without a long-range part */
    double constant;
} mc_ion_potential;
