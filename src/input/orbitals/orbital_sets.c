/* <sposet_collection> and <sposet>. Only the sets that a determinant uses are read. */
#include "input/orbitals/orbital_types.h"

#include <string.h>

/* In the order of mc_orbital_family. */
static const mc_type family_type = {
    .form = MC_FORM_WORD,
    .words =
        "free|heg|jellium|electron-gas bspline|einspline|spline|spinorbspline MolecularOrbital|MO",
    .missing_words = "pw PWBasis sho composite",
    .missing_feature = "orbitals other than bspline, MolecularOrbital and free"};
static const mc_type tiling_type = {.form = MC_FORM_LIST,
                                    .whole = true,
                                    .least = -1000,
                                    .most = 1000,
                                    .count = 9,
                                    .expected = "9 whole numbers within 1000"};
const mc_type mc_twist_index_type = {
    .form = MC_FORM_NUMBER, .whole = true, .least = -1, .most = 1e9};
const mc_type mc_mesh_factor_type = {.form = MC_FORM_NUMBER,
                                     .words = "auto",
                                     .least = 0.01,
                                     .most = 100,
                                     .expected = "a number from 0.01 to 100, or auto"};
const mc_type mc_table_precision_type = {.form = MC_FORM_WORD, .words = "double single|float"};
static const mc_type sort_type = {.form = MC_FORM_NUMBER, .whole = true, .most = MC_SORT_BY_BAND};
static const mc_type spin_type = {.form = MC_FORM_NUMBER, .whole = true, .most = MC_SPINS - 1};
static const mc_type size_type = {.form = MC_FORM_NUMBER, .whole = true, .most = 1e6};

enum { GROUND, EXCITED, TABLE };
static const mc_type mode_type = {.form = MC_FORM_WORD, .words = "ground excited table"};
static const mc_type format_type = {.form = MC_FORM_WORD, .words = "energy band"};

const mc_rule mc_occupation_rule = {
    .names = "occupation",
    .single = true,
    .attributes = MC_KEYS(
        {.names = "mode", .type = &mode_type}, {.names = "format", .type = &format_type},
        {.names = "pairs", .type = &size_type}, {.names = "spindataset", .type = &spin_type}),
    .inert_attributes = "size",
    .content = &mc_reals_type,
};

const mc_rule mc_coefficient_rule = {
    .names = "coefficient|coefficients",
    .single = true,
    .attributes = MC_KEYS({.names = "size", .type = &size_type},
                          {.names = "spindataset", .type = &spin_type}),
    .inert_attributes = "id type dataset",
    .content = &mc_reals_type,
};

const mc_rule mc_orbital_set_rule = {
    .names = "sposet",
    .attributes = MC_KEYS(
        {.names = "name|id", .type = &mc_text_type}, {.names = "size", .type = &size_type},
        {.names = "spindataset", .type = &spin_type}, {.names = "group", .type = &spin_type},
        {.names = "basisset", .type = &mc_text_type}, {.names = "twist", .type = &mc_vector_type},
        {.names = "index_min", .type = &mc_count_or_zero_type},
        {.names = "index_max", .type = &mc_count_or_zero_type},
        {.names = "energy_min", .type = &mc_real_type},
        {.names = "energy_max", .type = &mc_real_type},
        {.names = "cuspInfo", .type = &mc_text_type}, {.names = "spare", .type = &size_type}),
    .inert_attributes = "type source spin optimize optimizable gpu version debug",
    .children = MC_RULES(&mc_occupation_rule, &mc_coefficient_rule, &mc_given_angles_rule),
};

const mc_rule mc_collection_rule = {
    .names = "sposet_collection|sposet_builder",
    .attributes = MC_KEYS(
        {.names = "type", .type = &family_type}, {.names = "href", .type = &mc_text_type},
        {.names = "source", .type = &mc_text_type}, {.names = "tilematrix", .type = &tiling_type},
        {.names = "twist", .type = &mc_vector_type},
        {.names = "twistnum", .type = &mc_twist_index_type},
        {.names = "meshfactor", .type = &mc_mesh_factor_type},
        {.names = "precision", .type = &mc_table_precision_type},
        {.names = "sort", .type = &sort_type}, {.names = "check_orb_norm", .type = &mc_switch_type},
        {.names = "hybridrep", .type = &mc_hybrid_type},
        {.names = "field", .type = &mc_field_choice_type},
        {.names = "cuspCorrection", .type = &mc_switch_type}),
    .inert_attributes = "name version size transform keyword key PBCimages gpu gpusharing truncate "
                        "buffer save_coefs skip_checks LR_dim_cutoff randomize rmax_core dilation "
                        "tag usegrid shell shell2 bconds distributed_ranks shared_ranks "
                        "smoothing_scheme smoothing_function",
    .children = MC_RULES(&mc_orbital_set_rule, &mc_basis_set_rule, &mc_rotated_set_rule),
};

mc_status mc_read_occupation(const mc_element *element, mc_orbital_spec *orbitals, mc_error *err)
{
    mc_occupation_spec *occupation = &orbitals->occupation;
    occupation->origin = element ? element->origin : orbitals->origin;
    if (!element) return MC_OK;
    const long count = element->content.count;
    const int mode = mc_get_word(element, "mode", count ? TABLE : GROUND);
    if (mode == GROUND && count > 0)
        return mc_fail_at(
            err, element->origin,
            "<occupation mode=\"ground\"> has numbers; expected none, or another mode");
    if (mode == GROUND) return MC_OK;

    const bool bands = mode == EXCITED && mc_get_word(element, "format", 0) == 1;
    const long pairs = mc_get_int(element, "pairs", (int)(count / 4));
    if (bands && count != 4 * pairs)
        return mc_fail_at(err, element->origin,
                          "<occupation> has %ld numbers; expected 4 for each of %ld pairs", count,
                          pairs);
    occupation->mode = mode == TABLE ? MC_OCCUPY_TABLE : MC_OCCUPY_EXCITED;
    if (bands) occupation->mode = MC_OCCUPY_EXCITED_BANDS;
    occupation->count = (int)count;
    occupation->numbers = element->content.numbers;
    return MC_OK;
}

