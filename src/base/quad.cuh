/* Four lanes that work on one small walker, so that a warp has eight walkers. A quad offers what a
 * sweep asks of a team (base/team.cuh), but the whole warp makes each of these calls together. Its
 * thread block is that one warp. */
#pragma once
#include "base/team.cuh"

struct mc_quad {
    static constexpr int size = 4, IN_A_WARP = MC_WARP / size;

    const int rank = (int)(threadIdx.x % size), place = (int)(threadIdx.x / size);

    __device__ void sync() const
    {
        __syncwarp();
    }

    template <class T, int count>
    __forceinline__ __device__ void combine(T (&values)[count]) const
    {
        sync();
#pragma unroll
        for (int k = 0; k < count; k++) values[k] = mc_across_lanes(values[k], size);
    }
};
