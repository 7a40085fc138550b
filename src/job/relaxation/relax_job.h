/* An input with <qmc method="relax">. Each geometry is a run of its own, as in a set. */
#pragma once
#include "job/part.h"

/* Collective, as mc_run_set. */
mc_status mc_run_relaxation(const mc_launch *launch, const mc_input *input,
                            mc_part_runner *run_part, bool *stopped, char reason[MC_REASON_SIZE],
                            bool *has_results, mc_error *err);
