#include "drivers/excited/stage.h"

#include "drivers/optimise/correlated.h"
#include "wavefunction/rotation_angles.h"
#include "wavefunction/ties.h"

#include <limits.h>
#include <string.h>

/* A stage of its own may have so many samples, and so many bytes of them, however few the section
 * has. */
static const double USUAL_SAMPLES = 16384, CHEAP_BYTES = 0x1p28;

static int first_coefficient(const mc_parameters *parameters)
{
    return parameters->first[parameters->term_count];
}

static int end_of_coefficients(const mc_parameters *parameters)
{
    return first_coefficient(parameters) + parameters->expansion_spec->entry_count;
}

static int largest_coefficient(const mc_parameters *parameters, const double *values)
{
    int largest = first_coefficient(parameters);
    for (int k = largest; k < end_of_coefficients(parameters); k++)
        if (fabs(values[k]) > fabs(values[largest])) largest = k;
    return largest;
}

void mc_scale_coefficients(const mc_parameters *parameters, double factor, double *values)
{
    for (int k = first_coefficient(parameters); k < end_of_coefficients(parameters); k++)
        values[k] *= factor;
}

static double written_first(const mc_parameters *parameters)
{
    return parameters->expansion_spec->entries[0].coefficient;
}

void mc_restore_first_coefficient(const mc_parameters *parameters, double *values)
{
    const double smallest = 1e-9 * fabs(values[largest_coefficient(parameters, values)]);
    double *first = &values[first_coefficient(parameters)];
    if (written_first(parameters) != 0)
        mc_scale_coefficients(
            parameters, written_first(parameters) / copysign(fmax(fabs(*first), smallest), *first),
            values);
    *first = written_first(parameters);
}

/* By a power of 2, so that a pass which is given up changes no bit. */
static void normalise(const mc_parameters *parameters, double *values)
{
    int exponent = 0;
    (void)frexp(values[largest_coefficient(parameters, values)], &exponent);
    mc_scale_coefficients(parameters, ldexp(1.0, -exponent), values);
}

unsigned mc_parts_of(const mc_parameters *parameters, const mc_selection *selection)
{
    unsigned parts = selection->derivatives.rotation_count > 0 ? MC_VARY_ORBITALS : 0;
    for (int p = 0; p < selection->count; p++)
        parts |= parameters->list[selection->indices[p]].part;
    return parts;
}

static mc_status select_parameters(const mc_sampler *sampler, mc_stage_kind kind, mc_stage *stage)
{
    const mc_selection *written = stage->written_fit->selection;
    const mc_parameters *original = &sampler->run->setup->parameters;
    const mc_origin at = sampler->section->origin;
    mc_error *err = sampler->err;
    mc_parameters *own = NULL;
    MC_TRY(MC_ALLOCATE(&stage->arena, own, 1, err));
    *own = *original;
    own->values = sampler->saved->parameters;
    MC_TRY(MC_ALLOCATE(&stage->arena, own->list, own->count, err));
    for (int k = 0; k < own->count; k++) {
        own->list[k] = original->list[k];
        own->list[k].optimised = own->list[k].part == MC_VARY_DETERMINANTS;
    }
    for (int p = 0; p < written->count; p++) own->list[written->indices[p]].optimised = true;
    own->list[largest_coefficient(own, own->values)].optimised = false;

    const unsigned parts = kind == MC_STAGE_SURVEY ? 0 : mc_parts_of(original, written);
    mc_selection *selection = &stage->selection;
    MC_TRY(mc_parameters_select(own, NULL, parts | MC_VARY_DETERMINANTS, at, &stage->arena,
                                selection, err));
    if (parts & MC_VARY_ORBITALS)
        memcpy(selection->rotates, written->rotates, sizeof selection->rotates);
    const int others = selection->count - mc_linear_count(&selection->derivatives);
    const bool dense = others + MC_TIE_BANDS <= MC_MOST_DENSE_PARAMETERS;
    MC_TRY(mc_selection_tie(own, dense ? MC_MOST_DENSE_PARAMETERS : INT_MAX, &stage->arena,
                            selection, err));
    return mc_selection_add_angles(own, false, at, &stage->arena, selection, err);
}

/* The sample matrix takes no more memory than the section's, or else little. */
static void size_samples(const mc_sampler *sampler, mc_stage *stage)
{
    const mc_capacity *written = stage->written_fit;
    const double row = 2.0 * sizeof(double), walkers = written->layout.walkers;
    const double bytes =
        fmax(CHEAP_BYTES, row * written->layout.sample_capacity *
                              mc_parameter_count(&written->selection->derivatives));
    const double fitting =
        bytes / (row * walkers * mc_parameter_count(&stage->selection.derivatives));
    const double usual = ceil(USUAL_SAMPLES / (double)sampler->state.counts.walkers);
    stage->fit.sample_steps = (int)fmax(1, fmin(fitting, fmax(written->sample_steps, usual)));
    stage->fit.layout.sample_capacity = stage->fit.sample_steps * written->layout.walkers;
}

static bool replace_crowds(mc_sampler *sampler, const mc_capacity *fit)
{
    const mc_run *run = sampler->run;
    sampler->fit = fit;
    if (sampler->status == MC_OK) {
        run->ops->destroy(sampler->crowds);
        sampler->status =
            run->ops->create(run->tables, &fit->layout, &sampler->crowds, sampler->err);
    }
    mc_load_parameters(sampler, sampler->saved->parameters);
    mc_sampler_restore(sampler);
    sampler->status = mc_ranks_agree(run->ranks, sampler->status, sampler->err);
    if (sampler->status != MC_OK) sampler->outcome = MC_SAMPLING_FAILED;
    return sampler->status == MC_OK;
}

/* A first coefficient of 0 cannot be restored by scaling, so the run's own state keeps it. */
bool mc_stage_enter(mc_sampler *sampler, mc_stage_kind kind, mc_stage *stage)
{
    const mc_parameters *parameters = &sampler->run->setup->parameters;
    *stage = (mc_stage){.section = *sampler->section,
                        .fit = *sampler->fit,
                        .written_section = sampler->section,
                        .written_fit = sampler->fit};
    sampler->section = &stage->section;
    if (kind != MC_STAGE_SURVEY) {
        normalise(parameters, sampler->saved->parameters);
        normalise(parameters, sampler->saved->best_parameters);
    }
    const bool as_written =
        kind == MC_STAGE_OWN &&
        (written_first(parameters) == 0 ||
         !(mc_parts_of(parameters, stage->fit.selection) & MC_VARY_DETERMINANTS));
    if (!as_written) {
        if (sampler->status == MC_OK) sampler->status = select_parameters(sampler, kind, stage);
        stage->fit.selection = &stage->selection;
        stage->fit.layout.derivatives = &stage->selection.derivatives;
        if (sampler->status == MC_OK && kind != MC_STAGE_OWN) size_samples(sampler, stage);
    }
    return replace_crowds(sampler, &stage->fit);
}

bool mc_stage_leave(mc_sampler *sampler, mc_stage *stage, bool going)
{
    const mc_sampling_outcome outcome = sampler->outcome;
    sampler->section = stage->written_section;
    going &= replace_crowds(sampler, stage->written_fit);
    if (sampler->outcome == MC_SAMPLING) sampler->outcome = outcome;
    mc_arena_release(&stage->arena);
    return going;
}
