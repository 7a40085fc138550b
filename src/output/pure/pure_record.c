#include "output/pure/pure_record.h"

#include "output/summary/estimate_record.h"

#include <math.h>

static const char POTENTIAL[] = "LocalPotential";

int mc_pure_quantities(const mc_pure_estimators *pure,
                       mc_pure_quantity list[MC_MOST_PURE_QUANTITIES])
{
    const mc_measurements *set = &pure->set;
    int count = 0;
    for (int k = 0; k < set->observables.count; k++)
        for (int j = 0; j < set->list[k]->array_count; j++) {
            const mc_array *array = &set->list[k]->arrays[j];
            list[count++] = (mc_pure_quantity){array->name, array->unit, set->list[k], array,
                                               .size = mc_extents_size(array->shape)};
        }
    for (int k = 0; k < set->observables.count; k++)
        for (int j = 0; j < set->list[k]->scalar_count; j++) {
            const mc_scalar *scalar = &set->list[k]->scalars[j];
            list[count++] = (mc_pure_quantity){scalar->name, scalar->unit, .size = 1};
        }
    for (int k = 0; k < pure->term_count; k++)
        list[count++] = (mc_pure_quantity){pure->term_names[k], "hartree", .size = 1};
    list[count++] = (mc_pure_quantity){POTENTIAL, "hartree", .size = 1};
    for (int k = 1; k < count; k++) list[k].first = list[k - 1].first + list[k - 1].size;
    return count;
}

static mc_path number_group(const char *owner, const char *name)
{
    return mc_path_of("%s/" MC_PURE "/results/%s", owner, name);
}

static mc_path estimator_group(const char *owner, const mc_measurement *measurement)
{
    return mc_path_of("%s/" MC_PURE "/observables/%s", owner, measurement->spec->name);
}

mc_path mc_pure_group(const char *owner, const mc_pure_quantity *quantity)
{
    if (!quantity->array) return number_group(owner, quantity->name);
    return mc_path_of("%s/%s", estimator_group(owner, quantity->measurement).text, quantity->name);
}

static void write_array(mc_hdf5 *results, const char *group, const char *name,
                        const mc_array *array, const double *values)
{
    const mc_path path = mc_path_of("%s/%s", group, name);
    mc_hdf5_shape shape = {.rank = array->shape.rank};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.extent[axis] = (hsize_t)array->shape.extent[axis];
    mc_hdf5_write(results, path.text, H5T_NATIVE_DOUBLE, shape, values);
    mc_hdf5_set_text(results, path.text, "units", array->unit);
}

/* An estimator that came with a resumption has no mixed arrays, so its axes are written here. */
static void describe(mc_hdf5 *results, const char *owner, const mc_measurement *measurement)
{
    const mc_path group = estimator_group(owner, measurement);
    mc_hdf5_set_text(results, group.text, "quantity", measurement->quantity);
    mc_hdf5_set_text(results, group.text, "estimate", MC_PURE);
    for (int k = 0; k < measurement->axis_count; k++) {
        const mc_axis *axis = &measurement->axes[k];
        if (axis->name)
            write_array(results, mc_path_of("%s/axes", group.text).text, axis->name,
                        &(mc_array){.unit = axis->unit, .shape = axis->shape}, axis->values);
    }
}

static void store_number(mc_hdf5 *results, const char *group, const char *unit, double mean,
                         double error, const mc_estimate *like)
{
    const mc_estimate estimate = {.mean = mean,
                                  .error = error,
                                  .error_of_error = error / sqrt(2 * like->degrees_of_freedom),
                                  .degrees_of_freedom = like->degrees_of_freedom,
                                  .reliable = like->reliable};
    mc_estimate_store(results, group, &estimate, unit);
}

void mc_pure_store(mc_hdf5 *results, const char *owner, const mc_pure_quantity *quantity,
                   const double *means, const double *errors, const mc_estimate *like)
{
    const mc_path group = mc_pure_group(owner, quantity);
    if (!quantity->array) {
        store_number(results, group.text, quantity->unit, *means, *errors, like);
        return;
    }
    write_array(results, group.text, "mean", quantity->array, means);
    write_array(results, group.text, "error", quantity->array, errors);
    if (quantity->array == quantity->measurement->arrays)
        describe(results, owner, quantity->measurement);
}

void mc_pure_load(mc_hdf5 *results, const char *owner, const mc_pure_quantity *quantity,
                  double *means, double *errors)
{
    const mc_path group = mc_pure_group(owner, quantity);
    if (!quantity->array) {
        *means = mc_hdf5_get_real(results, group.text, "mean");
        *errors = mc_hdf5_get_real(results, group.text, "error");
        return;
    }
    const int64_t rows = quantity->array->shape.extent[0], width = (int64_t)quantity->size / rows;
    mc_hdf5_read_rows(results, mc_path_of("%s/mean", group.text).text, H5T_NATIVE_DOUBLE, 0, rows,
                      width, means);
    mc_hdf5_read_rows(results, mc_path_of("%s/error", group.text).text, H5T_NATIVE_DOUBLE, 0, rows,
                      width, errors);
}

void mc_pure_store_kinetic(mc_hdf5 *results, const char *owner, const mc_hamiltonian *hamiltonian,
                           const mc_estimate *energy)
{
    const mc_estimate potential = mc_estimate_load(results, number_group(owner, POTENTIAL).text);
    for (int k = 0; k < hamiltonian->column_count; k++)
        if (hamiltonian->columns[k].term == MC_KINETIC)
            store_number(results, number_group(owner, hamiltonian->columns[k].name).text, "hartree",
                         energy->mean - potential.mean, hypot(energy->error, potential.error),
                         &potential);
}

typedef struct {
    mc_hdf5 *results;
    const char *owner;
} log_source;

static herr_t log_number(hid_t parent, const char *name, const H5L_info_t *link, void *context)
{
    (void)parent;
    (void)link;
    const log_source *source = context;
    const mc_path group = number_group(source->owner, name);
    const mc_estimate estimate = mc_estimate_load(source->results, group.text);
    const bool is_energy = mc_hdf5_text_is(source->results, group.text, "units", "hartree");
    mc_estimate_log(mc_path_of("  %s", name).text, &estimate, is_energy ? "Ha" : "bohr^2");
    return 0;
}

void mc_pure_log(mc_hdf5 *results, const char *owner)
{
    const mc_path group = number_group(owner, "");
    if (!results->failure[0] &&
        H5Literate_by_name(results->id, group.text, H5_INDEX_NAME, H5_ITER_INC, NULL, log_number,
                           &(log_source){results, owner}, H5P_DEFAULT) < 0)
        mc_hdf5_fail(results, "%s is damaged", group.text);
}
