/* Derivatives by the angles of rotated orbitals, on any back end, against finite differences of the
 * CPU's energies in double; and the matrix-free products of the samples. */
#include "cpu/backend.h"
#include "orbitals/rotation_setup.h"
#include "support/crowd_fixture.h"
#include "support/testing.h"
#include "wavefunction/rotation_angles.h"
#include "wavefunction/stored_rotation.h"

enum { WALKERS = 3, SPARE = 5, MOST_DIFFERENCES = 12 };

typedef struct {
    mc_rotation_spec spec;
    mc_parameters parameters;
    mc_selection selection;
    int count;
    test_crowd crowd;
    double *z; /* [WALKERS][2 count] */
} variation;

static double *noise(sample *s, int series, int count, double size)
{
    double *numbers = sample_allocate(s, count, sizeof *numbers);
    for (int k = 0; k < count; k++) numbers[k] = size * sample_noise(series, k);
    return numbers;
}

static void add_rotations(sample *s, variation *v)
{
    mc_error err;
    mc_wavefunction *psi = &s->setup.model.wavefunction;
    const bool shared = psi->orbitals[0] == psi->orbitals[1];
    for (int spin = 0; spin < MC_SPINS; spin++) {
        if (!psi->orbitals[spin]) continue;
        const int count = psi->orbitals[spin]->count;
        psi->rotations[spin] =
            spin > 0 && shared ? psi->rotations[0] : sample_allocate(s, 1, sizeof(mc_rotation));
        if (spin == 0 || !shared)
            assert_ok(mc_rotation_create(&v->spec, sample_orbital_set(s, count + SPARE, spin),
                                         count, psi->is_complex, &s->arena, psi->rotations[spin],
                                         &err));
        psi->orbitals[spin] = &psi->rotations[spin]->set;
    }
    v->parameters = s->setup.parameters;
    assert_ok(
        mc_parameters_add_rotations(psi, &s->setup.model.system, &s->arena, &v->parameters, &err));
}

static void turn(variation *v, const double *from, const double *angles, test_crowd *crowd)
{
    mc_error err;
    double *values = v->parameters.values;
    memmove(values, from, v->parameters.size * sizeof *values);
    mc_selection_turn(&v->parameters, &v->selection, angles, values);
    mc_parameters_set(&v->parameters, values);
    assert_ok(crowd->ops->reload_parameters(crowd->tables, crowd->crowds, &err));
    crowd_recompute(crowd);
}

/* The back end opens before the orbitals are turned, and then takes one sample of each walker. */
static mc_step_rule open_variation(sample *s, bool mixed, variation *v)
{
    mc_error err;
    *v = (variation){.spec = {.wanted = true, .marked = true, .name = "set"}};
    add_rotations(s, v);
    const mc_origin at = {0};
    static int leading[] = {0, 1}; /* of the Jastrow factor, whose columns come first */
    v->selection = (mc_selection){.count = v->parameters.count > 1 ? 2 : 0,
                                  .indices = leading,
                                  .rotates = {true, v->parameters.rotation_count > 1}};
    assert_ok(mc_selection_make_blocks(&v->parameters, &s->arena, &v->selection, &err));
    assert_ok(mc_selection_add_angles(&v->parameters, true, at, &s->arena, &v->selection, &err));
    v->count = mc_parameter_count(&v->selection.derivatives);
    crowd_open(s,
               (crowd_setting){.mixed = mixed,
                               .walkers = WALKERS,
                               .crowds = 2,
                               .derivatives = &v->selection.derivatives,
                               .sample_capacity = WALKERS},
               &v->crowd);
    mc_step_rule rule = vmc_rule();
    rule.timestep = 0.05;
    rule.differentiate = true;
    for (int turns = 0; turns < 2; turns++) {
        turn(v, v->parameters.values, noise(s, 1 + turns, v->count, 0.2), &v->crowd);
        v->crowd.ops->clear_samples(v->crowd.crowds);
        crowd_step(&v->crowd, &rule);
    }
    v->z = sample_allocate(s, (size_t)WALKERS * 2 * v->count, sizeof *v->z);
    for (int w = 0; w < WALKERS; w++) {
        double unit[WALKERS] = {0};
        unit[w] = 1;
        assert_ok(v->crowd.ops->samples_transposed_times(v->crowd.crowds, 2 * v->count, unit,
                                                         v->z + (size_t)w * 2 * v->count, &err));
    }
    rule.first_sweep -= rule.sweeps;
    rule.sweeps = 0;
    rule.differentiate = false;
    return rule;
}

