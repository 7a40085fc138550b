#include "input/backflow.h"

#include "backflow/automatic.h"
#include "base/log.h"
#include "hamiltonian/core_table.h"
#include "input/jastrow/types.h"
#include "input/xml/text.h"

#include <string.h>

static const char *const KIND_NAMES[MC_BACKFLOW_KINDS] = {"e-e", "e-I", "e-e-I"};

static const mc_type size_type = {
    .form = MC_FORM_NUMBER, .whole = true, .least = 1, .most = MC_MAX_JASTROW_SIZE};
static const mc_type ion_size_type = {
    .form = MC_FORM_NUMBER, .whole = true, .least = 1, .most = MC_TRIPLE_ION_FUNCTIONS};
static const mc_type pair_size_type = {
    .form = MC_FORM_NUMBER, .whole = true, .least = 1, .most = MC_TRIPLE_PAIR_FUNCTIONS};
static const mc_type length_type = {.form = MC_FORM_NUMBER, .least = 1e-3, .most = 1e6};
static const mc_type spline_type = {.form = MC_FORM_WORD, .words = "bspline"};
static const mc_type rational_type = {.form = MC_FORM_WORD, .words = "rational"};
static const mc_type automatic_type = {.form = MC_FORM_WORD, .words = "auto"};
static const mc_type terms_type = {
    .form = MC_FORM_LIST, .whole = true, .least = 1, .most = 3, .expected = "some of 1 2 3"};
static const mc_type by_species_type = {
    .form = MC_FORM_WORD,
    .words = "no|false",
    .missing_words = "yes true",
    .missing_feature = "electron-ion backflow for single ions or single spins"};

static const mc_rule spline_rule = {
    .names = "correlation",
    .attributes = MC_KEYS({.names = "size", .type = &size_type, .required = true},
                          {.names = "rcut|cutoff", .type = &length_type},
                          {.names = "cusp", .type = &mc_real_type}),
    .inert_attributes = "type init",
    .children = MC_RULES(&mc_jastrow_coefficients_rule),
};

static const mc_rule eta_rule = {
    .names = "correlation",
    .base = &spline_rule,
    .attributes = MC_KEYS({.names = "speciesA", .type = &mc_text_type},
                          {.names = "speciesB", .type = &mc_text_type}),
};

static const mc_rule mu_rule = {
    .names = "correlation",
    .base = &spline_rule,
    .attributes =
        MC_KEYS({.names = "elementType|speciesA", .type = &mc_text_type, .required = true}),
};

static const mc_rule triples_rule = {
    .names = "correlation",
    .attributes =
        MC_KEYS({.names = "elementType|speciesA", .type = &mc_text_type, .required = true},
                {.names = "isize", .type = &ion_size_type, .required = true},
                {.names = "esize", .type = &pair_size_type, .required = true},
                {.names = "width", .type = &length_type, .required = true},
                {.names = "rcut|cutoff", .type = &length_type}),
    .children = MC_RULES(&mc_jastrow_coefficients_rule),
};

static const mc_rule transformation_rule;

static const mc_rule kind_rules[MC_BACKFLOW_KINDS] = {
    {.names = "e-e",
     .base = &transformation_rule,
     .attributes = MC_KEYS({.names = "function", .type = &spline_type}),
     .children = MC_RULES(&eta_rule)},
    {.names = "e-I",
     .base = &transformation_rule,
     .attributes = MC_KEYS({.names = "function", .type = &spline_type},
                           {.names = "unique", .type = &by_species_type},
                           {.names = "spin", .type = &by_species_type}),
     .children = MC_RULES(&mu_rule)},
    {.names = "e-e-I",
     .base = &transformation_rule,
     .attributes = MC_KEYS({.names = "function", .type = &rational_type}),
     .children = MC_RULES(&triples_rule)}};

static const mc_rule rpa_rule = {
    .names = "rpa", .base = &transformation_rule, .missing_feature = "RPA backflow"};

