/* The types of orbital sets, which orbital_sets.c lists. It also has their grammar, since inputs
 * give the attributes of any type to a collection of any other. */
#pragma once
#include "input/reader.h"

typedef struct {
    /* Completes a description that has its name, origins, family, size and occupation. */
    mc_status (*read)(mc_reader *reader, const mc_element *collection, const mc_element *set,
                      const mc_cell_spec *cell, mc_orbital_spec *orbitals);
    /* Whether two sets of one collection, alike in size, spin and occupation, are the same
     * orbitals. NULL: they are never taken to be. */
    bool (*same)(const mc_element *const sets[MC_SPINS], const mc_orbital_spec specs[MC_SPINS]);
    bool needs_size;
} mc_orbital_type;

extern const mc_orbital_type mc_spline_sets, mc_lcao_sets;

/* orbital_sets.c */

/* Leaves `twist` as it is if the element has none. */
void mc_read_twist(const mc_element *element, double twist[3]);
/* QMCPACK passes over a twist in the wrong one of a set and its collection. */
mc_status mc_check_stray_twist(const mc_element *stray, const mc_element *home,
                               const double twist[3], mc_error *err);
/* Refuses a spindataset of the element that is not the one the orbitals use. */
mc_status mc_check_spin_dataset(const mc_element *element, const mc_orbital_spec *orbitals,
                                mc_error *err);
/* The spindataset of a set of bands. */
int mc_spin_of_bands(const mc_element *set);
/* Whether the two sets' children under the rule hold the same numbers, or none. */
bool mc_same_numbers(const mc_element *const sets[MC_SPINS], const mc_rule *rule);

/* basis.c */
mc_status mc_read_basis(mc_reader *reader, const mc_element *collection, const mc_element *set,
                        mc_lcao_spec *lcao);

/* electron_gas.c */

/* `set` is a <determinantset>, or NULL. */
bool mc_is_electron_gas(const mc_element *set);
/* Gives it a <slaterdeterminant>, whose rule's first child is that of a <determinant>. */
mc_status mc_fill_electron_gas(const mc_reader *reader, const mc_element *set,
                               const mc_rule *slater_rule, const mc_electrons_spec *electrons);
