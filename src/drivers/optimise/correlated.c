#include "drivers/optimise/correlated.h"

#include "drivers/correlated/evaluator.h"
#include "drivers/vmc.h"

static const double MOST_BYTES = 0x1p28; /* of one rank's positions */

static double *positions_at(const mc_sampler *sampler, const mc_correlated *set, int index)
{
    return set->positions + (size_t)index * mc_run_coordinates(sampler->run);
}

static mc_status allocate(const mc_sampler *sampler, mc_arena *arena, mc_correlated *set)
{
    mc_error *err = sampler->err;
    const size_t coordinates = mc_run_coordinates(sampler->run);
    MC_TRY(MC_ALLOCATE(arena, set->positions, coordinates * set->count, err));
    double **const arrays[] = {&set->present.energies, &set->present.log_amplitudes,
                               &set->trial.energies, &set->trial.log_amplitudes};
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++)
        MC_TRY(MC_ALLOCATE(arena, *arrays[k], set->count, err));
    if (set->has_phases) {
        MC_TRY(MC_ALLOCATE(arena, set->present.phases, set->count, err));
        MC_TRY(MC_ALLOCATE(arena, set->trial.phases, set->count, err));
    }
    if (set->has_phases || sampler->fit->selection->derivatives.rotation_count > 0)
        MC_TRY(MC_ALLOCATE(arena, set->determinants, sampler->fit->layout.capacity, err));
    return MC_ALLOCATE(arena, set->ids, set->count, err);
}

static mc_status evaluate_locally(const mc_sampler *sampler, const mc_correlated *set,
                                  const mc_evaluation *evaluation)
{
    const mc_crowd_ops *ops = sampler->run->ops;
    mc_step_rule in_place = mc_rule_in_place(mc_sampler_stream(sampler));
    in_place.differentiate = set->differentiates && evaluation == &set->present;
    const int batch = sampler->fit->layout.capacity;
    for (int first = 0; first < set->count; first += batch) {
        const int count = set->count - first < batch ? set->count - first : batch;
        MC_TRY(ops->load_positions(sampler->crowds, count, positions_at(sampler, set, first),
                                   sampler->err));
        MC_TRY(ops->recompute(sampler->crowds, count, sampler->drift, sampler->err));
        if (set->determinants)
            MC_TRY(ops->read_determinants(sampler->crowds, count, set->determinants, sampler->err));
        MC_TRY(ops->advance(sampler->crowds, count, &set->ids[first], &in_place, 1,
                            sampler->results, sampler->err));
        for (int w = 0; w < count; w++) {
            const mc_step_result *result = &sampler->results[w];
            evaluation->energies[first + w] = mc_local_energy(&sampler->formula, result);
            evaluation->log_amplitudes[first + w] =
                result->log_amplitude + (set->determinants ? set->determinants[w].modulus : 0);
            if (set->has_phases && set->determinants)
                evaluation->phases[first + w] = set->determinants[w].phase;
        }
    }
    return MC_OK;
}

static bool evaluate(mc_sampler *sampler, const mc_correlated *set, const mc_evaluation *evaluation)
{
    if (sampler->status == MC_OK) sampler->status = evaluate_locally(sampler, set, evaluation);
    return mc_sampler_sync(sampler, &(mc_tally){0});
}

static void store_walkers(mc_sampler *sampler, const mc_correlated *set, int first)
{
    if (sampler->status != MC_OK || sampler->count == 0) return;
    sampler->status = sampler->run->ops->read_positions(
        sampler->crowds, sampler->count, positions_at(sampler, set, first), sampler->err);
    for (int w = 0; w < sampler->count; w++)
        set->ids[first + w] = mc_child_id(mc_sampler_stream(sampler), sampler->walkers[w].id, 1);
}

bool mc_correlated_draw(mc_sampler *sampler, int64_t wanted, mc_arena *arena, mc_correlated *set)
{
    const double step_bytes =
        (double)(sizeof(double) * mc_run_coordinates(sampler->run)) * sampler->fit->layout.walkers;
    const int steps = (int)ceil(
        fmin((double)wanted / (double)sampler->state.counts.walkers, MOST_BYTES / step_bytes));
    set->steps = steps;
    set->count = steps * sampler->count;
    if (sampler->status == MC_OK) sampler->status = allocate(sampler, arena, set);
    mc_step_rule rule = mc_sampler_rule(sampler);
    rule.sweeps = mc_vmc_sweeps(sampler->section);
    for (int step = 0; step < steps; step++) {
        if (mc_sampler_recompute_is_due(sampler) && !mc_sampler_recompute(sampler, false))
            return false;
        mc_sampler_advance(sampler, rule, 1);
        store_walkers(sampler, set, step * sampler->count);
        if (!mc_sampler_sync(sampler, &(mc_tally){0})) return false;
    }
    return evaluate(sampler, set, &set->present);
}

bool mc_correlated_evaluate(mc_sampler *sampler, mc_correlated *set)
{
    return evaluate(sampler, set, &set->trial);
}

void mc_correlated_return_walkers(mc_sampler *sampler, const mc_correlated *set)
{
    if (sampler->status != MC_OK || sampler->count == 0) return;
    sampler->status = sampler->run->ops->load_positions(
        sampler->crowds, sampler->count, positions_at(sampler, set, set->count - sampler->count),
        sampler->err);
}

void mc_load_parameters(mc_sampler *sampler, const double *values)
{
    const mc_run *run = sampler->run;
    mc_parameters_set(&run->setup->parameters, values);
    if (sampler->status == MC_OK)
        sampler->status = run->ops->reload_parameters(run->tables, sampler->crowds, sampler->err);
}
