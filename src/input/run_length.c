/* target_error and lists of time steps: how long each series is, or is allowed to be. */
#include "input/reader.h"
#include "statistics/timestep_check.h"

#include <stdlib.h>

/* Defaults. DMC's are imaginary times, in 1/hartree. */
static const double DMC_BLOCK_TIME = 0.5, DMC_WARMUP_TIME = 5;
enum { FEWEST_DMC_STEPS = 10, FEWEST_DMC_WARMUP_STEPS = 50, VMC_STEPS = 20, VMC_WARMUP_STEPS = 50 };

/* A checked list has long steps. It settles at the first, where that is cheap, and each later
 * series has only to forget the time step before. */
static const double FIRST_WARMUP_TIME = 10, LATER_WARMUP_TIME = 2;
enum { FEWEST_LONG_STEPS = 4 };

enum { CHECKED_FIT = 0 }; /* the first of timestep_fit's words; the others' places are orders */

/* Bounds on a series that has no `blocks`. So many sweeps in every section fit the random streams.
 */
static const double MOST_BLOCKS = 1e7, MOST_SWEEPS = 0x1p29;
static const double FORCE_LEVER = 0.5; /* bohr */
static const double LARGEST_COUNT = 1e9;

static long count_timesteps(const mc_element *qmc)
{
    const mc_field *timesteps = mc_get(qmc, "timestep");
    return timesteps && timesteps->count > 1 ? timesteps->count : 1;
}

bool mc_section_is_automatic(const mc_element *qmc)
{
    return mc_get_any(qmc, "target_error target_force_error") || count_timesteps(qmc) > 1;
}

/* The energy's target; or where only the forces have one, about the error that it will then have.
 */
static double planned_error(const mc_element *qmc)
{
    return mc_get_real(qmc, "target_error",
                       FORCE_LEVER * mc_get_real(qmc, "target_force_error", 0));
}

static mc_force_target force_target_of(const mc_element *qmc)
{
    const mc_field *target = mc_get(qmc, "target_force_error");
    if (!target) return (mc_force_target){0};
    return (mc_force_target){target->number / planned_error(qmc), !mc_get(qmc, "target_error")};
}

/* Rounds up, but not for rounding errors. */
static int count_of(double value)
{
    return (int)fmin(ceil(value * (1 - 1e-12)), LARGEST_COUNT);
}

static int whole_periods(const mc_section *section, double steps)
{
    return count_of(fmin(steps, LARGEST_COUNT) / section->estimator_period) *
           section->estimator_period;
}

static double usual_steps(const mc_section *section, double timestep)
{
    if (section->method != MC_METHOD_DMC) return VMC_STEPS;
    return fmax(DMC_BLOCK_TIME / timestep, FEWEST_DMC_STEPS);
}

static void choose_warmup(const mc_element *qmc, mc_section *section)
{
    if (mc_get(qmc, "warmupsteps")) return;
    section->warmup_steps =
        section->method == MC_METHOD_DMC
            ? count_of(fmax(DMC_WARMUP_TIME / section->timestep, FEWEST_DMC_WARMUP_STEPS))
            : VMC_WARMUP_STEPS;
}

static void aim_at(const mc_element *qmc, double target_error, mc_section *section)
{
    section->target_error = target_error;
    section->force_target = force_target_of(qmc);
    if (!section->steps)
        section->steps = whole_periods(section, usual_steps(section, section->timestep));
    if (!mc_get(qmc, "blocks"))
        section->blocks =
            (int)fmax(1, fmin(MOST_BLOCKS, MOST_SWEEPS / section->steps / section->substeps));
}

static int longest_first(const void *a, const void *b)
{
    const double left = *(const double *)a, right = *(const double *)b;
    return (left < right) - (left > right);
}

static mc_status read_list(const mc_element *qmc, double timesteps[MC_MAX_TIMESTEPS],
                           mc_extrapolation *list, mc_error *err)
{
    const mc_field *field = mc_get(qmc, "timestep");
    if (field->count > MC_MAX_TIMESTEPS)
        return mc_fail_at(err, field->origin, "%s has %ld numbers; expected at most %d",
                          field->name, field->count, MC_MAX_TIMESTEPS);
    const int count = (int)field->count, usual = count > 2 ? MC_QUADRATIC : MC_LINEAR;
    const int order = mc_get_word(qmc, "timestep_fit", usual);
    *list = (mc_extrapolation){.count = count,
                               .order = order,
                               .checked = order == CHECKED_FIT,
                               .target_error = planned_error(qmc)};
    for (int k = 0; k < count; k++) timesteps[k] = field->numbers[k];
    qsort(timesteps, (size_t)count, sizeof *timesteps, longest_first);
    for (int k = 1; k < count; k++)
        if (timesteps[k] > 0.99 * timesteps[k - 1])
            return mc_field_refuse(field, "time steps that differ by 1% or more", err);
    if (mc_get_switch(qmc, "append", false))
        return mc_field_refuse(mc_get(qmc, "append"),
                               "no, since each time step has a series of its own", err);
    if (list->checked && list->target_error == 0)
        return mc_field_refuse(mc_get(qmc, "timestep_fit"),
                               "linear or quadratic, since auto needs a target_error", err);
    if (mc_get_any(qmc, "target_error target_force_error blocks")) return MC_OK;
    return mc_fail_at(err, field->origin,
                      "a list of time steps does not say how long to run; expected a target_error "
                      "or blocks beside it");
}

