#include "drivers/optimise/purpose.h"

#include "statistics/timestep_check.h"
#include "wavefunction/parameters.h"

static const double VMC_SAMPLE_WORK = 3; /* of an independent sample, in DMC's walker-steps */

static double walkers_of(const mc_section *section, int64_t busy, int ranks)
{
    if (section->target_walkers) return section->target_walkers;
    if (section->total_walkers > 0) return section->total_walkers;
    return section->walkers_per_rank ? (double)section->walkers_per_rank * ranks : (double)busy;
}

/* VMC of a fixed length only shows the wave function, which is then the product itself. */
mc_purpose mc_purpose_of(const mc_job *job, int index, int64_t busy, int ranks)
{
    mc_purpose purpose = {0};
    const mc_section *end = job->sections + job->section_count + job->deferred_count;
    for (const mc_section *later = &job->sections[index + 1]; later < end; later++) {
        if (later->method == MC_METHOD_OPTIMISE) break;
        if (mc_is_in_reserve(&later->extrapolation)) continue;
        const bool diffusion = later->method == MC_METHOD_DMC;
        const double work =
            diffusion ? fmax(MC_DMC_CORRELATION_TIME / later->timestep, 1.0) : VMC_SAMPLE_WORK;
        if (later->target_error > 0)
            purpose.steps_per_variance += work / (later->target_error * later->target_error);
        else if (diffusion)
            purpose.fixed_steps +=
                walkers_of(later, busy, ranks) * later->blocks * fmax(later->steps, 1.0);
    }
    return purpose;
}

/* A next section that inherits the count must find the device full. */
int64_t mc_purpose_walkers(const mc_job *job, int index, int64_t busy, int ranks, int electrons)
{
    const mc_section *next = &job->sections[index + 1];
    if (job->sections[index].optimiser.vary & (MC_VARY_ORBITALS | MC_VARY_BACKFLOW)) return busy;
    if (index + 1 < job->section_count && !next->total_walkers && !next->walkers_per_rank &&
        next->target_error == 0)
        return busy;
    const mc_purpose purpose = mc_purpose_of(job, index, busy, ranks);
    return mc_budget_walkers(&purpose, electrons, busy);
}
