/* The models of a crystal's distortions, for correlated sampling. */
#pragma once
#include "drivers/run.h"
#include "input/input.h"
#include "model/shared.h"

/* It starts as {0}, and must not be moved. */
typedef struct {
    mc_model_spec specs[MC_MAX_DISTORTIONS];
    mc_shared_model models[MC_MAX_DISTORTIONS];
} mc_distorted_models;

/* Collective, once the run has its own model. Sets run->geometries if a section needs them. */
mc_status mc_distorted_models_build(const mc_input *input, mc_arena *arena,
                                    mc_distorted_models *built, mc_run *run, mc_error *err);
void mc_distorted_models_release(mc_distorted_models *built);
