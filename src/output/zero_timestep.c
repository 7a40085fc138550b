#include "output/zero_timestep.h"

#include "base/log.h"
#include "output/summary/estimate_record.h"
#include "output/summary/population_bias.h"
#include "statistics/population_control.h"

#include <math.h>

typedef struct {
    int count;
    int64_t series[MC_MAX_TIMESTEPS];
    double timesteps[MC_MAX_TIMESTEPS];
    mc_estimate energies[MC_MAX_TIMESTEPS], biases[MC_MAX_TIMESTEPS];
} points;

static points read_points(int first_series, int count, mc_hdf5 *results)
{
    points all = {.count = count};
    for (int i = 0; i < all.count; i++) {
        all.series[i] = first_series + i;
        const mc_path group = mc_series_group(all.series[i], 0);
        const mc_path energy = mc_path_of("%s/results/LocalEnergy", group.text);
        all.timesteps[i] =
            mc_hdf5_get_real(results, mc_path_of("%s/settings", group.text).text, "timestep");
        all.energies[i] = mc_estimate_load(results, energy.text);
        all.biases[i] = mc_population_bias_load(results, energy.text);
    }
    return all;
}

/* The bias hardly depends on the time step, so the limit has the series' weighted mean. */
static mc_estimate common_bias(const points *all)
{
    double weight = 0, sum = 0;
    for (const mc_estimate *bias = all->biases; bias < all->biases + all->count; bias++) {
        if (!(bias->error > 0)) continue;
        weight += 1 / (bias->error * bias->error);
        sum += bias->mean / (bias->error * bias->error);
    }
    if (weight == 0) return (mc_estimate){.mean = NAN};
    return (mc_estimate){.mean = sum / weight, .error = 1 / sqrt(weight)};
}

static void write_list(mc_hdf5 *results, const char *group, const char *name, hid_t type, int count,
                       const void *values)
{
    mc_hdf5_write(results, mc_path_of("%s/%s", group, name).text, type,
                  (mc_hdf5_shape){1, {(hsize_t)count}}, values);
}

static void store_fit(mc_hdf5 *results, const char *group, const mc_timestep_fit *fit, int count)
{
    const hid_t real = H5T_NATIVE_DOUBLE;
    mc_estimate_store(results, group, &fit->limit, "hartree");
    mc_hdf5_set_integer(results, group, "order", fit->order);
    mc_hdf5_set_real(results, group, "chi_squared", fit->chi_squared);
    mc_hdf5_set_integer(results, group, "fit_degrees_of_freedom", fit->spare_points);
    write_list(results, group, "coefficients", real, fit->order + 1, fit->coefficients);
    write_list(results, group, "coefficient_errors", real, fit->order + 1, fit->errors);
    write_list(results, group, "influences", real, count, fit->influences);
}

static void store_points(mc_hdf5 *results, const char *group, const points *all)
{
    double means[MC_MAX_TIMESTEPS], errors[MC_MAX_TIMESTEPS];
    for (int i = 0; i < all->count; i++) {
        means[i] = all->energies[i].mean;
        errors[i] = all->energies[i].error;
    }
    write_list(results, group, "series", H5T_NATIVE_INT64, all->count, all->series);
    write_list(results, group, "timesteps", H5T_NATIVE_DOUBLE, all->count, all->timesteps);
    write_list(results, group, "energies", H5T_NATIVE_DOUBLE, all->count, means);
    write_list(results, group, "errors", H5T_NATIVE_DOUBLE, all->count, errors);
}

static void log_points(const points *all)
{
    mc_log("\nZero time step, from series %lld to %lld:", (long long)all->series[0],
           (long long)all->series[all->count - 1]);
    for (int i = 0; i < all->count; i++)
        mc_estimate_log(mc_path_of("at %g", all->timesteps[i]).text, &all->energies[i], "Ha");
}

mc_path mc_fit_quality_text(const mc_timestep_fit *fit)
{
    if (fit->spare_points == 0) return mc_path_of("no point to spare for a test");
    return mc_path_of("chi^2 = %.1f with %d spare point%s, probability %.2g", fit->chi_squared,
                      fit->spare_points, fit->spare_points > 1 ? "s" : "", fit->probability);
}

static void log_fit(const mc_timestep_fit *fit)
{
    mc_estimate_log(fit->order == MC_LINEAR ? "Linear fit" : "Quadratic fit", &fit->limit,
                    mc_path_of("Ha; %s", mc_fit_quality_text(fit).text).text);
    const mc_estimate highest = {.mean = fit->coefficients[fit->order],
                                 .error = fit->errors[fit->order]};
    if (fit->order == MC_LINEAR)
        mc_estimate_log("  its slope", &highest, "Ha^2");
    else
        mc_estimate_log("  its tau^2 term", &highest, "Ha^3");
}

void mc_fit_warn_of_miss(const mc_timestep_fit *fit, const char *whose)
{
    if (fit->passes || isnan(fit->chi_squared)) return;
    mc_warn("the %s fit %s misses its points (chi^2 = %.1f, probability %.1g), so its limit may be "
            "biased; use %sshorter time steps",
            mc_fit_name(fit->order), whose, fit->chi_squared, fit->probability,
            fit->order == MC_LINEAR ? "a quadratic fit, or " : "");
}

static points last_points(const mc_series_plan *plan, int count, mc_hdf5 *results)
{
    return read_points(plan->series - count + 1, count, results);
}

