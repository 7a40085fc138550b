/* How the steps of DMC are dealt out to the strides, spans and rings of the forces' history. */
#pragma once
#include "drivers/sampler.h"

/* For the next step. It is all 0 in a section without whole forces. */
mc_force_history mc_next_force_history(const mc_sampler *sampler);
