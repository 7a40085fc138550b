#include "drivers/sampler.h"

#include "base/log.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* The mean over walkers of the inverse's relative error that shortens the recompute interval. */
static const double LARGE_DRIFT_MIXED = 1e-2, LARGE_DRIFT_DOUBLE = 1e-6;
/* Beyond this the steps were made with a wrong inverse. In mixed precision one walker at a node may
 * reach it by rounding, so there the mean counts. */
static const double RUINOUS_DRIFT = 0.1;

static mc_status clone_walkers(void *context, int copies, const int *from, const int *to,
                               mc_error *err)
{
    const mc_sampler *sampler = context;
    return sampler->run->ops->clone(sampler->crowds, copies, from, to, err);
}

static mc_status pack_walker(void *context, int slot, void *packed, mc_error *err)
{
    const mc_sampler *sampler = context;
    return sampler->run->ops->pack(sampler->crowds, slot, packed, err);
}

static mc_status unpack_walker(void *context, int slot, const void *packed, mc_error *err)
{
    const mc_sampler *sampler = context;
    return sampler->run->ops->unpack(sampler->crowds, slot, packed, err);
}

static mc_status allocate_observation(mc_sampler *sampler, mc_error *err)
{
    mc_observation *observation = &sampler->observation;
    const mc_measurements *set = mc_measurements_of(&sampler->run->estimators, sampler->section);
    const int capacity = sampler->fit->layout.capacity;
    MC_TRY(MC_ALLOCATE(&sampler->arena, observation->weights, capacity, err));
    if (!set) return MC_OK;
    observation->measurements = set;
    for (int w = 0; w < capacity; w++) observation->weights[w] = 1;
    if (sampler->run->ranks->rank == 0)
        MC_TRY(MC_ALLOCATE(&sampler->arena, observation->values, set->values + (size_t)set->scalars,
                           err));
    return MC_ALLOCATE(&sampler->arena, observation->bins, set->observables.bins, err);
}

static mc_status allocate_projections(mc_sampler *sampler, mc_error *err)
{
    mc_projections *self = &sampler->projections;
    self->pure = mc_pure_estimators_of(&sampler->run->estimators, sampler->section);
    if (!self->pure) return MC_OK;
    if (sampler->run->ranks->rank == 0)
        MC_TRY(MC_ALLOCATE(&sampler->arena, self->rows,
                           MC_PROJECTIONS * mc_pure_row_width(self->pure), err));
    return MC_ALLOCATE(&sampler->arena, self->bins, mc_projection_bins(&self->pure->walk), err);
}

static mc_status allocate(mc_sampler *sampler, mc_error *err)
{
    const mc_run *run = sampler->run;
    mc_arena *arena = &sampler->arena;
    const int capacity = sampler->fit->layout.capacity;
    MC_TRY(MC_ALLOCATE(arena, sampler->history, sampler->saved->history_length + 1, err));
    MC_TRY(MC_ALLOCATE(arena, sampler->walkers, capacity, err));
    MC_TRY(MC_ALLOCATE(arena, sampler->ids, capacity, err));
    MC_TRY(MC_ALLOCATE(arena, sampler->drift, capacity, err));
    MC_TRY(allocate_observation(sampler, err));
    MC_TRY(allocate_projections(sampler, err));
    MC_TRY(mc_population_reserve(&sampler->saved->walkers, capacity, err));
    if (sampler->section->method == MC_METHOD_DMC) {
        const mc_slot_store store = {sampler, sampler->fit->resources.packed_bytes, clone_walkers,
                                     pack_walker, unpack_walker};
        MC_TRY(mc_brancher_create(run->ranks, &store, capacity, arena, &sampler->brancher, err));
    }
    MC_TRY(run->ops->create(run->tables, &sampler->fit->layout, &sampler->crowds, err));
    if (run->ops->room_for_results) sampler->results = run->ops->room_for_results(sampler->crowds);
    if (!sampler->results)
        MC_TRY(MC_ALLOCATE(arena, sampler->results,
                           capacity > MC_RESULT_BATCH ? capacity : MC_RESULT_BATCH, err));
    sampler->histories = (mc_histories){run, sampler->fit, sampler->crowds, sampler->saved};
    return mc_histories_begin(&sampler->histories, err);
}

