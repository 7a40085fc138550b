#include "drivers/report.h"

#include "base/log.h"
#include "drivers/correlated/mixture.h"
#include "drivers/observe.h"
#include "drivers/vmc.h"
#include "hamiltonian/chiesa.h"

static const char *const T_MOVE_NAMES[] = {[MC_T_MOVES_OFF] = "no",
                                           [MC_T_MOVES_V0] = "v0",
                                           [MC_T_MOVES_V1] = "v1",
                                           [MC_T_MOVES_V3] = "v3",
                                           [MC_T_MOVES_METROPOLIS] = "metropolis"};
static const char *const PROPAGATOR_NAMES[] = {
    [MC_PROPAGATOR_QMCPACK] = "qmcpack", [MC_PROPAGATOR_DAMPED] = "damped"};
static const char *const CUTOFF_NAMES[] = {[MC_CUTOFF_CLASSIC] = "classic",
                                           [MC_CUTOFF_DRV] = "DRV",
                                           [MC_CUTOFF_ZSGMA] = "ZSGMA",
                                           [MC_CUTOFF_YL] = "YL"};
static const char *const HISTORY_NAMES[] = {
    [MC_HISTORY_UNLIMITED] = "unlimited_history", [MC_HISTORY_LIMITED] = "limited_history"};

/* A GPU with less than this share of its saturating count is mostly idle. */
static const double STARVED = 1.0 / 16;

static const char *const UPDATE_NAMES[] = {[MC_UPDATE_ONE_SHIFT] = "OneShiftOnly",
                                           [MC_UPDATE_ADAPTIVE] = "adaptive",
                                           [MC_UPDATE_RECONFIGURATION] = "sr_cg"};

static void log_optimiser(const mc_section *section, const mc_counts *counts,
                          const mc_capacity *fit)
{
    const mc_optimiser_spec *spec = &section->optimiser;
    const int parameters = mc_parameter_count(&fit->selection->derivatives);
    const mc_update_method method = mc_update_method_for(spec, fit->selection->count);
    mc_log("  parameters: %d, by %s (%s); cost: %g energy + %g variance", parameters,
           method == MC_UPDATE_RECONFIGURATION ? "stochastic reconfiguration" : "the linear method",
           UPDATE_NAMES[method], 1 - spec->variance_share, spec->variance_share);
    if (parameters > fit->selection->count)
        mc_log("  %d of them are angles of orbitals", parameters - fit->selection->count);
    if (spec->older_name)
        mc_log("  %s runs in place of %s", UPDATE_NAMES[method], spec->older_name);
    if (method != spec->method)
        mc_log("  the linear method's matrices are not formed for more than %d parameters",
               MC_MOST_DENSE_PARAMETERS);
    const int64_t wanted = mc_wanted_sample_steps(section, counts);
    if (fit->sample_steps < wanted && !(spec->automatic && fit->selection->moves_nodes))
        mc_log("  memory limits a pass to %lld samples, rather than %lld",
               (long long)counts->walkers * fit->sample_steps, (long long)counts->walkers * wanted);
}

static mc_path target_text(double energy, mc_force_target forces)
{
    if (forces.ratio == 0) return mc_path_of("%.2g Ha", energy);
    const mc_path own = mc_path_of("%.2g Ha/bohr in the forces", forces.ratio * energy);
    return forces.alone ? own : mc_path_of("%.2g Ha and %s", energy, own.text);
}

static void log_extrapolation(const mc_extrapolation *list, mc_force_target forces)
{
    char target[128] = "";
    if (list->target_error > 0)
        snprintf(target, sizeof target, ", with a target%s of %.80s",
                 forces.ratio > 0 ? "" : "_error", target_text(list->target_error, forces).text);
    if (list->checked)
        mc_log("  time step %d of 3 or, if they curve, up to %d for the limit at zero time step%s",
               list->place + 1, list->count, target);
    else
        mc_log("  time step %d of %d for a %s fit to zero time step%s", list->place + 1,
               list->count, mc_fit_name(list->order), target);
}

