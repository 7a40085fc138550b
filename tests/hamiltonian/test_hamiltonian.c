/* Pseudopotential tables and checks, and the columns. */
#include "base/log.h"
#include "hamiltonian/core_table.h"
#include "support/reference_coulomb.h"
#include "support/sample.h"
#include "support/testing.h"

/* Each test starts from a molecule A B A C with pseudopotentials, ElecElec and IonIon. */
static int describe(void **state)
{
    static sample s;
    const sample_recipe recipe = {
        .ions = 4, .up = 2, .down = 2, .orbitals = GAUSSIANS, .quadrature_rule = 4};
    sample_describe(&recipe, &s);
    mc_forget_warnings();
    *state = &s;
    return 0;
}

static double table_at(const mc_radial *table, double r)
{
    double t = 0;
    const size_t row = mc_radial_locate(r, table->scale, table->intervals, &t);
    return mc_cubic(table->coefficients + 4 * row, t);
}

static void assert_tables_follow_the_formulas(const sample *s, double tolerance)
{
    const mc_hamiltonian *h = &s->setup.model.hamiltonian;
    const mc_species *a = &s->setup.model.system.species[0];
    const mc_projector *projector = &h->nonlocal.projectors[0];
    for (int step = 1; step < 3000; step++) {
        const double r = 0.00317 * step, allowed = tolerance / pow(fmin(r, 1), 2);
        assert_near(table_at(&h->local_ecp.f[0], r) / r, sample_local_correction(a, r) - 3 / r,
                    allowed);
        for (int l = 0; l < 3; l++)
            assert_near(table_at(&projector->potential[l], r),
                        (2 * l + 1) * sample_channel(a, l, r), allowed);
    }
    assert_in_range(h->local_ecp.f[0].intervals, 16, 200);
    assert_in_range(projector->potential[2].intervals, 16, 200);
    assert_int_equal(projector->potential[1].intervals, 0);
}

static void tables_are_small_and_accurate_on_even_and_logarithmic_grids(void **state)
{
    mc_error err;
    sample *s = *state;
    assert_ok(sample_prepare(s, &err));
    assert_tables_follow_the_formulas(s, 2e-7);

    mc_pseudopotential_spec *a = &s->spec.hamiltonian.pseudo.entries[0];
    const mc_species *species = &s->setup.model.system.species[0];
    for (int i = 0; i < a->point_count; i++) {
        const double r = a->radii[i] = 2e-3 * exp(0.008 * i);
        for (int l = 0; l < 3; l++)
            a->r_times_v[l][i] =
                r * (sample_local_correction(species, r) + sample_channel(species, l, r)) - 3;
    }
    assert_ok(sample_prepare(s, &err));
    assert_tables_follow_the_formulas(s, 3e-6);
    assert_string_equal(mc_warnings(), "");
}

/* A logarithmic grid does not reach the nucleus, where a light atom's 1s electrons are. */
static void a_bare_nucleus_among_pseudopotentials_keeps_its_singularity(void **state)
{
    mc_error err;
    sample *s = *state;
    s->spec.system.cell.boundary = MC_PERIODIC;
    assert_ok(mc_core_tabulate(NULL, 3, &s->arena, &s->spec.hamiltonian.pseudo.entries[0], &err));
    assert_ok(sample_prepare(s, &err));
    const mc_radial *f = &s->setup.model.hamiltonian.local_ecp.f[0];
    assert_near(table_at(f, 0), -3, 1e-9);
    assert_in_range(f->intervals, 16, 400);
}

static void mpc_does_not_take_a_trapped_gas_to_be_uniform(void **state)
{
    (void)state;
    mc_error err;
    sample s;
    sample_describe(&(sample_recipe){.cell = BOX_CELL, .up = 2}, &s);
    s.spec.hamiltonian.coulombs[0].unphysical = true;
    s.spec.hamiltonian.mpc = (mc_mpc_spec){.present = true, .physical = true};
    assert_ok(sample_prepare(&s, &err));
    s.spec.hamiltonian.trap = (mc_harmonic_trap){.present = true, .stiffness = 1};
    assert_refused(sample_prepare(&s, &err), "harmonic potential");
    sample_release(&s);
}

static void the_range_is_rounded_up_and_has_a_default(void **state)
{
    mc_error err;
    sample *s = *state;
    s->spec.hamiltonian.pseudo.entries[0].cutoff = 1.9012;
    s->spec.hamiltonian.pseudo.entries[1].cutoff = 0;
    assert_ok(sample_prepare(s, &err));
    const mc_pseudopotential_summary *summary = s->setup.summary.pseudopotentials;
    assert_int_equal(s->setup.summary.pseudopotential_count, 3);
    assert_near(summary[0].range, 1.905, 1e-12);
    assert_near(summary[1].range, 1.8, 1e-12);
    assert_int_equal(summary[2].quadrature_points, 0);
    assert_int_equal(s->setup.model.hamiltonian.nonlocal.max_points, 12);
}

