/* Small dense matrices, by rows, that live in an arena. */
#pragma once
#include "base/arena.h"

#include <stdbool.h>

typedef struct {
    int rows, columns;
    double *values;
    bool is_transposed; /* only as a factor of mc_small_product */
} mc_small_matrix;

static inline double *mc_row(mc_small_matrix a, int row)
{
    return a.values + (size_t)row * a.columns;
}

static inline mc_small_matrix mc_transposed(mc_small_matrix a)
{
    a.is_transposed = true;
    return a;
}

/* Of zeros. */
mc_status mc_small_make(int rows, int columns, mc_arena *arena, mc_small_matrix *made,
                        mc_error *err);
mc_status mc_small_product(mc_small_matrix a, mc_small_matrix b, mc_arena *arena,
                           mc_small_matrix *product, mc_error *err);
/* a b a^T */
mc_status mc_small_transform(mc_small_matrix a, mc_small_matrix b, mc_arena *arena,
                             mc_small_matrix *product, mc_error *err);

/* The symmetric a becomes its eigenvectors, one a row, by ascending eigenvalue. */
mc_status mc_small_diagonalise(mc_small_matrix a, mc_arena *arena, double **eigenvalues,
                               mc_error *err);

/* Each row x of `sides` becomes the y with a^T y = x, and a is spoilt. False if a is singular. */
bool mc_small_solve(mc_small_matrix a, mc_small_matrix sides);
