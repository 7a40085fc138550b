/* The model that a <molecule> stands for. It points into the molecule's bases and orbitals. */
#include "input/orbitals/multideterminant.h"
#include "input/shorthand/donor.h"
#include "input/shorthand/molecule_reader.h"

#include <string.h>

mc_system_traits mc_molecule_traits(const mc_molecule *molecule)
{
    mc_system_traits traits = {0};
    for (int s = 0; s < molecule->species_count; s++) {
        const mc_molecule_species *species = &molecule->species[s];
        if (mc_species_is_ghost(species)) continue;
        if (mc_species_has_potential(species) || species->core_electrons > 0) {
            traits.has_pseudopotential = true;
            traits.valence = fmax(traits.valence, mc_species_charge(species));
        } else {
            traits.bare_charge = fmax(traits.bare_charge, species->atomic_number);
        }
    }
    return traits;
}

static mc_status describe_ions(const mc_reader *reader, const mc_molecule *molecule,
                               mc_ions_spec *ions)
{
    MC_TRY(mc_shorthand_reserve_ions(reader, molecule->species_count, molecule->atom_count, ions));
    for (int s = 0; s < molecule->species_count; s++) {
        const mc_molecule_species *species = &molecule->species[s];
        ions->species[s] =
            (mc_species_spec){ions->origin, species->name, mc_species_charge(species),
                              mc_species_is_ghost(species) ? 0 : species->atomic_number};
    }
    for (int a = 0; a < molecule->atom_count; a++) {
        ions->species_of[a] = molecule->atoms[a].species;
        memcpy(ions->positions[a], molecule->atoms[a].position, sizeof *ions->positions);
    }
    return MC_OK;
}

static int orbitals_used(const mc_molecule *molecule, int set)
{
    const int *electrons = molecule->electrons;
    if (molecule->determinants.count > 0) return molecule->orbitals.counts[set];
    if (molecule->orbitals.spin_count == 2) return electrons[set];
    return electrons[0] > electrons[1] ? electrons[0] : electrons[1];
}

/* A cusp correction is always fitted afresh, and only at bare nuclei. With no Jastrow factor the
 * orbitals stay as they are, so that VMC gives their own energy. */
static mc_status describe_basis(const mc_reader *reader, const mc_molecule *molecule,
                                mc_lcao_spec *lcao)
{
    const mc_element *element = reader->shorthand;
    const bool corrected =
        mc_molecule_traits(molecule).bare_charge > 0 &&
        mc_get_switch(element, "cuspCorrection", mc_shorthand_has_jastrow(element));
    bool *smooth = NULL;
    MC_TRY(MC_ALLOCATE(reader->arena, smooth, molecule->species_count, reader->err));
    *lcao = (mc_lcao_spec){.basis_count = molecule->species_count,
                           .has_coefficients = true,
                           .coefficient_origin = element->origin,
                           .cusp = {.wanted = corrected, .smooth = smooth}};
    MC_TRY(MC_ALLOCATE(reader->arena, lcao->bases, molecule->species_count, reader->err));
    for (int s = 0; s < molecule->species_count; s++) {
        lcao->bases[s] = molecule->species[s].basis;
        lcao->bases[s].species = molecule->species[s].name;
        smooth[s] = mc_species_has_potential(&molecule->species[s]);
    }
    return MC_OK;
}

static mc_status describe_orbitals(const mc_reader *reader, const mc_molecule *molecule,
                                   mc_determinant_spec determinants[MC_SPINS])
{
    const mc_molecular_orbitals *given = &molecule->orbitals;
    mc_orbital_spec *sets = NULL;
    MC_TRY(mc_shorthand_make_sets(reader, MC_LCAO, given->spin_count, molecule->electrons,
                                  determinants, &sets));
    for (int k = 0; k < given->spin_count; k++) {
        mc_lcao_spec *lcao = &sets[k].lcao;
        sets[k].size = orbitals_used(molecule, k);
        sets[k].spin_dataset = k;
        MC_TRY(describe_basis(reader, molecule, lcao));
        lcao->row_count = given->counts[k];
        lcao->number_count = (long)given->counts[k] * given->function_count;
        lcao->coefficients = given->coefficients[k];
    }
    return MC_OK;
}

static mc_status describe_expansion(mc_reader *reader, const mc_molecule *molecule,
                                    mc_wavefunction_spec *wavefunction)
{
    mc_multideterminant_spec *expansion = NULL;
    MC_TRY(MC_ALLOCATE(reader->arena, expansion, 1, reader->err));
    *expansion = (mc_multideterminant_spec){
        .origin = molecule->origin, .file = molecule->source, .optimised = true};
    wavefunction->expansion = expansion;
    MC_TRY(mc_multideterminant_take_list(reader, &molecule->determinants,
                                         mc_get_real(reader->shorthand, "cutoff", 0), expansion));
    return mc_separate_imaginary_parts(reader, expansion);
}

mc_status mc_molecule_describe(mc_reader *reader, const mc_molecule *molecule, mc_model_spec *model)
{
    model->system.cell = (mc_cell_spec){.origin = reader->simulation->origin, .boundary = MC_OPEN};
    MC_TRY(describe_ions(reader, molecule, &model->system.ions));
    MC_TRY(describe_orbitals(reader, molecule, model->wavefunction.determinants));
    if (molecule->determinants.count > 0)
        MC_TRY(describe_expansion(reader, molecule, &model->wavefunction));
    MC_TRY(mc_shorthand_complete(reader, molecule->electrons, mc_molecule_traits(molecule), model));
    for (int s = 0; s < molecule->species_count && model->hamiltonian.pseudo.present; s++) {
        const mc_molecule_species *species = &molecule->species[s];
        const mc_potential_source source = {.href = species->table, .core = species->core};
        if (!mc_species_is_ghost(species))
            MC_TRY(mc_shorthand_add_potential(reader, s, source, model));
    }
    return MC_OK;
}
