/* Every term of the local energy, on any back end, against the reference. */
#include "base/constants.h"
#include "support/crowd_fixture.h"
#include "support/testing.h"

static void energies_after_a_recompute(sample *s, bool mixed)
{
    test_crowd crowd;
    crowd_open(s, (crowd_setting){.mixed = mixed, .walkers = 3}, &crowd);
    crowd_assert_energies(&crowd);
    assert_memory_equal(crowd.positions, sample_positions(s, 3),
                        3 * crowd.coordinates * sizeof(double));
    crowd_close(&crowd);
}

static void determinants_after_a_recompute(sample *s, bool mixed)
{
    enum { WALKERS = 4 };
    test_crowd crowd;
    mc_error err;
    mc_logarithm found[WALKERS];
    crowd_open(s, (crowd_setting){.mixed = mixed, .walkers = WALKERS, .spare_slots = 1}, &crowd);
    assert_ok(crowd.ops->read_determinants(crowd.crowds, WALKERS, found, &err));
    const double tolerance = crowd_uses_floats(&crowd) ? 1e-2 : 1e-7;
    for (int w = 0; w < WALKERS; w++) {
        reference_walker walker;
        reference_walker_create(s, crowd.positions + w * crowd.coordinates, &walker);
        const double modulus = log(cabs(walker.determinants[0][0] * walker.determinants[1][0]));
        assert_near(found[w].modulus, s->recipe.backflow > 0 ? 0 : modulus, tolerance);
        assert_near(remainder(found[w].phase - carg(walker.fermion), 2 * MC_PI), 0, tolerance);
        reference_walker_release(&walker);
    }
    crowd_close(&crowd);
}

static void assert_same_energies(sample *s, sample *other, bool mixed)
{
    test_crowd first, second;
    mc_step_rule rule = vmc_rule();
    rule.sweeps = 0;
    crowd_open(s, (crowd_setting){.mixed = mixed, .walkers = 2}, &first);
    crowd_open(other, first.setting, &second);
    memcpy(second.positions, first.positions, 2 * first.coordinates * sizeof(double));
    crowd_load(&second);
    crowd_step(&first, &rule);
    crowd_step(&second, &rule);
    for (int w = 0; w < 2; w++)
        for (int term = 0; term < MC_TERM_COUNT; term++) {
            const double expected = first.results[w].energy[term];
            assert_near(second.results[w].energy[term], expected,
                        (mixed ? 1e-4 : 1e-9) * (1 + fabs(expected)));
        }
    const mc_hamiltonian *a = &s->setup.model.hamiltonian, *b = &other->setup.model.hamiltonian;
    for (int k = 0; k < a->column_count; k++)
        assert_near(b->columns[k].constant, a->columns[k].constant, 1e-10);
    crowd_close(&first);
    crowd_close(&second);
}

/* The other description keeps the first one's orbitals, which are functions of position alone. */
static void compare_with(sample *s, sample *other, bool mixed)
{
    sample_build(other);
    memcpy(other->setup.model.wavefunction.orbitals, s->setup.model.wavefunction.orbitals,
           sizeof s->setup.model.wavefunction.orbitals);
    assert_same_energies(s, other, mixed);
    sample_release(other);
}

static void the_order_of_ions_does_not_matter(sample *s, bool mixed)
{
    sample other;
    sample_describe(&s->recipe, &other);
    const mc_ions_spec *given = &s->spec.system.ions, *reversed = &other.spec.system.ions;
    for (int k = 0, last = given->count - 1; k <= last; k++) {
        memcpy(reversed->positions[k], given->positions[last - k], sizeof *given->positions);
        reversed->species_of[k] = given->species_of[last - k];
    }
    compare_with(s, &other, mixed);
}

static void the_basis_of_the_lattice_does_not_matter(sample *s, bool mixed)
{
    sample other;
    sample_describe(&s->recipe, &other);
    double(*lattice)[3] = other.spec.system.cell.lattice;
    for (int k = 0; k < 3; k++) {
        lattice[1][k] += 7 * lattice[0][k];
        lattice[2][k] = 3 * lattice[1][k] - lattice[2][k];
        lattice[0][k] -= 2 * lattice[2][k];
    }
    compare_with(s, &other, mixed);
}

static bool has_mixed_ions(const sample_recipe *recipe)
{
    return recipe->ions >= 4;
}

/* The coefficients of a k-space term are defined by the lattice's indices as given. */
static bool is_skewed(const sample_recipe *recipe)
{
    return (recipe->cell == SHEARED_CELL || recipe->cell == FCC_CELL) && !recipe->k_space;
}

static bool has_mpc(const sample_recipe *recipe)
{
    return recipe->mpc;
}

static void a_skipped_mpc_is_the_ewald_sum(sample *s, bool mixed)
{
    test_crowd crowd;
    mc_step_rule rule = vmc_rule();
    rule.sweeps = 0;
    crowd_open(s, (crowd_setting){.mixed = mixed, .walkers = 1}, &crowd);
    crowd_step(&crowd, &rule);
    const double ewald = crowd.results[0].energy[MC_ELECTRON_ELECTRON];
    assert_true(crowd.results[0].energy[MC_MPC] != ewald);
    rule.skips_mpc = true;
    crowd_step(&crowd, &rule);
    assert_near(crowd.results[0].energy[MC_ELECTRON_ELECTRON], ewald, 0);
    assert_near(crowd.results[0].energy[MC_MPC], ewald, 0);
    crowd_close(&crowd);
}

int main(void)
{
    const crowd_check checks[] = {CROWD_CHECK(energies_after_a_recompute, NULL),
                                  CROWD_CHECK(determinants_after_a_recompute, NULL),
                                  CROWD_CHECK(the_order_of_ions_does_not_matter, has_mixed_ions),
                                  CROWD_CHECK(the_basis_of_the_lattice_does_not_matter, is_skewed),
                                  {0}};
    const crowd_check rich_checks[] = {CROWD_CHECK(energies_after_a_recompute, NULL),
                                       CROWD_CHECK(determinants_after_a_recompute, NULL),
                                       CROWD_CHECK(a_skipped_mpc_is_the_ewald_sum, has_mpc),
                                       {0}};
    return run_crowd_checks(checks, small_recipes) | run_crowd_checks(rich_checks, rich_recipes) |
           run_crowd_checks(rich_checks, backflow_recipes);
}
