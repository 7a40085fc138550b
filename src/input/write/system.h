/* QMCPACK's XML for the model that a shorthand stands for. Each element starts a line, indented
 * for a child of <qmcsystem>. Numbers read back to the last bit. */
#pragma once
#include "input/input.h"

#include <stdio.h>

/* <simulationcell>, if there is a lattice, and the two particle sets. */
void mc_print_particles(FILE *xml, const mc_system_spec *system);

/* The <sposet_collection> and the <determinantset> of a <wavefunction>. */
void mc_print_determinants(FILE *xml, const mc_input *input, const mc_parameters *parameters);

/* The terms of a <hamiltonian>. potentials[entry] are the files for its <pseudo> entries. */
void mc_print_hamiltonian_terms(FILE *xml, const mc_hamiltonian_spec *hamiltonian,
                                const char *const *potentials);

/* A whole file of semilocal potentials, for an mc_pseudopotential_spec of Gaussian terms. */
void mc_print_potential_table(FILE *xml, const void *pseudopotential);
