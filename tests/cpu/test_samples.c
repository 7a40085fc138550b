/* A sample matrix of several blocks each way, against plain sums, on one thread and on three. */
#include "cpu/samples.h"
#include "support/sample.h"
#include "support/testing.h"

enum { ROWS = 300, PARAMETERS = 70, COLUMNS = 2 * PARAMETERS, USED = COLUMNS - 3 };

static const double TOLERANCE = 1e-12; /* ROWS terms of order 1 */

typedef struct {
    double by_row[ROWS], by_column[USED], moments[COLUMNS][COLUMNS];
} products;

static double z[ROWS][COLUMNS], v[ROWS], energies[ROWS], weights[ROWS];

static void multiply(int threads, products *out)
{
    mc_error err;
    mc_arena arena = {0};
    mc_sample_matrix samples;
    assert_ok(mc_sample_matrix_create(&samples, ROWS + 1, PARAMETERS, threads, &arena, &err));
    memcpy(samples.z, z, sizeof z);
    samples.rows = ROWS;
    mc_sample_matrix_moments(&samples, PARAMETERS, (mc_centring){v, energies, weights},
                             (double *)out->moments);
    mc_sample_matrix_times(&samples, false, USED, v, out->by_row);
    mc_sample_matrix_times(&samples, true, USED, v, out->by_column);
    mc_arena_release(&arena);
}

static double x(int row, int column)
{
    const double o = z[row][column % PARAMETERS] - v[column % PARAMETERS];
    return weights[row] * (column < PARAMETERS ? o : z[row][column] + energies[row] * o);
}

static void blocks_cover_the_matrix_whatever_the_threads(void **state)
{
    (void)state;
    for (int row = 0; row < ROWS; row++) {
        v[row] = sample_noise(0, row);
        energies[row] = sample_noise(1, row);
        weights[row] = sample_noise(2, row);
        for (int p = 0; p < COLUMNS; p++) z[row][p] = sample_noise(3 + row, p);
    }
    static products one, three, plain;
    multiply(1, &one);
    multiply(3, &three);
    assert_memory_equal(&one, &three, sizeof one);
    for (int row = 0; row < ROWS; row++)
        for (int p = 0; p < USED; p++) {
            plain.by_row[row] += z[row][p] * v[p];
            plain.by_column[p] += z[row][p] * v[row];
        }
    for (int row = 0; row < ROWS; row++) assert_near(one.by_row[row], plain.by_row[row], TOLERANCE);
    for (int p = 0; p < USED; p++) assert_near(one.by_column[p], plain.by_column[p], TOLERANCE);
    for (int p = 0; p < COLUMNS; p++)
        for (int q = 0; q < COLUMNS; q++) {
            for (int row = 0; row < ROWS; row++) plain.moments[p][q] += x(row, p) * x(row, q);
            assert_near(one.moments[p][q], plain.moments[p][q], TOLERANCE);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_cover_the_matrix_whatever_the_threads)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
