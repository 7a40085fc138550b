/* A jet is a function's value and all its Cartesian derivatives up to some order, at most 3:
 *     f;  x y z;  xx xy xz yy yz zz;  xxx xxy xxz xyy xyz xzz yyy yyz yzz zzz
 * A jet of lower order is the start of that list. Give `order` as a constant, so that the loops
 * unroll and a jet stays in registers. */
#pragma once
#include "base/scalar.h"
#include "base/unroll.h"

/* For a loop whose copies would only lengthen the code. */
#ifdef __CUDA_ARCH__
#define MC_ROLLED _Pragma("unroll 1")
#else
#define MC_ROLLED
#endif
#define MC_ROLLED_FOR(k, count) MC_ROLLED for (int k = 0; (k) < (count); (k)++)

enum { MC_JET_MOST = 20 };

MC_INLINE int mc_jet_size(int order)
{
    return (order + 1) * (order + 2) * (order + 3) / 6;
}

/* The place of the derivative that is taken p times by x, q times by y and r times by z. */
MC_INLINE int mc_jet_place(int p, int q, int r)
{
    return mc_jet_size(p + q + r - 1) + (q + r) * (q + r + 1) / 2 + r;
}

/* The same by axes, in any order. */
MC_INLINE int mc_jet_third(int a, int b, int c)
{
    return mc_jet_place((a == 0) + (b == 0) + (c == 0), (a == 1) + (b == 1) + (c == 1),
                        (a == 2) + (b == 2) + (c == 2));
}

MC_INLINE int mc_jet_second(int a, int b)
{
    return mc_jet_third(a, b, -1);
}

/* Visits each (p, q, r) up to the order, and each before those that it is a derivative of. */
#define MC_EACH_DERIVATIVE(order, p, q, r)                                                         \
    MC_UNROLLED for (int p = 3; (p) >= 0; (p)--) MC_UNROLLED for (int q = 3; (q) >= 0; (q)--)      \
        MC_UNROLLED for (int r = 3; (r) >= 0; (r)--) if ((p) + (q) + (r) <= (order))

/* A function R of r = |d| enters as radial[k] = (d / r dr)^k R. This sets those from
 * f[k] = d^k R / dr^k, for r > 0. */
MC_INLINE void mc_radial_from_slopes(const mc_real f[4], mc_real r, mc_real radial[4])
{
    const mc_real inverse = 1 / r;
    radial[0] = f[0];
    radial[1] = f[1] * inverse;
    radial[2] = (f[2] - radial[1]) * inverse * inverse;
    radial[3] = (f[3] * inverse - 3 * radial[2]) * inverse * inverse;
}

/* The same for R = g exp(w), where w is 0 at r and has the derivatives w1, w2 and w3. */
MC_INLINE void mc_radial_of_exponential(mc_real g, mc_real w1, mc_real w2, mc_real w3, mc_real r,
                                        mc_real radial[4])
{
    const mc_real f[4] = {g, w1 * g, (w1 * w1 + w2) * g, (w1 * (w1 * w1 + 3 * w2) + w3) * g};
    mc_radial_from_slopes(f, r, radial);
}

MC_INLINE void mc_radial_jet(int order, const mc_real radial[4], const mc_real d[3], mc_real *jet)
{
    jet[0] = radial[0];
    MC_UNROLLED_FOR (a, 3) {
        if (order > 0) jet[1 + a] = radial[1] * d[a];
        MC_UNROLLED_FOR (b, 3) {
            if (order < 2 || b < a) continue;
            jet[mc_jet_second(a, b)] = radial[2] * d[a] * d[b] + (a == b ? radial[1] : 0);
            MC_UNROLLED_FOR (c, 3) {
                if (order < 3 || c < b) continue;
                const mc_real pairs =
                    (a == b ? d[c] : 0) + (a == c ? d[b] : 0) + (b == c ? d[a] : 0);
                jet[mc_jet_third(a, b, c)] = radial[3] * d[a] * d[b] * d[c] + radial[2] * pairs;
            }
        }
    }
}

/* Multiplies the function by one coordinate, whose value is x. */
MC_INLINE void mc_jet_times_axis(int order, int axis, mc_real x, mc_real *jet)
{
    MC_EACH_DERIVATIVE (order, p, q, r) {
        const int times = axis == 0 ? p : axis == 1 ? q : r, at = mc_jet_place(p, q, r);
        jet[at] *= x;
        if (times > 0)
            jet[at] += (mc_real)times *
                       jet[mc_jet_place(p - (axis == 0), q - (axis == 1), r - (axis == 2))];
    }
}

/* The jet of R x^a y^b z^c, from that of R. */
MC_INLINE void mc_monomial_jet(int order, const mc_real *of_radial, const mc_real d[3], int a,
                               int b, int c, mc_real *jet)
{
    MC_EACH_DERIVATIVE (order, p, q, r)
        jet[mc_jet_place(p, q, r)] = of_radial[mc_jet_place(p, q, r)];
    MC_ROLLED_FOR (k, a) mc_jet_times_axis(order, 0, d[0], jet);
    MC_ROLLED_FOR (k, b) mc_jet_times_axis(order, 1, d[1], jet);
    MC_ROLLED_FOR (k, c) mc_jet_times_axis(order, 2, d[2], jet);
}
