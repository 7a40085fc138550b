/* A walker's quadrature spheres and their points, as cpu/hamiltonian/quadrature.h lists them. */
#pragma once
#include "cpu/fermion/fermion.h"
#include "cpu/jastrow/neighbours.h"
#include "orbitals/spinor.h"

/* An electron within range of an ion. */
typedef struct {
    int electron, ion;
    int first_point;
    int next_at_ion;  /* links the spheres of one ion; -1 ends the list */
    double centre[3]; /* the ion's image */
    mc_real r, d[3];
    mc_real jastrow; /* the electron's U where it stands */
} mc_sphere;

typedef struct {
    const mc_model *model;
    bool determinant_only;                             /* DLA is in force */
    mc_real *range;                                    /* [ions], padded; 0 without a projector */
    double (*directions)[MC_MAX_QUADRATURE_POINTS][3]; /* [species], as turned for this step */
    /* There is room for every electron, and for one more whose terms a T-move renews. */
    int sphere_count, point_count;
    size_t point_capacity;
    mc_sphere *spheres;
    mc_trial_point *points;
    mc_real *terms; /* Re D'/D at each point, and then v_q */
    /* For spinors, else NULL: u . x_i and d . x_i at each point. */
    mc_real (*components)[MC_SPINOR_REALS];
    mc_real *spin_orbit;     /* each point's term of hamiltonian/spin_orbit.h; NULL without any */
    mc_real *l2;             /* and of hamiltonian/l2.h */
    mc_point_ratios *ratios; /* at each point, if the layout has forces; else NULL */
    int *order;
    int *first_at_ion; /* [ions] */
    mc_neighbours neighbours[MC_PARTNER_SETS];
    bool *disturbed; /* [ions] for T-moves */
} mc_quadrature;

/* Where the points of a sphere start, or where all end if it is one past the last. */
MC_INLINE int mc_quadrature_first_point(const mc_quadrature *quadrature, int sphere)
{
    return sphere < quadrature->sphere_count ? quadrature->spheres[sphere].first_point
                                             : quadrature->point_count;
}
