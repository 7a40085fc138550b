/* Questions to the tables, and the message for a name that is not in them. */
#include "input/xml/grammar.h"

#include "formats/names.h"

#include <stdio.h>
#include <string.h>

static const char *const kind_names[] = {"attribute", "parameter", "element"};

static const mc_key *keys_of(const mc_rule *rule, mc_name_kind kind)
{
    return kind == MC_ATTRIBUTE ? rule->attributes : rule->parameters;
}

void mc_rule_visit_names(const mc_rule *rule, mc_name_kind kind,
                         void (*visit)(void *context, const char *names), void *context)
{
    if (kind == MC_ELEMENT) {
        for (const mc_rule *const *child = rule->children; child && *child; child++)
            visit(context, (*child)->names);
        return;
    }
    for (const mc_key *key = keys_of(rule, kind); key && key->names; key++)
        visit(context, key->names);
    visit(context, kind == MC_ATTRIBUTE ? rule->inert_attributes : rule->inert_parameters);
    if (kind == MC_ATTRIBUTE) visit(context, rule->selectors);
}

static bool is_variant(const mc_rule *rule)
{
    return rule->base && rule->base->selectors;
}

// NOLINTNEXTLINE(misc-no-recursion): the tables have no cycle
void mc_rule_walk(const mc_rule *rule, void (*visit)(void *context, const mc_rule *rule),
                  void *context)
{
    visit(context, rule);
    for (const mc_rule *const *variant = rule->variants; variant && *variant; variant++)
        mc_rule_walk(*variant, visit, context);
    for (const mc_rule *r = rule; r; r = is_variant(r) ? NULL : r->base)
        for (const mc_rule *const *child = r->children; child && *child; child++)
            mc_rule_walk(*child, visit, context);
}

typedef struct {
    const char *name;
    bool found;
} name_search;

static void look_for_name(void *context, const char *names)
{
    name_search *search = context;
    search->found |= mc_names_have(names, search->name);
}

bool mc_rule_knows(const mc_rule *rule, mc_name_kind kind, const char *name)
{
    name_search search = {.name = name};
    for (; rule; rule = rule->base) mc_rule_visit_names(rule, kind, look_for_name, &search);
    return search.found;
}

const mc_key *mc_rule_key(const mc_rule *rule, mc_name_kind kind, const char *name)
{
    for (; rule; rule = rule->base)
        for (const mc_key *key = keys_of(rule, kind); key && key->names; key++)
            if (mc_names_have(key->names, name)) return key;
    return NULL;
}

static int first_name_length(const char *names)
{
    return (int)strcspn(names, " |");
}

const char *mc_rule_title(const mc_rule *rule, char title[MC_TITLE_SIZE])
{
    const mc_rule *base = rule->base;
    if (base && base->selectors)
        snprintf(title, MC_TITLE_SIZE, "<%.*s %.*s=\"%.*s\">", first_name_length(base->names),
                 base->names, first_name_length(base->selectors), base->selectors,
                 first_name_length(rule->names), rule->names);
    else
        snprintf(title, MC_TITLE_SIZE, "<%.*s>", first_name_length(rule->names), rule->names);
    return title;
}

/* The elements in which a name is known. */
typedef struct {
    mc_name_kind kind;
    const char *name;
    int count;
    char titles[3 * MC_TITLE_SIZE];
} home_search;

static void look_for_home(void *context, const mc_rule *rule)
{
    home_search *homes = context;
    if (homes->count == 3 || !mc_rule_knows(rule, homes->kind, homes->name)) return;
    if (is_variant(rule) && mc_rule_knows(rule->base, homes->kind, homes->name)) return;
    char title[MC_TITLE_SIZE];
    if (strstr(homes->titles, mc_rule_title(rule, title))) return;
    const size_t used = strlen(homes->titles);
    snprintf(homes->titles + used, sizeof homes->titles - used, "%s%s",
             homes->count++ ? " or " : "", title);
}

static void offer_names(void *nearest, const char *names)
{
    mc_nearest_offer(nearest, names);
}

mc_status mc_refuse_name(mc_origin at, mc_name_kind kind, const char *name, const mc_rule *rule,
                         const mc_rule *document, mc_error *err)
{
    char title[MC_TITLE_SIZE];
    mc_rule_title(rule, title);
    const mc_name_kind other = kind == MC_ATTRIBUTE ? MC_PARAMETER : MC_ATTRIBUTE;
    if (mc_rule_knows(rule, other, name))
        return mc_fail_at(err, at, "found the %s \"%s\" in %s; expected the %s of that name",
                          kind_names[kind], name, title, kind_names[other]);

    home_search homes = {.kind = kind, .name = name};
    mc_rule_walk(document, look_for_home, &homes);
    if (!homes.count && kind == MC_ELEMENT) {
        homes.kind = MC_PARAMETER; /* written as <steps>10</steps> */
        mc_rule_walk(document, look_for_home, &homes);
    }
    if (homes.count)
        return mc_fail_at(err, at, "the %s \"%s\" is misplaced in %s; expected it in %s",
                          kind_names[homes.kind], name, title, homes.titles);

    mc_nearest nearest = {.wanted = name};
    for (const mc_rule *r = rule; r; r = r->base) {
        mc_rule_visit_names(r, kind, offer_names, &nearest);
        if (kind == MC_ELEMENT && r->parameters) {
            mc_nearest_offer(&nearest, "parameter");
            mc_rule_visit_names(r, MC_PARAMETER, offer_names, &nearest);
        }
    }
    if (!nearest.best[0])
        return mc_fail_at(err, at, "unknown %s \"%.60s\" in %s, which takes none", kind_names[kind],
                          name, title);
    return mc_fail_at(err, at, "unknown %s \"%.60s\" in %s; the nearest known one is \"%s\"",
                      kind_names[kind], name, title, nearest.best);
}
