#include "base/log.h"
#include "support/sample.h"
#include "support/testing.h"

/* Each test starts from uu and ud B-splines, then one-body ones for A and B, in an fcc cell. */
static int describe(void **state)
{
    static sample s;
    const sample_recipe recipe = {
        .cell = FCC_CELL, .ions = 4, .up = 2, .down = 2, .jastrow = SPLINE_JASTROW};
    sample_describe(&recipe, &s);
    mc_forget_warnings();
    *state = &s;
    return 0;
}

static mc_correlation_spec *pair_spec(sample *s, int term, int pair)
{
    return &s->spec.wavefunction.jastrows[term].correlations[pair];
}

static const mc_functor *functor(const sample *s, int term, int partner, int spin)
{
    return &s->setup.model.wavefunction.jastrows[term].functors[partner][spin];
}

static mc_pair_value evaluate(const mc_functor *u, double r)
{
    if (u->form == MC_FUNCTOR_PADE) return mc_pade(u->a, u->b, u->c, r);
    const double scale = u->spline.scale;
    double t = 0;
    const size_t row = mc_radial_locate(r, scale, u->spline.intervals, &t);
    const double *c = u->spline.coefficients + 4 * row;
    return (mc_pair_value){mc_cubic(c, t), mc_cubic_slope(c, t) * scale,
                           mc_cubic_curvature(c, t) * scale * scale};
}

/* The cardinal cubic B-spline, from its truncated powers. */
static double bell(double x)
{
    return (pow(fmax(2 - fabs(x), 0), 3) - 4 * pow(fmax(1 - fabs(x), 0), 3)) / 6;
}

static void a_spline_is_the_sum_of_its_b_splines(void **state)
{
    mc_error err;
    sample *s = *state;
    mc_correlation_spec *ud = pair_spec(s, 0, 1);
    ud->cutoff = (mc_optional){true, 1.9};
    assert_ok(sample_prepare(s, &err));
    const double h = 1.9 / (ud->size + 1), *p = ud->coefficients;
    for (int step = 0; step < 250; step++) {
        const double r = 0.01 * step;
        double expected = (p[1] + h) * bell(r / h + 1);
        for (int k = 0; k < ud->size; k++) expected += p[k] * bell(r / h - k);
        assert_near(evaluate(functor(s, 0, 0, 1), r).value, expected, 1e-14);
    }
    assert_near(evaluate(functor(s, 0, 0, 1), 1.9 - 1e-12).curvature, 0, 1e-10);
}

static void assert_derivatives(const mc_functor *u)
{
    const double h = 1e-6;
    for (int step = 0; step < 30; step++) {
        const double r = 0.013 + 0.1 * step;
        const mc_pair_value up = evaluate(u, r + h), down = evaluate(u, r - h);
        assert_near(evaluate(u, r).slope, (up.value - down.value) / (2 * h), 1e-8);
        assert_near(evaluate(u, r).curvature, (up.slope - down.slope) / (2 * h), 1e-8);
    }
}

static void derivatives_and_cusps_are_right_in_every_form(void **state)
{
    mc_error err;
    sample *s = *state;
    mc_jastrow_spec *terms = s->spec.wavefunction.jastrows;
    pair_spec(s, 1, 1)->cusp.given = false;
    for (int form = 0; form < 2; form++) {
        terms[0].function = terms[1].function = form ? MC_JASTROW_PADE : MC_JASTROW_BSPLINE;
        assert_ok(sample_prepare(s, &err));
        assert_near(evaluate(functor(s, 0, 0, 0), 0).slope, -0.25, 1e-14);
        assert_near(evaluate(functor(s, 0, 1, 0), 0).slope, -0.5, 1e-14);
        assert_near(evaluate(functor(s, 1, 0, 1), 0).slope, 0.7, 1e-14);
        assert_near(evaluate(functor(s, 1, 1, 0), 0).slope, 0, 1e-14);
        assert_derivatives(functor(s, 0, 0, 1));
    }
    assert_non_null(strstr(mc_warnings(), "Pade function has no cutoff"));
    assert_derivatives(&(mc_functor){.form = MC_FUNCTOR_PADE, .a = 0.4, .b = 1.3, .c = -0.6});
}

static void pairs_without_a_function_borrow_only_the_first_groups(void **state)
{
    mc_error err;
    sample *s = *state;
    mc_jastrow_spec *term = &s->spec.wavefunction.jastrows[0];
    assert_ok(sample_prepare(s, &err));
    assert_ptr_equal(functor(s, 0, 1, 1)->spline.coefficients,
                     functor(s, 0, 0, 0)->spline.coefficients);
    assert_int_equal(functor(s, 1, 2, 0)->form, MC_FUNCTOR_NONE);

    term->correlation_count = 1; /* uu alone serves ud too, with its own cusp */
    assert_ok(sample_prepare(s, &err));
    assert_near(evaluate(functor(s, 0, 0, 1), 0).slope, -0.25, 1e-14);
    assert_string_equal(mc_warnings(), "");

    term->correlations++; /* ud alone */
    assert_ok(sample_prepare(s, &err));
    assert_int_equal(functor(s, 0, 0, 0)->form, MC_FUNCTOR_NONE);
    assert_non_null(strstr(mc_warnings(), "no function for d-d pairs"));
}

