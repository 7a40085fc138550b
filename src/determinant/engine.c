/* Compiled for each scalar kind. */
#include "determinant/engine.h"

#include "base/lapack.h"
#include "base/vector.h"

#include <string.h>

enum { INVERSION_BLOCK = 64 }; /* columns of workspace: LAPACK's block size */

int mc_engine_stride(int n)
{
    return mc_padded(n * MC_PARTS) / MC_PARTS;
}

mc_status mc_engine_create(mc_engine *engine, int n, int rank, mc_isa isa, mc_arena *arena,
                           mc_error *err)
{
    static const mc_column_kernels *const kernels[] = {MC_EACH_ISA(&, MC_NAME(mc_column_kernels))};
    *engine =
        (mc_engine){.n = n, .stride = mc_engine_stride(n), .rank = rank, .kernels = kernels[isa]};
    const size_t delayed = rank < n ? (size_t)rank : 0;
    MC_TRY(MC_ALLOCATE(arena, engine->pending_index, delayed, err));
    MC_TRY(MC_ALLOCATE(arena, engine->rows, delayed * engine->stride, err));
    MC_TRY(MC_ALLOCATE(arena, engine->columns, delayed * engine->stride, err));
    MC_TRY(MC_ALLOCATE(arena, engine->overlaps, delayed * n, err));
    MC_TRY(MC_ALLOCATE(arena, engine->matrix, (size_t)n * n, err));
    MC_TRY(MC_ALLOCATE(arena, engine->workspace, (size_t)n * INVERSION_BLOCK, err));
    return MC_ALLOCATE(arena, engine->pivots, n, err);
}

static mc_inverse_columns columns_of(const mc_engine *engine)
{
    return (mc_inverse_columns){engine->inverse, engine->n, engine->stride};
}

void mc_engine_ratios(const mc_engine *engine, int i, const mc_value *rows,
                      mc_value ratios[MC_ENGINE_ROWS])
{
    engine->kernels->ratios(columns_of(engine), i, rows, ratios);
}

void mc_engine_spinor_ratios(const mc_engine *engine, int i, const mc_value *rows,
                             mc_value ratios[MC_SPINOR_ENGINE_ROWS])
{
    engine->kernels->spinor_ratios(columns_of(engine), i, rows, ratios);
}

void mc_engine_replace(mc_engine *engine, int i, const mc_value *row, mc_value ratio)
{
    engine->kernels->eliminate(columns_of(engine), i, row, ratio, 0, engine->n);
}

typedef struct {
    int first, end;
} column_range;

static column_range panel_of(const mc_engine *engine, int i)
{
    const int first = i - i % engine->rank, end = first + engine->rank;
    return (column_range){first, end < engine->n ? end : engine->n};
}

void mc_engine_accept(mc_engine *engine, int i, const mc_value *row, mc_value ratio)
{
    if (engine->rank == engine->n) {
        mc_engine_replace(engine, i, row, ratio);
        return;
    }
    const column_range panel = panel_of(engine, i);
    engine->kernels->eliminate(columns_of(engine), i, row, ratio, panel.first, panel.end);
    if (engine->pending > 0 && engine->pending_index[engine->pending - 1] == i) engine->pending--;
    memcpy(engine->rows + (size_t)engine->pending * engine->stride, row, engine->n * sizeof *row);
    engine->pending_index[engine->pending++] = i;
}

static void update_columns(mc_engine *engine, column_range range)
{
    const int count = range.end - range.first, *pending = &engine->pending;
    const int *stride = &engine->stride;
    const mc_value zero = 0, one = 1, minus_one = -1;
    if (count == 0) return;
    mc_value *x = engine->inverse + (size_t)range.first * engine->stride;
    MC_THREAD_SAFE(mc_gemm("T", "N", pending, &count, &engine->n, &one, engine->rows, stride, x,
                           stride, &zero, engine->overlaps, pending, 1, 1));
    MC_THREAD_SAFE(mc_gemm("N", "N", &engine->n, &count, pending, &minus_one, engine->columns,
                           stride, engine->overlaps, pending, &one, x, stride, 1, 1));
}

void mc_engine_flush(mc_engine *engine)
{
    const size_t stride = (size_t)engine->stride;
    for (int m = 0; m < engine->pending; m++)
        memcpy(engine->columns + m * stride, engine->inverse + engine->pending_index[m] * stride,
               stride * sizeof(mc_value));
    const column_range panel = panel_of(engine, engine->pending_index[0]);
    update_columns(engine, (column_range){0, panel.first});
    update_columns(engine, (column_range){panel.end, engine->n});
    engine->pending = 0;
}

void mc_engine_set_row(mc_engine *engine, int i, const mc_value *row)
{
    for (int j = 0; j < engine->n; j++) engine->matrix[(size_t)j * engine->n + i] = row[j];
}

static double squared_modulus(mc_wide z)
{
    return creal(z) * creal(z) + cimag(z) * cimag(z);
}

/* Copies the new inverse over the old one, and returns the drift. */
static double take_inverse(mc_engine *engine)
{
    double largest = 0, change = 0;
    bool finite = true, was_finite = true;
    for (int i = 0; i < engine->n; i++) {
        mc_value *x = engine->inverse + (size_t)i * engine->stride;
        const mc_wide *fresh = engine->matrix + (size_t)i * engine->n;
        for (int j = 0; j < engine->n; j++) {
            const mc_value value = (mc_value)fresh[j];
            const double size = squared_modulus(value), step = squared_modulus(value - x[j]);
            finite &= size <= DBL_MAX;
            was_finite &= step <= DBL_MAX;
            largest = size > largest ? size : largest;
            change = step > change ? step : change;
            x[j] = value;
        }
        for (int j = engine->n; j < engine->stride; j++) x[j] = 0;
    }
    if (!finite || largest == 0) return INFINITY;
    return was_finite ? fmin(sqrt(change / largest), FLT_MAX) : FLT_MAX;
}

double _Complex mc_log_determinant(int n, const mc_wide *factors, const int *pivots)
{
    mc_wide product = 1;
    int twos = 0;
    for (int i = 0, exponent = 0; i < n; i++, twos += exponent) {
        product *= factors[(size_t)i * n + i] * (pivots[i] == i + 1 ? 1 : -1);
        (void)frexp(fabs(creal(product)) + fabs(cimag(product)), &exponent);
        product *= ldexp(1.0, -exponent);
    }
    return log((double _Complex)product) + twos * log(2.0);
}

double mc_engine_invert(mc_engine *engine)
{
    const int *n = &engine->n, workspace_size = engine->n * INVERSION_BLOCK;
    int info = 0;
    MC_THREAD_SAFE(mc_getrf(n, n, engine->matrix, n, engine->pivots, &info));
    engine->log_determinant = mc_log_determinant(*n, engine->matrix, engine->pivots);
    if (info == 0)
        MC_THREAD_SAFE(mc_getri(n, engine->matrix, n, engine->pivots, engine->workspace,
                                &workspace_size, &info));
    const double drift = info == 0 ? take_inverse(engine) : INFINITY;
    if (isinf(drift)) memset(engine->inverse, 0, (size_t)*n * engine->stride * sizeof(mc_value));
    return drift;
}
