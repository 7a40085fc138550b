#include "output/summary/summary.h"

#include "base/log.h"
#include "output/progress.h"
#include "output/summary/estimate_record.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    mc_hdf5 *results;
    const char *group;
    const mc_summary *summary;
} block_source;

static void read_column(const block_source *source, int column, double *values)
{
    const mc_summary *summary = source->summary;
    const mc_path name = mc_path_of("%s/blocks/%s", source->group, summary->columns->names[column]);
    mc_hdf5_read_rows(source->results, name.text, H5T_NATIVE_DOUBLE, 0, summary->blocks, 1, values);
}

static double sum_of(const block_source *source, int trailing_column, double *scratch)
{
    read_column(source, source->summary->columns->means + trailing_column, scratch);
    double sum = 0;
    for (int b = 0; b < source->summary->blocks; b++) sum += scratch[b];
    return sum;
}

static double largest_of(const block_source *source, int trailing_column, double *scratch)
{
    read_column(source, source->summary->columns->means + trailing_column, scratch);
    double largest = 0;
    for (int b = 0; b < source->summary->blocks; b++) largest = fmax(largest, scratch[b]);
    return largest;
}

/* `scratch` holds four columns. */
static void analyse(const block_source *source, const mc_series_plan *plan, mc_summary *summary,
                    double *scratch)
{
    const int means = summary->columns->means, blocks = summary->blocks;
    double *values = scratch, *weights = values + blocks;
    double *energies = weights + blocks, *steps = energies + blocks;

    read_column(source, means + MC_COLUMN_WEIGHT, weights);
    read_column(source, MC_COLUMN_ENERGY, energies);
    read_column(source, MC_COLUMN_ENERGY_SQUARED, values);
    summary->walker_steps = sum_of(source, MC_COLUMN_WALKER_STEPS, steps);
    summary->analysis = mc_analyse_energy(
        (mc_energy_blocks){blocks, plan->warmup_blocks, energies, weights, steps, values,
                           (double)plan->steps, plan->diffusion ? plan->timestep : 0});
    const int first = summary->analysis.left_out, count = blocks - first;
    for (int k = 0; k < means; k++) {
        read_column(source, k, values);
        summary->means[k] = mc_reblock(values + first, weights + first, count);
    }
    read_column(source, means + MC_COLUMN_ACCEPTANCE, values);
    summary->acceptance = mc_reblock(values + first, NULL, count);
    summary->seconds = sum_of(source, MC_COLUMN_SECONDS, values);
    summary->drift = largest_of(source, MC_COLUMN_DRIFT, values);
    summary->stuck_walkers = largest_of(source, MC_COLUMN_STUCK, values);
}

mc_summary mc_summary_compute(mc_hdf5 *results, const char *group, const mc_columns *columns,
                              int blocks, const mc_series_plan *plan)
{
    mc_summary summary = {.columns = columns, .blocks = blocks, .population_bias = {.mean = NAN}};
    double *scratch = calloc((size_t)blocks, 4 * sizeof *scratch);
    if (scratch)
        analyse(&(block_source){results, group, &summary}, plan, &summary, scratch);
    else
        mc_hdf5_fail(results, "no memory to analyse %d blocks", blocks);
    free(scratch);
    return summary;
}

static bool is_trusted(const mc_summary *summary)
{
    return summary->analysis.settled && summary->means[MC_COLUMN_ENERGY].reliable;
}

/* In 1 / (hartree^2 second). */
static double efficiency_of(const mc_summary *summary)
{
    return 1 / (pow(summary->means[MC_COLUMN_ENERGY].error, 2) * summary->seconds);
}

void mc_summary_warn_if_unreliable(const mc_summary *summary, int series)
{
    const int used = summary->blocks - summary->analysis.left_out;
    if (summary->analysis.lingers)
        mc_warn("in series %d a few walkers linger where the wave function is poor, so its energy "
                "may be too high by several errors; improve its tails, as with diffuse functions",
                series);
    if (!summary->analysis.past_warmup)
        mc_warn("series %d ended within its warm-up, so its energy may be biased; run more blocks",
                series);
    else if (!summary->analysis.settled)
        mc_warn("the energy of series %d drifted for over a quarter of its blocks, so it may be "
                "biased; run more blocks, or a longer warm-up",
                series);
    else if (!summary->means[MC_COLUMN_ENERGY].reliable)
        mc_warn("series %d is too short (%d block%s) for its error bar to be trusted; run more "
                "blocks",
                series, used, used > 1 ? "s" : "");
}

static void log_heading(const mc_summary *summary, int series, bool diffusion)
{
    const int warmup = summary->analysis.left_out - summary->analysis.equilibration;
    char left_out[96] = "";
    if (warmup && summary->analysis.equilibration)
        snprintf(left_out, sizeof left_out,
                 ", the first %d left out (%d as warm-up, %d to equilibrate)",
                 summary->analysis.left_out, warmup, summary->analysis.equilibration);
    else if (summary->analysis.left_out)
        snprintf(left_out, sizeof left_out, ", the first %d left out %s",
                 summary->analysis.left_out, warmup ? "as warm-up" : "to equilibrate");
    mc_log("Series %d (%s): %d block%s in %s%s", series, diffusion ? "DMC" : "VMC", summary->blocks,
           summary->blocks > 1 ? "s" : "", mc_duration_of(summary->seconds).text, left_out);
}

