/* The nuclear cusp of LCAO orbitals (Ma, Towler, Drummond and Needs, J. Chem. Phys. 122, 224322
 * (2005)). Within rc of a centre, the part f of an orbital that comes from that centre's s shells
 * is replaced by  C + sign exp(a_0 + a_1 r + ... + a_4 r^4).  Back ends add the difference to the
 * plain LCAO sum. Few points are so close to a nucleus, so it is computed in double from the
 * model's own tables.
 * Orbitals that are rotated need a form that is linear. Theirs is a quintic on each of some equal
 * pieces, up to one rc for all the orbitals at a centre. */
#pragma once
#include "orbitals/lcao/lcao.h"

#include <stddef.h>

/* That form's value and first three derivatives, for r < rc. */
MC_INLINE void mc_cusp_piece(const mc_cusp *cusp, const double *pieces, int orbitals, int centre,
                             int j, double r, double out[4])
{
    const size_t stride = (size_t)orbitals;
    const double scale = MC_CUSP_PIECES / cusp->radius, x = r * scale;
    const int piece = x < MC_CUSP_PIECES ? (int)x : MC_CUSP_PIECES - 1;
    const double t = x - piece,
                 *c = pieces + ((size_t)centre * MC_CUSP_PIECES + piece) * MC_CUSP_POWERS * stride +
                      j;
    out[0] = out[1] = out[2] = out[3] = 0;
    for (int power = MC_CUSP_POWERS - 1; power >= 0; power--) {
        for (int k = 3; k > 0; k--) out[k] = out[k] * t + k * scale * out[k - 1];
        out[0] = out[0] * t + c[power * stride];
    }
}

/* Each function below gives R, R'/r and R'' at a distance r > 0 from a centre. So the gradient is
 * out[1] d, and the Laplacian out[2] + 2 out[1]. */
MC_INLINE void mc_cusp_function(const mc_cusp *cusp, double r, double out[3])
{
    const double *a = cusp->a;
    const double g = cusp->sign * exp(a[0] + r * (a[1] + r * (a[2] + r * (a[3] + r * a[4]))));
    const double rate = a[1] + r * (2 * a[2] + r * (3 * a[3] + r * 4 * a[4]));
    out[0] = cusp->shift + g;
    out[1] = rate * g / r;
    out[2] = (rate * rate + 2 * a[2] + r * (6 * a[3] + r * 12 * a[4])) * g;
}

/* The part f of orbital j of a set of `orbitals`. */
MC_INLINE void mc_s_part(const mc_lcao *lcao, int orbitals, int centre, int j, double r,
                         double out[3])
{
    out[0] = out[1] = out[2] = 0;
    const mc_shell *shell = &lcao->shells[lcao->centres[centre].first_shell];
    for (int s = 0; s < lcao->centres[centre].shell_count && shell->l == 0; s++, shell++) {
        const double weight =
            lcao->coefficients[(size_t)shell->first_function * (size_t)orbitals + (size_t)j];
        for (int k = 0; k < shell->primitive_count && r < shell->cutoff; k++) {
            const mc_primitive *p = &lcao->primitives[shell->first_primitive + k];
            const double exponent =
                shell->slater ? p->power * log(r) - p->exponent * r : -p->exponent * r * r;
            const double slope = shell->slater ? p->power / r - p->exponent : -2 * p->exponent * r;
            const double bend = shell->slater ? -p->power / (r * r) : -2 * p->exponent;
            const double f = weight * p->coefficient * exp(exponent);
            out[0] += f;
            out[1] += slope * f / r;
            out[2] += (slope * slope + bend) * f;
        }
    }
}

/* A point as the nearest image of a centre sees it. */
typedef struct {
    double d[3], distance;
    double sign; /* of that image's orbitals, and so of their corrections */
} mc_cusp_view;

/* Whether any correction at the centre may reach r. A constant `periodic` spares a molecule's
 * kernels the search for images. */
MC_INLINE bool mc_cusps_reach(const mc_lcao *lcao, bool periodic, int centre, const double r[3],
                              mc_cusp_view *at)
{
    const double *position = lcao->centres[centre].position;
    at->sign = 1;
    for (int a = 0; a < 3; a++) at->d[a] = r[a] - position[a];
    if (periodic) {
        const mc_nearest_image nearest = mc_find_nearest_image(&lcao->lattice, r, position);
        at->sign = mc_image_sign(nearest.turns);
        for (int a = 0; a < 3; a++) at->d[a] = nearest.d[a];
    }
    const double r2 = at->d[0] * at->d[0] + at->d[1] * at->d[1] + at->d[2] * at->d[2];
    if (!(r2 < lcao->cusp_radius * lcao->cusp_radius)) return false;
    at->distance = sqrt(r2);
    return true;
}

MC_INLINE void mc_cusp_difference(const mc_lcao *lcao, int orbitals, int centre, int j, double r,
                                  double out[3])
{
    const mc_cusp *cusp = &lcao->cusps[(size_t)centre * (size_t)orbitals + (size_t)j];
    double replaced[3];
    out[0] = out[1] = out[2] = 0;
    if (r >= cusp->radius) return;
    if (lcao->cusp_pieces) {
        double piece[4];
        mc_cusp_piece(cusp, lcao->cusp_pieces, orbitals, centre, j, r, piece);
        for (int k = 0; k < 3; k++) out[k] = k == 1 ? piece[k] / r : piece[k];
    } else {
        mc_cusp_function(cusp, r, out);
    }
    mc_s_part(lcao, orbitals, centre, j, r, replaced);
    for (int k = 0; k < 3; k++) out[k] -= replaced[k];
}