/* Logs and stores every fit that the points allow. */
static void report_fits(mc_hdf5 *results, const char *group, const points *all, bool checked)
{
    log_points(all);
    for (int order = MC_LINEAR; order <= MC_QUADRATIC && order < all->count; order++) {
        const int count = checked ? order + 1 : all->count, first = all->count - count;
        const mc_timestep_fit fit =
            mc_fit_timesteps(count, all->timesteps + first, all->energies + first, order);
        log_fit(&fit);
        store_fit(results, mc_path_of("%s/%s", group, mc_fit_name(order)).text, &fit, count);
    }
}

static void report_limit(mc_hdf5 *results, const char *group, const points *used,
                         const mc_timestep_fit *fit, bool complete)
{
    store_fit(results, group, fit, used->count);
    store_points(results, group, used);
    mc_estimate_log(
        "Limit", &fit->limit,
        mc_path_of("Ha, by the %s fit%s", mc_fit_name(fit->order), complete ? "" : "; unfinished")
            .text);
    mc_interval_log(&fit->limit);
}

static void report_bias(mc_hdf5 *results, const char *group, const mc_estimate *bias)
{
    mc_population_bias_store(results, group, bias);
    if (!isnan(bias->mean)) mc_estimate_log("Population bias", bias, "Ha, not subtracted");
}

static void report_whole_list(const mc_series_plan *plan, mc_hdf5 *results, const char *group,
                              bool complete)
{
    const mc_extrapolation *list = &plan->extrapolation;
    const points all = last_points(plan, mc_fitted_timesteps(list), results);
    if (results->failure[0]) return;
    const mc_timestep_fit fit =
        mc_fit_timesteps(all.count, all.timesteps, all.energies, list->order);
    const mc_estimate bias = common_bias(&all);
    report_fits(results, group, &all, false);
    report_bias(results, group, &bias);
    report_limit(results, group, &all, &fit, complete);
    if (!complete || list->in_difference) return;
    if (all.count == 2)
        mc_warn("the limit in series %d takes the energy to be linear in the time step; a third "
                "time step would allow for curvature",
                plan->series);
    mc_fit_warn_of_miss(&fit, mc_path_of("in series %d", plan->series).text);
    mc_population_bias_warn("the energy at zero time step", &bias, fit.limit.error);
}

/* The first two of `stored`, and the series under way. */
static mc_checked_points points_to_check(const points *stored, double timestep,
                                         const mc_estimate *energy)
{
    return (mc_checked_points){{stored->timesteps[0], stored->timesteps[1], timestep},
                               {stored->energies[0], stored->energies[1], *energy}};
}

static mc_checked_aim aim_of(const mc_series_plan *plan, const mc_checked_points *three)
{
    return mc_aim_checked(three, plan->extrapolation.target_error, plan->target_error);
}

mc_checked_aim mc_zero_timestep_aim(const mc_series_plan *plan, mc_hdf5 *results,
                                    const mc_estimate *energy)
{
    const points two = read_points(plan->series - 2, 2, results);
    const mc_checked_points three = points_to_check(&two, plan->timestep, energy);
    return aim_of(plan, &three);
}

/* A checked limit is to hold no bias beyond its error bar. */
static void remove_bias(mc_hdf5 *results, const char *group, const mc_estimate *bias,
                        mc_estimate *limit)
{
    if (!mc_population_bias_matters(bias, limit->error)) {
        report_bias(results, group, bias);
        return;
    }
    mc_estimate_log("Population bias", bias, "Ha, subtracted; more walkers would spare its error");
    mc_hdf5_set_real(results, group, "subtracted_population_bias", bias->mean);
    limit->mean -= bias->mean;
    limit->error = hypot(limit->error, bias->error);
}

static bool report_checked(const mc_series_plan *plan, mc_hdf5 *results, const char *group,
                           bool complete, bool forces_curve)
{
    const points all = last_points(plan, MC_CHECKED_POINTS, results);
    if (results->failure[0]) return false;
    const mc_estimate *last = &all.energies[MC_CHECKED_POINTS - 1];
    const mc_checked_points three = points_to_check(&all, plan->timestep, last);
    mc_checked_fit checked = mc_fit_checked(&three);
    const bool curves = complete && !plan->force_target.alone &&
                        aim_of(plan, &three).needs_shorter &&
                        mc_allowance_matters(&checked, plan->extrapolation.target_error);
    if ((curves || forces_curve) && mc_later_timesteps(&plan->extrapolation) > 0) {
        log_points(&all);
        mc_log("  %s, so a shorter time step follows",
               curves ? "These curve too much for the target_error"
                      : "The forces curve too much for their target");
        return false;
    }
    report_fits(results, group, &all, true);
    mc_log("  %-16s %16.1e Ha of the error below", "Time steps' bias", checked.allowance);
    mc_hdf5_set_real(results, group, "timestep_allowance", checked.allowance);
    const mc_estimate bias = common_bias(&all);
    remove_bias(results, group, &bias, &checked.fit.limit);
    const points used = last_points(plan, checked.fit.order + 1, results);
    report_limit(results, group, &used, &checked.fit, complete);
    if (curves)
        mc_warn("the energy still curves at the shortest time step, so the limit's error bar is "
                "wider than the target_error; add shorter time steps");
    return true;
}

bool mc_zero_timestep_report(const mc_output *output, mc_hdf5 *results, bool complete,
                             bool forces_curve)
{
    const mc_series_plan *plan = &output->current.plan;
    const mc_extrapolation *list = &plan->extrapolation;
    const mc_path group = mc_series_member(output, "zero_timestep");
    if (mc_checks_limit(plan))
        return report_checked(plan, results, group.text, complete, forces_curve);
    if (list->count == 0 || mc_later_timesteps(list) > 0) return false;
    report_whole_list(plan, results, group.text, complete);
    return true;
}
