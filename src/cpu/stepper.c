/* Compiled for each precision and instruction set. */
#include "cpu/stepper.h"

#include "cpu/derivatives.h"
#include "cpu/estimators/ancestors.h"
#include "cpu/estimators/forces.h"

#include "cpu/hamiltonian/quadrature.h"

/* Null for a kind that was not built; the back end offers no such kind. */
static const mc_fermion_ops *fermion_for(const mc_model *model)
{
    const bool many = model->wavefunction.expansion != NULL;
    const mc_fermion_ops *kinds[2][2] = {{NULL}};
#ifdef MC_HAVE_KIND_d
    kinds[0][0] = many ? &MC_ISA_NAME(mc_many_determinants_d) : &MC_ISA_NAME(mc_slater_d);
    if (model->wavefunction.backflow) kinds[0][0] = &MC_ISA_NAME(mc_backflow_part_d);
#endif
#ifdef MC_HAVE_KIND_s
    kinds[0][1] = many ? &MC_ISA_NAME(mc_many_determinants_s) : &MC_ISA_NAME(mc_slater_s);
    if (model->wavefunction.backflow) kinds[0][1] = &MC_ISA_NAME(mc_backflow_part_s);
#endif
#ifdef MC_HAVE_KIND_z
    kinds[1][0] = many ? &MC_ISA_NAME(mc_many_determinants_z) : &MC_ISA_NAME(mc_slater_z);
    if (model->wavefunction.backflow) kinds[1][0] = &MC_ISA_NAME(mc_backflow_part_z);
    if (model->system.spinors) kinds[1][0] = &MC_ISA_NAME(mc_spinors_z);
#endif
#ifdef MC_HAVE_KIND_c
    kinds[1][1] = many ? &MC_ISA_NAME(mc_many_determinants_c) : &MC_ISA_NAME(mc_slater_c);
    if (model->wavefunction.backflow) kinds[1][1] = &MC_ISA_NAME(mc_backflow_part_c);
    if (model->system.spinors) kinds[1][1] = &MC_ISA_NAME(mc_spinors_c);
#endif
    return kinds[model->wavefunction.is_complex][sizeof(mc_real) == sizeof(float)];
}

static void combine_reach(mc_reach *total, const mc_reach *part)
{
    for (mc_partner_set set = 0; set < MC_PARTNER_SETS; set++)
        if (part->wanted[set]) mc_reach_extend(total, set, part->search[set]);
}

static mc_status build(const mc_model *model, mc_isa isa, mc_arena *arena, mc_step_plan *plan,
                       mc_error *err)
{
    MC_TRY(MC_ALLOCATE(arena, plan->tables, 1, err));
    mc_step_tables *t = plan->tables;
    t->model = model;
    t->isa = isa;
    for (int spin = 0; spin < MC_SPINS; spin++)
        t->inverse_masses[spin] = 1 / model->system.kinds[spin].mass;
    t->fermion.ops = fermion_for(model);
    if (!t->fermion.ops) return mc_fail(err, MC_BAD_INPUT, "this scalar kind was not built");
    MC_TRY(t->fermion.ops->build(&t->fermion, model, arena, err));
    MC_TRY(mc_cpu_jastrow_build(&t->jastrow, model, arena, err));
    MC_TRY(mc_cpu_coulomb_build(&t->coulomb, model, arena, err));
    t->measure_reach = mc_quadrature_reach(model);
    combine_reach(&t->measure_reach, &t->jastrow.reach);
    combine_reach(&t->measure_reach, &t->coulomb.reach);
    t->ion_reach = mc_quadrature_reach(model);
    combine_reach(&t->ion_reach, &t->jastrow.reach);
    if (model->hamiltonian.bare_charges)
        mc_reach_extend(&t->ion_reach, MC_IONS, mc_image_search_for(&model->system.cell, INFINITY));

    const int electrons = model->system.electron_count;
    t->coordinates_offset = mc_round_up(sizeof(mc_walker_record) +
                                            mc_system_coordinates(&model->system) * sizeof(double),
                                        MC_ALIGNMENT);
    t->fermion_offset = t->coordinates_offset + 3 * sizeof(mc_real) * mc_padded(electrons);
    plan->record_bytes = t->fermion_offset + t->fermion.state_bytes;
    plan->table_bytes = t->fermion.table_bytes;
    return MC_OK;
}

