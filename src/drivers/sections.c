#include "drivers/sections.h"

#include "base/clock.h"
#include "base/log.h"
#include "drivers/correlated/mixture.h"
#include "drivers/dmc.h"
#include "drivers/excited/ladder.h"
#include "drivers/handover.h"
#include "drivers/history/projections.h"
#include "drivers/observe.h"
#include "drivers/optimise/optimise.h"
#include "drivers/report.h"
#include "drivers/restart.h"
#include "drivers/rollback.h"
#include "drivers/vmc.h"
#include "drivers/walker_sets.h"

enum { STUCK_AGE = 50 }; /* steps in which no electron moved */

static bool is_dmc(const mc_sampler *sampler)
{
    return sampler->section->method == MC_METHOD_DMC;
}

static bool optimises(const mc_sampler *sampler)
{
    return sampler->section->method == MC_METHOD_OPTIMISE;
}

static bool has_ended(const mc_sampler *sampler)
{
    return sampler->reached_target || sampler->state.block >= sampler->section->blocks;
}

/* Only rank 0 has the blocks to judge by. */
static void ask_if_target_is_reached(mc_sampler *sampler)
{
    if (sampler->section->target_error == 0) return;
    sampler->reached_target = mc_output_reached_target(sampler->run->output);
    mc_ranks_broadcast(sampler->run->ranks, 0, &sampler->reached_target,
                       sizeof sampler->reached_target);
}

/* After a block that did not end well: MC_OK means that it can be tried again, or was stopped. */
static mc_status recover(mc_sampler *sampler)
{
    return sampler->outcome == MC_SAMPLING_BROKE ? mc_roll_back(sampler) : sampler->status;
}

static bool begin_vmc(mc_sampler *sampler)
{
    return mc_vmc_warm_up(sampler, sampler->section->warmup_steps, &(mc_tally){0}) &&
           (!sampler->mixture || mc_mixture_warm_up(sampler));
}

static bool sample_block(mc_sampler *sampler)
{
    if (is_dmc(sampler)) return mc_dmc_block(sampler);
    return sampler->mixture ? mc_mixture_block(sampler) : mc_vmc_block(sampler);
}

static mc_status begin_section(mc_sampler *sampler, bool fresh, const double *trial_energy)
{
    while (sampler->outcome == MC_SAMPLING && !optimises(sampler)) {
        const bool begun =
            is_dmc(sampler) ? mc_dmc_begin(sampler, fresh, trial_energy) : begin_vmc(sampler);
        if (begun && mc_sampler_save(sampler)) break;
        MC_TRY(recover(sampler));
    }
    return MC_OK;
}

static int64_t count_stuck(const mc_sampler *sampler)
{
    int stuck = 0;
    for (int w = 0; w < sampler->count; w++) stuck += sampler->walkers[w].age >= STUCK_AGE;
    return mc_ranks_total(sampler->run->ranks, stuck);
}

static mc_status report_block(mc_sampler *sampler, double seconds)
{
    const int64_t stuck = count_stuck(sampler);
    if (stuck > 0 && !sampler->warned_of_stuck)
        mc_warn("series %d, block %lld: %lld walkers are stuck, with no move accepted in %d steps; "
                "the results file has the count for each block",
                sampler->section->series, (long long)sampler->state.block - 1, (long long)stuck,
                STUCK_AGE);
    sampler->warned_of_stuck |= stuck > 0;
    const mc_status status = mc_report_block(sampler, seconds, stuck, sampler->err);
    return mc_ranks_agree(sampler->run->ranks, status, sampler->err);
}

static mc_verdict ask_stop_policy(const mc_run *run, double block_seconds, bool ends_section)
{
    mc_ranks_stop_requested(run->ranks);
    mc_verdict verdict = MC_GO_ON;
    if (run->ranks->rank == 0) verdict = mc_stop_policy_ask(run->stop_policy, block_seconds);
    if (run->output && verdict == MC_GO_ON && ends_section &&
        mc_output_can_afford_checkpoint(run->output))
        verdict = MC_SAVE;
    mc_ranks_broadcast(run->ranks, 0, &verdict, sizeof verdict);
    return verdict;
}

