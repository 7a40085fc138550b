/* What the reader makes of inputs that are right. */
#include "base/constants.h"
#include "base/log.h"
#include "support/sample_inputs.h"
#include "support/testing.h"

static mc_error err;
static mc_input input;
static const mc_system_spec *const particles = &input.model.system;
static const mc_wavefunction_spec *const psi = &input.model.wavefunction;
static const mc_hamiltonian_spec *const hamiltonian = &input.model.hamiltonian;
static const mc_job *const job = &input.job;

static void read_edited(const char *text, const char *old, const char *replacement)
{
    assert_ok(read_input_text(edited(text, old, replacement), &input, &err));
}

static void flat_ions_keep_their_order(void **state)
{
    (void)state;
    read_edited(sample_molecule, "", "");
    assert_string_equal(mc_warnings(), "");
    assert_int_equal(particles->cell.boundary, MC_OPEN);
    assert_int_equal(particles->ions.count, 3);
    assert_memory_equal(particles->ions.species_of, ((int[]){1, 0, 1}), 3 * sizeof(int));
    assert_near(particles->ions.positions[2][0], 0.5, 0);
    assert_near(particles->ions.species[0].charge, 3, 0);
    assert_int_equal(particles->electrons.count[0], 2);
    assert_int_equal(particles->electrons.count[1], 1);
    assert_int_equal(particles->electrons.start, MC_START_NEAR_IONS);
}

static void lengths_become_cartesian_bohr(void **state)
{
    (void)state;
    read_edited(sample_solid, "units='bohr'>", "units='Angstrom'>");
    const double reduced_times_lattice[3] = {2.25, 2.25, 3};
    for (int axis = 0; axis < 3; axis++)
        assert_near(particles->ions.positions[1][axis] * MC_ANGSTROM_PER_BOHR,
                    reduced_times_lattice[axis], 1e-14);
    const char *box =
        edited(sample_solid, "p p p</parameter>", "N n no</parameter><scale>3</scale>");
    assert_refused(read_input_text(box, &input, &err), "ion 1 is outside the cell or on a face");
    read_edited(box, "'1'>0 0 0", "'1'>0.2 0.2 0.2");
    assert_int_equal(particles->cell.boundary, MC_WALLS);
    assert_near(particles->cell.lattice[2][1], 6, 0);
    read_edited(sample_molecule, "datatype='posArray'", "units='angstrom'");
    assert_near(particles->ions.positions[0][2], -5.669178373877, 1e-11);
}

static void rs_gives_each_electron_its_sphere(void **state)
{
    (void)state;
    const struct {
        const char *attributes;
        int electrons;
    } cases[] = {{"condition='14'", 14}, {"shell='2'", 38}, {"shell='7' polarized='1'", 93}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        read_edited(sample_gas, "condition='14'", cases[i].attributes);
        assert_near(pow(particles->cell.lattice[1][1], 3) / cases[i].electrons, 4 * MC_PI * 125 / 3,
                    1e-10);
        assert_int_equal(particles->electrons.start, MC_START_UNIFORM);
    }
    assert_near(psi->determinants[1].orbitals->plane_waves.twist[2], 0.2, 0);
}

static void given_electrons_are_sorted_by_spin(void **state)
{
    (void)state;
    const char *text = edited(sample_molecule, " random='yes' randomsrc='ion0'>",
                              "><attrib name='ionid'>u d u</attrib>"
                              "<attrib name='position'>1 0 0  2 0 0  3 0 0</attrib>");
    read_edited(text, "", "");
    assert_int_equal(particles->electrons.start, MC_START_GIVEN);
    for (int i = 0; i < 3; i++)
        assert_near(particles->electrons.positions[i][0], ((double[]){1, 3, 2})[i], 0);
    read_edited(text, "<qmc ", "<init source='ion0'/><qmc ");
    assert_int_equal(particles->electrons.start, MC_START_NEAR_IONS);
}

static void an_empty_spin_needs_no_determinant(void **state)
{
    (void)state;
    const char *text = edited(sample_molecule, "name='u' size='2'", "name='u' size='0'");
    for (int with = 0; with < 2; with++) {
        read_edited(text, with ? "" : "<determinant id='updet' sposet='mo'/>", "");
        assert_null(psi->determinants[0].orbitals);
        assert_string_equal(psi->determinants[1].orbitals->name, "mo");
    }
}