static mc_status create_worker(const mc_step_tables *tables, const mc_layout *layout,
                               const mc_worker *first, mc_stopwatch *stopwatch, mc_arena *arena,
                               mc_worker **worker, mc_error *err)
{
    MC_TRY(MC_ALLOCATE(arena, *worker, 1, err));
    mc_worker *w = *worker;
    w->tables = tables;
    w->stopwatch = stopwatch;
    w->fermion_ops = tables->fermion.ops;
    MC_TRY(w->fermion_ops->create(&tables->fermion, layout->delay_rank, tables->isa, stopwatch,
                                  arena, &w->fermion, err));
    const mc_system *system = &tables->model->system;
    MC_TRY(mc_surroundings_create(&w->around, system, arena, err));
    MC_TRY(mc_cpu_jastrow_create_scratch(&tables->jastrow, system, &w->around, arena, err));
    if (layout->derivatives)
        MC_TRY(
            mc_differentiator_create(&w->differentiator, layout->derivatives, tables, arena, err));
    if (layout->observables)
        MC_TRY(mc_observer_create(&w->observer, layout->observables, tables->model, arena, err));
    if (layout->forward_walking)
        MC_TRY(
            mc_ancestors_create(&w->ancestors, layout->forward_walking, tables->model, arena, err));
    if (layout->all_electron_moves) {
        MC_TRY(MC_ALLOCATE(arena, w->steps, system->electron_count, err));
        MC_TRY(MC_ALLOCATE(arena, w->velocities, system->electron_count, err));
    }
    MC_TRY(MC_ALLOCATE(arena, w->coulomb_scratch, tables->coulomb.scratch_reals, err));
    MC_TRY(mc_quadrature_create(&w->quadrature, tables->model, &tables->jastrow, arena, err));
    w->quadrature.determinant_only &= !layout->without_dla;
    if (mc_force_bins(layout->observables) == 0) return MC_OK;
    return mc_cpu_forces_create(w, layout->observables, first, arena, err);
}

static void attach(mc_worker *worker, mc_walker_record *record)
{
    const mc_step_tables *t = worker->tables;
    worker->positions = record->positions;
    if (t->model->system.spinors)
        worker->spins = (double *)(record->positions + t->model->system.electron_count);
    worker->around.particles[MC_ELECTRONS] = mc_particles_at(
        (mc_real *)((char *)record + t->coordinates_offset), t->model->system.electron_count);
    worker->fermion_ops->attach(worker->fermion, (char *)record + t->fermion_offset);
    mc_stopwatch_start(worker->stopwatch);
}

static double recompute(mc_worker *worker, mc_walker_record *record)
{
    attach(worker, record);
    bool finite = true;
    for (int i = 0; i < worker->tables->model->system.electron_count; i++) {
        const double *r = record->positions[i];
        finite &= isfinite(r[0] + r[1] + r[2]);
        mc_place_electron(worker, i, r);
    }
    const double drift = worker->fermion_ops->recompute(worker->fermion, record->positions);
    const double _Complex logarithm = worker->fermion_ops->log_determinants(worker->fermion);
    record->determinants = (mc_logarithm){creal(logarithm), cimag(logarithm)};
    const bool loaded = record->loaded;
    record->loaded = false;
    mc_stopwatch_lap(worker->stopwatch, MC_PART_RECOMPUTE);
    if (!finite || isinf(drift)) return INFINITY;
    return loaded ? 0 : drift;
}

static mc_step_result step(mc_worker *worker, mc_walker_record *record, const mc_step_rule *rule,
                           mc_stream stream, mc_force_slot forces)
{
    attach(worker, record);
    mc_cpu_jastrow_begin(&worker->tables->jastrow, &worker->around);
    worker->rule = rule;
    worker->result = (mc_step_result){0};
    for (int sweep = 0; sweep < rule->sweeps; sweep++) {
        const mc_stream own = {stream.key, stream.walker, stream.sweep + sweep};
        if (rule->all_electron_moves)
            mc_move_all_electrons(worker, own);
        else
            mc_sweep(worker, own);
    }
    if (!rule->measure) return worker->result;
    mc_measure(worker, stream);
    if (rule->forces) mc_find_force_terms(worker, stream, forces.past, forces.terms);
    if (mc_t_moves_follow_energy(rule)) mc_make_t_moves(worker, stream);
    return worker->result;
}

static void observe(mc_worker *worker, mc_walker_record *record, mc_stream stream, double weight,
                    const double *force_terms, mc_bin *bins)
{
    attach(worker, record);
    mc_observe(worker, stream, weight, force_terms, bins);
}

static void walk_forward(mc_worker *worker, mc_walker_record *record, void *history, int64_t number,
                         const mc_step_result *result, double weight, mc_bin *bins)
{
    attach(worker, record);
    mc_walk_forward(worker, history, number, result, weight, bins);
}

/* An expansion's coefficients are read in place. */
static mc_status reload(mc_step_tables *tables, mc_arena *arena, mc_error *err)
{
    mc_cpu_jastrow jastrow;
    MC_TRY(mc_cpu_jastrow_build(&jastrow, tables->model, arena, err));
    const mc_wavefunction *psi = &tables->model->wavefunction;
    mc_cpu_orbitals *sets = tables->fermion.orbitals, rotated[MC_SPINS];
    for (int spin = 0; sets && spin < MC_SPINS; spin++) {
        rotated[spin] = sets[spin];
        if (psi->rotations[spin])
            MC_TRY(mc_cpu_orbitals_build(&rotated[spin], psi->orbitals[spin], sets[spin].count,
                                         sets[spin].parts, arena, err));
    }
    for (int spin = 0; sets && spin < MC_SPINS; spin++) sets[spin] = rotated[spin];
    tables->jastrow = jastrow;
    if (tables->fermion.ops->reload) tables->fermion.ops->reload(&tables->fermion);
    return MC_OK;
}

const mc_stepper MC_ISA_NAME(MC_REAL_NAME(mc_stepper)) = {
    build, create_worker, recompute, step, mc_differentiate, observe, walk_forward, reload};