static mc_status write_walker_set(const mc_sampler *sampler, mc_error *err)
{
    if (sampler->section->checkpoint < 0) return MC_OK;
    return mc_walker_set_write(sampler->run, &sampler->saved->walkers, err);
}

static mc_status write_snapshot(const mc_sampler *sampler, mc_error *err)
{
    const mc_run *run = sampler->run;
    mc_histories_fetch(&sampler->histories);
    MC_TRY(mc_restart_save(run, sampler->saved, err));
    mc_population_drop_histories(&sampler->saved->walkers);
    MC_TRY(write_walker_set(sampler, err));
    mc_stop_policy_saved(run->stop_policy);
    return MC_OK;
}

static mc_status save_or_stop_if_due(mc_sampler *sampler, double block_seconds)
{
    const mc_section *section = sampler->section;
    const mc_state *state = &sampler->state;
    const bool ends_section = has_ended(sampler);
    const mc_verdict verdict = ask_stop_policy(sampler->run, block_seconds, ends_section);
    const bool ends_job = ends_section && state->section + 1 == sampler->run->job->section_count;
    const bool asked = section->checkpoint > 0 && (state->block - 1) % section->checkpoint == 0;
    if (verdict == MC_SAVE_AND_STOP && !ends_job) sampler->outcome = MC_SAMPLING_STOPPED;
    const bool may_be_extended = ends_job || (ends_section && section->extrapolation.count > 0);
    if (verdict != MC_GO_ON || asked || may_be_extended)
        return write_snapshot(sampler, sampler->err);
    return ends_section ? write_walker_set(sampler, sampler->err) : MC_OK;
}

/* Whether the block was stopped or has failed for good, those before it are kept. */
static mc_status give_up_block(mc_sampler *sampler)
{
    const mc_status status = recover(sampler);
    if (status != MC_OK) {
        write_snapshot(sampler, &(mc_error){0});
        return status;
    }
    return sampler->outcome == MC_SAMPLING_STOPPED ? write_snapshot(sampler, sampler->err) : MC_OK;
}

/* The recompute that the next block starts from comes at the end of this one, so that nothing is
 * decided by a drift which a resumed run could not measure. */
static mc_status make_block(mc_sampler *sampler)
{
    const double start = mc_seconds();
    sampler->block = (mc_tally){0};
    sampler->largest_drift = 0;
    sampler->row_count = 0;
    mc_observation_begin_block(sampler);
    mc_projections_begin_block(sampler);
    if (!sample_block(sampler) || !mc_sampler_recompute(sampler, true))
        return give_up_block(sampler);
    MC_TRY(mc_observation_end_block(sampler));
    MC_TRY(mc_projections_end_block(sampler));
    sampler->state.block++;
    if (!mc_sampler_save(sampler)) return sampler->status;
    const double seconds = mc_seconds() - start;
    MC_TRY(report_block(sampler, seconds));
    ask_if_target_is_reached(sampler);
    return save_or_stop_if_due(sampler, seconds);
}

static mc_status finish_pass(mc_sampler *sampler, mc_pass *pass)
{
    const int blocks = pass->ends_section ? pass->collection.blocks : 0;
    sampler->state.block += blocks;
    if (!mc_sampler_save(sampler)) return sampler->status;
    mc_output_show_progress(sampler->run->output, blocks);
    for (int block = 0; block < blocks; block++) {
        const mc_held_block *held = &pass->collection.held[block];
        sampler->block = held->tally;
        sampler->largest_drift = held->largest_drift;
        MC_TRY(report_block(sampler, held->seconds));
    }
    MC_TRY(mc_optimise_report(sampler, pass, sampler->err));
    const double growth = pass->ends_section ? 1 : MC_SAMPLE_GROWTH;
    return save_or_stop_if_due(sampler, growth * pass->row.seconds);
}

