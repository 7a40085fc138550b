#include "drivers/correlated/mixture.h"

#include "base/log.h"
#include "drivers/correlated/evaluator.h"
#include "drivers/observe.h"
#include "drivers/vmc.h"

#include <string.h>

enum { PILOT_ROUNDS = 3, FEWEST_PILOT_STEPS = 2, PILOT_SAMPLES = 256 };
static const double POOR_OVERLAP = 0.5;

/* Over walkers and steps, for each geometry: w_k, w_k E_k, w_k w_0 / (w_k + w_0) and ln (p_k /
 * p_0). */
enum { WEIGHT, ENERGY, OVERLAP, LOG_RATIO, SUM_KINDS };
typedef struct {
    mc_fixed_sum of[SUM_KINDS][MC_MAX_GEOMETRIES];
} local_sums;
typedef struct {
    double of[SUM_KINDS][MC_MAX_GEOMETRIES];
} total_sums;

typedef struct {
    mc_tables *tables;         /* NULL for geometry 0, which is the sampler's */
    const mc_space_warp *warp; /* likewise */
    mc_evaluator evaluator;
    mc_energy_formula formula;
    double *log_density; /* [walkers] ln (p_k / c_k) */
} geometry;

struct mc_mixture {
    int count;
    geometry geometries[MC_MAX_GEOMETRIES];
    /* All [walkers] */
    double *positions, *warped; /* in geometry 0, and in another */
    int *chosen;                /* the geometry that moves each */
    int *walker_in, *from,
        *to; /* of one geometry's movers: by slot, and the copies that fill those */
    uint64_t *ids;
    local_sums sums;
    double values[MC_MAX_DIFFERENCES];
};

/* The distortions take the Jastrow factor that the input's crystal has now. */
static mc_status open_distortion(mc_sampler *sampler, int k, geometry *own, mc_error *err)
{
    const mc_run *run = sampler->run;
    const mc_model_setup *setup = run->geometries.setups[k];
    mc_layout layout = sampler->fit->layout;
    layout.observables = NULL;
    own->warp = &run->geometries.warps[k];
    own->formula = mc_energy_formula_of(&setup->model.hamiltonian);
    mc_parameters_set(&setup->parameters, run->setup->parameters.values);
    MC_TRY(run->ops->open(&setup->model, &run->options, &own->tables, err));
    return run->ops->create(own->tables, &layout, &own->evaluator.crowds, err);
}

mc_status mc_mixture_create(mc_sampler *sampler, mc_error *err)
{
    const mc_run *run = sampler->run;
    if (!run->geometries.distortions || sampler->section->method != MC_METHOD_VMC) return MC_OK;
    mc_arena *arena = &sampler->arena;
    const int capacity = sampler->fit->layout.capacity;
    MC_TRY(MC_ALLOCATE(arena, sampler->mixture, 1, err));
    struct mc_mixture *m = sampler->mixture;
    m->count = mc_geometry_count(&run->geometries);
    m->geometries[0] = (geometry){.evaluator.crowds = sampler->crowds, .formula = sampler->formula};
    for (int k = 0; k < m->count; k++) {
        geometry *own = &m->geometries[k];
        if (k > 0) MC_TRY(open_distortion(sampler, k - 1, own, err));
        MC_TRY(mc_evaluator_create(run->ops, own->evaluator.crowds, capacity, arena,
                                   &own->evaluator, err));
        MC_TRY(MC_ALLOCATE(arena, own->log_density, capacity, err));
    }
    int **const lists[] = {&m->chosen, &m->walker_in, &m->from, &m->to};
    for (size_t k = 0; k < sizeof lists / sizeof *lists; k++)
        MC_TRY(MC_ALLOCATE(arena, *lists[k], capacity, err));
    MC_TRY(MC_ALLOCATE(arena, m->positions, capacity * mc_run_coordinates(run), err));
    MC_TRY(MC_ALLOCATE(arena, m->warped, capacity * mc_run_coordinates(run), err));
    return MC_ALLOCATE(arena, m->ids, capacity, err);
}

void mc_mixture_destroy(mc_sampler *sampler)
{
    for (int k = 1; sampler->mixture && k < sampler->mixture->count; k++) {
        sampler->run->ops->destroy(sampler->mixture->geometries[k].evaluator.crowds);
        sampler->run->ops->close(sampler->mixture->geometries[k].tables);
    }
}

