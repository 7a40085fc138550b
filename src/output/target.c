#include "output/target.h"

#include "output/pure/pure_series.h"
#include "output/summary/forces.h"
#include "output/zero_timestep.h"
#include "statistics/equilibration.h"
#include "statistics/stopping.h"

#include <math.h>
#include <string.h>

static int64_t blocks_past_warmup(const mc_output *output)
{
    const int64_t count = output->mark.blocks - output->current.plan.warmup_blocks;
    return count > 0 ? count : 0;
}

/* Sets values[mark.blocks], from the file and from the blocks that wait for it. */
static void read_column(const mc_output *output, mc_hdf5 *results, int column, double *values)
{
    const mc_series_output *current = &output->current;
    const int64_t stored = output->mark.blocks - current->waiting;
    const mc_path name = mc_path_of("blocks/%s", current->columns.names[column]);
    if (stored > 0)
        mc_hdf5_read_rows(results, mc_series_member(output, name.text).text, H5T_NATIVE_DOUBLE, 0,
                          stored, 1, values);
    memcpy(values + stored, current->waiting_values[column], current->waiting * sizeof *values);
}

/* The last series of a checked limit makes up for what the others leave of the limit's target. */
static double present_target(const mc_series_plan *plan, mc_hdf5 *results, mc_block_series series)
{
    if (!mc_checks_limit(plan) || series.count < MC_FEWEST_BLOCKS) return plan->target_error;
    const int64_t first =
        mc_find_equilibration(series.energies, series.weights, series.count).left_out;
    const mc_estimate energy =
        mc_reblock(series.energies + first, series.weights + first, series.count - first);
    return mc_zero_timestep_aim(plan, results, &energy).error;
}

static mc_status find_outlook(mc_output *output, mc_arena *scratch, mc_outlook *outlook,
                              mc_error *err)
{
    const mc_series_output *current = &output->current;
    const int64_t count = blocks_past_warmup(output), first = output->mark.blocks - count;
    double *energies, *weights, *variances;
    MC_TRY(MC_ALLOCATE(scratch, energies, output->mark.blocks + 1, err));
    MC_TRY(MC_ALLOCATE(scratch, weights, output->mark.blocks + 1, err));
    MC_TRY(MC_ALLOCATE(scratch, variances, output->mark.blocks + 1, err));
    mc_hdf5 results = mc_results_edit(&output->results);
    read_column(output, &results, MC_COLUMN_ENERGY, energies);
    read_column(output, &results, current->columns.means + MC_COLUMN_WEIGHT, weights);
    read_column(output, &results, MC_COLUMN_ENERGY_SQUARED, variances);
    for (int64_t b = first; b < output->mark.blocks; b++)
        variances[b] = log(variances[b] - energies[b] * energies[b]);
    const mc_block_series series = {count, energies + first, weights + first, variances + first};
    const double target = current->plan.force_target.alone
                              ? INFINITY
                              : present_target(&current->plan, &results, series);
    const mc_distortions *distortions = current->plan.distortions;
    *outlook = distortions ? (mc_outlook){.reached = true} : mc_outlook_of(series, target);
    for (int k = 0; distortions && k < distortions->count; k++) {
        read_column(output, &results, current->columns.means - current->columns.differences + k,
                    energies);
        const mc_outlook own = mc_outlook_of(series, target);
        *outlook = (mc_outlook){outlook->reached && own.reached, fmax(outlook->needed, own.needed),
                                fmax(outlook->expected, own.expected)};
    }
    const mc_status status = mc_forces_extend_outlook(output, &results, series, outlook, err);
    MC_TRY(mc_results_hold(&output->results, &results, err));
    return status;
}

static mc_status look(mc_output *output, mc_error *err)
{
    mc_series_output *current = &output->current;
    const mc_series_plan *plan = &current->plan;
    mc_arena scratch = {0};
    mc_outlook outlook = {0};
    const mc_status status = find_outlook(output, &scratch, &outlook, err);
    mc_arena_release(&scratch);
    const int64_t least = mc_blocks_for_projection(plan);
    outlook.expected = fmax(outlook.expected, (double)(least - plan->warmup_blocks));
    current->reached_target = outlook.reached && output->mark.blocks >= least;
    current->progress.blocks = (int)fmin(plan->warmup_blocks + outlook.expected, plan->blocks);
    current->progress.is_guess = current->progress.blocks < plan->blocks;
    current->progress.later_blocks = outlook.needed * plan->extrapolation.later_run_length;
    return status;
}

mc_status mc_target_begin(mc_output *output, mc_error *err)
{
    mc_series_output *current = &output->current;
    const mc_series_plan *plan = &current->plan;
    current->reached_target = current->gave_limit = false;
    if (plan->target_error > 0) return look(output, err);
    current->progress.later_blocks =
        (plan->blocks - plan->warmup_blocks) * plan->extrapolation.later_run_length;
    return MC_OK;
}

mc_status mc_target_update(mc_output *output, mc_error *err)
{
    const bool due =
        output->current.plan.target_error > 0 && mc_is_look(blocks_past_warmup(output));
    return due ? look(output, err) : MC_OK;
}

bool mc_output_reached_target(const mc_output *output)
{
    return output && output->current.reached_target;
}

bool mc_output_gave_limit(const mc_output *output)
{
    return output && output->current.gave_limit;
}
