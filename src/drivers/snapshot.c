#include "drivers/snapshot.h"

#include <stdlib.h>

mc_snapshot mc_snapshot_empty(const mc_system *system)
{
    const mc_population none = {.coordinates = (int)mc_system_coordinates(system),
                                .spins = system->spinors ? system->electron_count : 0};
    return (mc_snapshot){.state.section = -1, .walkers = none, .samples = none};
}

void mc_snapshot_release(mc_snapshot *snapshot)
{
    mc_population_release(&snapshot->walkers);
    mc_population_release(&snapshot->samples);
    free(snapshot->history);
    snapshot->history = NULL;
    free(snapshot->parameters);
    snapshot->parameters = NULL;
    free(snapshot->states);
    snapshot->states = NULL;
}

mc_status mc_snapshot_reset_history(mc_snapshot *snapshot, const mc_section *section, mc_error *err)
{
    const int length = section->method == MC_METHOD_DMC
                           ? mc_control_window(&section->control, section->timestep)
                           : 0;
    free(snapshot->history);
    snapshot->history_length = length;
    snapshot->history = calloc((size_t)length + 1, sizeof *snapshot->history);
    if (snapshot->history) return MC_OK;
    return mc_fail(err, MC_NO_MEMORY, "out of memory for %d steps of energy history", length);
}

mc_status mc_snapshot_keep_parameters(mc_snapshot *snapshot, int count, const double *values,
                                      mc_error *err)
{
    snapshot->parameters = calloc(2 * (size_t)count + 1, sizeof *values);
    if (!snapshot->parameters)
        return mc_fail(err, MC_NO_MEMORY, "out of memory for %d parameters", count);
    snapshot->parameter_count = count;
    snapshot->best_parameters = snapshot->parameters + count;
    for (int k = 0; k < count; k++)
        snapshot->parameters[k] = snapshot->best_parameters[k] = values[k];
    return MC_OK;
}

mc_status mc_snapshot_reserve_states(mc_snapshot *snapshot, int64_t lower, mc_error *err)
{
    free(snapshot->states);
    snapshot->states =
        calloc((size_t)lower + 1, sizeof(double) * (snapshot->parameter_count + MC_STATE_FACTS));
    return snapshot->states ? MC_OK : mc_fail(err, MC_NO_MEMORY, "out of memory for lower states");
}

/* Philox itself is the hash: keyed by the seed, it scrambles the other two. */
uint64_t mc_random_key(uint64_t seed, int series, int64_t rollbacks)
{
    const mc_stream stream = {
        .key = seed, .walker = (uint64_t)rollbacks, .sweep = (uint64_t)series};
    const mc_random_bits bits = mc_draw(stream, MC_DRAW_START, 0);
    return (uint64_t)bits.word[0] << 32 | bits.word[1];
}