void mc_log_section(const mc_run *run, const mc_section *section, const mc_counts *counts,
                    const mc_capacity *fit)
{
    const mc_layout *layout = &fit->layout;
    if (section->optimiser.automatic)
        mc_log("\nSeries %d: automatic optimisation, then %d blocks of %lld steps with its result",
               section->series, section->blocks, (long long)counts->steps);
    else if (section->target_error > 0)
        mc_log("\nSeries %d: %s, time step %g, blocks of %lld steps until the error is %s, %d "
               "warm-up steps",
               section->series, mc_method_name(section->method), section->timestep,
               (long long)counts->steps,
               target_text(section->target_error, section->force_target).text,
               section->warmup_steps);
    else
        mc_log("\nSeries %d: %s, time step %g, %d blocks of %lld steps, %d warm-up steps",
               section->series, mc_method_name(section->method), section->timestep, section->blocks,
               (long long)counts->steps, section->warmup_steps);
    if (section->all_electron_moves) mc_log("  moves: all particles at once");
    if (run->geometries.distortions && section->method != MC_METHOD_VMC)
        mc_log("  of the undistorted crystal alone; only VMC sections compare the distortions");

    if (section->extrapolation.count > 0)
        log_extrapolation(&section->extrapolation, section->force_target);
    if (section->method == MC_METHOD_DMC)
        mc_log("  walkers: target %lld, capacity %lld; propagator: %s; T-moves: %s",
               (long long)counts->target, (long long)fit->capacity,
               PROPAGATOR_NAMES[section->control.propagator], T_MOVE_NAMES[section->t_moves]);
    else if (counts->samples_each > 0)
        mc_log("  walkers: %lld, which store %lld configurations for the next section",
               (long long)counts->walkers, (long long)counts->walkers * counts->samples_each);
    else
        mc_log("  walkers: %lld", (long long)counts->walkers);
    mc_log("  each rank: walkers %d, crowds %d, delay rank %d; memory %.1f MB for walkers and "
           "%.1f MB for tables",
           layout->walkers, layout->crowds, layout->delay_rank,
           (double)fit->resources.walker_bytes * layout->capacity / 1e6,
           (double)fit->resources.table_bytes / 1e6);
    const mc_pure_estimators *pure = mc_pure_estimators_of(&run->estimators, section);
    if (pure)
        mc_log("  forward walking: projection times from %.3g to %.3g /Ha",
               mc_projection_time(pure, 0), mc_projection_time(pure, MC_PROJECTIONS - 1));
    if (fit->selection) log_optimiser(section, counts, fit);
    if (run->on_gpu && !mc_section_counts_walkers(section) &&
        layout->walkers < STARVED * fit->resources.saturating_walkers)
        mc_log("  hint: the GPU is mostly idle; about %d walkers would fill it. Set total_walkers "
               "to a number or to auto, or use --device cpu",
               fit->resources.saturating_walkers);
}

enum { MOST_SETTINGS = 40 };

