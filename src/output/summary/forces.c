#include "output/summary/forces.h"

#include "base/log.h"
#include "output/summary/estimate_record.h"
#include "output/zero_timestep.h"
#include "statistics/equilibration.h"
#include "statistics/force_series.h"

#include <math.h>

enum { MOST_COVARIANT = 600 }; /* components; the results file is copied whenever it changes */
static const char UNIT[] = "hartree/bohr";
/* The force on an atom by itself is 0 in every sample, so it needs no statistics. */
static const double LONE_ATOM_ROUNDING = 1e-5;

/* After a failure, which is the file's, nothing more is done. */
typedef struct {
    const mc_output *output;
    const mc_series_plan *plan;
    const mc_measurement *measurement;
    mc_hdf5 *results;
    mc_arena arena;
} analysis;

static analysis analysis_of(const mc_output *output, mc_hdf5 *results)
{
    return (analysis){
        output, &output->current.plan, output->current.forces.stored->measurement, results, {0}};
}

static bool goes_on(const analysis *a, mc_status status, const mc_error *problem)
{
    if (status != MC_OK) mc_hdf5_fail(a->results, "%s", problem->text);
    return !a->results->failure[0];
}

static bool make_forces(analysis *a, mc_forces *forces)
{
    const int components = a->measurement->observable.forces.components;
    mc_error problem;
    return goes_on(
        a, mc_forces_make(components, components <= MOST_COVARIANT, &a->arena, forces, &problem),
        &problem);
}

static mc_path group_of(int64_t series, int64_t part)
{
    return mc_path_of("%s/forces", mc_series_group(series, part).text);
}

static void store_matrix(mc_hdf5 *results, const char *group, const char *name, int rows,
                         int columns, const double *values, const char *unit)
{
    const mc_path path = mc_path_of("%s/%s", group, name);
    mc_hdf5_write(results, path.text, H5T_NATIVE_DOUBLE,
                  (mc_hdf5_shape){2, {(hsize_t)rows, (hsize_t)columns}}, values);
    mc_hdf5_set_text(results, path.text, "units", unit);
}

static void store(const analysis *a, const char *group, const mc_forces *forces, double timestep)
{
    const int n = forces->components;
    mc_hdf5 *results = a->results;
    mc_hdf5_remove(results, group);
    store_matrix(results, group, "mean", n / 3, 3, forces->means, UNIT);
    store_matrix(results, group, "error", n / 3, 3, forces->errors, UNIT);
    if (forces->covariance)
        store_matrix(results, group, "covariance", n, n, forces->covariance, "(hartree/bohr)^2");
    mc_hdf5_set_real(results, group, "rms_error", mc_forces_rms_error(forces));
    mc_hdf5_set_integer(results, group, "reliable", forces->reliable);
    mc_hdf5_set_text(results, group, "method", a->plan->diffusion ? "dmc" : "vmc");
    mc_hdf5_set_text(results, group, "orbitals", a->measurement->force_orbitals);
    if (a->plan->diffusion) mc_hdf5_set_real(results, group, "timestep", timestep);
}

static bool load(analysis *a, const char *group, mc_forces *forces)
{
    if (!make_forces(a, forces)) return false;
    const int n = forces->components;
    const hid_t real = H5T_NATIVE_DOUBLE;
    mc_hdf5_read_rows(a->results, mc_path_of("%s/mean", group).text, real, 0, n / 3, 3,
                      forces->means);
    mc_hdf5_read_rows(a->results, mc_path_of("%s/error", group).text, real, 0, n / 3, 3,
                      forces->errors);
    if (forces->covariance)
        mc_hdf5_read_rows(a->results, mc_path_of("%s/covariance", group).text, real, 0, n, n,
                          forces->covariance);
    forces->reliable = mc_hdf5_get_integer(a->results, group, "reliable");
    return !a->results->failure[0];
}

/* The series of a list that come before this one. False if any has no forces. */
static bool load_earlier(analysis *a, int count, double *timesteps, mc_forces *points)
{
    for (int i = 0; i < count; i++) {
        const mc_path group = group_of(a->plan->series - count + i, 0);
        if (!mc_hdf5_holds(a->results, group.text) || !load(a, group.text, &points[i]))
            return false;
        timesteps[i] = mc_hdf5_get_real(a->results, group.text, "timestep");
    }
    timesteps[count] = a->plan->timestep;
    return true;
}

/* The first blocks, in which the walkers' histories do not yet reach back far enough. */
static int64_t filling_blocks(const analysis *a)
{
    if (!a->plan->diffusion) return 0;
    const double block_time = a->plan->timestep * (double)a->plan->steps;
    return (int64_t)ceil(a->measurement->spec->forces.history_time / block_time - 1e-9);
}

/* `energies` and `weights` start at the block `first`. */
static mc_force_blocks blocks_from(const analysis *a, int64_t first, const double *energies,
                                   const double *weights)
{
    const mc_force_store *all = &a->output->current.forces;
    return (mc_force_blocks){a->measurement->observable.forces.components,
                             all->count - first,
                             all->sums + first * all->stored->size,
                             energies,
                             weights,
                             (double)filling_blocks(a)};
}

