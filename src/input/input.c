/* The document as a whole: <simulation>, <qmcsystem> and <include>. */
#include "input/input.h"
#include "base/checksum.h"
#include "formats/names.h"
#include "input/backflow.h"
#include "input/reader.h"
#include "input/shorthand/shorthand.h"

#include <string.h>

static const mc_type dimension_type = {.form = MC_FORM_WORD,
                                       .words = "3",
                                       .missing_words = "1 2",
                                       .missing_feature = "fewer than three dimensions"};

static const mc_rule system_rule = {
    .names = "qmcsystem",
    .attributes = MC_KEYS({.names = "dim", .type = &dimension_type}),
    .children =
        MC_RULES(&mc_cell_rule, &mc_particle_set_rule, &mc_wavefunction_rule, &mc_hamiltonian_rule,
                 &mc_estimators_rule, &mc_init_rule, &mc_random_rule, &mc_walker_set_rule,
                 &mc_qmc_rule, &mc_loop_rule, &mc_crystal_rule, &mc_molecule_rule, &mc_twists_rule),
};

static const mc_rule include_rule = {
    .names = "include",
    .attributes = MC_KEYS({.names = "href", .type = &mc_text_type, .required = true}),
};

static const mc_rule afqmc_rule = {.names = "AFQMCInfo WalkerSet Propagator execute",
                                   .missing_feature = "auxiliary-field quantum Monte Carlo"};

/* QMCPACK passes over a cell or estimators that stand here, so what they mean is in doubt. */
const mc_rule mc_simulation_rule = {
    .names = "simulation",
    .children =
        MC_RULES(&mc_project_rule, &mc_random_rule, &system_rule, &include_rule,
                 &mc_particle_set_rule, &mc_wavefunction_rule, &mc_hamiltonian_rule, &mc_init_rule,
                 &mc_walker_set_rule, &mc_traces_rule, &mc_qmc_rule, &mc_loop_rule, &afqmc_rule,
                 &mc_crystal_rule, &mc_molecule_rule, &mc_twists_rule),
};

/* The root of an included file, whatever its name, is a <qmcsystem>. So includes do not nest. */
static mc_status load_include(mc_reader *reader, const mc_element *include, mc_element **root)
{
    const mc_field *href = mc_get(include, "href");
    const char *path = NULL;
    MC_TRY(mc_find_file(reader, href->text, href->origin, &path));
    if (mc_is_one_file(path, reader->job->path))
        return mc_field_refuse(href, "another file, since an input cannot include itself",
                               reader->err);
    MC_TRY(mc_load_xml(reader, path, href->origin, root));
    return mc_grammar_check(*root, &system_rule, &mc_simulation_rule, reader->arena, reader->err);
}

/* Puts the children of each <qmcsystem> and each included root in its place. */
static mc_status flatten(mc_reader *reader, mc_element *simulation)
{
    int includes = 0;
    for (mc_element **link = &simulation->children; *link;) {
        mc_element *element = *link, *block = element;
        if (mc_element_is(element, &include_rule)) {
            if (++includes > MC_MAX_INCLUDES)
                return mc_fail_at(reader->err, element->origin,
                                  "the input has more includes than the limit of %d",
                                  MC_MAX_INCLUDES);
            MC_TRY(load_include(reader, element, &block));
        }
        if (!mc_element_is(block, &system_rule)) {
            link = &element->next;
            continue;
        }
        for (*link = block->children; *link;) link = &(*link)->next;
        *link = element->next;
    }
    return MC_OK;
}

static mc_status find_only(const mc_reader *reader, const mc_rule *rule, const mc_element **found)
{
    MC_TRY(mc_require_child(reader->simulation, rule, found, reader->err));
    const mc_element *second = mc_first_of((*found)->next, rule);
    if (!second) return MC_OK;
    return mc_fail_at(reader->err, second->origin,
                      "found a second <%s>, after %s:%ld; mcrun supports only one in an input",
                      second->name, (*found)->origin.file, (*found)->origin.line);
}

