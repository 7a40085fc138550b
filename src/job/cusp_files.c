#include "job/cusp_files.h"

#include "base/log.h"
#include "input/write/cusp_info.h"
#include "output/atomic_file.h"

#include <string.h>
#include <unistd.h>

mc_status mc_cusp_files_write(const mc_wavefunction_spec *spec, const mc_wavefunction *wavefunction,
                              const char *directory, mc_arena *arena, mc_error *err)
{
    for (int spin = 0; spin < MC_SPINS; spin++) {
        const mc_orbitals *orbitals = mc_built_orbitals(wavefunction, spin);
        const mc_orbital_spec *set = spec->determinants[spin].orbitals;
        if (!orbitals || set->family != MC_LCAO || !set->lcao.cusp.wanted ||
            set->lcao.cusp.from_file || !set->lcao.cusp.path)
            continue;
        const mc_path path =
            mc_path_of("%s/%s", directory ? directory : ".", mc_file_name_of(set->lcao.cusp.path));
        if (access(path.text, F_OK) == 0) continue;
        const char *text = NULL;
        MC_TRY(mc_cusp_info_text(set->name, orbitals, arena, &text, err));
        /* The inputs of an ensemble may all write this name at once, so none shares a draft. */
        const mc_path own = mc_path_of("%s.%ld", path.text, (long)getpid());
        MC_TRY(mc_replace_file(own.text, text, strlen(text), err));
        if (rename(own.text, path.text) != 0) return mc_fail_to_write(path.text, err);
        mc_log("Wrote the cusp corrections to %s", path.text);
    }
    return MC_OK;
}
