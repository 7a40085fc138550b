/* The estimators that each section measures, set up before any section runs. */
#pragma once
#include "drivers/job.h"
#include "estimators/pure_estimators.h"
#include "model/setup.h"
#include "parallel/ranks.h"

/* One for each different choice that sections make. It starts as {0}. */
typedef struct {
    int count;
    struct mc_estimator_set *list;
    const mc_section *sections;
    const mc_pure_estimators **pure; /* for each of them */
} mc_estimator_sets;

/* Collective. An estimator that cannot be measured is skipped, with a warning. */
mc_status mc_estimator_sets_build(const mc_job *job, const mc_model_spec *spec,
                                  const mc_model *model, const mc_ranks *ranks, mc_arena *arena,
                                  mc_estimator_sets *sets, mc_error *err);

/* NULL if the section has none. */
const mc_measurements *mc_measurements_of(const mc_estimator_sets *sets, const mc_section *section);

/* NULL unless the section walks forward. */
const mc_pure_estimators *mc_pure_estimators_of(const mc_estimator_sets *sets,
                                                const mc_section *section);
