/* The linear method: the eigenvector of A x = lambda S x that is near the present wave function and
 * lies below it (Umrigar et al., Phys. Rev. Lett. 98, 110201 (2007)); see optimiser/averages.h.
 * With x_0 = 1 and M the shifted A_pq, it is the root of
 *     lambda = A_0q x_q,    (M - lambda S) x = -A_p0
 * which Newton's method finds from lambda = 0 in a few LU factorisations. Each parameter is scaled
 * by its own overlap, so units do not matter, and a ridge lets parameters be redundant.
 * These calls are local. */
#pragma once
#include "optimiser/averages.h"

typedef struct {
    const mc_averages *averages;
    int size;       /* the parameters that the samples constrain */
    int *places;    /* [size]: their numbers, ascending */
    double *scales; /* [size] */
    /* Of the scaled parameters: S and A, each [size][size], and A_p0, A_0p and the floors. */
    double *overlap, *cost, *column, *row, *floors;
    double *matrix, *right, *left, *product; /* scratch */
    int *pivots;
} mc_linear_method;

/* From S and A, both [P][P], which are overwritten. They and the averages must outlive the result.
 */
mc_status mc_linear_method_create(const mc_averages *averages, double *overlap, double *cost,
                                  mc_arena *arena, mc_linear_method *method, mc_error *err);

/* Solves with A_pq + shift_s S_pq + shift_i S_pp delta_pq, and x_0 = 1. Gives x[P] and returns
 * x S x, or NaN if no eigenvector will do. */
double mc_linear_method_solve(const mc_linear_method *method, double shift_i, double shift_s,
                              double *x);

/* Factorises M - lambda S, or returns false. Until the next solve, `divide` then replaces a
 * vector[size] of the scaled parameters by its product with the inverse. */
bool mc_linear_method_factorise(const mc_linear_method *method, double shift_i, double shift_s,
                                double lambda);
void mc_linear_method_divide(const mc_linear_method *method, double *vector);

/* What the shifts add to a scaled parameter's A_pp beyond shift_s S_pp, given S_pp and its floor.
 */
double mc_diagonal_shift(const mc_averages *averages, double shift_i, double shift_s,
                         double overlap, double floor);
