/* The derivatives of ln D and of the local energy by backflow's coefficients, in reverse mode: they
 * are found by each x_i and each block of backflow/kinetic.h, and the links take them on to the
 * coefficients. So the cost hardly depends on how many those are.
 * With w_l = 1 / m_l and V_l = w_l grad_l ln Psi, the kinetic energy has
 *     dT / d lap_l x_i = -w_l g_i / 2,    dT / dM_il = -w_l Z_il - g_i V_l^T
 *     dT / dx_m = -H_m u_m - G_mm : grad grad grad phi(x_m) . y_m / 2
 *                 + sum_a grad d_a phi(x_m) . z_m^a
 *                 + sum_k F_mk (F_km . u_k - sum_i P_ik . F_im + h_k . y_m / 2)
 *     u_i = sum_l (w_l lap_l x_i / 2 + M_il V_l),    G_ik = sum_l w_l M_il M_kl^T,
 *     P_ik = G_ik F_ki,    z_m = sum_k P_mk y_k,    h_k = G_kk : grad grad phi(x_k)
 * A non-local term v_q adds v_q (O(R_q) - O(R)), where O = sum_i g_i . dx_i / dc. Only the links of
 * the electron that is moved differ between the two, so the rest wait for one last pass. */
#pragma once
#include "backflow/kinetic.h"

MC_SHARED_INLINE mc_link_sums mc_own_sums(const mc_backflow_work *w)
{
    const mc_link_sums sums = {w->sums + MC_RANK, MC_THREADS};
    return sums;
}

/* Adds up the threads' sums, as derivatives of the energy or of ln D, and clears them. */
MC_SHARED void mc_collect_sums(const mc_backflow_work *w, bool of_energy)
{
    mc_sync();
    MC_EACH_SHARED (c, w->tables.links.form.coefficient_count) {
        mc_real *shares = w->sums + (ptrdiff_t)c * MC_THREADS;
        double total = 0;
        for (int thread = 0; thread < MC_THREADS; thread++) {
            total += shares[thread];
            shares[thread] = 0;
        }
        *(of_energy ? &w->totals[c].e : &w->totals[c].o) = total;
    }
    mc_sync();
}

/* Takes the same derivatives through the links of a site with its ions, or a share of them. */
MC_SHARED_INLINE void mc_differentiate_ion_links(const mc_backflow_work *w, int site,
                                                 const mc_link *by)
{
    const mc_near_ions near = mc_ions_near(w, site);
    MC_EACH_SHARED (n, near.count)
        mc_differentiate_ion_link(&w->tables.links, w->coordinates[site], near.ions[n], by,
                                  mc_own_sums(w));
}

/* The same through all the links of electron i. */
MC_SHARED void mc_differentiate_links(const mc_backflow_work *w, int i, const mc_link *by)
{
    mc_differentiate_ion_links(w, i, by);
    MC_EACH_SHARED (j, w->tables.electrons) {
        mc_linked_pair pair;
        if (mc_find_pair(w, i, i, j, &pair))
            mc_differentiate_pair_link(&w->tables.links, pair, by, mc_own_sums(w));
    }
}

/* For a scalar that has the derivative Re(factor g) by x. */
MC_INLINE mc_link mc_by_shift(mc_value factor, const mc_value g[3], mc_four offset)
{
    mc_link by = mc_no_link();
    MC_UNROLLED_FOR (a, 3) by.shift[a] = offset.at[3] * mc_real_part(factor * g[a]);
    return by;
}

