/* The RPA in a two-body <jastrow>: as its function, and as the start of its B-splines. */
#include "jastrow/rpa.h"
#include "base/path.h"
#include "input/jastrow/types.h"

#include <string.h>

bool mc_is_rpa_jastrow(const mc_element *jastrow)
{
    return (mc_element_is(jastrow, &mc_two_body_jastrow.rule) ||
            mc_element_is(jastrow, &mc_one_body_jastrow.rule)) &&
           mc_get_word(jastrow, "function", 0) >= MC_RPA_WORD;
}

/* A negative number stands for the default. */
static mc_optional get_setting(const mc_element *jastrow, const char *name)
{
    const double value = mc_get_real(jastrow, name, -1);
    return (mc_optional){value >= 0, value};
}

static mc_status add_term(const mc_reader *reader, const mc_element *jastrow, mc_jastrow_kind kind,
                          mc_correlation_spec *function, mc_wavefunction_spec *psi)
{
    const mc_path name = mc_path_of("%.100s_%s", mc_get_text(jastrow, "name", "RPA"),
                                    kind == MC_TWO_BODY ? "short" : "long");
    MC_TRY(mc_arena_copy_text(reader->arena, name.text, &function->label.id, reader->err));
    function->label.optimised = mc_get_switch(jastrow, "optimize", true);
    psi->jastrows[psi->jastrow_count++] = (mc_jastrow_spec){.origin = jastrow->origin,
                                                            .name = function->label.id,
                                                            .kind = kind,
                                                            .correlation_count = 1,
                                                            .correlations = function};
    return MC_OK;
}

static mc_status check_rpa(const mc_reader *reader, const mc_element *jastrow, const mc_cell *cell)
{
    const mc_field *function = mc_get(jastrow, "function");
    const mc_electrons_spec *electrons = &reader->model->system.electrons;
    const mc_element *stray = mc_child(jastrow, jastrow->rule->children[0]);
    if (!mc_element_is(jastrow, &mc_two_body_jastrow.rule))
        return mc_field_refuse(function, "bspline, pade or pade2 for one body", reader->err);
    if (!mc_cell_is_bulk(cell) || electrons->kinds ||
        electrons->count[0] + electrons->count[1] == 0)
        return mc_field_refuse(function,
                               "bspline, since that one is for electrons in a cell with bconds of "
                               "p p p",
                               reader->err);
    if (stray)
        return mc_fail_at(reader->err, stray->origin,
                          "found <%s> in an RPA function, which has no coefficients; expected "
                          "none, or function=\"bspline\"",
                          stray->name);
    return MC_OK;
}

mc_status mc_read_rpa_jastrow(const mc_reader *reader, const mc_element *jastrow,
                              mc_model_spec *model)
{
    const int *counts = model->system.electrons.count;
    mc_cell cell;
    MC_TRY(mc_cell_build(&model->system.cell, &cell, reader->err));
    MC_TRY(check_rpa(reader, jastrow, &cell));
    const mc_rpa rpa = {.yukawa = mc_get_word(jastrow, "function", 0) != MC_RPA_WORD,
                        .rs = get_setting(jastrow, "rs"),
                        .k_cutoff = get_setting(jastrow, "kc"),
                        .cell = &cell,
                        .electrons = counts[0] + counts[1]};
    mc_correlation_spec *parts = NULL;
    MC_TRY(MC_ALLOCATE(reader->arena, parts, 2, reader->err));
    parts[0].origin = parts[0].coefficients_origin = jastrow->origin;
    parts[1] = parts[0];
    MC_TRY(mc_rpa_split(&rpa, reader->arena, &parts[0], &parts[1], reader->err));
    if (mc_get_switch(jastrow, "shortrange", true))
        MC_TRY(add_term(reader, jastrow, MC_TWO_BODY, &parts[0], &model->wavefunction));
    if (mc_get_switch(jastrow, "longrange", true) && parts[1].coefficient_count > 0)
        MC_TRY(add_term(reader, jastrow, MC_K_SPACE, &parts[1], &model->wavefunction));
    return MC_OK;
}

static bool starts_from_zero(const mc_correlation_spec *pair)
{
    double norm = 0;
    for (int k = 0; k < pair->coefficient_count; k++)
        norm += pair->coefficients[k] * pair->coefficients[k];
    return norm <= 1e-12;
}

mc_status mc_start_from_rpa(const mc_reader *reader, const mc_jastrow_spec *term,
                            mc_correlation_spec *pair)
{
    const mc_system_spec *system = &reader->model->system;
    const mc_electrons_spec *electrons = &system->electrons;
    const int count = electrons->count[0] + electrons->count[1];
    if (term->kind != MC_TWO_BODY || term->function != MC_JASTROW_BSPLINE || count == 0 ||
        !mc_has_images(&system->cell) || !starts_from_zero(pair))
        return MC_OK;
    if (electrons->kinds)
        return mc_fail_at(reader->err, term->origin,
                          "init=\"rpa\" is for electrons alone; expected coefficients, or no init");
    const char *first = electrons->group_name[0];
    const bool alike = strcmp(pair->species_a ? pair->species_a : first,
                              pair->species_b ? pair->species_b : first) == 0;
    mc_cell cell;
    MC_TRY(mc_cell_build(&system->cell, &cell, reader->err));
    return mc_rpa_start(&cell, count, mc_value_or(pair->cusp, alike ? -0.25 : -0.5), reader->arena,
                        pair, reader->err);
}
