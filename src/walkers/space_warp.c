#include "walkers/space_warp.h"

#include "base/cofactors.h"
#include "system/distance.h"

#include <string.h>

static const double SPACING = 0.25, MOST_NODES = 1 << 20;
/* The usual F = 1 / d^4 strains the bonds more than their electrons do, and gives silicon's force
 * four times the variance. Where all the F together fall below VACUUM, u is the mean shift. */
static const double REACH = 6, VACUUM = 1e-3;
static const double STEEPEST = 0.8; /* of |grad u| */
enum { BATCH = 64 };                /* of points, whose Jacobians' product cannot overflow */

/* With one division, since each of Newton's steps needs it. */
MC_INLINE void invert(const double m[3][3], double inverse[3][3])
{
    const double scale = 1 / mc_determinant_3x3(m);
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++) inverse[a][b] = scale * mc_cofactor_3x3(m, b, a);
}

static size_t node_at(const mc_space_warp *warp, const int n[3])
{
    size_t place = 0;
    for (int a = 0; a < 3; a++)
        place = place * warp->mesh[a] + (n[a] % warp->mesh[a] + warp->mesh[a]) % warp->mesh[a];
    return place;
}

/* Sums over the atoms and their images, at a node. */
typedef struct {
    double weight, shift[3], offset[3]; /* F, F shift and F d */
} node_sums;

static void spread_atom(const mc_space_warp *warp, const mc_cell *cell, const double centre[3],
                        const double shift[3], node_sums *sums)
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
                node_sums *own = &sums[node_at(warp, n)];
                own->weight += f;
                for (int x = 0; x < 3; x++) {
                    own->shift[x] += f * shift[x];
                    own->offset[x] += f * d[x];
                }
            }
}

/* A point's cell of the mesh: the nodes' offsets along each axis, and its place between them. */
typedef struct {
    int places[3][2];
    double t[3];
} mesh_point;

/* Adding WHOLE rounds to an integer, where `floor` would be a call. */
MC_INLINE mesh_point locate(const mc_space_warp *warp, const double r[3])
{
    static const double WHOLE = 0x1.8p52;
    mesh_point at;
    for (int a = 2, stride = 1; a >= 0; stride *= warp->mesh[a--]) {
        const double mesh = warp->mesh[a], s = mc_times_column(r, warp->to_reduced, a);
        const double folded = mesh * (s - ((s - 0.5 + WHOLE) - WHOLE));
        const double inside = folded >= 0 && folded < mesh ? folded : 0;
        const int i = (int)inside;
        at.t[a] = inside - i;
        at.places[a][0] = i * stride;
        at.places[a][1] = i + 1 < warp->mesh[a] ? (i + 1) * stride : 0;
    }
    return at;
}

