/* An estimator as the input describes it. Defaults that depend on the system are settled
 * by estimators/measurement.h. Lengths are in bohr, and a 0 means "not given". */
#pragma once
#include "estimators/forces/spec.h"
#include "estimators/observable.h"
#include "orbitals/orbital_spec.h"
#include "system/system_spec.h"

enum {
    MC_MAX_ESTIMATORS = 64, /* in an input: a section names its own by the bits of a word */
    MC_MAX_BINS = 1 << 25,  /* of a section */
    MC_MAX_WAVE_VECTORS = 1 << 18,
    MC_MAX_BASIS_ORBITALS = 1024,
    MC_MOST_IONS_IN_COLUMNS = 96
};

typedef struct {
    bool has_edges, has_corner, has_centre;
    double edges[3][3], corner[3], centre[3];
} mc_box_spec;

/* The orbitals of a density matrix: a choice among the first `size` of one set. */
typedef struct {
    mc_orbital_spec set;
    int count;
    int *members; /* [count] */
    /* These two affect stat.h5 alone, which follows QMCPACK's conventions. */
    bool normalised;    /* take the orbitals as they are */
    bool volume_normed; /* but divide them by the root of the box's volume */
} mc_basis_choice;

typedef struct {
    mc_origin origin;
    const char *name; /* NULL if the reader has skipped it */
    mc_observable_kind kind;
    bool legacy; /* the older spelling, where its layout differs; a density then sums the spins */
    int64_t signature; /* differs between estimators whose blocks must not be mixed */

    mc_box_spec box; /* density and density matrix */
    int grid[3];
    double spacing[3]; /* density: gives the grid if that is not */

    int bins; /* pair correlation: any two of these three give the other */
    double range, bin_width;

    double k_max, k_max_along[3]; /* 1/bohr */
    double k_max_times_radius;    /* structure factor: LR_dim_cutoff */
    int samples;                  /* points r', if there is no grid */

    bool finite_size;        /* a structure factor for the energy at infinite size */
    double dielectric;       /* which screens a charged cell */
    int electrons[MC_SPINS]; /* the input's, which a grand-canonical twist need not have */

    double scale; /* density matrix: of the box */
    mc_basis_choice basis;

    bool stores_array; /* besides the columns, for those that have some */
    int spin;          /* deviation: the particles of this group, from these sites */
    mc_sites sites;
    bool by_axis;

    mc_force_spec forces;
} mc_estimator_spec;

/* Such an estimator is what the run is for, so a fault in it is never passed over. */
static inline bool mc_gives_whole_forces(const mc_estimator_spec *spec)
{
    return spec->kind == MC_FORCES && !spec->forces.in_columns;
}
