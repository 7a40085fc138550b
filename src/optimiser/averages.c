#include "optimiser/averages.h"

#include "optimiser/quality.h"

#include <string.h>

enum { PROBES = 32 };                               /* one for each bit of a random word */
static const double LEAST_RELATIVE_OVERLAP = 1e-11; /* of <O_p>^2; floats round at about 1e-14 */

/* Bounds on a sample's norm, over the mean norm: in the gradient, and the least in the matrices. */
static const double NODE_REACH = 4, LEVEL_REACH = 1.2;
static const double LARGEST_LEVERAGE = 0.05; /* one sample's share of an angle's norm */

static double weight_of(const mc_averages *averages, int s)
{
    return averages->roots[s] * averages->roots[s];
}

/* out[columns] = Z^T by_row, over all ranks. */
static mc_status project(const mc_averages *averages, int columns, double *out, mc_error *err)
{
    const mc_samples *samples = &averages->samples;
    mc_status status = MC_OK;
    memset(out, 0, columns * sizeof *out);
    if (samples->rows > 0)
        status = samples->ops->samples_transposed_times(samples->crowds, columns, averages->by_row,
                                                        out, err);
    mc_ranks_sum_reals(samples->ranks, out, columns);
    return mc_ranks_agree(samples->ranks, status, err);
}

/* Sets the roots to those of the weights near nodes. */
static mc_status weigh_nodes(mc_averages *averages, mc_error *err)
{
    const mc_samples *samples = &averages->samples;
    double *squares = averages->squares, sums[2] = {samples->rows, 0};
    mc_status status = MC_OK;
    if (samples->rotation_count > 0 && samples->rows > 0)
        status =
            samples->ops->sample_squares(samples->crowds, mc_dense_count(samples), squares, err);
    for (int s = 0; s < samples->rows; s++) sums[1] += isfinite(squares[s]) ? sqrt(squares[s]) : 0;
    mc_ranks_sum_reals(samples->ranks, sums, 2);
    averages->mean_norm = sums[1] / sums[0];
    const double bound = pow(NODE_REACH * averages->mean_norm, 2);
    for (int s = 0; s < samples->rows; s++) {
        const double x2 = squares[s] > bound ? bound / squares[s] : 1;
        averages->roots[s] = sqrt(x2 * (9 - x2 * (15 - 7 * x2)));
    }
    return mc_ranks_agree(samples->ranks, status, err);
}

static void weigh(mc_averages *averages)
{
    const mc_samples *samples = &averages->samples;
    const mc_spread spread = mc_spread_of(samples->ranks, samples->energies, samples->rows);
    double sums[2] = {0};
    for (int s = 0; s < samples->rows; s++) {
        const double e = averages->deviations[s] = samples->energies[s] - spread.mean;
        averages->roots[s] *= fabs(e) > spread.reach ? spread.reach / fabs(e) : 1;
        sums[0] += weight_of(averages, s);
        sums[1] += weight_of(averages, s) * e;
    }
    mc_ranks_sum_reals(samples->ranks, sums, 2);
    for (int s = 0; s < samples->rows; s++) {
        const double e = averages->deviations[s] -= sums[1] / sums[0];
        averages->roots[s] /= sqrt(sums[0]);
        averages->variance += weight_of(averages, s) * e * e;
    }
    mc_ranks_sum_reals(samples->ranks, &averages->variance, 1);
    averages->total = spread.count;
}

enum { POWERS = 3 };

static mc_status allocate(mc_averages *averages, mc_arena *arena, double *moments[POWERS],
                          mc_error *err)
{
    const mc_samples *samples = &averages->samples;
    for (int k = 0; k < POWERS; k++)
        MC_TRY(MC_ALLOCATE(arena, moments[k], 2 * samples->count, err));
    MC_TRY(MC_ALLOCATE(arena, averages->column, samples->count, err));
    MC_TRY(MC_ALLOCATE(arena, averages->row, samples->count, err));
    MC_TRY(MC_ALLOCATE(arena, averages->deviations, samples->rows, err));
    MC_TRY(MC_ALLOCATE(arena, averages->roots, samples->rows, err));
    MC_TRY(MC_ALLOCATE(arena, averages->squares, samples->rows, err));
    return MC_ALLOCATE(arena, averages->by_row, samples->rows, err);
}

