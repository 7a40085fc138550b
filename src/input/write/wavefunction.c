#include "input/write/wavefunction.h"

#include "formats/names.h"
#include "input/backflow.h"
#include "input/jastrow/stamp.h"
#include "input/shorthand/donor.h"
#include "input/shorthand/shorthand.h"
#include "input/write/jastrow.h"
#include "input/write/rotation.h"
#include "input/write/system.h"
#include "input/xml/lookup.h"
#include "input/xml/text.h"

#include <string.h>

/* An expansion that is listed in the XML is written with only the entries that passed its cutoff,
 * and without the cutoff, which their new coefficients might not pass, or a request to reset them.
 */
typedef struct {
    FILE *xml;
    const mc_parameters *parameters;
    int kept, seen;                   /* <ci> and <csf> elements so far */
    const mc_element *sets[MC_SPINS]; /* that gain a rotation; else NULL */
    mc_written_rotation rotations[MC_SPINS];
    const mc_element *twin; /* a set whose place the first spin's rotated one takes, or NULL */
} writer;

/* The parameter of a <ci> or a <csf>, or -1 if it fell below the cutoff. They are in one order. */
static int take_entry(writer *w, const mc_element *element)
{
    const mc_parameters *parameters = w->parameters;
    const mc_multideterminant_spec *expansion = parameters->expansion_spec;
    char unnamed[MC_NAME_SIZE];
    snprintf(unnamed, sizeof unnamed, "%scoeff_%d",
             mc_names_have("csf", element->name) ? "CSF" : "CI", w->seen++);
    if (!expansion || expansion->file || w->kept == mc_listed_entries(expansion)) return -1;
    const mc_multideterminant_entry *entry = &expansion->entries[w->kept];
    if (entry->origin.line != element->origin.line ||
        strcmp(entry->name, mc_get_text(element, "id", unnamed)) != 0)
        return -1;
    return parameters->first[parameters->term_count] + w->kept++;
}

static const mc_written_rotation *rotation_of(const writer *w, const mc_element *element)
{
    for (int spin = 0; spin < MC_SPINS; spin++)
        if (element == w->sets[spin]) return &w->rotations[spin];
    return NULL;
}

/* The attribute by which a determinant names the twin, or NULL. */
static const char *reference_to_twin(const writer *w, const mc_element *element)
{
    if (!w->twin || !mc_names_have("determinant multideterminant", element->name)) return NULL;
    const char *attribute = mc_names_have("determinant", element->name) ? "sposet" : "spo_dn";
    const char *named = mc_get_text(element, attribute, mc_get_text(element, "id", ""));
    return strcmp(named, mc_name_of_set(w->twin)->text) == 0 ? attribute : NULL;
}

