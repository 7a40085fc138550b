#include "drivers/estimator_sets.h"

#include "base/log.h"

#include <string.h>

struct mc_estimator_set {
    uint64_t members;
    mc_measurements measurements;
};

static mc_status skip_if_bad(mc_status status, const mc_estimator_spec *spec, const mc_error *err)
{
    if (status != MC_BAD_INPUT || mc_gives_whole_forces(spec)) return status;
    mc_warn("%s; the estimator \"%s\" is skipped", err->text, spec->name);
    return MC_OK;
}

static mc_status check_name(const mc_measurement *measurement, const mc_hamiltonian *hamiltonian,
                            mc_error *err)
{
    for (int k = 0; k < hamiltonian->column_count; k++)
        if (strcmp(hamiltonian->columns[k].name, measurement->stat_name) == 0)
            return mc_fail_at(err, measurement->spec->origin,
                              "a term of the Hamiltonian is also named %s", measurement->stat_name);
    return MC_OK;
}

static const struct mc_estimator_set *find_set(const mc_estimator_sets *sets, uint64_t members)
{
    for (int k = 0; k < sets->count; k++)
        if (sets->list[k].members == members) return &sets->list[k];
    return NULL;
}

/* Those that were skipped have no description. */
static mc_status gather(const mc_job *job, const mc_measurement *built, mc_arena *arena,
                        mc_estimator_sets *sets, mc_error *err)
{
    MC_TRY(MC_ALLOCATE(arena, sets->list, job->section_count, err));
    for (int index = 0; index < job->section_count; index++) {
        const uint64_t members = job->sections[index].estimators;
        if (find_set(sets, members)) continue;
        struct mc_estimator_set *set = &sets->list[sets->count++];
        set->members = members;
        for (int k = 0; k < job->estimator_count; k++)
            if ((members >> k & 1) && built[k].spec)
                MC_TRY(skip_if_bad(mc_measurements_add(&set->measurements, &built[k], arena, err),
                                   built[k].spec, err));
    }
    return MC_OK;
}

static mc_status build_mixed(const mc_job *job, const mc_model_spec *spec, const mc_model *model,
                             const mc_ranks *ranks, mc_arena *arena, mc_estimator_sets *sets,
                             mc_error *err)
{
    if (job->estimator_count == 0) return MC_OK;
    const mc_subject subject = {&model->system, &spec->system.electrons, &model->wavefunction,
                                &spec->wavefunction, &model->hamiltonian};
    mc_measurement *built = NULL;
    MC_TRY(mc_ranks_agree(ranks, MC_ALLOCATE(arena, built, job->estimator_count, err), err));
    for (int k = 0; k < job->estimator_count; k++) {
        const mc_estimator_spec *estimator = &job->estimators[k];
        if (!estimator->name) continue;
        mc_status status = mc_measurement_build(estimator, &subject, arena, &built[k], err);
        if (status == MC_OK) status = check_name(&built[k], &model->hamiltonian, err);
        status = mc_ranks_agree(ranks, status, err);
        MC_TRY(skip_if_bad(status, estimator, err));
        if (status == MC_OK)
            mc_log("estimator \"%s\": %s, %zu values a block", estimator->name, built[k].quantity,
                   mc_measurement_values(&built[k]) + (size_t)built[k].scalar_count);
        else
            built[k].spec = NULL;
    }
    return mc_ranks_agree(ranks, gather(job, built, arena, sets, err), err);
}

static mc_status build_pure(const mc_job *job, const mc_model *model, mc_arena *arena,
                            mc_estimator_sets *sets, mc_error *err)
{
    sets->sections = job->sections;
    MC_TRY(MC_ALLOCATE(arena, sets->pure, job->section_count, err));
    for (int index = 0; index < job->section_count; index++) {
        const mc_section *section = &job->sections[index];
        MC_TRY(mc_pure_estimators_build(section->projection, section->timestep,
                                        mc_measurements_of(sets, section), &model->system,
                                        &model->hamiltonian, arena, &sets->pure[index], err));
    }
    return MC_OK;
}

mc_status mc_estimator_sets_build(const mc_job *job, const mc_model_spec *spec,
                                  const mc_model *model, const mc_ranks *ranks, mc_arena *arena,
                                  mc_estimator_sets *sets, mc_error *err)
{
    MC_TRY(build_mixed(job, spec, model, ranks, arena, sets, err));
    return mc_ranks_agree(ranks, build_pure(job, model, arena, sets, err), err);
}

const mc_pure_estimators *mc_pure_estimators_of(const mc_estimator_sets *sets,
                                                const mc_section *section)
{
    return section->projection.choice == MC_FORWARD_NO ? NULL
                                                       : sets->pure[section - sets->sections];
}

const mc_measurements *mc_measurements_of(const mc_estimator_sets *sets, const mc_section *section)
{
    const struct mc_estimator_set *set = find_set(sets, section->estimators);
    return set && set->measurements.observables.count > 0 ? &set->measurements : NULL;
}