static double (*electrons_of(const mc_sampler *sampler, double *positions, int walker))[3]
{
    return (double(*)[3])(positions + walker * mc_run_coordinates(sampler->run));
}

static mc_status measure_geometry(const mc_sampler *sampler, const geometry *own, mc_step_rule rule)
{
    const struct mc_mixture *m = sampler->mixture;
    const int electrons = mc_run_electrons(sampler->run);
    memset(own->log_density, 0, sampler->count * sizeof *own->log_density);
    if (own->warp) {
#pragma omp parallel for num_threads(sampler->run->host_threads)
        for (int w = 0; w < sampler->count; w++)
            own->log_density[w] = mc_space_warp_apply(
                own->warp, electrons, (const double(*)[3])electrons_of(sampler, m->positions, w),
                electrons_of(sampler, m->warped, w));
    }
    MC_TRY(mc_evaluate(&own->evaluator, sampler->count, own->warp ? m->warped : m->positions,
                       sampler->ids, rule, sampler->err));
    for (int w = 0; w < sampler->count; w++)
        own->log_density[w] += 2 * own->evaluator.psi[w].modulus;
    return MC_OK;
}

/* Adds a measured walker to the sums, and draws the geometry that will move it. */
static void weigh_walker(mc_sampler *sampler, int w, mc_stream stream, mc_tally *tally)
{
    struct mc_mixture *m = sampler->mixture;
    double logs[MC_MAX_GEOMETRIES] = {0}, weights[MC_MAX_GEOMETRIES] = {0};
    double energies[MC_MAX_GEOMETRIES] = {0}, largest = -INFINITY, total = 0, checksum = 0;
    for (int k = 0; k < m->count; k++) {
        const geometry *own = &m->geometries[k];
        logs[k] = sampler->state.mixture.log_scale[k] + own->log_density[w];
        energies[k] = mc_local_energy(&own->formula, &own->evaluator.results[w]);
        largest = fmax(largest, logs[k]);
        checksum += logs[k] + energies[k];
    }
    for (int k = 0; k < m->count; k++) total += weights[k] = exp(logs[k] - largest);
    for (int k = 0; k < m->count; k++) weights[k] *= m->count / total;
    m->chosen[w] = 0;
    sampler->observation.weights[w] = 0;
    if (!mc_tally_measure(tally, &m->geometries[0].evaluator.results[w],
                          isfinite(checksum) ? energies[0] : NAN, weights[0])) {
        sampler->walkers[w].energy = NAN;
        return;
    }
    sampler->observation.weights[w] = weights[0];
    stream.walker = sampler->ids[w];
    double left = m->count * mc_uniform(mc_draw(stream, MC_DRAW_BRANCH, 0));
    for (int k = 0; k < m->count; left -= weights[k++]) {
        const double shared =
            weights[k] > 0 ? weights[k] * weights[0] / (weights[k] + weights[0]) : 0;
        const double terms[SUM_KINDS] = {weights[k], weights[k] * energies[k], shared,
                                         logs[k] - logs[0]};
        for (int kind = 0; kind < SUM_KINDS; kind++)
            mc_fixed_sum_add(&m->sums.of[kind][k], terms[kind]);
        if (left >= 0) m->chosen[w] = k;
    }
}

/* Every geometry's slots hold all the walkers, so those that it moves need only be brought to the
 * front. Returns their number. */
static int gather_movers(const mc_sampler *sampler, int k, int *copies)
{
    struct mc_mixture *m = sampler->mixture;
    int movers = 0;
    for (int w = 0; w < sampler->count; w++) movers += m->chosen[w] == k;
    *copies = 0;
    for (int slot = 0, later = movers; slot < movers; slot++) {
        m->walker_in[slot] = slot;
        if (m->chosen[slot] != k) {
            while (m->chosen[later] != k) later++;
            m->walker_in[slot] = m->from[*copies] = later++;
            m->to[(*copies)++] = slot;
        }
        m->ids[slot] = sampler->ids[m->walker_in[slot]];
    }
    return movers;
}

