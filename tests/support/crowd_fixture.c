#include "support/crowd_fixture.h"
#include "cpu/backend.h"
#include "support/testing.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

const mc_backend *backend_under_test(void)
{
    const char *path = getenv("MC_TEST_BACKEND");
    if (!path || !*path) return &mc_cpu_backend;
    void *library = dlopen(path, RTLD_NOW);
    const mc_backend *backend = library ? dlsym(library, "mc_cuda_backend") : NULL;
    if (!backend) fail_msg("%s", dlerror());
    mc_error err;
    int devices = 0;
    assert_int_equal(backend->interface_version, MC_INTERFACE_VERSION);
    assert_ok(backend->count_devices(&devices, &err));
    if (devices == 0) {
        print_message("skipped: there is no GPU\n");
        skip();
    }
    return backend;
}

void crowd_open(sample *s, crowd_setting setting, test_crowd *crowd)
{
    mc_error err;
    const mc_model *model = &s->setup.model;
    const mc_backend *backend = setting.backend ? setting.backend : backend_under_test();
    const int slots = setting.walkers + setting.spare_slots;
    *crowd = (test_crowd){.sample = s,
                          .setting = setting,
                          .ops = backend->ops[model->wavefunction.is_complex][setting.mixed],
                          .count = setting.walkers,
                          .coordinates = mc_system_coordinates(&model->system),
                          .ids = sample_allocate(s, slots, sizeof *crowd->ids),
                          .positions = sample_positions(s, slots),
                          .results = sample_allocate(s, slots, sizeof *crowd->results)};
    if (!crowd->ops) {
        print_message("skipped: this scalar kind was not built\n");
        skip();
    }
    for (int w = 0; w < slots; w++) crowd->ids[w] = 0x9e3779b97f4a7c15U * (uint64_t)(w + 1);

    const mc_backend_options options = {
        .mixed = setting.mixed, .threads = setting.threads ? setting.threads : 1, .sharers = 1};
    mc_layout layout = {.walkers = setting.as_many ? 1 << 16 : setting.walkers,
                        .capacity = slots,
                        .crowds = setting.crowds,
                        .delay_rank = setting.delay_rank,
                        .observables = setting.observables,
                        .derivatives = setting.derivatives,
                        .sample_capacity = setting.sample_capacity,
                        .all_electron_moves = setting.all_electron_moves,
                        .history_bytes = setting.history_bytes,
                        .forward_walking = setting.forward_walking,
                        .forward_offset = setting.forward_offset};
    assert_ok(crowd->ops->open(model, &options, &crowd->tables, &err));
    assert_ok(crowd->ops->plan(crowd->tables, &layout, &crowd->resources, &err));
    layout.capacity = slots;
    assert_ok(crowd->ops->create(crowd->tables, &layout, &crowd->crowds, &err));
    crowd_load(crowd);
}

void crowd_close(test_crowd *crowd)
{
    crowd->ops->destroy(crowd->crowds);
    crowd->ops->close(crowd->tables);
}

double crowd_recompute(test_crowd *crowd)
{
    mc_error err;
    double *drift = sample_allocate(crowd->sample, crowd->count, sizeof *drift), largest = 0;
    assert_ok(crowd->ops->recompute(crowd->crowds, crowd->count, drift, &err));
    for (int w = 0; w < crowd->count; w++) {
        assert_true(drift[w] >= 0);
        largest = fmax(largest, drift[w]);
    }
    return largest;
}

void crowd_load(test_crowd *crowd)
{
    mc_error err;
    assert_ok(crowd->ops->load_positions(crowd->crowds, crowd->count, crowd->positions, &err));
    assert_near(crowd_recompute(crowd), 0, 0);
}

void crowd_step(test_crowd *crowd, mc_step_rule *rule)
{
    mc_error err;
    assert_ok(crowd->ops->advance(crowd->crowds, crowd->count, crowd->ids, rule, 1, crowd->results,
                                  &err));
    assert_ok(crowd->ops->read_positions(crowd->crowds, crowd->count, crowd->positions, &err));
    rule->first_sweep += (uint64_t)rule->sweeps;
}

mc_step_rule vmc_rule(void)
{
    return (mc_step_rule){.key = 0x243f6a8885a308d3U,
                          .first_sweep = 0x1fffffffeU,
                          .sweeps = 1,
                          .timestep = 0.25,
                          .drift_a = 0.8,
                          .spin_mass = 0.6,
                          .use_drift = true,
                          .measure = true};
}

mc_step_rule dmc_rule(mc_t_move_scheme t_moves)
{
    mc_step_rule rule = vmc_rule();
    rule.diffusion = true;
    rule.t_moves = t_moves;
    return rule;
}

bool crowd_uses_floats(const test_crowd *crowd)
{
    return crowd->setting.mixed || crowd->sample->recipe.single_table;
}

/* In double the limits are the finite differences, the Ewald split and the tables. Floats add
 * rounding, which the determinant's condition number magnifies. */
