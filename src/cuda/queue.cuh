/* A stream, its cuBLAS handle, and the memory that they work on.
 * Every CUDA and cuBLAS status is checked here. The first failure is kept, later
 * work is skipped, and `finish` reports it, so callers need no test after each launch. */
#pragma once
#include "base/arena.h"
#include "base/error.h"
#include "base/team.cuh"

#include <cuda_runtime.h>

struct cublasContext; /* cuBLAS's header would add a second to every file's compilation */

/* Inline namespaces that keep apart the symbols of typed sources (base/scalar.h). */
#define MC_KIND_NAMES MC_NAME(mc_kind)
#define MC_PRECISION_NAMES MC_REAL_NAME(mc_precision)

/* Lays arrays end to end, and says at which byte each one starts. */
struct mc_slices {
    size_t bytes = 0;

    template <class T>
    size_t add(size_t count)
    {
        const size_t start = bytes;
        bytes = mc_round_up(start + count * sizeof(T), 32);
        return start;
    }
};

/* The shared memory of a team, before a kernel adds its own arrays. */
inline mc_slices mc_team_memory(int threads)
{
    return {(size_t)(threads / MC_WARP) * mc_team::EXCHANGE_BYTES};
}

MC_INLINE int mc_divide_up(long long count, long long divisor)
{
    return (int)((count + divisor - 1) / divisor);
}

MC_INLINE int mc_clamp(long long x, int low, int high)
{
    return x < low ? low : x > high ? high : (int)x;
}

/* Whole warps for `work` items, at most `limit` threads. */
inline int mc_threads_for(long long work, int limit)
{
    return MC_WARP * mc_clamp(mc_divide_up(work, MC_WARP), 1, limit / MC_WARP);
}

/* Host memory for the length of a scope. */
struct mc_scratch_arena : mc_arena {
    mc_scratch_arena() : mc_arena{} {}
    mc_scratch_arena(const mc_scratch_arena &) = delete;
    mc_scratch_arena &operator=(const mc_scratch_arena &) = delete;
    ~mc_scratch_arena()
    {
        mc_arena_release(this);
    }
};

struct mc_range {
    int first, count;
};

struct mc_device {
    int index, multiprocessors;
    size_t shared_per_block, shared_per_multiprocessor;
    char name[96];

    static constexpr size_t SHARED_FOR_DRIVER = 1024; /* in each block */

    /* On a multiprocessor, by their shared memory. */
    int blocks_that_fit(size_t bytes) const
    {
        return (int)(shared_per_multiprocessor / (bytes + SHARED_FOR_DRIVER));
    }
    int capability; /* as CUDA_ARCH spells it */
};

/* A matrix for each walker, by rows. `pitch` and `stride` count values. */
template <class T>
struct mc_matrices {
    T *first;
    int pitch;
    long long stride; /* from one walker to the next; 0 shares one matrix */

    __host__ __device__ T *row(int walker, int i) const
    {
        return first + walker * stride + (long long)i * pitch;
    }

    mc_matrices from_row(int i) const
    {
        return {row(0, i), pitch, stride};
    }
};

class mc_queue
{
  public:
    mc_device device = {};

    mc_queue() = default;
    mc_queue(const mc_queue &) = delete;
    mc_queue &operator=(const mc_queue &) = delete;
    ~mc_queue();

    void open(int device_index);
    bool failed() const
    {
        return status != MC_OK;
    }
    bool check(cudaError_t result, const char *action);
    void wait();
    /* Later work waits for what `other` has queued so far. Its failure becomes this queue's. */
    void follow(mc_queue &other);
    /* Waits for all work, and returns the first failure. */
    mc_status finish(mc_error *err);

    /* Zeroed, and owned by the queue. NULL after a failure. */
    template <class T>
    T *allocate(size_t count)
    {
        return static_cast<T *>(allocate_bytes(count * sizeof(T), false));
    }

    /* Host memory that the device can copy to and from while the host goes on. */
    template <class T>
    T *allocate_pinned(size_t count)
    {
        return static_cast<T *>(allocate_bytes(count * sizeof(T), true));
    }

    template <class T>
    T *upload(const T *host, size_t count)
    {
        T *copied = allocate<T>(count);
        copy(copied, host, count * sizeof(T));
        wait();
        return copied;
    }

    /* Frees all its memory, which no work may still need. */
    void release();

    size_t allocated_bytes() const
    {
        return device_bytes;
    }

    /* In any direction. The second form copies `rows` pieces of `bytes` each. */
    void copy(void *to, const void *from, size_t bytes);
    void copy(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t bytes,
              int rows);
    void clear(void *memory, size_t bytes);

    template <class... Parameters, class... Arguments>
    void launch(void (*kernel)(Parameters...), dim3 grid, int threads, size_t shared_bytes,
                const Arguments &...arguments)
    {
        constexpr size_t allowed_by_default = 48 << 10;
        if (failed() || grid.x == 0 || grid.y == 0) return;
        if (shared_bytes > allowed_by_default)
            check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                       (int)shared_bytes),
                  "reserve shared memory");
        const cudaLaunchConfig_t shape = {grid, dim3(threads), shared_bytes, stream, nullptr, 0};
        check(cudaLaunchKernelEx(&shape, kernel, arguments...), "launch a kernel");
    }

    /* For each walker, c = alpha a b + beta c, where c is rows x columns and a is rows x inner.
     * With transpose_b, b is stored as columns x inner. In T's full precision: never TF32. */
    template <class T>
    void multiply(int walkers, int rows, int columns, int inner, double alpha, mc_matrices<T> a,
                  mc_matrices<T> b, bool transpose_b, double beta, mc_matrices<T> c);

  private:
    struct allocation {
        void *memory;
        bool pinned;
        allocation *older;
    };

    void *allocate_bytes(size_t bytes, bool pinned);
    bool check_blas(int result, const char *action);

    cudaStream_t stream = nullptr;
    cudaEvent_t reached = nullptr;
    cublasContext *blas = nullptr;
    allocation *newest = nullptr;
    mc_scratch_arena records;
    size_t device_bytes = 0;
    mc_status status = MC_OK;
    mc_error failure = {};
};
