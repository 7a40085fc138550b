/* Gauss-Jordan elimination by a team, in memory, with partial pivoting. */
#pragma once
#include "backflow/work.h"

MC_INLINE mc_real mc_pivot_size(mc_value z)
{
    return fabs(mc_real_part(z)) + fabs(mc_imaginary_part(z));
}

/* A pivot of 0 gives a determinant of 0, and no NaN. */
MC_INLINE mc_polar mc_log_of(mc_value pivot)
{
    const mc_real size = mc_pivot_size(pivot);
    if (MC_PARTS == 1 || size == 0) {
        const mc_polar real = {log(size), mc_value_of(mc_real_part(pivot) < 0 ? -1 : 1)};
        return real;
    }
    const mc_value scaled = 1 / size * pivot;
    const mc_real rest = sqrt(mc_modulus_squared(scaled));
    const mc_polar found = {log(size * rest), 1 / rest * scaled};
    return found;
}

MC_INLINE mc_value mc_pivot_reciprocal(mc_value pivot)
{
    const mc_real size = mc_pivot_size(pivot), scale = MC_PARTS == 1 ? 1 : 1 / size;
    const mc_value reciprocal = scale * mc_reciprocal(scale * pivot);
    return size == 0 ? pivot : reciprocal;
}

MC_INLINE void mc_swap_values(mc_value *a, mc_value *b)
{
    const mc_value held = *a;
    *a = *b;
    *b = held;
}

/* As mc_backflow_eliminate. A thread keeps to its own columns. */
MC_SHARED mc_polar mc_eliminate_in_memory(const mc_backflow_work *w, mc_value *matrix, int n,
                                          ptrdiff_t pitch, bool inverts)
{
    mc_polar total = {0, mc_value_of(1)};
    mc_value *factors = w->column;
    for (int c = 0; c < n; c++) {
        MC_EACH_SHARED (i, n) {
            factors[i] = matrix[i * pitch + c];
            matrix[i * pitch + c] = mc_value_of(0);
        }
        mc_sync();
        int p = c;
        mc_real largest = 0;
        for (int i = c; i < n; i++) {
            const mc_real size = mc_pivot_size(factors[i]);
            p = size > largest ? i : p;
            largest = size > largest ? size : largest;
        }
        const mc_polar own = mc_log_of(factors[p]);
        const mc_value scale = mc_pivot_reciprocal(factors[p]);
        total.modulus += own.modulus;
        total.phase = (mc_real)(p == c ? 1 : -1) * (total.phase * own.phase);
        if (MC_RANK == 0) w->pivots[c] = p;
        mc_value *top = matrix + c * pitch, *chosen = matrix + p * pitch;
        MC_EACH_SHARED (j, n) {
            const mc_value entry = j == c ? scale : scale * chosen[j];
            chosen[j] = top[j];
            top[j] = entry;
        }
        for (int i = inverts ? 0 : c; i < n; i++) {
            const mc_value factor = factors[i == p ? c : i];
            if (i != c) mc_subtract_row(matrix + i * pitch, factor, top, n);
        }
        mc_sync();
    }
    if (!inverts) return total;
    MC_EACH_SHARED (i, n)
        for (int c = n - 1; c >= 0; c--)
            mc_swap_values(&matrix[i * pitch + c], &matrix[i * pitch + w->pivots[c]]);
    mc_sync();
    MC_EACH_SHARED (i, n)
        for (int j = 0; j < i; j++) mc_swap_values(&matrix[i * pitch + j], &matrix[j * pitch + i]);
    mc_sync();
    return total;
}
