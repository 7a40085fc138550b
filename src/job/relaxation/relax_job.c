#include "job/relaxation/relax_job.h"

#include "base/clock.h"
#include "base/log.h"
#include "input/fingerprint.h"
#include "job/relaxation/relax_report.h"
#include "job/sets/member_launch.h"
#include "job/sets/xyz_files.h"
#include "output/paths.h"
#include "output/summary/estimate_record.h"

#include <string.h>

static const char *const XYZ_KINDS[] = {MC_RESULTS_XYZ, MC_RELAXED_XYZ};
static const double TYPICAL_TARGET = 1e-3; /* hartree/bohr, for a reading that only checks */

/* What all ranks do next. */
typedef struct {
    bool is_done, resumes;
    int member;
    mc_relax_task task;
    double target;
} order;

typedef struct {
    const mc_launch *launch;
    const mc_input *input;
    const mc_relax_spec *spec;
    mc_part_runner *run_part;
    mc_arena arena;
    mc_manifest files;
    bool optimises[MC_MAX_SERIES + 1];
    mc_member member; /* at the geometry in hand */

    /* On rank 0. */
    mc_output *output;
    mc_trail trail;
    bool goes_on;   /* the first member of this launch may have begun in an earlier one */
    bool has_later; /* the sections after the relaxation have finished */
} workspace;

static mc_status read_member(const workspace *work, const order *next, mc_arena *arena,
                             mc_input *input, mc_error *err)
{
    const mc_member_choice choice = {
        .member = &work->member, .task = next->task, .target_force_error = next->target};
    MC_TRY(mc_member_read(work->input, &choice, arena, input, err));
    input->job.has_seed = true;
    input->job.seed = mc_seed_of_part(work->files.seed, next->member);
    return MC_OK;
}

static int task_count(const workspace *work)
{
    return work->spec->has_later_sections ? MC_LATER_SECTIONS + 1 : MC_LATER_SECTIONS;
}

/* Reads every kind of member at the start, so that none is refused after hours. The outputs' names
 * must make way for all their series. */
static mc_status survey(workspace *work, mc_error *err)
{
    const mc_member *start = work->input->set->members;
    work->member = *start;
    MC_TRY(MC_ALLOCATE(&work->arena, work->member.atoms.atoms, start->atoms.count, err));
    memcpy(work->member.atoms.atoms, start->atoms.atoms, start->atoms.count * sizeof(mc_atom));
    int last_series = 0;
    for (int task = 0; task < task_count(work); task++) {
        mc_input input;
        MC_TRY(read_member(work, &(order){.task = task, .target = TYPICAL_TARGET}, &work->arena,
                           &input, err));
        work->files = mc_launch_plan(work->launch, &input.job, work->optimises);
        if (work->files.last_series > last_series) last_series = work->files.last_series;
    }
    work->files.last_series = last_series;
    work->files.file_count = work->input->job.file_count;
    work->files.files = work->input->job.files;
    work->files.edition = work->input->job.edition;
    return MC_OK;
}

/* A member logs to a file of its own. In a check it has the caller's log. */
static mc_part_outcome run_member(const workspace *work, const order *next)
{
    const mc_manifest names = mc_plan_of_part(&work->files, next->member);
    mcrun_options options = *work->launch->options;
    options.has_seed = false;
    options.resume = next->resumes;
    mc_launch whole = *work->launch;
    whole.options = &options;
    mc_part_outcome outcome;
    FILE *const job_log = mc_log_stream();
    FILE *log = mc_part_open_log(&names, &options, whole.ranks, &outcome);
    if (!options.check) mc_log_to(log);
    if (outcome.status == MC_OK) {
        mc_arena arena = {0};
        mc_input input;
        outcome.status = read_member(work, next, &arena, &input, &outcome.message);
        mc_member_launch(&(mc_member_order){&whole, work->run_part, &work->files, next->member,
                                            next->member - 1},
                         &arena, &input, &outcome);
        mc_arena_release(&arena);
    }
    mc_log_to(job_log);
    mc_part_close_log(log, &outcome);
    return outcome;
}

