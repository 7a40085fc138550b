#include "job/sets/member_launch.h"

#include "base/log.h"
#include "output/paths.h"

#include <string.h>

mc_status mc_member_read(const mc_input *whole, const mc_member_choice *choice, mc_arena *arena,
                         mc_input *input, mc_error *err)
{
    mc_context silent = {0};
    mc_context *const own = mc_context_switch(&silent);
    const mc_status status = mc_input_read_member(whole, choice, arena, input, err);
    mc_context_switch(own);
    char *rest = silent.warnings;
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (!strstr(mc_warnings(), line)) mc_warn("%s", line);
    return status;
}

/* The file is not among those that the run reads: a checkpoint has parameters of its own. The last
 * of the leading optimisations is one that all members have. */
static mc_status borrow_jastrow(const mc_member_order *order, mc_arena *arena, mc_input *input,
                                mc_error *err)
{
    const mc_section *sections = input->job.sections, *last = NULL;
    for (int k = 0; k < input->job.section_count && sections[k].method == MC_METHOD_OPTIMISE; k++)
        last = &sections[k];
    if (!last || order->donor < 0 || order->whole->options->check) return MC_OK;
    const mc_manifest names = mc_plan_of_part(order->files, order->donor);
    mc_named_values values = {.origin = last->origin};
    mc_output_paths paths;
    MC_TRY(mc_paths_find(&names, &paths, err));
    MC_TRY(mc_arena_copy_text(arena, mc_paths_file(&paths, MC_FILE_PARAMETERS, last->series).text,
                              &values.file, err));
    const bool is_loaded = mc_overrides_load(&values, arena, &(mc_error){0}) == MC_OK;
    if (mc_ranks_total(order->whole->ranks, !is_loaded) == 0)
        input->model.wavefunction.overrides = values;
    return MC_OK;
}

void mc_member_launch(const mc_member_order *order, mc_arena *arena, mc_input *input,
                      mc_part_outcome *outcome)
{
    const mc_launch *whole = order->whole;
    mc_error *err = &outcome->message;
    mc_device device;
    const mc_launch_part part = {.input = input,
                                 .role = MC_ONE_MEMBER,
                                 .twist = order->member,
                                 .reason = err->text,
                                 .twist_count = 1};
    const mc_launch launch = {.options = whole->options,
                              .device = &device,
                              .ranks = whole->ranks,
                              .path = whole->path,
                              .in_ensemble = whole->in_ensemble,
                              .index = whole->index,
                              .queued = true,
                              .part = &part};
    mc_status status = mc_ranks_agree(whole->ranks, outcome->status, err);
    if (status == MC_OK)
        status =
            mc_device_for_input(whole->options, whole->ranks, input, whole->device, &device, err);
    if (status == MC_OK) status = borrow_jastrow(order, arena, input, err);
    outcome->status = status;
    mc_part_run(order->run_part, &launch, outcome);
}
