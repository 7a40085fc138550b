/* A molecule's bonds, angles and torsions about one geometry, and a model Hessian that is diagonal
 * in them. They are redundant, and weak springs on the Cartesian coordinates hold whatever they
 * miss. Positions are [atoms][3] in bohr, and angles are in radians. */
#pragma once
#include "formats/xyz.h"

typedef enum {
    MC_BOND,
    MC_ANGLE,       /* at the middle atom */
    MC_DIHEDRAL,    /* about the two middle atoms */
    MC_LINEAR_BEND, /* of a nearly straight angle, along `axis` */
    MC_IMPROPER,    /* the dihedral that takes the second atom out of its neighbours' plane */
    MC_CARTESIAN    /* of one atom, along `axis` */
} mc_internal_kind;

typedef struct {
    mc_internal_kind kind;
    int atom_count, atoms[4];
    double axis[3];
    bool is_weak;     /* it runs through a contact between two bonded groups */
    double reference; /* its value at the geometry */
    double stiffness; /* the model's force constant */
    double doubt;     /* that constant's relative uncertainty */
    double reach;     /* a change that is well within the harmonic range */
} mc_internal;

typedef struct {
    int count;
    mc_internal *list;
} mc_internals;

/* `atoms` gives only the elements. */
mc_status mc_internals_find(const mc_atom_list *atoms, const double *positions, mc_arena *arena,
                            mc_internals *internals, mc_error *err);

double mc_internal_value(const mc_internal *internal, const double *positions);

/* From the reference. For a bond it is the coordinate in which Morse's curve is a parabola. */
double mc_internal_change(const mc_internal *internal, const double *positions);

/* Adds the gradient of that change, times the factor, to slopes[atoms][3]. */
void mc_internal_add_slopes(const mc_internal *internal, const double *positions, double factor,
                            double *slopes);

/* False where an angle in it is so straight that its gradient has no direction. */
bool mc_internal_is_smooth(const mc_internal *internal, const double *positions);

/* Its standard error, from the positions' covariance [size][size]. */
double mc_internal_error(const mc_internal *internal, const double *positions,
                         const double *covariance, int size);
