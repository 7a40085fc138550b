/* <estimator> and <estimators>. The local energy and its terms are always measured. No estimator
 * changes the energy, so one that cannot be honoured is skipped, with a warning. Forces are what a
 * run is for, and are refused instead. */
#include "base/log.h"
#include "formats/names.h"
#include "input/estimators/signature.h"
#include "input/estimators/types.h"

#include <string.h>

enum { LONGEST_NAME = 64 };

static const mc_rule column_rule = {
    .names = "flux|chiesa",
    .base = &mc_estimator_rule,
    .attributes = MC_KEYS({.names = "name", .type = &mc_text_type}),
    .inert_attributes = "source target psi wavefunction",
    .dispensable = true,
};

static const mc_rule energy_rule = {
    .names = "LocalEnergy|ElocEnergy|elocal",
    .base = &mc_estimator_rule,
    .inert_attributes = "hdf5",
};

static const mc_rule other_rule = {
    .names = "MagnetizationDensity EnergyDensity skall StaticStructureFactor Pressure MPC "
             "LocalMoment NearestNeighbors OrbitalImages "
             "DMCCorrection SelfHealingOverlap PerParticleHamiltonianLogger "
             "Collectables",
    .base = &mc_estimator_rule,
    .opaque = true,
    .missing_feature = "this observable",
    .observable = true,
};

static const mc_rule forward_walking_rule = {
    .names = "ForwardWalking",
    .base = &mc_estimator_rule,
    .opaque = true,
    .missing_feature = "its columns, but DMC's parameter forward_walking gives pure estimates",
    .observable = true,
};

const mc_rule mc_estimator_rule = {
    .names = "estimator",
    .selectors = "type name",
    .variants = MC_RULES(&energy_rule, &mc_density_estimator.rule, &mc_spin_density_estimator.rule,
                         &mc_pair_correlation_estimator.rule, &mc_structure_factor_estimator.rule,
                         &mc_momentum_estimator.rule, &mc_density_matrix_estimator.rule,
                         &mc_multipole_estimator.rule, &mc_group_kinetic_estimator.rule,
                         &mc_site_deviation_estimator.rule, &mc_finite_size_estimator.rule,
                         &column_rule, &mc_forces_estimator.rule, &mc_force_columns_estimator.rule,
                         &forward_walking_rule, &other_rule),
};

const mc_rule mc_estimators_rule = {
    .names = "estimators",
    .inert_attributes = "measurement_period",
    .children = MC_RULES(&mc_estimator_rule),
};

const mc_rule mc_traces_rule = {
    .names = "traces walkerlogs",
    .opaque = true,
    .missing_feature = "traces of single walkers",
    .observable = true,
};

static const char *type_of(const mc_element *estimator)
{
    const mc_field *type = mc_written_attribute(estimator, "type");
    return type ? type->text : mc_get_text(estimator, "name", "");
}

static void skip(const mc_element *estimator, const char *reason)
{
    mc_warn("%s:%ld: %s; the estimator is skipped", estimator->origin.file, estimator->origin.line,
            reason);
}

/* Gives the estimator its number in the job, once, and returns that bit. */
static uint64_t enrol(mc_reader *reader, const mc_element *estimator)
{
    int *count = &reader->job->estimator_count;
    for (int k = 0; k < *count; k++)
        if (reader->estimators[k] == estimator) return (uint64_t)1 << k;
    if (*count == MC_MAX_ESTIMATORS) {
        skip(estimator, "an input is limited to 64 estimators");
        return 0;
    }
    reader->estimators[*count] = estimator;
    return (uint64_t)1 << (*count)++;
}

static bool gives_columns(const mc_element *estimator)
{
    return estimator->rule == &column_rule ||
           ((const mc_estimator_type *)estimator->rule)->gives_columns;
}

static bool gives_forces(const mc_element *estimator)
{
    return estimator->rule == &mc_forces_estimator.rule;
}

/* A target_force_error stands for the estimator, where the section has none. */
static mc_status add_implied_forces(mc_reader *reader, const mc_element *qmc, uint64_t *members)
{
    const mc_field *target = mc_get(qmc, "target_force_error");
    for (int k = 0; k < reader->job->estimator_count; k++)
        if ((*members >> k & 1) && gives_forces(reader->estimators[k])) return MC_OK;
    if (!target) return MC_OK;
    if (!reader->implied_forces) {
        static const char text[] = "<estimator type=\"forces\"/>";
        mc_element **made = &reader->implied_forces;
        MC_TRY(mc_xml_parse(target->origin.file, text, sizeof text - 1, reader->arena, made,
                            reader->err));
        MC_TRY(mc_grammar_check(*made, &mc_estimator_rule, &mc_estimator_rule, reader->arena,
                                reader->err));
        (*made)->origin = target->origin;
    }
    *members |= enrol(reader, reader->implied_forces);
    return MC_OK;
}

static uint64_t enrol_children(mc_reader *reader, const mc_element *parent)
{
    uint64_t members = 0;
    MC_EACH_CHILD (estimator, parent, &mc_estimator_rule) {
        if (!estimator->rule->dispensable && !gives_forces(estimator)) continue;
        if (estimator->rule == &column_rule && parent == reader->hamiltonian) continue;
        const uint64_t bit = enrol(reader, estimator);
        members |= bit;
        if (gives_columns(estimator)) reader->column_estimators |= bit;
    }
    return members;
}

