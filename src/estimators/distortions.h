/* Crystals that differ a little from the input's, and what follows from their energies.
 * A point r of the input's crystal becomes r (1 + strain), after an atom has moved by its shift. */
#pragma once
#include "base/arena.h"
#include "system/system_spec.h"

enum { MC_MAX_DISTORTIONS = 8, MC_MAX_DIFFERENCES = 2 * MC_MAX_DISTORTIONS };

typedef struct {
    mc_origin origin;
    const char *file; /* of its bands */
    const struct mc_espresso_run *espresso;
    mc_cell_spec cell; /* the supercell */
    mc_ions_spec ions;
    double strain[3][3];
    double (*shifts)[3]; /* [atoms] bohr */
} mc_distortion;

/* sum_k factors[k] (E_k - E), for the supercell's energies E_k of the distortions. */
typedef struct {
    char name[24];
    const char *unit;
    double factors[MC_MAX_DISTORTIONS];
    /* Of a force constant: its mode's mass in daltons, or 0 if that is not known. */
    double mass;
    char mass_name[16];
} mc_energy_combination;

typedef struct {
    int count;
    mc_distortion list[MC_MAX_DISTORTIONS];

    /* The input's primitive cell. */
    mc_cell cell;
    double cells; /* in the supercell */
    int atoms;
    double (*positions)[3];
    double *masses; /* [atoms] daltons; 0 where not known */

    int combination_count; /* the first `count` are the differences themselves */
    mc_energy_combination combinations[MC_MAX_DIFFERENCES];
} mc_distortions;

/* Lists the combinations. Distortions that are multiples of one another lie on a line, along which
 * a polynomial through all their energies gives a slope and, from two on, a curvature. */
mc_status mc_distortions_combine(mc_distortions *set, mc_error *err);
