/* The interface between the drivers and a back end.
 * An mc_crowds holds all the walkers of one rank, in numbered slots on one device. Each operation
 * takes slots 0 to count - 1 through whole steps; none is called for one electron. The back end
 * splits that range into crowds, each with its own stream or thread, so crowds never need
 * balancing. Arrays are on the host and borrowed for the call only. Calls return when their results
 * are ready. One thread calls at a time. */
#pragma once
#include "base/error.h"
#include "estimators/forward_walking.h"
#include "model/model.h"
#include "walkers/move.h"
#include "wavefunction/derivatives.h"

#include <stddef.h>

typedef struct mc_tables mc_tables; /* opaque: the model as a back end stores it, once a device */
typedef struct mc_crowds mc_crowds; /* opaque: the walkers' state and all scratch */

typedef struct {
    bool mixed;       /* float orbitals, inverses and pair terms */
    int threads;      /* on the CPU */
    int device_index; /* among the visible GPUs */
    int sharers;      /* processes that share this device's memory, this one included */
    bool profile;     /* time each part of a step, at some cost in speed */
} mc_backend_options;

typedef struct {
    int walkers;    /* the usual count, which guides the choices */
    int capacity;   /* slots */
    int crowds;     /* 0: `plan` chooses */
    int delay_rank; /* 0: `plan` chooses. It never exceeds the larger determinant. */
    /* These are NULL unless the section needs them. They must outlive the crowds. */
    const mc_observables *observables;
    const mc_derivatives *derivatives;
    int sample_capacity;     /* rows of the sample matrix; each has 2 P doubles */
    bool all_electron_moves; /* a rule may ask for them */
    bool without_dla;        /* projectors act on the whole of Psi, whatever the model says */
    /* Of each walker's history: bytes that start as zeros, which estimators write and which
     * `clone`, `pack` and `unpack` carry. A multiple of 16; see drivers/history/histories.h. */
    size_t history_bytes;
    const mc_forward_walking *forward_walking; /* NULL for none */
    size_t forward_offset;                     /* of its part of a history */
} mc_layout;

/* Of all the projections together. */
MC_INLINE size_t mc_forward_bins(const mc_layout *layout)
{
    const mc_forward_walking *walk = layout->forward_walking;
    return walk ? MC_PROJECTIONS * mc_projection_bins(walk) : 0;
}

typedef struct {
    char name[128]; /* the processor */
    size_t table_bytes;
    size_t walker_bytes;    /* for each slot, scratch included */
    size_t packed_bytes;    /* one walker, for pack and unpack */
    int max_capacity;       /* the slots that fit in the memory now free */
    int saturating_walkers; /* more than this gains little speed */
} mc_resources;

/* What one walker did in one step. */
typedef struct {
    double energy[MC_TERM_COUNT]; /* hartree, before any T-move; 0 unless the rule measures */
    double proposed_r2,
        accepted_r2; /* sums of tau chi^2 / mass; of all-electron moves, |R' - R|^2 */
    /* The part of ln|Psi| that parameters can change, J + ln|chi|, or with backflow all of it; set
     * if the rule measures. */
    double log_amplitude;
    int accepted; /* one-electron moves; an all-electron move counts for every electron */
    int t_moves;
} mc_step_result;

/* What a step's log_amplitude lacks of ln Psi: ln|D_up D_down|, of an expansion's reference
 * determinants, or 0 with backflow; and the whole phase in radians. */
typedef struct {
    double modulus, phase;
} mc_logarithm;

/* `advance` takes any steps * count up to the larger of this and the capacity. */
enum { MC_RESULT_BATCH = 4096 };

typedef enum {
    MC_PART_SWEEP, /* proposals, orbitals, Jastrow terms and panel updates */
    MC_PART_FLUSH, /* the delayed update's matrix products */
    MC_PART_KINETIC,
    MC_PART_COULOMB,
    MC_PART_NONLOCAL_RATIOS, /* finding the quadrature points, and orbitals there */
    MC_PART_NONLOCAL_TERMS,  /* Jastrow ratios and projectors */
    MC_PART_T_MOVES,
    MC_PART_RECOMPUTE,
    MC_PART_CLONE,
    MC_PART_DERIVATIVES,
    MC_PART_OBSERVABLES,
    MC_PART_COUNT
} mc_part;

/* A back end holds the histories twice: the live ones, and a kept copy to return to. */
typedef enum {
    MC_KEEP_HISTORIES,    /* live to kept */
    MC_RESTORE_HISTORIES, /* kept to live */
    MC_READ_HISTORIES,    /* kept to the host */
    MC_LOAD_HISTORIES     /* the host to kept */
} mc_history_copy;

