#include "drivers/histories.h"

#include <stdlib.h>

static mc_status copy(const mc_sampler *sampler, mc_history_copy direction, mc_error *err)
{
    const mc_population *walkers = &sampler->saved->walkers;
    if (sampler->fit->layout.history_bytes == 0 || walkers->count == 0) return MC_OK;
    return sampler->run->ops->copy_histories(sampler->crowds, walkers->count, direction,
                                             walkers->histories, err);
}

mc_status mc_histories_begin(mc_sampler *sampler, mc_error *err)
{
    mc_snapshot *saved = sampler->saved;
    const mc_capacity *fit = sampler->fit;
    if (saved->state.history_signature == fit->history_signature &&
        saved->walkers.history_bytes == fit->layout.history_bytes)
        return copy(sampler, MC_LOAD_HISTORIES, err);
    mc_population_drop_histories(&saved->walkers);
    saved->state.history_signature = fit->history_signature;
    saved->state.history_steps = 0;
    return MC_OK;
}

void mc_histories_keep(mc_sampler *sampler)
{
    mc_population_drop_histories(&sampler->saved->walkers);
    if (sampler->status == MC_OK) sampler->status = copy(sampler, MC_KEEP_HISTORIES, sampler->err);
}

void mc_histories_restore(mc_sampler *sampler)
{
    if (sampler->status == MC_OK)
        sampler->status = copy(sampler, MC_RESTORE_HISTORIES, sampler->err);
}

void mc_histories_fetch(const mc_sampler *sampler)
{
    mc_population *walkers = &sampler->saved->walkers;
    if (sampler->fit->layout.history_bytes == 0 || walkers->histories) return;
    mc_error problem;
    walkers->history_bytes = sampler->fit->layout.history_bytes;
    walkers->histories = malloc((walkers->count + (size_t)1) * walkers->history_bytes);
    const bool failed = !walkers->histories || copy(sampler, MC_READ_HISTORIES, &problem) != MC_OK;
    if (mc_ranks_total(sampler->run->ranks, failed) > 0) mc_population_drop_histories(walkers);
}
