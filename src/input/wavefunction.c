/* <wavefunction> and its determinants. Orbital sets may stand in three places: in a
 * <sposet_collection>, in the <determinantset>, or, if there is none, in each <determinant>. */
#include "base/log.h"
#include "input/backflow.h"
#include "input/orbitals/orbital_types.h"
#include "input/reader.h"

#include <stdio.h>
#include <string.h>

enum { MAX_ORBITAL_SETS = 1000 };

static const mc_rule determinant_rule = {
    .names = "determinant",
    .base = &mc_orbital_set_rule,
    .attributes = MC_KEYS({.names = "sposet", .type = &mc_text_type},
                          {.names = "group", .type = &mc_text_type}),
    .inert_attributes = "ref",
};

static const mc_rule slater_rule = {
    .names = "slaterdeterminant",
    .single = true,
    .attributes = MC_KEYS({.names = "delay_rank", .type = &mc_count_or_zero_type},
                          {.names = "optimize", .type = &mc_switch_type}),
    .inert_attributes = "batch gpu matrix_inverter",
    .children = MC_RULES(&determinant_rule),
};

static const mc_rule determinant_set_rule = {
    .names = "determinantset",
    .base = &mc_collection_rule,
    .single = true,
    .children = MC_RULES(&slater_rule, &mc_multideterminant_rule, &mc_backflow_rule),
};

const mc_rule mc_wavefunction_rule = {
    .names = "wavefunction",
    .attributes = MC_KEYS({.names = "name|id", .type = &mc_text_type},
                          {.names = "target", .type = &mc_text_type}),
    .inert_attributes = "role ref source tasking",
    .children = MC_RULES(&mc_collection_rule, &determinant_set_rule, &mc_jastrow_rule,
                         &mc_site_gaussians_rule, &mc_override_rule),
};

/* The <sposet> elements of all collections. */
typedef struct {
    int count;
    const mc_element *sets[MAX_ORBITAL_SETS];
} set_list;

static const mc_element *set_named(const set_list *list, const char *name)
{
    for (int i = 0; i < list->count; i++)
        if (strcmp(mc_name_of_set(list->sets[i])->text, name) == 0) return list->sets[i];
    return NULL;
}

static mc_status find_wrapped(const mc_element *rotated, const mc_element **set, mc_error *err)
{
    MC_TRY(mc_require_child(rotated, &mc_orbital_set_rule, set, err));
    if (mc_child_count(rotated, &mc_orbital_set_rule) == 1) return MC_OK;
    return mc_fail_at(err, rotated->origin, "<%s> holds several sets; expected one", rotated->name);
}

static mc_status list_sets(const mc_reader *reader, const mc_element *wavefunction, set_list *list)
{
    MC_EACH_CHILD (collection, wavefunction, &mc_collection_rule)
        for (const mc_element *child = collection->children; child; child = child->next) {
            const mc_element *set = child;
            if (mc_element_is(child, &mc_rotated_set_rule))
                MC_TRY(find_wrapped(child, &set, reader->err));
            if (!mc_element_is(set, &mc_orbital_set_rule)) continue;
            const mc_field *name = mc_name_of_set(set);
            if (!name)
                return mc_fail_at(reader->err, set->origin,
                                  "<sposet> lacks the attribute \"name\"");
            if (set_named(list, name->text))
                return mc_field_refuse(name, "a name that no other <sposet> has", reader->err);
            if (list->count == MAX_ORBITAL_SETS)
                return mc_fail_at(reader->err, set->origin,
                                  "the input has more orbital sets than the limit of %d",
                                  MAX_ORBITAL_SETS);
            list->sets[list->count++] = set;
        }
    return MC_OK;
}

static mc_status find_set(const set_list *list, const mc_field *name, const mc_element **set,
                          mc_error *err)
{
    *set = set_named(list, name->text);
    if (*set) return MC_OK;
    char expected[256] = "the name of an orbital set:";
    for (int i = 0; i < list->count; i++) {
        const size_t used = strlen(expected);
        snprintf(expected + used, sizeof expected - used, " \"%s\"",
                 mc_name_of_set(list->sets[i])->text);
    }
    mc_field_refuse(name, list->count > 0 ? expected : "the name of a <sposet>, but there is none",
                    err);
    return MC_BAD_INPUT;
}

/* Finds the set of a <determinant>, or that of one spin of a <multideterminant>. */
static mc_status find_named_set(const set_list *list, const mc_element *determinant, int spin,
                                const mc_element **set, mc_error *err)
{
    const bool many = mc_element_is(determinant, &mc_multideterminant_rule);
    const char *attribute = !many ? "sposet" : spin == 0 ? "spo_up" : "spo_dn";
    const mc_field *name = mc_get(determinant, attribute);
    if (!name) name = mc_get(determinant, "id");
    if (!name)
        return mc_fail_at(err, determinant->origin, "<%s> lacks the attribute \"%s\"",
                          determinant->name, attribute);
    MC_TRY(find_set(list, name, set, err));
    for (const mc_element *child = determinant->children; child; child = child->next)
        if (child->content.count > 0)
            return mc_fail_at(err, child->origin,
                              "<%s> would have no effect in a <determinant> that names an orbital "
                              "set; expected it in the <sposet>",
                              child->name);
    return MC_OK;
}

