#include "drivers/excited/ladder.h"

#include "base/log.h"
#include "drivers/excited/spin_squared.h"
#include "drivers/excited/stage.h"
#include "drivers/vmc.h"
#include "optimiser/survey.h"
#include "output/summary/excited_state.h"
#include "wavefunction/ties.h"

#include <string.h>

enum { WARMUP_STEPS = 48 };           /* at least, for walkers that come from another state */
static const double SAME_STATE = 0.5; /* a squared overlap */
/* In a round of the survey, and in all of them. Noise then raises a candidate by about 0.01 Ha. */
static const double SURVEY_SAMPLES = 16384, SAMPLES_FOR_A_PARAMETER = 192;

static const mc_parameters *parameters_of(const mc_sampler *sampler)
{
    return &sampler->run->setup->parameters;
}

static size_t value_bytes(const mc_sampler *sampler)
{
    return parameters_of(sampler)->size * sizeof(double);
}

static double *facts_of(const mc_sampler *sampler, int64_t state)
{
    return mc_snapshot_state(sampler->saved, state) + sampler->saved->parameter_count;
}

/* Makes a state's row the snapshot's parameters, as for a new optimisation. The sampler must then
 * return to the snapshot. */
static void turn_to(const mc_sampler *sampler, int64_t state)
{
    mc_snapshot *saved = sampler->saved;
    memcpy(saved->parameters, mc_snapshot_state(saved, state), value_bytes(sampler));
    memcpy(saved->best_parameters, saved->parameters, value_bytes(sampler));
    saved->state.ladder.current = state;
    saved->state.optimiser =
        mc_optimiser_state_begin(&(mc_optimiser_state){0}, false, sampler->section->timestep);
}

/* Where the section's own passes vary the coefficients, they find out for themselves whether a
 * state that looks like the ground state is one. */
static bool needs_survey(const mc_sampler *sampler)
{
    const mc_optimiser_spec *spec = &sampler->section->optimiser;
    const mc_ladder_state *ladder = &sampler->state.ladder;
    if (spec->has_root) return !ladder->surveyed || ladder->count != spec->root;
    return !ladder->surveyed && (ladder->suspected || sampler->fit->selection->moves_nodes ||
                                 !mc_leads_with_aufbau(parameters_of(sampler)));
}

static int survey_steps(const mc_sampler *sampler)
{
    return (int)fmin(ceil(SURVEY_SAMPLES / (double)sampler->state.counts.walkers),
                     sampler->fit->sample_steps);
}

static bool sample_for(mc_survey_task task, mc_sampler *sampler, mc_stage *stage, mc_survey *survey)
{
    const int steps = survey_steps(sampler);
    mc_sample_collection collection = {
        .blocks = 1, .steps = steps, .sample_steps = steps, .differentiate = true};
    if (!mc_sample_collection_gather(sampler, &stage->arena, &collection)) return false;
    bool is_local[MC_MOST_DENSE_PARAMETERS];
    for (int p = 0; p < stage->selection.count; p++) is_local[p] = true;
    const mc_samples samples = {.ops = sampler->run->ops,
                                .crowds = sampler->crowds,
                                .ranks = sampler->run->ranks,
                                .rows = steps * sampler->count,
                                .energies = collection.energies,
                                .count = stage->selection.count,
                                .linear_count = stage->selection.count,
                                .is_local = is_local};
    sampler->status = mc_survey_consult(&samples, task, survey, sampler->err);
    return mc_sampler_sync(sampler, &(mc_tally){0});
}

static bool sample_survey(mc_sampler *sampler, mc_stage *stage, mc_survey *survey)
{
    mc_section *section = &stage->section;
    const int warmup = section->warmup_steps > WARMUP_STEPS ? section->warmup_steps : WARMUP_STEPS;
    const int count = stage->selection.count;
    section->optimiser.automatic = true;
    sampler->status = mc_survey_create(count, &stage->arena, survey, sampler->err);
    const bool warm = section->optimiser.tunes_timestep
                          ? mc_sample_collection_tune(sampler, warmup, &section->timestep)
                          : mc_vmc_warm_up(sampler, warmup, &(mc_tally){0});
    if (!warm || !sample_for(MC_SURVEY_CHOOSE, sampler, stage, survey)) return false;
    if (survey->found.below == 0 && section->optimiser.root == 0) return true;
    const int rounds = (int)ceil(SAMPLES_FOR_A_PARAMETER * count /
                                 (double)(survey_steps(sampler) * sampler->state.counts.walkers));
    for (int round = 2; round <= rounds; round++)
        if (!sample_for(round < rounds ? MC_SURVEY_POOL : MC_SURVEY_CHOOSE, sampler, stage, survey))
            return false;
    return sample_for(MC_SURVEY_ASSESS, sampler, stage, survey);
}