/* To rollbacks and checkpoints, a pass of the optimiser with its warm-up is as one block. */
static mc_status make_pass(mc_sampler *sampler)
{
    mc_pass pass = {0};
    const mc_status status =
        mc_ladder_pass(sampler, &pass) ? finish_pass(sampler, &pass) : give_up_block(sampler);
    mc_arena_release(&pass.arena);
    return status;
}

static mc_status make_blocks(mc_sampler *sampler)
{
    ask_if_target_is_reached(sampler);
    while (sampler->outcome == MC_SAMPLING && !has_ended(sampler))
        MC_TRY(optimises(sampler) ? make_pass(sampler) : make_block(sampler));
    return MC_OK;
}

static mc_status finish_series(const mc_sampler *sampler, mc_error *err)
{
    const mc_run *run = sampler->run;
    double profile[MC_PART_COUNT];
    run->ops->read_profile(sampler->crowds, profile);
    const mc_status status =
        mc_output_finish_series(run->output, run->options.profile ? profile : NULL, err);
    return mc_ranks_agree(run->ranks, status, err);
}

static mc_status run_section(const mc_run *run, const mc_section_layout *plan, int index,
                             mc_snapshot *snapshot, bool *stopped, mc_error *err)
{
    const mc_section *section = &run->job->sections[index];
    const mc_capacity *fit = &plan->fits[index];
    MC_TRY(mc_restart_return_to(run, index, fit->capacity, snapshot, err));
    const bool begun = snapshot->state.section == index;
    const bool fresh = mc_ranks_total(run->ranks, snapshot->walkers.count) == 0;
    double trial_energy;
    const bool handed =
        !begun && mc_handed_trial_energy(run, plan->counts, index, snapshot, &trial_energy);
    mc_log_section(run, section, &plan->counts[index], fit);
    if (!begun) MC_TRY(mc_hand_over(run, plan->counts, index, fit->capacity, snapshot, err));
    MC_TRY(mc_optimise_install(run, fit, snapshot, err));

    mc_sampler sampler;
    mc_status status = mc_sampler_create(run, section, fit, snapshot, &sampler, err);
    if (status == MC_OK) status = mc_ranks_agree(run->ranks, mc_mixture_create(&sampler, err), err);
    if (status == MC_OK) status = mc_load_first_walkers(&sampler, fresh);
    if (status == MC_OK)
        status = mc_ranks_agree(run->ranks, mc_report_series(&sampler, begun, err), err);
    /* A list may have been reopened, and the latest checkpoint be that of a later series. */
    if (status == MC_OK && begun && section->extrapolation.count > 0 &&
        section->extrapolation.place == 0)
        status = mc_restart_save(run, snapshot, err);
    if (status == MC_OK && !begun)
        status = begin_section(&sampler, fresh, handed ? &trial_energy : NULL);
    if (status == MC_OK) status = make_blocks(&sampler);
    if (status == MC_OK && has_ended(&sampler)) status = mc_ladder_report(&sampler);
    if (status == MC_OK) status = finish_series(&sampler, err);
    *stopped = sampler.outcome == MC_SAMPLING_STOPPED;
    mc_mixture_destroy(&sampler);
    mc_sampler_destroy(&sampler);
    return status;
}

mc_status mc_run_next_section(const mc_run *run, mc_section_layout *plan, mc_snapshot *snapshot,
                              bool *stopped, mc_error *err)
{
    *stopped = false;
    MC_TRY(run_section(run, plan, plan->first, snapshot, stopped, err));
    const mc_extrapolation *list = &run->job->sections[plan->first].extrapolation;
    const bool gave_limit = mc_ranks_total(run->ranks, mc_output_gave_limit(run->output)) > 0;
    if (!*stopped) plan->first += 1 + (gave_limit ? mc_later_timesteps(list) : 0);
    /* A request that cut a block short has yet to be put into words. */
    if (*stopped && mc_ranks_stop_requested(run->ranks)) ask_stop_policy(run, 0, false);
    return MC_OK;
}
