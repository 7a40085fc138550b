/* The space warp of correlated sampling, and the derivatives that the energies give. */
#include "support/testing.h"
#include "system/distance.h"
#include "walkers/space_warp.h"

static double POSITIONS[2][3] = {{0.3, -0.2, 9.1}, {2.7, 2.4, 2.9}};
static double SHIFTS[2][3] = {{0.1, 0, -0.05}, {-0.12, 0.2, 0.03}};

static mc_distortions crystal(void)
{
    static double masses[2] = {7, 1};
    const mc_cell_spec spec = {.boundary = MC_PERIODIC,
                               .lattice = {{0, 5, 5}, {5, 0, 5}, {10, 5, 5.4}}};
    mc_distortions set = {.cells = 2, .atoms = 2, .positions = POSITIONS, .masses = masses};
    mc_error err;
    assert_ok(mc_cell_build(&spec, &set.cell, &err));
    return set;
}

static double map(const mc_space_warp *warp, const double r[3], double to[3])
{
    return mc_space_warp_apply(warp, 1, (const double(*)[3])r, (double(*)[3])to);
}

static double volume_of(double m[3][3])
{
    double sum = 0;
    for (int a = 0; a < 3; a++)
        sum += m[0][a] *
               (m[1][(a + 1) % 3] * m[2][(a + 2) % 3] - m[1][(a + 2) % 3] * m[2][(a + 1) % 3]);
    return sum;
}

static void the_map_has_its_jacobian_and_its_inverse(void **state)
{
    (void)state;
    const mc_distortions set = crystal();
    const mc_distortion distortion = {.strain = {{0.02, 0.01, 0}, {0, -0.03, 0}, {0.01, 0, 0.04}},
                                      .shifts = SHIFTS};
    mc_arena arena = {0};
    mc_space_warp warp;
    mc_error err;
    assert_ok(mc_space_warp_build(&set, &distortion, &arena, &warp, &err));
    for (int k = 1; k <= 50; k++) {
        const double r[3] = {20 * sin(k), 20 * sin(2.3 * k), 20 * cos(3.7 * k)}, h = 1e-7;
        double to[3], back[3], slopes[3][3];
        const double logarithm = map(&warp, r, to);
        mc_space_warp_undo(&warp, 1, (const double(*)[3])to, &back);
        for (int x = 0; x < 3; x++) {
            double moved[3] = {r[0], r[1], r[2]};
            moved[x] += h;
            map(&warp, moved, slopes[x]);
            for (int y = 0; y < 3; y++) slopes[x][y] = (slopes[x][y] - to[y]) / h;
            assert_near(back[x], r[x], 1e-10);
        }
        assert_near(logarithm, log(volume_of(slopes) / volume_of(warp.deformation)), 1e-6);
    }
    for (int i = 0; i < 2; i++) {
        double image[3], to[3], expected[3];
        for (int x = 0; x < 3; x++) {
            image[x] = POSITIONS[i][x] - 3 * set.cell.lattice[2][x];
            expected[x] = image[x] + SHIFTS[i][x];
        }
        map(&warp, image, to);
        for (int x = 0; x < 3; x++)
            assert_near(to[x], mc_times_column(expected, (const double(*)[3])warp.deformation, x),
                        2e-3);
    }
    mc_arena_release(&arena);
}

/* With more points than one batch, and shifts near the largest that are allowed. */
static void a_steep_map_is_undone(void **state)
{
    (void)state;
    enum { COUNT = 1000 };
    static double shifts[2][3] = {{0.3, 0, -0.15}, {-0.36, 0.6, 0.09}};
    static double r[COUNT][3], to[COUNT][3], back[COUNT][3];
    const mc_distortions set = crystal();
    const mc_distortion distortion = {.strain = {{0.1}, {0, 0.1}, {0, 0, 0.1}}, .shifts = shifts};
    mc_arena arena = {0};
    mc_space_warp warp;
    mc_error err;
    assert_ok(mc_space_warp_build(&set, &distortion, &arena, &warp, &err));
    double logarithm = 0;
    for (int k = 0; k < COUNT; k++) {
        for (int x = 0; x < 3; x++) r[k][x] = 20 * sin((1 + 1.3 * x) * k);
        logarithm += map(&warp, r[k], to[k]);
    }
    assert_near(mc_space_warp_apply(&warp, COUNT, (const double(*)[3])r, to), logarithm, 1e-10);
    mc_space_warp_undo(&warp, COUNT, (const double(*)[3])to, back);
    for (int k = 0; k < COUNT; k++)
        for (int x = 0; x < 3; x++) assert_near(back[k][x], r[k][x], 1e-10);
    mc_arena_release(&arena);
}

