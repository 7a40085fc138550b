/* One input at work on a group of ranks: what every section needs and none changes.
 * Functions that take an mc_run are collective, and fail on all ranks with one message. */
#pragma once
#include "drivers/correlated/geometries.h"
#include "drivers/estimator_sets.h"
#include "drivers/job.h"
#include "drivers/stop/stop_policy.h"
#include "model/setup.h"
#include "output/output.h"
#include "parallel/ranks.h"
#include "walkers/crowd.h"

/* Makes the text of opt.xml, which only the input's reader can; see input/write/wavefunction.h. */
typedef struct {
    mc_status (*text)(const void *input, const mc_parameters *parameters, const char *override,
                      mc_arena *arena, const char **text, mc_error *err);
    const void *input;
} mc_describer;

typedef struct {
    const mc_job *job;
    const mc_model_setup *setup;
    mc_estimator_sets estimators;
    mc_geometries geometries;
    const mc_ranks *ranks;
    uint64_t seed;

    bool on_gpu;
    int host_threads;
    mc_backend_options options;
    bool single_tables; /* of splines whose input gives no precision */
    const mc_crowd_ops *ops;
    mc_tables *tables;
    bool ignores_memory; /* a check on a machine other than the one that will run it */

    mc_output *output;           /* NULL except on rank 0 */
    mc_stop_policy *stop_policy; /* used on rank 0 */
    mc_describer describer;
} mc_run;

static inline int mc_run_electrons(const mc_run *run)
{
    return run->setup->model.system.electron_count;
}

static inline size_t mc_run_coordinates(const mc_run *run)
{
    return mc_system_coordinates(&run->setup->model.system);
}
