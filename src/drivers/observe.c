#include "drivers/observe.h"

static void take_sums(mc_sampler *sampler)
{
    if (sampler->status == MC_OK)
        sampler->status = sampler->run->ops->take_observables(
            sampler->crowds, sampler->observation.bins, sampler->err);
    sampler->observation.holds_sums = false;
}

void mc_observation_begin_block(mc_sampler *sampler)
{
    if (sampler->observation.holds_sums) take_sums(sampler);
    sampler->observation.weight = 0;
}

void mc_observation_add_step(mc_sampler *sampler, int64_t step, double weight)
{
    mc_observation *observation = &sampler->observation;
    if (!observation->measurements || step % mc_observation_period(sampler) != 0) return;
    observation->weight += weight;
    if (sampler->status != MC_OK || sampler->count == 0) return;
    const mc_stream next = mc_sampler_stream(sampler);
    observation->holds_sums = true;
    sampler->status =
        sampler->run->ops->accumulate(sampler->crowds, sampler->count, sampler->ids, next.key,
                                      next.sweep - 1, observation->weights, sampler->err);
}

mc_status mc_observation_end_block(mc_sampler *sampler)
{
    const mc_observation *observation = &sampler->observation;
    const mc_measurements *set = observation->measurements;
    const mc_ranks *ranks = sampler->run->ranks;
    if (!set) return MC_OK;
    take_sums(sampler);
    MC_TRY(mc_ranks_agree(ranks, sampler->status, sampler->err));
    mc_ranks_sum(ranks, (uint64_t *)observation->bins, 2 * (int)set->observables.bins);
    if (observation->values)
        mc_measurements_normalise(set, observation->bins, observation->weight, observation->values);
    return MC_OK;
}