/* Electron l's part in u, G and P, and the derivatives by its blocks. */
MC_SHARED void mc_differentiate_column(mc_backflow_work *w, int l)
{
    const mc_real weight = w->tables.spins[mc_backflow_spin(&w->tables, l)].inverse_mass;
    mc_value v[4] = {mc_value_of(0), mc_value_of(0), mc_value_of(0), mc_value_of(0)};
    mc_find_column(w, l);
    MC_EACH_SHARED (e, mc_listed_count(w)) mc_add_block_slope(w, e, v);
    mc_total(v);
    MC_UNROLLED_FOR (c, 3) v[c] = weight * (v[c] + mc_value_of(w->adjoints[l].jastrow_gradient[c]));
    MC_EACH_SHARED (e, mc_listed_count(w)) {
        const int i = mc_listed_electron(w, e);
        const mc_jacobian_block m = w->blocks[e];
        const mc_real s = w->offsets[i].at[3];
        mc_electron_adjoint *own = &w->adjoints[i];
        mc_link by = mc_no_link();
        mc_value z[3][3];
        mc_apply_hessian(w, e, weight, z);
        MC_UNROLLED_FOR (a, 3) {
            const mc_value g = w->slopes[i][a];
            own->pull[a] += mc_value_of(weight * m.laplacian[a] / 2);
            by.other_laplacian[a] = -s * weight * mc_real_part(g) / 2;
            MC_UNROLLED_FOR (c, 3) {
                const mc_real by_block = -mc_real_part(weight * z[a][c] + g * v[c]);
                own->pull[a] += m.slope[a][c] * v[c];
                own->metric[a][c] += weight * mc_dot(m.slope[a], m.slope[c]);
                by.other[a][c] = s * by_block;
                if (i == l) own->by_block[a][c] = by_block;
            }
        }
        mc_linked_pair pair;
        if (mc_find_pair(w, l, l, i, &pair))
            mc_differentiate_pair_link(&w->tables.links, mc_reverse_pair(&pair), &by,
                                       mc_own_sums(w));
    }
}

/* dT / dx for one spin. */
MC_SHARED void mc_differentiate_by_points(const mc_backflow_work *w, int spin)
{
    const int n = w->tables.spins[spin].count, first = w->tables.spins[spin].first;
    const ptrdiff_t pitch = w->tables.spins[spin].pitch, plane = mc_plane_size(w, spin);
    const mc_value *y = w->spins[spin].inverse, *f = w->spins[spin].overlaps,
                   *p = w->spins[spin].adjoints;
    mc_value *z = w->rows, *h = z + 3 * plane, *brackets = h + plane;
    mc_electron_adjoint *adjoints = w->adjoints + first;
    mc_sync();
    for (int row = 0; row < 3 * n; row++)
        mc_combine_rows(z + row * pitch, false, 1, p + row * pitch, y, mc_all_rows(w, spin), n,
                        pitch);
    MC_EACH_SHARED (at, n * n) {
        const int k = at / n, j = at - k * n;
        mc_value sum = mc_value_of(0);
        MC_ROLLED_FOR (ab, 9)
            sum += adjoints[k].metric[ab / 3][ab % 3] *
                   mc_jet_row(w, spin, k, mc_jet_second(ab / 3, ab % 3))[j];
        h[k * pitch + j] = sum;
    }
    mc_sync();
    MC_EACH_SHARED (at, n * n) {
        const int k = at / n, m = at - k * n;
        mc_value sum = (mc_real)0.5 * mc_dot_rows(h + k * pitch, y + m * pitch, n);
        MC_UNROLLED_FOR (a, 3) sum += f[a * plane + k * pitch + m] * adjoints[k].pull[a];
        for (int row = 0; row < 3 * n; row++) sum -= p[row * pitch + k] * f[row * pitch + m];
        brackets[m * pitch + k] = sum;
    }
    mc_sync();
    MC_EACH_SHARED (at, 3 * n) {
        const int m = at / 3, c = at % 3;
        mc_value sum = mc_dot_rows(f + c * plane + m * pitch, brackets + m * pitch, n);
        MC_ROLLED_FOR (a, 3) {
            sum -= w->hessians[first + m][mc_jet_second(a, c) - 4] * adjoints[m].pull[a];
            sum += mc_dot_rows(mc_jet_row(w, spin, m, mc_jet_second(a, c)),
                               z + a * plane + m * pitch, n);
            MC_ROLLED_FOR (b, 3)
                sum -= adjoints[m].metric[a][b] / 2 *
                       mc_dot_rows(mc_jet_row(w, spin, m, mc_jet_third(a, b, c)), y + m * pitch, n);
        }
        adjoints[m].by_position[c] = mc_real_part(sum);
    }
    mc_sync();
}

