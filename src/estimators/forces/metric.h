/* The term m of estimators/forces/sample.h. With u = ln(Phi / Psi), the drift-diffusion estimator
 * lacks -< grad u . M grad u > of the slope, where M is the warp's strain. That is the covariance
 * of E_L with the sum of the scores xi (estimators/forces/warp_score.h) along the walker's path.
 *
 * The plain sum is far too noisy. But xi has no mean among walkers that sample Psi^2, whatever
 * follows. And c = exp(sum of tau (E_L - E_ref) over the past) undoes the weights that set DMC's
 * walkers apart from those. So, for any alpha,
 *     m = sum of a xi,    a = 1 - alpha c
 * has the same mean, and a is as small as u. The variance goes as one over the time between scores,
 * so short steps are joined into spans. */
#pragma once
#include "base/random.h"
#include "estimators/forces/batch.h"
#include "estimators/forces/sample.h"

/* The best alpha is exp(-Var ln c), and that variance is about the electrons over this. */
#define MC_ELECTRONS_OF_UNIT_VARIANCE 150.0

MC_INLINE bool mc_has_metric_term(const mc_force_settings *settings,
                                  const mc_force_history *history)
{
    return history->span_steps > 0 && !settings->in_columns;
}

MC_INLINE mc_warp_kernel mc_kernel_of_ion(const mc_force_tables *t,
                                          const mc_force_settings *settings,
                                          const mc_electron_span *span, int ion)
{
    double d[3];
    for (int k = 0; k < 3; k++) d[k] = span->position[k] - t->ions[ion].position.v[k];
    return mc_warp_kernel_at(settings->warp_power, d, span->noise);
}

/* Returns a as the span began, if it ends here. The energies within a span are in neither a nor
 * the future of its score, so as many before it count twice. */
MC_INLINE double mc_follow_energy(const mc_force_settings *settings,
                                  const mc_force_history *history, int electrons, double energy,
                                  double *past)
{
    const mc_force_places at = mc_places_in_history(settings->components);
    const double excess = energy - history->reference_energy;
    past[at.span_excess] +=
        history->timestep * fmax(fmin(excess, history->cutoff), -history->cutoff);
    if (!history->ends_span) return 0;
    const double before = past[at.factor], recent = past[at.span_excess];
    *mc_latest_of_ring(past + at.excesses, 1, history->span_segment) += recent;
    past[at.factor] =
        1 - exp(mc_sum_of_ring(past + at.excesses, 1) + recent * (1 - 1.0 / history->span_steps) -
                electrons / MC_ELECTRONS_OF_UNIT_VARIANCE);
    past[at.span_excess] = 0;
    return before;
}

/* Adds the noise of the sweep that drew from `stream`. A span that ends goes to the batch. */
MC_DRAWING void mc_metric_follow_electron(const mc_force_batch *batch,
                                          const mc_force_settings *settings,
                                          const mc_force_history *history, int electron,
                                          mc_stream stream, mc_force_outcome outcome)
{
    const mc_force_tables *t = &batch->tables;
    const int i = electron % t->electrons;
    if (i == 0)
        batch->factors[electron / t->electrons] = mc_follow_energy(
            settings, history, t->electrons, mc_force_energy(t, outcome.energies), outcome.past);
    mc_electron_span *span =
        (mc_electron_span *)(outcome.past + mc_places_in_history(settings->components).electrons) +
        i;
    double chi[3];
    mc_normals(mc_draw(stream, MC_DRAW_MOVE, i), chi);
    for (int k = 0; k < 3; k++) span->noise[k] += chi[k] / sqrt((double)history->span_steps);
    if (!history->ends_span) return;

    mc_ended_span ended = {*span, {0, {0, 0, 0}, {0, 0, 0}, 0}};
    for (int ion = 0; ion < t->ion_count; ion++) {
        const mc_warp_kernel own = mc_kernel_of_ion(t, settings, &ended.span, ion);
        mc_warp_kernel_add(&ended.all, &own);
    }
    batch->spans[electron] = ended;
    const mc_force_electron now = batch->electrons[electron];
    const double time = history->timestep * history->span_steps;
    const double limit = 2 / (1 + sqrt(1 + time * mc_dot(now.velocity.v, now.velocity.v)));
    for (int k = 0; k < 3; k++) {
        span->position[k] = now.position.v[k];
        span->velocity[k] = limit * now.velocity.v[k];
        span->noise[k] = 0;
    }
}

/* For a step that ends a span. A history's first has no beginning, and a = 0. */
MC_INLINE void mc_metric_add_scores(const mc_force_batch *batch, const mc_force_settings *settings,
                                    const mc_force_history *history, int walker, int ion,
                                    double *past)
{
    const mc_force_tables *t = &batch->tables;
    const double root_time = sqrt(history->timestep * history->span_steps);
    double xi[3] = {0, 0, 0};
    for (int i = 0; i < t->electrons; i++) {
        const mc_ended_span *ended = &batch->spans[walker * t->electrons + i];
        const mc_warp_kernel own = mc_kernel_of_ion(t, settings, &ended->span, ion);
        mc_add_warp_score(&ended->span, root_time, &ended->all, &own, xi);
    }
    double *scores = past + mc_places_in_history(settings->components).scores;
    for (int k = 0; k < 3; k++) {
        const double term = batch->factors[walker] * xi[k];
        *mc_latest_of_ring(scores + 3 * ion + k, (size_t)settings->components,
                           history->span_segment) += fabs(term) < 1e12 ? term : 0;
    }
}
