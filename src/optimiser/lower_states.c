#include "optimiser/lower_states.h"

#include "base/lapack.h"

static const double NOISE = 5;     /* standard errors of the energy */
static const double PENALTY = 1e4; /* far above any gap or shift */
static const double RIDGE = 1e-9;  /* keeps the overlap positive */
/* A direction that seems this much higher is free, however large the noise. */
static const double SAFE_GAP = 0.05;
/* A poor guess: a coupling of over so many hartree, and this share of the gap, which is a mixing
 * angle of 20 degrees. A Jastrow factor couples the states of an expansion far less. */
static const double STRONG_COUPLING = 0.05, STRONG_MIXING = 0.4;

typedef struct {
    int first, count; /* the expansion's parameters among the method's */
    double *vectors;  /* [count][count] */
    double *values;   /* ascending */
} spectrum;

static mc_status diagonalise(const mc_linear_method *method, mc_arena *arena, spectrum *found,
                             mc_error *err)
{
    const int n = found->count, size = method->size, kind = 1;
    const int work_size = 1 + 6 * n + 2 * n * n, integer_count = 3 + 5 * n;
    double *work, *metric = method->matrix;
    int *integers, info;
    MC_TRY(MC_ALLOCATE(arena, found->vectors, n * n, err));
    MC_TRY(MC_ALLOCATE(arena, found->values, n, err));
    MC_TRY(MC_ALLOCATE(arena, work, work_size, err));
    MC_TRY(MC_ALLOCATE(arena, integers, integer_count, err));
    for (int i = 0, p = found->first; i < n; i++, p++) {
        for (int j = 0, q = found->first; j < n; j++, q++) {
            found->vectors[i * n + j] =
                (method->cost[p * size + q] + method->cost[q * size + p]) / 2;
            metric[i * n + j] = method->overlap[p * size + q];
        }
        metric[i * n + i] += method->floors[p] + RIDGE;
    }
    dsygvd_(&kind, "V", "U", &n, found->vectors, &n, metric, &n, found->values, work, &work_size,
            integers, &integer_count, &info, 1, 1);
    if (info == 0) return MC_OK;
    return mc_fail(err, MC_RUN_FAILED, "the optimiser cannot diagonalise the expansion's matrices");
}

static double noise_of(const mc_averages *averages)
{
    return NOISE * sqrt(averages->variance / averages->total);
}

bool mc_leads_to_lower_state(const mc_averages *averages, double gap, double coupling)
{
    const double noise = noise_of(averages);
    return gap < fmin(noise, SAFE_GAP) &&
           fabs(coupling) < fmax(STRONG_MIXING * fabs(gap), STRONG_COUPLING + noise);
}

bool mc_is_clearly_lower(const mc_averages *averages, mc_direction found)
{
    return mc_is_well_sampled(found) && found.gap < -noise_of(averages) &&
           mc_leads_to_lower_state(averages, found.gap, found.coupling);
}

mc_status mc_hold_off_lower_states(const mc_linear_method *method, mc_arena *arena, bool *met,
                                   mc_error *err)
{
    const mc_averages *averages = method->averages;
    const int size = method->size;
    const int first_linear = averages->samples.count - averages->samples.linear_count;
    spectrum states = {0};
    while (states.first < size && method->places[states.first] < first_linear) states.first++;
    const int n = states.count = size - states.first;
    if (n == 0) return MC_OK;
    MC_TRY(diagonalise(method, arena, &states, err));

    const double margin = fmin(noise_of(averages), SAFE_GAP);
    double *overlaps = method->product; /* of the direction with each parameter's derivative */
    for (int k = 0; k < n && states.values[k] < margin; k++) {
        const double *vector = &states.vectors[k * n];
        cblas_dgemv(CblasRowMajor, CblasNoTrans, size, n, 1, method->overlap + states.first, size,
                    vector, 1, 0, overlaps, 1);
        const double norm2 = cblas_ddot(n, vector, 1, overlaps + states.first, 1);
        const double gap = states.values[k] / norm2;
        const double coupling =
            fabs(cblas_ddot(n, vector, 1, method->column + states.first, 1)) / sqrt(norm2);
        *met |= mc_is_clearly_lower(averages, (mc_direction){norm2, gap, coupling});
        if (mc_leads_to_lower_state(averages, gap, coupling))
            cblas_dger(CblasRowMajor, size, size, PENALTY, overlaps, 1, overlaps, 1, method->cost,
                       size);
    }
    return MC_OK;
}
