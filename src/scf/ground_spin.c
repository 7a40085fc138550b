#include "scf/ground_spin.h"

#include "base/log.h"
#include "scf/descent.h"
#include "scf/matrices.h"
#include "scf/spin_flip.h"

#include <math.h>
#include <string.h>

static const double CLEARLY_LOWER = 1e-3; /* hartree */
/* Hartree-Fock correlates only like spins, so it favours the higher spin: for CH2 by 0.013 Ha, even
 * in UHF. A lead of less than this, in hartree, is no evidence. */
static const double HIGH_SPIN_BIAS = 8e-3;
/* The most that a molecule with no metal gains, in hartree, by leaving a stationary point of UHF.
 */
static const double SADDLE_REACH = 0.03;
static const double CONTACT = 7; /* bohr; beyond any bond */
/* The exchange integral, in hartree, of the two orbitals that a flip leaves open. Bonding and
 * antibonding partners have more than this. Orbitals that point different ways have less. */
static const double BOND_EXCHANGE = 0.05;

/* A metal's d levels may lie below its s, and still be the first to unpair. */
enum { HOLES = 3, METAL_HOLES = 6 };

/* Copper, silver and gold keep a closed d shell. */
static bool has_open_d_shell(int z)
{
    return mc_is_transition_element(z) && z != 29 && z != 47 && z != 79;
}

static const char *unrestricted_name(const mc_fock_builder *builder)
{
    return mc_scf_method_name(MC_SCF_UHF, builder->functional);
}

static bool has_bond(const mc_scf_spec *spec)
{
    for (const mc_scf_atom *a = spec->atoms; a < spec->atoms + spec->atom_count; a++)
        for (const mc_scf_atom *b = spec->atoms; b < a; b++) {
            const double *u = a->position, *v = b->position;
            if (a->atomic_number > 0 && b->atomic_number > 0 &&
                hypot(hypot(u[0] - v[0], u[1] - v[1]), u[2] - v[2]) < CONTACT)
                return true;
        }
    return false;
}

/* Takes the state's orbitals down to a minimum of UHF, or until the energy is below `enough`, or
 * levels out above `hopeless`. */
static mc_status relax(mc_fock_builder *builder, int flips, double enough, double hopeless,
                       mc_scf_state *state, mc_error *err)
{
    mc_fock_builder own = mc_fock_unrestricted(builder, flips);
    mc_arena arena = {0};
    mc_descent descent = {0};
    mc_status status = mc_descent_make(&own, MC_SADDLE_LEAVE, 0, &arena, &descent, err);
    if (status == MC_OK) {
        descent.is_quiet = true;
        descent.floor = enough;
        descent.ceiling = hopeless;
        mc_scf_state_copy(&own, state, &descent.state);
        status = mc_descent_run(&descent, err);
    }
    if (status == MC_OK) mc_scf_state_copy(&own, &descent.state, state);
    mc_arena_release(&arena);
    builder->builds = own.builds;
    builder->two_electron_seconds = own.two_electron_seconds;
    return status;
}

/* Whether UHF with the original spin comes down to the higher spin's energy, either from the
 * restricted solution or from the other with one electron flipped back. */
static mc_status catches_up(mc_fock_builder *builder, const mc_scf_state *state,
                            const mc_scf_state *high, mc_scf_state *low, bool *does, mc_error *err)
{
    const size_t area = mc_fock_area(builder);
    const double enough = high->energy + HIGH_SPIN_BIAS;
    for (int spin = 0; spin < 2; spin++)
        memcpy(low->orbitals + spin * area, state->orbitals + spin % builder->sets * area,
               area * sizeof(double));
    MC_TRY(relax(builder, 0, enough, INFINITY, low, err));
    double lowest = low->energy, change = 0;
    if (lowest > enough) {
        mc_fock_builder own = mc_fock_unrestricted(builder, 1);
        MC_TRY(mc_spin_flip(&own, high, 0, METAL_HOLES, &change, low->orbitals, err));
        MC_TRY(relax(builder, 0, enough, INFINITY, low, err));
        lowest = fmin(lowest, low->energy);
    }
    mc_log("  With the assumed spin, %s reaches %.6f Ha.", unrestricted_name(builder), lowest);
    *does = lowest <= enough;
    return MC_OK;
}

