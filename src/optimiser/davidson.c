#include "optimiser/davidson.h"

#include "base/lapack.h"
#include "optimiser/lower_states.h"

#include <string.h>

enum { MOST_VECTORS = 80, MOST_FOR_ONE_SHIFT = 40 };
static const double TOLERANCE = 2e-3; /* on the gain that is left, as a share of the whole */
/* With n samples the spectrum of R angles' A spreads by about 2 sqrt(R / n), and a step would
 * overshoot at its lower end. So A_pp grows by this many times R / n. */
static const double STIFFENING = 2;
static const double LEAST_GAP = 0.1; /* in the preconditioner, over the local energy's spread */
/* The least gap of what the samples have missed, in hartree: about that of ionisation. */
static const double UNSEEN_GAP = 0.3;

/* Vectors are of the scaled parameters, with zeros for those that are left out. */
struct mc_davidson {
    const mc_averages *averages;
    const mc_linear_method *dense;
    int count, first_angle;
    double *unscaled, *products; /* [P] and [3][P], for mc_averages_times */

    /* The rest is rank 0's. */
    double *scales, *column, *row;
    double *overlaps, *floors, *gaps; /* [P]: S_pp, its floor, and an angle's A_pp */
    double *unseen, *unseen_costs;    /* [P]: what those S_pp and A_pp have beyond the samples' */
    double stiffening;
    double *additions; /* [dense->size][dense->size]: what its A has beyond the samples' */
    int size;
    double *vectors, *overlap_products, *cost_products; /* [MOST_VECTORS][P]: V, S V and A V */
    double *shifted;                                    /* likewise, for the present shifts */
    double *residual, *correction, *packed;
    double factorised_at; /* the lambda of the dense factors; NaN if there are none */
};

static mc_status allocate(mc_davidson *d, mc_arena *arena, mc_error *err)
{
    double **const vectors[] = {&d->scales,     &d->column,   &d->row,    &d->overlaps,
                                &d->floors,     &d->gaps,     &d->packed, &d->residual,
                                &d->correction, &d->unscaled, &d->unseen, &d->unseen_costs};
    double **const bases[] = {&d->vectors, &d->overlap_products, &d->cost_products, &d->shifted};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++)
        MC_TRY(MC_ALLOCATE(arena, *vectors[k], d->count, err));
    MC_TRY(MC_ALLOCATE(arena, d->products, 3 * d->count, err));
    if (d->averages->samples.ranks->rank != 0) return MC_OK;
    for (size_t k = 0; k < sizeof bases / sizeof *bases; k++)
        MC_TRY(MC_ALLOCATE(arena, *bases[k], (size_t)MOST_VECTORS * d->count, err));
    return MC_ALLOCATE(arena, d->additions, d->dense->size * d->dense->size, err);
}

static void take_dense(const mc_davidson *d, const double *sampled)
{
    const mc_linear_method *dense = d->dense;
    for (int i = 0, size = dense->size; i < size; i++) {
        const int p = dense->places[i];
        d->scales[p] = dense->scales[i];
        d->overlaps[p] = dense->overlap[i * size + i];
        d->floors[p] = dense->floors[i];
        for (int j = 0; j < size; j++)
            d->additions[i * size + j] =
                dense->cost[i * size + j] - dense->scales[i] * dense->scales[j] *
                                                sampled[p * d->first_angle + dense->places[j]];
    }
}

/* From the diagonals in `products`. */
static void take_angles(const mc_davidson *d)
{
    const mc_averages *averages = d->averages;
    for (int p = d->first_angle; p < d->count; p++) {
        const double own = d->products[p], cost = d->products[d->count + p];
        const double least = mc_averages_floor(averages, p);
        if (!mc_averages_constrain(averages, p, own) || !isfinite(cost) ||
            mc_leads_to_lower_state(averages, cost / own, averages->column[p] / sqrt(own)))
            continue;
        const double unseen = mc_averages_unseen(averages, p, own), whole = own + unseen + least;
        d->scales[p] = 1 / sqrt(whole);
        d->overlaps[p] = (own + unseen) / whole;
        d->floors[p] = least / whole;
        d->unseen[p] = unseen / whole;
        d->unseen_costs[p] = fmax(cost / own, UNSEEN_GAP) * d->unseen[p];
        d->gaps[p] =
            fmax(cost, LEAST_GAP * sqrt(averages->variance) * own) / whole + d->unseen_costs[p];
    }
}