static int list_settings(const mc_sampler *sampler, mc_fact settings[MOST_SETTINGS])
{
    const mc_section *section = sampler->section;
    const mc_counts *counts = &sampler->saved->state.counts;
    mc_fact *next = settings;
    if (!section->optimiser.tunes_timestep)
        *next++ = mc_fact_real("timestep", section->timestep, "1/hartree");
    *next++ = mc_fact_integer("steps", counts->steps);
    *next++ = mc_fact_integer("warmup_steps", section->warmup_steps);
    *next++ = mc_fact_integer("estimator_period", section->estimator_period);
    *next++ = mc_fact_integer("walkers", counts->target);
    *next++ = mc_fact_integer("crowds", sampler->fit->layout.crowds);
    *next++ = mc_fact_integer("delay_rank", sampler->fit->layout.delay_rank);
    *next++ = mc_fact_real("drift_a", section->drift_a, NULL);
    if (section->all_electron_moves) *next++ = mc_fact_text("move", "all");
    const mc_force_target forces = section->force_target;
    if (section->target_error > 0 && !forces.alone)
        *next++ = mc_fact_real("target_error", section->target_error, "hartree");
    if (forces.ratio > 0)
        *next++ = mc_fact_real("target_force_error", forces.ratio * section->target_error,
                               "hartree/bohr");
    const mc_extrapolation *list = &section->extrapolation;
    if (list->count > 0) {
        *next++ = mc_fact_integer("extrapolation_first_series", section->series - list->place);
        *next++ = mc_fact_integer("extrapolation_count", list->count);
        *next++ = list->checked ? mc_fact_text("extrapolation_fit", "auto")
                                : mc_fact_integer("extrapolation_order", list->order);
    }
    if (sampler->run->setup->model.system.spinors)
        *next++ = mc_fact_real("spin_mass", section->spin_mass, NULL);
    if (section->method == MC_METHOD_OPTIMISE) {
        const mc_optimiser_spec *spec = &section->optimiser;
        const int parameters = sampler->fit->selection->count;
        *next++ = mc_fact_text("optimiser", UPDATE_NAMES[mc_update_method_for(spec, parameters)]);
        *next++ = mc_fact_text("automatic", spec->automatic ? "yes" : "no");
        *next++ = mc_fact_integer("parameters",
                                  mc_parameter_count(&sampler->fit->selection->derivatives));
        *next++ = mc_fact_real("variance_share", spec->variance_share, NULL);
    }
    const mc_distortions *set = sampler->run->geometries.distortions;
    for (int k = 0; sampler->mixture && k < set->combination_count; k++)
        if (set->combinations[k].mass > 0)
            *next++ =
                mc_fact_real(set->combinations[k].mass_name, set->combinations[k].mass, "dalton");
    if (section->method != MC_METHOD_DMC) {
        *next++ = mc_fact_integer("substeps", section->substeps);
        *next++ = mc_fact_text("use_drift", section->use_drift ? "yes" : "no");
        return (int)(next - settings);
    }
    const mc_control_spec *control = &section->control;
    *next++ = mc_fact_integer("capacity", sampler->fit->capacity);
    *next++ = mc_fact_text("propagator", PROPAGATOR_NAMES[control->propagator]);
    *next++ = mc_fact_text("t_moves", T_MOVE_NAMES[section->t_moves]);
    *next++ = mc_fact_real("t_move_alpha", section->t_move_alpha, NULL);
    *next++ = mc_fact_real("t_move_gamma", section->t_move_gamma, NULL);
    if (sampler->run->setup->model.hamiltonian.nonlocal.l2)
        *next++ = mc_fact_text(
            "l2_diffusion", section->l2_diffusion && !section->all_electron_moves ? "yes" : "no");
    *next++ = mc_fact_real("feedback", control->feedback, "hartree");
    *next++ = mc_fact_real("sigma_bound", control->sigma_bound, NULL);
    *next++ = mc_fact_integer("energy_update_interval", control->energy_update_interval);
    if (control->propagator == MC_PROPAGATOR_QMCPACK)
        *next++ = mc_fact_text("cutoff_scheme", CUTOFF_NAMES[control->cutoff_scheme]);
    *next++ = mc_fact_text("history_scheme", HISTORY_NAMES[control->history_scheme]);
    *next++ = mc_fact_text("branching", control->disable_branching ? "no" : "yes");
    return (int)(next - settings);
}

static int first_alike_series(const mc_job *job, const mc_section *section)
{
    for (; section > job->sections; section--)
        if (section[-1].method == MC_METHOD_OPTIMISE) return section[-1].series + 1;
    return section->series;
}

static bool is_early_pass(const mc_job *job, const mc_section *section)
{
    if (section->method != MC_METHOD_OPTIMISE || !section->loop) return false;
    const mc_section *end = job->sections + job->section_count;
    for (const mc_section *later = section + 1; later < end && later->loop == section->loop;
         later++)
        if (later->method == MC_METHOD_OPTIMISE) return true;
    return false;
}