static mc_status check_members(const workspace *work, mc_error *err)
{
    for (int task = MC_FINAL_FORCES; task < task_count(work); task++) {
        const mc_part_outcome outcome =
            run_member(work, &(order){.task = task, .target = TYPICAL_TARGET});
        *err = outcome.message;
        MC_TRY(outcome.status);
    }
    return MC_OK;
}

static mc_status open_results(workspace *work, mc_error *err)
{
    const mc_launch *launch = work->launch;
    const mc_job *job = &work->input->job;
    mc_manifest *files = &work->files;
    uint64_t earlier_seed = 0;
    work->goes_on = launch->options->resume && mc_whole_results_are_sound(files);
    if (launch->options->resume && !work->goes_on)
        mc_log("There is nothing to resume; starting afresh");
    MC_TRY(mc_fingerprint_input(job, &work->arena, &files->fingerprint, err));
    if (work->goes_on) MC_TRY(mc_whole_results_seed(files, &earlier_seed, err));
    MC_TRY(mc_choose_seed(launch->options, job, work->goes_on ? &earlier_seed : NULL, &files->seed,
                          err));
    mc_log("Seed %llu, from which each geometry draws its own", (unsigned long long)files->seed);
    for (int k = 0; k < 2; k++) MC_TRY(mc_xyz_file_check(files, XYZ_KINDS[k], err));
    MC_TRY(mc_whole_results_open(files, work->goes_on, &work->output, err));
    if (work->goes_on) MC_TRY(mc_trail_restore(&work->trail, err));
    if (work->goes_on) mc_log("Resuming after %d geometries", work->trail.measured);
    MC_TRY(mc_whole_results_commence(work->output, 0, work->goes_on, err));
    for (int k = 0; k < 2 && !work->goes_on; k++)
        MC_TRY(mc_back_up_file(mc_xyz_file(files, XYZ_KINDS[k]).text, err));
    return mc_describe_whole(launch, work->output, err);
}

/* On rank 0. A geometry that is planned anew is never resumed: the later sections of a looser
 * target may have had its name. */
static mc_status choose_next(workspace *work, order *next, mc_error *err)
{
    mc_trail *trail = &work->trail;
    const bool is_pending = trail->planned > trail->measured;
    const bool has_converged = !is_pending && trail->outlook.has_converged;
    const bool is_spent = !has_converged && trail->measured >= work->spec->most_geometries;
    *next = (order){.is_done = is_spent || (has_converged &&
                                            (!work->spec->has_later_sections || work->has_later)),
                    .resumes = work->goes_on && (is_pending || has_converged),
                    .member = trail->measured,
                    .task = MC_LATER_SECTIONS};
    work->goes_on = false;
    if (!has_converged && !is_pending && !is_spent) MC_TRY(mc_trail_extend(trail, err));
    MC_TRY(mc_trail_store(trail, work->has_later ? trail->measured : -1, work->output, err));
    MC_TRY(mc_relax_write_geometries(trail, err));
    if ((has_converged || is_spent) && !work->has_later) MC_TRY(mc_relax_log_minimum(trail, err));
    if (is_spent)
        return mc_fail(err, MC_RUN_FAILED,
                       "the relaxation has not converged in %d geometries; raise max_geometries, "
                       "and add --resume to go on",
                       trail->measured);
    const mc_relax_point *point = &trail->points[trail->measured];
    const double *positions = has_converged ? trail->outlook.positions : point->positions;
    for (size_t a = 0; a < (size_t)work->member.atoms.count; a++)
        memcpy(work->member.atoms.atoms[a].position, positions + 3 * a, 3 * sizeof *positions);
    if (has_converged) return MC_OK;
    next->task = point->phase == MC_REFINE ? MC_FINAL_FORCES : MC_ROUGH_FORCES;
    next->target = point->target;
    if (point->phase != MC_REFINE || point->diffusion == work->spec->diffusion) return MC_OK;
    return mc_fail_at(err, work->spec->origin,
                      "cannot resume, because geometry %d was begun with other forces; expected %s",
                      next->member, point->diffusion ? "dmc" : "vmc");
}

