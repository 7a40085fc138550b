/* Plane-wave orbitals from a file, to be put on B-splines: what the input says. */
#pragma once
#include "base/error.h"

#include <stdbool.h>

/* The values are those of the `sort` attribute. */
typedef enum { MC_SORT_AS_FILE, MC_SORT_BY_ENERGY, MC_SORT_BY_BAND } mc_band_sort;

/* Those of `hybridrep`. */
typedef enum { MC_HYBRID_NEVER, MC_HYBRID_ALWAYS, MC_HYBRID_IF_HELPFUL } mc_hybrid_use;

typedef struct {
    const char *file;                       /* the path to open */
    const struct mc_espresso_run *espresso; /* if that is a folder of pw.x; else NULL */
    int tiling[3][3];   /* supercell rows = tiling x primitive rows; the identity by default */
    bool by_index;      /* `twistnum` is given and `twist` is not */
    int twist_index;    /* used with by_index; checked by set-up */
    double twist[3];    /* reduced; used without by_index; 0 by default */
    double mesh_factor; /* positive; 1 by default */
    int mesh[3];        /* in its place, unless 0 */
    bool single;        /* precision="single" or "float" */
    bool any_precision; /* the input gives none, so the run chooses */
    mc_band_sort sort;  /* by energy by default */
    bool check_norms;   /* true by default */
    bool refine;        /* mesh_factor is raised until the kinetic energy is converged */
    bool finer;         /* and to a tenth of the usual error */
    mc_hybrid_use hybrid;
} mc_spline_spec;
