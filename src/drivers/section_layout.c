#include "drivers/section_layout.h"

#include "base/log.h"
#include "drivers/excited/spin_squared.h"
#include "drivers/optimise/purpose.h"
#include "wavefunction/rotation_angles.h"
#include "wavefunction/ties.h"

#include <limits.h>

/* Only the linear method can hold a state above others, so an expansion is made to fit it. */
static mc_status keep_state(const mc_parameters *parameters, const mc_section *section,
                            mc_arena *arena, mc_selection *selection, mc_error *err)
{
    const int linear = mc_linear_count(&selection->derivatives);
    if (linear == 0) return MC_OK;
    if (mc_update_method_for(&section->optimiser, selection->count - linear + MC_TIE_BANDS) !=
        MC_UPDATE_RECONFIGURATION)
        return mc_selection_tie(parameters, MC_MOST_DENSE_PARAMETERS, arena, selection, err);
    if (mc_leads_with_aufbau(parameters))
        return mc_selection_tie(parameters, INT_MAX, arena, selection, err);
    return mc_fail_at(err, section->origin,
                      "the expansion's largest term is an excitation, and stochastic "
                      "reconfiguration would turn it into the ground state; expected MinMethod "
                      "adaptive, or a variational_subset without CI");
}

/* Replaces the selection of an earlier section, or NULL, unless this section can share it. */
static mc_status select_parameters(const mc_run *run, const mc_section *section,
                                   const mc_optimiser_spec **earlier, mc_arena *arena,
                                   mc_selection **selection, mc_error *err)
{
    const mc_optimiser_spec *spec = &section->optimiser;
    const mc_parameters *parameters = &run->setup->parameters;
    if (*earlier && (*earlier)->subset == spec->subset && (*earlier)->vary == spec->vary &&
        (*earlier)->method == spec->method)
        return MC_OK;
    *earlier = spec;
    MC_TRY(MC_ALLOCATE(arena, *selection, 1, err));
    MC_TRY(mc_parameters_select(parameters, spec->subset, spec->vary, spec->subset_origin, arena,
                                *selection, err));
    MC_TRY(keep_state(parameters, section, arena, *selection, err));
    return mc_selection_add_angles(parameters, spec->vary & MC_VARY_ORBITALS, spec->subset_origin,
                                   arena, *selection, err);
}

static mc_status check_l2_diffusion(const mc_model_setup *setup, mc_origin at, mc_error *err)
{
    const mc_model *model = &setup->model;
    const char *obstacle = model->system.spinors ? "spinors" : NULL;
    if (model->wavefunction.expansion) obstacle = "many determinants";
    if (mc_has_other_masses(&model->system)) obstacle = "a mass other than 1";
    if (obstacle)
        return mc_fail_at(err, at, "L2_diffusion with %s is not supported; expected \"no\"",
                          obstacle);
    return MC_OK;
}

/* Motion around an ion costs (1 / m + 2 r^2 v) L^2 / 2 r^2. Where that is negative VMC still has a
 * mean, but there is no lowest state for DMC or the optimiser to seek. */
static mc_status check_l2_bound(const mc_model_setup *setup, mc_origin at, mc_error *err)
{
    const mc_system *system = &setup->model.system;
    const double mass = fmax(system->kinds[0].mass, system->kinds[1].mass);
    for (int k = 0; k < setup->summary.pseudopotential_count; k++) {
        const mc_pseudopotential_summary *p = &setup->summary.pseudopotentials[k];
        const double least = p->least_l2_mobility - 1 + 1 / mass;
        if (least <= 0)
            return mc_fail_at(err, at,
                              "the L2 term of %s makes 1 / mass + 2 r^2 v as low as %.3g, so the "
                              "energy has no lower bound; expected a potential that keeps it "
                              "positive, or only VMC",
                              p->path, least);
    }
    return MC_OK;
}

