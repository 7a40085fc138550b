#include "relax/surface.h"

#include "base/lapack.h"

#include <math.h>

/* Prior standard deviations. Those of gradients are in root hartree, where a bond that is 0.1 bohr
 * too long has 0.07. */
static const double ANY_GRADIENT = 1, METHOD_OFFSET = 0.03, COMMON_DOUBT = 0.2,
                    COUPLING_DOUBT = 0.25;
/* A gradient's anharmonic share, over the largest change of a bond or an angle. */
static const double ANHARMONICITY = 0.5;
static const double FARTHEST_POINT = 1, LEAST_NOISE = 1e-7;
/* Of a point's covariance. It comes from a few dozen blocks. */
static const double COVARIANCE_FREEDOM = 15;
/* In standard deviations of chi^2: the points that refine scatter beyond their errors. */
static const double SCATTER_DEVIATIONS = 2.5;
static const double LEVER = 0.5; /* bohr: about the energy's error over the forces' */
enum { MOST_EQUATIONS = 2400, FEWEST_POINTS = 4 };

typedef struct {
    const mc_relax_point *point;
    double *s, *gradient;
    mc_small_matrix noise;
} datum;

typedef struct {
    const mc_relax_point *points;
    int count, d;
    mc_surface *out;
    datum *data;               /* [out->used], the last first */
    mc_small_matrix shapes[2]; /* [diffusion] */
    mc_small_matrix features;  /* [equations][internals + 1]: by each doubtful factor */
    mc_small_matrix solved; /* [d + 1][equations]: K^-1 times each g's covariance, and the data */
    mc_arena *arena;
    mc_error *err;
} fit;

static double mean_variance(const double *covariance, int size)
{
    double sum = 0;
    for (int k = 0; k < size; k++) sum += covariance[(size_t)k * size + k];
    return sum / size;
}

/* The covariance of a method's forces over their mean variance. One point's is too rough to invert,
 * so the points are pooled, and their correlations are shrunk. */
static mc_status pool_covariances(fit *f, bool diffusion)
{
    const int size = f->out->modes.size;
    mc_small_matrix *shape = &f->shapes[diffusion];
    MC_TRY(mc_small_make(size, size, f->arena, shape, f->err));
    int pooled = 0;
    for (const datum *own = f->data; own < f->data + f->out->used; own++) {
        const double variance = mean_variance(own->point->covariance, size);
        if (own->point->diffusion != diffusion || !(variance > 0)) continue;
        cblas_daxpy(size * size, 1 / variance, own->point->covariance, 1, shape->values, 1);
        pooled++;
    }
    const double kept = 1 / (1 + f->d / (COVARIANCE_FREEDOM * pooled));
    for (int k = 0; k < size * size && pooled > 0; k++)
        shape->values[k] *= (k / size == k % size ? 1 : kept) / pooled;
    return MC_OK;
}

static mc_status choose_points(fit *f)
{
    mc_surface *out = f->out;
    const int most = MOST_EQUATIONS / f->d > FEWEST_POINTS ? MOST_EQUATIONS / f->d : FEWEST_POINTS;
    MC_TRY(MC_ALLOCATE(f->arena, f->data, f->count, f->err));
    for (int k = f->count - 1; k >= 0 && out->used < most; k--) {
        datum *own = &f->data[out->used];
        own->point = &f->points[k];
        MC_TRY(MC_ALLOCATE(f->arena, own->s, f->d, f->err));
        out->used += mc_modes_locate(&out->modes, own->point->positions, own->s) <= FARTHEST_POINT;
    }
    return MC_OK;
}

static mc_status express(const fit *f, datum *own)
{
    const mc_modes *modes = &f->out->modes;
    const mc_relax_point *point = own->point;
    mc_small_matrix converter, gradient;
    MC_TRY(mc_modes_converter(modes, point->positions, f->arena, &converter, f->err));
    MC_TRY(mc_small_product(converter, (mc_small_matrix){modes->size, 1, point->forces, false},
                            f->arena, &gradient, f->err));
    cblas_dscal(f->d, -1, gradient.values, 1);
    own->gradient = gradient.values;
    MC_TRY(
        mc_small_transform(converter, f->shapes[point->diffusion], f->arena, &own->noise, f->err));
    cblas_dscal(f->d * f->d, mean_variance(point->covariance, modes->size), own->noise.values, 1);
    const double distance = mc_modes_locate(modes, point->positions, own->s);
    const double anharmonic = ANHARMONICITY * distance * cblas_dnrm2(f->d, own->s, 1);
    for (int i = 0; i < f->d; i++)
        mc_row(own->noise, i)[i] += anharmonic * anharmonic / f->d + LEAST_NOISE * LEAST_NOISE;
    return MC_OK;
}

