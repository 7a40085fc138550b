/* Small made-up models that between them take every path through a back end.
 * They have no symmetry and need no files. The orbitals are random, not eigenfunctions. */
#pragma once
#include "jastrow/separable.h"
#include "jastrow/three_body.h"
#include "model/setup.h"

typedef enum { OPEN_CELL, WALLED_CELL, BOX_CELL, FCC_CELL, SHEARED_CELL, SLAB_CELL } sample_cell;

typedef enum {
    NO_ORBITALS,
    FREE_ORBITALS,
    PERIODIC_SPLINES,
    ANTIPERIODIC_SPLINES,
    BLOCH_SPLINES,
    GAUSSIANS, /* up to l = 2 */
    HIGH_GAUSSIANS,
    SLATERS,
    ANTIPERIODIC_GAUSSIANS /* the others are periodic in a periodic cell, or twisted if complex */
} sample_orbitals;

typedef enum {
    NO_JASTROW,
    SPLINE_JASTROW,
    PADE_JASTROW,
    MANY_JASTROWS /* both forms, spin-dependent, and with pairs that have no function */
} sample_jastrow;

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): recipes give the first three in order
typedef struct {
    const char *name;
    sample_cell cell;
    double stretch; /* of the cell and the ions' positions; 0 means 1 */
    int ions;       /* of the species A, B, A, C in turn */
    int up, down;
    sample_orbitals orbitals;
    sample_jastrow jastrow;
    int quadrature_rule; /* of species A; 0 for bare ions */
    int terms;           /* of an expansion, with every excitation level that fits; 0 for none */
    bool is_complex, single_table, two_sets;
    bool hybrid; /* splines have made-up spheres, apart from the ions */
    bool dla, fixed_grid, minimum_image;
    bool long_splines; /* some pair functions have about 40 coefficients */
    bool three_body;   /* a periodic cell needs a Wigner-Seitz radius of 3 bohr */
    bool separable;    /* two such terms, or one if there is a single ion */
    bool k_space;      /* two such terms; in a periodic cell */
    bool cusps;        /* of LCAO orbitals; made up, and so wide that electrons often meet them */
    bool mpc, flux;
    /* Spinors need `is_complex`, `up` electrons only, and Bloch splines or LCAO orbitals. With a
     * quadrature rule, species A and C then have spin-orbit terms. */
    bool spinors, unphysical_spin_orbit;
    bool masses, charges; /* unlike an electron's and each other's; charges need bare ions */
    bool trapped;         /* a harmonic potential, and site Gaussians for all but one particle */
    /* The pairs' range in bohr, or more for the longest that the cell allows; 0 for no backflow.
     * Ions get all their functions. */
    double backflow;
    bool l2; /* with a quadrature rule, species A and C have L2 terms */
} sample_recipe;

typedef struct {
    sample_recipe recipe;
    mc_arena arena;
    mc_model_spec spec;
    mc_model_setup setup;
} sample;

/* A sample is made in two stages, so that a test can alter the description in between. */
void sample_describe(const sample_recipe *recipe, sample *out);
void sample_build(sample *s);
void sample_create(const sample_recipe *recipe, sample *out);
void sample_release(sample *s);

/* Set-up without the orbitals, for a description that may be refused. */
mc_status sample_prepare(sample *s, mc_error *err);

/* Releases the sample that is a cmocka test's state. */
int sample_teardown(void **state);

/* Zeroed memory that lasts as long as the sample. */
void *sample_allocate(sample *s, size_t count, size_t size);

/* Starting positions [walkers][coordinates]; in a periodic cell some lie outside it.
 * With cusps or a three-body term, three electrons are close to one ion. */
double *sample_positions(sample *s, int walkers);

/* Within [-1, 1), and a pure function of its arguments. */
double sample_noise(int series, size_t index);

/* The formulas behind the pseudopotential tables: V_loc + Z / r, and V_l - V_loc. */
double sample_local_correction(const mc_species *species, double r);
double sample_channel(const mc_species *species, int l, double r);
double sample_spin_orbit(const mc_species *species, int l, double r); /* v_l */
double sample_l2(const mc_species *species, double r);                /* v of an L2 term */

/* The polynomial of jastrow/three_body.h, term by term. */
double sample_triplet(const mc_three_body_function *f, double a, double b, double c);

/* The function of jastrow/separable.h, for electrons at distances a and b from the ion. */
double sample_separable(const mc_separable_function *f, bool unlike, double a, double b,
                        double cosine);

/* For sample_describe and sample_build. */
void sample_describe_jastrows(sample *s);
void sample_describe_backflow(sample *s);
mc_multideterminant *sample_multideterminant(sample *s);
const mc_orbitals *sample_orbital_set(sample *s, int count, int series);
