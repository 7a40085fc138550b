/* The settings of the estimators that give arrays. */
#include "base/log.h"
#include "input/estimators/types.h"

#include <string.h>

enum { USUAL_MOMENTUM_SAMPLES = 40, USUAL_MATRIX_POINTS = 10 };
static const double USUAL_REDUCED_WIDTH = 0.1, USUAL_LR_DIM_CUTOFF = 15;

static const mc_type grid_type = {.form = MC_FORM_LIST,
                                  .whole = true,
                                  .least = 1,
                                  .most = 1e6,
                                  .count = 3,
                                  .expected = "3 whole numbers from 1 to 1000000"};
static const mc_type spacing_type = {.form = MC_FORM_LIST,
                                     .least = 1e-6,
                                     .most = 1e6,
                                     .count = 3,
                                     .expected = "3 positive lengths (bohr)"};
static const mc_type reduced_width_type = {.form = MC_FORM_LIST,
                                           .least = 1e-6,
                                           .most = 1,
                                           .count = 3,
                                           .expected = "3 fractions of the cell, from 1e-6 to 1"};
static const mc_type edges_type = {.form = MC_FORM_LIST,
                                   .least = -1e6,
                                   .most = 1e6,
                                   .count = 9,
                                   .expected = "9 numbers: three vectors (bohr)"};
static const mc_type length_type = {
    .form = MC_FORM_NUMBER, .least = 1e-6, .most = 1e6, .expected = "a positive length (bohr)"};
static const mc_type samples_type = {
    .form = MC_FORM_NUMBER, .whole = true, .least = 1, .most = MC_MAX_OBSERVABLE_POINTS};
static const mc_type points_type = {.form = MC_FORM_NUMBER, .whole = true, .least = 1, .most = 40};
static const mc_type scale_type = {
    .form = MC_FORM_NUMBER, .least = 1e-3, .most = 1, .expected = "a number from 0.001 to 1"};

enum { UNIFORM_GRID, UNIFORM, BY_DENSITY };
static const mc_type integrator_type = {.form = MC_FORM_WORD,
                                        .words = "uniform_grid uniform density"};

/* A setting may be an attribute or a parameter, so one table serves for both. */
static const mc_key density_keys[] = {{.names = "name", .type = &mc_text_type},
                                      {.names = "delta", .type = &reduced_width_type},
                                      {.names = "x_min", .type = &mc_real_type},
                                      {.names = "x_max", .type = &mc_real_type},
                                      {.names = "y_min", .type = &mc_real_type},
                                      {.names = "y_max", .type = &mc_real_type},
                                      {.names = "z_min", .type = &mc_real_type},
                                      {.names = "z_max", .type = &mc_real_type},
                                      {0}};
static const mc_key spin_density_keys[] = {{.names = "name", .type = &mc_text_type},
                                           {.names = "grid", .type = &grid_type},
                                           {.names = "dr", .type = &spacing_type},
                                           {.names = "cell", .type = &edges_type},
                                           {.names = "corner", .type = &mc_vector_type},
                                           {.names = "center", .type = &mc_vector_type},
                                           {0}};
static const mc_key pair_keys[] = {
    {.names = "name", .type = &mc_text_type},    {.names = "num_bin", .type = &mc_count_type},
    {.names = "rmax", .type = &length_type},     {.names = "dr", .type = &length_type},
    {.names = "sources", .type = &mc_text_type}, {0}};
static const mc_key structure_keys[] = {
    {.names = "name", .type = &mc_text_type}, {.names = "kmax", .type = &mc_positive_type}, {0}};
static const mc_key momentum_keys[] = {{.names = "name", .type = &mc_text_type},
                                       {.names = "samples", .type = &samples_type},
                                       {.names = "kmax", .type = &mc_non_negative_type},
                                       {.names = "kmax0", .type = &mc_non_negative_type},
                                       {.names = "kmax1", .type = &mc_non_negative_type},
                                       {.names = "kmax2", .type = &mc_non_negative_type},
                                       {0}};
static const mc_key matrix_keys[] = {{.names = "name", .type = &mc_text_type},
                                     {.names = "basis", .type = &mc_text_type},
                                     {.names = "integrator", .type = &integrator_type},
                                     {.names = "points", .type = &points_type},
                                     {.names = "samples", .type = &samples_type},
                                     {.names = "scale", .type = &scale_type},
                                     {.names = "corner", .type = &mc_vector_type},
                                     {.names = "center", .type = &mc_vector_type},
                                     {.names = "normalized", .type = &mc_switch_type},
                                     {.names = "volume_normed", .type = &mc_switch_type},
                                     {0}};
