#include "jastrow/rpa.h"

#include "base/gauss_legendre.h"
#include "base/lapack.h"
#include "jastrow/k_space_setup.h"
#include "jastrow/real_space.h"
#include "jastrow/tables.h"

enum { FEWEST_KNOTS = 12, MOST_KNOTS = 64, NODES = 16, FITTED_WAVES = 400 };
static const double USUAL_SPLIT = 15; /* k_c R_WS, as in QMCPACK's Ewald sums */
static const double RIDGE = 1e-12;

typedef struct {
    bool yukawa;
    double rs, density, k_cutoff, range, cusp;
    int size;
    double parameters[MOST_KNOTS];
    double nodes[NODES], weights[NODES];
} breakup;

static double fermi_vector(double rs)
{
    return cbrt(9 * MC_PI / 4) / rs;
}

static double whole_transform(const breakup *b, double k)
{
    if (b->yukawa) return 4 * MC_PI / (k * k * (k * k + 1 / b->rs));
    const double y = fmin(k / (2 * fermi_vector(b->rs)), 1), inverse = 2 / (y * (3 - y * y));
    const double coupling = 12 / (pow(k, 4) * pow(b->rs, 3));
    return coupling / (sqrt(inverse * inverse + coupling) + inverse) / (2 * b->density);
}

static mc_radial spline_of(const breakup *b, double cusp, const double *parameters, double *table)
{
    mc_radial spline = {b->size + 1, b->range, (b->size + 1) / b->range, NULL};
    spline.coefficients = table;
    mc_fill_spline(&spline, cusp, b->size, parameters);
    return spline;
}

static double spline_transform(const breakup *b, double cusp, const double *parameters, double k)
{
    double table[4 * (MOST_KNOTS + 2)], sum = 0;
    const mc_radial spline = spline_of(b, cusp, parameters, table);
    for (size_t i = 0; i < (size_t)spline.intervals; i++)
        for (int q = 0; q < NODES; q++) {
            const double r = ((double)i + b->nodes[q]) / spline.scale;
            const double u = mc_cubic(&table[4 * i], b->nodes[q]);
            if (u != 0) sum += b->weights[q] * r * sin(k * r) * u;
        }
    return 4 * MC_PI * sum / (k * spline.scale);
}

/* Least squares over the waves from k_c up to three to a knot, beyond which the cusp is all. */
static bool fit(breakup *b)
{
    const int n = b->size, one = 1;
    const double step = 6 * MC_PI * (n + 1) / b->range / FITTED_WAVES;
    double normal[MOST_KNOTS * MOST_KNOTS] = {0}, unit[MOST_KNOTS] = {0}, row[MOST_KNOTS];
    for (int wave = 0; wave < FITTED_WAVES; wave++) {
        const double k = b->k_cutoff + (wave + 0.5) * step;
        const double wanted = k * (whole_transform(b, k) - spline_transform(b, b->cusp, unit, k));
        for (int p = 0; p < n; unit[p++] = 0) {
            unit[p] = 1;
            row[p] = k * spline_transform(b, 0, unit, k);
        }
        cblas_daxpy(n, wanted, row, 1, b->parameters, 1);
        cblas_dger(CblasRowMajor, n, n, 1, row, 1, row, 1, normal, n);
    }
    for (int p = 0; p < n; p++) normal[p * n + p] *= 1 + RIDGE;
    int pivots[MOST_KNOTS], info = 0;
    dgesv_(&n, &one, normal, &n, pivots, b->parameters, &n, &info);
    return info == 0 && isfinite(cblas_dasum(n, b->parameters, 1));
}

static mc_status break_up(const mc_rpa *rpa, mc_origin at, breakup *b, mc_error *err)
{
    const double density = rpa->electrons / rpa->cell->volume;
    const double own_rs = cbrt(3 / (4 * MC_PI * density)), range = rpa->cell->wigner_seitz_radius;
    *b = (breakup){
        .yukawa = rpa->yukawa,
        .rs = mc_value_or(rpa->rs, own_rs),
        .density = density,
        .k_cutoff = mc_value_or(rpa->k_cutoff, fmin(2 * fermi_vector(own_rs), USUAL_SPLIT / range)),
        .range = range};
    b->cusp = b->yukawa ? -0.5 : -0.5 * pow(own_rs / b->rs, 3);
    b->size = (int)fmin(fmax(round(FEWEST_KNOTS * b->k_cutoff * range / USUAL_SPLIT), FEWEST_KNOTS),
                        MOST_KNOTS);
    mc_gauss_legendre(NODES, b->nodes, b->weights);
    if (fit(b)) return MC_OK;
    return mc_fail_at(err, at,
                      "the RPA function cannot be split at rs = %g and kc = %g; expected values "
                      "near %g and %g",
                      b->rs, b->k_cutoff, own_rs, 2 * fermi_vector(own_rs));
}

mc_status mc_rpa_split(const mc_rpa *rpa, mc_arena *arena, mc_correlation_spec *spline,
                       mc_correlation_spec *waves, mc_error *err)
{
    breakup b;
    MC_TRY(break_up(rpa, waves->origin, &b, err));
    spline->size = spline->coefficient_count = b.size;
    spline->cusp = (mc_optional){true, b.cusp};
    MC_TRY(MC_ALLOCATE(arena, spline->coefficients, b.size, err));
    cblas_dcopy(b.size, b.parameters, 1, spline->coefficients, 1);

    mc_waves_spec *own = NULL;
    MC_TRY(MC_ALLOCATE(arena, own, 1, err));
    *own = (mc_waves_spec){.k_cutoff = b.k_cutoff, .symmetry = MC_SYMMETRY_ISOTROPIC};
    waves->own = own;
    MC_TRY(mc_list_wave_lengths(waves, rpa->cell, arena, &waves->coefficient_count,
                                &waves->coefficients, err));
    /* The term's sign is opposite to that of u. */
    for (double *k = waves->coefficients; k < waves->coefficients + waves->coefficient_count; k++)
        *k = spline_transform(&b, b.cusp, b.parameters, *k) - whole_transform(&b, *k);
    return MC_OK;
}

mc_status mc_rpa_start(const mc_cell *cell, int electrons, double cusp, mc_arena *arena,
                       mc_correlation_spec *spline, mc_error *err)
{
    const mc_rpa rpa = {.k_cutoff = {true, USUAL_SPLIT / cell->wigner_seitz_radius},
                        .cell = cell,
                        .electrons = electrons};
    const int n = spline->coefficient_count = spline->size;
    breakup b;
    double cutoff = 0, table[4 * (MOST_KNOTS + 2)];
    MC_TRY(mc_correlation_cutoff(spline, cell, &cutoff, err));
    MC_TRY(break_up(&rpa, spline->origin, &b, err));
    MC_TRY(MC_ALLOCATE(arena, spline->coefficients, n, err));
    const mc_radial part = spline_of(&b, b.cusp, b.parameters, table);
    for (int k = 0; k < n; k++) {
        double t;
        const size_t row = (size_t)mc_radial_locate(k * cutoff / n, part.scale, part.intervals, &t);
        spline->coefficients[k] = -2 * cusp * mc_cubic(&table[4 * row], t);
    }
    for (int k = 0; k < n; k++) spline->coefficients[k] -= spline->coefficients[n - 1];
    return MC_OK;
}
