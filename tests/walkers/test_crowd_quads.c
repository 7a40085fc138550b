/* A large crowd of a small molecule, which a GPU sweeps in quads, against the reference step. */
#include "support/crowd_fixture.h"
#include "support/testing.h"

// clang-format off
static const sample_recipe molecules[] = {
    {"separable", OPEN_CELL, .ions = 6, .up = 5, .down = 2, .orbitals = GAUSSIANS, .two_sets = true,
     .jastrow = SPLINE_JASTROW, .quadrature_rule = 2, .separable = true, .masses = true},
    {"high-l", OPEN_CELL, .ions = 2, .up = 2, .down = 1, .orbitals = HIGH_GAUSSIANS,
     .quadrature_rule = 2},
    {"walls", WALLED_CELL, .ions = 3, .up = 3, .down = 0, .orbitals = GAUSSIANS,
     .jastrow = SPLINE_JASTROW, .quadrature_rule = 2},
    {"cusps", OPEN_CELL, .ions = 2, .up = 3, .down = 2, .orbitals = SLATERS,
     .jastrow = PADE_JASTROW, .cusps = true, .separable = true},
    {0}};

/* The most orbitals that quads take in each precision. */
static const sample_recipe wide_molecules[] = {
    {"eight", OPEN_CELL, 1.6, .ions = 6, .up = 8, .down = 4, .orbitals = GAUSSIANS},
    {"twelve", OPEN_CELL, 1.6, .ions = 7, .up = 9, .down = 12, .orbitals = GAUSSIANS},
    {0}};
// clang-format on

/* One full warp of quads, and one with a lone walker. */
static crowd_tally follow(sample *s, bool mixed, mc_step_rule rule, int steps)
{
    test_crowd crowd;
    crowd_open(s, (crowd_setting){.mixed = mixed, .walkers = 9, .as_many = true}, &crowd);
    const crowd_tally tally = crowd_assert_steps(&crowd, &rule, steps);
    assert_in_range(tally.accepted, 1, tally.proposed - 1);
    assert_near(crowd_recompute(&crowd), 0, mixed ? 1e-3 : 1e-10);
    crowd_close(&crowd);
    return tally;
}

static void vmc(sample *s, bool mixed)
{
    mc_step_rule rule = vmc_rule();
    rule.sweeps = 2;
    follow(s, mixed, rule, 1);
}

static void damped_dmc(sample *s, bool mixed)
{
    const bool jumps = has_pseudopotentials(&s->recipe);
    mc_step_rule rule = dmc_rule(jumps ? MC_T_MOVES_METROPOLIS : MC_T_MOVES_OFF);
    rule.timestep = 0.5;
    rule.sweeps = 4;
    rule.nuclear_moves = !jumps;
    assert_int_equal(follow(s, mixed, rule, 2).t_moves > 0, jumps);
}

int main(void)
{
    const crowd_check checks[] = {CROWD_CHECK(vmc, NULL), CROWD_CHECK(damped_dmc, NULL), {0}};
    const crowd_check wide_checks[] = {CROWD_CHECK(vmc, NULL), {0}};
    return run_crowd_checks(checks, molecules) | run_crowd_checks(wide_checks, wide_molecules);
}
