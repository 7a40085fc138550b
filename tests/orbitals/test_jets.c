/* The jets of every family: values against the reference, and each derivative against central
 * differences of the one below it. */
#include "orbitals/jets.h"
#include "support/crowd_fixture.h"
#include "support/reference_orbitals.h"
#include "support/testing.h"

enum { MOST_REALS = 64 };

static void evaluate(const mc_jet_tables *t, const double r[3], double row[][MC_JET_MOST])
{
    for (int first = 0; first < mc_jet_columns(t); first += MC_JET_GROUP) {
        double out[MC_JET_GROUP][MC_JET_MOST];
        mc_orbital_jets(t, 3, r, first, out);
        for (int w = 0; w < MC_JET_GROUP; w++)
            if (mc_jet_entry(t, first + w) >= 0)
                memcpy(row[mc_jet_entry(t, first + w)], out[w], sizeof out[w]);
    }
}

static void check_point(const mc_jet_tables *t, const double r[3])
{
    const double h = 1e-6;
    double row[MOST_REALS][MC_JET_MOST] = {{0}}, sides[2][MOST_REALS][MC_JET_MOST] = {{{0}}};
    double values[MOST_REALS][2];
    evaluate(t, r, row);
    reference_orbitals(&t->set, t->parts == 2, r, values);
    for (int e = 0; e < t->reals; e++)
        assert_near(row[e][0], values[e / t->parts][e % t->parts], 1e-10);
    for (int axis = 0; axis < 3; axis++) {
        for (int side = 0; side < 2; side++) {
            double beside[3] = {r[0], r[1], r[2]};
            beside[axis] += side ? h : -h;
            evaluate(t, beside, sides[side]);
        }
        for (int k = 0; k < 27 * t->reals; k++) {
            const int e = k / 27, p = k % 3, q = k / 3 % 3, s = k / 9 % 3;
            if (p + q + s > 2) continue;
            const int below = mc_jet_place(p, q, s);
            const double found =
                row[e][mc_jet_place(p + (axis == 0), q + (axis == 1), s + (axis == 2))];
            assert_near(found, (sides[1][e][below] - sides[0][e][below]) / (2 * h),
                        1e-6 * (1 + fabs(found)));
        }
    }
}

static void check_recipes(const sample_recipe *recipe)
{
    for (; recipe->name; recipe++) {
        if (!has_determinants(recipe) || recipe->spinors) continue;
        sample s;
        sample_create(recipe, &s);
        const mc_orbitals *set = s.setup.model.wavefunction.orbitals[recipe->up == 0];
        mc_jet_tables t = mc_jet_tables_of(set, set->count, 1 + recipe->is_complex);
        double *coefficients = sample_allocate(&s, mc_jet_coefficient_count(&t), sizeof(double));
        for (size_t k = 0; k < mc_jet_coefficient_count(&t); k++)
            coefficients[k] = mc_jet_coefficient(&t, k);
        t.coefficients = coefficients;
        const double *positions = sample_positions(&s, 3);
        for (size_t i = 0; i < 3 * (size_t)(recipe->up + recipe->down); i++)
            check_point(&t, positions + 3 * i);
        sample_release(&s);
    }
}

static void jets_match_differences(void **state)
{
    (void)state;
    check_recipes(small_recipes);
    check_recipes(rich_recipes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(jets_match_differences)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
