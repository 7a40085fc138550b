#include "model/setup.h"
#include "base/log.h"
#include "hamiltonian/chiesa.h"
#include "wavefunction/stored_rotation.h"

static void log_system(const mc_system *system, const mc_electrons_spec *electrons,
                       const mc_start *start)
{
    static const char *const starts[] = {[MC_START_NEAR_IONS] = "near the ions",
                                         [MC_START_UNIFORM] = "anywhere in the cell",
                                         [MC_START_GIVEN] = "at the given positions"};
    const mc_cell *cell = &system->cell;
    if (mc_cell_is_slab(cell))
        mc_log("cell: a slab of %.6g bohr^2, %.6g bohr between its walls, Wigner-Seitz radius %.6f "
               "bohr",
               cell->volume / cell->thickness, cell->thickness, cell->wigner_seitz_radius);
    else if (cell->periodic)
        mc_log("cell: periodic, %.6g bohr^3, Wigner-Seitz radius %.6f bohr", cell->volume,
               cell->wigner_seitz_radius);
    else if (cell->walls)
        mc_log("cell: hard walls around %.6g bohr^3", cell->volume);
    else
        mc_log("cell: open");
    double charge = mc_charge_moment(system, 1);
    for (int s = 0; s < system->species_count; s++) {
        const mc_species *species = &system->species[s];
        mc_log("ions: %d %s of charge %g", species->count, species->name, species->charge);
        charge += species->count * species->charge;
    }
    if (system->spinors)
        mc_log("electrons: %d in spinors, starting %s; net charge %g", system->electron_count,
               starts[start->kind], charge);
    else
        mc_log("electrons: %d up, %d down, starting %s; net charge %g", system->spin_count[0],
               system->spin_count[1], starts[start->kind], charge);
    for (int spin = 0; electrons->kinds && spin < MC_SPINS; spin++)
        if (system->spin_count[spin] > 0)
            mc_log("  group %s: %d of mass %.10g and charge %g", electrons->group_name[spin],
                   system->spin_count[spin], system->kinds[spin].mass, system->kinds[spin].charge);
    if (fabs(charge) <= 1e-9) return;
    if (mc_cell_is_bulk(cell)) mc_log("  a uniform background neutralises the cell");
    if (mc_cell_is_slab(cell))
        mc_warn("the slab is charged and has no background: its field does not decay, and the zero "
                "of its energy is a convention");
}

static void log_multideterminant(const mc_multideterminant_spec *spec,
                                 const mc_multideterminant *expansion)
{
    double norm = 0;
    for (int e = 0; e < spec->entry_count; e++)
        norm += spec->entries[e].coefficient * spec->entries[e].coefficient;
    mc_log("expansion: %d%s coefficients of %d determinants%s%s, with a sum of squares of %.6g; %d "
           "more are below the cutoff",
           mc_listed_entries(spec), spec->is_complex ? " complex" : "",
           expansion->count - expansion->imaginary_count, spec->file ? " in " : "",
           spec->file ? spec->file : "", norm, spec->dropped);
    for (int spin = 0; spin < MC_SPINS; spin++) {
        const mc_strings *strings = &expansion->spins[spin];
        mc_log("  %s: %d distinct strings, excited up to level %d", spin == 0 ? "up" : "down",
               strings->count, strings->first[strings->count] - strings->first[strings->count - 1]);
    }
}