static mc_status move_walkers(mc_sampler *sampler, int k, const mc_step_rule *rule, mc_tally *tally)
{
    const struct mc_mixture *m = sampler->mixture;
    const geometry *own = &m->geometries[k];
    const mc_crowd_ops *ops = sampler->run->ops;
    mc_crowds *crowds = own->evaluator.crowds;
    const int electrons = mc_run_electrons(sampler->run);
    int copies = 0;
    const int movers = gather_movers(sampler, k, &copies);
    if (movers == 0) return MC_OK;
    MC_TRY(ops->clone(crowds, copies, m->from, m->to, sampler->err));
    MC_TRY(ops->advance(crowds, movers, m->ids, rule, 1, sampler->results, sampler->err));
    MC_TRY(ops->read_positions(crowds, movers, m->warped, sampler->err));
#pragma omp parallel for num_threads(sampler->run->host_threads)
    for (int slot = 0; slot < movers; slot++) {
        const double(*moved)[3] = (const double(*)[3])electrons_of(sampler, m->warped, slot);
        double(*home)[3] = electrons_of(sampler, m->positions, m->walker_in[slot]);
        if (own->warp)
            mc_space_warp_undo(own->warp, electrons, moved, home);
        else
            memcpy(home, moved, electrons * sizeof *home);
    }
    for (int slot = 0; slot < movers; slot++)
        mc_sampler_count_step(&sampler->walkers[m->walker_in[slot]], &sampler->results[slot],
                              tally);
    return MC_OK;
}

/* `step` counts those of a block, and is negative in the warm-up. */
static bool make_step(mc_sampler *sampler, int64_t step)
{
    const struct mc_mixture *m = sampler->mixture;
    const mc_stream stream = mc_sampler_stream(sampler);
    mc_step_rule in_place = mc_rule_in_place(stream), moving = mc_sampler_rule(sampler);
    in_place.skips_mpc = step >= 0 && mc_observation_skips_mpc(sampler, step);
    sampler->state.sweep++;
    for (int w = 0; w < sampler->count; w++) sampler->ids[w] = sampler->walkers[w].id;
    for (int k = 0; k < m->count && sampler->status == MC_OK; k++)
        sampler->status = measure_geometry(sampler, &m->geometries[k], in_place);
    mc_tally tally = {0}, moves = {0};
    for (int w = 0; w < sampler->count && sampler->status == MC_OK; w++)
        weigh_walker(sampler, w, stream, &tally);
    if (!mc_sampler_sync(sampler, &tally)) return false;
    if (step >= 0) mc_observation_add_step(sampler, step, mc_tally_sum(&tally, MC_SUM_WEIGHT));

    moving.key = stream.key;
    moving.first_sweep = (uint64_t)sampler->state.sweep;
    moving.sweeps = mc_vmc_sweeps(sampler->section);
    sampler->state.sweep += moving.sweeps;
    for (int k = 0; k < m->count && sampler->status == MC_OK; k++)
        sampler->status = move_walkers(sampler, k, &moving, &moves);
    if (!mc_sampler_sync(sampler, &moves)) return false;
    mc_tally_merge(&sampler->block, &tally, true);
    mc_tally_merge(&sampler->block, &moves, false);
    return true;
}

static total_sums sum_over_ranks(const mc_sampler *sampler)
{
    uint64_t digits[SUM_KINDS][MC_MAX_GEOMETRIES][MC_FIXED_SUM_DIGITS];
    total_sums totals;
    for (int kind = 0; kind < SUM_KINDS; kind++)
        for (int k = 0; k < MC_MAX_GEOMETRIES; k++)
            mc_fixed_sum_split(sampler->mixture->sums.of[kind][k], digits[kind][k]);
    mc_ranks_sum(sampler->run->ranks, (uint64_t *)digits, sizeof digits / sizeof(uint64_t));
    for (int kind = 0; kind < SUM_KINDS; kind++)
        for (int k = 0; k < MC_MAX_GEOMETRIES; k++)
            totals.of[kind][k] = mc_fixed_sum_value(mc_fixed_sum_join(digits[kind][k]));
    return totals;
}

/* Takes the walkers from the sampler's crowds, and gives them back. A recompute must follow. */
static bool make_steps(mc_sampler *sampler, int64_t steps, bool measured, total_sums *totals)
{
    struct mc_mixture *m = sampler->mixture;
    const mc_crowd_ops *ops = sampler->run->ops;
    m->sums = (local_sums){0};
    if (sampler->status == MC_OK && sampler->count > 0)
        sampler->status =
            ops->read_positions(sampler->crowds, sampler->count, m->positions, sampler->err);
    for (int64_t step = 0; step < steps; step++) {
        if (!make_step(sampler, measured ? step : -1)) return false;
        if (measured)
            mc_output_show_progress(sampler->run->output, (double)(step + 1) / (double)steps);
    }
    if (sampler->count > 0)
        sampler->status =
            ops->load_positions(sampler->crowds, sampler->count, m->positions, sampler->err);
    *totals = sum_over_ranks(sampler);
    return true;
}

