#include "input/fingerprint.h"

#include "formats/names.h"
#include "formats/xml_tree.h"
#include "input/xml/text.h"

#include <string.h>

static bool is_named(const mc_element *element, const char *name)
{
    return strcasecmp(element->name, name) == 0;
}

static const char *attribute_of(const mc_element *element, const char *name)
{
    const mc_field *field = mc_written_attribute(element, name);
    return field ? field->text : "";
}

static bool is_relaxation(const mc_element *element)
{
    return is_named(element, "qmc") && mc_names_have("relax", attribute_of(element, "method"));
}

/* The next in the document's order, or NULL. */
static const mc_element *following(const mc_element *element, bool enters)
{
    if (enters && element->children) return element->children;
    while (!element->next && element->parent) element = element->parent;
    return element->next;
}

static bool precedes_relaxation(const mc_element *element)
{
    while (element && !is_relaxation(element)) element = following(element, true);
    return element != NULL;
}

/* A relaxation fits all its geometries to one surface, which its own time steps and the sections
 * before it shape. */
static bool describes_system(const mc_element *element)
{
    const char *name =
        is_named(element, "parameter") ? attribute_of(element, "name") : element->name;
    if (is_relaxation(element->parent))
        return mc_names_have("timestep|time_step|tau timestep_fit nonlocalmoves|nonlocalmove",
                             name);
    if (is_named(element->parent, "qmc"))
        return !mc_names_have("max_seconds|maxcpusecs crowds walkers_per_rank", name);
    if (is_named(element, "qmc") || is_named(element, "loop")) return precedes_relaxation(element);
    return !is_named(element, "project") && !is_named(element, "random");
}

/* Single spaces between the words, and none around them. */
static void print_words(FILE *lines, const char *text)
{
    for (bool first = true; *(text += strspn(text, MC_SPACES)); first = false) {
        const size_t length = strcspn(text, MC_SPACES);
        fprintf(lines, "%s%.*s", first ? "" : " ", (int)length, text);
        text += length;
    }
}

static bool is_label(const mc_attribute *attribute)
{
    return strcasecmp(attribute->value.name, "name") == 0 ||
           strcasecmp(attribute->value.name, "id") == 0;
}

static void print_step(FILE *lines, const mc_element *element)
{
    fputs(element->name, lines);
    for (int k = 0; k < element->attribute_count; k++) {
        if (!is_label(&element->attributes[k])) continue;
        fputc('[', lines);
        print_words(lines, element->attributes[k].value.text);
        fputc(']', lines);
    }
}

static void print_place(FILE *lines, const mc_element *element)
{
    const mc_element *ancestors[MC_MAX_XML_DEPTH];
    int depth = 0;
    for (const mc_element *up = element->parent; up->parent; up = up->parent)
        if (!is_named(up, "qmcsystem")) ancestors[depth++] = up;
    while (depth > 0) {
        print_step(lines, ancestors[--depth]);
        fputc('/', lines);
    }
    print_step(lines, element);
}

static void print_line(FILE *lines, const mc_element *element, const char *attribute,
                       const char *value)
{
    print_place(lines, element);
    if (attribute) fprintf(lines, "/@%s", attribute);
    fputs(" = ", lines);
    print_words(lines, value);
    fputc('\n', lines);
}

static void print_element(FILE *lines, const mc_element *element)
{
    print_line(lines, element, NULL, element->content.text);
    for (int k = 0; k < element->attribute_count; k++) {
        const mc_attribute *attribute = &element->attributes[k];
        if (!is_label(attribute) && strcasecmp(attribute->value.name, "delay_rank") != 0)
            print_line(lines, element, attribute->value.name, attribute->value.text);
    }
}

static void print_system(FILE *lines, const void *context)
{
    const mc_element *root = context;
    for (const mc_element *element = root->children; element;) {
        const bool counts = describes_system(element);
        if (counts) print_element(lines, element);
        element = following(element, counts);
    }
}

mc_status mc_fingerprint_input(const mc_job *job, mc_arena *arena, const char **fingerprint,
                               mc_error *err)
{
    mc_element *root = NULL;
    MC_TRY(mc_xml_parse(job->path, job->text, job->text_size, arena, &root, err));
    return mc_print_to_text(print_system, root, arena, fingerprint, err);
}
