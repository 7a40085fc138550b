#include "wavefunction/parameters.h"

#include "base/log.h"
#include "orbitals/rotation_setup.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char BLANKS[] = " \t\r\n";

static int first_coefficient(const mc_parameters *parameters)
{
    return parameters->first[parameters->term_count];
}

static void list_jastrow_term(const mc_parameters *parameters, int k)
{
    for (int i = 0, p = parameters->first[k]; i < parameters->terms[k].count; i++, p++) {
        const mc_jastrow_parameter *given = &parameters->terms[k].list[i];
        parameters->list[p] = (mc_parameter){given->name,      given->id,    given->origin,
                                             given->optimised, given->local, MC_VARY_JASTROW};
        parameters->values[p] = given->value;
    }
}

static mc_status list_backflow(const mc_parameters *parameters, mc_arena *arena, mc_error *err)
{
    const mc_backflow_setup *setup = parameters->backflow;
    for (int k = 0, p = 0; setup && k < setup->spec->function_count; k++) {
        const mc_correlation_spec *given = &setup->spec->functions[k].given;
        const size_t size = strlen(given->label.id) + sizeof "_2147483647";
        for (int i = 0; i < setup->functions[k].count; i++, p++) {
            char *name = NULL;
            MC_TRY(MC_ALLOCATE(arena, name, size, err));
            snprintf(name, size, "%s_%d", given->label.id, i);
            const bool optimised =
                given->label.optimised && mc_backflow_uses(&setup->functions[k], i);
            parameters->list[p] = (mc_parameter){name, given->label.id, given->origin, optimised,
                                                 true, MC_VARY_BACKFLOW};
            parameters->values[p] = i < given->coefficient_count ? given->coefficients[i] : 0;
        }
    }
    return MC_OK;
}

static mc_status list_coefficients(const mc_system *system, mc_arena *arena,
                                   mc_parameters *parameters, mc_error *err)
{
    const mc_multideterminant_spec *spec = parameters->expansion_spec;
    for (int e = 0, p = first_coefficient(parameters); e < spec->entry_count; e++, p++) {
        const mc_multideterminant_entry *entry = &spec->entries[e];
        parameters->list[p] = (mc_parameter){entry->name,   "CI",
                                             entry->origin, mc_entry_is_optimised(spec, e),
                                             true,          MC_VARY_DETERMINANTS};
        parameters->values[p] = entry->coefficient;
    }
    MC_TRY(MC_ALLOCATE(arena, parameters->weights, spec->term_count, err));
    for (int k = 0; k < spec->term_count; k++)
        parameters->weights[k] =
            mc_multideterminant_weight(spec, parameters->expansion, system->spin_count, k);
    return MC_OK;
}

mc_status mc_parameters_create(const mc_wavefunction_spec *spec, const mc_electrons_spec *electrons,
                               const mc_system *system, const mc_wavefunction *wavefunction,
                               mc_arena *arena, mc_parameters *parameters, mc_error *err)
{
    *parameters = (mc_parameters){.term_count = spec->jastrow_count,
                                  .backflow = wavefunction->backflow,
                                  .expansion_spec = spec->expansion,
                                  .expansion = wavefunction->expansion};
    MC_TRY(MC_ALLOCATE(arena, parameters->terms, spec->jastrow_count, err));
    MC_TRY(MC_ALLOCATE(arena, parameters->first, spec->jastrow_count + 1, err));
    if (parameters->backflow) parameters->first[0] = parameters->backflow->parameter_count;
    for (int k = 0; k < spec->jastrow_count; k++) {
        MC_TRY(mc_jastrow_parameters_create(&spec->jastrows[k], electrons, system,
                                            &wavefunction->jastrows[k], arena,
                                            &parameters->terms[k], err));
        parameters->first[k + 1] = parameters->first[k] + parameters->terms[k].count;
    }
    parameters->count =
        first_coefficient(parameters) + (spec->expansion ? spec->expansion->entry_count : 0);
    parameters->size = parameters->count;
    MC_TRY(MC_ALLOCATE(arena, parameters->list, parameters->count, err));
    MC_TRY(MC_ALLOCATE(arena, parameters->values, parameters->count, err));
    MC_TRY(list_backflow(parameters, arena, err));
    for (int k = 0; k < spec->jastrow_count; k++) list_jastrow_term(parameters, k);
    if (spec->expansion) MC_TRY(list_coefficients(system, arena, parameters, err));
    return spec->overrides.file ? mc_parameters_override(parameters, &spec->overrides, err) : MC_OK;
}

