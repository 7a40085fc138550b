/* <jastrow>: the list of its types, and what they share. */
#include "input/jastrow/types.h"
#include "jastrow/automatic.h"

static const mc_type array_type = {.form = MC_FORM_WORD, .words = "Array"};

const mc_rule mc_jastrow_coefficients_rule = {
    .names = "coefficients",
    .single = true,
    .attributes =
        MC_KEYS({.names = "id", .type = &mc_text_type}, {.names = "type", .type = &array_type},
                {.names = "optimize", .type = &mc_switch_type}),
    .inert_attributes = "size state",
    .content = &mc_reals_type,
};

static const mc_rule counting_rule = {.names = "Counting",
                                      .base = &mc_jastrow_rule,
                                      .missing_feature = "the counting Jastrow factor"};
static const mc_rule table_rule = {.names = "distancetable grid", .opaque = true};

#define LIST_RULE(kind, name) [kind] = &mc_##name##_jastrow.rule,
static const mc_rule *const TYPES[] = {[MC_ONE_BODY] = &mc_one_body_jastrow.rule,
                                       [MC_TWO_BODY] = &mc_two_body_jastrow.rule,
                                       /* These are no kind of term. */
                                       [MC_JASTROW_KINDS] = &mc_automatic_jastrow_rule,
                                       &counting_rule,
                                       NULL,
                                       MC_EACH_FURTHER_TERM(LIST_RULE)};

const mc_rule mc_jastrow_rule = {
    .names = "jastrow",
    .selectors = "type",
    .variants = TYPES,
    .attributes = MC_KEYS({.names = "name", .type = &mc_text_type},
                          {.names = "source", .type = &mc_text_type},
                          {.names = "optimize", .type = &mc_switch_type}),
    .inert_attributes = "print gpu transform",
    .children = MC_RULES(&table_rule),
};

const mc_jastrow_type *mc_jastrow_type_of(mc_jastrow_kind kind)
{
    return (const mc_jastrow_type *)TYPES[kind];
}

mc_optional mc_get_optional(const mc_element *element, const char *name)
{
    return (mc_optional){mc_get(element, name) != NULL, mc_get_real(element, name, 0)};
}

mc_status mc_read_jastrow_source(const mc_reader *reader, const mc_element *jastrow,
                                 mc_jastrow_spec *term)
{
    term->source = reader->ion_name;
    return mc_check_names_ions(reader, jastrow, "source");
}

mc_status mc_read_jastrow_label(const mc_reader *reader, const mc_element *element,
                                const mc_element *correlation, const mc_jastrow_spec *term,
                                mc_jastrow_label *label)
{
    char place[128];
    snprintf(place, sizeof place, "%.100s_%d%s", term->name, term->correlation_count,
             mc_get_text(element, "name", ""));
    label->optimised = element && mc_get_switch(element, "optimize", true) &&
                       mc_get_switch(correlation->parent, "optimize", true);
    return mc_arena_copy_text(reader->arena, mc_get_text(element, "id", place), &label->id,
                              reader->err);
}

static mc_status add_correlation(const mc_reader *reader, const mc_element *element,
                                 mc_jastrow_spec *term)
{
    const mc_element *coefficients = mc_child(element, &mc_jastrow_coefficients_rule);
    mc_correlation_spec *correlation = &term->correlations[term->correlation_count];
    *correlation = (mc_correlation_spec){
        .origin = element->origin,
        .cutoff = mc_get_optional(element, "rcut"),
        .coefficients_origin = coefficients ? coefficients->origin : element->origin,
        .coefficient_count = coefficients ? (int)coefficients->content.count : 0,
        .coefficients = coefficients ? coefficients->content.numbers : NULL,
    };
    MC_TRY(mc_read_jastrow_label(reader, coefficients, element, term, &correlation->label));
    MC_TRY(mc_jastrow_type_of(term->kind)->read_correlation(reader, element, term, correlation));
    term->correlation_count++;
    return MC_OK;
}

static mc_status read_term(const mc_reader *reader, const mc_element *element,
                           mc_jastrow_spec *term)
{
    mc_jastrow_kind kind = 0;
    while (element->rule != TYPES[kind]) kind++;
    const mc_jastrow_type *type = mc_jastrow_type_of(kind);
    const mc_rule *rule = type->rule.children[0];
    *term = (mc_jastrow_spec){.origin = element->origin,
                              .name = mc_get_text(element, "name", type->default_name),
                              .kind = kind};
    MC_TRY(type->read_term(reader, element, term));
    MC_TRY(
        MC_ALLOCATE(reader->arena, term->correlations, mc_child_count(element, rule), reader->err));
    MC_EACH_CHILD (correlation, element, rule) MC_TRY(add_correlation(reader, correlation, term));
    return MC_OK;
}

mc_status mc_read_jastrows(mc_reader *reader, mc_model_spec *model)
{
    mc_wavefunction_spec *psi = &model->wavefunction;
    const int most =
        2 * mc_child_count(reader->wavefunction, &mc_jastrow_rule) + MC_MAX_AUTOMATIC_TERMS;
    MC_TRY(MC_ALLOCATE(reader->arena, psi->jastrows, most, reader->err));
    MC_EACH_CHILD (element, reader->wavefunction, &mc_jastrow_rule)
        if (mc_is_rpa_jastrow(element))
            MC_TRY(mc_read_rpa_jastrow(reader, element, model));
        else if (!mc_element_is(element, &mc_automatic_jastrow_rule))
            MC_TRY(read_term(reader, element, &psi->jastrows[psi->jastrow_count++]));
    return mc_read_automatic_jastrow(reader, model);
}
