/* All that a run is, between two blocks. A rollback returns to it and a checkpoint stores it.
 * The back end's state is not part of it: every block starts from a recompute. Only the
 * walkers' histories stay there; see drivers/history/histories.h. */
#pragma once
#include "drivers/control.h"
#include "drivers/correlated/geometries.h"
#include "drivers/excited/ladder_state.h"
#include "drivers/schedule.h"
#include "optimiser/state.h"
#include "walkers/population.h"

/* The same on every rank. */
typedef struct {
    int64_t section; /* its index in the job; -1 before the first has begun */
    int64_t block;   /* how many of its blocks are done */
    mc_counts counts;
    int64_t sweep;     /* the next number for the random streams; it runs on through the sections */
    int64_t rollbacks; /* in the whole run; part of the random key */
    int64_t rollbacks_left;
    int64_t recompute_interval; /* in steps */
    int64_t samples_taken;      /* by each walker */

    /* DMC only. */
    mc_control control;
    int64_t moved_walkers; /* between ranks, in the last step */
    /* sum w, sum w E and sum w E^2 over the section's finished blocks, to tell a collapse by */
    double past_weight, past_energy, past_energy_squared;
    /* The steps that the walkers' histories have followed, and what they are laid out for. */
    int64_t history_steps;
    uint64_t history_signature;

    mc_optimiser_state optimiser; /* the optimiser's */
    mc_ladder_state ladder;
    mc_mixture_state mixture; /* correlated sampling's */
} mc_state;

typedef struct {
    mc_state state;
    mc_population walkers;     /* this rank's, in slot order */
    mc_population samples;     /* this rank's, for the next section */
    int history_length;        /* mc_control_window */
    mc_history_entry *history; /* from malloc */
    /* The wave function's, and the best so far; from one malloc. NULL until an optimiser begins. */
    int parameter_count;
    double *parameters, *best_parameters;
    double *states; /* a row for each lower state and one for the run's own; from malloc, or NULL */
} mc_snapshot;

static inline double *mc_snapshot_state(const mc_snapshot *snapshot, int64_t state)
{
    return snapshot->states + state * (snapshot->parameter_count + MC_STATE_FACTS);
}

/* Before the first section, with no walkers. */
mc_snapshot mc_snapshot_empty(const mc_system *system);
void mc_snapshot_release(mc_snapshot *snapshot);

/* Replaces the history by an empty one, of the length that the section needs. */
mc_status mc_snapshot_reset_history(mc_snapshot *snapshot, const mc_section *section,
                                    mc_error *err);

/* Gives a snapshot that has no parameters these, as its own and as the best. */
mc_status mc_snapshot_keep_parameters(mc_snapshot *snapshot, int count, const double *values,
                                      mc_error *err);

/* Replaces the rows of states by zeros, for so many lower ones. */
mc_status mc_snapshot_reserve_states(mc_snapshot *snapshot, int64_t lower, mc_error *err);

/* The key of the random streams. */
uint64_t mc_random_key(uint64_t seed, int series, int64_t rollbacks);
