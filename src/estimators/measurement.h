/* An estimator that is ready to run: what a back end accumulates for it, how a block's arrays
 * follow from those sums, and where they are stored. docs/observables.md gives the definitions. */
#pragma once
#include "base/arena.h"
#include "estimators/estimator_spec.h"
#include "hamiltonian/hamiltonian.h"
#include "system/system_spec.h"
#include "wavefunction/wavefunction_spec.h"

typedef struct {
    int rank;
    int extent[3];
} mc_extents;

static inline size_t mc_extents_size(mc_extents shape)
{
    size_t size = 1;
    for (int axis = 0; axis < shape.rank; axis++) size *= (size_t)shape.extent[axis];
    return size;
}

/* A factor for each entry of an array: `all`, times each[entry] unless that is NULL. */
typedef struct {
    double all;
    double *each;
} mc_factors;

static inline double mc_factor_of(mc_factors factors, size_t entry)
{
    return factors.each ? factors.all * factors.each[entry] : factors.all;
}

enum { MC_STAT_PATH_SIZE = 192, MC_MAX_ARRAYS = 4, MC_MAX_AXES = 8, MC_MAX_SCALARS = 3 };

/* One quantity of each block. In stat.h5 its entry i is
 *     to_stat(i) (bin[b] + bin[b + partner]) / the block's weight + constants[i],
 *     b = first + offsets[i]
 * and the results file has to_results(i) times that. */
typedef struct {
    const char *name, *unit; /* in the results file */
    mc_extents shape, stat_shape;
    char stat_path[MC_STAT_PATH_SIZE];
    char stat_mean_path[MC_STAT_PATH_SIZE]; /* where the series' mean goes too; usually "" */
    size_t first;
    int *offsets;      /* NULL: 0, 1, 2, ... */
    size_t partner;    /* 0: no second bin */
    double *constants; /* NULL: 0 */
    mc_factors to_stat, to_results;
} mc_array;

/* Fixed numbers that say where the entries lie. */
typedef struct {
    const char *name, *unit;           /* in the results file; NULL if it is not there */
    char stat_path[MC_STAT_PATH_SIZE]; /* "" if it is not there */
    mc_extents shape;
    const double *values;
} mc_axis;

/* One number of each block, which is a column of scalar.dat:
 *     factor sum_{j < count} bin[first + j stride] / the block's weight */
typedef struct {
    char name[MC_STAT_PATH_SIZE];
    char stat_name[MC_STAT_PATH_SIZE]; /* its name, unless an array has that place in stat.h5 */
    const char *unit;
    size_t first, count, stride;
    double factor;
} mc_scalar;

typedef struct {
    const mc_estimator_spec *spec;
    const char *quantity;  /* what it is, in words */
    const char *stat_name; /* what it takes at the top of stat.h5 */
    mc_observable observable;
    int array_count, axis_count, scalar_count;
    mc_scalar *scalars; /* room for MC_MAX_SCALARS, unless the builder makes more */
    mc_array arrays[MC_MAX_ARRAYS];
    mc_axis axes[MC_MAX_AXES];
    const struct mc_finite_size *finite_size; /* NULL in other estimators */
    const mc_system *system;
    const char *force_orbitals; /* of whole forces: "response", "optimised", "frozen" or "none" */
} mc_measurement;

/* The entries of all its arrays. */
size_t mc_measurement_values(const mc_measurement *measurement);

/* Those of one section. */
typedef struct {
    mc_observables observables; /* in the same order, and placed among the section's bins */
    const mc_measurement *list[MC_MAX_OBSERVABLES];
    size_t values; /* the entries of all the arrays */
    int scalars;
} mc_measurements;

/* The set's estimator of whole forces, or NULL. So may the set be. */
const mc_measurement *mc_measured_forces(const mc_measurements *set);

/* It is measured in one step out of so many. The energy at infinite size comes unasked, and must
 * cost next to nothing. */
static inline int mc_measurement_period(const mc_measurements *set)
{
    return set->observables.count == 1 && set->list[0]->finite_size ? 8 : 1;
}

/* What is measured. The wave function has its orbitals. */
typedef struct {
    const mc_system *system;
    const mc_electrons_spec *electrons;
    const mc_wavefunction *wavefunction;
    const mc_wavefunction_spec *wavefunction_spec;
    const mc_hamiltonian *hamiltonian;
} mc_subject;

/* MC_BAD_INPUT says why this system cannot have that estimator. The result borrows the description,
 * and must not be moved. */
mc_status mc_measurement_build(const mc_estimator_spec *spec, const mc_subject *subject,
                               mc_arena *arena, mc_measurement *measurement, mc_error *err);

/* Adds one to a set that started as {0}. MC_BAD_INPUT: its name is taken, or there is no room. */
mc_status mc_measurements_add(mc_measurements *set, const mc_measurement *measurement,
                              mc_arena *arena, mc_error *err);

/* Sets values[set->values], array after array, to what stat.h5 holds for a block. The scalars
 * follow them, in order. */
void mc_measurements_normalise(const mc_measurements *set, const mc_bin *bins, double weight,
                               double *values);
