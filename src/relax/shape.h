/* The bonds, angles or dihedrals of a minimum, with their errors, in bohr and degrees. */
#pragma once
#include "relax/search.h"

typedef struct {
    int count;
    int *atoms; /* [count][2, 3 or 4], from 0 */
    double *means, *errors;
    bool *is_weak;
} mc_shape_table;

/* Of those with `atoms` atoms. `size` counts the Cartesian coordinates. */
mc_status mc_shape_tabulate(const mc_relax_outlook *minimum, int size, int atoms, mc_arena *arena,
                            mc_shape_table *table, mc_error *err);
