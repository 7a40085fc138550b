#include "drivers/optimise/optimise.h"

#include "base/clock.h"
#include "base/log.h"
#include "drivers/optimise/correlated.h"
#include "drivers/optimise/probes.h"
#include "drivers/vmc.h"
#include "hamiltonian/chiesa.h"
#include "wavefunction/rotation_angles.h"
#include "wavefunction/stored_rotation.h"
#include "wavefunction/ties.h"

#include <string.h>

/* A step is judged on a quarter as many configurations as it came from, or in an automatic section
 * an eighth, within these bounds. The upper grows with that on the samples. */
static const double FEWEST_TO_JUDGE = 1024, MOST_TO_JUDGE = 65536;
/* Turned orbitals are checked at the end on at least this share of the last pass's samples. */
static const double CHECKED_SHARE = 0.5;
/* Later passes of an automatic section start near equilibrium. */
enum { LATER_WARMUP_DIVISOR = 16, AUTOMATIC_BLOCKS = 16, SHORTEST_AUTOMATIC_BLOCK = 8 };

typedef struct {
    mc_sampler *sampler;
    mc_pass *pass;
    mc_section section; /* the sampler's for this pass, with the time step in force */
    mc_optimiser_state *optimiser;
    const mc_parameters *parameters;
    const mc_selection *selection;
    double *values;     /* [parameters->size]: those that the pass will end with */
    double *step;       /* [P] */
    bool *is_local;     /* [P] */
    bool is_best;       /* the parameters that it began with are the best so far */
    int rounds;         /* of samples, each of which fills the matrix anew */
    mc_quality quality; /* of them all */
    mc_samples samples;
    mc_correlated set;
} workspace;

mc_status mc_optimise_install(const mc_run *run, const mc_capacity *fit, mc_snapshot *snapshot,
                              mc_error *err)
{
    const mc_parameters *parameters = &run->setup->parameters;
    if (!snapshot->parameters && !fit->selection) return MC_OK;
    mc_status status = MC_OK;
    if (!snapshot->parameters)
        status = mc_snapshot_keep_parameters(snapshot, parameters->size, parameters->values, err);
    if (status == MC_OK) {
        mc_parameters_set(parameters, snapshot->parameters);
        status = run->ops->reload_parameters(run->tables, NULL, err);
    }
    return mc_ranks_agree(run->ranks, status, err);
}

static size_t parameter_bytes(const workspace *work)
{
    return work->parameters->size * sizeof(double);
}

static mc_status allocate(workspace *work, mc_error *err)
{
    mc_arena *arena = &work->pass->arena;
    const mc_selection *selection = work->selection;
    const mc_run *run = work->sampler->run;
    const int count = mc_parameter_count(&selection->derivatives);
    bool *moves_phase = NULL;
    double *angle_norms = NULL;
    int backflow_count = 0;
    MC_TRY(MC_ALLOCATE(arena, work->values, work->parameters->size, err));
    MC_TRY(MC_ALLOCATE(arena, work->step, count, err));
    MC_TRY(MC_ALLOCATE(arena, work->is_local, count, err));
    MC_TRY(MC_ALLOCATE(arena, moves_phase, count, err));
    MC_TRY(MC_ALLOCATE(arena, angle_norms, count - selection->count, err));
    MC_TRY(mc_selection_angle_norms(work->parameters, selection, arena, angle_norms, err));
    memcpy(work->values, work->sampler->saved->parameters, parameter_bytes(work));
    for (int p = 0; p < count; p++) {
        const mc_parameter *listed =
            p < selection->count ? &work->parameters->list[selection->indices[p]] : NULL;
        work->is_local[p] = !listed || listed->local;
        const bool is_backflow = listed && listed->part == MC_VARY_BACKFLOW;
        moves_phase[p] = run->setup->model.wavefunction.is_complex && (!listed || is_backflow);
        backflow_count += is_backflow;
    }
    work->samples = (mc_samples){.ops = run->ops,
                                 .crowds = work->sampler->crowds,
                                 .ranks = run->ranks,
                                 .count = count,
                                 .rotation_count = count - selection->count,
                                 .angle_norms = angle_norms,
                                 .moves_phase = moves_phase,
                                 .backflow_count = backflow_count,
                                 .linear_count = mc_linear_count(&selection->derivatives),
                                 .is_local = work->is_local,
                                 .variance_share = work->section.optimiser.variance_share};
    return MC_OK;
}

