#include "drivers/history/force_history.h"

/* In 1/hartree. Most of ln(Phi / Psi) relaxes more slowly than this, yet within a time of 1. */
static const double SPAN_TIME = 0.08;
/* The metric term's noise goes as the electrons times its memory. That is the history's time over
 * twice their root, but at least this share of it. */
static const double LEAST_SHARE = 0.125;

static mc_ring_segment segment_of(int64_t done, double length)
{
    const int64_t each = (int64_t)fmax(length, 1);
    return (mc_ring_segment){(int)(done / each % MC_FORCE_SEGMENTS), done % each == 0};
}

mc_force_history mc_force_history_at(const mc_control *control, const mc_control_rule *rule,
                                     double history_time, int64_t done)
{
    const bool damped = rule->spec.propagator == MC_PROPAGATOR_DAMPED;
    const double steps = history_time / (MC_FORCE_SEGMENTS - 1) / rule->timestep;
    const double share = fmax(0.5 / sqrt(rule->electrons), LEAST_SHARE);
    const int span = (int)fmin(fmax(round(SPAN_TIME / rule->timestep), 1), 1e6);
    return (mc_force_history){.timestep = control->effective_timestep,
                              .last_share = 0.5 - (damped ? mc_end_correction(control) : 0),
                              .segment = segment_of(done, ceil(steps)),
                              .span_steps = span,
                              .ends_span = (done + 1) % span == 0,
                              .span_segment = segment_of(done / span, round(share * steps / span)),
                              .reference_energy = control->reference_energy,
                              .cutoff = control->cutoff};
}
