#include "optimiser/reconfiguration.h"

enum { MOST_ITERATIONS = 500 };

typedef struct {
    double *shifts;
    double *inverses; /* of the diagonal: the preconditioner; 0 for a parameter that is left out */
    double *residual, *direction, *product;
} vectors;

/* Not BLAS, whose rounding depends on the processor: every rank must stop at the same iteration. */
static double dot(int count, const double *a, const double *b)
{
    double sum = 0;
    for (int p = 0; p < count; p++) sum += a[p] * b[p];
    return sum;
}

static double scaled_residual2(const vectors *v, int count)
{
    double sum = 0;
    for (int p = 0; p < count; p++) sum += v->residual[p] * v->inverses[p] * v->residual[p];
    return sum;
}

static mc_status allocate(vectors *v, int count, mc_arena *arena, mc_error *err)
{
    double **const all[] = {&v->shifts, &v->inverses, &v->residual, &v->direction, &v->product};
    for (size_t k = 0; k < sizeof all / sizeof *all; k++)
        MC_TRY(MC_ALLOCATE(arena, *all[k], count, err));
    return MC_OK;
}

mc_status mc_reconfigure(const mc_averages *averages, double regularisation, double tolerance,
                         mc_arena *arena, double *x, double *length2, mc_error *err)
{
    const int count = averages->samples.count;
    vectors v;
    double *diagonal;
    MC_TRY(mc_ranks_agree(averages->samples.ranks, allocate(&v, count, arena, err), err));
    MC_TRY(mc_averages_overlap_diagonal(averages, arena, &diagonal, err));
    for (int p = 0; p < count; p++) {
        x[p] = 0;
        if (!mc_averages_constrain(averages, p, diagonal[p])) continue;
        v.shifts[p] = regularisation * diagonal[p] + mc_averages_floor(averages, p) +
                      mc_averages_unseen(averages, p, diagonal[p]);
        if (averages->samples.probe_overlap) v.shifts[p] += averages->samples.probe_overlap[p];
        v.inverses[p] = 1 / (diagonal[p] + v.shifts[p]);
        v.residual[p] = -averages->column[p];
    }
    double residual2 = scaled_residual2(&v, count), kept = 0;
    const double goal = tolerance * residual2;
    for (int iteration = 0; iteration < MOST_ITERATIONS && residual2 > goal; iteration++) {
        for (int p = 0; p < count; p++)
            v.direction[p] = v.inverses[p] * v.residual[p] + kept * v.direction[p];
        MC_TRY(mc_averages_overlap_times(averages, v.direction, v.product, err));
        for (int p = 0; p < count; p++) v.product[p] += v.shifts[p] * v.direction[p];
        const double curvature = dot(count, v.direction, v.product), before = residual2;
        if (!(curvature > 0)) break;
        for (int p = 0; p < count; p++) {
            x[p] += residual2 / curvature * v.direction[p];
            v.residual[p] -= residual2 / curvature * v.product[p];
        }
        residual2 = scaled_residual2(&v, count);
        kept = residual2 / before;
    }
    MC_TRY(mc_averages_overlap_times(averages, x, v.product, err));
    *length2 = fabs(dot(count, x, v.product));
    return MC_OK;
}
