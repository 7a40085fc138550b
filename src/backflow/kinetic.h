/* The gradients and Laplacians of backflow determinants. For electrons i and k of one spin, let
 *     F_ik = grad phi(x_i) . y_k,    g_i = F_ii,    H_i = grad grad phi(x_i) . y_i
 * The Hessian of ln D by the x has the 3 x 3 blocks K_ik = delta_ik H_i - F_ik F_ki^T. With
 * M_il = dx_i / dr_l, which is 0 unless i and l are in range, and Z_il = sum_k K_ik M_kl,
 *     grad_l ln D = sum_i M_il^T g_i,    lap_l ln D = sum_i (g_i . lap_l x_i + tr M_il^T Z_il)
 * So an electron costs the square of its neighbours, and M is never stored. */
#pragma once
#include "backflow/moves.h"

MC_INLINE ptrdiff_t mc_plane_size(const mc_backflow_work *w, int spin)
{
    return (ptrdiff_t)w->tables.spins[spin].count * w->tables.spins[spin].pitch;
}

/* One derivative of all the orbitals at a spin's electron i. */
MC_INLINE mc_value *mc_jet_row(const mc_backflow_work *w, int spin, int i, int component)
{
    return w->spins[spin].jets + component * mc_plane_size(w, spin) +
           (ptrdiff_t)i * w->tables.spins[spin].pitch;
}

MC_SHARED_INLINE void mc_find_jets(const mc_backflow_work *w, int order)
{
    MC_ROLLED_FOR (spin, MC_SPINS) {
        const mc_jet_tables *set = &w->tables.orbitals[spin];
        const int n = w->tables.spins[spin].count;
        const int groups = (mc_jet_columns(set) + MC_JET_GROUP - 1) / MC_JET_GROUP;
        const ptrdiff_t next = MC_PARTS * mc_plane_size(w, spin);
        MC_EACH_SHARED (at, n * groups) {
            const int i = at / groups, first = MC_JET_GROUP * (at - i * groups);
            mc_real out[MC_JET_GROUP][MC_JET_MOST], *row = (mc_real *)mc_jet_row(w, spin, i, 0);
            mc_orbital_jets(set, order, w->points[w->tables.spins[spin].first + i], first, out);
            MC_UNROLLED_FOR (column, MC_JET_GROUP) {
                const int entry = mc_jet_entry(set, first + column);
                if (entry < 0) continue;
                MC_UNROLLED_FOR (k, mc_jet_size(order))
                    if (k > 0) row[k * next + entry] = out[column][k];
            }
        }
    }
    mc_sync();
}

/* F, g and H. */
MC_SHARED void mc_find_overlaps(const mc_backflow_work *w, int spin)
{
    const int n = w->tables.spins[spin].count, first = w->tables.spins[spin].first;
    const ptrdiff_t pitch = w->tables.spins[spin].pitch, plane = mc_plane_size(w, spin);
    const mc_value *inverse = w->spins[spin].inverse, *jets = w->spins[spin].jets;
    mc_value *overlaps = w->spins[spin].overlaps;
    MC_EACH_SHARED (at, n * n) {
        const int i = at / n, k = at - i * n;
        mc_value f[3];
        mc_dot_three_rows(jets + plane + i * pitch, plane, inverse + k * pitch, n, f);
        MC_UNROLLED_FOR (a, 3) {
            overlaps[a * plane + i * pitch + k] = f[a];
            if (i == k) w->slopes[first + i][a] = f[a];
        }
    }
    MC_EACH_SHARED (at, 2 * n) {
        const ptrdiff_t i = at / 2, half = at % 2;
        mc_dot_three_rows(jets + (4 + 3 * half) * plane + i * pitch, plane, inverse + i * pitch, n,
                          w->hessians[first + i] + 3 * half);
    }
}

/* The blocks M_ii and lap_i x_i. */
MC_SHARED void mc_find_diagonal(const mc_backflow_work *w)
{
    const mc_link_tables *t = &w->tables.links;
    MC_EACH_SHARED (i, w->tables.electrons) {
        const mc_near_ions near = mc_ions_near(w, i);
        mc_link sum = mc_no_link();
        MC_ROLLED_FOR (n, near.count) mc_add_ion_link(t, 2, w->coordinates[i], near.ions[n], &sum);
        MC_ROLLED_FOR (j, w->tables.electrons) {
            mc_linked_pair pair;
            if (!mc_find_pair(w, i, i, j, &pair)) continue;
            const mc_link link = mc_pair_link(t, &pair);
            MC_UNROLLED_FOR (a, 3) {
                sum.own_laplacian[a] += link.own_laplacian[a];
                MC_UNROLLED_FOR (c, 3) sum.own[a][c] += link.own[a][c];
            }
        }
        const mc_damping s = mc_damping_at(t, w->coordinates[i], near);
        const mc_four xi = w->offsets[i];
        mc_jacobian_block block;
        MC_UNROLLED_FOR (a, 3) {
            block.laplacian[a] = s.value * sum.own_laplacian[a] +
                                 2 * mc_dot(sum.own[a], s.gradient) + xi.at[a] * s.laplacian;
            MC_UNROLLED_FOR (c, 3)
                block.slope[a][c] =
                    (a == c ? 1 : 0) + s.value * sum.own[a][c] + xi.at[a] * s.gradient[c];
        }
        w->diagonal[i] = block;
    }
}

