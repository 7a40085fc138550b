/* The geometries of a relaxation so far, and its record under /relax in <id>.results.h5. A geometry
 * is stored before it is run, so a resumed job runs the very same one, whatever its targets are
 * now. docs/relaxation.md has the layout. All of this is on rank 0. */
#pragma once
#include "output/parts.h"
#include "relax/search.h"

typedef struct {
    mc_relax_goal goal;
    const mc_manifest *files;
    int planned, measured;    /* the first is at most one more */
    mc_relax_point *points;   /* [MC_MAX_PARTS] */
    double **force_errors;    /* of each */
    mc_relax_outlook outlook; /* after the measured ones */
    mc_arena arena, outlook_arena;
} mc_trail;

extern const char *const MC_PHASE_NAMES[];

/* Whatever happens, release must follow. */
mc_status mc_trail_begin(mc_trail *trail, mc_relax_goal goal, const mc_manifest *files,
                         mc_error *err);
void mc_trail_release(mc_trail *trail);

/* Reads the geometries back from the record, and makes the outlook anew. */
mc_status mc_trail_restore(mc_trail *trail, mc_error *err);

/* Adds the outlook's next geometry. */
mc_status mc_trail_extend(mc_trail *trail, mc_error *err);

/* Reads the results of the geometry that has just run, and renews the outlook. */
mc_status mc_trail_measure(mc_trail *trail, mc_error *err);

/* `later` is the member that has run the sections after the relaxation, or negative. */
mc_status mc_trail_store(const mc_trail *trail, int later, mc_output *output, mc_error *err);
