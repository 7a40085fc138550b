#include "statistics/force_series.h"
#include "statistics/stopping.h"

#include <math.h>

enum { SLOPE, Q, ENERGY_Q, SUMS };
enum { FEWEST_MERGED = 8 };
static const double LEAST_FREEDOM = 5;

mc_status mc_forces_make(int components, bool with_covariance, mc_arena *arena, mc_forces *forces,
                         mc_error *err)
{
    *forces = (mc_forces){.components = components};
    if (with_covariance)
        MC_TRY(MC_ALLOCATE(arena, forces->covariance, (size_t)components * components, err));
    MC_TRY(MC_ALLOCATE(arena, forces->means, components, err));
    return MC_ALLOCATE(arena, forces->errors, components, err);
}

static void find_component(const mc_force_blocks *blocks, int component, double *values)
{
    const size_t pitch = (size_t)blocks->components;
    const double *sums = blocks->sums + component;
    double weight = 0, energy = 0, q = 0;
    for (int64_t b = 0; b < blocks->count; b++) {
        weight += blocks->weights[b];
        energy += blocks->weights[b] * blocks->energies[b];
        q += blocks->weights[b] * sums[(b * SUMS + Q) * pitch];
    }
    energy /= weight;
    q /= weight;
    for (int64_t b = 0; b < blocks->count; b++, sums += SUMS * pitch)
        values[b] = -(sums[SLOPE * pitch] + sums[ENERGY_Q * pitch] - energy * sums[Q * pitch] -
                      (blocks->energies[b] - energy) * q);
}

typedef struct {
    int64_t count;
    double *values, *weights;
} merged_series;

/* The histories give a weak correlation that lasts as long as they do, and that neighbouring
 * blocks do not show. So blocks are merged until they are half as long. */
static mc_status make_merged(const mc_force_blocks *blocks, mc_arena *scratch,
                             merged_series *merged, mc_error *err)
{
    const double count = (double)blocks->count;
    merged->count = (int64_t)fmin(count, fmax(count / fmax(blocks->memory / 2, 1), FEWEST_MERGED));
    MC_TRY(MC_ALLOCATE(scratch, merged->values, merged->count, err));
    return MC_ALLOCATE(scratch, merged->weights, merged->count, err);
}

static void merge(const mc_force_blocks *blocks, const double *values, merged_series *merged)
{
    for (int64_t k = 0, b = 0; k < merged->count; k++) {
        double sum = 0, weight = 0;
        for (; b < (k + 1) * blocks->count / merged->count; b++) {
            sum += blocks->weights[b] * values[b];
            weight += blocks->weights[b];
        }
        merged->values[k] = sum / weight;
        merged->weights[k] = weight;
    }
}

mc_status mc_forces_blocks_for_target(const mc_force_blocks *blocks, double target,
                                      mc_arena *scratch, double *needed, mc_error *err)
{
    double *values, sum = 0;
    merged_series merged;
    MC_TRY(MC_ALLOCATE(scratch, values, blocks->count, err));
    MC_TRY(make_merged(blocks, scratch, &merged, err));
    for (int c = 0; c < blocks->components; c++) {
        find_component(blocks, c, values);
        merge(blocks, values, &merged);
        sum += mc_blocks_for_target(merged.values, merged.weights, merged.count, target);
    }
    *needed = sum / blocks->components * (double)blocks->count / (double)merged.count;
    return MC_OK;
}

/* Each bin's share in the deviation from the mean, scaled so that their squares add up to the
 * error's. */
static void share_deviations(const merged_series *series, const mc_estimate *estimate, int64_t bins,
                             double *shares)
{
    double squares = 0;
    for (int64_t bin = 0, b = 0; bin < bins; bin++) {
        for (; b < (bin + 1) * series->count / bins; b++)
            shares[bin] += series->weights[b] * (series->values[b] - estimate->mean);
        squares += shares[bin] * shares[bin];
    }
    for (int64_t bin = 0; squares > 0 && bin < bins; bin++)
        shares[bin] *= estimate->error / sqrt(squares);
}

static mc_status estimate(const mc_force_blocks *blocks, mc_arena *scratch, mc_forces *forces,
                          mc_error *err)
{
    merged_series merged;
    MC_TRY(make_merged(blocks, scratch, &merged, err));
    const int64_t bins = mc_bin_count(merged.count), n = forces->components;
    double *values, *shares, freedom = 0;
    MC_TRY(MC_ALLOCATE(scratch, values, blocks->count, err));
    MC_TRY(MC_ALLOCATE(scratch, shares, n * bins, err));
    int trusted = 0;
    for (int c = 0; c < n; c++) {
        find_component(blocks, c, values);
        const mc_estimate by_blocks = mc_reblock(values, blocks->weights, blocks->count);
        trusted += by_blocks.reliable;
        freedom += by_blocks.degrees_of_freedom / (double)n;
        merge(blocks, values, &merged);
        const mc_estimate own = mc_reblock(merged.values, merged.weights, merged.count);
        forces->means[c] = own.mean;
        forces->errors[c] = own.error;
        share_deviations(&merged, &own, bins, shares + c * bins);
    }
    forces->reliable = 2 * (int64_t)trusted > n && freedom >= LEAST_FREEDOM;
    for (int64_t k = 0; forces->covariance && k < n * n; k++)
        for (int64_t bin = 0; bin < bins; bin++)
            forces->covariance[k] += shares[k / n * bins + bin] * shares[k % n * bins + bin];
    return MC_OK;
}

