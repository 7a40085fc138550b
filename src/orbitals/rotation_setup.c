#include "orbitals/rotation_setup.h"

#include "base/lapack.h"
#include "base/random.h"
#include "orbitals/family.h"
#include "orbitals/lcao/cusp_setup.h"

#include <omp.h>
#include <string.h>

enum { CHUNK_ROWS = 512, COLUMN_PADDING = 16 };

mc_status mc_orbitals_count_available(const mc_orbital_spec *spec,
                                      const mc_orbital_request *request, int *count, mc_error *err)
{
    mc_arena scratch = {0};
    const mc_status status =
        mc_family_of(spec)->count_available(spec, request, &scratch, count, err);
    mc_arena_release(&scratch);
    return status;
}

static mc_status reserve_lcao(mc_arena *arena, mc_rotation *rotation, mc_error *err)
{
    mc_lcao *all = &rotation->reference.lcao, *own = &rotation->set.lcao;
    rotation->parts = mc_lcao_parts(all);
    rotation->levels = rotation->reference.count;
    if (all->cusps) MC_TRY(mc_cusps_tabulate(arena, &rotation->reference, err));
    *own = *all;
    for (int e = 0; e < rotation->reals; e++) rotation->columns[e] = e;
    MC_TRY(
        MC_ALLOCATE(arena, own->coefficients, (size_t)own->function_count * rotation->reals, err));
    if (!all->cusps) return MC_OK;
    const size_t count = (size_t)rotation->set.count;
    own->cusp_piece_count = all->cusp_piece_count / rotation->levels * count;
    MC_TRY(MC_ALLOCATE(arena, own->cusp_pieces, own->cusp_piece_count, err));
    MC_TRY(MC_ALLOCATE(arena, own->cusps, own->centre_count * count, err));
    for (size_t c = 0; c < (size_t)own->centre_count; c++)
        memcpy(own->cusps + c * count, all->cusps + c * rotation->levels, count * sizeof(mc_cusp));
    return MC_OK;
}

static mc_status reserve_spline(bool is_complex, mc_arena *arena, mc_rotation *rotation,
                                mc_error *err)
{
    mc_spline *all = &rotation->reference.spline, *own = &rotation->set.spline;
    const int columns = mc_spline_columns(own, rotation->reals);
    for (int column = 0; column < columns; column++) {
        const int entry = mc_spline_entry(own, column, rotation->reals);
        if (entry >= 0) rotation->columns[entry] = column;
    }
    rotation->parts = all->bloch ? 2 : 1;
    rotation->levels = all->bloch ? all->bands : rotation->reference.count;
    if (all->bloch) {
        all->paired_bands = all->bands;
        rotation->reference.count = is_complex ? all->bands : 2 * all->bands;
        own->bands = columns / 2;
        if (own->paired_bands > own->bands) own->paired_bands = own->bands;
    }
    own->stride = (int)mc_round_up(columns, COLUMN_PADDING);
    const size_t width = (size_t)rotation->levels * rotation->parts;
    if (own->single) MC_TRY(MC_ALLOCATE(arena, rotation->single, width * width, err));
    if (own->hybrid.spheres > 0)
        MC_TRY(MC_ALLOCATE(arena, own->hybrid.coefficients,
                           (size_t)own->hybrid.spheres * MC_HYBRID_FUNCTIONS * own->stride, err));
    return mc_arena_allocate(arena, (void *)&own->table, mc_spline_rows(own) * own->stride,
                             own->single ? sizeof(float) : sizeof(double), err);
}

/* Rows of the reference's functions, and of the set's. */
typedef struct {
    size_t rows;
    const void *from;
    int from_stride;
    void *to;
    int columns, to_stride;
    bool single;
} table_pair;

static void rotate_rows(const mc_rotation *rotation, table_pair t)
{
    const int width = rotation->width;
#pragma omp parallel num_threads(rotation->threads)
    {
        omp_set_num_threads(1);
#pragma omp for schedule(dynamic)
        for (size_t first = 0; first < t.rows; first += CHUNK_ROWS) {
            const int rows = (int)(t.rows - first < CHUNK_ROWS ? t.rows - first : CHUNK_ROWS);
            if (t.single)
                MC_THREAD_SAFE(cblas_sgemm(
                    CblasRowMajor, CblasNoTrans, CblasNoTrans, rows, t.columns, width, 1,
                    (const float *)t.from + first * t.from_stride, t.from_stride, rotation->single,
                    width, 0, (float *)t.to + first * t.to_stride, t.to_stride));
            else
                MC_THREAD_SAFE(cblas_dgemm(
                    CblasRowMajor, CblasNoTrans, CblasNoTrans, rows, t.columns, width, 1,
                    (const double *)t.from + first * t.from_stride, t.from_stride, rotation->matrix,
                    width, 0, (double *)t.to + first * t.to_stride, t.to_stride));
        }
    }
}

static void rotate_lcao(const mc_rotation *rotation)
{
    const mc_lcao *all = &rotation->reference.lcao, *own = &rotation->set.lcao;
    const int width = rotation->width, reals = rotation->reals;
    rotate_rows(rotation, (table_pair){all->function_count, all->coefficients, width,
                                       own->coefficients, reals, reals, false});
    rotate_rows(rotation, (table_pair){all->cusp_piece_count / width, all->cusp_pieces, width,
                                       own->cusp_pieces, reals, reals, false});
}