mc_status mc_report_series(const mc_sampler *sampler, bool resumed, mc_error *err)
{
    const mc_section *section = sampler->section;
    const bool diffusion = section->method == MC_METHOD_DMC;
    const int64_t steps = sampler->saved->state.counts.steps;
    const int64_t warmup_blocks = diffusion ? (section->warmup_steps + steps - 1) / steps : 0;
    const mc_model *model = &sampler->run->setup->model;
    mc_chiesa_update(&model->system, &model->wavefunction, &model->hamiltonian);
    const mc_job *job = sampler->run->job;
    mc_fact settings[MOST_SETTINGS];
    const mc_series_plan plan = {
        .series = section->series,
        .resumed = resumed,
        .diffusion = diffusion,
        .blocks = section->blocks,
        .warmup_blocks = warmup_blocks < section->blocks ? (int)warmup_blocks : section->blocks,
        .hamiltonian = &model->hamiltonian,
        .measurements = sampler->observation.measurements,
        .pure = sampler->projections.pure,
        .distortions = sampler->mixture ? sampler->run->geometries.distortions : NULL,
        .setting_count = list_settings(sampler, settings),
        .settings = settings,
        .timestep = section->timestep,
        .shortens_timestep = section->control.propagator == MC_PROPAGATOR_QMCPACK,
        .steps = steps,
        .target_error = section->target_error,
        .force_target = section->force_target,
        .extrapolation = section->extrapolation,
        .first_alike_series = first_alike_series(job, section),
        .is_early_pass = is_early_pass(job, section),
        .ends_job = section + mc_later_timesteps(&section->extrapolation) ==
                    &job->sections[job->section_count - 1]};
    return mc_output_begin_series(sampler->run->output, &plan, err);
}

mc_status mc_report_block(const mc_sampler *sampler, double seconds, int64_t stuck_walkers,
                          mc_error *err)
{
    const mc_tally *tally = &sampler->block;
    const mc_section *section = sampler->section;
    const bool diffusion = section->method == MC_METHOD_DMC;
    const int64_t advances = (int64_t)tally->counts[MC_COUNT_WALKERS];
    const double moves = (double)advances * (diffusion ? 1 : mc_vmc_sweeps(section)) *
                         mc_run_electrons(sampler->run);
    mc_block_row row = {.energy = mc_tally_mean(tally, MC_SUM_ENERGY),
                        .energy_squared = mc_tally_mean(tally, MC_SUM_ENERGY_SQUARED),
                        .weight = mc_tally_sum(tally, MC_SUM_WEIGHT),
                        .seconds = seconds,
                        .accept_ratio = (double)tally->counts[MC_COUNT_ACCEPTED] / moves,
                        .walker_steps = advances * (diffusion ? 1 : section->estimator_period),
                        .inverse_drift = sampler->largest_drift,
                        .stuck_walkers = stuck_walkers,
                        .arrays = sampler->observation.values,
                        .projection_weights = sampler->projections.weights,
                        .projections = sampler->projections.rows,
                        .differences = mc_mixture_values(sampler)};
    for (int term = 0; term < MC_TERM_COUNT; term++)
        row.terms[term] = mc_tally_mean(tally, MC_SUM_TERMS + term);
    if (mc_observation_period(sampler) > 1) { /* the other steps added nothing to the difference */
        const double ewald = row.terms[MC_ELECTRON_ELECTRON];
        row.terms[MC_MPC] =
            ewald + (row.terms[MC_MPC] - ewald) * row.weight / sampler->observation.weight;
    }
    for (size_t step = 0; step < sampler->row_count; step++)
        MC_TRY(mc_output_write_step(sampler->run->output, &sampler->rows[step], err));
    return mc_output_write_block(sampler->run->output, &row, err);
}
