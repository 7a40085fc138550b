/* <qmc> and <loop>. */
#include "base/log.h"
#include "input/reader.h"

#include <string.h>
#include <strings.h>

enum { MAX_SECTIONS = MC_MAX_SERIES + 1 };
static const double DAMPED_DRIFT_A = 0.5;

static const mc_type walkers_type = {
    .form = MC_FORM_NUMBER, .whole = true, .least = 1, .most = MC_MAX_WALKERS};
static const mc_type total_walkers_type = {
    .form = MC_FORM_NUMBER, .words = "auto", .whole = true, .least = 1, .most = MC_MAX_WALKERS};
static const mc_type samples_type = {.form = MC_FORM_NUMBER, .whole = true, .most = 1e15};
static const mc_type samples_per_thread_type = {
    .form = MC_FORM_NUMBER, .most = 1e9, .expected = "a number from 0 to 1e9"};
static const mc_type checkpoint_type = {
    .form = MC_FORM_NUMBER, .whole = true, .least = -1, .most = 1e9};
static const mc_type passes_type = {.form = MC_FORM_NUMBER, .whole = true, .most = MAX_SECTIONS};
const mc_type mc_vmc_timestep_type = {
    .form = MC_FORM_NUMBER, .most = 1e6, .expected = "a number from 0 to 1e6 (1/hartree)"};
static const mc_type dmc_timestep_type = {
    .form = MC_FORM_LIST,
    .least = 1e-12,
    .most = 1e6,
    .expected = "a number from 1e-12 to 1e6 (1/hartree), or a list of them"};
static const mc_type target_error_type = {.form = MC_FORM_NUMBER,
                                          .least = 1e-12,
                                          .most = 1e6,
                                          .expected = "a number from 1e-12 to 1e6 (hartree)"};
static const mc_type force_error_type = {.form = MC_FORM_NUMBER,
                                         .least = 1e-12,
                                         .most = 1e6,
                                         .expected = "a number from 1e-12 to 1e6 (hartree/bohr)"};
static const mc_type fit_type = {.form = MC_FORM_WORD, .words = "auto linear quadratic"};
const mc_type mc_fraction_type = {
    .form = MC_FORM_NUMBER, .most = 1, .expected = "a number from 0 to 1"};
static const mc_type reserve_type = {
    .form = MC_FORM_NUMBER, .least = 1, .most = 1000, .expected = "a number from 1 to 1000"};
static const mc_type move_type = {.form = MC_FORM_TEXT, .expected = "pbyp"};
static const mc_type limiter_type = {.form = MC_FORM_WORD, .words = "UNR"};
static const mc_type reconfiguration_type = {.form = MC_FORM_WORD,
                                             .words = "no|false runwhileincorrect",
                                             .missing_words = "yes true pure",
                                             .missing_feature = "stochastic reconfiguration"};
static const mc_type kill_node_type = {.form = MC_FORM_WORD,
                                       .words = "no|false",
                                       .missing_words = "yes true",
                                       .missing_feature =
                                           "the removal of walkers that cross a node"};

/* The words of these four are in the order of their enumerations. */
static const mc_type propagator_type = {.form = MC_FORM_WORD, .words = "qmcpack damped"};
static const mc_type t_move_type = {.form = MC_FORM_WORD, .words = "no|false v0|yes|true v1 v3"};
static const mc_type cutoff_type = {.form = MC_FORM_WORD, .words = "classic DRV ZSGMA YL"};
static const mc_type history_type = {.form = MC_FORM_WORD,
                                     .words = "unlimited_history limited_history"};

/* In the order of mc_forward_choice. */
static const mc_type forward_type = {.form = MC_FORM_WORD, .words = "no|false yes|true auto"};
static const mc_type projection_type = {.form = MC_FORM_NUMBER,
                                        .least = 1e-6,
                                        .most = 1e9,
                                        .expected = "a number from 1e-6 to 1e9 (1/hartree)"};

