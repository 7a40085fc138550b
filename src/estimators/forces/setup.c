/* Which models have forces, and where their sums are stored. */
#include "base/log.h"
#include "estimators/builder.h"

#include <math.h>

/* bohr. The bias goes as its fifth power, and the variance as its inverse. An electron's velocity
 * is Z at a nucleus, which must not pass for a node. The share of samples that near any node must
 * stay small, and goes as its cube times the electrons. */
static const double NODE_DISTANCE = 0.1, NODE_DISTANCE_TIMES_CHARGE = 0.25, FEW_ELECTRONS = 24;

static const char *obstacle(const mc_subject *subject)
{
    const mc_system *system = subject->system;
    const mc_wavefunction *psi = subject->wavefunction;
    if (system->ion_count == 0) return "a system without ions";
    if (system->cell.periodic || system->cell.walls) return "a periodic cell or one with walls";
    if (system->spinors) return "spinors";
    if (psi->is_complex) return "a complex wave function";
    if (psi->sites) return "<ionwf>";
    if (psi->backflow) return "backflow";
    if (subject->hamiltonian->nonlocal.l2) return "pseudopotentials with L2 terms";
    if (mc_has_other_masses(system) || mc_has_other_charges(system))
        return "other particles than electrons";
    for (int spin = 0; spin < MC_SPINS; spin++)
        if (psi->orbitals[spin] && psi->orbitals[spin]->family != MC_LCAO)
            return "orbitals that are not LCAO";
    return NULL;
}

static double usual_node_distance(const mc_subject *subject)
{
    const double *bare = subject->hamiltonian->bare_charges;
    double distance =
        NODE_DISTANCE * fmin(cbrt(FEW_ELECTRONS / subject->system->electron_count), 1);
    for (int s = 0; bare && s < subject->system->species_count; s++)
        if (bare[s] > 0) distance = fmin(distance, NODE_DISTANCE_TIMES_CHARGE / bare[s]);
    return distance;
}

/* The time scale of the hardest atom, as for DMC's usual time step. */
static double sampling_time(const mc_subject *subject)
{
    const double *bare = subject->hamiltonian->bare_charges;
    double rate = 10;
    for (int s = 0; s < subject->system->species_count; s++)
        rate = fmax(rate, bare && bare[s] > 0 ? bare[s] * bare[s]
                                              : 2 * subject->system->species[s].charge);
    return 1 / rate;
}

static mc_status add_columns(const mc_measurement_builder *b)
{
    static const char *const names[MC_FORCE_COLUMNS] = {"hf", "pulay", "Ewfgrad", "wfgrad"};
    static const char *const units[MC_FORCE_COLUMNS] = {"hartree/bohr", "hartree/bohr",
                                                        "hartree/bohr", "1/bohr"};
    const int components = b->out->observable.forces.components;
    if (components > 3 * MC_MOST_IONS_IN_COLUMNS)
        return mc_fail_at(b->err, b->spec->origin,
                          "acforce is limited to %d ions, unlike <estimator type=\"forces\"/>",
                          MC_MOST_IONS_IN_COLUMNS);
    b->out->quantity = "the terms of the forces";
    b->out->observable.size = (size_t)MC_FORCE_COLUMNS * components;
    MC_TRY(MC_ALLOCATE(b->arena, b->out->scalars, b->out->observable.size, b->err));
    for (int c = 0; c < components; c++)
        for (int kind = 0; kind < MC_FORCE_COLUMNS; kind++)
            mc_add_scalar(b, units[kind], "ACForce_%s_%d_%d", names[kind], c / 3, c % 3)->first =
                (size_t)kind * components + c;
    return MC_OK;
}

static const char *describe_orbitals(const mc_measurement_builder *b)
{
    const mc_wavefunction *psi = b->subject->wavefunction;
    const mc_orbitals *set = psi->orbitals[psi->orbitals[0] ? 0 : 1];
    if (!set) return "none";
    if (set->lcao.response) return "response";
    if (b->spec->forces.optimised_orbitals) return "optimised";
    if (b->spec->forces.of_molecule) return "response"; /* which a check does not find */
    mc_warn("%s:%ld: the forces hold the orbitals' coefficients fixed, which biases them unless "
            "those were optimised in QMC; use a <molecule>, or vary the orbitals first",
            b->spec->origin.file, b->spec->origin.line);
    return "frozen";
}

/* The array has the ions in the input's order. */
static mc_status add_sums(const mc_measurement_builder *b)
{
    const mc_system *system = b->subject->system;
    const int components = b->out->observable.forces.components;
    const int size = MC_FORCE_SUMS * components;
    b->out->quantity = "the sums behind the forces";
    b->out->observable.size = (size_t)size;
    b->out->force_orbitals = describe_orbitals(b);
    mc_array *sums = mc_add_array(b, "sums", "atomic units",
                                  (mc_extents){3, {MC_FORCE_SUMS, system->ion_count, 3}},
                                  "/%s/value", b->spec->name);
    MC_TRY(MC_ALLOCATE(b->arena, sums->offsets, size, b->err));
    for (int k = 0; k < size; k++)
        sums->offsets[k] =
            k - k % components + 3 * system->ion_in_input_order[k % components / 3] + k % 3;
    return MC_OK;
}

mc_status mc_build_forces(const mc_measurement_builder *b)
{
    const mc_force_spec *spec = &b->spec->forces;
    const char *unsupported = obstacle(b->subject);
    if (unsupported)
        return mc_fail_at(b->err, b->spec->origin,
                          "forces are not supported for %s; a scan of the energy gives a slope",
                          unsupported);
    b->out->observable.forces = (mc_force_settings){
        3 * b->subject->system->ion_count, spec->warp_power,
        spec->node_distance < 0 ? usual_node_distance(b->subject) : spec->node_distance,
        spec->in_columns, sampling_time(b->subject)};
    return spec->in_columns ? add_columns(b) : add_sums(b);
}