static mc_status copy_text(mc_reader *reader, const char *text, size_t size)
{
    mc_job *job = reader->job;
    if (size > MC_MAX_TEXT_BYTES)
        return mc_fail_at(reader->err, (mc_origin){.file = job->path},
                          "the text has %zu bytes; the size limit for XML is %d MiB", size,
                          MC_MAX_TEXT_BYTES >> 20);
    char *copy = NULL;
    MC_TRY(MC_ALLOCATE(reader->arena, copy, size + 1, reader->err));
    job->text = memcpy(copy, text, size);
    job->text_size = size;
    job->texts_hash = (uint32_t)mc_short_checksum(text, size);
    return MC_OK;
}

static mc_status load_simulation(mc_reader *reader, const char *path, const char *text, size_t size)
{
    mc_job *job = reader->job;
    MC_TRY(mc_arena_copy_text(reader->arena, path, &job->path, reader->err));
    MC_TRY(MC_ALLOCATE(reader->arena, job->files, MC_MAX_FILES, reader->err));
    job->files[job->file_count++] = job->path;
    MC_TRY(text ? copy_text(reader, text, size)
                : mc_load_file(reader, path, (mc_origin){0}, &job->text, &job->text_size));

    mc_element *root = NULL;
    MC_TRY(mc_xml_parse(job->path, job->text, job->text_size, reader->arena, &root, reader->err));
    if (!mc_names_have(mc_simulation_rule.names, root->name))
        return mc_fail_at(reader->err, root->origin,
                          "the root element is <%.60s>; expected <simulation>", root->name);
    MC_TRY(mc_grammar_check(root, &mc_simulation_rule, &mc_simulation_rule, reader->arena,
                            reader->err));
    reader->simulation = root;
    return flatten(reader, root);
}

static mc_status read_shorthand(mc_reader *reader, mc_input *input)
{
    const bool is_crystal = mc_element_is(reader->shorthand, &mc_crystal_rule);
    MC_TRY(is_crystal ? mc_read_crystal(reader, &input->model)
                      : mc_read_molecule(reader, &input->model, &input->molecule));
    if (is_crystal) MC_TRY(mc_add_finite_size(reader));
    return mc_read_sections(reader);
}

static mc_status read_written_system(mc_reader *reader, mc_model_spec *model)
{
    MC_TRY(find_only(reader, &mc_wavefunction_rule, &reader->wavefunction));
    MC_TRY(find_only(reader, &mc_hamiltonian_rule, &reader->hamiltonian));
    MC_TRY(mc_choose_particle_sets(reader));
    MC_TRY(mc_read_cell(reader, &model->system.cell));
    MC_TRY(mc_read_particles(reader, &model->system));
    /* mcrun's defaults for the sections follow from the Hamiltonian. */
    const bool own_defaults =
        mc_get_word(mc_child(reader->simulation, &mc_project_rule), "defaults", 0) == 1;
    if (own_defaults) {
        MC_TRY(mc_read_hamiltonian(reader, &model->hamiltonian));
        MC_TRY(mc_complete_written_sections(reader, model));
    }
    MC_TRY(mc_read_sections(reader));
    MC_TRY(mc_read_wavefunction(reader, &model->system, &model->wavefunction));
    if (!own_defaults) MC_TRY(mc_read_hamiltonian(reader, &model->hamiltonian));
    return reader->job->edition == MC_FIRST_EDITION ? MC_OK : mc_spare_pseudo_ions(reader, model);
}

mc_status mc_input_read(const char *path, mc_arena *arena, mc_input *input, mc_error *err)
{
    return mc_input_read_text(path, NULL, 0, MC_EDITION, arena, input, err);
}

