/* After a title, each item follows a line of words that announces it. */
#include "formats/casino.h"

#include "system/elements.h"

#include <string.h>
#include <strings.h>

enum { MOST_POINTS = 1000000 };
static const double EV_PER_HARTREE = 27.211386245988; /* CODATA 2018 */
static const mc_type unit_type = {.form = MC_FORM_WORD, .words = "hartree rydberg ev"};

typedef struct {
    mc_text text;
    mc_line line;
    mc_arena *arena;
    mc_error *err;
} parser;

bool mc_is_casino(const char *text)
{
    mc_text lines = {.next = text};
    mc_text_skip(&lines);
    static const char opening[] = "Atomic number";
    return strncasecmp(lines.next + strspn(lines.next, MC_SPACES), opening, strlen(opening)) == 0;
}

static mc_status pass_heading(parser *p, const char *expected)
{
    MC_TRY(mc_text_read(&p->text, &p->line, p->err));
    if (p->line.count > 0 && !mc_line_is_numeric(&p->line)) return MC_OK;
    return mc_line_refuse(&p->line, expected, p->err);
}

/* Leaves the item's line. */
static mc_status find_item(parser *p, const char *heading)
{
    MC_TRY(pass_heading(p, heading));
    return mc_text_read(&p->text, &p->line, p->err);
}

/* Counts the lines of numbers that come next, and the words in them. */
static mc_status count_numbers(parser *p, long *lines, long *words)
{
    mc_text ahead = p->text;
    for (*lines = *words = 0;; ++*lines, *words += p->line.count) {
        MC_TRY(mc_text_read(&ahead, &p->line, p->err));
        if (!mc_line_is_numeric(&p->line)) return MC_OK;
    }
}

/* CASINO takes the first number of each line, and QMCPACK all of them. The count tells which. */
static mc_status read_list(parser *p, const char *name, int count, double unit, double **values)
{
    const mc_origin heading = p->line.at;
    long lines = 0, words = 0;
    MC_TRY(count_numbers(p, &lines, &words));
    if (lines != count && words != count)
        return mc_fail_at(p->err, heading, "%ld numbers follow; expected %s at the %d grid points",
                          words, name, count);
    MC_TRY(MC_ALLOCATE(p->arena, *values, count, p->err));
    for (double *next = *values; next < *values + count;) {
        MC_TRY(mc_text_read(&p->text, &p->line, p->err));
        for (int k = 0; k < (lines == count ? 1 : p->line.count); k++) {
            MC_TRY(mc_line_number(&p->line, k, name, &mc_real_type, next, p->err));
            *next++ *= unit;
        }
    }
    return MC_OK;
}

static mc_status read_unit(parser *p, double *hartrees)
{
    static const double sizes[] = {1, 0.5, 1 / EV_PER_HARTREE};
    MC_TRY(find_item(p, "the heading \"Energy units\""));
    if (p->line.count == 0) return mc_line_refuse(&p->line, "the unit of energy", p->err);
    mc_field field = {.name = "the unit", .origin = p->line.at, .text = p->line.words[0]};
    MC_TRY(mc_field_parse(&field, &unit_type, NULL, p->err));
    *hartrees = sizes[field.word];
    return MC_OK;
}

/* Older files give two local channels, for DFT and then for QMC. CASINO's seventh quadrature has
 * 50 points, which is the eighth here. */
static mc_status read_header(parser *p, mc_pseudopotential_spec *pseudo, double *unit)
{
    const mc_line *line = &p->line;
    int rule = 0;
    mc_text_skip(&p->text);
    MC_TRY(find_item(p, "the heading \"Atomic number and pseudo-charge\""));
    MC_TRY(mc_line_int(line, 0, "the atomic number", 0, MC_LAST_ELEMENT, &pseudo->atomic_number,
                       p->err));
    MC_TRY(mc_line_number(line, 1, "the pseudo-charge", &mc_non_negative_type, &pseudo->valence,
                          p->err));
    MC_TRY(read_unit(p, unit));
    MC_TRY(find_item(p, "the heading \"Angular momentum of local component\""));
    MC_TRY(mc_line_int(line, line->count == 2, "the local channel", 0, MC_MAX_CHANNELS - 1,
                       &pseudo->local_channel, p->err));
    MC_TRY(find_item(p, "the heading \"NLRULE override\""));
    MC_TRY(mc_line_int(line, 0, "NLRULE", 0, 7, &rule, p->err));
    pseudo->quadrature_rule = rule == 0 ? MC_DEFAULT_QUADRATURE_RULE : rule + (rule == 7);
    MC_TRY(find_item(p, "the heading \"Number of grid points\""));
    return mc_line_int(line, 0, "the number of grid points", 2, MOST_POINTS, &pseudo->point_count,
                       p->err);
}

/* "r*potential (L=1) in Ry". The unit at the top counts, whatever this line says. */
static bool announces_channel(const mc_line *line, int l)
{
    for (int k = 0; k < line->count; k++) {
        const char *label = strstr(line->words[k], "L=");
        if (label && label[2]) return label[2] == '0' + l;
    }
    return strncasecmp(line->words[0], "r*", 2) == 0;
}

static mc_status read_channels(parser *p, double unit, mc_pseudopotential_spec *pseudo)
{
    for (int *l = &pseudo->channel_count;; ++*l) {
        MC_TRY(mc_text_read(&p->text, &p->line, p->err));
        if (p->line.count == 0 && *l > pseudo->local_channel) return MC_OK;
        if (p->line.count == 0 || *l == MC_MAX_CHANNELS || !announces_channel(&p->line, *l))
            return mc_line_refuse(&p->line,
                                  "only the headings \"r*potential (L=0)\", \"(L=1)\" and so on, "
                                  "up to the local channel at least; core polarisation and "
                                  "spin-orbit terms are not read",
                                  p->err);
        MC_TRY(read_list(p, "r V", pseudo->point_count, unit, &pseudo->r_times_v[*l]));
    }
}

mc_status mc_casino_read(mc_text text, mc_arena *arena, mc_pseudopotential_spec *pseudo,
                         mc_error *err)
{
    parser p = {.text = text, .arena = arena, .err = err};
    double unit = 1;
    MC_TRY(read_header(&p, pseudo, &unit));
    MC_TRY(pass_heading(&p, "the heading \"R(i) in atomic units\""));
    MC_TRY(read_list(&p, "r", pseudo->point_count, 1, &pseudo->radii));
    MC_TRY(read_channels(&p, unit, pseudo));
    pseudo->cutoff = mc_where_channels_meet(pseudo);
    return MC_OK;
}
