#include "drivers/section_record.h"

#include "base/checksum.h"
#include "drivers/numbered_settings.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A line for each section, of words " name=value". A value of 0 is left out. */
static const char RECORD[] = "settings";

enum {
    CHOICE = 1,   /* its number would tell the user nothing */
    END_ONLY = 2, /* it only says when to stop, so it may change until its section has finished */
    MAX_SETTINGS = 64
};

typedef struct {
    const char *name; /* part of the checkpoint's format; one word */
    double value;
    int traits;
    const char *shown; /* in messages, if not the name */
} setting;

typedef struct {
    setting list[MAX_SETTINGS]; /* up to one with no name */
} section_settings;

static double number_for(const char *text)
{
    return text ? (double)mc_short_checksum(text, strlen(text)) : 0;
}

/* Another estimator that changes is left out of its series, but forces are what a run is for. */
static double number_for_forces(const mc_job *job, const mc_section *section)
{
    for (int k = 0; k < job->estimator_count; k++)
        if ((section->estimators >> k & 1) && mc_gives_whole_forces(&job->estimators[k]))
            return 1 + fabs((double)job->estimators[k].signature);
    return 0;
}

/* A new setting is one line, anywhere. A checkpoint that lacks it reads as 0, so 0 must stand for
 * what runs did before it came. Crowds, `reserve` and the counts for each rank describe a layout,
 * and are free to change. */
static section_settings settings_of(const mc_job *job, const mc_section *section)
{
    const mc_control_spec *control = &section->control;
    const mc_extrapolation *list = &section->extrapolation;
    const bool optimises = section->method == MC_METHOD_OPTIMISE;
    const mc_optimiser_spec *optimiser = optimises ? &section->optimiser : &(mc_optimiser_spec){0};
    const double target = list->count ? list->target_error : section->target_error;
    return (section_settings){{
        {"method", section->method, .traits = CHOICE},
        {"driver_version", section->legacy, .traits = CHOICE},
        {"timesteps", list->in_difference ? 0 : list->count, .traits = CHOICE,
         .shown = "the list of time steps"},
        {"timestep_fit", list->order, .traits = CHOICE},
        {"target_error", section->force_target.alone ? 0 : target, .traits = END_ONLY},
        {"target_force_error", section->force_target.ratio * target, .traits = END_ONLY},
        {"forces", number_for_forces(job, section), .traits = CHOICE,
         .shown = "the estimator of forces"},
        {"blocks", section->blocks, .traits = optimises ? 0 : END_ONLY},
        {"series", section->series, .shown = "the series"},
        {"steps", .value = section->steps},
        {"warmupsteps", .value = section->warmup_steps},
        {"substeps", .value = section->substeps},
        {"estimator_period", .value = section->estimator_period},
        {"samples", .value = (double)section->samples},
        {"timestep", .value = section->timestep},
        {"drift_UNR_a", .value = section->drift_a},
        {"usedrift", section->use_drift, .traits = CHOICE},
        {"move", section->all_electron_moves, .traits = CHOICE},
        {"extra_spin_mass", section->spin_mass - 1, .traits = CHOICE, .shown = "spin_mass"},
        {"L2_diffusion", section->l2_diffusion, .traits = CHOICE},
        {"total_walkers", section->total_walkers,
         .traits = section->total_walkers > 0 ? 0 : CHOICE},
        {"targetwalkers", .value = section->target_walkers},
        {"stepsbetweensamples", .value = section->steps_between_samples},
        {"samplesperthread", .value = section->samples_per_thread},
        {"propagator", control->propagator, .traits = CHOICE},
        {"nonlocalmoves", section->t_moves, .traits = CHOICE},
        {"alpha", .value = section->t_move_alpha},
        {"gamma", .value = section->t_move_gamma},
        {"feedback", .value = control->feedback},
        {"sigmaBound", .value = control->sigma_bound},
        {"energyUpdateInterval", .value = control->energy_update_interval},
        {"branching_cutoff_scheme", control->cutoff_scheme, .traits = CHOICE},
        {"refenergy_update_scheme", control->history_scheme, .traits = CHOICE},
        {"debug_disable_branching", control->disable_branching, .traits = CHOICE},
        {"automatic", optimiser->automatic + optimiser->tunes_timestep, .traits = CHOICE,
         .shown = "the kind of optimisation"},
        {"MinMethod", optimiser->method, .traits = CHOICE},
        {"final_samples", (double)optimiser->final_samples, .shown = "samples"},
        {"variance_share", optimiser->variance_share, .traits = CHOICE, .shown = "the cost"},
        {"minwalkers", .value = optimiser->least_fraction},
        {"max_param_change", .value = optimiser->largest_change},
        {"shift_i", .value = optimiser->shift_i},
        {"shift_s", .value = optimiser->shift_s},
        {"sr_tau", .value = optimiser->sr_tau},
        {"sr_regularization", .value = optimiser->sr_regularization},
        {"sr_tolerance", .value = optimiser->sr_tolerance},
        {"freeze_parameters", optimiser->frozen, .traits = CHOICE},
        {"variational_subset", number_for(optimiser->subset), .traits = CHOICE},
        {"root", optimiser->has_root ? optimiser->root + 1 : 0, .traits = CHOICE},
        {"vary", optimiser->vary, .traits = CHOICE},
    }};
}

