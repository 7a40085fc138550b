/* How long forward walking must project. The same quantities are known at several times, each twice
 * the last. Their bias dies away as exp(-gap t), and their noise grows.
 *
 * A time has *settled* if the values at half of it agree with those at every longer time. The first
 * such time is lengthened up to the usual one, as long as that at most doubles the errors. It goes
 * beyond where that costs little: a long run has errors as small as what a slow decay leaves there.
 * If the longest time is taken, and it has not settled or is shorter than the usual one, then a
 * share of the last change is added to the errors. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

enum { MC_MOST_PROJECTIONS = 8 };

typedef struct {
    int count; /* of times; at least 2 */
    const double *means[MC_MOST_PROJECTIONS], *errors[MC_MOST_PROJECTIONS];
    /* The entries of one quantity have one unit, and are judged together. */
    int quantity_count;
    const size_t *bounds; /* [quantity_count + 1] */
} mc_projected_values;

/* From 1 to count - 1. `usual` may lie beyond that. */
int mc_choose_projection(const mc_projected_values *values, int usual);

typedef struct {
    double share; /* of the change since the time before, which the error is to take in */
    bool matters; /* the quantity still moves, and may have more than its error left to go */
} mc_projection_allowance;

mc_projection_allowance mc_allow_for_projection(const mc_projected_values *values, int quantity,
                                                int chosen, int usual);
