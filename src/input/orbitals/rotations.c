/* <rotated_sposet>, and the rotations that a section's `vary` implies. */
#include "base/log.h"
#include "formats/molecule.h"
#include "formats/names.h"
#include "input/reader.h"

#include <string.h>

static const char *const UNNAMED[MC_SPINS] = {"spo-up", "spo-dn"};

const mc_rule mc_given_angles_rule = {
    .names = "opt_vars", .single = true, .content = &mc_reals_type};

const mc_rule mc_rotated_set_rule = {
    .names = "rotated_sposet",
    .attributes = MC_KEYS({.names = "name", .type = &mc_text_type, .required = true}),
    .inert_attributes = "method",
    .children = MC_RULES(&mc_orbital_set_rule, &mc_given_angles_rule),
};

static bool is_wrapped(const mc_element *set)
{
    return mc_element_is(set->parent, &mc_rotated_set_rule);
}

const mc_element *mc_collection_of(const mc_element *set)
{
    return is_wrapped(set) ? set->parent->parent : set->parent;
}

const mc_field *mc_name_of_set(const mc_element *set)
{
    return mc_get(is_wrapped(set) ? set->parent : set, "name");
}

/* The first release left such a set as it was. */
bool mc_set_is_rotated(const mc_reader *reader, const mc_element *set)
{
    if (!set) return false;
    const mc_field *request = mc_written_attribute(set, "optimize");
    return is_wrapped(set) || (request && mc_names_have("yes rotation", request->text) &&
                               reader->job->edition != MC_FIRST_EDITION);
}

static mc_status check_support(const mc_reader *reader, const mc_orbital_spec *set, mc_origin at)
{
    const char *obstacle = NULL;
    if (!set)
        obstacle = "there are no determinants";
    else if (set->family == MC_PLANE_WAVES)
        obstacle = "plane waves are fixed by symmetry";
    else if (reader->model->system.electrons.spinors)
        obstacle = "spinors are not supported";
    else if (mc_child(reader->simulation, &mc_twists_rule))
        obstacle = "a rotation holds for one twist, and the input has <twists>";
    if (!obstacle) return MC_OK;
    return mc_fail_at(reader->err, at,
                      "the orbitals cannot be rotated: %s; expected Gaussian, Slater or spline "
                      "orbitals at one twist, or neither a rotated set nor orbitals in vary",
                      obstacle);
}

/* A set that nothing asks to rotate, beside one that is rotated, takes no spare orbitals. */
static mc_status describe(mc_reader *reader, const mc_wavefunction_spec *psi, int spin,
                          const mc_section *asking, mc_orbital_spec *set)
{
    const mc_element *element = reader->orbital_sets[spin];
    const bool marked = mc_set_is_rotated(reader, element);
    const mc_field *name = element ? mc_name_of_set(element) : NULL;
    mc_rotation_spec *rotation = &set->rotation;
    *rotation = (mc_rotation_spec){.wanted = true,
                                   .marked = marked,
                                   .origin = marked ? element->origin : set->origin,
                                   .name = name      ? name->text
                                           : element ? UNNAMED[spin]
                                                     : set->name,
                                   .spare = asking ? MC_ALL_SPARE_ORBITALS : 0};
    if (marked) {
        const mc_element *given =
            mc_child(is_wrapped(element) ? element->parent : element, &mc_given_angles_rule);
        set->size = mc_get_int(element, "size", set->size);
        rotation->spare = mc_get_int(element, "spare", 0);
        rotation->given_count = given ? (int)given->content.count : 0;
        rotation->given = given ? given->content.numbers : NULL;
    }
    if (marked && reader->shorthand && set->family == MC_LCAO)
        set->lcao.cusp.wanted = mc_get_switch(mc_collection_of(element), "cuspCorrection", false);
    bool any = false;
    if (marked || asking)
        MC_TRY(mc_read_stored_rotation(reader, &psi->overrides, rotation->name, &rotation->stored,
                                       &any));
    if (!marked || !any || rotation->stored) return MC_OK;
    return mc_fail_at(reader->err, element->origin,
                      "%.300s has rotations, but none for \"%.60s\"; expected the name that the "
                      "set had when it was optimised",
                      psi->overrides.file, rotation->name);
}