mc_status mc_parameters_add_rotations(const mc_wavefunction *wavefunction, const mc_system *system,
                                      mc_arena *arena, mc_parameters *parameters, mc_error *err)
{
    parameters->wavefunction = wavefunction;
    parameters->system = system;
    for (int spin = 0; spin < MC_SPINS; spin++) {
        mc_rotation *rotation = wavefunction->rotations[spin];
        if (rotation && rotation != parameters->rotations[0])
            parameters->rotations[parameters->rotation_count++] = rotation;
    }
    const double *listed = parameters->values;
    parameters->size = mc_rotation_place(parameters, parameters->rotation_count);
    MC_TRY(MC_ALLOCATE(arena, parameters->values, parameters->size, err));
    memcpy(parameters->values, listed, (size_t)parameters->count * sizeof *listed);
    for (int r = 0; r < parameters->rotation_count; r++) {
        const mc_rotation *rotation = parameters->rotations[r];
        memcpy(parameters->values + mc_rotation_place(parameters, r), rotation->matrix,
               sizeof *listed * rotation->width * rotation->width);
    }
    return MC_OK;
}

/* Optimised parameters come before others of the same name. */
static int compare_parameters(const void *left, const void *right)
{
    const mc_parameter *a = *(const mc_parameter *const *)left,
                       *b = *(const mc_parameter *const *)right;
    const int order = strcmp(a->name, b->name);
    if (order != 0) return order;
    return a->optimised != b->optimised ? b->optimised - a->optimised : (a > b) - (a < b);
}

/* The parameters in order of their names, each name once. */
typedef struct {
    size_t count;
    const mc_parameter **list;
} name_index;

static mc_status index_names(const mc_parameters *parameters, mc_arena *arena, name_index *index,
                             mc_error *err)
{
    *index = (name_index){0};
    MC_TRY(MC_ALLOCATE(arena, index->list, parameters->count, err));
    const mc_parameter **list = index->list;
    for (int p = 0; p < parameters->count; p++) list[p] = &parameters->list[p];
    qsort((void *)list, (size_t)parameters->count, sizeof(const mc_parameter *),
          compare_parameters);
    for (int i = 0; i < parameters->count; i++) {
        const mc_parameter *last = index->count > 0 ? list[index->count - 1] : NULL;
        if (!last || strcmp(last->name, list[i]->name) != 0)
            list[index->count++] = list[i];
        else if (list[i]->optimised)
            return mc_fail_at(err, list[i]->origin,
                              "this parameter is named \"%.60s\", as is one of %s:%ld; expected an "
                              "id of its own for all that is optimised",
                              last->name, last->origin.file, last->origin.line);
    }
    return MC_OK;
}

static mc_status check_names(const mc_parameters *parameters, mc_error *err)
{
    mc_arena scratch = {0};
    name_index index;
    const mc_status status = index_names(parameters, &scratch, &index, err);
    mc_arena_release(&scratch);
    return status;
}

static bool is_word(const char *name, const char *word, size_t length)
{
    return strncmp(name, word, length) == 0 && name[length] == '\0';
}

/* Moves *text to its next word, and gives that word's length. */
static size_t next_word(const char **text)
{
    *text += strspn(*text, BLANKS);
    return strcspn(*text, BLANKS);
}

static bool is_selected(const mc_parameter *parameter, const char *subset)
{
    bool named = next_word(&subset) == 0;
    for (size_t length; !named && (length = next_word(&subset)); subset += length)
        named = is_word(parameter->group, subset, length);
    return named && parameter->optimised;
}

static bool selects_rotation(const mc_rotation *rotation, const char *subset, unsigned vary)
{
    bool named = next_word(&subset) == 0;
    if (named && !vary) return rotation->spec->marked;
    for (size_t length; !named && (length = next_word(&subset)); subset += length)
        named = is_word(rotation->spec->name, subset, length);
    return named && (!vary || vary & MC_VARY_ORBITALS);
}

static mc_status check_subset(const mc_parameters *parameters, const char *subset, mc_origin at,
                              mc_error *err)
{
    for (size_t length; (length = next_word(&subset)); subset += length) {
        bool known = false;
        for (int p = 0; p < parameters->count && !known; p++)
            known =
                parameters->list[p].optimised && is_word(parameters->list[p].group, subset, length);
        for (int r = 0; r < parameters->rotation_count; r++)
            known |= is_word(parameters->rotations[r]->spec->name, subset, length);
        if (!known)
            return mc_fail_at(
                err, at,
                "variational_subset names \"%.*s\"; expected the id of a Jastrow or backflow "
                "function's coefficients, kspace_<electrons>, CI or a rotated set, that the wave "
                "function optimises",
                length < 60 ? (int)length : 60, subset);
    }
    return MC_OK;
}