static void check_molecular_orbitals(void)
{
    const mc_orbital_spec *orbitals = psi->determinants[0].orbitals;
    assert_int_equal(orbitals->family, MC_LCAO);
    assert_int_equal(orbitals->size, 2);
    const mc_lcao_spec *lcao = &orbitals->lcao;
    assert_int_equal(lcao->number_count, 6);
    assert_near(lcao->coefficients[5], -0.7, 0);
    const mc_atomic_basis_spec *lithium = &lcao->bases[0], *hydrogen = &lcao->bases[1];
    assert_true(lithium->shells[0].slater && !lithium->normalized);
    assert_int_equal(lithium->angular, MC_ANGULAR_SIGNED);
    assert_int_equal(lithium->shells[0].primitives[0].n, 2);
    assert_near(lithium->shells[0].primitives[0].contraction, 1, 0);
    assert_true(!hydrogen->shells[0].slater && hydrogen->normalized);
    assert_int_equal(hydrogen->angular, MC_ANGULAR_CARTESIAN);
    assert_near(hydrogen->shells[0].primitives[1].exponent, 0.2, 0);
}

static void the_three_styles_of_orbital_set_agree(void **state)
{
    (void)state;
    read_edited(sample_molecule, "", "");
    check_molecular_orbitals();
    assert_ptr_equal(psi->determinants[0].orbitals, psi->determinants[1].orbitals);

    const char *text = edited(sample_molecule, "<sposet_collection", "<determinantset");
    read_edited(text, "</sposet_collection>\n<determinantset>", "");
    check_molecular_orbitals();

    text = edited(text, "<sposet name='mo'", "<slaterdeterminant><determinant id='mo'");
    read_edited(text,
                "</sposet>\n</sposet_collection>\n<determinantset><slaterdeterminant>\n"
                "<determinant id='updet' sposet='mo'/>",
                "</determinant>");
    check_molecular_orbitals();
    assert_false(psi->determinants[1].orbitals->lcao.has_coefficients);
}

static void shell_orders_map_to_their_names(void **state)
{
    (void)state;
    const char *const texts[] = {
        [MC_ORDER_GAUSSIAN] = "expandYlm='gaussian'", [MC_ORDER_NATURAL] = "expandYlm='natural'",
        [MC_ORDER_PYSCF] = "expandYlm='pyscf'",       [MC_ORDER_SINGLE] = "expandYlm='no'",
        [MC_ORDER_GAMESS] = "expandYlm='Gamess'",     [MC_ORDER_DIRAC] = "expandYlm='Dirac'"};
    for (size_t order = 0; order < sizeof texts / sizeof *texts; order++) {
        read_edited(sample_molecule, "normalized='no'", texts[order]);
        assert_int_equal(psi->determinants[0].orbitals->lcao.bases[0].order, order);
    }
    read_edited(sample_molecule, "normalized='no'", "expM='1'");
    assert_int_equal(psi->determinants[0].orbitals->lcao.bases[0].angular, MC_ANGULAR_SPHERICAL);
}

static void splines_take_their_collection_s_settings(void **state)
{
    (void)state;
    read_edited(sample_solid, "", "");
    const mc_spline_spec *spline = &psi->determinants[0].orbitals->spline;
    assert_true(spline->by_index && spline->single && spline->check_norms);
    assert_int_equal(spline->twist_index, 1);
    assert_int_equal(spline->tiling[1][0], -1);
    assert_int_equal(spline->sort, MC_SORT_BY_ENERGY);
    assert_near(spline->mesh_factor, 0.9, 0);
    assert_int_equal(job->delay_rank, 2);

    read_edited(sample_solid, "twistnum='1'", "twistnum='1' twist='0.5 0 0'");
    assert_false(psi->determinants[0].orbitals->spline.by_index);
}