/* u and its gradient: slopes[x][y] = d u_y / d r_x. */
MC_INLINE void interpolate(const mc_space_warp *warp, const mesh_point *at, double u[3],
                           double slopes[3][3])
{
    const int(*places)[2] = at->places;
    const double *t = at->t;
    double along[3][3];
    for (int y = 0; y < 3; y++) {
        double values[2], by_1[2], by_2[2];
        for (int i = 0; i < 2; i++) {
            double lines[2], steps[2];
            for (int j = 0; j < 2; j++) {
                const int row = places[0][i] + places[1][j];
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
    for (int x = 0; x < 3; x++)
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
        const mesh_point at = locate(warp, r);
        interpolate(warp, &at, u, g);
        largest = fmax(largest, mc_dot(g[0], g[0]) + mc_dot(g[1], g[1]) + mc_dot(g[2], g[2]));
    }
    return sqrt(largest);
}

static void set_node(const mc_space_warp *warp, const node_sums *sums, const double mean_shift[3],
                     bool keeps_offsets, double u[3])
{
    for (int x = 0; x < 3; x++) {
        const double unstrained = mc_times_column(sums->offset, warp->inverse, x) - sums->offset[x];
        u[x] = (sums->shift[x] + VACUUM * mean_shift[x]) / (sums->weight + VACUUM);
        if (keeps_offsets) u[x] += unstrained / (sums->weight + 1 / (REACH * REACH));
    }
}

/* If keeping the offsets would fold the map, they are strained with the cell. */
static mc_status tabulate(const mc_distortions *set, const mc_distortion *distortion,
                          mc_arena *arena, mc_space_warp *warp, mc_error *err)
{
    const mc_cell *cell = &set->cell;
    double box = 1, mean[3] = {0}, steepest = INFINITY;
    mc_arena scratch = {0};
    node_sums *sums = NULL;
    for (int a = 0; a < 3; a++) box *= mc_length(cell->basis[a]);
    memcpy(warp->to_reduced, cell->basis_inverse, sizeof warp->to_reduced);
    size_t nodes = 1;
    for (int a = 0; a < 3; nodes *= warp->mesh[a++]) {
        warp->mesh[a] =
            (int)ceil(mc_length(cell->basis[a]) / fmax(SPACING, cbrt(box / MOST_NODES)));
        for (int x = 0; x < 3; x++) warp->to_mesh[x][a] = cell->basis_inverse[x][a] * warp->mesh[a];
    }
    MC_TRY(MC_ALLOCATE(arena, warp->nodes, nodes, err));
    MC_TRY(MC_ALLOCATE(&scratch, sums, nodes, err));
    for (int i = 0; i < set->atoms; i++) {
        spread_atom(warp, cell, set->positions[i], distortion->shifts[i], sums);
        for (int x = 0; x < 3; x++) mean[x] += distortion->shifts[i][x] / set->atoms;
    }
    for (int attempt = 0; attempt < 2 && steepest > STEEPEST; attempt++) {
        for (size_t node = 0; node < nodes; node++)
            set_node(warp, &sums[node], mean, attempt == 0, warp->nodes[node]);
        steepest = steepness(warp, cell, nodes);
    }
    mc_arena_release(&scratch);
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
    invert((const double(*)[3])m, warp->inverse);
    return tabulate(set, distortion, arena, warp, err);
}

/* A batch is located first, so that its reads of the mesh overlap. */
double mc_space_warp_apply(const mc_space_warp *warp, int count, const double (*from)[3],
                           double (*to)[3])
{
    double logarithm = 0;
    for (int first = 0; first < count; first += BATCH) {
        const int size = count - first < BATCH ? count - first : BATCH;
        mesh_point points[BATCH];
        double jacobian = 1;
        for (int k = 0; k < size; k++) points[k] = locate(warp, from[first + k]);
        for (int k = 0; k < size; k++) {
            double r[3], slopes[3][3];
            interpolate(warp, &points[k], r, slopes);
            for (int a = 0; a < 3; a++) slopes[a][a] += 1;
            jacobian *= mc_determinant_3x3((const double(*)[3])slopes);
            for (int x = 0; x < 3; x++) r[x] += from[first + k][x];
            for (int x = 0; x < 3; x++) to[first + k][x] = mc_times_column(r, warp->deformation, x);
        }
        logarithm += log(jacobian);
    }
    return logarithm;
}

/* A step towards r + u(r) = target; returns whether it is the last. Newton's first steps nearly
 * always settle it, and those of r = target - u(r) must, since |grad u| < 1. */
MC_INLINE bool approach(const mc_space_warp *warp, const mesh_point *at, const double target[3],
                        bool by_newton, double r[3])
{
    static const double LAST_NEWTON_MISS = 1e-6, LAST_MISS = 1e-11; /* bohr */
    double miss[3], slopes[3][3], inverse[3][3];
    interpolate(warp, at, miss, slopes);
    for (int x = 0; x < 3; x++) {
        miss[x] += r[x] - target[x];
        slopes[x][x] += 1;
    }
    invert((const double(*)[3])slopes, inverse);
    for (int x = 0; x < 3; x++)
        r[x] -= by_newton ? mc_times_column(miss, (const double(*)[3])inverse, x) : miss[x];
    const double last = by_newton ? LAST_NEWTON_MISS : LAST_MISS;
    return !(mc_dot(miss, miss) > last * last);
}

void mc_space_warp_undo(const mc_space_warp *warp, int count, const double (*from)[3],
                        double (*to)[3])
{
    enum { NEWTON_STEPS = 5, MOST_STEPS = 500 };
    for (int first = 0; first < count; first += BATCH) {
        int open[BATCH] = {0}, left = count - first < BATCH ? count - first : BATCH;
        double targets[BATCH][3], (*r)[3] = to + first;
        mesh_point points[BATCH];
        for (int k = 0; k < left; k++) {
            for (int x = 0; x < 3; x++)
                targets[k][x] = mc_times_column(from[first + k], warp->inverse, x);
            memcpy(r[k], targets[k], sizeof *r);
            open[k] = k;
        }
        for (int step = 0; step < MOST_STEPS && left > 0; step++) {
            const int tried = left;
            left = 0;
            for (int n = 0; n < tried; n++) points[n] = locate(warp, r[open[n]]);
            for (int n = 0; n < tried; n++) {
                const int k = open[left] = open[n];
                left += !approach(warp, &points[n], targets[k], step < NEWTON_STEPS, r[k]);
            }
        }
    }
}
