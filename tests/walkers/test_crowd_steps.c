/* Sweeps and T-moves, on any back end, against the reference step. */
#include "support/crowd_fixture.h"
#include "support/testing.h"

static crowd_tally follow(sample *s, bool mixed, mc_step_rule rule, int steps)
{
    test_crowd crowd;
    crowd_open(s, (crowd_setting){.mixed = mixed, .walkers = 3}, &crowd);
    const crowd_tally tally = crowd_assert_steps(&crowd, &rule, steps);
    assert_true(tally.accepted > 0);
    crowd_assert_energies(&crowd);
    assert_near(crowd_recompute(&crowd), 0, mixed ? 1e-3 : 1e-10);
    crowd_close(&crowd);
    return tally;
}

static void vmc_with_drift(sample *s, bool mixed)
{
    follow(s, mixed, vmc_rule(), 2);
}

static void vmc_substeps_without_drift(sample *s, bool mixed)
{
    mc_step_rule rule = vmc_rule();
    rule.use_drift = false;
    rule.sweeps = 3;
    rule.timestep = 0.6;
    const crowd_tally tally = follow(s, mixed, rule, 1);
    assert_true(tally.accepted < tally.proposed);
}

/* The step is so long that many moves would cross a node. */
static void dmc_without_measuring(sample *s, bool mixed)
{
    mc_step_rule rule = dmc_rule(MC_T_MOVES_OFF);
    rule.timestep = 0.7;
    rule.measure = false;
    follow(s, mixed, rule, 3);
}

/* With gamma, positive terms make jumps too. Few electrons need more steps to show one. */
static void follow_t_moves(sample *s, bool mixed, mc_t_move_scheme scheme)
{
    mc_step_rule rule = dmc_rule(scheme);
    rule.timestep = 0.5;
    follow(s, mixed, rule, 1);
    rule.t_move_alpha = 0.1;
    rule.t_move_gamma = 4;
    assert_true(follow(s, mixed, rule, 1 + 16 / (s->recipe.up + s->recipe.down)).t_moves > 0);
}

static void t_moves_v0(sample *s, bool mixed)
{
    follow_t_moves(s, mixed, MC_T_MOVES_V0);
}

static void t_moves_v1(sample *s, bool mixed)
{
    follow_t_moves(s, mixed, MC_T_MOVES_V1);
}

static void t_moves_v3(sample *s, bool mixed)
{
    follow_t_moves(s, mixed, MC_T_MOVES_V3);
}

/* Few offers are taken, so the walkers go on until one has been. */
static void t_moves_metropolis(sample *s, bool mixed)
{
    test_crowd crowd;
    crowd_open(s, (crowd_setting){.mixed = mixed, .walkers = 3, .delay_rank = 2}, &crowd);
    mc_step_rule rule = dmc_rule(MC_T_MOVES_METROPOLIS);
    rule.timestep = 0.5;
    rule.sweeps = 2;
    int jumps = 0;
    for (int step = 0; step < 40 && jumps == 0; step++)
        jumps = crowd_assert_steps(&crowd, &rule, 1).t_moves;
    assert_true(jumps > 0 || !has_determinants(&s->recipe));
    crowd_assert_energies(&crowd);
    assert_near(crowd_recompute(&crowd), 0, mixed ? 1e-3 : 1e-10);
    crowd_close(&crowd);
}

static void moves_near_nuclei(sample *s, bool mixed)
{
    mc_step_rule rule = dmc_rule(MC_T_MOVES_OFF);
    assert_non_null(s->setup.model.hamiltonian.bare_charges);
    rule.timestep = 0.5;
    rule.nuclear_moves = true;
    follow(s, mixed, rule, 3);
}

static void t_moves_without_a_pseudopotential(sample *s, bool mixed)
{
    assert_int_equal(follow(s, mixed, dmc_rule(MC_T_MOVES_V1), 1).t_moves, 0);
}

/* From steps that are nearly all accepted to those that often meet a wall or cross a node. */
static void all_electron_moves(sample *s, bool mixed)
{
    const double timesteps[] = {0.005, 0.1, s->setup.model.system.cell.periodic ? 4 : 0.8};
    test_crowd crowd;
    crowd_open(s, (crowd_setting){.mixed = mixed, .walkers = 3, .all_electron_moves = true},
               &crowd);
    mc_step_rule rules[] = {vmc_rule(), dmc_rule(MC_T_MOVES_V1)};
    rules[0].use_drift = false;
    rules[0].sweeps = 3;
    for (mc_step_rule *rule = rules; rule < rules + 2; rule++) {
        int accepted = 0, proposed = 0;
        rule->all_electron_moves = true;
        for (size_t k = 0; k < sizeof timesteps / sizeof *timesteps; k++) {
            rule->timestep = timesteps[k];
            const crowd_tally tally = crowd_assert_steps(&crowd, rule, 1);
            accepted += tally.accepted;
            proposed += tally.proposed;
        }
        assert_true(accepted > 0 && (accepted < proposed || !has_determinants(&s->recipe)));
    }
    crowd_assert_energies(&crowd);
    crowd_close(&crowd);
}

