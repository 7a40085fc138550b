#include "job/sets/set_job.h"

#include "base/log.h"
#include "drivers/restart.h"
#include "input/fingerprint.h"
#include "job/sets/members.h"
#include "job/sets/set_frames.h"
#include "job/sets/set_results.h"
#include "job/sets/xyz_files.h"
#include "output/paths.h"

/* Each time step takes two or three rounds. */
enum { MOST_ROUNDS = 4 * MC_MAX_TIMESTEPS };

typedef struct {
    mc_member_runner runner;
    mc_arena arena;
    mc_set_plan plan;
    mc_manifest files;
    bool optimises[MC_MAX_SERIES + 1];
    mc_output *output;         /* on rank 0 */
    mc_set_energies *energies; /* likewise; [member_count] */
} workspace;

/* Edits that some members would refuse must not reach those that have yet to start. A damaged
 * checkpoint is left to fail its own member. */
static mc_status inspect_checkpoint(workspace *work, int member, bool *found, mc_error *err)
{
    const mc_manifest names = mc_plan_of_part(&work->files, member);
    mc_checkpoint *checkpoint;
    *found |= mc_checkpoint_find(&names, &checkpoint, err) != MC_OK || checkpoint;
    if (!checkpoint) return MC_OK;
    mc_member_plan *own = &work->plan.members[member];
    if (mc_set_is_steered(&work->plan)) { /* in case the set's own file was lost */
        const int begun = mc_checkpoint_facts_of(checkpoint).series - work->plan.list->series + 1;
        if (begun > own->timesteps && begun <= work->plan.list->extrapolation.count)
            own->timesteps = begun;
    }
    mc_arena scratch = {0};
    mc_input input;
    mc_status status = mc_set_member_input(&work->plan, member, &scratch, &input, err);
    if (status == MC_OK)
        status = mc_restart_choose(&names, &input.job, &checkpoint, &(mc_state){0}, err);
    mc_checkpoint_close(checkpoint);
    mc_arena_release(&scratch);
    return status;
}

/* A member that was steered may have finished an earlier round only, so it is launched again. */
static mc_status find_earlier_work(workspace *work, bool has_record, bool *resumes, mc_error *err)
{
    mc_set_plan *plan = &work->plan;
    if (has_record) mc_set_restore(&work->files, plan);
    for (int m = 0; m < plan->spec->member_count; m++) {
        const mc_member_plan *member = &plan->members[m];
        if (!member->is_wanted) continue;
        MC_TRY(inspect_checkpoint(work, m, resumes, err));
        const bool was_steered =
            member->timesteps != MC_CHECKED_POINTS || member->last_share != member->share;
        if (!has_record || was_steered || !mc_part_is_finished(&work->files, m)) continue;
        plan->outcomes[m].state = MC_OUTCOME_FINISHED;
        *resumes = true;
    }
    if (!*resumes) mc_log("There is nothing to resume; starting afresh");
    return MC_OK;
}

/* On rank 0. */
static mc_status open_results(workspace *work, mc_error *err)
{
    const mc_launch *launch = work->runner.launch;
    const mc_job *job = &work->plan.input->job;
    mc_manifest *files = &work->files;
    const int count = work->plan.spec->member_count;
    const bool has_record = mc_whole_results_are_sound(files);
    bool resumes = false;
    uint64_t earlier_seed = 0;
    files->edition = job->edition;
    MC_TRY(MC_ALLOCATE(&work->arena, work->energies, count, err));
    MC_TRY(mc_fingerprint_input(job, &work->arena, &files->fingerprint, err));
    if (launch->options->resume) MC_TRY(find_earlier_work(work, has_record, &resumes, err));
    const bool goes_on = resumes && has_record;
    if (goes_on) MC_TRY(mc_whole_results_seed(files, &earlier_seed, err));
    MC_TRY(mc_choose_seed(launch->options, job, goes_on ? &earlier_seed : NULL, &files->seed, err));
    work->plan.seed = files->seed;
    mc_log("Seed %llu, from which each system draws its own", (unsigned long long)files->seed);
    const bool has_frames = work->plan.spec->quantity == MC_SET_TOTAL;
    if (has_frames) MC_TRY(mc_xyz_file_check(files, MC_RESULTS_XYZ, err));
    MC_TRY(mc_whole_results_open(files, goes_on, &work->output, err));
    MC_TRY(mc_whole_results_commence(work->output, count, resumes, err));
    if (has_frames && !resumes)
        MC_TRY(mc_back_up_file(mc_xyz_file(files, MC_RESULTS_XYZ).text, err));
    MC_TRY(mc_describe_whole(launch, work->output, err));
    return mc_set_store(work->output, files, &work->plan, NULL, err);
}

