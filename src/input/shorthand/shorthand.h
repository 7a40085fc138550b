/* Elements that stand for a whole system. Each fills in the model's description itself, and this is
 * the part that they share. */
#pragma once
#include "hamiltonian/core_potential.h"
#include "input/reader.h"
#include "input/xml/text.h"

/* The names of the particle sets. */
#define MC_SHORTHAND_ELECTRONS "e"
#define MC_SHORTHAND_IONS "ion0"

/* What the choice of time steps and moves depends on. */
typedef struct {
    double bare_charge; /* the largest of a nucleus with no pseudopotential; else 0 */
    double valence;     /* the largest of an ion with one; else 0 */
    int electrons;      /* 0 for --init */
    bool has_pseudopotential;
    bool averages_twists;
    bool relaxes; /* the section gives the final forces of a relaxation */
} mc_system_traits;

/* Makes room, for the caller to fill. */
mc_status mc_shorthand_reserve_ions(const mc_reader *reader, int species, int count,
                                    mc_ions_spec *ions);

/* Makes one named set of orbitals for both spins, or two, and a determinant for each spin that has
 * electrons. The caller gives the sets their size, spin and source. */
mc_status mc_shorthand_make_sets(const mc_reader *reader, mc_orbital_family family, int count,
                                 const int electrons[MC_SPINS],
                                 mc_determinant_spec determinants[MC_SPINS],
                                 mc_orbital_spec **sets);

/* Adds to a model that has its cell, ions and determinants: the electrons, the Hamiltonian but for
 * the species' potentials, and what an included wave function brings. The Jastrow terms and the
 * estimators are then the shorthand's children, and the sections have what they left out. */
mc_status mc_shorthand_complete(mc_reader *reader, const int electrons[MC_SPINS],
                                mc_system_traits traits, mc_model_spec *model);

/* Gives those defaults to the sections of a full input, whose particles and Hamiltonian are read.
 */
mc_status mc_complete_written_sections(const mc_reader *reader, const mc_model_spec *model);

/* A file, else Gaussian terms, else the bare nucleus. */
typedef struct {
    const char *href;
    const mc_element *entry; /* that has the settings for the file, or NULL */
    const mc_core_potential *core;
} mc_potential_source;

mc_status mc_shorthand_add_potential(mc_reader *reader, int species, mc_potential_source source,
                                     mc_model_spec *model);

/* section_defaults.c */

/* Prints as <parameter> elements the settings that `qmc` lacks. The edition is the job's. */
void mc_print_section_defaults(FILE *xml, const mc_element *qmc, mc_system_traits traits,
                               int edition);
