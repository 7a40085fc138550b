/* <multideterminant>, and the determinants or CSFs that its <detlist> holds. */
#include "input/orbitals/multideterminant.h"

#include "base/path.h"

#include "base/log.h"

#include <stdio.h>
#include <string.h>

enum { DETERMINANTS, CSFS };
static const mc_type list_type = {.form = MC_FORM_WORD, .words = "DETS|Determinants CSF"};
enum { BY_ORIGINAL, BY_COEFFICIENT, BY_LEVEL };
static const mc_type criterion_type = {.form = MC_FORM_WORD, .words = "qchem_coeff coeff exctLvl"};
static const mc_type core_type = {
    .form = MC_FORM_NUMBER, .whole = true, .most = MC_MAX_MULTIDETERMINANT_ORBITALS};

static const mc_rule coefficient_rule = {
    .names = "det",
    .attributes = MC_KEYS({.names = "id", .type = &mc_text_type},
                          {.names = "coeff|coeff_real", .type = &mc_real_type, .required = true},
                          {.names = "coeff_imag", .type = &mc_real_type}),
};

static const mc_rule term_rule = {
    .names = "det",
    .base = &coefficient_rule,
    .attributes = MC_KEYS({.names = "alpha|occ0", .type = &mc_text_type},
                          {.names = "beta|occ1", .type = &mc_text_type}),
};

static const mc_rule ci_rule = {
    .names = "ci|configuration",
    .base = &term_rule,
    .inert_attributes = "qchem_coeff qc_coeff exctLvl occ",
};

static const mc_rule csf_rule = {
    .names = "csf",
    .base = &coefficient_rule,
    .attributes = MC_KEYS({.names = "qchem_coeff", .type = &mc_real_type},
                          {.names = "exctLvl", .type = &mc_real_type}),
    .inert_attributes = "occ",
    .children = MC_RULES(&term_rule),
};

static const mc_rule list_rule = {
    .names = "detlist",
    .single = true,
    .attributes = MC_KEYS(
        {.names = "type", .type = &list_type}, {.names = "size", .type = &mc_count_type},
        {.names = "nca|nc0", .type = &core_type}, {.names = "ncb|nc1", .type = &core_type},
        {.names = "nea|ne0", .type = &core_type}, {.names = "neb|ne1", .type = &core_type},
        {.names = "cutoff", .type = &mc_non_negative_type},
        {.names = "zero_cutoff|zerocutoff", .type = &mc_non_negative_type},
        {.names = "sortby", .type = &criterion_type}, {.names = "href", .type = &mc_text_type},
        {.names = "opt_coeffs", .type = &mc_text_type},
        {.names = "ext_level", .type = &mc_count_or_zero_type}),
    .inert_attributes = "nstates",
    .children = MC_RULES(&ci_rule, &csf_rule),
};

const mc_rule mc_multideterminant_rule = {
    .names = "multideterminant",
    .single = true,
    .attributes = MC_KEYS({.names = "spo_up|spo_0", .type = &mc_text_type},
                          {.names = "spo_dn|spo_1", .type = &mc_text_type},
                          {.names = "optimize", .type = &mc_switch_type},
                          {.names = "reset_coeff", .type = &mc_switch_type}),
    .inert_attributes = "algorithm Fast spo_2", /* a third group is refused among the particles */
    .children = MC_RULES(&list_rule),
};

static const char *const string_names[MC_SPINS] = {"alpha", "beta"};
static const char *const core_names[MC_SPINS] = {"nca", "ncb"};
static const char *const active_names[MC_SPINS] = {"nea", "neb"};

mc_status mc_multideterminant_reserve(mc_reader *reader, int entries, int terms, long orbitals,
                                      mc_multideterminant_spec *expansion)
{
    if (orbitals > MC_MAX_MULTIDETERMINANT_ORBITALS)
        return mc_fail_at(reader->err, expansion->origin,
                          "the expansion's strings cover %ld orbitals; the limit is %d", orbitals,
                          MC_MAX_MULTIDETERMINANT_ORBITALS);
    expansion->words = (int)((orbitals + 63) / 64);
    MC_TRY(MC_ALLOCATE(reader->arena, expansion->entries, entries, reader->err));
    for (int spin = 0; spin < MC_SPINS; spin++)
        MC_TRY(MC_ALLOCATE(reader->arena, expansion->occupations[spin],
                           (size_t)terms * (size_t)expansion->words, reader->err));
    return MC_ALLOCATE(reader->arena, expansion->weights, terms, reader->err);
}