mc_status mc_enrol_estimators(mc_reader *reader, const mc_element *qmc, uint64_t *enrolled)
{
    uint64_t members = enrol_children(reader, reader->hamiltonian);
    MC_EACH_CHILD (list, reader->simulation, &mc_estimators_rule)
        members |= enrol_children(reader, list);
    MC_EACH_CHILD (list, qmc, &mc_estimators_rule) members |= enrol_children(reader, list);
    *enrolled = members | enrol_children(reader, qmc);
    return add_implied_forces(reader, qmc, enrolled);
}

static mc_status pass_over_children(const mc_reader *reader, const mc_element *parent)
{
    MC_EACH_CHILD (estimator, parent, &mc_estimator_rule) {
        if (gives_forces(estimator))
            return mc_fail_at(reader->err, estimator->origin,
                              "an optimiser's section measures no forces; expected this estimator "
                              "in a VMC or DMC section after it");
        if (estimator->rule->dispensable)
            skip(estimator, "an optimiser's section measures only the energy");
    }
    return MC_OK;
}

mc_status mc_pass_over_estimators(const mc_reader *reader, const mc_element *qmc)
{
    MC_EACH_CHILD (list, qmc, &mc_estimators_rule) MC_TRY(pass_over_children(reader, list));
    return pass_over_children(reader, qmc);
}

static mc_status read_name(const mc_element *estimator, const char *otherwise, const char **name,
                           mc_error *err)
{
    static const char taken[] = "LocalEnergy LocalEnergy_sq LocalPotential Variance BlockWeight "
                                "BlockCPU AcceptRatio WalkerSteps InverseDrift StuckWalkers "
                                "forward_walking";
    const mc_field *given = mc_get(estimator, "name");
    *name = given ? given->text : otherwise;
    if (strlen(*name) <= LONGEST_NAME && **name != '.' && !strpbrk(*name, MC_SPACES "/") &&
        !mc_names_have(taken, *name))
        return MC_OK;
    return mc_field_refuse(given,
                           "one word of at most 64 bytes, without a slash or a leading dot, "
                           "that names no other quantity",
                           err);
}

static bool is_in_hamiltonian(const mc_reader *reader, const mc_element *estimator)
{
    MC_EACH_CHILD (child, reader->hamiltonian, &mc_estimator_rule)
        if (child == estimator) return true;
    return false;
}

static mc_status read_estimator(mc_reader *reader, const mc_element *estimator,
                                const mc_system_spec *system, mc_estimator_spec *spec)
{
    if (gives_columns(estimator) && !is_in_hamiltonian(reader, estimator))
        return mc_fail_at(reader->err, estimator->origin, "%s belongs in the <hamiltonian>",
                          type_of(estimator));
    const mc_estimator_type *type = (const mc_estimator_type *)estimator->rule;
    *spec =
        (mc_estimator_spec){.origin = estimator->origin,
                            .kind = type->kind,
                            .legacy = mc_names_have(type->legacy_names, type_of(estimator)),
                            .signature = mc_estimator_signature(estimator, reader->job->edition)};
    MC_TRY(read_name(estimator, type_of(estimator), &spec->name, reader->err));
    return type->read(reader, estimator, system, spec);
}

static mc_status read_columns(const mc_reader *reader, mc_hamiltonian_spec *hamiltonian)
{
    MC_TRY(MC_ALLOCATE(reader->arena, hamiltonian->estimators,
                       mc_child_count(reader->hamiltonian, &column_rule) + 1, reader->err));
    const mc_element *cross_check = mc_finite_size_cross_check(reader);
    MC_EACH_CHILD (estimator, reader->hamiltonian, &column_rule) {
        mc_column_estimator_spec spec = {.origin = estimator->origin,
                                         .is_flux = mc_names_have("flux", type_of(estimator))};
        if (!spec.is_flux) cross_check = NULL;
        if (!spec.is_flux || read_name(estimator, "Flux", &spec.name, reader->err) == MC_OK)
            hamiltonian->estimators[hamiltonian->estimator_count++] = spec;
        else
            mc_warn("%s; the estimator is skipped", reader->err->text);
    }
    if (cross_check)
        hamiltonian->estimators[hamiltonian->estimator_count++].origin = cross_check->origin;
    return MC_OK;
}

mc_status mc_read_estimators(mc_reader *reader, mc_model_spec *model)
{
    mc_job *job = reader->job;
    MC_TRY(MC_ALLOCATE(reader->arena, job->estimators, job->estimator_count, reader->err));
    for (int k = 0; k < job->estimator_count; k++) {
        const mc_status status =
            read_estimator(reader, reader->estimators[k], &model->system, &job->estimators[k]);
        if (status == MC_OK) continue;
        if (status != MC_BAD_INPUT || gives_forces(reader->estimators[k])) return status;
        mc_warn("%s; the estimator is skipped", reader->err->text);
        job->estimators[k].name = NULL;
    }
    return read_columns(reader, &model->hamiltonian);
}