mc_status mc_averages_create(const mc_samples *samples, mc_arena *arena, mc_averages *averages,
                             mc_error *err)
{
    *averages = (mc_averages){.samples = *samples};
    double *moments[POWERS]; /* of [O_p, E_p] with 1, e and e^2 - <e^2> */
    MC_TRY(mc_ranks_agree(samples->ranks, allocate(averages, arena, moments, err), err));
    MC_TRY(weigh_nodes(averages, err));
    weigh(averages);
    const int count = samples->count;
    for (int k = 0; k < POWERS; k++) {
        for (int s = 0; s < samples->rows; s++) {
            const double e = averages->deviations[s];
            const double factors[POWERS] = {1, e, e * e - averages->variance};
            averages->by_row[s] = weight_of(averages, s) * factors[k];
        }
        MC_TRY(project(averages, 2 * count, moments[k], err));
    }
    averages->means = moments[0];
    const double share = samples->variance_share;
    for (int p = 0; p < count; p++) {
        averages->column[p] = mc_cost(moments[1][p], moments[1][count + p] + moments[2][p], share);
        double asymmetry = (1 - share) * moments[0][count + p];
        /* The mean of E_p is then the phase's part of the gradient. The matrices lack the phase's
         * part too, which is about half of them. */
        if (samples->moves_phase && samples->moves_phase[p]) {
            averages->column[p] = (averages->column[p] + asymmetry / 2) / 2;
            asymmetry = 0;
        }
        if (samples->earlier_rounds > 0)
            averages->column[p] =
                (averages->column[p] + samples->earlier_columns[p]) / (samples->earlier_rounds + 1);
        for (int k = 0; k < samples->penalty_count; k++) {
            const mc_penalty *penalty = &samples->penalties[k];
            averages->column[p] += penalty->weight * penalty->overlap * penalty->slopes[p];
        }
        averages->row[p] = averages->column[p] + asymmetry;
    }
    return MC_OK;
}

void mc_averages_level(const mc_averages *averages)
{
    const mc_samples *samples = &averages->samples;
    double unit = 0, sum = 0;
    for (int k = 0; k < samples->rotation_count; k++) unit = fmax(unit, samples->angle_norms[k]);
    const double least = pow(LEVEL_REACH * averages->mean_norm, 2) / averages->total;
    const double bound = fmax(LARGEST_LEVERAGE * unit, least);
    for (int s = 0; s < samples->rows; s++) {
        if (weight_of(averages, s) * averages->squares[s] > bound)
            averages->roots[s] = sqrt(bound / averages->squares[s]);
        sum += weight_of(averages, s);
    }
    mc_ranks_sum_reals(samples->ranks, &sum, 1);
    for (int s = 0; s < samples->rows; s++) averages->roots[s] /= sqrt(sum);
}

/* What the penalties add to A_pq, given S_pq. */
static double penalties_between(const mc_samples *samples, int p, int q, double overlap)
{
    double sum = 0;
    for (int k = 0; k < samples->penalty_count; k++) {
        const mc_penalty *penalty = &samples->penalties[k];
        sum += penalty->weight * (penalty->slopes[p] * penalty->slopes[q] -
                                  penalty->overlap * penalty->overlap * overlap);
    }
    return sum;
}

/* Adds their part of A v, given S v. */
static void add_penalties_times(const mc_samples *samples, const double *v, const double *overlaps,
                                double *costs)
{
    for (int k = 0; k < samples->penalty_count; k++) {
        const mc_penalty *penalty = &samples->penalties[k];
        double along = 0;
        for (int p = 0; p < samples->count; p++) along += penalty->slopes[p] * v[p];
        for (int p = 0; p < samples->count; p++)
            costs[p] += penalty->weight * (penalty->slopes[p] * along -
                                           penalty->overlap * penalty->overlap * overlaps[p]);
    }
}

