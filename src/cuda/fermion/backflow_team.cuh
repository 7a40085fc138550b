/* A team's memory on the device, and the elimination that backflow/moves.h asks of a back end: a
 * small matrix is inverted in the registers of a warp. */
#pragma once
#include "backflow/elimination.h"
#include "backflow/moves.h"
#include "cuda/crowd.cuh"

/* A block's follows its exchange in shared memory, and the fast arrays follow it. Warps need no
 * exchange, so theirs come first. */
struct alignas(32) MC_NAME(mc_backflow_desk) {
    alignas(32) mc_value pivot_rows[2][MC_WARP];
    int pivots[MC_WARP];
    mc_polar determinant;
    mc_backflow_work work;
};
using mc_backflow_desk = MC_NAME(mc_backflow_desk);

MC_SHARED_INLINE mc_backflow_desk &mc_desk()
{
    if (MC_TEAM_IS_WARP) return mc_shared_at<mc_backflow_desk>(0)[mc_team().warp()];
    return *mc_shared_at<mc_backflow_desk>((size_t)(MC_THREADS / MC_WARP) *
                                           mc_team::EXCHANGE_BYTES);
}

/* By one thread. */
MC_SHARED_INLINE void mc_attach_work(const mc_crowd &crowd, int walker, mc_backflow_work *w)
{
    w->own = const_cast<void *>(crowd.model.backflow);
    w->positions = reinterpret_cast<double(*)[3]>(crowd.position(walker, 0));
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
