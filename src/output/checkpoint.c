#include "output/checkpoint.h"

#include "output/seal.h"
#include "output/state.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct mc_checkpoint {
    mc_path path;
    mc_hdf5 file;
    mc_checkpoint_facts facts;
    const mc_output *writer; /* NULL when reading */
    int64_t appended;        /* walkers, when writing */
    char *fingerprint;
    int64_t run_id;
    mc_output_mark mark;
};

static const struct {
    const char *name;
    size_t offset;
} mark_fields[] = {{"series", offsetof(mc_output_mark, series)},
                   {"part", offsetof(mc_output_mark, part)},
                   {"blocks", offsetof(mc_output_mark, blocks)},
                   {"rollbacks", offsetof(mc_output_mark, rollbacks)},
                   {"scalar_rows", offsetof(mc_output_mark, scalars.rows)},
                   {"scalar_bytes", offsetof(mc_output_mark, scalars.bytes)},
                   {"step_rows", offsetof(mc_output_mark, steps.rows)},
                   {"step_bytes", offsetof(mc_output_mark, steps.bytes)}};
enum { MARK_FIELDS = sizeof mark_fields / sizeof mark_fields[0] };

static int64_t *mark_field(mc_output_mark *mark, int k)
{
    return (int64_t *)((char *)mark + mark_fields[k].offset);
}

enum { WALKER_FIELDS = 5 };
static const char spins_name[] = "/walkers/spins"; /* only a run with spinors has them */
static const char histories_name[] = "/walkers/histories";

typedef struct {
    struct {
        const char *name;
        hid_t type;
        int64_t width;
        void *values;
    } field[WALKER_FIELDS];
} walker_fields;

static walker_fields fields_of(const mc_checkpoint *checkpoint, const mc_walker_chunk *chunk)
{
    const int64_t coordinates = 3 * (int64_t)checkpoint->facts.electrons;
    return (walker_fields){
        {{"/walkers/positions", H5T_NATIVE_DOUBLE, coordinates, chunk->positions},
         {"/walkers/weights", H5T_NATIVE_DOUBLE, 1, chunk->weights},
         {"/walkers/ids", H5T_NATIVE_UINT64, 1, chunk->ids},
         {"/walkers/energies", H5T_NATIVE_DOUBLE, 1, chunk->energies},
         {"/walkers/ages", H5T_NATIVE_INT, 1, chunk->ages}}};
}

static hid_t native(mc_stored_type type)
{
    if (type == MC_STORED_DOUBLE) return H5T_NATIVE_DOUBLE;
    return type == MC_STORED_INT64 ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;
}

static mc_path state_name(const char *name)
{
    return mc_path_of("/state/%s", name);
}

static mc_checkpoint *allocate(mc_path path)
{
    mc_checkpoint *checkpoint = calloc(1, sizeof *checkpoint);
    if (checkpoint) checkpoint->path = path;
    return checkpoint;
}

static void write_header(mc_checkpoint *checkpoint, mc_output *output)
{
    mc_hdf5 *file = &checkpoint->file;
    mc_hdf5_set_text(file, "/", "format", "mcrun checkpoint");
    mc_hdf5_set_integer(file, "/", "format_version", MC_CHECKPOINT_VERSION);
    mc_hdf5_set_integer(file, "/", "run_id", output->results.run_id);
    mc_hdf5_set_integer(file, "/", "edition", output->plan.edition);
    mc_hdf5_write(file, "/seed", H5T_NATIVE_UINT64, (mc_hdf5_shape){0}, &output->plan.seed);
    mc_hdf5_write_text(file, "/fingerprint", output->fingerprint, strlen(output->fingerprint));
    mc_results_save_copy(&output->results, file);
    mc_hdf5_make_group(file, "/outputs");
    for (int k = 0; k < MARK_FIELDS; k++)
        mc_hdf5_set_integer(file, "/outputs", mark_fields[k].name, *mark_field(&output->mark, k));

    const mc_checkpoint_facts *facts = &checkpoint->facts;
    const walker_fields all = fields_of(checkpoint, &(mc_walker_chunk){0});
    for (int k = 0; k < WALKER_FIELDS; k++) {
        const mc_hdf5_shape shape = {all.field[k].width > 1 ? 3 : 1,
                                     {(hsize_t)facts->walkers, (hsize_t)facts->electrons, 3}};
        mc_hdf5_write(file, all.field[k].name, all.field[k].type, shape, NULL);
    }
}