static mc_status list_features(fit *f)
{
    const mc_modes *modes = &f->out->modes;
    const int internals = modes->internals.count, d = f->d;
    MC_TRY(mc_small_make(f->out->used * d, internals + 1, f->arena, &f->features, f->err));
    for (int k = 0; k < f->out->used; k++) {
        double *first = mc_row(f->features, k * d);
        for (int c = 0; c < internals; c++) {
            const mc_internal *internal = &modes->internals.list[c];
            const double *b = mc_row(modes->slopes, c),
                         change = cblas_ddot(d, b, 1, f->data[k].s, 1);
            cblas_daxpy(d, internal->doubt * internal->stiffness * change, b, 1, first + c,
                        internals + 1);
        }
        cblas_daxpy(d, COMMON_DOUBT, f->data[k].s, 1, first + internals, internals + 1);
    }
    return MC_OK;
}

static double constant_covariance(const mc_relax_point *a, const mc_relax_point *b)
{
    return ANY_GRADIENT * ANY_GRADIENT +
           (a->diffusion && b->diffusion) * METHOD_OFFSET * METHOD_OFFSET;
}

/* Of the gradients at points k and l, but for the features' part. */
static void add_covariance(const fit *f, int k, int l, mc_small_matrix kernel)
{
    const int d = f->d;
    const datum *a = &f->data[k], *b = &f->data[l];
    const double diagonal = constant_covariance(a->point, b->point) +
                            f->out->coupling_variance * cblas_ddot(d, a->s, 1, b->s, 1);
    for (int i = 0; i < d; i++) {
        double *row = mc_row(kernel, k * d + i) + (size_t)l * d;
        row[i] += diagonal;
        cblas_daxpy(d, f->out->coupling_variance * b->s[i], a->s, 1, row, 1);
        if (k == l) cblas_daxpy(d, 1, mc_row(a->noise, i), 1, row, 1);
    }
}

static mc_status solve(fit *f)
{
    const int d = f->d, used = f->out->used;
    const mc_relax_point *last = &f->points[f->count - 1];
    mc_small_matrix kernel;
    MC_TRY(mc_small_product(f->features, mc_transposed(f->features), f->arena, &kernel, f->err));
    MC_TRY(mc_small_make(d + 1, used * d, f->arena, &f->solved, f->err));
    for (int k = 0; k < used; k++) {
        const datum *own = &f->data[k];
        for (int l = 0; l < used; l++) add_covariance(f, k, l, kernel);
        for (int i = 0; i < d; i++) {
            mc_row(f->solved, i)[k * d + i] = constant_covariance(last, own->point);
            mc_row(f->solved, d)[k * d + i] = own->gradient[i] - own->s[i];
        }
    }
    if (mc_small_solve(kernel, f->solved)) return MC_OK;
    return mc_fail(f->err, MC_RUN_FAILED, "the forces cannot be fitted");
}

static const double *weights_of(const fit *f, int k)
{
    return mc_row(f->solved, f->d) + (size_t)k * f->d;
}

/* chi^2 over its degrees of freedom if that is too large for chance, else 1. It shows errors that
 * the forces' own leave out, such as those of a Jastrow factor in VMC. */
static double excess_scatter(const fit *f)
{
    double chi_squared = 0, freedom = -f->d;
    for (int k = 0; k < f->out->used; k++) {
        if (f->data[k].point->phase != MC_REFINE) continue;
        const double *weights = weights_of(f, k);
        for (int i = 0; i < f->d; i++)
            chi_squared +=
                weights[i] * cblas_ddot(f->d, mc_row(f->data[k].noise, i), 1, weights, 1);
        freedom += f->d;
    }
    const bool scatters =
        freedom > 0 && chi_squared > freedom + SCATTER_DEVIATIONS * sqrt(2 * freedom);
    return scatters ? chi_squared / freedom : 1;
}

static mc_status find_gradient(const fit *f)
{
    const int d = f->d;
    const mc_relax_point *last = &f->points[f->count - 1];
    mc_surface *out = f->out;
    MC_TRY(MC_ALLOCATE(f->arena, out->gradient, d, f->err));
    MC_TRY(mc_small_make(d, d, f->arena, &out->gradient_covariance, f->err));
    for (int i = 0; i < d; i++)
        mc_row(out->gradient_covariance, i)[i] = constant_covariance(last, last);
    for (int k = 0; k < out->used; k++) {
        const double shared = constant_covariance(last, f->data[k].point);
        cblas_daxpy(d, shared, weights_of(f, k), 1, out->gradient, 1);
        for (int i = 0; i < d; i++)
            cblas_daxpy(d, -shared, mc_row(f->solved, i) + (size_t)k * d, 1,
                        mc_row(out->gradient_covariance, i), 1);
    }
    const double scatter = excess_scatter(f);
    cblas_dscal(d * d, scatter, out->gradient_covariance.values, 1);
    MC_TRY(mc_small_transform(out->modes.directions, f->shapes[last->diffusion], f->arena,
                              &out->unit_noise, f->err));
    cblas_dscal(d * d, scatter, out->unit_noise.values, 1);
    return MC_OK;
}