static void a_pseudopotential_must_match_its_species(void **state)
{
    mc_error err;
    sample *s = *state;
    mc_pseudo_term_spec *term = &s->spec.hamiltonian.pseudo;
    term->entry_count = 2;
    assert_refused(sample_prepare(s, &err), "species C has no pseudopotential");
    s->spec.system.ions.species[2].charge = 0;
    assert_ok(sample_prepare(s, &err));
    term->entries[1].species = "b";
    assert_refused(sample_prepare(s, &err), "\"b\" is not an ion species");
    term->entries[1].species = "A";
    assert_refused(sample_prepare(s, &err), "second pseudopotential");
    s->spec.system.ions.species[0].charge = 5;
    assert_refused(sample_prepare(s, &err), "(zval) 3; expected 5");
    s->spec.system.ions.species[0].atomic_number = 13;
    term->entries[0].atomic_number = 5;
    assert_refused(sample_prepare(s, &err), "atomic number 5; expected 13");
}

static void faulty_pseudopotential_files_are_refused(void **state)
{
    mc_error err;
    sample *s = *state;
    mc_pseudopotential_spec *a = &s->spec.hamiltonian.pseudo.entries[0];
    a->r_times_v[1][a->point_count - 1] *= 2; /* as if rydbergs were read as hartrees */
    assert_refused(sample_prepare(s, &err), "ends at -6; expected -zval, -3");
    a->radii[7] = a->radii[6];
    assert_refused(sample_prepare(s, &err), "ascending");
    a->quadrature_rule = 9;
    assert_refused(sample_prepare(s, &err), "nrule is 9");
    a->local_channel = 3;
    assert_refused(sample_prepare(s, &err), "l-local is 3");
    a->local_channel = -1;
    assert_refused(sample_prepare(s, &err), "l-local is missing");
}

static void a_cell_too_small_for_a_pseudopotential_is_warned_of(void **state)
{
    mc_error err;
    sample *s = *state;
    s->spec.system.cell.boundary = MC_PERIODIC;
    s->spec.system.cell.lattice[0][0] = 3;
    assert_ok(sample_prepare(s, &err));
    assert_non_null(strstr(mc_warnings(), "only the nearest image"));
    assert_non_null(strstr(mc_warnings(), "is cut to -Z/r at 1.5 bohr"));
}

static int most_ions_in_range_on_a_grid(const mc_model *model)
{
    enum { POINTS = 40 };
    const mc_system *system = &model->system;
    int most = 0;
    for (int point = 0; point < POINTS * POINTS * POINTS; point++) {
        const int n[3] = {point % POINTS, point / POINTS % POINTS, point / POINTS / POINTS};
        double r[3], d[3];
        for (int k = 0; k < 3; k++)
            r[k] = mc_times_column((double[3]){n[0], n[1], n[2]}, system->cell.basis, k) / POINTS;
        int count = 0;
        for (int ion = 0; ion < system->ion_count; ion++)
            count += reference_distance(&system->cell, r, system->ion_positions[ion], d) <
                     model->hamiltonian.nonlocal.projectors[system->ion_species[ion]].range;
        if (count > most) most = count;
    }
    return most;
}

static void the_bound_on_ions_in_range_holds_and_is_tight(void **state)
{
    (void)state;
    for (int k = 0; k < 6; k++) {
        sample s;
        const sample_cell cell = (sample_cell)(BOX_CELL + k % 3);
        sample_create(
            &(sample_recipe){.cell = cell, .ions = 2 + 3 * k, .up = 1, .quadrature_rule = 4}, &s);
        const int seen = most_ions_in_range_on_a_grid(&s.setup.model);
        assert_in_range(s.setup.model.hamiltonian.nonlocal.max_ions_in_range, seen, seen + 1);
        sample_release(&s);
    }
}

/* Each pair of three spheres overlaps in both triangles, but all three meet only in the smaller. */
static void spheres_that_overlap_only_in_pairs_count_as_two(void **state)
{
    mc_error err;
    sample *s = *state;
    mc_ions_spec *ions = &s->spec.system.ions;
    ions->species_of[1] = 0;
    for (int expected = 2; expected <= 3; expected++) {
        const double radius = 1.9 * (expected == 2 ? 1.04 : 0.9999);
        for (int ion = 0; ion < 3; ion++) {
            ions->positions[ion][0] = radius * cos(2 * MC_PI * ion / 3);
            ions->positions[ion][1] = radius * sin(2 * MC_PI * ion / 3);
            ions->positions[ion][2] = 0;
        }
        assert_ok(sample_prepare(s, &err));
        assert_int_equal(s->setup.model.hamiltonian.nonlocal.max_ions_in_range, expected);
    }
}