static void spins_share_a_set_only_if_it_is_the_same(void **state)
{
    (void)state;
    const char *const down = "<occupation spindataset='0'/>";
    read_edited(sample_solid, "", "");
    assert_ptr_equal(psi->determinants[0].orbitals, psi->determinants[1].orbitals);
    read_edited(sample_solid, down, "<occupation spindataset='1'/>");
    assert_int_equal(psi->determinants[0].orbitals->spin_dataset, 0);
    assert_int_equal(psi->determinants[1].orbitals->spin_dataset, 1);

    const char *text = edited(sample_solid, down, "<occupation mode='excited'>-2 3</occupation>");
    read_edited(text, "mode='ground'/>", "mode='excited'>-2 4</occupation>");
    assert_int_equal(psi->determinants[1].orbitals->occupation.mode, MC_OCCUPY_EXCITED);
    assert_near(psi->determinants[0].orbitals->occupation.numbers[1], 4, 0);
    assert_near(psi->determinants[1].orbitals->occupation.numbers[1], 3, 0);

    text = edited(sample_solid, "id='updet'", "group='d'");
    read_edited(edited(text, "id='downdet'", "group='0'"), down,
                "<occupation mode='excited' format='band' pairs='1'>0 1 0 2</occupation>");
    assert_int_equal(psi->determinants[0].orbitals->occupation.mode, MC_OCCUPY_EXCITED_BANDS);
    assert_int_equal(psi->determinants[1].orbitals->occupation.mode, MC_OCCUPY_GROUND);
}

static void jastrow_functions_are_copied(void **state)
{
    (void)state;
    read_edited(sample_solid, "", "");
    const mc_correlation_spec *function = psi->jastrows[0].correlations;
    assert_true(psi->jastrows[0].kind == MC_ONE_BODY && !function->cusp.given);
    assert_string_equal(function->species_a, "X");
    assert_near(function->cutoff.value, 1.5, 0);
    assert_int_equal(function->coefficient_count, 3);

    read_edited(sample_molecule, "speciesA='u' speciesB='d'", "pairType='du'");
    function = psi->jastrows[0].correlations;
    assert_int_equal(psi->jastrows[0].function, MC_JASTROW_PADE);
    assert_string_equal(function->species_a, "d");
    assert_string_equal(function->species_b, "u");
    assert_true(function->b.given && !function->a.given);
    assert_near(function->b.value, 0.8, 0);
}

static void coulomb_terms_follow_their_sets_not_their_names(void **state)
{
    (void)state;
    read_edited(sample_molecule, "name='ElecElec'", "name='IonElec' physical='false' pbc='no'");
    const mc_coulomb_spec *terms = hamiltonian->coulombs;
    assert_int_equal(hamiltonian->coulomb_count, 3);
    assert_true(terms[0].pairs == MC_PAIRS_OF_ELECTRONS && terms[0].unphysical &&
                terms[0].minimum_image);
    assert_true(terms[1].pairs == MC_PAIRS_ELECTRON_ION && !terms[1].unphysical);
    assert_int_equal(terms[2].pairs, MC_PAIRS_OF_IONS);
}

static void pseudopotentials_become_r_times_v_in_hartree(void **state)
{
    (void)state;
    read_edited(sample_solid, "href='X.xml'", "href='X.xml' l-local='s' nrule='6'");
    const mc_pseudopotential_spec *pseudo = hamiltonian->pseudo.entries;
    assert_true(pseudo->local_channel == 0 && pseudo->quadrature_rule == 6);
    assert_true(pseudo->channel_count == 2 && pseudo->atomic_number == 12);
    assert_near(pseudo->cutoff, 2.5, 0);
    assert_near(pseudo->radii[1], 2, 0);
    assert_near(pseudo->r_times_v[1][1], -1.5, 0);

    const char *file =
        edited(sample_pseudopotential, "'hartree' format='r*V'", "'Rydberg' format='V'");
    save_text("X.xml", edited(file, "type='linear' units='bohr' ri='0'", "ri='0.75'"));
    read_edited(sample_solid, "<parameter name='lattice'",
                "<scale>9</scale><parameter name='lattice'");
    pseudo = hamiltonian->pseudo.entries;
    assert_true(pseudo->local_channel == 1 && pseudo->quadrature_rule == 4);
    assert_near(pseudo->radii[2], 3, 1e-14);
    assert_near(pseudo->r_times_v[0][2], -3, 1e-14);

    save_text("X.xml", edited(file, "type='linear'", "type='log' ascale='2' astep='0.5'"));
    read_edited(sample_solid, "<parameter name='lattice'",
                "<scale>9</scale><parameter name='lattice'");
    assert_near(hamiltonian->pseudo.entries->radii[2], 2 * (M_E - 1), 1e-14);
}