mc_status mc_checkpoint_begin(mc_output *output, int64_t walkers, int electrons,
                              mc_checkpoint **checkpoint, mc_error *err)
{
    *checkpoint = NULL;
    if (!output) return MC_OK;
    MC_TRY(mc_results_check_owner(&output->results, err));
    MC_TRY(mc_series_sync(output, err));
    *checkpoint = allocate(mc_paths_file(&output->paths, MC_FILE_CHECKPOINT, 0));
    if (!*checkpoint) return mc_fail(err, MC_NO_MEMORY, "no memory to write a checkpoint");
    (*checkpoint)->writer = output;
    (*checkpoint)->facts = (mc_checkpoint_facts){.walkers = walkers, .electrons = electrons};
    (*checkpoint)->file =
        mc_atomic_file_open((*checkpoint)->path.text, MC_HDF5_CREATE_WITH_USER_BLOCK);
    write_header(*checkpoint, output);
    return MC_OK;
}

void mc_checkpoint_put(mc_checkpoint *checkpoint, const char *name, mc_stored_type type,
                       int64_t count, const void *values)
{
    if (!checkpoint) return;
    mc_hdf5_write(&checkpoint->file, state_name(name).text, native(type),
                  (mc_hdf5_shape){1, {(hsize_t)count}}, values);
}

void mc_checkpoint_put_text(mc_checkpoint *checkpoint, const char *name, const char *text)
{
    if (!checkpoint) return;
    mc_hdf5_write_text(&checkpoint->file, state_name(name).text, text, strlen(text));
}

static void append_histories(mc_checkpoint *checkpoint, const mc_walker_chunk *chunk)
{
    const mc_hdf5_shape shape = {2, {(hsize_t)checkpoint->facts.walkers, chunk->history_words}};
    if (checkpoint->appended == 0)
        mc_hdf5_write(&checkpoint->file, histories_name, H5T_NATIVE_UINT64, shape, NULL);
    mc_hdf5_write_rows(&checkpoint->file, histories_name, H5T_NATIVE_UINT64, checkpoint->appended,
                       chunk->count, (int64_t)chunk->history_words, chunk->histories);
}

void mc_checkpoint_append_walkers(mc_checkpoint *checkpoint, const mc_walker_chunk *chunk)
{
    if (!checkpoint) return;
    const walker_fields all = fields_of(checkpoint, chunk);
    for (int k = 0; k < WALKER_FIELDS; k++)
        mc_hdf5_write_rows(&checkpoint->file, all.field[k].name, all.field[k].type,
                           checkpoint->appended, chunk->count, all.field[k].width,
                           all.field[k].values);
    mc_chunk_write_spins(chunk, &checkpoint->file, spins_name, checkpoint->appended,
                         checkpoint->facts.walkers, checkpoint->facts.electrons);
    if (chunk->history_words) append_histories(checkpoint, chunk);
    checkpoint->appended += chunk->count;
}

mc_status mc_checkpoint_commit(mc_checkpoint *checkpoint, mc_error *err)
{
    if (!checkpoint) return MC_OK;
    const char *path = checkpoint->path.text;
    if (checkpoint->appended != checkpoint->facts.walkers)
        mc_hdf5_fail(&checkpoint->file, "only %lld of its %lld walkers came",
                     (long long)checkpoint->appended, (long long)checkpoint->facts.walkers);
    mc_status status = mc_atomic_file_close(&checkpoint->file, path, err);
    if (status == MC_OK) status = mc_seal_draft(path, "checkpoint", err);
    const mc_output *output = checkpoint->writer;
    if (status == MC_OK) status = mc_results_check_owner(&output->results, err);
    if (status == MC_OK) status = mc_atomic_file_publish(path, MC_SURVIVE_CRASH, err);
    if (status == MC_OK && output->current.plan.extrapolation.count > 0)
        status = mc_copy_file(path, mc_series_file(output, MC_FILE_SERIES_CHECKPOINT).text, err);
    if (status == MC_OK) status = mc_sync_name(path, err);
    mc_checkpoint_close(checkpoint);
    return status;
}