const mc_type mc_spin_request_type = {.form = MC_FORM_WORD, .words = "auto " MC_SWITCH_WORDS};

static const mc_rule vmc_rule = {
    .names = "vmc|vmc_batch",
    .base = &mc_qmc_rule,
    .parameters = MC_KEYS({.names = "timestep|time_step|tau", .type = &mc_vmc_timestep_type},
                          {.names = "spin_squared", .type = &mc_spin_request_type},
                          {.names = "target_error", .type = &target_error_type},
                          {.names = "target_force_error", .type = &force_error_type}),
    .inert_parameters = "nonlocalpp ratio firststep",
};

static const mc_rule dmc_rule = {
    .names = "dmc|dmc_batch",
    .base = &mc_qmc_rule,
    .parameters = MC_KEYS({.names = "timestep|time_step|tau", .type = &dmc_timestep_type},
                          {.names = "timestep_fit", .type = &fit_type},
                          {.names = "target_error", .type = &target_error_type},
                          {.names = "target_force_error", .type = &force_error_type},
                          {.names = "propagator", .type = &propagator_type},
                          {.names = "targetwalkers|target_walkers", .type = &walkers_type},
                          {.names = "nonlocalmoves|nonlocalmove", .type = &t_move_type},
                          {.names = "alpha", .type = &mc_fraction_type},
                          {.names = "gamma", .type = &mc_non_negative_type},
                          {.names = "feedback", .type = &mc_non_negative_type},
                          {.names = "energyUpdateInterval", .type = &mc_count_type},
                          {.names = "refenergy_update_scheme", .type = &history_type},
                          {.names = "branching_cutoff_scheme", .type = &cutoff_type},
                          {.names = "sigmaBound", .type = &mc_positive_type},
                          {.names = "reserve", .type = &reserve_type},
                          {.names = "debug_disable_branching", .type = &mc_switch_type},
                          {.names = "L2_diffusion", .type = &mc_switch_type},
                          {.names = "forward_walking", .type = &forward_type},
                          {.names = "projection_time", .type = &projection_type},
                          {.names = "killnode", .type = &kill_node_type}),
    .inert_parameters = "MaxAge branchInterval maxCopy max_branch max_walkers useBareTau "
                        "refEnergy ref_energy en_ref filterscale energybound popcontrol "
                        "pop_control use_nonblocking swap_walkers swap_trigger fastgrad "
                        "warmupByReconfiguration",
};

static const mc_rule reptation_rule = {
    .names = "rmc", .base = &mc_qmc_rule, .missing_feature = "reptation Monte Carlo"};
static const mc_rule correlated_rule = {
    .names = "csvmc",
    .base = &mc_qmc_rule,
    .missing_feature = "correlated sampling of several <wavefunction> elements"};
static const mc_rule tester_rule = {
    .names = "wftest", .base = &mc_qmc_rule, .missing_feature = "the wave function tester"};

static const mc_rule choice_rule = {
    .names = "qmcsystem",
    .single = true,
    .attributes = MC_KEYS({.names = "wavefunction", .type = &mc_text_type},
                          {.names = "hamiltonian", .type = &mc_text_type}),
};
static const mc_rule record_rule = {.names = "record dumpconfig", .opaque = true};