mc_status mc_multideterminant_add_entry(mc_reader *reader, mc_multideterminant_entry entry,
                                        const char *prefix, int place,
                                        mc_multideterminant_spec *expansion)
{
    if (!entry.name) {
        char name[32];
        snprintf(name, sizeof name, "%s_%d", prefix, place);
        MC_TRY(mc_arena_copy_text(reader->arena, name, &entry.name, reader->err));
    }
    entry.first = expansion->term_count;
    expansion->entries[expansion->entry_count++] = entry;
    return MC_OK;
}

/* Appends a term to the last entry, and points `strings` at its empty occupations. */
static void add_term(mc_multideterminant_spec *expansion, double weight,
                     uint64_t *strings[MC_SPINS])
{
    for (int spin = 0; spin < MC_SPINS; spin++)
        strings[spin] = mc_occupation_of(expansion, spin, expansion->term_count);
    expansion->weights[expansion->term_count++] = weight;
    expansion->entries[expansion->entry_count - 1].count++;
}

void mc_multideterminant_copy_term(mc_multideterminant_spec *expansion, double weight,
                                   uint64_t *const from[MC_SPINS], int row)
{
    const size_t words = (size_t)expansion->words;
    uint64_t *strings[MC_SPINS];
    add_term(expansion, weight, strings);
    for (int spin = 0; spin < MC_SPINS; spin++)
        memcpy(strings[spin], from[spin] + (size_t)row * words, words * sizeof(uint64_t));
}

typedef struct {
    mc_reader *reader;
    const mc_element *element;
    const mc_electrons_spec *electrons;
    bool csfs;
    int core[MC_SPINS]; /* filled orbitals that precede each string */
    /* A look-up walks an element's children, so the list's own settings are fetched only once. */
    int criterion;
    double cutoff, zero_cutoff;
    mc_multideterminant_spec *expansion;
} xml_list;

static mc_status read_string(const xml_list *list, const mc_element *term, int spin,
                             uint64_t *string)
{
    mc_error *err = list->reader->err;
    const mc_field *field = mc_get(term, string_names[spin]);
    const int core = list->core[spin], electrons = list->electrons->count[spin];
    if (!field && electrons > core)
        return mc_fail_at(err, term->origin, "<%s> lacks the attribute \"%s\"", term->name,
                          string_names[spin]);
    const char *text = field ? field->text : "";
    if (text[strspn(text, "01")]) return mc_field_refuse(field, "a 0 or a 1 for each orbital", err);
    for (int j = 0; j < core || text[j - core]; j++)
        if (j < core || text[j - core] == '1') string[j / 64] |= (uint64_t)1 << j % 64;
    const int found = mc_count_occupied(string, list->expansion->words);
    if (found == electrons) return MC_OK;
    return mc_fail_at(err, field ? field->origin : term->origin,
                      "%s occupies %d orbitals; expected %d, one for each electron of its group%s",
                      field ? field->name : string_names[spin], found - core, electrons - core,
                      core > 0 ? " outside the core" : "");
}

static mc_status read_term(const xml_list *list, const mc_element *term, double weight)
{
    uint64_t *strings[MC_SPINS];
    add_term(list->expansion, weight, strings);
    for (int spin = 0; spin < MC_SPINS; spin++)
        MC_TRY(read_string(list, term, spin, strings[spin]));
    return MC_OK;
}

static mc_status read_csf_terms(const xml_list *list, const mc_element *csf)
{
    const mc_element *first = NULL;
    MC_TRY(mc_require_child(csf, &term_rule, &first, list->reader->err));
    MC_EACH_CHILD (term, csf, &term_rule) {
        const mc_field *imaginary = mc_get(term, "coeff_imag");
        if (imaginary && imaginary->number != 0)
            return mc_field_refuse(imaginary, "0, since a CSF is a real sum of determinants",
                                   list->reader->err);
        MC_TRY(read_term(list, term, mc_get_real(term, "coeff", 0)));
    }
    return MC_OK;
}

