/* One set of orbitals as the input describes it: a <sposet> with the attributes of its collection,
 * or an old-style <determinant> with those of its <determinantset>. */
#pragma once
#include "orbitals/lcao/spec.h"
#include "orbitals/orbitals.h"
#include "orbitals/rotation_spec.h"
#include "orbitals/spline/spec.h"

/* <occupation>. The numbers are kept as written; set-up checks them. */
typedef enum {
    MC_OCCUPY_GROUND, /* also with no element, or with no mode and no numbers */
    /* mode="excited": signed 1-based positions, -4 5 emptying orbital 4 and filling 5. */
    MC_OCCUPY_EXCITED,
    /* mode="excited" format="band", for splines: 4 x pairs integers, which are (k-point, band) for
     * each orbital to empty, then for each to fill. */
    MC_OCCUPY_EXCITED_BANDS,
    /* mode="table" or no mode, for LCAO: a number for each row, positive to take it. */
    MC_OCCUPY_TABLE
} mc_occupation_mode;

typedef struct {
    mc_origin origin;
    mc_occupation_mode mode;
    int count;
    double *numbers;
} mc_occupation_spec;

typedef struct {
    double twist[3]; /* reduced */
} mc_plane_wave_spec;

typedef struct {
    const char *name;
    mc_origin origin;            /* of the set */
    mc_origin collection_origin; /* of the element that carries href, tilematrix and twist */
    mc_orbital_family family;
    int size;         /* 0 if not given, which only LCAO allows: as many as there are */
    int spin_dataset; /* which spin of a file; 0 by default */
    mc_occupation_spec occupation;
    mc_rotation_spec rotation;
    union {
        mc_plane_wave_spec plane_waves;
        mc_spline_spec spline;
        mc_lcao_spec lcao;
    };
} mc_orbital_spec;
