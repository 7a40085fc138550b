/* Backflow determinants when one electron moves. That changes x for the electron and for those in
 * range of either of its places: k rows of a spin's matrix. With C_ab = phi(x'_a) . y_b over them,
 *     D' / D = det C,    y'_a = sum_b C^-1_ba y_b,    y'_j = y_j - sum_a (phi(x'_a) . y_j) y'_a
 * which is Woodbury's update. If k is much of n, the whole new matrix is inverted instead. */
#pragma once
#include "backflow/work.h"

/* Each back end defines these three. The team is synchronised before and after.
 * Row a of `rows` gets the orbitals at the point of the listed electron a. */
MC_SHARED void mc_backflow_values(const mc_backflow_work *w, int spin, mc_row_list list,
                                  mc_value *rows);
/* slopes[i] = grad phi(x_i) . y for each listed electron i. If `packed`, y is row a of `vectors`,
 * and otherwise the electron's own row. */
MC_SHARED void mc_backflow_gradients(const mc_backflow_work *w, int spin, mc_row_list list,
                                     const mc_value *vectors, bool packed, mc_value (*slopes)[3]);
/* Destroys the matrix, or if it `inverts` leaves there the transpose of its inverse. */
MC_SHARED mc_polar mc_backflow_eliminate(const mc_backflow_work *w, mc_value *matrix, int order,
                                         int pitch, bool inverts);

MC_INLINE int mc_backflow_spin(const mc_backflow_tables *t, int electron)
{
    return electron >= t->spins[1].first;
}

/* A `site` is an electron's number, or the trial's site. */
MC_INLINE mc_near_ions mc_ions_near(const mc_backflow_work *w, int site)
{
    const mc_near_ions near = {w->near_ions + (ptrdiff_t)site * w->tables.links.ions,
                               w->near_counts[site]};
    return near;
}

/* Electron i at a site, with its partner j. False if they are one, or out of range. */
MC_INLINE bool mc_find_pair(const mc_backflow_work *w, int i, int site, int j, mc_linked_pair *pair)
{
    const mc_backflow_tables *t = &w->tables;
    pair->own = w->coordinates[site];
    pair->other = w->coordinates[j];
    pair->r2 = mc_link_separation(&t->links, t->links.pair_search, pair->own, pair->other, pair->d);
    pair->own_spin = mc_backflow_spin(t, i);
    pair->other_spin = mc_backflow_spin(t, j);
    pair->near = mc_ions_near(w, site);
    return j != i && pair->r2 < t->links.pair_range2;
}

/* What electron i, where it stands, adds to the xi of j; and then 1 if they are in range. */
MC_SHARED_INLINE mc_four mc_push_on(const mc_backflow_work *w, int i, int j)
{
    mc_four push = {{0, 0, 0, 0}};
    mc_linked_pair pair;
    if (!mc_find_pair(w, i, i, j, &pair)) return push;
    const mc_mutual_shifts shifts = mc_pair_shifts(&w->tables.links, &pair);
    MC_UNROLLED_FOR (a, 4) push.at[a] = a < 3 ? shifts.other[a] : 1;
    return push;
}

MC_INLINE void mc_set_point(const mc_backflow_work *w, int i, const double r[3], mc_four offset)
{
    MC_UNROLLED_FOR (a, 3) w->points[i][a] = r[a] + offset.at[3] * offset.at[a];
}

MC_INLINE mc_row_list mc_all_rows(const mc_backflow_work *w, int spin)
{
    const mc_row_list all = {NULL, w->tables.spins[spin].count};
    return all;
}

/* The electron that is entry e of the list. */
MC_INLINE int mc_listed_electron(const mc_backflow_work *w, int e)
{
    return w->listed[e] + (e < w->neighbours[0].count ? 0 : w->tables.spins[1].first);
}

MC_INLINE int mc_listed_count(const mc_backflow_work *w)
{
    return w->neighbours[0].count + w->neighbours[1].count;
}

MC_SHARED_INLINE void mc_end_list(mc_backflow_work *w, int up, int count)
{
    const mc_row_list lists[MC_SPINS] = {{w->listed, up}, {w->listed + up, count - up}};
    if (MC_RANK == 0)
        MC_UNROLLED_FOR (spin, MC_SPINS) w->neighbours[spin] = lists[spin];
    mc_sync();
}

