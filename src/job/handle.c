/* The job of mcrun.h. It keeps the input's text and the caller's changes, from which it can launch
 * again, and at most one launch that is under way. */
#include "base/log.h"
#include "job/caller.h"
#include "job/launch.h"
#include "output/summary/estimate_record.h"

#include <stdlib.h>
#include <string.h>

/* A value that is replaced as a whole. */
typedef struct {
    mc_arena arena;
    mc_named_values list;
} owned_parameters;

struct mcrun_job {
    mc_caller caller;
    mc_launch launch;
    mc_workspace *work; /* NULL once it has finished, stopped or failed */
    bool finished;
    bool asked_to_resume; /* by the options, which then hold what the next launch should do */

    int ion_count;
    double (*ions)[3];
    mc_changes changes;
    mc_arena changes_arena;
    owned_parameters parameters; /* no names until they are needed, or a section has run */
    mc_path results;
};

const char *mcrun_version(void)
{
    return MCRUN_VERSION;
}

static mc_status agree(const mcrun_job *job, mc_status status, mc_error *err)
{
    return mc_ranks_agree(&job->caller.ranks, status, err);
}

static mc_status end_launch(mcrun_job *job, mc_status status, bool stopped, mc_error *err)
{
    mc_workspace *work = job->work;
    job->work = NULL;
    return mc_launch_end(work, status, stopped, err);
}

/* Leaves a launch that is ready for its first section, or none. */
static mc_status begin_launch(mcrun_job *job, bool *stopped, mc_error *err)
{
    const mc_status status = mc_launch_begin(&job->launch, &job->work, stopped, err);
    return status == MC_OK && !*stopped ? MC_OK : end_launch(job, status, *stopped, err);
}

static mc_status keep_input(mcrun_job *job, mc_error *err)
{
    const mc_input *input = mc_workspace_input(job->work);
    const mc_ions_spec *ions = &input->model.system.ions;
    mc_arena *arena = &job->caller.arena;
    char *text;
    MC_TRY(mc_arena_copy_text(arena, job->launch.path, &job->launch.path, err));
    MC_TRY(MC_ALLOCATE(arena, text, input->job.text_size + 1, err));
    job->launch.text = memcpy(text, input->job.text, input->job.text_size);
    job->launch.text_size = input->job.text_size;
    MC_TRY(MC_ALLOCATE(arena, job->ions, ions->count, err));
    job->ion_count = ions->count;
    if (ions->count > 0)
        memcpy(job->ions, ions->positions, (size_t)ions->count * sizeof *job->ions);
    return MC_OK;
}

static mcrun_status open_job(const char *text, const char *path, const mcrun_options *options,
                             mcrun_job **opened, mcrun_error *error)
{
    mc_error err;
    bool stopped = false;
    mcrun_job *job = *opened = calloc(1, sizeof *job);
    if (!job)
        return mc_caller_answer(mc_fail(&err, MC_NO_MEMORY, "no memory for a job"), false, &err,
                                error);
    mc_status status = mc_caller_create(options, &job->caller, &err);
    if (status == MC_OK) {
        const mc_borrowed borrowed = mc_caller_enter(&job->caller);
        job->asked_to_resume = job->caller.options.resume;
        job->launch = (mc_launch){.options = &job->caller.options,
                                  .ranks = &job->caller.ranks,
                                  .path = path,
                                  .text = text,
                                  .text_size = text ? strlen(text) : 0,
                                  .changes = &job->changes};
        status = begin_launch(job, &stopped, &err);
        if (job->work) status = agree(job, keep_input(job, &err), &err);
        mc_caller_leave(&borrowed);
    }
    if (status != MC_OK || stopped) {
        mcrun_close(job, NULL);
        *opened = NULL;
    }
    return mc_caller_answer(status, stopped, &err, error);
}

static mcrun_status refuse_null(const char *what, mcrun_job **job, mcrun_error *error)
{
    mc_error err;
    *job = NULL;
    return mc_caller_answer(mc_fail(&err, MC_BAD_INPUT, "the input's %s is NULL", what), false,
                            &err, error);
}

mcrun_status mcrun_open(const char *path, const mcrun_options *options, mcrun_job **job,
                        mcrun_error *error)
{
    return path ? open_job(NULL, path, options, job, error) : refuse_null("path", job, error);
}