static void add_outer_product(mc_small_matrix sum, double factor, const double *u, const double *v)
{
    cblas_dger(CblasRowMajor, sum.rows, sum.rows, factor, u, 1, v, 1, sum.values, sum.rows);
}

static mc_status find_hessian(const fit *f)
{
    const mc_modes *modes = &f->out->modes;
    const int internals = modes->internals.count;
    mc_small_matrix *hessian = &f->out->hessian, factors;
    MC_TRY(mc_small_make(f->d, f->d, f->arena, hessian, f->err));
    MC_TRY(mc_small_product((mc_small_matrix){1, f->solved.columns, mc_row(f->solved, f->d), false},
                            f->features, f->arena, &factors, f->err));
    for (int i = 0; i < f->d; i++)
        mc_row(*hessian, i)[i] = 1 + COMMON_DOUBT * factors.values[internals];
    for (int c = 0; c < internals; c++) {
        const mc_internal *internal = &modes->internals.list[c];
        const double *b = mc_row(modes->slopes, c);
        add_outer_product(*hessian, internal->doubt * internal->stiffness * factors.values[c], b,
                          b);
    }
    for (int k = 0; k < f->out->used; k++) {
        add_outer_product(*hessian, f->out->coupling_variance, weights_of(f, k), f->data[k].s);
        add_outer_product(*hessian, f->out->coupling_variance, f->data[k].s, weights_of(f, k));
    }
    return MC_OK;
}

/* Of the energy, from the origin to a point. */
static double rise_to(const fit *f, const datum *own)
{
    double rise = cblas_ddot(f->d, f->out->gradient, 1, own->s, 1);
    for (int i = 0; i < f->d; i++)
        rise += own->s[i] * cblas_ddot(f->d, mc_row(f->out->hessian, i), 1, own->s, 1) / 2;
    return rise;
}

/* The weights are the planned efforts, since an error that is small by luck should not count more.
 */
static void find_energy(const fit *f)
{
    mc_estimate *sum = &f->out->energy;
    double total = 0;
    *sum = (mc_estimate){.reliable = true};
    for (const datum *own = f->data; own < f->data + f->out->used; own++) {
        const mc_relax_point *point = own->point;
        if (own > f->data &&
            (point->phase != MC_REFINE || point->diffusion != f->data->point->diffusion))
            continue;
        const double rise = rise_to(f, own), doubt = COMMON_DOUBT * rise;
        const double weight = 1 / (pow(LEVER * point->target, 2) + doubt * doubt);
        total += weight;
        sum->mean += weight * (point->energy.mean - rise);
        sum->error = hypot(sum->error, weight * hypot(point->energy.error, doubt));
        sum->degrees_of_freedom = fmax(sum->degrees_of_freedom, point->energy.degrees_of_freedom);
        sum->reliable &= point->energy.reliable;
    }
    sum->mean /= total;
    sum->error /= total;
    sum->error_of_error = sum->error / sqrt(2 * sum->degrees_of_freedom);
}

mc_status mc_surface_fit(const mc_atom_list *atoms, const mc_relax_point *points, int count,
                         const double *origin, mc_arena *arena, mc_surface *surface, mc_error *err)
{
    *surface = (mc_surface){0};
    MC_TRY(mc_modes_make(atoms, origin, arena, &surface->modes, err));
    fit f = {points, count, surface->modes.count, surface, .arena = arena, .err = err};
    surface->coupling_variance = COUPLING_DOUBT * COUPLING_DOUBT / (f.d + 1);
    MC_TRY(choose_points(&f));
    if (surface->used == 0 || f.data->point != &points[count - 1]) {
        surface->used = 0;
        return MC_OK;
    }
    MC_TRY(pool_covariances(&f, false));
    MC_TRY(pool_covariances(&f, true));
    for (int k = 0; k < surface->used; k++) MC_TRY(express(&f, &f.data[k]));
    MC_TRY(list_features(&f));
    MC_TRY(solve(&f));
    MC_TRY(find_gradient(&f));
    MC_TRY(find_hessian(&f));
    find_energy(&f);
    return MC_OK;
}