static const mc_rule transformation_rule = {
    .names = "transformation|transf",
    .selectors = "type",
    .variants = MC_RULES(&kind_rules[0], &kind_rules[1], &kind_rules[2], &rpa_rule),
    .attributes = MC_KEYS({.names = "name", .type = &mc_text_type},
                          {.names = "source", .type = &mc_text_type}),
};

static const mc_rule damping_rule = {
    .names = "damping",
    .attributes = MC_KEYS({.names = "elementType", .type = &mc_text_type, .required = true},
                          {.names = "rcut", .type = &length_type, .required = true}),
};

const mc_rule mc_backflow_rule = {
    .names = "backflow",
    .single = true,
    .attributes = MC_KEYS(
        {.names = "type", .type = &automatic_type}, {.names = "terms", .type = &terms_type},
        {.names = "rcut", .type = &length_type}, {.names = "optimize", .type = &mc_switch_type}),
    .children = MC_RULES(&transformation_rule, &damping_rule),
};

const mc_element *mc_find_backflow(const mc_element *wavefunction)
{
    const mc_element *found = mc_child(wavefunction, &mc_backflow_rule);
    for (const mc_element *set = wavefunction->children; set && !found; set = set->next)
        found = mc_child(set, &mc_backflow_rule);
    return found;
}

static mc_status add_function(const mc_reader *reader, const mc_element *element,
                              mc_backflow_kind kind, mc_backflow_spec *spec)
{
    const mc_element *numbers = mc_child(element, &mc_jastrow_coefficients_rule);
    mc_backflow_function_spec *f = &spec->functions[spec->function_count];
    *f = (mc_backflow_function_spec){
        .kind = kind,
        .width = mc_get_real(element, "width", 0),
        .given = {.origin = element->origin,
                  .species_a = mc_get_text(element, "speciesA", NULL),
                  .species_b = mc_get_text(element, "speciesB", NULL),
                  .cusp = mc_get_optional(element, "cusp"),
                  .ion_power = mc_get_int(element, "isize", 0),
                  .electron_power = mc_get_int(element, "esize", 0),
                  .size = mc_get_int(element, "size", 0),
                  .cutoff = mc_get_optional(element, "rcut"),
                  .coefficients_origin = numbers ? numbers->origin : element->origin,
                  .coefficient_count = numbers ? (int)numbers->content.count : 0,
                  .coefficients = numbers ? numbers->content.numbers : NULL}};
    const mc_jastrow_spec place = {.name = spec->names[kind],
                                   .correlation_count = spec->function_count++};
    MC_TRY(mc_read_jastrow_label(reader, numbers, element, &place, &f->given.label));
    f->given.label.optimised &= mc_get_switch(element->parent->parent, "optimize", true);
    return MC_OK;
}

static mc_status read_transformations(const mc_reader *reader, const mc_element *backflow,
                                      mc_backflow_spec *spec)
{
    int most = 0;
    MC_EACH_CHILD (element, backflow, &transformation_rule)
        most += mc_child_count(element, element->rule->children[0]);
    if (most == 0)
        return mc_fail_at(reader->err, backflow->origin,
                          "<backflow> has no function; expected a <transformation> with a "
                          "<correlation>, or type=\"auto\"");
    const mc_field *stray = mc_get_any(backflow, "terms rcut");
    if (stray) return mc_field_refuse(stray, "it only with type=\"auto\"", reader->err);
    MC_TRY(MC_ALLOCATE(reader->arena, spec->functions, most, reader->err));
    MC_EACH_CHILD (element, backflow, &transformation_rule) {
        const mc_backflow_kind kind = (mc_backflow_kind)(element->rule - kind_rules);
        if (spec->names[kind])
            return mc_fail_at(reader->err, element->origin,
                              "found a second <%s> of type %s; expected all its functions in one",
                              element->name, KIND_NAMES[kind]);
        spec->names[kind] = mc_get_text(element, "name", "bf0");
        if (kind != MC_BACKFLOW_ETA) MC_TRY(mc_check_names_ions(reader, element, "source"));
        MC_EACH_CHILD (function, element, element->rule->children[0])
            MC_TRY(add_function(reader, function, kind, spec));
    }
    return MC_OK;
}