mcrun_status mcrun_open_text(const char *text, const char *path, const mcrun_options *options,
                             mcrun_job **job, mcrun_error *error)
{
    if (!text) return refuse_null("text", job, error);
    return open_job(text, path ? path : "input.xml", options, job, error);
}

static mc_status abandon_launch(mcrun_job *job, const char *reason, mc_error *err)
{
    mc_workspace *work = job->work;
    job->work = NULL;
    return mc_launch_abandon(work, reason, err);
}

mcrun_status mcrun_close(mcrun_job *job, mcrun_error *error)
{
    mc_error err;
    mc_status status = MC_OK;
    if (job) {
        const mc_borrowed borrowed = mc_caller_enter(&job->caller);
        status = abandon_launch(job, "the caller closed the job", &err);
        mc_caller_leave(&borrowed);
        mc_arena_release(&job->parameters.arena);
        mc_arena_release(&job->changes_arena);
        mc_caller_release(&job->caller);
        free(job);
    }
    return mc_caller_answer(status, false, &err, error);
}

/* Builds all of the model but its orbitals, which shows most faults of the changes, and lists its
 * parameters. Nothing is logged: the launch will do that. */
static mc_status try_changes(const mcrun_job *job, const mc_changes *changes,
                             owned_parameters *parameters, mc_error *err)
{
    mc_context silent = {0};
    mc_context *const own = mc_context_switch(&silent);
    mc_launch launch = job->launch;
    launch.changes = changes;
    mc_arena scratch = {0};
    mc_input input;
    mc_model_setup setup = {0};
    mc_status status = mc_launch_read(&launch, &scratch, &input, err);
    if (status == MC_OK && input.set)
        status = mc_fail_at(err, (mc_origin){.file = input.job.path},
                            "fragments, frames, scans and relaxations have no one list of ions or "
                            "parameters");
    if (status == MC_OK) status = mc_model_prepare(&input.model, &scratch, &setup, err);
    if (status == MC_OK)
        status =
            mc_list_free_parameters(&setup.parameters, &parameters->arena, &parameters->list, err);
    mc_arena_release(&scratch);
    mc_context_switch(own);
    return agree(job, status, err);
}

/* Takes over `parameters` if the status is good, and else frees them. */
static mc_status keep_parameters(mcrun_job *job, mc_status status, owned_parameters *parameters)
{
    mc_arena_release(status == MC_OK ? &job->parameters.arena : &parameters->arena);
    if (status == MC_OK) job->parameters = *parameters;
    return status;
}

static mc_status know_parameters(mcrun_job *job, mc_error *err)
{
    if (job->parameters.list.names) return MC_OK;
    owned_parameters found = {0};
    return keep_parameters(job, try_changes(job, &job->changes, &found, err), &found);
}

/* Ranks that were given different values would mix two systems. */
static mc_status compare_values(const mcrun_job *job, const void *values, size_t bytes,
                                mc_error *err)
{
    const mc_ranks *ranks = &job->caller.ranks;
    mc_checksum own = mc_checksum_text(values, bytes), first = own;
    mc_ranks_broadcast(ranks, 0, &first, sizeof first);
    if (mc_ranks_total(ranks, strcmp(own.hex, first.hex) != 0) == 0) return MC_OK;
    return mc_fail(err, MC_BAD_INPUT, "the ranks were given different values; expected the same");
}

/* If the changes hold, ends the launch under way, so that they may be stored. */
static mc_status start_over(mcrun_job *job, const mc_changes *changes, mc_error *err)
{
    owned_parameters found = {0};
    mc_status status = try_changes(job, changes, &found, err);
    if (status == MC_OK) status = abandon_launch(job, "the caller changed the job", err);
    MC_TRY(keep_parameters(job, status, &found));
    /* Values that are set before the first run may be those of the run that is to be resumed. */
    job->caller.options.resume = job->asked_to_resume && !job->results.text[0];
    job->asked_to_resume = job->caller.options.resume;
    job->finished = false;
    job->results.text[0] = '\0';
    return MC_OK;
}

int mcrun_ion_count(const mcrun_job *job)
{
    return job->ion_count;
}

