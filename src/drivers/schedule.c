#include "drivers/schedule.h"

#include "drivers/optimise/purpose.h"

#include <limits.h>

static const double MOST_SWEEPS = 0x1p39; /* within the random streams' counter */

/* The population-control bias times the walkers, in hartree, with a good wave function of light
 * atoms; and the share of the target error that it may take. */
static const double BIAS_PER_ELECTRON = 0.005, TOLERATED_BIAS = 0.1;
/* A checked list that starts below this is for harder atoms, whose energy varies more. */
static const double SOFT_TIMESTEP = 0.16;
/* The weights of a large system scatter more, so it needs a walker an electron, within these. */
enum { FEWEST_CHOSEN = 128, FEWEST_IF_LARGE = 512, MOST_CHOSEN = 1 << 16 };
/* With no target: the share of the error that the run will have, and the bounds. */
static const double UNTARGETED_BIAS = 0.2;
enum { FEWEST_UNTARGETED = 256, MOST_UNTARGETED = 4096 };
/* The imaginary time, in 1/hartree, below which a series cannot show that it has met its target. */
static const double SHORTEST_SERIES = 25;

/* The standard deviation of one VMC sample of a force, in hartree/bohr, at the least. */
static const double FORCE_SPREAD = 0.7;
enum { FORCE_BLOCKS = 40, FEWEST_FOR_FORCES = 1024 };

enum { SHORTEST_CHAIN = 4096 }; /* sweeps: long beside the transient of a walker's start */

const char *mc_method_name(mc_method method)
{
    if (method == MC_METHOD_OPTIMISE) return "optimisation";
    return method == MC_METHOD_DMC ? "DMC" : "VMC";
}

bool mc_section_counts_walkers(const mc_section *section)
{
    return section->total_walkers || section->walkers_per_rank ||
           (section->legacy && (section->target_walkers || section->walkers > 1));
}

mc_origin mc_section_walkers_origin(const mc_section *section)
{
    return section->walkers_origin.file ? section->walkers_origin : section->origin;
}

static mc_origin samples_origin(const mc_section *section)
{
    return section->samples_origin.file ? section->samples_origin : section->origin;
}

static int64_t divide_up(int64_t dividend, int64_t divisor)
{
    return dividend / divisor + (dividend % divisor > 0);
}

/* A section that plans its own effort takes `auto` if the input has named no count so far. */
static bool chooses_walkers(const mc_job *job, int index)
{
    const mc_section *section = &job->sections[index];
    if (section->total_walkers == MC_WALKERS_AUTO) return true;
    bool named = job->walker_set_count > 0;
    for (const mc_section *other = job->sections; other <= section; other++)
        named |= other->total_walkers != MC_WALKERS_AUTO && other->walkers_origin.file;
    return !named && (section->target_error > 0 || section->extrapolation.count > 0);
}

/* With b the bias times the walkers, the mean over W walkers and a time t has a variance of about
 * b / (W t). */
static double walkers_for_length(const mc_section *section, double bias)
{
    const double time = (double)section->blocks * section->steps * section->timestep;
    return fmin(fmax(bias * time / pow(UNTARGETED_BIAS, 2), FEWEST_UNTARGETED), MOST_UNTARGETED);
}

/* Rough forces, as on the way to a minimum, would be far overshot by the shortest series of a full
 * device. */
static int64_t variational_walkers(const mc_section *section, const mc_schedule_setting *setting)
{
    if (!section->force_target.alone) return setting->auto_walkers;
    const double samples =
        pow(FORCE_SPREAD / (section->force_target.ratio * section->target_error), 2);
    const double useful =
        fmax(samples / (FORCE_BLOCKS * (double)section->steps), FEWEST_FOR_FORCES);
    return (int64_t)fmin(fmax(round(useful), setting->ranks), setting->auto_walkers);
}

/* DMC takes the walkers that keep its bias small, and more only while they fill the device and the
 * shortest series does not overshoot the target. */
static int64_t chosen_walkers(const mc_section *section, const mc_schedule_setting *setting)
{
    if (section->method != MC_METHOD_DMC) return variational_walkers(section, setting);
    const mc_extrapolation *list = &section->extrapolation;
    /* The twists' errors average out, but their biases do not. */
    const double own = section->average_error > 0 ? section->average_error : section->target_error;
    const double target = list->count ? list->target_error : own;
    const double hardness = list->checked ? SOFT_TIMESTEP / section->timestep : 1;
    const double bias = BIAS_PER_ELECTRON * setting->electrons * sqrt(fmax(hardness, 1));
    double sound = walkers_for_length(section, bias), useful = setting->auto_walkers;
    if (target > 0) {
        const double error = target * section->target_error / own;
        const double fewest = fmin(fmax(setting->electrons, FEWEST_CHOSEN), FEWEST_IF_LARGE);
        sound = fmin(fmax(bias / (TOLERATED_BIAS * target), fewest), MOST_CHOSEN);
        useful = fmin(useful, bias / (SHORTEST_SERIES * error * error));
    }
    const double wanted = fmax(round(fmin(sound, setting->roomy_walkers)), round(useful));
    return (int64_t)fmax(wanted, setting->ranks);
}

