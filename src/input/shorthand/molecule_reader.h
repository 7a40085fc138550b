/* What the parts of the reader of <molecule> share. */
#pragma once
#include "formats/molecule.h"
#include "input/shorthand/shorthand.h"

/* molecule.c */
/* From the element's charge and spin, else from those that the molecule's file states. */
mc_status mc_molecule_count_electrons(const mc_element *element, mc_molecule *molecule,
                                      mc_error *err);

/* molecule_atoms.c */
/* Reads the element's own atoms or its .xyz file, with the charge and spin that they state. */
mc_status mc_molecule_read_atoms(mc_reader *reader, const mc_element *element,
                                 mc_molecule *molecule);
mc_status mc_molecule_check_distances(const mc_molecule *molecule, mc_error *err);

/* molecule_diffuse.c */
/* Once the electrons are counted: adds diffuse shells to an anion's basis, or refuses an imported
 * one that lacks them. */
mc_status mc_molecule_settle_tails(const mc_reader *reader, const mc_element *element,
                                   mc_molecule *molecule);

/* molecule_import.c */
/* Reads the file of orbitals, and settles its potentials and electrons. */
mc_status mc_molecule_import(mc_reader *reader, const mc_element *element, mc_molecule *molecule);

/* molecule_state.c */
/* For Hartree-Fock, once the electrons are counted: the occupation, a spin that is not given, and
 * the method. */
mc_status mc_molecule_choose_state(const mc_reader *reader, const mc_element *element,
                                   mc_molecule *molecule);

/* molecule_species.c */
extern const mc_rule mc_element_rule;
/* Gives each atom the species of its element. */
mc_status mc_molecule_group_atoms(mc_molecule *molecule, mc_arena *arena, mc_error *err);
/* Finds each species' potential and, unless the orbitals are imported, its basis. */
mc_status mc_molecule_equip(mc_reader *reader, const mc_element *element, mc_molecule *molecule);
int mc_basis_function_count(const mc_atomic_basis_spec *basis);

/* molecule_model.c */
mc_system_traits mc_molecule_traits(const mc_molecule *molecule);
mc_status mc_molecule_describe(mc_reader *reader, const mc_molecule *molecule,
                               mc_model_spec *model);
