#include "output/twists/twist_average.h"

#include "base/hdf5_copy.h"
#include "base/log.h"
#include "base/path.h"
#include "output/pure/pure_record.h"
#include "output/summary/distortion_results.h"
#include "output/summary/estimate_record.h"
#include "output/summary/infinite_size.h"
#include "output/summary/population_bias.h"
#include "output/zero_timestep.h"
#include "statistics/reblock.h"
#include "statistics/twist_mean.h"

#include <math.h>
#include <string.h>

/* A few twists in many fail a statistical test by chance. */
static const double MOST_UNRELIABLE_WEIGHT = 0.1;

/* What an estimate's group may hold: a value and its error, as attributes or as short vectors. */
typedef struct {
    const char *value, *error;
    bool is_vector;
} pair;

enum { MEAN, BIAS, EXTRAPOLATED, ENERGIES, COEFFICIENTS, PAIRS, LONGEST_VECTOR = 64 };
static const pair pairs[PAIRS] = {
    [MEAN] = {"mean", "error", false},
    [BIAS] = {"population_bias", "population_bias_error", false},
    [EXTRAPOLATED] = {"extrapolated_mean", "extrapolated_error", false},
    [ENERGIES] = {"energies", "errors", true},
    [COEFFICIENTS] = {"coefficients", "coefficient_errors", true}};

/* One number, from each twist. */
typedef struct mc_twist_quantity {
    const char *group;
    int pair, component, length;
    bool is_energy;
    double *means, *errors, *errors_of_errors; /* [twists]; NAN where a twist lacks it */
    int present, complete;                     /* twists */
    double unreliable_weight;
    struct mc_twist_quantity *next;
} quantity;

/* One twist's file, being read. */
typedef struct {
    mc_twist_average *average;
    int twist;
    mc_hdf5 *file;
    quantity *latest; /* the files list their quantities in one order */
} reading;

/* What says which quantity a group holds is the same in every twist. */
static void copy_description(const reading *from, const char *group)
{
    static const char *const attributes[] = {"units",    "source", "series", "method",
                                             "timestep", "order",  "kpoints"};
    static const char *const members[] = {"settings", "series", "timesteps"};
    mc_hdf5 *draft = from->average->draft;
    if (mc_hdf5_holds(draft, group)) return;
    mc_hdf5_make_group(draft, group);
    for (size_t k = 0; k < sizeof attributes / sizeof *attributes; k++)
        mc_hdf5_copy_attribute(from->file, draft, group, attributes[k]);
    for (size_t k = 0; k < sizeof members / sizeof *members; k++)
        mc_hdf5_copy(from->file, draft, mc_path_of("%s/%s", group, members[k]).text);
    const mc_path settings = mc_path_of("%s/settings", group);
    if (mc_hdf5_has_attribute(draft, settings.text, "target_error")) /* it is that twist's own */
        H5Adelete_by_name(draft->id, settings.text, "target_error", H5P_DEFAULT);
}

static mc_status create(mc_twist_average *average, const quantity *wanted, quantity **made,
                        mc_error *err)
{
    const int count = average->set->count;
    quantity *q;
    MC_TRY(MC_ALLOCATE(&average->arena, q, 1, err));
    *q = *wanted;
    MC_TRY(mc_arena_copy_text(&average->arena, wanted->group, &q->group, err));
    MC_TRY(MC_ALLOCATE(&average->arena, q->means, 3 * count, err));
    for (int i = 0; i < 3 * count; i++) q->means[i] = NAN;
    q->errors = q->means + count;
    q->errors_of_errors = q->errors + count;
    *(average->last ? &average->last->next : &average->first) = q;
    *made = average->last = q;
    return MC_OK;
}

static bool is_same(const quantity *a, const quantity *b)
{
    return a && a->pair == b->pair && a->component == b->component &&
           strcmp(a->group, b->group) == 0;
}

