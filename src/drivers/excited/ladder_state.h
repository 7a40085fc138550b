/* What a run remembers of the states below its own; see ladder.h. */
#pragma once
#include "optimiser/spec.h"

/* All zeros until the expansion has been surveyed. It is handed from section to section. */
typedef struct {
    int64_t suspected, surveyed; /* 0 or 1: a pass has met a lower state; the count is known */
    int64_t count;               /* of lower states */
    int64_t current;             /* the state being optimised; `count` is the run's own */
    int64_t parts;               /* the MC_VARY bits in which the lower states are optimised */
} mc_ladder_state;

/* A state's row of the snapshot has its parameters, and then these. The overlap is that with the
 * run's own state. */
enum { MC_STATE_ENERGY, MC_STATE_ENERGY_ERROR, MC_STATE_OVERLAP, MC_STATE_FACTS };
