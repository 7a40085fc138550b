/* Derivatives with respect to parameters, on any back end, against finite differences of the CPU's
 * energies in double; and the products of the sample matrix. */
#include "cpu/backend.h"
#include "support/crowd_fixture.h"
#include "support/testing.h"
#include "wavefunction/parameters.h"

enum { WALKERS = 3, STEPS = 3, ROWS = WALKERS * STEPS };

/* A sample with every parameter optimised. */
typedef struct {
    mc_wavefunction *psi;
    mc_parameters jastrow; /* an expansion's are directions of the test's own */
    mc_derivatives derivatives;
    int count;
    test_crowd crowd;
    double *z; /* [ROWS][2 count] */
} variation;

static void select_jastrow_terms(sample *s, variation *v)
{
    mc_error err;
    mc_wavefunction_spec spec = s->spec.wavefunction;
    spec.expansion = NULL;
    assert_ok(mc_parameters_create(&spec, &s->spec.system.electrons, &s->setup.model.system, v->psi,
                                   &s->arena, &v->jastrow, &err));
    mc_selection all = {.count = v->jastrow.count,
                        .indices = sample_allocate(s, v->jastrow.count, sizeof(int))};
    for (int p = 0; p < all.count; p++) all.indices[p] = p;
    assert_ok(mc_selection_make_blocks(&v->jastrow, &s->arena, &all, &err));
    v->derivatives = all.derivatives;
}

/* Each direction moves one, two or three coefficients, as a configuration state function does. */
static mc_derivative_block directions(sample *s, int terms, int first)
{
    int *starts = sample_allocate(s, terms + 1, sizeof *starts), count = 0;
    mc_rate *rates = sample_allocate(s, terms, sizeof *rates);
    for (int e = 0; e < terms; e++) {
        rates[e] = (mc_rate){terms - 1 - e, e % 2 ? -0.6 : 1};
        if (e % 6 == 0 || e % 6 == 2 || e % 6 == 5 || e == terms - 1) starts[++count] = e + 1;
    }
    return (mc_derivative_block){MC_EXPANSION_OWNER, 0, first, count, starts, rates};
}

static void open_variation(sample *s, bool mixed, variation *v)
{
    *v = (variation){.psi = &s->setup.model.wavefunction};
    select_jastrow_terms(s, v);
    if (s->recipe.terms > 0)
        v->derivatives.blocks[v->derivatives.block_count++] =
            directions(s, s->recipe.terms, v->jastrow.count);
    v->count = mc_parameter_count(&v->derivatives);
    v->z = sample_allocate(s, (size_t)ROWS * 2 * v->count, sizeof *v->z);
    const crowd_setting setting = {.mixed = mixed,
                                   .walkers = WALKERS,
                                   .spare_slots = 1,
                                   .crowds = 2,
                                   .derivatives = &v->derivatives,
                                   .sample_capacity = ROWS};
    crowd_open(s, setting, &v->crowd);
}

static void shift_parameter(variation *v, int p, double step)
{
    if (p < v->jastrow.count) {
        v->jastrow.values[p] += step;
        mc_parameters_set(&v->jastrow, v->jastrow.values);
        return;
    }
    const mc_derivative_block *d = &v->derivatives.blocks[v->derivatives.block_count - 1];
    for (int e = d->starts[p - d->first]; e < d->starts[p - d->first + 1]; e++)
        v->psi->expansion->coefficients[d->rates[e].coefficient] += step * d->rates[e].rate;
}

static void reload(test_crowd *crowd)
{
    mc_error err;
    assert_ok(crowd->ops->reload_parameters(crowd->tables, crowd->crowds, &err));
    crowd_recompute(crowd);
}

static void change_all_parameters(variation *v)
{
    for (int p = 0; p < v->count; p++) {
        const double size = p < v->jastrow.count ? v->jastrow.values[p] : 0.3;
        shift_parameter(v, p, 0.3 * size * sample_noise(1, p));
    }
    reload(&v->crowd);
}