static void a_spin_dependent_term_copies_nothing(void **state)
{
    mc_error err;
    sample *s = *state;
    s->spec.wavefunction.jastrows[1].spin_dependent = true;
    assert_refused(sample_prepare(s, &err), "speciesB is missing");
    pair_spec(s, 1, 0)->species_b = "u";
    pair_spec(s, 1, 1)->species_b = "d";
    assert_ok(sample_prepare(s, &err));
    for (int k = 0; k < 4; k++)
        assert_int_equal(functor(s, 1, k / 2, k % 2)->form,
                         k / 2 == k % 2 ? MC_FUNCTOR_SPLINE : MC_FUNCTOR_NONE);
}

static void the_cutoff_is_bounded_by_the_wigner_seitz_radius(void **state)
{
    mc_error err;
    sample *s = *state;
    const double radius = 3.1 / sqrt(2);
    pair_spec(s, 0, 1)->cutoff = (mc_optional){true, radius + 9e-5};
    assert_ok(sample_prepare(s, &err));
    assert_near(functor(s, 0, 0, 0)->spline.cutoff, radius, 1e-14);
    assert_near(functor(s, 0, 0, 1)->spline.cutoff, radius, 1e-14);
    assert_int_equal(functor(s, 0, 0, 0)->search, MC_IMAGE_FLIP);
    assert_int_equal(functor(s, 1, 1, 0)->search, MC_IMAGE_ROUND);

    pair_spec(s, 0, 1)->cutoff.value = radius + 2e-4;
    assert_refused(sample_prepare(s, &err), "Wigner-Seitz radius");
    pair_spec(s, 0, 1)->cutoff.value = 0;
    assert_refused(sample_prepare(s, &err), "rcut is 0");
    s->spec.system.cell.boundary = MC_OPEN;
    assert_refused(sample_prepare(s, &err), "rcut is missing");
}

static void no_coefficients_are_zeros_but_too_few_are_refused(void **state)
{
    mc_error err;
    sample *s = *state;
    mc_correlation_spec *uu = pair_spec(s, 0, 0);
    uu->coefficients_origin = (mc_origin){"sample.xml", 31};
    uu->coefficient_count--;
    assert_refused(sample_prepare(s, &err), "sample.xml:31: there are 6 coefficients; expected 7");
    uu->coefficient_count = 0;
    assert_ok(sample_prepare(s, &err));
    const mc_functor *u = functor(s, 0, 0, 0);
    assert_near(evaluate(u, 0).value, 0.25 / u->spline.scale / 3, 1e-15);
    uu->size = 1;
    assert_refused(sample_prepare(s, &err), "size is 1");
}

static void unknown_species_and_faulty_pade_functions_are_refused(void **state)
{
    mc_error err;
    sample *s = *state;
    mc_jastrow_spec *terms = s->spec.wavefunction.jastrows;
    pair_spec(s, 1, 0)->species_a = "Ax";
    assert_refused(sample_prepare(s, &err), "\"Ax\" is not an ion species; expected A or B or C");
    pair_spec(s, 1, 0)->species_a = "A";
    terms[1].function = MC_JASTROW_PADE2;
    assert_refused(sample_prepare(s, &err), "expected A, B and C");
    pair_spec(s, 0, 1)->species_b = "down";
    assert_refused(sample_prepare(s, &err),
                   "\"down\" is not a group of electrons; expected u or d");
    pair_spec(s, 0, 1)->species_b = "d";
    terms[0].function = MC_JASTROW_PADE;
    pair_spec(s, 0, 0)->b = (mc_optional){true, -2};
    assert_refused(sample_prepare(s, &err), "pole at 0.5 bohr");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_spline_is_the_sum_of_its_b_splines, describe,
                                        sample_teardown),
        cmocka_unit_test_setup_teardown(derivatives_and_cusps_are_right_in_every_form, describe,
                                        sample_teardown),
        cmocka_unit_test_setup_teardown(pairs_without_a_function_borrow_only_the_first_groups,
                                        describe, sample_teardown),
        cmocka_unit_test_setup_teardown(a_spin_dependent_term_copies_nothing, describe,
                                        sample_teardown),
        cmocka_unit_test_setup_teardown(the_cutoff_is_bounded_by_the_wigner_seitz_radius, describe,
                                        sample_teardown),
        cmocka_unit_test_setup_teardown(no_coefficients_are_zeros_but_too_few_are_refused, describe,
                                        sample_teardown),
        cmocka_unit_test_setup_teardown(unknown_species_and_faulty_pade_functions_are_refused,
                                        describe, sample_teardown)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
