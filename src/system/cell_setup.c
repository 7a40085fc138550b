#include "base/cofactors.h"
#include "system/distance.h"
#include "system/system_spec.h"

#include <string.h>

/* Returns the determinant; the inverse means nothing if that is 0. */
static double invert(const double m[3][3], double inverse[3][3])
{
    double cofactor[3][3];
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++) cofactor[a][b] = mc_cofactor_3x3(m, a, b);
    const double determinant = mc_dot(m[0], cofactor[0]);
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++) inverse[b][a] = cofactor[a][b] / determinant;
    return determinant;
}

/* Adds m u + n v to the vector if that shortens it by more than the rounding of typed digits. */
static bool shorten(double vector[3], double m, const double u[3], double n, const double v[3])
{
    double sum[3];
    for (int k = 0; k < 3; k++) sum[k] = vector[k] + m * u[k] + n * v[k];
    if (!(mc_dot(sum, sum) < (1 - 1e-6) * mc_dot(vector, vector))) return false;
    memcpy(vector, sum, sizeof sum);
    return true;
}

/* In three dimensions a basis is Minkowski-reduced once no vector can be shortened by adding or
 * subtracting the others. Whole multiples go first, so that a strong shear takes few steps. */
static void reduce(double basis[3][3])
{
    for (bool changed = true; changed;) {
        changed = false;
        for (int a = 0; a < 3; a++) {
            double *vector = basis[a];
            const double *u = basis[(a + 1) % 3], *v = basis[(a + 2) % 3];
            changed |= shorten(vector, -rint(mc_dot(vector, u) / mc_dot(u, u)), u, 0, v);
            changed |= shorten(vector, 0, u, -rint(mc_dot(vector, v) / mc_dot(v, v)), v);
            for (int m = -1; m <= 1; m += 2)
                for (int n = -1; n <= 1; n += 2) changed |= shorten(vector, m, u, n, v);
        }
    }
}

static double shortest_translation(const double basis[3][3])
{
    double shortest = INFINITY;
    for (int image = 0; image < 13; image++) { /* the other 13 are their opposites */
        const int n[3] = {image % 3 - 1, image / 3 % 3 - 1, image / 9 - 1};
        const double s[3] = {n[0], n[1], n[2]};
        double translation[3];
        for (int k = 0; k < 3; k++) translation[k] = mc_times_column(s, basis, k);
        shortest = fmin(shortest, mc_length(translation));
    }
    return shortest;
}

void mc_slab_set_clearance(mc_cell *slab, double clearance)
{
    const double heights = 2 * (1 + clearance / slab->thickness);
    for (int k = 0; k < 3; k++)
        slab->basis[2][k] = heights * slab->thickness * slab->thickness * slab->inverse[k][2];
    slab->basis_volume = fabs(invert(slab->basis, slab->basis_inverse));
}

/* The first clearance keeps the normal out of the reduction. The last is what the screening clouds
 * of the Ewald sums need; see hamiltonian/slab.h. */
static void reduce_slab(mc_cell *slab)
{
    const double normal[3] = {slab->inverse[0][2], slab->inverse[1][2], slab->inverse[2][2]};
    slab->thickness = 1 / mc_length(normal);
    mc_slab_set_clearance(slab, mc_length(slab->lattice[0]) + mc_length(slab->lattice[1]));
    reduce(slab->basis);
    mc_slab_set_clearance(slab, shortest_translation(slab->basis) / 2);
}

mc_status mc_cell_build(const mc_cell_spec *spec, mc_cell *cell, mc_error *err)
{
    *cell = (mc_cell){.periodic = mc_has_images(spec),
                      .walls = spec->boundary == MC_WALLS || spec->boundary == MC_SLAB,
                      .lower_wall = spec->lower_wall};
    if (spec->boundary == MC_OPEN) return MC_OK;

    memcpy(cell->lattice, spec->lattice, sizeof cell->lattice);
    cell->volume = fabs(invert(spec->lattice, cell->inverse));
    const double box =
        mc_length(spec->lattice[0]) * mc_length(spec->lattice[1]) * mc_length(spec->lattice[2]);
    if (!(cell->volume > 1e-7 * box && isnormal(cell->volume)))
        return mc_fail_at(err, spec->origin,
                          "the lattice is singular: its volume is %.3g bohr^3; expected three "
                          "linearly independent vectors",
                          cell->volume);

    memcpy(cell->basis, spec->lattice, sizeof cell->basis);
    cell->basis_volume = cell->volume;
    if (spec->boundary == MC_PERIODIC) reduce(cell->basis);
    if (spec->boundary == MC_SLAB) reduce_slab(cell);
    invert(cell->basis, cell->basis_inverse);
    cell->wigner_seitz_radius = shortest_translation(cell->basis) / 2;
    cell->inscribed_radius = cell->wigner_seitz_radius;
    for (int a = 0; a < 3; a++)
        cell->inscribed_radius = fmin(cell->inscribed_radius, mc_cell_height(cell, a) / 2);
    return MC_OK;
}
