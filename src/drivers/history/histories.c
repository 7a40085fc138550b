#include "drivers/history/histories.h"

#include <stdlib.h>

static mc_status copy(const mc_histories *histories, mc_history_copy direction, mc_error *err)
{
    const mc_population *walkers = &histories->saved->walkers;
    if (histories->fit->layout.history_bytes == 0 || walkers->count == 0) return MC_OK;
    return histories->run->ops->copy_histories(histories->crowds, walkers->count, direction,
                                               walkers->histories, err);
}

mc_status mc_histories_begin(const mc_histories *histories, mc_error *err)
{
    mc_snapshot *saved = histories->saved;
    const mc_capacity *fit = histories->fit;
    if (saved->state.history_signature == fit->history_signature &&
        saved->walkers.history_bytes == fit->layout.history_bytes)
        return copy(histories, MC_LOAD_HISTORIES, err);
    mc_population_drop_histories(&saved->walkers);
    saved->state.history_signature = fit->history_signature;
    saved->state.history_steps = 0;
    return MC_OK;
}

mc_status mc_histories_keep(const mc_histories *histories, mc_error *err)
{
    return copy(histories, MC_KEEP_HISTORIES, err);
}

mc_status mc_histories_restore(const mc_histories *histories, mc_error *err)
{
    return copy(histories, MC_RESTORE_HISTORIES, err);
}

void mc_histories_fetch(const mc_histories *histories)
{
    mc_population *walkers = &histories->saved->walkers;
    if (histories->fit->layout.history_bytes == 0 || walkers->histories) return;
    mc_error problem;
    walkers->history_bytes = histories->fit->layout.history_bytes;
    walkers->histories = malloc((walkers->count + (size_t)1) * walkers->history_bytes);
    const bool failed =
        !walkers->histories || copy(histories, MC_READ_HISTORIES, &problem) != MC_OK;
    if (mc_ranks_total(histories->run->ranks, failed) > 0) mc_population_drop_histories(walkers);
}