static bool forms_matrices(const workspace *work)
{
    return mc_update_method_for(&work->section.optimiser, work->selection->count) !=
           MC_UPDATE_RECONFIGURATION;
}

static mc_problem problem_of(const workspace *work)
{
    const mc_sampler *sampler = work->sampler;
    const int64_t walkers = sampler->state.counts.walkers;
    const int64_t asked = work->section.optimiser.final_samples;
    const bool moves_nodes = work->selection->moves_nodes;
    const int64_t in_rounds = asked ? asked : MC_MOST_NODAL_SAMPLES;
    return (mc_problem){.parameters = mc_parameter_count(&work->selection->derivatives),
                        .electrons = mc_run_electrons(sampler->run),
                        .walkers = walkers,
                        .capacity = moves_nodes ? in_rounds : walkers * sampler->fit->sample_steps,
                        .asked = asked,
                        .has_angles = work->samples.rotation_count > 0,
                        .short_steps = !forms_matrices(work),
                        .purpose = moves_nodes ? (mc_purpose){0} : sampler->fit->purpose};
}

/* An automatic section's passes come before its blocks, which only measure the result. */
static void plan_collection(workspace *work)
{
    const mc_sampler *sampler = work->sampler;
    const mc_section *section = &work->section;
    const bool automatic = section->optimiser.automatic;
    mc_optimiser_state *optimiser = work->optimiser;
    mc_sample_collection *collection = &work->pass->collection;
    *collection =
        (mc_sample_collection){.blocks = section->blocks,
                               .steps = sampler->state.counts.steps / section->estimator_period,
                               .sample_steps = sampler->fit->sample_steps,
                               .differentiate = true};
    work->pass->ends_section = !automatic || mc_optimiser_has_finished(optimiser);
    work->rounds = 1;
    if (!automatic) return;
    if (work->pass->ends_section) {
        collection->sample_steps = collection->blocks * (int)collection->steps;
        collection->differentiate = false;
        const double samples =
            (double)collection->sample_steps * (double)sampler->state.counts.walkers;
        if (work->samples.rotation_count > 0)
            work->rounds = (int)fmax(1, ceil(CHECKED_SHARE * (double)optimiser->samples / samples));
        return;
    }
    const mc_problem problem = problem_of(work);
    if (optimiser->samples == 0) mc_budget_begin(optimiser, &problem);
    const double wanted = ceil((double)optimiser->samples / (double)problem.walkers);
    if (work->selection->moves_nodes) work->rounds = (int)ceil(wanted / sampler->fit->sample_steps);
    const double steps = fmin(ceil(wanted / work->rounds), sampler->fit->sample_steps);
    collection->blocks = (int)fmin(ceil(steps / SHORTEST_AUTOMATIC_BLOCK), AUTOMATIC_BLOCKS);
    if (work->rounds > 1) collection->blocks = 1;
    collection->steps = (int64_t)(steps / collection->blocks);
    collection->sample_steps = collection->blocks * (int)collection->steps;
}

/* To where they were when the pass began. A recompute must follow. */
static void return_walkers(mc_sampler *sampler)
{
    const mc_population *saved = &sampler->saved->walkers;
    if (sampler->status != MC_OK || sampler->count == 0) return;
    memcpy(sampler->walkers, saved->walkers, sampler->count * sizeof *sampler->walkers);
    sampler->status = sampler->run->ops->load_positions(sampler->crowds, sampler->count,
                                                        saved->positions, sampler->err);
}

static bool probe(workspace *work)
{
    if (!work->pass->collection.differentiate || work->selection->count == 0) return true;
    if (!mc_probe(work->sampler, forms_matrices(work), &work->pass->arena, &work->samples))
        return false;
    return_walkers(work->sampler);
    return mc_sampler_recompute(work->sampler, false);
}

