/* What is worked out when a series ends: its summary, its estimates that need earlier series too,
 * and the run's final energy so far. Earlier series are read from the results file, so it makes no
 * difference which launch ran them. */
#include "base/log.h"
#include "output/pure/final_observables.h"
#include "output/pure/pure_series.h"
#include "output/summary/distortion_results.h"
#include "output/summary/estimate_record.h"
#include "output/summary/forces.h"
#include "output/summary/infinite_size.h"
#include "output/summary/population_bias.h"
#include "output/summary/profile.h"
#include "output/zero_timestep.h"

/* The arrays' means are over the same blocks as the energy's. */
static void summarise_arrays(const mc_output *output, const mc_summary *summary, mc_hdf5 *results)
{
    const mc_array_store *arrays = &output->current.arrays;
    if (arrays->count == 0 || results->failure[0]) return;
    const int count = summary->blocks - summary->analysis.left_out;
    const mc_block_range range = {.first_row = output->mark.scalars.rows - count,
                                  .first_block = summary->analysis.left_out,
                                  .count = count};
    const char *path = arrays->stat_path.text;
    const bool writes = mc_arrays_have_means_in_stat(arrays);
    mc_hdf5 stat =
        writes ? mc_atomic_file_open(path, MC_HDF5_UPDATE) : mc_hdf5_open(path, MC_HDF5_READ);
    mc_arrays_summarise(arrays, &stat, results, range);
    mc_infinite_size_of_series(output, summary, &stat, range, results);
    mc_error problem;
    const mc_status status =
        writes ? mc_atomic_file_commit(&stat, path, output->results.durability, &problem)
               : mc_hdf5_close(&stat, path, &problem);
    if (status != MC_OK) mc_hdf5_fail(results, "%s", problem.text);
}

static mc_path energy_group(const char *section)
{
    return mc_path_of("%s/results/LocalEnergy", section);
}

static void extrapolate_terms(const mc_output *output, const mc_summary *summary, mc_hdf5 *results,
                              const char *vmc_group, int64_t vmc_series)
{
    const mc_columns *columns = summary->columns;
    const mc_path own = mc_series_member(output, "results");
    mc_hdf5_set_text(results, own.text, "extrapolated_from", vmc_group);
    mc_log("  2 DMC - VMC, with series %lld:", (long long)vmc_series);
    for (int k = MC_COLUMN_POTENTIAL; k < columns->means; k++) {
        const mc_path source = mc_path_of("%s/results/%s", vmc_group, columns->names[k]);
        if (!mc_hdf5_holds(results, source.text)) continue;
        const mc_estimate dmc = summary->means[k], vmc = mc_estimate_load(results, source.text);
        const mc_estimate pure = {.mean = mc_extrapolated_mean(dmc.mean, vmc.mean),
                                  .error = mc_extrapolated_error(dmc.error, vmc.error)};
        const mc_path term = mc_path_of("%s/%s", own.text, columns->names[k]);
        mc_hdf5_set_real(results, term.text, "extrapolated_mean", pure.mean);
        mc_hdf5_set_real(results, term.text, "extrapolated_error", pure.error);
        if (k >= MC_FIRST_TERM_COLUMN && dmc.error_of_error != 0)
            mc_estimate_log(mc_path_of("  %s", columns->names[k]).text, &pure,
                            mc_column_symbol(columns, k));
    }
}

/* Each quantity takes the latest VMC section that has it. */
static void extrapolate_observables(const mc_output *output, const mc_summary *summary,
                                    mc_hdf5 *results)
{
    bool has_terms = false;
    for (int64_t series = output->mark.series; series >= output->current.plan.first_alike_series;
         series--) {
        int64_t parts = 0;
        while (mc_hdf5_holds(results, mc_series_group(series, parts).text)) parts++;
        while (parts-- > 0 && !results->failure[0]) {
            const mc_path group = mc_series_group(series, parts);
            if (!mc_hdf5_holds(results, energy_group(group.text).text) ||
                !mc_hdf5_text_is(results, group.text, "method", "vmc"))
                continue;
            if (!has_terms) extrapolate_terms(output, summary, results, group.text, series);
            has_terms = true;
            mc_arrays_extrapolate(&output->current.arrays, results, group.text);
        }
    }
}

static bool awaits_limit(const mc_series_output *current)
{
    return current->plan.extrapolation.count > 0 && !current->gave_limit;
}

static mc_path limit_group(int64_t series)
{
    return mc_path_of("%s/zero_timestep", mc_series_group(series, 0).text);
}

/* The series with the latest limit, unless a newer one is under way; else -1. */
static int64_t latest_limit(const mc_output *output, const mc_hdf5 *results)
{
    if (awaits_limit(&output->current)) return -1;
    for (int64_t series = output->mark.series; series >= output->plan.first_series; series--)
        if (mc_hdf5_holds(results, limit_group(series).text)) return series;
    return -1;
}

