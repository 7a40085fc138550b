/* Backflow's work on one walker is a chain of short loops, written once for a team of threads. On
 * a GPU that is a thread block, or each warp of one where a source defines MC_WARP_TEAMS. On the
 * CPU it is one thread, whose loops the compiler vectorises.
 * All of a team call an MC_SHARED function together. Each back end supplies the orbitals and the
 * inversion (backflow/moves.h), where most of the time goes. */
#pragma once
#include "base/jet.h"

#include <stdbool.h>

#define MC_EACH_SHARED(k, count) for (int k = MC_RANK; (k) < (count); (k) += MC_THREADS)

#ifdef __cplusplus
#include "base/team.cuh"

/* A block's kernels call each function from many places, but a warp's has one call of each. */
#ifdef MC_WARP_TEAMS
constexpr bool MC_TEAM_IS_WARP = true;
#define MC_SHARED MC_SHARED_INLINE __attribute__((unused))
#else
constexpr bool MC_TEAM_IS_WARP = false;
#define MC_SHARED static __noinline__ __device__ __attribute__((unused))
#endif

#define MC_RANK ((int)(MC_TEAM_IS_WARP ? threadIdx.x % MC_WARP : threadIdx.x))
#define MC_THREADS (MC_TEAM_IS_WARP ? MC_WARP : (int)blockDim.x)
#define MC_SHARED_INLINE static __forceinline__ __device__

template <class T>
MC_INLINE mc_complex<T> operator*(T a, mc_complex<T> z)
{
    return {a * z.re, a * z.im};
}

template <class T>
MC_INLINE void operator+=(mc_complex<T> &sum, mc_complex<T> z)
{
    sum = sum + z;
}

template <class T>
MC_INLINE void operator-=(mc_complex<T> &sum, mc_complex<T> z)
{
    sum = sum - z;
}

MC_INLINE mc_value mc_value_of(mc_real x)
{
    return mc_convert<mc_value>(x);
}

MC_SHARED_INLINE void mc_sync()
{
    if constexpr (MC_TEAM_IS_WARP)
        __syncwarp();
    else
        __syncthreads();
}

/* Replaces four reals or values by their sums over the team. */
template <class T>
MC_SHARED_INLINE void mc_total(T (&sums)[4])
{
    if constexpr (MC_TEAM_IS_WARP) {
        for (T &sum : sums) sum = mc_across_lanes(sum, MC_WARP);
        __syncwarp();
    } else {
        mc_team().combine(sums);
    }
}

/* A place for each thread that `takes` one, in order, after the *taken ones. */
MC_SHARED_INLINE int mc_take_place(bool takes, int *taken)
{
    if (MC_THREADS > MC_WARP) return mc_team().running_sum((int)takes, *taken);
    const unsigned takers = __ballot_sync(MC_WHOLE_WARP, takes);
    const int place = *taken + mc_lanes_below(takers, MC_RANK);
    *taken += __popc(takers);
    return place;
}

#else
enum { MC_RANK = 0, MC_THREADS = 1 };
#define MC_SHARED static __attribute__((unused, noinline))
#define MC_SHARED_INLINE MC_INLINE
#define mc_total(sums) (void)(sums)
#define mc_real_part(z) creal(z)
#define mc_imaginary_part(z) cimag(z)

MC_INLINE mc_value mc_value_of(mc_real x)
{
    return x;
}

MC_INLINE mc_real mc_modulus_squared(mc_value z)
{
    return creal(z) * creal(z) + cimag(z) * cimag(z);
}

MC_INLINE mc_value mc_reciprocal(mc_value z)
{
    return (mc_value)(1 / (mc_wide)z);
}

MC_INLINE void mc_sync(void) {}

MC_INLINE int mc_take_place(bool takes, int *taken)
{
    *taken += takes;
    return *taken - takes;
}
#endif

/* By one thread, with no conjugation. */
MC_SHARED_INLINE mc_value mc_dot_rows(const mc_value *a, const mc_value *b, int length)
{
    mc_value sum = mc_value_of(0);
#ifndef __cplusplus
#pragma omp simd reduction(+ : sum)
#endif
    for (int j = 0; j < length; j++) sum += a[j] * b[j];
    return sum;
}

/* The same for three rows that are `apart` values from one another. */
MC_SHARED_INLINE void mc_dot_three_rows(const mc_value *a, ptrdiff_t apart, const mc_value *b,
                                        int length, mc_value out[3])
{
    mc_value first = mc_value_of(0), second = first, third = first;
#ifndef __cplusplus
#pragma omp simd reduction(+ : first, second, third)
#endif
    for (int j = 0; j < length; j++) {
        first += a[j] * b[j];
        second += a[apart + j] * b[j];
        third += a[2 * apart + j] * b[j];
    }
    out[0] = first;
    out[1] = second;
    out[2] = third;
}

MC_SHARED_INLINE void mc_subtract_row(mc_value *out, mc_value factor, const mc_value *row,
                                      int length)
{
#ifndef __cplusplus
#pragma omp simd
#endif
    MC_EACH_SHARED (j, length) out[j] -= factor * row[j];
}

/* Some rows of a matrix: a list of their numbers, or with none its first `count`. */
typedef struct {
    const int *numbers;
    int count;
} mc_row_list;

MC_INLINE int mc_row_number(mc_row_list list, int a)
{
    return list.numbers ? list.numbers[a] : a;
}

/* out = keep * out + factor * sum_a weights[a] (listed row a), with `keep` true or false. A thread
 * writes the same entries in each call. */
MC_SHARED_INLINE void mc_combine_rows(mc_value *out, bool keep, mc_real factor,
                                      const mc_value *weights, const mc_value *matrix,
                                      mc_row_list list, int length, ptrdiff_t pitch)
{
#ifdef __cplusplus
    MC_EACH_SHARED (j, length) {
        mc_value sum = {};
        for (int a = 0; a < list.count; a++)
            sum += weights[a] * matrix[mc_row_number(list, a) * pitch + j];
        out[j] = keep ? out[j] + factor * sum : factor * sum;
    }
#else
    for (int j = 0; j < length && !keep; j++) out[j] = 0;
    for (int a = 0; a < list.count; a++) {
        const mc_value weight = factor * weights[a], *row = matrix + mc_row_number(list, a) * pitch;
#pragma omp simd
        for (int j = 0; j < length; j++) out[j] += weight * row[j];
    }
#endif
}
