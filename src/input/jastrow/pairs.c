/* <jastrow type="One-Body"> and <jastrow type="Two-Body">: B-spline and Pade functions. */
#include "base/log.h"
#include "input/jastrow/types.h"
#include "input/xml/text.h"

#include <string.h>

/* In the order of mc_jastrow_function, and from MC_RPA_WORD on those that stand for two terms. */
static const mc_type function_type = {
    .form = MC_FORM_WORD,
    .words = "bspline pade pade2 rpa yukawa",
    .missing_words = "user shortrangecusp",
    .missing_feature = "Jastrow functions other than bspline, pade, pade2, rpa and yukawa"};
static const char *const FUNCTION_NAMES[] = {"Bspline", "pade", "pade2"};
static const mc_type start_type = {.form = MC_FORM_WORD, .words = "no rpa"};
static const mc_type size_type = {
    .form = MC_FORM_NUMBER, .whole = true, .least = 1, .most = MC_MAX_JASTROW_SIZE};
static const mc_type variable_type = {.form = MC_FORM_WORD, .words = "A B C"};

static const mc_rule variable_rule = {
    .names = "var",
    .attributes = MC_KEYS({.names = "name", .type = &variable_type, .required = true},
                          {.names = "id", .type = &mc_text_type},
                          {.names = "optimize", .type = &mc_switch_type}),
    .content = &mc_real_type,
};

static const mc_rule correlation_rule = {
    .names = "correlation",
    .attributes =
        MC_KEYS({.names = "speciesB", .type = &mc_text_type}, {.names = "size", .type = &size_type},
                {.names = "rcut|cutoff", .type = &mc_positive_type},
                {.names = "cusp", .type = &mc_real_type}),
    .inert_attributes = "type init spinDependent",
    .children = MC_RULES(&mc_jastrow_coefficients_rule, &variable_rule),
};

static const mc_rule one_body_correlation_rule = {
    .names = "correlation",
    .base = &correlation_rule,
    .attributes =
        MC_KEYS({.names = "elementType|speciesA", .type = &mc_text_type, .required = true}),
};

static const mc_rule two_body_correlation_rule = {
    .names = "correlation",
    .base = &correlation_rule,
    .attributes = MC_KEYS({.names = "speciesA", .type = &mc_text_type},
                          {.names = "pairType", .type = &mc_text_type}),
};

static const mc_key term_keys[] = {{.names = "function", .type = &function_type, .required = true},
                                   {.names = "spin", .type = &mc_switch_type},
                                   {.names = "init", .type = &start_type},
                                   {.names = "longrange", .type = &mc_switch_type},
                                   {.names = "shortrange", .type = &mc_switch_type},
                                   {0}};
static const mc_key rpa_keys[] = {
    {.names = "rs", .type = &mc_real_type}, {.names = "kc", .type = &mc_real_type}, {0}};

static mc_status read_term(const mc_reader *reader, const mc_element *jastrow,
                           mc_jastrow_spec *term)
{
    term->function = (mc_jastrow_function)mc_get_word(jastrow, "function", 0);
    term->spin_dependent = mc_get_switch(jastrow, "spin", false);
    const mc_field *stray = mc_get_any(jastrow, "longrange shortrange rs kc");
    if (stray)
        return mc_fail_at(reader->err, stray->origin,
                          "%s has no effect here; expected function=\"rpa\" or \"yukawa\" with it",
                          stray->name);
    return term->kind == MC_ONE_BODY ? mc_read_jastrow_source(reader, jastrow, term) : MC_OK;
}

/* pairType="ud" is an old way to write speciesA="u" speciesB="d". */
static mc_status read_pair_type(const mc_reader *reader, const mc_field *pair,
                                mc_correlation_spec *correlation)
{
    if (strlen(pair->text) != 2 || correlation->species_a || correlation->species_b)
        return mc_field_refuse(pair, "two groups' letters, in place of speciesA and speciesB",
                               reader->err);
    MC_TRY(mc_arena_copy_text(reader->arena, (char[]){pair->text[0], '\0'}, &correlation->species_a,
                              reader->err));
    correlation->species_b = pair->text + 1;
    return MC_OK;
}

static mc_status read_variables(const mc_reader *reader, const mc_element *element,
                                const mc_jastrow_spec *term, mc_correlation_spec *correlation)
{
    mc_optional *const slots[] = {&correlation->a, &correlation->b, &correlation->c};
    MC_EACH_CHILD (variable, element, &variable_rule) {
        const mc_field *name = mc_get(variable, "name");
        if (slots[name->word]->given)
            return mc_field_refuse(name, "a variable that is not given already", reader->err);
        *slots[name->word] = (mc_optional){true, variable->content.number};
        MC_TRY(mc_read_jastrow_label(reader, variable, element, term,
                                     &correlation->variables[name->word]));
    }
    return MC_OK;
}

static bool is_all_zeros(const mc_correlation_spec *correlation)
{
    for (int k = 0; k < correlation->coefficient_count; k++)
        if (correlation->coefficients[k] != 0) return false;
    return true;
}

/* Two spinors can meet as unlike spins do, so their cusp is -1/2. QMCPACK gives them -1/4, and
 * coefficients that were fitted to that keep it. Those of a vp.h5 file may have had either. */
