/* The radial factors of orbitals/lcao/lcao.h and orbitals/lcao/cusp.h, in the form that base/jet.h
 * takes. mc_radial_jet and mc_monomial_jet then give a function's derivatives up to the third. */
#pragma once
#include "base/jet.h"
#include "orbitals/lcao/cusp.h"

/* `primitives` are those of the whole basis. Does not test the shell's cutoff. */
MC_INLINE void mc_shell_radial_factors(const mc_shell *shell, const mc_primitive *primitives,
                                       mc_real r2, mc_real radial[4])
{
    const mc_primitive *own = primitives + shell->first_primitive;
    MC_UNROLLED_FOR (k, 4) radial[k] = 0;
    MC_ROLLED_FOR (p, shell->primitive_count) {
        const mc_real exponent = (mc_real)own[p].exponent, weight = (mc_real)own[p].coefficient;
        mc_real term[4];
        if (shell->slater) {
            const mc_real r = sqrt(r2), rate = (mc_real)own[p].power / r;
            mc_radial_of_exponential(weight * mc_power(r, own[p].power) * exp(-exponent * r),
                                     rate - exponent, -rate / r, 2 * rate / r2, r, term);
        } else {
            term[0] = weight * exp(-exponent * r2);
            MC_UNROLLED_FOR (k, 3) term[k + 1] = -2 * exponent * term[k];
        }
        MC_UNROLLED_FOR (k, 4) radial[k] += term[k];
    }
}

/* Of the function that stands for an orbital's s part at a centre, for r < cusp->radius. */
MC_INLINE void mc_cusp_radial_factors(const mc_cusp *cusp, double r, mc_real radial[4])
{
    const double *a = cusp->a;
    const double g = cusp->sign * exp(a[0] + r * (a[1] + r * (a[2] + r * (a[3] + r * a[4]))));
    mc_radial_of_exponential((mc_real)g,
                             (mc_real)(a[1] + r * (2 * a[2] + r * (3 * a[3] + r * 4 * a[4]))),
                             (mc_real)(2 * a[2] + r * (6 * a[3] + r * 12 * a[4])),
                             (mc_real)(6 * a[3] + r * 24 * a[4]), (mc_real)r, radial);
    radial[0] = (mc_real)(cusp->shift + g);
}

/* The same for a set that has cusp_pieces. */
MC_INLINE void mc_cusp_piece_factors(const mc_cusp *cusp, const double *pieces, int orbitals,
                                     int centre, int j, double r, mc_real radial[4])
{
    double g[4];
    mc_cusp_piece(cusp, pieces, orbitals, centre, j, r, g);
    const double first = g[1] / r, second = (g[2] - first) / (r * r);
    radial[0] = (mc_real)g[0];
    radial[1] = (mc_real)first;
    radial[2] = (mc_real)second;
    radial[3] = (mc_real)((g[3] / r - 3 * second) / (r * r));
}
