/* What an input asks to be run, as it was written: the project and its sections.
 * The input reader checks each value's own range. What depends on several values, on earlier
 * sections or on the machine (walker counts, steps from samples) is settled in drivers/schedule.h.
 * Everything here lives in the reader's arena. */
#pragma once
#include "base/error.h"
#include "estimators/estimator_spec.h"
#include "estimators/projection_spec.h"
#include "optimiser/spec.h"
#include "statistics/timestep_fit.h"
#include "walkers/move.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { MC_METHOD_VMC, MC_METHOD_DMC, MC_METHOD_OPTIMISE } mc_method;

/* The damped one is for long time steps; see drivers/control.h. */
typedef enum { MC_PROPAGATOR_QMCPACK, MC_PROPAGATOR_DAMPED } mc_propagator;

/* branching_cutoff_scheme */
typedef enum { MC_CUTOFF_CLASSIC, MC_CUTOFF_DRV, MC_CUTOFF_ZSGMA, MC_CUTOFF_YL } mc_cutoff_scheme;

/* spin_squared */
typedef enum { MC_SPIN_IF_EXCITED, MC_SPIN_NEVER, MC_SPIN_ALWAYS } mc_spin_request;

/* refenergy_update_scheme */
typedef enum { MC_HISTORY_UNLIMITED, MC_HISTORY_LIMITED } mc_history_scheme;

enum {
    MC_WALKERS_AUTO = -1,     /* total_walkers = "auto": as many as keep the device busy */
    MC_MAX_WALKERS = 1 << 30, /* bound on every walker count */
    MC_MAX_SERIES = 999       /* file names hold three digits */
};

/* How a DMC population is steered. Energies are in hartree. */
typedef struct {
    double feedback;            /* >= 0 */
    double sigma_bound;         /* > 0 */
    int energy_update_interval; /* >= 1 */
    mc_propagator propagator;
    mc_cutoff_scheme cutoff_scheme; /* of QMCPACK's propagator */
    mc_history_scheme history_scheme;
    bool disable_branching; /* debug_disable_branching */
} mc_control_spec;

/* One <qmc> element, in one pass of its loop and at one of its time steps. Start from
 * mc_section_defaults. A count of 0 means "not given", except for warmup_steps. */
typedef struct {
    mc_origin origin;         /* the <qmc> element */
    mc_origin walkers_origin; /* the parameter that gives the walker count; else no file */
    mc_origin samples_origin; /* `samples`; else no file */
    mc_method method;
    bool legacy;             /* driver_version is legacy and the method has no "_batch" */
    bool undated;            /* batched only because nothing in the input tells its version */
    bool use_drift;          /* VMC only */
    bool all_electron_moves; /* all particles move at once; legacy only */
    bool l2_diffusion;       /* DMC only; false without L2 terms */
    int series;     /* the number in its files' names; the previous section's if it appends */
    int loop;       /* 0 outside any <loop>; else which one, counted from 1 */
    int loop_pass;  /* from 0 */
    int checkpoint; /* the attribute: -1 no config.h5, 0 at the end, n also every n blocks */

    int blocks;           /* >= 1 */
    int steps;            /* in a block */
    int warmup_steps;     /* >= 0 */
    int substeps;         /* >= 1; VMC only */
    int estimator_period; /* >= 1 */
    int crowds;
    mc_spin_request spin_squared; /* not in DMC */
    uint64_t estimators;          /* bit k: it measures the job's estimator k */
    int64_t samples;
    double timestep;      /* 1/hartree; > 0 in DMC, >= 0 in VMC */
    double drift_a;       /* drift_UNR_a, > 0 */
    double spin_mass;     /* > 0; 1 without spinors */
    double target_error;  /* of this series' energy, in hartree; `blocks` is then the most */
    double average_error; /* the target_error of the twist average that it enters; else 0 */
    mc_force_target force_target;
    mc_extrapolation extrapolation;

    int total_walkers; /* or MC_WALKERS_AUTO */
    int walkers_per_rank;
    int target_walkers; /* DMC only */

    /* Legacy sections only. */
    int walkers; /* for each rank */
    double samples_per_thread;
    int steps_between_samples;

    /* DMC only. */
    mc_t_move_scheme t_moves;
    double t_move_alpha, t_move_gamma;
    double reserve; /* >= 1: the least room for growth, as a multiple of the target */
    mc_control_spec control;
    mc_projection_spec projection;

    mc_optimiser_spec optimiser; /* whose sections sample as VMC does */
} mc_section;

/* <mcwalkerset>: walkers that start the first section. Several add up. */
typedef struct {
    mc_origin origin;
    const char *path; /* of a config.h5 file, as found; one entry for each file of the set */
} mc_walker_set;

/* The defaults that an input is read with. A resumed run keeps those that it began with. */
enum { MC_FIRST_EDITION = 1 /* the first release's */, MC_EDITION = 2 };

typedef struct {
    int edition;
    const char *path; /* of the main input, as given */
    const char *text; /* its bytes, followed by a 0 */
    size_t text_size;
    uint32_t texts_hash; /* of every text file that was loaded */

    const char *id; /* <project id>: the prefix of output files, which may name a folder */
    mc_origin id_origin;
    bool has_seed; /* <random seed> is given and not negative */
    uint64_t seed;
    double max_seconds;        /* 0: no limit was given */
    double checkpoint_seconds; /* between checkpoints; 0: not given */
    int delay_rank;            /* of the Slater determinants; 0: not given */

    int section_count;
    mc_section *sections; /* in the order of running, with loops unrolled */
    int deferred_count;   /* further sections in that array, which the twists will run */
    int estimator_count;
    mc_estimator_spec *estimators;
    int walker_set_count;
    mc_walker_set *walker_sets;

    /* Every file that the run reads, as it is opened: the input first, then includes, orbitals,
     * pseudopotentials and walker sets. No output may replace one of them. */
    int file_count;
    const char **files;
} mc_job;

/* A section with no parameter given. */
static inline mc_section mc_section_defaults(mc_method method, bool legacy)
{
    return (mc_section){
        .method = method,
        .legacy = legacy,
        .blocks = 1,
        .warmup_steps = method == MC_METHOD_DMC ? 200 : 0,
        .substeps = 1,
        .estimator_period = 1,
        .timestep = 0.1,
        .drift_a = 1,
        .spin_mass = 1,
        .use_drift = true,
        .reserve = 1,
        .control = {.feedback = 1, .sigma_bound = 10, .energy_update_interval = 1},
    };
}