void mc_read_twist(const mc_element *element, double twist[3])
{
    const mc_field *field = mc_get(element, "twist");
    if (field) memcpy(twist, field->numbers, sizeof(double[3]));
}

mc_status mc_check_stray_twist(const mc_element *stray, const mc_element *home,
                               const double twist[3], mc_error *err)
{
    const mc_field *field = mc_get(stray, "twist");
    for (int axis = 0; field && axis < 3; axis++)
        if (field->numbers[axis] != twist[axis])
            return mc_fail_at(
                err, field->origin,
                "the twist of these orbitals is misplaced in <%s>; expected it in <%s>",
                stray->name, home->name);
    return MC_OK;
}

mc_status mc_check_spin_dataset(const mc_element *element, const mc_orbital_spec *orbitals,
                                mc_error *err)
{
    const mc_field *spin = mc_get(element, "spindataset");
    if (!spin || spin->number == orbitals->spin_dataset) return MC_OK;
    return mc_fail_at(err, spin->origin,
                      "spindataset=\"%s\" is misplaced in <%s>, so the orbitals would be those of "
                      "spin %d; expected it in %s",
                      spin->text, element->name, orbitals->spin_dataset,
                      orbitals->family == MC_LCAO ? "the orbital set's <coefficient>"
                                                  : "the orbital set or its <occupation>");
}

mc_status mc_check_spin_datasets(const mc_element *element, const mc_orbital_spec *orbitals,
                                 mc_error *err)
{
    for (const mc_element *child = element->children; child; child = child->next)
        MC_TRY(mc_check_spin_dataset(child, orbitals, err));
    return mc_check_spin_dataset(element, orbitals, err);
}

/* A <determinant>'s group is that of its electrons, and leaves the number here at 0. */
int mc_spin_of_bands(const mc_element *set)
{
    const int spin = mc_get_int(set, "spindataset", mc_get_int(set, "group", 0));
    return mc_get_int(mc_child(set, &mc_occupation_rule), "spindataset", spin);
}

bool mc_same_numbers(const mc_element *const sets[MC_SPINS], const mc_rule *rule)
{
    const mc_element *a = mc_child(sets[0], rule), *b = mc_child(sets[1], rule);
    const long count = a ? a->content.count : 0;
    return count == (b ? b->content.count : 0) &&
           (count == 0 ||
            memcmp(a->content.numbers, b->content.numbers, (size_t)count * sizeof(double)) == 0);
}

static mc_status read_plane_waves(mc_reader *reader, const mc_element *collection,
                                  const mc_element *set, const mc_cell_spec *cell,
                                  mc_orbital_spec *orbitals)
{
    (void)cell;
    mc_read_twist(set, orbitals->plane_waves.twist);
    return mc_check_stray_twist(collection, set, orbitals->plane_waves.twist, reader->err);
}

static const mc_orbital_type plane_wave_sets = {.read = read_plane_waves, .needs_size = true};

static const mc_orbital_type *const TYPES[] = {
    [MC_PLANE_WAVES] = &plane_wave_sets,
    [MC_SPLINE] = &mc_spline_sets,
    [MC_LCAO] = &mc_lcao_sets,
};

mc_status mc_read_orbital_set(mc_reader *reader, const mc_element *collection,
                              const mc_element *set, const mc_cell_spec *cell,
                              mc_orbital_spec *orbitals)
{
    const mc_field *type = mc_get(collection, "type"),
                   *range = mc_get_any(set, "index_min index_max energy_min energy_max");
    if (!type)
        return mc_fail_at(reader->err, collection->origin,
                          "<%s> lacks the attribute \"type\", which its orbitals need",
                          collection->name);
    if (range)
        return mc_report_missing(range->origin, range->name, "ranges of orbitals in a determinant",
                                 false, reader->err);
    orbitals->name = mc_get_text(set, "name", set->name);
    orbitals->origin = set->origin;
    orbitals->collection_origin = collection->origin;
    orbitals->family = (mc_orbital_family)type->word;
    orbitals->size = mc_get_int(set, "size", 0);
    MC_TRY(mc_read_occupation(mc_child(set, &mc_occupation_rule), orbitals, reader->err));
    MC_TRY(mc_read_cusps(reader, collection, set, orbitals));
    if (TYPES[orbitals->family]->needs_size && orbitals->size == 0)
        return mc_fail_at(reader->err, set->origin,
                          "<%s> has no size; expected the number of its orbitals", set->name);
    return TYPES[orbitals->family]->read(reader, collection, set, cell, orbitals);
}

bool mc_same_orbitals(const mc_element *const sets[MC_SPINS], const mc_orbital_spec specs[MC_SPINS])
{
    const mc_orbital_spec *a = &specs[0], *b = &specs[1];
    return sets[0]->parent == sets[1]->parent && a->size == b->size &&
           a->spin_dataset == b->spin_dataset && a->occupation.mode == b->occupation.mode &&
           mc_same_numbers(sets, &mc_occupation_rule) && TYPES[a->family]->same &&
           TYPES[a->family]->same(sets, specs);
}
