#include "job/launch.h"

#include "base/clock.h"
#include "base/log.h"
#include "drivers/optimise/optimise.h"
#include "drivers/report.h"
#include "drivers/restart.h"
#include "drivers/sections.h"
#include "drivers/walker_sets.h"
#include "input/fingerprint.h"
#include "input/input.h"
#include "input/sets/spec.h"
#include "input/write/continuation.h"
#include "input/write/wavefunction.h"
#include "job/band_lists.h"
#include "job/cusp_files.h"
#include "job/distorted_models.h"
#include "job/edition.h"
#include "job/molecule_orbitals.h"
#include "job/precision.h"
#include "job/relaxation/relax_job.h"
#include "job/sets/set_job.h"
#include "job/twist_job.h"
#include "model/shared.h"
#include "output/paths.h"
#include "output/system_record.h"
#include "wavefunction/audit.h"

#include <cblas.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

typedef struct mc_workspace {
    mc_launch *launch, own_launch;
    mc_device device;
    mc_precision_choice precision;
    double start; /* by mc_seconds */
    bool is_set_up, has_results;
    mc_arena arena;
    mc_input input;
    mc_saved_orbitals orbitals; /* of a molecule */
    mc_shared_model model;
    mc_distorted_models distorted;
    mc_manifest files;
    bool optimises[MC_MAX_SERIES + 1]; /* by series, for `files` */
    mc_stop_policy stop_policy;
    mc_checkpoint *checkpoint; /* on rank 0, while it is being resumed from */
    mc_state resumed_state;
    mc_run run;
    mc_snapshot snapshot;
    mc_section_layout plan;
} workspace;

static mc_status agree(const workspace *work, mc_status status, mc_error *err)
{
    return mc_ranks_agree(work->launch->ranks, status, err);
}

mc_status mc_launch_read(const mc_launch *launch, mc_arena *arena, mc_input *input, mc_error *err)
{
    const mc_manifest names = {.directory = launch->options->output_dir,
                               .in_ensemble = launch->in_ensemble,
                               .group = launch->index};
    int edition = MC_EDITION;
    if (launch->options->resume && launch->ranks->rank == 0)
        edition = mc_edition_to_resume(names, launch->path, launch->text, launch->text_size);
    mc_ranks_broadcast(launch->ranks, 0, &edition, sizeof edition);
    if (edition < MC_EDITION) mc_log("The run keeps the defaults of the release that began it");
    MC_TRY(mc_input_read_text(launch->path, launch->text, launch->text_size, edition, arena, input,
                              err));
    return launch->changes ? mc_changes_apply(launch->changes, input, err) : MC_OK;
}

static mc_status read_input(workspace *work, mc_error *err)
{
    mc_launch *launch = work->launch;
    if (launch->part)
        work->input = *launch->part->input;
    else
        MC_TRY(mc_launch_read(launch, &work->arena, &work->input, err));
    launch->path = work->input.job.path;
    launch->text = NULL;
    return MC_OK;
}

static mc_status choose_device(workspace *work, mc_error *err)
{
    mc_launch *launch = work->launch;
    if (launch->part || (work->input.set && launch->device))
        work->device = *launch->device;
    else if (work->input.set)
        MC_TRY(mc_device_choose(launch->options, launch->ranks, &work->device, err));
    else
        MC_TRY(mc_device_for_input(launch->options, launch->ranks, &work->input, launch->device,
                                   &work->device, err));
    launch->device = &work->device;
    work->run.on_gpu = work->device.on_gpu;
    work->run.host_threads = work->device.driver_threads;
    work->run.options = work->device.options;
    work->run.ignores_memory = launch->options->device == MCRUN_DEVICE_GPU && !work->device.on_gpu;
    return MC_OK;
}

