#include "input/shorthand/donor.h"

#include "base/log.h"
#include "formats/names.h"
#include "input/backflow.h"

#include <string.h>

/* Of a file that Jastrow terms are taken from. */
static const mc_rule passed_over_rule = {.names = "simulationcell particleset hamiltonian",
                                         .opaque = true};
static const mc_rule donor_rule = {.names = "qmcsystem",
                                   .children = MC_RULES(&mc_wavefunction_rule, &passed_over_rule)};

bool mc_shorthand_has_jastrow(const mc_element *shorthand)
{
    return !mc_names_have("none no", mc_get_text(shorthand, "jastrow", "auto"));
}

static void move_children(const mc_element *from, const mc_rule *rule, const mc_element *to)
{
    for (const mc_element *child; (child = mc_child(from, rule));) {
        mc_element_remove(from, child);
        mc_element_append(to, child);
    }
}

/* A donor with orbitals is an opt.xml. Its terms have their optimised values written out, so its
 * vp.h5 is needed only for an expansion's and for a rotation. All that any other donor holds is
 * meant to count. */
static void take_terms(const mc_element *donor, const mc_element *shorthand, bool needs_file)
{
    const bool has_orbitals = mc_child(donor, &mc_collection_rule) != NULL;
    move_children(donor, &mc_jastrow_rule, shorthand);
    if (!has_orbitals) move_children(donor, &mc_site_gaussians_rule, shorthand);
    if (!has_orbitals || needs_file) move_children(donor, &mc_override_rule, shorthand);
}

/* The terms were optimised with it, so it comes with them. */
static mc_status take_backflow(const mc_reader *reader, const mc_element *donor)
{
    const mc_element *given = mc_find_backflow(donor),
                     *own = mc_child(reader->shorthand, &mc_backflow_rule);
    if (given && own)
        return mc_fail_at(reader->err, own->origin,
                          "this gives backflow, and so does %s:%ld; expected only one",
                          given->origin.file, given->origin.line);
    if (given) move_children(given->parent, &mc_backflow_rule, reader->shorthand);
    return MC_OK;
}

static mc_status load_donor(mc_reader *reader, const mc_field *href, const mc_element **donor)
{
    const char *path = NULL;
    mc_element *root = NULL;
    MC_TRY(mc_find_file(reader, href->text, href->origin, &path));
    MC_TRY(mc_load_xml(reader, path, href->origin, &root));
    const bool bare = mc_names_have(mc_wavefunction_rule.names, root->name);
    MC_TRY(mc_grammar_check(root, bare ? &mc_wavefunction_rule : &donor_rule, &mc_simulation_rule,
                            reader->arena, reader->err));
    *donor = bare ? root : mc_child(root, &mc_wavefunction_rule);
    if (mc_child(*donor, &mc_jastrow_rule)) return MC_OK;
    return mc_field_refuse(href, "auto, none, or a file whose <wavefunction> has <jastrow> terms",
                           reader->err);
}

/* A <wavefunction> that has no orbitals, or an opt.xml whose orbitals were the shorthand's. */
static const mc_element *take_out_donor(const mc_reader *reader)
{
    const mc_element *donor = mc_child(reader->simulation, &mc_wavefunction_rule);
    if (!donor) return NULL;
    const mc_field *role = mc_written_attribute(donor, "role");
    const bool is_own = role && strcmp(role->text, MC_SHORTHAND_ROLE) == 0;
    if (mc_child(donor, &mc_collection_rule) && !is_own) return NULL;
    mc_element_remove(reader->simulation, donor);
    return donor;
}

