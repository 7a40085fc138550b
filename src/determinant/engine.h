/* The host's delayed update of one inverse (McDaniel et al., J. Chem. Phys. 147, 174107 (2017)).
 * With A[i][j] = phi_j(r_i) and x_i column i of its inverse, replacing row i by phi has the ratio
 * phi . x_i. Rows are visited in order, `rank` at a time, and only that panel's columns are kept
 * up to date:
 *     on accepting row i:  x_i /= phi . x_i;  x_j -= (phi . x_j) x_i for the panel's other j
 *     at the panel's end:  x_j -= sum over accepted m of (phi_m . x_j) x_m for j outside it
 * The last line is two matrix products. Rank n is the Sherman-Morrison update, with none.
 * Rows and columns are aligned to MC_ALIGNMENT and `stride` values long; the padding is zero in a
 * column and finite in a row. BLAS must be set to one thread. */
#pragma once
#include "base/arena.h"
#include "determinant/columns.h"

#include <stdbool.h>

typedef struct {
    int n, stride, rank;
    mc_value *inverse; /* [n][stride], x_i in row i. The caller points it at a walker's state. */

    const mc_column_kernels *kernels;
    int pending;        /* rows accepted in this panel */
    int *pending_index; /* [rank] */
    mc_value *rows;     /* [rank][stride] the phi_m */
    mc_value *columns;  /* [rank][stride] the x_m, gathered for a flush */
    mc_value *overlaps; /* [n][rank] phi_m . x_j */
    mc_wide *matrix;    /* [n][n] A, column by column, for inversion */
    mc_wide *workspace; /* LAPACK's */
    int *pivots;
    double _Complex log_determinant; /* of the last inversion */
} mc_engine;

#define MC_TYPED(name) MC_LINK_AS(MC_NAME(name))

int mc_engine_stride(int n) MC_TYPED(mc_engine_stride);

/* A small inverse stays in cache and gains nothing by delay. A large one needs wide products. */
MC_INLINE int mc_engine_default_rank(int n)
{
    return n <= 64 ? n : n <= 512 ? 32 : 64;
}

/* Allocates the scratch of one thread, for 1 <= rank <= n. */
mc_status mc_engine_create(mc_engine *engine, int n, int rank, mc_isa isa, mc_arena *arena,
                           mc_error *err) MC_TYPED(mc_engine_create);

/* ratios[k] = rows[k] . x_i. During a sweep, i must lie in the current panel. */
void mc_engine_ratios(const mc_engine *engine, int i, const mc_value *rows,
                      mc_value ratios[MC_ENGINE_ROWS]) MC_TYPED(mc_engine_ratios);
void mc_engine_spinor_ratios(const mc_engine *engine, int i, const mc_value *rows,
                             mc_value ratios[MC_SPINOR_ENGINE_ROWS])
    MC_TYPED(mc_engine_spinor_ratios);

/* Replaces row i, whose ratio is given and not zero, in the course of a sweep. The same row may
 * be replaced again before the next one is. */
void mc_engine_accept(mc_engine *engine, int i, const mc_value *row, mc_value ratio)
    MC_TYPED(mc_engine_accept);

/* Whether mc_engine_flush must follow the visit to row i. */
MC_INLINE bool mc_engine_needs_flush(const mc_engine *engine, int i)
{
    return engine->pending > 0 && (i + 1 == engine->n || (i + 1) % engine->rank == 0);
}

/* Brings the columns outside the panel up to date. */
void mc_engine_flush(mc_engine *engine) MC_TYPED(mc_engine_flush);

/* Replaces any row between sweeps, by a rank-1 update. */
void mc_engine_replace(mc_engine *engine, int i, const mc_value *row, mc_value ratio)
    MC_TYPED(mc_engine_replace);

/* ln det A, from LAPACK's factors of it. */
double _Complex mc_log_determinant(int n, const mc_wide *factors, const int *pivots)
    MC_TYPED(mc_log_determinant);

/* To recompute, set every row and then invert, in double. Returns the drift,
 *     max |x_old - x_new| / max |x_new|,   at most FLT_MAX
 * or INFINITY, with the inverse zeroed, if A is singular or not finite. */
void mc_engine_set_row(mc_engine *engine, int i, const mc_value *row) MC_TYPED(mc_engine_set_row);
double mc_engine_invert(mc_engine *engine) MC_TYPED(mc_engine_invert);
