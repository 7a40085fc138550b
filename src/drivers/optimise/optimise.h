/* One pass of the optimiser: VMC with the snapshot's parameters, a check of those against the best
 * so far, and a step. A pass counts only as a whole: one that is given up leaves the snapshot, and
 * the model, as they were. All calls are collective. */
#pragma once
#include "drivers/optimise/overlaps.h"
#include "drivers/optimise/sample_collection.h"
#include "output/optimisation.h"

/* It starts as {0}, and its arena is the caller's to release. */
typedef struct {
    mc_arena arena;
    mc_sample_collection collection;
    bool ends_section; /* its blocks are then the series' */
    mc_pass_row row;

    /* See drivers/excited/ladder.h. */
    mc_overlaps overlaps;   /* the caller lists the other states */
    bool is_of_lower_state; /* then it is not written */
    bool meets_lower_state; /* one that is not among those */
} mc_pass;

/* Makes the model and the back end's tables hold the snapshot's parameters. An optimiser's section
 * gives a snapshot that has none the model's. No crowds may exist. */
mc_status mc_optimise_install(const mc_run *run, const mc_capacity *fit, mc_snapshot *snapshot,
                              mc_error *err);

/* Returns false when the sampler's outcome says why. Otherwise the snapshot has the new parameters,
 * and mc_sampler_save must follow. */
bool mc_optimise_pass(mc_sampler *sampler, mc_pass *pass);

/* Writes the pass, and the parameters as they are now. */
mc_status mc_optimise_report(const mc_sampler *sampler, mc_pass *pass, mc_error *err);