/* Lists electron i and those in its range. */
MC_SHARED void mc_list_neighbours(mc_backflow_work *w, int i)
{
    const mc_backflow_tables *t = &w->tables;
    int count = 0, up = 0;
    mc_sync();
    MC_ROLLED_FOR (spin, MC_SPINS) {
        const int n = t->spins[spin].count, first = t->spins[spin].first;
        up = count;
        for (int row = MC_RANK; row - MC_RANK < n; row += MC_THREADS) {
            mc_linked_pair pair;
            const bool near =
                row < n && (mc_find_pair(w, i, i, first + row, &pair) || first + row == i);
            const int place = mc_take_place(near, &count);
            if (near) w->listed[place] = row;
        }
    }
    mc_end_list(w, up, count);
}

/* Makes the state from the positions. */
MC_SHARED void mc_backflow_begin(mc_backflow_work *w)
{
    const mc_backflow_tables *t = &w->tables;
    mc_sync();
    MC_EACH_SHARED (i, t->electrons) {
        const mc_four q = w->coordinates[i] = mc_coordinates_of(t->cell, w->positions[i]);
        int *near = w->near_ions + (ptrdiff_t)i * t->links.ions, count = 0;
        for (int ion = 0; ion < t->links.ions; ion++)
            if (mc_ion_is_near(&t->links, q, ion)) near[count++] = ion;
        w->near_counts[i] = count;
    }
    mc_sync();
    MC_EACH_SHARED (i, t->electrons) {
        const mc_near_ions near = mc_ions_near(w, i);
        mc_link sum = mc_no_link();
        MC_ROLLED_FOR (n, near.count)
            mc_add_ion_link(&t->links, 0, w->coordinates[i], near.ions[n], &sum);
        MC_ROLLED_FOR (j, t->electrons) {
            const mc_four push = mc_push_on(w, j, i);
            if (w->pushes) w->pushes[(ptrdiff_t)j * t->electrons + i] = push;
            MC_UNROLLED_FOR (a, 3) sum.shift[a] += push.at[a];
        }
        const mc_four offset = {{sum.shift[0], sum.shift[1], sum.shift[2],
                                 mc_damping_at(&t->links, w->coordinates[i], near).value}};
        w->offsets[i] = offset;
        mc_set_point(w, i, w->positions[i], offset);
    }
    mc_sync();
    MC_ROLLED_FOR (spin, MC_SPINS) {
        mc_spin_work *own = &w->spins[spin];
        mc_backflow_values(w, spin, mc_all_rows(w, spin), own->inverse);
        const mc_polar determinant = mc_backflow_eliminate(w, own->inverse, t->spins[spin].count,
                                                           t->spins[spin].pitch, true);
        if (MC_RANK > 0) continue;
        own->determinant = determinant;
        own->knows_slopes = false;
    }
    mc_sync();
}

MC_INLINE mc_polar mc_backflow_determinant(const mc_backflow_work *w)
{
    const mc_polar *up = &w->spins[0].determinant, *down = &w->spins[1].determinant;
    const mc_polar both = {up->modulus + down->modulus, up->phase * down->phase};
    return both;
}

