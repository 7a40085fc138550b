/* The files of one series. The text tables get each block at once. The HDF5 files are replaced as a
 * whole, which takes milliseconds, so very short blocks wait and go in together. */
#include "base/clock.h"
#include "base/context.h"
#include "base/hdf5_verify.h"
#include "output/pure/pure_record.h"
#include "output/state.h"
#include "output/summary/infinite_size.h"
#include "output/target.h"

#include <math.h>
#include <sys/stat.h>

enum { LARGEST_PIECE = 512 }; /* rows in a chunk of an HDF5 dataset */

/* The share of the time that may go to the HDF5 files, and a larger one for when they lag. */
static const double usual_share = 0.01, lagging_share = 0.05, lag_seconds = 1;

static const char *const step_names[] = {"LocalEnergy",  "Variance",       "Weight",
                                         "NumOfWalkers", "AvgSentWalkers", "TrialEnergy",
                                         "DiffEff",      "LivingFraction"};
enum { STEP_COLUMNS = sizeof step_names / sizeof step_names[0] };

mc_path mc_series_group(int64_t series, int64_t part)
{
    return part ? mc_path_of("/series/s%03d.%d", (int)series, (int)part)
                : mc_path_of("/series/s%03d", (int)series);
}

mc_path mc_series_member(const mc_output *output, const char *name)
{
    return mc_path_of("%s/%s", mc_series_group(output->mark.series, output->mark.part).text, name);
}

static mc_path blocks_name(const mc_output *output, int column)
{
    return mc_series_member(output,
                            mc_path_of("blocks/%s", output->current.columns.names[column]).text);
}

static mc_path rollback_name(const mc_output *output, int64_t number)
{
    return mc_series_member(output, mc_path_of("rollbacks/%d", (int)number).text);
}

static mc_path stat_name(const mc_output *output, int column)
{
    return mc_path_of("/%s/value", output->current.columns.sources[column].stat_name);
}

mc_path mc_series_file(const mc_output *output, mc_file_kind kind)
{
    return mc_paths_file(&output->paths, kind, (int)output->mark.series);
}

/* Makes a dataset that has `rows` rows so far, or cuts it back to them. */
static void prepare_dataset(const mc_output *output, mc_hdf5 *draft, const char *name, int rank,
                            int64_t rows)
{
    const hsize_t piece = (hsize_t)fmin(fmax(output->current.plan.blocks, 16), LARGEST_PIECE);
    if (rows == 0)
        mc_hdf5_make_growing(draft, name, H5T_NATIVE_DOUBLE, (mc_hdf5_shape){rank, {piece, 1}});
    else if (mc_hdf5_shape_of(draft, name).extent[0] >= (hsize_t)rows)
        mc_hdf5_resize(draft, name, rows);
    else
        mc_hdf5_fail(draft, "%s lacks some of the run's %lld blocks", name, (long long)rows);
}

static mc_status prepare_stat(mc_output *output, mc_error *err)
{
    const int64_t rows = output->mark.scalars.rows;
    const mc_path path = mc_series_file(output, MC_FILE_STAT);
    mc_hdf5 draft = mc_atomic_file_open(path.text, rows ? MC_HDF5_UPDATE : MC_HDF5_CREATE);
    for (int k = 0; k < output->current.columns.means; k++)
        prepare_dataset(output, &draft, stat_name(output, k).text, 2, rows);
    mc_arrays_prepare_stat(&output->current.arrays, &draft, rows, output->mark.blocks);
    mc_projection_store_prepare(&output->current.projections, &draft, output->mark.blocks);
    return mc_atomic_file_commit(&draft, path.text, output->results.durability, err);
}

/* The series after this one that have checkpoints of their own will go on from those. */
static int last_series_to_keep(const mc_output *output)
{
    for (int series = (int)output->mark.series;; series++) {
        const mc_path path = mc_paths_file(&output->paths, MC_FILE_SERIES_CHECKPOINT, series + 1);
        mc_hdf5 file = mc_hdf5_open(path.text, MC_HDF5_READ);
        const bool own = mc_hdf5_get_integer(&file, "/", "run_id") == output->results.run_id;
        if (mc_hdf5_close(&file, path.text, &(mc_error){0}) != MC_OK || !own) return series;
    }
}