static mc_status check_root(const mc_sampler *sampler, const mc_stage *stage,
                            const mc_survey *survey, int root)
{
    const unsigned parts = mc_parts_of(parameters_of(sampler), stage->written_fit->selection);
    if (root > survey->found.count)
        return mc_fail_at(sampler->err, sampler->section->origin,
                          "root is %d, but the expansion's configurations span %d states; expected "
                          "0 to %d",
                          root, survey->found.count + 1, survey->found.count);
    if (root != survey->found.below && !(parts & MC_VARY_DETERMINANTS))
        return mc_fail_at(sampler->err, sampler->section->origin,
                          "root is %d, but the expansion is root %d; expected its determinants to "
                          "be varied",
                          root, survey->found.below);
    return MC_OK;
}

/* The states in order are the survey's directions, with the wave function itself among them. */
static mc_status lay_ladder(const mc_sampler *sampler, const mc_stage *stage,
                            const mc_survey *survey)
{
    const mc_optimiser_spec *spec = &sampler->section->optimiser;
    const mc_parameters *parameters = parameters_of(sampler);
    mc_snapshot *saved = sampler->saved;
    const int count = spec->has_root ? spec->root : survey->found.lower;
    const int own = spec->has_root ? survey->found.below : count;
    if (spec->has_root) MC_TRY(check_root(sampler, stage, survey, count));
    if (count > MC_MOST_LOWER_STATES)
        return mc_fail_at(sampler->err, sampler->section->origin,
                          "%d states of the expansion lie below the wave function; expected at "
                          "most %d, or an expansion without the terms of other symmetries",
                          count, MC_MOST_LOWER_STATES);
    MC_TRY(mc_snapshot_reserve_states(saved, count, sampler->err));
    saved->state.ladder =
        (mc_ladder_state){.surveyed = true,
                          .count = count,
                          .parts = mc_parts_of(parameters, stage->written_fit->selection)};
    for (int state = 0; state <= count; state++) {
        double *values =
            memcpy(mc_snapshot_state(saved, state), saved->parameters, value_bytes(sampler));
        if (state == own) continue;
        const int direction = state - (state > own);
        mc_scale_coefficients(parameters, survey->found.own_shares[direction], values);
        mc_selection_add_step(&stage->selection,
                              survey->steps + (size_t)direction * stage->selection.count, values);
        if (state == count) mc_restore_first_coefficient(parameters, values);
    }
    if (count > 0)
        mc_log("  the state is root %d of its expansion; the lower %s optimised first", count,
               count > 1 ? "ones are" : "one is");
    if (count > 0 || own > 0) turn_to(sampler, 0);
    return MC_OK;
}

/* It leaves the walkers and the random streams as they were. */
static bool survey_expansion(mc_sampler *sampler)
{
    mc_stage stage;
    mc_survey survey = {0};
    bool going =
        mc_stage_enter(sampler, MC_STAGE_SURVEY, &stage) && sample_survey(sampler, &stage, &survey);
    sampler->section = stage.written_section;
    if (going) sampler->status = lay_ladder(sampler, &stage, &survey);
    return mc_stage_leave(sampler, &stage, going);
}

static void list_rivals(const mc_sampler *sampler, mc_overlaps *overlaps)
{
    const mc_ladder_state *ladder = &sampler->state.ladder;
    for (int k = 0; k < ladder->current; k++) {
        overlaps->values[k] = mc_snapshot_state(sampler->saved, k);
        overlaps->energies[k] = facts_of(sampler, k)[MC_STATE_ENERGY];
    }
    overlaps->count = overlaps->penalised = (int)ladder->current;
    const mc_optimiser_state *optimiser = &sampler->state.optimiser;
    if (ladder->current < ladder->count && mc_optimiser_has_finished(optimiser))
        overlaps->values[overlaps->count++] = mc_snapshot_state(sampler->saved, ladder->count);
}

/* A state that has become the run's own was no lower one: noise, or a poor guess, misled the
 * survey.
 */
static void finish_lower_state(const mc_sampler *sampler, const mc_pass *pass)
{
    mc_snapshot *saved = sampler->saved;
    mc_ladder_state *ladder = &saved->state.ladder;
    const int64_t state = ladder->current;
    const double overlap = pass->overlaps.found[state].overlap;
    if (overlap * overlap > SAME_STATE && !sampler->section->optimiser.has_root) {
        mc_log("  that is the run's own state, with an overlap of %.2f; so it is root %d",
               fabs(overlap), (int)state);
        memcpy(mc_snapshot_state(saved, state), mc_snapshot_state(saved, ladder->count),
               value_bytes(sampler));
        ladder->count = state;
        turn_to(sampler, state);
        return;
    }
    memcpy(mc_snapshot_state(saved, state), saved->parameters, value_bytes(sampler));
    facts_of(sampler, state)[MC_STATE_ENERGY] = pass->row.energy;
    facts_of(sampler, state)[MC_STATE_ENERGY_ERROR] = pass->row.energy_error;
    turn_to(sampler, state + 1);
}

