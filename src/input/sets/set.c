/* A set's entries and its distinct members, and the <molecule> as one member sees it. */
#include "formats/names.h"
#include "input/estimators/types.h"
#include "input/sets/set_reader.h"

#include <string.h>

bool mc_is_set(const mc_element *shorthand)
{
    return shorthand && mc_element_is(shorthand, &mc_molecule_rule) &&
           (mc_get(shorthand, "frames") || mc_child(shorthand, &mc_scan_rule) ||
            mc_set_quantity_of(shorthand) != MC_SET_TOTAL);
}

static mc_status refuse_misfits(const mc_reader *reader)
{
    const mc_element *molecule = reader->shorthand;
    const mc_element *fragment = mc_child(molecule, &mc_fragment_rule);
    const mc_element *other = mc_child(reader->simulation, &mc_twists_rule);
    if (!other) other = mc_child(reader->simulation, &mc_walker_set_rule);
    if (other)
        return mc_fail_at(reader->err, other->origin,
                          "<%s> belongs to one system; expected none beside fragments, frames, a "
                          "scan or a relaxation",
                          other->name);
    if (mc_get(molecule, "orbitals"))
        return mc_fail_at(reader->err, molecule->origin,
                          "a file of orbitals holds one system; expected xyz=\"FILE\" and a basis, "
                          "so that mcrun can solve each fragment or geometry");
    if (fragment && mc_get(molecule, "fragments"))
        return mc_fail_at(reader->err, fragment->origin,
                          "found a <fragment> beside the attribute \"fragments\"; expected only "
                          "one of them");
    return mc_molecule_check_source(molecule, reader->err);
}

static bool holds_forces(const mc_element *parent)
{
    return mc_child(parent, &mc_forces_estimator.rule) != NULL;
}

static bool section_asks_for_forces(const mc_element *qmc)
{
    MC_EACH_CHILD (list, qmc, &mc_estimators_rule)
        if (holds_forces(list)) return true;
    return holds_forces(qmc) || mc_get(qmc, "target_force_error");
}

/* Forces turn with a geometry, so congruent frames cannot then share a run. */
static bool asks_for_forces(const mc_reader *reader)
{
    MC_EACH_CHILD (list, reader->simulation, &mc_estimators_rule)
        if (holds_forces(list)) return true;
    MC_EACH_CHILD (loop, reader->simulation, &mc_loop_rule)
        MC_EACH_CHILD (qmc, loop, &mc_qmc_rule)
            if (section_asks_for_forces(qmc)) return true;
    MC_EACH_CHILD (qmc, reader->simulation, &mc_qmc_rule)
        if (section_asks_for_forces(qmc)) return true;
    return holds_forces(reader->shorthand);
}

static mc_status add_term(const mc_reader *reader, const mc_member *wanted, double factor,
                          mc_set_spec *set, mc_entry *entry)
{
    const mc_atom_list *atoms = &wanted->atoms;
    int *partners = NULL, m = 0, t = 0;
    MC_TRY(MC_ALLOCATE(reader->arena, partners, atoms->count, reader->err));
    if (!wanted->is_fragment && asks_for_forces(reader)) m = set->member_count;
    for (; m < set->member_count; m++) {
        const mc_member *known = &set->members[m];
        if (known->is_fragment == wanted->is_fragment &&
            known->atoms.multiplicity == atoms->multiplicity &&
            known->atoms.charge == atoms->charge &&
            strcmp(known->formula.text, wanted->formula.text) == 0 &&
            mc_atoms_are_congruent(&known->atoms, atoms, partners))
            break;
    }
    if (m == MC_MAX_MEMBERS)
        return mc_fail_at(reader->err, reader->shorthand->origin,
                          "the set has more distinct systems than the limit of %d", MC_MAX_MEMBERS);
    if (m == set->member_count) set->members[set->member_count++] = *wanted;
    while (t < entry->term_count && entry->members[t] != m) t++;
    if (t == entry->term_count) entry->members[entry->term_count++] = m;
    entry->factors[t] += factor;
    return MC_OK;
}

