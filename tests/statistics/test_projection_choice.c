#include "statistics/projection_choice.h"
#include "support/testing.h"

enum { TIMES = 5, USUAL = 3 };

typedef struct {
    double means[TIMES], errors[TIMES];
    mc_projected_values values;
} decay;

/* exp(-gap t) at the times 2, 4, ..., with errors that grow by a factor from each to the next. */
static void make_decay(decay *d, int count, double gap, double error, double growth)
{
    static const size_t bounds[] = {0, 1};
    d->values = (mc_projected_values){.count = count, .quantity_count = 1, .bounds = bounds};
    for (int k = 0; k < count; k++) {
        d->means[k] = exp(-gap * (2 << k));
        d->errors[k] = error * pow(growth, k);
        d->values.means[k] = &d->means[k];
        d->values.errors[k] = &d->errors[k];
    }
}

static void a_quick_decay_takes_the_usual_time_unless_that_is_noisy(void **state)
{
    (void)state;
    decay d;
    make_decay(&d, TIMES, 3, 0.01, 1.4);
    assert_int_equal(mc_choose_projection(&d.values, USUAL), USUAL);
    make_decay(&d, TIMES, 3, 0.01, 1.2);
    assert_int_equal(mc_choose_projection(&d.values, USUAL), USUAL + 1);
    make_decay(&d, TIMES, 3, 0.01, 3);
    assert_int_equal(mc_choose_projection(&d.values, USUAL), 1);
    assert_true(mc_allow_for_projection(&d.values, 0, 1, USUAL).share == 0);
}

static void what_is_left_of_a_slow_decay_is_found(void **state)
{
    (void)state;
    decay d;
    make_decay(&d, TIMES, 0.08, 1e-4, 1.4);
    assert_int_equal(mc_choose_projection(&d.values, USUAL), 4);
    const mc_projection_allowance left = mc_allow_for_projection(&d.values, 0, 4, USUAL);
    assert_true(left.matters);
    assert_near(left.share * (d.means[3] - d.means[4]), d.means[4], 1e-12);
}

/* A gap of 0.12 hartree is that of LiH. */
static void the_bias_stays_near_the_error(void **state)
{
    (void)state;
    for (int count = 3; count <= TIMES; count++)
        for (int g = 0; g < 6; g++)
            for (int e = 0; e < 20; e++) {
                decay d;
                make_decay(&d, count, 0.12 * pow(1.5, g), pow(1.6, -e), 1.4);
                const int k = mc_choose_projection(&d.values, USUAL);
                const double share = mc_allow_for_projection(&d.values, 0, k, USUAL).share;
                const double error = hypot(d.errors[k], share * (d.means[k - 1] - d.means[k]));
                if (!(d.means[k] < 2 * error))
                    fail_msg("%d times, gap %d, error %d: time %d leaves %.1f errors", count, g, e,
                             k, d.means[k] / error);
            }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_quick_decay_takes_the_usual_time_unless_that_is_noisy),
        cmocka_unit_test(what_is_left_of_a_slow_decay_is_found),
        cmocka_unit_test(the_bias_stays_near_the_error)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