mc_status mc_averages_matrices(const mc_averages *averages, mc_arena *arena, double **overlap,
                               double **cost, mc_error *err)
{
    const mc_samples *samples = &averages->samples;
    const int count = mc_dense_count(samples), width = 2 * count;
    double *products = NULL;
    mc_status status = MC_ALLOCATE(arena, products, width * width, err);
    if (status == MC_OK) status = MC_ALLOCATE(arena, *overlap, count * count, err);
    if (status == MC_OK) status = MC_ALLOCATE(arena, *cost, count * count, err);
    if (status == MC_OK && samples->rows > 0 && count > 0)
        status = samples->ops->sample_moments(samples->crowds, count, averages->means,
                                              averages->deviations, averages->roots, products, err);
    MC_TRY(mc_ranks_agree(samples->ranks, status, err));
    mc_ranks_sum_reals(samples->ranks, products, width * width);
    for (int p = 0; p < count; p++)
        for (int q = 0; q < count; q++) {
            const double *upper = &products[p * width + q], *lower = &upper[count * width];
            (*overlap)[p * count + q] = upper[0];
            (*cost)[p * count + q] =
                mc_cost(upper[count], lower[count] - averages->variance * upper[0],
                        samples->variance_share) +
                penalties_between(samples, p, q, upper[0]);
        }
    return MC_OK;
}

mc_status mc_averages_times(const mc_averages *averages, const double *v, double *out,
                            mc_error *err)
{
    const mc_samples *samples = &averages->samples;
    const int count = samples->count, blocks = samples->variance_share > 0 ? 3 : 2;
    mc_status status = MC_OK;
    memset(out, 0, 3 * sizeof *out * count);
    if (samples->rows > 0)
        status = samples->ops->sample_moments_times(samples->crowds, averages->means,
                                                    averages->deviations, averages->roots, blocks,
                                                    v, out, err);
    mc_ranks_sum_reals(samples->ranks, out, blocks * count);
    for (int p = 0; p < count; p++)
        out[count + p] = mc_cost(out[count + p], out[2 * count + p] - averages->variance * out[p],
                                 samples->variance_share);
    if (v) add_penalties_times(samples, v, out, out + count);
    for (int p = 0; !v && p < count; p++)
        out[count + p] += penalties_between(samples, p, p, out[p]);
    return mc_ranks_agree(samples->ranks, status, err);
}

mc_status mc_averages_overlap_times(const mc_averages *averages, const double *v, double *out,
                                    mc_error *err)
{
    const mc_samples *samples = &averages->samples;
    mc_status status = MC_OK;
    if (samples->rows > 0)
        status =
            samples->ops->samples_times(samples->crowds, samples->count, v, averages->by_row, err);
    MC_TRY(mc_ranks_agree(samples->ranks, status, err));
    double mean = 0;
    for (int p = 0; p < samples->count; p++) mean += averages->means[p] * v[p];
    for (int s = 0; s < samples->rows; s++)
        averages->by_row[s] = weight_of(averages, s) * (averages->by_row[s] - mean);
    return project(averages, samples->count, out, err);
}

mc_status mc_averages_overlap_diagonal(const mc_averages *averages, mc_arena *arena,
                                       double **diagonal, mc_error *err)
{
    const mc_samples *samples = &averages->samples;
    double *projection = NULL;
    mc_status status = MC_ALLOCATE(arena, projection, samples->count, err);
    if (status == MC_OK) status = MC_ALLOCATE(arena, *diagonal, samples->count, err);
    MC_TRY(mc_ranks_agree(samples->ranks, status, err));
    for (int probe = 0; probe < PROBES; probe++) {
        double sum = 0;
        for (int s = 0; s < samples->rows; s++) {
            const mc_stream stream = {.walker = (uint64_t)samples->ranks->rank, .sweep = s};
            const bool negative = mc_draw(stream, MC_DRAW_START, 0).word[0] >> probe & 1;
            averages->by_row[s] = negative ? -averages->roots[s] : averages->roots[s];
            sum += averages->by_row[s];
        }
        mc_ranks_sum_reals(samples->ranks, &sum, 1);
        MC_TRY(project(averages, samples->count, projection, err));
        for (int p = 0; p < samples->count; p++) {
            const double centred = projection[p] - sum * averages->means[p];
            (*diagonal)[p] += centred * centred / PROBES;
        }
    }
    return MC_OK;
}

bool mc_averages_constrain(const mc_averages *averages, int p, double overlap)
{
    const double mean = averages->means[p];
    return isfinite(overlap + averages->row[p]) && isnormal(overlap) &&
           overlap > LEAST_RELATIVE_OVERLAP * mean * mean;
}
