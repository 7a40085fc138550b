#include "relax/modes.h"

#include "base/lapack.h"

#include <math.h>
#include <string.h>

/* A molecule is linear if a moment of inertia is below this share of their sum. It then keeps both
 * directions of each bend. */
static const double LINEAR_SHARE = 0.003;
static const double MOVE_TOLERANCE = 1e-9;
enum { MOST_ITERATIONS = 12, MOST_HALVINGS = 12 };

/* Rows: the three translations, and the rotations about the axes through the centroid. */
static mc_status list_rigid_motions(const mc_modes *modes, mc_arena *arena,
                                    mc_small_matrix *motions, mc_error *err)
{
    const int atoms = modes->size / 3;
    double centre[3] = {0}, spread = 0;
    MC_TRY(mc_small_make(6, modes->size, arena, motions, err));
    for (int k = 0; k < modes->size; k++) centre[k % 3] += modes->origin[k] / atoms;
    for (int k = 0; k < modes->size; k++) spread += 2 * pow(modes->origin[k] - centre[k % 3], 2);
    for (int k = 0; k < modes->size; k++) {
        const int a = k % 3, b = (a + 1) % 3, c = (a + 2) % 3;
        const double *r = modes->origin + k - a;
        mc_row(*motions, a)[k] = 1 / sqrt(atoms);
        mc_row(*motions, 3 + b)[k] = (r[c] - centre[c]) / sqrt(spread);
        mc_row(*motions, 3 + c)[k] = -(r[b] - centre[b]) / sqrt(spread);
    }
    return MC_OK;
}

/* Orthonormal rows that span all the other motions. */
static mc_status find_deformations(const mc_modes *modes, mc_arena *arena, mc_small_matrix *basis,
                                   mc_error *err)
{
    mc_small_matrix motions;
    double *shares;
    MC_TRY(list_rigid_motions(modes, arena, &motions, err));
    MC_TRY(mc_small_product(mc_transposed(motions), motions, arena, basis, err));
    MC_TRY(mc_small_diagonalise(*basis, arena, &shares, err));
    while (shares[basis->rows - 1] > LINEAR_SHARE) basis->rows--;
    return MC_OK;
}

/* [internals][size] */
static mc_status cartesian_slopes(const mc_modes *modes, const double *positions,
                                  bool times_stiffness, mc_arena *arena, mc_small_matrix *slopes,
                                  mc_error *err)
{
    MC_TRY(mc_small_make(modes->internals.count, modes->size, arena, slopes, err));
    for (int c = 0; c < slopes->rows; c++) {
        const mc_internal *internal = &modes->internals.list[c];
        mc_internal_add_slopes(internal, positions, times_stiffness ? internal->stiffness : 1,
                               mc_row(*slopes, c));
    }
    return MC_OK;
}

mc_status mc_modes_make(const mc_atom_list *atoms, const double *origin, mc_arena *arena,
                        mc_modes *modes, mc_error *err)
{
    *modes = (mc_modes){.size = 3 * atoms->count, .origin = origin};
    mc_small_matrix basis, plain, stiff, cartesian, hessian;
    double *curvatures;
    MC_TRY(mc_internals_find(atoms, origin, arena, &modes->internals, err));
    MC_TRY(find_deformations(modes, arena, &basis, err));
    MC_TRY(cartesian_slopes(modes, origin, false, arena, &plain, err));
    MC_TRY(cartesian_slopes(modes, origin, true, arena, &stiff, err));
    MC_TRY(mc_small_product(mc_transposed(plain), stiff, arena, &cartesian, err));
    MC_TRY(mc_small_transform(basis, cartesian, arena, &hessian, err));
    MC_TRY(mc_small_diagonalise(hessian, arena, &curvatures, err));
    modes->count = basis.rows;
    for (int m = 0; m < modes->count; m++)
        cblas_dscal(modes->count, 1 / sqrt(curvatures[m]), mc_row(hessian, m), 1);
    MC_TRY(mc_small_product(hessian, basis, arena, &modes->directions, err));
    return mc_small_product(plain, mc_transposed(modes->directions), arena, &modes->slopes, err);
}

