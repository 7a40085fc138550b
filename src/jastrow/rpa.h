/* The electron gas's pair functions of the random-phase approximation. With n = N / V, and S the
 * structure factor of free electrons at the given rs, their Fourier transforms are
 *     Gaskell's:  2 n u_k = sqrt(1 / S^2 + 12 / (k^4 rs^3)) - 1 / S
 *     Yukawa:     u_k = 4 pi / (k^2 (k^2 + 1 / rs)),   u = rs (1 - exp(-r / sqrt(rs))) / r
 * Each is split into ordinary terms: a B-spline with its cusp, fitted to u_k beyond k_c, and a
 * k-space term for what that leaves of the longer waves. */
#pragma once
#include "jastrow/jastrow_spec.h"

typedef struct {
    bool yukawa;
    mc_optional rs, k_cutoff; /* by default the cell's; 2 k_F, or 15 / R_WS if that is less */
    const mc_cell *cell;
    int electrons;
} mc_rpa;

/* Sets the sizes, cutoffs, cusp and coefficients of the two. `waves` has its origin. */
mc_status mc_rpa_split(const mc_rpa *rpa, mc_arena *arena, mc_correlation_spec *spline,
                       mc_correlation_spec *waves, mc_error *err);

/* init="rpa": the coefficients of a B-spline that has its size, from the short-ranged part. */
mc_status mc_rpa_start(const mc_cell *cell, int electrons, double cusp, mc_arena *arena,
                       mc_correlation_spec *spline, mc_error *err);