/* Owners are numbered as in `first`: the Jastrow terms, and then the expansion. Backflow is before
 * them. */
enum { BACKFLOW = -1 };

static mc_derivative_owner kind_of_owner(const mc_parameters *parameters, int owner)
{
    if (owner == BACKFLOW) return MC_BACKFLOW_OWNER;
    return owner < parameters->term_count ? MC_JASTROW_OWNER : MC_EXPANSION_OWNER;
}

static int coefficients_of_owner(const mc_parameters *parameters, int owner)
{
    if (owner == BACKFLOW) return parameters->backflow->form.coefficient_count;
    return owner < parameters->term_count ? parameters->terms[owner].term->coefficient_count
                                          : parameters->expansion->count;
}

static int end_of_owner(const mc_parameters *parameters, int owner)
{
    return owner < parameters->term_count ? parameters->first[owner + 1] : parameters->count;
}

static int list_rates(const mc_parameters *parameters, int owner, int p, mc_rate *rates)
{
    if (owner == BACKFLOW) return mc_backflow_list_rates(parameters->backflow, p, rates);
    const int own = p - parameters->first[owner];
    if (owner < parameters->term_count)
        return mc_jastrow_list_rates(&parameters->terms[owner], own, rates);
    const mc_multideterminant_entry *entry = &parameters->expansion_spec->entries[own];
    for (int k = 0; k < entry->count; k++)
        rates[k] = (mc_rate){entry->first + k, parameters->weights[entry->first + k]};
    return entry->count;
}

/* `indices` are the block's parameters. The rates are listed twice, first to count them. */
static mc_status fill_block(const mc_parameters *parameters, int owner, const int *indices,
                            mc_arena *arena, mc_derivative_block *block, mc_error *err)
{
    int *starts = NULL;
    mc_rate *spare = NULL, *rates = NULL;
    MC_TRY(MC_ALLOCATE(arena, starts, block->count + 1, err));
    MC_TRY(MC_ALLOCATE(arena, spare, coefficients_of_owner(parameters, owner), err));
    for (int p = 0; p < block->count; p++)
        starts[p + 1] = starts[p] + list_rates(parameters, owner, indices[p], spare);
    MC_TRY(MC_ALLOCATE(arena, rates, starts[block->count], err));
    for (int p = 0; p < block->count; p++)
        memcpy(rates + starts[p], spare,
               list_rates(parameters, owner, indices[p], spare) * sizeof *rates);
    block->starts = starts;
    block->rates = rates;
    return MC_OK;
}

mc_status mc_selection_make_blocks(const mc_parameters *parameters, mc_arena *arena,
                                   mc_selection *selection, mc_error *err)
{
    mc_derivatives *derivatives = &selection->derivatives;
    *derivatives = (mc_derivatives){0};
    MC_TRY(MC_ALLOCATE(arena, derivatives->blocks, parameters->term_count + 2, err));
    for (int owner = BACKFLOW, end = 0; owner <= parameters->term_count; owner++) {
        const int first = end;
        while (end < selection->count && selection->indices[end] < end_of_owner(parameters, owner))
            end++;
        if (end == first) continue;
        mc_derivative_block *block = &derivatives->blocks[derivatives->block_count++];
        *block = (mc_derivative_block){.owner = kind_of_owner(parameters, owner),
                                       .term = owner,
                                       .first = first,
                                       .count = end - first};
        MC_TRY(fill_block(parameters, owner, selection->indices + first, arena, block, err));
    }
    return MC_OK;
}

static mc_status check_parts(const mc_parameters *parameters, const mc_selection *selection,
                             unsigned vary, mc_origin at, mc_error *err)
{
    static const char *const needs[MC_VARY_PARTS] = {
        "a Jastrow term", "a <multideterminant optimize=\"yes\">",
        "an orbital set with unoccupied orbitals", "a <backflow>"};
    for (int p = 0; p < selection->count; p++)
        vary &= ~parameters->list[selection->indices[p]].part;
    if (selection->rotates[0] || selection->rotates[1]) vary &= ~(unsigned)MC_VARY_ORBITALS;
    for (int k = 0; k < MC_VARY_PARTS; k++)
        if (vary >> k & 1)
            return mc_fail_at(err, at,
                              "vary names %s, but no such parameter is free; expected %s, or a "
                              "list without it",
                              MC_VARY_NAMES[k], needs[k]);
    return MC_OK;
}

