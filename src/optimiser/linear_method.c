#include "optimiser/linear_method.h"

#include "base/lapack.h"

#include <string.h>

enum { MOST_ITERATIONS = 30 };
/* Both are relative to the spread of the local energy. The tolerance doubles in each iteration, to
 * stay above rounding. */
static const double RIDGE = 1e-12, TOLERANCE = 1e-10;
/* An eigenvector with an x S x this small is taken even if noise has put its eigenvalue above 0. */
static const double SURE_LENGTH2 = 0.11;

static mc_status allocate(mc_linear_method *method, int count, mc_arena *arena, mc_error *err)
{
    double **const vectors[] = {&method->scales, &method->column, &method->row,    &method->floors,
                                &method->right,  &method->left,   &method->product};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++)
        MC_TRY(MC_ALLOCATE(arena, *vectors[k], count, err));
    MC_TRY(MC_ALLOCATE(arena, method->places, count, err));
    MC_TRY(MC_ALLOCATE(arena, method->pivots, count, err));
    return MC_ALLOCATE(arena, method->matrix, count * count, err);
}

/* In place: no entry moves to a later place. */
static void scale_and_compact(const mc_linear_method *method, double *matrix)
{
    const int count = method->averages->samples.count, size = method->size;
    for (int i = 0; i < size; i++)
        for (int j = 0; j < size; j++)
            matrix[i * size + j] = method->scales[i] * method->scales[j] *
                                   matrix[method->places[i] * count + method->places[j]];
}

mc_status mc_linear_method_create(const mc_averages *averages, double *overlap, double *cost,
                                  mc_arena *arena, mc_linear_method *method, mc_error *err)
{
    const int count = averages->samples.count;
    *method = (mc_linear_method){.averages = averages, .overlap = overlap, .cost = cost};
    MC_TRY(allocate(method, count, arena, err));
    for (int p = 0; p < count; p++) {
        const double own = overlap[p * count + p], least = mc_averages_floor(averages, p);
        if (!mc_averages_constrain(averages, p, own) || !isfinite(cost[p * count + p])) continue;
        const int i = method->size++;
        method->places[i] = p;
        method->scales[i] = 1 / sqrt(own + least);
        method->column[i] = method->scales[i] * averages->column[p];
        method->row[i] = method->scales[i] * averages->row[p];
        method->floors[i] = least / (own + least);
    }
    scale_and_compact(method, overlap);
    scale_and_compact(method, cost);
    return MC_OK;
}

/* The floor is an overlap; the spread of the local energy makes an energy of it. */
double mc_diagonal_shift(const mc_averages *averages, double shift_i, double shift_s,
                         double overlap, double floor)
{
    return shift_i * overlap + sqrt(averages->variance) * ((1 + shift_s) * floor + RIDGE);
}

bool mc_linear_method_factorise(const mc_linear_method *method, double shift_i, double shift_s,
                                double lambda)
{
    const int size = method->size;
    for (int k = 0; k < size * size; k++)
        method->matrix[k] = method->cost[k] + (shift_s - lambda) * method->overlap[k];
    for (int i = 0; i < size; i++)
        method->matrix[i * size + i] += mc_diagonal_shift(
            method->averages, shift_i, shift_s, method->overlap[i * size + i], method->floors[i]);
    int info = 0;
    if (size > 0) dgetrf_(&size, &size, method->matrix, &size, method->pivots, &info);
    return info == 0;
}

void mc_linear_method_divide(const mc_linear_method *method, double *vector)
{
    const int size = method->size, one = 1;
    int info;
    if (size > 0)
        dgetrs_("T", &size, &one, method->matrix, &size, method->pivots, vector, &size, &info, 1);
}

/* Sets right = -(M - lambda S)^-1 A_p0, and left likewise from A_0p. */
static bool solve_at(const mc_linear_method *method, double shift_i, double shift_s, double lambda)
{
    const int size = method->size, one = 1;
    if (!mc_linear_method_factorise(method, shift_i, shift_s, lambda)) return false;
    for (int i = 0; i < size; i++) {
        method->right[i] = -method->column[i];
        method->left[i] = -method->row[i];
    }
    int info;
    mc_linear_method_divide(method, method->right);
    dgetrs_("N", &size, &one, method->matrix, &size, method->pivots, method->left, &size, &info, 1);
    cblas_dgemv(CblasRowMajor, CblasNoTrans, size, size, 1, method->overlap, size, method->right, 1,
                0, method->product, 1);
    return true;
}

/* The root, or NaN. `right` is left holding its x. */
static double find_eigenvalue(const mc_linear_method *method, double shift_i, double shift_s)
{
    const int size = method->size;
    double lambda = 0;
    for (int iteration = 0; iteration < MOST_ITERATIONS && isfinite(lambda); iteration++) {
        if (!solve_at(method, shift_i, shift_s, lambda)) break;
        const double change = (cblas_ddot(size, method->row, 1, method->right, 1) - lambda) /
                              (1 + cblas_ddot(size, method->left, 1, method->product, 1));
        if (fabs(change) <= ldexp(TOLERANCE, iteration) * sqrt(method->averages->variance))
            return lambda;
        lambda += change;
    }
    return NAN;
}

double mc_linear_method_solve(const mc_linear_method *method, double shift_i, double shift_s,
                              double *x)
{
    const double lambda = method->size > 0 ? find_eigenvalue(method, shift_i, shift_s) : NAN;
    if (isnan(lambda)) return NAN;
    const double length2 = cblas_ddot(method->size, method->right, 1, method->product, 1);
    if (lambda >= 0 && length2 > SURE_LENGTH2) return NAN;
    memset(x, 0, method->averages->samples.count * sizeof *x);
    for (int i = 0; i < method->size; i++)
        x[method->places[i]] = method->scales[i] * method->right[i];
    return fmax(length2, 0);
}
