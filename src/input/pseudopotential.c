/* A <pseudo> entry of the Hamiltonian, and the file of semilocal potentials that it names. */
#include "base/log.h"
#include "base/path.h"
#include "formats/casino.h"
#include "formats/names.h"
#include "formats/nwchem.h"
#include "formats/upf.h"
#include "formats/xyz.h"
#include "hamiltonian/core_table.h"
#include "input/reader.h"

#include <math.h>
#include <string.h>

const mc_type mc_pseudo_format_type = {
    .form = MC_FORM_WORD,
    .words = "xml|upf|casino nwchem",
    .missing_words = "table gamess",
    .missing_feature = "pseudopotential formats other than xml, upf, casino and nwchem"};

const mc_type mc_channel_type = {.form = MC_FORM_NUMBER,
                                 .words = "s p d f g h i j",
                                 .whole = true,
                                 .most = MC_MAX_CHANNELS - 1,
                                 .expected = "a digit from 0 to 7, or one of s p d f g h i j"};
static const mc_type points_type = {.form = MC_FORM_NUMBER, .whole = true, .least = 2, .most = 1e7};
static const mc_type spacing_type = {.form = MC_FORM_WORD, .words = "log linear"};
static const mc_type bohr_type = {.form = MC_FORM_WORD, .words = "bohr"};
static const mc_type energy_unit_type = {.form = MC_FORM_WORD,
                                         .words = "hartree|hartrees rydberg|rydbergs"};
static const mc_type quantity_type = {.form = MC_FORM_WORD, .words = "r*V V"};

static const mc_rule inline_rule = {.names = "header local semilocal grid",
                                    .missing_feature =
                                        "pseudopotentials that are written in the input itself"};

const mc_rule mc_pseudo_entry_rule = {
    .names = "pseudo",
    .attributes = MC_KEYS({.names = "elementType|symbol", .type = &mc_text_type, .required = true},
                          {.names = "href", .type = &mc_text_type},
                          {.names = "format", .type = &mc_pseudo_format_type},
                          {.names = "nrule", .type = &mc_count_type},
                          {.names = "l-local", .type = &mc_channel_type},
                          {.names = "disable_randomize_grid", .type = &mc_switch_type}),
    .inert_attributes = "cutoff lmax",
    .children = MC_RULES(&inline_rule),
};

static const mc_rule header_rule = {
    .names = "header",
    .single = true,
    .attributes = MC_KEYS({.names = "symbol", .type = &mc_text_type},
                          {.names = "atomic-number", .type = &mc_count_or_zero_type},
                          {.names = "zval", .type = &mc_non_negative_type, .required = true}),
    .any_attributes = true,
};

static const mc_rule grid_rule = {
    .names = "grid",
    .single = true,
    .attributes = MC_KEYS(
        {.names = "type", .type = &spacing_type}, {.names = "units", .type = &bohr_type},
        {.names = "npts", .type = &points_type, .required = true},
        {.names = "ri", .type = &mc_non_negative_type}, {.names = "rf", .type = &mc_positive_type},
        {.names = "scale|ascale", .type = &mc_positive_type},
        {.names = "step|astep", .type = &mc_positive_type}),
    .inert_attributes = "id name ref grid_id grid_def",
};

static const mc_rule data_rule = {.names = "data", .single = true, .content = &mc_reals_type};
/* As in QMCPACK, only the grid at the top of the file counts. */
static const mc_rule inner_grid_rule = {.names = "grid", .opaque = true};
static const mc_rule function_rule = {
    .names = "radfunc", .single = true, .children = MC_RULES(&data_rule, &inner_grid_rule)};

static const mc_rule any_channel_rule = {
    .names = "vps vps_so",
    .attributes = MC_KEYS({.names = "l", .type = &mc_channel_type, .required = true},
                          {.names = "cutoff", .type = &mc_non_negative_type}),
    .inert_attributes = "principal-n principle-n spin occupation",
    .children = MC_RULES(&function_rule),
};
static const mc_rule channel_rule = {.names = "vps", .base = &any_channel_rule};
static const mc_rule spin_orbit_rule = {.names = "vps_so", .base = &any_channel_rule};

static const mc_rule semilocal_rule = {
    .names = "semilocal",
    .single = true,
    .attributes = MC_KEYS(
        {.names = "units", .type = &energy_unit_type}, {.names = "format", .type = &quantity_type},
        {.names = "l-local", .type = &mc_channel_type}, {.names = "nrule", .type = &mc_count_type}),
    .inert_attributes = "npots-down npots-up npots-so npots srule",
    .children = MC_RULES(&channel_rule, &spin_orbit_rule),
};

