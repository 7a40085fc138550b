#include "formats/molecule.h"

#include "orbitals/lcao/angular.h"

#include "base/path.h"
#include "system/elements.h"

mc_status mc_species_name(const mc_atom *atom, int number, mc_arena *arena, const char **name,
                          mc_error *err)
{
    const int z = atom->atomic_number;
    const char *prefix = !atom->is_ghost ? ""
                         : z             ? "X-"
                                         : "X",
               *symbol = z ? mc_element_symbol(z) : "";
    const mc_path text = number > 1 ? mc_path_of("%s%s%d", prefix, symbol, number)
                                    : mc_path_of("%s%s", prefix, symbol);
    return mc_arena_copy_text(arena, text.text, name, err);
}

int mc_molecule_ionic_charge(const mc_molecule *molecule)
{
    int charge = 0;
    for (int a = 0; a < molecule->atom_count; a++)
        charge += mc_species_charge(&molecule->species[molecule->atoms[a].species]);
    return charge;
}

int mc_molecule_charge(const mc_molecule *molecule)
{
    return mc_molecule_ionic_charge(molecule) - molecule->electrons[0] - molecule->electrons[1];
}

const char *mc_molecule_bars_mean_field(const mc_molecule *molecule)
{
    if (!molecule->source) return NULL;
    if (molecule->determinants.count > 0) return "has many determinants";
    for (int s = 0; s < molecule->species_count; s++) {
        const mc_molecule_species *species = &molecule->species[s];
        if (mc_basis_is_cartesian(&species->basis)) return "has a Cartesian basis";
        if (species->table && !species->core) return "goes with a tabulated pseudopotential";
    }
    return NULL;
}
