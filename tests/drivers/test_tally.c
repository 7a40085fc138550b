#include "drivers/tally.h"
#include "support/testing.h"

static void an_unusable_weight_is_counted_and_not_summed(void **state)
{
    (void)state;
    const double unusable[] = {-4e18, -1, 1e9, INFINITY, NAN};
    const mc_step_result result = {.energy = {-3}};
    mc_tally tally = {0};
    assert_true(mc_tally_measure(&tally, &result, -3, 0.5));
    for (size_t k = 0; k < sizeof unusable / sizeof *unusable; k++) {
        assert_false(mc_tally_measure(&tally, &result, -3, unusable[k]));
        assert_int_equal(tally.counts[MC_COUNT_BROKEN], k + 1);
    }
    assert_true(mc_tally_sum(&tally, MC_SUM_WEIGHT) == 0.5);
    assert_true(mc_tally_mean(&tally, MC_SUM_ENERGY) == -3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unusable_weight_is_counted_and_not_summed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
