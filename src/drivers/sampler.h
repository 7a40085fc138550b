/* The walkers of a section while it runs, and the operations that VMC and DMC share.
 *
 * Ranks must stay in step when one of them fails. So a local operation does not return its failure:
 * it is kept, later ones do nothing, and the next mc_sampler_sync tells every rank. */
#pragma once
#include "drivers/capacity.h"
#include "drivers/history/histories.h"
#include "drivers/snapshot.h"
#include "drivers/tally.h"
#include "walkers/branching.h"

typedef enum {
    MC_SAMPLING,
    MC_SAMPLING_BROKE,   /* the block must be rolled back; `fault` says why */
    MC_SAMPLING_STOPPED, /* the block was given up at the user's or the scheduler's wish */
    MC_SAMPLING_FAILED   /* `status` and *err say why, on every rank */
} mc_sampling_outcome;

/* The estimators' share; see drivers/observe.h. */
typedef struct {
    const mc_measurements *measurements; /* NULL if there are none */
    double *weights;                     /* [capacity] of the step just made; 1 in VMC */
    mc_bin *bins;
    double weight;   /* of all the ranks' walkers in the steps that the bins hold */
    double *values;  /* the last block's arrays; on rank 0 only */
    bool holds_sums; /* the back end's are not zero */
} mc_observation;

/* Forward walking's share; see drivers/history/projections.h. */
typedef struct {
    const mc_pure_estimators *pure; /* NULL if there is none */
    double weights[MC_PROJECTIONS]; /* of all the ranks' walkers at the ticks of this block */
    bool holds_sums[MC_PROJECTIONS];
    mc_bin *bins; /* of one projection */
    double *rows; /* [MC_PROJECTIONS][mc_pure_row_width] of the last block; on rank 0 only */
} mc_projections;

typedef struct {
    const mc_run *run;
    const mc_section *section;
    const mc_capacity *fit;
    mc_energy_formula formula;
    mc_snapshot *saved; /* after the last good block */
    mc_state state;
    mc_history_entry *history; /* [saved->history_length] */
    int sample_count;          /* in saved->samples, those of the block under way included */

    mc_crowds *crowds;
    int count;
    mc_walker *walkers;      /* [capacity] */
    uint64_t *ids;           /* [capacity] */
    double *drift;           /* [capacity] */
    mc_step_result *results; /* [steps][count] of the last advance */
    mc_brancher brancher;
    mc_histories histories; /* the walkers' */
    mc_observation observation;
    mc_projections projections;
    struct mc_mixture *mixture; /* NULL but in VMC with distortions */

    /* Of the block under way, over all ranks. */
    mc_tally block;
    double largest_drift;
    int64_t steps_since_recompute;
    size_t row_count, row_capacity;
    mc_step_row *rows; /* for dmc.dat, held back until the block is good; from malloc */

    bool warned_of_stuck, reached_target;
    mc_sampling_outcome outcome;
    char fault[256];
    bool blames_walker;
    mc_status status;
    mc_error *err;
    mc_arena arena;
} mc_sampler;

/* Whether it succeeds or not, *sampler must be destroyed, and must not be moved before. */
mc_status mc_sampler_create(const mc_run *run, const mc_section *section, const mc_capacity *fit,
                            mc_snapshot *saved, mc_sampler *sampler, mc_error *err);
void mc_sampler_destroy(mc_sampler *sampler);

/* Local: returns to the snapshot and recomputes, which leaves each walker's drift. */
void mc_sampler_restore(mc_sampler *sampler);

/* Collective: the snapshot becomes the present state. Returns false if that failed. */
bool mc_sampler_save(mc_sampler *sampler);

/* The stream of the next sweep, for any walker. */
mc_stream mc_sampler_stream(const mc_sampler *sampler);

/* A rule for the section's moves, with one sweep a step and nothing measured. */
mc_step_rule mc_sampler_rule(const mc_sampler *sampler);

/* Local: makes steps under the rule, with the next random numbers. */
void mc_sampler_advance(mc_sampler *sampler, mc_step_rule rule, int steps);

/* Local: counts a step in the tally, and in the walker's age. */
MC_INLINE void mc_sampler_count_step(mc_walker *walker, const mc_step_result *result,
                                     mc_tally *tally)
{
    walker->age = result->accepted ? 0 : walker->age + 1;
    tally->counts[MC_COUNT_WALKERS]++;
    tally->counts[MC_COUNT_ACCEPTED] += (uint64_t)result->accepted;
}

/* One collective: sums the tally over the ranks. Returns whether sampling goes on; it does not
 * after a failure, a broken walker or an urgent signal, and `outcome` then says which. */
bool mc_sampler_sync(mc_sampler *sampler, mc_tally *tally);

/* Collective: rebuilds the walkers' state from their positions, and says whether that went well.
 * With `judged`, the drift is recorded, and shortens the interval if it is large. */
bool mc_sampler_recompute(mc_sampler *sampler, bool judged);

static inline bool mc_sampler_recompute_is_due(const mc_sampler *sampler)
{
    return sampler->steps_since_recompute >= sampler->state.recompute_interval;
}

/* On every rank alike: ends the block with a fault. Returns false. */
bool mc_sampler_break(mc_sampler *sampler, bool blames_walker, const char *format, ...)
    MC_PRINTF(3);