static const mc_rule l2_rule = {
    .names = "L2",
    .single = true,
    .attributes = MC_KEYS({.names = "units", .type = &energy_unit_type},
                          {.names = "format", .type = &quantity_type},
                          {.names = "cutoff", .type = &mc_positive_type, .required = true}),
    .children = MC_RULES(&function_rule),
};

static const mc_rule unused_rule = {
    .names = "pseudowave-functions valence-charge pseudocore-charge", .opaque = true};

const mc_rule mc_pseudo_file_rule = {
    .names = "pseudo",
    .any_attributes = true,
    .children = MC_RULES(&header_rule, &grid_rule, &semilocal_rule, &l2_rule, &unused_rule),
};

/* An angular momentum is a letter or a digit. */
static int get_channel(const mc_element *element, const char *name, int otherwise)
{
    const int letter = mc_get_word(element, name, -1);
    return letter >= 0 ? letter : mc_get_int(element, name, otherwise);
}

/* linear: r_i = ri + i (rf - ri) / (n - 1);  log: r_i = ri (rf / ri)^(i / (n - 1)),
 * or with a scale and a step r_i = scale (exp(i step) - 1). */
static mc_status read_grid(const mc_reader *reader, const mc_element *grid,
                           mc_pseudopotential_spec *pseudo)
{
    const bool linear = mc_get_word(grid, "type", 0) == 1;
    const double first = mc_get_real(grid, "ri", -1), last = mc_get_real(grid, "rf", -1);
    const double scale = mc_get_real(grid, "scale", 0), step = mc_get_real(grid, "step", 0);
    const bool by_step = !linear && scale > 0 && step > 0;
    if (!by_step && !((linear ? first >= 0 : first > 0) && last > first))
        return mc_fail_at(reader->err, grid->origin, "<grid> has no valid range; expected %s",
                          linear ? "0 <= ri < rf" : "0 < ri < rf, or a scale and a step");
    const int n = pseudo->point_count = mc_get_int(grid, "npts", 0);
    MC_TRY(MC_ALLOCATE(reader->arena, pseudo->radii, n, reader->err));
    for (int i = 0; i < n; i++)
        if (linear)
            pseudo->radii[i] = first + i * (last - first) / (n - 1);
        else
            pseudo->radii[i] =
                by_step ? scale * expm1(i * step) : first * pow(last / first, i / (n - 1.0));
    if (pseudo->radii[n - 1] <= MC_LARGEST_REAL) return MC_OK;
    return mc_fail_at(reader->err, grid->origin, "<grid> reaches r = %g; expected a smaller step",
                      pseudo->radii[n - 1]);
}

static double hartree_per_unit(const mc_element *element)
{
    return mc_get_word(element, "units", 0) == 1 ? 0.5 : 1;
}

/* Converts the data of `owner`'s <radfunc> to r V, in place. `form` gives their format. */
static mc_status read_function(const mc_element *owner, const mc_element *form, double unit,
                               const mc_pseudopotential_spec *pseudo, double **r_times_v,
                               mc_error *err)
{
    const mc_element *function = NULL, *data = NULL;
    MC_TRY(mc_require_child(owner, &function_rule, &function, err));
    MC_TRY(mc_require_child(function, &data_rule, &data, err));
    if (data->content.count != pseudo->point_count)
        return mc_fail_at(err, data->origin, "<data> has %ld numbers; expected the grid's %d",
                          data->content.count, pseudo->point_count);
    const bool lacks_r = mc_get_word(form, "format", 0) == 1;
    *r_times_v = data->content.numbers;
    for (int i = 0; i < pseudo->point_count; i++)
        (*r_times_v)[i] *= unit * (lacks_r ? pseudo->radii[i] : 1);
    return MC_OK;
}

static mc_status read_channel(const mc_element *channel, double unit,
                              mc_pseudopotential_spec *pseudo, double **r_times_v, mc_error *err)
{
    pseudo->cutoff = fmax(pseudo->cutoff, mc_get_real(channel, "cutoff", 0));
    return read_function(channel, channel->parent, unit, pseudo, r_times_v, err);
}