/* Takes rank 0's status, and gives its plan to the others. */
static mc_status spread_plan(workspace *work, mc_status status, mc_error *err)
{
    const mc_ranks *ranks = work->runner.launch->ranks;
    mc_set_plan *plan = &work->plan;
    const size_t count = (size_t)plan->spec->member_count;
    MC_TRY(mc_ranks_agree(ranks, status, err));
    mc_ranks_broadcast(ranks, 0, &plan->seed, sizeof plan->seed);
    mc_ranks_broadcast(ranks, 0, plan->members, count * sizeof *plan->members);
    mc_ranks_broadcast(ranks, 0, plan->outcomes, count * sizeof *plan->outcomes);
    return MC_OK;
}

/* The first wanted member in that state, or NULL. */
static const mc_part_outcome *find_outcome(const mc_set_plan *plan, mc_part_state state)
{
    for (int m = 0; m < plan->spec->member_count; m++)
        if (plan->members[m].is_wanted && plan->outcomes[m].state == state)
            return &plan->outcomes[m];
    return NULL;
}

/* On rank 0. The new plan is stored before any member follows it. */
static mc_status end_round(workspace *work, bool may_steer, mc_error *err)
{
    mc_set_plan *plan = &work->plan;
    mc_read_members(plan, &work->files, work->energies);
    const bool is_stopped = find_outcome(plan, MC_OUTCOME_STOPPED) != NULL;
    if (may_steer && !is_stopped && mc_set_is_steered(plan))
        MC_TRY(mc_steer_members(plan, work->energies, err));
    if (is_stopped || !find_outcome(plan, MC_OUTCOME_PENDING))
        mc_set_report(&work->files, plan, work->energies);
    else
        mc_log("The target_error needs more of these:");
    MC_TRY(mc_set_store(work->output, &work->files, plan, work->energies, err));
    return mc_set_write_frames(&work->files, plan, work->energies, err);
}

static mc_status run_rounds(workspace *work, mc_error *err)
{
    const bool leads = work->runner.launch->ranks->rank == 0;
    for (int round = 1;; round++) {
        mc_run_members(&work->runner);
        MC_TRY(spread_plan(work, leads ? end_round(work, round < MOST_ROUNDS, err) : MC_OK, err));
        if (find_outcome(&work->plan, MC_OUTCOME_STOPPED) ||
            !find_outcome(&work->plan, MC_OUTCOME_PENDING))
            return MC_OK;
        work->runner.options.resume = true;
    }
}

static mc_status judge(const mc_set_plan *plan, bool *stopped, char *reason, mc_error *err)
{
    const mc_set_spec *spec = plan->spec;
    const mc_part_outcome *halted = find_outcome(plan, MC_OUTCOME_STOPPED);
    *stopped = halted != NULL;
    if (halted) {
        snprintf(reason, MC_REASON_SIZE, "%.*s", MC_REASON_SIZE - 1, halted->message.text);
        return MC_OK;
    }
    int failures = 0, first = 0;
    for (int e = spec->entry_count - 1; e >= 0; e--)
        if (mc_entry_outcome(plan, &spec->entries[e]).state == MC_OUTCOME_FAILED) {
            failures++;
            first = e;
        }
    if (failures == 0) return MC_OK;
    const mc_part_outcome outcome = mc_entry_outcome(plan, &spec->entries[first]);
    if (spec->entry_count == 1) return mc_fail(err, outcome.status, "%s", outcome.message.text);
    return mc_fail(err, outcome.status, "%d of %d entries failed; entry %s: %s", failures,
                   spec->entry_count, spec->entries[first].label, outcome.message.text);
}

static mc_status carry_out(workspace *work, const mc_input *input, bool *stopped, char *reason,
                           mc_error *err)
{
    const mc_launch *launch = work->runner.launch;
    const mc_ranks *ranks = launch->ranks;
    MC_TRY(mc_ranks_agree(ranks, mc_set_plan_make(input, &work->arena, &work->plan, err), err));
    work->files = mc_launch_plan(launch, &work->plan.pattern, work->optimises);
    work->files.file_count = input->job.file_count;
    work->files.files = input->job.files;
    mc_set_log_plan(&work->plan);
    const bool opens = ranks->rank == 0 && !launch->options->check;
    const mc_status opening = spread_plan(work, opens ? open_results(work, err) : MC_OK, err);
    MC_TRY(mc_launch_heed_request(ranks, opening, stopped, reason));
    if (*stopped) return MC_OK;
    if (launch->options->check)
        mc_run_members(&work->runner);
    else
        MC_TRY(run_rounds(work, err));
    return judge(&work->plan, stopped, reason, err);
}

mc_status mc_run_set(const mc_launch *launch, const mc_input *input, mc_part_runner *run_part,
                     bool *stopped, char reason[MC_REASON_SIZE], bool *has_results, mc_error *err)
{
    workspace work = {.runner = {launch, run_part, *launch->options, &work.files, &work.plan}};
    work.runner.options.has_seed = false;
    mc_status status = carry_out(&work, input, stopped, reason, err);
    *has_results = work.output != NULL;
    status = mc_launch_close(work.output, status, *stopped, reason, err);
    mc_arena_release(&work.arena);
    return status;
}