void mcrun_get_ions(const mcrun_job *job, double *positions)
{
    if (job->ion_count > 0)
        memcpy(positions, job->ions, (size_t)job->ion_count * sizeof *job->ions);
}

static mc_status set_ions(mcrun_job *job, int count, const double *positions, mc_error *err)
{
    const size_t bytes = (size_t)job->ion_count * sizeof *job->ions;
    mc_status status = MC_OK;
    if (count != job->ion_count)
        status = mc_fail(err, MC_BAD_INPUT, "%d ions were given; expected the %d of %s", count,
                         job->ion_count, job->launch.path);
    MC_TRY(agree(job, status, err));
    MC_TRY(compare_values(job, positions, bytes, err));
    mc_changes changes = job->changes;
    changes.ion_count = count;
    changes.ions = (const double(*)[3])positions;
    MC_TRY(start_over(job, &changes, err));
    if (count > 0) memcpy(job->ions, positions, bytes);
    job->changes.ion_count = count;
    job->changes.ions = (const double(*)[3])job->ions;
    return MC_OK;
}

mcrun_status mcrun_set_ions(mcrun_job *job, int count, const double *positions, mcrun_error *error)
{
    mc_error err;
    const mc_borrowed borrowed = mc_caller_enter(&job->caller);
    const mc_status status = set_ions(job, count, positions, &err);
    mc_caller_leave(&borrowed);
    return mc_caller_answer(status, false, &err, error);
}

mcrun_status mcrun_get_parameters(mcrun_job *job, mcrun_parameters *parameters, mcrun_error *error)
{
    mc_error err;
    const mc_borrowed borrowed = mc_caller_enter(&job->caller);
    const mc_status status = know_parameters(job, &err);
    mc_caller_leave(&borrowed);
    const mc_named_values *list = &job->parameters.list;
    *parameters = (mcrun_parameters){list->count, list->names, list->values};
    return mc_caller_answer(status, false, &err, error);
}

static mc_status name_values(const mcrun_job *job, int count, const double *values, mc_arena *arena,
                             mc_named_values *named, mc_error *err)
{
    const mc_named_values *known = &job->parameters.list;
    if (count != known->count)
        return mc_fail(err, MC_BAD_INPUT, "%d parameters were given; expected the %d of %s", count,
                       known->count, job->launch.path);
    *named = (mc_named_values){.file = "mcrun_set_parameters", .count = count};
    MC_TRY(MC_ALLOCATE(arena, named->names, count, err));
    MC_TRY(MC_ALLOCATE(arena, named->values, count, err));
    for (int p = 0; p < count; p++) {
        MC_TRY(mc_arena_copy_text(arena, known->names[p], &named->names[p], err));
        named->values[p] = values[p];
    }
    return MC_OK;
}

static mc_status set_parameters(mcrun_job *job, int count, const double *values, mc_error *err)
{
    MC_TRY(know_parameters(job, err));
    mc_arena arena = {0};
    mc_changes changes = job->changes;
    mc_status status =
        agree(job, name_values(job, count, values, &arena, &changes.parameters, err), err);
    if (status == MC_OK) status = compare_values(job, values, (size_t)count * sizeof *values, err);
    if (status == MC_OK) status = start_over(job, &changes, err);
    mc_arena_release(status == MC_OK ? &job->changes_arena : &arena);
    MC_TRY(status);
    job->changes_arena = arena;
    job->changes = changes;
    return MC_OK;
}

mcrun_status mcrun_set_parameters(mcrun_job *job, int count, const double *values,
                                  mcrun_error *error)
{
    mc_error err;
    const mc_borrowed borrowed = mc_caller_enter(&job->caller);
    const mc_status status = set_parameters(job, count, values, &err);
    mc_caller_leave(&borrowed);
    return mc_caller_answer(status, false, &err, error);
}

