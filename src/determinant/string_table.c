/* Compiled for each scalar kind. */
#include "determinant/string_table.h"

#include "base/lapack.h"
#include "determinant/minors.h"

#include <string.h>

mc_status mc_string_table_create(mc_string_table *t, const mc_strings *strings, int n, int orbitals,
                                 int row_stride, mc_arena *arena, mc_error *err)
{
    *t = (mc_string_table){
        .strings = strings, .n = n, .orbitals = orbitals, .row_stride = row_stride};
    MC_TRY(MC_ALLOCATE(arena, t->ratios, strings->count, err));
    MC_TRY(MC_ALLOCATE(arena, t->weights, strings->count, err));
    MC_TRY(MC_ALLOCATE(arena, t->slopes, strings->count, err));
    MC_TRY(MC_ALLOCATE(arena, t->y, (size_t)n * orbitals, err));
    MC_TRY(MC_ALLOCATE(arena, t->change, (size_t)n * orbitals, err));
    MC_TRY(MC_ALLOCATE(arena, t->weight_slopes, strings->count, err));
    MC_TRY(MC_ALLOCATE(arena, t->y_slopes, (size_t)n * orbitals, err));
    MC_TRY(MC_ALLOCATE(arena, t->inverse_slope, n, err));
    MC_TRY(MC_ALLOCATE(arena, t->row, orbitals, err));
    MC_TRY(MC_ALLOCATE(arena, t->residual, orbitals, err));
    return MC_ALLOCATE(arena, t->pivots, n, err);
}

static size_t table_bytes(const mc_string_table *t)
{
    return sizeof(mc_wide) * t->n * t->orbitals;
}

MC_INLINE mc_wide *column(const mc_string_table *t, int i)
{
    return t->inverse + (ptrdiff_t)i * t->n;
}

MC_INLINE void add_multiple(int count, mc_wide factor, const mc_wide *restrict from,
                            mc_wide *restrict to)
{
    for (int k = 0; k < count; k++) to[k] += factor * from[k];
}

static void widen_row(mc_string_table *t, int i)
{
    for (int p = 0; p < t->orbitals; p++) t->row[p] = t->rows[(ptrdiff_t)i * t->row_stride + p];
}

/* out[h][p] += x_i[h] row[p] */
static void add_outer_product(const mc_string_table *t, int i, const mc_wide *row, mc_wide *out)
{
    for (ptrdiff_t h = 0; h < t->n; h++)
        add_multiple(t->orbitals, column(t, i)[h], row, out + h * t->orbitals);
}

/* row - row[reference] T */
static void find_residual(mc_string_table *t, const mc_wide *row)
{
    memcpy(t->residual, row, t->orbitals * sizeof *row);
    for (ptrdiff_t h = 0; h < t->n; h++)
        add_multiple(t->orbitals, -row[t->strings->reference[h]], t->table + h * t->orbitals,
                     t->residual);
}

bool mc_string_table_invert(mc_string_table *t)
{
    if (t->n == 0) return true;
    for (ptrdiff_t i = 0; i < t->n; i++)
        for (ptrdiff_t h = 0; h < t->n; h++)
            t->inverse[h * t->n + i] = t->rows[i * t->row_stride + t->strings->reference[h]];
    const int workspace_size = t->n * t->orbitals;
    int info = 0;
    MC_THREAD_SAFE(mc_getrf(&t->n, &t->n, t->inverse, &t->n, t->pivots, &info));
    t->log_determinant = mc_log_determinant(t->n, t->inverse, t->pivots);
    if (info == 0)
        MC_THREAD_SAFE(
            mc_getri(&t->n, t->inverse, &t->n, t->pivots, t->table, &workspace_size, &info));
    memset(t->table, 0, table_bytes(t));
    for (int i = 0; i < t->n; i++) {
        widen_row(t, i);
        add_outer_product(t, i, t->row, t->table);
    }
    return info == 0;
}

static mc_wide reference_ratio(const mc_string_table *t, int i)
{
    mc_wide sum = 0;
    for (int h = 0; h < t->n; h++) sum += t->row[t->strings->reference[h]] * column(t, i)[h];
    return sum;
}

void mc_string_table_update(mc_string_table *t, int i)
{
    widen_row(t, i);
    const mc_wide ratio = reference_ratio(t, i);
    /* Nothing keeps a walker from the reference's nodes, and an update there would lose digits. */
    const double safe_ratio = 1e3;
    if (mc_wide_size(ratio) > safe_ratio || mc_wide_size(ratio) < 1 / safe_ratio) {
        mc_string_table_invert(t);
        return;
    }
    const mc_wide reciprocal = 1 / ratio;
    for (int h = 0; h < t->n; h++) column(t, i)[h] *= reciprocal;
    for (int j = 0; j < t->n; j++)
        if (j != i) add_multiple(t->n, -reference_ratio(t, j), column(t, i), column(t, j));
    find_residual(t, t->row);
    add_outer_product(t, i, t->residual, t->table);
}

/* What is found besides the ratios. */
typedef enum { RATIOS_ALONE, COFACTORS, SLOPES } purpose;

MC_INLINE void visit_string(const mc_string_table *t, purpose wanted, int order, int u)
{
    const int *holes = t->strings->holes + t->strings->first[u];
    const int *particles = t->strings->particles + t->strings->first[u];
    const ptrdiff_t stride = t->orbitals;
    mc_minor m, cofactors;
    for (int a = 0; a < order; a++)
        for (int b = 0; b < order; b++) m[a][b] = t->table[holes[a] * stride + particles[b]];
    t->ratios[u] = mc_cofactors(order, m, cofactors);
    const mc_wide weight = t->weights[u];
    mc_wide slope = 0;
    for (int a = 0; a < order; a++)
        for (int b = 0; b < order; b++) {
            const ptrdiff_t entry = holes[a] * stride + particles[b];
            if (wanted == COFACTORS) t->y[entry] += weight * cofactors[a][b];
            if (wanted == SLOPES) slope += t->change[entry] * cofactors[a][b];
        }
    if (wanted == SLOPES) t->slopes[u] = slope;
}

