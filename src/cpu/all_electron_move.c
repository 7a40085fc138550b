/* Compiled for each precision and instruction set. The move of walkers/all_electron_move.h. */
#include "cpu/worker.h"

/* Returns J, and sets every particle's velocity. */
static double survey(mc_worker *worker)
{
    const mc_cpu_jastrow *jastrow = &worker->tables->jastrow;
    double exponent = 0;
    for (int i = 0; i < worker->tables->model->system.electron_count; i++) {
        mc_look_around(worker, &jastrow->reach, i);
        const mc_pair_sums u = mc_cpu_jastrow_gradient(jastrow, &worker->around, i);
        const mc_fermion_derivatives d = mc_fermion_gradient(worker, i);
        for (int a = 0; a < 3; a++) worker->velocities[i][a] = d.gradient[a] - u.gradient[a];
        exponent += mc_jastrow_share(u);
    }
    return exponent;
}

static mc_step_rule rule_for(const mc_worker *worker, int particle)
{
    const mc_system *system = &worker->tables->model->system;
    return mc_rule_for_mass(worker->rule, system->kinds[mc_spin_of(system, particle)].mass);
}

/* Takes the particles to their new places, or stops at one that cannot go there. Returns how many
 * have gone. */
static int displace(mc_worker *worker, mc_stream stream, mc_all_electron_move *move)
{
    const int count = worker->tables->model->system.electron_count;
    const mc_fermion_ops *ops = worker->fermion_ops;
    for (int i = 0; i < count; i++) {
        const mc_step_rule rule = rule_for(worker, i);
        mc_particle_step *step = &worker->steps[i];
        mc_proposal ratio = {.fermion_ratio2 = 1};
        double to[3];
        if (!mc_propose_step(&rule, worker->around.cell, stream, i, worker->positions[i],
                             worker->velocities[i], step, to) ||
            !(ops->jump_all || ops->jump(worker->fermion, i, to, &ratio)))
            return i;
        mc_place_electron(worker, i, to);
        move->log_probability += log((double)ratio.fermion_ratio2);
        move->changes_sign ^= ratio.changes_sign;
        move->distance2 += mc_dot(step->shift, step->shift);
    }
    const double _Complex logarithm =
        ops->jump_all ? ops->jump_all(worker->fermion, worker->positions) : 0;
    move->log_probability += 2 * creal(logarithm);
    move->changes_sign ^=
        !worker->tables->model->wavefunction.is_complex && cos(cimag(logarithm)) < 0;
    move->allowed = isfinite(creal(logarithm));
    return count;
}

void mc_move_all_electrons(mc_worker *worker, mc_stream stream)
{
    const mc_cpu_jastrow *jastrow = &worker->tables->jastrow;
    mc_all_electron_move move = {.log_probability = -2 * survey(worker)};
    const int moved = displace(worker, stream, &move);
    if (move.allowed) {
        mc_cpu_jastrow_begin(jastrow, &worker->around);
        move.log_probability += 2 * survey(worker);
        for (int i = 0; i < moved; i++) {
            const mc_step_rule rule = rule_for(worker, i);
            move.log_probability +=
                mc_step_log_bias(&rule, &worker->steps[i], worker->velocities[i]);
        }
    }
    const mc_all_electron_verdict verdict = mc_judge_all_electron_move(worker->rule, stream, &move);
    worker->result.proposed_r2 += verdict.proposed_r2;
    if (verdict.accepted) {
        worker->result.accepted_r2 += verdict.proposed_r2;
        worker->result.accepted += moved;
    } else {
        for (int i = 0; i < moved; i++) mc_place_electron(worker, i, worker->steps[i].from);
        mc_cpu_jastrow_begin(jastrow, &worker->around);
    }
    worker->fermion_ops->recompute(worker->fermion, worker->positions);
    mc_stopwatch_lap(worker->stopwatch, MC_PART_SWEEP);
}
