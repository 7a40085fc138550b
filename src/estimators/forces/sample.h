/* What one walker gives to one component of the forces. With D the derivative along an ion's
 * coordinate, in which the electrons follow by the space warp, and j the warp's Jacobian,
 *     F = -< D E_L + (E_L - <E_L>) q >,    q = D ln(Psi^2 j) - h
 * In VMC h is 0. In DMC it is minus the derivative of the logarithm of the walker's weight: the sum
 * of tau D E_L over its last steps. That is the variational drift-diffusion estimator (Moroni,
 * Saccani and Filippi, J. Chem. Theory Comput. 10, 4823 (2014)). */
#pragma once
#include "base/scalar.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    int components;       /* 3 for each ion, as they are stored */
    double warp_power;    /* 0 for no warp */
    double node_distance; /* bohr: epsilon of mc_node_weight */

    bool in_columns; /* QMCPACK's four terms, which have no h and no response of the orbitals */
} mc_force_settings;

/* The first three are multiplied by mc_node_weight. */
typedef struct {
    double of_operator, of_psi; /* D E_L: through H, and through Psi and the warp */
    double log;                 /* D ln(Psi^2 j) / 2 */
    double energy;
} mc_force_sample;

/* With x = 1 / (epsilon |grad ln Psi|), the weight is 9 x^2 - 15 x^4 + 7 x^6 for x < 1 (Pathak and
 * Wagner, arXiv:2002.01434). Its mean over x is 1, which leaves a bias of order epsilon^3. */
MC_INLINE double mc_node_weight(double inverse_x2)
{
    if (inverse_x2 <= 1) return 1;
    const double x2 = 1 / inverse_x2;
    return x2 * (9 + x2 * (7 * x2 - 15));
}

/* A walker keeps h as a ring of partial sums, [MC_FORCE_SEGMENTS][components]. The oldest is
 * dropped whole, so h reaches back between SEGMENTS - 1 and SEGMENTS of them. */
enum { MC_FORCE_SEGMENTS = 5 };

/* A DMC step multiplies the weight by exp(-timestep E_L), with E_L shared between its two ends.
 * It is all 0 in VMC. */
typedef struct {
    double timestep, last_share;
    int segment;
    bool begins_segment;
} mc_force_history;

/* The bins are [kind of sum][component]. */
enum { MC_FORCE_SLOPE, MC_FORCE_Q, MC_FORCE_ENERGY_Q, MC_FORCE_SUMS };
enum { MC_FORCE_HF, MC_FORCE_PULAY, MC_FORCE_EWFGRAD, MC_FORCE_WFGRAD, MC_FORCE_COLUMNS };

/* Sets a component's terms of the bins, and adds the step to its ring. A sample on a node or a
 * nucleus, where the slopes overflow, counts as 0. */
MC_INLINE void mc_force_terms(const mc_force_settings *settings, const mc_force_history *history,
                              mc_force_sample own, int component, double *ring, double *terms)
{
    const size_t pitch = (size_t)settings->components;
    if (!(fabs(own.of_operator) + fabs(own.of_psi) + fabs(own.log) < 1e12))
        own.of_operator = own.of_psi = own.log = 0;
    terms += component;
    if (settings->in_columns) {
        terms[MC_FORCE_HF * pitch] = -own.of_operator;
        terms[MC_FORCE_PULAY * pitch] = -own.of_psi;
        terms[MC_FORCE_EWFGRAD * pitch] = -own.energy * own.log;
        terms[MC_FORCE_WFGRAD * pitch] = -own.log;
        return;
    }
    const double slope = own.of_operator + own.of_psi;
    double q = 2 * own.log;
    if (history->timestep > 0) {
        double *latest = &ring[history->segment * pitch + component];
        if (history->begins_segment) *latest = 0;
        q -= history->last_share * history->timestep * slope;
        for (int k = 0; k < MC_FORCE_SEGMENTS; k++) q -= ring[k * pitch + component];
        *latest += history->timestep * slope;
    }
    terms[MC_FORCE_SLOPE * pitch] = slope;
    terms[MC_FORCE_Q * pitch] = q;
    terms[MC_FORCE_ENERGY_Q * pitch] = own.energy * q;
}
