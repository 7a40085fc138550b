#include "wavefunction/ties.h"

#include <stdlib.h>

static const double WEIGHTLESS = 1e-7; /* of the largest coefficient; such ratios are rounding */

typedef struct {
    const mc_multideterminant_spec *spec;
    int entry;
    double size; /* |c| */
} member;

/* Each CSF, and the imaginary parts, stand apart. */
static int compare_configurations(const member *a, const member *b)
{
    const mc_multideterminant_spec *spec = a->spec;
    const member *const both[2] = {a, b};
    int keys[2], terms[2];
    for (int k = 0; k < 2; k++) {
        const int e = both[k]->entry;
        keys[k] = spec->entries[e].count > 1 ? 2 + e : e / mc_listed_entries(spec);
        terms[k] = spec->entries[e].first;
    }
    if (keys[0] != keys[1]) return keys[0] - keys[1];
    for (int w = 0; w < spec->words; w++) {
        uint64_t singly[2], doubly[2];
        for (int k = 0; k < 2; k++) {
            const uint64_t up = mc_occupation_of(spec, 0, terms[k])[w];
            const uint64_t down = mc_occupation_of(spec, 1, terms[k])[w];
            singly[k] = up ^ down;
            doubly[k] = up & down;
        }
        if (singly[0] != singly[1]) return singly[0] < singly[1] ? -1 : 1;
        if (doubly[0] != doubly[1]) return doubly[0] < doubly[1] ? -1 : 1;
    }
    return 0;
}

static int largest_first(const void *left, const void *right)
{
    const member *a = left, *b = right;
    return a->size != b->size ? (a->size < b->size) - (a->size > b->size) : a->entry - b->entry;
}

static int by_configuration(const void *left, const void *right)
{
    const int order = compare_configurations(left, right);
    return order ? order : largest_first(left, right);
}

typedef struct {
    const mc_parameters *parameters;
    int first, count; /* the expansion's entries among the parameters */
    const double *values;
    double weightless;
    member *members;
    int *leaders; /* [count]: the entry that each follows, which may be itself; -1 if it is fixed */
} grouping;

static void group_configurations(const grouping *g)
{
    qsort(g->members, (size_t)g->count, sizeof *g->members, by_configuration);
    for (int start = 0, end; start < g->count; start = end) {
        const member *leader = &g->members[start];
        bool fixed = false;
        for (end = start; end < g->count && !compare_configurations(leader, &g->members[end]);
             end++)
            fixed |= g->leaders[g->members[end].entry] < 0;
        for (int k = start; k < end && leader->size > g->weightless; k++)
            g->leaders[g->members[k].entry] = fixed ? -1 : leader->entry;
    }
}

static void group_bands(const grouping *g, int most)
{
    int count = 0;
    for (int k = 0; k < g->count; k++)
        if (g->leaders[g->members[k].entry] == g->members[k].entry)
            g->members[count++] = g->members[k];
    if (count <= most) return;
    qsort(g->members, (size_t)count, sizeof *g->members, largest_first);
    const int alone = most - MC_TIE_BANDS,
              width = (count - alone + MC_TIE_BANDS - 1) / MC_TIE_BANDS;
    for (int k = alone; k < count; k++) {
        const member *leader = &g->members[k - (k - alone) % width];
        g->leaders[g->members[k].entry] = leader->size > g->weightless ? leader->entry : -1;
    }
    for (int e = 0; e < g->count; e++)
        if (g->leaders[e] >= 0) g->leaders[e] = g->leaders[g->leaders[e]];
}

static int by_parameter(const void *left, const void *right)
{
    const mc_tie *a = left, *b = right;
    return a->parameter != b->parameter ? a->parameter - b->parameter : a->index - b->index;
}

/* The selection has only its Jastrow parameters so far. */
static mc_status list_ties(const grouping *g, mc_arena *arena, mc_selection *selection,
                           mc_error *err)
{
    int *places = NULL;
    MC_TRY(MC_ALLOCATE(arena, places, g->count, err));
    MC_TRY(MC_ALLOCATE(arena, selection->ties, g->count, err));
    for (int e = 0; e < g->count; e++) {
        if (g->leaders[e] != e) continue;
        places[e] = selection->count;
        selection->indices[selection->count++] = g->first + e;
    }
    for (int e = 0; e < g->count; e++) {
        const int leader = g->leaders[e];
        if (leader >= 0 && leader != e)
            selection->ties[selection->tie_count++] =
                (mc_tie){places[leader], g->first + e, g->values[e] / g->values[leader]};
    }
    qsort(selection->ties, (size_t)selection->tie_count, sizeof *selection->ties, by_parameter);
    return MC_OK;
}