static const mc_key multipole_keys[] = {
    {.names = "name", .type = &mc_text_type}, {.names = "center", .type = &mc_vector_type}, {0}};

static bool copy_numbers(const mc_element *estimator, const char *name, double *numbers)
{
    const mc_field *field = mc_get(estimator, name);
    if (field) memcpy(numbers, field->numbers, (size_t)field->count * sizeof *numbers);
    return field != NULL;
}

static mc_status read_box(const mc_element *estimator, mc_box_spec *box, mc_error *err)
{
    box->has_edges = copy_numbers(estimator, "cell", (double *)box->edges);
    box->has_corner = copy_numbers(estimator, "corner", box->corner);
    box->has_centre = copy_numbers(estimator, "center", box->centre);
    if (!box->has_corner || !box->has_centre) return MC_OK;
    return mc_fail_at(err, estimator->origin, "found both corner and center; expected one of them");
}

static mc_status read_density(mc_reader *reader, const mc_element *estimator,
                              const mc_system_spec *system, mc_estimator_spec *spec)
{
    const mc_cell_spec *cell = &system->cell;
    static const char *const lows[] = {"x_min", "y_min", "z_min"};
    static const char *const highs[] = {"x_max", "y_max", "z_max"};
    double widths[3] = {USUAL_REDUCED_WIDTH, USUAL_REDUCED_WIDTH, USUAL_REDUCED_WIDTH};
    copy_numbers(estimator, "delta", widths);
    for (int a = 0; a < 3; a++) spec->grid[a] = (int)(1 / widths[a] + 1e-9);
    if (mc_has_images(cell) || !mc_get_any(estimator, "x_min x_max y_min y_max z_min z_max"))
        return MC_OK;
    mc_box_spec *box = &spec->box;
    box->has_edges = box->has_corner = true;
    for (int a = 0; a < 3; a++) {
        box->corner[a] = mc_get_real(estimator, lows[a], 0);
        box->edges[a][a] = mc_get_real(estimator, highs[a], cell->lattice[a][a]) - box->corner[a];
        if (!(box->edges[a][a] > 0))
            return mc_fail_at(reader->err, estimator->origin, "expected %s above %s", highs[a],
                              lows[a]);
    }
    return MC_OK;
}

static mc_status read_spin_density(mc_reader *reader, const mc_element *estimator,
                                   const mc_system_spec *system, mc_estimator_spec *spec)
{
    (void)system;
    double grid[3] = {0};
    if (copy_numbers(estimator, "grid", grid) == copy_numbers(estimator, "dr", spec->spacing))
        return mc_fail_at(reader->err, estimator->origin,
                          "expected either the parameter grid or dr");
    for (int a = 0; a < 3; a++) spec->grid[a] = (int)grid[a];
    return read_box(estimator, &spec->box, reader->err);
}

static mc_status read_pairs(mc_reader *reader, const mc_element *estimator,
                            const mc_system_spec *system, mc_estimator_spec *spec)
{
    (void)system;
    spec->bins = mc_get_int(estimator, "num_bin", 0);
    spec->range = mc_get_real(estimator, "rmax", 0);
    spec->bin_width = mc_get_real(estimator, "dr", 0);
    const mc_field *sources = mc_get(estimator, "sources");
    if (!sources) sources = mc_written_attribute(estimator, "source");
    if (sources && strcmp(sources->text, reader->electron_name) != 0)
        mc_warn("%s:%ld: only pairs of electrons are counted, and none with \"%.60s\"",
                sources->origin.file, sources->origin.line, sources->text);
    return MC_OK;
}

static mc_status read_wave_vectors(mc_reader *reader, const mc_element *estimator,
                                   const mc_system_spec *system, mc_estimator_spec *spec)
{
    (void)system;
    static const char *const along[] = {"kmax0", "kmax1", "kmax2"};
    spec->k_max = mc_get_real(estimator, "kmax", 0);
    for (int a = 0; a < 3; a++) spec->k_max_along[a] = mc_get_real(estimator, along[a], 0);
    spec->k_max_times_radius = mc_get_real(mc_child(reader->simulation, &mc_cell_rule),
                                           "LR_dim_cutoff", USUAL_LR_DIM_CUTOFF);
    spec->samples = mc_get_int(estimator, "samples", USUAL_MOMENTUM_SAMPLES);
    return MC_OK;
}