static mc_status verify_seal(const char *path, mc_error *err)
{
    bool intact;
    MC_TRY(mc_seal_check(path, "checkpoint", &intact, err));
    if (intact) return MC_OK;
    return mc_fail(err, MC_BAD_INPUT,
                   "%s: cannot resume, because the checkpoint is damaged: its checksum does not "
                   "match. Restore a copy, or start afresh without --resume",
                   path);
}

static void read_header(mc_checkpoint *checkpoint)
{
    mc_hdf5 *file = &checkpoint->file;
    const int64_t version = mc_hdf5_get_integer(file, "/", "format_version");
    if (version < 1 || version > MC_CHECKPOINT_VERSION)
        mc_hdf5_fail(file, "its format is version %lld; this mcrun reads up to version %d",
                     (long long)version, MC_CHECKPOINT_VERSION);
    checkpoint->run_id = mc_hdf5_get_integer(file, "/", "run_id");
    checkpoint->fingerprint = mc_hdf5_read_text(file, "/fingerprint");
    mc_output_mark *mark = &checkpoint->mark;
    bool sane = true;
    for (int k = 0; k < MARK_FIELDS; k++) {
        *mark_field(mark, k) = mc_hdf5_get_integer(file, "/outputs", mark_fields[k].name);
        sane &= *mark_field(mark, k) >= 0;
    }
    const mc_hdf5_shape shape = mc_hdf5_shape_of(file, "/walkers/positions");
    sane &= (mark->series | mark->part | mark->blocks | mark->rollbacks) <= INT_MAX;
    sane &= shape.rank == 3 && (shape.extent[0] | shape.extent[1]) <= INT_MAX;
    const hsize_t history_words =
        mc_hdf5_holds(file, histories_name) ? mc_hdf5_shape_of(file, histories_name).extent[1] : 0;
    sane &= history_words <= INT_MAX;
    if (!sane) mc_hdf5_fail(file, "its counts are out of range");
    checkpoint->facts = (mc_checkpoint_facts){.walkers = (int64_t)shape.extent[0],
                                              .electrons = (int)shape.extent[1],
                                              .history_bytes = history_words * sizeof(uint64_t),
                                              .edition = mc_stored_edition(file),
                                              .series = (int)mark->series,
                                              .blocks = (int)mark->blocks};
    mc_hdf5_read_rows(file, "/seed", H5T_NATIVE_UINT64, 0, 1, 1, &checkpoint->facts.seed);
}

static mc_status open_if_there(mc_path path, mc_checkpoint **checkpoint, mc_error *err)
{
    *checkpoint = NULL;
    if (access(path.text, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR)) return MC_OK;
    MC_TRY(verify_seal(path.text, err));
    mc_checkpoint *found = allocate(path);
    if (!found) return mc_fail(err, MC_NO_MEMORY, "no memory to read %s", path.text);
    found->file = mc_hdf5_open(path.text, MC_HDF5_READ);
    read_header(found);
    const mc_status status = mc_checkpoint_check(found, err);
    if (status == MC_OK)
        *checkpoint = found;
    else
        mc_checkpoint_close(found);
    return status;
}

static void pass_over(mc_checkpoint **checkpoint)
{
    mc_checkpoint_close(*checkpoint);
    *checkpoint = NULL;
}

mc_status mc_checkpoint_find(const mc_manifest *plan, mc_checkpoint **checkpoint, mc_error *err)
{
    *checkpoint = NULL;
    mc_output_paths paths;
    MC_TRY(mc_paths_find(plan, &paths, err));
    MC_TRY(open_if_there(mc_paths_file(&paths, MC_FILE_CHECKPOINT, 0), checkpoint, err));
    if (*checkpoint && (*checkpoint)->facts.series < plan->first_series) pass_over(checkpoint);
    return MC_OK;
}

static mc_status find_of_series(const mc_output_paths *paths, int64_t run_id, int series,
                                mc_checkpoint **checkpoint, mc_error *err)
{
    MC_TRY(open_if_there(mc_paths_file(paths, MC_FILE_SERIES_CHECKPOINT, series), checkpoint, err));
    if (*checkpoint && (*checkpoint)->run_id != run_id) pass_over(checkpoint);
    return MC_OK;
}