static void name_final_energy(const mc_output *output, mc_hdf5 *results, const char *section,
                              bool complete)
{
    const mc_series_plan *plan = &output->current.plan;
    const int64_t limit = latest_limit(output, results);
    const int64_t series = limit >= 0 ? limit : plan->series;
    const bool diffusion = limit >= 0 || plan->diffusion;
    const bool is_final = complete && plan->ends_job && !awaits_limit(&output->current);
    const mc_path source = limit >= 0 ? limit_group(limit) : energy_group(section);
    const mc_estimate energy = mc_estimate_load(results, source.text);
    const mc_estimate bias = mc_population_bias_load(results, source.text);
    const char *const group = "/energy";
    mc_hdf5_remove(results, group);
    mc_estimate_store(results, group, &energy, "hartree");
    mc_population_bias_store(results, group, &bias);
    mc_hdf5_set_text(results, group, "source", source.text);
    mc_hdf5_set_integer(results, group, "series", series);
    mc_hdf5_set_text(results, group, "method", diffusion ? "dmc" : "vmc");
    if (diffusion) mc_hdf5_set_real(results, group, "timestep", limit >= 0 ? 0 : plan->timestep);
    mc_hdf5_set_integer(results, group, "complete", is_final);
    mc_infinite_size_name_final(results, limit >= 0 ? source.text : section, is_final);
    if (!is_final || results->failure[0]) return;

    char origin[64] = "VMC";
    if (diffusion) snprintf(origin, sizeof origin, "DMC at time step %g", plan->timestep);
    mc_log("\nFinal energy: %s Ha (%s, series %lld%s)", mc_estimate_text_of(&energy, 0).text,
           limit >= 0 ? "DMC at zero time step" : origin, (long long)series,
           energy.reliable ? "" : "; see the warnings");
    mc_infinite_size_log(results);
}

static void warn_of_shortfalls(const mc_series_output *current, const mc_summary *summary)
{
    const mc_series_plan *plan = &current->plan;
    const mc_estimate *differences =
        summary->means + current->columns.means - current->columns.differences;
    double error = plan->distortions ? 0 : summary->means[MC_COLUMN_ENERGY].error;
    for (int k = 0; plan->distortions && k < plan->distortions->count; k++)
        error = fmax(error, differences[k].error);
    if (!plan->is_early_pass) mc_summary_warn_if_unreliable(summary, plan->series);
    if (plan->target_error > 0 && !plan->force_target.alone && !current->reached_target)
        mc_warn("series %d ran out of blocks (%d) before it was sure of its target_error of %.2g "
                "Ha; its error is %.2g Ha",
                plan->series, plan->blocks, plan->target_error, error);
    if (plan->extrapolation.count == 0)
        mc_population_bias_warn(mc_path_of("the energy of series %d", plan->series).text,
                                &summary->population_bias, error);
}

static void store_ending(const mc_output *output, mc_hdf5 *results, const char *group,
                         bool complete)
{
    const mc_series_output *current = &output->current;
    mc_hdf5_set_integer(results, group, "complete", complete);
    if (current->plan.target_error > 0)
        mc_hdf5_set_integer(results, mc_series_member(output, "results").text, "target_reached",
                            current->reached_target);
    if (current->reached_target)
        mc_hdf5_set_integer(results, group, "planned_blocks", output->mark.blocks);
}

mc_status mc_output_finish_series(mc_output *output, const double *profile, mc_error *err)
{
    if (!output) return MC_OK;
    MC_TRY(mc_series_close(output, err));
    const mc_series_output *current = &output->current;
    const mc_series_plan *plan = &current->plan;
    const int blocks = (int)output->mark.blocks;
    if (blocks == 0) return MC_OK;

    const mc_path group = mc_series_group(output->mark.series, output->mark.part);
    const bool complete = current->reached_target || blocks >= plan->blocks;
    mc_hdf5 draft = mc_results_edit(&output->results);
    mc_summary summary = mc_summary_compute(&draft, group.text, &current->columns, blocks, plan);
    if (draft.failure[0]) return mc_results_commit(&output->results, &draft, err);
    if (plan->diffusion) mc_population_bias_find(output, &summary);
    mc_summary_log(&summary, plan->series, plan->diffusion, complete);
    if (complete) warn_of_shortfalls(current, &summary);
    mc_summary_store(&summary, &draft, group.text);
    summarise_arrays(output, &summary, &draft);
    if (plan->diffusion) extrapolate_observables(output, &summary, &draft);
    mc_pure_of_series(output, &summary, complete, &draft);
    mc_series_log_multipoles(output, &draft);
    if (profile) {
        mc_profile_log(profile, current->sampling_seconds);
        mc_profile_store(profile, current->sampling_seconds, &draft, group.text);
    }
    store_ending(output, &draft, group.text, complete);
    mc_distortion_results_conclude(&draft, group.text);
    const bool forces_curve =
        mc_forces_of_series(output, &draft, summary.analysis.left_out, complete);
    output->current.gave_limit = mc_zero_timestep_report(output, &draft, complete, forces_curve);
    if (current->gave_limit)
        mc_infinite_size_of_limit(&draft, mc_series_member(output, "zero_timestep").text);
    if (current->gave_limit)
        mc_pure_of_limit(plan, &draft, mc_series_member(output, "zero_timestep").text);
    mc_forces_conclude(output, &draft, complete);
    name_final_energy(output, &draft, group.text, complete);
    mc_observables_name_final(output, &draft, complete && plan->ends_job && !awaits_limit(current));
    return mc_results_commit(&output->results, &draft, err);
}
