/* <hamiltonian> and its terms. */
#include "base/log.h"
#include "formats/bands/espresso_run.h"
#include "input/reader.h"

#include <string.h>

static const mc_type forces_type = {.form = MC_FORM_WORD,
                                    .words = MC_SWITCH_WORDS,
                                    .missing_words = "yes true",
                                    .missing_feature = "forces term by term",
                                    .observable = true};
static const mc_type trap_scale_type = {.form = MC_FORM_NUMBER,
                                        .least = 1e-12,
                                        .most = 1e12,
                                        .expected = "a number from 1e-12 to 1e12"};

static const mc_rule term_rule;

static const mc_rule coulomb_rule = {
    .names = "coulomb",
    .base = &term_rule,
    .attributes = MC_KEYS({.names = "physical", .type = &mc_switch_type}),
};

static const mc_rule pseudo_rule = {
    .names = "pseudo",
    .base = &term_rule,
    .attributes = MC_KEYS({.names = "format", .type = &mc_pseudo_format_type},
                          {.names = "wavefunction", .type = &mc_text_type},
                          {.names = "DLA", .type = &mc_switch_type},
                          {.names = "physicalSO", .type = &mc_switch_type}),
    .inert_attributes = "algorithm spin_integrator",
    .children = MC_RULES(&mc_pseudo_entry_rule),
};

static const mc_rule mpc_rule = {
    .names = "MPC",
    .base = &term_rule,
    .attributes = MC_KEYS({.names = "physical", .type = &mc_switch_type}),
    .inert_attributes = "ecut cutoff",
};

static const mc_rule polarisation_rule = {
    .names = "cpp", .base = &term_rule, .missing_feature = "core polarisation potentials"};

static const mc_rule term_rule = {
    .names = "pairpot|constant",
    .selectors = "type",
    .variants = MC_RULES(&coulomb_rule, &pseudo_rule, &mpc_rule, &polarisation_rule),
    .attributes = MC_KEYS(
        {.names = "name|id", .type = &mc_text_type}, {.names = "source", .type = &mc_text_type},
        {.names = "target", .type = &mc_text_type}, {.names = "pbc", .type = &mc_switch_type},
        {.names = "forces", .type = &forces_type}),
    .inert_attributes = "units gpu",
};

static const mc_rule external_rule;

static const mc_rule trap_rule = {
    .names = "HarmonicExt|harmonic_ext",
    .base = &external_rule,
    .attributes = MC_KEYS({.names = "energy|frequency", .type = &trap_scale_type},
                          {.names = "mass", .type = &trap_scale_type},
                          {.names = "length", .type = &trap_scale_type},
                          {.names = "center", .type = &mc_vector_type}),
};

static const mc_rule grid_rule = {
    .names = "grid", .base = &external_rule, .missing_feature = "external potentials on a grid"};

static const mc_rule external_rule = {
    .names = "extpot",
    .selectors = "type",
    .variants = MC_RULES(&trap_rule, &grid_rule),
    .attributes = MC_KEYS({.names = "target", .type = &mc_text_type}),
    .inert_attributes = "name id",
};

const mc_rule mc_hamiltonian_rule = {
    .names = "hamiltonian",
    .attributes = MC_KEYS({.names = "name|id", .type = &mc_text_type},
                          {.names = "target", .type = &mc_text_type},
                          {.names = "wavefunction", .type = &mc_text_type},
                          {.names = "default", .type = &mc_switch_type}),
    .inert_attributes = "type role",
    .children = MC_RULES(&term_rule, &mc_estimator_rule, &external_rule),
};

bool mc_hamiltonian_uses_charges(const mc_reader *reader, const mc_element *set)
{
    const char *name = mc_get_text(set, "name", "e");
    const char *moving = reader->electron_name;
    MC_EACH_CHILD (term, reader->hamiltonian, &term_rule)
        if (strcmp(mc_get_text(term, "source", moving), name) == 0 ||
            strcmp(mc_get_text(term, "target", moving), name) == 0 ||
            (set == reader->ions && mc_element_is(term, &pseudo_rule)))
            return true;
    return false;
}

