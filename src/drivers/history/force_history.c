#include "drivers/history/force_history.h"

/* In 1/hartree. Most of ln(Phi / Psi) relaxes more slowly than this, yet within a time of 1. */
static const double SPAN_TIME = 0.08;
/* The metric term's noise goes as the electrons times its memory. So that is a share of the
 * history's time, which falls as their root. */
static const double SHARE_TIMES_ROOT = 0.7, LEAST_SHARE = 0.125;

static int count_of(double number)
{
    return (int)fmin(fmax(number, 1), 1e9);
}

static mc_ring_segment segment_of(int64_t done, int length)
{
    return (mc_ring_segment){(int)(done / length % MC_FORCE_SEGMENTS), done % length == 0};
}

/* Slopes can be held only if every step is counted, and no other estimator needs them. */
static int stride_of(const mc_sampler *sampler, const mc_observable *forces)
{
    const mc_section *section = sampler->section;
    if (section->estimator_period > 1 ||
        mc_force_bins(sampler->fit->layout.observables) > forces->size)
        return 1;
    return count_of(forces->forces.sampling_time / section->timestep + 0.3);
}

mc_force_history mc_next_force_history(const mc_sampler *sampler)
{
    const mc_measurement *forces = mc_measured_forces(sampler->observation.measurements);
    if (!forces) return (mc_force_history){0};
    const mc_control *control = &sampler->state.control;
    const bool damped = sampler->section->control.propagator == MC_PROPAGATOR_DAMPED;
    const int64_t done = sampler->state.history_steps;
    const double tau = sampler->section->timestep;
    const double steps = forces->spec->forces.history_time / (MC_FORCE_SEGMENTS - 1) / tau;
    const double share = fmax(SHARE_TIMES_ROOT / sqrt(mc_run_electrons(sampler->run)), LEAST_SHARE);
    const int stride = stride_of(sampler, &forces->observable);
    const int span = stride * count_of(round(SPAN_TIME / (stride * tau)));
    return (mc_force_history){.timestep = control->effective_timestep,
                              .last_share = 0.5 - (damped ? mc_end_correction(control) : 0),
                              .segment = segment_of(done, count_of(ceil(steps))),
                              .stride = stride,
                              .holds = done % stride != 0,
                              .span_steps = span,
                              .ends_span = done % span == 0,
                              .span_segment =
                                  segment_of(done / span, count_of(round(share * steps / span))),
                              .reference_energy = control->reference_energy,
                              .cutoff = control->cutoff};
}
