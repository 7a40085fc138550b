#include "optimiser/survey.h"

#include "base/lapack.h"
#include "optimiser/lower_states.h"

#include <stdlib.h>
#include <string.h>

static const double RIDGE = 1e-9; /* keeps the overlap regular */
/* An eigenvalue is less noisy than a fresh sample's energy, and stands if that is within so many
 * hartree. */
static const double CONFIRMED = 0.1;

typedef struct {
    const double *vector; /* of the scaled parameters */
    mc_direction found;
} candidate;

static int by_gap(const void *a, const void *b)
{
    const candidate *first = a, *second = b;
    if (first->found.gap != second->found.gap) return first->found.gap < second->found.gap ? -1 : 1;
    return (first->vector > second->vector) - (first->vector < second->vector);
}

mc_status mc_survey_create(int parameters, mc_arena *arena, mc_survey *survey, mc_error *err)
{
    *survey = (mc_survey){0};
    MC_TRY(MC_ALLOCATE(arena, survey->steps, MC_SURVEY_CANDIDATES * parameters, err));
    MC_TRY(MC_ALLOCATE(arena, survey->overlap, parameters * parameters, err));
    return MC_ALLOCATE(arena, survey->cost, parameters * parameters, err);
}

static void pool(int count, int rounds, double *mean, double *matrix)
{
    for (int k = 0; k < count * count; k++) matrix[k] = mean[k] += (matrix[k] - mean[k]) / rounds;
}

static void recall(const mc_linear_method *method, const mc_survey *survey, double *vectors)
{
    const int size = method->size, stride = method->averages->samples.count;
    for (int k = 0; k < survey->found.count; k++)
        for (int i = 0; i < size; i++)
            vectors[k * size + i] =
                survey->steps[k * stride + method->places[i]] / method->scales[i];
}

/* The right eigenvectors. Making A symmetric would add noise to them. A complex pair gives its real
 * and imaginary parts. */
static mc_status diagonalise(const mc_linear_method *method, mc_arena *arena, double *vectors,
                             mc_error *err)
{
    const int n = method->size, work_size = 64 * n, one = 1;
    double *matrix = method->matrix, *metric = vectors, *work;
    int info;
    MC_TRY(MC_ALLOCATE(arena, work, work_size, err));
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            matrix[j * n + i] = method->cost[i * n + j];
            metric[j * n + i] = method->overlap[i * n + j];
        }
        metric[i * n + i] += method->floors[i] + RIDGE;
    }
    dgesv_(&n, &n, metric, &n, method->pivots, matrix, &n, &info);
    if (info == 0)
        dgeev_("N", "V", &n, matrix, &n, method->right, method->left, NULL, &one, vectors, &n, work,
               &work_size, &info, 1, 1);
    if (info == 0) return MC_OK;
    return mc_fail(err, MC_RUN_FAILED, "the optimiser cannot diagonalise the expansion's matrices");
}

static double form_of(const mc_linear_method *method, const double *matrix, const double *vector)
{
    const int size = method->size;
    cblas_dgemv(CblasRowMajor, CblasNoTrans, size, size, 1, matrix, size, vector, 1, 0,
                method->product, 1);
    return cblas_ddot(size, vector, 1, method->product, 1);
}

/* Normalises the vector, with the floors. */
static mc_direction inspect(const mc_linear_method *method, double *vector)
{
    const int size = method->size;
    const double sampled = form_of(method, method->overlap, vector);
    double whole = sampled;
    for (int i = 0; i < size; i++) whole += (method->floors[i] + RIDGE) * vector[i] * vector[i];
    const mc_direction found = {sampled / whole, form_of(method, method->cost, vector) / sampled,
                                cblas_ddot(size, vector, 1, method->column, 1) / sqrt(sampled)};
    cblas_dscal(size, 1 / sqrt(whole), vector, 1);
    return found;
}

static void keep(const mc_linear_method *method, const candidate *sorted, int count,
                 mc_survey *survey)
{
    const mc_averages *averages = method->averages;
    const size_t stride = averages->samples.count;
    mc_candidates *found = &survey->found;
    *found = (mc_candidates){.count = count < MC_SURVEY_CANDIDATES ? count : MC_SURVEY_CANDIDATES};
    memset(survey->steps, 0, MC_SURVEY_CANDIDATES * stride * sizeof(double));
    for (int k = 0; k < found->count; k++) {
        found->gaps[k] = sorted[k].found.gap;
        found->below += sorted[k].found.gap < 0;
        if (mc_is_clearly_lower(averages, sorted[k].found)) found->lower = k + 1;
        for (int i = 0; i < method->size; i++) {
            const double step = method->scales[i] * sorted[k].vector[i];
            survey->steps[k * stride + method->places[i]] = step;
            found->own_shares[k] -= step * averages->means[method->places[i]];
        }
    }
}

static mc_status sort_candidates(const mc_linear_method *method, mc_survey_task task,
                                 mc_arena *arena, mc_survey *survey, mc_error *err)
{
    const int offered = task == MC_SURVEY_CHOOSE ? method->size : survey->found.count;
    double *vectors;
    candidate *list;
    MC_TRY(MC_ALLOCATE(arena, vectors, offered * method->size, err));
    MC_TRY(MC_ALLOCATE(arena, list, offered, err));
    if (task == MC_SURVEY_ASSESS)
        recall(method, survey, vectors);
    else if (offered > 0)
        MC_TRY(diagonalise(method, arena, vectors, err));
    int count = 0;
    for (int k = 0; k < offered && method->size > 0; k++) {
        double *vector = &vectors[(size_t)k * method->size];
        mc_direction found = inspect(method, vector);
        if (task == MC_SURVEY_ASSESS && fabs(found.gap - survey->found.gaps[k]) < CONFIRMED)
            found.gap = survey->found.gaps[k];
        if (mc_is_well_sampled(found) && isfinite(found.gap))
            list[count++] = (candidate){vector, found};
    }
    if (count > 1) qsort(list, count, sizeof *list, by_gap);
    keep(method, list, count, survey);
    return MC_OK;
}

static mc_status consult(const mc_samples *samples, mc_survey_task task, mc_arena *arena,
                         mc_survey *survey, mc_error *err)
{
    const mc_ranks *ranks = samples->ranks;
    mc_averages averages;
    mc_linear_method method;
    double *overlap, *cost;
    MC_TRY(mc_averages_create(samples, arena, &averages, err));
    MC_TRY(mc_averages_matrices(&averages, arena, &overlap, &cost, err));
    if (task != MC_SURVEY_ASSESS) {
        pool(samples->count, ++survey->rounds, survey->overlap, overlap);
        pool(samples->count, survey->rounds, survey->cost, cost);
    }
    if (task == MC_SURVEY_POOL) return MC_OK;
    mc_status status = MC_OK;
    if (ranks->rank == 0) {
        status = mc_linear_method_create(&averages, overlap, cost, arena, &method, err);
        if (status == MC_OK) status = sort_candidates(&method, task, arena, survey, err);
    }
    MC_TRY(mc_ranks_agree(ranks, status, err));
    mc_ranks_broadcast(ranks, 0, &survey->found, sizeof survey->found);
    mc_ranks_broadcast(ranks, 0, survey->steps,
                       sizeof(double[MC_SURVEY_CANDIDATES]) * samples->count);
    return MC_OK;
}

mc_status mc_survey_consult(const mc_samples *samples, mc_survey_task task, mc_survey *survey,
                            mc_error *err)
{
    mc_arena arena = {0};
    const mc_status status = consult(samples, task, &arena, survey, err);
    mc_arena_release(&arena);
    return status;
}