/* Fills the matrix in two calls, and reads it out row by row. Returns the last step's rule. */
static mc_step_rule take_samples(variation *v)
{
    mc_error err;
    test_crowd *crowd = &v->crowd;
    mc_step_result results[ROWS];
    mc_step_rule rule = vmc_rule();
    rule.timestep = 0.05;
    rule.differentiate = true;
    crowd->ops->clear_samples(crowd->crowds);
    crowd_step(crowd, &rule);
    assert_ok(
        crowd->ops->advance(crowd->crowds, WALKERS, crowd->ids, &rule, STEPS - 1, results, &err));
    assert_ok(crowd->ops->read_positions(crowd->crowds, WALKERS, crowd->positions, &err));
    for (int row = 0; row < ROWS; row++) {
        double unit[ROWS] = {0};
        unit[row] = 1;
        assert_ok(crowd->ops->samples_transposed_times(crowd->crowds, 2 * v->count, unit,
                                                       v->z + (size_t)row * 2 * v->count, &err));
    }
    rule.first_sweep += STEPS - 2;
    return rule;
}

/* Gives each walker's derivatives of ln|Psi| and of the local energy. */
static void difference(variation *v, test_crowd *exact, mc_step_rule rule, int p,
                       double slopes[WALKERS][2])
{
    const double h = 1e-6;
    rule.sweeps = 0;
    rule.differentiate = false;
    memset(slopes, 0, WALKERS * sizeof *slopes);
    for (int sign = -1; sign <= 1; sign += 2) {
        shift_parameter(v, p, sign * h);
        reload(exact);
        crowd_step(exact, &rule);
        shift_parameter(v, p, -sign * h);
        for (int w = 0; w < WALKERS; w++) {
            const mc_step_result *result = &exact->results[w];
            slopes[w][0] += sign * result->log_amplitude / (2 * h);
            slopes[w][1] += sign *
                            (result->energy[MC_KINETIC] + result->energy[MC_NONLOCAL_ECP] +
                             result->energy[MC_SPIN_ORBIT] + result->energy[MC_L2]) /
                            (2 * h);
        }
    }
}

/* Rounding in floats goes with the size of what is added up, for which the kinetic energy stands.
 */
static void assert_column(const variation *v, const test_crowd *exact, int p,
                          double slopes[WALKERS][2])
{
    for (int w = 0; w < WALKERS; w++) {
        const double *row = v->z + (size_t)(ROWS - WALKERS + w) * 2 * v->count;
        const double size =
            fabs(slopes[w][1]) +
            (1 + fabs(slopes[w][0])) * (1 + fabs(exact->results[w].energy[MC_KINETIC]));
        for (int part = 0; part < 2; part++) {
            const double found = row[part * v->count + p], expected = slopes[w][part];
            const double tolerance =
                (crowd_uses_floats(&v->crowd) ? 1e-3 : 2e-6) * (part ? size : 1 + fabs(expected));
            if (!(fabs(found - expected) <= tolerance))
                fail_msg(
                    "walker %d, parameter %d of %d (%s): %s is %.10g; expected %.10g within %.2g",
                    w, p, v->count, p < v->jastrow.count ? v->jastrow.list[p].name : "expansion",
                    part ? "E" : "O", found, expected, tolerance);
        }
    }
}

static void derivatives_after_a_reload_match_differences(sample *s, bool mixed)
{
    variation v;
    test_crowd exact;
    open_variation(s, mixed, &v);
    change_all_parameters(&v);
    crowd_assert_energies(&v.crowd);
    const mc_step_rule rule = take_samples(&v);
    crowd_open(s, (crowd_setting){.backend = &mc_cpu_backend, .walkers = WALKERS}, &exact);
    memcpy(exact.positions, v.crowd.positions, WALKERS * exact.coordinates * sizeof(double));
    crowd_load(&exact);
    for (int p = 0; p < v.count; p++) {
        double slopes[WALKERS][2];
        difference(&v, &exact, rule, p, slopes);
        assert_column(&v, &exact, p, slopes);
    }
    crowd_close(&exact);
    crowd_close(&v.crowd);
}

