#include "orbitals/orbital_setup.h"

#include "base/log.h"
#include "orbitals/family.h"
#include "orbitals/spinor.h"

static const mc_family *const FAMILIES[] = {
    [MC_PLANE_WAVES] = &mc_plane_wave_family,
    [MC_SPLINE] = &mc_spline_family,
    [MC_LCAO] = &mc_lcao_family,
};

const mc_family *mc_family_of(const mc_orbital_spec *spec)
{
    return FAMILIES[spec->family];
}

mc_status mc_orbitals_need_complex(const mc_orbital_spec *spec, const mc_orbital_request *request,
                                   bool *needed, mc_error *err)
{
    *needed = request->system->spinors;
    if (*needed) return MC_OK;
    mc_arena scratch = {0};
    const mc_status status =
        mc_family_of(spec)->needs_complex(spec, request, &scratch, needed, err);
    mc_arena_release(&scratch);
    return status;
}

static mc_status check_spinors(const mc_orbital_spec *spec, const mc_system *system, mc_error *err)
{
    const mc_family *family = mc_family_of(spec);
    const char *refused = family->bars_spinors ? family->bars_spinors(spec, system) : family->name;
    if (!refused && spec->spin_dataset != 0) refused = "a spindataset other than 0";
    if (!refused) return MC_OK;
    return mc_fail_at(err, spec->origin,
                      "spinors with %s are not supported; expected splines, or a molecule's "
                      "orbitals, from a file that holds both components",
                      refused);
}

mc_status mc_orbitals_build(const mc_orbital_spec *spec, const mc_orbital_request *request,
                            mc_arena *arena, mc_orbitals *orbitals, mc_error *err)
{
    *orbitals = (mc_orbitals){.family = spec->family, .count = mc_orbital_request_total(request)};
    if (request->system->spinors) {
        MC_TRY(check_spinors(spec, request->system, err));
        orbitals->count = mc_component_count(spec->family, orbitals->count);
    }
    mc_arena scratch = {0};
    const mc_status status =
        mc_family_of(spec)->build(spec, request, arena, &scratch, orbitals, err);
    mc_arena_release(&scratch);
    return status;
}

mc_status mc_orbitals_audit(const mc_orbital_spec *spec, const mc_orbital_request *request,
                            const mc_orbitals *orbitals, mc_error *err)
{
    mc_arena scratch = {0};
    mc_log("Check of orbitals \"%s\":", spec->name);
    const mc_status status = mc_family_of(spec)->audit(spec, request, orbitals, &scratch, err);
    mc_arena_release(&scratch);
    return status;
}

double mc_orbitals_turns(const mc_orbitals *orbitals, const double shift[3])
{
    return FAMILIES[orbitals->family]->turns(orbitals, shift);
}

mc_orbital_arrays mc_orbitals_list_arrays(mc_orbitals *orbitals)
{
    mc_orbital_arrays arrays = {0};
    FAMILIES[orbitals->family]->list_arrays(orbitals, &arrays);
    return arrays;
}
