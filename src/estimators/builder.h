/* What the set-ups of the estimators share. Nothing outside src/estimators includes this. */
#pragma once
#include "estimators/measurement.h"

typedef struct {
    const mc_estimator_spec *spec;
    const mc_subject *subject;
    const mc_cell *cell;
    mc_measurement *out;
    mc_arena *arena;
    mc_error *err;
} mc_measurement_builder;

/* Adds an array that copies the bins from the first on; the caller changes what differs. The format
 * gives its path in stat.h5. */
mc_array *mc_add_array(const mc_measurement_builder *b, const char *name, const char *unit,
                       mc_extents shape, const char *format, ...) MC_PRINTF(5);

/* Adds a column that is the first bin; the caller changes what differs. The format gives its name.
 */
mc_scalar *mc_add_scalar(const mc_measurement_builder *b, const char *unit, const char *format, ...)
    MC_PRINTF(3);

mc_axis *mc_add_axis(const mc_measurement_builder *b, const char *name, const char *unit,
                     mc_extents shape, const double *values);

/* Sets the observable's box to these edges, at the description's corner or centre, else about
 * `centre`, or from the origin if that is NULL. Gives its volume. */
mc_status mc_place_box(const mc_measurement_builder *b, const double edges[3][3],
                       const double *centre, double *volume);
/* Records that box among the axes. */
void mc_add_box_axes(const mc_measurement_builder *b);

/* The groups of electrons that the input has, which may be empty: 1 or 2. */
static inline int mc_group_count(const mc_measurement_builder *b)
{
    return b->subject->electrons->group_name[1] ? 2 : 1;
}

static inline const char *mc_spin_name(int spin)
{
    return spin ? "down" : "up";
}

/* histograms.c */
mc_status mc_build_density(const mc_measurement_builder *b);
mc_status mc_build_pair_correlation(const mc_measurement_builder *b);

/* wave_vectors.c */
mc_status mc_build_structure_factor(const mc_measurement_builder *b);
mc_status mc_build_momentum(const mc_measurement_builder *b);
/* Completes a structure factor whose vectors are listed. */
mc_status mc_add_structure_arrays(const mc_measurement_builder *b);

/* finite_size.c */
mc_status mc_build_finite_size(const mc_measurement_builder *b);

/* particle_columns.c */
mc_status mc_build_group_kinetic(const mc_measurement_builder *b);
mc_status mc_build_site_deviation(const mc_measurement_builder *b);

/* multipoles.c */
mc_status mc_build_multipoles(const mc_measurement_builder *b);

/* forces/setup.c */
mc_status mc_build_forces(const mc_measurement_builder *b);
/* density_matrix.c */
mc_status mc_build_density_matrix(const mc_measurement_builder *b);
