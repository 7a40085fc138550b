#include "walkers/space_warp.h"

#include "system/distance.h"

#include <string.h>

static const double SPACING = 0.15, MOST_NODES = 1 << 20;
/* F = 1 / r^2 - 1 / REACH^2. The usual 1 / r^4 strains the bonds more than their electrons do, and
 * gives silicon's force four times the variance. Where all the F together fall below VACUUM, u is
 * the mean shift. */
static const double REACH = 6, VACUUM = 1e-3;
static const double STEEPEST = 0.8, CONVERGED = 1e-11; /* of |grad u|; bohr */

static double determinant(const double m[3][3])
{
    double sum = 0;
    for (int a = 0; a < 3; a++)
        sum += m[0][a] *
               (m[1][(a + 1) % 3] * m[2][(a + 2) % 3] - m[1][(a + 2) % 3] * m[2][(a + 1) % 3]);
    return sum;
}

static size_t node_at(const mc_space_warp *warp, const int n[3])
{
    size_t place = 0;
    for (int a = 0; a < 3; a++)
        place = place * warp->mesh[a] + (n[a] % warp->mesh[a] + warp->mesh[a]) % warp->mesh[a];
    return place;
}

/* Adds F and F times the shift at every node within reach of an atom or of its images. */
static void spread_atom(const mc_space_warp *warp, const mc_cell *cell, const double centre[3],
                        const double shift[3], double *weights)
{
    int low[3], high[3], n[3];
    for (int a = 0; a < 3; a++) {
        const double middle = mc_times_column(centre, warp->to_mesh, a);
        const double half = REACH * warp->mesh[a] / mc_cell_height(cell, a);
        low[a] = (int)floor(middle - half);
        high[a] = (int)ceil(middle + half);
    }
    for (n[0] = low[0]; n[0] <= high[0]; n[0]++)
        for (n[1] = low[1]; n[1] <= high[1]; n[1]++)
            for (n[2] = low[2]; n[2] <= high[2]; n[2]++) {
                double s[3], d[3];
                for (int a = 0; a < 3; a++) s[a] = (double)n[a] / warp->mesh[a];
                for (int x = 0; x < 3; x++) d[x] = mc_times_column(s, cell->basis, x) - centre[x];
                const double r2 = fmax(mc_dot(d, d), 1e-8);
                if (r2 >= REACH * REACH) continue;
                const double f = 1 / r2 - 1 / (REACH * REACH);
                const size_t node = node_at(warp, n);
                weights[node] += f;
                for (int x = 0; x < 3; x++) warp->nodes[node][x] += f * shift[x];
            }
}

/* u, and unless NULL its gradient: slopes[x][y] = d u_y / d r_x. */
MC_INLINE void interpolate(const mc_space_warp *warp, const double r[3], double u[3],
                           double slopes[3][3])
{
    double t[3], along[3][3];
    size_t places[3][2], stride = 1;
    for (int a = 2; a >= 0; stride *= warp->mesh[a--]) {
        const double mesh = warp->mesh[a], s = mc_times_column(r, warp->to_mesh, a);
        const double inside = s - mesh * floor(s / mesh);
        const int i = inside >= 0 && inside < mesh ? (int)inside : 0;
        t[a] = i > 0 || inside < 1 ? inside - i : 0;
        places[a][0] = i * stride;
        places[a][1] = i + 1 < warp->mesh[a] ? (i + 1) * stride : 0;
    }
    for (int y = 0; y < 3; y++) {
        double values[2], by_1[2], by_2[2];
        for (int i = 0; i < 2; i++) {
            double lines[2], steps[2];
            for (int j = 0; j < 2; j++) {
                const size_t row = places[0][i] + places[1][j];
                const double first = warp->nodes[row + places[2][0]][y];
                steps[j] = warp->nodes[row + places[2][1]][y] - first;
                lines[j] = first + t[2] * steps[j];
            }
            by_1[i] = lines[1] - lines[0];
            by_2[i] = steps[0] + t[1] * (steps[1] - steps[0]);
            values[i] = lines[0] + t[1] * by_1[i];
        }
        along[y][0] = values[1] - values[0];
        along[y][1] = by_1[0] + t[0] * (by_1[1] - by_1[0]);
        along[y][2] = by_2[0] + t[0] * (by_2[1] - by_2[0]);
        u[y] = values[0] + t[0] * along[y][0];
    }
    for (int x = 0; slopes && x < 3; x++)
        for (int y = 0; y < 3; y++) slopes[x][y] = mc_dot(warp->to_mesh[x], along[y]);
}

