#include "estimators/measurement.h"

#include <string.h>

size_t mc_measurement_values(const mc_measurement *measurement)
{
    size_t values = 0;
    for (int k = 0; k < measurement->array_count; k++)
        values += mc_extents_size(measurement->arrays[k].shape);
    return values;
}

const mc_measurement *mc_measured_forces(const mc_measurements *set)
{
    for (int k = 0; set && k < set->observables.count; k++)
        if (mc_gives_whole_forces(set->list[k]->spec)) return set->list[k];
    return NULL;
}

mc_status mc_measurements_add(mc_measurements *set, const mc_measurement *measurement,
                              mc_arena *arena, mc_error *err)
{
    const mc_estimator_spec *spec = measurement->spec;
    mc_observables *observables = &set->observables;
    for (int k = 0; k < observables->count; k++) {
        const mc_measurement *earlier = set->list[k];
        if (spec->kind == MC_FORCES && earlier->spec->kind == MC_FORCES &&
            spec->forces.in_columns == earlier->spec->forces.in_columns)
            return mc_fail_at(
                err, spec->origin,
                "line %ld already gives this section these forces; expected one such estimator",
                earlier->spec->origin.line);
        if (strcmp(earlier->spec->name, spec->name) == 0 ||
            strcmp(earlier->stat_name, measurement->stat_name) == 0)
            return mc_fail_at(err, spec->origin,
                              "the estimator on line %ld has the same name, or the same place in "
                              "stat.h5",
                              earlier->spec->origin.line);
    }
    if (observables->count == MC_MAX_OBSERVABLES ||
        observables->bins + measurement->observable.size > MC_MAX_BINS)
        return mc_fail_at(err, spec->origin,
                          "a section is limited to %d estimators, with %d bins in all",
                          MC_MAX_OBSERVABLES, MC_MAX_BINS);
    if (!observables->list) MC_TRY(MC_ALLOCATE(arena, observables->list, MC_MAX_OBSERVABLES, err));
    mc_observable *placed = &observables->list[observables->count];
    *placed = measurement->observable;
    placed->first = observables->bins;
    observables->bins += placed->size;
    set->list[observables->count++] = measurement;
    set->scalars += measurement->scalar_count;
    set->values += mc_measurement_values(measurement);
    return MC_OK;
}

static double sum_of(const mc_scalar *scalar, const mc_bin *bins)
{
    double sum = 0;
    for (size_t j = 0; j < scalar->count; j++)
        sum += mc_bin_value(bins[scalar->first + j * scalar->stride]);
    return scalar->factor * sum;
}

void mc_measurements_normalise(const mc_measurements *set, const mc_bin *bins, double weight,
                               double *values)
{
    for (int k = 0; k < set->observables.count; k++)
        for (int j = 0; j < set->list[k]->array_count; j++) {
            const mc_array *array = &set->list[k]->arrays[j];
            const mc_bin *own = bins + set->observables.list[k].first + array->first;
            const size_t size = mc_extents_size(array->shape);
            for (size_t i = 0; i < size; i++) {
                const mc_bin *bin = own + (array->offsets ? (size_t)array->offsets[i] : i);
                const double sum =
                    mc_bin_value(*bin) + (array->partner ? mc_bin_value(bin[array->partner]) : 0);
                *values++ = mc_factor_of(array->to_stat, i) * sum / weight +
                            (array->constants ? array->constants[i] : 0);
            }
        }
    for (int k = 0; k < set->observables.count; k++)
        for (int j = 0; j < set->list[k]->scalar_count; j++)
            *values++ =
                sum_of(&set->list[k]->scalars[j], bins + set->observables.list[k].first) / weight;
}
