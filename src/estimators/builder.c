#include "estimators/builder.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

mc_array *mc_add_array(const mc_measurement_builder *b, const char *name, const char *unit,
                       mc_extents shape, const char *format, ...)
{
    mc_array *array = &b->out->arrays[b->out->array_count++];
    *array = (mc_array){.name = name,
                        .unit = unit,
                        .shape = shape,
                        .stat_shape = shape,
                        .to_stat.all = 1,
                        .to_results.all = 1};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(array->stat_path, sizeof array->stat_path, format, arguments);
    va_end(arguments);
    return array;
}

mc_scalar *mc_add_scalar(const mc_measurement_builder *b, const char *unit, const char *format, ...)
{
    mc_scalar *scalar = &b->out->scalars[b->out->scalar_count++];
    *scalar = (mc_scalar){.unit = unit, .count = 1, .stride = 1, .factor = 1};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(scalar->name, sizeof scalar->name, format, arguments);
    va_end(arguments);
    memcpy(scalar->stat_name, scalar->name, sizeof scalar->name);
    return scalar;
}

mc_axis *mc_add_axis(const mc_measurement_builder *b, const char *name, const char *unit,
                     mc_extents shape, const double *values)
{
    mc_axis *axis = &b->out->axes[b->out->axis_count++];
    *axis = (mc_axis){.name = name, .unit = unit, .shape = shape, .values = values};
    return axis;
}

mc_status mc_place_box(const mc_measurement_builder *b, const double edges[3][3],
                       const double *centre, double *volume)
{
    static const double half[3] = {0.5, 0.5, 0.5};
    const mc_box_spec *given = &b->spec->box;
    mc_box *box = &b->out->observable.box;
    mc_cell_spec shape = {.origin = b->spec->origin, .boundary = MC_WALLS};
    mc_cell cell;
    memcpy(shape.lattice, edges, sizeof shape.lattice);
    MC_TRY(mc_cell_build(&shape, &cell, b->err));
    memcpy(box->edges, cell.lattice, sizeof box->edges);
    memcpy(box->inverse, cell.inverse, sizeof box->inverse);
    *volume = cell.volume;
    if (given->has_centre) centre = given->centre;
    if (given->has_corner)
        memcpy(box->corner, given->corner, sizeof box->corner);
    else if (centre)
        for (int k = 0; k < 3; k++) box->corner[k] = centre[k] - mc_times_column(half, edges, k);
    return MC_OK;
}

void mc_add_box_axes(const mc_measurement_builder *b)
{
    const mc_box *box = &b->out->observable.box;
    mc_add_axis(b, "corner", "bohr", (mc_extents){1, {3}}, box->corner);
    mc_add_axis(b, "edges", "bohr", (mc_extents){2, {3, 3}}, (const double *)box->edges);
}

static mc_status (*const builders[])(const mc_measurement_builder *b) = {
    [MC_DENSITY] = mc_build_density,
    [MC_PAIR_CORRELATION] = mc_build_pair_correlation,
    [MC_STRUCTURE_FACTOR] = mc_build_structure_factor,
    [MC_MOMENTUM] = mc_build_momentum,
    [MC_DENSITY_MATRIX] = mc_build_density_matrix,
    [MC_MULTIPOLES] = mc_build_multipoles,
    [MC_FORCES] = mc_build_forces,
    [MC_GROUP_KINETIC] = mc_build_group_kinetic,
    [MC_SITE_DEVIATION] = mc_build_site_deviation,
};

mc_status mc_measurement_build(const mc_estimator_spec *spec, const mc_subject *subject,
                               mc_arena *arena, mc_measurement *measurement, mc_error *err)
{
    const mc_measurement_builder b = {spec,        subject, &subject->system->cell,
                                      measurement, arena,   err};
    *measurement = (mc_measurement){.spec = spec,
                                    .stat_name = spec->name,
                                    .observable.kind = spec->kind,
                                    .system = subject->system};
    MC_TRY(MC_ALLOCATE(arena, measurement->scalars, MC_MAX_SCALARS, err));
    if (subject->system->spinors && (spec->kind == MC_MOMENTUM || spec->kind == MC_DENSITY_MATRIX))
        return mc_fail_at(err, spec->origin, "the %s of spinors is not supported",
                          spec->kind == MC_MOMENTUM ? "momentum distribution" : "density matrix");
    return spec->finite_size ? mc_build_finite_size(&b) : builders[spec->kind](&b);
}
