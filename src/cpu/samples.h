/* The sample matrix of walkers/crowd.h. Threads share out blocks whose sizes are fixed, and each
 * block is one call of single-threaded BLAS, so no result depends on the number of threads. */
#pragma once
#include "base/arena.h"

#include <stdbool.h>

typedef struct {
    int rows, columns, threads;
    double *z;     /* [capacity][columns] */
    double *chunk; /* some rows of X, or the sums over each of some slabs of rows */
} mc_sample_matrix;

size_t mc_sample_matrix_bytes(int capacity, int parameters);
mc_status mc_sample_matrix_create(mc_sample_matrix *samples, int capacity, int parameters,
                                  int threads, mc_arena *arena, mc_error *err);

/* out = Z v or, if transposed, Z^T v, over the first `columns` columns. */
void mc_sample_matrix_times(const mc_sample_matrix *samples, bool transposed, int columns,
                            const double *v, double *out);

/* What makes X of Z. */
typedef struct {
    const double *centre, *energies, *weights;
} mc_centring;

void mc_sample_matrix_moments(const mc_sample_matrix *samples, int count, mc_centring x,
                              double *out);
void mc_sample_matrix_moments_times(const mc_sample_matrix *samples, mc_centring x, int blocks,
                                    const double *v, double *out);
void mc_sample_matrix_squares(const mc_sample_matrix *samples, int first, double *out);
