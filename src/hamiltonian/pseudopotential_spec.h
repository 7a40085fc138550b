/* A semilocal pseudopotential as its file and its <pseudo> entry describe it.
 * The reader converts the grid to radii and the data to r V in hartree bohr.
 * Everything else is checked by set-up. */
#pragma once
#include "base/error.h"
#include "hamiltonian/nonlocal.h"

enum { MC_DEFAULT_QUADRATURE_RULE = 4 };

typedef struct {
    mc_origin origin;    /* of the <pseudo> entry in the input */
    const char *species; /* its elementType */
    const char *path;    /* of the file */
    bool of_gaussians;   /* the file has Gaussian terms, and the table was made from them */

    const char *symbol; /* from the file's header; may be NULL */
    int atomic_number;  /* 0 if the header gives none */
    double valence;     /* zval */

    int point_count;
    double *radii;     /* [point_count], ascending, bohr */
    int channel_count; /* l = 0 to channel_count - 1 */
    double
        *r_times_v[MC_MAX_CHANNELS]; /* [point_count] each: the full potential, tending to -zval */
    double cutoff;                   /* the largest `cutoff` of any channel; 0 if none is given */

    /* The entry's value, else the file's. */
    int local_channel;   /* l-local; -1 if neither gives it */
    int quadrature_rule; /* nrule; MC_DEFAULT_QUADRATURE_RULE if neither gives it */
    bool fixed_grid;     /* disable_randomize_grid */

    int spin_orbit_count;                            /* l = 1 to spin_orbit_count */
    double *r_times_spin_orbit[MC_MAX_CHANNELS - 1]; /* [point_count] each */

    double *r_times_l2; /* [point_count]: the factor of L^2; NULL without one */
    double l2_cutoff;   /* bohr */
} mc_pseudopotential_spec;

/* The first radius from which on every channel is within 1e-5 Ha of the local one. */
static inline double mc_where_channels_meet(const mc_pseudopotential_spec *pseudo)
{
    const double *local = pseudo->r_times_v[pseudo->local_channel], negligible = 1e-5;
    int last = 0;
    for (int l = 0; l < pseudo->channel_count; l++)
        for (int i = last; i < pseudo->point_count - 1; i++)
            if (fabs(pseudo->r_times_v[l][i] - local[i]) > negligible * pseudo->radii[i]) last = i;
    return pseudo->radii[last + 1];
}
