#include "wavefunction/stored_rotation.h"

#include "base/lapack.h"
#include "base/log.h"
#include "orbitals/rotation_setup.h"
#include "wavefunction/rotation_angles.h"

#include <string.h>

static const double NO_ANGLE = 1e-10;
/* Of a level's own sketch. A spline's mesh may have changed; a basis has no such freedom. */
static const double SPLINE_TOLERANCE = 0.1, BASIS_TOLERANCE = 1e-3;

typedef struct {
    int count, active_count;
    int (*levels)[2];
} pair_list;

/* A set that both spins use goes by the first of them, or in an expansion by the last. */
static mc_status list_pairs(const mc_wavefunction *psi, const mc_system *system,
                            const mc_rotation *rotation, mc_arena *arena, pair_list *pairs,
                            mc_error *err)
{
    const int levels = rotation->levels;
    const int spin = psi->expansion ? psi->rotations[1] == rotation : psi->rotations[0] != rotation;
    const int n = system->spin_count[spin];
    int *fillings = NULL;
    *pairs = (pair_list){0};
    MC_TRY(MC_ALLOCATE(arena, fillings, rotation->width, err));
    MC_TRY(MC_ALLOCATE(arena, pairs->levels, (size_t)levels * (levels - 1) / 2, err));
    mc_find_fillings(psi, system, spin, rotation->width, fillings);
    for (int active = 1; active >= 0; active--) {
        pairs->active_count = pairs->count;
        for (int p = 0; p < levels; p++)
            for (int q = p + 1; q < levels; q++) {
                if (active != ((p < n) != (q < n) || fillings[p] == MC_SOMETIMES_FILLED ||
                               fillings[q] == MC_SOMETIMES_FILLED))
                    continue;
                pairs->levels[pairs->count][0] = p;
                pairs->levels[pairs->count++][1] = q;
            }
    }
    return MC_OK;
}

/* For an antisymmetric k, out = even(x) + k odd(x), where x^2 = k^T k. `even` may be NULL. */
static mc_status apply_function(int n, const double *k, double (*even)(double),
                                double (*odd)(double), mc_arena *scratch, double *out,
                                mc_error *err)
{
    const size_t size = (size_t)n * n;
    const int work_size = 1 + 6 * n + 2 * n * n, integer_count = 3 + 5 * n;
    double *vectors, *squares, *work;
    int *integers, info;
    MC_TRY(MC_ALLOCATE(scratch, vectors, size, err));
    MC_TRY(MC_ALLOCATE(scratch, squares, n, err));
    MC_TRY(MC_ALLOCATE(scratch, work, work_size, err));
    MC_TRY(MC_ALLOCATE(scratch, integers, integer_count, err));
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, n, n, n, 1, k, n, k, n, 0, vectors, n);
    dsyevd_("V", "U", &n, vectors, &n, squares, work, &work_size, integers, &integer_count, &info,
            1, 1);
    if (info != 0) return mc_fail(err, MC_RUN_FAILED, "cannot diagonalise a rotation of orbitals");
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, n, n, n, 1, vectors, n, k, n, 0, work, n);
    for (size_t row = 0; row < (size_t)n; row++) {
        const double x = sqrt(fmax(squares[row], DBL_MIN));
        cblas_dscal(n, odd(x), work + row * n, 1);
        if (even) cblas_daxpy(n, even(x), vectors + row * n, 1, work + row * n, 1);
    }
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, n, n, n, 1, work, n, vectors, n, 0, out,
                n);
    return MC_OK;
}

static double sine_ratio(double x)
{
    return sin(x) / x;
}

static double half_angle_ratio(double x)
{
    return 2 * atan(x) / x;
}