static void rotate_spline(const mc_rotation *rotation)
{
    const mc_spline *all = &rotation->reference.spline, *own = &rotation->set.spline;
    const int columns = mc_spline_columns(own, rotation->reals);
    for (size_t k = 0; own->single && k < (size_t)rotation->width * rotation->width; k++)
        rotation->single[k] = (float)rotation->matrix[k];
    rotate_rows(rotation, (table_pair){mc_spline_rows(all), all->table, all->stride, own->table,
                                       columns, own->stride, own->single});
    rotate_rows(rotation, (table_pair){(size_t)all->hybrid.spheres * MC_HYBRID_FUNCTIONS,
                                       all->hybrid.coefficients, all->stride,
                                       own->hybrid.coefficients, columns, own->stride, false});
}

static void rotate(mc_rotation *rotation)
{
    (rotation->set.family == MC_LCAO ? rotate_lcao : rotate_spline)(rotation);
    rotation->revision++;
}

mc_status mc_rotation_create(const mc_rotation_spec *spec, const mc_orbitals *built, int count,
                             bool is_complex, mc_arena *arena, mc_rotation *rotation, mc_error *err)
{
    *rotation = (mc_rotation){.spec = spec,
                              .built = built,
                              .reference = *built,
                              .threads = omp_get_max_threads(),
                              .set = *built,
                              .reals = is_complex ? 2 * count : count};
    rotation->set.count = count;
    MC_TRY(MC_ALLOCATE(arena, rotation->columns, rotation->reals, err));
    MC_TRY(built->family == MC_LCAO ? reserve_lcao(arena, rotation, err)
                                    : reserve_spline(is_complex, arena, rotation, err));
    const size_t width = rotation->width = rotation->levels * rotation->parts;
    MC_TRY(MC_ALLOCATE(arena, rotation->matrix, width * width, err));
    for (size_t e = 0; e < width; e++) rotation->matrix[e * width + e] = 1;
    rotate(rotation);
    return MC_OK;
}

void mc_rotation_set(mc_rotation *rotation, const double *matrix)
{
    const size_t bytes = sizeof *matrix * rotation->width * rotation->width;
    if (memcmp((const void *)rotation->matrix, (const void *)matrix, bytes) == 0) return;
    memcpy(rotation->matrix, matrix, bytes);
    rotate(rotation);
}

bool mc_rotation_is_identity(const mc_rotation *rotation)
{
    const size_t width = (size_t)rotation->width;
    for (size_t k = 0; k < width * width; k++)
        if (rotation->matrix[k] != (k % (width + 1) == 0)) return false;
    return true;
}

/* A real wave function takes the real part of a band whose k is its own negative. */
int mc_rotation_freedom(const mc_rotation *rotation, int p, int q)
{
    const mc_spline *spline = &rotation->reference.spline;
    if (rotation->reference.family != MC_SPLINE || !spline->bloch) return rotation->parts;
    if (spline->band_kpoint[p] != spline->band_kpoint[q]) return 0;
    if (rotation->reference.count == rotation->levels) return 2;
    const double *k = spline->kpoints[spline->band_kpoint[p]];
    for (int a = 0; a < 3; a++)
        if (fabs(2 * k[a] - rint(2 * k[a])) > 1e-6) return 2;
    return 1;
}

static double fixed_noise(int series, size_t index)
{
    return 2 * mc_uniform(mc_draw((mc_stream){1, (uint64_t)series, index}, MC_DRAW_START, 0)) - 1;
}

static void add_row(const mc_rotation *rotation, double weight, const void *table, size_t first,
                    bool single, double *sketch)
{
    for (size_t e = 0; e < (size_t)rotation->width; e++)
        sketch[e * MC_SKETCH_SIZE] += weight * (single ? ((const float *)table)[first + e]
                                                       : ((const double *)table)[first + e]);
}

/* The mesh's functions at a point that has no symmetry. */
static void sketch_spline(const mc_rotation *rotation, int series, double *sketch)
{
    const mc_spline *spline = &rotation->reference.spline;
    double r[3], weights[3][4], unused[4];
    for (int a = 0; a < 3; a++) r[a] = 20 * fixed_noise(series, a);
    const mc_spline_point point = mc_spline_locate(spline, r);
    for (int a = 0; a < 3; a++) mc_spline_weights(point.t[a], weights[a], unused, unused);
    for (size_t k = 0; k < 64; k++) {
        const size_t row = point.row +
                           (k / 16 * (spline->mesh[1] + 3) + k / 4 % 4) * (spline->mesh[2] + 3) +
                           k % 4;
        add_row(rotation, weights[0][k / 16] * weights[1][k / 4 % 4] * weights[2][k % 4],
                spline->table, row * spline->stride, spline->single, sketch);
    }
}

void mc_rotation_sketch(const mc_rotation *rotation, double *sketch)
{
    const mc_lcao *lcao = &rotation->reference.lcao;
    memset(sketch, 0, sizeof *sketch * rotation->width * MC_SKETCH_SIZE);
    for (int series = 0; series < MC_SKETCH_SIZE; series++) {
        if (rotation->reference.family == MC_SPLINE) {
            sketch_spline(rotation, series, sketch + series);
            continue;
        }
        for (size_t f = 0; f < (size_t)lcao->function_count; f++)
            add_row(rotation, fixed_noise(series, f), lcao->coefficients, f * rotation->width,
                    false, sketch + series);
    }
}
