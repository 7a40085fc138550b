#include "cuda/queue.cuh"

#include <cublas_v2.h>
#include <limits.h>
#include <stdio.h>

void mc_queue::open(int device_index)
{
    cudaDeviceProp properties = {};
    if (!check(cudaSetDevice(device_index), "select the GPU") ||
        !check(cudaGetDeviceProperties(&properties, device_index), "read the GPU's properties"))
        return;
    device = {device_index,
              properties.multiProcessorCount,
              properties.sharedMemPerBlockOptin,
              properties.sharedMemPerMultiprocessor,
              {},
              10 * properties.major + properties.minor};
    snprintf(device.name, sizeof device.name, "%.95s", properties.name);
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    check(cudaEventCreateWithFlags(&reached, cudaEventDisableTiming), "create an event");
}

void mc_queue::release()
{
    for (const allocation *block = newest; block; block = block->older)
        check(block->pinned ? cudaFreeHost(block->memory) : cudaFree(block->memory), "free memory");
    newest = nullptr;
    device_bytes = 0;
    mc_arena_release(&records);
}

mc_queue::~mc_queue()
{
    release();
    if (blas) check_blas(cublasDestroy(blas), "stop cuBLAS");
    if (reached) check(cudaEventDestroy(reached), "destroy an event");
    if (stream) check(cudaStreamDestroy(stream), "destroy a stream");
}

bool mc_queue::check(cudaError_t result, const char *action)
{
    const bool lacks_code =
        result == cudaErrorNoKernelImageForDevice || result == cudaErrorUnsupportedPtxVersion;
    if (lacks_code && !failed())
        status = mc_fail(&failure, MC_DEVICE_FAILED,
                         "this build has no code that the %s can run (%s); build it again with "
                         "make CUDA_ARCH=%d",
                         device.name, cudaGetErrorString(result), device.capability);
    if (result != cudaSuccess && !failed())
        status =
            mc_fail(&failure, result == cudaErrorMemoryAllocation ? MC_NO_MEMORY : MC_DEVICE_FAILED,
                    "CUDA could not %s: %s", action, cudaGetErrorString(result));
    return !failed();
}

bool mc_queue::check_blas(int result, const char *action)
{
    if (result != CUBLAS_STATUS_SUCCESS && !failed())
        status = mc_fail(&failure, MC_DEVICE_FAILED, "cuBLAS could not %s: %s", action,
                         cublasGetStatusString((cublasStatus_t)result));
    return !failed();
}

void mc_queue::wait()
{
    if (stream) check(cudaStreamSynchronize(stream), "finish its work");
}

void mc_queue::follow(mc_queue &other)
{
    if (failed()) return;
    if (!other.failed() &&
        other.check(cudaEventRecord(other.reached, other.stream), "mark a stream"))
        check(cudaStreamWaitEvent(stream, other.reached, 0), "follow a stream");
    else
        status = other.finish(&failure);
}

mc_status mc_queue::finish(mc_error *err)
{
    wait();
    if (failed()) *err = failure;
    return status;
}

void *mc_queue::allocate_bytes(size_t bytes, bool pinned)
{
    allocation *block = nullptr;
    if (failed() || bytes == 0) return nullptr;
    status = MC_ALLOCATE(&records, block, 1, &failure);
    if (failed() ||
        !check(pinned ? cudaMallocHost(&block->memory, bytes) : cudaMalloc(&block->memory, bytes),
               "allocate memory"))
        return nullptr;
    block->pinned = pinned;
    block->older = newest;
    newest = block;
    if (!pinned) {
        device_bytes += bytes;
        clear(block->memory, bytes);
    }
    return block->memory;
}

void mc_queue::copy(void *to, const void *from, size_t bytes)
{
    if (!failed() && bytes > 0)
        check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copy memory");
}

void mc_queue::copy(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t bytes,
                    int rows)
{
    /* CUDA's pitches end at 2 GiB, which a record passes at some 7,300 electrons of each spin. */
    if (to_pitch > INT_MAX || from_pitch > INT_MAX)
        for (int row = 0; row < rows; row++)
            copy(static_cast<char *>(to) + row * to_pitch,
                 static_cast<const char *>(from) + row * from_pitch, bytes);
    else if (!failed() && bytes > 0 && rows > 0)
        check(cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, bytes, rows, cudaMemcpyDefault,
                                stream),
              "copy memory");
}

void mc_queue::clear(void *memory, size_t bytes)
{
    if (!failed() && bytes > 0) check(cudaMemsetAsync(memory, 0, bytes, stream), "clear memory");
}

template <class T>
void mc_queue::multiply(int walkers, int rows, int columns, int inner, double alpha,
                        mc_matrices<T> a, mc_matrices<T> b, bool transpose_b, double beta,
                        mc_matrices<T> c)
{
    if (failed() || walkers == 0 || rows == 0 || columns == 0) return;
    /* Small systems never multiply, and are spared the time and memory that a handle takes. */
    if (!blas && !(check_blas(cublasCreate(&blas), "start") &&
                   check_blas(cublasSetStream(blas, stream), "use a stream")))
        return;
    const T scale = mc_convert<T>(alpha), keep = mc_convert<T>(beta);
    constexpr bool single = sizeof mc_real_part(scale) == sizeof(float);
    constexpr bool real = sizeof mc_real_part(scale) == sizeof(T);
    const cudaDataType type =
        real ? (single ? CUDA_R_32F : CUDA_R_64F) : (single ? CUDA_C_32F : CUDA_C_64F);
    /* cuBLAS stores by columns, so it is given the transposed product. */
    check_blas(cublasGemmStridedBatchedEx(
                   blas, transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_OP_N, columns, rows, inner,
                   &scale, b.first, type, b.pitch, b.stride, a.first, type, a.pitch, a.stride,
                   &keep, c.first, type, c.pitch, c.stride, walkers,
                   single ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT),
               "multiply matrices");
}

template <class T>
using product = void(int, int, int, int, double, mc_matrices<T>, mc_matrices<T>, bool, double,
                     mc_matrices<T>);
template product<float> mc_queue::multiply;
template product<double> mc_queue::multiply;
template product<mc_complex<float>> mc_queue::multiply;
template product<mc_complex<double>> mc_queue::multiply;
