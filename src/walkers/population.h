/* One rank's walkers as the host keeps them: between sections, for rollbacks and in checkpoints. */
#pragma once
#include "base/random.h"
#include "parallel/ranks.h"
#include "walkers/walker.h"

/* It starts as its first two fields. */
typedef struct {
    int coordinates; /* of one walker */
    int spins;       /* the last so many of them are spin coordinates */
    int count;
    mc_walker *walkers;
    double *positions; /* [count][coordinates] */
    /* Only on their way between a checkpoint and a back end do the walkers have these. */
    size_t history_bytes;
    char *histories; /* [count][history_bytes] */
} mc_population;

/* Makes room for `capacity` walkers, or `count` if that is more, and keeps those there are. */
mc_status mc_population_reserve(mc_population *population, int capacity, mc_error *err);

/* Frees the walkers and leaves the population empty, ready for reuse. */
void mc_population_release(mc_population *population);

void mc_population_drop_histories(mc_population *population);

/* Repeats or drops walkers until there are `total` over all ranks, evenly spread. Each is copied
 * equally often, and those with the lowest ids once more, so the outcome does not depend on where
 * they were. The stream's key and sweep give the copies their ids, and the histories are
 * dropped. Collective. */
mc_status mc_population_resize(mc_population *population, const mc_ranks *ranks, int total,
                               mc_stream stream, mc_error *err);

static inline double *mc_population_positions(const mc_population *population, int slot)
{
    return population->positions + (size_t)slot * (size_t)population->coordinates;
}
