/* Orbitals that are a rotation of more of them. With a row of orbitals taken as its reals,
 *     row of the set = leading columns of (row of the reference) U,     U orthogonal
 * A complex number is a 2 x 2 block of U. Every table of the set is linear in U, so the result is
 * an ordinary set, and costs no more to evaluate. */
#pragma once
#include "orbitals/orbitals.h"
#include "orbitals/rotation_spec.h"

enum { MC_SKETCH_SIZE = 8 };

typedef struct {
    const mc_rotation_spec *spec;
    const mc_orbitals *built; /* as the family made them */
    /* The same functions. Bands with Bloch phases all give two reals, also to a real wave function.
     */
    mc_orbitals reference;
    int levels, parts; /* orbitals or bands, and the reals that each gives */
    int width;         /* levels * parts */
    double *matrix;    /* U: [width][width] */
    float *single;     /* room for a copy, if a table is in floats */
    int threads;       /* that rotate a table */

    mc_orbitals set;
    int reals;    /* in its row */
    int *columns; /* [reals]: the column of U that gives each */
    int revision; /* counts the changes of U */

    mc_stored_rotation stored; /* as last prepared for a file; else its `parts` is 0 */
} mc_rotation;
