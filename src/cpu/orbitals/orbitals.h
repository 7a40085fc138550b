/* The orbitals of one determinant. A family is a file that fills this struct.
 * A row holds one real for each orbital, or two for a complex wave function, and is padded with
 * finite numbers; so a family is compiled for each precision, not for each kind. */
#pragma once
#include "cpu/point_batch.h"
#include "orbitals/spinor.h"

enum { MC_ORBITAL_ROWS = 5 }; /* the value, three components of the gradient, the Laplacian */

/* Asks for Re[phi(r) . y] at each point, where y is the vector of the point's electron. */
typedef struct {
    int count;
    const mc_trial_point *points; /* an electron's points are adjacent */
    const mc_real *vectors;       /* [electron - first_electron][stride], padded with zeros */
    int first_electron;
    int *order;      /* [count] scratch */
    mc_real *ratios; /* [count] */
    /* If the set is that of spinors' components: [count], for u(r) . y and d(r) . y in place of
     * the ratios. Then y is complex, with one entry a spinor. */
    mc_real (*components)[MC_SPINOR_REALS];
} mc_ratio_request;

typedef struct mc_cpu_orbitals mc_cpu_orbitals;
struct mc_cpu_orbitals {
    int count, parts;
    int stride; /* reals in a row */

    const void *tables;
    size_t table_bytes, scratch_bytes;
    /* rows is [MC_ORBITAL_ROWS][stride]. Each thread has its own aligned scratch. */
    void (*evaluate)(const mc_cpu_orbitals *set, const double r[3], mc_real *rows, void *scratch);
    void (*ratios)(const mc_cpu_orbitals *set, const mc_ratio_request *request, void *scratch);
    /* Adds weights[p] times the values at each point to a row. NULL if `evaluate` is as quick. */
    void (*add_values)(const mc_cpu_orbitals *set, int count, const mc_trial_point *points,
                       const mc_real *weights, mc_real *row, void *scratch);
};

/* Each family fills the fields from `tables` on. */
mc_status mc_cpu_plane_waves_build(mc_cpu_orbitals *set, const mc_plane_waves *source,
                                   mc_arena *arena, mc_error *err)
    MC_VARIANT(mc_cpu_plane_waves_build);
mc_status mc_cpu_spline_build(mc_cpu_orbitals *set, const mc_spline *source, mc_arena *arena,
                              mc_error *err) MC_VARIANT(mc_cpu_spline_build);
mc_status mc_cpu_lcao_build(mc_cpu_orbitals *set, const mc_lcao *source, int source_count,
                            mc_arena *arena, mc_error *err) MC_VARIANT(mc_cpu_lcao_build);
mc_status mc_cpu_periodic_lcao_build(mc_cpu_orbitals *set, const mc_orbitals *orbitals,
                                     mc_arena *arena, mc_error *err)
    MC_VARIANT(mc_cpu_periodic_lcao_build);

/* Takes the first `count` orbitals of the source, which must outlive the set. */
MC_INLINE mc_status mc_cpu_orbitals_build(mc_cpu_orbitals *set, const mc_orbitals *source,
                                          int count, int parts, mc_arena *arena, mc_error *err)
{
    *set = (mc_cpu_orbitals){.count = count, .parts = parts, .stride = mc_padded(count * parts)};
    switch (source->family) {
    case MC_PLANE_WAVES: return mc_cpu_plane_waves_build(set, &source->plane_waves, arena, err);
    case MC_SPLINE: return mc_cpu_spline_build(set, &source->spline, arena, err);
    case MC_LCAO:
        if (mc_lcao_is_periodic(&source->lcao))
            return mc_cpu_periodic_lcao_build(set, source, arena, err);
        return mc_cpu_lcao_build(set, &source->lcao, source->count, arena, err);
    }
    return mc_fail(err, MC_BAD_INPUT, "the CPU back end lacks this family of orbitals");
}

MC_INLINE const mc_real *mc_vector_of_point(const mc_cpu_orbitals *set,
                                            const mc_ratio_request *request, int point)
{
    const ptrdiff_t row = request->points[point].electron - request->first_electron;
    return request->vectors +
           row * (request->components ? mc_padded(set->count * set->parts / 2) : set->stride);
}

/* Re[row . y] */
MC_INLINE mc_real mc_real_product(const mc_cpu_orbitals *set, const mc_real *row, const mc_real *y)
{
    mc_vector sum = {0};
    for (int j = 0; j < set->count * set->parts; j += MC_LANES)
        sum += mc_load(row + j) * mc_load(y + j);
    return mc_sum_lanes(set->parts == 2 ? sum * mc_alternate(1, -1) : sum);
}