const mc_rule mc_qmc_rule = {
    .names = "qmc",
    .selectors = "method",
    .variants = MC_RULES(&vmc_rule, &dmc_rule, &mc_optimiser_rule, &mc_relax_rule, &reptation_rule,
                         &correlated_rule, &tester_rule),
    .attributes =
        MC_KEYS({.names = "method", .type = &mc_text_type}, {.names = "move", .type = &move_type},
                {.names = "target", .type = &mc_text_type},
                {.names = "checkpoint", .type = &checkpoint_type},
                {.names = "append", .type = &mc_switch_type}),
    .inert_attributes = "gpu multiple warp profiling trace walkerlog kdelay completed continue id",
    .parameters = MC_KEYS(
        {.names = "blocks", .type = &mc_count_type}, {.names = "steps", .type = &mc_count_type},
        {.names = "warmupsteps|warmup_steps", .type = &mc_count_or_zero_type},
        {.names = "substeps|sub_steps", .type = &mc_count_type},
        {.names = "samples", .type = &samples_type},
        {.names = "estimator_period", .type = &mc_count_type},
        {.names = "total_walkers", .type = &total_walkers_type},
        {.names = "walkers_per_rank", .type = &walkers_type},
        {.names = "crowds", .type = &mc_count_or_zero_type},
        {.names = "usedrift|use_drift", .type = &mc_switch_type},
        {.names = "drift_modifier", .type = &limiter_type},
        {.names = "drift_UNR_a", .type = &mc_positive_type},
        {.names = "reconfiguration", .type = &reconfiguration_type},
        {.names = "max_seconds|maxcpusecs", .type = &mc_positive_type},
        {.names = "blocks_between_recompute", .type = &mc_count_or_zero_type},
        {.names = "spin_mass|SpinMass", .type = &mc_positive_type},
        {.names = "walkers", .type = &walkers_type},
        {.names = "stepsbetweensamples", .type = &mc_count_type},
        {.names = "samplesperthread|dmcwalkersperthread", .type = &samples_per_thread_type}),
    .inert_parameters = "maxDisplSq checkproperties current recordconfigs recordwalkers "
                        "storeconfigs rewind walkersperthread minimumtargetwalkers "
                        "crowd_serialize_walkers debug_checks check_properties record_configs "
                        "record_walkers minimumsamples measure_imbalance",
    .children = MC_RULES(&mc_estimator_rule, &mc_estimators_rule, &choice_rule, &record_rule),
};

const mc_rule mc_loop_rule = {
    .names = "loop",
    .attributes = MC_KEYS({.names = "max", .type = &passes_type}),
    .children = MC_RULES(&mc_qmc_rule),
};

typedef struct {
    mc_reader *reader;
    bool legacy, undated;
    int next_series, loops;
} section_list;

/* The first parameter that only the legacy drivers have, or NULL. */
static const mc_field *legacy_parameter(const mc_element *qmc)
{
    return mc_get_any(qmc, "walkers stepsbetweensamples samplesperthread");
}

/* QMCPACK takes every other word to mean that all particles move at once. */
static bool moves_all_electrons(const mc_element *qmc)
{
    return strcasecmp(mc_get_text(qmc, "move", "pbyp"), "pbyp") != 0;
}

static bool looks_legacy(const mc_element *qmc)
{
    return legacy_parameter(qmc) || moves_all_electrons(qmc);
}

static bool looks_batched(const mc_element *qmc)
{
    return mc_get_any(qmc, "total_walkers walkers_per_rank crowds") ||
           strcasestr(mc_get_text(qmc, "method", ""), "_batch");
}

static bool any_section(const mc_element *simulation, bool (*test)(const mc_element *qmc))
{
    MC_EACH_CHILD (loop, simulation, &mc_loop_rule)
        MC_EACH_CHILD (qmc, loop, &mc_qmc_rule)
            if (test(qmc)) return true;
    MC_EACH_CHILD (qmc, simulation, &mc_qmc_rule)
        if (test(qmc)) return true;
    return false;
}

/* An input from before driver_version existed may show its age by its sections. */
static void find_version(const mc_element *simulation, section_list *list)
{
    const mc_field *version = mc_get(mc_child(simulation, &mc_project_rule), "driver_version");
    list->legacy = version ? version->word == 1 : any_section(simulation, looks_legacy);
    list->undated = !version && !list->legacy && !any_section(simulation, looks_batched);
}