/* Re grad_i ln D = sum_j (dx_j / dr_i)^T Re g_j over the listed electrons, with i at a site. */
MC_SHARED mc_four mc_chain_slopes(const mc_backflow_work *w, int i, int site,
                                  const mc_four *offsets, mc_value (*slopes)[3])
{
    const mc_link_tables *t = &w->tables.links;
    const mc_near_ions near = mc_ions_near(w, site);
    const mc_four offset = offsets[i];
    const mc_real g[3] = {mc_real_part(slopes[i][0]), mc_real_part(slopes[i][1]),
                          mc_real_part(slopes[i][2])};
    const mc_four damped = {{offset.at[3] * g[0], offset.at[3] * g[1], offset.at[3] * g[2], 0}};
    mc_real sums[4] = {0, 0, 0, 0};
    MC_EACH_SHARED (n, near.count) {
        mc_link link = mc_no_link();
        mc_add_ion_link(t, 1, w->coordinates[site], near.ions[n], &link);
        MC_UNROLLED_FOR (c, 3) sums[c] += mc_dot(link.own[c], damped.at); /* it is symmetric */
    }
    MC_EACH_SHARED (e, mc_listed_count(w)) {
        const int j = mc_listed_electron(w, e);
        mc_linked_pair pair;
        if (!mc_find_pair(w, i, site, j, &pair)) continue;
        mc_four other = {{0, 0, 0, 0}};
        MC_UNROLLED_FOR (a, 3) other.at[a] = offsets[j].at[3] * mc_real_part(slopes[j][a]);
        const mc_four pull = mc_pair_pull(t, &pair, damped, other);
        MC_UNROLLED_FOR (c, 3) sums[c] += pull.at[c];
    }
    mc_total(sums);
    const mc_damping s = mc_damping_at(t, w->coordinates[site], near);
    mc_four gradient = {{0, 0, 0, 0}};
    MC_UNROLLED_FOR (c, 3) gradient.at[c] = sums[c] + g[c] + mc_dot(g, offset.at) * s.gradient[c];
    return gradient;
}

/* Re grad_i ln D, where the electron stands. It ends any trial. */
MC_SHARED mc_four mc_backflow_gradient(mc_backflow_work *w, int i)
{
    mc_list_neighbours(w, i);
    if (!w->spins[0].knows_slopes || !w->spins[1].knows_slopes) {
        MC_EACH_SHARED (e, mc_listed_count(w)) {
            const int j = mc_listed_electron(w, e);
            mc_set_point(w, j, w->positions[j], w->offsets[j]);
        }
        mc_sync();
    }
    MC_ROLLED_FOR (spin, MC_SPINS)
        if (!w->spins[spin].knows_slopes)
            mc_backflow_gradients(w, spin, w->neighbours[spin], w->spins[spin].inverse, false,
                                  w->slopes);
    return mc_chain_slopes(w, i, i, w->offsets, w->slopes);
}

/* Puts the trial's site at r. */
MC_SHARED_INLINE void mc_place_trial(mc_backflow_work *w, int i, const double r[3])
{
    const mc_backflow_tables *t = &w->tables;
    const mc_four q = mc_coordinates_of(t->cell, r);
    int *near = w->near_ions + (ptrdiff_t)w->trial_site * t->links.ions, count = 0;
    mc_sync();
    for (int ion = MC_RANK; ion - MC_RANK < t->links.ions; ion += MC_THREADS) {
        const bool is_near = ion < t->links.ions && mc_ion_is_near(&t->links, q, ion);
        const int place = mc_take_place(is_near, &count);
        if (is_near) near[place] = ion;
    }
    if (MC_RANK == 0) {
        w->coordinates[w->trial_site] = q;
        w->near_counts[w->trial_site] = count;
        w->moved = i;
        w->trial_has_slopes = false;
        MC_UNROLLED_FOR (a, 3) w->destination[a] = r[a];
    }
    mc_sync();
}

/* Gives partner j its offset in the trial, and adds its link to the moved electron's `shift`.
 * Returns whether it is in range of either place. */
MC_SHARED_INLINE bool mc_shift_partner(const mc_backflow_work *w, int i, int j, mc_real *shift)
{
    const mc_four old =
        w->pushes ? w->pushes[(ptrdiff_t)i * w->tables.electrons + j] : mc_push_on(w, i, j);
    mc_four offset = w->offsets[j];
    MC_UNROLLED_FOR (a, 3) offset.at[a] -= old.at[a];
    mc_linked_pair pair;
    const bool is_near = mc_find_pair(w, i, w->trial_site, j, &pair);
    if (is_near) {
        const mc_mutual_shifts shifts = mc_pair_shifts(&w->tables.links, &pair);
        MC_UNROLLED_FOR (a, 3) {
            offset.at[a] += shifts.other[a];
            shift[a] += shifts.own[a];
        }
    }
    w->trial_offsets[j] = offset;
    mc_set_point(w, j, w->positions[j], offset);
    return old.at[3] != 0 || is_near || j == i;
}

