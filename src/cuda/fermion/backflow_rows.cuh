/* The orbitals that backflow/moves.h asks of a back end. A thread, or a few, take one point. */
#pragma once
#include "cuda/fermion/backflow_plan.cuh"
#include "cuda/fermion/backflow_team.cuh"

/* Of a table in global memory that no kernel writes. */
template <class T>
MC_SHARED_INLINE T mc_read_constant(const T *address)
{
#ifdef __CUDA_ARCH__
    static_assert(alignof(T) >= sizeof(uint4));
    uint4 pieces[sizeof(T) / sizeof(uint4)];
    for (uint4 &own : pieces)
        own = __ldg(reinterpret_cast<const uint4 *>(address) + (&own - pieces));
    T found;
    memcpy(&found, pieces, sizeof found);
    return found;
#else
    return *address;
#endif
}

/* The rows that are wanted of a spin's orbitals: with `order` 0 their values, which go into `rows`,
 * and with 1 their gradients' products with `vectors`. */
struct MC_NAME(mc_row_task) {
    mc_row_list list;
    mc_value *rows;
    const mc_value *vectors;
    bool packed;
    mc_value (*slopes)[3];
};
using mc_row_task = MC_NAME(mc_row_task);

/* x times y, where x is the real or the imaginary part of an orbital. */
MC_SHARED_INLINE mc_value mc_entry_times(int entry, mc_real x, mc_value y)
{
    mc_real parts[2] = {entry % MC_PARTS ? 0 : x, entry % MC_PARTS ? x : 0};
    mc_value z;
    memcpy(&z, parts, sizeof z);
    return z * y;
}

/* A wave's cosine and sine are neighbours in a row, after the constant of a real one. The point is
 * brought into the cell, and the phase that this takes off is the same for all waves. */
template <int order>
MC_SHARED void mc_plane_wave_rows(const mc_backflow_work *w, int spin, mc_row_task task)
{
    const auto &own = w->tables.spins[spin];
    const mc_cell *cell = w->tables.cell;
    const mc_jet_tables *set = &w->tables.orbitals[spin];
    const int reals = MC_PARTS * own.count, first = own.first, pitch = own.pitch;
    const mc_four *waves = reinterpret_cast<const mc_four *>(set->coefficients);
    MC_EACH_SHARED (a, task.list.count) {
        const int row = mc_row_number(task.list, a);
        const mc_place point = mc_place_of(w->points[first + row]);
        double cells[3], shift[3];
        mc_real x[3];
        MC_UNROLLED_FOR (c, 3) cells[c] = rint(mc_times_column(point.at, cell->basis_inverse, c));
        MC_UNROLLED_FOR (c, 3) {
            shift[c] = mc_times_column(cells, cell->basis, c);
            x[c] = (mc_real)(point.at[c] - shift[c]);
        }
        const mc_real common =
            MC_PARTS == 1 ? 0 : (mc_real)mc_wave_turns(set->set.plane_waves.k[0], shift, 0);
        const auto wave_at = [&](int entry, mc_real *sine, mc_real *cosine) {
            const mc_four k = mc_read_constant(waves + entry / MC_PARTS);
            const mc_real turns = common + mc_dot(k.at, x);
            mc_sincos_turns(turns - mc_nearest_integer(turns), sine, cosine);
            return k;
        };
        if constexpr (order == 0) {
            mc_with_address(reinterpret_cast<mc_real *>(task.rows + a * pitch), [&](mc_real *out) {
                out[0] = 1; /* a last sine may fall in the padding, which makes the pitch odd */
#pragma unroll 4
                for (int entry = 2 - MC_PARTS; entry < reals; entry += 2) {
                    mc_real sine, cosine;
                    wave_at(entry, &sine, &cosine);
                    out[entry] = cosine;
                    out[entry + 1] = sine;
                }
            });
        } else {
            mc_value sums[3] = {};
            mc_with_address(task.vectors + (task.packed ? a : row) * pitch, [&](const mc_value *y) {
#pragma unroll 4
                for (int entry = 2 - MC_PARTS; entry < reals; entry += 2) {
                    mc_real sine, cosine;
                    const mc_four k = wave_at(entry, &sine, &cosine);
                    const mc_value slope = mc_entry_times(0, -sine, y[entry / MC_PARTS]) +
                                           mc_entry_times(1, cosine,
                                                          MC_PARTS == 2 || entry + 1 < reals
                                                              ? y[(entry + 1) / MC_PARTS]
                                                              : mc_value{});
                    MC_UNROLLED_FOR (c, 3) sums[c] += k.at[c] * slope;
                }
            });
            MC_UNROLLED_FOR (c, 3) task.slopes[first + row][c] = (mc_real)(2 * MC_PI) * sums[c];
        }
    }
}

