/* <qmc method="relax">, and the sections that stand in its place at each geometry. */
#include "base/constants.h"
#include "formats/names.h"
#include "input/sets/set_reader.h"
#include "input/shorthand/donor.h"
#include "input/shorthand/molecule_reader.h"
#include "input/xml/text.h"

#include <string.h>

static const double BOND_ERROR = 0.002 /* bohr */, ANGLE_ERROR = 0.15 /* degrees */;
/* A molecule with more atoms gets no covariance of its forces. */
enum { USUAL_GEOMETRIES = 60, MOST_ATOMS = 200 };

static const mc_type method_type = {.form = MC_FORM_WORD, .words = "vmc dmc"};
static const mc_type bond_error_type = {
    .form = MC_FORM_NUMBER, .least = 1e-6, .most = 1, .expected = "a number from 1e-6 to 1 (bohr)"};
static const mc_type angle_error_type = {.form = MC_FORM_NUMBER,
                                         .least = 1e-4,
                                         .most = 30,
                                         .expected = "a number from 1e-4 to 30 (degrees)"};
static const mc_type geometries_type = {
    .form = MC_FORM_NUMBER, .whole = true, .least = 1, .most = MC_MAX_MEMBERS - 1};

static const char OWN_PARAMETERS[] = "forces target_bond_error target_angle_error max_geometries";
/* All others that it has are for the final forces alone. */
static const char COMMON_PARAMETERS[] =
    "total_walkers walkers_per_rank crowds max_seconds|maxcpusecs";

const mc_rule mc_relax_rule = {
    .names = "relax",
    .base = &mc_qmc_rule,
    .parameters = MC_KEYS({.names = "forces", .type = &method_type},
                          {.names = "target_bond_error", .type = &bond_error_type},
                          {.names = "target_angle_error", .type = &angle_error_type},
                          {.names = "max_geometries", .type = &geometries_type},
                          {.names = "timestep|time_step|tau", .type = &mc_text_type},
                          {.names = "timestep_fit", .type = &mc_text_type},
                          {.names = "nonlocalmoves|nonlocalmove", .type = &mc_text_type}),
};

static bool is_section(const mc_element *element)
{
    return mc_element_is(element, &mc_qmc_rule) || mc_element_is(element, &mc_loop_rule);
}

static bool only_optimises(const mc_element *section)
{
    MC_EACH_CHILD (qmc, section, &mc_qmc_rule)
        if (!mc_element_is(qmc, &mc_optimiser_rule)) return false;
    return mc_element_is(section, &mc_optimiser_rule) || mc_element_is(section, &mc_loop_rule);
}

mc_status mc_find_relaxation(const mc_reader *reader, const mc_element **relax)
{
    MC_EACH_CHILD (loop, reader->simulation, &mc_loop_rule)
        if (mc_child(loop, &mc_relax_rule))
            return mc_fail_at(reader->err, mc_child(loop, &mc_relax_rule)->origin,
                              "a relaxation makes as many steps as it needs; expected it outside "
                              "the <loop>");
    *relax = mc_child(reader->simulation, &mc_relax_rule);
    const mc_element *second = *relax ? mc_first_of((*relax)->next, &mc_relax_rule) : NULL;
    if (!second) return MC_OK;
    return mc_fail_at(
        reader->err, second->origin,
        "found a second relaxation; expected only one, which starts with VMC by itself");
}

static mc_status check_system(const mc_reader *reader, const mc_element *relax)
{
    const mc_element *molecule = reader->shorthand;
    if (!molecule || !mc_element_is(molecule, &mc_molecule_rule) || mc_get(molecule, "orbitals"))
        return mc_fail_at(reader->err, relax->origin,
                          "a relaxation needs new orbitals at each geometry; expected a <molecule> "
                          "with atoms and a basis");
    if (mc_child(molecule, &mc_scan_rule) || mc_set_quantity_of(molecule) != MC_SET_TOTAL)
        return mc_fail_at(reader->err, relax->origin,
                          "a relaxation is of one whole geometry; expected no fragments or scan");
    const mc_field *occupation = mc_get(molecule, "occupation");
    if (occupation)
        return mc_fail_at(reader->err, occupation->origin,
                          "occupation needs a symmetry, which a relaxation does not keep; expected "
                          "only a spin, or a <scan>");
    for (const mc_element *other = reader->simulation->children; other != relax;
         other = other->next)
        if (is_section(other) && !only_optimises(other))
            return mc_fail_at(reader->err, other->origin,
                              "a section before a relaxation runs at every geometry, so expected "
                              "only optimisations there; move this one after it, to the minimum");
    return MC_OK;
}

static mc_status check_start(const mc_reader *reader, const mc_element *relax,
                             const mc_set_spec *set)
{
    const mc_entry *start = set->entries;
    if (set->entry_count > 1)
        return mc_field_refuse(mc_get(reader->shorthand, "frames"),
                               "one frame, from which the relaxation starts", reader->err);
    if (start->fault) return mc_fail(reader->err, MC_BAD_INPUT, "%s", start->fault);
    if (start->atoms.count < 2 || start->atoms.count > MOST_ATOMS)
        return mc_fail_at(reader->err, relax->origin,
                          "the molecule has %d atom%s; a relaxation takes from 2 to %d",
                          start->atoms.count, start->atoms.count == 1 ? "" : "s", MOST_ATOMS);
    for (const mc_atom *atom = start->atoms.atoms; atom < start->atoms.atoms + start->atoms.count;
         atom++)
        if (atom->is_ghost)
            return mc_fail_at(reader->err, atom->origin,
                              "nothing holds a ghost atom in place in a relaxation; expected none");
    return MC_OK;
}

