/* The judging of wave functions, and what the optimiser decides from pass to pass. */
#include "base/random.h"
#include "optimiser/state.h"
#include "support/testing.h"

enum { COUNT = 20000 };

static double normal(int index)
{
    double chi[3];
    mc_normals(mc_draw((mc_stream){.key = 5, .walker = index}, MC_DRAW_MOVE, 0), chi);
    return chi[0];
}

/* A harmonic oscillator with Psi = exp(-a x^2 / 2), at points drawn for a = 2. Its energy is
 * (a + 1 / a) / 4 and its variance (1 / a - a)^2 / 8. */
static void evaluate(double a, const mc_evaluation *evaluation)
{
    for (int s = 0; s < COUNT; s++) {
        const double x = normal(s) / 2;
        evaluation->energies[s] = (a + (1 - a * a) * x * x) / 2;
        evaluation->log_amplitudes[s] = 1000 * a - a * x * x / 2;
    }
}

static void reweighting_finds_the_change_of_an_oscillator(void **state)
{
    (void)state;
    static double arrays[4][COUNT];
    const mc_evaluation present = {arrays[0], arrays[1], NULL},
                        trial = {arrays[2], arrays[3], NULL};
    evaluate(2, &present);
    evaluate(1.6, &trial);
    const mc_comparison energy = mc_compare(&MC_ONE_RANK, &present, &trial, COUNT, 0);
    assert_near(energy.change, (1.6 + 1 / 1.6 - 2.5) / 4, 3 * energy.error);
    assert_true(energy.error < 0.002);
    assert_near(energy.fraction, sqrt(1.2 * 2) / 1.6, 0.01);
    const mc_comparison variance = mc_compare(&MC_ONE_RANK, &present, &trial, COUNT, 1);
    assert_near(variance.change, (pow(1 / 1.6 - 1.6, 2) - 2.25) / 8, 3 * variance.error);

    trial.energies[7] = NAN;
    assert_false(isfinite(mc_compare(&MC_ONE_RANK, &present, &trial, COUNT, 0).change));
}

static void errors_allow_for_correlation_and_an_outlier_is_clipped(void **state)
{
    (void)state;
    enum { REPEATS = 25 };
    static double energies[COUNT];
    for (int s = 0; s < COUNT; s++) energies[s] = normal(s / REPEATS);
    energies[100] = -3000;
    const mc_quality quality = mc_quality_of(&MC_ONE_RANK, energies, COUNT, 1);
    const double error = sqrt((double)REPEATS / COUNT);
    assert_near(quality.energy_error, error, 0.4 * error);
    assert_near(quality.energy, 0, 3 * error);
    assert_near(quality.variance, 1, 0.2);
}

static mc_standing judge(mc_optimiser_state *optimiser, double energy, double error,
                         double variance, bool is_best)
{
    return mc_optimiser_state_judge(optimiser, (mc_quality){energy, error, variance, 0.01}, is_best,
                                    0);
}

static void a_pass_that_is_clearly_worse_is_found_out(void **state)
{
    (void)state;
    mc_optimiser_state optimiser = mc_optimiser_state_begin(&(mc_optimiser_state){0}, false, 0.1);
    assert_int_equal(judge(&optimiser, -1, 0.01, 1, true), MC_BEST_SO_FAR);
    assert_int_equal(judge(&optimiser, -0.98, 0.01, 1, false), MC_NO_WORSE);
    assert_int_equal(judge(&optimiser, -0.9, 0.01, 1, false), MC_WORSE);
    assert_int_equal(judge(&optimiser, -1.5, 1, 100, false), MC_WORSE);
    assert_near(optimiser.best.energy, -1, 0);
    /* A best that was only lucky is corrected when it is measured again. */
    assert_int_equal(judge(&optimiser, -0.9, 0.01, 1, true), MC_BEST_SO_FAR);
    assert_int_equal(judge(&optimiser, -0.91, 0.01, 1, false), MC_BEST_SO_FAR);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reweighting_finds_the_change_of_an_oscillator),
        cmocka_unit_test(errors_allow_for_correlation_and_an_outlier_is_clipped),
        cmocka_unit_test(a_pass_that_is_clearly_worse_is_found_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