static void log_hamiltonian(const mc_hamiltonian *hamiltonian,
                            const mc_hamiltonian_summary *summary)
{
    for (int k = 0; k < summary->pseudopotential_count; k++) {
        const mc_pseudopotential_summary *p = &summary->pseudopotentials[k];
        if (p->quadrature_points == 0)
            mc_log("pseudopotential for %s: %s, valence %g, local%s", p->species, p->path,
                   p->valence, p->l2_range > 0 ? "" : " only");
        else
            mc_log("pseudopotential for %s: %s, valence %g, %d channels with l = %d local, %d "
                   "points within %g bohr%s",
                   p->species, p->path, p->valence, p->channel_count, p->local_channel,
                   p->quadrature_points, p->range,
                   hamiltonian->nonlocal.determinant_only ? ", DLA" : "");
        if (p->spin_orbit_count > 0)
            mc_log("  spin-orbit terms up to l = %d%s", p->spin_orbit_count,
                   hamiltonian->nonlocal.spin_orbit_counts ? "" : ", left out of the local energy");
        if (p->l2_range > 0) mc_log("  an L2 term within %g bohr", p->l2_range);
    }
    const mc_harmonic_trap *trap = &hamiltonian->trap;
    if (trap->present)
        mc_log("harmonic potential: spring constant %.10g Ha/bohr^2, about (%g, %g, %g)",
               trap->stiffness, trap->centre[0], trap->centre[1], trap->centre[2]);
    if (summary->k_cutoff > 0)
        mc_log("Ewald sums: %d k-vectors up to %.4g /bohr, error below %.1e Ha an electron",
               hamiltonian->k_vectors.count, summary->k_cutoff, summary->ewald_error);
    for (int k = 0; k < hamiltonian->column_count; k++) {
        const mc_column *column = &hamiltonian->columns[k];
        if (column->term == MC_CONSTANT_TERM) mc_log("%s: %.9f Ha", column->name, column->constant);
    }
}

/* A particle that has a site, and no usable position of its own, is drawn from its Gaussian. */
static void start_at_sites(const mc_model *model, mc_start *start)
{
    const mc_site_gaussian *sites = model->wavefunction.sites;
    for (int i = 0; sites && i < model->system.electron_count; i++) {
        if (sites[i].exponent == 0 || (start->kind == MC_START_GIVEN && start->widths[i] == 0))
            continue;
        for (int k = 0; k < 3; k++) start->anchors[i][k] = sites[i].centre[k];
        start->widths[i] = 0.5 / sqrt(sites[i].exponent);
    }
}

mc_status mc_model_prepare(const mc_model_spec *spec, mc_arena *arena, mc_model_setup *setup,
                           mc_error *err)
{
    mc_model *model = &setup->model;
    const mc_system *system = &model->system;
    const mc_electrons_spec *electrons = &spec->system.electrons;
    MC_TRY(mc_system_build(&spec->system, arena, &model->system, err));
    MC_TRY(mc_start_build(electrons, system, arena, &setup->start, err));
    log_system(system, electrons, &setup->start);
    MC_TRY(mc_wavefunction_prepare(&spec->wavefunction, electrons, system, arena,
                                   &model->wavefunction, err));
    start_at_sites(model, &setup->start);
    if (spec->wavefunction.expansion)
        log_multideterminant(spec->wavefunction.expansion, model->wavefunction.expansion);
    for (int k = 0; k < spec->wavefunction.jastrow_count; k++)
        mc_jastrow_log(&spec->wavefunction.jastrows[k], &model->wavefunction.jastrows[k]);
    MC_TRY(mc_parameters_create(&spec->wavefunction, electrons, system, &model->wavefunction, arena,
                                &setup->parameters, err));
    MC_TRY(mc_hamiltonian_build(&spec->hamiltonian, system, arena, &model->hamiltonian,
                                &setup->summary, err));
    mc_chiesa_update(system, &model->wavefunction, &model->hamiltonian);
    log_hamiltonian(&model->hamiltonian, &setup->summary);
    return MC_OK;
}

mc_status mc_model_finish(const mc_model_spec *spec, mc_arena *arena, mc_model_setup *setup,
                          mc_error *err)
{
    mc_wavefunction *psi = &setup->model.wavefunction;
    const mc_system *system = &setup->model.system;
    MC_TRY(mc_wavefunction_add_rotations(&spec->wavefunction, system, arena, psi, err));
    if (!mc_has_rotations(psi)) return MC_OK;
    MC_TRY(mc_rotations_load(psi, system, err));
    return mc_parameters_add_rotations(psi, system, arena, &setup->parameters, err);
}

mc_status mc_model_build(const mc_model_spec *spec, const mc_table_memory *table_memory,
                         mc_arena *arena, mc_model_setup *setup, mc_error *err)
{
    MC_TRY(mc_model_prepare(spec, arena, setup, err));
    MC_TRY(mc_wavefunction_add_orbitals(&spec->wavefunction, &setup->model.system, table_memory,
                                        arena, &setup->model.wavefunction, err));
    return mc_model_finish(spec, arena, setup, err);
}