/* A few lanes of a warp take one point. Lanes that are not active repeat the last point. */
struct mc_point_share {
    int a; /* the point */
    int lane, lanes;
    int apart; /* its lanes' numbers differ by multiples of this */
    bool active;

    __forceinline__ __device__ bool stores() const
    {
        return active && lane == 0;
    }

    template <class T, int count>
    __forceinline__ __device__ void add_up(T (&values)[count]) const
    {
        MC_ROLLED
        for (int mask = apart; mask < apart * lanes; mask *= 2)
            MC_UNROLLED_FOR (k, count) values[k] = values[k] + mc_exchange(values[k], mask);
    }

    template <class T>
    __forceinline__ __device__ void store_slope(T (&shares)[3], T *slope) const
    {
        add_up(shares);
        if (stores())
            MC_UNROLLED_FOR (c, 3) slope[c] = shares[c];
    }
};

/* Calls visit(share) in whole warps, for `count` points. A point's lanes are `adjacent` or far
 * apart. */
template <class Visit>
MC_SHARED_INLINE void mc_share_points(int count, int lanes, bool adjacent, Visit visit)
{
    const int bits = __ffs(lanes) - 1, points = MC_WARP >> bits, lane = MC_RANK % MC_WARP;
    const int own = adjacent ? lane >> bits : lane & (points - 1);
    const int part = adjacent ? lane & (lanes - 1) : lane * lanes / MC_WARP;
    MC_ROLLED
    for (int first = MC_RANK / MC_WARP * points; first < count; first += MC_THREADS >> bits) {
        const bool active = first + own < count;
        visit(mc_point_share{active ? first + own : count - 1, part, lanes, adjacent ? 1 : points,
                             active});
    }
}

/* A point's lanes share its shells. The cache serves eight adjacent lanes at once only if they
 * read one line, so those take the same shell. */
template <class Visit>
MC_SHARED_INLINE void mc_share_shells(int count, Visit visit)
{
    const int lanes = mc_lanes_for(MC_THREADS, count);
    mc_share_points(count, mc_clamp(lanes, 1, count > 4 ? 4 : 8), false, visit);
}

/* Of any basis: periodic, complex or with cusps. */
template <int order>
MC_SHARED void mc_lcao_rows(const mc_backflow_work *w, int spin, mc_row_task task)
{
    constexpr int WIDTH = order == 0 ? MC_WIDEST_JET_GROUP : MC_WIDEST_JET_GROUP / 2;
    const mc_jet_tables *set = &w->tables.orbitals[spin];
    const int first = w->tables.spins[spin].first, pitch = w->tables.spins[spin].pitch;
    const int reals = set->reals;
    mc_share_shells(task.list.count, [&](mc_point_share share) {
        const int a = share.a, row = mc_row_number(task.list, a);
        const mc_place x = mc_place_of(w->points[first + row]);
        mc_value sums[3] = {};
        MC_ROLLED
        for (int column = 0; column < reals; column += WIDTH) {
            mc_real out[WIDTH][MC_JET_MOST];
            mc_lcao_jets(set, order, WIDTH, x.at, column, share.lane, share.lanes, out);
            MC_UNROLLED_FOR (k, WIDTH) {
                const int entry = column + k;
                if (entry >= reals) continue;
                if constexpr (order == 0) {
                    mc_real value[1] = {out[k][0]};
                    share.add_up(value);
                    if (share.stores())
                        reinterpret_cast<mc_real *>(task.rows + a * pitch)[entry] = value[0];
                } else {
                    const mc_value y =
                        task.vectors[(task.packed ? a : row) * pitch + entry / MC_PARTS];
                    MC_UNROLLED_FOR (c, 3) sums[c] += mc_entry_times(entry, out[k][1 + c], y);
                }
            }
        }
        if constexpr (order == 1) share.store_slope(sums, task.slopes[first + row]);
    });
}

