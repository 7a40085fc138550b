/* The blocks of forward walking, in stat.h5. A section's group has `weights` [blocks, projections],
 * and a dataset of rows (estimators/pure_estimators.h) for each projection. The longer projections
 * are not due in every block; a large row of weight 0 takes no room. Like the arrays, blocks wait
 * for the file's next version in a nameless file. */
#pragma once
#include "base/hdf5_file.h"
#include "base/path.h"
#include "estimators/pure_estimators.h"

/* It starts as {0}, with which every call does nothing. */
typedef struct {
    const mc_pure_estimators *pure;
    mc_path stat_path, group;
    size_t width;
    int64_t batch; /* rows that the buffer holds */
    double *buffer;
    double (*weights)[MC_PROJECTIONS]; /* of the blocks that wait */
    int waiting_file;
    mc_arena arena;
} mc_projection_store;

/* `pure` may be NULL. `part` counts the earlier sections of the series, and at most `most_waiting`
 * blocks wait. Whatever happens, release must follow. */
mc_status mc_projection_store_open(mc_projection_store *store, const mc_pure_estimators *pure,
                                   const char *stat_path, int64_t part, int most_waiting,
                                   mc_error *err);
void mc_projection_store_release(mc_projection_store *store);

mc_path mc_projection_dataset(const mc_projection_store *store, int k);
mc_path mc_projection_weights(const mc_projection_store *store);

/* Makes the datasets, or cuts them back to the section's `blocks`. Blocks that were made with other
 * estimators get the weight 0. */
void mc_projection_store_prepare(const mc_projection_store *store, mc_hdf5 *stat, int64_t blocks);

/* Puts a block at a place in the queue. */
mc_status mc_projection_store_keep(const mc_projection_store *store, int place,
                                   const double *weights, const double *rows, mc_error *err);

/* Ends the datasets, which then have `blocks`, with the first `waiting` of the queue. */
void mc_projection_store_append(const mc_projection_store *store, mc_hdf5 *stat, int waiting,
                                int64_t blocks);
