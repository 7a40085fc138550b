/* What one walker gives to one component of the forces. With D the derivative along an ion's
 * coordinate, in which the electrons follow by the space warp, and j the warp's Jacobian,
 *     F = -< D E_L + (E_L - <E_L>) q >,    q = D ln(Psi^2 j) - h + m
 * In VMC h and m are 0. In DMC h is minus the derivative of the logarithm of the walker's weight:
 * the sum of tau D E_L over its last steps. That is the variational drift-diffusion estimator
 * (Moroni, Saccani and Filippi, J. Chem. Theory Comput. 10, 4823 (2014)). m is what it lacks
 * because the warp stretches the diffusion; see estimators/forces/metric.h. */
#pragma once
#include "base/scalar.h"
#include "estimators/forces/settings.h"

/* The first three are multiplied by mc_node_weight. */
typedef struct {
    double of_operator, of_psi; /* D E_L: through H, and through Psi and the warp */
    double log;                 /* D ln(Psi^2 j) / 2 */
    double energy;
} mc_force_sample;

/* With x = 1 / (epsilon |grad ln Psi|), samples have the density x^2 near a node, and slopes of
 * a / x^2 + b. A weight f for x < 1 gives these a finite variance. Pathak and Wagner's
 * (arXiv:2002.01434), which QMCPACK has, keeps the integral of 1, so b has a bias of order
 * epsilon^3. The other keeps that of x^2 too, which leaves epsilon^5. */
MC_INLINE double mc_node_weight(double inverse_x2, bool as_qmcpack)
{
    if (inverse_x2 <= 1) return 1;
    const double x2 = 1 / inverse_x2;
    return as_qmcpack ? x2 * (9 + x2 * (7 * x2 - 15)) : x2 * (15 + x2 * (21 * x2 - 35));
}

/* The latest partial sum of a ring whose segments are `pitch` apart. */
MC_INLINE double *mc_latest_of_ring(double *ring, size_t pitch, mc_ring_segment segment)
{
    double *latest = &ring[segment.index * pitch];
    if (segment.begins) *latest = 0;
    return latest;
}

MC_INLINE double mc_sum_of_ring(const double *ring, size_t pitch)
{
    double sum = 0;
    for (int k = 0; k < MC_FORCE_SEGMENTS; k++) sum += ring[k * pitch];
    return sum;
}

MC_INLINE void mc_set_force_sums(const mc_force_settings *settings, double slope, double q,
                                 double energy, double *terms)
{
    const size_t pitch = (size_t)settings->components;
    terms[MC_FORCE_SLOPE * pitch] = slope;
    terms[MC_FORCE_Q * pitch] = q;
    terms[MC_FORCE_ENERGY_Q * pitch] = energy * q;
}

/* Sets a component's terms in DMC from the D E_L that the walker holds, and adds the step to h.
 * With h, its mean is the pure one, which does not depend on when it was found. D ln(Psi^2 j) goes
 * with the energy of its own step alone, where it counts for the whole stride. */
MC_INLINE void mc_diffusion_terms(const mc_force_settings *settings,
                                  const mc_force_history *history, double log, double energy,
                                  int component, double *past, double *terms)
{
    const size_t pitch = (size_t)settings->components;
    const mc_force_places at = mc_places_in_history(settings->components);
    past += component;
    const double slope = past[at.held], step = history->timestep * slope;
    double *latest = mc_latest_of_ring(past + at.slopes, pitch, history->segment);
    const double h = mc_sum_of_ring(past + at.slopes, pitch) + history->last_share * step;
    *latest += step;
    mc_set_force_sums(settings, slope,
                      2 * log * history->stride - h + mc_sum_of_ring(past + at.scores, pitch),
                      energy, terms + component);
}

/* Sets a component's terms of the bins. A sample on a node or a nucleus, where the slopes overflow,
 * counts as 0. */
MC_INLINE void mc_force_terms(const mc_force_settings *settings, const mc_force_history *history,
                              mc_force_sample own, int component, double *past, double *terms)
{
    const size_t pitch = (size_t)settings->components;
    if (!(fabs(own.of_operator) + fabs(own.of_psi) + fabs(own.log) < 1e12))
        own.of_operator = own.of_psi = own.log = 0;
    const double slope = own.of_operator + own.of_psi;
    if (settings->in_columns) {
        terms += component;
        terms[MC_FORCE_HF * pitch] = -own.of_operator;
        terms[MC_FORCE_PULAY * pitch] = -own.of_psi;
        terms[MC_FORCE_EWFGRAD * pitch] = -own.energy * own.log;
        terms[MC_FORCE_WFGRAD * pitch] = -own.log;
    } else if (history->timestep > 0) {
        past[mc_places_in_history(settings->components).held + component] = slope;
        mc_diffusion_terms(settings, history, own.log, own.energy, component, past, terms);
    } else {
        mc_set_force_sums(settings, slope, 2 * own.log, own.energy, terms + component);
    }
}
