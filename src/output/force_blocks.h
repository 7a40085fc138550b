/* A series' blocks of the forces' sums, which stay in memory so that its target can be judged. */
#pragma once
#include "output/arrays.h"

/* It starts as {0}, with which every call does nothing. */
typedef struct {
    const mc_stored_array *stored; /* NULL if the series has no forces */
    int64_t count, capacity;
    double *sums; /* [count][stored->size], from malloc */
} mc_force_store;

/* For an empty store, once the arrays are prepared: reads back the section's `blocks`, the last of
 * stat.h5's `rows`. */
mc_status mc_force_store_open(mc_force_store *store, const mc_array_store *arrays, int64_t rows,
                              int64_t blocks, mc_error *err);
void mc_force_store_release(mc_force_store *store);

/* `values` are those of all the block's arrays. */
mc_status mc_force_store_add(mc_force_store *store, const double *values, mc_error *err);
