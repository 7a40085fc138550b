/* Chooses the back end. The GPU's is a library beside mcrun's own file, loaded only if it is
 * needed, so the same program starts on a machine with no CUDA libraries. */
#pragma once
#include "input/input.h"
#include "mcrun.h"
#include "parallel/ranks.h"
#include "walkers/crowd.h"

typedef struct {
    const mc_backend *backend;
    bool on_gpu;
    int host_threads;           /* for the set-up, and for sampling on the CPU */
    int driver_threads;         /* for a driver's loops over a GPU's walkers, which call no BLAS */
    int node_ranks;             /* that share the host */
    mc_backend_options options; /* all but `mixed`, which job/precision.h settles */
} mc_device;

/* Ranks take the visible GPUs of their node in turn. Collective, over the whole job. */
mc_status mc_device_choose(const mcrun_options *options, const mc_ranks *world, mc_device *device,
                           mc_error *err);

/* The same for one input, which unless a flag says otherwise takes the CPU if that is faster. If
 * `offered` is not NULL, it stands for mc_device_choose's answer. */
mc_status mc_device_for_input(const mcrun_options *options, const mc_ranks *ranks,
                              const mc_input *input, const mc_device *offered, mc_device *device,
                              mc_error *err);
