#include "wavefunction/wavefunction_spec.h"

#include "orbitals/rotation_setup.h"

/* The set that a spin needs: none if it has no electrons. */
static const mc_orbital_spec *set_of(const mc_wavefunction_spec *spec, const mc_system *system,
                                     int spin)
{
    return system->spin_count[spin] > 0 ? spec->determinants[spin].orbitals : NULL;
}

static mc_status check_determinants(const mc_wavefunction_spec *spec,
                                    const mc_electrons_spec *electrons, const mc_system *system,
                                    mc_error *err)
{
    const mc_determinant_spec *given = spec->determinants;
    if (system->spinors && (spec->expansion || !given[0].orbitals))
        return mc_fail_at(err, spec->origin,
                          "spinors with %s are not supported; expected one <determinant>",
                          spec->expansion ? "a multideterminant expansion" : "no determinant");
    if (spec->expansion && spec->expansion->is_complex && !system->cell.periodic)
        return mc_fail_at(err, spec->expansion->origin,
                          "complex coefficients of determinants are not supported in an open cell, "
                          "whose orbitals are real; expected imaginary parts of 0");
    if (!given[0].orbitals && !given[1].orbitals) {
        if (spec->jastrow_count > 0 || spec->sites.count > 0 || system->cell.periodic) return MC_OK;
        return mc_fail_at(err, spec->origin,
                          "the wave function is empty; expected determinants or Jastrow terms");
    }
    for (int spin = 0; spin < MC_SPINS; spin++)
        if (system->spin_count[spin] > 0 && !given[spin].orbitals)
            return mc_fail_at(err, spec->origin,
                              "the %d electrons of group \"%s\" have no determinant; expected one "
                              "for each group",
                              system->spin_count[spin], electrons->group_name[spin]);
    const mc_orbital_spec *up = set_of(spec, system, 0), *down = set_of(spec, system, 1);
    if (up && down && up->family != down->family)
        return mc_fail_at(err, given[1].origin,
                          "the two determinants use different kinds of orbitals, which is not "
                          "supported; expected both splines, both LCAO or both free");
    return MC_OK;
}

/* Spins that share a set share its choice. Only LCAO orbitals can be built with gaps between them,
 * and not those with cusps, whose files list every orbital up to the last, nor rotated ones. */
static mc_status choose_orbitals(const mc_wavefunction_spec *spec, const mc_system *system,
                                 int spin, mc_arena *arena, mc_orbital_choice *choice,
                                 mc_error *err)
{
    const mc_orbital_spec *set = set_of(spec, system, spin);
    const bool users[MC_SPINS] = {set_of(spec, system, 0) == set, set_of(spec, system, 1) == set};
    const bool gaps =
        set && set->family == MC_LCAO && !set->lcao.cusp.wanted && !set->rotation.wanted;
    return mc_multideterminant_choose_orbitals(spec->expansion, users, gaps, arena, choice, err);
}

static mc_status build_multideterminant(const mc_wavefunction_spec *spec, const mc_system *system,
                                        mc_arena *arena, mc_wavefunction *wavefunction,
                                        mc_error *err)
{
    mc_orbital_choice choices[MC_SPINS];
    for (int spin = 0; spin < MC_SPINS; spin++)
        MC_TRY(choose_orbitals(spec, system, spin, arena, &choices[spin], err));
    MC_TRY(MC_ALLOCATE(arena, wavefunction->expansion, 1, err));
    return mc_multideterminant_build(spec->expansion, system->spin_count, choices, arena,
                                     wavefunction->expansion, err);
}

static mc_status build_sites(const mc_site_gaussians_spec *spec, const mc_system *system,
                             mc_arena *arena, mc_wavefunction *wavefunction, mc_error *err)
{
    if (spec->count == 0) return MC_OK;
    if (spec->count > system->electron_count)
        return mc_fail_at(err, spec->origin,
                          "width has %d numbers; expected one for each of %d moving particles",
                          spec->count, system->electron_count);
    MC_TRY(MC_ALLOCATE(arena, wavefunction->sites, system->electron_count, err));
    for (int i = 0; i < spec->count; i++) wavefunction->sites[i] = spec->gaussians[i];
    return MC_OK;
}

static mc_status build_backflow(const mc_wavefunction_spec *spec,
                                const mc_electrons_spec *electrons, const mc_system *system,
                                mc_arena *arena, mc_wavefunction *wavefunction, mc_error *err)
{
    if (!spec->backflow) return MC_OK;
    const char *obstacle = spec->expansion ? "a multideterminant expansion" : NULL;
    if (system->spinors) obstacle = "spinors";
    if (!spec->determinants[0].orbitals && !spec->determinants[1].orbitals)
        obstacle = "no determinant";
    if (obstacle)
        return mc_fail_at(err, spec->backflow->origin,
                          "backflow with %s is not supported; expected one <determinant> of "
                          "ordinary orbitals for each spin, or no backflow",
                          obstacle);
    MC_TRY(MC_ALLOCATE(arena, wavefunction->backflow, 1, err));
    return mc_backflow_build(spec->backflow, electrons, system, arena, wavefunction->backflow, err);
}