mc_status mc_read_relaxation(mc_reader *reader, const mc_element *relax, const mc_set_spec **result)
{
    MC_TRY(check_system(reader, relax));
    const mc_field *length = mc_get_any(relax, "samples samplesperthread append");
    if (length)
        return mc_fail_at(reader->err, length->origin,
                          "%s has no place in a relaxation, which runs to its targets",
                          length->name);
    const mc_set_spec *start = NULL;
    mc_set_spec *set = NULL;
    mc_relax_spec *spec = NULL;
    MC_TRY(mc_read_set(reader, &start));
    MC_TRY(check_start(reader, relax, start));
    MC_TRY(MC_ALLOCATE(reader->arena, set, 1, reader->err));
    MC_TRY(MC_ALLOCATE(reader->arena, spec, 1, reader->err));
    *spec = (mc_relax_spec){
        .origin = relax->origin,
        .diffusion = mc_get_word(relax, "forces", 1) == 1,
        .bond_error = mc_get_real(relax, "target_bond_error", BOND_ERROR),
        .angle_error = mc_get_real(relax, "target_angle_error", ANGLE_ERROR) * MC_PI / 180,
        .most_geometries = mc_get_int(relax, "max_geometries", USUAL_GEOMETRIES)};
    for (const mc_element *later = relax->next; later; later = later->next)
        spec->has_later_sections |= is_section(later);
    *set = *start;
    set->relax = spec;
    *result = set;
    return MC_OK;
}

typedef struct {
    const mc_element *relax;
    const mc_member_choice *choice;
} request;

static bool passes_on(const request *asked, const mc_element *child)
{
    char name[MC_NAME_SIZE];
    const char *names = child->parameter ? child->parameter->names : "";
    return mc_names_next(&names, name) && !mc_names_have(OWN_PARAMETERS, name) &&
           (asked->choice->task == MC_FINAL_FORCES || mc_names_have(COMMON_PARAMETERS, name));
}

static void print_forces(FILE *xml, const void *context)
{
    const request *asked = context;
    const bool diffusion =
        asked->choice->task == MC_FINAL_FORCES && mc_get_word(asked->relax, "forces", 1) == 1;
    fprintf(xml, "<qmc method=\"%s\" checkpoint=\"-1\">", diffusion ? "dmc" : "vmc");
    if (diffusion) fputs("<forward_walking>no</forward_walking>", xml);
    fprintf(xml, "<target_force_error>%.3g</target_force_error>",
            asked->choice->target_force_error);
    for (const mc_element *child = asked->relax->children; child; child = child->next) {
        char name[MC_NAME_SIZE];
        if (!passes_on(asked, child)) continue;
        mc_names_next(&(const char *){child->parameter->names}, name);
        fprintf(xml, "<parameter name=\"%s\">", name);
        mc_print_text(xml, child->content.text);
        fputs("</parameter>", xml);
    }
    fputs("</qmc>", xml);
}

static mc_status append_section(const mc_reader *reader, const mc_element *relax, const char *text,
                                mc_element **made)
{
    MC_TRY(mc_xml_parse(relax->origin.file, text, strlen(text), reader->arena, made, reader->err));
    (*made)->origin = relax->origin;
    for (mc_element *child = (*made)->children; child; child = child->next)
        child->origin = child->content.origin = relax->origin;
    MC_TRY(mc_grammar_check(*made, &mc_qmc_rule, &mc_simulation_rule, reader->arena, reader->err));
    mc_element_append(reader->simulation, *made);
    return MC_OK;
}

static mc_status append_forces(const mc_reader *reader, const mc_element *relax)
{
    const char *text = "";
    mc_element *made = NULL;
    MC_TRY(mc_print_to_text(print_forces, &(request){relax, reader->member}, reader->arena, &text,
                            reader->err));
    MC_TRY(append_section(reader, relax, text, &made));
    for (mc_element *child = relax->children, *next; child; child = next) {
        next = child->next;
        if (!mc_element_is(child, &mc_estimator_rule) && !mc_element_is(child, &mc_estimators_rule))
            continue;
        child->next = NULL;
        mc_element_append(made, child);
    }
    return MC_OK;
}

/* The later sections are taken out, and come back after the optimisation if they are to run. */
mc_status mc_adapt_to_relaxation(const mc_reader *reader, const mc_element *relax)
{
    mc_element later = {0}, *made = NULL;
    for (mc_element *section = relax->next, *next; section; section = next) {
        next = section->next;
        if (!is_section(section)) continue;
        mc_element_remove(reader->simulation, section);
        section->next = NULL;
        mc_element_append(&later, section);
    }
    mc_element_remove(reader->simulation, relax);
    const bool optimises =
        mc_child(reader->simulation, &mc_qmc_rule) || mc_child(reader->simulation, &mc_loop_rule);
    if (!optimises && mc_shorthand_has_jastrow(reader->shorthand))
        MC_TRY(
            append_section(reader, relax, "<qmc method=\"optimize\" checkpoint=\"-1\"/>", &made));
    if (reader->member->task != MC_LATER_SECTIONS) return append_forces(reader, relax);
    mc_element_append(reader->simulation, later.children);
    return MC_OK;
}
