/* What backflow/moves.h asks of a back end. A thread, or a few, take one point's orbitals, and a
 * small matrix is inverted in the registers of a warp. */
#pragma once
#include "backflow/elimination.h"
#include "backflow/moves.h"
#include "cuda/crowd.cuh"

#include <type_traits>

/* It follows the team's exchange in shared memory, and the fast arrays follow it. */
struct alignas(32) MC_NAME(mc_backflow_desk) {
    alignas(32) mc_value pivot_rows[2][MC_WARP];
    int pivots[MC_WARP];
    mc_polar determinant;
    mc_backflow_work work;
};
using mc_backflow_desk = MC_NAME(mc_backflow_desk);

MC_SHARED_INLINE mc_backflow_desk &mc_desk()
{
    return *mc_shared_at<mc_backflow_desk>((size_t)(MC_THREADS / MC_WARP) *
                                           mc_team::EXCHANGE_BYTES);
}

MC_SHARED_INLINE mc_backflow_work *mc_open_work(const mc_crowd &crowd, int walker,
                                                mc_work_purpose purpose)
{
    mc_backflow_desk &desk = mc_desk();
    if (MC_RANK == 0) {
        const mc_backflow_scratch &plan = crowd.scratch.backflow;
        mc_work_memory memory = {reinterpret_cast<char *>(&desk + 1),
                                 crowd.work<char>(walker, plan.slow),
                                 plan.fast_bytes[purpose == MC_FOR_MOVES    ? 0
                                                 : purpose == MC_FOR_ENERGY ? 1
                                                                            : 2],
                                 0, 0};
        mc_lay_out_work(static_cast<const mc_backflow_tables *>(crowd.model.backflow), purpose,
                        MC_THREADS, &memory, &desk.work);
        desk.work.positions = reinterpret_cast<double(*)[3]>(crowd.position(walker, 0));
    }
    mc_sync();
    return &desk.work;
}

/* Calls use(pointer), with one that is known to be on chip if it is, for quicker instructions. */
template <class T, class Use>
MC_SHARED_INLINE void mc_with_address(T *pointer, Use use)
{
#ifdef __CUDA_ARCH__
    if (__isShared(pointer))
        return use(mc_shared_at<T>(__cvta_generic_to_shared(pointer) -
                                   __cvta_generic_to_shared(mc_shared_memory)));
#endif
    use(pointer);
}

/* Of a table in global memory that no kernel writes. */
MC_SHARED_INLINE mc_four mc_read_constant(const mc_four *address)
{
#ifdef __CUDA_ARCH__
    using piece = std::conditional_t<sizeof(mc_real) == sizeof(float), float4, double2>;
    piece pieces[sizeof *address / sizeof(piece)];
    for (piece &own : pieces)
        own = __ldg(reinterpret_cast<const piece *>(address) + (&own - pieces));
    mc_four four;
    memcpy(&four, pieces, sizeof four);
    return four;
#else
    return *address;
#endif
}

/* The lane with the largest size among those that are `free`. */
MC_SHARED_INLINE int mc_choose_pivot(mc_real size, bool free, int lane)
{
    unsigned words[sizeof size / sizeof(unsigned)];
    memcpy(words, &size, sizeof size);
    const unsigned key = free ? (words[sizeof size / sizeof(unsigned) - 1] & ~63U) | 32 | lane : 0;
#if __CUDA_ARCH__ >= 800
    return (int)(__reduce_max_sync(MC_WHOLE_WARP, key) % MC_WARP);
#else
    return (
        int)(mc_across_lanes(key, MC_WARP, [](unsigned a, unsigned b) { return a > b ? a : b; }) %
             MC_WARP);
#endif
}

/* Gauss-Jordan elimination by one warp, for FEWEST <= n <= SIZE. A lane holds a row, and no row is
 * moved or scaled until the end. Each step shifts the entries down by one, so that the pivot column
 * is always the first register, and a column of the inverse comes in at the last. */
template <int FEWEST, int SIZE>
MC_SHARED void mc_eliminate_in_lanes(mc_value *matrix, int n, int pitch, bool inverts)
{
    using packed_row = mc_vector<mc_value, SIZE>;
    mc_backflow_desk &desk = mc_desk();
    const int lane = MC_RANK;
    packed_row own;
    mc_with_address(matrix, [&](const mc_value *given) {
        const mc_value *row = given + (lane < n ? lane : 0) * pitch;
        MC_UNROLLED_FOR (k, SIZE) own.at[k] = k < FEWEST || k < n ? row[k] : mc_value{};
    });
    int own_step = lane < n ? -1 : n;
    bool is_odd = false; /* the number of later pivots in lower lanes */
    mc_value pivot = mc_value_of(1);
#pragma unroll 2
    for (int step = 0; step < n; step++) {
        const mc_value lead = own.at[0];
        const int chosen = mc_choose_pivot(mc_pivot_size(lead), own_step < 0, lane);
        packed_row *shared = reinterpret_cast<packed_row *>(desk.pivot_rows[step % 2]);
        own.at[0] = mc_pivot_reciprocal(lead);
        is_odd ^= own_step >= 0 && lane > chosen;
        if (lane == chosen) *shared = own;
        own_step = lane == chosen ? step : own_step;
        pivot = lane == chosen ? lead : pivot;
        __syncwarp();
        const packed_row top = *shared;
        const mc_value factor = (lane == chosen ? mc_value{} : lead) * top.at[0];
        MC_UNROLLED_FOR (k, SIZE - 1) own.at[k] = own.at[k + 1] - factor * top.at[k + 1];
        own.at[SIZE - 1] = mc_value_of(lane == chosen ? 1 : 0) - factor;
    }
    if (lane < n) desk.pivots[SIZE - n + own_step] = lane * pitch;
    __syncwarp();
    if (inverts && lane < n) {
        const mc_value scale = mc_pivot_reciprocal(pivot);
        const auto rows = *reinterpret_cast<const mc_vector<int, SIZE> *>(desk.pivots);
        // NOLINTNEXTLINE(readability-non-const-parameter): it is written
        mc_with_address(matrix + own_step, [&](mc_value *column) {
            MC_UNROLLED_FOR (k, SIZE)
                if (k >= SIZE - FEWEST || k >= SIZE - n) column[rows.at[k]] = scale * own.at[k];
        });
    }
    mc_polar found = mc_log_of(pivot);
    found.phase = (mc_real)(is_odd && lane < n ? -1 : 1) * found.phase;
    const double modulus = mc_across_lanes(found.modulus, MC_WARP);
    const mc_value phase =
        mc_across_lanes(found.phase, MC_WARP, [](mc_value a, mc_value b) { return a * b; });
    if (lane == 0) desk.determinant = {modulus, phase};
}

