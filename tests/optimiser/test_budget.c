/* An automatic section's samples and passes, on a model of its gains. */
#include "optimiser/budget.h"
#include "support/testing.h"

typedef struct {
    mc_optimiser_state state;
    double excess; /* of the energy, at the end */
} search;

/* Each step removes four fifths of the systematic excess, and brings the noise of its samples. */
static search run(const mc_problem *problem, double variance, double excess)
{
    search s = {.excess = excess};
    mc_budget_begin(&s.state, problem);
    while (!s.state.converged) {
        assert_true(s.state.pass++ < 20);
        const double noise = problem->parameters * variance / (double)s.state.samples;
        excess /= 5;
        const double change = excess + noise - s.excess;
        s.excess += change;
        const int64_t before = s.state.samples;
        mc_budget_advance(
            &s.state, problem, variance,
            &(mc_update){change < 0, {.change = change, .error = noise / 3}, 1, 1, false});
        assert_true(before <= s.state.samples && s.state.samples <= problem->capacity);
    }
    return s;
}

static void the_effort_follows_the_purpose(void **state)
{
    (void)state;
    const double variance = 0.5;
    for (int64_t steps = 4000000; steps <= 4000000000; steps *= 10) {
        const mc_purpose purpose = {.steps_per_variance = (double)steps / variance};
        const mc_problem problem = {200, 30, mc_budget_walkers(&purpose, 30, 16896), 1 << 19,
                                    .purpose = purpose};
        const search s = run(&problem, variance, 0.1);
        assert_true(s.state.work < 0.25 * (double)steps);
        /* What the excess adds to DMC is less than what the optimiser has spent. */
        const double added = 2 * s.excess / (variance * MC_DMC_CORRELATION_TIME) * (double)steps;
        assert_true(added < s.state.work || s.state.samples == problem.capacity);
    }
}

static void a_brief_purpose_still_gets_a_sound_wave_function(void **state)
{
    (void)state;
    const mc_problem problem = {200, 30, 16, 1 << 19, .purpose.fixed_steps = 100};
    const search s = run(&problem, 0.5, 100);
    assert_true(s.state.samples < 4096);
    assert_true(s.excess < 0.1);
}

static void with_no_purpose_the_energy_converges(void **state)
{
    (void)state;
    const search s = run(&(mc_problem){100, 8, 16, .capacity = 1 << 19}, 0.2, 0.1);
    assert_true(s.excess < 4e-5 * 8);
}

static void samples_that_are_asked_for_are_taken(void **state)
{
    (void)state;
    const mc_problem problem = {10, 2, 16, 1 << 20, .asked = 32768, .purpose.fixed_steps = 100};
    assert_int_equal(run(&problem, 0.1, 0.1).state.samples, 32768);
}

/* The passes until the search ends, if each is accepted with a gain of half its error. */
static int passes_with_error(bool has_angles, double error)
{
    const mc_problem problem = {100, 8, 16, 1 << 20, .asked = 1 << 20, .has_angles = has_angles};
    mc_optimiser_state state = {.pass = 5, .samples = problem.asked};
    for (; !state.converged && state.pass < 20; state.pass++)
        mc_budget_advance(&state, &problem, 0.2,
                          &(mc_update){true, {.change = -error / 2, .error = error}, 1, 1, false});
    return state.pass - 5;
}

static void a_blurred_judgement_of_a_rotation_is_repeated_once(void **state)
{
    (void)state;
    assert_int_equal(passes_with_error(true, 1e-3), 2);
    assert_int_equal(passes_with_error(true, 1e-6), 1);
    assert_int_equal(passes_with_error(false, 1e-3), 1);
}

static void angles_wait_for_a_large_sample_if_one_will_come(void **state)
{
    (void)state;
    mc_problem problem = {10000, 30, 16, .capacity = 1 << 22, .has_angles = true};
    mc_optimiser_state now = {0};
    mc_budget_begin(&now, &problem);
    assert_true(mc_budget_holds_angles(&now, &problem, 0.5));
    problem.asked = now.samples;
    assert_false(mc_budget_holds_angles(&now, &problem, 0.5));
}

static void a_rotation_does_not_end_on_a_rejected_a_damped_or_a_gainful_step(void **state)
{
    (void)state;
    const mc_problem problem = {10000, 30, 16, 1 << 20, .asked = 1 << 20, .has_angles = true};
    const mc_update updates[] = {{false, {.change = 6e-3, .error = 3.4e-3}, 0.25, 2.5, false},
                                 {true, {.change = -2e-4, .error = 2e-5}, 25, 25, false},
                                 {true, {.change = -2e-3, .error = 2e-4}, 0.25, 0.25, false}};
    for (int k = 0; k < 3; k++) {
        mc_optimiser_state now = {.pass = 5, .samples = problem.asked};
        mc_budget_advance(&now, &problem, 0.5, &updates[k]);
        assert_false(now.converged);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_effort_follows_the_purpose),
        cmocka_unit_test(a_brief_purpose_still_gets_a_sound_wave_function),
        cmocka_unit_test(with_no_purpose_the_energy_converges),
        cmocka_unit_test(samples_that_are_asked_for_are_taken),
        cmocka_unit_test(a_blurred_judgement_of_a_rotation_is_repeated_once),
        cmocka_unit_test(angles_wait_for_a_large_sample_if_one_will_come),
        cmocka_unit_test(a_rotation_does_not_end_on_a_rejected_a_damped_or_a_gainful_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
