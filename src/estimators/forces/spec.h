/* The settings of an estimator of forces, as the input gives them. */
#pragma once
#include <stdbool.h>

typedef struct {
    bool in_columns;         /* QMCPACK's acforce, which is skipped where it cannot be honoured */
    bool of_molecule;        /* after <molecule>, which sees to the orbitals' response */
    bool optimised_orbitals; /* so that they can do without it */
    bool came_optimised;     /* by an earlier run, so that they are not the mean field's */
    double warp_power;       /* 0 for no warp */
    double node_distance;    /* bohr; negative for the default */
    double history_time;     /* 1/hartree */
} mc_force_spec;