/* A determinant's group is the one that it names, by name or number, else the next in order. */
static mc_status find_spin(const mc_element *determinant, const mc_electrons_spec *electrons,
                           int *spin, mc_error *err)
{
    const mc_field *group = mc_get(determinant, "group");
    if (!group) return MC_OK;
    for (int s = 0; s < MC_SPINS && electrons->group_name[s]; s++)
        if (strcmp(group->text, electrons->group_name[s]) == 0 ||
            (group->text[0] == '0' + s && !group->text[1])) {
            *spin = s;
            return MC_OK;
        }
    return mc_field_refuse(group, "the name of a group of electrons", err);
}

static mc_status assign_determinants(const mc_element *slater, const mc_electrons_spec *electrons,
                                     const mc_element *of_spin[MC_SPINS], mc_error *err)
{
    /* An empty first group needs no determinant. */
    int next = electrons->count[0] == 0 && mc_child_count(slater, &determinant_rule) == 1;
    MC_EACH_CHILD (determinant, slater, &determinant_rule) {
        int spin = next++;
        MC_TRY(find_spin(determinant, electrons, &spin, err));
        if (spin >= MC_SPINS || !electrons->group_name[spin] || of_spin[spin])
            return mc_fail_at(err, determinant->origin,
                              "this <determinant> is one too many; expected one for each group of "
                              "electrons");
        of_spin[spin] = determinant;
    }
    for (int spin = 0; spin < MC_SPINS; spin++)
        if (electrons->count[spin] > 0 && !of_spin[spin])
            return mc_fail_at(err, slater->origin,
                              "<%s> lacks a <determinant> for the electrons of group \"%.60s\"",
                              slater->name, electrons->group_name[spin]);
    return MC_OK;
}

/* A twist there would be lost, and the run would sample another state than the one asked for. */
static mc_status check_unused_twist(const mc_element *determinant_set, const mc_element *set,
                                    mc_error *err)
{
    const mc_field *twist = mc_get(determinant_set, "twist");
    const int number = mc_get_int(determinant_set, "twistnum", -1);
    const mc_element *collection = mc_collection_of(set);
    double own[3] = {0};
    mc_read_twist(collection, own);
    mc_read_twist(set, own);
    if (twist) return mc_check_stray_twist(determinant_set, collection, own, err);
    if (number < 0 || number == mc_get_int(collection, "twistnum", 0)) return MC_OK;
    return mc_fail_at(err, determinant_set->origin,
                      "the twistnum of these orbitals is misplaced in <%s>; expected it in <%s>",
                      determinant_set->name, collection->name);
}

static void note_unused_settings(const mc_element *determinant_set)
{
    const mc_field *unused = mc_get_any(
        determinant_set, "href tilematrix twist twistnum meshfactor precision sort cuspCorrection");
    if (unused)
        mc_warn("%s:%ld: %s has no effect here, since the orbitals come from a <sposet_collection>",
                unused->origin.file, unused->origin.line, unused->name);
}

/* The elements that describe each spin's determinant and its orbitals. */
typedef struct {
    const mc_element *slater; /* a <slaterdeterminant> or a <multideterminant> */
    bool named;               /* the sets are <sposet> elements, else the determinants themselves */
    const mc_element *determinants[MC_SPINS], *sets[MC_SPINS];
} fermion_elements;

static mc_status find_slater(const mc_element *wavefunction, const mc_element **slater,
                             mc_error *err)
{
    const mc_element *set = NULL;
    MC_TRY(mc_require_child(wavefunction, &determinant_set_rule, &set, err));
    const mc_element *one = mc_child(set, &slater_rule);
    *slater = mc_child(set, &mc_multideterminant_rule);
    if (!*slater) return mc_require_child(set, &slater_rule, slater, err);
    if (!one) return MC_OK;
    return mc_fail_at(err, (*slater)->origin,
                      "found both <%s> and, on line %ld, <%s>; expected only one", (*slater)->name,
                      one->origin.line, one->name);
}

static mc_status find_elements(const mc_reader *reader, const mc_element *wavefunction,
                               const mc_electrons_spec *electrons, fermion_elements *found)
{
    set_list list = {0};
    *found = (fermion_elements){0};
    MC_TRY(find_slater(wavefunction, &found->slater, reader->err));
    MC_TRY(list_sets(reader, wavefunction, &list));
    const bool many = mc_element_is(found->slater, &mc_multideterminant_rule);
    found->named = list.count > 0;
    if (many)
        found->determinants[0] = found->determinants[1] = found->slater;
    else
        MC_TRY(assign_determinants(found->slater, electrons, found->determinants, reader->err));
    for (int spin = 0; spin < MC_SPINS; spin++) {
        const mc_element *determinant = found->determinants[spin];
        if (!determinant || electrons->count[spin] == 0) continue;
        found->sets[spin] = determinant;
        if (many || found->named)
            MC_TRY(find_named_set(&list, determinant, spin, &found->sets[spin], reader->err));
    }
    return MC_OK;
}