/* kappa = 2 artanh(k), with k = (U - 1) / (U + 1). */
static mc_status find_logarithm(const mc_rotation *rotation, mc_arena *scratch, double *kappa,
                                mc_error *err)
{
    const int n = rotation->width;
    const size_t size = (size_t)n * n;
    double *sum, *k;
    int *pivots, info;
    MC_TRY(MC_ALLOCATE(scratch, sum, size, err));
    MC_TRY(MC_ALLOCATE(scratch, k, size, err));
    MC_TRY(MC_ALLOCATE(scratch, pivots, n, err));
    for (size_t at = 0; at < size; at++) {
        sum[at] = rotation->matrix[at] + (at % (n + 1) == 0);
        k[at] = rotation->matrix[at] - (at % (n + 1) == 0);
    }
    dgesv_(&n, &n, sum, &n, pivots, k, &n, &info);
    if (info != 0) return mc_fail(err, MC_RUN_FAILED, "a rotation of orbitals has no logarithm");
    return apply_function(n, k, NULL, half_angle_ratio, scratch, kappa, err);
}

static mc_status check_sketch(const mc_rotation *rotation, mc_arena *scratch, mc_error *err)
{
    const mc_rotation_spec *spec = rotation->spec;
    const mc_stored_rotation *stored = spec->stored;
    if (stored->sketch_count == 0) return MC_OK;
    const int each = rotation->parts * MC_SKETCH_SIZE;
    const double tolerance =
        rotation->reference.family == MC_SPLINE ? SPLINE_TOLERANCE : BASIS_TOLERANCE;
    bool same = stored->sketch_count == rotation->levels * each;
    double *own = NULL;
    MC_TRY(MC_ALLOCATE(scratch, own, rotation->levels * each, err));
    mc_rotation_sketch(rotation, own);
    for (int first = 0; same && first < stored->sketch_count; first += each) {
        const double size = cblas_dnrm2(each, own + first, 1);
        cblas_daxpy(each, -1, stored->sketch + first, 1, own + first, 1);
        same = cblas_dnrm2(each, own + first, 1) <= tolerance * size;
    }
    if (same) return MC_OK;
    return mc_fail_at(err, spec->origin,
                      "the rotation of \"%.60s\" in %.300s was made for other orbitals; expected "
                      "the same geometry, twist, basis, method and file of orbitals. A shorthand's "
                      "jastrow=\"FILE\" takes only the Jastrow factor of an opt.xml",
                      spec->name, stored->file);
}

/* Real angles will do for complex orbitals, and complex ones with no imaginary parts for real. */
static mc_status fill_kappa(const mc_rotation *rotation, const pair_list *pairs,
                            const mc_stored_rotation *given, double *kappa, mc_error *err)
{
    for (int k = 0; k < given->count * given->parts; k++) {
        const int *levels = pairs->levels[k / given->parts], part = k % given->parts;
        if (part < mc_rotation_freedom(rotation, levels[0], levels[1]))
            mc_add_angle(rotation, levels[0], levels[1], part == 1, given->angles[k], kappa);
        else if (fabs(given->angles[k]) > NO_ANGLE)
            return mc_fail_at(err, rotation->spec->origin,
                              "%.300s mixes the orbitals %d and %d of \"%.60s\"; expected real "
                              "angles for real orbitals, and none between different k-points",
                              given->file, levels[0], levels[1], rotation->spec->name);
    }
    if (rotation->parts == 2 && given->phase_count == rotation->levels)
        for (int p = 0; p < rotation->levels; p++)
            mc_add_angle(rotation, p, p, true, given->phases[p] / 2, kappa);
    return MC_OK;
}

