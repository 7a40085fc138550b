/* A <molecule> that stands for several systems. Each geometry is an *entry* of the set's table,
 * whose value is a sum of the energies of *members*. A member runs once, whatever needs it. */
#pragma once
#include "formats/geometry.h"

enum { MC_MAX_MEMBERS = 1000 }; /* file names hold three digits */

typedef enum { MC_SET_TOTAL, MC_SET_INTERACTION, MC_SET_ATOMISATION } mc_set_quantity;

typedef struct {
    mc_atom_list atoms; /* with its own charge and multiplicity */
    mc_formula formula;
    bool is_fragment;
} mc_member;

typedef struct {
    const char *label;
    const char *fault;  /* why it cannot be run, or NULL */
    mc_atom_list atoms; /* of the whole */
    double distance;    /* of a scan, in bohr; else NaN */
    int term_count;     /* the first term is the whole */
    int *members;
    double *factors;
} mc_entry;

/* <qmc method="relax">. Its set has one member, the start, and the search makes the others. */
typedef struct {
    mc_origin origin;
    bool diffusion;                 /* the final forces are DMC's */
    double bond_error, angle_error; /* in bohr and radians */
    int most_geometries;
    bool has_later_sections;
} mc_relax_spec;

typedef struct mc_set_spec {
    const mc_relax_spec *relax; /* or NULL */
    mc_set_quantity quantity;
    int member_count, entry_count;
    mc_member *members;
    mc_entry *entries;
    int at_once; /* members in one process; 0 if it is left to mcrun */
} mc_set_spec;

/* The extremes over the members of a difference, so that all of them take the same defaults. */
typedef struct {
    double bare_charge, valence; /* as in mc_system_traits */
    int electrons;
    bool has_anion;
} mc_set_extremes;

/* What a member of a relaxation runs, after its optimisation: rough forces by VMC, forces by the
 * final method, or the sections that follow the relaxation. */
typedef enum { MC_ROUGH_FORCES, MC_FINAL_FORCES, MC_LATER_SECTIONS } mc_relax_task;

typedef struct mc_member_choice {
    const mc_member *member;
    mc_set_extremes extremes;
    mc_relax_task task;
    double target_force_error;
} mc_member_choice;
