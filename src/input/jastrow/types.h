/* The types of <jastrow>. The file of each holds its grammar, its reader and its writer for
 * opt.xml, and one line of jastrow/kinds.h lists it. */
#pragma once
#include "input/reader.h"

#include <stdio.h>

typedef struct {
    /* First, so that an element's rule leads here. Its first name is the one that is written, and
     * its first child is the rule of its <correlation> elements. */
    mc_rule rule;
    const char *default_name;

    /* Completes a term that has its origin, name and kind. */
    mc_status (*read_term)(const mc_reader *reader, const mc_element *jastrow,
                           mc_jastrow_spec *term);
    /* Completes one that has its origin, rcut and <coefficients>. The term holds the earlier ones.
     */
    mc_status (*read_correlation)(const mc_reader *reader, const mc_element *element,
                                  const mc_jastrow_spec *term, mc_correlation_spec *correlation);

    /* The attributes of the <jastrow> but name, type and source; NULL if there are none. */
    void (*print_term)(FILE *xml, const mc_jastrow_spec *term);
    /* All between "<correlation" and its end tag, with values[count] as the parameters. */
    void (*print_correlation)(FILE *xml, const mc_jastrow_spec *term,
                              const mc_correlation_spec *correlation, int count,
                              const double *values);
} mc_jastrow_type;

#define MC_DECLARE_JASTROW_TYPE(kind, name) extern const mc_jastrow_type mc_##name##_jastrow;
MC_EACH_FURTHER_TERM(MC_DECLARE_JASTROW_TYPE)
extern const mc_jastrow_type mc_one_body_jastrow, mc_two_body_jastrow;

/* jastrow.c */
const mc_jastrow_type *mc_jastrow_type_of(mc_jastrow_kind kind);
extern const mc_rule mc_jastrow_coefficients_rule;
mc_optional mc_get_optional(const mc_element *element, const char *name);
/* For a term that needs the ions. */
mc_status mc_read_jastrow_source(const mc_reader *reader, const mc_element *jastrow,
                                 mc_jastrow_spec *term);
/* `element` is a child of `correlation`, or NULL. Without an id it is named after its place. */
mc_status mc_read_jastrow_label(const mc_reader *reader, const mc_element *element,
                                const mc_element *correlation, const mc_jastrow_spec *term,
                                mc_jastrow_label *label);

/* input/write/jastrow.c */
void mc_print_optional(FILE *xml, const char *attribute, mc_optional number);
void mc_print_jastrow_label(FILE *xml, mc_jastrow_label label);
void mc_print_jastrow_coefficients(FILE *xml, mc_jastrow_label label, int count,
                                   const double *values);

/* rpa.c */
enum { MC_RPA_WORD = MC_JASTROW_PADE2 + 1 }; /* among the functions of one and two bodies */
bool mc_is_rpa_jastrow(const mc_element *jastrow);
/* Appends the terms, at most two, that it stands for. */
mc_status mc_read_rpa_jastrow(const mc_reader *reader, const mc_element *jastrow,
                              mc_model_spec *model);
/* init="rpa", which acts on a two-body B-spline of zeros in a periodic cell. */
mc_status mc_start_from_rpa(const mc_reader *reader, const mc_jastrow_spec *term,
                            mc_correlation_spec *pair);

/* automatic.c */
extern const mc_rule mc_automatic_jastrow_rule;
/* Appends the automatic terms, if the wave function asks for them, to the written ones. */
mc_status mc_read_automatic_jastrow(const mc_reader *reader, mc_model_spec *model);