mc_status mc_input_read_name(const char *path, const char *text, size_t size, mc_arena *arena,
                             const char **id, int *first_series, mc_error *err)
{
    mc_job job = {.edition = MC_FIRST_EDITION}; /* which refuses least */
    mc_reader reader = {.arena = arena, .err = err, .job = &job};
    MC_TRY(load_simulation(&reader, path, text, size));
    MC_TRY(mc_read_project(&reader));
    *id = job.id;
    *first_series = mc_get_int(mc_child(reader.simulation, &mc_project_rule), "series", 0);
    return MC_OK;
}

static mc_status read_set(mc_reader *reader, const mc_element *relax, mc_input *input)
{
    MC_TRY(relax ? mc_read_relaxation(reader, relax, &input->set)
                 : mc_read_set(reader, &input->set));
    MC_TRY(MC_ALLOCATE(reader->arena, reader->job->sections, 1, reader->err));
    return mc_read_project(reader);
}

static mc_status read_input(const char *path, const char *text, size_t size, int edition,
                            const struct mc_member_choice *member, mc_arena *arena, mc_input *input,
                            mc_error *err)
{
    memset(input, 0, sizeof *input);
    input->job.edition = edition;
    mc_reader reader = {.arena = arena, .err = err, .job = &input->job, .member = member};
    mc_model_spec *model = &input->model;
    MC_TRY(load_simulation(&reader, path, text, size));
    reader.model = model;
    reader.shorthand = mc_child(reader.simulation, &mc_shorthand_rule);
    const mc_element *relax = NULL;
    MC_TRY(mc_find_relaxation(&reader, &relax));
    if (!member && (relax || mc_is_set(reader.shorthand))) return read_set(&reader, relax, input);
    if (relax) MC_TRY(mc_adapt_to_relaxation(&reader, relax));
    MC_TRY(reader.shorthand ? read_shorthand(&reader, input) : read_written_system(&reader, model));
    mc_vary_orbitals_for_forces(&reader, input->molecule);
    MC_TRY(mc_read_rotations(&reader, input->molecule, &model->wavefunction));
    MC_TRY(mc_check_stamp(&reader, &model->wavefunction));
    memcpy((void *)input->orbital_sets, (const void *)reader.orbital_sets,
           sizeof input->orbital_sets);
    input->simulation = reader.simulation;
    input->wavefunction_element = reader.wavefunction;
    mc_drop_idle_l2_diffusion(&input->job, &model->hamiltonian.pseudo);
    MC_TRY(mc_read_jastrows(&reader, model));
    MC_TRY(mc_read_backflow(&reader, model));
    MC_TRY(mc_fit_to_distortions(&reader, model));
    input->distortions = reader.distortions;
    MC_TRY(mc_read_mpc(&reader, &model->wavefunction, &model->hamiltonian.mpc));
    MC_TRY(mc_read_estimators(&reader, model));
    input->job.delay_rank = model->wavefunction.delay_rank;
    MC_TRY(mc_read_project(&reader));
    MC_TRY(mc_read_twists(&reader, &input->twists));
    if (input->job.edition != MC_FIRST_EDITION) MC_TRY(mc_refuse_contradictions(model, err));
    mc_warn_of_oversights(&reader, model);
    return MC_OK;
}

mc_status mc_input_read_text(const char *path, const char *text, size_t size, int edition,
                             mc_arena *arena, mc_input *input, mc_error *err)
{
    return read_input(path, text, size, edition, NULL, arena, input, err);
}

mc_status mc_input_read_member(const mc_input *whole, const struct mc_member_choice *member,
                               mc_arena *arena, mc_input *input, mc_error *err)
{
    const mc_job *job = &whole->job;
    mc_reader reader = {.arena = arena, .err = err, .job = &input->job};
    MC_TRY(
        read_input(job->path, job->text, job->text_size, job->edition, member, arena, input, err));
    for (int k = 1; k < job->file_count; k++)
        MC_TRY(mc_add_file(&reader, job->files[k], (mc_origin){.file = job->path}));
    return MC_OK;
}

bool mc_input_has_shorthand(const mc_input *input)
{
    return mc_element_is(input->wavefunction_element, &mc_shorthand_rule);
}
