/* What a DMC section measures by forward walking: the terms of the potential energy, and those of
 * its estimators that depend on the positions alone. */
#pragma once
#include "estimators/forward_walking.h"
#include "estimators/measurement.h"
#include "estimators/projection_spec.h"

typedef struct {
    mc_forward_walking walk;
    mc_measurements set;
    double timestep;
    int usual;     /* the projection that a series is made long enough for */
    bool is_fixed; /* the input has asked for that one */
    int term_count;
    const char *term_names[MC_TERM_COUNT];
    double constant_energy;
    /* These differ where the quantities do, and also where blocks or histories must not be mixed.
     */
    uint64_t quantities_signature, signature;
} mc_pure_estimators;

/* `mixed` may be NULL. So is *pure, if the section does not walk forward. */
mc_status mc_pure_estimators_build(mc_projection_spec spec, double timestep,
                                   const mc_measurements *mixed, const mc_system *system,
                                   const mc_hamiltonian *hamiltonian, mc_arena *arena,
                                   const mc_pure_estimators **pure, mc_error *err);

static inline int64_t mc_projection_steps(const mc_pure_estimators *pure, int k)
{
    return mc_projection_ticks(k) * pure->walk.interval;
}

static inline double mc_projection_time(const mc_pure_estimators *pure, int k)
{
    return (double)mc_projection_steps(pure, k) * pure->timestep;
}

/* A row holds what one projection has in one block: the values and scalars of
 * mc_measurements_normalise, each term, and the whole potential energy. */
static inline size_t mc_pure_row_width(const mc_pure_estimators *pure)
{
    return pure->set.values + (size_t)(pure->set.scalars + pure->term_count + 1);
}

void mc_pure_row_fill(const mc_pure_estimators *pure, const mc_bin *bins, double weight,
                      double *row);
