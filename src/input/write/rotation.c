#include "input/write/rotation.h"

#include "wavefunction/stored_rotation.h"

/* QMCPACK rotates a whole set. But a larger set has other leading orbitals if it has an occupation,
 * or bands that pair up, and then keeps its size. */
mc_written_rotation mc_written_rotation_of(const mc_input *input, const mc_parameters *parameters,
                                           int spin)
{
    const mc_orbital_spec *set = input->model.wavefunction.determinants[spin].orbitals;
    if (!set) return (mc_written_rotation){0};
    const mc_rotation_spec *spec = &set->rotation;
    if (spec->marked) return (mc_written_rotation){spec->name, set->size, spec->spare};
    const mc_wavefunction *psi = parameters->wavefunction;
    const mc_rotation *rotation = psi ? psi->rotations[spin] : NULL;
    if (!rotation || !mc_rotation_is_written(rotation)) return (mc_written_rotation){0};
    const int total = rotation->built->count;
    const bool has_pairs = rotation->parts == 2 && !psi->is_complex;
    if (set->size > 0 && (set->occupation.mode != MC_OCCUPY_GROUND || has_pairs))
        return (mc_written_rotation){spec->name, set->size, total - set->size};
    return (mc_written_rotation){spec->name, total, 0};
}
