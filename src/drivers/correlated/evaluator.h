/* A wave function at positions that another one chose. Local to a rank. */
#pragma once
#include "base/arena.h"
#include "walkers/crowd.h"

typedef struct {
    const mc_crowd_ops *ops;
    mc_crowds *crowds;
    /* [capacity], as the last evaluation left them */
    mc_step_result *results;
    mc_logarithm *psi; /* the whole ln Psi; its modulus is -INFINITY at a node */
    double *drift;
} mc_evaluator;

mc_status mc_evaluator_create(const mc_crowd_ops *ops, mc_crowds *crowds, int capacity,
                              mc_arena *arena, mc_evaluator *evaluator, mc_error *err);

/* Puts walkers at the positions, in the first `count` slots, and measures them there. The same ids
 * and stream give every wave function the same quadrature points. */
mc_status mc_evaluate(const mc_evaluator *evaluator, int count, const double *positions,
                      const uint64_t *ids, mc_step_rule rule, mc_error *err);

static inline mc_step_rule mc_rule_in_place(mc_stream stream)
{
    return (mc_step_rule){.key = stream.key, .first_sweep = stream.sweep, .measure = true};
}
