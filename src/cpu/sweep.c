/* Compiled for each precision and instruction set. */
#include "cpu/hamiltonian/quadrature.h"
#include "walkers/nuclear_move.h"

/* The moves of walkers/l2_move.h and walkers/nuclear_move.h need the ions of the potentials. */
static const mc_reach *reach_of_moves(const mc_worker *worker)
{
    return worker->rule->l2_diffusion || worker->rule->nuclear_moves
               ? &worker->tables->ion_reach
               : &worker->tables->jastrow.reach;
}

/* From the separations, already found. */
static mc_nucleus nearest_nucleus(const mc_worker *worker)
{
    const mc_model *model = worker->tables->model;
    const mc_separations *ions = &worker->around.from[MC_IONS];
    mc_nucleus nearest = {.r = MC_FAR};
    for (int ion = 0; ion < ions->count; ion++) {
        const double charge = model->hamiltonian.bare_charges[model->system.ion_species[ion]];
        if (charge > 0 && ions->r[ion] < nearest.r)
            nearest = (mc_nucleus){
                (mc_real)charge, {ions->d[0][ion], ions->d[1][ion], ions->d[2][ion]}, ions->r[ion]};
    }
    return nearest;
}

/* Completes a proposal from Psi at the end of its shift, which is r, given the electron's Jastrow
 * sum where it stands. False if r is beyond a wall. */
static bool weigh(mc_worker *worker, int electron, mc_real old_jastrow, mc_proposal *move,
                  double r[3])
{
    for (int a = 0; a < 3; a++) r[a] = worker->positions[electron][a] + move->shift[a];
    if (!mc_cell_allows(worker->around.cell, r)) return false;
    worker->fermion_ops->propose(worker->fermion, electron, r, move);
    mc_real q[3];
    mc_pair_coordinates(worker->around.cell, r, q);
    mc_surroundings_find(&worker->around, reach_of_moves(worker), electron, q);
    const mc_pair_sums u =
        mc_cpu_jastrow_gradient(&worker->tables->jastrow, &worker->around, electron);
    move->log_jastrow_ratio = old_jastrow - u.value;
    for (int a = 0; a < 3; a++) move->velocity[a] -= u.gradient[a];
    return true;
}

static void put(mc_worker *worker, int electron, const double r[3])
{
    mc_place_electron(worker, electron, r);
    mc_cpu_jastrow_follow(&worker->tables->jastrow, &worker->around, electron);
}

/* The separations from where the electron stands are found before, and again after. */
static void try_t_move(mc_worker *worker, int electron, mc_stream stream)
{
    mc_t_move_offer offer;
    if (!mc_quadrature_offer_t_move(worker, mc_draw_t_move(stream, electron), &offer)) return;
    const mc_pair_sums u =
        mc_cpu_jastrow_gradient(&worker->tables->jastrow, &worker->around, electron);
    mc_proposal move = {.shift = {offer.shift[0], offer.shift[1], offer.shift[2]},
                        .spin.to = worker->spins ? worker->spins[electron] : 0};
    double r[3];
    if (weigh(worker, electron, u.value, &move, r) && mc_accepts_t_move(&offer, &move)) {
        worker->fermion_ops->accept_first(worker->fermion, electron);
        put(worker, electron, r);
        worker->result.t_moves++;
    }
    mc_look_around(worker, reach_of_moves(worker), electron);
}

static void propose(const mc_worker *worker, const mc_step_rule *rule, int electron,
                    mc_stream stream, const mc_real velocity[3], mc_proposal *move)
{
    if (rule->l2_diffusion) {
        mc_real sums[MC_L2_SUMS];
        mc_quadrature_l2_sums(worker, sums);
        mc_l2_propose(rule, sums, velocity, move);
    } else if (rule->nuclear_moves) {
        const mc_nucleus nearest = nearest_nucleus(worker);
        mc_propose_near_nucleus(rule, &nearest, velocity,
                                mc_draw(stream, MC_DRAW_NUCLEUS, electron), move);
    } else {
        mc_propose(rule, velocity, move->noise, move->shift);
    }
}

static bool accepts(const mc_worker *worker, const mc_step_rule *rule, mc_proposal *move,
                    double uniform)
{
    if (worker->spins) uniform *= mc_spin_bias(rule, &move->spin);
    if (rule->l2_diffusion) {
        mc_real sums[MC_L2_SUMS];
        mc_quadrature_l2_sums(worker, sums);
        mc_l2_reverse(rule, sums, move);
    } else if (rule->nuclear_moves) {
        const mc_nucleus nearest = nearest_nucleus(worker);
        return mc_accepts_near_nucleus(rule, &nearest, move, uniform);
    }
    return mc_accepts(rule, move, uniform);
}

static void move_electron(mc_worker *worker, const mc_step_rule *rule, int electron,
                          mc_stream stream, double step_length)
{
    double chi[3], r[3];
    mc_normals(mc_draw(stream, MC_DRAW_MOVE, electron), chi);
    const double uniform = mc_uniform(mc_draw(stream, MC_DRAW_ACCEPT, electron));

    const bool jumps = rule->t_moves == MC_T_MOVES_METROPOLIS &&
                       worker->tables->model->hamiltonian.nonlocal.present;
    mc_look_around(worker, jumps ? &worker->tables->ion_reach : reach_of_moves(worker), electron);
    if (jumps) try_t_move(worker, electron, stream);
    const mc_pair_sums u =
        mc_cpu_jastrow_gradient(&worker->tables->jastrow, &worker->around, electron);
    const mc_fermion_derivatives d = mc_fermion_gradient(worker, electron);
    mc_proposal move;
    mc_real velocity[3];
    for (int a = 0; a < 3; a++) {
        velocity[a] = d.gradient[a] - u.gradient[a];
        move.noise[a] = (mc_real)(step_length * chi[a]);
    }
    propose(worker, rule, electron, stream, velocity, &move);
    if (worker->spins)
        move.spin = mc_propose_spin(rule, worker->spins[electron], d.spin_gradient,
                                    mc_draw_spin_noise(rule, stream, electron));

    const bool accepted =
        weigh(worker, electron, u.value, &move, r) && accepts(worker, rule, &move, uniform);
    worker->fermion_ops->settle(worker->fermion, electron, accepted);
    const double diffusion = mc_dot(move.noise, move.noise);
    worker->result.proposed_r2 += diffusion;
    if (!accepted) return;
    put(worker, electron, r);
    if (worker->spins) worker->spins[electron] = move.spin.to;
    worker->result.accepted_r2 += diffusion;
    worker->result.accepted++;
}

void mc_sweep(mc_worker *worker, mc_stream stream)
{
    const mc_system *system = &worker->tables->model->system;
    for (int spin = 0, i = 0; spin < MC_SPINS; spin++) {
        const mc_step_rule rule = mc_rule_for_mass(worker->rule, system->kinds[spin].mass);
        const double step_length = sqrt(rule.timestep);
        for (const int end = i + system->spin_count[spin]; i < end; i++)
            move_electron(worker, &rule, i, stream, step_length);
    }
    mc_stopwatch_lap(worker->stopwatch, MC_PART_SWEEP);
}
