/* A walker's fate, on any back end, does not depend on its slot or on who shares its crowd. */
#include "cpu/backend.h"
#include "support/crowd_fixture.h"
#include "support/testing.h"

static mc_step_rule busy_rule(void)
{
    mc_step_rule rule = dmc_rule(MC_T_MOVES_V1);
    rule.t_move_gamma = 2;
    return rule;
}

/* The CPU gives the same bits. A GPU's matrix products may round differently in another batch. */
static void assert_same_walker(const test_crowd *a, int slot_a, const test_crowd *b, int slot_b)
{
    const double rounding = a->setting.mixed || a->sample->recipe.single_table ? 1e-3 : 1e-9;
    const double tolerance = backend_under_test() == &mc_cpu_backend ? 0 : rounding;
    const mc_step_result *found = &a->results[slot_a], *expected = &b->results[slot_b];
    assert_int_equal(found->accepted, expected->accepted);
    assert_int_equal(found->t_moves, expected->t_moves);
    for (size_t k = 0; k < a->coordinates; k++)
        assert_near(a->positions[slot_a * a->coordinates + k],
                    b->positions[slot_b * b->coordinates + k], tolerance);
    for (int term = 0; term < MC_TERM_COUNT; term++)
        assert_near(found->energy[term], expected->energy[term],
                    tolerance * (10 + fabs(expected->energy[term])));
}

static void run_two_steps(sample *s, crowd_setting setting, test_crowd *crowd)
{
    mc_step_rule rule = busy_rule();
    crowd_open(s, setting, crowd);
    crowd_step(crowd, &rule);
    crowd_step(crowd, &rule);
    crowd_close(crowd);
}

static void counts_of_walkers_crowds_and_threads_do_not_matter(sample *s, bool mixed)
{
    static const int layouts[][3] = {{1, 1, 2}, {2, 3, 3}, {7, 2, 2}, {15, 4, 1}, {17, 3, 4}};
    test_crowd whole, part;
    /* More than the emulated GPU holds at once, so that it sweeps them in halves. */
    run_two_steps(s, (crowd_setting){.mixed = mixed, .walkers = 33, .crowds = 1, .delay_rank = 2},
                  &whole);
    for (size_t k = 0; k < sizeof layouts / sizeof *layouts; k++) {
        const crowd_setting setting = {.mixed = mixed,
                                       .walkers = layouts[k][0],
                                       .spare_slots = (int)k,
                                       .crowds = layouts[k][1],
                                       .delay_rank = 2,
                                       .threads = layouts[k][2]};
        run_two_steps(s, setting, &part);
        for (int w = 0; w < part.count; w++) assert_same_walker(&part, w, &whole, w);
    }
}

static void steps_in_one_call_equal_steps_in_several(sample *s, bool mixed)
{
    enum { WALKERS = 3, STEPS = 3 };
    mc_error err;
    test_crowd crowd;
    mc_step_result together[STEPS][WALKERS];
    mc_step_rule rule = busy_rule();
    rule.sweeps = 2;
    crowd_open(s, (crowd_setting){.mixed = mixed, .walkers = WALKERS, .crowds = 2}, &crowd);
    assert_ok(crowd.ops->advance(crowd.crowds, WALKERS, crowd.ids, &rule, STEPS, *together, &err));
    crowd_load(&crowd);
    for (int step = 0; step < STEPS; step++) {
        crowd_step(&crowd, &rule);
        assert_memory_equal(crowd.results, together[step], sizeof together[step]);
    }
    crowd_close(&crowd);
}

/* Each round, walker 0 and a newcomer multiply, as in heavy branching, with no recompute. */
static void clones_after_t_moves_equal_a_recompute(sample *s, bool mixed)
{
    mc_error err;
    test_crowd crowd;
    mc_step_rule rule = busy_rule();
    crowd_open(s, (crowd_setting){.mixed = mixed, .walkers = 2, .spare_slots = 3, .crowds = 2},
               &crowd);
    int jumps = 0;
    for (int round = 0; round < 3; round++) {
        crowd_step(&crowd, &rule);
        for (int w = 0; w < crowd.count; w++) jumps += crowd.results[w].t_moves;
        const int last = crowd.count - 1, from[3] = {0, last, 0};
        const int to[3] = {crowd.count, 1, 2};
        assert_ok(crowd.ops->clone(crowd.crowds, round + 1, from, to, &err));
        crowd.count++;
    }
    assert_true(jumps > 0 || !has_pseudopotentials(&s->recipe));
    crowd_assert_energies(&crowd);

    crowd.ids[4] = crowd.ids[2] = crowd.ids[0];
    crowd_assert_steps(&crowd, &rule, 1);
    assert_same_walker(&crowd, 4, &crowd, 0);
    assert_same_walker(&crowd, 2, &crowd, 0);
    assert_near(crowd_recompute(&crowd), 0, mixed ? 1e-3 : 1e-10);
    crowd_close(&crowd);
}