/* A rough geometry's warnings would only mislead. */
static mc_status take_in(workspace *work, const order *last, double seconds, mc_error *err)
{
    const mc_path path = mc_part_results(&work->files, last->member);
    mc_hdf5 file = mc_hdf5_open(path.text, MC_HDF5_READ);
    if (last->task != MC_ROUGH_FORCES) mc_part_pass_on_warnings(&file, last->member);
    work->has_later = last->task == MC_LATER_SECTIONS;
    const mc_estimate energy = mc_estimate_load(&file, "/energy");
    MC_TRY(mc_hdf5_close(&file, path.text, err));
    if (work->has_later) {
        mc_log("\nFinal energy: %s Ha (the later sections, in g%03d)",
               mc_estimate_text_of(&energy, 0).text, last->member);
        return MC_OK;
    }
    MC_TRY(mc_trail_measure(&work->trail, err));
    mc_relax_log_geometry(&work->trail, seconds);
    return MC_OK;
}

static mc_status share_order(workspace *work, order *next, mc_error *err)
{
    const mc_ranks *ranks = work->launch->ranks;
    MC_TRY(mc_ranks_agree(ranks, ranks->rank == 0 ? choose_next(work, next, err) : MC_OK, err));
    mc_ranks_broadcast(ranks, 0, next, sizeof *next);
    for (int a = 0; a < work->member.atoms.count; a++)
        mc_ranks_broadcast(ranks, 0, work->member.atoms.atoms[a].position, 3 * sizeof(double));
    return MC_OK;
}

static mc_status search(workspace *work, bool *stopped, char *reason, mc_error *err)
{
    const mc_ranks *ranks = work->launch->ranks;
    for (;;) {
        order next = {0};
        MC_TRY(share_order(work, &next, err));
        if (next.is_done) return MC_OK;
        const double start = mc_seconds();
        const mc_part_outcome outcome = run_member(work, &next);
        *stopped = outcome.state == MC_OUTCOME_STOPPED;
        if (*stopped) {
            snprintf(reason, MC_REASON_SIZE, "%.*s", MC_REASON_SIZE - 1, outcome.message.text);
            return MC_OK;
        }
        if (outcome.status != MC_OK)
            return mc_fail(err, outcome.status, "%s (at geometry g%03d)", outcome.message.text,
                           next.member);
        MC_TRY(mc_ranks_agree(
            ranks, ranks->rank == 0 ? take_in(work, &next, mc_seconds() - start, err) : MC_OK,
            err));
    }
}

static mc_status carry_out(workspace *work, bool *stopped, char *reason, mc_error *err)
{
    const mc_ranks *ranks = work->launch->ranks;
    const mc_member *start = work->input->set->members;
    const mc_relax_goal goal = {&start->atoms, work->spec->diffusion, work->spec->bond_error,
                                work->spec->angle_error};
    MC_TRY(mc_ranks_agree(ranks, survey(work, err), err));
    mc_relax_log_plan(&goal, start->formula.text);
    if (work->launch->options->check) return check_members(work, err);
    mc_status status = mc_trail_begin(&work->trail, goal, &work->files, err);
    if (status == MC_OK && ranks->rank == 0) status = open_results(work, err);
    MC_TRY(mc_launch_heed_request(ranks, mc_ranks_agree(ranks, status, err), stopped, reason));
    mc_ranks_broadcast(ranks, 0, &work->files.seed, sizeof work->files.seed);
    return *stopped ? MC_OK : search(work, stopped, reason, err);
}

mc_status mc_run_relaxation(const mc_launch *launch, const mc_input *input,
                            mc_part_runner *run_part, bool *stopped, char reason[MC_REASON_SIZE],
                            bool *has_results, mc_error *err)
{
    workspace work = {
        .launch = launch, .input = input, .spec = input->set->relax, .run_part = run_part};
    mc_status status = carry_out(&work, stopped, reason, err);
    *has_results = work.output != NULL;
    status = mc_launch_close(work.output, status, *stopped, reason, err);
    mc_trail_release(&work.trail);
    mc_arena_release(&work.arena);
    return status;
}
