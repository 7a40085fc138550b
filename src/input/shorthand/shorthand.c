#include "input/shorthand/shorthand.h"

#include "hamiltonian/core_table.h"
#include "input/backflow.h"
#include "input/sets/spec.h"
#include "input/shorthand/donor.h"

#include <math.h>
#include <string.h>

static const double LARGEST_COORDINATE = 1e9, LARGEST_CHARGE = 1000; /* as in a <particleset> */

const mc_rule mc_shorthand_rule = {
    .names = "molecule crystal",
    .attributes = MC_KEYS({.names = "jastrow", .type = &mc_text_type},
                          {.names = "DLA", .type = &mc_switch_type},
                          {.names = "nrule", .type = &mc_count_type}),
    .children = MC_RULES(&mc_jastrow_rule, &mc_backflow_rule, &mc_estimator_rule),
};

mc_status mc_shorthand_reserve_ions(const mc_reader *reader, int species, int count,
                                    mc_ions_spec *ions)
{
    const mc_origin origin = reader->shorthand->origin;
    if (species > MC_MAX_GROUPS || count > MC_MAX_PARTICLES)
        return mc_fail_at(reader->err, origin,
                          "there are %d atoms of %d species; the limits are %d and %d", count,
                          species, MC_MAX_PARTICLES, MC_MAX_GROUPS);
    *ions = (mc_ions_spec){.origin = origin, .species_count = species, .count = count};
    MC_TRY(MC_ALLOCATE(reader->arena, ions->species, species, reader->err));
    MC_TRY(MC_ALLOCATE(reader->arena, ions->positions, count, reader->err));
    return MC_ALLOCATE(reader->arena, ions->species_of, count, reader->err);
}

mc_status mc_shorthand_make_sets(const mc_reader *reader, mc_orbital_family family, int count,
                                 const int electrons[MC_SPINS],
                                 mc_determinant_spec determinants[MC_SPINS], mc_orbital_spec **sets)
{
    const mc_origin origin = reader->shorthand->origin;
    MC_TRY(MC_ALLOCATE(reader->arena, *sets, MC_SPINS, reader->err));
    for (int spin = 0; spin < MC_SPINS; spin++) {
        (*sets)[spin] = (mc_orbital_spec){.name = spin ? "spo-dn" : "spo-up",
                                          .origin = origin,
                                          .collection_origin = origin,
                                          .family = family,
                                          .occupation.origin = origin};
        if (electrons[spin] > 0)
            determinants[spin] = (mc_determinant_spec){origin, &(*sets)[count > 1 ? spin : 0]};
    }
    return MC_OK;
}

static mc_status check_ranges(const mc_system_spec *system, const int electrons[MC_SPINS],
                              mc_error *err)
{
    const mc_ions_spec *ions = &system->ions;
    bool fits = (long)electrons[0] + electrons[1] <= MC_MAX_PARTICLES;
    for (int k = 0; k < 9; k++)
        fits &= fabs(system->cell.lattice[k / 3][k % 3]) <= LARGEST_COORDINATE;
    for (int k = 0; k < 3 * ions->count; k++)
        fits &= fabs(ions->positions[k / 3][k % 3]) <= LARGEST_COORDINATE;
    for (int s = 0; s < ions->species_count; s++)
        fits &= fabs(ions->species[s].charge) <= LARGEST_CHARGE;
    if (fits) return MC_OK;
    return mc_fail_at(err, ions->origin,
                      "expected coordinates within 1e9 bohr, charges within 1000, and at most %d "
                      "electrons",
                      MC_MAX_PARTICLES);
}

static mc_status refuse_other_systems(const mc_reader *reader)
{
    const mc_element *shorthand = reader->shorthand;
    for (const mc_element *other = reader->simulation->children; other; other = other->next) {
        const bool is_wavefunction = mc_element_is(other, &mc_wavefunction_rule);
        const bool is_system = is_wavefunction || mc_element_is(other, &mc_shorthand_rule) ||
                               mc_element_is(other, &mc_cell_rule) ||
                               mc_element_is(other, &mc_particle_set_rule) ||
                               mc_element_is(other, &mc_hamiltonian_rule);
        if (other == shorthand || !is_system) continue;
        return mc_fail_at(
            reader->err, other->origin,
            "found <%s>, but the <%s> at %s:%ld stands for the whole system; expected only one of "
            "them%s",
            other->name, shorthand->name, shorthand->origin.file, shorthand->origin.line,
            is_wavefunction ? ". Its attribute jastrow=\"FILE\" takes just the Jastrow terms" : "");
    }
    return MC_OK;
}

static mc_status describe_hamiltonian(const mc_reader *reader, mc_system_traits traits,
                                      mc_model_spec *model)
{
    const mc_element *shorthand = reader->shorthand;
    const mc_origin origin = shorthand->origin;
    const mc_coulomb_spec terms[] = {
        {.origin = origin, .name = "ElecElec", .pairs = MC_PAIRS_OF_ELECTRONS},
        {.origin = origin, .name = "IonIon", .pairs = MC_PAIRS_OF_IONS},
        {.origin = origin, .name = "ElecIon", .pairs = MC_PAIRS_ELECTRON_ION}};
    mc_hamiltonian_spec *h = &model->hamiltonian;
    h->origin = origin;
    h->coulomb_count = traits.has_pseudopotential ? 2 : 3;
    MC_TRY(MC_ALLOCATE(reader->arena, h->coulombs, h->coulomb_count, reader->err));
    memcpy(h->coulombs, terms, (size_t)h->coulomb_count * sizeof *terms);
    if (mc_get_switch(shorthand, "MPC", false))
        h->mpc = (mc_mpc_spec){.present = true, .origin = origin, .cutoff = MC_USUAL_MPC_CUTOFF};
    if (!traits.has_pseudopotential) return MC_OK;
    h->pseudo = (mc_pseudo_term_spec){.present = true,
                                      .origin = origin,
                                      .determinant_only = mc_get_switch(shorthand, "DLA", false)};
    return MC_ALLOCATE(reader->arena, h->pseudo.entries, model->system.ions.species_count,
                       reader->err);
}

