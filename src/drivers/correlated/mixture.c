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
    /* All [walkers] */
    double *positions;   /* in this geometry: of all walkers, and then of its movers by slot */
    double *log_density; /* ln (p_k / c_k) */
    int *walker_in, *from, *to; /* its movers by slot, and the copies that fill those */
    uint64_t *ids;              /* of its movers */
    int movers;
    mc_status status;
    mc_error err;
} geometry;

struct mc_mixture {
    int count;
    geometry geometries[MC_MAX_GEOMETRIES];
    /* All [walkers] */
    double *positions; /* in geometry 0 */
    int *chosen;       /* the geometry that moves each */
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
        MC_TRY(MC_ALLOCATE(arena, own->walker_in, capacity, err));
        MC_TRY(MC_ALLOCATE(arena, own->from, capacity, err));
        MC_TRY(MC_ALLOCATE(arena, own->to, capacity, err));
        MC_TRY(MC_ALLOCATE(arena, own->positions, capacity * mc_run_coordinates(run), err));
        MC_TRY(MC_ALLOCATE(arena, own->log_density, capacity, err));
        MC_TRY(MC_ALLOCATE(arena, own->ids, capacity, err));
    }
    MC_TRY(MC_ALLOCATE(arena, m->chosen, capacity, err));
    return MC_ALLOCATE(arena, m->positions, capacity * mc_run_coordinates(run), err);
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

typedef mc_status geometry_task(const mc_sampler *sampler, int k, const mc_step_rule *rule);

typedef void walker_task(const mc_sampler *sampler, const geometry *own, int slot);

/* On a GPU the geometries are tasks, so that one's warp, copies and waits hide behind the others'
 * kernels. The CPU's back end has the threads for itself. */
static void in_each_geometry(mc_sampler *sampler, geometry_task *task, const mc_step_rule *rule)
{
    struct mc_mixture *m = sampler->mixture;
    if (sampler->status != MC_OK) return;
    if (sampler->run->on_gpu) {
#pragma omp parallel num_threads(sampler->run->host_threads)
#pragma omp single
        for (int k = 0; k < m->count; k++) {
#pragma omp task
            m->geometries[k].status = task(sampler, k, rule);
        }
    }
    for (int k = 0; k < m->count && sampler->status == MC_OK; k++) {
        const geometry *own = &m->geometries[k];
        sampler->status = sampler->run->on_gpu ? own->status : task(sampler, k, rule);
        if (sampler->status != MC_OK) *sampler->err = own->err;
    }
}

/* For a geometry_task. */
static void in_each_slot(const mc_sampler *sampler, const geometry *own, int count,
                         walker_task *task)
{
    if (sampler->run->on_gpu) {
#pragma omp taskloop num_tasks(sampler->run->host_threads)
        for (int slot = 0; slot < count; slot++) task(sampler, own, slot);
        return;
    }
#pragma omp parallel for num_threads(sampler->run->host_threads)
    for (int slot = 0; slot < count; slot++) task(sampler, own, slot);
}

/* The density starts as the Jacobian. */
static void warp_walker(const mc_sampler *sampler, const geometry *own, int w)
{
    own->log_density[w] = mc_space_warp_apply(
        own->warp, mc_run_electrons(sampler->run),
        (const double(*)[3])electrons_of(sampler, sampler->mixture->positions, w),
        electrons_of(sampler, own->positions, w));
}

static void bring_home(const mc_sampler *sampler, const geometry *own, int slot)
{
    const int electrons = mc_run_electrons(sampler->run);
    const double(*moved)[3] = (const double(*)[3])electrons_of(sampler, own->positions, slot);
    double(*home)[3] = electrons_of(sampler, sampler->mixture->positions, own->walker_in[slot]);
    if (own->warp)
        mc_space_warp_undo(own->warp, electrons, moved, home);
    else
        memcpy(home, moved, electrons * sizeof *home);
}

static mc_status measure_geometry(const mc_sampler *sampler, int k, const mc_step_rule *rule)
{
    struct mc_mixture *m = sampler->mixture;
    geometry *own = &m->geometries[k];
    if (own->warp)
        in_each_slot(sampler, own, sampler->count, warp_walker);
    else
        memset(own->log_density, 0, sampler->count * sizeof *own->log_density);
    MC_TRY(mc_evaluate(&own->evaluator, sampler->count, own->warp ? own->positions : m->positions,
                       sampler->ids, *rule, &own->err));
    for (int w = 0; w < sampler->count; w++)
        own->log_density[w] += 2 * own->evaluator.psi[w].modulus;
    return MC_OK;
}

