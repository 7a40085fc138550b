#include "output/pure/projection_store.h"

#include "output/atomic_file.h"

#include <string.h>
#include <unistd.h>

/* Counts of values: in the buffer, and in a chunk of a dataset. */
enum { BATCH_VALUES = 1 << 15, CHUNK_VALUES = 1 << 10 };

mc_status mc_projection_store_open(mc_projection_store *store, const mc_pure_estimators *pure,
                                   const char *stat_path, int64_t part, int most_waiting,
                                   mc_error *err)
{
    if (!pure) return MC_OK;
    const size_t width = mc_pure_row_width(pure);
    *store = (mc_projection_store){.pure = pure,
                                   .stat_path = mc_path_of("%s", stat_path),
                                   .group = mc_path_of("/forward_walking/%d", (int)part),
                                   .width = width,
                                   .batch = 1 + BATCH_VALUES / (int64_t)width};
    MC_TRY(mc_nameless_file_open(stat_path, &store->waiting_file, err));
    MC_TRY(MC_ALLOCATE(&store->arena, store->weights, most_waiting, err));
    return MC_ALLOCATE(&store->arena, store->buffer, (size_t)store->batch * width, err);
}

void mc_projection_store_release(mc_projection_store *store)
{
    if (store->pure && store->waiting_file >= 0) close(store->waiting_file);
    mc_arena_release(&store->arena);
    *store = (mc_projection_store){0};
}

mc_path mc_projection_dataset(const mc_projection_store *store, int k)
{
    return mc_path_of("%s/projection_%d", store->group.text, k);
}

mc_path mc_projection_weights(const mc_projection_store *store)
{
    return mc_path_of("%s/weights", store->group.text);
}

static void make_dataset(mc_hdf5 *stat, const char *name, size_t width)
{
    mc_hdf5_make_growing(stat, name, H5T_NATIVE_DOUBLE,
                         (mc_hdf5_shape){2, {1 + CHUNK_VALUES / width, width}});
}

static void resize(const mc_projection_store *store, mc_hdf5 *stat, int64_t blocks)
{
    mc_hdf5_resize(stat, mc_projection_weights(store).text, blocks);
    for (int k = 0; k < MC_PROJECTIONS; k++)
        mc_hdf5_resize(stat, mc_projection_dataset(store, k).text, blocks);
}

void mc_projection_store_prepare(const mc_projection_store *store, mc_hdf5 *stat, int64_t blocks)
{
    if (!store->pure) return;
    const char *group = store->group.text;
    const int64_t signature = (int64_t)store->pure->signature;
    if (!mc_hdf5_has_attribute(stat, group, "signature") ||
        mc_hdf5_get_integer(stat, group, "signature") != signature) {
        make_dataset(stat, mc_projection_weights(store).text, MC_PROJECTIONS);
        mc_hdf5_set_integer(stat, group, "signature", signature);
        for (int k = 0; k < MC_PROJECTIONS; k++) {
            const mc_path name = mc_projection_dataset(store, k);
            make_dataset(stat, name.text, store->width);
            mc_hdf5_set_real(stat, name.text, "time", mc_projection_time(store->pure, k));
        }
    }
    resize(store, stat, blocks);
}

static int64_t offset_in_queue(const mc_projection_store *store, int64_t place, int k)
{
    return (place * MC_PROJECTIONS + k) * (int64_t)(store->width * sizeof(double));
}

mc_status mc_projection_store_keep(const mc_projection_store *store, int place,
                                   const double *weights, const double *rows, mc_error *err)
{
    for (int k = 0; store->pure && k < MC_PROJECTIONS; k++) {
        store->weights[place][k] = weights[k];
        if (weights[k] > 0 &&
            !mc_write_at(store->waiting_file, rows + k * store->width, store->width * sizeof *rows,
                         offset_in_queue(store, place, k)))
            return mc_fail_to_write(store->stat_path.text, err);
    }
    return MC_OK;
}

/* Fills the buffer from the queue, and says whether any of those rows has a weight. */
static bool recall_batch(const mc_projection_store *store, int k, int64_t first, int64_t count,
                         mc_hdf5 *stat)
{
    const size_t bytes = store->width * sizeof(double);
    bool any = false;
    for (int64_t place = first; place < first + count; place++) {
        double *row = store->buffer + (size_t)(place - first) * store->width;
        const bool is_due = store->weights[place][k] > 0;
        any |= is_due;
        if (!is_due)
            memset(row, 0, bytes);
        else if (pread(store->waiting_file, row, bytes, offset_in_queue(store, place, k)) !=
                 (ssize_t)bytes)
            mc_hdf5_fail(stat, "the blocks that wait for it cannot be read back");
    }
    return any;
}

void mc_projection_store_append(const mc_projection_store *store, mc_hdf5 *stat, int waiting,
                                int64_t blocks)
{
    if (!store->pure) return;
    resize(store, stat, blocks);
    mc_hdf5_write_rows(stat, mc_projection_weights(store).text, H5T_NATIVE_DOUBLE, blocks - waiting,
                       waiting, MC_PROJECTIONS, store->weights);
    for (int k = 0; k < MC_PROJECTIONS; k++)
        for (int64_t done = 0; done < waiting; done += store->batch) {
            const int64_t count = waiting - done < store->batch ? waiting - done : store->batch;
            if (recall_batch(store, k, done, count, stat))
                mc_hdf5_write_rows(stat, mc_projection_dataset(store, k).text, H5T_NATIVE_DOUBLE,
                                   blocks - waiting + done, count, (int64_t)store->width,
                                   store->buffer);
        }
}
