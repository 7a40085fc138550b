#include "drivers/dmc.h"

#include "drivers/history/force_history.h"
#include "drivers/history/projections.h"
#include "drivers/observe.h"

#include <stdlib.h>

/* The energy has collapsed when most walkers, and at least FEWEST_SUNKEN, lie more than
 * COLLAPSE_DEPTH standard deviations of the local energy below the section's mean so far. */
static const double COLLAPSE_DEPTH = 6, LEAST_DEVIATION = 0.1 /* hartree */;
static const double LEAST_PAST_WEIGHT = 100;
enum { FEWEST_SUNKEN = 8 };

/* A GPU waits while the host reweighs its walkers, so threads share them. */
enum { WALKERS_A_THREAD = 1024, MOST_THREADS = 8 };
/* Fresh walkers first sweep without weights, by time steps that halve from the longest in turn. */
static const double LONGEST_SETTLING_STEP = 0.5;
enum { SETTLING_SCALES = 8 };

static mc_control_rule control_rule(const mc_sampler *sampler)
{
    const mc_section *section = sampler->section;
    return (mc_control_rule){.spec = section->control,
                             .timestep = section->timestep,
                             .warmup_steps = section->warmup_steps,
                             .target = (int)sampler->state.counts.target,
                             .electrons = mc_run_electrons(sampler->run)};
}

static void settle_walkers(mc_sampler *sampler)
{
    mc_step_rule rule = mc_sampler_rule(sampler);
    rule.diffusion = rule.l2_diffusion = false;
    for (int sweep = 0; sweep < MC_SETTLING_SWEEPS; sweep++) {
        rule.timestep = ldexp(LONGEST_SETTLING_STEP, -(sweep % SETTLING_SCALES));
        mc_sampler_advance(sampler, rule, 1);
        if ((sweep + 1) % SETTLING_SCALES == 0 && !mc_sampler_recompute(sampler, false)) return;
    }
}

bool mc_dmc_begin(mc_sampler *sampler, bool fresh, const double *trial_energy)
{
    if (fresh) settle_walkers(sampler);
    if (sampler->outcome != MC_SAMPLING) return false;
    mc_step_rule rule = mc_sampler_rule(sampler);
    rule.sweeps = 0;
    rule.measure = true;
    mc_sampler_advance(sampler, rule, 1);
    mc_tally tally = {0};
    for (int w = 0; w < sampler->count; w++) {
        mc_walker *walker = &sampler->walkers[w];
        walker->energy = mc_local_energy(&sampler->formula, &sampler->results[w]);
        mc_tally_measure(&tally, &sampler->results[w], walker->energy, 1);
    }
    if (!mc_sampler_sync(sampler, &tally)) return false;
    const mc_control_rule steering = control_rule(sampler);
    mc_control *control = &sampler->state.control;
    *control = mc_control_start(&steering, mc_tally_mean(&tally, MC_SUM_ENERGY),
                                mc_tally_variance(&tally));
    if (trial_energy) control->trial_energy = *trial_energy;
    return true;
}

static double collapse_floor(const mc_state *state)
{
    if (state->past_weight < LEAST_PAST_WEIGHT) return -INFINITY;
    const double mean = state->past_energy / state->past_weight;
    const double variance = state->past_energy_squared / state->past_weight - mean * mean;
    return mean - COLLAPSE_DEPTH * sqrt(fmax(variance, LEAST_DEVIATION * LEAST_DEVIATION));
}

static double damped_factor(const mc_control *control, double end_correction,
                            const mc_walker *walker, double new_energy, mc_tally *tally)
{
    const double before = mc_clipped_excess(control, walker->energy);
    const double after = mc_clipped_excess(control, new_energy);
    if (isnan(after - before)) return NAN;
    mc_fixed_sum_add(&tally->sums[MC_SUM_EXCESS], after);
    mc_fixed_sum_add(&tally->sums[MC_SUM_EXCESS_SQUARED], after * after);
    mc_fixed_sum_add(&tally->sums[MC_SUM_JUMP_SQUARED], (after - before) * (after - before));
    mc_fixed_sum_add(&tally->sums[MC_SUM_OLD_WEIGHT], walker->weight);
    return mc_damped_factor(control, end_correction, before, after);
}

/* Gives the walkers from `first` to `end` their new weights and energies, and decides on their
 * copies. */