static bool is_jointly_moved(const sample_recipe *recipe)
{
    return (recipe->masses && !recipe->spinors) || recipe->cell == WALLED_CELL ||
           recipe->orbitals == NO_ORBITALS || strcmp(recipe->name, "splines-boundary-bare") == 0;
}

static bool is_bare(const sample_recipe *recipe)
{
    return !has_pseudopotentials(recipe);
}

static bool has_nuclei(const sample_recipe *recipe)
{
    return is_bare(recipe) && recipe->ions > 0 && !recipe->masses;
}

static bool is_separable(const sample_recipe *recipe)
{
    return recipe->separable;
}

static void one_step_of_one_walker(sample *s, bool mixed)
{
    test_crowd crowd;
    mc_step_rule rule = vmc_rule();
    crowd_open(s, (crowd_setting){.mixed = mixed, .walkers = 1}, &crowd);
    crowd_assert_steps(&crowd, &rule, 1);
    crowd_close(&crowd);
}

/* On the GPU these fill a warp's registers, or have teams of two warps. */
// clang-format off
static const sample_recipe wide_backflow[] = {
    {"backflow-wide-gas", BOX_CELL, 2, .up = 27, .down = 19, .orbitals = FREE_ORBITALS,
     .minimum_image = true, .backflow = 99},
    {"backflow-wide-twisted", BOX_CELL, 2, .up = 34, .down = 2, .orbitals = FREE_ORBITALS,
     .is_complex = true, .minimum_image = true, .backflow = 5},
    {"backflow-wide-splines", BOX_CELL, 1.5, .ions = 1, .up = 3, .down = 31,
     .orbitals = BLOCH_SPLINES, .single_table = true, .quadrature_rule = 1, .minimum_image = true,
     .backflow = 3},
    {"backflow-wide-gaussians", OPEN_CELL, 3, .ions = 14, .up = 1, .down = 33,
     .orbitals = GAUSSIANS, .backflow = 2.5},
    {"backflow-wide-projectors", OPEN_CELL, 3, .ions = 14, .up = 34, .down = 1,
     .orbitals = GAUSSIANS, .quadrature_rule = 1, .backflow = 20},
    {0}};
// clang-format on

int main(void)
{
    const crowd_check checks[] = {CROWD_CHECK(vmc_with_drift, NULL),
                                  CROWD_CHECK(vmc_substeps_without_drift, NULL),
                                  CROWD_CHECK(dmc_without_measuring, NULL),
                                  CROWD_CHECK(t_moves_v0, has_pseudopotentials),
                                  CROWD_CHECK(t_moves_v1, has_pseudopotentials),
                                  CROWD_CHECK(t_moves_v3, has_pseudopotentials),
                                  CROWD_CHECK(t_moves_metropolis, has_pseudopotentials),
                                  CROWD_CHECK(moves_near_nuclei, has_nuclei),
                                  CROWD_CHECK(t_moves_without_a_pseudopotential, is_bare),
                                  CROWD_CHECK(all_electron_moves, is_jointly_moved),
                                  {0}};
    const crowd_check rich_checks[] = {CROWD_CHECK(vmc_with_drift, NULL),
                                       CROWD_CHECK(dmc_without_measuring, has_everything),
                                       CROWD_CHECK(t_moves_v0, has_everything),
                                       CROWD_CHECK(t_moves_v1, has_pseudopotentials),
                                       CROWD_CHECK(t_moves_v3, has_everything),
                                       CROWD_CHECK(t_moves_metropolis, has_pseudopotentials),
                                       CROWD_CHECK(all_electron_moves, is_jointly_moved),
                                       {0}};
    const crowd_check backflow_checks[] = {CROWD_CHECK(vmc_with_drift, NULL),
                                           CROWD_CHECK(vmc_substeps_without_drift, is_bare),
                                           CROWD_CHECK(dmc_without_measuring, NULL),
                                           CROWD_CHECK(t_moves_v0, is_separable),
                                           CROWD_CHECK(t_moves_v1, is_separable),
                                           CROWD_CHECK(t_moves_v3, is_separable),
                                           CROWD_CHECK(t_moves_metropolis, is_separable),
                                           CROWD_CHECK(moves_near_nuclei, has_nuclei),
                                           CROWD_CHECK(all_electron_moves, is_jointly_moved),
                                           {0}};
    const crowd_check wide_checks[] = {CROWD_CHECK(one_step_of_one_walker, NULL), {0}};
    return run_crowd_checks(checks, small_recipes) | run_crowd_checks(rich_checks, rich_recipes) |
           run_crowd_checks(backflow_checks, backflow_recipes) |
           run_crowd_checks(wide_checks, wide_backflow);
}