/* The counts are settled later, from the device's memory. This finds faults in them at once. */
static mc_status check_counts(workspace *work, mc_error *err)
{
    const mc_launch *launch = work->launch;
    const mc_job *job = &work->input.job;
    if (launch->options->resume || job->walker_set_count > 0 || job->section_count == 0 ||
        work->input.twists)
        return MC_OK;
    const mc_schedule_setting setting = {.ranks = launch->ranks->size,
                                         .threads = launch->device->options.threads,
                                         .auto_walkers = MC_MAX_WALKERS};
    mc_counts *counts;
    MC_TRY(MC_ALLOCATE(&work->arena, counts, job->section_count, err));
    return mc_schedule_count(job, &setting, 0, counts, err);
}

/* Ranks that read different inputs would mix two systems, or wait for each other for ever. */
static mc_status compare_inputs(const workspace *work, mc_error *err)
{
    const mc_ranks *ranks = work->launch->ranks;
    const mc_job *job = &work->input.job;
    const double lowest = mc_ranks_min(ranks, job->texts_hash);
    if (mc_ranks_max(ranks, job->texts_hash) == lowest) return MC_OK;
    return mc_fail_at(
        err, (mc_origin){.file = job->path},
        "the ranks see different contents here, or in an include or a pseudopotential; "
        "expected files that all of them share");
}

/* On rank 0. A checkpoint that does not suit the input is refused before any file is touched. */
static mc_status open_output(workspace *work, mc_error *err)
{
    const mc_job *job = &work->input.job;
    work->files.edition = job->edition;
    MC_TRY(mc_fingerprint_input(job, &work->arena, &work->files.fingerprint, err));
    MC_TRY(mc_changes_extend_fingerprint(work->launch->changes, &work->arena,
                                         &work->files.fingerprint, err));
    if (work->launch->options->resume && job->section_count > 0)
        MC_TRY(mc_checkpoint_find(&work->files, &work->checkpoint, err));
    if (work->checkpoint)
        MC_TRY(mc_restart_choose(&work->files, job, &work->checkpoint, &work->resumed_state, err));
    const uint64_t earlier = mc_checkpoint_facts_of(work->checkpoint).seed;
    MC_TRY(mc_choose_seed(work->launch->options, job, work->checkpoint ? &earlier : NULL,
                          &work->files.seed, err));
    MC_TRY(mc_output_resume(&work->files, work->checkpoint, &work->run.output, err));
    if (work->checkpoint)
        mc_log("Resuming series %d after %lld blocks",
               job->sections[work->resumed_state.section].series,
               (long long)work->resumed_state.block);
    else if (work->launch->options->resume)
        mc_log("There is nothing to resume; starting afresh");
    return MC_OK;
}

static mc_status provide_orbitals(workspace *work, bool will_sample, bool *stopped, mc_error *err)
{
    if (!work->input.molecule) return MC_OK;
    const mc_orbital_order order = {work->launch, &work->input, &work->files, &work->stop_policy,
                                    will_sample};
    return mc_molecule_provide(&order, &work->arena, &work->orbitals, stopped, err);
}

/* Sets *stopped if the input should not start at all. */
static mc_status claim_outputs(workspace *work, bool *stopped, mc_error *err)
{
    const mc_launch *launch = work->launch;
    const mc_job *job = &work->input.job;
    mc_status status = MC_OK;
    if (launch->ranks->rank == 0) {
        work->files = mc_launch_plan(launch, job, work->optimises);
        mc_stop_policy_start(&work->stop_policy, &work->files, job->max_seconds,
                             job->checkpoint_seconds);
        *stopped = launch->queued && mc_stop_policy_ask(&work->stop_policy, 0) == MC_SAVE_AND_STOP;
    }
    mc_ranks_broadcast(launch->ranks, 0, stopped, sizeof *stopped);
    if (!*stopped) MC_TRY(provide_orbitals(work, true, stopped, err));
    if (!*stopped && launch->ranks->rank == 0) status = open_output(work, err);
    work->run.seed = work->files.seed;
    mc_ranks_broadcast(launch->ranks, 0, &work->run.seed, sizeof work->run.seed);
    return agree(work, status, err);
}

/* The set-up uses every thread. Afterwards OpenBLAS, which follows OpenMP's setting, must find one,
 * so that a walker's bits do not depend on the count. The back end asks for its threads itself. */