/* A CSF is judged by the coefficient that its program gave it, which optimising leaves alone. */
static mc_status read_entry(const xml_list *list, const mc_element *element, int place)
{
    mc_multideterminant_entry entry = {.origin = element->origin,
                                       .name = mc_get_text(element, "id", NULL),
                                       .coefficient = mc_get_real(element, "coeff", 0),
                                       .imaginary = mc_get_real(element, "coeff_imag", 0)};
    const double size = hypot(entry.coefficient, entry.imaginary),
                 given = mc_get_real(element, "qchem_coeff", 0),
                 original = fabs(given != 0 ? given : entry.coefficient);
    if (list->criterion == BY_LEVEL
            ? mc_get_real(element, "exctLvl", 0) > list->cutoff
            : (list->criterion == BY_ORIGINAL ? original : size) < list->cutoff) {
        list->expansion->dropped++;
        return MC_OK;
    }
    if (list->csfs && original < list->zero_cutoff) entry.coefficient = entry.imaginary = 0;
    MC_TRY(mc_multideterminant_add_entry(list->reader, entry, list->csfs ? "CSFcoeff" : "CIcoeff",
                                         place, list->expansion));
    return list->csfs ? read_csf_terms(list, element) : read_term(list, element, 1);
}

static long orbitals_covered(const xml_list *list, const mc_element *term, long so_far)
{
    for (int spin = 0; spin < MC_SPINS; spin++) {
        const long end = list->core[spin] + (long)strlen(mc_get_text(term, string_names[spin], ""));
        if (end > so_far) so_far = end;
    }
    return so_far;
}

static mc_status check_size(const xml_list *list, int entries)
{
    const mc_field *size = mc_get(list->element, "size");
    if (!size || size->number == entries) return MC_OK;
    if (list->csfs)
        return mc_fail_at(list->reader->err, size->origin, "size is %s, but the list has %d CSFs",
                          size->text, entries);
    mc_warn("%s:%ld: size is %s, but the list has %d determinants, and all of them count",
            size->origin.file, size->origin.line, size->text, entries);
    return MC_OK;
}

static mc_status measure_list(const xml_list *list)
{
    const mc_rule *rule = list->csfs ? &csf_rule : &ci_rule;
    const mc_element *first = NULL,
                     *stray = mc_child(list->element, list->csfs ? &ci_rule : &csf_rule);
    if (stray)
        return mc_fail_at(list->reader->err, stray->origin,
                          "found <%s> in a list of type %s; expected type=\"%s\" on the <detlist>",
                          stray->name, list->csfs ? "CSF" : "DETS", list->csfs ? "DETS" : "CSF");
    MC_TRY(mc_require_child(list->element, rule, &first, list->reader->err));
    int entries = 0, terms = 0;
    long orbitals = 0;
    MC_EACH_CHILD (entry, list->element, rule) {
        entries++;
        terms += list->csfs ? mc_child_count(entry, &term_rule) : 1;
        orbitals = orbitals_covered(list, entry, orbitals);
        MC_EACH_CHILD (term, entry, &term_rule) orbitals = orbitals_covered(list, term, orbitals);
    }
    MC_TRY(check_size(list, entries));
    return mc_multideterminant_reserve(list->reader, entries, terms, orbitals, list->expansion);
}

/* Only the strings of CSFs leave out the core. */
static mc_status read_cores(xml_list *list)
{
    for (int spin = 0; spin < MC_SPINS; spin++) {
        const int core = mc_get_int(list->element, core_names[spin], 0),
                  active = mc_get_int(list->element, active_names[spin], 0),
                  electrons = list->electrons->count[spin];
        if (core > electrons || (active > 0 && core + active != electrons))
            return mc_fail_at(list->reader->err, list->element->origin,
                              "%s is %d and %s is %d; expected them to add up to the %d electrons "
                              "of their group",
                              core_names[spin], core, active_names[spin], active, electrons);
        list->core[spin] = list->csfs ? core : 0;
    }
    return MC_OK;
}

