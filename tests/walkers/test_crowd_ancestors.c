/* Forward walking on any back end, against a record of every step. */
#include "support/crowd_fixture.h"
#include "support/testing.h"

enum { WALKERS = 9, INTERVAL = 2, TICKS = 36, TERMS = 2, PAIR_BINS = 4, ANCESTRAL = 3 };
enum { CARRIED = MC_MULTIPOLE_VALUES + TERMS, MOST_BINS = 64, CHECKED = 2 /* projections */ };

static const double CENTRE[3] = {0.3, -0.2, 0.5}, CHARGES[MC_SPINS] = {-1, 2};
static const mc_term TERM_LIST[TERMS] = {MC_ELECTRON_ELECTRON, MC_LOCAL_ECP};

static double weight_at(int tick, int walker)
{
    return 1 + 0.5 * sin(3.0 * tick + walker);
}

static mc_observable multipoles_at(size_t first)
{
    mc_observable made = {.kind = MC_MULTIPOLES, .first = first, .size = MC_MULTIPOLE_VALUES};
    memcpy(made.centre, CENTRE, sizeof CENTRE);
    memcpy(made.charges, CHARGES, sizeof CHARGES);
    return made;
}

static void add_plain_multipoles(const mc_system *system, const double *positions, double weight,
                                 double *sums)
{
    for (int i = 0; i < system->electron_count; i++) {
        const double *r = positions + 3 * (size_t)i, q = CHARGES[mc_spin_of(system, i)];
        const double x = r[0] - CENTRE[0], y = r[1] - CENTRE[1], z = r[2] - CENTRE[2];
        const double r2 = x * x + y * y + z * z;
        const double values[] = {q * x,
                                 q * y,
                                 q * z,
                                 q * (1.5 * x * x - r2 / 2),
                                 q * (1.5 * y * y - r2 / 2),
                                 q * (1.5 * z * z - r2 / 2),
                                 1.5 * q * x * y,
                                 1.5 * q * y * z,
                                 1.5 * q * z * x,
                                 sqrt(r2),
                                 r2};
        for (int j = 0; j < MC_MULTIPOLE_VALUES; j++) sums[j] += weight * values[j];
    }
}

static mc_forward_walking describe(const mc_system *system, mc_observable list[ANCESTRAL])
{
    static double k[2][3] = {{0.4, 0.1, -0.7}, {1.1, 0, 0.3}};
    list[0] = multipoles_at(0);
    list[1] = (mc_observable){.kind = MC_PAIR_CORRELATION,
                              .first = MC_MULTIPOLE_VALUES,
                              .size = 3 * (size_t)PAIR_BINS,
                              .bins = PAIR_BINS,
                              .range = 2};
    list[2] = (mc_observable){.kind = MC_STRUCTURE_FACTOR,
                              .first = list[1].first + list[1].size,
                              .size = 6,
                              .k_count = 2,
                              .k = k};
    return (mc_forward_walking){.interval = INTERVAL,
                                .up = system->spin_count[0],
                                .electrons = system->electron_count,
                                .carried = CARRIED,
                                .multipoles = multipoles_at(0),
                                .terms = {TERM_LIST[0], TERM_LIST[1]},
                                .ancestral = {ANCESTRAL, list, list[2].first + list[2].size},
                                .coordinates = 3 * system->electron_count,
                                .origin = {1, 2, -1}};
}

/* What the present step will add to projection k, once its descendants are measured. */
static void foresee(const test_crowd *crowd, const mc_forward_walking *walk, int step, int k,
                    double *expected)
{
    const int stride = 1 << k, tick = (step / INTERVAL / stride + 1) * stride;
    const int due = tick + MC_FIRST_QUEUE * stride;
    if (due > TICKS) return;
    double weights[WALKERS], *carried = expected + walk->ancestral.bins;
    for (int w = 0; w < WALKERS; w++) {
        weights[w] = weight_at(due, w);
        const double share = weights[w] / (INTERVAL * stride);
        add_plain_multipoles(&crowd->sample->setup.model.system,
                             crowd->positions + w * crowd->coordinates, share, carried);
        for (int j = 0; j < TERMS; j++)
            carried[MC_MULTIPOLE_VALUES + j] += share * crowd->results[w].energy[TERM_LIST[j]];
    }
    if (step + 1 != tick * INTERVAL) return;
    mc_error err;
    mc_bin bins[MOST_BINS];
    double plain[MC_MULTIPOLE_VALUES] = {0};
    assert_ok(crowd->ops->accumulate(crowd->crowds, WALKERS, crowd->ids, 0, 0, weights, &err));
    assert_ok(crowd->ops->take_observables(crowd->crowds, bins, &err));
    for (size_t i = 0; i < walk->ancestral.bins; i++) expected[i] += mc_bin_value(bins[i]);
    for (int w = 0; w < WALKERS; w++)
        add_plain_multipoles(&crowd->sample->setup.model.system,
                             crowd->positions + w * crowd->coordinates, weights[w], plain);
    for (int j = 0; j < MC_MULTIPOLE_VALUES; j++)
        assert_near(mc_bin_value(bins[j]), plain[j], 1e-8);
}