/* The largest norm of grad u, at the middles of the mesh's cells. */
static double steepness(const mc_space_warp *warp, const mc_cell *cell, size_t nodes)
{
    double largest = 0;
    for (size_t node = 0; node < nodes; node++) {
        double s[3], r[3], u[3], g[3][3];
        size_t rest = node;
        for (int a = 2; a >= 0; rest /= warp->mesh[a--])
            s[a] = ((double)(rest % warp->mesh[a]) + 0.5) / warp->mesh[a];
        for (int x = 0; x < 3; x++) r[x] = mc_times_column(s, cell->basis, x);
        interpolate(warp, r, u, g);
        largest = fmax(largest, mc_dot(g[0], g[0]) + mc_dot(g[1], g[1]) + mc_dot(g[2], g[2]));
    }
    return sqrt(largest);
}

static mc_status tabulate(const mc_distortions *set, const mc_distortion *distortion,
                          mc_arena *arena, mc_space_warp *warp, mc_error *err)
{
    const mc_cell *cell = &set->cell;
    double box = 1, mean[3] = {0}, *weights = NULL;
    for (int a = 0; a < 3; a++) box *= mc_length(cell->basis[a]);
    size_t nodes = 1;
    for (int a = 0; a < 3; nodes *= warp->mesh[a++]) {
        warp->mesh[a] =
            (int)ceil(mc_length(cell->basis[a]) / fmax(SPACING, cbrt(box / MOST_NODES)));
        for (int x = 0; x < 3; x++) warp->to_mesh[x][a] = cell->basis_inverse[x][a] * warp->mesh[a];
    }
    MC_TRY(MC_ALLOCATE(arena, warp->nodes, nodes, err));
    MC_TRY(MC_ALLOCATE(arena, weights, nodes, err));
    for (int i = 0; i < set->atoms; i++) {
        spread_atom(warp, cell, set->positions[i], distortion->shifts[i], weights);
        for (int x = 0; x < 3; x++) mean[x] += distortion->shifts[i][x] / set->atoms;
    }
    for (size_t node = 0; node < nodes; node++)
        for (int x = 0; x < 3; x++)
            warp->nodes[node][x] =
                (warp->nodes[node][x] + VACUUM * mean[x]) / (weights[node] + VACUUM);
    const double steepest = steepness(warp, cell, nodes);
    if (steepest <= STEEPEST) return MC_OK;
    return mc_fail_at(err, distortion->origin,
                      "the atoms of %s have moved too far for correlated sampling; expected less "
                      "than %.2g times these displacements, and the atoms in the same order",
                      distortion->file, STEEPEST / steepest);
}

mc_status mc_space_warp_build(const mc_distortions *set, const mc_distortion *distortion,
                              mc_arena *arena, mc_space_warp *warp, mc_error *err)
{
    *warp = (mc_space_warp){0};
    double(*m)[3] = warp->deformation;
    memcpy(m, distortion->strain, sizeof warp->deformation);
    for (int a = 0; a < 3; a++) m[a][a] += 1;
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++) {
            const double *u = m[(b + 1) % 3], *v = m[(b + 2) % 3];
            warp->inverse[a][b] =
                (u[(a + 1) % 3] * v[(a + 2) % 3] - u[(a + 2) % 3] * v[(a + 1) % 3]) /
                determinant((const double(*)[3])m);
        }
    return mc_distortion_has_shifts(set, distortion) ? tabulate(set, distortion, arena, warp, err)
                                                     : MC_OK;
}

double mc_space_warp_apply(const mc_space_warp *warp, int count, const double (*from)[3],
                           double (*to)[3])
{
    enum { FACTORS = 64 }; /* whose product cannot overflow */
    double logarithm = 0, jacobian = 1;
    for (int i = 0; i < count; i++) {
        double r[3] = {0}, slopes[3][3];
        if (warp->nodes) {
            interpolate(warp, from[i], r, slopes);
            for (int a = 0; a < 3; a++) slopes[a][a] += 1;
            jacobian *= determinant((const double(*)[3])slopes);
        }
        for (int x = 0; x < 3; x++) r[x] += from[i][x];
        for (int x = 0; x < 3; x++) to[i][x] = mc_times_column(r, warp->deformation, x);
        if ((i + 1) % FACTORS > 0 && i + 1 < count) continue;
        logarithm += log(jacobian);
        jacobian = 1;
    }
    return logarithm;
}

/* Iterating r = target - u(r) converges, since |grad u| < 1. */
void mc_space_warp_undo(const mc_space_warp *warp, int count, const double (*from)[3],
                        double (*to)[3])
{
    enum { MOST_ITERATIONS = 500 };
    for (int i = 0; i < count; i++) {
        double target[3], r[3], u[3], change = INFINITY;
        for (int x = 0; x < 3; x++) r[x] = target[x] = mc_times_column(from[i], warp->inverse, x);
        for (int k = 0; warp->nodes && k < MOST_ITERATIONS && change > CONVERGED; k++) {
            interpolate(warp, r, u, NULL);
            change = 0;
            for (int x = 0; x < 3; x++) {
                change += fabs(target[x] - u[x] - r[x]);
                r[x] = target[x] - u[x];
            }
        }
        memcpy(to[i], r, sizeof r);
    }
}