MC_INLINE void visit_strings(const mc_string_table *t, purpose wanted)
{
    t->ratios[0] = 1;
    for (int u = 1; u < t->strings->count; u++) {
        const int order = t->strings->first[u + 1] - t->strings->first[u];
        switch (order) {
        case 1: visit_string(t, wanted, 1, u); break;
        case 2: visit_string(t, wanted, 2, u); break;
        case 3: visit_string(t, wanted, 3, u); break;
        case 4: visit_string(t, wanted, 4, u); break;
        default:
            if (order > 4) visit_string(t, wanted, order, u);
        }
    }
}

void mc_string_table_find_ratios(mc_string_table *t)
{
    visit_strings(t, RATIOS_ALONE);
}

mc_wide mc_string_table_find_cofactors(mc_string_table *t)
{
    memset(t->y, 0, table_bytes(t));
    visit_strings(t, COFACTORS);
    mc_wide chi = 0;
    for (int u = 0; u < t->strings->count; u++) chi += t->weights[u] * t->ratios[u];
    const mc_wide reciprocal = 1 / chi;
    for (int k = 0; k < t->n * t->orbitals; k++) t->y[k] *= reciprocal;
    return chi;
}

void mc_string_table_find_vector(mc_string_table *t, int i, mc_value *vector)
{
    const mc_wide *x = column(t, i);
    mc_wide *outside = t->row;
    memset(outside, 0, t->orbitals * sizeof *outside);
    for (ptrdiff_t h = 0; h < t->n; h++)
        add_multiple(t->orbitals, x[h], t->y + h * t->orbitals, outside);
    for (int p = 0; p < t->orbitals; p++) vector[p] = (mc_value)outside[p];
    for (ptrdiff_t h = 0; h < t->n; h++) {
        mc_wide sum = x[h];
        for (int p = 0; p < t->orbitals; p++) sum -= t->table[h * t->orbitals + p] * outside[p];
        vector[t->strings->reference[h]] = (mc_value)sum;
    }
}

void mc_string_table_find_slopes(mc_string_table *t, const mc_wide *b)
{
    memset(t->change, 0, table_bytes(t));
    for (int i = 0; i < t->n; i++) {
        find_residual(t, b + (ptrdiff_t)i * t->orbitals);
        add_outer_product(t, i, t->residual, t->change);
    }
    visit_strings(t, SLOPES);
}

void mc_string_table_find_cofactor_slopes(mc_string_table *t, mc_wide chi, mc_wide chi_slope)
{
    const ptrdiff_t stride = t->orbitals;
    memset(t->y_slopes, 0, table_bytes(t));
    for (int u = 1; u < t->strings->count; u++) {
        const int first = t->strings->first[u], order = t->strings->first[u + 1] - first;
        const int *holes = t->strings->holes + first, *particles = t->strings->particles + first;
        mc_minor m, change, cofactors, slopes;
        for (int a = 0; a < order; a++)
            for (int b = 0; b < order; b++) {
                m[a][b] = t->table[holes[a] * stride + particles[b]];
                change[a][b] = t->change[holes[a] * stride + particles[b]];
            }
        if (order < 1) continue;
        mc_cofactors(order, m, cofactors);
        mc_cofactor_slopes(order, m, change, slopes);
        for (int a = 0; a < order; a++)
            for (int b = 0; b < order; b++)
                t->y_slopes[holes[a] * stride + particles[b]] +=
                    t->weight_slopes[u] * cofactors[a][b] + t->weights[u] * slopes[a][b];
    }
    const mc_wide reciprocal = 1 / chi;
    for (int k = 0; k < t->n * t->orbitals; k++)
        t->y_slopes[k] = (t->y_slopes[k] - t->y[k] * chi_slope) * reciprocal;
}

void mc_string_table_find_response(mc_string_table *t, const mc_wide *b, int i, mc_value *response)
{
    const ptrdiff_t orbitals = t->orbitals;
    const int *reference = t->strings->reference;
    const mc_wide *x = column(t, i);
    mc_wide *x_slope = t->inverse_slope, *outside = t->row, *outside_slope = t->residual;
    memset(x_slope, 0, t->n * sizeof *x_slope);
    for (int j = 0; j < t->n; j++) {
        mc_wide product = 0;
        for (int h = 0; h < t->n; h++) product += b[j * orbitals + reference[h]] * x[h];
        add_multiple(t->n, -product, column(t, j), x_slope);
    }
    memset(outside, 0, orbitals * sizeof *outside);
    memset(outside_slope, 0, orbitals * sizeof *outside_slope);
    for (int h = 0; h < t->n; h++) {
        add_multiple(t->orbitals, x[h], t->y + h * orbitals, outside);
        add_multiple(t->orbitals, x[h], t->y_slopes + h * orbitals, outside_slope);
        add_multiple(t->orbitals, x_slope[h], t->y + h * orbitals, outside_slope);
    }
    for (int p = 0; p < orbitals; p++) response[p] = (mc_value)outside_slope[p];
    for (int h = 0; h < t->n; h++) {
        mc_wide sum = x_slope[h];
        for (int p = 0; p < orbitals; p++)
            sum -= t->change[h * orbitals + p] * outside[p] +
                   t->table[h * orbitals + p] * outside_slope[p];
        response[reference[h]] = (mc_value)sum;
    }
}