/* A column outside the local energy is in brackets. */
static void assert_columns(sample *s, const char *expected)
{
    mc_error err;
    char names[256] = "";
    assert_ok(sample_prepare(s, &err));
    const mc_hamiltonian *h = &s->setup.model.hamiltonian;
    for (int k = 0, used = 0; k < h->column_count; k++)
        used += snprintf(names + used, sizeof names - used,
                         h->columns[k].physical ? " %s" : " (%s)", h->columns[k].name);
    assert_string_equal(names + 1, expected);
}

static void columns_come_in_qmcpacks_order(void **state)
{
    sample *s = *state;
    mc_hamiltonian_spec *h = &s->spec.hamiltonian;
    assert_columns(s, "Kinetic LocalECP NonLocalECP ElecElec IonIon");
    h->coulombs[0].unphysical = true;
    h->pseudo.entries[0].channel_count = h->pseudo.entries[1].channel_count = 1;
    assert_columns(s, "Kinetic LocalECP IonIon (ElecElec)");
    h->pseudo.present = false;
    h->no_kinetic = true;
    h->coulomb_count = 3;
    assert_columns(s, "IonIon ElecIon (ElecElec)");
    s->spec.system.ions.count = s->spec.system.electrons.count[0] = 1;
    s->spec.system.electrons.count[1] = 0;
    assert_columns(s, "ElecIon");
}

static void no_energy_is_counted_twice(void **state)
{
    mc_error err;
    sample *s = *state;
    mc_hamiltonian_spec *h = &s->spec.hamiltonian;
    h->coulomb_count = 3;
    assert_refused(sample_prepare(s, &err), "attraction twice");
    h->coulombs[2].name = "ElecElec";
    assert_refused(sample_prepare(s, &err), "expected a different name");
    h->coulombs[2] = h->coulombs[0];
    assert_columns(s, "Kinetic LocalECP NonLocalECP ElecElec IonIon");
    assert_non_null(strstr(mc_warnings(), "also named ElecElec"));
    h->coulombs[2].name = "Again";
    assert_refused(sample_prepare(s, &err), "electron-electron energy a second time");
    h->coulombs[2].unphysical = true;
    assert_columns(s, "Kinetic LocalECP NonLocalECP ElecElec IonIon (Again)");
}

static void ions_in_an_open_cell_repel_as_point_charges(void **state)
{
    mc_error err;
    sample *s = *state;
    assert_ok(sample_prepare(s, &err));
    const double(*electrons)[3] = (double(*)[3])sample_positions(s, 1);
    assert_near(s->setup.model.hamiltonian.columns[4].constant,
                reference_coulomb_energy(&s->setup.model.system, electrons, true).ion_ion, 1e-13);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(tables_are_small_and_accurate_on_even_and_logarithmic_grids,
                                        describe, sample_teardown),
        cmocka_unit_test_setup_teardown(the_range_is_rounded_up_and_has_a_default, describe,
                                        sample_teardown),
        cmocka_unit_test_setup_teardown(a_pseudopotential_must_match_its_species, describe,
                                        sample_teardown),
        cmocka_unit_test_setup_teardown(faulty_pseudopotential_files_are_refused, describe,
                                        sample_teardown),
        cmocka_unit_test_setup_teardown(a_cell_too_small_for_a_pseudopotential_is_warned_of,
                                        describe, sample_teardown),
        cmocka_unit_test_setup_teardown(a_bare_nucleus_among_pseudopotentials_keeps_its_singularity,
                                        describe, sample_teardown),
        cmocka_unit_test(mpc_does_not_take_a_trapped_gas_to_be_uniform),
        cmocka_unit_test(the_bound_on_ions_in_range_holds_and_is_tight),
        cmocka_unit_test_setup_teardown(spheres_that_overlap_only_in_pairs_count_as_two, describe,
                                        sample_teardown),
        cmocka_unit_test_setup_teardown(columns_come_in_qmcpacks_order, describe, sample_teardown),
        cmocka_unit_test_setup_teardown(no_energy_is_counted_twice, describe, sample_teardown),
        cmocka_unit_test_setup_teardown(ions_in_an_open_cell_repel_as_point_charges, describe,
                                        sample_teardown)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
