/* Reductions: sum, inner product, and the largest and smallest value or modulus.
 * A reduction is a way to combine (mc_sum, mc_max, mc_min) applied to a sequence (mc_elements,
 * mc_products, mc_moduli, or any callable from index to term). The order of operations depends only
 * on the length and the number of threads, so results repeat bit for bit. Sequences give their
 * terms in double, which keeps a sum of floats right past 2^24 terms. A NaN is never lost. */
#pragma once
#include "cuda/queue.cuh"

#include <math.h>

/* Integers too are reduced, to find a place. */
template <class T>
static __forceinline__ __device__ bool mc_is_nan(T x)
{
    return x != x; // NOLINT(misc-redundant-expression)
}

struct mc_sum : mc_add {
    static constexpr double empty = 0;
};

struct mc_max {
    static constexpr double empty = -INFINITY;
    template <class T>
    __device__ T operator()(T a, T b) const
    {
        return a > b || mc_is_nan(a) ? a : b;
    }
};

struct mc_min {
    static constexpr double empty = INFINITY;
    template <class T>
    __device__ T operator()(T a, T b) const
    {
        return a < b || mc_is_nan(a) ? a : b;
    }
};

static __forceinline__ __device__ double mc_widen(double x)
{
    return x;
}

template <class T>
static __forceinline__ __device__ mc_complex<double> mc_widen(mc_complex<T> z)
{
    return {z.re, z.im};
}

static __forceinline__ __device__ double mc_modulus(double x)
{
    return fabs(x);
}

static __forceinline__ __device__ double mc_modulus(mc_complex<double> z)
{
    return sqrt(mc_modulus_squared(z));
}

template <class T>
static __forceinline__ __device__ double mc_argument(T z)
{
    return atan2(mc_imaginary_part(z), mc_real_part(z));
}

template <class T>
struct mc_elements {
    const T *x;
    __device__ auto operator()(size_t i) const
    {
        return mc_widen(x[i]);
    }
};

/* x_i y_i, with no conjugation. */
template <class T>
struct mc_products {
    const T *x, *y;
    __device__ auto operator()(size_t i) const
    {
        return mc_widen(x[i]) * mc_widen(y[i]);
    }
};

template <class T>
struct mc_moduli {
    const T *x;
    __device__ double operator()(size_t i) const
    {
        return mc_modulus(mc_widen(x[i]));
    }
};

/* One thread's share: the terms first, first + step, ... below end. */
template <class Combine, class Sequence>
static __forceinline__ __device__ auto mc_reduce_share(size_t first, size_t step, size_t end,
                                                       const Sequence &term)
{
    auto result = mc_convert<decltype(term(first))>(Combine::empty);
#pragma unroll 4
    for (size_t i = first; i < end; i += step) result = Combine()(result, term(i));
    return result;
}

template <class Combine, class Sequence>
static __forceinline__ __device__ auto mc_team_reduce(const mc_team &team, size_t length,
                                                      const Sequence &term)
{
    /* A long sequence goes in stretches, so that roundings do not pile up in one running sum. */
    const size_t stretch = (size_t)256 * team.size;
    decltype(term(length)) result[] = {mc_convert<decltype(term(length))>(Combine::empty)};
    for (size_t start = 0; start < length; start += stretch) {
        const size_t end = length - start < stretch ? length : start + stretch;
        result[0] =
            Combine()(result[0], mc_reduce_share<Combine>(start + team.rank, team.size, end, term));
    }
    team.combine(result, Combine());
    return result[0];
}

template <class Combine, class Sequence, class Result>
static __global__ void mc_reduce_each(Sequence term, size_t length, Result *results)
{
    const size_t offset = blockIdx.x * length;
    const mc_team team;
    const Result result =
        mc_team_reduce<Combine>(team, length, [&](size_t i) { return term(offset + i); });
    if (team.rank == 0) results[blockIdx.x] = result;
}

/* Reduces `batch` sequences of `length` terms that lie end to end, into results[batch]. A team
 * takes each, as it takes a walker's terms in a step. */
template <class Combine, class Sequence, class Result>
void mc_reduce(mc_queue &queue, int batch, size_t length, Sequence term, Result *results)
{
    const int threads = mc_threads_for((long long)length / 4, 256);
    queue.launch(mc_reduce_each<Combine, Sequence, Result>, dim3(batch), threads,
                 mc_team_memory(threads).bytes, term, length, results);
}