mc_status mc_wavefunction_prepare(const mc_wavefunction_spec *spec,
                                  const mc_electrons_spec *electrons, const mc_system *system,
                                  mc_arena *arena, mc_wavefunction *wavefunction, mc_error *err)
{
    *wavefunction =
        (mc_wavefunction){.delay_rank = spec->delay_rank, .jastrow_count = spec->jastrow_count};
    MC_TRY(check_determinants(spec, electrons, system, err));
    MC_TRY(MC_ALLOCATE(arena, wavefunction->jastrows, spec->jastrow_count, err));
    for (int k = 0; k < spec->jastrow_count; k++) {
        mc_jastrow_term *term = &wavefunction->jastrows[k];
        MC_TRY(mc_jastrow_build(&spec->jastrows[k], electrons, system, arena, term, err));
        term->first_coefficient = wavefunction->jastrow_coefficients;
        wavefunction->jastrow_coefficients += term->coefficient_count;
    }
    MC_TRY(build_backflow(spec, electrons, system, arena, wavefunction, err));
    MC_TRY(build_sites(&spec->sites, system, arena, wavefunction, err));
    return spec->expansion ? build_multideterminant(spec, system, arena, wavefunction, err) : MC_OK;
}

static mc_status request_used(const mc_wavefunction_spec *spec, const mc_system *system, int spin,
                              mc_arena *arena, mc_orbital_request *request, mc_error *err)
{
    const mc_orbital_spec *set = set_of(spec, system, spin);
    request->system = system;
    for (int user = 0; user < MC_SPINS; user++)
        request->electrons[user] = set_of(spec, system, user) == set ? system->spin_count[user] : 0;
    if (!spec->expansion) return MC_OK;
    mc_orbital_choice choice;
    MC_TRY(choose_orbitals(spec, system, spin, arena, &choice, err));
    request->count = choice.count;
    request->positions = choice.positions;
    return MC_OK;
}

mc_status mc_wavefunction_request(const mc_wavefunction_spec *spec, const mc_system *system,
                                  int spin, mc_arena *arena, mc_orbital_request *request,
                                  mc_error *err)
{
    const mc_orbital_spec *set = set_of(spec, system, spin);
    MC_TRY(request_used(spec, system, spin, arena, request, err));
    if (!set->rotation.wanted) return MC_OK;
    int available = 0;
    request->positions = NULL;
    MC_TRY(mc_orbitals_count_available(set, request, &available, err));
    const int spare = set->rotation.spare, used = mc_orbital_request_count(request);
    const int total = spare == MC_ALL_SPARE_ORBITALS
                          ? available
                          : (set->size > 0 ? set->size : available) + spare;
    if (total > available)
        return mc_fail_at(err, set->rotation.origin,
                          "%d orbitals of set \"%s\" are to be rotated, but only %d are available",
                          total, set->name, available);
    request->spare = total > used ? total - used : 0;
    return MC_OK;
}

mc_status mc_wavefunction_add_rotations(const mc_wavefunction_spec *spec, const mc_system *system,
                                        mc_arena *arena, mc_wavefunction *wavefunction,
                                        mc_error *err)
{
    for (int spin = 0; spin < MC_SPINS; spin++) {
        const mc_orbital_spec *set = set_of(spec, system, spin);
        if (!set || !set->rotation.wanted) continue;
        mc_rotation **rotation = &wavefunction->rotations[spin];
        if (spin > 0 && set == set_of(spec, system, 0)) {
            *rotation = wavefunction->rotations[0];
        } else {
            mc_orbital_request request = {0};
            MC_TRY(request_used(spec, system, spin, arena, &request, err));
            MC_TRY(MC_ALLOCATE(arena, *rotation, 1, err));
            MC_TRY(mc_rotation_create(&set->rotation, wavefunction->orbitals[spin],
                                      mc_orbital_request_count(&request), wavefunction->is_complex,
                                      arena, *rotation, err));
        }
        wavefunction->orbitals[spin] = &(*rotation)->set;
    }
    return MC_OK;
}

mc_status mc_wavefunction_add_orbitals(const mc_wavefunction_spec *spec, const mc_system *system,
                                       const mc_table_memory *table_memory, mc_arena *arena,
                                       mc_wavefunction *wavefunction, mc_error *err)
{
    const mc_orbital_spec *sets[MC_SPINS] = {set_of(spec, system, 0), set_of(spec, system, 1)};
    mc_orbital_request requests[MC_SPINS] = {{0}};
    wavefunction->is_complex |= system->spinors || (spec->expansion && spec->expansion->is_complex);
    for (int spin = 0; spin < MC_SPINS; spin++) {
        if (!sets[spin] || (spin > 0 && sets[spin] == sets[0])) continue;
        bool needed = false;
        MC_TRY(mc_wavefunction_request(spec, system, spin, arena, &requests[spin], err));
        MC_TRY(mc_orbitals_need_complex(sets[spin], &requests[spin], &needed, err));
        wavefunction->is_complex |= needed;
    }
    for (int spin = 0; spin < MC_SPINS; spin++) {
        if (!sets[spin] || wavefunction->orbitals[spin]) continue;
        mc_orbitals *orbitals = NULL;
        MC_TRY(MC_ALLOCATE(arena, orbitals, 1, err));
        requests[spin].is_complex = wavefunction->is_complex;
        requests[spin].single_tables = spec->single_tables;
        requests[spin].table_memory = table_memory;
        for (int user = spin; user < MC_SPINS; user++)
            if (sets[user] == sets[spin]) wavefunction->orbitals[user] = orbitals;
        MC_TRY(mc_orbitals_build(sets[spin], &requests[spin], arena, orbitals, err));
    }
    return MC_OK;
}
