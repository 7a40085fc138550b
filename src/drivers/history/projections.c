#include "drivers/history/projections.h"

static void take_sums(mc_sampler *sampler, int k)
{
    mc_projections *self = &sampler->projections;
    if (sampler->status == MC_OK)
        sampler->status =
            sampler->run->ops->take_projection(sampler->crowds, k, self->bins, sampler->err);
    self->holds_sums[k] = false;
}

void mc_projections_begin_block(mc_sampler *sampler)
{
    for (int k = 0; k < MC_PROJECTIONS; k++) {
        if (sampler->projections.holds_sums[k]) take_sums(sampler, k);
        sampler->projections.weights[k] = 0;
    }
}

void mc_projections_add_step(mc_sampler *sampler, double weight)
{
    mc_projections *self = &sampler->projections;
    if (!self->pure) return;
    const int64_t step = sampler->state.history_steps;
    const int64_t tick = mc_tick_after(&self->pure->walk, step);
    for (int k = 0; k < MC_PROJECTIONS && mc_projection_is_due(k, tick); k++) {
        self->weights[k] += weight;
        self->holds_sums[k] = true;
    }
    if (sampler->status != MC_OK || sampler->count == 0) return;
    sampler->status =
        sampler->run->ops->walk_forward(sampler->crowds, sampler->count, step, sampler->results,
                                        sampler->observation.weights, sampler->err);
}

mc_status mc_projections_end_block(mc_sampler *sampler)
{
    const mc_projections *self = &sampler->projections;
    const mc_ranks *ranks = sampler->run->ranks;
    for (int k = 0; k < MC_PROJECTIONS && self->holds_sums[k]; k++) {
        take_sums(sampler, k);
        MC_TRY(mc_ranks_agree(ranks, sampler->status, sampler->err));
        mc_ranks_sum(ranks, (uint64_t *)self->bins, 2 * (int)mc_projection_bins(&self->pure->walk));
        if (self->rows)
            mc_pure_row_fill(self->pure, self->bins, self->weights[k],
                             self->rows + k * mc_pure_row_width(self->pure));
    }
    return MC_OK;
}
