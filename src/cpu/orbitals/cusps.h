/* Adds the cusp correction (orbitals/lcao/cusp.h) to what a basis has given. `source_count` is the
 * number of orbitals in `lcao`, of which the set may use fewer. */
#pragma once
#include "cpu/orbitals/orbitals.h"
#include "orbitals/lcao/cusp.h"

MC_INLINE void mc_correct_rows(const mc_cpu_orbitals *set, const mc_lcao *lcao, int source_count,
                               const double r[3], mc_real *rows)
{
    const ptrdiff_t stride = set->stride;
    mc_cusp_view at;
    for (int centre = 0; centre < lcao->centre_count; centre++) {
        if (!mc_cusps_reach(lcao, mc_lcao_is_periodic(lcao), centre, r, &at)) continue;
        for (int j = 0; j < set->count; j++) {
            double change[3];
            mc_cusp_difference(lcao, source_count, centre, j, at.distance, change);
            mc_real *entry = rows + (ptrdiff_t)j * set->parts;
            entry[0] += (mc_real)(at.sign * change[0]);
            for (int a = 0; a < 3; a++)
                entry[(1 + a) * stride] += (mc_real)(at.sign * change[1] * at.d[a]);
            entry[4 * stride] += (mc_real)(at.sign * (change[2] + 2 * change[1]));
        }
    }
}

/* To a row that holds `weight` times the values at r. */
MC_INLINE void mc_correct_values(const mc_cpu_orbitals *set, const mc_lcao *lcao, int source_count,
                                 const double r[3], double weight, mc_real *row)
{
    mc_cusp_view at;
    for (int centre = 0; centre < lcao->centre_count; centre++) {
        if (!mc_cusps_reach(lcao, mc_lcao_is_periodic(lcao), centre, r, &at)) continue;
        for (int j = 0; j < set->count; j++) {
            double change[3];
            mc_cusp_difference(lcao, source_count, centre, j, at.distance, change);
            row[(ptrdiff_t)j * set->parts] += (mc_real)(weight * at.sign * change[0]);
        }
    }
}

MC_INLINE void mc_correct_ratios(const mc_cpu_orbitals *set, const mc_lcao *lcao, int source_count,
                                 const mc_ratio_request *request)
{
    mc_cusp_view at;
    for (int p = 0; p < request->count; p++)
        for (int centre = 0; centre < lcao->centre_count; centre++) {
            if (!mc_cusps_reach(lcao, mc_lcao_is_periodic(lcao), centre, request->points[p].r, &at))
                continue;
            const mc_real *y = mc_vector_of_point(set, request, p);
            for (int j = 0; j < set->count; j++) {
                double change[3];
                mc_cusp_difference(lcao, source_count, centre, j, at.distance, change);
                request->ratios[p] += (mc_real)(at.sign * change[0]) * y[(ptrdiff_t)j * set->parts];
            }
        }
}
