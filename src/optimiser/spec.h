/* What an input asks of the optimiser. Energies are in hartree. */
#pragma once
#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    MC_UPDATE_ONE_SHIFT,      /* the linear method */
    MC_UPDATE_ADAPTIVE,       /* the same, with three shifts in a pass */
    MC_UPDATE_RECONFIGURATION /* stochastic reconfiguration, with three lengths of step */
} mc_update_method;

typedef struct {
    mc_update_method method;
    const char *older_name; /* of a method that this one stands in for; else NULL */
    bool automatic;         /* the section makes passes until it has converged */
    bool tunes_timestep;
    int64_t final_samples; /* of an automatic section; 0 leaves it to choose */

    double variance_share;   /* b: the cost is (1 - b) energy + b variance */
    double least_fraction;   /* of the samples that must stay effective when they are reweighted */
    double largest_change;   /* of a spline's or a determinant's coefficient, in one pass */
    double shift_i, shift_s; /* of the linear method */
    double sr_tau, sr_regularization, sr_tolerance;

    bool has_root; /* else the state is the one that the wave function is nearest to */
    int root;      /* the number of the expansion's states below it */

    bool frozen;        /* steps are found and judged, but not taken */
    bool names_vp_file; /* opt.xml refers to vp.h5 */
    const char *subset; /* the groups of parameters; NULL for all */
    unsigned vary; /* the MC_VARY bits of wavefunction/parameters.h; 0 for all that is marked */
    mc_origin subset_origin; /* of either */
} mc_optimiser_spec;

enum {
    MC_MOST_LOWER_STATES = 16,
    MC_MOST_DENSE_PARAMETERS = 1000, /* beyond which no matrix is formed */
    /* In a pass, unless the input asks for more; and in one that moves the nodes. */
    MC_MOST_AUTOMATIC_SAMPLES = 1 << 19,
    MC_MOST_NODAL_SAMPLES = 1 << 22
};

/* The method that runs with this many parameters besides the angles of orbitals. */
static inline mc_update_method mc_update_method_for(const mc_optimiser_spec *spec, int parameters)
{
    return parameters > MC_MOST_DENSE_PARAMETERS ? MC_UPDATE_RECONFIGURATION : spec->method;
}