static mc_status build_tables(workspace *work, mc_error *err)
{
    const mc_launch *launch = work->launch;
    openblas_set_num_threads(1);
    omp_set_num_threads(launch->device->host_threads);
    work->precision = mc_precision_propose(launch, &work->input, work->checkpoint, &work->run);
    work->input.model.wavefunction.single_tables = work->run.single_tables;
    MC_TRY(
        mc_shared_model_build(&work->input.model, launch->ranks, &work->arena, &work->model, err));
    MC_TRY(mc_estimator_sets_build(&work->input.job, &work->input.model, &work->model.setup.model,
                                   launch->ranks, &work->arena, &work->run.estimators, err));
    MC_TRY(
        mc_distorted_models_build(&work->input, &work->arena, &work->distorted, &work->run, err));
    const mc_status status = mc_precision_open(launch, &work->precision, &work->run, err);
    omp_set_num_threads(1);
    return status;
}

static mc_status describe(const workspace *work, mc_error *err)
{
    const mc_run *run = &work->run;
    const int nodes = (int)mc_ranks_total(run->ranks, run->ranks->node_rank == 0);
    mc_layout layout = {.walkers = 1};
    mc_resources resources;
    MC_TRY(run->ops->plan(run->tables, &layout, &resources, err));
    const char *precision = run->options.mixed ? "mixed" : "double";
    mc_log("Device: %s (%s), %s precision, nodes %d, ranks %d, threads %d, seed %llu",
           run->on_gpu ? "GPU" : "CPU", resources.name, precision, nodes, run->ranks->size,
           run->options.threads, (unsigned long long)run->seed);
    const mc_fact facts[] = {mc_fact_text("version", MCRUN_VERSION),
                             mc_fact_text("command", work->launch->options->command),
                             mc_fact_text("device", run->on_gpu ? "gpu" : "cpu"),
                             mc_fact_text("processor", resources.name),
                             mc_fact_text("precision", precision),
                             mc_fact_integer("nodes", nodes),
                             mc_fact_integer("ranks", run->ranks->size),
                             mc_fact_integer("threads", run->options.threads)};
    MC_TRY(mc_output_record_system(run->output, &run->setup->model.system, err));
    return mc_output_describe(run->output, facts, sizeof facts / sizeof *facts, err);
}

/* Finds the first walkers, in a checkpoint or in walker sets, and plans the sections for them. */
static mc_status prepare_sections(workspace *work, mc_error *err)
{
    const mc_run *run = &work->run;
    mc_snapshot *snapshot = &work->snapshot;
    *snapshot = mc_snapshot_empty(&run->setup->model.system);
    if (mc_ranks_total(run->ranks, work->checkpoint != NULL)) {
        snapshot->state = work->resumed_state;
        MC_TRY(mc_restart_load(run, work->checkpoint, snapshot, err));
        mc_checkpoint_close(work->checkpoint);
        work->checkpoint = NULL;
    } else {
        MC_TRY(mc_walker_sets_read(run, &snapshot->walkers, err));
    }
    return mc_plan_sections(run, snapshot, &work->arena, &work->plan, err);
}

static mc_status audit_orbitals(const workspace *work, mc_error *err)
{
    const mc_model *model = &work->model.setup.model;
    const mc_launch *launch = work->launch;
    if (launch->ranks->rank != 0 || (launch->part && launch->part->is_trial)) return MC_OK;
    if (mc_molecule_has_placeholders(work->input.molecule, &work->orbitals)) return MC_OK;
    return mc_wavefunction_audit(&work->input.model.wavefunction, &model->system,
                                 &model->wavefunction, err);
}

/* A stored rotation is one of the true orbitals, and would be refused for their placeholders. */
static void leave_rotations_out(mc_wavefunction_spec *psi)
{
    for (int spin = 0; spin < MC_SPINS; spin++) {
        mc_orbital_spec *set = (mc_orbital_spec *)psi->determinants[spin].orbitals;
        if (set) set->rotation.stored = NULL;
    }
}