static void projections_hold_what_the_ancestors_had(sample *s, bool mixed)
{
    mc_observable list[ANCESTRAL];
    const mc_forward_walking walk = describe(&s->setup.model.system, list);
    const crowd_setting setting = {.mixed = mixed,
                                   .walkers = WALKERS,
                                   .crowds = 2,
                                   .observables = &walk.ancestral,
                                   .forward_walking = &walk,
                                   .forward_offset = 32,
                                   .history_bytes =
                                       32 + mc_round_up(mc_forward_history_bytes(&walk), 16)};
    test_crowd crowd;
    mc_error err;
    crowd_open(s, setting, &crowd);
    double expected[MC_PROJECTIONS][MOST_BINS] = {{0}}, weights[WALKERS];
    mc_step_rule rule = dmc_rule(MC_T_MOVES_OFF);
    for (int step = 0; step < TICKS * INTERVAL; step++) {
        crowd_step(&crowd, &rule);
        for (int k = 0; k < CHECKED; k++) foresee(&crowd, &walk, step, k, expected[k]);
        for (int w = 0; w < WALKERS; w++) weights[w] = weight_at((step + 1) / INTERVAL, w);
        assert_ok(
            crowd.ops->walk_forward(crowd.crowds, WALKERS, step, crowd.results, weights, &err));
    }
    for (int pass = 0; pass < 2; pass++)
        for (int k = 0; k < MC_PROJECTIONS; k++) {
            mc_bin bins[MOST_BINS];
            assert_ok(crowd.ops->take_projection(crowd.crowds, k, bins, &err));
            for (size_t i = 0; i < mc_projection_bins(&walk); i++)
                assert_near(mc_bin_value(bins[i]), pass ? 0 : expected[k][i],
                            1e-3 + 1e-5 * fabs(expected[k][i]));
        }
    crowd_assert_energies(&crowd);
    crowd_close(&crowd);
}

/* Tick t has the term t, and the coordinate -t. */
static void every_queue_gives_entries_of_its_own_age(void **state)
{
    (void)state;
    const mc_forward_walking walk = {
        .interval = 1, .carried = 1, .terms = {MC_TRAP}, .electrons = 1, .coordinates = 3};
    void *history = test_calloc(1, mc_forward_history_bytes(&walk));
    int measured[MC_PROJECTIONS] = {0};
    for (int tick = 1; tick <= 1024; tick++) {
        const double r[3] = {0, -tick, 0}, energy[MC_TERM_COUNT] = {[MC_TRAP] = tick};
        mc_carry_step(&walk, history, 0, r, energy);
        for (int k = 0; k < MC_PROJECTIONS && mc_projection_is_due(k, tick); k++) {
            const float *entry = mc_leaving_entry(&walk, history, k, tick);
            const int then = tick - (16 << k);
            assert_true(entry[0] == then - ((1 << k) - 1) / 2.0 && entry[2] == -then);
            measured[k]++;
        }
        for (int j = 0; j < mc_entry_width(&walk); j++)
            mc_shift_entries(&walk, history, j, tick, r);
    }
    for (int k = 0; k < MC_PROJECTIONS; k++) assert_int_equal(measured[k], (1024 >> k) - 16);
    test_free(history);
}

static bool is_cheap(const sample_recipe *recipe)
{
    return strcmp(recipe->name, "jastrow-only") == 0 || strcmp(recipe->name, "gas-twisted") == 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_queue_gives_entries_of_its_own_age)};
    const crowd_check checks[] = {CROWD_CHECK(projections_hold_what_the_ancestors_had, is_cheap),
                                  {0}};
    return cmocka_run_group_tests(tests, NULL, NULL) | run_crowd_checks(checks, small_recipes);
}
