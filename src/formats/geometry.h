/* What a list of atoms says by its positions alone: bonds, congruence and a formula. */
#pragma once
#include "formats/xyz.h"

double mc_atom_distance(const mc_atom *a, const mc_atom *b);

/* In bohr, rounded: they only have to tell a bond from a contact. */
double mc_covalent_radius(int z);
bool mc_atoms_are_bonded(const mc_atom *a, const mc_atom *b);

/* Numbers the bonded groups from 0, in the order of their first atoms, and returns their count.
 * A ghost gets -1. The bond between the two atoms `cut`, unless that is NULL, does not count. */
int mc_find_molecules(const mc_atom_list *list, const int cut[2], int *molecule_of);

/* Whether a rotation, a reflection and a renumbering take one into the other, with every distance
 * kept within 2e-4 bohr. `partners` is scratch for each atom. */
bool mc_atoms_are_congruent(const mc_atom_list *a, const mc_atom_list *b, int *partners);

typedef struct {
    char text[64];
} mc_formula;

/* In Hill's order, with the charge: "CH4", "HO(-1)". */
mc_formula mc_formula_of(const mc_atom_list *list);

/* Reads numbers from 1 and ranges, such as "1-3, 7", and sets chosen[number - 1]. False if there
 * are none, or any is malformed, repeated or above `count`. */
bool mc_parse_ranges(const char *text, int count, bool *chosen);
