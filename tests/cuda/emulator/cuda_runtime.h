/* Stands in for the CUDA runtime, so that the GPU back end's own source runs on a machine with no
 * GPU. Blocks run one after another. A block's threads are coroutines that run until a barrier or a
 * warp exchange, in an order that reverses from block to block, so a missing barrier changes the
 * result. Fresh device and shared memory is filled with NaNs. */
#pragma once
#include <functional>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <tuple>

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.
#define __host__
#define __device__
#define __global__
#define __shared__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x_size = 1, unsigned y_size = 1) noexcept : x(x_size), y(y_size), z(1)
    {
    }
};

extern dim3 threadIdx, blockIdx, blockDim, gridDim;

void __syncthreads();
void __syncwarp();
unsigned __ballot_sync(unsigned, int predicate);
uint64_t emulate_exchange(uint64_t bits, int mask);

template <class T>
T __shfl_xor_sync(unsigned, T x, int mask)
{
    uint64_t bits = 0;
    memcpy(&bits, &x, sizeof x);
    bits = emulate_exchange(bits, mask);
    memcpy(&x, &bits, sizeof x);
    return x;
}

inline long long __double_as_longlong(double x)
{
    long long bits = 0;
    memcpy(&bits, &x, sizeof x);
    return bits;
}

#define __sincosf sincosf
#define __expf expf
#define __ffs __builtin_ffs
#define __popc __builtin_popcount
// NOLINTEND(bugprone-reserved-identifier)

inline void sincospi(double x, double *sine, double *cosine)
{
    sincos(M_PI * x, sine, cosine);
}

template <class T>
T atomicAdd(T *address, T x)
{
    return (*address += x) - x;
}

inline void atomicOr(int *address, int x)
{
    *address |= x;
}

enum cudaError_t {
    cudaSuccess,
    cudaErrorInvalidValue,
    cudaErrorMemoryAllocation,
    cudaErrorNoDevice,
    cudaErrorNoKernelImageForDevice,
    cudaErrorUnsupportedPtxVersion
};
enum { cudaEventDisableTiming };
enum {
    cudaStreamNonBlocking,
    cudaMemcpyDefault,
    cudaFuncAttributeMaxDynamicSharedMemorySize,
    cudaFuncAttributePreferredSharedMemoryCarveout
};
using cudaStream_t = const char *;
using cudaEvent_t = const char *;

struct cudaDeviceProp {
    char name[256];
    int multiProcessorCount;
    size_t sharedMemPerBlockOptin, sharedMemPerMultiprocessor;
    int major = 9, minor = 0;
};

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
    cudaStream_t stream;
    void *attrs;
    unsigned numAttrs;
};

cudaError_t emulate_launch(const cudaLaunchConfig_t &shape, const std::function<void()> &thread);

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *shape, void (*kernel)(Parameters...),
                               const Arguments &...arguments)
{
    const std::tuple<Parameters...> copied(arguments...);
    return emulate_launch(*shape, [&] { std::apply(kernel, copied); });
}

template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel, int, int)
{
    return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t result);
cudaError_t cudaDriverGetVersion(int *version);
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device);
cudaError_t cudaMemGetInfo(size_t *available, size_t *total);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, int flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, int flags);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaMalloc(void **memory, size_t bytes);
cudaError_t cudaFree(void *memory);
cudaError_t cudaMallocHost(void **memory, size_t bytes);
cudaError_t cudaFreeHost(void *memory);
cudaError_t cudaMemsetAsync(void *memory, int byte, size_t bytes, cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, int kind,
                            cudaStream_t stream);
cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t bytes, size_t rows, int kind, cudaStream_t stream);