static quantity *find(reading *from, const quantity *wanted)
{
    quantity *q = from->latest ? from->latest->next : NULL;
    if (!is_same(q, wanted))
        for (q = from->average->first; q && !is_same(q, wanted);) q = q->next;
    mc_error err;
    if (!q && create(from->average, wanted, &q, &err) != MC_OK)
        mc_hdf5_fail(from->average->draft, "%s", err.text);
    return from->latest = q;
}

/* Returns how many values there are. */
static int read_pair(mc_hdf5 *file, const char *group, pair names, double *values, double *errors)
{
    if (!names.is_vector) {
        if (!mc_hdf5_has_attribute(file, group, names.value)) return 0;
        values[0] = mc_hdf5_get_real(file, group, names.value);
        errors[0] = mc_hdf5_get_real(file, group, names.error);
        return 1;
    }
    const mc_path path = mc_path_of("%s/%s", group, names.value);
    if (!mc_hdf5_holds(file, path.text)) return 0;
    const int length =
        (int)fmin((double)mc_hdf5_shape_of(file, path.text).extent[0], LONGEST_VECTOR);
    mc_hdf5_read_rows(file, path.text, H5T_NATIVE_DOUBLE, 0, length, 1, values);
    mc_hdf5_read_rows(file, mc_path_of("%s/%s", group, names.error).text, H5T_NATIVE_DOUBLE, 0,
                      length, 1, errors);
    return length;
}

/* An energy, or one of its derivatives by a distortion. */
static bool is_energy(mc_hdf5 *file, const char *group)
{
    static const char *const units[] = {"hartree", "hartree/bohr", "hartree/bohr^2", "GPa"};
    for (size_t k = 0; k < sizeof units / sizeof *units; k++)
        if (mc_hdf5_text_is(file, group, "units", units[k])) return true;
    return false;
}

static void read_estimate(reading *from, const char *group, bool complete)
{
    mc_hdf5 *file = from->file;
    const int t = from->twist;
    const bool reliable = mc_hdf5_get_integer(file, group, "reliable");
    const double error_of_error = mc_hdf5_get_real(file, group, "error_of_error");
    quantity wanted = {.group = group, .is_energy = is_energy(file, group)};
    copy_description(from, group);
    for (wanted.pair = 0; wanted.pair < PAIRS; wanted.pair++) {
        double values[LONGEST_VECTOR] = {0}, errors[LONGEST_VECTOR] = {0};
        wanted.length = read_pair(file, group, pairs[wanted.pair], values, errors);
        for (int i = 0; i < wanted.length && !file->failure[0]; i++) {
            wanted.component = i;
            quantity *q = isnan(values[i]) ? NULL : find(from, &wanted);
            if (!q) continue;
            q->means[t] = values[i];
            q->errors[t] = errors[i];
            q->errors_of_errors[t] = error_of_error;
            q->present++;
            q->complete += complete;
            if (!reliable) q->unreliable_weight += from->average->set->list[t].weight;
        }
    }
}

/* "/series/s001" of a path below it. */
static mc_path series_of(const char *group)
{
    const size_t start = strlen("/series/");
    return mc_path_of("%.*s", (int)(start + strcspn(group + start, "/")), group);
}

static herr_t visit(hid_t parent, const char *name, const H5L_info_t *link, void *context)
{
    (void)parent;
    (void)link;
    reading *from = context;
    const mc_path group = mc_path_of("/series/%s", name), series = series_of(group.text);
    if (!mc_hdf5_has_attribute(from->file, group.text, "error_of_error")) return 0;
    copy_description(from, series.text);
    read_estimate(from, group.text, mc_hdf5_get_integer(from->file, series.text, "complete"));
    return 0;
}

static herr_t visit_correction(hid_t parent, const char *name, const H5L_info_t *link,
                               void *context)
{
    (void)parent;
    (void)link;
    read_estimate(context, mc_path_of("/" MC_INFINITE_SIZE "/%s", name).text, true);
    return 0;
}