typedef struct {
    /* The model must outlive the tables, and the tables their crowds. Whether they succeed or not,
     * open and create leave a pointer, perhaps NULL, that close and destroy accept. */
    mc_status (*open)(const mc_model *model, const mc_backend_options *options, mc_tables **tables,
                      mc_error *err);
    void (*close)(mc_tables *tables);

    /* Completes the layout, from sizes alone, and says what it needs. Ignores the capacity; the
     * memory for samples and observables comes off max_capacity. */
    mc_status (*plan)(const mc_tables *tables, mc_layout *layout, mc_resources *resources,
                      mc_error *err);
    /* The only call that allocates for walkers. The layout has been through `plan`. */
    mc_status (*create)(const mc_tables *tables, const mc_layout *layout, mc_crowds **crowds,
                        mc_error *err);
    void (*destroy)(mc_crowds *crowds);

    /* Positions are [count][mc_system_coordinates], Cartesian, not wrapped. `recompute` must
     * follow a load. */
    mc_status (*load_positions)(mc_crowds *crowds, int count, const double *positions,
                                mc_error *err);
    mc_status (*read_positions)(mc_crowds *crowds, int count, double *positions, mc_error *err);

    /* Rebuilds all state from the positions alone, inverting in double. O(N^3) a walker.
     * drift[count] gets max |x_old - x_new| / max |x_new| over the inverse, for the worse spin: 0
     * just after a load, and INFINITY if the matrix is singular or not finite. */
    mc_status (*recompute)(mc_crowds *crowds, int count, double *drift, mc_error *err);

    /* Makes `steps` steps. ids[count] select the random streams; results is [steps][count]. */
    mc_status (*advance)(mc_crowds *crowds, int count, const uint64_t *ids,
                         const mc_step_rule *rule, int steps, mc_step_result *results,
                         mc_error *err);

    /* Room for any `results`, which spares `advance` a copy and lasts as long as the crowds.
     * The operation, or what it returns, may be NULL. */
    mc_step_result *(*room_for_results)(mc_crowds *crowds);

    /* Copies slot from[k] to slot to[k], for all k at once: no target is also a source. */
    mc_status (*clone)(mc_crowds *crowds, int copies, const int *from, const int *to,
                       mc_error *err);

    /* A walker's whole state, as packed_bytes bytes, for a back end of the same kind. */
    mc_status (*pack)(mc_crowds *crowds, int slot, void *packed, mc_error *err);
    mc_status (*unpack)(mc_crowds *crowds, int slot, const void *packed, mc_error *err);

    /* Seconds in each part since `create`; all 0 without the profile option. */
    void (*read_profile)(const mc_crowds *crowds, double seconds[MC_PART_COUNT]);

    /* The numbers in the model's Jastrow terms, expansion and rotated orbitals have been changed in
     * place; no size, range or form has. `recompute` must follow. */
    mc_status (*reload_parameters)(mc_tables *tables, mc_crowds *crowds, mc_error *err);

    /* The sample matrix Z lives on the device, in double. A rule that differentiates appends
     * steps * count rows [O_p, E_p] (wavefunction/derivatives.h), in the order of
     * `results`: row = rows before + step * count + slot. The caller keeps within the capacity. */
    void (*clear_samples)(mc_crowds *crowds);
    /* out[rows] = Z v, and out[columns] = Z^T v, over the first `columns` columns of Z. */
    mc_status (*samples_times)(mc_crowds *crowds, int columns, const double *v, double *out,
                               mc_error *err);
    mc_status (*samples_transposed_times)(mc_crowds *crowds, int columns, const double *v,
                                          double *out, mc_error *err);
    /* out[2 count][2 count] = X^T X by GEMM, for the first `count` parameters. Row s of X is, with
     * o = O_s - centre, weights[s] [o, E_s + energies[s] o] Pass local energies less their mean. Z
     * is left as it was. */
    mc_status (*sample_moments)(mc_crowds *crowds, int count, const double *centre,
                                const double *energies, const double *weights, double *out,
                                mc_error *err);
    /* out[blocks][P]: the products with v[P] of the upper left, the upper right and, if `blocks` is
     * 3, the lower right block of X^T X for all parameters. With a NULL v, their diagonals. */
    mc_status (*sample_moments_times)(mc_crowds *crowds, const double *centre,
                                      const double *energies, const double *weights, int blocks,
                                      const double *v, double *out, mc_error *err);
    /* out[rows]: the sum of O_p^2 over the parameters from `first` on. */
    mc_status (*sample_squares)(mc_crowds *crowds, int first, double *out, mc_error *err);

    /* Adds the walkers as they are now to the layout's observables, with weights[count]. The points
     * r' come from the streams {key, ids[slot], sweep}. */
    mc_status (*accumulate)(mc_crowds *crowds, int count, const uint64_t *ids, uint64_t key,
                            uint64_t sweep, const double *weights, mc_error *err);
    /* Hands over the sums, bins[observables->bins], and clears them. */
    mc_status (*take_observables)(mc_crowds *crowds, mc_bin *bins, mc_error *err);

    /* `host` is [count][history_bytes], or NULL for a copy that stays on the device. */
    mc_status (*copy_histories)(mc_crowds *crowds, int count, mc_history_copy copy, void *host,
                                mc_error *err);

    /* Follows an advance of one step, whose results these are: makes that step number `step` of
     * the layout's forward walking, and adds to the projections that are then due. */
    mc_status (*walk_forward)(mc_crowds *crowds, int count, int64_t step,
                              const mc_step_result *results, const double *weights, mc_error *err);
    /* Hands over the sums of projection k, bins[mc_projection_bins], and clears them. */
    mc_status (*take_projection)(mc_crowds *crowds, int k, mc_bin *bins, mc_error *err);

    /* Straight after a `recompute` of as many walkers: logs[count], from its pivots. */
    mc_status (*read_determinants)(mc_crowds *crowds, int count, mc_logarithm *logs, mc_error *err);
} mc_crowd_ops;

/* What a back end exports. The GPU library's one symbol, mc_cuda_backend, is of this type. */
typedef struct {
    int interface_version; /* MC_INTERFACE_VERSION, against a stale library */
    /* A machine with no such device gives 0, which is not an error. */
    mc_status (*count_devices)(int *count, mc_error *err);
    const mc_crowd_ops *ops[2][2]; /* [is_complex][mixed]; NULL for a kind that was not built */
    const struct mc_two_electron_ops *two_electron; /* scf/two_electron.h */
    const struct mc_dense_ops *dense;               /* scf/dense.h */
} mc_backend;

enum { MC_INTERFACE_VERSION = 8 };
