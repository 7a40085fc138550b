/* The parameters of a Pade factor and three CSFs. */
#include "base/log.h"
#include "support/sample_inputs.h"
#include "support/testing.h"

enum { PADE_B, FIRST, PAIR, LAST, COUNT };

static const mc_origin section = {"input.xml", 99};
static mc_input input;
static mc_model_setup setup;
static mc_arena arena;

static mc_status prepare(const char *text, mc_error *err)
{
    mc_arena_release(&arena);
    MC_TRY(read_input_text(text, &input, err));
    return mc_model_prepare(&input.model, &arena, &setup, err);
}

static mc_status prepare_edited(const char *old, const char *replacement, mc_error *err)
{
    return prepare(edited(molecule_with_csfs(), old, replacement), err);
}

static void setting_values_equals_reading_them(void **state)
{
    (void)state;
    mc_error err;
    double expected[4];
    assert_ok(prepare_edited("coeff='0.4'", "coeff='-0.25'", &err));
    memcpy(expected, setup.model.wavefunction.expansion->coefficients, sizeof expected);

    assert_ok(prepare(molecule_with_csfs(), &err));
    const mc_wavefunction *psi = &setup.model.wavefunction;
    mc_selection all;
    assert_int_equal(setup.parameters.count, COUNT);
    assert_string_equal(setup.parameters.list[LAST].name, "CSFcoeff_2");
    assert_ok(mc_parameters_select(&setup.parameters, NULL, 0, section, &arena, &all, &err));
    assert_memory_equal(all.indices, ((int[]){PADE_B, PAIR, LAST}), sizeof(int[3]));
    mc_parameters_set(&setup.parameters, (double[COUNT]){1.5, 0.9, -0.25, 0.1});
    assert_memory_equal(psi->expansion->coefficients, expected, sizeof expected);
    assert_near(psi->jastrows[0].functors[0][1].b, 1.5, 0);

    assert_int_equal(all.derivatives.block_count, 2);
    const mc_derivative_block *pade = all.derivatives.blocks, *d = pade + 1;
    assert_true(pade->owner == MC_JASTROW_OWNER && pade->first == 0 && pade->count == 1);
    assert_true(d->owner == MC_EXPANSION_OWNER && d->first == 1 && d->count == 2);
    assert_memory_equal(d->starts, ((int[]){0, 2, 3}), sizeof(int[3]));
    for (int e = 0; e < 3; e++)
        assert_near(d->rates[e].rate * (e < 2 ? -0.25 : 0.1), expected[d->rates[e].coefficient], 0);
    assert_false(mc_parameters_legal(&setup.parameters, (double[COUNT]){-1, 1, 0, 0}));
    assert_false(mc_parameters_legal(&setup.parameters, (double[COUNT]){1, 1, NAN, 0}));
}

static void a_subset_names_groups_that_are_optimised(void **state)
{
    (void)state;
    mc_error err;
    mc_selection some;
    const mc_parameters *parameters = &setup.parameters;
    assert_ok(prepare(molecule_with_csfs(), &err));
    assert_ok(mc_parameters_select(parameters, " CI\n", 0, section, &arena, &some, &err));
    assert_true(some.count == 2 && mc_linear_count(&some.derivatives) == 2);
    const int coefficients = some.count;
    assert_ok(
        mc_parameters_select(parameters, NULL, MC_VARY_DETERMINANTS, section, &arena, &some, &err));
    assert_int_equal(some.count, coefficients);
    assert_refused(
        mc_parameters_select(parameters, NULL, MC_VARY_BACKFLOW, section, &arena, &some, &err),
        "vary names backflow");
    assert_ok(mc_parameters_select(parameters, "b CI", 0, section, &arena, &some, &err));
    assert_int_equal(some.count, 3);
    assert_refused(mc_parameters_select(parameters, "b C", 0, section, &arena, &some, &err),
                   "input.xml:99: variational_subset names \"C\"");
    assert_ok(prepare_edited("optimize='yes'", "", &err));
    assert_refused(mc_parameters_select(parameters, "CI", 0, section, &arena, &some, &err),
                   "\"CI\"");
    assert_ok(prepare_edited("id='pair'", "id='b'", &err));
    assert_refused(mc_parameters_select(parameters, "", 0, section, &arena, &some, &err),
                   "an id of its own");
}

static void overrides_reach_only_optimised_parameters(void **state)
{
    (void)state;
    mc_error err;
    double values[] = {7, 0.3, 7, -2};
    const mc_named_values given = {section, "x.vp.h5", 4,
                                   (const char *[]){"first", "pair", "other", "b"}, values};
    assert_ok(prepare(molecule_with_csfs(), &err));
    assert_refused(mc_parameters_override(&setup.parameters, &given, &err), "pole");
    assert_near(setup.parameters.values[PAIR], 0.4, 0);
    values[3] = 2;
    assert_ok(mc_parameters_override(&setup.parameters, &given, &err));
    assert_memory_equal(setup.parameters.values, ((double[]){2, 0.9, 0.3, 0.1}),
                        sizeof(double[COUNT]));
    assert_non_null(strstr(mc_warnings(), "2 of the values in x.vp.h5"));
}

static void cutoffs_choose_the_coefficients(void **state)
{
    (void)state;
    const struct {
        const char *attributes;
        int kept;
        double second;
    } lists[] = {{"cutoff='0.05'", 2, 0.1},
                 {"cutoff='0.2' sortby='coeff'", 2, 0.4},
                 {"cutoff='1' sortby='exctLvl'", 2, 0.1},
                 {"zero_cutoff='0.05'", 3, 0}};
    mc_error err;
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        assert_ok(prepare_edited("nca='0'", lists[i].attributes, &err));
        assert_int_equal(setup.parameters.count, FIRST + lists[i].kept);
        assert_near(setup.parameters.values[FIRST + 1], lists[i].second, 0);
    }
    assert_ok(prepare_edited("spo_up=", "reset_coeff='yes' spo_up=", &err));
    assert_near(setup.parameters.values[PAIR], 0, 0);
    assert_refused(prepare_edited("nca='0'", "cutoff='2'", &err), "zero or below the cutoff");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        input_test(setting_values_equals_reading_them),
        input_test(a_subset_names_groups_that_are_optimised),
        input_test(overrides_reach_only_optimised_parameters),
        input_test(cutoffs_choose_the_coefficients),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    mc_arena_release(&arena);
    return failures;
}