/* One that is written takes the place of the automatic one. */
static mc_status read_dampings(const mc_reader *reader, const mc_element *backflow,
                               mc_backflow_spec *spec)
{
    const mc_damping_spec *chosen = spec->dampings, *const end = chosen
                                                                     ? chosen + spec->damping_count
                                                                     : NULL;
    const int written = mc_child_count(backflow, &damping_rule);
    MC_TRY(MC_ALLOCATE(reader->arena, spec->dampings, spec->damping_count + written, reader->err));
    spec->damping_count = 0;
    MC_EACH_CHILD (element, backflow, &damping_rule)
        spec->dampings[spec->damping_count++] =
            (mc_damping_spec){element->origin, mc_get_text(element, "elementType", ""),
                              mc_get_real(element, "rcut", 0)};
    for (; chosen != end; chosen++) {
        bool replaced = false;
        for (int k = 0; k < written; k++)
            replaced |= strcmp(spec->dampings[k].species, chosen->species) == 0;
        if (!replaced) spec->dampings[spec->damping_count++] = *chosen;
    }
    return MC_OK;
}

static bool is_bare(const mc_model_spec *model, const mc_species_spec *species)
{
    const mc_pseudo_term_spec *pseudo = &model->hamiltonian.pseudo;
    for (int k = 0; k < pseudo->entry_count; k++)
        if (strcmp(pseudo->entries[k].species, species->name) == 0 &&
            !mc_table_is_bare(&pseudo->entries[k]))
            return false;
    return species->charge > 0;
}

static void warn_of_lost_cusps(const mc_model_spec *model, const mc_backflow_spec *spec)
{
    const mc_ions_spec *ions = &model->system.ions;
    for (const mc_species_spec *s = ions->species; s < ions->species + ions->species_count; s++) {
        bool kept = !is_bare(model, s);
        for (int k = 0; k < spec->damping_count; k++)
            kept |= strcmp(spec->dampings[k].species, s->name) == 0;
        if (!kept)
            mc_warn("%s:%ld: as in QMCPACK, this backflow moves the orbitals' cusps off the bare "
                    "nuclei of %.60s, which "
                    "raises the variance; a <damping> keeps them",
                    spec->origin.file, spec->origin.line, s->name);
    }
}

/* `element` may be NULL. */
static mc_status choose(const mc_reader *reader, const mc_element *element,
                        const mc_model_spec *model, mc_backflow_spec *spec)
{
    static const mc_backflow_kind by_bodies[] = {MC_BACKFLOW_MU, MC_BACKFLOW_ETA,
                                                 MC_BACKFLOW_TRIPLES};
    const mc_element *written = mc_child(element, &transformation_rule);
    if (written)
        return mc_fail_at(
            reader->err, written->origin,
            "found <%s> in an automatic <backflow>; expected it or type=\"auto\", not both",
            written->name);
    const mc_ions_spec *ions = &model->system.ions;
    bool *bare = NULL;
    MC_TRY(MC_ALLOCATE(reader->arena, bare, ions->species_count, reader->err));
    for (int s = 0; s < ions->species_count; s++) bare[s] = is_bare(model, &ions->species[s]);
    mc_backflow_request request = {.optimised = mc_get_switch(element, "optimize", true),
                                   .cutoff = mc_get_optional(element, "rcut"),
                                   .system = &model->system,
                                   .is_bare = bare};
    const mc_field *terms = mc_get(element, "terms");
    for (long k = 0; k < (terms ? terms->count : 3); k++)
        request.wanted[by_bodies[terms ? (int)terms->numbers[k] - 1 : k]] = true;
    MC_TRY(mc_backflow_choose(&request, reader->arena, spec, reader->err));
    if (spec->function_count > 0) return MC_OK;
    return mc_fail_at(
        reader->err, spec->origin,
        "this backflow would have no particles to act on; expected other terms, or none");
}