/* With no loop for a small n, since nvcc leaves mc_power's rolled inside a rolled loop. */
MC_SHARED_INLINE mc_real mc_small_power(mc_real x, int n)
{
    return n > 3 ? mc_power(x, n) : (n > 0 ? x : 1) * (n > 1 ? x : 1) * (n > 2 ? x : 1);
}

/* A lane's share of WIDTH orbitals of a molecule at one point. With order 0 it adds their values to
 * `own`. With order 1 that holds y, which is folded into each function, and it adds to `slope`. */
template <int order, int WIDTH>
MC_SHARED_INLINE void mc_add_molecular_shell(const mc_lcao_set &set, const mc_lcao_set::shell &s,
                                             const mc_real point[3], const mc_four *rows, int fours,
                                             mc_real (&own)[WIDTH], mc_real (&slope)[3])
{
    mc_real d[3], r2, polynomial = 0, gradient[3] = {};
    if (!mc_lcao_set::reaches(s, point, d, &r2)) return;
    const mc_shell_radial radial = set.radial(s, r2);
    rows += (unsigned)(s.first_function * fours);
    mc_lcao_set::for_each_monomial(s.l, [&](int m, int a, int b, int c) {
        const auto lowered = [&](int axis) {
            return mc_small_power(d[0], a - (axis == 0)) * mc_small_power(d[1], b - (axis == 1)) *
                   mc_small_power(d[2], c - (axis == 2));
        };
        const mc_real monomial = lowered(-1);
        mc_real folded = 0;
        MC_UNROLLED_FOR (group, WIDTH / 4) {
            const mc_four four = mc_read_constant(rows + m * fours + group);
            MC_UNROLLED_FOR (k, 4) {
                if (order == 0) own[4 * group + k] += radial.value * monomial * four.at[k];
                if (order == 1) folded += own[4 * group + k] * four.at[k];
            }
        }
        const int powers[3] = {a, b, c};
        polynomial += folded * monomial;
        MC_UNROLLED_FOR (k, 3)
            if (order == 1 && powers[k] > 0)
                gradient[k] += folded * (mc_real)powers[k] * lowered(k);
    });
    MC_UNROLLED_FOR (k, 3)
        if (order == 1)
            slope[k] += radial.value * gradient[k] + radial.slope_over_r * polynomial * d[k];
}

MC_SHARED_INLINE const mc_lcao_set &mc_molecular_set(const mc_backflow_work *w, int spin)
{
    return static_cast<const mc_device_backflow *>(w->own)->molecular[spin];
}

template <int order, int WIDTH>
MC_SHARED void mc_molecular_rows(const mc_backflow_work *w, int spin, mc_row_task task)
{
    const mc_lcao_set set = mc_molecular_set(w, spin);
    const mc_jet_tables *tables = &w->tables.orbitals[spin];
    const mc_four *rows = reinterpret_cast<const mc_four *>(tables->coefficients);
    const int first = w->tables.spins[spin].first, pitch = w->tables.spins[spin].pitch;
    const int n = tables->reals, fours = tables->pitch / 4;
    mc_share_shells(task.list.count, [&](mc_point_share share) {
        const int a = share.a, row = mc_row_number(task.list, a);
        mc_real point[3], slope[3] = {};
        set.relative(w->points[first + row], point);
        MC_ROLLED
        for (int column = 0; column < n; column += WIDTH) {
            mc_real own[WIDTH] = {};
            MC_UNROLLED_FOR (k, WIDTH)
                if (order == 1 && column + k < n)
                    own[k] =
                        mc_real_part(task.vectors[(task.packed ? a : row) * pitch + column + k]);
            MC_ROLLED
            for (int s = share.lane; s < set.shell_count; s += share.lanes)
                mc_add_molecular_shell<order>(set, mc_read_constant(set.shells + s), point,
                                              rows + column / 4, fours, own, slope);
            if constexpr (order == 0) {
                share.add_up(own);
                MC_UNROLLED_FOR (k, WIDTH)
                    if (share.stores() && column + k < n)
                        task.rows[a * pitch + column + k] = mc_value_of(own[k]);
            }
        }
        mc_value shares[3] = {mc_value_of(slope[0]), mc_value_of(slope[1]), mc_value_of(slope[2])};
        if constexpr (order == 1) share.store_slope(shares, task.slopes[first + row]);
    });
}