/* Whether the flip that gave `flipped` took an electron from a bond to its antibonding partner. */
static mc_status breaks_bond(mc_fock_builder *builder, const double *flipped, bool *does,
                             mc_error *err)
{
    const size_t size = builder->size;
    const double *hole = flipped + mc_fock_area(builder) + (builder->electrons[1] - 1) * size;
    const double *particle = flipped + builder->electrons[0] * size;
    double felt[2]; /* J and J - K */
    for (int share = 0; share < 2; share++) {
        MC_TRY(mc_fock_field(builder, hole, share, builder->scratch[1], err));
        mc_matrix_project(1, builder->size, particle, builder->scratch[1], builder->scratch[0],
                          &felt[share]);
    }
    *does = felt[0] - felt[1] > BOND_EXCHANGE;
    return MC_OK;
}

static mc_status ask_for_spin(const mc_scf_spec *spec, double gain, mc_error *err)
{
    const int spin = spec->electrons[0] - spec->electrons[1];
    return mc_fail_at(err, spec->origin,
                      "no spin is given, and the lowest may not be that of the ground state: "
                      "%s is at least %.2g Ha lower with %d unpaired electrons. Write the "
                      "number that you mean, such as spin=\"%d\", or spin=\"%d\" for the lowest",
                      mc_functional_name(spec->functional), gain, spin + 2, spin + 2, spin);
}

static mc_status test_assumed_spin(const mc_symmetry *symmetry, mc_fock_builder *builder,
                                   const mc_scf_state *state, bool has_metal, mc_arena *arena,
                                   mc_error *err)
{
    const mc_scf_spec *spec = symmetry->spec;
    const mc_fock_builder shape = mc_fock_unrestricted(builder, 0);
    mc_scf_state high, low;
    double change = 0;
    MC_TRY(mc_scf_state_make(&shape, arena, &high, err));
    MC_TRY(mc_spin_flip(builder, state, 1, has_metal ? METAL_HOLES : HOLES, &change, high.orbitals,
                        err));
    if (change > mc_relaxation_reach(has_metal)) return MC_OK;
    if (change < -CLEARLY_LOWER) {
        bool is_stretched = false;
        MC_TRY(breaks_bond(builder, high.orbitals, &is_stretched, err));
        if (!is_stretched) return ask_for_spin(spec, -change, err);
    }
    const double hopeless = has_metal ? INFINITY : state->energy + SADDLE_REACH;
    MC_TRY(relax(builder, 1, -INFINITY, hopeless, &high, err));
    mc_log("  With two more unpaired electrons, %s reaches %.6f Ha.", unrestricted_name(builder),
           high.energy);
    if (high.energy > state->energy - CLEARLY_LOWER) return MC_OK;

    /* Hund's rule holds in a half-filled level, and UHF cannot rank the spins of a d shell. */
    bool is_whole = true, stands = false;
    if (builder->spins == 1 && has_bond(spec))
        MC_TRY(mc_symmetry_is_whole(symmetry, builder, state, &is_whole, err));
    if (is_whole && !mc_scf_has_element(spec->atom_count, spec->atoms, has_open_d_shell)) {
        MC_TRY(mc_scf_state_make(&shape, arena, &low, err));
        MC_TRY(catches_up(builder, state, &high, &low, &stands, err));
    }
    return stands ? MC_OK : ask_for_spin(spec, state->energy - high.energy, err);
}

mc_status mc_ground_spin_check(const mc_symmetry *symmetry, mc_fock_builder *builder,
                               const mc_scf_state *state, mc_error *err)
{
    const mc_scf_spec *spec = symmetry->spec;
    const bool has_metal =
        mc_scf_has_element(spec->atom_count, spec->atoms, mc_is_transition_element);
    mc_configuration ground;
    if (mc_scf_is_ground_atom(spec->atom_count, spec->atoms, spec->electrons, &ground))
        return MC_OK;
    if (spec->spin_is_assumed) {
        mc_arena arena = {0};
        const mc_status status =
            test_assumed_spin(symmetry, builder, state, has_metal, &arena, err);
        mc_arena_release(&arena);
        return status;
    }
    const int spin = builder->electrons[0] - builder->electrons[1];
    double change = 0;
    MC_TRY(mc_spin_flip(builder, state, 1, has_metal ? METAL_HOLES : 1, &change, NULL, err));
    if (change < -CLEARLY_LOWER)
        mc_warn("the %s energy is at least %.2g Ha lower with spin=\"%d\"; check that "
                "spin=\"%d\" is the state that you want",
                mc_functional_name(spec->functional), -change, spin + 2, spin);
    return MC_OK;
}