static double scaled(const mc_davidson *d, int p, double x)
{
    return d->scales[p] > 0 ? d->scales[p] * x : 0;
}

mc_status mc_davidson_create(const mc_averages *averages, const mc_linear_method *dense,
                             const double *sampled, mc_arena *arena, mc_davidson **solver,
                             mc_error *err)
{
    const mc_samples *samples = &averages->samples;
    MC_TRY(mc_ranks_agree(samples->ranks, MC_ALLOCATE(arena, *solver, 1, err), err));
    mc_davidson *d = *solver;
    *d = (mc_davidson){.averages = averages,
                       .dense = dense,
                       .count = samples->count,
                       .first_angle = mc_dense_count(samples),
                       .stiffening = STIFFENING * samples->rotation_count / averages->total};
    MC_TRY(mc_ranks_agree(samples->ranks, allocate(d, arena, err), err));
    MC_TRY(mc_averages_times(averages, NULL, d->products, err));
    if (samples->ranks->rank != 0) return MC_OK;
    take_dense(d, sampled);
    if (!samples->holds_angles) take_angles(d);
    for (int p = 0; p < d->count; p++) {
        d->column[p] = scaled(d, p, averages->column[p]);
        d->row[p] = scaled(d, p, averages->row[p]);
    }
    return MC_OK;
}

typedef struct {
    double i, s;
} shifts;

static double diagonal_shift(const mc_davidson *d, shifts shift, int p)
{
    return mc_diagonal_shift(d->averages, shift.i, shift.s, d->overlaps[p], d->floors[p]) +
           d->stiffening * d->gaps[p];
}

static void shift_vector(const mc_davidson *d, shifts shift, int k)
{
    const size_t first = (size_t)k * d->count;
    for (int p = 0; p < d->count; p++)
        d->shifted[first + p] =
            d->cost_products[first + p] + diagonal_shift(d, shift, p) * d->vectors[first + p];
}

/* The problem in the span of the vectors, as one of the linear method's own. Gives x[size], lambda
 * and the residual, and returns x S x or NaN. */
static double solve_in_span(const mc_davidson *d, shifts shift, double *x, double *lambda)
{
    enum { K = MOST_VECTORS };
    double overlap[K * K], cost[K * K], matrix[K * K], column[K], row[K], right[K], left[K];
    double product[K], scales[K], floors[K] = {0};
    int places[K], pivots[K];
    const int size = d->size, count = d->count;
    for (int k = 0; k < size; k++) {
        places[k] = k;
        scales[k] = 1;
    }
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, size, size, count, 1, d->vectors, count,
                d->overlap_products, count, 0, overlap, size);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, size, size, count, 1, d->vectors, count,
                d->shifted, count, 0, cost, size);
    cblas_dgemv(CblasRowMajor, CblasNoTrans, size, count, 1, d->vectors, count, d->column, 1, 0,
                column, 1);
    cblas_dgemv(CblasRowMajor, CblasNoTrans, size, count, 1, d->vectors, count, d->row, 1, 0, row,
                1);
    mc_averages small = *d->averages;
    small.samples.count = size;
    const mc_linear_method method = {&small, size,   places, scales, overlap, cost,    column,
                                     row,    floors, matrix, right,  left,    product, pivots};
    const double length2 = mc_linear_method_solve(&method, 0, shift.s, x);
    if (isnan(length2)) return NAN;
    *lambda = cblas_ddot(size, row, 1, x, 1);
    memcpy(d->residual, d->column, count * sizeof *d->column);
    cblas_dgemv(CblasRowMajor, CblasTrans, size, count, 1, d->shifted, count, x, 1, 1, d->residual,
                1);
    cblas_dgemv(CblasRowMajor, CblasTrans, size, count, shift.s - *lambda, d->overlap_products,
                count, x, 1, 1, d->residual, 1);
    return length2;
}