double mc_modes_locate(const mc_modes *modes, const double *positions, double *s)
{
    double largest = 0;
    memset(s, 0, modes->count * sizeof *s);
    for (int c = 0; c < modes->internals.count; c++) {
        const mc_internal *internal = &modes->internals.list[c];
        const double change = mc_internal_change(internal, positions);
        cblas_daxpy(modes->count, internal->stiffness * change, mc_row(modes->slopes, c), 1, s, 1);
        if (internal->kind != MC_CARTESIAN) largest = fmax(largest, fabs(change));
        if (!mc_internal_is_smooth(internal, positions)) largest = INFINITY;
    }
    return largest;
}

/* [i][j]: the slope of s_i along direction j. */
static mc_status find_jacobian(const mc_modes *modes, const double *positions, mc_arena *arena,
                               mc_small_matrix *jacobian, mc_error *err)
{
    mc_small_matrix stiff, by_position;
    MC_TRY(cartesian_slopes(modes, positions, true, arena, &stiff, err));
    MC_TRY(mc_small_product(mc_transposed(modes->slopes), stiff, arena, &by_position, err));
    return mc_small_product(by_position, mc_transposed(modes->directions), arena, jacobian, err);
}

static mc_status invert_jacobian(const mc_modes *modes, const double *positions, mc_arena *arena,
                                 mc_small_matrix *inverse, bool *solved, mc_error *err)
{
    mc_small_matrix jacobian;
    MC_TRY(find_jacobian(modes, positions, arena, &jacobian, err));
    MC_TRY(mc_small_make(modes->count, modes->count, arena, inverse, err));
    for (int m = 0; m < modes->count; m++) mc_row(*inverse, m)[m] = 1;
    *solved = mc_small_solve(jacobian, *inverse);
    return MC_OK;
}

mc_status mc_modes_converter(const mc_modes *modes, const double *positions, mc_arena *arena,
                             mc_small_matrix *converter, mc_error *err)
{
    mc_small_matrix inverse;
    bool solved;
    MC_TRY(invert_jacobian(modes, positions, arena, &inverse, &solved, err));
    if (!solved) return mc_fail(err, MC_RUN_FAILED, "the bonds and angles do not fix the geometry");
    return mc_small_product(mc_transposed(inverse), modes->directions, arena, converter, err);
}

/* Newton's method, from the origin. */
static mc_status try_move(const mc_modes *modes, const double *s, double share, mc_arena *arena,
                          double *positions, bool *arrived, mc_error *err)
{
    mc_small_matrix miss, inverse, turned, step;
    MC_TRY(mc_small_make(1, modes->count, arena, &miss, err));
    memcpy(positions, modes->origin, modes->size * sizeof *positions);
    *arrived = false;
    bool solved = true;
    for (int k = 0; k < MOST_ITERATIONS && solved; k++) {
        if (isinf(mc_modes_locate(modes, positions, miss.values))) return MC_OK;
        cblas_daxpy(modes->count, -share, s, 1, miss.values, 1);
        *arrived = cblas_dnrm2(modes->count, miss.values, 1) < MOVE_TOLERANCE;
        if (*arrived) return MC_OK;
        MC_TRY(invert_jacobian(modes, positions, arena, &inverse, &solved, err));
        MC_TRY(mc_small_product(miss, mc_transposed(inverse), arena, &turned, err));
        MC_TRY(mc_small_product(turned, modes->directions, arena, &step, err));
        cblas_daxpy(modes->size, -1, step.values, 1, positions, 1);
    }
    return MC_OK;
}

mc_status mc_modes_move(const mc_modes *modes, const double *s, mc_arena *arena, double **positions,
                        mc_error *err)
{
    MC_TRY(MC_ALLOCATE(arena, *positions, modes->size, err));
    for (int k = 0; k < MOST_HALVINGS; k++) {
        mc_arena scratch = {0};
        bool arrived;
        const mc_status status =
            try_move(modes, s, ldexp(1, -k), &scratch, *positions, &arrived, err);
        mc_arena_release(&scratch);
        if (status != MC_OK || arrived) return status;
    }
    return mc_fail(err, MC_RUN_FAILED,
                   "the atoms cannot follow the step in their bonds and angles");
}