mc_status mc_checkpoint_find_series(const mc_manifest *plan, const mc_checkpoint *latest,
                                    int series, mc_checkpoint **checkpoint, mc_error *err)
{
    *checkpoint = NULL;
    mc_output_paths paths;
    MC_TRY(mc_paths_find(plan, &paths, err));
    return find_of_series(&paths, latest->run_id, series, checkpoint, err);
}

mc_status mc_output_return_to_series(mc_output *output, int series, mc_checkpoint **checkpoint,
                                     mc_error *err)
{
    *checkpoint = NULL;
    if (!output) return MC_OK;
    MC_TRY(find_of_series(&output->paths, output->results.run_id, series, checkpoint, err));
    if (!*checkpoint) return MC_OK;
    output->mark = (*checkpoint)->mark;
    return mc_series_check_files(output, err);
}

mc_checkpoint_facts mc_checkpoint_facts_of(const mc_checkpoint *checkpoint)
{
    return checkpoint ? checkpoint->facts : (mc_checkpoint_facts){0};
}

int64_t mc_checkpoint_count(mc_checkpoint *checkpoint, const char *name)
{
    const mc_path path = state_name(name);
    if (!checkpoint || !mc_hdf5_holds(&checkpoint->file, path.text)) return 0;
    return (int64_t)(mc_hdf5_shape_of(&checkpoint->file, path.text).extent[0] & INT64_MAX);
}

void mc_checkpoint_get(mc_checkpoint *checkpoint, const char *name, mc_stored_type type,
                       int64_t count, void *values)
{
    if (!checkpoint) return;
    const int64_t stored = mc_checkpoint_count(checkpoint, name);
    if (stored != count)
        mc_hdf5_fail(&checkpoint->file, "%s has %lld values; expected %lld", name,
                     (long long)stored, (long long)count);
    mc_hdf5_read_rows(&checkpoint->file, state_name(name).text, native(type), 0, count, 1, values);
}

char *mc_checkpoint_get_text(mc_checkpoint *checkpoint, const char *name)
{
    const mc_path path = state_name(name);
    if (!checkpoint || !mc_hdf5_holds(&checkpoint->file, path.text)) return NULL;
    return mc_hdf5_read_text(&checkpoint->file, path.text);
}

void mc_checkpoint_read_walkers(mc_checkpoint *checkpoint, int64_t first,
                                const mc_walker_chunk *chunk)
{
    if (!checkpoint) return;
    const walker_fields all = fields_of(checkpoint, chunk);
    for (int k = 0; k < WALKER_FIELDS; k++)
        mc_hdf5_read_rows(&checkpoint->file, all.field[k].name, all.field[k].type, first,
                          chunk->count, all.field[k].width, all.field[k].values);
    if (chunk->spins)
        mc_hdf5_read_rows(&checkpoint->file, spins_name, H5T_NATIVE_DOUBLE, first, chunk->count,
                          checkpoint->facts.electrons, chunk->spins);
    if (chunk->history_words)
        mc_hdf5_read_rows(&checkpoint->file, histories_name, H5T_NATIVE_UINT64, first, chunk->count,
                          (int64_t)chunk->history_words, chunk->histories);
}

mc_status mc_checkpoint_check(const mc_checkpoint *checkpoint, mc_error *err)
{
    return checkpoint ? mc_hdf5_check(&checkpoint->file, checkpoint->path.text, err) : MC_OK;
}

void mc_checkpoint_close(mc_checkpoint *checkpoint)
{
    if (!checkpoint) return;
    mc_error ignored;
    mc_hdf5_close(&checkpoint->file, checkpoint->path.text, &ignored);
    if (checkpoint->file.mode != MC_HDF5_READ)
        unlink(mc_atomic_file_path(checkpoint->path.text).text);
    free(checkpoint->fingerprint);
    free(checkpoint);
}

mc_status mc_output_resume(const mc_manifest *plan, const mc_checkpoint *checkpoint,
                           mc_output **output, mc_error *err)
{
    if (!checkpoint) return mc_output_open(plan, output, err);
    const mc_resumption resumption = {checkpoint->path.text, checkpoint->fingerprint,
                                      checkpoint->run_id, checkpoint->mark};
    return mc_output_start(plan, &resumption, output, err);
}