/* A killed run may have gone on past its checkpoint. All of that will be done again. */
static void forget_later_work(const mc_output *output, mc_hdf5 *draft)
{
    const mc_output_mark *mark = &output->mark;
    mc_hdf5_remove(draft, mc_series_member(output, "results").text);
    mc_hdf5_remove(draft, mc_series_member(output, "profile").text);
    if (mc_hdf5_has_attribute(draft, "/forces", "series") &&
        mc_hdf5_get_integer(draft, "/forces", "series") >= mark->series &&
        output->current.forces.stored)
        mc_hdf5_remove(draft, "/forces");
    mc_hdf5_remove(draft, mc_series_member(output, "forces").text);
    mc_hdf5_remove(draft, mc_series_member(output, "zero_timestep").text);
    mc_hdf5_remove(draft, mc_series_member(output, MC_INFINITE_SIZE).text);
    mc_hdf5_remove(draft, "/" MC_PURE);
    mc_hdf5_remove(draft, "/observables");
    mc_hdf5_remove(draft, mc_series_member(output, MC_PURE).text);
    mc_hdf5_remove(draft, "/energy");
    mc_hdf5_remove(draft, "/" MC_INFINITE_SIZE);
    for (int64_t k = mark->rollbacks; mc_hdf5_holds(draft, rollback_name(output, k).text); k++)
        mc_hdf5_remove(draft, rollback_name(output, k).text);
    const int kept = last_series_to_keep(output);
    for (int64_t series = mark->series; series <= output->plan.last_series; series++) {
        int64_t part = series > kept ? 0 : 1;
        if (series == mark->series) part = mark->part + 1;
        for (; mc_hdf5_holds(draft, mc_series_group(series, part).text); part++)
            mc_hdf5_remove(draft, mc_series_group(series, part).text);
    }
}

static mc_status prepare_results(mc_output *output, const mc_series_plan *series, mc_error *err)
{
    const mc_columns *columns = &output->current.columns;
    const mc_fact facts[] = {mc_fact_integer("series", series->series),
                             mc_fact_text("method", series->diffusion ? "dmc" : "vmc"),
                             mc_fact_integer("planned_blocks", series->blocks),
                             mc_fact_integer("warmup_blocks", series->warmup_blocks),
                             mc_fact_integer("complete", false),
                             mc_fact_integer("rollbacks", output->mark.rollbacks),
                             mc_fact_integer("launch", output->results.launch)};
    mc_hdf5 draft = mc_results_edit(&output->results);
    if (series->resumed) forget_later_work(output, &draft);
    mc_results_store_facts(&draft, mc_series_group(output->mark.series, output->mark.part).text,
                           facts, sizeof facts / sizeof facts[0]);
    mc_results_store_facts(&draft, mc_series_member(output, "settings").text, series->settings,
                           series->setting_count);
    for (int k = 0; k < columns->count; k++) {
        const mc_path name = blocks_name(output, k);
        prepare_dataset(output, &draft, name.text, 1, output->mark.blocks);
        mc_hdf5_set_text(&draft, name.text, "units", columns->units[k]);
    }
    mc_arrays_prepare_results(&output->current.arrays, &draft, output->mark.blocks);
    return mc_results_commit(&output->results, &draft, err);
}

static mc_status move_mark(mc_output *output, const mc_series_plan *series, mc_error *err)
{
    mc_output_mark *mark = &output->mark;
    if (series->resumed) {
        if (series->series != mark->series)
            return mc_fail(err, MC_BAD_INPUT, "the checkpoint is of series %lld, not of series %d",
                           (long long)mark->series, series->series);
        return mc_paths_clear_after(&output->paths, &output->plan, last_series_to_keep(output),
                                    err);
    }
    if (series->series == mark->series)
        *mark = (mc_output_mark){.series = mark->series,
                                 .part = mark->part + 1,
                                 .scalars = mark->scalars,
                                 .steps = mark->steps};
    else
        *mark = (mc_output_mark){.series = series->series};
    return MC_OK;
}