/* Each series aims as the last of three, but for the first two. Only three are expected to run. */
static void share_checked_list(int count, const double *timesteps, double *shares, double *errors)
{
    for (int first = count - MC_CHECKED_POINTS; first >= 0; first--) {
        double own[MC_CHECKED_POINTS];
        mc_checked_errors(timesteps + first, own);
        for (int k = 0; k < MC_CHECKED_POINTS; k++) errors[first + k] = own[k];
    }
    for (int k = 0; k < count; k++)
        shares[k] = k < MC_CHECKED_POINTS ? 1 / (timesteps[k] * errors[k] * errors[k]) : 0;
}

static void choose_checked_lengths(const mc_element *qmc, mc_section *section)
{
    const double warmup = section->extrapolation.place ? LATER_WARMUP_TIME : FIRST_WARMUP_TIME;
    if (!mc_get(qmc, "warmupsteps")) section->warmup_steps = count_of(warmup / section->timestep);
    if (!section->steps)
        section->steps =
            whole_periods(section, fmax(DMC_BLOCK_TIME / section->timestep, FEWEST_LONG_STEPS));
}

/* Without a target, the series together make as many steps as if each had `steps` in a block. */
static mc_status plan_list(const mc_element *qmc, const mc_section *section, mc_section *planned,
                           mc_error *err)
{
    double timesteps[MC_MAX_TIMESTEPS] = {0}, shares[MC_MAX_TIMESTEPS] = {0};
    double errors[MC_MAX_TIMESTEPS] = {0};
    mc_extrapolation list = {0};
    MC_TRY(read_list(qmc, timesteps, &list, err));
    if (list.checked)
        share_checked_list(list.count, timesteps, shares, errors);
    else
        mc_share_run_length(list.count, timesteps, list.order, shares, errors);
    const double mean_steps =
        section->steps ? section->steps : usual_steps(section, timesteps[list.count - 1]);
    for (int k = 0; k < list.count; k++) {
        mc_section *own = &planned[k];
        *own = *section;
        own->timestep = timesteps[k];
        own->extrapolation = list;
        own->extrapolation.place = k;
        for (int later = k + 1; later < list.count && shares[later] > 0; later++)
            own->extrapolation.later_run_length += shares[later] / shares[k];
        own->warmup_steps = count_of(section->warmup_steps * timesteps[0] / timesteps[k]);
        if (list.checked)
            choose_checked_lengths(qmc, own);
        else
            choose_warmup(qmc, own);
        if (list.target_error > 0)
            aim_at(qmc, errors[k] * list.target_error, own);
        else
            own->steps = whole_periods(own, mean_steps * list.count * shares[k]);
        if (mc_get(qmc, "blocks")) own->blocks += count_of((double)own->warmup_steps / own->steps);
    }
    return MC_OK;
}

static mc_status check_requests(const mc_element *qmc, mc_error *err)
{
    const mc_field *timestep = mc_get(qmc, "timestep"), *fit = mc_get(qmc, "timestep_fit");
    if (timestep && !timestep->text[0]) return mc_field_refuse(timestep, "a number", err);
    const long timesteps = count_timesteps(qmc);
    const int fewest = fit && fit->word != CHECKED_FIT ? fit->word + 1 : MC_CHECKED_POINTS;
    if (fit && timesteps < fewest)
        return mc_fail_at(
            err, fit->origin, "a %s fit needs %d time steps or more, but timestep has %ld",
            fit->word == CHECKED_FIT ? "checked" : mc_fit_name(fit->word), fewest, timesteps);
    const mc_field *samples = mc_get_any(qmc, "samples samplesperthread");
    if (!samples || samples->number == 0 || !mc_section_is_automatic(qmc)) return MC_OK;
    const mc_field *target = mc_get_any(qmc, "target_error target_force_error");
    return mc_fail_at(err, samples->origin,
                      "%s cannot go with %s, which sets the number of steps itself; expected only "
                      "one of them",
                      samples->name,
                      timesteps > 1 || !target ? "a list of time steps" : target->name);
}

mc_status mc_plan_run_length(const mc_element *qmc, const mc_section *section,
                             mc_section planned[MC_MAX_TIMESTEPS], int *count, mc_error *err)
{
    MC_TRY(check_requests(qmc, err));
    *count = (int)fmin((double)count_timesteps(qmc), MC_MAX_TIMESTEPS);
    if (*count > 1) return plan_list(qmc, section, planned, err);
    planned[0] = *section;
    if (!mc_section_is_automatic(qmc)) return MC_OK;
    choose_warmup(qmc, planned);
    aim_at(qmc, planned_error(qmc), planned);
    return MC_OK;
}