/* Each walker's slopes of ln|Psi| and of the local energy, along a direction among the angles. */
static void difference(sample *s, variation *v, test_crowd *exact, mc_step_rule rule,
                       const double *direction, double slopes[WALKERS][2])
{
    mc_error err;
    const double h = 2e-7;
    const int angles = v->selection.derivatives.rotation_count;
    double *from = sample_allocate(s, v->parameters.size, sizeof *from),
           *step = noise(s, 0, angles, 0);
    memcpy(from, v->parameters.values, v->parameters.size * sizeof *from);
    memset(slopes, 0, WALKERS * sizeof *slopes);
    for (int sign = -1; sign <= 1; sign += 2) {
        mc_logarithm logs[WALKERS];
        for (int k = 0; k < angles; k++) step[k] = sign * h * direction[k];
        turn(v, from, step, exact);
        assert_ok(exact->ops->read_determinants(exact->crowds, WALKERS, logs, &err));
        crowd_step(exact, &rule);
        for (int w = 0; w < WALKERS; w++) {
            const double *energy = exact->results[w].energy;
            slopes[w][0] += sign * (exact->results[w].log_amplitude + logs[w].modulus) / (2 * h);
            slopes[w][1] +=
                sign * (energy[MC_KINETIC] + energy[MC_NONLOCAL_ECP] + energy[MC_L2]) / (2 * h);
        }
    }
    mc_parameters_set(&v->parameters, from);
}

/* Some angles alone, and then all at once. */
static void angles_match_differences(sample *s, bool mixed)
{
    variation v;
    test_crowd exact;
    const mc_step_rule rule = open_variation(s, mixed, &v);
    crowd_open(s, (crowd_setting){.backend = &mc_cpu_backend, .walkers = WALKERS}, &exact);
    memcpy(exact.positions, v.crowd.positions, WALKERS * exact.coordinates * sizeof(double));
    crowd_load(&exact);
    const int first = v.selection.count, angles = v.count - first;
    for (int turn = 0; turn <= MOST_DIFFERENCES; turn++) {
        double *direction = noise(s, 3, angles, turn == MOST_DIFFERENCES), slopes[WALKERS][2];
        if (turn < MOST_DIFFERENCES) direction[turn * angles / MOST_DIFFERENCES] = 1;
        difference(s, &v, &exact, rule, direction, slopes);
        for (int w = 0; w < WALKERS; w++) {
            double found[2] = {0}, sizes[2] = {1, 1};
            for (int k = 0; k < 2 * angles; k++) {
                const double term = v.z[(2 * w + k / angles) * v.count + first + k % angles] *
                                    direction[k % angles];
                found[k / angles] += term;
                sizes[k / angles] += fabs(term);
            }
            sizes[1] += sizes[0] * fabs(exact.results[w].energy[MC_KINETIC]);
            for (int part = 0; part < 2; part++)
                assert_near(found[part], slopes[w][part], (mixed ? 2e-3 : 2e-6) * sizes[part]);
        }
    }
    crowd_close(&exact);
    crowd_close(&v.crowd);
}

/* A float table cannot be differenced, but must hold the same orbitals. */
static void turned_orbitals_give_the_plain_energies(sample *s, bool mixed)
{
    variation v;
    open_variation(s, mixed, &v);
    crowd_assert_energies(&v.crowd);
    crowd_close(&v.crowd);
}

static void stored_rotations_come_back(sample *s, bool mixed)
{
    mc_error err;
    variation v;
    open_variation(s, mixed, &v);
    mc_rotation *rotation = v.parameters.rotations[0];
    const int size = rotation->width * rotation->width;
    assert_ok(mc_rotations_store(&v.parameters, &s->arena, &err));
    v.spec.stored = &rotation->stored;
    mc_rotation_set(rotation, noise(s, 0, size, 0));
    assert_ok(mc_rotations_load(v.parameters.wavefunction, v.parameters.system, &err));
    for (int k = 0; k < size; k++)
        assert_near(rotation->matrix[k], v.parameters.values[v.parameters.count + k], 1e-12);
    for (int k = 0; k < MC_SKETCH_SIZE; k++) rotation->stored.sketch[k] *= -1;
    assert_refused(mc_rotations_load(v.parameters.wavefunction, v.parameters.system, &err),
                   "other orbitals");
    crowd_close(&v.crowd);
}