static void reweigh_some(mc_sampler *sampler, mc_stream stream, bool branching, int first, int end,
                         mc_tally *tally)
{
    const mc_control control = sampler->state.control;
    const bool damped = sampler->section->control.propagator == MC_PROPAGATOR_DAMPED;
    const double floor_energy = collapse_floor(&sampler->state);
    const double end_correction = mc_end_correction(&control);
    for (int w = first; w < end; w++) {
        mc_walker *walker = &sampler->walkers[w];
        const mc_step_result *result = &sampler->results[w];
        const double energy = mc_local_energy(&sampler->formula, result);
        walker->weight *= damped ? damped_factor(&control, end_correction, walker, energy, tally)
                                 : mc_branching_factor(&control, walker->energy, energy);
        walker->energy = energy;
        if (!mc_tally_measure(tally, result, energy, walker->weight)) continue;
        mc_sampler_count_step(walker, result, tally);
        mc_fixed_sum_add(&tally->sums[MC_SUM_ACCEPTED_R2], result->accepted_r2);
        mc_fixed_sum_add(&tally->sums[MC_SUM_PROPOSED_R2], result->proposed_r2);
        const int copies = branching ? mc_copies_of(walker, stream) : 1;
        sampler->observation.weights[w] = walker->weight;
        if (branching) walker->weight = 1;
        sampler->brancher.copies[w] = copies;
        tally->counts[MC_COUNT_CHILDREN] += (uint64_t)copies;
        tally->counts[MC_COUNT_SURVIVORS] += copies > 0;
        tally->counts[MC_COUNT_SUNKEN] += energy < floor_energy;
    }
}

static void reweigh(mc_sampler *sampler, mc_stream stream, bool branching, mc_tally *tally)
{
    const int threads = sampler->run->on_gpu ? sampler->run->host_threads : 1;
    const int useful = sampler->fit->layout.walkers / WALKERS_A_THREAD;
    const int parts = (int)fmax(fmin(fmin(threads, useful), MOST_THREADS), 1);
    mc_tally tallies[MOST_THREADS];
#pragma omp parallel for num_threads(parts) if (parts > 1)
    for (int part = 0; part < parts; part++) {
        mc_tally own = {0};
        reweigh_some(sampler, stream, branching,
                     (int)mc_first_of_share(sampler->count, part, parts),
                     (int)mc_first_of_share(sampler->count, part + 1, parts), &own);
        tallies[part] = own;
    }
    for (int part = 0; part < parts; part++) mc_tally_merge(tally, &tallies[part], true);
}

static mc_generation generation_of(const mc_tally *tally)
{
    const double walkers = (double)tally->counts[MC_COUNT_WALKERS];
    const double excess = mc_tally_sum(tally, MC_SUM_EXCESS) / walkers;
    return (mc_generation){
        .energy = mc_tally_mean(tally, MC_SUM_ENERGY),
        .variance = mc_tally_variance(tally),
        .weight = mc_tally_sum(tally, MC_SUM_WEIGHT),
        .accepted_r2 = mc_tally_sum(tally, MC_SUM_ACCEPTED_R2),
        .proposed_r2 = mc_tally_sum(tally, MC_SUM_PROPOSED_R2),
        .spread = fmax(mc_tally_sum(tally, MC_SUM_EXCESS_SQUARED) / walkers - excess * excess, 0),
        .jump = mc_tally_sum(tally, MC_SUM_JUMP_SQUARED) / (2 * walkers),
        .old_weight = mc_tally_sum(tally, MC_SUM_OLD_WEIGHT)};
}

static bool population_is_sound(mc_sampler *sampler, const mc_tally *tally)
{
    const uint64_t children = tally->counts[MC_COUNT_CHILDREN];
    const uint64_t sunken = tally->counts[MC_COUNT_SUNKEN];
    if (children > (uint64_t)sampler->fit->capacity)
        return mc_sampler_break(sampler, true,
                                "the population grew to %llu walkers, beyond its capacity of %lld",
                                (unsigned long long)children, (long long)sampler->fit->capacity);
    if (children == 0 || mc_tally_sum(tally, MC_SUM_WEIGHT) < 1e-6)
        return mc_sampler_break(sampler, false, "the population died out");
    if (sunken >= FEWEST_SUNKEN && 2 * sunken > tally->counts[MC_COUNT_WALKERS])
        return mc_sampler_break(sampler, true,
                                "the energy collapsed: most walkers lie below %.6g hartree",
                                collapse_floor(&sampler->state));
    return true;
}

