/* Compiled for each scalar kind. */
#include "cuda/step.cuh"

#include "cuda/fermion/backflow.cuh"

inline namespace MC_KIND_NAMES
{

/* A launch of more teams than are resident ends with the device nearly empty. Such a crowd goes in
 * halves on two queues, so that each fills the other's gaps. If one launch takes a whole spin and
 * fills the device several times, the gaps cost less than the second queue. */
bool mc_stepper::sweeps_in_halves() const
{
    if (plan->crowds > 1 || profile || crowd.walkers <= plan->resident_teams) return false;
    return plan->panel_size < crowd.model.largest_order() ||
           crowd.walkers < 3 * plan->resident_teams;
}

void mc_stepper::sweep()
{
    if (crowd.rule.sweeps == 0) return;
    if (!sweeps_in_quads()) timed(MC_PART_SWEEP, [&] { mc_begin_terms(queue, crowd); });
    tables->fermion->sweep(*this);
}

void mc_stepper::move_all_electrons()
{
    mc_crowd moving = crowd;
    for (int done = 0; done < crowd.rule.sweeps; done++, moving.rule.first_sweep++) {
        mc_measure_backflow(queue, moving);
        mc_propose_all_electron_moves(queue, moving);
        if (crowd.model.backflow) mc_backflow_displace(queue, moving);
        for (int spin = 0; spin < MC_SPINS && !crowd.model.backflow; spin++)
            for (int i = 0; i < crowd.model.spins[spin].electrons; i++)
                tables->fermion->displace(queue, moving, tables->orbitals[spin], spin, i);
        mc_measure_backflow(queue, moving);
        mc_judge_all_electron_moves(queue, moving);
        tables->fermion->recompute(queue, moving, tables->orbitals, *inverter, drift);
    }
}

/* Spins with the same orbitals go together, which doubles the points in each cell of a spline.
 */
void mc_stepper::find_ratios()
{
    if (crowd.model.backflow) return mc_backflow_ratios(queue, crowd);
    if (crowd.model.spinors && tables->orbitals[0].form == mc_orbital_set::LCAO)
        return mc_lcao_spinor_ratios(queue, crowd, tables->orbitals[0]);
    for (int spin = 0; spin < (tables->spins_alike ? 1 : MC_SPINS); spin++) {
        const mc_spin_block &block = crowd.model.spins[spin];
        const mc_range electrons = {block.first_electron,
                                    tables->spins_alike ? crowd.model.electrons : block.electrons};
        if (electrons.count == 0) continue;
        tables->orbitals[spin].visit(
            [&](const auto &set) { mc_quadrature_ratios(queue, crowd, electrons, set); });
        mc_add_sphere_ratios(queue, crowd, electrons, tables->orbitals[spin]);
    }
}

void mc_stepper::measure()
{
    const bool after_sweep =
        crowd.rule.sweeps > 0 && !crowd.rule.all_electron_moves && !sweeps_in_quads();
    timed(MC_PART_KINETIC, [&] {
        mc_measure_backflow(queue, crowd);
        mc_measure_kinetic(queue, crowd, after_sweep);
    });
    if (crowd.model.projectors) {
        timed(MC_PART_NONLOCAL_RATIOS, [&] {
            mc_find_quadrature_pairs(queue, crowd);
            find_ratios();
        });
        timed(MC_PART_NONLOCAL_TERMS, [&] { mc_quadrature_terms(queue, crowd); });
    }
    timed(MC_PART_COULOMB, [&] {
        mc_measure_potentials(queue, crowd);
        mc_collect_energies(queue, crowd);
    });
}

void mc_stepper::differentiate()
{
    mc_differentiate_jastrow(queue, crowd, derivatives);
    if (derivatives.backflow.count + derivatives.expansion.count > 0)
        tables->fermion->differentiate(queue, crowd, tables->orbitals, derivatives);
    rotations.differentiate(queue, crowd, *tables->fermion, derivatives);
}

bool mc_stepper::has_t_move_rounds() const
{
    return crowd.model.projectors &&
           (crowd.rule.t_moves == MC_T_MOVES_V1 || crowd.rule.t_moves == MC_T_MOVES_V3);
}

void mc_stepper::make_t_moves()
{
    if (has_t_move_rounds()) queue.clear(any_t_move, sizeof(int));
    mc_choose_t_moves(queue, crowd, any_t_move);
    if (has_t_move_rounds()) queue.copy(any_t_move_on_host, any_t_move, sizeof(int));
    tables->fermion->apply_t_moves(queue, crowd, tables->orbitals);
}

void mc_stepper::begin_step()
{
    crowd.stale_only = false;
    if (crowd.rule.all_electron_moves)
        timed(MC_PART_SWEEP, [&] { move_all_electrons(); });
    else
        sweep();
    if (!crowd.rule.measure) return;
    measure();
    if (crowd.rule.differentiate) timed(MC_PART_DERIVATIVES, [&] { differentiate(); });
    if (crowd.rule.forces)
        timed(MC_PART_DERIVATIVES, [&] { forces.find(queue, crowd, *tables->fermion); });
    if (crowd.model.projectors && mc_t_moves_follow_energy(&crowd.rule))
        timed(MC_PART_T_MOVES, [&] { make_t_moves(); });
}

bool mc_stepper::continue_t_moves()
{
    if (!crowd.rule.measure || !has_t_move_rounds()) return false;
    queue.wait();
    if (queue.failed() || !*any_t_move_on_host) return false;
    crowd.stale_only = true;
    timed(MC_PART_T_MOVES, [&] {
        mc_measure_kinetic(queue, crowd);
        find_ratios();
        mc_quadrature_terms(queue, crowd);
        make_t_moves();
    });
    return true;
}

} // namespace MC_KIND_NAMES