/* QMCPACK would give such a section one walker for each thread, which is no population. */
static bool lacks_population(const mc_job *job, const mc_counts *counts, int index)
{
    const mc_section *section = &job->sections[index];
    if (section->method != MC_METHOD_DMC || job->walker_set_count > 0) return false;
    if (mc_section_counts_walkers(section) || section->target_walkers) return false;
    for (const mc_section *other = job->sections; other < section; other++)
        if (other->method == MC_METHOD_DMC || other->total_walkers > 1 ||
            other->walkers_per_rank > 1 || other->walkers > 1)
            return false;
    return index == 0 || section[-1].method != MC_METHOD_VMC || counts[index - 1].samples == 0;
}

/* Where `samples` alone fix the effort, a GPU shares them among more walkers. Doubling keeps the
 * usual counts of samples and blocks exact. */
static int64_t default_walkers(const mc_section *section, const mc_schedule_setting *setting)
{
    int64_t walkers =
        (int64_t)setting->ranks * (section->crowds ? section->crowds : setting->threads);
    if (!setting->on_gpu || section->legacy || section->steps || section->method == MC_METHOD_DMC)
        return walkers;
    const double samples = (double)section->samples;
    const double most = fmin(fmin(setting->auto_walkers, samples / section->blocks),
                             samples * section->substeps / SHORTEST_CHAIN);
    while (2.0 * (double)walkers <= most) walkers *= 2;
    return walkers;
}

static int64_t starting_walkers(const mc_job *job, const mc_schedule_setting *setting,
                                const mc_counts *counts, int index)
{
    const mc_section *section = &job->sections[index];
    const bool diffusion = section->method == MC_METHOD_DMC;
    const int64_t ranks = setting->ranks, threads = setting->threads;
    if (section->extrapolation.place > 0) return counts[index - 1].target;
    if (section->optimiser.automatic && section->total_walkers == MC_WALKERS_AUTO)
        return mc_purpose_walkers(job, index, setting->auto_walkers, setting->ranks,
                                  setting->electrons);
    if (chooses_walkers(job, index) || lacks_population(job, counts, index))
        return chosen_walkers(section, setting);
    if (section->total_walkers) return section->total_walkers;
    if (section->walkers_per_rank) return ranks * section->walkers_per_rank;
    if (section->legacy && diffusion && section->target_walkers) return section->target_walkers;
    if (diffusion && index > 0 && section[-1].method == MC_METHOD_VMC && counts[index - 1].samples)
        return counts[index - 1].samples;

    const bool heeds_walkers = index == 0 || section[-1].loop != section->loop;
    if (section->legacy && section->walkers && heeds_walkers)
        return ranks *
               (section->walkers < threads ? threads : section->walkers / threads * threads);
    if (index > 0) return counts[index - 1].target;
    if (setting->stored_walkers) return setting->stored_walkers;
    return default_walkers(section, setting);
}

/* Legacy `samples` are rounded up to a multiple of the walkers, and lengthen a run that is too
 * short to space them. */
static void count_legacy_steps(const mc_section *section, const mc_schedule_setting *setting,
                               mc_counts *counts)
{
    counts->steps = section->steps ? section->steps : 1;
    if (section->method == MC_METHOD_DMC) return;
    const double asked = fmax((double)section->samples, ceil(section->samples_per_thread *
                                                             setting->ranks * setting->threads));
    const double each = ceil(fmin(asked, MOST_SWEEPS * 0x1p20) / (double)counts->walkers);
    const int spacing = section->steps_between_samples ? section->steps_between_samples : 1;
    const double needed = fmin(ceil(each * spacing / section->blocks), MOST_SWEEPS);
    counts->samples = (int64_t)each * counts->walkers;
    if (needed > (double)counts->steps)
        counts->steps =
            divide_up((int64_t)needed, section->estimator_period) * section->estimator_period;
}

