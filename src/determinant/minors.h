/* Determinants of the table method's small matrices, with their cofactors. Neither needs the matrix
 * to be regular. Up to order 4 they are written out, for a constant order to unroll. */
#pragma once
#include "base/scalar.h"
#include "determinant/multideterminant.h"

#include <stdbool.h>

typedef mc_wide mc_minor[MC_MAX_EXCITATION][MC_MAX_EXCITATION];

/* What C and C++ spell differently. The size is |Re z| + |Im z|. */
#ifdef __cplusplus
MC_INLINE mc_wide mc_wide_of(double x)
{
    return mc_convert<mc_wide>(x);
}

MC_INLINE double mc_wide_size(mc_wide z)
{
    return fabs(mc_real_part(z)) + fabs(mc_imaginary_part(z));
}
#else
MC_INLINE mc_wide mc_wide_of(double x)
{
    return x;
}

MC_INLINE double mc_wide_size(mc_wide z)
{
    return fabs(creal(z)) + fabs(cimag(z));
}

MC_INLINE mc_wide mc_reciprocal(mc_wide z)
{
    return 1 / z;
}
#endif

MC_INLINE mc_wide mc_signed(bool negative, mc_wide z)
{
    return negative ? mc_wide_of(0) - z : z;
}

/* Expands along the row paired with a, so that the 2 x 2 minors of the other pair are shared. */
MC_INLINE mc_wide mc_cofactor_of_four(mc_minor m, int a, int b)
{
    const mc_wide *row = m[a ^ 1], *p = m[a < 2 ? 2 : 0], *q = m[a < 2 ? 3 : 1];
    const int i = b < 1, j = 1 + (b < 2), k = 2 + (b < 3);
    const mc_wide minor = row[i] * (p[j] * q[k] - p[k] * q[j]) -
                          row[j] * (p[i] * q[k] - p[k] * q[i]) +
                          row[k] * (p[i] * q[j] - p[j] * q[i]);
    return mc_signed((a + b) % 2, minor);
}

MC_INLINE mc_wide mc_cofactor(int order, mc_minor m, int a, int b)
{
    if (order == 1) return mc_wide_of(1);
    if (order == 2) return mc_signed(a != b, m[1 - a][1 - b]);
    if (order == 4) return mc_cofactor_of_four(m, a, b);
    const mc_wide *p = m[(a + 1) % 3], *q = m[(a + 2) % 3];
    return p[(b + 1) % 3] * q[(b + 2) % 3] - p[(b + 2) % 3] * q[(b + 1) % 3];
}

MC_INLINE void mc_swap_wide(mc_wide *a, mc_wide *b)
{
    const mc_wide first = *a;
    *a = *b;
    *b = first;
}

/* Replaces the matrix m, whose rows lie `pitch` apart, by its cofactors, and returns det m. This is
 * Gauss-Jordan inversion with partial pivoting. A pivot that vanishes is given a size far below
 * rounding, which cancels between the determinant and the inverse. */
MC_INLINE mc_wide mc_eliminate_cofactors(int order, int pitch, mc_wide *m)
{
    const double least_pivot = 1e-24;
    int swapped[MC_MAX_EXCITATION];
    mc_wide determinant = mc_wide_of(1);
    for (int k = 0; k < order; k++) {
        int best = k;
        for (int a = k + 1; a < order; a++)
            best = mc_wide_size(m[a * pitch + k]) > mc_wide_size(m[best * pitch + k]) ? a : best;
        swapped[k] = best;
        mc_wide *own = &m[k * pitch];
        for (int b = 0; b < order; b++) mc_swap_wide(&own[b], &m[best * pitch + b]);
        const mc_wide pivot = mc_wide_size(own[k]) < least_pivot ? mc_wide_of(least_pivot) : own[k];
        const mc_wide reciprocal = mc_reciprocal(pivot);
        determinant = determinant * mc_signed(best != k, pivot);
        own[k] = mc_wide_of(1);
        for (int b = 0; b < order; b++) own[b] = own[b] * reciprocal;
        for (int a = 0; a < order; a++) {
            if (a == k) continue;
            mc_wide *row = &m[a * pitch];
            const mc_wide factor = row[k];
            row[k] = mc_wide_of(0);
            for (int b = 0; b < order; b++) row[b] = row[b] - factor * own[b];
        }
    }
    for (int k = order - 1; k >= 0; k--)
        for (int a = 0; a < order; a++) mc_swap_wide(&m[a * pitch + k], &m[a * pitch + swapped[k]]);
    for (int a = 0; a < order; a++)
        for (int b = 0; b <= a; b++) {
            const mc_wide lower = m[a * pitch + b], upper = m[b * pitch + a];
            m[a * pitch + b] = determinant * upper;
            m[b * pitch + a] = determinant * lower;
        }
    return determinant;
}

/* Returns det m, for an order of at least 1. */
MC_INLINE mc_wide mc_cofactors(int order, mc_minor m, mc_minor cofactors)
{
    if (order > 4) {
        for (int a = 0; a < order; a++)
            for (int b = 0; b < order; b++) cofactors[a][b] = m[a][b];
        return mc_eliminate_cofactors(order, MC_MAX_EXCITATION, (mc_wide *)cofactors);
    }
#ifndef __CUDACC__
#pragma GCC unroll 16
#endif
    for (int k = 0; k < order * order; k++)
        cofactors[k / order][k % order] = mc_cofactor(order, m, k / order, k % order);
    mc_wide determinant = m[0][0] * cofactors[0][0];
    for (int b = 1; b < order; b++) determinant = determinant + m[0][b] * cofactors[0][b];
    return determinant;
}

/* The slopes of the cofactors of m along m + lambda change. A cofactor is linear in each row but
 * its own. */
MC_INLINE void mc_cofactor_slopes(int order, mc_minor m, mc_minor change, mc_minor slopes)
{
    mc_minor cofactors;
    for (int k = 0; k < order * order; k++) slopes[k / order][k % order] = mc_wide_of(0);
    for (int c = 0; c < order && order > 1; c++) {
        for (int b = 0; b < order; b++) mc_swap_wide(&m[c][b], &change[c][b]);
        mc_cofactors(order, m, cofactors);
        for (int b = 0; b < order; b++) mc_swap_wide(&m[c][b], &change[c][b]);
        for (int a = 0; a < order; a++)
            for (int b = 0; b < order && a != c; b++) slopes[a][b] = slopes[a][b] + cofactors[a][b];
    }
}