static mc_status check_only(workspace *work, mc_error *err)
{
    const mc_job *job = &work->input.job;
    work->files = mc_launch_plan(work->launch, &work->input.job, work->optimises);
    MC_TRY(provide_orbitals(work, false, &(bool){false}, err));
    if (mc_molecule_has_placeholders(work->input.molecule, &work->orbitals))
        leave_rotations_out(&work->input.model.wavefunction);
    MC_TRY(build_tables(work, err));
    omp_set_num_threads(work->launch->device->host_threads);
    MC_TRY(agree(work, audit_orbitals(work, err), err));
    if (job->section_count > 0) MC_TRY(prepare_sections(work, err));
    for (int k = 0; k < job->section_count; k++)
        mc_log_section(&work->run, &job->sections[k], &work->plan.counts[k], &work->plan.fits[k]);
    if (work->run.ignores_memory)
        mc_log("\nThere is no GPU here: the memory above is the CPU's, and was not checked");
    mc_log("\nThe input passed its checks%s; nothing was sampled or written",
           *mc_warnings() ? ", with the warnings above" : "");
    return MC_OK;
}

static mc_status write_last_files(workspace *work, mc_error *err)
{
    const mc_run *run = &work->run;
    /* cont.xml would start every twist from this one's walkers, and would lack the changes. */
    if (!work->launch->part && !mc_has_changes(work->launch->changes)) {
        const char *text;
        MC_TRY(mc_continuation_text(run->job, mc_output_series_root(run->output).text,
                                    run->ranks->size, &work->arena, &text, err));
        MC_TRY(mc_output_write_continuation(run->output, text, err));
    }
    return mc_output_write_info(run->output, &run->setup->model.system, run->ranks->size,
                                run->options.threads, err);
}

static mc_status write_orbital_notes(workspace *work, mc_error *err)
{
    if (work->launch->ranks->rank != 0) return MC_OK;
    MC_TRY(mc_band_lists_write(&work->input.model.wavefunction, &work->model.setup.model,
                               &work->files, err));
    return mc_cusp_files_write(&work->input.model.wavefunction,
                               &work->model.setup.model.wavefunction, work->files.directory,
                               &work->arena, err);
}

static mc_status record_set_up(workspace *work, mc_error *err)
{
    if (work->launch->ranks->rank == 0) mc_stop_policy_tidy(&work->stop_policy);
    MC_TRY(agree(work, write_orbital_notes(work, err), err));
    MC_TRY(agree(work, describe(work, err), err));
    return agree(work,
                 mc_molecule_record(work->input.molecule, &work->orbitals, work->run.output, err),
                 err);
}

static mc_status heed_request(workspace *work, mc_status status, bool *stopped)
{
    return mc_launch_heed_request(work->launch->ranks, status, stopped, work->stop_policy.reason);
}

/* Nothing has been sampled yet, so a request stops it after any step, or within a long one. */
static mc_status get_ready(workspace *work, bool *stopped, mc_error *err)
{
    MC_TRY(heed_request(work, claim_outputs(work, stopped, err), stopped));
    if (!*stopped) MC_TRY(heed_request(work, build_tables(work, err), stopped));
    if (*stopped || work->input.job.section_count == 0) return MC_OK;
    return heed_request(work, prepare_sections(work, err), stopped);
}

/* No file is changed until all that could refuse the run is past. Only a molecule's new orbitals
 * cannot wait, so a refusal brings back the older ones. */
static mc_status set_up(workspace *work, bool *stopped, mc_error *err)
{
    const mc_manifest names = mc_launch_plan(work->launch, &work->input.job, work->optimises);
    mc_output_paths paths = {0};
    mc_paths_find(&names, &paths, &(mc_error){0});
    const mc_path orbitals = mc_paths_orbitals(&paths);
    const uint64_t older = mc_file_identity(orbitals.text);
    const mc_status status = get_ready(work, stopped, err);
    if (status != MC_OK && work->run.output) mc_bring_back_file(orbitals.text, older);
    MC_TRY(status);
    MC_TRY(agree(work, mc_output_commence(work->run.output, err), err));
    return *stopped ? MC_OK : record_set_up(work, err);
}

