/* The moments of the moving charges about a centre, with d = r - centre:
 *     dipole       sum q d_a
 *     quadrupole   sum q (3 d_a d_b - d^2 delta_ab) / 2, in the order xx, yy, zz, xy, yz, zx
 * and then sum |d| and sum d^2. */
#pragma once
#include "estimators/observable.h"

enum { MC_DIPOLE = 0, MC_QUADRUPOLE = 3, MC_RADIUS = 9, MC_SQUARED_RADIUS, MC_MULTIPOLE_VALUES };

/* One charge's part of value number j. */
MC_INLINE double mc_multipole_term(int j, double charge, const double r[3], const double centre[3])
{
    const int a = j % 3, b = (a + 1) % 3;
    const double x = r[0] - centre[0], y = r[1] - centre[1], z = r[2] - centre[2];
    const double along = r[a] - centre[a], squared = x * x + y * y + z * z;
    if (j < MC_QUADRUPOLE) return charge * along;
    if (j < MC_QUADRUPOLE + 3) return charge * (3 * along * along - squared) / 2;
    if (j < MC_RADIUS) return charge * 1.5 * along * (r[b] - centre[b]);
    return j == MC_RADIUS ? sqrt(squared) : squared;
}

/* Of one walker, whose positions are [count][3] with the up spins first. */
MC_INLINE double mc_multipole(const mc_observable *multipoles, int j, const double *positions,
                              int up, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += mc_multipole_term(j, multipoles->charges[i >= up], positions + 3 * (size_t)i,
                                 multipoles->centre);
    return sum;
}