static mc_status run_section(mcrun_job *job, bool *stopped, mc_error *err)
{
    if (!job->work) {
        mc_context_begin(&job->caller.context);
        MC_TRY(begin_launch(job, stopped, err));
        if (*stopped) return MC_OK;
    }
    bool finished = false;
    owned_parameters now = {0};
    mc_status status = mc_launch_advance(job->work, &finished, stopped, err);
    if (status == MC_OK && !*stopped) {
        status = agree(job, mc_workspace_parameters(job->work, &now.arena, &now.list, err), err);
        keep_parameters(job, status, &now);
    }
    const mc_path results = mc_workspace_results(job->work);
    if (results.text[0]) job->results = results;
    if (status == MC_OK && !finished && !*stopped) return MC_OK;
    status = end_launch(job, status, *stopped, err);
    job->finished = status == MC_OK && !*stopped;
    /* A job that was stopped before it wrote anything must not take up an older run's files. */
    job->caller.options.resume =
        job->asked_to_resume || (status == MC_OK && *stopped && job->results.text[0]);
    return status;
}

static mcrun_status run(mcrun_job *job, bool all, mcrun_error *error)
{
    mc_error err;
    bool stopped = false;
    mc_status status = MC_OK;
    const mc_borrowed borrowed = mc_caller_enter(&job->caller);
    while (!job->finished) {
        status = run_section(job, &stopped, &err);
        if (!all || status != MC_OK || stopped) break;
    }
    if (job->work && (status = mc_workspace_publish(job->work, &err)) != MC_OK)
        status = end_launch(job, status, stopped, &err);
    mc_caller_leave(&borrowed);
    return mc_caller_answer(status, stopped, &err, error);
}

mcrun_status mcrun_run_section(mcrun_job *job, mcrun_error *error)
{
    return run(job, false, error);
}

mcrun_status mcrun_run(mcrun_job *job, mcrun_error *error)
{
    return run(job, true, error);
}

bool mcrun_is_finished(const mcrun_job *job)
{
    return job->finished;
}

/* Of the sections that append to one series, the last that has ended; else the first. */
static mc_path estimate_group(const mc_hdf5 *file, int series, const char *name)
{
    mc_path group = mc_path_of("/series/s%03d/results/%s", series, name);
    for (int part = 1;; part++) {
        const mc_path later = mc_path_of("/series/s%03d.%d/results/%s", series, part, name);
        if (!mc_hdf5_holds(file, later.text)) return group;
        group = later;
    }
}

/* A NULL name stands for the run's energy. */
static mc_status load_estimate(const char *path, int series, const char *name,
                               mcrun_estimate *estimate, mc_error *err)
{
    if (!*path) return mc_fail(err, MC_BAD_INPUT, "there are no results until the job has run");
    mc_hdf5 file = mc_hdf5_open(path, MC_HDF5_READ);
    const mc_path group = name ? estimate_group(&file, series, name) : mc_path_of("/energy");
    const bool found = mc_hdf5_holds(&file, group.text);
    if (found) {
        const mc_estimate stored = mc_estimate_load(&file, group.text);
        *estimate = (mcrun_estimate){stored.mean, stored.error, stored.reliable};
    }
    MC_TRY(mc_hdf5_close(&file, path, err));
    return found ? MC_OK : mc_fail(err, MC_BAD_INPUT, "%s has no estimate %s", path, group.text);
}

static mcrun_status read_estimate(mcrun_job *job, int series, const char *name,
                                  mcrun_estimate *estimate, mcrun_error *error)
{
    mc_error err;
    mc_status status = MC_OK;
    *estimate = (mcrun_estimate){NAN, NAN, false};
    const mc_borrowed borrowed = mc_caller_enter(&job->caller);
    if (job->caller.ranks.rank == 0)
        status = load_estimate(job->results.text, series, name, estimate, &err);
    status = agree(job, status, &err);
    mc_ranks_broadcast(&job->caller.ranks, 0, estimate, sizeof *estimate);
    mc_caller_leave(&borrowed);
    return mc_caller_answer(status, false, &err, error);
}

mcrun_status mcrun_read_energy(mcrun_job *job, mcrun_estimate *energy, mcrun_error *error)
{
    return read_estimate(job, 0, NULL, energy, error);
}

mcrun_status mcrun_read_estimate(mcrun_job *job, int series, const char *name,
                                 mcrun_estimate *estimate, mcrun_error *error)
{
    return read_estimate(job, series, name ? name : "LocalEnergy", estimate, error);
}

const char *mcrun_results_path(const mcrun_job *job)
{
    return job->results.text;
}

const char *mcrun_warnings(const mcrun_job *job)
{
    return job->caller.context.warnings;
}