static mc_status load(const mc_wavefunction *psi, const mc_system *system, mc_rotation *rotation,
                      mc_arena *scratch, mc_error *err)
{
    const mc_rotation_spec *spec = rotation->spec;
    if (!spec->stored && spec->given_count == 0) return MC_OK;
    pair_list pairs;
    MC_TRY(list_pairs(psi, system, rotation, scratch, &pairs, err));
    const int parts = psi->is_complex && spec->given_count != pairs.active_count ? 2 : 1;
    const mc_stored_rotation given = spec->stored
                                         ? *spec->stored
                                         : (mc_stored_rotation){.file = "<opt_vars>",
                                                                .parts = parts,
                                                                .count = spec->given_count / parts,
                                                                .angles = (double *)spec->given};
    const int expected = spec->stored ? pairs.count : pairs.active_count;
    if (spec->stored) MC_TRY(check_sketch(rotation, scratch, err));
    if (given.count != expected || (!spec->stored && spec->given_count % parts != 0))
        return mc_fail_at(
            err, spec->origin,
            "%.300s has %d angles for \"%.60s\"; expected %d, for a set of %d orbitals", given.file,
            given.count, spec->name, expected, rotation->levels);
    const size_t size = (size_t)rotation->width * rotation->width;
    double *kappa, *matrix;
    MC_TRY(MC_ALLOCATE(scratch, kappa, size, err));
    MC_TRY(MC_ALLOCATE(scratch, matrix, size, err));
    MC_TRY(fill_kappa(rotation, &pairs, &given, kappa, err));
    const double largest = fabs(kappa[cblas_idamax((int)size, kappa, 1)]);
    if (!(largest < 1e3))
        return mc_fail_at(err, spec->origin, "%.300s has an angle of %g; expected radians",
                          given.file, largest);
    if (largest == 0) return MC_OK;
    MC_TRY(apply_function(rotation->width, kappa, cos, sine_ratio, scratch, matrix, err));
    mc_rotation_set(rotation, matrix);
    mc_log("  \"%s\" is rotated as in %s, by angles of up to %.2g", spec->name, given.file,
           largest);
    return MC_OK;
}

mc_status mc_rotations_load(const mc_wavefunction *psi, const mc_system *system, mc_error *err)
{
    mc_arena scratch = {0};
    mc_status status = MC_OK;
    for (int spin = 0; spin < MC_SPINS && status == MC_OK; spin++)
        if (psi->rotations[spin] && (spin == 0 || psi->rotations[1] != psi->rotations[0]))
            status = load(psi, system, psi->rotations[spin], &scratch, err);
    mc_arena_release(&scratch);
    return status;
}

bool mc_rotation_is_written(const mc_rotation *rotation)
{
    return rotation->spec->marked || !mc_rotation_is_identity(rotation);
}

static mc_status store(const mc_parameters *parameters, mc_rotation *rotation, mc_arena *arena,
                       mc_error *err)
{
    const size_t width = (size_t)rotation->width, parts = (size_t)rotation->parts;
    pair_list pairs;
    double *kappa;
    MC_TRY(list_pairs(parameters->wavefunction, parameters->system, rotation, arena, &pairs, err));
    MC_TRY(MC_ALLOCATE(arena, kappa, width * width, err));
    MC_TRY(find_logarithm(rotation, arena, kappa, err));
    mc_stored_rotation out = {.parts = rotation->parts,
                              .count = pairs.count,
                              .active_count = pairs.active_count,
                              .phase_count = parts == 2 ? rotation->levels : 0,
                              .sketch_count = rotation->width * MC_SKETCH_SIZE};
    MC_TRY(MC_ALLOCATE(arena, out.angles, pairs.count * parts, err));
    MC_TRY(MC_ALLOCATE(arena, out.phases, out.phase_count, err));
    MC_TRY(MC_ALLOCATE(arena, out.sketch, out.sketch_count, err));
    for (size_t k = 0; k < pairs.count * parts; k++) {
        const int *levels = pairs.levels[k / parts];
        if ((int)(k % parts) < mc_rotation_freedom(rotation, levels[0], levels[1]))
            out.angles[k] = kappa[parts * levels[1] * width + parts * levels[0] + k % parts];
    }
    for (size_t p = 0; p < (size_t)out.phase_count; p++)
        out.phases[p] = kappa[2 * p * (width + 1) + 1];
    mc_rotation_sketch(rotation, out.sketch);
    rotation->stored = out;
    return MC_OK;
}

mc_status mc_rotations_store(const mc_parameters *parameters, mc_arena *arena, mc_error *err)
{
    for (int r = 0; r < parameters->rotation_count; r++) {
        parameters->rotations[r]->stored = (mc_stored_rotation){0};
        if (mc_rotation_is_written(parameters->rotations[r]))
            MC_TRY(store(parameters, parameters->rotations[r], arena, err));
    }
    return MC_OK;
}