/* Adds 1 to *ions if the attribute names the ions; by default it names the electrons. */
static mc_status count_ions(const mc_reader *reader, const mc_element *term, const char *attribute,
                            int *ions)
{
    const mc_element *set = reader->electrons;
    MC_TRY(mc_find_particle_set(reader, term, attribute, &set));
    if (set == reader->electrons) return MC_OK;
    ++*ions;
    return mc_check_names_ions(reader, term, attribute);
}

static mc_status read_coulomb(const mc_reader *reader, const mc_element *term,
                              mc_coulomb_spec *coulomb)
{
    static const mc_coulomb_pairs by_ions[] = {MC_PAIRS_OF_ELECTRONS, MC_PAIRS_ELECTRON_ION,
                                               MC_PAIRS_OF_IONS};
    int ions = 0;
    MC_TRY(count_ions(reader, term, "source", &ions));
    MC_TRY(count_ions(reader, term, "target", &ions));
    const mc_field *name = mc_get(term, "name");
    if (name && strpbrk(name->text, MC_SPACES "/"))
        return mc_field_refuse(name, "one word without a slash, since it heads a column",
                               reader->err);
    *coulomb = (mc_coulomb_spec){.origin = term->origin,
                                 .name = name ? name->text : "ElecElec",
                                 .pairs = by_ions[ions],
                                 .unphysical = !mc_get_switch(term, "physical", true),
                                 .minimum_image = !mc_get_switch(term, "pbc", true)};
    return MC_OK;
}

static mc_status read_pseudo_term(mc_reader *reader, const mc_element *term,
                                  mc_pseudo_term_spec *pseudo)
{
    if (pseudo->present)
        return mc_fail_at(reader->err, term->origin,
                          "found a second pseudopotential term; expected every <pseudo> in the one "
                          "on line %ld",
                          pseudo->origin.line);
    MC_TRY(mc_check_names_ions(reader, term, "source"));
    MC_TRY(mc_check_names_electrons(reader, term, "target"));
    MC_TRY(mc_check_names(reader, term, "wavefunction", reader->wavefunction, "psi0"));
    *pseudo =
        (mc_pseudo_term_spec){.present = true,
                              .origin = term->origin,
                              .determinant_only = mc_get_switch(term, "DLA", false),
                              .minimum_image = !mc_get_switch(term, "pbc", true),
                              .unphysical_spin_orbit = !mc_get_switch(term, "physicalSO", true)};
    const int count = mc_child_count(term, &mc_pseudo_entry_rule);
    if (count > MC_MAX_GROUPS)
        return mc_fail_at(reader->err, term->origin,
                          "the term has more <pseudo> entries than the limit of %d", MC_MAX_GROUPS);
    MC_TRY(MC_ALLOCATE(reader->arena, pseudo->entries, count, reader->err));
    MC_EACH_CHILD (entry, term, &mc_pseudo_entry_rule)
        MC_TRY(mc_read_pseudopotential(reader, entry, &pseudo->entries[pseudo->entry_count++]));
    return MC_OK;
}

/* k = energy / length^2. Without a length, that is the one of an oscillator of the given mass. */
static mc_status read_trap(const mc_reader *reader, const mc_element *term,
                           mc_hamiltonian_spec *hamiltonian)
{
    MC_TRY(mc_check_names_electrons(reader, term, "target"));
    const double energy = mc_get_real(term, "energy", 1), length = mc_get_real(term, "length", 1);
    const mc_field *mass = mc_get(term, "mass"), *centre = mc_get(term, "center");
    const bool by_mass = mass && !mc_get(term, "length");
    mc_harmonic_trap trap = {.present = true};
    trap.stiffness = by_mass ? mass->number * energy * energy : energy / (length * length);
    if (centre) memcpy(trap.centre, centre->numbers, sizeof trap.centre);
    if (!hamiltonian->trap.present) {
        hamiltonian->trap = trap;
        hamiltonian->trap_origin = term->origin;
        return MC_OK;
    }
    bool repeats = trap.stiffness == hamiltonian->trap.stiffness;
    for (int k = 0; k < 3; k++) repeats &= trap.centre[k] == hamiltonian->trap.centre[k];
    if (!repeats && reader->job->edition != MC_FIRST_EDITION)
        return mc_fail_at(reader->err, term->origin,
                          "found a second harmonic potential, after line %ld; expected one, with "
                          "the sum of their stiffnesses",
                          hamiltonian->trap_origin.line);
    mc_warn("%s:%ld: this term is left out, since an earlier one is also named HarmonicExt",
            term->origin.file, term->origin.line);
    return MC_OK;
}

