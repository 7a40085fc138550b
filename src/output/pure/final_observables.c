#include "output/pure/final_observables.h"

#include "base/constants.h"
#include "base/log.h"
#include "output/pure/pure_record.h"
#include "output/summary/estimate_record.h"

#include <math.h>

typedef struct {
    int count;
    int64_t series[MC_MAX_TIMESTEPS];
    double influences[MC_MAX_TIMESTEPS];
} combination;

static mc_path pure_of(const char *owner)
{
    return mc_path_of("%s/" MC_PURE, owner);
}

/* `scratch` holds four times the quantity. */
static void combine(const combination *parts, const mc_pure_quantity *q, double *scratch,
                    mc_hdf5 *results, const char *limit)
{
    double *means = scratch, *errors = means + q->size;
    double *own_means = errors + q->size, *own_errors = own_means + q->size;
    for (size_t i = 0; i < q->size; i++) means[i] = errors[i] = 0;
    mc_estimate like = {.degrees_of_freedom = INFINITY, .reliable = true};
    for (int k = 0; k < parts->count; k++) {
        const mc_path owner = mc_series_group(parts->series[k], 0);
        mc_pure_load(results, owner.text, q, own_means, own_errors);
        for (size_t i = 0; i < q->size; i++) {
            means[i] += parts->influences[k] * own_means[i];
            errors[i] = hypot(errors[i], parts->influences[k] * own_errors[i]);
        }
        if (q->array) continue;
        const mc_estimate own = mc_estimate_load(results, mc_pure_group(owner.text, q).text);
        like.degrees_of_freedom = fmin(like.degrees_of_freedom, own.degrees_of_freedom);
        like.reliable &= own.reliable;
    }
    mc_pure_store(results, limit, q, means, errors, &like);
}

static combination read_combination(mc_hdf5 *results, const char *limit)
{
    const mc_path list = mc_path_of("%s/series", limit);
    const hsize_t count = mc_hdf5_shape_of(results, list.text).extent[0];
    combination parts = {.count = count < MC_MAX_TIMESTEPS ? (int)count : MC_MAX_TIMESTEPS};
    mc_hdf5_read_rows(results, list.text, H5T_NATIVE_INT64, 0, parts.count, 1, parts.series);
    mc_hdf5_read_rows(results, mc_path_of("%s/influences", limit).text, H5T_NATIVE_DOUBLE, 0,
                      parts.count, 1, parts.influences);
    return parts;
}

/* Estimators may have been changed at a resumption. */
static bool has_pure_estimates(const mc_series_plan *plan, mc_hdf5 *results, const char *group)
{
    return mc_hdf5_has_attribute(results, group, "signature") &&
           mc_hdf5_get_integer(results, group, "signature") ==
               (int64_t)plan->pure->quantities_signature;
}

void mc_pure_of_limit(const mc_series_plan *plan, mc_hdf5 *results, const char *limit)
{
    if (!plan->pure) return;
    const combination parts = read_combination(results, limit);
    double shortest = INFINITY;
    bool settled = true;
    for (int k = 0; k < parts.count; k++) {
        const mc_path group = pure_of(mc_series_group(parts.series[k], 0).text);
        if (!has_pure_estimates(plan, results, group.text)) return;
        shortest = fmin(shortest, mc_hdf5_get_real(results, group.text, "projection_time"));
        settled &= mc_hdf5_get_integer(results, group.text, "settled") != 0;
    }
    mc_pure_quantity list[MC_MOST_PURE_QUANTITIES];
    const int count = mc_pure_quantities(plan->pure, list);
    mc_arena arena = {0};
    mc_error problem;
    double *scratch;
    if (MC_ALLOCATE(&arena, scratch, 4 * mc_pure_row_width(plan->pure), &problem) != MC_OK)
        mc_hdf5_fail(results, "%s", problem.text);
    for (int k = 0; k < count && !results->failure[0]; k++)
        combine(&parts, &list[k], scratch, results, limit);
    mc_arena_release(&arena);
    const mc_estimate energy = mc_estimate_load(results, limit);
    mc_pure_store_kinetic(results, limit, plan->hamiltonian, &energy);
    const mc_path group = pure_of(limit);
    mc_hdf5_set_real(results, group.text, "projection_time", shortest);
    mc_hdf5_set_integer(results, group.text, "settled", settled);
    mc_hdf5_set_real(results, group.text, "timestep", 0);
}

static void read_moment(mc_hdf5 *results, const char *group, const char *name, int rows, int width,
                        mc_estimate *moment)
{
    double means[9] = {0}, errors[9] = {0};
    mc_hdf5_read_rows(results, mc_path_of("%s/%s/mean", group, name).text, H5T_NATIVE_DOUBLE, 0,
                      rows, width, means);
    mc_hdf5_read_rows(results, mc_path_of("%s/%s/error", group, name).text, H5T_NATIVE_DOUBLE, 0,
                      rows, width, errors);
    for (int k = 0; k < rows * width; k++)
        moment[k] = (mc_estimate){.mean = means[k], .error = errors[k]};
}