/* As mc_interpolate_jets, for a table of T and an order up to 1, with many loads in flight. */
template <int order, class T>
MC_SHARED_INLINE void mc_interpolate_planes(const mc_spline *spline, const mc_spline_point &point,
                                            int first, mc_real (*out)[MC_JET_MOST])
{
    using four = mc_vector<T, 4>;
    const unsigned next = (unsigned)spline->stride / 4, line = (spline->mesh[2] + 3) * next;
    const size_t plane = (size_t)(spline->mesh[1] + 3) * line;
    const four *corner = static_cast<const four *>(spline->table) + (point.row * next + first / 4);
    mc_real weights[3][4][4];
    MC_UNROLLED_FOR (a, 3) mc_spline_jet_weights((mc_real)point.t[a], weights[a]);
    mc_clear_jets(order, MC_JET_GROUP, out);
    MC_ROLLED
    for (int x = 0; x < 4; x++, corner += plane) {
        mc_real f[4] = {}, fy[4] = {}, fz[4] = {};
        four c[4][4];
        MC_UNROLLED_FOR (k, 16)
            c[k / 4][k % 4] = mc_read_constant(corner + (k / 4 * line + k % 4 * next));
        MC_UNROLLED_FOR (y, 4)
            MC_UNROLLED_FOR (j, 4) {
                mc_real along[2] = {};
                MC_UNROLLED_FOR (z, 4)
                    MC_UNROLLED_FOR (r, 2) along[r] += weights[2][r][z] * (mc_real)c[y][z].at[j];
                f[j] += weights[1][0][y] * along[0];
                fy[j] += weights[1][1][y] * along[0];
                fz[j] += weights[1][0][y] * along[1];
            }
        const mc_real value = (mc_real)point.sign * mc_pick(weights[0][0], x),
                      slope = (mc_real)point.sign * mc_pick(weights[0][1], x);
        MC_UNROLLED_FOR (j, 4) {
            const mc_real jet[4] = {value * f[j], slope * f[j], value * fy[j], value * fz[j]};
            MC_UNROLLED_FOR (k, 1 + 3 * order) out[j][k] += jet[k];
        }
    }
}

/* A thread takes four columns at one point. Values alone are packed, and with the gradients they go
 * to the electron's own four rows. */
template <int order, class T>
MC_SHARED void mc_rows_of_table(const mc_backflow_work *w, int spin, mc_row_list list,
                                mc_value *rows)
{
    const mc_jet_tables *set = &w->tables.orbitals[spin];
    const mc_spline *spline = &set->set.spline;
    const int first = w->tables.spins[spin].first, pitch = w->tables.spins[spin].pitch;
    const int groups = mc_divide_up(mc_jet_columns(set), MC_JET_GROUP);
    MC_ROLLED
    MC_EACH_SHARED (at, list.count * groups) {
        const int a = at / groups, column = MC_JET_GROUP * (at - a * groups);
        const int row = mc_row_number(list, a);
        const mc_spline_point point = mc_spline_locate(spline, w->points[first + row]);
        mc_real out[MC_JET_GROUP][MC_JET_MOST];
        mc_interpolate_planes<order, T>(spline, point, column, out);
        mc_complete_spline_jets(spline, order, point.s, column, out);
        int entries[MC_JET_GROUP];
        MC_UNROLLED_FOR (j, MC_JET_GROUP)
            entries[j] = mc_spline_entry(spline, column + j, set->reals);
        mc_real *own = reinterpret_cast<mc_real *>(rows + (order == 0 ? a : 4 * row) * pitch);
        MC_UNROLLED_FOR (j, MC_JET_GROUP)
            MC_UNROLLED_FOR (k, 1 + 3 * order)
                if (entries[j] >= 0) own[k * MC_PARTS * pitch + entries[j]] = out[j][k];
    }
}

template <int order>
MC_SHARED_INLINE void mc_evaluate_splines(const mc_backflow_work *w, int spin, mc_row_list list,
                                          mc_value *rows)
{
    if (w->tables.orbitals[spin].set.spline.single)
        mc_rows_of_table<order, float>(w, spin, list, rows);
    else
        mc_rows_of_table<order, double>(w, spin, list, rows);
}