static void log_statistics(const mc_summary *summary)
{
    const mc_estimate *energy = &summary->means[MC_COLUMN_ENERGY];
    if (!isnan(summary->population_bias.mean))
        mc_estimate_log("Population bias", &summary->population_bias, "Ha, not subtracted");
    if (!(energy->error_of_error > 0)) return; /* one block, or a constant energy */
    mc_interval_log(energy);
    mc_log("  %-16s %16.1e Ha (%.0f%%)", "Error's error", energy->error_of_error,
           100 * energy->error_of_error / energy->error);
    mc_log("  %-16s %16.1f blocks; %.3g steps of a walker", "Correlation time",
           energy->correlation_time, summary->analysis.correlation_steps);
    if (summary->seconds > 0)
        mc_log("  %-16s %16.2e / (Ha^2 s)", "Efficiency", efficiency_of(summary));
}

void mc_summary_log(const mc_summary *summary, int series, bool diffusion, bool complete)
{
    const mc_columns *columns = summary->columns;
    log_heading(summary, series, diffusion);
    mc_estimate_log("Energy", &summary->means[MC_COLUMN_ENERGY], "Ha");
    mc_estimate_log("Variance", &summary->analysis.variance, "Ha^2");
    for (int k = MC_FIRST_TERM_COLUMN; k < columns->means - columns->differences; k++)
        mc_estimate_log(columns->names[k], &summary->means[k], mc_column_symbol(columns, k));
    log_statistics(summary);
    mc_log("  %-16s %16.4f", "Acceptance", summary->acceptance.mean);
    mc_log("  %-16s %16.1e at most", "Inverse's drift", summary->drift);
    if (summary->stuck_walkers > 0)
        mc_log("  %-16s %16.0f at most", "Stuck walkers", summary->stuck_walkers);
    if (summary->seconds > 0)
        mc_log("  %-16s %16.*f walker-steps a second", "Speed",
               summary->walker_steps < 100 * summary->seconds ? 2 : 0,
               summary->walker_steps / summary->seconds);
    if (!complete && !is_trusted(summary)) /* a warning would outlive the resumption */
        mc_log("  This series is unfinished, and too short so far for these figures to be trusted");
}

static void store_estimate(const block_source *source, const char *name,
                           const mc_estimate *estimate, const char *unit)
{
    mc_hdf5 *results = source->results;
    const mc_path path = mc_path_of("%s/%s", source->group, name);
    mc_estimate judged = *estimate;
    judged.reliable &= source->summary->analysis.settled && !source->summary->analysis.lingers;
    mc_estimate_store(results, path.text, &judged, unit);
    mc_hdf5_set_real(results, path.text, "correlation_time", estimate->correlation_time);
    mc_hdf5_set_integer(results, path.text, "bin_size", estimate->bin_size);
}

void mc_summary_store(const mc_summary *summary, mc_hdf5 *results, const char *group)
{
    const mc_columns *columns = summary->columns;
    const mc_path path = mc_path_of("%s/results", group);
    const block_source target = {results, path.text, summary};
    for (int k = 0; k < columns->means; k++)
        store_estimate(&target, columns->names[k], &summary->means[k], columns->units[k]);
    store_estimate(&target, "Variance", &summary->analysis.variance, "hartree^2");
    store_estimate(&target, "AcceptRatio", &summary->acceptance, "1");
    mc_hdf5_set_integer(results, path.text, "blocks_left_out", summary->analysis.left_out);
    mc_hdf5_set_integer(results, path.text, "equilibration_blocks",
                        summary->analysis.equilibration);
    mc_hdf5_set_integer(results, path.text, "settled", summary->analysis.settled);
    mc_hdf5_set_integer(results, path.text, "lingers", summary->analysis.lingers);
    mc_hdf5_set_real(results, path.text, "efficiency", efficiency_of(summary));
    mc_hdf5_set_real(results, path.text, "seconds", summary->seconds);
    mc_hdf5_set_integer(results, path.text, "walker_steps", llround(summary->walker_steps));
    mc_hdf5_set_real(results, path.text, "max_inverse_drift", summary->drift);
    mc_hdf5_set_integer(results, path.text, "max_stuck_walkers", llround(summary->stuck_walkers));

    const mc_path energy = mc_path_of("%s/%s", path.text, columns->names[MC_COLUMN_ENERGY]);
    mc_population_bias_store(results, energy.text, &summary->population_bias);
    if (summary->population_window > 0)
        mc_hdf5_set_integer(results, energy.text, "population_bias_window",
                            summary->population_window);
}