void mc_twist_average_add(mc_twist_average *average, int twist, bool finished, mc_hdf5 *results)
{
    reading from = {.average = average, .twist = twist, .file = results};
    mc_hdf5_copy(results, average->draft, "/system");
    if (H5Lvisit_by_name(results->id, "/series", H5_INDEX_NAME, H5_ITER_INC, visit, &from,
                         H5P_DEFAULT) < 0)
        mc_hdf5_fail(results, "/series is damaged");
    if (finished && mc_hdf5_holds(results, "/energy")) read_estimate(&from, "/energy", true);
    if (!finished || !mc_hdf5_holds(results, "/" MC_INFINITE_SIZE)) return;
    read_estimate(&from, "/" MC_INFINITE_SIZE, true);
    if (H5Lvisit_by_name(results->id, "/" MC_INFINITE_SIZE, H5_INDEX_NAME, H5_ITER_INC,
                         visit_correction, &from, H5P_DEFAULT) < 0)
        mc_hdf5_fail(results, "/" MC_INFINITE_SIZE " is damaged");
}

static bool is_named(const quantity *q, const char *name)
{
    return strcmp(mc_file_name_of(q->group), name) == 0;
}

/* A given chemical potential is the slope of these alone. */
static bool is_total_energy(const quantity *q)
{
    const bool is_part = strstr(q->group, "/results/") || strstr(q->group, MC_INFINITE_SIZE "/");
    const bool group = is_named(q, "LocalEnergy") || !is_part;
    return group && q->pair != BIAS && (q->pair != COEFFICIENTS || q->component == 0);
}

static mc_twist_mean mean_of(const mc_twist_set *set, const quantity *q)
{
    double weights[MC_MAX_TWISTS], excess[MC_MAX_TWISTS];
    for (int t = 0; t < set->count; t++) {
        weights[t] = isnan(q->means[t]) ? 0 : set->list[t].weight;
        excess[t] = mc_twist_electrons(&set->list[t]) - set->electrons;
    }
    const mc_twist_terms terms = {set->count, weights, q->is_energy ? excess : NULL,
                                  is_total_energy(q) ? set->chemical_potential : NAN};
    return mc_twist_mean_of(&terms, q->means, q->errors, q->errors_of_errors);
}

static void store_value(mc_hdf5 *draft, const quantity *q, const char *name, double value)
{
    if (!pairs[q->pair].is_vector) {
        mc_hdf5_set_real(draft, q->group, name, value);
        return;
    }
    const mc_path path = mc_path_of("%s/%s", q->group, name);
    if (!mc_hdf5_holds(draft, path.text))
        mc_hdf5_write(draft, path.text, H5T_NATIVE_DOUBLE, (mc_hdf5_shape){1, {(hsize_t)q->length}},
                      NULL);
    mc_hdf5_write_rows(draft, path.text, H5T_NATIVE_DOUBLE, q->component, 1, 1, &value);
}

static void store_details(const mc_twist_average *average, const quantity *q,
                          const mc_twist_mean *mean)
{
    mc_hdf5 *draft = average->draft;
    const mc_hdf5_shape shape = {1, {(hsize_t)average->set->count}};
    const bool complete = q->complete == average->set->count;
    mc_hdf5_set_real(draft, q->group, "error_of_error", mean->error_of_error);
    const double freedom = mean->degrees_of_freedom;
    mc_hdf5_set_real(draft, q->group, "degrees_of_freedom", freedom);
    mc_hdf5_set_real(draft, q->group, "interval_95", mc_interval_95(mean->error, freedom));
    mc_hdf5_set_integer(draft, q->group, "complete", complete);
    mc_hdf5_set_integer(draft, q->group, "reliable",
                        complete && q->unreliable_weight <= MOST_UNRELIABLE_WEIGHT);
    mc_hdf5_write(draft, mc_path_of("%s/twist_means", q->group).text, H5T_NATIVE_DOUBLE, shape,
                  q->means);
    mc_hdf5_write(draft, mc_path_of("%s/twist_errors", q->group).text, H5T_NATIVE_DOUBLE, shape,
                  q->errors);
    if (average->set->grand_canonical && q->is_energy) {
        mc_hdf5_set_real(draft, q->group, "uncorrected_mean", mean->uncorrected);
        mc_hdf5_set_real(draft, q->group, "slope", mean->slope);
    }
    if (!is_named(q, "LocalEnergy")) return;
    mc_hdf5_set_integer(draft, series_of(q->group).text, "complete", complete);
    mc_hdf5_set_integer(draft, series_of(q->group).text, "twists", q->present);
}