static void log_triple(const char *name, const mc_estimate *x, size_t stride, const char *unit)
{
    mc_log("    %-14s %s, %s, %s %s", name, mc_estimate_text_of(x, 16).text,
           mc_estimate_text_of(x + stride, 0).text, mc_estimate_text_of(x + 2 * stride, 0).text,
           unit);
}

static void log_multipoles(mc_hdf5 *results, const char *group)
{
    mc_estimate dipole[3], quadrupole[9], radius, length = {0};
    read_moment(results, group, "dipole", 3, 1, dipole);
    read_moment(results, group, "quadrupole", 3, 3, quadrupole);
    read_moment(results, group, "mean_radius", 1, 1, &radius);
    for (int a = 0; a < 3; a++) {
        length.mean = hypot(length.mean, dipole[a].mean);
        length.error = hypot(length.error, dipole[a].mean * dipole[a].error);
    }
    length.error *= MC_DEBYE_PER_ATOMIC_UNIT / length.mean;
    length.mean *= MC_DEBYE_PER_ATOMIC_UNIT;
    mc_estimate_log("  Dipole", &length, "D");
    log_triple("its x, y, z", dipole, 1, "e bohr");
    log_triple("Quadrupole", quadrupole, 4, "e bohr^2: xx, yy, zz");
    mc_estimate_log("  Mean radius", &radius, "bohr");
}

/* The group with the best estimate of a series' estimator; "" if it has none. */
static mc_path best_estimate(const mc_output *output, mc_hdf5 *results, const char *owner,
                             const mc_measurement *measurement, const char **kind)
{
    const char *name = measurement->spec->name;
    const mc_path pure = mc_path_of("%s/observables/%s", pure_of(owner).text, name);
    const mc_path own = mc_series_member(output, mc_path_of("observables/%s", name).text);
    *kind = MC_PURE;
    if (mc_hdf5_holds(results, pure.text)) return pure;
    *kind = output->current.plan.diffusion ? "mixed" : "variational";
    if (measurement->array_count == 0 ||
        !mc_hdf5_holds(results,
                       mc_path_of("%s/%s/mean", own.text, measurement->arrays[0].name).text))
        return (mc_path){""};
    mc_hdf5_set_text(results, own.text, "estimate", *kind);
    return own;
}

static void log_all_multipoles(const mc_output *output, mc_hdf5 *results, const char *owner)
{
    const mc_measurements *set = output->current.plan.measurements;
    for (int k = 0; set && k < set->observables.count; k++) {
        if (set->list[k]->observable.kind != MC_MULTIPOLES) continue;
        const char *kind;
        const mc_path group = best_estimate(output, results, owner, set->list[k], &kind);
        if (!group.text[0] || results->failure[0]) continue;
        mc_log("  \"%s\", %s estimates:", set->list[k]->spec->name, kind);
        log_multipoles(results, group.text);
    }
}

void mc_series_log_multipoles(const mc_output *output, mc_hdf5 *results)
{
    log_all_multipoles(output, results,
                       mc_series_group(output->mark.series, output->mark.part).text);
}

void mc_observables_name_final(const mc_output *output, mc_hdf5 *results, bool is_final)
{
    const mc_series_plan *plan = &output->current.plan;
    const mc_path limit = mc_series_member(output, "zero_timestep");
    const bool has_limit = mc_hdf5_holds(results, pure_of(limit.text).text);
    const mc_path owner =
        has_limit ? limit : mc_series_group(output->mark.series, output->mark.part);
    mc_hdf5_remove(results, "/observables");
    mc_hdf5_remove(results, "/" MC_PURE);
    const mc_measurements *set = plan->measurements;
    for (int k = 0; set && k < set->observables.count; k++) {
        const char *kind;
        const mc_path group = best_estimate(output, results, owner.text, set->list[k], &kind);
        if (!group.text[0]) continue;
        mc_hdf5_make_group(results, "/observables");
        mc_hdf5_link(results, mc_path_of("/observables/%s", set->list[k]->spec->name).text,
                     group.text);
    }
    if (!mc_hdf5_holds(results, pure_of(owner.text).text)) return;
    mc_hdf5_link(results, "/" MC_PURE, pure_of(owner.text).text);
    if (!is_final) return;
    if (has_limit)
        mc_log("Pure estimates at zero time step:");
    else
        mc_log("Pure estimates at time step %g:", plan->timestep);
    mc_pure_log(results, owner.text);
    log_all_multipoles(output, results, owner.text);
}