static bool warm_up(workspace *work)
{
    mc_section *section = &work->section;
    int steps = section->warmup_steps;
    if (work->optimiser->pass > 0)
        steps = (steps + LATER_WARMUP_DIVISOR - 1) / LATER_WARMUP_DIVISOR;
    if (!section->optimiser.tunes_timestep)
        return mc_vmc_warm_up(work->sampler, steps, &(mc_tally){0});
    if (!mc_sample_collection_tune(work->sampler, steps, &section->timestep)) return false;
    work->optimiser->timestep = section->timestep;
    return true;
}

/* Sets the values to the snapshot's plus the step, which may be NULL. */
static void take_step(const workspace *work, const double *step)
{
    memcpy(work->values, work->sampler->saved->parameters, parameter_bytes(work));
    if (!step) return;
    mc_selection_add_step(work->selection, step, work->values);
    mc_selection_turn(work->parameters, work->selection, step + work->selection->count,
                      work->values);
}

/* A failure only ends the search; the sampler knows its cause. */
static mc_status compare(void *context, const double *step, mc_comparison *comparison,
                         mc_error *err)
{
    (void)err;
    workspace *work = context;
    mc_correlated *set = &work->set;
    *comparison = (mc_comparison){.change = INFINITY};
    take_step(work, step);
    if (!mc_parameters_legal(work->parameters, work->values)) return MC_OK;
    mc_load_parameters(work->sampler, work->values);
    if (!mc_correlated_evaluate(work->sampler, set)) return MC_RUN_FAILED;
    *comparison = mc_compare(work->sampler->run->ranks, &set->present, &set->trial, set->count,
                             work->section.optimiser.variance_share);
    mc_overlaps_compare(work->sampler->run->ranks, set, &work->pass->overlaps, comparison);
    return MC_OK;
}

/* A gain that is the size of the noise has a signal of about sqrt(P share) / 2, and all of a
 * rotation's gain may be that small. */
static double judged_share(const workspace *work)
{
    if (!work->section.optimiser.automatic) return 0.25;
    if (work->samples.rotation_count == 0) return 0.125;
    return fmin(fmax(128.0 / work->samples.count, 0.125), 0.5);
}

/* The step is judged on fresh configurations, since those that it was fitted to would flatter it.
 */
static bool find_step(workspace *work, mc_update *update)
{
    mc_sampler *sampler = work->sampler;
    const mc_optimiser_spec *spec = &work->section.optimiser;
    mc_pass *pass = work->pass;
    const double share = judged_share(work);
    const double most = work->selection->moves_nodes
                            ? MOST_TO_JUDGE * MC_MOST_NODAL_SAMPLES / MC_MOST_AUTOMATIC_SAMPLES
                            : MOST_TO_JUDGE;
    const double wanted = fmin(fmax(share * (double)pass->row.samples, FEWEST_TO_JUDGE), most);
    work->set.has_phases = pass->overlaps.penalised > 0;
    if (!mc_correlated_draw(sampler, (int64_t)wanted, &pass->arena, &work->set) ||
        !mc_overlaps_prepare(sampler, &work->set, &pass->arena, &pass->overlaps))
        return false;
    work->samples.penalty_count = pass->overlaps.penalised;
    work->samples.penalties = pass->overlaps.found;
    const mc_status status =
        mc_update_find(spec, &work->samples, work->optimiser->damping, (mc_judge){compare, work},
                       work->step, update, sampler->err);
    if (status != MC_OK && sampler->outcome == MC_SAMPLING) {
        sampler->status = status;
        sampler->outcome = MC_SAMPLING_FAILED;
    }
    mc_correlated_return_walkers(sampler, &work->set);
    return status == MC_OK;
}

static bool improve(workspace *work)
{
    const mc_optimiser_spec *spec = &work->section.optimiser;
    mc_pass_row *row = &work->pass->row;
    const mc_problem problem = problem_of(work);
    work->samples.holds_angles = spec->automatic && problem.has_angles &&
                                 work->selection->count > 0 &&
                                 mc_budget_holds_angles(work->optimiser, &problem, row->variance);
    mc_update update;
    if (!find_step(work, &update)) return false;
    work->pass->meets_lower_state = update.meets_lower_state;
    update.accepted &= !spec->frozen;
    take_step(work, update.accepted ? work->step : NULL);
    if (isfinite(update.comparison.change)) {
        row->change = update.comparison.change;
        row->change_error = update.comparison.error;
        row->effective_fraction = update.comparison.fraction;
    }
    row->damping = update.damping;
    if (!spec->frozen) row->outcome = update.accepted ? MC_PASS_ACCEPTED : MC_PASS_REJECTED;
    work->optimiser->damping = update.next_damping;
    if (spec->automatic) mc_budget_advance(work->optimiser, &problem, row->variance, &update);
    return true;
}