static void report_overlaps(const mc_sampler *sampler, const total_sums *totals)
{
    const mc_distortions *set = sampler->run->geometries.distortions;
    const double *weights = totals->of[WEIGHT];
    for (int k = 1; k <= set->count; k++) {
        const double overlap = totals->of[OVERLAP][k] * (1 / weights[0] + 1 / weights[k]);
        mc_log("  correlated with distortion %d: their densities overlap by %.4f", k, overlap);
        if (overlap >= POOR_OVERLAP) continue;
        mc_warn("series %d: the wave function of %s overlaps the crystal's by only %.2f, so their "
                "difference gains little from correlation; the distortion is large, or other bands "
                "are filled",
                sampler->section->series, set->list[k - 1].file, overlap);
    }
}

/* The first guess at c_k is the geometric mean, which cannot overflow. */
bool mc_mixture_warm_up(mc_sampler *sampler)
{
    const int count = sampler->mixture->count;
    const int64_t walkers = sampler->state.counts.walkers;
    const int64_t steps = FEWEST_PILOT_STEPS + PILOT_SAMPLES / walkers;
    mc_mixture_state *state = &sampler->state.mixture;
    total_sums totals;
    if (!make_steps(sampler, 1, false, &totals)) return false;
    for (int k = 1; k < count; k++)
        state->log_scale[k] -= totals.of[LOG_RATIO][k] / (double)walkers;
    for (int round = 1; round <= PILOT_ROUNDS; round++) {
        if (!make_steps(sampler, steps, false, &totals)) return false;
        for (int k = 1; k < count && round < PILOT_ROUNDS; k++)
            state->log_scale[k] -= log((totals.of[WEIGHT][k] + 1) / (totals.of[WEIGHT][0] + 1));
    }
    for (int k = 0; k < count; k++)
        if (!(totals.of[WEIGHT][k] > 1))
            return mc_sampler_break(sampler, false,
                                    "the crystal and its distortions have no configurations in "
                                    "common");
    memcpy(state->weight, totals.of[WEIGHT], sizeof state->weight);
    memcpy(state->energy, totals.of[ENERGY], sizeof state->energy);
    report_overlaps(sampler, &totals);
    return mc_sampler_recompute(sampler, false);
}

/* A ratio of one block's sums would be biased by the order of 1 / its samples. So each E_k is
 * expanded about its value from all earlier steps, and divided by the block's own weight in
 * geometry 0, with which blocks are averaged. */
static void find_values(mc_sampler *sampler, const total_sums *block)
{
    const mc_distortions *set = sampler->run->geometries.distortions;
    mc_mixture_state *past = &sampler->state.mixture;
    double energies[MC_MAX_GEOMETRIES] = {0};
    for (int k = 0; k <= set->count; k++) {
        const double earlier = past->energy[k] / past->weight[k];
        const double excess = block->of[ENERGY][k] - earlier * block->of[WEIGHT][k];
        energies[k] = earlier + excess * past->weight[0] / past->weight[k] / block->of[WEIGHT][0];
    }
    for (int k = 0; k <= set->count; k++) {
        past->weight[k] += block->of[WEIGHT][k];
        past->energy[k] += block->of[ENERGY][k];
    }
    for (int c = 0; c < set->combination_count; c++) {
        double *value = &sampler->mixture->values[c];
        *value = 0;
        for (int k = 0; k < set->count; k++)
            *value += set->combinations[c].factors[k] * (energies[k + 1] - energies[0]);
    }
}

bool mc_mixture_block(mc_sampler *sampler)
{
    total_sums block;
    const int64_t steps = sampler->state.counts.steps / sampler->section->estimator_period;
    if (!make_steps(sampler, steps, true, &block)) return false;
    if (!(block.of[WEIGHT][0] > 0))
        return mc_sampler_break(sampler, false, "no walker came near the undistorted crystal");
    find_values(sampler, &block);
    return true;
}

const double *mc_mixture_values(const mc_sampler *sampler)
{
    return sampler->mixture ? sampler->mixture->values : NULL;
}
