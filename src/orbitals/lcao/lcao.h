/* Orbitals as linear combinations of atom-centred functions, phi_j = sum_mu C[mu][j] chi_mu.
 * Set-up folds spherical harmonics, normalisation and the file's ordering into C, which leaves one
 * form for every basis. With d the offset from the centre and r = |d|, a shell holds
 *     chi = R(r) x^a y^b z^c,   a + b + c = l,   a descending, then b: xx xy xz yy yz zz
 *     Gaussian: R = sum c exp(-exponent r^2)        Slater: R = sum c r^power exp(-exponent r)
 * and, for a monomial M,
 *     grad chi = (R'/r) M d + R grad M,   lap chi = (R'' + 2 (l + 1) R'/r) M + R lap M
 * In a periodic cell each chi is summed over its images; see orbitals/lcao/lattice_sum.h. */
#pragma once
#include "orbitals/lcao/lattice_sum.h"
#include "orbitals/lcao/shells.h"

#include <stddef.h>

/* See orbitals/lcao/cusp.h. */
enum { MC_CUSP_PIECES = 128, MC_CUSP_POWERS = 6 };

typedef struct {
    double radius; /* rc, bohr; 0 for no correction */
    double shift, sign, a[5];
} mc_cusp;

typedef struct {
    int centre_count, shell_count, primitive_count, function_count;
    mc_centre *centres;
    mc_shell *shells; /* centre by centre, and by ascending l within one */
    mc_primitive *primitives;
    double *coefficients; /* C: [function_count][orbitals in the set][mc_lcao_parts] */
    /* For a molecule's forces, dC/dR of the leading orbitals:
     * [centre][axis][function_count][responding]; or NULL. A rotation keeps that of its reference.
     */
    double *response;
    int responding;
    mc_cusp *cusps;     /* [centre_count][orbitals in the set], or NULL */
    double cusp_radius; /* the largest of theirs */
    /* NULL, or what stands for the cusps' functions, of which only the radii then count:
     * [centre_count][MC_CUSP_PIECES][MC_CUSP_POWERS][orbitals in the set]. */
    double *cusp_pieces;
    size_t cusp_piece_count; /* of numbers */
    mc_lattice_sum lattice;
    bool is_complex; /* as the wave function is, if periodic; a molecule's orbitals are real */
} mc_lcao;

MC_INLINE bool mc_lcao_is_periodic(const mc_lcao *lcao)
{
    return lcao->lattice.image_count > 0;
}

MC_INLINE int mc_lcao_parts(const mc_lcao *lcao)
{
    return lcao->is_complex ? 2 : 1;
}

MC_INLINE int mc_shell_size(int l)
{
    return (l + 1) * (l + 2) / 2;
}

typedef struct MC_REAL_NAME(mc_shell_radial) {
    mc_real value, slope_over_r, curvature; /* R, R'/r and R'' */
} mc_shell_radial;

/* Adds one primitive whose value is g. */
MC_INLINE void mc_add_gaussian(mc_shell_radial *sum, mc_real g, mc_real exponent, mc_real r2)
{
    const mc_real rate = -2 * exponent;
    sum->value += g;
    sum->slope_over_r += rate * g;
    sum->curvature += rate * (1 + rate * r2) * g;
}

MC_INLINE void mc_add_slater(mc_shell_radial *sum, mc_real g, mc_real exponent, int power,
                             mc_real r)
{
    const mc_real inverse = 1 / r, rate = (mc_real)power * inverse - exponent;
    sum->value += g;
    sum->slope_over_r += rate * inverse * g;
    sum->curvature += (rate * rate - (mc_real)power * inverse * inverse) * g;
}

/* x^n, taken as 1 for n < 0: such powers only occur with a zero factor. */
MC_INLINE mc_real mc_power(mc_real x, int n)
{
    mc_real product = 1;
    for (int k = 0; k < n; k++) product *= x;
    return product;
}

/* Value, gradient and Laplacian of R x^a y^b z^c. Constant powers compile to a few products. */
MC_INLINE void mc_cartesian_vgl(mc_shell_radial radial, const mc_real d[3], int a, int b, int c,
                                mc_real out[5])
{
    const mc_real x = mc_power(d[0], a), y = mc_power(d[1], b), z = mc_power(d[2], c);
    const mc_real monomial = x * y * z, outward = radial.slope_over_r * monomial;
    out[0] = radial.value * monomial;
    for (int k = 0; k < 3; k++) out[1 + k] = outward * d[k];
    out[4] = radial.curvature * monomial + (mc_real)(2 * (a + b + c + 1)) * outward;
    if (a > 0) out[1] += radial.value * (mc_real)a * mc_power(d[0], a - 1) * y * z;
    if (b > 0) out[2] += radial.value * (mc_real)b * x * mc_power(d[1], b - 1) * z;
    if (c > 0) out[3] += radial.value * (mc_real)c * x * y * mc_power(d[2], c - 1);
    if (a > 1) out[4] += radial.value * (mc_real)(a * (a - 1)) * mc_power(d[0], a - 2) * y * z;
    if (b > 1) out[4] += radial.value * (mc_real)(b * (b - 1)) * x * mc_power(d[1], b - 2) * z;
    if (c > 1) out[4] += radial.value * (mc_real)(c * (c - 1)) * x * y * mc_power(d[2], c - 2);
}
