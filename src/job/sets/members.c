#include "job/sets/members.h"

#include "base/clock.h"
#include "base/log.h"
#include "job/sets/lanes.h"
#include "job/sets/member_launch.h"

#include <math.h>
#include <string.h>

/* With fewer members for each group of ranks, their unequal lengths would leave ranks idle. */
enum { MEMBERS_A_GROUP = 3 };
/* One molecule of up to so many electrons leaves a GPU idle much of the time. */
enum { SMALL_MOLECULE = 32, USUAL_LANES = 4 };
enum { NOWHERE = -1 };

typedef struct {
    const mc_member_runner *runner;
    mcrun_options options;
    mc_ranks ranks; /* of this group */
    mc_device device;
    int group, lanes;
    int group_of[MC_MAX_MEMBERS], lane_of[MC_MAX_MEMBERS]; /* NOWHERE unless it is pending */
} workspace;

/* The nearest earlier member with the same atoms and spin whose end does not depend on timing. */
static int find_neighbour(const workspace *work, int member)
{
    const mc_set_plan *plan = work->runner->plan;
    const mc_member *all = plan->spec->members;
    for (int m = member - 1; m >= 0; m--) {
        const bool precedes = work->group_of[m] == NOWHERE ||
                              (work->group_of[m] == work->group &&
                               (work->lanes == 1 || work->lane_of[m] == work->lane_of[member]));
        if (precedes && plan->outcomes[m].state == MC_OUTCOME_FINISHED &&
            all[m].atoms.multiplicity == all[member].atoms.multiplicity &&
            strcmp(all[m].formula.text, all[member].formula.text) == 0)
            return m;
    }
    return NOWHERE;
}

static void launch_member(const workspace *work, int member, mc_part_outcome *outcome)
{
    const mc_member_runner *runner = work->runner;
    mc_launch whole = *runner->launch;
    whole.options = &work->options;
    whole.ranks = &work->ranks;
    whole.device = &work->device;
    mc_arena arena = {0};
    mc_input input;
    outcome->status = mc_set_member_input(runner->plan, member, &arena, &input, &outcome->message);
    const mc_member_order order = {&whole, runner->run_part, runner->files, member,
                                   find_neighbour(work, member)};
    mc_member_launch(&order, &arena, &input, outcome);
    mc_arena_release(&arena);
}

/* A member logs to a file of its own, and the caller's log gets one line about it. A check shows
 * the first member's log. */
static void run_member(const workspace *work, int member)
{
    const mc_set_plan *plan = work->runner->plan;
    const mc_manifest names = mc_plan_of_part(work->runner->files, member);
    const double start = mc_seconds();
    const bool checks = work->options.check;
    mc_part_outcome *outcome = &plan->outcomes[member];
    FILE *const job_log = mc_log_stream();
    FILE *log = mc_part_open_log(&names, &work->options, &work->ranks, outcome);
    mc_log_to(checks && member == 0 ? job_log : log);
    if (outcome->status == MC_OK) launch_member(work, member, outcome);
    mc_log_to(job_log);
    mc_part_close_log(log, outcome);
    if (work->ranks.rank != 0) return;
    const char *formula = plan->spec->members[member].formula.text;
    if (outcome->state != MC_OUTCOME_FINISHED)
        mc_announce("g%03d %s: %s: %s", member, formula, MC_OUTCOME_STATES[outcome->state],
                    outcome->message.text);
    else if (checks)
        mc_announce("g%03d %s: checked", member, formula);
    else
        mc_announce("g%03d %s: finished in %.1f s", member, formula, mc_seconds() - start);
}

/* A lane that is stopped starts no more. */
static void run_lane(void *shared, int lane)
{
    const workspace *work = shared;
    const mc_set_plan *plan = work->runner->plan;
    for (int m = 0; m < plan->spec->member_count; m++) {
        if (work->group_of[m] != work->group || work->lane_of[m] != lane) continue;
        run_member(work, m);
        if (plan->outcomes[m].state == MC_OUTCOME_STOPPED) return;
    }
}

