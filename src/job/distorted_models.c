#include "job/distorted_models.h"

#include "base/log.h"
#include "orbitals/twists/twist.h"

#include <string.h>

/* A twist's number holds only in its own file. */
static mc_status resolve_twist(mc_orbital_spec *set, mc_error *err)
{
    mc_arena scratch = {0};
    mc_band_file file;
    mc_twist twist;
    mc_status status = mc_band_file_open(&file, set->spline.file, set->spline.espresso,
                                         set->collection_origin, &scratch, err);
    if (status == MC_OK) status = mc_twist_choose(set, &file, &scratch, &twist, err);
    if (status == MC_OK) memcpy(set->spline.twist, twist.reduced, sizeof twist.reduced);
    set->spline.by_index = false;
    mc_band_file_close(&file);
    mc_arena_release(&scratch);
    return status;
}

/* All geometries have one mesh, whose error then cancels in their differences. */
static mc_status describe(const mc_model_spec *original, const mc_wavefunction *built,
                          const mc_distortion *distortion, mc_arena *arena, mc_model_spec *spec,
                          mc_error *err)
{
    const mc_determinant_spec *determinants = original->wavefunction.determinants;
    mc_orbital_spec *sets = NULL;
    MC_TRY(MC_ALLOCATE(arena, sets, MC_SPINS, err));
    *spec = *original;
    spec->system.cell = distortion->cell;
    spec->system.ions = distortion->ions;
    spec->hamiltonian.mpc.present = false;
    for (int spin = 0; spin < MC_SPINS; spin++) {
        if (!determinants[spin].orbitals || !built->orbitals[spin]) continue;
        mc_orbital_spec *set = &sets[spin];
        *set = *determinants[spin].orbitals;
        MC_TRY(resolve_twist(set, err));
        set->origin = set->collection_origin = distortion->origin;
        set->spline.file = distortion->file;
        set->spline.espresso = distortion->espresso;
        set->spline.refine = false;
        memcpy(set->spline.mesh, built->orbitals[spin]->spline.mesh, sizeof set->spline.mesh);
        const bool shared = determinants[spin].orbitals == determinants[0].orbitals;
        spec->wavefunction.determinants[spin].orbitals = shared && built->orbitals[0] ? sets : set;
    }
    return MC_OK;
}

static mc_status check_parameters(const mc_parameters *own, const mc_parameters *original,
                                  const mc_distortion *distortion, mc_error *err)
{
    for (int k = 0; k < own->term_count; k++)
        if (own->terms[k].count != original->terms[k].count ||
            own->terms[k].term->coefficient_count != original->terms[k].term->coefficient_count)
            return mc_fail_at(err, own->terms[k].spec->origin,
                              "this term has other coefficients for %s, whose symmetry is lower; "
                              "expected a Jastrow factor without it",
                              distortion->file);
    return MC_OK;
}

static bool has_vmc(const mc_job *job)
{
    for (int k = 0; k < job->section_count; k++)
        if (job->sections[k].method == MC_METHOD_VMC) return true;
    return false;
}

mc_status mc_distorted_models_build(const mc_input *input, mc_arena *arena,
                                    mc_distorted_models *built, mc_run *run, mc_error *err)
{
    const mc_distortions *set = input->distortions;
    if (!set || !has_vmc(&input->job)) return MC_OK;
    if (mc_has_rotations(&run->setup->model.wavefunction))
        return mc_fail_at(err, set->list[0].origin,
                          "the distortions cannot share the crystal's rotation of orbitals; "
                          "expected no <rotated_sposet>, and a `vary` without orbitals");
    for (int k = 0; k < set->count; k++) {
        const mc_distortion *distortion = &set->list[k];
        mc_log("\nThe crystal of distortion %d:", k + 1);
        mc_status status = describe(&input->model, &run->setup->model.wavefunction, distortion,
                                    arena, &built->specs[k], err);
        if (status == MC_OK)
            status = mc_space_warp_build(set, distortion, arena, &run->geometries.warps[k], err);
        MC_TRY(mc_ranks_agree(run->ranks, status, err));
        MC_TRY(mc_shared_model_build(&built->specs[k], run->ranks, arena, &built->models[k], err));
        run->geometries.setups[k] = &built->models[k].setup;
        MC_TRY(check_parameters(&built->models[k].setup.parameters, &run->setup->parameters,
                                distortion, err));
    }
    run->geometries.distortions = set;
    return MC_OK;
}

void mc_distorted_models_release(mc_distorted_models *built)
{
    for (int k = 0; k < MC_MAX_DISTORTIONS; k++) mc_shared_model_release(&built->models[k]);
}