static void assert_terms(const test_crowd *crowd, int walker, const reference_energy *expected,
                         double rounding)
{
    static const char *const names[MC_TERM_COUNT] = {
        "kinetic", "electron-electron", "electron-ion", "local ECP", "non-local ECP", "MPC",
        "flux",    "spin-orbit",        "trap",         "L2"};
    const int electrons = crowd->sample->setup.model.system.electron_count;
    for (int term = 0; term < MC_TERM_COUNT; term++) {
        const double found = crowd->results[walker].energy[term], size = expected->size[term];
        const double method =
            term == MC_KINETIC || term == MC_FLUX ? 1e-5 * size : 1e-6 * electrons + 1e-7 * size;
        const double tolerance = method + rounding * (size + electrons);
        if (!(fabs(found - expected->value[term]) <= tolerance))
            fail_msg("walker %d: the %s energy is %.10g; expected %.10g within %.2g", walker,
                     names[term], found, expected->value[term], tolerance);
    }
    if (expected->size[MC_KINETIC] > 0) /* else nothing was measured */
        assert_near(crowd->results[walker].log_amplitude, expected->log_amplitude,
                    (1e-9 + rounding) * (electrons + fabs(expected->log_amplitude)));
}

void crowd_assert_energies(test_crowd *crowd)
{
    mc_step_rule rule = vmc_rule();
    rule.sweeps = 0;
    crowd_step(crowd, &rule);
    for (int w = 0; w < crowd->count; w++) {
        reference_walker walker;
        reference_walker_create(crowd->sample, crowd->positions + w * crowd->coordinates, &walker);
        const mc_stream stream = {rule.key, crowd->ids[w], rule.first_sweep};
        const reference_energy expected = reference_measure(&walker, stream, false);
        reference_walker_release(&walker);
        assert_terms(crowd, w, &expected, crowd_uses_floats(crowd) ? 2e-4 : 0);
        assert_int_equal(crowd->results[w].accepted, 0);
    }
}

/* Returns false, having compared nothing, if rounding could have turned a decision. */
static bool assert_step(const test_crowd *crowd, int w, const double *from,
                        const mc_step_rule *rule)
{
    const double tolerance = crowd_uses_floats(crowd) ? 1e-3 : 1e-6;
    const double *found = crowd->positions + w * crowd->coordinates;
    const mc_step_result *result = &crowd->results[w];
    reference_walker walker;
    reference_walker_create(crowd->sample, from, &walker);
    const reference_outcome expected = reference_step(&walker, rule, crowd->ids[w]);
    const bool clear = expected.margin > tolerance / 10;
    for (size_t k = 0; clear && k < crowd->coordinates; k++)
        if (!(fabs(found[k] - ((const double *)walker.positions)[k]) <= tolerance))
            fail_msg("walker %d: coordinate %zu went from %.9g to %.9g; expected %.9g", w, k,
                     from[k], found[k], ((const double *)walker.positions)[k]);
    reference_walker_release(&walker);
    if (!clear) return false;
    assert_int_equal(result->accepted, expected.accepted);
    assert_int_equal(result->t_moves, expected.t_moves);
    assert_near(result->proposed_r2, expected.proposed_r2, tolerance);
    assert_near(result->accepted_r2, expected.accepted_r2, tolerance);
    assert_terms(crowd, w, &expected.energy, tolerance);
    return true;
}

crowd_tally crowd_assert_steps(test_crowd *crowd, mc_step_rule *rule, int steps)
{
    const size_t size = crowd->count * crowd->coordinates;
    double *before = sample_allocate(crowd->sample, size, sizeof *before);
    crowd_tally tally = {0};
    int compared = 0;
    for (int step = 0; step < steps; step++) {
        const mc_step_rule this_step = *rule;
        memcpy(before, crowd->positions, size * sizeof *before);
        crowd_step(crowd, rule);
        for (int w = 0; w < crowd->count; w++) {
            if (!assert_step(crowd, w, before + w * crowd->coordinates, &this_step)) continue;
            compared++;
            tally.proposed += rule->sweeps * crowd->sample->setup.model.system.electron_count;
            tally.accepted += crowd->results[w].accepted;
            tally.t_moves += crowd->results[w].t_moves;
        }
    }
    assert_true(2 * compared >= steps * crowd->count);
    return tally;
}

typedef struct {
    char name[128];
    const crowd_check *check;
    const sample_recipe *recipe;
    bool mixed;
    sample sample;
} crowd_case;

static void run_case(void **state)
{
    crowd_case *c = *state;
    backend_under_test();
    sample_create(c->recipe, &c->sample);
    c->check->run(&c->sample, c->mixed);
}

static int release_case(void **state)
{
    sample_release(&((crowd_case *)*state)->sample);
    return 0;
}

int run_crowd_checks(const crowd_check *checks, const sample_recipe *recipes)
{
    enum { MOST_CASES = 512 };
    static crowd_case cases[MOST_CASES];
    static struct CMUnitTest tests[MOST_CASES];
    size_t count = 0;
    for (const crowd_check *check = checks; check->name; check++)
        for (const sample_recipe *recipe = recipes; recipe->name; recipe++)
            for (int mixed = 0; mixed < 2 && (!check->applies || check->applies(recipe)); mixed++) {
                assert_true(count < MOST_CASES);
                crowd_case *c = &cases[count];
                *c = (crowd_case){.check = check, .recipe = recipe, .mixed = mixed};
                snprintf(c->name, sizeof c->name, "%s/%s/%s", check->name, recipe->name,
                         mixed ? "mixed" : "double");
                tests[count++] = (struct CMUnitTest){c->name, run_case, NULL, release_case, c};
            }
    if (getenv("MC_TEST_FILTER")) cmocka_set_test_filter(getenv("MC_TEST_FILTER"));
    return _cmocka_run_group_tests("crowds", tests, count, NULL, NULL) != 0;
}
