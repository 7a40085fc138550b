/* The rotation of a set of orbitals, as an input and a vp.h5 file describe it. */
#pragma once
#include "base/error.h"

#include <stdbool.h>

/* The logarithm kappa of a rotation; see wavefunction/stored_rotation.h. */
typedef struct {
    const char *file; /* that it was read from */
    int parts;        /* 2 if the angles are complex */
    int count, active_count;
    double *angles; /* [count][parts], in QMCPACK's order of pairs, whose active ones come first */
    /* Only mcrun's files have these; else the counts are 0. */
    int phase_count, sketch_count;
    double *phases; /* Im kappa_pp, if complex */
    double *sketch; /* of the orbitals before the rotation */
} mc_stored_rotation;

/* Takes the kind of dataset, twice, and the name of the set. */
#define MC_ROTATION_DATASET "/RotatedSPOs/rotation_%s/rotation_%s_%s"

enum { MC_ALL_SPARE_ORBITALS = -1 };

typedef struct {
    bool wanted;
    bool marked; /* by <rotated_sposet> or `optimize`; else only `vary` asks for it */
    mc_origin origin;
    const char *name;
    int spare;       /* the orbitals beyond the set's size that take part */
    int given_count; /* <opt_vars> */
    const double *given;
    const mc_stored_rotation *stored; /* or NULL; it replaces <opt_vars> */
} mc_rotation_spec;