static mc_status read_channels(const mc_element *semilocal, mc_pseudopotential_spec *pseudo,
                               mc_error *err)
{
    const double unit = hartree_per_unit(semilocal);
    MC_EACH_CHILD (channel, semilocal, &channel_rule) {
        if (get_channel(channel, "l", -1) != pseudo->channel_count)
            return mc_field_refuse(mc_get(channel, "l"), "the channels s, p, d, ... in that order",
                                   err);
        MC_TRY(
            read_channel(channel, unit, pseudo, &pseudo->r_times_v[pseudo->channel_count++], err));
    }
    MC_EACH_CHILD (channel, semilocal, &spin_orbit_rule) {
        if (get_channel(channel, "l", -1) != pseudo->spin_orbit_count + 1)
            return mc_field_refuse(mc_get(channel, "l"),
                                   "the spin-orbit channels p, d, f, ... in that order", err);
        MC_TRY(read_channel(channel, 1, pseudo,
                            &pseudo->r_times_spin_orbit[pseudo->spin_orbit_count++], err));
    }
    if (unit == 1 || pseudo->spin_orbit_count == 0) return MC_OK;
    return mc_fail_at(
        err, semilocal->origin,
        "the units are rydberg, but QMCPACK reads <vps_so> in hartree all the same, so "
        "either may be meant; expected a file in hartree");
}

static mc_status read_file(const mc_reader *reader, mc_element *root,
                           mc_pseudopotential_spec *pseudo)
{
    mc_error *err = reader->err;
    if (!mc_names_have(mc_pseudo_file_rule.names, root->name))
        return mc_fail_at(err, pseudo->origin,
                          "the root element of \"%s\" is <%.60s>; expected a <pseudo> potential",
                          pseudo->path, root->name);
    MC_TRY(mc_grammar_check(root, &mc_pseudo_file_rule, &mc_pseudo_file_rule, reader->arena, err));
    const mc_element *header = NULL, *grid = NULL, *semilocal = NULL, *first = NULL;
    MC_TRY(mc_require_child(root, &header_rule, &header, err));
    MC_TRY(mc_require_child(root, &grid_rule, &grid, err));
    MC_TRY(mc_require_child(root, &semilocal_rule, &semilocal, err));
    MC_TRY(mc_require_child(semilocal, &channel_rule, &first, err));
    pseudo->symbol = mc_get_text(header, "symbol", NULL);
    pseudo->atomic_number = mc_get_int(header, "atomic-number", 0);
    pseudo->valence = mc_get_real(header, "zval", 0);
    pseudo->local_channel = get_channel(semilocal, "l-local", -1);
    pseudo->quadrature_rule = mc_get_int(semilocal, "nrule", MC_DEFAULT_QUADRATURE_RULE);
    MC_TRY(read_grid(reader, grid, pseudo));
    MC_TRY(read_channels(semilocal, pseudo, err));
    const mc_element *l2 = mc_child(root, &l2_rule);
    if (!l2) return MC_OK;
    pseudo->l2_cutoff = mc_get_real(l2, "cutoff", 0);
    return read_function(l2, l2, hartree_per_unit(l2), pseudo, &pseudo->r_times_l2, err);
}

/* Only beside such a file do the entry's lmax and cutoff mean anything. */
static mc_status read_casino(mc_reader *reader, const mc_element *entry, const char *bytes,
                             size_t size, mc_pseudopotential_spec *pseudo)
{
    mc_text text;
    MC_TRY(mc_text_open(pseudo->path, bytes, size, "", &text, reader->err));
    MC_TRY(mc_casino_read(text, reader->arena, pseudo, reader->err));
    mc_field *highest = entry ? mc_written_attribute(entry, "lmax") : NULL;
    mc_field *cutoff = entry ? mc_written_attribute(entry, "cutoff") : NULL;
    const double whole_range = pseudo->cutoff;
    if (highest) {
        MC_TRY(mc_field_parse(highest, &mc_channel_type, reader->arena, reader->err));
        const int l = highest->word >= 0 ? highest->word : (int)highest->number;
        if (l >= pseudo->channel_count || l < get_channel(entry, "l-local", pseudo->local_channel))
            return mc_field_refuse(highest, "a channel of the file, from the local one up",
                                   reader->err);
        pseudo->channel_count = l + 1;
    }
    if (!cutoff) return MC_OK;
    MC_TRY(mc_field_parse(cutoff, &mc_positive_type, reader->arena, reader->err));
    pseudo->cutoff = cutoff->number;
    if (pseudo->cutoff < whole_range)
        mc_log("%s is cut off at %g bohr, as its entry says; its channels meet at %.3g bohr",
               pseudo->path, pseudo->cutoff, whole_range);
    return MC_OK;
}