/* Brings the kept rows of the listed electrons to their points. */
MC_SHARED void mc_renew_kept_rows(const mc_backflow_work *w, int spin, mc_row_list list)
{
    const int first = w->tables.spins[spin].first;
    int count = 0;
    for (int a = MC_RANK; a - MC_RANK < list.count; a += MC_THREADS) {
        const int row = a < list.count ? mc_row_number(list, a) : -1;
        bool differs = false;
        for (int c = 0; c < 3 && row >= 0; c++) {
            differs |= w->kept_points[first + row][c] != w->points[first + row][c];
            w->kept_points[first + row][c] = w->points[first + row][c];
        }
        const int place = mc_take_place(differs, &count);
        if (differs) w->outdated[place] = row;
    }
    if (count == 0) return;
    mc_sync();
    mc_evaluate_splines<1>(w, spin, {w->outdated, count}, w->spins[spin].kept_rows);
    mc_sync();
}

/* Reading the table costs most, so a walker's own team reads it once for each new point. */
template <int order>
MC_SHARED void mc_kept_rows(const mc_backflow_work *w, int spin, mc_row_task task)
{
    constexpr int LANES = 8;
    const int n = w->tables.spins[spin].count, pitch = w->tables.spins[spin].pitch;
    mc_renew_kept_rows(w, spin, task.list);
    mc_share_points(task.list.count, LANES, true, [&](mc_point_share share) {
        const int a = share.a, lane = share.lane, row = mc_row_number(task.list, a);
        const mc_value *__restrict__ kept = w->spins[spin].kept_rows + 4 * row * pitch;
        if constexpr (order == 0) {
            mc_value *__restrict__ out = task.rows + a * pitch;
#pragma unroll 4
            for (int j = share.active ? lane : n; j < n; j += LANES) out[j] = kept[j];
        } else {
            const mc_value *y = task.vectors + (task.packed ? a : row) * pitch;
            mc_value sums[3] = {};
#pragma unroll 4
            for (int j = lane; j < n; j += LANES)
                MC_UNROLLED_FOR (c, 3) sums[c] += kept[(1 + c) * pitch + j] * y[j];
            share.store_slope(sums, task.slopes[w->tables.spins[spin].first + row]);
        }
    });
}

template <int order>
MC_SHARED_INLINE void mc_basis_rows(const mc_backflow_work *w, int spin, const mc_row_task &task)
{
    constexpr int WIDE = MC_WIDEST_JET_GROUP;
    if constexpr (MC_PARTS == 1)
        if (mc_molecular_set(w, spin).shell_count > 0)
            return w->tables.spins[spin].count > WIDE / 2
                       ? mc_molecular_rows<order, WIDE>(w, spin, task)
                       : mc_molecular_rows<order, WIDE / 2>(w, spin, task);
    mc_lcao_rows<order>(w, spin, task);
}

template <int order>
MC_SHARED_INLINE void mc_make_rows(const mc_backflow_work *w, int spin, const mc_row_task &task)
{
    if (task.list.count == 0) return;
    switch (w->tables.has_waves ? MC_PLANE_WAVES : w->tables.orbitals[spin].set.family) {
    case MC_PLANE_WAVES: mc_plane_wave_rows<order>(w, spin, task); break;
    case MC_LCAO: mc_basis_rows<order>(w, spin, task); break;
    case MC_SPLINE:
        if constexpr (MC_TEAM_IS_WARP && order == 0)
            mc_evaluate_splines<0>(w, spin, task.list, task.rows);
        else
            mc_kept_rows<order>(w, spin, task);
    }
    mc_sync();
}

MC_SHARED void mc_backflow_values(const mc_backflow_work *w, int spin, mc_row_list list,
                                  mc_value *rows)
{
    mc_make_rows<0>(w, spin, {list, rows, nullptr, false, nullptr});
}

MC_SHARED void mc_backflow_gradients(const mc_backflow_work *w, int spin, mc_row_list list,
                                     const mc_value *vectors, bool packed, mc_value (*slopes)[3])
{
    mc_make_rows<1>(w, spin, {list, nullptr, vectors, packed, slopes});
}
