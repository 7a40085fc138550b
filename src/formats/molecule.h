/* A molecule as <molecule> describes it, with orbitals that are imported or yet to be solved for.
 */
#pragma once
#include "determinant/multideterminant_spec.h"
#include "formats/xyz.h"
#include "scf/spec.h"
#include "system/system_spec.h"

enum { MC_UNKNOWN = -1, MC_MAX_MOLECULE_FUNCTIONS = 20000 };

/* Atoms of one element with one basis and one potential. Ghosts count all their electrons as core,
 * and have no potential. */
typedef struct {
    const char *name;
    int atomic_number;
    int core_electrons;            /* an import may leave this MC_UNKNOWN */
    const mc_core_potential *core; /* NULL if it has none; for a table, NULL or a fit to it */
    const char *table;             /* the path of that table, or NULL */
    mc_atomic_basis_spec basis;    /* each shell's contractions give it the norm 1 */
    int diffuse_shells;            /* how many of its shells mcrun added */
} mc_molecule_species;

/* A row for each orbital: first the doubly occupied, then the singly occupied, then the empty. */
typedef struct {
    int counts[2], function_count;
    int spin_count; /* 2 if the spins have orbitals of their own */
    double *coefficients[2];
    double *levels[2]; /* hartree; NULL if they are not known */
} mc_molecular_orbitals;

typedef struct {
    int count; /* 0 for the one determinant of the lowest orbitals */
    int words;
    double *coefficients;
    double *imaginary_parts; /* NULL or zero in a molecule */
    uint64_t *strings[2];    /* [count][words], as in determinant/multideterminant_spec.h */
} mc_determinant_list;

typedef struct mc_molecule {
    mc_origin origin;
    int atom_count, species_count;
    mc_atom *atoms;
    mc_molecule_species *species;
    int electrons[2]; /* up and down, without the cores; an import may leave them MC_UNKNOWN */
    /* What the file of the atoms or orbitals says, for the input's charge and spin to override. */
    int stated_charge, stated_spin; /* the spin may be MC_UNKNOWN */

    const char *source;     /* the file of an import; NULL for Hartree-Fock */
    uint32_t text_hash;     /* of that file, if it is text */
    const char *convention; /* how its writer departs from the format, or NULL */
    double deviation;       /* of its orbitals from orthonormal */
    bool used_potentials;   /* it says that they were made with pseudopotentials */
    bool has_fractions;     /* as occupations, so that its levels mean little */
    bool spin_is_unclear;   /* `electrons` has its total, but the occupations allow several spins */
    bool may_be_halved;     /* it lists only up electrons, which may each stand for a pair */
    mc_scf_method method;
    mc_functional functional;
    int max_iterations;
    mc_scf_saddle saddle;
    mc_scf_occupation occupation;
    bool spin_is_given;   /* by the input or its files */
    bool spin_is_assumed; /* nor is it known, as an atom's is */
    /* The model's description points into these. Hartree-Fock's are the occupied orbitals alone,
     * and are the first functions of the basis until the caller fills them in. */
    mc_molecular_orbitals orbitals;
    mc_determinant_list determinants;
    const char *saved_as;  /* the file that the caller saves the orbitals in, for XML to name */
    const char *solved_as; /* NULL, or an earlier run's file, which may have these orbitals */
} mc_molecule;

static inline int mc_species_charge(const mc_molecule_species *species)
{
    return species->atomic_number - species->core_electrons;
}

static inline bool mc_species_is_ghost(const mc_molecule_species *species)
{
    return species->core_electrons == species->atomic_number;
}

static inline bool mc_species_has_potential(const mc_molecule_species *species)
{
    return species->core || species->table;
}

/* "He", or "X-He" for a ghost, with `number` after it if that is above 1. */
mc_status mc_species_name(const mc_atom *atom, int number, mc_arena *arena, const char **name,
                          mc_error *err);

/* The sum of the ions' charges, and that less the electrons. */
int mc_molecule_ionic_charge(const mc_molecule *molecule);
int mc_molecule_charge(const mc_molecule *molecule);

/* What keeps mcrun's mean fields from taking an import's orbitals, as in "has many determinants";
 * or NULL. */
const char *mc_molecule_bars_mean_field(const mc_molecule *molecule);