static void open_tag(const writer *w, const mc_element *element, int parameter, int depth)
{
    const mc_multideterminant_spec *expansion = w->parameters->expansion_spec;
    const bool listed = expansion && !expansion->file;
    const mc_written_rotation *rotation = rotation_of(w, element);
    const char *replaced = NULL, *redirected = reference_to_twin(w, element);
    fprintf(w->xml, "\n%*s<%s", 2 * depth, "", element->name);
    if (parameter >= 0) {
        const double *values = w->parameters->values + parameter;
        replaced = "id coeff coeff_real coeff_imag";
        mc_print_attribute(w->xml, "id", w->parameters->list[parameter].name);
        mc_print_number_attribute(w->xml, "coeff", values[0]);
        if (expansion->is_complex)
            mc_print_number_attribute(w->xml, "coeff_imag", values[mc_listed_entries(expansion)]);
    } else if (rotation) {
        replaced = "size optimize";
        mc_print_number_attribute(w->xml, "size", rotation->size);
        if (rotation->spare > 0) mc_print_number_attribute(w->xml, "spare", rotation->spare);
        if (!mc_names_have("sposet", element->name)) mc_print_attribute(w->xml, "optimize", "yes");
    } else if (listed && mc_names_have("detlist", element->name)) {
        replaced = "size cutoff zero_cutoff zerocutoff sortby";
        mc_print_number_attribute(w->xml, "size", mc_listed_entries(expansion));
    } else if (listed && mc_names_have("multideterminant", element->name)) {
        replaced = "reset_coeff";
    }
    if (redirected) mc_print_attribute(w->xml, redirected, w->rotations[0].name);
    for (int k = 0; k < element->attribute_count; k++) {
        const mc_field *value = &element->attributes[k].value;
        if (!mc_names_have(replaced, value->name) && !mc_names_have(redirected, value->name))
            mc_print_attribute(w->xml, value->name, value->text);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than MC_MAX_XML_DEPTH
static void print_element(writer *w, const mc_element *element, int depth)
{
    const bool is_entry = mc_names_have("detlist", element->parent->name);
    const int parameter = is_entry ? take_entry(w, element) : -1;
    if (is_entry && parameter < 0) return;
    if (mc_element_is(element, &mc_backflow_rule)) return;
    const char *content = element->content.text + strspn(element->content.text, MC_SPACES);
    const mc_written_rotation *rotation = rotation_of(w, element);
    const bool wraps = rotation && mc_names_have("sposet", element->name);
    if (wraps) {
        fprintf(w->xml, "\n%*s<rotated_sposet", 2 * depth++, "");
        mc_print_attribute(w->xml, "name", rotation->name);
        fputc('>', w->xml);
    }
    open_tag(w, element, parameter, depth);
    fputs(*content || element->children ? ">" : "/>", w->xml);
    mc_print_text(w->xml, content);
    for (const mc_element *child = element->children; child; child = child->next)
        print_element(w, child, depth + 1);
    if (mc_names_have("determinantset", element->name)) mc_print_backflow(w->xml, w->parameters);
    if (element->children) fprintf(w->xml, "\n%*s", 2 * depth, "");
    if (*content || element->children) fprintf(w->xml, "</%s>", element->name);
    if (wraps) fprintf(w->xml, "\n%*s</rotated_sposet>", 2 * depth - 2, "");
}

static void find_rotations(const mc_input *input, writer *w)
{
    const mc_determinant_spec *determinants = input->model.wavefunction.determinants;
    for (int spin = 0; spin < MC_SPINS; spin++) {
        const mc_element *set = input->orbital_sets[spin];
        w->rotations[spin] = mc_written_rotation_of(input, w->parameters, spin);
        if (!w->rotations[spin].name || determinants[spin].orbitals->rotation.marked) continue;
        if (spin == 0 || determinants[0].orbitals != determinants[1].orbitals)
            w->sets[spin] = set;
        else if (set != w->sets[0])
            w->twin = set;
    }
}

void mc_print_element(FILE *xml, const mc_element *element, int depth)
{
    print_element(&(writer){.xml = xml, .parameters = &(mc_parameters){0}}, element, depth);
}

void mc_print_wavefunction(FILE *xml, const mc_input *input, const mc_parameters *parameters,
                           mc_wavefunction_marks marks)
{
    const mc_element *element = input->wavefunction_element;
    const bool is_short = mc_input_has_shorthand(input);
    writer w = {.xml = xml, .parameters = parameters};
    if (is_short) {
        fputs("\n  <wavefunction name=\"psi0\" target=\"" MC_SHORTHAND_ELECTRONS "\"", xml);
        mc_print_attribute(xml, "role", marks.role);
        fputc('>', xml);
        mc_print_determinants(xml, input, parameters);
    } else {
        find_rotations(input, &w);
        open_tag(&w, element, -1, 1);
        fputc('>', xml);
    }
    for (const mc_element *child = element->children; child; child = child->next)
        if (is_short ? mc_element_is(child, &mc_site_gaussians_rule)
                     : !mc_names_have("jastrow override_variational_parameters", child->name))
            print_element(&w, child, 2);
    for (int k = 0; k < parameters->term_count; k++) {
        fputs("\n    ", xml);
        mc_jastrow_print(xml, &parameters->terms[k], &parameters->values[parameters->first[k]]);
    }
    if (marks.override) {
        fputs("\n    <override_variational_parameters", xml);
        mc_print_attribute(xml, "href", marks.override);
        mc_print_attribute(xml, "stamp", marks.stamp);
        fputs("/>", xml);
    }
    fprintf(xml, "\n  </%s>", is_short ? "wavefunction" : element->name);
}

typedef struct {
    const mc_input *input;
    const mc_parameters *parameters;
    const char *override;
    mc_stamp stamp;
} document;

static void print_document(FILE *xml, const void *context)
{
    const document *d = context;
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<qmcsystem>", xml);
    mc_print_wavefunction(xml, d->input, d->parameters,
                          (mc_wavefunction_marks){MC_SHORTHAND_ROLE, d->override, d->stamp.text});
    fputs("\n</qmcsystem>\n", xml);
}

mc_status mc_wavefunction_text(const mc_input *input, const mc_parameters *parameters,
                               const char *override, mc_arena *arena, const char **text,
                               mc_error *err)
{
    double *values = NULL; /* as in the vp.h5 file */
    int count = 0;
    MC_TRY(MC_ALLOCATE(arena, values, parameters->count, err));
    for (int k = 0; k < parameters->count; k++)
        if (parameters->list[k].optimised) values[count++] = parameters->values[k];
    const mc_stored_rotation *rotations[MC_SPINS] = {NULL};
    for (int spin = 0; parameters->wavefunction && spin < MC_SPINS; spin++) {
        const mc_rotation *rotation = parameters->wavefunction->rotations[spin];
        if (rotation && rotation->stored.parts > 0) rotations[spin] = &rotation->stored;
    }
    const document whole = {input, parameters, override,
                            mc_stamp_of(override ? override : "", values, count, rotations)};
    return mc_print_to_text(print_document, &whole, arena, text, err);
}
