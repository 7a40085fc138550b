/* The optimiser's algebra, on a Hamiltonian of a few sites. Psi is 1 on each, so one sample of
 * every site gives exact averages, and the parameters are the coefficients of functions f_p. */
#include "cpu/samples.h"
#include "optimiser/linear_method.h"
#include "optimiser/reconfiguration.h"
#include "optimiser/update.h"
#include "support/testing.h"

/* After one function for each site come a copy of the first, a constant and nothing at all. */
enum { SITES = 6, COPY = SITES, CONSTANT, DEAD, COUNT };

static double functions[COUNT][SITES], energies[SITES];
static const bool none_local[COUNT];
static mc_sample_matrix matrix;
static mc_arena arena;
static mc_error err;

static double local_energy(const double psi[SITES], int s)
{
    return sin(2.0 * s) - (psi[(s + 1) % SITES] + psi[(s + SITES - 1) % SITES]) / psi[s];
}

static mc_status times(mc_crowds *crowds, int columns, const double *v, double *out, mc_error *e)
{
    (void)crowds, (void)e;
    mc_sample_matrix_times(&matrix, false, columns, v, out);
    return MC_OK;
}

static mc_status transposed_times(mc_crowds *crowds, int columns, const double *v, double *out,
                                  mc_error *e)
{
    (void)crowds, (void)e;
    mc_sample_matrix_times(&matrix, true, columns, v, out);
    return MC_OK;
}

static mc_status moments(mc_crowds *crowds, int count, const double *centre,
                         const double *deviations, const double *weights, double *out, mc_error *e)
{
    (void)crowds, (void)e;
    mc_sample_matrix_moments(&matrix, count, (mc_centring){centre, deviations, weights}, out);
    return MC_OK;
}

static const mc_crowd_ops ops = {.samples_times = times,
                                 .samples_transposed_times = transposed_times,
                                 .sample_moments = moments};

static const mc_optimiser_spec spec = {.least_fraction = 0.3,
                                       .largest_change = 2,
                                       .shift_i = 0.01,
                                       .shift_s = 1,
                                       .sr_tau = 0.1,
                                       .sr_regularization = 0.01,
                                       .sr_tolerance = 1e-6};

/* The functions' sizes span fifteen powers of ten. */
static int set_up(void **state)
{
    (void)state;
    assert_ok(mc_sample_matrix_create(&matrix, SITES, COUNT, 1, &arena, &err));
    matrix.rows = SITES;
    for (int s = 0; s < SITES; s++) functions[s][s] = pow(1000, s - 2);
    for (int s = 0; s < SITES; s++) functions[COPY][s] = 3 * functions[0][s];
    for (int s = 0; s < SITES; s++) functions[CONSTANT][s] = 1;
    for (int s = 0; s < SITES; s++) {
        energies[s] = local_energy(functions[CONSTANT], s);
        for (int p = 0; p < COUNT; p++) {
            const double *f = functions[p];
            double *row = &matrix.z[s * 2 * COUNT];
            row[p] = f[s];
            row[COUNT + p] = 2 * f[s] - f[(s + 1) % SITES] - f[(s + SITES - 1) % SITES];
        }
    }
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    mc_arena_release(&arena);
    return 0;
}

static mc_samples samples_for(double variance_share)
{
    return (mc_samples){.ops = &ops,
                        .ranks = &MC_ONE_RANK,
                        .rows = SITES,
                        .energies = energies,
                        .count = COUNT,
                        .linear_count = COUNT,
                        .is_local = none_local,
                        .variance_share = variance_share};
}

static mc_averages averages_for(double variance_share)
{
    const mc_samples samples = samples_for(variance_share);
    mc_averages averages;
    assert_ok(mc_averages_create(&samples, &arena, &averages, &err));
    return averages;
}

/* Psi + sum x_p (f_p - centre_p), where a NULL centre is 0. */
static void change(const double *x, const double *centre, double psi[SITES])
{
    for (int s = 0; s < SITES; s++) {
        psi[s] = 1;
        for (int p = 0; p < COUNT; p++)
            psi[s] += x[p] * (functions[p][s] - (centre ? centre[p] : 0));
    }
}

static double exact_cost(const double *step, double variance_share)
{
    double psi[SITES], sums[3] = {0};
    change(step, NULL, psi);
    for (int s = 0; s < SITES; s++)
        for (int k = 0; k < 3; k++) sums[k] += psi[s] * psi[s] * pow(local_energy(psi, s), k);
    const double energy = sums[1] / sums[0];
    return mc_cost(energy, sums[2] / sums[0] - energy * energy, variance_share);
}

static void the_column_is_half_the_gradient_of_the_cost(void **state)
{
    (void)state;
    for (int halves = 0; halves <= 2; halves++) {
        const double share = halves / 2.0;
        const mc_averages averages = averages_for(share);
        for (int p = 0; p < SITES; p++) {
            double up[COUNT] = {0}, down[COUNT] = {0};
            up[p] = 1e-5 / functions[p][p];
            down[p] = -up[p];
            assert_near(averages.column[p] / functions[p][p],
                        (exact_cost(up, share) - exact_cost(down, share)) / 4e-5, 1e-8);
        }
    }
}