MC_SHARED mc_polar mc_backflow_eliminate(const mc_backflow_work *w, mc_value *matrix, int order,
                                         int pitch, bool inverts)
{
    constexpr bool ROOMY = sizeof(mc_value) <= 8; /* a row of 32 fits in the registers */
    if (order == 0) return {0, mc_value_of(1)};
    if (order > (ROOMY ? MC_WARP : 16))
        return mc_eliminate_in_memory(w, matrix, order, pitch, inverts);
    mc_sync();
    if (MC_RANK < MC_WARP) {
        if (order <= 8)
            mc_eliminate_in_lanes<1, 8>(matrix, order, pitch, inverts);
        else if (order <= 16)
            mc_eliminate_in_lanes<9, 16>(matrix, order, pitch, inverts);
        else if constexpr (ROOMY) {
            if (order <= 20)
                mc_eliminate_in_lanes<17, 20>(matrix, order, pitch, inverts);
            else if (order <= 28)
                mc_eliminate_in_lanes<21, 28>(matrix, order, pitch, inverts);
            else
                mc_eliminate_in_lanes<29, MC_WARP>(matrix, order, pitch, inverts);
        }
    }
    mc_sync();
    return mc_desk().determinant;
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

/* A few lanes take a point. They share the shells of a `basis`, and a spline's columns. */
template <int order, bool basis>
MC_SHARED void mc_tabulated_rows(const mc_backflow_work *w, int spin, mc_row_task task)
{
    constexpr int WIDTH = !basis       ? MC_JET_GROUP
                          : order == 0 ? MC_WIDEST_JET_GROUP
                                       : MC_WIDEST_JET_GROUP / 2;
    const mc_jet_tables *set = &w->tables.orbitals[spin];
    const int first = w->tables.spins[spin].first, pitch = w->tables.spins[spin].pitch;
    const int columns = mc_jet_columns(set), count = task.list.count;
    const int lanes =
        basis ? mc_clamp(mc_lanes_for(MC_THREADS, count), 1, 8) : mc_lanes_for(columns, WIDTH);
    const int lane = MC_RANK % lanes;
    for (int a = MC_RANK / lanes; a - MC_RANK % MC_WARP / lanes < count; a += MC_THREADS / lanes) {
        const bool active = a < count;
        const int place = active ? a : count - 1, row = mc_row_number(task.list, place);
        const double *point = w->points[first + row], x[3] = {point[0], point[1], point[2]};
        mc_value sums[3] = {};
        MC_ROLLED
        for (int column = basis ? 0 : WIDTH * lane; column < columns;
             column += basis ? WIDTH : WIDTH * lanes) {
            mc_real out[WIDTH][MC_JET_MOST];
            if constexpr (basis)
                mc_lcao_jets(set, order, WIDTH, x, column, lane, lanes, out);
            else
                mc_spline_jets(set, order, x, column, out);
            MC_UNROLLED_FOR (k, WIDTH) {
                const int entry =
                    basis ? column + k : mc_spline_entry(&set->set.spline, column + k, set->reals);
                if (basis ? entry >= columns : entry < 0) continue;
                if constexpr (order == 0) {
                    const mc_real value = basis ? mc_across_lanes(out[k][0], lanes) : out[k][0];
                    if (active && (!basis || lane == 0))
                        reinterpret_cast<mc_real *>(task.rows + a * pitch)[entry] = value;
                } else {
                    const mc_value y =
                        task.vectors[(task.packed ? place : row) * pitch + entry / MC_PARTS];
                    MC_UNROLLED_FOR (c, 3) sums[c] += mc_entry_times(entry, out[k][1 + c], y);
                }
            }
        }
        if constexpr (order == 1)
            MC_UNROLLED_FOR (c, 3) {
                const mc_value total = mc_across_lanes(sums[c], lanes);
                if (active && lane == 0) task.slopes[first + row][c] = total;
            }
    }
}

template <int order>
MC_SHARED_INLINE void mc_make_rows(const mc_backflow_work *w, int spin, const mc_row_task &task)
{
    if (task.list.count == 0) return;
    switch (w->tables.has_waves ? MC_PLANE_WAVES : w->tables.orbitals[spin].set.family) {
    case MC_PLANE_WAVES: mc_plane_wave_rows<order>(w, spin, task); break;
    case MC_SPLINE: mc_tabulated_rows<order, false>(w, spin, task); break;
    case MC_LCAO: mc_tabulated_rows<order, true>(w, spin, task); break;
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