static mc_status read_xml_list(xml_list *list)
{
    const mc_field *stray = mc_get(list->element, "opt_coeffs");
    if (!stray && mc_get_int(list->element, "ext_level", 0) > 0)
        stray = mc_get(list->element, "ext_level");
    if (stray)
        return mc_fail_at(list->reader->err, stray->origin,
                          "%s would have no effect; expected it only with an href", stray->name);
    list->criterion =
        list->csfs ? mc_get_word(list->element, "sortby", BY_ORIGINAL) : BY_COEFFICIENT;
    list->cutoff = mc_get_real(list->element, "cutoff", 0);
    list->zero_cutoff = mc_get_real(list->element, "zero_cutoff", 0);
    MC_TRY(read_cores(list));
    MC_TRY(measure_list(list));
    int place = 0;
    MC_EACH_CHILD (entry, list->element, &coefficient_rule)
        MC_TRY(read_entry(list, entry, place++));
    return MC_OK;
}

static mc_status copy_entry(mc_reader *reader, const mc_multideterminant_spec *from,
                            mc_multideterminant_entry entry, mc_multideterminant_spec *to)
{
    const int first = entry.first, end = first + entry.count;
    entry.count = 0;
    MC_TRY(mc_multideterminant_add_entry(reader, entry, NULL, 0, to));
    for (int k = first; k < end; k++)
        mc_multideterminant_copy_term(to, from->weights[k], from->occupations, k);
    return MC_OK;
}

mc_status mc_separate_imaginary_parts(mc_reader *reader, mc_multideterminant_spec *expansion)
{
    const mc_multideterminant_spec listed = *expansion;
    for (int e = 0; e < listed.entry_count; e++)
        expansion->is_complex |= listed.entries[e].imaginary != 0;
    if (!expansion->is_complex) return MC_OK;
    expansion->entry_count = expansion->term_count = 0;
    MC_TRY(mc_multideterminant_reserve(reader, 2 * listed.entry_count, 2 * listed.term_count,
                                       64L * listed.words, expansion));
    for (int e = 0; e < listed.entry_count; e++)
        MC_TRY(copy_entry(reader, &listed, listed.entries[e], expansion));
    for (int e = 0; e < listed.entry_count; e++) {
        mc_multideterminant_entry entry = listed.entries[e];
        entry.coefficient = entry.imaginary;
        MC_TRY(mc_arena_copy_text(reader->arena, mc_path_of("%s_imag", entry.name).text,
                                  &entry.name, reader->err));
        MC_TRY(copy_entry(reader, &listed, entry, expansion));
    }
    return MC_OK;
}

mc_status mc_read_multideterminant(mc_reader *reader, const mc_element *element,
                                   const mc_electrons_spec *electrons,
                                   mc_multideterminant_spec *expansion)
{
    const mc_element *list = NULL;
    MC_TRY(mc_require_child(element, &list_rule, &list, reader->err));
    const bool csfs = mc_get_word(list, "type", DETERMINANTS) == CSFS;
    expansion->origin = list->origin;
    if (!mc_get(element, "optimize") && mc_section_that_varies(reader->job, MC_VARY_DETERMINANTS))
        MC_TRY(mc_element_add_attribute(element, "optimize", "yes", reader->arena, reader->err));
    expansion->optimised = mc_get_switch(element, "optimize", false);
    if (!mc_get(list, "href"))
        MC_TRY(read_xml_list(&(xml_list){reader, list, electrons, csfs, .expansion = expansion}));
    else if (csfs || list->children)
        return mc_fail_at(reader->err, list->origin,
                          "a <detlist> with an href takes determinants from that file; expected "
                          "type=\"DETS\" and no elements in it");
    else
        MC_TRY(mc_read_multideterminant_file(reader, list, electrons, expansion));
    MC_TRY(mc_separate_imaginary_parts(reader, expansion));
    const bool reset = mc_get_switch(element, "reset_coeff", false);
    for (int e = 0; reset && e < expansion->entry_count; e++)
        if (mc_entry_is_optimised(expansion, e)) expansion->entries[e].coefficient = 0;
    return MC_OK;
}