mc_status mc_parameters_select(const mc_parameters *parameters, const char *subset, unsigned vary,
                               mc_origin at, mc_arena *arena, mc_selection *selection,
                               mc_error *err)
{
    *selection = (mc_selection){0};
    if (!subset) subset = "";
    MC_TRY(check_names(parameters, err));
    MC_TRY(check_subset(parameters, subset, at, err));
    MC_TRY(MC_ALLOCATE(arena, selection->indices, parameters->count, err));
    for (int p = 0; p < parameters->count; p++)
        if (is_selected(&parameters->list[p], subset) && (!vary || vary & parameters->list[p].part))
            selection->indices[selection->count++] = p;
    for (int r = 0; r < parameters->rotation_count; r++)
        selection->moves_nodes |= selection->rotates[r] =
            selects_rotation(parameters->rotations[r], subset, vary);
    if (selection->moves_nodes && parameters->backflow)
        return mc_fail_at(err, at,
                          "orbitals cannot be optimised in a job with backflow; expected a `vary` "
                          "without orbitals, after an earlier run that optimises them");
    for (int p = 0; p < selection->count; p++)
        selection->moves_nodes |= parameters->list[selection->indices[p]].part == MC_VARY_BACKFLOW;
    MC_TRY(check_parts(parameters, selection, vary, at, err));
    if (selection->count == 0 && !selection->moves_nodes)
        return mc_fail_at(err, at,
                          "there is nothing to optimise; expected a Jastrow term, or a "
                          "<multideterminant optimize=\"yes\">, with a free parameter");
    return mc_selection_make_blocks(parameters, arena, selection, err);
}

bool mc_parameters_legal(const mc_parameters *parameters, const double *values)
{
    for (int p = 0; p < parameters->first[0]; p++)
        if (!isfinite(values[p])) return false;
    for (int k = 0; k < parameters->term_count; k++)
        if (!mc_jastrow_values_legal(&parameters->terms[k], values + parameters->first[k]))
            return false;
    for (int p = first_coefficient(parameters); p < parameters->size; p++)
        if (!isfinite(values[p])) return false;
    return true;
}

void mc_parameters_set(const mc_parameters *parameters, const double *values)
{
    memmove(parameters->values, values, (size_t)parameters->size * sizeof *values);
    for (int r = 0; r < parameters->rotation_count; r++)
        mc_rotation_set(parameters->rotations[r], values + mc_rotation_place(parameters, r));
    if (parameters->backflow) mc_backflow_set_values(parameters->backflow, values);
    for (int k = 0; k < parameters->term_count; k++)
        mc_jastrow_set_values(&parameters->terms[k], values + parameters->first[k]);
    for (int e = 0, p = first_coefficient(parameters); p < parameters->count; e++, p++) {
        const mc_multideterminant_entry *entry = &parameters->expansion_spec->entries[e];
        for (int k = entry->first; k < entry->first + entry->count; k++)
            parameters->expansion->coefficients[k] = values[p] * parameters->weights[k];
    }
}

static int compare_with_name(const void *name, const void *entry)
{
    return strcmp(name, (*(const mc_parameter *const *)entry)->name);
}

static mc_status override(const mc_parameters *parameters, const mc_named_values *overrides,
                          mc_arena *scratch, mc_error *err)
{
    name_index index;
    double *values = NULL;
    MC_TRY(index_names(parameters, scratch, &index, err));
    MC_TRY(MC_ALLOCATE(scratch, values, parameters->size, err));
    memcpy(values, parameters->values, (size_t)parameters->size * sizeof *values);
    int taken = 0, skipped = 0, last_skipped = 0;
    for (int i = 0; i < overrides->count; i++) {
        const mc_parameter *const *found = (const mc_parameter *const *)bsearch(
            overrides->names[i], (const void *)index.list, index.count,
            sizeof(const mc_parameter *), compare_with_name);
        if (found && (*found)->optimised) {
            values[*found - parameters->list] = overrides->values[i];
            taken++;
        } else if (!found || values[*found - parameters->list] != overrides->values[i]) {
            last_skipped = i;
            skipped++;
        }
    }
    if (!mc_parameters_legal(parameters, values))
        return mc_fail_at(err, overrides->origin,
                          "%s: a value is not finite, or puts a pole in a Pade function",
                          overrides->file);
    mc_parameters_set(parameters, values);
    mc_log("parameters: %d of %d are from %s", taken, parameters->count, overrides->file);
    if (skipped > 0)
        mc_warn("%d of the values in %s, such as that of %.60s, are skipped: the wave function "
                "optimises no parameter of that name",
                skipped, overrides->file, overrides->names[last_skipped]);
    return MC_OK;
}

mc_status mc_parameters_override(const mc_parameters *parameters, const mc_named_values *overrides,
                                 mc_error *err)
{
    mc_arena scratch = {0};
    const mc_status status = override(parameters, overrides, &scratch, err);
    mc_arena_release(&scratch);
    return status;
}