static void log_value(const char *name, double mean, double error, const char *remark)
{
    const mc_estimate estimate = {.mean = mean, .error = error};
    mc_log("  %-24s %s Ha%s", name, mc_estimate_text_of(&estimate, 16).text, remark);
}

static void log_mean(const mc_twist_set *set, const quantity *q, const mc_twist_mean *mean)
{
    const char *doubt =
        q->unreliable_weight > MOST_UNRELIABLE_WEIGHT ? "   (not reliable: see the warnings)" : "";
    const mc_path remark = q->complete < set->count
                               ? mc_path_of("   (incomplete: %d of %d twists, %d of them whole)",
                                            q->present, set->count, q->complete)
                               : mc_path_of("%s", doubt);
    if (is_named(q, "LocalEnergy"))
        log_value(mc_path_of("Series %s", series_of(q->group).text + strlen("/series/")).text,
                  mean->mean, mean->error, remark.text);
    if (is_named(q, "zero_timestep"))
        log_value("Zero time step", mean->mean, mean->error, remark.text);
    if (strcmp(q->group, "/energy") != 0) return;
    if (set->grand_canonical)
        mc_log("  From %.6f Ha at the mean count, with dE/dN = %.6f Ha (%s), to %d electrons:",
               mean->uncorrected, mean->slope, isnan(set->chemical_potential) ? "fitted" : "given",
               set->electrons);
    log_value("Twist-averaged energy", mean->mean, mean->error, remark.text);
    log_value("  for each electron", mean->mean / set->electrons, mean->error / set->electrons, "");
}

/* The final energy comes last, wherever it was met. */
static void log_means(const mc_twist_average *average)
{
    if (average->first) mc_log("\nAverage over the twists:");
    for (int final = 0; final < 2; final++)
        for (const quantity *q = average->first; q; q = q->next) {
            if (q->pair != MEAN || (strcmp(q->group, "/energy") == 0) != final) continue;
            const mc_twist_mean mean = mean_of(average->set, q);
            log_mean(average->set, q, &mean);
        }
}

/* The next two judge the average by its own error, beside which a bias may matter that is lost in
 * the noise of each twist. */

static void judge_fit(mc_hdf5 *draft, const char *group, bool complete)
{
    double timesteps[LONGEST_VECTOR], means[LONGEST_VECTOR], errors[LONGEST_VECTOR];
    const int count = read_pair(draft, group, pairs[ENERGIES], means, errors);
    const int64_t order = mc_hdf5_get_integer(draft, group, "order");
    if (order < MC_LINEAR || order > MC_QUADRATIC || count <= order || count > MC_MAX_TIMESTEPS)
        return;
    mc_hdf5_read_rows(draft, mc_path_of("%s/timesteps", group).text, H5T_NATIVE_DOUBLE, 0, count, 1,
                      timesteps);
    if (draft->failure[0]) return;
    mc_estimate energies[MC_MAX_TIMESTEPS];
    for (int i = 0; i < count; i++)
        energies[i] = (mc_estimate){.mean = means[i], .error = errors[i]};
    const mc_timestep_fit fit = mc_fit_timesteps(count, timesteps, energies, (int)order);
    mc_hdf5_set_real(draft, group, "chi_squared", fit.chi_squared);
    mc_hdf5_set_integer(draft, group, "fit_degrees_of_freedom", fit.spare_points);
    if (!complete) return;
    mc_log("  The %s fit to the averages: %s", mc_fit_name(fit.order),
           mc_fit_quality_text(&fit).text);
    mc_fit_warn_of_miss(&fit, "of the twist average");
    if (fit.passes) return;
    mc_hdf5_set_integer(draft, group, "reliable", false);
    if (mc_hdf5_has_attribute(draft, "/energy", "source") &&
        mc_hdf5_text_is(draft, "/energy", "source", group))
        mc_hdf5_set_integer(draft, "/energy", "reliable", false);
}