static bool estimate(analysis *a, const mc_force_blocks *blocks, mc_forces *forces)
{
    mc_error problem;
    return make_forces(a, forces) &&
           goes_on(a, mc_forces_estimate(blocks, forces, &problem), &problem);
}

static double target_of(const analysis *a, double energy_target)
{
    return a->plan->force_target.ratio * energy_target;
}

/* As mc_zero_timestep_aim. points[2] is this series. */
static mc_checked_aim aim_of(analysis *a, mc_forces points[MC_CHECKED_POINTS])
{
    const mc_checked_aim planned = {target_of(a, a->plan->target_error), false};
    double timesteps[MC_CHECKED_POINTS];
    if (!mc_checks_limit(a->plan) || !load_earlier(a, MC_CHECKED_POINTS - 1, timesteps, points))
        return planned;
    const double target = target_of(a, a->plan->extrapolation.target_error);
    const mc_checked_points pooled = mc_forces_pool(timesteps, points);
    const mc_checked_fit checked = mc_fit_checked(&pooled);
    mc_checked_aim aim = mc_aim_checked(&pooled, target, planned.error);
    aim.needs_shorter &= mc_allowance_matters(&checked, target);
    return aim;
}

static void extend_outlook(analysis *a, mc_block_series series, mc_outlook *outlook)
{
    const int64_t warmup = a->output->mark.blocks - series.count;
    const int64_t settling =
        mc_find_equilibration(series.energies, series.weights, series.count).left_out;
    const int64_t left_out = (int64_t)fmax((double)settling, (double)(filling_blocks(a) - warmup));
    double needed = 0;
    mc_forces points[MC_CHECKED_POINTS];
    mc_error problem;
    if (series.count - left_out >= MC_FEWEST_BLOCKS / 2) {
        const mc_force_blocks blocks = blocks_from(a, warmup + left_out, series.energies + left_out,
                                                   series.weights + left_out);
        if (!estimate(a, &blocks, &points[MC_CHECKED_POINTS - 1])) return;
        const double target = aim_of(a, points).error;
        const mc_status status =
            mc_forces_blocks_for_target(&blocks, target, &a->arena, &needed, &problem);
        if (!goes_on(a, status, &problem)) return;
    }
    const double enough = (double)left_out + fmax(needed, MC_FEWEST_BLOCKS);
    outlook->reached &= enough <= (double)series.count;
    outlook->needed = fmax(outlook->needed, needed);
    if (!outlook->reached)
        outlook->expected = fmax(outlook->expected, fmax(enough, (double)series.count + 1));
}

mc_status mc_forces_extend_outlook(const mc_output *output, mc_hdf5 *results,
                                   mc_block_series series, mc_outlook *outlook, mc_error *err)
{
    if (output->current.plan.force_target.ratio == 0) return MC_OK;
    if (!output->current.forces.stored)
        return mc_fail(err, MC_BAD_INPUT,
                       "series %d cannot reach its target_force_error, since its earlier blocks "
                       "have other forces or none; start afresh without --resume",
                       output->current.plan.series);
    if (series.count == 0) return MC_OK;
    analysis a = analysis_of(output, results);
    extend_outlook(&a, series, outlook);
    mc_arena_release(&a.arena);
    return MC_OK;
}

static void log_forces(const analysis *a, const char *heading, const mc_forces *forces)
{
    const mc_system *system = a->measurement->system;
    mc_log("%s, in Ha/bohr; the root-mean-square error is %.2g", heading,
           mc_forces_rms_error(forces));
    for (int ion = 0; ion < system->ion_count; ion++) {
        mc_estimate_text texts[3];
        for (int k = 0; k < 3; k++)
            texts[k] = mc_estimate_text_of(&(mc_estimate){.mean = forces->means[3 * ion + k],
                                                          .error = forces->errors[3 * ion + k]},
                                           10);
        mc_log("  %4d %-4s %-25s %-25s %s", ion + 1,
               system->species[system->ion_species[system->ion_in_input_order[ion]]].name,
               texts[0].text, texts[1].text, texts[2].text);
    }
}