mc_status mc_forces_estimate(const mc_force_blocks *blocks, mc_forces *forces, mc_error *err)
{
    mc_arena scratch = {0};
    const mc_status status = estimate(blocks, &scratch, forces, err);
    mc_arena_release(&scratch);
    return status;
}

double mc_forces_rms_error(const mc_forces *forces)
{
    double sum = 0;
    for (int c = 0; c < forces->components; c++) sum += forces->errors[c] * forces->errors[c];
    return sqrt(sum / forces->components);
}

static mc_timestep_fit common_fit(int count, const double *timesteps, const mc_forces *points,
                                  int order)
{
    mc_estimate pooled[MC_MAX_TIMESTEPS] = {0};
    for (int i = 0; i < count; i++) pooled[i].error = mc_forces_rms_error(&points[i]);
    return mc_fit_timesteps(count, timesteps, pooled, order);
}

/* The line's limit less the parabola's is the sum of these times the points. */
static void weigh_curvature(const double timesteps[MC_CHECKED_POINTS], const mc_forces *points,
                            double weights[MC_CHECKED_POINTS])
{
    const mc_timestep_fit line = common_fit(MC_LINEAR + 1, timesteps + 1, points + 1, MC_LINEAR);
    const mc_timestep_fit parabola = common_fit(MC_CHECKED_POINTS, timesteps, points, MC_QUADRATIC);
    for (int i = 0; i < MC_CHECKED_POINTS; i++)
        weights[i] = (i > 0 ? line.influences[i - 1] : 0) - parabola.influences[i];
}

static double curvature_of(const mc_forces *points, const double weights[MC_CHECKED_POINTS], int c)
{
    double sum = 0;
    for (int i = 0; i < MC_CHECKED_POINTS; i++) sum += weights[i] * points[i].means[c];
    return sum;
}

static double mean_square_curvature(const mc_forces *points,
                                    const double weights[MC_CHECKED_POINTS])
{
    double sum = 0;
    for (int c = 0; c < points->components; c++) sum += pow(curvature_of(points, weights, c), 2);
    return sum / points->components;
}

mc_checked_points mc_forces_pool(const double timesteps[MC_CHECKED_POINTS], const mc_forces *points)
{
    mc_checked_points pooled = {0};
    double weights[MC_CHECKED_POINTS];
    weigh_curvature(timesteps, points, weights);
    double excess = mean_square_curvature(points, weights);
    for (int i = 0; i < MC_CHECKED_POINTS; i++) {
        pooled.timesteps[i] = timesteps[i];
        pooled.energies[i].error = mc_forces_rms_error(&points[i]);
        excess -= pow(weights[i] * pooled.energies[i].error, 2);
    }
    pooled.energies[0].mean = sqrt(fmax(excess, 0)) / weights[0];
    return pooled;
}

void mc_forces_fit(int count, const double *timesteps, const mc_forces *points, int order,
                   mc_forces *limit)
{
    const mc_timestep_fit fit = common_fit(count, timesteps, points, order);
    const size_t n = (size_t)limit->components;
    limit->reliable = true;
    for (int i = 0; i < count; i++) {
        const double influence = fit.influences[i];
        limit->reliable &= points[i].reliable;
        for (size_t c = 0; c < n; c++) {
            limit->means[c] += influence * points[i].means[c];
            limit->errors[c] = hypot(limit->errors[c], influence * points[i].errors[c]);
        }
        for (size_t k = 0; limit->covariance && k < n * n; k++)
            limit->covariance[k] += influence * influence * points[i].covariance[k];
    }
}

mc_checked_fit mc_forces_fit_checked(const double timesteps[MC_CHECKED_POINTS],
                                     const mc_forces *points, mc_forces *limit)
{
    const mc_checked_points pooled = mc_forces_pool(timesteps, points);
    const mc_checked_fit checked = mc_fit_checked(&pooled);
    const int order = checked.fit.order, first = MC_CHECKED_POINTS - 1 - order,
              n = limit->components;
    mc_forces_fit(order + 1, timesteps + first, points + first, order, limit);
    if (!(checked.allowance > 0)) return checked;
    double weights[MC_CHECKED_POINTS];
    weigh_curvature(timesteps, points, weights);
    const double scale = checked.allowance / sqrt(mean_square_curvature(points, weights));
    for (int c = 0; c < n; c++) {
        const double own = scale * curvature_of(points, weights, c);
        limit->errors[c] = hypot(limit->errors[c], own);
        for (int k = 0; limit->covariance && k < n; k++)
            limit->covariance[(size_t)c * n + k] += own * scale * curvature_of(points, weights, k);
    }
    return checked;
}