static void read_walker_counts(const mc_element *qmc, mc_section *section)
{
    const bool automatic = mc_get_word(qmc, "total_walkers", -1) == 0;
    section->total_walkers = automatic ? MC_WALKERS_AUTO : mc_get_int(qmc, "total_walkers", 0);
    section->walkers_per_rank = mc_get_int(qmc, "walkers_per_rank", 0);
    section->target_walkers = mc_get_int(qmc, "targetwalkers", 0);
    section->walkers = mc_get_int(qmc, "walkers", 0);
    section->crowds = mc_get_int(qmc, "crowds", 0);
    const mc_field *count = mc_get_any(qmc, "total_walkers walkers_per_rank targetwalkers walkers");
    if (count) section->walkers_origin = count->origin;
}

static void read_lengths(const mc_element *qmc, mc_section *section)
{
    section->blocks = mc_get_int(qmc, "blocks", section->blocks);
    section->steps = mc_get_int(qmc, "steps", 0);
    section->warmup_steps = mc_get_int(qmc, "warmupsteps", section->warmup_steps);
    section->estimator_period = mc_get_int(qmc, "estimator_period", section->estimator_period);
    section->samples = (int64_t)mc_get_real(qmc, "samples", 0);
    if (mc_get(qmc, "samples")) section->samples_origin = mc_get(qmc, "samples")->origin;
    section->steps_between_samples = mc_get_int(qmc, "stepsbetweensamples", 0);
    section->samples_per_thread = mc_get_real(qmc, "samplesperthread", 0);
}

static void read_dmc(const mc_element *qmc, mc_section *section)
{
    section->t_moves = (mc_t_move_scheme)mc_get_word(qmc, "nonlocalmoves", MC_T_MOVES_OFF);
    section->t_move_alpha = mc_get_real(qmc, "alpha", 0);
    section->t_move_gamma = mc_get_real(qmc, "gamma", 0);
    section->l2_diffusion = mc_get_switch(qmc, "L2_diffusion", false);
    section->reserve = mc_get_real(qmc, "reserve", section->reserve);
    mc_control_spec *control = &section->control;
    control->feedback = mc_get_real(qmc, "feedback", control->feedback);
    control->sigma_bound = mc_get_real(qmc, "sigmaBound", control->sigma_bound);
    control->energy_update_interval =
        mc_get_int(qmc, "energyUpdateInterval", control->energy_update_interval);
    control->cutoff_scheme =
        (mc_cutoff_scheme)mc_get_word(qmc, "branching_cutoff_scheme", MC_CUTOFF_CLASSIC);
    control->history_scheme =
        (mc_history_scheme)mc_get_word(qmc, "refenergy_update_scheme", MC_HISTORY_UNLIMITED);
    control->disable_branching = mc_get_switch(qmc, "debug_disable_branching", false);
}

const mc_field *mc_qmcpack_propagator_setting(const mc_element *qmc)
{
    if (moves_all_electrons(qmc)) return mc_get(qmc, "move");
    if (mc_get_real(qmc, "alpha", 0) != 0) return mc_get(qmc, "alpha");
    if (mc_get_real(qmc, "gamma", 0) != 0) return mc_get(qmc, "gamma");
    return mc_get_any(qmc, "branching_cutoff_scheme sigmaBound");
}

static mc_status read_propagator(const mc_element *qmc, mc_section *section, mc_error *err)
{
    section->control.propagator =
        (mc_propagator)mc_get_word(qmc, "propagator", MC_PROPAGATOR_QMCPACK);
    if (section->control.propagator == MC_PROPAGATOR_QMCPACK) return MC_OK;
    const mc_field *foreign = mc_qmcpack_propagator_setting(qmc);
    if (foreign)
        return mc_fail_at(err, foreign->origin,
                          "%s = %.40s belongs to the propagator qmcpack, but this section's is "
                          "damped; expected only one of them",
                          foreign->name, foreign->text);
    if (section->t_moves != MC_T_MOVES_OFF) section->t_moves = MC_T_MOVES_METROPOLIS;
    section->drift_a = mc_get_real(qmc, "drift_UNR_a", DAMPED_DRIFT_A);
    return MC_OK;
}

