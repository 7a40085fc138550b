/* The settings of an estimator of forces, as the input gives them. */
#pragma once
#include <stdbool.h>

typedef struct {
    bool in_columns;         /* QMCPACK's acforce, which is skipped where it cannot be honoured */
    bool of_molecule;        /* after <molecule>, which sees to the orbitals' response */
    bool optimised_orbitals; /* an earlier section varies them, so they need none */
    double warp_power;       /* 0 for no warp */
    double node_distance;    /* bohr; negative for the default */
    double history_time;     /* 1/hartree */
} mc_force_spec;
