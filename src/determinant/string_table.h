/* One spin's half of the table method on the host; see determinant/multideterminant.h for the
 * symbols. */
#pragma once
#include "determinant/engine.h"
#include "determinant/multideterminant.h"

typedef struct {
    const mc_strings *strings;
    int n, orbitals; /* n and M */
    int row_stride;

    /* The caller points these at a walker's state. */
    mc_value *rows;   /* [n][row_stride], each starting with a row of Phi */
    mc_wide *inverse; /* [n][n], x_i in row i */
    mc_wide *table;   /* [n][M] T */

    mc_wide *ratios;         /* [strings] r_u */
    mc_wide *weights;        /* [strings] d chi / d r_u, from the caller */
    mc_wide *slopes;         /* [strings] r_u' */
    mc_wide *y;              /* [n][M] Y */
    mc_wide *change;         /* [n][M] T' */
    mc_wide *weight_slopes;  /* [strings], from the caller */
    mc_wide *y_slopes;       /* [n][M] Y' */
    mc_wide *row, *residual; /* [M] */
    mc_wide *inverse_slope;  /* [n] x_i' */
    int *pivots;
    double _Complex log_determinant; /* of the reference, at the last inversion */
} mc_string_table;

/* Allocates the scratch of one thread. */
mc_status mc_string_table_create(mc_string_table *t, const mc_strings *strings, int n, int orbitals,
                                 int row_stride, mc_arena *arena, mc_error *err)
    MC_TYPED(mc_string_table_create);

/* Finds the inverse and T from the rows. Fails if A is singular. */
bool mc_string_table_invert(mc_string_table *t) MC_TYPED(mc_string_table_invert);

/* Updates them after row i has been replaced. */
void mc_string_table_update(mc_string_table *t, int i) MC_TYPED(mc_string_table_update);

void mc_string_table_find_ratios(mc_string_table *t) MC_TYPED(mc_string_table_find_ratios);

/* Finds the ratios and, from the weights, Y. Returns chi. */
mc_wide mc_string_table_find_cofactors(mc_string_table *t) MC_TYPED(mc_string_table_find_cofactors);

/* y_i[M], from Y. */
void mc_string_table_find_vector(mc_string_table *t, int i, mc_value *vector)
    MC_TYPED(mc_string_table_find_vector);

/* Finds the ratios and their slopes along Phi + lambda B, for b[n][M]. */
void mc_string_table_find_slopes(mc_string_table *t, const mc_wide *b)
    MC_TYPED(mc_string_table_find_slopes);

/* Finds Y', from Y, T', the weights and their slopes. */
void mc_string_table_find_cofactor_slopes(mc_string_table *t, mc_wide chi, mc_wide chi_slope)
    MC_TYPED(mc_string_table_find_cofactor_slopes);

/* y_i'[M], from Y' and the same b. */
void mc_string_table_find_response(mc_string_table *t, const mc_wide *b, int i, mc_value *response)
    MC_TYPED(mc_string_table_find_response);