/* An optimised wave function may round otherwise than the one that was tried at the start. */
static mc_status review_precision(workspace *work, mc_error *err)
{
    mc_run *run = &work->run;
    const int next = work->plan.first;
    const mc_section *section = &run->job->sections[next];
    const bool follows_optimiser = next > 0 && work->snapshot.state.section < next &&
                                   section[-1].method == MC_METHOD_OPTIMISE &&
                                   section->method != MC_METHOD_OPTIMISE;
    if (!follows_optimiser || !run->options.mixed) return MC_OK;
    MC_TRY(mc_optimise_install(run, &work->plan.fits[next], &work->snapshot, err));
    MC_TRY(mc_precision_verify(work->launch, &work->precision, run, err));
    if (run->options.mixed) return MC_OK;
    MC_TRY(mc_plan_sections(run, &work->snapshot, &work->arena, &work->plan, err));
    work->plan.first = next;
    const mc_fact fact = mc_fact_integer("double_from_series", section->series);
    return agree(work, mc_output_describe(run->output, &fact, 1, err), err);
}

mc_status mc_launch_advance(workspace *work, bool *finished, bool *stopped, mc_error *err)
{
    const int count = work->input.job.section_count;
    *finished = true;
    *stopped = false;
    omp_set_num_threads(1);
    if (work->input.twists)
        return mc_run_twists(work->launch, &work->input, mc_launch_input, stopped,
                             work->stop_policy.reason, &work->has_results, err);
    if (work->input.set && work->input.set->relax)
        return mc_run_relaxation(work->launch, &work->input, mc_launch_input, stopped,
                                 work->stop_policy.reason, &work->has_results, err);
    if (work->input.set)
        return mc_run_set(work->launch, &work->input, mc_launch_input, stopped,
                          work->stop_policy.reason, &work->has_results, err);
    if (work->launch->options->check) return check_only(work, err);
    if (!work->is_set_up) MC_TRY(set_up(work, stopped, err));
    work->is_set_up = true;
    if (*stopped || count == 0) return MC_OK;
    openblas_set_num_threads(1); /* the caller may have had its own count in between */
    MC_TRY(heed_request(work, review_precision(work, err), stopped));
    if (*stopped) return MC_OK;
    MC_TRY(mc_run_next_section(&work->run, &work->plan, &work->snapshot, stopped, err));
    *finished = work->plan.first == count;
    return agree(work, *finished && work->run.output ? write_last_files(work, err) : MC_OK, err);
}

static mc_status describe_wavefunction(const void *input, const mc_parameters *parameters,
                                       const char *override, mc_arena *arena, const char **text,
                                       mc_error *err)
{
    return mc_wavefunction_text(input, parameters, override, arena, text, err);
}

mc_status mc_launch_begin(const mc_launch *launch, workspace **begun, bool *stopped, mc_error *err)
{
    *stopped = false;
    workspace *work = *begun = calloc(1, sizeof *work);
    if (mc_ranks_total(launch->ranks, !work) > 0 || !work) {
        free(work);
        *begun = NULL;
        return mc_fail(err, MC_NO_MEMORY, "no memory for a run");
    }
    work->start = mc_seconds();
    work->own_launch = *launch;
    work->launch = &work->own_launch;
    work->run = (mc_run){.job = &work->input.job,
                         .setup = &work->model.setup,
                         .ranks = launch->ranks,
                         .stop_policy = &work->stop_policy,
                         .describer = {describe_wavefunction, &work->input}};
    mc_forget_warnings();
    mc_log("mcrun %s: %s", MCRUN_VERSION, launch->path);
    MC_TRY(heed_request(work, MC_OK, stopped));
    if (!*stopped) MC_TRY(heed_request(work, agree(work, read_input(work, err), err), stopped));
    if (*stopped) return MC_OK;
    MC_TRY(compare_inputs(work, err));
    MC_TRY(choose_device(work, err));
    return agree(work, check_counts(work, err), err);
}