/* Adds a measured walker to the sums, and draws the geometry that will move it. */
static void weigh_walker(mc_sampler *sampler, int w, mc_stream stream, mc_tally *tally,
                         local_sums *sums)
{
    const struct mc_mixture *m = sampler->mixture;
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
            mc_fixed_sum_add(&sums->of[kind][k], terms[kind]);
        if (left >= 0) m->chosen[w] = k;
    }
}

/* Sums in fixed point do not depend on their order. */
static void weigh_walkers(mc_sampler *sampler, mc_stream stream, mc_tally *tally)
{
    local_sums *totals = &sampler->mixture->sums;
#pragma omp parallel num_threads(sampler->run->host_threads)
    {
        mc_tally own = {0};
        local_sums sums = {0};
#pragma omp for nowait
        for (int w = 0; w < sampler->count; w++) weigh_walker(sampler, w, stream, &own, &sums);
#pragma omp critical(mc_mixture_sums)
        {
            mc_tally_merge(tally, &own, true);
            for (int kind = 0; kind < SUM_KINDS; kind++)
                for (int k = 0; k < MC_MAX_GEOMETRIES; k++)
                    totals->of[kind][k].bits += sums.of[kind][k].bits;
        }
    }
}

/* Every geometry's slots hold all the walkers, so those that it moves need only be brought to the
 * front. Returns their number. */
static int gather_movers(const mc_sampler *sampler, int k, int *copies)
{
    struct mc_mixture *m = sampler->mixture;
    const geometry *own = &m->geometries[k];
    int movers = 0;
    for (int w = 0; w < sampler->count; w++) movers += m->chosen[w] == k;
    *copies = 0;
    for (int slot = 0, later = movers; slot < movers; slot++) {
        int w = slot;
        if (m->chosen[slot] != k) {
            while (m->chosen[later] != k) later++;
            w = own->from[*copies] = later++;
            own->to[(*copies)++] = slot;
        }
        own->walker_in[slot] = w;
        own->ids[slot] = sampler->ids[w];
    }
    return movers;
}

static mc_status move_walkers(const mc_sampler *sampler, int k, const mc_step_rule *rule)
{
    geometry *own = &sampler->mixture->geometries[k];
    const mc_crowd_ops *ops = sampler->run->ops;
    mc_crowds *crowds = own->evaluator.crowds;
    int copies = 0;
    const int movers = own->movers = gather_movers(sampler, k, &copies);
    if (movers == 0) return MC_OK;
    MC_TRY(ops->clone(crowds, copies, own->from, own->to, &own->err));
    MC_TRY(ops->advance(crowds, movers, own->ids, rule, 1, own->evaluator.results, &own->err));
    MC_TRY(ops->read_positions(crowds, movers, own->positions, &own->err));
    in_each_slot(sampler, own, movers, bring_home);
    return MC_OK;
}

static void count_moves(mc_sampler *sampler, mc_tally *tally)
{
    const struct mc_mixture *m = sampler->mixture;
    for (const geometry *own = m->geometries; own < m->geometries + m->count; own++)
        for (int slot = 0; slot < own->movers; slot++)
            mc_sampler_count_step(&sampler->walkers[own->walker_in[slot]],
                                  &own->evaluator.results[slot], tally);
}

/* `step` counts those of a block, and is negative in the warm-up. */
static bool make_step(mc_sampler *sampler, int64_t step)
{
    const mc_stream stream = mc_sampler_stream(sampler);
    mc_step_rule in_place = mc_rule_in_place(stream), moving = mc_sampler_rule(sampler);
    in_place.skips_mpc = step >= 0 && mc_observation_skips_mpc(sampler, step);
    sampler->state.sweep++;
    for (int w = 0; w < sampler->count; w++) sampler->ids[w] = sampler->walkers[w].id;
    in_each_geometry(sampler, measure_geometry, &in_place);
    mc_tally tally = {0}, moves = {0};
    if (sampler->status == MC_OK) weigh_walkers(sampler, stream, &tally);
    if (!mc_sampler_sync(sampler, &tally)) return false;
    if (step >= 0) mc_observation_add_step(sampler, step, mc_tally_sum(&tally, MC_SUM_WEIGHT));

    moving.key = stream.key;
    moving.first_sweep = (uint64_t)sampler->state.sweep;
    moving.sweeps = mc_vmc_sweeps(sampler->section);
    sampler->state.sweep += moving.sweeps;
    in_each_geometry(sampler, move_walkers, &moving);
    if (sampler->status == MC_OK) count_moves(sampler, &moves);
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