static mc_status read_projection(const mc_element *qmc, mc_projection_spec *spec, mc_error *err)
{
    const mc_field *time = mc_get(qmc, "projection_time");
    spec->time = time ? time->number : 0;
    spec->choice = (mc_forward_choice)mc_get_word(qmc, "forward_walking",
                                                  time ? MC_FORWARD_YES : MC_FORWARD_NO);
    if (!time || spec->choice != MC_FORWARD_NO) return MC_OK;
    return mc_fail_at(err, time->origin,
                      "projection_time has no effect with forward_walking = no; expected only one "
                      "of them");
}

static mc_status check_section(const mc_reader *reader, const mc_element *qmc, bool legacy)
{
    if (moves_all_electrons(qmc) && !legacy)
        return mc_field_refuse(mc_get(qmc, "move"),
                               "pbyp, since all-particle moves need a driver_version of legacy",
                               reader->err);
    if (moves_all_electrons(qmc) && mc_get_switch(reader->electrons, "spinor", false))
        return mc_field_refuse(mc_get(qmc, "move"),
                               "pbyp, since mcrun does not support all-particle moves of spinors",
                               reader->err);
    const mc_field *old = legacy_parameter(qmc);
    if (old && !legacy)
        return mc_fail_at(reader->err, old->origin,
                          "%s belongs to the legacy drivers, but this section is batched; expected "
                          "total_walkers and steps, or a driver_version of legacy",
                          old->name);
    const mc_element *choice = mc_child(qmc, &choice_rule);
    MC_TRY(mc_check_names(reader, choice, "wavefunction", reader->wavefunction, "psi0"));
    MC_TRY(mc_check_names(reader, choice, "hamiltonian", reader->hamiltonian, "h0"));
    return mc_check_names_electrons(reader, qmc, "target");
}

static mc_status check_room(const section_list *list, const mc_element *qmc)
{
    if (list->reader->job->section_count < MAX_SECTIONS && list->next_series <= MC_MAX_SERIES)
        return MC_OK;
    return mc_fail_at(list->reader->err, qmc->origin,
                      "this section passes the limit of %d sections and of series %d", MAX_SECTIONS,
                      MC_MAX_SERIES);
}

/* The latest section becomes one for each of its time steps. */
static mc_status plan_run_length(section_list *list, const mc_element *qmc)
{
    mc_job *job = list->reader->job;
    mc_section planned[MC_MAX_TIMESTEPS];
    int count;
    MC_TRY(mc_plan_run_length(qmc, &job->sections[job->section_count - 1], planned, &count,
                              list->reader->err));
    job->sections[job->section_count - 1] = planned[0];
    for (int k = 1; k < count; k++) {
        MC_TRY(check_room(list, qmc));
        planned[k].series = list->next_series++;
        job->sections[job->section_count++] = planned[k];
    }
    return MC_OK;
}

/* An optimiser measures no estimator, so the table that it appends to can have no column of one. */
static void drop_columns_of_series(const mc_reader *reader, mc_section *optimiser)
{
    for (mc_section *earlier = reader->job->sections; earlier < optimiser; earlier++) {
        if (earlier->series != optimiser->series) continue;
        if (!(earlier->estimators & reader->column_estimators)) continue;
        earlier->estimators &= ~reader->column_estimators;
        mc_warn("%s:%ld: an optimiser appends to this section, so estimators that would give it "
                "columns are skipped",
                earlier->origin.file, earlier->origin.line);
    }
}