static mc_status close_and_release(workspace *work, mc_status status, bool stopped, mc_error *err)
{
    status = mc_launch_close(work->run.output, status, stopped, work->stop_policy.reason, err);
    status = agree(work, status, err);
    if (work->run.ops) work->run.ops->close(work->run.tables);
    mc_checkpoint_close(work->checkpoint);
    mc_snapshot_release(&work->snapshot);
    mc_distorted_models_release(&work->distorted);
    mc_shared_model_release(&work->model);
    mc_arena_release(&work->arena);
    return status;
}

mc_status mc_launch_end(workspace *work, mc_status status, bool stopped, mc_error *err)
{
    if (!work) return status;
    const mc_launch *launch = work->launch;
    char *reason = work->stop_policy.reason;
    status = close_and_release(work, status, stopped, err);
    mc_ranks_broadcast(launch->ranks, 0, reason, MC_REASON_SIZE);
    if (launch->part && stopped) memcpy(launch->part->reason, reason, MC_REASON_SIZE);
    if (status == MC_OK && stopped) mc_fail(err, MC_OK, "%s", reason);
    const bool is_end = !launch->part || launch->part->role != MC_SHARED_OPTIMISATION;
    if (is_end && status == MC_OK && stopped)
        mc_log("\nStopped early: %s. Add --resume to go on", reason);
    if (is_end && status == MC_OK && !stopped && !launch->options->check)
        mc_log("\nTotal Execution time = %.4e secs", mc_seconds() - work->start);
    free(work);
    return status;
}

mc_status mc_launch_abandon(workspace *work, const char *reason, mc_error *err)
{
    if (!work) return MC_OK;
    snprintf(work->stop_policy.reason, MC_REASON_SIZE, "%s", reason);
    const mc_status status = close_and_release(work, MC_OK, true, err);
    free(work);
    return status;
}

mc_status mc_launch_input(const mc_launch *launch, bool *stopped, mc_error *err)
{
    workspace *work;
    bool finished = false;
    mc_status status = mc_launch_begin(launch, &work, stopped, err);
    while (work && status == MC_OK && !*stopped && !finished)
        status = mc_launch_advance(work, &finished, stopped, err);
    return mc_launch_end(work, status, *stopped, err);
}

mc_status mc_launch_provide_orbitals(workspace *work, const mc_manifest **files, bool *stopped,
                                     mc_error *err)
{
    if (work->input.set)
        return mc_fail_at(err, (mc_origin){.file = work->input.job.path},
                          "a full input holds one system; expected no fragments, frames, scan or "
                          "relaxation");
    if (work->input.distortions)
        return mc_fail_at(err, work->input.distortions->list[0].origin,
                          "a full input holds one system; expected no <distortion>");
    work->files = mc_launch_plan(work->launch, &work->input.job, work->optimises);
    *files = &work->files;
    if (work->launch->ranks->rank == 0) mc_stop_policy_start(&work->stop_policy, *files, 0, 0);
    return provide_orbitals(work, false, stopped, err);
}

const mc_input *mc_workspace_input(const workspace *work)
{
    return &work->input;
}

mc_status mc_workspace_publish(workspace *work, mc_error *err)
{
    return agree(work, mc_output_publish(work->run.output, err), err);
}

mc_path mc_workspace_results(const workspace *work)
{
    bool optimises[MC_MAX_SERIES + 1] = {0};
    const mc_manifest files = mc_launch_plan(work->launch, &work->input.job, optimises);
    mc_output_paths paths;
    if (mc_ranks_total(work->launch->ranks, work->has_results || work->run.output) == 0 ||
        mc_paths_find(&files, &paths, &(mc_error){0}) != MC_OK)
        return (mc_path){""};
    return mc_paths_file(&paths, MC_FILE_RESULTS, 0);
}

mc_status mc_workspace_parameters(const workspace *work, mc_arena *arena, mc_named_values *list,
                                  mc_error *err)
{
    *list = (mc_named_values){0};
    if (!work->is_set_up) return MC_OK;
    return mc_list_free_parameters(&work->model.setup.parameters, arena, list, err);
}
