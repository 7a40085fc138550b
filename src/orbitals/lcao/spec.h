/* Gaussian and Slater orbitals as the input gives them, in its own conventions.
 * Set-up checks every range (l, m, n, exponents, counts) and reports it at the origins here. */
#pragma once
#include "orbitals/lcao/cusp_spec.h"

#include <stdbool.h>

/* <radfunc> */
typedef struct {
    double exponent;
    double contraction; /* 1 by default */
    int n;              /* of a Slater function: `n` or `node`, 1 by default */
} mc_primitive_spec;

/* <basisGroup> */
typedef struct {
    mc_origin origin;
    /* `rid`, or NULL. With MC_ORDER_SINGLE, a shell takes the radial function of the first shell of
     * its species that has the same label, and needs no primitives of its own. */
    const char *label;
    int l;
    int m;       /* used with MC_ORDER_SINGLE only */
    bool slater; /* else Gaussian */
    int primitive_count;
    mc_primitive_spec *primitives;
} mc_shell_spec;

/* `expandYlm`: the functions of a shell and their order. */
typedef enum {
    MC_ORDER_GAUSSIAN, /* the default */
    MC_ORDER_NATURAL,
    MC_ORDER_PYSCF,
    MC_ORDER_SINGLE, /* "no": one function a shell, chosen by its m */
    MC_ORDER_GAMESS, /* Cartesian, whatever `angular` says */
    MC_ORDER_DIRAC   /* needs MC_ANGULAR_CARTESIAN */
} mc_shell_order;

/* `angular` */
typedef enum {
    MC_ANGULAR_SIGNED,    /* the attribute is missing: real harmonics times (-1)^m */
    MC_ANGULAR_SPHERICAL, /* also expM="1" */
    MC_ANGULAR_CARTESIAN  /* in GAMESS order unless the order is MC_ORDER_DIRAC */
} mc_angular_form;

/* <atomicBasisSet> */
typedef struct {
    mc_origin origin;
    const char *species; /* `elementType`: the name of an ion group */
    mc_angular_form angular;
    mc_shell_order order;
    bool normalized; /* the contractions are used as they are; true by default */
    int shell_count;
    mc_shell_spec *shells;
} mc_atomic_basis_spec;

typedef struct {
    /* The path of an HDF5 file that holds both basis and coefficients, or NULL if the fields below
     * do. */
    const char *file;
    int basis_count;
    mc_atomic_basis_spec *bases;

    /* <coefficient>. With neither this element nor a file, the orbitals are the basis functions. */
    bool has_coefficients;
    mc_origin coefficient_origin;
    int row_count;        /* its `size`; 0 if it has none */
    long number_count;    /* how many numbers it holds; set-up compares that with the basis */
    double *coefficients; /* a row an orbital */
    /* Their derivatives by the ions' positions, [ion in the input's order][axis][the leading rows];
     * or NULL. */
    const double *response;
    int response_rows;

    /* Of a periodic file. */
    bool has_twist;
    double twist[3]; /* Cartesian, 1/bohr; it must be the file's */
    bool in_sposet;  /* which numbers the orbitals by k-point, not by energy */

    mc_cusp_spec cusp;
} mc_lcao_spec;
