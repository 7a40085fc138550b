/* The parameters, and the crowds to suit them, with which one state is surveyed or optimised.
 * A section's own selection holds the expansion's first coefficient. In another state that may be
 * tiny, and could then be changed only by scaling all the rest; so a stage holds the largest.
 * Calls that return a bool are collective, and false when the sampler's outcome says why. */
#pragma once
#include "drivers/sampler.h"

typedef enum {
    MC_STAGE_SURVEY, /* the expansion's coefficients alone */
    MC_STAGE_LOWER,  /* those, and all that the section varies */
    MC_STAGE_OWN     /* what the section varies */
} mc_stage_kind;

typedef struct {
    mc_section section; /* the caller may change it */
    mc_capacity fit;
    mc_selection selection;
    const mc_section *written_section;
    const mc_capacity *written_fit;
    mc_arena arena;
} mc_stage;

/* Returns the sampler to its snapshot, whose coefficients it scales to a largest one near 1, and
 * gives it the stage's section and crowds. Whatever the outcome, leave must follow. */
bool mc_stage_enter(mc_sampler *sampler, mc_stage_kind kind, mc_stage *stage);
/* Likewise back to the section's own. `going` says whether all has gone well. */
bool mc_stage_leave(mc_sampler *sampler, mc_stage *stage, bool going);

/* The MC_VARY bits of what a selection varies. */
unsigned mc_parts_of(const mc_parameters *parameters, const mc_selection *selection);

/* Multiplies the expansion's coefficients among the values. */
void mc_scale_coefficients(const mc_parameters *parameters, double factor, double *values);
/* Scales them so that the first is the input's again, since stored parameters leave it out. */
void mc_restore_first_coefficient(const mc_parameters *parameters, double *values);
