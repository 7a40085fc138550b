/* Geometries with their results, as extended xyz in ASE's units of angstrom and eV. */
#pragma once
#include "formats/xyz.h"

#include <stdio.h>

/* In hartree and bohr. */
typedef struct {
    const mc_atom_list *atoms;
    const double *positions; /* [atoms][3]; NULL: the atoms' own */
    const char *name, *method;
    double energy, energy_error;         /* NaN for none */
    const double *forces, *force_errors; /* [atoms][3]; both NULL for none */
    const char *force_method;            /* NULL if it is the energy's */
} mc_xyz_frame;

void mc_xyz_print(FILE *file, const mc_xyz_frame *frame);