static bool holds_best(const workspace *work)
{
    const mc_snapshot *saved = work->sampler->saved;
    return memcmp(saved->parameters, saved->best_parameters, parameter_bytes(work)) == 0;
}

/* Keeps a round's gradient, before the next one takes its place in the matrix. */
static mc_status pool_gradient(workspace *work, mc_arena *scratch, double *columns, mc_error *err)
{
    mc_samples alone = work->samples;
    alone.earlier_rounds = 0;
    mc_averages averages;
    MC_TRY(mc_averages_create(&alone, scratch, &averages, err));
    for (int p = 0; p < alone.count; p++) columns[p] += averages.column[p];
    work->samples.earlier_columns = columns;
    work->samples.earlier_rounds++;
    return MC_OK;
}

/* The matrices need far fewer samples than the gradient does, and come from the last round. */
static bool gather(workspace *work)
{
    mc_sampler *sampler = work->sampler;
    mc_sample_collection *collection = &work->pass->collection;
    double *columns = NULL;
    if (sampler->status == MC_OK)
        sampler->status =
            MC_ALLOCATE(&work->pass->arena, columns, work->samples.count, sampler->err);
    bool going = true;
    for (int round = 1; going && round <= work->rounds; round++) {
        mc_arena scratch = {0};
        const bool is_last = round == work->rounds;
        collection->taken = 0;
        going = mc_sample_collection_gather(sampler, is_last ? &work->pass->arena : &scratch,
                                            collection);
        if (going) {
            work->samples.rows = collection->sample_steps * sampler->count;
            work->samples.energies = collection->energies;
            const mc_quality own = mc_quality_of(sampler->run->ranks, collection->energies,
                                                 collection->sample_steps, sampler->count);
            work->quality = mc_quality_pooled(work->quality, own, round);
        }
        if (going && !is_last && columns && collection->differentiate)
            sampler->status = pool_gradient(work, &scratch, columns, sampler->err);
        mc_arena_release(&scratch);
    }
    return going;
}

static mc_standing measure(const workspace *work)
{
    const mc_sampler *sampler = work->sampler;
    const mc_sample_collection *collection = &work->pass->collection;
    const mc_quality quality = work->quality;
    work->pass->row = (mc_pass_row){.number = work->optimiser->pass++,
                                    .samples = sampler->state.counts.walkers *
                                               collection->sample_steps * work->rounds,
                                    .timestep = work->section.timestep,
                                    .energy = quality.energy,
                                    .energy_error = quality.energy_error,
                                    .variance = quality.variance,
                                    .variance_error = quality.variance_error,
                                    .change = NAN,
                                    .change_error = NAN,
                                    .effective_fraction = NAN,
                                    .damping = work->optimiser->damping,
                                    .outcome = MC_PASS_MEASURED};
    return mc_optimiser_state_judge(work->optimiser,
                                    mc_overlaps_weigh(&work->pass->overlaps, quality),
                                    holds_best(work), work->section.optimiser.variance_share);
}

static bool make_pass(workspace *work)
{
    mc_sampler *sampler = work->sampler;
    mc_pass *pass = work->pass;
    if (sampler->status == MC_OK) sampler->status = allocate(work, sampler->err);
    plan_collection(work);
    if (!probe(work) || !warm_up(work) ||
        !mc_overlaps_measure(sampler, pass->collection.sample_steps, pass->collection.differentiate,
                             &pass->arena, &pass->overlaps) ||
        !gather(work))
        return false;
    const mc_standing standing = measure(work);
    work->is_best = standing == MC_BEST_SO_FAR;
    if (standing == MC_WORSE && !work->section.optimiser.frozen) {
        memcpy(work->values, sampler->saved->best_parameters, parameter_bytes(work));
        mc_optimiser_state_back_off(work->optimiser);
        return_walkers(sampler); /* some may have fallen where they would never get out */
        pass->row.outcome = MC_PASS_BACKED_OFF;
        pass->ends_section = !work->section.optimiser.automatic;
    } else if (pass->collection.differentiate && !improve(work)) {
        return false;
    }
    mc_load_parameters(work->sampler, work->values);
    return mc_sampler_recompute(sampler, false);
}