mc_status mc_find_orbital_sets(const mc_reader *reader, const mc_element *wavefunction,
                               const mc_electrons_spec *electrons, const mc_element *sets[MC_SPINS])
{
    fermion_elements found;
    MC_TRY(find_elements(reader, wavefunction, electrons, &found));
    for (int spin = 0; spin < MC_SPINS; spin++) sets[spin] = found.sets[spin];
    return MC_OK;
}

static bool are_twins(const mc_element *const sets[MC_SPINS], const mc_orbital_spec specs[MC_SPINS])
{
    mc_orbital_spec plain[MC_SPINS] = {specs[0], specs[1]};
    for (int spin = 0; spin < MC_SPINS; spin++)
        if (plain[spin].family == MC_LCAO) plain[spin].lcao.cusp.wanted = false;
    return mc_same_orbitals(sets, plain);
}

static mc_status read_determinants(mc_reader *reader, const mc_system_spec *system,
                                   mc_wavefunction_spec *wavefunction)
{
    fermion_elements found;
    MC_TRY(find_elements(reader, reader->wavefunction, &system->electrons, &found));
    const mc_element *slater = found.slater, *const *sets = found.sets;
    if (mc_element_is(slater, &mc_multideterminant_rule)) {
        mc_multideterminant_spec *expansion = NULL;
        MC_TRY(MC_ALLOCATE(reader->arena, expansion, 1, reader->err));
        wavefunction->expansion = expansion;
        MC_TRY(mc_read_multideterminant(reader, slater, &system->electrons, expansion));
    }
    mc_orbital_spec *specs = NULL;
    MC_TRY(MC_ALLOCATE(reader->arena, specs, MC_SPINS, reader->err));
    for (int spin = 0; spin < MC_SPINS; spin++) {
        reader->orbital_sets[spin] = sets[spin];
        if (!sets[spin]) continue;
        const mc_element *determinant = found.determinants[spin];
        const mc_element *collection = found.named ? mc_collection_of(sets[spin]) : slater->parent;
        MC_TRY(mc_read_orbital_set(reader, collection, sets[spin], &system->cell, &specs[spin]));
        if (collection != slater->parent && reader->job->edition != MC_FIRST_EDITION)
            MC_TRY(check_unused_twist(slater->parent, sets[spin], reader->err));
        if (found.named) MC_TRY(mc_check_spin_datasets(determinant, &specs[spin], reader->err));
        wavefunction->determinants[spin] = (mc_determinant_spec){determinant->origin, &specs[spin]};
    }
    if (sets[0] && sets[1] && (sets[0] == sets[1] || mc_same_orbitals(sets, specs)))
        wavefunction->determinants[1].orbitals = &specs[0];
    reader->has_twin_sets = found.named && sets[0] && sets[1] && are_twins(sets, specs);
    if (found.named && !mc_child(slater->parent, &mc_orbital_set_rule) &&
        !mc_child(slater->parent, &mc_rotated_set_rule))
        note_unused_settings(slater->parent);
    wavefunction->origin = slater->origin;
    wavefunction->delay_rank = mc_get_int(slater, "delay_rank", 0);
    return MC_OK;
}

mc_status mc_read_wavefunction_extras(mc_reader *reader, mc_wavefunction_spec *wavefunction)
{
    const mc_element *overrides = mc_child(reader->wavefunction, &mc_override_rule);
    wavefunction->origin = reader->wavefunction->origin;
    if (overrides) MC_TRY(mc_read_overrides(reader, overrides, &wavefunction->overrides));
    return mc_read_site_gaussians(reader, wavefunction);
}

mc_status mc_read_wavefunction(mc_reader *reader, const mc_system_spec *system,
                               mc_wavefunction_spec *wavefunction)
{
    const mc_element *element = reader->wavefunction;
    MC_TRY(mc_read_wavefunction_extras(reader, wavefunction));
    /* Other factors may stand alone, but orbitals without determinants are an oversight. */
    const bool has_factor = mc_child(element, &mc_jastrow_rule) || wavefunction->sites.count > 0;
    if (has_factor && !mc_child(element, &mc_collection_rule)) return MC_OK;
    const mc_element *set = mc_child(element, &determinant_set_rule);
    if (mc_is_electron_gas(set) && !mc_child(set, &slater_rule) &&
        !mc_child(set, &mc_multideterminant_rule))
        MC_TRY(mc_fill_electron_gas(reader, set, &slater_rule, &system->electrons));
    return read_determinants(reader, system, wavefunction);
}