/* Sets all offsets and points for electron i at r, and lists those that change. */
MC_SHARED void mc_shift_trial(mc_backflow_work *w, int i, mc_place r)
{
    const mc_backflow_tables *t = &w->tables;
    mc_place_trial(w, i, r.at);
    const mc_near_ions near = mc_ions_near(w, w->trial_site);
    const mc_four q = w->coordinates[w->trial_site];
    mc_link own = mc_no_link();
    MC_EACH_SHARED (n, near.count) mc_add_ion_link(&t->links, 0, q, near.ions[n], &own);
    mc_real sums[4] = {own.shift[0], own.shift[1], own.shift[2], 0}; /* and the changed up spins */
    int count = 0;
    for (int j = MC_RANK; j - MC_RANK < t->electrons; j += MC_THREADS) {
        const bool changes = j < t->electrons && mc_shift_partner(w, i, j, sums);
        const int place = mc_take_place(changes, &count), spin = mc_backflow_spin(t, j);
        if (changes) w->listed[place] = j - spin * t->spins[1].first;
        sums[3] += changes && spin == 0 ? 1 : 0;
    }
    mc_total(sums);
    if (MC_RANK == 0) {
        const mc_four offset = {
            {sums[0], sums[1], sums[2], mc_damping_at(&t->links, q, near).value}};
        w->trial_offsets[i] = offset;
        mc_set_point(w, i, w->destination, offset);
    }
    mc_end_list(w, (int)sums[3], count);
}

MC_INLINE mc_value *mc_new_vectors(const mc_backflow_work *w, int spin)
{
    const mc_spin_work *own = &w->spins[spin];
    return own->trial +
           (own->whole ? 0
                       : (ptrdiff_t)w->tables.spins[spin].most_rank * w->tables.spins[spin].pitch);
}

/* det C, and if it `inverts` the changed rows' new y. */
MC_SHARED mc_polar mc_try_few_rows(const mc_backflow_work *w, int spin, bool inverts)
{
    const mc_spin_work *own = &w->spins[spin];
    const mc_row_list changed = own->changed;
    const int n = w->tables.spins[spin].count, k = changed.count, small_pitch = k | 1;
    const ptrdiff_t pitch = w->tables.spins[spin].pitch;
    MC_EACH_SHARED (at, k * k) {
        const int a = at / k, b = at - a * k;
        w->small[a * small_pitch + b] =
            mc_dot_rows(own->trial + a * pitch, own->inverse + changed.numbers[b] * pitch, n);
    }
    mc_sync();
    const mc_polar ratio = mc_backflow_eliminate(w, w->small, k, small_pitch, inverts);
    if (!inverts) return ratio;
    for (ptrdiff_t a = 0; a < k; a++)
        mc_combine_rows(mc_new_vectors(w, spin) + a * pitch, false, 1, w->small + a * small_pitch,
                        own->inverse, changed, n, pitch);
    mc_sync();
    return ratio;
}

typedef enum {
    MC_TRY_RATIO,
    MC_TRY_MOVE, /* which can be accepted */
    MC_TRY_WHOLE /* likewise, with every new y */
} mc_trial_kind;

/* D' / D, were electron i at r. */
MC_SHARED mc_value mc_backflow_try(mc_backflow_work *w, int i, mc_place r, mc_trial_kind kind)
{
    const mc_backflow_tables *t = &w->tables;
    const bool inverts = kind != MC_TRY_RATIO;
    mc_polar ratio = {0, mc_value_of(1)};
    mc_shift_trial(w, i, r);
    MC_ROLLED_FOR (spin, MC_SPINS) {
        mc_spin_work *own = &w->spins[spin];
        const bool whole =
            kind == MC_TRY_WHOLE || w->neighbours[spin].count > t->spins[spin].most_rank;
        const mc_row_list changed = whole ? mc_all_rows(w, spin) : w->neighbours[spin];
        if (MC_RANK == 0) {
            own->whole = whole;
            own->changed = changed;
        }
        mc_sync();
        mc_backflow_values(w, spin, changed, own->trial);
        mc_polar found = whole ? mc_backflow_eliminate(w, own->trial, changed.count,
                                                       t->spins[spin].pitch, inverts)
                               : mc_try_few_rows(w, spin, inverts);
        const mc_polar old = own->determinant;
        if (!whole) {
            found.modulus += old.modulus;
            found.phase = found.phase * old.phase;
        }
        ratio.modulus += found.modulus - old.modulus;
        ratio.phase = ratio.phase * found.phase * mc_reciprocal(old.phase);
        if (MC_RANK == 0) own->trial_determinant = found;
    }
    mc_sync();
    return exp((mc_real)ratio.modulus) * ratio.phase;
}