mc_status mc_read_hamiltonian(mc_reader *reader, mc_hamiltonian_spec *hamiltonian)
{
    const mc_element *element = reader->hamiltonian;
    MC_TRY(mc_check_names(reader, element, "wavefunction", reader->wavefunction, "psi0"));
    hamiltonian->origin = element->origin;
    hamiltonian->no_kinetic = !mc_get_switch(element, "default", true);
    MC_TRY(MC_ALLOCATE(reader->arena, hamiltonian->coulombs, mc_child_count(element, &coulomb_rule),
                       reader->err));
    MC_EACH_CHILD (term, element, &coulomb_rule)
        MC_TRY(read_coulomb(reader, term, &hamiltonian->coulombs[hamiltonian->coulomb_count++]));
    MC_EACH_CHILD (term, element, &pseudo_rule)
        MC_TRY(read_pseudo_term(reader, term, &hamiltonian->pseudo));
    MC_EACH_CHILD (term, element, &trap_rule) MC_TRY(read_trap(reader, term, hamiltonian));
    return MC_OK;
}

/* The cutoff is parsed here, since a fault in it is no error unless the term is physical. */
static mc_status read_mpc_term(mc_reader *reader, const mc_element *term, mc_mpc_spec *mpc)
{
    if (mpc->present)
        return mc_fail_at(reader->err, term->origin,
                          "found a second MPC term; expected only the one on line %ld",
                          mpc->origin.line);
    MC_TRY(mc_check_names_electrons(reader, term, "source"));
    MC_TRY(mc_check_names_electrons(reader, term, "target"));
    mc_field *cutoff = mc_written_attribute(term, "cutoff");
    if (cutoff) MC_TRY(mc_field_parse(cutoff, &mc_positive_type, reader->arena, reader->err));
    *mpc = (mc_mpc_spec){.present = true,
                         .physical = mc_get_switch(term, "physical", false),
                         .origin = term->origin,
                         .cutoff = cutoff ? cutoff->number : MC_USUAL_MPC_CUTOFF};
    return MC_OK;
}

mc_status mc_read_mpc(mc_reader *reader, const mc_wavefunction_spec *wavefunction, mc_mpc_spec *mpc)
{
    MC_EACH_CHILD (term, reader->hamiltonian, &mpc_rule) {
        const mc_status status = read_mpc_term(reader, term, mpc);
        if (status == MC_OK) continue;
        if (mc_get_switch(term, "physical", false)) return status;
        mc_warn("%s; the term is skipped", reader->err->text);
    }
    const mc_element *cross_check = mc_finite_size_cross_check(reader);
    if (cross_check && !mpc->present)
        *mpc = (mc_mpc_spec){.present = true,
                             .unasked = true,
                             .origin = cross_check->origin,
                             .cutoff = MC_USUAL_MPC_CUTOFF};
    mpc->tied = wavefunction->sites.count > 0;
    for (int spin = 0; spin < MC_SPINS && !mpc->density_file; spin++) {
        const mc_orbital_spec *orbitals = wavefunction->determinants[spin].orbitals;
        if (!orbitals || orbitals->family != MC_SPLINE) continue;
        mpc->density_file = orbitals->spline.file;
        mpc->espresso = orbitals->spline.espresso;
    }
    if (!mpc->present || !mpc->espresso || !mpc->espresso->density_file) return MC_OK;
    return mc_add_file(reader, mpc->espresso->density_file, mpc->origin);
}
