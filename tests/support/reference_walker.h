/* One walker, slowly and obviously: plain sums of whole determinants by elimination, derivatives by
 * finite differences, Gaussian Ewald sums, and pseudopotentials from their formulas. */
#pragma once
#include "support/sample.h"
#include "walkers/crowd.h"

typedef struct {
    const sample *sample;
    const mc_model *model;
    mc_arena arena;
    double (*positions)[3];
    /* They follow the positions; NULL without spinors. To ask about another spin coordinate, set it
     * here, and then either restore it or call reference_move. */
    double *spins;
    double _Complex *matrix[MC_SPINS];       /* [electron of the spin][orbital] */
    double _Complex *determinants[MC_SPINS]; /* [string] */
    double _Complex fermion;                 /* Psi without its Jastrow factor */
} reference_walker;

void reference_walker_create(const sample *s, const double *positions, reference_walker *walker);
void reference_walker_release(reference_walker *walker);
void reference_move(reference_walker *walker, int electron, const double to[3]);

static inline double reference_mass(const reference_walker *walker, int electron)
{
    return walker->model->system.kinds[mc_spin_of(&walker->model->system, electron)].mass;
}

/* Psi with one electron elsewhere, over Psi. */
typedef struct {
    double _Complex determinant;
    double jastrow;
} reference_ratio;

reference_ratio reference_ratio_at(const reference_walker *walker, int electron,
                                   const double to[3]);

/* Re grad ln Psi, were the electron at `at`. */
void reference_velocity(const reference_walker *walker, int electron, const double at[3],
                        double v[3]);

double reference_kinetic(const reference_walker *walker, int electron);

/* reference_spinors.c: the row of spinors, and Re d ln Psi / ds were the electron at `at`. */
void reference_spinors(const mc_orbitals *components, const double r[3], double spin,
                       double _Complex *row);
double reference_spin_velocity(const reference_walker *walker, int electron, const double at[3]);

/* reference_backflow.c: D, with one electron at r. */
double _Complex reference_backflow_determinants(const reference_walker *walker, int electron,
                                                const double r[3]);
/* Gaussian elimination with partial pivoting, which destroys the matrix. */
double _Complex reference_determinant(int n, double _Complex a[n][n]);

/* One quadrature point of the non-local energy. */
typedef struct {
    int electron;
    double position[3], value;
    double spin_orbit, l2;
} reference_term;

/* The spin-orbit term of a point `to`, in the direction n from an ion that is d from the electron,
 * without its weight. */
double reference_spin_orbit(const reference_walker *walker, int electron, const mc_species *species,
                            const double d[3], const double n[3], const double to[3]);

/* Stores one electron's terms, at most ions * MC_MAX_QUADRATURE_POINTS; returns their number. */
int reference_nonlocal_terms(const reference_walker *walker, int electron, mc_stream stream,
                             bool t_moves, reference_term *terms);

typedef struct {
    double value[MC_TERM_COUNT];
    double size[MC_TERM_COUNT]; /* of the numbers that were added up, to scale a tolerance by */
    double log_amplitude;
} reference_energy;

reference_energy reference_measure(const reference_walker *walker, mc_stream stream, bool t_moves);

typedef struct {
    reference_energy energy;
    double proposed_r2, accepted_r2;
    int accepted, t_moves;
    /* The closest that a random number came to a threshold. When it is tiny, rounding decides. */
    double margin;
} reference_outcome;

/* The rule's first step, from the same random streams as a back end's. */
reference_outcome reference_step(reference_walker *walker, const mc_step_rule *rule, uint64_t id);
