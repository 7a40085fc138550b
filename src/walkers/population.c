#include "walkers/population.h"

#include "walkers/branching.h"

#include <stdlib.h>
#include <string.h>

static size_t position_bytes(const mc_population *population)
{
    return (size_t)population->coordinates * sizeof(double);
}

mc_status mc_population_reserve(mc_population *population, int capacity, mc_error *err)
{
    /* One spare slot keeps the size positive on a rank with no walkers. */
    const size_t slots = (size_t)(capacity > population->count ? capacity : population->count) + 1;
    mc_walker *walkers = realloc(population->walkers, slots * sizeof *walkers);
    if (walkers) population->walkers = walkers;
    double *positions = realloc(population->positions, slots * position_bytes(population));
    if (positions) population->positions = positions;
    if (!walkers || !positions)
        return mc_fail(err, MC_NO_MEMORY, "out of memory for the positions of %d walkers",
                       capacity);
    if (population->history_bytes == 0) return MC_OK;
    char *histories = realloc(population->histories, slots * population->history_bytes);
    if (!histories)
        return mc_fail(err, MC_NO_MEMORY, "out of memory for the histories of %d walkers",
                       capacity);
    population->histories = histories;
    return MC_OK;
}

void mc_population_drop_histories(mc_population *population)
{
    free(population->histories);
    population->histories = NULL;
    population->history_bytes = 0;
}

void mc_population_release(mc_population *population)
{
    free(population->walkers);
    free(population->positions);
    free(population->histories);
    *population =
        (mc_population){.coordinates = population->coordinates, .spins = population->spins};
}

/* Positions alone, as the state that branching copies and sends. */

static mc_status pack_positions(void *population, int slot, void *packed, mc_error *err)
{
    (void)err;
    memcpy(packed, mc_population_positions(population, slot), position_bytes(population));
    return MC_OK;
}

static mc_status unpack_positions(void *population, int slot, const void *packed, mc_error *err)
{
    (void)err;
    memcpy(mc_population_positions(population, slot), packed, position_bytes(population));
    return MC_OK;
}

static mc_status clone_positions(void *population, int copies, const int *from, const int *to,
                                 mc_error *err)
{
    for (int k = 0; k < copies; k++)
        MC_TRY(
            pack_positions(population, from[k], mc_population_positions(population, to[k]), err));
    return MC_OK;
}

/* The largest bound that at most `wanted` ids lie below, found bit by bit. */
static uint64_t id_bound(const mc_population *population, const mc_ranks *ranks, int64_t wanted)
{
    uint64_t bound = 0;
    for (int bit = 63; wanted > 0 && bit >= 0; bit--) {
        const uint64_t trial = bound | (uint64_t)1 << bit;
        int64_t below = 0;
        for (int w = 0; w < population->count; w++) below += population->walkers[w].id < trial;
        if (mc_ranks_total(ranks, below) <= wanted) bound = trial;
    }
    return bound;
}

mc_status mc_population_resize(mc_population *population, const mc_ranks *ranks, int total,
                               mc_stream stream, mc_error *err)
{
    mc_population_drop_histories(population);
    const int64_t present = mc_ranks_total(ranks, population->count);
    const uint64_t bound = id_bound(population, ranks, total % present);
    const int share = mc_share(total, 0, ranks->size);
    const int capacity = share > population->count ? share : population->count;
    const mc_slot_store store = {population, position_bytes(population), clone_positions,
                                 pack_positions, unpack_positions};
    mc_arena arena = {0};
    mc_brancher brancher;
    mc_status status = mc_brancher_create(ranks, &store, capacity, &arena, &brancher, err);
    if (status == MC_OK) status = mc_population_reserve(population, capacity, err);
    status = mc_ranks_agree(ranks, status, err);
    if (status == MC_OK) {
        for (int w = 0; w < population->count; w++)
            brancher.copies[w] = (int)(total / present) + (population->walkers[w].id < bound);
        status = mc_branch(&brancher, stream, population->walkers, &population->count, err);
        status = mc_ranks_agree(ranks, status, err);
    }
    mc_arena_release(&arena);
    return status;
}