typedef struct {
    mc_atom_list *list;
    int count;
} division;

/* What is wrong with one geometry spoils only its entry. */
static mc_status begin_entry(const mc_reader *reader, mc_set_frame *frame, mc_set_spec *set,
                             mc_entry *entry, division *parts)
{
    mc_atom_list *whole = &frame->atoms;
    *entry = (mc_entry){.label = frame->label, .distance = frame->distance};
    mc_status status = mc_molecule_settle_state(reader->shorthand, whole, reader->err);
    entry->atoms = *whole;
    if (status == MC_OK && set->quantity != MC_SET_TOTAL)
        status = mc_divide_atoms(reader, whole, &parts->list, &parts->count);
    if (status == MC_BAD_INPUT)
        return mc_arena_copy_text(reader->arena, reader->err->text, &entry->fault, reader->err);
    MC_TRY(status);
    MC_TRY(MC_ALLOCATE(reader->arena, entry->members, parts->count + 1, reader->err));
    MC_TRY(MC_ALLOCATE(reader->arena, entry->factors, parts->count + 1, reader->err));
    return add_term(reader, &(mc_member){*whole, mc_formula_of(whole), false},
                    set->quantity == MC_SET_ATOMISATION ? -1 : 1, set, entry);
}

/* The wholes come first, so that neighbouring geometries are neighbouring members. */
mc_status mc_read_set(mc_reader *reader, const mc_set_spec **result)
{
    mc_arena *arena = reader->arena;
    mc_set_spec *set = NULL;
    mc_set_frame *frames = NULL;
    division *parts = NULL;
    MC_TRY(refuse_misfits(reader));
    MC_TRY(MC_ALLOCATE(arena, set, 1, reader->err));
    *result = set;
    set->quantity = mc_set_quantity_of(reader->shorthand);
    set->at_once = mc_get_int(mc_child(reader->simulation, &mc_project_rule), "runs_at_once", 0);
    MC_TRY(mc_read_frames(reader, &frames, &set->entry_count));
    MC_TRY(MC_ALLOCATE(arena, set->members, MC_MAX_MEMBERS, reader->err));
    MC_TRY(MC_ALLOCATE(arena, set->entries, set->entry_count, reader->err));
    MC_TRY(MC_ALLOCATE(arena, parts, set->entry_count, reader->err));
    for (int e = 0; e < set->entry_count; e++)
        MC_TRY(begin_entry(reader, &frames[e], set, &set->entries[e], &parts[e]));
    for (int e = 0; e < set->entry_count; e++)
        for (int p = 0; p < parts[e].count && !set->entries[e].fault; p++) {
            const mc_atom_list *part = &parts[e].list[p];
            MC_TRY(add_term(reader, &(mc_member){*part, mc_formula_of(part), true},
                            -set->entries[e].factors[0], set, &set->entries[e]));
        }
    return MC_OK;
}

static void disregard(const mc_element *element, const char *name)
{
    for (int k = 0; k < element->attribute_count; k++) {
        mc_attribute *attribute = &element->attributes[k];
        if (attribute->key && mc_names_have(attribute->key->names, name)) attribute->key = NULL;
    }
}

/* A fragment may have unpaired electrons where the whole has none, and has its own symmetry. */
mc_status mc_adapt_to_member(const mc_reader *reader)
{
    const mc_element *molecule = reader->shorthand;
    const bool samples =
        mc_child(reader->simulation, &mc_qmc_rule) || mc_child(reader->simulation, &mc_loop_rule);
    disregard(molecule, "charge");
    disregard(molecule, "spin");
    if (reader->member->member->is_fragment) {
        disregard(molecule, "occupation");
        if (mc_names_have("rhf", mc_get_text(molecule, "method", "")))
            disregard(molecule, "method");
    }
    if (!reader->member->extremes.has_anion || !samples || mc_get(molecule, "diffuse"))
        return MC_OK;
    return mc_element_add_attribute(molecule, "diffuse", "yes", reader->arena, reader->err);
}