mc_status mc_shorthand_add_potential(mc_reader *reader, int species, mc_potential_source source,
                                     mc_model_spec *model)
{
    const mc_species_spec *ion = &model->system.ions.species[species];
    mc_pseudo_term_spec *term = &model->hamiltonian.pseudo;
    mc_pseudopotential_spec *pseudo = &term->entries[term->entry_count++];
    pseudo->origin = term->origin;
    pseudo->species = ion->name;
    pseudo->path = source.core ? source.core->origin.file : "the bare nucleus";
    MC_TRY(source.href ? mc_read_named_pseudopotential(reader, source.entry, source.href,
                                                       term->origin, pseudo)
                       : mc_core_tabulate(source.core, ion->atomic_number, reader->arena, pseudo,
                                          reader->err));
    pseudo->quadrature_rule = mc_get_int(reader->shorthand, "nrule", pseudo->quadrature_rule);
    return MC_OK;
}

typedef struct {
    const mc_element *qmc;
    mc_system_traits traits;
    int edition;
} section_context;

static void print_defaults(FILE *xml, const void *context)
{
    const section_context *section = context;
    fputs("<qmc>", xml);
    mc_print_section_defaults(xml, section->qmc, section->traits, section->edition);
    fputs("</qmc>", xml);
}

/* The defaults become parameters of the section, where --expand finds them too. */
static mc_status complete_section(const mc_reader *reader, const mc_element *qmc,
                                  mc_system_traits traits)
{
    const char *text = "";
    mc_element *made = NULL;
    MC_TRY(mc_print_to_text(print_defaults, &(section_context){qmc, traits, reader->job->edition},
                            reader->arena, &text, reader->err));
    MC_TRY(mc_xml_parse(qmc->origin.file, text, strlen(text), reader->arena, &made, reader->err));
    for (mc_element *child = made->children; child; child = child->next)
        child->origin = child->content.origin = qmc->origin;
    MC_TRY(mc_grammar_check(made, qmc->rule, &mc_simulation_rule, reader->arena, reader->err));
    if (made->children) mc_element_append(qmc, made->children);
    return MC_OK;
}

static mc_status complete_sections(const mc_reader *reader, const mc_model_spec *model,
                                   mc_system_traits traits)
{
    traits.electrons = model->system.electrons.count[0] + model->system.electrons.count[1];
    if (reader->member) {
        const mc_set_extremes *others = &reader->member->extremes;
        traits.bare_charge = fmax(traits.bare_charge, others->bare_charge);
        traits.valence = fmax(traits.valence, others->valence);
        if (others->electrons > traits.electrons) traits.electrons = others->electrons;
        traits.relaxes = reader->member->task == MC_FINAL_FORCES;
    }
    traits.averages_twists = mc_child(reader->simulation, &mc_twists_rule) != NULL;
    MC_EACH_CHILD (loop, reader->simulation, &mc_loop_rule)
        MC_EACH_CHILD (qmc, loop, &mc_qmc_rule) MC_TRY(complete_section(reader, qmc, traits));
    MC_EACH_CHILD (qmc, reader->simulation, &mc_qmc_rule)
        MC_TRY(complete_section(reader, qmc, traits));
    return MC_OK;
}

mc_status mc_complete_written_sections(const mc_reader *reader, const mc_model_spec *model)
{
    const mc_ions_spec *ions = &model->system.ions;
    const mc_pseudo_term_spec *term = &model->hamiltonian.pseudo;
    mc_system_traits traits = {0};
    for (int s = 0; s < ions->species_count; s++) {
        double *largest = &traits.bare_charge;
        for (int k = 0; k < term->entry_count; k++)
            if (strcmp(term->entries[k].species, ions->species[s].name) == 0 &&
                !mc_table_is_bare(&term->entries[k]))
                largest = &traits.valence;
        traits.has_pseudopotential |= largest == &traits.valence;
        *largest = fmax(*largest, ions->species[s].charge);
    }
    return complete_sections(reader, model, traits);
}

mc_status mc_shorthand_complete(mc_reader *reader, const int electrons[MC_SPINS],
                                mc_system_traits traits, mc_model_spec *model)
{
    reader->wavefunction = reader->hamiltonian = reader->shorthand;
    reader->electron_name = MC_SHORTHAND_ELECTRONS;
    reader->ion_name = MC_SHORTHAND_IONS;
    MC_TRY(check_ranges(&model->system, electrons, reader->err));
    model->system.electrons = (mc_electrons_spec){.origin = reader->shorthand->origin,
                                                  .group_name = {"u", "d"},
                                                  .count = {electrons[0], electrons[1]},
                                                  .start = MC_START_NEAR_IONS};
    MC_TRY(mc_gather_terms(reader, model));
    MC_TRY(refuse_other_systems(reader));
    MC_TRY(mc_read_wavefunction_extras(reader, &model->wavefunction));
    MC_TRY(describe_hamiltonian(reader, traits, model));
    MC_EACH_CHILD (init, reader->simulation, &mc_init_rule) {
        MC_TRY(mc_check_names_electrons(reader, init, "target"));
        MC_TRY(mc_check_names_ions(reader, init, "source"));
    }
    return complete_sections(reader, model, traits);
}