/* The first of three steps. The caller has set each electron's jastrow_gradient. */
MC_SHARED void mc_backflow_begin_derivatives(mc_backflow_work *w)
{
    const mc_backflow_tables *t = &w->tables;
    mc_prepare_columns(w, 3);
    MC_EACH_SHARED (at, t->links.form.coefficient_count * MC_THREADS) w->sums[at] = 0;
    MC_ROLLED_FOR (spin, MC_SPINS)
        MC_EACH_SHARED (at, 3 * mc_plane_size(w, spin))
            w->spins[spin].adjoints[at] = mc_value_of(0);
    MC_EACH_SHARED (at, 3 * t->electrons) {
        mc_electron_adjoint *own = &w->adjoints[at / 3];
        own->pull[at % 3] = mc_value_of(0);
        own->by_shift[at % 3] = 0;
        MC_UNROLLED_FOR (c, 3) own->metric[at % 3][c] = 0;
    }
    if (MC_RANK == 0) w->nonlocal = mc_value_of(0);
    mc_sync();
    for (int i = 0; i < t->electrons; i++) {
        const mc_link by = mc_by_shift(mc_value_of(1), w->slopes[i], w->offsets[i]);
        mc_differentiate_links(w, i, &by);
    }
    mc_collect_sums(w, false);
    for (int l = 0; l < t->electrons; l++) mc_differentiate_column(w, l);
    MC_ROLLED_FOR (spin, MC_SPINS) mc_differentiate_by_points(w, spin);
}

/* The second, for each term v_q = weight Re D' / D that has electron i at r. */
MC_SHARED void mc_backflow_differentiate_point(mc_backflow_work *w, int i, mc_place r,
                                               mc_real weight)
{
    const int trial = w->trial_site;
    if (weight == 0) return;
    const mc_value term = weight * mc_backflow_try(w, i, r, MC_TRY_WHOLE);
    if (mc_modulus_squared(term) == 0) return;
    mc_find_trial_slopes(w);
    if (MC_RANK == 0) w->nonlocal += term;
    const mc_link by_own = mc_by_shift(term, w->trial_slopes[i], w->trial_offsets[i]);
    mc_differentiate_ion_links(w, trial, &by_own);
    MC_EACH_SHARED (j, w->tables.electrons) {
        if (j == i) continue;
        const mc_link by = mc_by_shift(term, w->trial_slopes[j], w->offsets[j]);
        MC_UNROLLED_FOR (a, 3) w->adjoints[j].by_shift[a] += by.shift[a];
        MC_ROLLED_FOR (is_old, 2) {
            mc_linked_pair pair;
            if (!mc_find_pair(w, i, is_old ? i : trial, j, &pair)) continue;
            mc_mutual_shifts both;
            MC_UNROLLED_FOR (a, 3) {
                both.own[a] = is_old ? 0 : by_own.shift[a];
                both.other[a] = is_old ? -by.shift[a] : by.shift[a];
            }
            mc_differentiate_pair_shifts(&w->tables.links, pair, both, mc_own_sums(w));
        }
    }
}

/* The third, which leaves the derivatives in `totals`. */
MC_SHARED void mc_backflow_end_derivatives(const mc_backflow_work *w)
{
    const mc_backflow_tables *t = &w->tables;
    mc_sync();
    for (int i = 0; i < t->electrons; i++) {
        const mc_electron_adjoint *own = &w->adjoints[i];
        const mc_damping s = mc_damping_at(&t->links, w->coordinates[i], mc_ions_near(w, i));
        mc_link by = mc_no_link();
        MC_UNROLLED_FOR (a, 3) {
            const mc_value g = w->slopes[i][a];
            const mc_real by_laplacian =
                -t->spins[mc_backflow_spin(t, i)].inverse_mass * mc_real_part(g) / 2;
            by.shift[a] = own->by_shift[a] +
                          s.value * (own->by_position[a] - mc_real_part(w->nonlocal * g)) +
                          mc_dot(own->by_block[a], s.gradient) + by_laplacian * s.laplacian;
            by.own_laplacian[a] = s.value * by_laplacian;
            MC_UNROLLED_FOR (c, 3)
                by.own[a][c] = s.value * own->by_block[a][c] + 2 * by_laplacian * s.gradient[c];
        }
        mc_differentiate_links(w, i, &by);
    }
    mc_collect_sums(w, true);
}