/* A series keeps the columns that it began with. The version that began it may have skipped some
 * terms outside the energy. */
static mc_status choose_columns(mc_output *output, const mc_series_plan *series, mc_error *err)
{
    mc_columns *columns = &output->current.columns;
    MC_TRY(mc_columns_list(series->hamiltonian, series->measurements, series->distortions, columns,
                           err));
    if (output->mark.scalars.rows == 0) return MC_OK;
    const mc_path path = mc_series_file(output, MC_FILE_STAT);
    mc_hdf5 stat = mc_hdf5_open(path.text, MC_HDF5_READ);
    for (int k = columns->means - columns->differences - 1; k >= MC_FIRST_TERM_COLUMN; k--) {
        const mc_column *term = columns->sources[k].term;
        if (!(term && term->physical) && !mc_hdf5_holds(&stat, stat_name(output, k).text))
            mc_columns_remove(columns, k);
    }
    return mc_hdf5_close(&stat, path.text, err);
}

mc_status mc_output_begin_series(mc_output *output, const mc_series_plan *series, mc_error *err)
{
    if (!output) return MC_OK;
    mc_series_output *current = &output->current;
    MC_TRY(mc_results_check_owner(&output->results, err));
    MC_TRY(move_mark(output, series, err));
    MC_TRY(choose_columns(output, series, err));
    mc_arrays_release(&current->arrays);
    mc_force_store_release(&current->forces);
    MC_TRY(mc_arrays_open(
        &current->arrays, series->measurements, mc_series_file(output, MC_FILE_STAT).text,
        mc_series_group(output->mark.series, output->mark.part).text, series->blocks, err));
    mc_projection_store_release(&current->projections);
    MC_TRY(mc_projection_store_open(&current->projections, series->pure,
                                    mc_series_file(output, MC_FILE_STAT).text, output->mark.part,
                                    MC_WAITING_BLOCKS, err));
    current->is_open = true;
    current->plan = *series;
    current->plan.settings = NULL;
    current->latest_energy = NAN;
    current->sampling_seconds = 0;

    MC_TRY(mc_table_open(&current->scalars, mc_series_file(output, MC_FILE_SCALARS).text,
                         MC_TABLE_OF_BLOCKS, current->columns.names,
                         current->columns.means + MC_COLUMN_WALKER_STEPS, output->mark.scalars,
                         err));
    if (series->diffusion)
        MC_TRY(mc_table_open(&current->steps, mc_series_file(output, MC_FILE_STEPS).text,
                             MC_TABLE_OF_STEPS, step_names, STEP_COLUMNS, output->mark.steps, err));
    MC_TRY(prepare_stat(output, err));
    MC_TRY(mc_force_store_open(&current->forces, &current->arrays, output->mark.scalars.rows,
                               output->mark.blocks, err));
    MC_TRY(prepare_results(output, series, err));
    current->progress = mc_progress_start((int)output->mark.blocks, series->blocks);
    return mc_target_begin(output, err);
}

mc_status mc_output_write_step(mc_output *output, const mc_step_row *step, mc_error *err)
{
    if (!output) return MC_OK;
    const double values[STEP_COLUMNS] = {step->energy,
                                         step->variance,
                                         step->weight,
                                         step->walkers,
                                         step->sent_walkers,
                                         step->trial_energy,
                                         step->diffusion_efficiency,
                                         step->living_fraction};
    return mc_table_add_row(&output->current.steps, values, err);
}

/* Puts one column of the waiting blocks at the end of a dataset, which then has `rows` rows. */
static void append(const mc_series_output *current, int column, mc_hdf5 *draft, const char *name,
                   int64_t rows)
{
    mc_hdf5_resize(draft, name, rows);
    mc_hdf5_write_rows(draft, name, H5T_NATIVE_DOUBLE, rows - current->waiting, current->waiting, 1,
                       current->waiting_values[column]);
}