MC_SHARED void mc_find_trial_slopes(mc_backflow_work *w)
{
    MC_ROLLED_FOR (spin, MC_SPINS)
        mc_backflow_gradients(w, spin, w->spins[spin].changed, mc_new_vectors(w, spin), true,
                              w->trial_slopes);
    if (MC_RANK == 0) w->trial_has_slopes = true;
    mc_sync();
}

/* Re grad_i ln D in the trial. */
MC_SHARED_INLINE mc_four mc_backflow_trial_gradient(mc_backflow_work *w)
{
    mc_find_trial_slopes(w);
    return mc_chain_slopes(w, w->moved, w->trial_site, w->trial_offsets, w->trial_slopes);
}

MC_SHARED void mc_update_inverse(const mc_backflow_work *w, int spin)
{
    const mc_spin_work *own = &w->spins[spin];
    const int n = w->tables.spins[spin].count, k = own->changed.count;
    const ptrdiff_t pitch = w->tables.spins[spin].pitch, small_pitch = k | 1;
    const mc_value *vectors = mc_new_vectors(w, spin);
    const mc_row_list packed = {NULL, k};
    MC_EACH_SHARED (at, n * k) {
        const int j = at / k, a = at - j * k;
        w->small[j * small_pitch + a] =
            mc_dot_rows(own->trial + a * pitch, own->inverse + j * pitch, n);
    }
    mc_sync();
    for (int j = 0, a = 0; j < n; j++) {
        mc_value *y = own->inverse + j * pitch;
        if (a < k && own->changed.numbers[a] == j) {
            MC_EACH_SHARED (c, n) y[c] = vectors[a * pitch + c];
            a++;
        } else {
            mc_combine_rows(y, true, -1, w->small + j * small_pitch, vectors, packed, n, pitch);
        }
    }
    mc_sync();
}

/* Makes the last trial the state, and moves its electron. */
MC_SHARED void mc_backflow_accept(mc_backflow_work *w)
{
    const mc_backflow_tables *t = &w->tables;
    const int i = w->moved;
    mc_sync();
    MC_ROLLED_FOR (spin, MC_SPINS) {
        const mc_spin_work *own = &w->spins[spin];
        const int n = t->spins[spin].count, first = t->spins[spin].first;
        if (!own->whole) {
            if (own->changed.count > 0) mc_update_inverse(w, spin);
            continue;
        }
        mc_four *to = (mc_four *)own->inverse; /* every array is padded to such pieces */
        const mc_four *from = (const mc_four *)own->trial;
        const int size = (MC_PARTS * n * t->spins[spin].pitch + 3) / 4;
        MC_EACH_SHARED (at, size) to[at] = from[at];
        MC_EACH_SHARED (j, n)
            MC_UNROLLED_FOR (a, 3) w->slopes[first + j][a] = w->trial_slopes[first + j][a];
    }
    MC_EACH_SHARED (j, t->electrons) w->offsets[j] = w->trial_offsets[j];
    const mc_near_ions near = mc_ions_near(w, w->trial_site);
    MC_EACH_SHARED (n, near.count) w->near_ions[(ptrdiff_t)i * t->links.ions + n] = near.ions[n];
    if (MC_RANK == 0) {
        w->near_counts[i] = near.count;
        w->coordinates[i] = w->coordinates[w->trial_site];
        MC_UNROLLED_FOR (a, 3) w->positions[i][a] = w->destination[a];
        MC_UNROLLED_FOR (spin, MC_SPINS) {
            mc_spin_work *own = &w->spins[spin];
            own->determinant = own->trial_determinant;
            if (own->whole || own->changed.count > 0)
                own->knows_slopes = own->whole && w->trial_has_slopes;
        }
    }
    mc_sync();
}
