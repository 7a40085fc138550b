/* The family of k-space terms: which waves a <correlation> has, and which share a coefficient. */
#pragma once
#include "jastrow/jastrow_spec.h"

enum { MC_MAX_WAVES = 20000 }; /* within one correlation's cutoff */

/* Which waves share a coefficient. */
typedef enum { MC_SYMMETRY_CRYSTAL, MC_SYMMETRY_ISOTROPIC, MC_SYMMETRY_NONE } mc_wave_symmetry;

/* A correlation's `own`. */
typedef struct {
    bool one_body;
    double k_cutoff; /* 1/bohr */
    mc_wave_symmetry symmetry;
} mc_waves_spec;

static inline const mc_waves_spec *mc_waves_of(const mc_correlation_spec *correlation)
{
    return correlation->own;
}

/* Of an isotropic two-body correlation: |G| for each of its coefficients. */
mc_status mc_list_wave_lengths(const mc_correlation_spec *correlation, const mc_cell *cell,
                               mc_arena *arena, int *count, double **lengths, mc_error *err);
