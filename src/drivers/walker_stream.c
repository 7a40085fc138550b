#include "drivers/walker_stream.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 1 << 22 };

static size_t walker_bytes(const mc_population *shape)
{
    return (shape->coordinates + 2) * sizeof(double) + sizeof(uint64_t) + shape->history_bytes +
           sizeof(int);
}

/* The arrays of `count` walkers, end to end, so that they travel as one message. */
static mc_walker_chunk chunk_in(void *buffer, int count, const mc_population *shape)
{
    mc_walker_chunk chunk = {.count = count, .positions = buffer};
    chunk.weights = chunk.positions + (size_t)count * shape->coordinates;
    if (shape->spins > 0) chunk.spins = chunk.weights - (size_t)count * shape->spins;
    chunk.energies = chunk.weights + count;
    chunk.ids = (uint64_t *)(chunk.energies + count);
    chunk.history_words = shape->history_bytes / sizeof *chunk.histories;
    chunk.histories = chunk.ids + count;
    chunk.ages = (int *)(chunk.histories + count * chunk.history_words);
    return chunk;
}

static void fill_chunk(const mc_population *population, int first, const mc_walker_chunk *chunk)
{
    const size_t spins = population->spins, spatial = population->coordinates - spins;
    const size_t history = population->history_bytes;
    if (history)
        memcpy(chunk->histories, population->histories + first * history, chunk->count * history);
    for (int w = 0; w < chunk->count; w++) {
        const double *from = mc_population_positions(population, first + w);
        memcpy(chunk->positions + w * spatial, from, spatial * sizeof *from);
        if (chunk->spins) memcpy(chunk->spins + w * spins, from + spatial, spins * sizeof *from);
        const mc_walker *walker = &population->walkers[first + w];
        chunk->weights[w] = walker->weight;
        chunk->energies[w] = walker->energy;
        chunk->ids[w] = walker->id;
        chunk->ages[w] = walker->age < INT_MAX ? (int)walker->age : INT_MAX;
    }
}

static void append_chunk(const mc_walker_chunk *chunk, mc_population *population)
{
    const size_t spins = population->spins, spatial = population->coordinates - spins;
    const size_t history = population->history_bytes;
    if (history)
        memcpy(population->histories + population->count * history, chunk->histories,
               chunk->count * history);
    for (int w = 0; w < chunk->count; w++) {
        double *to = mc_population_positions(population, population->count);
        memcpy(to, chunk->positions + w * spatial, spatial * sizeof *to);
        if (chunk->spins) memcpy(to + spatial, chunk->spins + w * spins, spins * sizeof *to);
        population->walkers[population->count++] =
            (mc_walker){chunk->ids[w], chunk->weights[w], chunk->energies[w], chunk->ages[w]};
    }
}

/* One direction or the other: `source` is NULL when reading, and `target` when writing. */
typedef struct {
    const mc_ranks *ranks;
    mc_chunk_handler handler;
    const mc_population *source;
    mc_population *target;
    size_t walker_bytes;
    void *buffer;
    int64_t passed;
} stream;

static void pass_chunk(stream *flow, int owner, int first, int count)
{
    const bool is_root = flow->ranks->rank == 0, is_owner = flow->ranks->rank == owner;
    const mc_walker_chunk chunk =
        chunk_in(flow->buffer, count, flow->source ? flow->source : flow->target);
    const size_t bytes = count * flow->walker_bytes;
    if (flow->source && is_owner) fill_chunk(flow->source, first, &chunk);
    if (flow->target && is_root) {
        memset(flow->buffer, 0, bytes);
        flow->handler.handle(flow->handler.file, flow->passed, &chunk);
    }
    const mc_transfer transfer = {.sending = flow->source ? is_owner : is_root,
                                  .count = 1,
                                  .peers = &(int){is_root ? owner : 0},
                                  .messages = flow->buffer,
                                  .bytes = bytes};
    if (owner != 0) mc_ranks_transfer(flow->ranks, &transfer);
    if (flow->source && is_root) flow->handler.handle(flow->handler.file, flow->passed, &chunk);
    if (flow->target && is_owner) append_chunk(&chunk, flow->target);
    flow->passed += count;
}

static mc_status pass_all(stream flow, const int *counts, mc_status status, mc_error *err)
{
    const mc_ranks *ranks = flow.ranks;
    const int most = (int)(CHUNK_BYTES / flow.walker_bytes) + 1;
    flow.buffer = malloc(most * flow.walker_bytes);
    if (!flow.buffer) status = mc_fail(err, MC_NO_MEMORY, "out of memory for walkers in transit");
    status = mc_ranks_agree(ranks, status, err);
    for (int owner = 0; flow.buffer && status == MC_OK && owner < ranks->size; owner++) {
        if (ranks->rank != 0 && ranks->rank != owner) continue;
        for (int first = 0; first < counts[owner]; first += most)
            pass_chunk(&flow, owner, first,
                       counts[owner] - first < most ? counts[owner] - first : most);
    }
    free(flow.buffer);
    return status;
}

mc_status mc_walkers_to_file(const mc_ranks *ranks, const int *counts,
                             const mc_population *population, mc_chunk_handler writer,
                             mc_error *err)
{
    const stream flow = {ranks, writer, .source = population,
                         .walker_bytes = walker_bytes(population)};
    return pass_all(flow, counts, MC_OK, err);
}

mc_status mc_walkers_from_file(const mc_ranks *ranks, const int *counts, mc_chunk_handler reader,
                               mc_population *population, mc_error *err)
{
    const stream flow = {ranks, reader, .target = population,
                         .walker_bytes = walker_bytes(population)};
    const int room = population->count + counts[ranks->rank];
    return pass_all(flow, counts, mc_population_reserve(population, room, err), err);
}

mc_status mc_gather_counts(const mc_ranks *ranks, int own, mc_arena *arena, int **counts,
                           mc_error *err)
{
    MC_TRY(mc_ranks_agree(ranks, MC_ALLOCATE(arena, *counts, ranks->size, err), err));
    (*counts)[ranks->rank] = own;
    mc_ranks_gather(ranks, *counts, sizeof **counts);
    return MC_OK;
}
