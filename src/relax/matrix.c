#include "relax/matrix.h"

#include "base/lapack.h"
#include "scf/matrices.h"

mc_status mc_small_make(int rows, int columns, mc_arena *arena, mc_small_matrix *made,
                        mc_error *err)
{
    *made = (mc_small_matrix){.rows = rows, .columns = columns};
    return MC_ALLOCATE(arena, made->values, (size_t)rows * columns, err);
}

mc_status mc_small_product(mc_small_matrix a, mc_small_matrix b, mc_arena *arena,
                           mc_small_matrix *product, mc_error *err)
{
    MC_TRY(mc_small_make(a.is_transposed ? a.columns : a.rows, b.is_transposed ? b.rows : b.columns,
                         arena, product, err));
    cblas_dgemm(CblasRowMajor, a.is_transposed ? CblasTrans : CblasNoTrans,
                b.is_transposed ? CblasTrans : CblasNoTrans, product->rows, product->columns,
                a.is_transposed ? a.rows : a.columns, 1, a.values, a.columns, b.values, b.columns,
                0, product->values, product->columns);
    return MC_OK;
}

mc_status mc_small_transform(mc_small_matrix a, mc_small_matrix b, mc_arena *arena,
                             mc_small_matrix *product, mc_error *err)
{
    mc_small_matrix left;
    MC_TRY(mc_small_product(a, b, arena, &left, err));
    a.is_transposed = !a.is_transposed;
    return mc_small_product(left, a, arena, product, err);
}

mc_status mc_small_diagonalise(mc_small_matrix a, mc_arena *arena, double **eigenvalues,
                               mc_error *err)
{
    MC_TRY(MC_ALLOCATE(arena, *eigenvalues, a.rows, err));
    return mc_matrix_diagonalise(a.rows, a.values, *eigenvalues, err);
}

bool mc_small_solve(mc_small_matrix a, mc_small_matrix sides)
{
    return mc_matrix_divide(a.rows, a.values, sides.rows, sides.values, &(mc_error){0}) == MC_OK;
}