static double *noise(sample *s, int series, int count)
{
    double *numbers = sample_allocate(s, count, sizeof *numbers);
    for (int k = 0; k < count; k++) numbers[k] = sample_noise(series, k);
    return numbers;
}

static void assert_dot(double found, int count, const double *a, size_t a_stride, const double *b,
                       size_t b_stride)
{
    double sum = 0, size = 0;
    for (int k = 0; k < count; k++) {
        sum += a[k * a_stride] * b[k * b_stride];
        size += fabs(a[k * a_stride] * b[k * b_stride]);
    }
    assert_near(found, sum, 1e-11 * (1 + size));
}

static void assert_moments(sample *s, const variation *v)
{
    mc_error err;
    const size_t count = v->count, width = 2 * count;
    const double *centre = noise(s, 2, v->count), *energies = noise(s, 3, ROWS),
                 *weights = noise(s, 4, ROWS);
    double *x = sample_allocate(s, ROWS * width, sizeof *x),
           *found = noise(s, 5, 4 * v->count * v->count);
    for (int row = 0; row < ROWS; row++)
        for (size_t p = 0, at = row * width; p < count; p++, at++) {
            const double o = v->z[at] - centre[p];
            x[at] = weights[row] * o;
            x[at + count] = weights[row] * (v->z[at + count] + energies[row] * o);
        }
    assert_ok(v->crowd.ops->sample_moments(v->crowd.crowds, v->count, centre, energies, weights,
                                           found, &err));
    for (size_t k = 0; k < width * width; k++)
        assert_dot(found[k], ROWS, x + k / width, width, x + k % width, width);
}

static void products_of_the_sample_matrix(sample *s, bool mixed)
{
    mc_error err;
    variation v;
    open_variation(s, mixed, &v);
    take_samples(&v);
    take_samples(&v); /* which has room only if the first are cleared */
    assert_moments(s, &v);
    const int width = 2 * v.count;
    const double *vector = noise(s, 6, width + ROWS);
    for (int columns = v.count; columns <= width; columns += v.count) {
        double *found = noise(s, 7, width + ROWS);
        assert_ok(v.crowd.ops->samples_times(v.crowd.crowds, columns, vector, found, &err));
        for (int row = 0; row < ROWS; row++)
            assert_dot(found[row], columns, v.z + (size_t)row * width, 1, vector, 1);
        assert_ok(
            v.crowd.ops->samples_transposed_times(v.crowd.crowds, columns, vector, found, &err));
        for (int p = 0; p < columns; p++) assert_dot(found[p], ROWS, v.z + p, width, vector, 1);
    }
    crowd_close(&v.crowd);
}

static bool is_cheap(const sample_recipe *recipe)
{
    return recipe->jastrow == PADE_JASTROW;
}

/* On the GPU these take several warps, and several windows of a spline's coefficients. */
// clang-format off
static const sample_recipe long_recipes[] = {
    {"long-open", OPEN_CELL, .ions = 3, .up = 12, .down = 9, .jastrow = MANY_JASTROWS,
     .long_splines = true, .quadrature_rule = 4},
    {"long-periodic", FCC_CELL, 2.2, .ions = 8, .up = 24, .down = 17, .jastrow = SPLINE_JASTROW,
     .long_splines = true, .quadrature_rule = 4, .minimum_image = true, .three_body = true},
    {0}};
// clang-format on

int main(void)
{
    const crowd_check checks[] = {CROWD_CHECK(derivatives_after_a_reload_match_differences, NULL),
                                  CROWD_CHECK(products_of_the_sample_matrix, is_cheap),
                                  {0}};
    return run_crowd_checks(checks, rich_recipes) | run_crowd_checks(checks, long_recipes) |
           run_crowd_checks(checks, backflow_recipes);
}
