/* The group `pure` of a series or of a limit at zero time step, which is called its owner. Like a
 * series it has results/<column> and observables/<estimator>/<array>. */
#pragma once
#include "base/hdf5_file.h"
#include "base/path.h"
#include "estimators/pure_estimators.h"
#include "statistics/reblock.h"

#define MC_PURE "pure"

/* An array, or one number, among the values of a row. */
typedef struct {
    const char *name, *unit;
    const mc_measurement *measurement; /* NULL for a number, as is the next */
    const mc_array *array;
    size_t first, size;
} mc_pure_quantity;

enum {
    MC_MOST_PURE_QUANTITIES =
        MC_MAX_OBSERVABLES * (MC_MAX_ARRAYS + MC_MAX_SCALARS) + MC_TERM_COUNT + 1
};

/* In the order of a row, so that the last is the whole potential energy. Returns their number. */
int mc_pure_quantities(const mc_pure_estimators *pure,
                       mc_pure_quantity list[MC_MOST_PURE_QUANTITIES]);

mc_path mc_pure_group(const char *owner, const mc_pure_quantity *quantity);

/* A number takes its degrees of freedom and its reliability from `like`. */
void mc_pure_store(mc_hdf5 *results, const char *owner, const mc_pure_quantity *quantity,
                   const double *means, const double *errors, const mc_estimate *like);
void mc_pure_load(mc_hdf5 *results, const char *owner, const mc_pure_quantity *quantity,
                  double *means, double *errors);

/* The kinetic energy is the energy less the potential, which must have been stored. */
void mc_pure_store_kinetic(mc_hdf5 *results, const char *owner, const mc_hamiltonian *hamiltonian,
                           const mc_estimate *energy);

/* Logs the numbers that the owner has. */
void mc_pure_log(mc_hdf5 *results, const char *owner);
