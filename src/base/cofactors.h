/* Of a 3 by 3 matrix, whose inverse is the transpose of its cofactors over its determinant. */
#pragma once
#include "base/linkage.h"

MC_INLINE double mc_cofactor_3x3(const double m[3][3], int a, int b)
{
    const double *u = m[(a + 1) % 3], *v = m[(a + 2) % 3];
    return u[(b + 1) % 3] * v[(b + 2) % 3] - u[(b + 2) % 3] * v[(b + 1) % 3];
}

MC_INLINE double mc_determinant_3x3(const double m[3][3])
{
    double determinant = 0;
    for (int b = 0; b < 3; b++) determinant += m[0][b] * mc_cofactor_3x3(m, 0, b);
    return determinant;
}