static void each_section_starts_from_the_defaults(void **state)
{
    (void)state;
    read_edited(sample_molecule, "</simulation>",
                "<loop max='2'><qmc method='dmc'/><qmc method='vmc' append='yes'/></loop>"
                "</simulation>");
    assert_string_equal(job->id, "lih");
    assert_true(job->has_seed && job->seed == 1025);
    assert_int_equal(job->section_count, 6);
    const mc_section *s = job->sections;
    for (int i = 0; i < 6; i++) assert_int_equal(s[i].series, ((int[]){3, 4, 5, 5, 6, 6})[i]);
    assert_true(s[0].total_walkers == 12 && s[0].blocks == 5 && !s[0].use_drift && !s[0].legacy);
    assert_true(s[1].timestep == 0.01 && s[1].t_moves == MC_T_MOVES_V3 && s[1].checkpoint == -1);
    assert_true(s[2].timestep == 0.1 && s[2].t_moves == MC_T_MOVES_OFF && s[2].warmup_steps == 200);
    assert_true(s[5].loop == 1 && s[5].loop_pass == 1 && s[5].use_drift && s[5].blocks == 1);
}

static void every_dmc_parameter_reaches_the_section(void **state)
{
    (void)state;
    read_edited(sample_molecule, "v3</parameter>",
                "yes</parameter><total_walkers>AUTO</total_walkers><alpha>0.5</alpha>"
                "<gamma>0.25</gamma><feedback>2</feedback><sigmaBound>3</sigmaBound>"
                "<reserve>4</reserve><energyUpdateInterval>5</energyUpdateInterval>"
                "<steps>6</steps><warmup_steps>7</warmup_steps><crowds>8</crowds>"
                "<drift_UNR_a>9</drift_UNR_a><estimator_period>2</estimator_period>"
                "<branching_cutoff_scheme>ZSGMA</branching_cutoff_scheme>"
                "<refenergy_update_scheme>limited_history</refenergy_update_scheme>"
                "<debug_disable_branching>yes</debug_disable_branching>"
                "<max_seconds>60</max_seconds>");
    const mc_section *s = &job->sections[1];
    assert_true(s->t_moves == MC_T_MOVES_V0 && s->total_walkers == MC_WALKERS_AUTO);
    assert_true(s->t_move_alpha == 0.5 && s->t_move_gamma == 0.25 && s->reserve == 4);
    assert_true(s->control.feedback == 2 && s->control.sigma_bound == 3);
    assert_true(s->control.energy_update_interval == 5 && s->control.disable_branching);
    assert_int_equal(s->control.cutoff_scheme, MC_CUTOFF_ZSGMA);
    assert_int_equal(s->control.history_scheme, MC_HISTORY_LIMITED);
    assert_true(s->steps == 6 && s->warmup_steps == 7 && s->crowds == 8 && s->drift_a == 9);
    assert_true(s->estimator_period == 2 && job->max_seconds == 60);
}

static void an_input_without_a_version_is_dated_by_its_parameters(void **state)
{
    (void)state;
    read_edited(sample_gas, "", "");
    assert_string_equal(job->id, "input");
    assert_false(job->has_seed);
    assert_true(job->sections[0].legacy && job->sections[0].walkers == 3);
    assert_true(job->sections[1].legacy && job->sections[1].target_walkers == 40);
    read_edited(sample_gas, "'dmc'", "'dmc_batch'");
    assert_false(job->sections[1].legacy);
    read_edited(sample_gas, "<walkers>3</walkers>", "");
    assert_true(!job->sections[0].legacy && job->sections[0].undated);
    read_edited(sample_gas, "<walkers>3</walkers>", "<total_walkers>3</total_walkers>");
    assert_false(job->sections[1].legacy || job->sections[1].undated);
    read_edited(sample_solid, "'vmc'", "'vmc' move='walker'");
    assert_true(job->sections[0].legacy && job->sections[0].all_electron_moves);
}

