#include "output/force_blocks.h"

#include <stdlib.h>
#include <string.h>

static mc_status reserve(mc_force_store *store, int64_t blocks, mc_error *err)
{
    if (blocks <= store->capacity) return MC_OK;
    double *sums = realloc(store->sums, 2 * (size_t)blocks * store->stored->size * sizeof *sums);
    if (!sums) return mc_fail(err, MC_NO_MEMORY, "out of memory for the blocks of the forces");
    store->sums = sums;
    store->capacity = 2 * blocks;
    return MC_OK;
}

mc_status mc_force_store_open(mc_force_store *store, const mc_array_store *arrays, int64_t rows,
                              int64_t blocks, mc_error *err)
{
    for (int k = 0; k < arrays->count; k++)
        if (arrays->stored[k].measurement->observable.kind == MC_FORCES)
            store->stored = &arrays->stored[k];
    if (!store->stored || blocks == 0) return MC_OK;
    MC_TRY(reserve(store, blocks, err));
    store->count = blocks;
    mc_hdf5 stat = mc_hdf5_open(arrays->stat_path.text, MC_HDF5_READ);
    mc_hdf5_read_rows(&stat, store->stored->array->stat_path, H5T_NATIVE_DOUBLE, rows - blocks,
                      blocks, (int64_t)store->stored->size, store->sums);
    return mc_hdf5_close(&stat, arrays->stat_path.text, err);
}

void mc_force_store_release(mc_force_store *store)
{
    free(store->sums);
    *store = (mc_force_store){0};
}

mc_status mc_force_store_add(mc_force_store *store, const double *values, mc_error *err)
{
    if (!store->stored) return MC_OK;
    MC_TRY(reserve(store, store->count + 1, err));
    const size_t size = store->stored->size;
    memcpy(store->sums + store->count++ * size, values + store->stored->first,
           size * sizeof *values);
    return MC_OK;
}