/* An entry that names the local channel takes a UPF file as it is. */
static mc_status read_table(mc_reader *reader, const mc_element *entry, mc_origin at,
                            mc_pseudopotential_spec *pseudo)
{
    const char *text = NULL, *doubt = NULL;
    size_t size = 0;
    MC_TRY(mc_load_file(reader, pseudo->path, at, &text, &size));
    if (mc_is_casino(text) || mc_names_have("casino", mc_get_text(entry, "format", "")))
        return read_casino(reader, entry, text, size, pseudo);
    if (mc_is_upf(text)) {
        MC_TRY(mc_upf_read_semilocal(text, reader->arena, pseudo, &doubt, reader->err));
        if (pseudo->channel_count == 1 || mc_get(entry, "l-local") ||
            reader->job->edition == MC_FIRST_EDITION)
            return MC_OK;
        return mc_take_published_form(reader, at, doubt, pseudo);
    }
    mc_element *root = NULL;
    MC_TRY(mc_xml_parse(pseudo->path, text, size, reader->arena, &root, reader->err));
    return read_file(reader, root, pseudo);
}

mc_status mc_read_pseudopotential_table(mc_reader *reader, mc_origin at,
                                        mc_pseudopotential_spec *pseudo)
{
    return read_table(reader, NULL, at, pseudo);
}

/* The element follows from the species' name. */
static mc_status read_gaussian_terms(mc_reader *reader, mc_origin at,
                                     mc_pseudopotential_spec *pseudo)
{
    const mc_core_potential *core = NULL;
    mc_nwchem_query query = {.name = mc_file_name_of(pseudo->path),
                             .atomic_number = mc_element_of_label(pseudo->species)};
    MC_TRY(mc_load_text(reader, pseudo->path, at, MC_NWCHEM_COMMENT_MARKS, &query.text));
    if (query.atomic_number)
        MC_TRY(mc_nwchem_read_potential(&query, reader->arena, &core, reader->err));
    if (core)
        return mc_core_tabulate(core, query.atomic_number, reader->arena, pseudo, reader->err);
    return mc_fail_at(reader->err, at,
                      "\"%s\" has no pseudopotential in NWChem format for the element \"%.60s\"",
                      pseudo->path, pseudo->species);
}

/* Many inputs say format="xml" on the term, so an entry's own file name counts before that. */
static bool is_nwchem(const mc_element *entry, const char *path)
{
    const char *dot = strrchr(path, '.');
    const bool by_name = dot && mc_names_have(".nw .nwchem", dot);
    const int of_term = entry ? mc_get_word(entry->parent, "format", 0) : 0;
    return mc_get_word(entry, "format", by_name ? 1 : of_term) == 1;
}

mc_status mc_read_pseudopotential_file(mc_reader *reader, const mc_element *entry, mc_origin at,
                                       mc_pseudopotential_spec *pseudo)
{
    return is_nwchem(entry, pseudo->path) ? read_gaussian_terms(reader, at, pseudo)
                                          : read_table(reader, entry, at, pseudo);
}

mc_status mc_read_named_pseudopotential(mc_reader *reader, const mc_element *entry,
                                        const char *href, mc_origin at,
                                        mc_pseudopotential_spec *pseudo)
{
    MC_TRY(mc_find_file(reader, href, at, &pseudo->path));
    MC_TRY(mc_read_pseudopotential_file(reader, entry, at, pseudo));
    pseudo->local_channel = get_channel(entry, "l-local", pseudo->local_channel);
    pseudo->quadrature_rule = mc_get_int(entry, "nrule", pseudo->quadrature_rule);
    pseudo->fixed_grid = mc_get_switch(entry, "disable_randomize_grid", false);
    return MC_OK;
}

mc_status mc_read_pseudopotential(mc_reader *reader, const mc_element *entry,
                                  mc_pseudopotential_spec *pseudo)
{
    const mc_field *href = mc_get(entry, "href");
    if (!href)
        return mc_fail_at(reader->err, entry->origin, "<%s> lacks the attribute \"href\"",
                          entry->name);
    pseudo->origin = entry->origin;
    pseudo->species = mc_get_text(entry, "elementType", NULL);
    return mc_read_named_pseudopotential(reader, entry, href->text, href->origin, pseudo);
}