/* Into the drafts of the results and of stat.h5, which stay open. */
static mc_status store_waiting_blocks(mc_output *output, mc_error *err)
{
    mc_series_output *current = &output->current;
    if (current->waiting == 0) return MC_OK;
    mc_hdf5 results = mc_results_edit(&output->results);
    for (int k = 0; k < current->columns.count; k++)
        append(current, k, &results, blocks_name(output, k).text, output->mark.blocks);
    mc_arrays_append(&current->arrays, MC_TO_RESULTS, &results, current->waiting,
                     output->mark.blocks);
    MC_TRY(mc_results_hold(&output->results, &results, err));

    const mc_path path = mc_series_file(output, MC_FILE_STAT);
    mc_hdf5 stat = mc_held_draft_take(&current->stat, path.text);
    for (int k = 0; k < current->columns.means; k++)
        append(current, k, &stat, stat_name(output, k).text, output->mark.scalars.rows);
    mc_arrays_append(&current->arrays, MC_TO_STAT, &stat, current->waiting,
                     output->mark.scalars.rows);
    mc_projection_store_append(&current->projections, &stat, current->waiting, output->mark.blocks);
    current->waiting = 0;
    return mc_held_draft_keep(&current->stat, &stat, path.text, err);
}

static mc_status publish_stat(mc_output *output, mc_error *err)
{
    if (!output->current.stat.exists) return MC_OK;
    MC_TRY(mc_results_check_owner(&output->results, err));
    const mc_path path = mc_series_file(output, MC_FILE_STAT);
    mc_hdf5 stat = mc_held_draft_take(&output->current.stat, path.text);
    return mc_atomic_file_commit(&stat, path.text, output->results.durability, err);
}

static mc_status publish_blocks(mc_output *output, mc_error *err)
{
    MC_TRY(store_waiting_blocks(output, err));
    MC_TRY(publish_stat(output, err));
    output->unpublished_seconds = 0;
    return mc_output_publish(output, err);
}

mc_status mc_output_write_block(mc_output *output, const mc_block_row *block, mc_error *err)
{
    if (!output) return MC_OK;
    mc_series_output *current = &output->current;
    if (current->waiting == MC_WAITING_BLOCKS) MC_TRY(store_waiting_blocks(output, err));
    MC_TRY(mc_arrays_keep(&current->arrays, current->waiting, block->arrays, err));
    MC_TRY(mc_projection_store_keep(&current->projections, current->waiting,
                                    block->projection_weights, block->projections, err));
    MC_TRY(mc_force_store_add(&current->forces, block->arrays, err));
    double values[MC_MAX_COLUMNS];
    mc_columns_fill(&current->columns, block, values);
    /* Whoever sees the block in scalar.dat finds its steps in dmc.dat. */
    MC_TRY(mc_table_flush(&current->steps, err));
    MC_TRY(mc_table_add_row(&current->scalars, values, err));
    MC_TRY(mc_table_flush(&current->scalars, err));
    output->mark.blocks++;
    output->mark.scalars = current->scalars.size;
    if (current->plan.diffusion) output->mark.steps = current->steps.size;

    for (int k = 0; k < current->columns.count; k++)
        current->waiting_values[k][current->waiting] = values[k];
    current->waiting++;
    current->sampling_seconds += block->seconds;
    current->latest_energy = block->energy;
    output->sampling_seconds += block->seconds;
    output->unpublished_seconds += block->seconds;
    const double share = output->unpublished_seconds < lag_seconds ? usual_share : lagging_share;
    if (output->storing_seconds <= share * output->sampling_seconds) {
        const double start = mc_seconds();
        MC_TRY(publish_blocks(output, err));
        output->storing_seconds += mc_seconds() - start;
    }
    MC_TRY(mc_target_update(output, err));
    mc_output_show_progress(output, 0);
    return MC_OK;
}