static bool optimise_state(mc_sampler *sampler, mc_pass *pass)
{
    const mc_ladder_state ladder = sampler->state.ladder;
    const bool is_lower = ladder.current < ladder.count;
    mc_stage stage;
    bool going = mc_stage_enter(sampler, is_lower ? MC_STAGE_LOWER : MC_STAGE_OWN, &stage);
    if (is_lower) {
        stage.section.optimiser.automatic = true;
        stage.section.optimiser.method = MC_UPDATE_ADAPTIVE;
    }
    if (!sampler->state.optimiser.has_best) {
        if (stage.section.warmup_steps < WARMUP_STEPS) stage.section.warmup_steps = WARMUP_STEPS;
        mc_log("  root %d%s:", (int)ladder.current, is_lower ? "" : ", the run's own state");
    }
    list_rivals(sampler, &pass->overlaps);
    going = going && mc_optimise_pass(sampler, pass) && mc_sampler_save(sampler);
    sampler->section = stage.written_section;
    pass->is_of_lower_state = is_lower;
    if (going && is_lower) mc_log_pass(&pass->row);
    if (going && is_lower && pass->ends_section) finish_lower_state(sampler, pass);
    pass->ends_section &= !is_lower;
    for (int k = 0; going && !is_lower && k < ladder.count; k++)
        facts_of(sampler, k)[MC_STATE_OVERLAP] = fabs(pass->overlaps.found[k].overlap);
    if (!is_lower) {
        mc_restore_first_coefficient(parameters_of(sampler), sampler->saved->parameters);
        mc_restore_first_coefficient(parameters_of(sampler), sampler->saved->best_parameters);
    }
    return mc_stage_leave(sampler, &stage, going);
}

/* The lower states are as good as the run's own may become. */
static void reopen_if_more_varies(mc_sampler *sampler)
{
    mc_snapshot *saved = sampler->saved;
    mc_ladder_state *ladder = &saved->state.ladder;
    const unsigned parts = mc_parts_of(parameters_of(sampler), sampler->fit->selection);
    if (!(parts & ~(ladder->parts | MC_VARY_DETERMINANTS))) return;
    ladder->parts |= parts;
    memcpy(mc_snapshot_state(saved, ladder->count), saved->parameters, value_bytes(sampler));
    turn_to(sampler, 0);
    sampler->state = saved->state;
}

bool mc_ladder_pass(mc_sampler *sampler, mc_pass *pass)
{
    const mc_wavefunction *psi = &sampler->run->setup->model.wavefunction;
    const bool applies =
        mc_spans_states(parameters_of(sampler), psi) && !sampler->section->optimiser.frozen;
    if (applies && needs_survey(sampler) && !survey_expansion(sampler)) return false;
    if (applies && sampler->state.ladder.count > 0) {
        reopen_if_more_varies(sampler);
        return optimise_state(sampler, pass);
    }
    if (!mc_optimise_pass(sampler, pass)) return false;
    sampler->state.ladder.suspected |= pass->meets_lower_state;
    return true;
}

static bool ends_optimisation(const mc_sampler *sampler)
{
    const mc_job *job = sampler->run->job;
    const mc_section *next = sampler->section + 1;
    return sampler->section->method == MC_METHOD_OPTIMISE &&
           (next == job->sections + job->section_count || next->method != MC_METHOD_OPTIMISE);
}

mc_status mc_ladder_report(mc_sampler *sampler)
{
    const mc_ladder_state *ladder = &sampler->state.ladder;
    const bool is_excited = ladder->count > 0 && ends_optimisation(sampler);
    const mc_spin_request asked = sampler->section->spin_squared;
    double energies[MC_MOST_LOWER_STATES], errors[MC_MOST_LOWER_STATES],
        overlaps[MC_MOST_LOWER_STATES];
    mc_excited_state state = {.root = is_excited ? (int)ladder->count : 0,
                              .energies = energies,
                              .errors = errors,
                              .overlaps = overlaps,
                              .spin_squared.mean = NAN};
    for (int k = 0; k < state.root; k++) {
        state.energies[k] = facts_of(sampler, k)[MC_STATE_ENERGY];
        state.errors[k] = facts_of(sampler, k)[MC_STATE_ENERGY_ERROR];
        state.overlaps[k] = facts_of(sampler, k)[MC_STATE_OVERLAP];
    }
    const bool measures_spin = mc_has_spin_squared(&sampler->run->setup->model.system) &&
                               (asked == MC_SPIN_IF_EXCITED ? is_excited : asked == MC_SPIN_ALWAYS);
    if (measures_spin) MC_TRY(mc_measure_spin_squared(sampler, &state.spin_squared));
    if (!is_excited && !measures_spin) return MC_OK;
    const mc_status status = mc_output_write_state(sampler->run->output, &state, sampler->err);
    return mc_ranks_agree(sampler->run->ranks, status, sampler->err);
}