static mc_status check_state(const mc_model_setup *setup, const mc_section *section, mc_error *err)
{
    if (section->optimiser.root > 0 &&
        !mc_spans_states(&setup->parameters, &setup->model.wavefunction))
        return mc_fail_at(err, section->origin,
                          "root is %d, but the wave function has no other states; expected a real "
                          "expansion in several configurations",
                          section->optimiser.root);
    if (section->spin_squared == MC_SPIN_ALWAYS && !mc_has_spin_squared(&setup->model.system))
        return mc_fail_at(err, section->origin,
                          "spin_squared needs up and down particles of one kind; expected no");
    return MC_OK;
}

static mc_status fit_sections(const mc_run *run, mc_arena *arena, mc_section_layout *plan,
                              mc_error *err)
{
    mc_selection *selection = NULL;
    const mc_optimiser_spec *earlier = NULL;
    for (int index = plan->first; index < run->job->section_count; index++) {
        const mc_section *section = &run->job->sections[index];
        const bool optimises = section->method == MC_METHOD_OPTIMISE;
        if (section->l2_diffusion ||
            (section->method != MC_METHOD_VMC && run->job->edition != MC_FIRST_EDITION))
            MC_TRY(
                mc_ranks_agree(run->ranks, check_l2_bound(run->setup, section->origin, err), err));
        if (section->l2_diffusion && section->all_electron_moves)
            mc_warn(
                "%s:%ld: all-particle moves have no L2_diffusion, so the L2 terms are localised; "
                "use move=\"pbyp\" to diffuse them",
                section->origin.file, section->origin.line);
        else if (section->l2_diffusion)
            MC_TRY(mc_ranks_agree(run->ranks, check_l2_diffusion(run->setup, section->origin, err),
                                  err));
        MC_TRY(mc_ranks_agree(run->ranks, check_state(run->setup, section, err), err));
        if (optimises)
            MC_TRY(mc_ranks_agree(run->ranks,
                                  select_parameters(run, section, &earlier, arena, &selection, err),
                                  err));
        MC_TRY(mc_capacity_section(run, section, &plan->counts[index], optimises ? selection : NULL,
                                   &plan->fits[index], err));
    }
    return MC_OK;
}

mc_status mc_plan_sections(const mc_run *run, const mc_snapshot *snapshot, mc_arena *arena,
                           mc_section_layout *plan, mc_error *err)
{
    const mc_job *job = run->job;
    mc_status status = MC_ALLOCATE(arena, plan->counts, job->section_count, err);
    if (status == MC_OK) status = MC_ALLOCATE(arena, plan->fits, job->section_count, err);
    MC_TRY(mc_ranks_agree(run->ranks, status, err));

    const int present = (int)mc_ranks_total(run->ranks, snapshot->walkers.count);
    mc_schedule_setting setting = {.ranks = run->ranks->size,
                                   .threads = run->options.threads,
                                   .electrons = mc_run_electrons(run),
                                   .stored_walkers = present,
                                   .on_gpu = run->on_gpu};
    MC_TRY(mc_capacity_auto_walkers(run, &setting, err));
    const int begun = (int)snapshot->state.section;
    plan->first = begun > 0 ? begun : 0;
    if (begun >= 0) plan->counts[begun] = snapshot->state.counts;
    MC_TRY(mc_schedule_count(job, &setting, begun + 1, plan->counts, err));
    MC_TRY(fit_sections(run, arena, plan, err));
    for (int index = plan->first; index < job->section_count; index++)
        if (job->sections[index].optimiser.automatic)
            plan->fits[index].purpose =
                mc_purpose_of(job, index, setting.auto_walkers, setting.ranks);
    if (begun < 0 || present <= plan->fits[begun].capacity) return MC_OK;
    return mc_fail(err, MC_NO_MEMORY,
                   "the checkpoint has %d walkers, but there is room for only %lld; resume with "
                   "more memory, more ranks or a larger `reserve`",
                   present, (long long)plan->fits[begun].capacity);
}