static mc_status read_matrix(mc_reader *reader, const mc_element *estimator,
                             const mc_system_spec *system, mc_estimator_spec *spec)
{
    const int integrator = mc_get_word(estimator, "integrator", UNIFORM_GRID);
    const mc_origin at = estimator->origin;
    if (integrator == BY_DENSITY)
        mc_warn("%s:%ld: the integrator \"uniform\" stands in for \"density\"; the matrix may be "
                "noisier",
                at.file, at.line);
    for (int a = 0; a < 3 && integrator == UNIFORM_GRID; a++)
        spec->grid[a] = mc_get_int(estimator, "points", USUAL_MATRIX_POINTS);
    spec->samples = mc_get_int(estimator, "samples", USUAL_MATRIX_POINTS);
    spec->scale = mc_get_real(estimator, "scale", 1);
    spec->basis.normalised = mc_get_switch(estimator, "normalized", true);
    spec->basis.volume_normed = mc_get_switch(estimator, "volume_normed", true);
    MC_TRY(read_box(estimator, &spec->box, reader->err));
    const mc_field *names = mc_get(estimator, "basis");
    if (names) return mc_read_matrix_basis(reader, names, &system->cell, &spec->basis);
    return mc_fail_at(reader->err, at, "the density matrix lacks the parameter basis");
}

const mc_estimator_type mc_density_estimator = {
    .rule = {.names = "density",
             .base = &mc_estimator_rule,
             .attributes = density_keys,
             .parameters = density_keys,
             .inert_attributes = "source target debug potential",
             .dispensable = true},
    .kind = MC_DENSITY,
    .legacy_names = "density",
    .read = read_density,
};

const mc_estimator_type mc_spin_density_estimator = {
    .rule = {.names = "SpinDensity",
             .base = &mc_estimator_rule,
             .attributes = spin_density_keys,
             .parameters = spin_density_keys,
             .inert_attributes = "source target report save_memory",
             .inert_parameters = "test_moves report save_memory",
             .dispensable = true},
    .kind = MC_DENSITY,
    .read = read_spin_density,
};

const mc_estimator_type mc_pair_correlation_estimator = {
    .rule = {.names = "PairCorrelation|gofr",
             .base = &mc_estimator_rule,
             .attributes = pair_keys,
             .parameters = pair_keys,
             .inert_attributes = "source target debug",
             .inert_parameters = "debug",
             .dispensable = true},
    .kind = MC_PAIR_CORRELATION,
    .legacy_names = "gofr",
    .read = read_pairs,
};

const mc_estimator_type mc_structure_factor_estimator = {
    .rule = {.names = "StructureFactor|sk",
             .base = &mc_estimator_rule,
             .attributes = structure_keys,
             .parameters = structure_keys,
             .inert_attributes = "source target hdf5 writehdf5 writerho writeionion",
             .dispensable = true},
    .kind = MC_STRUCTURE_FACTOR,
    .legacy_names = "sk",
    .read = read_wave_vectors,
};

const mc_estimator_type mc_momentum_estimator = {
    .rule = {.names = "MomentumDistribution|momentum|nofk",
             .base = &mc_estimator_rule,
             .attributes = momentum_keys,
             .parameters = momentum_keys,
             .inert_attributes = "source target wavefunction hdf5",
             .dispensable = true},
    .kind = MC_MOMENTUM,
    .read = read_wave_vectors,
};

const mc_estimator_type mc_density_matrix_estimator = {
    .rule = {.names = "OneBodyDensityMatrices|dm1b",
             .base = &mc_estimator_rule,
             .attributes = matrix_keys,
             .parameters = matrix_keys,
             .inert_attributes = "source target",
             .inert_parameters = "evaluator timestep use_drift warmup warmup_samples energy_matrix "
                                 "check_overlap check_derivatives acceptance_ratio rstats",
             .dispensable = true},
    .kind = MC_DENSITY_MATRIX,
    .read = read_matrix,
};

static mc_status read_multipoles(mc_reader *reader, const mc_element *estimator,
                                 const mc_system_spec *system, mc_estimator_spec *spec)
{
    (void)reader;
    (void)system;
    spec->box.has_centre = copy_numbers(estimator, "center", spec->box.centre);
    return MC_OK;
}

const mc_estimator_type mc_multipole_estimator = {
    .rule = {.names = "multipoles|dipole|quadrupole",
             .base = &mc_estimator_rule,
             .attributes = multipole_keys,
             .parameters = multipole_keys,
             .dispensable = true},
    .kind = MC_MULTIPOLES,
    .read = read_multipoles,
};
