#include "drivers/vmc.h"

#include "drivers/observe.h"

/* Bounds the work of a rank in one call to the back end, and so the wait after a signal. A sweep
 * counts as N (N + 100) for N electrons. */
static const int64_t WORK_IN_A_CALL = 1 << 25;

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

int mc_vmc_steps_in_call(const mc_sampler *sampler, int sweeps, int64_t wanted)
{
    const int64_t walkers = sampler->fit->layout.walkers;
    const int64_t electrons = mc_run_electrons(sampler->run);
    const int64_t brief = WORK_IN_A_CALL / walkers / sweeps / (electrons * (electrons + 100));
    const int64_t due = sampler->state.recompute_interval - sampler->steps_since_recompute;
    const int64_t steps = least(least(wanted, due), least(brief, MC_RESULT_BATCH / walkers));
    return steps > 1 ? (int)steps : 1;
}

/* Fresh walkers can start beside a node, where updates lose digits, so the inverses are rebuilt
 * after 1, 4, 16, ... steps as well. */
bool mc_vmc_warm_up(mc_sampler *sampler, int64_t total, mc_tally *moves)
{
    mc_step_rule rule = mc_sampler_rule(sampler);
    rule.sweeps = sampler->section->substeps;
    for (int64_t done = 0, early = 1; done < total;) {
        const int steps = mc_vmc_steps_in_call(sampler, rule.sweeps, least(total, early) - done);
        mc_sampler_advance(sampler, rule, steps);
        done += steps;
        const bool due = done == early || done == total || mc_sampler_recompute_is_due(sampler);
        if (done == early) early *= 4;
        mc_tally tally = {.counts[MC_COUNT_WALKERS] = (uint64_t)steps * sampler->count};
        for (int k = 0; k < steps * sampler->count; k++)
            tally.counts[MC_COUNT_ACCEPTED] += (uint64_t)sampler->results[k].accepted;
        if (!mc_sampler_sync(sampler, &tally)) return false;
        mc_tally_merge(moves, &tally, false);
        if (due && !mc_sampler_recompute(sampler, false)) return false;
    }
    return true;
}

/* The measured step, counted through the section, after which the next configuration is stored.
 * They are evenly spaced, and the last is the final one. */
static int64_t next_sample_step(const mc_sampler *sampler, int64_t steps_in_block)
{
    const mc_state *state = &sampler->state;
    if (state->samples_taken == state->counts.samples_each) return INT64_MAX;
    const __int128 total = (__int128)steps_in_block * sampler->section->blocks;
    return (int64_t)(total * (state->samples_taken + 1) / state->counts.samples_each);
}

static void store_samples(mc_sampler *sampler)
{
    mc_population *samples = &sampler->saved->samples;
    const mc_state *state = &sampler->state;
    const int64_t to_come = state->counts.samples_each - sampler->state.samples_taken++;
    if (sampler->status != MC_OK || sampler->count == 0) return;
    sampler->status = mc_population_reserve(
        samples, sampler->sample_count + (int)(to_come * sampler->count), sampler->err);
    if (sampler->status != MC_OK) return;
    sampler->status = sampler->run->ops->read_positions(
        sampler->crowds, sampler->count, mc_population_positions(samples, sampler->sample_count),
        sampler->err);
    mc_stream stream = mc_sampler_stream(sampler);
    stream.sweep--; /* the last one made: the next may be the next section's, which gives ids too */
    for (int w = 0; w < sampler->count; w++)
        samples->walkers[sampler->sample_count++] =
            (mc_walker){.id = mc_child_id(stream, sampler->walkers[w].id, 1), .weight = 1};
}

void mc_vmc_tally_steps(mc_sampler *sampler, int steps, mc_tally *tally)
{
    const mc_step_result *result = sampler->results;
    for (int step = 0; step < steps; step++) {
        for (int w = 0; w < sampler->count; w++, result++) {
            mc_sampler_count_step(&sampler->walkers[w], result, tally);
            if (!mc_tally_measure(tally, result, mc_local_energy(&sampler->formula, result), 1))
                sampler->walkers[w].energy = NAN;
        }
    }
}

/* Estimators need the walkers after each step that they measure. The ranks still meet only after
 * all the steps, which start at number `first` of the block. */
static void make_steps(mc_sampler *sampler, mc_step_rule rule, int64_t first, int steps,
                       mc_tally *tally)
{
    const int period = mc_observation_period(sampler);
    for (int64_t next = first, end = first + steps; next < end;) {
        const int64_t alike = !period ? steps : next % period ? period - next % period : 1;
        const int together = (int)least(alike, end - next);
        rule.skips_mpc = mc_observation_skips_mpc(sampler, next);
        mc_sampler_advance(sampler, rule, together);
        next += together;
        mc_observation_add_step(sampler, next - 1, (double)sampler->state.counts.walkers);
        mc_vmc_tally_steps(sampler, together, tally);
    }
}

/* Steps between two measurements are made as further sweeps of one step. */
bool mc_vmc_block(mc_sampler *sampler)
{
    const int64_t total = sampler->state.counts.steps / sampler->section->estimator_period;
    const int64_t before = sampler->state.block * total;
    mc_step_rule rule = mc_sampler_rule(sampler);
    rule.sweeps = mc_vmc_sweeps(sampler->section);
    rule.measure = true;
    rule.forces = mc_observation_has_forces(sampler);
    for (int64_t done = 0; done < total;) {
        if (mc_sampler_recompute_is_due(sampler) && !mc_sampler_recompute(sampler, true))
            return false;
        const int64_t sample_step = next_sample_step(sampler, total) - before;
        const int steps =
            mc_vmc_steps_in_call(sampler, rule.sweeps, least(total, sample_step) - done);
        mc_tally tally = {0};
        make_steps(sampler, rule, done, steps, &tally);
        done += steps;
        if (done >= sample_step) store_samples(sampler);
        if (!mc_sampler_sync(sampler, &tally)) return false;
        mc_tally_merge(&sampler->block, &tally, true);
        mc_output_show_progress(sampler->run->output, (double)done / (double)total);
    }
    return true;
}