static void a_packed_walker_carries_on_elsewhere(sample *s, bool mixed)
{
    mc_error err;
    test_crowd home, away;
    mc_step_rule rule = busy_rule();
    crowd_open(s, (crowd_setting){.mixed = mixed, .walkers = 3, .delay_rank = 2}, &home);
    crowd_open(s, (crowd_setting){.mixed = mixed, .walkers = 1, .spare_slots = 1, .delay_rank = 2},
               &away);
    crowd_step(&home, &rule);
    void *packed = sample_allocate(s, home.resources.packed_bytes, 1);
    assert_ok(home.ops->pack(home.crowds, 2, packed, &err));
    assert_ok(away.ops->unpack(away.crowds, away.count++, packed, &err));
    away.ids[1] = home.ids[2];
    crowd_assert_energies(&away);

    mc_step_rule same_rule = rule;
    crowd_step(&home, &rule);
    crowd_step(&away, &same_rule);
    assert_same_walker(&away, 1, &home, 2);
    crowd_close(&home);
    crowd_close(&away);
}

static void a_lost_walker_is_reported_and_harms_no_other(sample *s, bool mixed)
{
    mc_error err;
    test_crowd crowd;
    double drift[3];
    crowd_open(s, (crowd_setting){.mixed = mixed, .walkers = 3}, &crowd);
    crowd.positions[2 * crowd.coordinates] = NAN;
    assert_ok(crowd.ops->load_positions(crowd.crowds, 3, crowd.positions, &err));
    assert_ok(crowd.ops->recompute(crowd.crowds, 3, drift, &err));
    assert_true(drift[0] == 0 && drift[1] == 0 && isinf(drift[2]));
    mc_step_rule rule = busy_rule();
    crowd_step(&crowd, &rule);
    crowd.count = 2;
    crowd_assert_energies(&crowd);
    crowd_close(&crowd);
}

static void copy_histories(const test_crowd *crowd, int count, mc_history_copy copy, void *host)
{
    mc_error err;
    assert_ok(crowd->ops->copy_histories(crowd->crowds, count, copy, host, &err));
}

static void histories_follow_their_walkers(sample *s, bool mixed)
{
    enum { BYTES = 4112 };
    static unsigned char given[2][BYTES], found[4][BYTES];
    for (int k = 0; k < 2 * BYTES; k++) given[k / BYTES][k % BYTES] = (unsigned char)(k % 251);
    test_crowd crowd;
    mc_error err;
    crowd_open(
        s, (crowd_setting){.mixed = mixed, .walkers = 2, .spare_slots = 2, .history_bytes = BYTES},
        &crowd);
    copy_histories(&crowd, 2, MC_LOAD_HISTORIES, given);
    copy_histories(&crowd, 2, MC_RESTORE_HISTORIES, NULL);
    mc_step_rule rule = busy_rule();
    crowd_step(&crowd, &rule);
    assert_ok(crowd.ops->clone(crowd.crowds, 1, &(int){1}, &(int){2}, &err));
    void *packed = test_malloc(crowd.resources.packed_bytes);
    assert_ok(crowd.ops->pack(crowd.crowds, 0, packed, &err));
    assert_ok(crowd.ops->unpack(crowd.crowds, 3, packed, &err));
    test_free(packed);
    copy_histories(&crowd, 4, MC_KEEP_HISTORIES, NULL);
    copy_histories(&crowd, 4, MC_READ_HISTORIES, found);
    const int origins[] = {0, 1, 1, 0};
    for (int slot = 0; slot < 4; slot++)
        assert_memory_equal(found[slot], given[origins[slot]], BYTES);
    crowd_close(&crowd);
}

/* One of each family of orbitals, real and complex. */
static bool is_typical(const sample_recipe *recipe)
{
    return strcmp(recipe->name, "gas-twisted") == 0 || strcmp(recipe->name, "splines-gamma") == 0 ||
           strcmp(recipe->name, "splines-complex") == 0 || strcmp(recipe->name, "gaussians") == 0;
}

static bool is_separable(const sample_recipe *recipe)
{
    return recipe->separable;
}

int main(void)
{
    const crowd_check checks[] = {
        CROWD_CHECK(counts_of_walkers_crowds_and_threads_do_not_matter, is_typical),
        CROWD_CHECK(steps_in_one_call_equal_steps_in_several, is_typical),
        CROWD_CHECK(clones_after_t_moves_equal_a_recompute, NULL),
        CROWD_CHECK(a_packed_walker_carries_on_elsewhere, is_typical),
        CROWD_CHECK(a_lost_walker_is_reported_and_harms_no_other, is_typical),
        {0}};
    const crowd_check rich_checks[] = {
        CROWD_CHECK(clones_after_t_moves_equal_a_recompute, has_everything),
        CROWD_CHECK(a_packed_walker_carries_on_elsewhere, has_everything),
        CROWD_CHECK(histories_follow_their_walkers, has_everything),
        CROWD_CHECK(a_lost_walker_is_reported_and_harms_no_other, has_everything),
        {0}};
    const crowd_check backflow_checks[] = {
        CROWD_CHECK(counts_of_walkers_crowds_and_threads_do_not_matter, is_separable),
        CROWD_CHECK(clones_after_t_moves_equal_a_recompute, is_separable),
        CROWD_CHECK(a_packed_walker_carries_on_elsewhere, is_separable),
        CROWD_CHECK(a_lost_walker_is_reported_and_harms_no_other, NULL),
        {0}};
    return run_crowd_checks(checks, small_recipes) | run_crowd_checks(rich_checks, rich_recipes) |
           run_crowd_checks(backflow_checks, backflow_recipes);
}