static mc_status add_section(section_list *list, const mc_element *qmc, int loop, int pass)
{
    mc_job *job = list->reader->job;
    const bool legacy = list->legacy && !strcasestr(mc_get_text(qmc, "method", ""), "_batch");
    MC_TRY(check_section(list->reader, qmc, legacy));
    if (job->section_count > 0 && mc_get_switch(qmc, "append", false)) list->next_series--;
    MC_TRY(check_room(list, qmc));

    const bool dmc = mc_element_is(qmc, &dmc_rule);
    const bool optimises = mc_element_is(qmc, &mc_optimiser_rule);
    const mc_method other = optimises ? MC_METHOD_OPTIMISE : MC_METHOD_VMC;
    mc_section *section = &job->sections[job->section_count++];
    *section = mc_section_defaults(dmc ? MC_METHOD_DMC : other, legacy);
    section->origin = qmc->origin;
    section->undated = list->undated;
    section->series = list->next_series++;
    section->loop = loop;
    section->loop_pass = pass;
    if (!optimises) MC_TRY(mc_enrol_estimators(list->reader, qmc, &section->estimators));
    if (optimises && pass == 0) MC_TRY(mc_pass_over_estimators(list->reader, qmc));
    if (optimises) drop_columns_of_series(list->reader, section);
    section->all_electron_moves = moves_all_electrons(qmc);
    section->checkpoint = mc_get_int(qmc, "checkpoint", 0);
    section->timestep = mc_get_real(qmc, "timestep", section->timestep);
    section->drift_a = mc_get_real(qmc, "drift_UNR_a", section->drift_a);
    if (mc_get_switch(list->reader->electrons, "spinor", false))
        section->spin_mass = mc_get_real(qmc, "spin_mass", section->spin_mass);
    read_lengths(qmc, section);
    read_walker_counts(qmc, section);
    mc_read_time_limit(qmc, job);
    if (dmc) {
        read_dmc(qmc, section);
        MC_TRY(read_propagator(qmc, section, list->reader->err));
        MC_TRY(read_projection(qmc, &section->projection, list->reader->err));
    } else {
        section->substeps = mc_get_int(qmc, "substeps", section->substeps);
        section->use_drift = mc_get_switch(qmc, "usedrift", section->use_drift);
        section->spin_squared =
            (mc_spin_request)mc_get_word(qmc, "spin_squared", MC_SPIN_IF_EXCITED);
    }
    return optimises ? mc_read_optimiser(list->reader, qmc, section) : plan_run_length(list, qmc);
}

static mc_status add_loop(section_list *list, const mc_element *loop)
{
    const mc_element *first = NULL;
    MC_TRY(mc_require_child(loop, &mc_qmc_rule, &first, list->reader->err));
    list->loops++;
    for (int pass = 0; pass < mc_get_int(loop, "max", 1); pass++)
        MC_EACH_CHILD (qmc, loop, &mc_qmc_rule) MC_TRY(add_section(list, qmc, list->loops, pass));
    return MC_OK;
}

void mc_drop_idle_l2_diffusion(mc_job *job, const mc_pseudo_term_spec *term)
{
    for (int k = 0; k < term->entry_count; k++)
        if (term->entries[k].r_times_l2) return;
    for (int k = 0; k < job->section_count; k++) job->sections[k].l2_diffusion = false;
}

/* Nexus makes the cuspInfo files by a run with no section. */
static bool corrects_cusps(const mc_element *wavefunction)
{
    for (const mc_element *part = wavefunction ? wavefunction->children : NULL; part;
         part = part->next)
        if (mc_get_switch(part, "cuspCorrection", false)) return true;
    return false;
}

mc_status mc_read_sections(mc_reader *reader)
{
    const mc_element *simulation = reader->simulation;
    section_list list = {
        .reader = reader,
        .next_series = mc_get_int(mc_child(simulation, &mc_project_rule), "series", 0),
    };
    find_version(simulation, &list);
    MC_TRY(MC_ALLOCATE(reader->arena, reader->job->sections, MAX_SECTIONS, reader->err));
    for (const mc_element *element = simulation->children; element; element = element->next) {
        if (mc_element_is(element, &mc_qmc_rule)) MC_TRY(add_section(&list, element, 0, 0));
        if (mc_element_is(element, &mc_loop_rule)) MC_TRY(add_loop(&list, element));
    }
    if (reader->job->section_count > 0 || mc_child(simulation, &mc_molecule_rule)) return MC_OK;
    if (corrects_cusps(reader->wavefunction)) return MC_OK;
    return mc_fail_at(reader->err, simulation->origin,
                      "the input has nothing to run; expected a <qmc> section");
}