static void keep_row(mc_sampler *sampler, const mc_generation *generation, const mc_tally *tally)
{
    if (sampler->run->ranks->rank != 0) return;
    if (sampler->row_count == sampler->row_capacity) {
        const size_t capacity = 2 * sampler->row_capacity + 64;
        mc_step_row *rows = realloc(sampler->rows, capacity * sizeof *rows);
        if (!rows) {
            sampler->status = mc_fail(sampler->err, MC_NO_MEMORY, "out of memory for dmc.dat");
            return;
        }
        sampler->rows = rows;
        sampler->row_capacity = capacity;
    }
    const double walkers = (double)tally->counts[MC_COUNT_WALKERS];
    sampler->rows[sampler->row_count++] = (mc_step_row){
        .energy = generation->energy,
        .variance = generation->variance,
        .weight = generation->weight,
        .walkers = walkers,
        .sent_walkers = (double)sampler->state.moved_walkers / sampler->run->ranks->size,
        .trial_energy = sampler->state.control.trial_energy,
        .diffusion_efficiency =
            generation->proposed_r2 > 0 ? generation->accepted_r2 / generation->proposed_r2 : 1,
        .living_fraction = (double)tally->counts[MC_COUNT_SURVIVORS] / walkers};
}

static void branch(mc_sampler *sampler, mc_stream stream)
{
    mc_error problem; /* must not overwrite an earlier message */
    const mc_status status =
        mc_branch(&sampler->brancher, stream, sampler->walkers, &sampler->count, &problem);
    sampler->state.moved_walkers = sampler->brancher.moved;
    if (status == MC_OK || sampler->status != MC_OK) return;
    sampler->status = status;
    *sampler->err = problem;
}

static bool make_step(mc_sampler *sampler, const mc_step_rule *rule, int64_t step)
{
    const int period = sampler->section->estimator_period;
    const bool measured = step % period == 0;
    const mc_control_rule steering = control_rule(sampler);
    const mc_stream stream = mc_sampler_stream(sampler);
    const bool branching = sampler->state.control.step > 0 && !steering.spec.disable_branching;
    mc_tally tally = {0};
    mc_sampler_advance(sampler, *rule, 1);
    reweigh(sampler, stream, branching, &tally);
    if (!mc_sampler_sync(sampler, &tally) || !population_is_sound(sampler, &tally)) return false;

    const mc_generation generation = generation_of(&tally);
    mc_tally_merge(&sampler->block, &tally, measured);
    if (measured) mc_observation_add_step(sampler, step / period, generation.weight);
    mc_projections_add_step(sampler, generation.weight);
    keep_row(sampler, &generation, &tally);
    if (branching) branch(sampler, stream);
    sampler->state.history_steps++;
    mc_control_update(&sampler->state.control, &steering, &generation, sampler->history);
    return true;
}

bool mc_dmc_block(mc_sampler *sampler)
{
    const mc_section *section = sampler->section;
    mc_state *state = &sampler->state;
    mc_step_rule rule = mc_sampler_rule(sampler);
    rule.measure = true;
    rule.forces = mc_observation_has_forces(sampler);
    rule.t_moves = section->t_moves;
    rule.t_move_alpha = section->t_move_alpha;
    rule.t_move_gamma = section->t_move_gamma;
    for (int64_t step = 0; step < state->counts.steps; step++) {
        if (mc_sampler_recompute_is_due(sampler) && !mc_sampler_recompute(sampler, true))
            return false;
        rule.skips_mpc = mc_observation_skips_mpc(sampler, step / section->estimator_period);
        rule.force_history = mc_next_force_history(sampler);
        if (!make_step(sampler, &rule, step)) return false;
        mc_output_show_progress(sampler->run->output,
                                (double)(step + 1) / (double)state->counts.steps);
    }
    state->past_weight += mc_tally_sum(&sampler->block, MC_SUM_WEIGHT);
    state->past_energy += mc_tally_sum(&sampler->block, MC_SUM_ENERGY);
    state->past_energy_squared += mc_tally_sum(&sampler->block, MC_SUM_ENERGY_SQUARED);
    return true;
}