static bool is_excited(const mc_element *set)
{
    const mc_element *occupation = mc_child(set, &mc_occupation_rule);
    return occupation && occupation->content.count > 0;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than MC_MAX_XML_DEPTH
static bool holds_excitation(const mc_element *element)
{
    for (const mc_element *child = element->children; child; child = child->next)
        if (holds_excitation(child)) return true;
    return is_excited(element);
}

/* The orbitals stay the shorthand's, so that one opt.xml serves other twists and geometries. Which
 * of them are filled, only the included file can say. */
static mc_status take_occupations(const mc_reader *reader, const mc_element *donor,
                                  mc_model_spec *model)
{
    const mc_element *written[MC_SPINS];
    mc_determinant_spec *determinants = model->wavefunction.determinants;
    const bool shared = determinants[0].orbitals == determinants[1].orbitals;
    mc_orbital_spec *sets = NULL;
    MC_TRY(mc_find_orbital_sets(reader, donor, &model->system.electrons, written));
    MC_TRY(MC_ALLOCATE(reader->arena, sets, MC_SPINS, reader->err));
    for (int spin = 0; spin < MC_SPINS; spin++) {
        if (!written[spin]) continue;
        mc_orbital_spec *set = &sets[spin];
        const bool is_one = spin == 1 && shared && written[0] == written[1];
        *set = *determinants[spin].orbitals;
        determinants[spin].orbitals = is_one ? &sets[0] : set;
        if (written[0] != written[1]) set->name = mc_get_text(written[spin], "name", set->name);
        if (!is_excited(written[spin])) continue;
        set->origin = written[spin]->origin;
        set->size = mc_get_int(written[spin], "size", set->size);
        MC_TRY(mc_read_occupation(mc_child(written[spin], &mc_occupation_rule), set, reader->err));
    }
    return MC_OK;
}

static bool holds_rotation(const mc_element *donor)
{
    MC_EACH_CHILD (collection, donor, &mc_collection_rule)
        if (mc_child(collection, &mc_rotated_set_rule)) return true;
    return false;
}

/* The stamp of a vp.h5 file covers its rotations, which are not wanted here. */
static void leave_rotation(const mc_element *donor, const mc_field *choice)
{
    const mc_element *file = mc_child(donor, &mc_override_rule);
    if (file) mc_element_remove(donor, file);
    mc_warn("%s:%ld: only the Jastrow factor is taken from %s; <include> it instead for its "
            "optimised orbitals too",
            choice->origin.file, choice->origin.line, choice->text);
}

mc_status mc_gather_terms(mc_reader *reader, mc_model_spec *model)
{
    const mc_element *shorthand = reader->shorthand;
    const mc_field *choice = mc_get(shorthand, "jastrow");
    const mc_element *donor = take_out_donor(reader), *own = mc_child(shorthand, &mc_jastrow_rule);
    const mc_element *given = donor ? donor : own;
    const bool agree_on_none =
        donor && !mc_child(donor, &mc_jastrow_rule) && !mc_shorthand_has_jastrow(shorthand);
    if ((given && choice && !agree_on_none) || (donor && own))
        return mc_fail_at(reader->err, given->origin,
                          "this gives a Jastrow factor, and so does the <%s> at %s:%ld; expected "
                          "only one",
                          shorthand->name, shorthand->origin.file, shorthand->origin.line);
    if (!donor && (own || !mc_shorthand_has_jastrow(shorthand))) return MC_OK;
    const bool rotates = holds_rotation(donor);
    if (rotates)
        MC_TRY(mc_find_orbital_sets(reader, donor, &model->system.electrons, reader->orbital_sets));
    if (donor && holds_excitation(donor) && reader->job->edition != MC_FIRST_EDITION)
        MC_TRY(take_occupations(reader, donor, model));
    if (choice && !mc_names_have("auto none no", choice->text)) {
        MC_TRY(load_donor(reader, choice, &donor));
        if (holds_rotation(donor)) leave_rotation(donor, choice);
    }
    if (donor) take_terms(donor, shorthand, model->wavefunction.expansion || rotates);
    reader->takes_automatic_jastrow = !donor;
    return donor ? take_backflow(reader, donor) : MC_OK;
}