void mc_output_show_progress(mc_output *output, double fraction)
{
    if (!output) return;
    mc_series_output *current = &output->current;
    const double done = (double)output->mark.blocks + fraction;
    mc_progress_show(&current->progress, done, current->latest_energy);
    mc_report_progress(current->plan.series, done, current->progress.blocks,
                       current->latest_energy);
}

mc_status mc_output_record_rollback(mc_output *output, const char *cause, const double *positions,
                                    int electrons, mc_error *err)
{
    if (!output) return MC_OK;
    const mc_path group = rollback_name(output, output->mark.rollbacks++);
    mc_hdf5 draft = mc_results_edit(&output->results);
    mc_hdf5_make_group(&draft, group.text);
    mc_hdf5_set_integer(&draft, group.text, "block", output->mark.blocks);
    mc_hdf5_set_text(&draft, group.text, "cause", cause);
    if (positions) {
        const mc_path walker = mc_path_of("%s/walker", group.text);
        mc_hdf5_write(&draft, walker.text, H5T_NATIVE_DOUBLE,
                      (mc_hdf5_shape){2, {(hsize_t)electrons, 3}}, positions);
        mc_hdf5_set_text(&draft, walker.text, "units", "bohr");
    }
    mc_hdf5_set_integer(&draft, mc_series_member(output, ".").text, "rollbacks",
                        output->mark.rollbacks);
    return mc_results_commit(&output->results, &draft, err);
}

static mc_status sync_tables(mc_series_output *current, mc_error *err)
{
    MC_TRY(mc_table_sync(&current->steps, err));
    return mc_table_sync(&current->scalars, err);
}

mc_status mc_series_sync(mc_output *output, mc_error *err)
{
    output->results.durability = MC_SURVIVE_CRASH;
    MC_TRY(sync_tables(&output->current, err));
    MC_TRY(publish_blocks(output, err));
    MC_TRY(mc_sync_file(mc_series_file(output, MC_FILE_STAT).text, err));
    MC_TRY(mc_sync_file(output->results.path.text, err));
    return mc_sync_name(output->results.path.text, err);
}

static mc_status check_table(const mc_output *output, mc_file_kind kind, mc_table_size size,
                             mc_error *err)
{
    const mc_path path = mc_series_file(output, kind);
    struct stat found;
    if (size.bytes == 0 || (stat(path.text, &found) == 0 && found.st_size >= size.bytes))
        return MC_OK;
    return mc_fail(err, MC_IO_FAILED,
                   "%s is missing or has been cut short; expected the %lld rows that the run has "
                   "written",
                   path.text, (long long)size.rows);
}

mc_status mc_series_check_files(const mc_output *output, mc_error *err)
{
    const mc_output_mark *mark = &output->mark;
    mc_error cause;
    mc_status status = check_table(output, MC_FILE_SCALARS, mark->scalars, &cause);
    if (status == MC_OK) status = check_table(output, MC_FILE_STEPS, mark->steps, &cause);
    if (status == MC_OK && mark->scalars.rows > 0)
        status = mc_hdf5_verify(mc_series_file(output, MC_FILE_STAT).text, &cause);
    if (status == MC_OK) return MC_OK;
    return mc_fail(err, MC_BAD_INPUT,
                   "cannot resume: %s. Restore a copy, or start afresh without --resume",
                   cause.text);
}

/* A later checkpoint puts only its own series' tables on the disk, so these go there now. */
mc_status mc_series_close(mc_output *output, mc_error *err)
{
    mc_series_output *current = &output->current;
    if (!current->is_open) return MC_OK;
    current->is_open = false;
    mc_progress_clear();
    const mc_status syncing = sync_tables(current, err);
    const mc_status steps = mc_table_close(&current->steps, err);
    MC_TRY(mc_table_close(&current->scalars, err));
    MC_TRY(syncing);
    MC_TRY(steps);
    MC_TRY(store_waiting_blocks(output, err));
    return publish_stat(output, err);
}