/* At the largest strain too, and with wide voids between the atoms. */
static void a_strain_leaves_the_cores_rigid(void **state)
{
    (void)state;
    static double none[2][3];
    const mc_cell_spec sparse = {.boundary = MC_PERIODIC,
                                 .lattice = {{5, 0, 0}, {0, 6, 0}, {0, 0, 22}}};
    const mc_distortion distortion = {.strain = {{0.1, 0.03, 0}, {0, -0.08, 0}, {0, 0, 0.1}},
                                      .shifts = none};
    for (int is_sparse = 0; is_sparse < 2; is_sparse++) {
        mc_distortions set = crystal();
        mc_arena arena = {0};
        mc_space_warp warp;
        mc_error err;
        if (is_sparse) assert_ok(mc_cell_build(&sparse, &set.cell, &err));
        assert_ok(mc_space_warp_build(&set, &distortion, &arena, &warp, &err));
        for (int k = 1; k <= 20; k++) {
            const double d[3] = {0.15 * sin(k), 0.15 * sin(2.3 * k), 0.15 * cos(3.7 * k)};
            const double *atom = POSITIONS[k % 2],
                         r[3] = {atom[0] + d[0], atom[1] + d[1], atom[2] + d[2]};
            double to[3];
            map(&warp, r, to);
            for (int x = 0; x < 3; x++)
                assert_near(to[x] - mc_times_column(atom, (const double(*)[3])warp.deformation, x),
                            d[x], 1.5e-3); /* a tenth of the strain's */
        }
        mc_arena_release(&arena);
    }
}

static double combine(const mc_distortions *set, int index, const char *name,
                      const double *differences)
{
    double sum = 0;
    assert_string_equal(set->combinations[index].name, name);
    for (int k = 0; k < set->count; k++)
        sum += set->combinations[index].factors[k] * differences[k];
    return sum;
}

/* A cubic in the displacement, and the equation of state of Birch and Murnaghan about another
 * volume. */
static void lines_give_exact_derivatives(void **state)
{
    (void)state;
    static const double GPA = 29421.015697, STEPS[3] = {0.1, -0.05, 0.2},
                        DILATIONS[2] = {0.02, -0.01};
    mc_distortions set = crystal();
    double shifts[5][2][3] = {0}, differences[5];
    const double volume = set.cells * set.cell.volume, natural = 1.1 * volume, modulus = 0.003;
    for (int k = 0; k < 3; k++) {
        shifts[k][1][2] = STEPS[k];
        differences[k] = set.cells * STEPS[k] * (-0.03 + STEPS[k] * (0.1 + 0.7 * STEPS[k]));
    }
    const double x = pow(natural / volume, 2.0 / 3);
    for (int k = 3; k < 5; k++) {
        for (int a = 0; a < 3; a++) set.list[k].strain[a][a] = DILATIONS[k - 3];
        const double y = x / pow(1 + DILATIONS[k - 3], 2);
        differences[k] = 9 * natural * modulus / 8 * (pow(y - 1, 2) - pow(x - 1, 2));
    }
    for (set.count = 0; set.count < 5; set.count++) {
        set.list[set.count].shifts = shifts[set.count];
        set.list[set.count].file = "folder";
    }
    mc_error err;
    assert_ok(mc_distortions_combine(&set, &err));
    assert_int_equal(set.combination_count, 9);
    assert_near(combine(&set, 5, "Force_1", differences), 0.03, 1e-12);
    assert_near(combine(&set, 6, "ForceConstant_1", differences), 0.2, 1e-12);
    assert_near(set.combinations[6].mass, 7.0 / 8, 1e-12);
    assert_near(combine(&set, 7, "Pressure_4", differences),
                GPA * 1.5 * modulus * (pow(x, 3.5) - pow(x, 2.5)), 1e-9);
    assert_near(combine(&set, 8, "BulkModulus_4", differences),
                GPA * 0.5 * modulus * (7 * pow(x, 3.5) - 5 * pow(x, 2.5)), 1e-8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_map_has_its_jacobian_and_its_inverse),
                                       cmocka_unit_test(a_steep_map_is_undone),
                                       cmocka_unit_test(a_strain_leaves_the_cores_rigid),
                                       cmocka_unit_test(lines_give_exact_derivatives)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
