#include "wavefunction/audit.h"

mc_status mc_wavefunction_audit(const mc_wavefunction_spec *spec, const mc_system *system,
                                const mc_wavefunction *wavefunction, mc_error *err)
{
    const mc_orbitals *const *sets = wavefunction->orbitals;
    mc_arena scratch = {0};
    mc_status status = MC_OK;
    for (int spin = 0; spin < MC_SPINS && status == MC_OK; spin++) {
        if (!sets[spin] || (spin > 0 && sets[spin] == sets[0])) continue;
        mc_orbital_request request = {.is_complex = wavefunction->is_complex};
        status = mc_wavefunction_request(spec, system, spin, &scratch, &request, err);
        if (status == MC_OK)
            status = mc_orbitals_audit(spec->determinants[spin].orbitals, &request,
                                       mc_built_orbitals(wavefunction, spin), err);
    }
    mc_arena_release(&scratch);
    return status;
}
