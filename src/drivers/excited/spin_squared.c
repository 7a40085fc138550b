#include "drivers/excited/spin_squared.h"

#include "drivers/correlated/evaluator.h"
#include "optimiser/quality.h"

#include <string.h>

enum { EVALUATIONS = 1 << 15, FEWEST_SAMPLES = 32, MOST_SAMPLES = 2048, SWEEPS_BETWEEN = 8 };

typedef struct {
    mc_sampler *sampler;
    int steps, walkers; /* that give samples on this rank */
    mc_evaluator evaluator;
    double *samples, *batch; /* positions: [steps][walkers], and [capacity] */
    double *values;          /* [steps][walkers] */
    mc_logarithm *psi;       /* likewise */
} workspace;

static mc_status draw_samples(const workspace *work)
{
    mc_sampler *sampler = work->sampler;
    const size_t coordinates = mc_run_coordinates(sampler->run);
    mc_step_rule rule = mc_sampler_rule(sampler);
    rule.sweeps = SWEEPS_BETWEEN;
    if (sampler->section->method == MC_METHOD_OPTIMISE)
        rule.timestep = sampler->state.optimiser.timestep;
    for (int step = 0; step < work->steps; step++) {
        MC_TRY(sampler->run->ops->recompute(sampler->crowds, sampler->count, sampler->drift,
                                            sampler->err));
        mc_sampler_advance(sampler, rule, 1);
        MC_TRY(sampler->status);
        MC_TRY(sampler->run->ops->read_positions(sampler->crowds, work->walkers,
                                                 work->samples + coordinates * step * work->walkers,
                                                 sampler->err));
    }
    return MC_OK;
}

/* Task t is sample t % samples, with pair t / samples - 1 exchanged; so the samples as they are
 * come first. */
static void place_task(const workspace *work, int64_t task, double *positions)
{
    const mc_system *system = &work->sampler->run->setup->model.system;
    const size_t coordinates = mc_system_coordinates(system);
    const int64_t samples = (int64_t)work->steps * work->walkers, pair = task / samples - 1;
    const double *from = work->samples + coordinates * (task % samples);
    memcpy(positions, from, coordinates * sizeof *from);
    if (pair < 0) return;
    const int64_t i = pair % system->spin_count[0],
                  j = system->spin_count[0] + pair / system->spin_count[0];
    memcpy(positions + 3 * i, from + 3 * j, sizeof(double[3]));
    memcpy(positions + 3 * j, from + 3 * i, sizeof(double[3]));
}

static mc_status measure_locally(workspace *work, mc_arena *arena, mc_error *err)
{
    mc_sampler *sampler = work->sampler;
    const int *spins = sampler->run->setup->model.system.spin_count;
    const int capacity = sampler->fit->layout.capacity, samples = work->steps * work->walkers;
    const size_t coordinates = mc_run_coordinates(sampler->run);
    const int64_t tasks = ((int64_t)spins[0] * spins[1] + 1) * samples;
    const double m = (spins[0] - spins[1]) / 2.0;
    if (samples == 0) return MC_OK;
    MC_TRY(mc_evaluator_create(sampler->run->ops, sampler->crowds, capacity, arena,
                               &work->evaluator, err));
    MC_TRY(MC_ALLOCATE(arena, work->samples, coordinates * samples, err));
    MC_TRY(MC_ALLOCATE(arena, work->batch, coordinates * capacity, err));
    MC_TRY(MC_ALLOCATE(arena, work->values, samples, err));
    MC_TRY(MC_ALLOCATE(arena, work->psi, samples, err));
    MC_TRY(draw_samples(work));
    for (int64_t first = 0; first < tasks; first += capacity) {
        const int count = tasks - first < capacity ? (int)(tasks - first) : capacity;
        for (int k = 0; k < count; k++) place_task(work, first + k, work->batch + coordinates * k);
        MC_TRY(mc_evaluate(&work->evaluator, count, work->batch, sampler->ids,
                           mc_rule_in_place(mc_sampler_stream(sampler)), err));
        for (int k = 0; k < count; k++) {
            const int64_t s = (first + k) % samples;
            const mc_logarithm found = work->evaluator.psi[k];
            if (first + k < samples) {
                work->psi[s] = found;
                work->values[s] = m * (m + 1) + spins[1];
            } else {
                work->values[s] -= exp(found.modulus - work->psi[s].modulus) *
                                   cos(found.phase - work->psi[s].phase);
            }
        }
    }
    return MC_OK;
}

mc_status mc_measure_spin_squared(mc_sampler *sampler, mc_estimate *estimate)
{
    const mc_ranks *ranks = sampler->run->ranks;
    const int *spins = sampler->run->setup->model.system.spin_count;
    const double wanted =
        fmin(fmax(EVALUATIONS / ((double)spins[0] * spins[1] + 1), FEWEST_SAMPLES), MOST_SAMPLES);
    workspace work = {.sampler = sampler,
                      .steps = (int)ceil(wanted / (double)sampler->state.counts.walkers),
                      .walkers = (int)fmin(ceil(wanted / ranks->size), sampler->count)};
    mc_arena arena = {0};
    const mc_status status =
        mc_ranks_agree(ranks, measure_locally(&work, &arena, sampler->err), sampler->err);
    if (status == MC_OK) {
        const mc_mean found = mc_mean_of(ranks, work.values, work.steps, work.walkers);
        *estimate = (mc_estimate){.mean = found.mean,
                                  .error = found.error,
                                  .error_of_error = found.error / sqrt(2.0 * FEWEST_SAMPLES),
                                  .degrees_of_freedom = FEWEST_SAMPLES,
                                  .reliable = true};
    }
    mc_arena_release(&arena);
    return status;
}