static int list_rates(const grouping *g, int index, double ratio, mc_rate *rates)
{
    const mc_parameters *parameters = g->parameters;
    const mc_multideterminant_entry *entry = &parameters->expansion_spec->entries[index - g->first];
    for (int k = 0; k < entry->count; k++)
        rates[k] = (mc_rate){entry->first + k, ratio * parameters->weights[entry->first + k]};
    return entry->count;
}

/* A parameter's derivative takes in its followers'. */
static mc_status widen_block(const grouping *g, mc_arena *arena, const mc_selection *selection,
                             mc_error *err)
{
    mc_derivative_block *block =
        &selection->derivatives.blocks[selection->derivatives.block_count - 1];
    int *starts = NULL, listed = 0;
    mc_rate *rates = NULL;
    MC_TRY(MC_ALLOCATE(arena, starts, block->count + 1, err));
    MC_TRY(MC_ALLOCATE(arena, rates, g->parameters->expansion->count, err));
    const mc_tie *tie = selection->ties, *end = tie + selection->tie_count;
    for (int p = block->first; p < selection->count; p++) {
        listed += list_rates(g, selection->indices[p], 1, rates + listed);
        for (; tie < end && tie->parameter == p; tie++)
            listed += list_rates(g, tie->index, tie->ratio, rates + listed);
        starts[p - block->first + 1] = listed;
    }
    block->starts = starts;
    block->rates = rates;
    return MC_OK;
}

static int largest_entry(const mc_parameters *parameters)
{
    const double *values = parameters->values + parameters->first[parameters->term_count];
    int largest = 0;
    for (int e = 1; e < parameters->expansion_spec->entry_count; e++)
        if (fabs(values[e]) > fabs(values[largest])) largest = e;
    return largest;
}

mc_status mc_selection_tie(const mc_parameters *parameters, int most, mc_arena *arena,
                           mc_selection *selection, mc_error *err)
{
    const int others = selection->count - mc_linear_count(&selection->derivatives);
    const int first = parameters->first[parameters->term_count];
    grouping g = {.parameters = parameters,
                  .first = first,
                  .count = parameters->count - first,
                  .values = parameters->values + first};
    g.weightless = WEIGHTLESS * fabs(g.values[largest_entry(parameters)]);
    MC_TRY(MC_ALLOCATE(arena, g.members, g.count, err));
    MC_TRY(MC_ALLOCATE(arena, g.leaders, g.count, err));
    for (int e = 0; e < g.count; e++) {
        g.members[e] = (member){parameters->expansion_spec, e, fabs(g.values[e])};
        g.leaders[e] = parameters->list[first + e].optimised ? e : -1;
    }
    group_configurations(&g);
    group_bands(&g, most - others);
    selection->count = others;
    MC_TRY(list_ties(&g, arena, selection, err));
    if (selection->count == 0 && !selection->moves_nodes)
        return mc_fail_at(err, parameters->expansion_spec->origin,
                          "there is nothing to optimise, as the spin fixes the ratios of these "
                          "determinants; expected a Jastrow term or a second configuration");
    MC_TRY(mc_selection_make_blocks(parameters, arena, selection, err));
    return selection->tie_count > 0 ? widen_block(&g, arena, selection, err) : MC_OK;
}

bool mc_leads_with_aufbau(const mc_parameters *parameters)
{
    const mc_multideterminant_spec *spec = parameters->expansion_spec;
    const int term = spec->entries[largest_entry(parameters)].first;
    for (int spin = 0; spin < 2; spin++) {
        const uint64_t *string = mc_occupation_of(spec, spin, term);
        for (int k = mc_count_occupied(string, spec->words) - 1; k >= 0; k--)
            if (!mc_occupies(string, k)) return false;
    }
    return true;
}

bool mc_spans_states(const mc_parameters *parameters, const mc_wavefunction *psi)
{
    const mc_multideterminant_spec *spec = parameters->expansion_spec;
    for (int e = 1; spec && !psi->is_complex && e < spec->entry_count; e++)
        if (compare_configurations(&(member){spec, 0, 0}, &(member){spec, e, 0}) != 0) return true;
    return false;
}

void mc_selection_add_step(const mc_selection *selection, const double *step, double *values)
{
    for (int p = 0; p < selection->count; p++) values[selection->indices[p]] += step[p];
    for (int k = 0; k < selection->tie_count; k++) {
        const mc_tie *tie = &selection->ties[k];
        values[tie->index] += tie->ratio * step[tie->parameter];
    }
}