static mc_status count_batched_steps(const mc_section *section, mc_counts *counts, mc_error *err)
{
    const int64_t needed = divide_up(section->samples, counts->walkers * section->blocks);
    if (section->steps && needed > section->steps)
        return mc_fail_at(err, samples_origin(section),
                          "samples is %lld, but %lld walkers, %d steps and %d blocks give only "
                          "%lld; expected no more than that, or no `steps`",
                          (long long)section->samples, (long long)counts->walkers, section->steps,
                          section->blocks,
                          (long long)counts->walkers * section->steps * section->blocks);
    counts->steps = section->steps;
    if (!section->steps)
        counts->steps =
            divide_up(needed ? needed : 1, section->estimator_period) * section->estimator_period;
    return MC_OK;
}

/* More samples than the steps give are an error in a batched section, and usual in a legacy one. */
static bool has_legacy_samples(const mc_section *section, int64_t walkers)
{
    return section->undated && section->method != MC_METHOD_DMC && section->steps &&
           divide_up(section->samples, walkers * section->blocks) > section->steps;
}

static mc_status count_section(const mc_job *job, const mc_schedule_setting *setting,
                               mc_counts *all, int index, mc_error *err)
{
    const mc_section *section = &job->sections[index];
    mc_counts *counts = &all[index];
    const int64_t by_rank = (int64_t)section->walkers_per_rank * setting->ranks;
    if (section->total_walkers && by_rank && section->total_walkers != by_rank)
        return mc_fail_at(err, mc_section_walkers_origin(section),
                          "walkers_per_rank is %d on %d ranks, which is not total_walkers; "
                          "expected one of the two, or both to agree",
                          section->walkers_per_rank, setting->ranks);
    *counts = (mc_counts){.walkers = starting_walkers(job, setting, all, index)};
    if (counts->walkers > MC_MAX_WALKERS)
        return mc_fail_at(err, mc_section_walkers_origin(section),
                          "this section would have %lld walkers; expected at most %d",
                          (long long)counts->walkers, MC_MAX_WALKERS);
    counts->target = section->method == MC_METHOD_DMC && section->target_walkers
                         ? section->target_walkers
                         : counts->walkers;
    if (section->legacy || has_legacy_samples(section, counts->walkers))
        count_legacy_steps(section, setting, counts);
    else
        MC_TRY(count_batched_steps(section, counts, err));
    if (counts->steps > INT_MAX)
        return mc_fail_at(err, samples_origin(section),
                          "samples needs %lld steps in a block; expected at most %d",
                          (long long)counts->steps, INT_MAX);
    if (counts->steps % section->estimator_period ||
        (int64_t)section->estimator_period * section->substeps > INT_MAX)
        return mc_fail_at(err, section->origin,
                          "estimator_period is %d; expected a divisor of steps (%lld) whose "
                          "product with substeps is below 2^31",
                          section->estimator_period, (long long)counts->steps);
    return MC_OK;
}

/* A walker stores no more configurations than the next section starts with. */
static int64_t samples_each(const mc_job *job, const mc_counts *counts, int index)
{
    const mc_section *section = &job->sections[index];
    if (section->method != MC_METHOD_VMC) return 0;
    if (index + 1 == job->section_count || section[1].method != MC_METHOD_DMC) return 0;
    const mc_counts *own = &counts[index];
    const int64_t wanted = own->samples < own[1].walkers ? own->samples : own[1].walkers;
    const int64_t each = divide_up(wanted, own->walkers);
    const int64_t measured = own->steps / section->estimator_period * section->blocks;
    return each < measured ? each : measured;
}

mc_status mc_schedule_count(const mc_job *job, const mc_schedule_setting *setting, int first,
                            mc_counts *counts, mc_error *err)
{
    double sweeps = 0;
    for (int index = first; index < job->section_count; index++) {
        const mc_section *section = &job->sections[index];
        MC_TRY(count_section(job, setting, counts, index, err));
        const double steps = (double)counts[index].steps * section->blocks;
        sweeps += section->method == MC_METHOD_DMC
                      ? steps
                      : (steps + section->warmup_steps) * section->substeps;
        if (sweeps > MOST_SWEEPS)
            return mc_fail_at(err, section->origin,
                              "blocks, steps and substeps come to %.3g sweeps for each walker; "
                              "expected at most %.3g in a run",
                              sweeps, MOST_SWEEPS);
    }
    for (int index = first; index < job->section_count; index++)
        counts[index].samples_each = samples_each(job, counts, index);
    return MC_OK;
}

bool mc_schedule_carries_over(const mc_job *job, const mc_counts *counts, int index)
{
    return index > 0 && job->sections[index - 1].method == MC_METHOD_DMC &&
           job->sections[index].method == MC_METHOD_DMC &&
           counts[index - 1].target == counts[index].target;
}
