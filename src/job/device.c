#include "job/device.h"

#include "base/log.h"
#include "base/path.h"
#include "cpu/backend.h"
#include "job/workload.h"

#include <dlfcn.h>
#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

static const char GPU_LIBRARY[] = "libmcrun_cuda.so", DRIVER[] = "libcuda.so.1";

/* From the CUDA driver's interface, which comes with the GPU and needs no toolkit. */
enum { CUDA_SUCCESS = 0, CUDA_ERROR_STUB_LIBRARY = 34, CUDA_ERROR_NO_DEVICE = 100 };

typedef struct {
    int count;      /* visible to this process */
    int index;      /* the one that this rank takes */
    uint64_t label; /* tells it from the node's others, however they are numbered */
} gpu_survey;

static mc_status survey_gpus(int node_rank, gpu_survey *survey, mc_error *err)
{
    *survey = (gpu_survey){0};
    void *driver = dlopen(DRIVER, RTLD_LAZY);
    if (!driver) return MC_OK;
    int (*start)(unsigned) = dlsym(driver, "cuInit");
    int (*count)(int *) = dlsym(driver, "cuDeviceGetCount");
    int (*device_at)(int *, int) = dlsym(driver, "cuDeviceGet");
    /* Version 1 gives every MIG slice the UUID of its whole GPU. */
    int (*uuid_of)(uint64_t[2], int) = dlsym(driver, "cuDeviceGetUuid_v2");
    int result = start && count && device_at ? start(0) : CUDA_ERROR_STUB_LIBRARY;
    if (result == CUDA_SUCCESS) result = count(&survey->count);
    if (result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_STUB_LIBRARY) return MC_OK;
    if (result == CUDA_SUCCESS && survey->count > 0) {
        if (!uuid_of)
            return mc_fail(err, MC_DEVICE_FAILED,
                           "the NVIDIA driver is too old; expected one for CUDA 11.8 or later, or "
                           "--device cpu");
        int handle;
        uint64_t uuid[2] = {0};
        survey->index = node_rank % survey->count;
        result = device_at(&handle, survey->index);
        if (result == CUDA_SUCCESS) result = uuid_of(uuid, handle);
        survey->label = uuid[0] ^ uuid[1];
    }
    if (result == CUDA_SUCCESS) return MC_OK;
    return mc_fail(err, MC_DEVICE_FAILED,
                   "the NVIDIA driver is installed but does not start (CUDA error %d); see "
                   "nvidia-smi, or use --device cpu",
                   result);
}

static mc_status load_gpu_backend(const mc_backend **backend, mc_error *err)
{
    const mc_path path = mc_path_of("%s/%s", mc_own_folder().text, GPU_LIBRARY);
    void *library = dlopen(path.text, RTLD_NOW);
    *backend = library ? dlsym(library, "mc_cuda_backend") : NULL;
    if (!*backend)
        return mc_fail(err, MC_DEVICE_FAILED,
                       "there is a GPU, but its back end cannot be loaded: %s. Build with a CUDA "
                       "toolkit and make its libraries available, or use --device cpu",
                       dlerror());
    if ((*backend)->interface_version != MC_INTERFACE_VERSION)
        return mc_fail(err, MC_DEVICE_FAILED, "%s belongs to another version of mcrun; run make",
                       path.text);
    int count;
    MC_TRY((*backend)->count_devices(&count, err));
    if (count > 0) return MC_OK;
    return mc_fail(err, MC_DEVICE_FAILED,
                   "there is a GPU, but the CUDA runtime cannot use it; the driver may be older "
                   "than the toolkit. Update it, or use --device cpu");
}

/* Ranks that are not bound to cores of their own divide the node's. */
static int default_threads(const mc_ranks *world)
{
    const int own = omp_get_max_threads();
    const long share = sysconf(_SC_NPROCESSORS_ONLN) / world->node_size;
    if (getenv("OMP_NUM_THREADS") || own <= share) return own;
    return share > 1 ? (int)share : 1;
}

/* The walker counts of some inputs follow from the threads, so all ranks use the same. */
static int common_threads(const mcrun_options *options, const mc_ranks *world)
{
    return (int)mc_ranks_min(world, options->threads ? options->threads : default_threads(world));
}

static mc_device cpu_device(const mcrun_options *options, int threads, int node_ranks)
{
    return (mc_device){
        .backend = &mc_cpu_backend,
        .host_threads = threads,
        .driver_threads = threads,
        .node_ranks = node_ranks,
        .options = {.threads = threads, .sharers = node_ranks, .profile = options->profile}};
}

mc_status mc_device_choose(const mcrun_options *options, const mc_ranks *world, mc_device *device,
                           mc_error *err)
{
    gpu_survey gpus = {0};
    if (options->device != MCRUN_DEVICE_CPU)
        MC_TRY(mc_ranks_agree(world, survey_gpus(world->node_rank, &gpus, err), err));
    const int with_gpu = (int)mc_ranks_total(world, gpus.count > 0);
    if (with_gpu == 0 && options->device == MCRUN_DEVICE_GPU && !options->check)
        return mc_fail(err, MC_DEVICE_FAILED,
                       "--device is gpu, but no NVIDIA GPU is visible; see nvidia-smi and "
                       "CUDA_VISIBLE_DEVICES, or use --device cpu");
    if (with_gpu > 0 && with_gpu < world->size)
        return mc_fail(err, MC_DEVICE_FAILED,
                       "only %d of %d ranks see a GPU; give one to each, or use --device cpu",
                       with_gpu, world->size);

    *device = cpu_device(options, common_threads(options, world), world->node_size);
    if (with_gpu == 0) return MC_OK;
    device->on_gpu = true;
    device->options.threads = 1;
    device->options.device_index = gpus.index;
    device->options.sharers = mc_ranks_count_alike(world, gpus.label);
    return mc_ranks_agree(world, load_gpu_backend(&device->backend, err), err);
}

/* Starting the driver would take longer than many such runs, so it is not asked about its GPUs. */
mc_status mc_device_for_input(const mcrun_options *options, const mc_ranks *ranks,
                              const mc_input *input, const mc_device *offered, mc_device *device,
                              mc_error *err)
{
    const int threads = offered ? offered->host_threads : common_threads(options, ranks);
    const bool is_open = options->device == MCRUN_DEVICE_AUTO && (!offered || offered->on_gpu);
    if (is_open && mc_ranks_total(ranks, !mc_cpu_is_faster(input, ranks->size, threads)) == 0) {
        if (ranks->rank == 0 && dlopen(DRIVER, RTLD_LAZY))
            mc_log("With so few walkers, electrons or steps the CPU is faster than a GPU; --device "
                   "gpu overrides this");
        *device = cpu_device(options, threads, offered ? offered->node_ranks : ranks->node_size);
        return MC_OK;
    }
    if (!offered) return mc_device_choose(options, ranks, device, err);
    *device = *offered;
    return MC_OK;
}