mc_status mc_sampler_create(const mc_run *run, const mc_section *section, const mc_capacity *fit,
                            mc_snapshot *saved, mc_sampler *sampler, mc_error *err)
{
    *sampler = (mc_sampler){.run = run,
                            .section = section,
                            .fit = fit,
                            .formula = mc_energy_formula_of(&run->setup->model.hamiltonian),
                            .saved = saved,
                            .err = err};
    return mc_ranks_agree(run->ranks, allocate(sampler, err), err);
}

void mc_sampler_destroy(mc_sampler *sampler)
{
    sampler->run->ops->destroy(sampler->crowds);
    free(sampler->rows);
    mc_arena_release(&sampler->arena);
}

static bool has_work(const mc_sampler *sampler)
{
    return sampler->status == MC_OK && sampler->count > 0;
}

static void recompute_locally(mc_sampler *sampler)
{
    if (has_work(sampler))
        sampler->status = sampler->run->ops->recompute(sampler->crowds, sampler->count,
                                                       sampler->drift, sampler->err);
    sampler->steps_since_recompute = 0;
}

void mc_sampler_restore(mc_sampler *sampler)
{
    const mc_snapshot *saved = sampler->saved;
    sampler->outcome = MC_SAMPLING;
    sampler->state = saved->state;
    sampler->sample_count = saved->samples.count;
    sampler->count = saved->walkers.count;
    memcpy(sampler->history, saved->history, saved->history_length * sizeof *saved->history);
    memcpy(sampler->walkers, saved->walkers.walkers, sampler->count * sizeof *sampler->walkers);
    if (has_work(sampler))
        sampler->status = sampler->run->ops->load_positions(sampler->crowds, sampler->count,
                                                            saved->walkers.positions, sampler->err);
    if (has_work(sampler))
        sampler->status = mc_histories_restore(&sampler->histories, sampler->err);
    recompute_locally(sampler);
}

static bool agree(mc_sampler *sampler)
{
    sampler->status = mc_ranks_agree(sampler->run->ranks, sampler->status, sampler->err);
    if (sampler->status != MC_OK) sampler->outcome = MC_SAMPLING_FAILED;
    return sampler->status == MC_OK;
}

bool mc_sampler_save(mc_sampler *sampler)
{
    mc_snapshot *saved = sampler->saved;
    saved->state = sampler->state;
    saved->samples.count = sampler->sample_count;
    saved->walkers.count = sampler->count;
    memcpy(saved->history, sampler->history, saved->history_length * sizeof *saved->history);
    memcpy(saved->walkers.walkers, sampler->walkers, sampler->count * sizeof *sampler->walkers);
    if (has_work(sampler))
        sampler->status = sampler->run->ops->read_positions(sampler->crowds, sampler->count,
                                                            saved->walkers.positions, sampler->err);
    mc_population_drop_histories(&saved->walkers);
    if (has_work(sampler)) sampler->status = mc_histories_keep(&sampler->histories, sampler->err);
    return agree(sampler);
}

mc_stream mc_sampler_stream(const mc_sampler *sampler)
{
    const mc_state *state = &sampler->state;
    return (mc_stream){
        .key = mc_random_key(sampler->run->seed, sampler->section->series, state->rollbacks),
        .sweep = (uint64_t)state->sweep};
}

mc_step_rule mc_sampler_rule(const mc_sampler *sampler)
{
    const mc_section *section = sampler->section;
    const bool diffusion = section->method == MC_METHOD_DMC;
    return (mc_step_rule){.sweeps = 1,
                          .timestep = section->timestep,
                          .drift_a = section->drift_a,
                          .spin_mass = section->spin_mass,
                          .all_electron_moves = section->all_electron_moves,
                          .use_drift = diffusion || section->use_drift,
                          .diffusion = diffusion,
                          .l2_diffusion = section->l2_diffusion,
                          .nuclear_moves = section->control.propagator == MC_PROPAGATOR_DAMPED &&
                                           sampler->run->setup->model.hamiltonian.bare_charges &&
                                           !section->l2_diffusion};
}