/* Sets `correction` from a residual, and returns about the gain that it holds. */
static double precondition(mc_davidson *d, shifts shift, double lambda, const double *residual)
{
    const mc_linear_method *dense = d->dense;
    lambda = fmin(lambda, 0);
    const double leeway =
        (shift.s - d->factorised_at) / 2 + LEAST_GAP * sqrt(d->averages->variance);
    if (!(fabs(lambda - d->factorised_at) <= leeway))
        d->factorised_at =
            mc_linear_method_factorise(dense, shift.i, shift.s, lambda) ? lambda : NAN;
    for (int i = 0; i < dense->size; i++) d->packed[i] = residual[dense->places[i]];
    if (!isnan(d->factorised_at)) mc_linear_method_divide(dense, d->packed);
    memset(d->correction, 0, d->count * sizeof *d->correction);
    for (int i = 0; i < dense->size; i++) d->correction[dense->places[i]] = d->packed[i];
    for (int p = d->first_angle; p < d->count; p++)
        if (d->scales[p] > 0)
            d->correction[p] = residual[p] / (d->gaps[p] + (shift.s - lambda) * d->overlaps[p] +
                                              diagonal_shift(d, shift, p));
    return fabs(cblas_ddot(d->first_angle, residual, 1, d->correction, 1)) +
           cblas_ddot(d->count - d->first_angle, residual + d->first_angle, 1,
                      d->correction + d->first_angle, 1);
}

/* Makes the correction the next vector, unless it lies in the span already. */
static bool orthonormalise(const mc_davidson *d)
{
    double *v = d->vectors + (size_t)d->size * d->count;
    memcpy(v, d->correction, d->count * sizeof *v);
    const double before = cblas_dnrm2(d->count, v, 1);
    for (int k = 0; k < 2 * d->size; k++) {
        const double *other = d->vectors + (size_t)(k % d->size) * d->count;
        cblas_daxpy(d->count, -cblas_ddot(d->count, other, 1, v, 1), other, 1, v, 1);
    }
    const double after = cblas_dnrm2(d->count, v, 1);
    if (!(after > 1e-8 * before)) return false;
    for (int p = 0; p < d->count; p++) {
        v[p] /= after;
        d->unscaled[p] = d->scales[p] * v[p];
    }
    return true;
}

static void keep_products(mc_davidson *d, shifts shift)
{
    const mc_linear_method *dense = d->dense;
    const size_t first = (size_t)d->size * d->count;
    for (int p = 0; p < d->count; p++) {
        const double v = d->vectors[first + p];
        d->overlap_products[first + p] = scaled(d, p, d->products[p]) + d->unseen[p] * v;
        d->cost_products[first + p] =
            scaled(d, p, d->products[d->count + p]) + d->unseen_costs[p] * v;
    }
    for (int i = 0; i < dense->size; i++) d->packed[i] = d->vectors[first + dense->places[i]];
    for (int i = 0; i < dense->size; i++)
        d->cost_products[first + dense->places[i]] +=
            cblas_ddot(dense->size, d->additions + (size_t)i * dense->size, 1, d->packed, 1);
    shift_vector(d, shift, d->size++);
}

/* Rank 0's part of an iteration. Keeps the best solution so far, and says whether to go on. */
static bool iterate(mc_davidson *d, shifts shift, int last_size, double *x, double *length2)
{
    double lambda = 0, found[MOST_VECTORS];
    if (d->size > 0) {
        const double own_length2 = solve_in_span(d, shift, found, &lambda);
        if (isnan(own_length2)) return false;
        *length2 = own_length2;
        cblas_dgemv(CblasRowMajor, CblasTrans, d->size, d->count, 1, d->vectors, d->count, found, 1,
                    0, x, 1);
        for (int p = 0; p < d->count; p++) x[p] *= d->scales[p];
    }
    const double whole = precondition(d, shift, lambda, d->column);
    if (d->size > 0 && precondition(d, shift, lambda, d->residual) <= TOLERANCE * whole)
        return false;
    return d->size < last_size && orthonormalise(d);
}

mc_status mc_davidson_solve(mc_davidson *d, double shift_i, double shift_s, double *x,
                            double *length2, mc_error *err)
{
    const mc_ranks *ranks = d->averages->samples.ranks;
    const shifts shift = {shift_i, shift_s};
    const int last_size = (int)fmin(d->size + MOST_FOR_ONE_SHIFT, MOST_VECTORS);
    *length2 = d->factorised_at = NAN;
    for (int k = 0; k < d->size; k++) shift_vector(d, shift, k);
    for (;;) {
        bool goes_on = ranks->rank == 0 && iterate(d, shift, last_size, x, length2);
        mc_ranks_broadcast(ranks, 0, &goes_on, sizeof goes_on);
        if (!goes_on) return MC_OK;
        mc_ranks_broadcast(ranks, 0, d->unscaled, d->count * sizeof *d->unscaled);
        MC_TRY(mc_averages_times(d->averages, d->unscaled, d->products, err));
        if (ranks->rank == 0) keep_products(d, shift);
    }
}