static bool is_automatic_name(const char *name)
{
    const size_t length = strlen(MC_AUTOMATIC_BACKFLOW_ID);
    return strncmp(name, MC_AUTOMATIC_BACKFLOW_ID, length) == 0 && name[length] >= '1' &&
           name[length] <= '3' && name[length + 1] == '_';
}

/* What asks for the automatic form without an element; or NULL. */
static const mc_origin *find_request(const mc_job *job, const mc_named_values *stored)
{
    for (int k = 0; k < job->section_count; k++)
        if (job->sections[k].optimiser.vary & MC_VARY_BACKFLOW)
            return &job->sections[k].optimiser.subset_origin;
    for (int k = 0; k < stored->count; k++)
        if (is_automatic_name(stored->names[k])) return &stored->origin;
    return NULL;
}

mc_status mc_read_backflow(const mc_reader *reader, mc_model_spec *model)
{
    const mc_element *element = mc_find_backflow(reader->wavefunction);
    const mc_origin *origin =
        element ? &element->origin : find_request(reader->job, &model->wavefunction.overrides);
    if (!origin) return MC_OK;
    mc_backflow_spec *spec = NULL;
    MC_TRY(MC_ALLOCATE(reader->arena, spec, 1, reader->err));
    *spec = (mc_backflow_spec){.origin = *origin, .source = reader->ion_name};
    model->wavefunction.backflow = spec;
    MC_TRY(element && !mc_get(element, "type") ? read_transformations(reader, element, spec)
                                               : choose(reader, element, model, spec));
    MC_TRY(read_dampings(reader, element, spec));
    warn_of_lost_cusps(model, spec);
    return MC_OK;
}

static void print_function(FILE *xml, const mc_backflow_function_spec *f, const double *values)
{
    const mc_correlation_spec *given = &f->given;
    fputs("\n      <correlation", xml);
    mc_print_attribute(xml, f->kind == MC_BACKFLOW_ETA ? "speciesA" : "elementType",
                       given->species_a);
    mc_print_attribute(xml, "speciesB", given->species_b);
    if (f->kind == MC_BACKFLOW_TRIPLES) {
        fprintf(xml, " isize=\"%d\" esize=\"%d\"", given->ion_power, given->electron_power);
        mc_print_number_attribute(xml, "width", f->width);
    } else {
        fprintf(xml, " size=\"%d\"", given->size);
    }
    mc_print_optional(xml, "rcut", given->cutoff);
    fputc('>', xml);
    mc_print_jastrow_coefficients(xml, given->label, mc_backflow_function_size(f), values);
    fputs("\n      </correlation>", xml);
}

void mc_print_backflow(FILE *xml, const mc_parameters *parameters)
{
    const mc_backflow_setup *setup = parameters->backflow;
    if (!setup) return;
    const mc_backflow_spec *spec = setup->spec;
    fputs("\n      <backflow>", xml);
    for (mc_backflow_kind kind = 0; kind < MC_BACKFLOW_KINDS; kind++) {
        bool is_open = false;
        for (int k = 0; k < spec->function_count; k++) {
            if (spec->functions[k].kind != kind) continue;
            if (!is_open) {
                fputs("\n      <transformation", xml);
                mc_print_attribute(xml, "name", spec->names[kind]);
                mc_print_attribute(xml, "type", KIND_NAMES[kind]);
                mc_print_attribute(xml, "function",
                                   kind == MC_BACKFLOW_TRIPLES ? "rational" : "Bspline");
                mc_print_attribute(xml, "source", kind == MC_BACKFLOW_ETA ? NULL : spec->source);
                fputc('>', xml);
            }
            is_open = true;
            print_function(xml, &spec->functions[k],
                           parameters->values + setup->functions[k].first);
        }
        if (is_open) fputs("\n      </transformation>", xml);
    }
    for (int k = 0; k < spec->damping_count; k++) {
        fputs("\n      <damping", xml);
        mc_print_attribute(xml, "elementType", spec->dampings[k].species);
        mc_print_number_attribute(xml, "rcut", spec->dampings[k].radius);
        fputs("/>", xml);
    }
    fputs("\n      </backflow>", xml);
}
