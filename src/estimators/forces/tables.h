/* The model as the forces' passes read it, in a back end's precision and memory. Positions are
 * relative to the cell's centre. */
#pragma once
#include "base/arena.h"
#include "hamiltonian/hamiltonian.h"
#include "jastrow/separable.h"
#include "wavefunction/wavefunction.h"

#include <stdalign.h>

/* A vector and one more number, which are loaded together. */
typedef struct MC_REAL_NAME(mc_force_vector) {
    alignas(16) mc_real v[3];
    mc_real w;
} mc_force_vector;

/* An mc_radial. */
typedef struct MC_REAL_NAME(mc_force_cubics) {
    const mc_force_vector *rows;
    mc_real scale, intervals;
} mc_force_cubics;

typedef struct MC_REAL_NAME(mc_force_functor) {
    mc_force_cubics spline; /* no rows for a Pade function */
    mc_real a, b, c;
    mc_real cutoff2; /* 0 where there is no function */
} mc_force_functor;

typedef struct MC_REAL_NAME(mc_force_polynomial) {
    const mc_real *g; /* as in jastrow/three_body.h */
    int ion_power, electron_power;
    mc_real range; /* 0 where there is no function */
} mc_force_polynomial;

/* A separable function at one ion. */
typedef struct MC_REAL_NAME(mc_force_site) {
    int ion;
    mc_real cutoff;
    mc_separable_shape shape;
    const mc_real *c;
} mc_force_site;

typedef struct MC_REAL_NAME(mc_force_species) {
    mc_force_cubics local; /* f of hamiltonian/coulomb.h; no rows without it */
    int channels, point_count;
    mc_force_cubics potential[MC_MAX_CHANNELS];
    mc_real weights[MC_MAX_QUADRATURE_POINTS];
} mc_force_species;

typedef struct MC_REAL_NAME(mc_force_ion) {
    mc_force_vector position;
    double repulsion[3]; /* the gradient of the ions' own energy */
    int species;
    int first_site, end_site;
} mc_force_ion;

typedef struct MC_REAL_NAME(mc_force_primitive) {
    alignas(16) mc_real exponent;
    mc_real coefficient;
    mc_real rate; /* -exponent / ln 2 */
    mc_real power;
} mc_force_primitive;

typedef struct MC_REAL_NAME(mc_force_shell) {
    int l, first_function, first_primitive, end_primitive;
    bool slater;
    mc_real cutoff;
} mc_force_shell;

/* The orbitals of one spin, or of both. */
typedef struct MC_REAL_NAME(mc_force_set) {
    int first_electron, electrons;
    int orbitals, functions;
    const int *first_shell; /* [ions + 1] */
    const mc_real *cutoffs; /* [ions]: the longest of their shells' */
    const mc_force_shell *shells;
    const mc_force_primitive *primitives;
    const mc_real *coefficients, *transposed; /* C as [functions][orbitals], and C^T */
    const mc_real *response;                  /* dC/dR: [3 ions][functions][orbitals], or NULL */
    const mc_cusp *cusps;                     /* [ions][orbitals], or NULL */
    const double *cusp_pieces; /* as in mc_lcao, of rotated orbitals, which are all in use */
    mc_real cusp_radius;
} mc_force_set;

typedef struct MC_REAL_NAME(mc_force_tables) {
    int electrons, ion_count, species_count;
    int slices; /* among which the electrons share out their partners */
    int most_spheres, most_points;
    double centre[3];
    const mc_force_ion *ions;
    const mc_force_species *species;
    int spin_count[MC_SPINS];
    int orbitals[MC_SPINS]; /* that each spin uses */
    int pitch;              /* of an electron's row of them */
    int set_count;
    mc_force_set sets[MC_SPINS];

    int one_body_count, two_body_count, three_body_count, site_count;
    const mc_force_functor *one_body;      /* [term][species][spin] */
    const mc_force_functor *two_body;      /* [term][partner's spin][spin] */
    const mc_force_polynomial *three_body; /* [term][species][spin][partner's spin] */
    const mc_force_site *sites;            /* ion by ion */

    mc_real repulsion; /* 1 if the electrons' counts in the energy, else 0 */
    mc_harmonic_trap trap;
    double constant; /* of the local energy, with the terms that are `counted` */
    bool counted[MC_TERM_COUNT];
} mc_force_tables;

/* Gives the copy that the passes shall read. */
typedef struct {
    const void *(*copy)(void *context, const void *values, size_t bytes);
    void *context;
} mc_force_memory;

/* For a model that estimators/forces/support.h accepts. Without `memory`, the tables stay in the
 * arena. */
MC_C_FUNCTION mc_status MC_REAL_NAME(mc_force_tables_build)(
    const mc_system *system, const mc_wavefunction *psi, const mc_hamiltonian *hamiltonian,
    const mc_force_memory *memory, mc_arena *arena, mc_force_tables *tables, mc_error *err);

/* The value, and three derivatives by r. */
MC_INLINE void mc_force_cubics_at(const mc_force_cubics *f, mc_real r, mc_real u[4])
{
    mc_real t;
    const mc_force_vector row = f->rows[mc_radial_locate(r, f->scale, f->intervals, &t)];
    const mc_real c[4] = {row.v[0], row.v[1], row.v[2], row.w}, scale2 = f->scale * f->scale;
    u[0] = mc_cubic(c, t);
    u[1] = f->scale * mc_cubic_slope(c, t);
    u[2] = scale2 * mc_cubic_curvature(c, t);
    u[3] = scale2 * f->scale * 6 * c[3];
}