/* Lists the neighbours i of electron l, with M_il and lap_l x_i. */
MC_SHARED void mc_find_column(mc_backflow_work *w, int l)
{
    mc_list_neighbours(w, l);
    MC_EACH_SHARED (e, mc_listed_count(w)) {
        const int i = mc_listed_electron(w, e);
        mc_linked_pair pair;
        if (!mc_find_pair(w, l, l, i, &pair) && i == l) {
            w->blocks[e] = w->diagonal[l];
            continue;
        }
        const mc_linked_pair back = mc_reverse_pair(&pair);
        const mc_link link = mc_pair_link(&w->tables.links, &back);
        const mc_real s = w->offsets[i].at[3];
        mc_jacobian_block block;
        MC_UNROLLED_FOR (a, 3) {
            block.laplacian[a] = s * link.other_laplacian[a];
            MC_UNROLLED_FOR (c, 3) block.slope[a][c] = s * link.other[a][c];
        }
        w->blocks[e] = block;
    }
    mc_sync();
}

/* Z_il for entry e of the column. Unless `weight` is 0, also adds weight M_il M_kl^T F_ki to P_ik.
 */
MC_SHARED_INLINE void mc_apply_hessian(const mc_backflow_work *w, int e, mc_real weight,
                                       mc_value z[3][3])
{
    const int spin = e >= w->neighbours[0].count, i = w->listed[e];
    const mc_row_list list = w->neighbours[spin];
    const mc_jacobian_block own = w->blocks[e], *blocks = w->blocks + spin * w->neighbours[0].count;
    const int pitch = w->tables.spins[spin].pitch, plane = (int)mc_plane_size(w, spin);
    const mc_value *h = w->hessians[w->tables.spins[spin].first + i], *f = w->spins[spin].overlaps;
    MC_UNROLLED_FOR (a, 3)
        MC_UNROLLED_FOR (c, 3) {
            z[a][c] = mc_value_of(0);
            MC_UNROLLED_FOR (b, 3) z[a][c] += own.slope[b][c] * h[mc_jet_second(a, b) - 4];
        }
    for (int other = 0; other < list.count; other++) {
        const int k = list.numbers[other], ik = i * pitch + k, ki = k * pitch + i;
        const mc_jacobian_block m = blocks[other];
        const mc_value back[3] = {f[ki], f[plane + ki], f[2 * plane + ki]};
        mc_value u[3];
        MC_UNROLLED_FOR (c, 3)
            u[c] = m.slope[0][c] * back[0] + m.slope[1][c] * back[1] + m.slope[2][c] * back[2];
        MC_UNROLLED_FOR (a, 3) {
            const mc_value forth = f[a * plane + ik];
            MC_UNROLLED_FOR (c, 3) z[a][c] -= forth * u[c];
            if (weight != 0)
                w->spins[spin].adjoints[a * plane + ik] +=
                    weight *
                    (own.slope[a][0] * u[0] + own.slope[a][1] * u[1] + own.slope[a][2] * u[2]);
        }
    }
}

/* Adds entry e's part of grad_l ln D to sums. */
MC_SHARED_INLINE void mc_add_block_slope(const mc_backflow_work *w, int e, mc_value *sums)
{
    const mc_value *g = w->slopes[mc_listed_electron(w, e)];
    MC_UNROLLED_FOR (a, 3)
        MC_UNROLLED_FOR (c, 3) sums[c] += w->blocks[e].slope[a][c] * g[a];
}

/* All that the columns need, with jets of this order, from the positions. */
MC_SHARED_INLINE void mc_prepare_columns(mc_backflow_work *w, int order)
{
    mc_backflow_begin(w);
    mc_find_jets(w, order);
    MC_ROLLED_FOR (spin, MC_SPINS) mc_find_overlaps(w, spin);
    mc_find_diagonal(w);
}

/* Makes the state afresh, and fills `results`. */
MC_SHARED void mc_backflow_measure(mc_backflow_work *w)
{
    mc_prepare_columns(w, 2);
    for (int l = 0; l < w->tables.electrons; l++) {
        mc_find_column(w, l);
        mc_value sums[4] = {mc_value_of(0), mc_value_of(0), mc_value_of(0), mc_value_of(0)};
        MC_EACH_SHARED (e, mc_listed_count(w)) {
            const mc_value *g = w->slopes[mc_listed_electron(w, e)];
            mc_value z[3][3];
            mc_apply_hessian(w, e, 0, z);
            mc_add_block_slope(w, e, sums);
            MC_UNROLLED_FOR (a, 3) {
                sums[3] += w->blocks[e].laplacian[a] * g[a];
                MC_UNROLLED_FOR (c, 3) sums[3] += w->blocks[e].slope[a][c] * z[a][c];
            }
        }
        mc_total(sums);
        const mc_backflow_slopes found = {{sums[0], sums[1], sums[2]},
                                          sums[3] + sums[0] * sums[0] + sums[1] * sums[1] +
                                              sums[2] * sums[2]};
        if (MC_RANK == 0) w->results[l] = found;
    }
    mc_sync();
}