/* Parameters that have broken the sampling get no second try if there are better ones. */
static void give_up(const workspace *work)
{
    mc_snapshot *saved = work->sampler->saved;
    if (work->sampler->outcome == MC_SAMPLING_BROKE && !holds_best(work)) {
        memcpy(saved->parameters, saved->best_parameters, parameter_bytes(work));
        mc_optimiser_state_back_off(&saved->state.optimiser);
    }
    mc_load_parameters(work->sampler, saved->parameters);
}

bool mc_optimise_pass(mc_sampler *sampler, mc_pass *pass)
{
    const double start = mc_seconds();
    const mc_section *written = sampler->section;
    workspace work = {.sampler = sampler,
                      .pass = pass,
                      .section = *written,
                      .optimiser = &sampler->state.optimiser,
                      .parameters = &sampler->run->setup->parameters,
                      .selection = sampler->fit->selection};
    work.section.timestep = work.optimiser->timestep;
    sampler->section = &work.section;
    const bool made = make_pass(&work);
    sampler->section = written;
    if (!made) {
        give_up(&work);
        return false;
    }
    mc_snapshot *saved = sampler->saved;
    if (work.is_best) memcpy(saved->best_parameters, saved->parameters, parameter_bytes(&work));
    memcpy(saved->parameters, work.values, parameter_bytes(&work));
    const mc_model *model = &sampler->run->setup->model;
    mc_chiesa_update(&model->system, &model->wavefunction, &model->hamiltonian);
    pass->row.seconds = mc_seconds() - start;
    if (pass->ends_section && written->optimiser.automatic && !work.optimiser->converged)
        mc_warn("series %d: the optimiser had not converged after %d passes; another section would "
                "go on from here",
                written->series, MC_MOST_PASSES);
    return true;
}

/* QMCPACK's vp.h5 lists the parameters that may be optimised. The coefficients of an HDF5 list have
 * no other place, nor has a rotation, so opt.xml must then refer to it. */
static mc_status write_pass(const mc_sampler *sampler, mc_pass *pass, mc_error *err)
{
    const mc_run *run = sampler->run;
    const mc_parameters *parameters = &run->setup->parameters;
    const char **names, *text;
    double *values;
    MC_TRY(MC_ALLOCATE(&pass->arena, names, parameters->count, err));
    MC_TRY(MC_ALLOCATE(&pass->arena, values, parameters->count, err));
    mc_parameter_table table = {.names = names, .values = values};
    for (int k = 0; k < parameters->count; k++) {
        if (!parameters->list[k].optimised) continue;
        names[table.count] = parameters->list[k].name;
        values[table.count++] = parameters->values[k];
    }
    const mc_multideterminant_spec *expansion = parameters->expansion_spec;
    MC_TRY(mc_rotations_store(parameters, &pass->arena, err));
    for (int r = 0; r < parameters->rotation_count; r++)
        if (mc_rotation_is_written(parameters->rotations[r]))
            table.rotations[table.rotation_count++] = parameters->rotations[r];
    const bool named = sampler->section->optimiser.names_vp_file ||
                       (expansion && expansion->file) || table.rotation_count > 0;
    const mc_path path = mc_output_parameter_path(run->output);
    MC_TRY(run->describer.text(run->describer.input, parameters, named ? path.text : NULL,
                               &pass->arena, &text, err));
    return mc_output_write_pass(run->output, &pass->row, &table, text, err);
}

mc_status mc_optimise_report(const mc_sampler *sampler, mc_pass *pass, mc_error *err)
{
    const mc_run *run = sampler->run;
    if (pass->is_of_lower_state) return MC_OK;
    return mc_ranks_agree(run->ranks, run->output ? write_pass(sampler, pass, err) : MC_OK, err);
}