/* An eigenvector with no node is the ground state. */
static void a_complete_basis_gives_the_ground_state_at_once(void **state)
{
    (void)state;
    const mc_averages averages = averages_for(0);
    double *overlap, *cost, x[COUNT], psi[SITES], length2 = 0;
    mc_linear_method method;
    assert_ok(mc_averages_matrices(&averages, &arena, &overlap, &cost, &err));
    assert_ok(mc_linear_method_create(&averages, overlap, cost, &arena, &method, &err));
    assert_int_equal(method.size, SITES + 1);
    const double found = mc_linear_method_solve(&method, 0, 0, x);
    change(x, averages.means, psi);
    for (int s = 0; s < SITES; s++) {
        assert_true(psi[s] > 0);
        assert_near(local_energy(psi, s), local_energy(psi, 0), 1e-10);
        length2 += (psi[s] - 1) * (psi[s] - 1) / SITES;
    }
    assert_near(found, length2, 1e-10);
    assert_true(x[CONSTANT] == 0 && x[DEAD] == 0);
}

/* With a complete basis, that is one step in imaginary time: Psi - (E_L - <E_L>) Psi. */
static void reconfiguration_follows_the_local_energy(void **state)
{
    (void)state;
    const mc_averages averages = averages_for(0);
    double x[COUNT], psi[SITES], length2;
    assert_ok(mc_reconfigure(&averages, 1e-10, 1e-20, &arena, x, &length2, &err));
    change(x, averages.means, psi);
    for (int s = 0; s < SITES; s++) assert_near(psi[s], 1 - averages.deviations[s], 1e-7);
    assert_near(length2, averages.variance, 1e-7);
    assert_true(x[CONSTANT] == 0 && x[DEAD] == 0);
}

static void a_long_step_is_shortened_and_keeps_its_direction(void **state)
{
    (void)state;
    const mc_averages averages = averages_for(0);
    const double length2 = 100.0 * 100 * (SITES - 1) / SITES / SITES;
    double x[COUNT] = {[2] = 100}, psi[SITES], mean = 0, square = 0;
    assert_true(mc_update_normalise(&spec, &averages, length2, x));
    change(x, NULL, psi);
    for (int s = 0; s < SITES; s++) {
        mean += psi[s] / SITES;
        square += psi[s] * psi[s] / SITES;
    }
    assert_true(psi[2] > psi[0]);
    assert_near(square / (mean * mean) - 1, -0.7 * log(spec.least_fraction) / 4, 1e-12);
}

typedef struct {
    double variance_share;
    int lies; /* how many steps are called worse than they are */
    int calls;
} judgement;

static mc_status compare(void *context, const double *step, mc_comparison *found, mc_error *e)
{
    (void)e;
    judgement *j = context;
    const double share = j->variance_share;
    const double rise = exact_cost(step, share) - exact_cost((double[COUNT]){0}, share);
    *found = (mc_comparison){j->calls++ < j->lies ? 1 : rise, .fraction = 1, .variance_ratio = 1};
    return MC_OK;
}

static mc_update search(mc_update_method method, judgement *j, double step[COUNT])
{
    mc_optimiser_spec own = spec;
    own.method = method;
    const mc_samples samples = samples_for(j->variance_share);
    mc_update update;
    assert_ok(mc_update_find(&own, &samples, 1, (mc_judge){compare, j}, step, &update, &err));
    return update;
}

static void every_method_lowers_every_cost(void **state)
{
    (void)state;
    for (int method = 0; method <= MC_UPDATE_RECONFIGURATION; method++)
        for (int halves = 0; halves <= 2; halves++) {
            judgement j = {.variance_share = halves / 2.0};
            double step[COUNT];
            assert_true(search(method, &j, step).accepted);
            assert_true(exact_cost(step, j.variance_share) <
                        exact_cost((double[COUNT]){0}, j.variance_share) - 0.01);
            assert_int_equal(j.calls, method == MC_UPDATE_ONE_SHIFT ? 1 : 3);
        }
}

static void a_step_spares_what_the_probes_feel(void **state)
{
    (void)state;
    for (int method = MC_UPDATE_ADAPTIVE; method <= MC_UPDATE_RECONFIGURATION; method++) {
        mc_optimiser_spec own = spec;
        own.method = method;
        double overlap[COUNT * COUNT] = {0}, steps[2][COUNT];
        mc_samples samples = samples_for(0);
        samples.probe_overlap = overlap;
        mc_update update;
        for (int k = 0; k < 2; k++) {
            overlap[method == MC_UPDATE_ADAPTIVE ? 2 * COUNT + 2 : 2] = 1e6 * k;
            const mc_judge judge = {compare, &(judgement){0}};
            assert_ok(mc_update_find(&own, &samples, 1, judge, steps[k], &update, &err));
            assert_true(update.accepted);
        }
        assert_true(fabs(steps[1][2]) < 1e-3 * fabs(steps[0][2]));
    }
}

static void a_bad_step_is_damped_and_then_rejected(void **state)
{
    (void)state;
    double step[COUNT];
    mc_update update = search(MC_UPDATE_ONE_SHIFT, &(judgement){.lies = 2}, step);
    assert_true(update.accepted);
    assert_near(update.damping, 16, 0);
    update = search(MC_UPDATE_ONE_SHIFT, &(judgement){.lies = 100}, step);
    assert_false(update.accepted);
    assert_true(update.next_damping > 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_column_is_half_the_gradient_of_the_cost),
        cmocka_unit_test(a_complete_basis_gives_the_ground_state_at_once),
        cmocka_unit_test(reconfiguration_follows_the_local_energy),
        cmocka_unit_test(a_long_step_is_shortened_and_keeps_its_direction),
        cmocka_unit_test(every_method_lowers_every_cost),
        cmocka_unit_test(a_step_spares_what_the_probes_feel),
        cmocka_unit_test(a_bad_step_is_damped_and_then_rejected),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