static void missing_observables_and_repeats_are_warnings(void **state)
{
    (void)state;
    read_edited(sample_molecule, "</hamiltonian>",
                "<estimator type='Force' mode='bare'/>"
                "<pairpot type='MPC' cutoff='sixty' physical='false'/></hamiltonian>");
    assert_contains(mc_warnings(), "input.xml:53: mcrun does not compute forces by the modes bare");
    assert_contains(mc_warnings(), "; the term is skipped");
    assert_int_equal(hamiltonian->coulomb_count, 3);

    read_edited(sample_molecule, "</qmc>", "<tau>0.4</tau><estimator name='LocalEnergy'/></qmc>");
    assert_near(job->sections[0].timestep, 0.4, 0);
    assert_string_equal(
        mc_warnings(), "input.xml:60: tau replaces the value that timestep was given on line 58\n");
}

static void the_settings_of_other_optimisers_pass(void **state)
{
    (void)state;
    read_edited(sample_molecule, "</simulation>",
                "<qmc method='linear' walkerlog='no'><MinMethod>descent</MinMethod>"
                "<flavor>ADAM</flavor><CI_eta>0.02</CI_eta><targetExcited>no</targetExcited>"
                "<omega>-9</omega><block_lm>yes</block_lm></qmc></simulation>");
    assert_int_equal(job->sections[2].optimiser.method, MC_UPDATE_ADAPTIVE);
}

static void a_set_that_asks_to_be_optimised_is_rotated(void **state)
{
    (void)state;
    const char *text = edited(sample_molecule, "name='mo'", "name='mo' optimize='yes'");
    read_edited(text, "", "");
    assert_string_equal(mc_warnings(), "");
    assert_true(input.model.wavefunction.determinants[0].orbitals->rotation.marked);
}

static void the_id_of_a_basis_has_no_effect(void **state)
{
    (void)state;
    read_edited(sample_molecule, "<basisset name='LCAOBSet'", "<basisset name='LCAOBSet' id='own'");
    assert_int_equal(input.model.wavefunction.determinants[0].orbitals->lcao.basis_count, 2);
}

static void a_bare_ion_with_a_valence_charge_is_refused(void **state)
{
    (void)state;
    const char *text =
        edited(sample_molecule, "3</parameter>", "1</parameter><atomicnumber>3</atomicnumber>");
    assert_refused(read_input_text(text, &input, &err), "Li has charge 1 and atomic number 3");
}

static void likely_oversights_are_warnings(void **state)
{
    (void)state;
    read_edited(sample_solid, "", "");
    assert_contains(mc_warnings(), "input.xml:34: the Hamiltonian has no electron-electron term");
    assert_contains(mc_warnings(), "no ion-ion term");
    assert_null(strstr(mc_warnings(), "electron-ion"));
    read_edited(sample_molecule, "3</parameter>", "2</parameter><atomicnumber>3</atomicnumber>");
    assert_contains(mc_warnings(), "Li has charge 2 and atomic number 3, but no pseudopotential");
    read_edited(sample_gas, "'14'", "'54'");
    assert_string_equal(mc_warnings(),
                        "input.xml:3: rs sizes the cell for 54 electrons, but there are 14\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        input_test(flat_ions_keep_their_order),
        input_test(lengths_become_cartesian_bohr),
        input_test(rs_gives_each_electron_its_sphere),
        input_test(given_electrons_are_sorted_by_spin),
        input_test(an_empty_spin_needs_no_determinant),
        input_test(the_three_styles_of_orbital_set_agree),
        input_test(shell_orders_map_to_their_names),
        input_test(splines_take_their_collection_s_settings),
        input_test(spins_share_a_set_only_if_it_is_the_same),
        input_test(jastrow_functions_are_copied),
        input_test(coulomb_terms_follow_their_sets_not_their_names),
        input_test(pseudopotentials_become_r_times_v_in_hartree),
        input_test(each_section_starts_from_the_defaults),
        input_test(every_dmc_parameter_reaches_the_section),
        input_test(an_input_without_a_version_is_dated_by_its_parameters),
        input_test(missing_observables_and_repeats_are_warnings),
        input_test(the_settings_of_other_optimisers_pass),
        input_test(a_set_that_asks_to_be_optimised_is_rotated),
        input_test(the_id_of_a_basis_has_no_effect),
        input_test(a_bare_ion_with_a_valence_charge_is_refused),
        input_test(likely_oversights_are_warnings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