/* Into runs of neighbours with about equal times, which go as (effort / share)^2. */
static int deal_to_groups(workspace *work, int ranks)
{
    const mc_set_plan *plan = work->runner->plan;
    double times[MC_MAX_MEMBERS], total = 0, before = 0;
    int pending = 0, used = 0;
    for (int m = 0; m < plan->spec->member_count; m++) {
        const mc_member_plan *member = &plan->members[m];
        const bool waits = member->is_wanted && plan->outcomes[m].state == MC_OUTCOME_PENDING;
        total += times[m] = waits ? pow(member->effort / member->share, 2) : 0;
        pending += waits;
    }
    const int most = (int)fmax(fmin(ranks, floor((double)pending / MEMBERS_A_GROUP)), 1);
    for (int m = 0, latest = NOWHERE; m < plan->spec->member_count; m++) {
        work->group_of[m] = work->lane_of[m] = NOWHERE;
        if (times[m] == 0) continue;
        const int place = (int)((before + times[m] / 2) / total * most);
        used += place != latest && used < most;
        work->group_of[m] = used - 1;
        latest = place;
        before += times[m];
    }
    return used;
}

static void deal_to_lanes(workspace *work)
{
    const mc_set_plan *plan = work->runner->plan;
    const mc_device *device = &work->device;
    int count = 0, largest = 0;
    for (int m = 0; m < plan->spec->member_count; m++) {
        if (work->group_of[m] != work->group) continue;
        if (plan->members[m].electrons > largest) largest = plan->members[m].electrons;
        count++;
    }
    const bool gains = device->on_gpu && device->options.sharers == 1 && largest <= SMALL_MOLECULE;
    const int usual = gains ? (int)fmin(USUAL_LANES, device->host_threads) : 1;
    work->lanes = (int)fmin(plan->spec->at_once ? plan->spec->at_once : usual, count);
    if (work->ranks.size > 1 || work->options.check || !mc_lanes_are_possible()) work->lanes = 1;
    for (int m = 0, k = 0; m < plan->spec->member_count; m++)
        if (work->group_of[m] == work->group) work->lane_of[m] = k++ * work->lanes / count;
}

static mc_device share_of(mc_device device, int lanes)
{
    if (lanes == 1) return device;
    device.host_threads = 1;
    device.driver_threads = (int)fmax(device.driver_threads / (double)lanes, 1);
    device.node_ranks *= lanes;
    device.options.sharers *= lanes;
    device.options.threads = device.options.threads > lanes ? device.options.threads / lanes : 1;
    return device;
}

/* What failed for want of memory or on the device may have been crowded out by the other lanes. */
static void retry_alone(workspace *work)
{
    const mc_set_plan *plan = work->runner->plan;
    work->device = *work->runner->launch->device;
    work->lanes = 1;
    work->options.resume = true;
    for (int m = 0; m < plan->spec->member_count; m++) {
        const mc_status status = plan->outcomes[m].status;
        if (work->group_of[m] == work->group &&
            (status == MC_NO_MEMORY || status == MC_DEVICE_FAILED))
            run_member(work, m);
    }
}

void mc_run_members(const mc_member_runner *runner)
{
    const mc_ranks *all = runner->launch->ranks;
    const mc_set_plan *plan = runner->plan;
    workspace work = {
        .runner = runner, .options = runner->options, .device = *runner->launch->device};
    const int groups = deal_to_groups(&work, all->size);
    if (groups == 0) return;
    while (mc_first_of_share(all->size, work.group + 1, groups) <= all->rank) work.group++;
    mc_ranks ranks = mc_ranks_split(all, work.group);
    work.ranks = ranks.size > 1 ? ranks : MC_ONE_RANK;
    deal_to_lanes(&work);
    work.device = share_of(work.device, work.lanes);
    if (groups * work.lanes > 1) mc_log("Running %d at a time", groups * work.lanes);
    mc_run_lanes(work.lanes, run_lane, &work);
    if (work.lanes > 1) retry_alone(&work);
    mc_ranks_release(&ranks);
    for (int m = 0; m < plan->spec->member_count; m++)
        if (work.group_of[m] != NOWHERE)
            mc_ranks_broadcast(all, (int)mc_first_of_share(all->size, work.group_of[m], groups),
                               &plan->outcomes[m], sizeof *plan->outcomes);
}