static bool analyse_series(analysis *a, int64_t first, bool complete)
{
    const mc_output *output = a->output;
    const int64_t blocks = output->mark.blocks, filling = filling_blocks(a);
    const bool filled = 2 * filling <= blocks;
    first = (int64_t)fmax((double)first, (double)(filled ? filling : blocks / 2));
    double *energies, *weights;
    mc_error problem;
    if (!goes_on(a, MC_ALLOCATE(&a->arena, energies, 2 * blocks, &problem), &problem)) return false;
    weights = energies + blocks;
    mc_hdf5_read_rows(a->results, mc_series_member(output, "blocks/LocalEnergy").text,
                      H5T_NATIVE_DOUBLE, first, blocks - first, 1, energies);
    mc_hdf5_read_rows(a->results, mc_series_member(output, "blocks/BlockWeight").text,
                      H5T_NATIVE_DOUBLE, first, blocks - first, 1, weights);
    const mc_force_blocks kept = blocks_from(a, first, energies, weights);
    mc_forces points[MC_CHECKED_POINTS], *own = &points[MC_CHECKED_POINTS - 1];
    if (!estimate(a, &kept, own)) return false;
    const bool is_rounding = own->components == 3 && mc_forces_rms_error(own) < LONE_ATOM_ROUNDING;
    own->reliable = is_rounding || (own->reliable && filled);
    const mc_path group = group_of(output->mark.series, output->mark.part);
    store(a, group.text, own, a->plan->timestep);
    mc_hdf5_set_integer(a->results, group.text, "blocks_left_out", first);
    if (complete && !own->reliable && !filled)
        mc_warn("series %d is shorter than twice the history_time of its forces, so they may be "
                "biased; run more blocks",
                a->plan->series);
    else if (complete && !own->reliable)
        mc_warn("series %d is too short for the error bars of its forces to be trusted; run more "
                "blocks",
                a->plan->series);
    return complete && a->plan->force_target.ratio > 0 && aim_of(a, points).needs_shorter;
}

bool mc_forces_of_series(const mc_output *output, mc_hdf5 *results, int left_out, bool complete)
{
    if (!output->current.forces.stored) return false;
    analysis a = analysis_of(output, results);
    const bool needs_shorter = analyse_series(&a, left_out, complete);
    mc_arena_release(&a.arena);
    return needs_shorter;
}

/* Replaces the last series' forces by the limit, unless the earlier ones have none. */
static bool take_limit(analysis *a, const char *group, mc_forces *forces)
{
    const mc_extrapolation *list = &a->plan->extrapolation;
    const int count = mc_fitted_timesteps(list);
    double timesteps[MC_MAX_TIMESTEPS];
    mc_forces points[MC_MAX_TIMESTEPS];
    points[count - 1] = *forces;
    if (!load_earlier(a, count - 1, timesteps, points) || !make_forces(a, forces)) return false;
    mc_checked_fit checked = {.fit.order = list->order};
    if (list->checked)
        checked = mc_forces_fit_checked(timesteps, points, forces);
    else
        mc_forces_fit(count, timesteps, points, list->order, forces);
    store(a, group, forces, 0);
    mc_hdf5_set_integer(a->results, group, "order", checked.fit.order);
    if (list->checked) mc_hdf5_set_real(a->results, group, "timestep_allowance", checked.allowance);
    return true;
}

static void store_species(analysis *a, const char *group)
{
    const mc_system *system = a->measurement->system;
    mc_error problem;
    int *species;
    if (!goes_on(a, MC_ALLOCATE(&a->arena, species, system->ion_count, &problem), &problem)) return;
    for (int ion = 0; ion < system->ion_count; ion++)
        species[ion] = system->ion_species[system->ion_in_input_order[ion]];
    mc_hdf5_write(a->results, mc_path_of("%s/species", group).text, H5T_NATIVE_INT,
                  (mc_hdf5_shape){1, {(hsize_t)system->ion_count}}, species);
}

static void conclude(analysis *a, bool complete)
{
    const mc_output *output = a->output;
    const mc_series_plan *plan = a->plan;
    const mc_path own = group_of(output->mark.series, output->mark.part),
                  of_limit = mc_series_member(output, "zero_timestep/forces");
    mc_forces forces;
    if (!load(a, own.text, &forces)) return;
    const bool in_list = plan->extrapolation.count > 0;
    if (in_list)
        mc_log("  %-16s %16.1e Ha/bohr, the root mean square", "Forces' error",
               mc_forces_rms_error(&forces));
    const bool is_limit = output->current.gave_limit && take_limit(a, of_limit.text, &forces);
    if (a->results->failure[0]) return;
    const char *const group = "/forces";
    store(a, group, &forces, is_limit ? 0 : plan->timestep);
    store_species(a, group);
    mc_hdf5_set_text(a->results, group, "source", is_limit ? of_limit.text : own.text);
    mc_hdf5_set_integer(a->results, group, "series", plan->series);
    mc_hdf5_set_integer(a->results, group, "complete", complete && is_limit == in_list);
    if (is_limit == in_list)
        log_forces(a, is_limit ? "\nForces at zero time step" : "  Forces", &forces);
    const double target =
        target_of(a, in_list ? plan->extrapolation.target_error : plan->target_error);
    const double error = mc_forces_rms_error(&forces);
    if (complete && is_limit == in_list && target > 0 && error > 1.05 * target)
        mc_warn("the forces' error of %.2g Ha/bohr is above the target_force_error of %.2g; allow "
                "more blocks%s",
                error, target, is_limit ? ", or add shorter time steps" : "");
}

void mc_forces_conclude(const mc_output *output, mc_hdf5 *results, bool complete)
{
    if (!output->current.forces.stored) return;
    analysis a = analysis_of(output, results);
    conclude(&a, complete);
    mc_arena_release(&a.arena);
}
