/* Gradients of F = R(r) P(d), where P is a polynomial of degree l in the monomials of
 * orbitals/lcao/lcao.h. R_k is the k-th derivative of R by r^2 / 2, so that
 *     grad F = R_1 P d + R grad P,    lap F = (r^2 R_2 + (2 l + 3) R_1) P + R lap P
 * With a constant l the loops unroll. */
#pragma once
#include "base/jet.h"
#include "orbitals/lcao/lcao.h"

typedef struct MC_REAL_NAME(mc_radial_slopes) {
    mc_real r[4]; /* R_k */
} mc_radial_slopes;

/* From a function's value and its first three derivatives by r. */
MC_INLINE mc_radial_slopes mc_slopes_by_square(const mc_real u[4], mc_real r)
{
    mc_radial_slopes f;
    mc_radial_from_slopes(u, r, f.r);
    return f;
}

/* The degree may be a variable, for which a host compiler must not be made to unroll. */
#ifdef __CUDA_ARCH__
#define MC_DEVICE_UNROLLED_FOR MC_UNROLLED_FOR
#else
#define MC_DEVICE_UNROLLED_FOR(k, count) for (int k = 0; (k) < (count); (k)++)
#endif
#define MC_EACH_MONOMIAL(m, l) MC_DEVICE_UNROLLED_FOR(m, mc_shell_size(l))

typedef struct {
    int of[3];
} mc_powers;

MC_INLINE mc_powers mc_monomial_powers(int l, int m)
{
    const int rest = (m >= 1) + (m >= 3) + (m >= 6) + (m >= 10) + (m >= 15) + (m >= 21),
              c = m - rest * (rest + 1) / 2;
    const mc_powers powers = {{l - rest, rest - c, c}};
    return powers;
}

MC_INLINE mc_real mc_monomial(mc_powers powers, const mc_real d[3])
{
    return mc_power(d[0], powers.of[0]) * mc_power(d[1], powers.of[1]) *
           mc_power(d[2], powers.of[2]);
}

enum { MC_NO_AXIS = -1 };

/* P, differentiated along up to three axes. */
MC_INLINE mc_real mc_polynomial_slope(int l, const mc_real *weights, const mc_real d[3], int first,
                                      int second, int third)
{
    mc_real sum = 0;
    MC_EACH_MONOMIAL (m, l) {
        mc_powers powers = mc_monomial_powers(l, m);
        int factor = 1;
        MC_UNROLLED_FOR (k, 3) {
            if (first == k) factor *= powers.of[k]--;
            if (second == k) factor *= powers.of[k]--;
            if (third == k) factor *= powers.of[k]--;
        }
        if (factor != 0) sum += (mc_real)factor * weights[m] * mc_monomial(powers, d);
    }
    return sum;
}

/* Adds factor grad F. */
MC_INLINE void mc_add_value_gradient(int l, mc_radial_slopes f, const mc_real *weights,
                                     const mc_real d[3], mc_real factor, mc_real gradient[3])
{
    const mc_real outward =
        factor * f.r[1] * mc_polynomial_slope(l, weights, d, MC_NO_AXIS, MC_NO_AXIS, MC_NO_AXIS);
    MC_UNROLLED_FOR (k, 3) {
        gradient[k] += outward * d[k];
        if (l > 0)
            gradient[k] +=
                factor * f.r[0] * mc_polynomial_slope(l, weights, d, k, MC_NO_AXIS, MC_NO_AXIS);
    }
}

/* Adds factor grad (lap F / 2 + v . grad F), at a fixed v. */
MC_INLINE void mc_add_kinetic_gradient(int l, mc_radial_slopes f, const mc_real *weights,
                                       const mc_real d[3], const mc_real v[3], mc_real factor,
                                       mc_real gradient[3])
{
    const mc_real r2 = mc_dot(d, d), along = mc_dot(v, d), order = (mc_real)l + (mc_real)1.5;
    const mc_real p = mc_polynomial_slope(l, weights, d, MC_NO_AXIS, MC_NO_AXIS, MC_NO_AXIS);
    const mc_real of_p = f.r[2] * r2 / 2 + f.r[1] * (order + along);
    mc_real outward = (f.r[3] * r2 / 2 + f.r[2] * (order + 1 + along)) * p;
    MC_UNROLLED_FOR (k, 3) {
        mc_real own = f.r[1] * p * v[k];
        if (l > 0) {
            const mc_real slope = mc_polynomial_slope(l, weights, d, k, MC_NO_AXIS, MC_NO_AXIS);
            outward += f.r[1] * v[k] * slope;
            own += of_p * slope;
        }
        if (l > 1) {
            outward += f.r[1] * mc_polynomial_slope(l, weights, d, k, k, MC_NO_AXIS) / 2;
            MC_UNROLLED_FOR (j, 3)
                own += f.r[0] * (v[j] * mc_polynomial_slope(l, weights, d, k, j, MC_NO_AXIS) +
                                 mc_polynomial_slope(l, weights, d, k, j, j) / 2);
        }
        gradient[k] += factor * own;
    }
    MC_UNROLLED_FOR (k, 3) gradient[k] += factor * outward * d[k];
}
