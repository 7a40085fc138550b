#include "drivers/correlated/evaluator.h"

mc_status mc_evaluator_create(const mc_crowd_ops *ops, mc_crowds *crowds, int capacity,
                              mc_arena *arena, mc_evaluator *evaluator, mc_error *err)
{
    *evaluator = (mc_evaluator){.ops = ops, .crowds = crowds};
    MC_TRY(MC_ALLOCATE(arena, evaluator->results, capacity, err));
    MC_TRY(MC_ALLOCATE(arena, evaluator->psi, capacity, err));
    return MC_ALLOCATE(arena, evaluator->drift, capacity, err);
}

mc_status mc_evaluate(const mc_evaluator *evaluator, int count, const double *positions,
                      const uint64_t *ids, mc_step_rule rule, mc_error *err)
{
    const mc_crowd_ops *ops = evaluator->ops;
    if (count == 0) return MC_OK;
    MC_TRY(ops->load_positions(evaluator->crowds, count, positions, err));
    MC_TRY(ops->recompute(evaluator->crowds, count, evaluator->drift, err));
    MC_TRY(ops->read_determinants(evaluator->crowds, count, evaluator->psi, err));
    MC_TRY(ops->advance(evaluator->crowds, count, ids, &rule, 1, evaluator->results, err));
    for (int w = 0; w < count; w++) {
        evaluator->psi[w].modulus += evaluator->results[w].log_amplitude;
        if (!isfinite(evaluator->drift[w])) evaluator->psi[w] = (mc_logarithm){-INFINITY, 0};
    }
    return MC_OK;
}