static void products_match_the_formed_matrix(sample *s, bool mixed)
{
    mc_error err;
    variation v;
    open_variation(s, mixed, &v);
    const mc_crowd_ops *ops = v.crowd.ops;
    const int count = v.count, first = v.selection.count;
    const double *centre = noise(s, 2, count, 1), *energies = noise(s, 3, WALKERS, 1),
                 *weights = noise(s, 4, WALKERS, 1), *vector = noise(s, 5, count, 1);
    double *whole = noise(s, 6, 4 * count * count, 1), *part = noise(s, 6, 4 * first * first, 1);
    double *products = noise(s, 7, 3 * count, 1), *diagonals = noise(s, 8, 3 * count, 1),
           squares[WALKERS];
    assert_ok(ops->sample_moments(v.crowd.crowds, first, centre, energies, weights, part, &err));
    assert_ok(ops->sample_moments(v.crowd.crowds, count, centre, energies, weights, whole, &err));
    for (int k = 0; k < 4 * first * first; k++) {
        const int i = k / (2 * first), j = k % (2 * first);
        const double expected =
            whole[(i / first * count + i % first) * 2 * count + j / first * count + j % first];
        assert_near(part[k], expected, 1e-10 * (1 + fabs(expected)));
    }
    assert_ok(ops->sample_moments_times(v.crowd.crowds, centre, energies, weights, 3, NULL,
                                        diagonals, &err));
    for (int blocks = 2; blocks <= 3; blocks++) {
        assert_ok(ops->sample_moments_times(v.crowd.crowds, centre, energies, weights, blocks,
                                            vector, products, &err));
        for (int k = 0; k < blocks * count; k++) {
            const int block = k / count, p = k % count;
            const double *row = whole + (ptrdiff_t)((block == 2) * count + p) * 2 * count +
                                (ptrdiff_t)(block > 0) * count;
            double sum = 0, size = 1;
            for (int q = 0; q < count; q++) {
                sum += row[q] * vector[q];
                size += fabs(row[q]);
            }
            assert_near(products[k], sum, 1e-10 * size);
            assert_near(diagonals[k], row[p], 1e-10 * size);
        }
    }
    assert_ok(ops->sample_squares(v.crowd.crowds, first, squares, &err));
    for (int w = 0; w < WALKERS; w++) {
        double sum = 0;
        for (int p = first; p < count; p++) sum += pow(v.z[2 * w * count + p], 2);
        assert_near(squares[w], sum, 1e-12 * sum);
    }
    crowd_close(&v.crowd);
}

static bool has_double_tables(const sample_recipe *recipe)
{
    return !recipe->single_table;
}

static bool has_float_tables(const sample_recipe *recipe)
{
    return recipe->single_table;
}

static bool has_one_set(const sample_recipe *recipe)
{
    return !recipe->two_sets;
}

static bool is_cheap(const sample_recipe *recipe)
{
    return recipe->jastrow == PADE_JASTROW;
}

// clang-format off
static const sample_recipe recipes[] = {
    {"gaussians", OPEN_CELL, .ions = 3, .up = 3, .down = 2, .orbitals = GAUSSIANS,
     .jastrow = SPLINE_JASTROW, .quadrature_rule = 4, .three_body = true, .masses = true},
    {"high-l", OPEN_CELL, .ions = 2, .up = 0, .down = 2, .orbitals = HIGH_GAUSSIANS,
     .quadrature_rule = 2, .l2 = true},
    {"cusps", OPEN_CELL, .ions = 2, .up = 2, .down = 1, .orbitals = SLATERS, .two_sets = true,
     .jastrow = PADE_JASTROW, .cusps = true},
    {"expansion", OPEN_CELL, .ions = 2, .up = 3, .down = 2, .orbitals = GAUSSIANS,
     .jastrow = SPLINE_JASTROW, .quadrature_rule = 2, .cusps = true, .terms = 10, .dla = true},
    {"expansion-high", BOX_CELL, .up = 1, .down = 6, .orbitals = PERIODIC_SPLINES,
     .minimum_image = true, .terms = 16},
    {"expansion-complex", BOX_CELL, .ions = 2, .up = 2, .down = 3, .orbitals = BLOCH_SPLINES,
     .is_complex = true, .two_sets = true, .jastrow = SPLINE_JASTROW, .quadrature_rule = 2,
     .minimum_image = true, .terms = 8},
    {"splines", BOX_CELL, .ions = 2, .up = 3, .down = 3, .orbitals = ANTIPERIODIC_SPLINES,
     .jastrow = SPLINE_JASTROW, .quadrature_rule = 2, .minimum_image = true},
    {"hybrid-paired", FCC_CELL, 1.3, .ions = 2, .up = 7, .down = 3, .orbitals = BLOCH_SPLINES,
     .hybrid = true, .quadrature_rule = 2, .minimum_image = true},
    {"splines-complex", BOX_CELL, .ions = 2, .up = 2, .down = 2, .orbitals = BLOCH_SPLINES,
     .is_complex = true, .jastrow = SPLINE_JASTROW, .quadrature_rule = 2, .minimum_image = true},
    {"splines-float", BOX_CELL, .ions = 2, .up = 2, .down = 2, .orbitals = PERIODIC_SPLINES,
     .single_table = true, .minimum_image = true},
    {"periodic-gaussians", BOX_CELL, 1.3, .ions = 2, .up = 2, .down = 1,
     .orbitals = ANTIPERIODIC_GAUSSIANS, .quadrature_rule = 2, .minimum_image = true, .cusps = true},
    {"periodic-gaussians-complex", BOX_CELL, 1.3, .ions = 2, .up = 2, .down = 1,
     .orbitals = GAUSSIANS, .is_complex = true, .minimum_image = true},
    {0}};
// clang-format on

int main(void)
{
    const crowd_check checks[] = {
        CROWD_CHECK(angles_match_differences, has_double_tables),
        CROWD_CHECK(turned_orbitals_give_the_plain_energies, has_float_tables),
        CROWD_CHECK(stored_rotations_come_back, has_one_set),
        CROWD_CHECK(products_match_the_formed_matrix, is_cheap),
        {0}};
    return run_crowd_checks(checks, recipes);
}
