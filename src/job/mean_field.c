#include "job/mean_field.h"

#include "base/clock.h"
#include "base/log.h"
#include "formats/molecule.h"

#include "scf/response.h"

#include <math.h>
#include <omp.h>
#include <string.h>

/* An import's gradient in a mean field, in hartree, over the root of its up electrons. Another grid
 * or fit leaves up to a fifth of this, and another functional several times as much. */
static const double SOLVED_WITHIN = 5e-3;

mc_status mc_mean_field_describe(const mc_molecule *molecule, mc_arena *arena, mc_scf_spec *spec,
                                 mc_error *err)
{
    mc_scf_atom *atoms = NULL;
    MC_TRY(MC_ALLOCATE(arena, atoms, molecule->atom_count, err));
    for (int a = 0; a < molecule->atom_count; a++) {
        const mc_atom *atom = &molecule->atoms[a];
        const mc_molecule_species *species = &molecule->species[atom->species];
        atoms[a] = (mc_scf_atom){.origin = atom->origin,
                                 .atomic_number = atom->is_ghost ? 0 : atom->atomic_number,
                                 .basis = &species->basis,
                                 .core = species->core};
        memcpy(atoms[a].position, atom->position, sizeof atom->position);
    }
    *spec = (mc_scf_spec){.origin = molecule->origin,
                          .atom_count = molecule->atom_count,
                          .atoms = atoms,
                          .electrons = {molecule->electrons[0], molecule->electrons[1]},
                          .method = molecule->method,
                          .functional = molecule->functional,
                          .max_iterations = molecule->max_iterations,
                          .spin_is_assumed = molecule->spin_is_assumed,
                          .saddle = molecule->saddle,
                          .occupation = molecule->occupation};
    return MC_OK;
}

static bool should_stop(void *stop_policy)
{
    return mc_stop_policy_ask(stop_policy, 0) == MC_SAVE_AND_STOP;
}

mc_scf_machine mc_mean_field_machine(const mc_device *device, mc_stop_policy *stop_policy)
{
    return (mc_scf_machine){device->backend->two_electron,
                            device->backend->dense,
                            device->host_threads,
                            device->options.device_index,
                            should_stop,
                            stop_policy};
}

static const mc_estimator_spec *forces_that_need_response(const mc_job *job)
{
    for (const mc_estimator_spec *e = job->estimators; e < job->estimators + job->estimator_count;
         e++)
        if (e->name && mc_gives_whole_forces(e) && !e->forces.came_optimised) return e;
    return NULL;
}

static mc_status refuse(const mc_molecule *molecule, const mc_estimator_spec *forces,
                        const char *reason, mc_error *err)
{
    return mc_fail_at(err, forces->origin,
                      "forces need the orbitals' response to the atoms, but %s %s; expected an "
                      "earlier <qmc method=\"optimize\"> whose parameter vary includes orbitals",
                      molecule->source, reason);
}

static mc_status identify(const mc_molecule *molecule, const mc_estimator_spec *forces,
                          const mc_scf_machine *machine, const mc_occupied_orbitals *orbitals,
                          mc_scf_spec *spec, mc_error *err)
{

    double least = SOLVED_WITHIN * sqrt(spec->electrons[0]);
    bool found = false;
    spec->method = molecule->orbitals.spin_count == 2         ? MC_SCF_UHF
                   : spec->electrons[0] == spec->electrons[1] ? MC_SCF_RHF
                                                              : MC_SCF_ROHF;
    mc_scf_spec trial = *spec;
    for (trial.functional = MC_HARTREE_FOCK; trial.functional <= MC_B3LYP; trial.functional++) {
        double gradient;
        MC_TRY(mc_mean_field_gradient(&trial, machine, orbitals, &gradient, err));
        if (!(gradient < least)) continue;
        least = gradient;
        spec->functional = trial.functional;
        found = true;
    }
    if (!found)
        return refuse(molecule, forces,
                      "solves neither Hartree-Fock nor a functional that mcrun has", err);
    mc_log("The imported orbitals solve %s, with a gradient of %.1e Ha",
           mc_scf_method_name(spec->method, spec->functional), least);
    return MC_OK;
}

static mc_status respond(mc_input *input, const mc_estimator_spec *forces,
                         const mc_scf_machine *machine, mc_arena *arena, mc_error *err)
{
    const mc_molecule *molecule = input->molecule;
    const mc_molecular_orbitals *given = &molecule->orbitals;
    const mc_occupied_orbitals orbitals = {{given->coefficients[0], given->coefficients[1]}};
    const double start = mc_seconds();
    double *response[2];
    mc_scf_spec spec;
    MC_TRY(mc_mean_field_describe(molecule, arena, &spec, err));
    if (molecule->source) MC_TRY(identify(molecule, forces, machine, &orbitals, &spec, err));
    MC_TRY(mc_mean_field_response(&spec, machine, &orbitals, arena, response, err));
    for (int spin = 0; spin < MC_SPINS; spin++) {
        /* The reader's, in the input's arena. */
        mc_orbital_spec *set =
            (mc_orbital_spec *)input->model.wavefunction.determinants[spin].orbitals;
        if (!set) continue;
        set->lcao.response = response[set->spin_dataset];
        set->lcao.response_rows = molecule->electrons[set->spin_dataset];
    }
    mc_log("The orbitals' response to the atoms, for the forces, took %.2f s",
           mc_seconds() - start);
    return MC_OK;
}

mc_status mc_mean_field_respond(mc_input *input, const mc_scf_machine *machine, mc_arena *arena,
                                mc_error *err)
{
    const mc_estimator_spec *forces = forces_that_need_response(&input->job);
    const char *obstacle = mc_molecule_bars_mean_field(input->molecule);
    if (!forces || (obstacle && forces->forces.optimised_orbitals)) return MC_OK;
    if (obstacle) return refuse(input->molecule, forces, obstacle, err);
    if (!machine) return MC_OK;
    omp_set_num_threads(machine->threads);
    const mc_status status = respond(input, forces, machine, arena, err);
    omp_set_num_threads(1);
    if (status != MC_BAD_INPUT || !forces->forces.optimised_orbitals) return status;
    mc_log("The orbitals have no mean field's response, so the forces rely on their optimisation");
    return MC_OK;
}