void mc_sampler_advance(mc_sampler *sampler, mc_step_rule rule, int steps)
{
    const mc_stream stream = mc_sampler_stream(sampler);
    rule.key = stream.key;
    rule.first_sweep = stream.sweep;
    sampler->state.sweep += (int64_t)steps * (rule.sweeps > 0 ? rule.sweeps : 1);
    sampler->steps_since_recompute += rule.sweeps > 0 ? steps : 0;
    if (!has_work(sampler)) return;
    for (int w = 0; w < sampler->count; w++) sampler->ids[w] = sampler->walkers[w].id;
    sampler->status = sampler->run->ops->advance(sampler->crowds, sampler->count, sampler->ids,
                                                 &rule, steps, sampler->results, sampler->err);
}

bool mc_sampler_break(mc_sampler *sampler, bool blames_walker, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sampler->fault, sizeof sampler->fault, format, arguments);
    va_end(arguments);
    sampler->blames_walker = blames_walker;
    sampler->outcome = MC_SAMPLING_BROKE;
    return false;
}

static bool share_tally(mc_sampler *sampler, mc_tally *tally)
{
    tally->counts[MC_COUNT_FAILED_RANKS] = sampler->status != MC_OK;
    mc_tally_reduce(tally, sampler->run->ranks);
    if (tally->counts[MC_COUNT_FAILED_RANKS]) return agree(sampler);
    if (tally->counts[MC_COUNT_BROKEN] == 0) return true;
    return mc_sampler_break(sampler, true,
                            "a walker's energy, weight or wave function is not finite");
}

bool mc_sampler_sync(mc_sampler *sampler, mc_tally *tally)
{
    tally->counts[MC_COUNT_STOPPING_RANKS] = mc_stop_requested() == MC_STOP_NOW;
    if (!share_tally(sampler, tally)) return false;
    if (tally->counts[MC_COUNT_STOPPING_RANKS]) sampler->outcome = MC_SAMPLING_STOPPED;
    return sampler->outcome == MC_SAMPLING;
}

static bool judge_drift(mc_sampler *sampler, double mean_drift, double largest, int64_t steps)
{
    const double worst = sampler->run->options.mixed ? mean_drift : largest;
    if (worst > RUINOUS_DRIFT) {
        int64_t *interval = &sampler->saved->state.recompute_interval;
        if (steps / 8 < *interval) *interval = steps < 8 ? 1 : steps / 8;
        return mc_sampler_break(sampler, false,
                                "an inverse matrix drifted by %.1e in %lld steps, so the wave "
                                "function is nearly singular or the BLAS library is at fault",
                                worst, (long long)steps);
    }
    const double large = sampler->run->options.mixed ? LARGE_DRIFT_MIXED : LARGE_DRIFT_DOUBLE;
    if (mean_drift <= large || steps < 2) return true;
    sampler->state.recompute_interval = steps / 2;
    mc_warn("series %d: the inverse matrices drifted by %.1e in %lld steps; they are now "
            "recomputed every %lld",
            sampler->section->series, mean_drift, (long long)steps, (long long)(steps / 2));
    return true;
}

bool mc_sampler_recompute(mc_sampler *sampler, bool judged)
{
    const int64_t steps = sampler->steps_since_recompute;
    recompute_locally(sampler);
    mc_tally tally = {.counts[MC_COUNT_WALKERS] = (uint64_t)sampler->count};
    double largest = 0;
    for (int w = 0; w < sampler->count; w++) {
        if (isfinite(sampler->drift[w])) {
            mc_fixed_sum_add(&tally.sums[MC_SUM_DRIFT], fmin(sampler->drift[w], 1.0));
            largest = fmax(largest, sampler->drift[w]);
        } else {
            sampler->walkers[w].energy = NAN;
            tally.counts[MC_COUNT_BROKEN]++;
        }
    }
    if (!share_tally(sampler, &tally)) return false;
    if (!judged) return true;
    largest = mc_ranks_max(sampler->run->ranks, largest);
    sampler->largest_drift = fmax(sampler->largest_drift, largest);
    return judge_drift(sampler,
                       mc_tally_sum(&tally, MC_SUM_DRIFT) / (double)tally.counts[MC_COUNT_WALKERS],
                       largest, steps);
}
