/* Runs a sample on a back end, through mc_crowd_ops alone.
 * The back end is the CPU's, unless the environment variable MC_TEST_BACKEND names a library that
 * exports mc_cuda_backend. MC_TEST_FILTER picks tests by a pattern such as "*splines*mixed". */
#pragma once
#include "support/reference_walker.h"

/* Skips the calling test, saying why, if the library finds no device. */
const mc_backend *backend_under_test(void);

typedef struct {
    const mc_backend *backend; /* NULL: the one under test */
    bool mixed;
    int walkers, spare_slots;
    int crowds, delay_rank, threads; /* 0: the back end's choice, and one thread */
    const mc_observables *observables;
    const mc_derivatives *derivatives;
    int sample_capacity;
    bool all_electron_moves;
    size_t history_bytes;
    const mc_forward_walking *forward_walking;
    size_t forward_offset;
    bool as_many; /* the back end chooses as for a crowd that fills any device */
} crowd_setting;

typedef struct {
    sample *sample;
    crowd_setting setting;
    const mc_crowd_ops *ops;
    mc_tables *tables;
    mc_crowds *crowds;
    mc_resources resources;
    int count;               /* of the slots in use */
    size_t coordinates;      /* of one walker */
    uint64_t *ids;           /* [slots] */
    double *positions;       /* [slots][coordinates], as last loaded or read */
    mc_step_result *results; /* [slots], of the last step */
} test_crowd;

/* Loads sample_positions. The arrays belong to the sample. */
void crowd_open(sample *s, crowd_setting setting, test_crowd *crowd);
void crowd_close(test_crowd *crowd);

/* Loads crowd->positions and recomputes. */
void crowd_load(test_crowd *crowd);

/* Makes one step, reads the positions back, and moves the rule on to the next step. */
void crowd_step(test_crowd *crowd, mc_step_rule *rule);

/* Recomputes, and returns the largest drift that was found. */
double crowd_recompute(test_crowd *crowd);

/* Whether its results carry the rounding of floats. */
bool crowd_uses_floats(const test_crowd *crowd);

/* Measures in place, and compares each term and the amplitude of each walker with the reference. */
void crowd_assert_energies(test_crowd *crowd);

/* Makes steps, comparing each with the reference's from the same positions.
 * Returns the moves proposed, accepted and jumped, over the steps that were compared. */
typedef struct {
    int proposed, accepted, t_moves;
} crowd_tally;

crowd_tally crowd_assert_steps(test_crowd *crowd, mc_step_rule *rule, int steps);

/* Rules that start at an arbitrary sweep beyond 2^32. */
mc_step_rule vmc_rule(void);
mc_step_rule dmc_rule(mc_t_move_scheme t_moves);

/* A check becomes one cmocka test for each recipe that it applies to, in each precision. */
typedef struct {
    const char *name;
    void (*run)(sample *s, bool mixed);
    bool (*applies)(const sample_recipe *recipe); /* NULL: to all */
} crowd_check;

#define CROWD_CHECK(function, applies)                                                             \
    {                                                                                              \
#function, function, applies                                                               \
    }

/* Both lists end with a NULL name. Returns main's exit status. */
int run_crowd_checks(const crowd_check *checks, const sample_recipe *recipes);

bool has_pseudopotentials(const sample_recipe *recipe);
bool has_determinants(const sample_recipe *recipe);
bool has_everything(const sample_recipe *recipe); /* true of one rich recipe */

/* Up to about ten electrons; and one determinant larger than a delay rank of 32. */
extern const sample_recipe small_recipes[], wide_recipes[];
/* Small ones with three-body terms, cusps, expansions, the MPC energy and the flux. */
extern const sample_recipe rich_recipes[];
/* With backflow; the last few are so sparse that a move changes only some rows. */
extern const sample_recipe backflow_recipes[];