static mc_status choose_spinor_cusp(const mc_reader *reader, const mc_element *element,
                                    mc_correlation_spec *correlation)
{
    if (correlation->cusp.given || correlation->a.given || reader->job->edition == MC_FIRST_EDITION)
        return MC_OK;
    if (!is_all_zeros(correlation)) {
        mc_warn("%s:%ld: these coefficients are taken to go with QMCPACK's cusp of -1/4; spinors "
                "have cusp=\"-0.5\", which gives a lower variance once they are optimised for it",
                element->origin.file, element->origin.line);
        return MC_OK;
    }
    correlation->cusp = (mc_optional){true, -0.5};
    if (!mc_child(reader->wavefunction, &mc_override_rule)) return MC_OK;
    return mc_fail_at(reader->err, element->origin,
                      "stored parameters do not say which cusp the spinors had; expected "
                      "cusp=\"-0.25\" for those of QMCPACK, else that of their opt.xml");
}

static mc_status read_correlation(const mc_reader *reader, const mc_element *element,
                                  const mc_jastrow_spec *term, mc_correlation_spec *correlation)
{
    const bool bspline = term->function == MC_JASTROW_BSPLINE;
    const mc_element *stray =
        mc_child(element, bspline ? &variable_rule : &mc_jastrow_coefficients_rule);
    if (stray)
        return mc_fail_at(reader->err, stray->origin, "found <%s> in a %s function; expected <%s>",
                          stray->name, bspline ? "B-spline" : "Pade",
                          bspline ? "coefficients" : "var");
    if (bspline && !mc_get(element, "size"))
        return mc_fail_at(reader->err, element->origin, "<%s> lacks the attribute \"size\"",
                          element->name);
    correlation->species_a = mc_get_text(element, "speciesA", NULL);
    correlation->species_b = mc_get_text(element, "speciesB", NULL);
    correlation->cusp = mc_get_optional(element, "cusp");
    correlation->size = mc_get_int(element, "size", 0);
    const mc_field *pair = mc_get(element, "pairType");
    if (pair) MC_TRY(read_pair_type(reader, pair, correlation));
    if (bspline && correlation->coefficient_count > 0 && is_all_zeros(correlation)) {
        correlation->coefficient_count = correlation->size;
        MC_TRY(
            MC_ALLOCATE(reader->arena, correlation->coefficients, correlation->size, reader->err));
    }
    MC_TRY(read_variables(reader, element, term, correlation));
    const bool of_spinors =
        term->kind == MC_TWO_BODY && mc_get_switch(reader->electrons, "spinor", false);
    if (of_spinors) MC_TRY(choose_spinor_cusp(reader, element, correlation));
    const bool from_rpa = mc_get_word(element->parent, "init", 0) == 1;
    return from_rpa ? mc_start_from_rpa(reader, term, correlation) : MC_OK;
}

static void print_term(FILE *xml, const mc_jastrow_spec *term)
{
    mc_print_attribute(xml, "function", FUNCTION_NAMES[term->function]);
    mc_print_attribute(xml, "spin", term->spin_dependent ? "yes" : NULL);
}

static void print_variables(FILE *xml, const mc_correlation_spec *pair, const double *values)
{
    const bool given[MC_PADE_VARIABLES] = {pair->a.given, pair->b.given, pair->c.given};
    for (int v = 0; v < MC_PADE_VARIABLES; v++) {
        if (!given[v]) continue;
        fputs("\n        <var", xml);
        mc_print_jastrow_label(xml, pair->variables[v]);
        fprintf(xml, " name=\"%c\">", 'A' + v);
        mc_print_number(xml, *values++);
        fputs("</var>", xml);
    }
}

static void print_correlation(FILE *xml, const mc_jastrow_spec *term,
                              const mc_correlation_spec *correlation, int count,
                              const double *values)
{
    const bool bspline = term->function == MC_JASTROW_BSPLINE;
    mc_print_attribute(xml, term->kind == MC_ONE_BODY ? "elementType" : "speciesA",
                       correlation->species_a);
    mc_print_attribute(xml, "speciesB", correlation->species_b);
    if (bspline) fprintf(xml, " size=\"%d\"", correlation->size);
    mc_print_optional(xml, "rcut", correlation->cutoff);
    mc_print_optional(xml, "cusp", correlation->cusp);
    fputc('>', xml);
    if (bspline)
        mc_print_jastrow_coefficients(xml, correlation->label, count, values);
    else
        print_variables(xml, correlation, values);
}

const mc_jastrow_type mc_one_body_jastrow = {
    .rule = {.names = "One-Body|OneBody|One_Body|One",
             .base = &mc_jastrow_rule,
             .attributes = term_keys,
             .parameters = rpa_keys,
             .children = MC_RULES(&one_body_correlation_rule)},
    .default_name = "J1",
    .read_term = read_term,
    .read_correlation = read_correlation,
    .print_term = print_term,
    .print_correlation = print_correlation,
};

const mc_jastrow_type mc_two_body_jastrow = {
    .rule = {.names = "Two-Body|TwoBody|Two_Body|Two",
             .base = &mc_jastrow_rule,
             .attributes = term_keys,
             .parameters = rpa_keys,
             .children = MC_RULES(&two_body_correlation_rule)},
    .default_name = "J2",
    .read_term = read_term,
    .read_correlation = read_correlation,
    .print_term = print_term,
    .print_correlation = print_correlation,
};