static void judge_population_bias(mc_hdf5 *draft, bool complete)
{
    const mc_estimate bias = mc_population_bias_load(draft, "/energy");
    if (isnan(bias.mean) || !complete) return;
    log_value("Population bias", bias.mean, bias.error, ", not subtracted");
    mc_population_bias_warn("the twist average", &bias,
                            mc_hdf5_get_real(draft, "/energy", "error"));
}

/* It is no more reliable than the energy that it corrects. */
static void conclude_infinite_size(mc_hdf5 *draft)
{
    const char *const group = "/" MC_INFINITE_SIZE;
    if (!mc_hdf5_holds(draft, group)) return;
    if (!mc_hdf5_get_integer(draft, "/energy", "reliable"))
        mc_hdf5_set_integer(draft, group, "reliable", false);
    if (mc_hdf5_get_integer(draft, group, "complete")) mc_infinite_size_log(draft);
}

/* Those of the final energy's series or limit, if every twist has them. */
static void conclude_pure(const mc_twist_average *average)
{
    mc_hdf5 *draft = average->draft;
    if (!mc_hdf5_has_attribute(draft, "/energy", "source")) return;
    for (const quantity *q = average->first; q; q = q->next) {
        const char *end = strstr(q->group, "/" MC_PURE "/results/LocalPotential");
        if (!end || q->complete < average->set->count) continue;
        const mc_path owner = mc_path_of("%.*s", (int)(end - q->group), q->group);
        const mc_path energy = mc_path_of("%s/results/LocalEnergy", owner.text);
        if (!mc_hdf5_text_is(draft, "/energy", "source", owner.text) &&
            !mc_hdf5_text_is(draft, "/energy", "source", energy.text))
            continue;
        mc_hdf5_link(draft, "/" MC_PURE, mc_path_of("%s/" MC_PURE, owner.text).text);
        mc_log("  Pure estimates:");
        mc_pure_log(draft, owner.text);
    }
}

void mc_twist_average_finish(mc_twist_average *average)
{
    const mc_twist_set *set = average->set;
    for (const quantity *q = average->first; q; q = q->next) {
        const mc_twist_mean mean = mean_of(set, q);
        store_value(average->draft, q, pairs[q->pair].value, mean.mean);
        store_value(average->draft, q, pairs[q->pair].error, mean.error);
        if (q->pair == MEAN) store_details(average, q, &mean);
    }
    log_means(average);
    for (const quantity *q = average->first; q; q = q->next) {
        if (q->pair != MEAN) continue;
        const bool complete = q->complete == set->count;
        if (is_named(q, "zero_timestep")) judge_fit(average->draft, q->group, complete);
        if (strcmp(q->group, "/energy") == 0) judge_population_bias(average->draft, complete);
    }
    conclude_infinite_size(average->draft);
    conclude_pure(average);
    for (const quantity *q = average->first; q; q = q->next)
        if (q->pair == MEAN && is_named(q, "Difference_1"))
            mc_distortion_results_conclude(average->draft, series_of(q->group).text);
    if (!mc_hdf5_holds(average->draft, "/system")) return;
    mc_hdf5_set_integer(average->draft, "/system", "electrons", set->electrons);
    mc_hdf5_set_integer(average->draft, "/system", "up", set->up);
    mc_hdf5_set_integer(average->draft, "/system", "down", set->electrons - set->up);
}