static mc_status refuse_idle(const mc_reader *reader, const mc_element *set)
{
    if (!set) return MC_OK;
    const mc_element *given = mc_child(set, &mc_given_angles_rule);
    const bool marked = mc_set_is_rotated(reader, set);
    if ((!given || (marked && !is_wrapped(set))) && (marked || !mc_get(set, "spare"))) return MC_OK;
    return mc_fail_at(reader->err, given ? given->origin : set->origin,
                      "%s would have no effect here; expected %s <rotated_sposet>",
                      given ? "<opt_vars>" : "spare", given ? "it in a" : "the set in a");
}

/* Hartree-Fock keeps only the occupied orbitals otherwise. */
static mc_status reserve_all_orbitals(const mc_reader *reader, mc_molecule *molecule,
                                      mc_orbital_spec sets[MC_SPINS])
{
    mc_molecular_orbitals *orbitals = &molecule->orbitals;
    const size_t functions = (size_t)orbitals->function_count;
    for (int k = 0; k < orbitals->spin_count; k++) {
        orbitals->counts[k] = orbitals->function_count;
        MC_TRY(MC_ALLOCATE(reader->arena, orbitals->coefficients[k], functions * functions,
                           reader->err));
        for (size_t j = 0; j < functions; j++) orbitals->coefficients[k][j * functions + j] = 1;
    }
    for (int spin = 0; spin < MC_SPINS; spin++) {
        mc_lcao_spec *lcao = &sets[spin].lcao;
        lcao->row_count = orbitals->function_count;
        lcao->number_count = (long)(functions * functions);
        lcao->coefficients = orbitals->coefficients[sets[spin].spin_dataset];
    }
    return MC_OK;
}

/* Another solution of the same equations may turn a degenerate level, or give other signs. */
static mc_status find_solved_orbitals(mc_reader *reader, mc_molecule *molecule)
{
    const mc_element *set = reader->orbital_sets[reader->orbital_sets[0] ? 0 : 1];
    const mc_field *href = set ? mc_get(mc_collection_of(set), "href") : NULL;
    return href ? mc_locate_file(reader, href->text, href->origin, &molecule->solved_as) : MC_OK;
}

static mc_status warn_of_lost_rotation(mc_reader *reader, const mc_wavefunction_spec *psi)
{
    const mc_stored_rotation *stored = NULL;
    bool any = false;
    MC_TRY(mc_read_stored_rotation(reader, &psi->overrides, "", &stored, &any));
    if (any)
        mc_warn("%s:%ld: the rotation of orbitals in %s is not used, as no set stands in a "
                "<rotated_sposet>; its opt.xml has one",
                psi->overrides.origin.file, psi->overrides.origin.line, psi->overrides.file);
    return MC_OK;
}

/* Sets that are written twice stay one, and so keep the spin, unless each has a rotation of its
 * own. */
static bool spins_share(const mc_reader *reader, const mc_wavefunction_spec *psi, bool marked)
{
    const mc_element *const *written = reader->orbital_sets;
    if (!written[0] && !written[1])
        return psi->determinants[0].orbitals == psi->determinants[1].orbitals;
    return written[0] == written[1] || (reader->has_twin_sets && !marked);
}

mc_status mc_read_rotations(mc_reader *reader, mc_molecule *molecule, mc_wavefunction_spec *psi)
{
    const mc_element *const *written = reader->orbital_sets;
    const mc_section *asking = mc_section_that_varies(reader->job, MC_VARY_ORBITALS);
    const mc_element *marked = NULL;
    for (int spin = MC_SPINS - 1; spin >= 0; spin--) {
        MC_TRY(refuse_idle(reader, written[spin]));
        if (mc_set_is_rotated(reader, written[spin])) marked = written[spin];
    }
    if (!marked && !asking) return warn_of_lost_rotation(reader, psi);
    mc_determinant_spec *determinants = psi->determinants;
    MC_TRY(check_support(reader, determinants[determinants[0].orbitals ? 0 : 1].orbitals,
                         marked ? marked->origin : asking->optimiser.subset_origin));
    const bool shared = spins_share(reader, psi, marked != NULL);
    mc_orbital_spec *sets = NULL;
    MC_TRY(MC_ALLOCATE(reader->arena, sets, MC_SPINS, reader->err));
    for (int spin = 0; spin < MC_SPINS; spin++) {
        if (!determinants[spin].orbitals) continue;
        sets[spin] = *determinants[spin].orbitals;
        determinants[spin].orbitals = &sets[shared ? 0 : spin];
        if (spin == 0 || !shared) MC_TRY(describe(reader, psi, spin, asking, &sets[spin]));
    }
    if (!molecule || molecule->source) return MC_OK;
    MC_TRY(find_solved_orbitals(reader, molecule));
    return reserve_all_orbitals(reader, molecule, sets);
}
