/* Forces from made-up blocks, whose true values are known. */
#include "base/random.h"
#include "statistics/force_series.h"
#include "support/testing.h"

enum { COMPONENTS = 3, BLOCKS = 200, RUNS = 300, MANY = 60 };

static void draw(int run, int index, double normals[3])
{
    mc_normals(mc_draw((mc_stream){11, (uint64_t)run, (uint64_t)index}, MC_DRAW_START, 0), normals);
}

/* A block is one sample, so the covariance of E and q within it is 0. Over all of them it is 0.6
 * for the first component. The second is minus the first, and the third has only a slope of 0.25.
 */
static mc_forces forces_of_run(int run, mc_arena *arena)
{
    mc_error err;
    static double sums[BLOCKS][3][COMPONENTS], energies[BLOCKS], weights[BLOCKS];
    for (int b = 0; b < BLOCKS; b++) {
        double x[3];
        draw(run, b, x);
        energies[b] = -76 + x[0];
        weights[b] = 1 + b % 3;
        const double slopes[COMPONENTS] = {0, 0, 0.25 + x[2]}, q = 5 + 0.6 * x[0] + x[1];
        for (int c = 0; c < COMPONENTS; c++) {
            sums[b][0][c] = slopes[c];
            sums[b][1][c] = c == 0 ? q : c == 1 ? -q : 0;
            sums[b][2][c] = energies[b] * sums[b][1][c];
        }
    }
    mc_forces forces;
    assert_ok(mc_forces_make(COMPONENTS, true, arena, &forces, &err));
    assert_ok(mc_forces_estimate(
        &(mc_force_blocks){COMPONENTS, BLOCKS, sums[0][0], energies, weights, 0}, &forces, &err));
    return forces;
}

static void short_blocks_give_unbiased_forces_with_true_errors(void **state)
{
    (void)state;
    const double truth[COMPONENTS] = {-0.6, 0.6, -0.25};
    double deviations[COMPONENTS] = {0}, squares[COMPONENTS] = {0};
    mc_arena arena = {0};
    for (int run = 0; run < RUNS; run++) {
        const mc_forces forces = forces_of_run(run, &arena);
        for (int c = 0; c < COMPONENTS; c++) {
            const double z = (forces.means[c] - truth[c]) / forces.errors[c];
            deviations[c] += z / RUNS;
            squares[c] += z * z / RUNS;
            assert_near(forces.covariance[c * COMPONENTS + c], pow(forces.errors[c], 2), 1e-12);
        }
        assert_near(forces.covariance[1], -forces.covariance[0], 1e-12);
    }
    mc_arena_release(&arena);
    for (int c = 0; c < COMPONENTS; c++) { /* four standard errors, and the bars' widening */
        assert_near(deviations[c], 0, 4 / sqrt(RUNS));
        assert_near(squares[c], 0.9, 4 * sqrt(2.0 / RUNS));
    }
}

/* Each block has its own noise, and a part that it shares with the MEMORY around it. */
static void a_weak_long_correlation_is_in_the_errors(void **state)
{
    (void)state;
    enum { SHORT = 40, MEMORY = 8, SEEDS = 2000 };
    double squares = 0;
    mc_error err;
    for (int run = 0; run < SEEDS; run++) {
        double noise[SHORT + MEMORY][3], sums[SHORT][3] = {0}, energies[SHORT] = {0},
                                         weights[SHORT];
        for (int b = 0; b < SHORT + MEMORY; b++) draw(run, b, noise[b]);
        for (int b = 0; b < SHORT; b++) {
            weights[b] = 1;
            sums[b][0] = noise[b][0];
            for (int k = 0; k < MEMORY; k++) sums[b][0] += noise[b + k][1] / MEMORY;
        }
        mc_arena arena = {0};
        mc_forces forces;
        assert_ok(mc_forces_make(1, false, &arena, &forces, &err));
        assert_ok(mc_forces_estimate(
            &(mc_force_blocks){1, SHORT, sums[0], energies, weights, MEMORY}, &forces, &err));
        squares += pow(forces.means[0] / forces.errors[0], 2) / SEEDS;
        mc_arena_release(&arena);
    }
    assert_near(sqrt(squares), 1, 0.2);
}

/* Component c is 1 + c tau, and the first also curves. Returns the largest deviation in errors. */
static double check_limit(double curvature, double *allowance, double *other_error)
{
    static const double timesteps[MC_CHECKED_POINTS] = {0.2, 0.1, 0.025}, error = 1e-3;
    mc_error err;
    mc_arena arena = {0};
    mc_forces points[MC_CHECKED_POINTS], limit;
    assert_ok(mc_forces_make(MANY, true, &arena, &limit, &err));
    for (int i = 0; i < MC_CHECKED_POINTS; i++) {
        assert_ok(mc_forces_make(MANY, true, &arena, &points[i], &err));
        for (int c = 0; c < MANY; c++) {
            double x[3];
            draw(RUNS + i, c, x);
            points[i].means[c] = 1 + c * timesteps[i] + error * x[0] +
                                 (c == 0 ? curvature * pow(timesteps[i], 1.5) : 0);
            points[i].errors[c] = error;
            points[i].covariance[c * MANY + c] = error * error;
        }
    }
    *allowance = mc_forces_fit_checked(timesteps, points, &limit).allowance;
    *other_error = limit.errors[1];
    double largest = 0;
    for (int c = 0; c < MANY; c++) {
        largest = fmax(largest, fabs(limit.means[c] - 1) / limit.errors[c]);
        assert_near(limit.covariance[c * MANY + c], pow(limit.errors[c], 2), 1e-15);
    }
    mc_arena_release(&arena);
    return largest;
}

static void curvature_widens_only_the_error_of_its_component(void **state)
{
    (void)state;
    const double line_error = 1e-3 * hypot(1, 4) / 3;
    double allowance, other_error;
    assert_true(check_limit(0, &allowance, &other_error) < 4);
    assert_true(allowance < 0.4 * line_error);
    assert_true(check_limit(20, &allowance, &other_error) < 4);
    assert_true(allowance > line_error);
    assert_true(other_error < 1.6 * line_error);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_blocks_give_unbiased_forces_with_true_errors),
        cmocka_unit_test(a_weak_long_correlation_is_in_the_errors),
        cmocka_unit_test(curvature_widens_only_the_error_of_its_component)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