mc_status mc_section_record_put(mc_checkpoint *checkpoint, const mc_job *job, int last,
                                mc_error *err)
{
    if (!checkpoint) return MC_OK;
    char *text = NULL;
    size_t size = 0;
    FILE *lines = open_memstream(&text, &size);
    for (int index = 0; lines && index <= last; index++) {
        const section_settings settings = settings_of(job, &job->sections[index]);
        for (const setting *one = settings.list; one->name; one++)
            if (one->value != 0) fprintf(lines, " %s=%.17g", one->name, one->value);
        fputc('\n', lines);
    }
    const bool whole = lines && fclose(lines) == 0;
    if (whole) mc_checkpoint_put_text(checkpoint, RECORD, text);
    free(text);
    return whole ? MC_OK : mc_fail(err, MC_NO_MEMORY, "no memory to write a checkpoint");
}

static double stored_value(const char *line, const char *name)
{
    char word[64];
    snprintf(word, sizeof word, " %s=", name);
    const char *found = strstr(line, word);
    return found ? strtod(found + strlen(word), NULL) : 0;
}

/* With a `new_end`, the section may still be made longer. */
static mc_status compare_section(const mc_job *job, const mc_section *section, const char *line,
                                 bool is_finished, bool *new_end, mc_error *err)
{
    const section_settings settings = settings_of(job, section);
    for (const setting *now = settings.list; now->name; now++) {
        const double before = stored_value(line, now->name);
        if (before == now->value) continue;
        if (now->traits & END_ONLY && new_end) {
            *new_end = true;
            continue;
        }
        char change[96] = "has changed";
        if (!(now->traits & CHOICE) && before >= 0)
            snprintf(change, sizeof change, "was %.15g and is now %.15g", before, now->value);
        return mc_fail_at(err, section->origin,
                          "cannot resume, because %s %s in a section that has %s. Undo the change, "
                          "add a new section, or start afresh without --resume",
                          now->shown ? now->shown : now->name, change,
                          is_finished ? "finished" : "begun");
    }
    return MC_OK;
}

mc_status mc_section_record_compare(mc_checkpoint *checkpoint, const mc_job *job, int last,
                                    int blocks_done, bool *reopens_list, mc_error *err)
{
    if (last >= job->section_count)
        return mc_fail_at(err, (mc_origin){.file = job->path},
                          "cannot resume, because the run had reached section %d and the input now "
                          "has only %d. Undo the change, or start afresh without --resume",
                          last + 1, job->section_count);
    char *text = mc_checkpoint_get_text(checkpoint, RECORD);
    if (!text) text = mc_numbered_settings_read(checkpoint, job, last, number_for);
    mc_status status = mc_checkpoint_check(checkpoint, err);
    if (status == MC_OK && !text)
        status = mc_fail(err, MC_NO_MEMORY, "no memory to read the checkpoint");
    char *rest = text;
    const int first_open = last - job->sections[last].extrapolation.place;
    for (int index = 0; status == MC_OK && index <= last; index++) {
        bool *new_end = index == last ? &(bool){false} : reopens_list;
        status = compare_section(job, &job->sections[index], rest ? strsep(&rest, "\n") : "",
                                 index < last, index >= first_open ? new_end : NULL, err);
    }
    free(text);
    MC_TRY(status);
    const mc_section *section = &job->sections[last];
    if (section->blocks >= blocks_done) return MC_OK;
    return mc_fail_at(err, section->origin,
                      "cannot resume, because blocks is %d; expected at least the %d that are done",
                      section->blocks, blocks_done);
}
