/* Compiled for each scalar kind.
 * One determinant for each spin. A sweep takes a panel in one launch, with the panel's columns of
 * the inverse on chip, and flushes the other columns between launches. */
#include "cuda/fermion/quads.cuh"
#include "cuda/fermion/rows.cuh"
#include "cuda/step.cuh"
#include "cuda/sweep.cuh"

inline namespace MC_KIND_NAMES
{
namespace
{

template <class Orbitals>
class panel_moves : public mc_row_moves<Orbitals>
{
  public:
    struct task {
        Orbitals orbitals;
        mc_row_plan plan;
        mc_matrices<mc_value> moved; /* for mc_flush; or empty */
    };

    __forceinline__ __device__ panel_moves(const mc_walker_spin &at, const task &given,
                                           mc_range electrons)
        : mc_row_moves<Orbitals>(at, given.orbitals, given.plan), moved(given.moved),
          first(electrons.first)
    {
        this->panel.copy_from(at.team, stored());
    }

    __forceinline__ __device__ void begin_move(int i)
    {
        this->column = i - first;
    }

    __forceinline__ __device__ void end_move(int i, bool accepted, mc_value ratio)
    {
        const mc_team &team = this->own.team;
        if (moved.first && (accepted || i != last_moved))
            this->panel.record(team, accepted, this->phi(), moved.row(this->own.walker, i - first));
        if (accepted) {
            last_moved = i;
            this->keep_rows(i);
            this->panel.accept(team, i - first, this->phi(), ratio);
        }
        team.sync();
    }

    __forceinline__ __device__ void end_sweep() const
    {
        stored().copy_from(this->own.team, this->panel);
    }

  private:
    const mc_matrices<mc_value> &moved;
    const int first;
    int last_moved = -1; /* its row must outlast a rejected second move */

    __forceinline__ __device__ mc_panel<mc_value> stored() const
    {
        const mc_walker_spin &at = this->own;
        mc_panel<mc_value> columns = this->panel;
        columns.columns = at.crowd.inverses<mc_value>(at.spin).row(at.walker, first);
        columns.pitch = columns.length;
        return columns;
    }
};

/* The usual runs have a kernel for their own form of orbitals and Jastrow terms. All others share
 * one, since each takes seconds to compile. */
void sweep_panel(const mc_stepper &stepper, mc_queue &queue, const mc_crowd &crowd, int spin,
                 mc_range panel, mc_matrices<mc_value> moved)
{
    const mc_orbital_set &orbitals = stepper.tables->orbitals[spin];
    const int threads = stepper.plan->threads;
    const mc_row_plan plan(crowd.model.spins[spin], orbitals, threads, panel.count);
    const auto launch = [&](const auto &set, auto terms) {
        using Moves = panel_moves<std::decay_t<decltype(set)>>;
        mc_sweep<Moves, decltype(terms)>(queue, crowd, spin, panel, threads, plan.memory.slices,
                                         {set, plan, moved});
    };
    if (mc_visit_spinors(orbitals, [&](const auto &set) { launch(set, mc_all_terms()); })) return;
    const auto usual = [&](const auto &set) {
        mc_inlined_terms::visit(crowd.model, [&](auto terms) { launch(set, terms); });
    };
    if (!mc_needs_general_sweep(crowd)) {
        if (orbitals.form == mc_orbital_set::SINGLE_SPLINE) return usual(orbitals.single_spline);
        if (orbitals.form == mc_orbital_set::DOUBLE_SPLINE) return usual(orbitals.double_spline);
        if (orbitals.form == mc_orbital_set::PLANE_WAVES) return usual(orbitals.plane_waves);
        if constexpr (MC_PARTS == 1)
            if (orbitals.form == mc_orbital_set::LCAO) return usual(orbitals.lcao);
    }
    launch(mc_any_orbitals<MC_PARTS>{orbitals}, mc_all_terms());
}

void sweep_spin(mc_stepper &stepper, mc_queue &queue, const mc_crowd &crowd, int spin)
{
    using matrices = mc_matrices<mc_value>;
    const mc_kernel_layout &plan = *stepper.plan;
    const mc_spin_block &block = crowd.model.spins[spin];
    const bool flushes = plan.panel_size < block.order;
    const auto move = [&](mc_range panel, matrices moved) {
        stepper.timed(MC_PART_SWEEP,
                      [&] { sweep_panel(stepper, queue, crowd, spin, panel, moved); });
    };
    const auto flush = [&](mc_range panel, mc_range targets, matrices moved) {
        const matrices overlaps = crowd.work_matrices<mc_value>(crowd.scratch.overlaps, 0);
        if (flushes)
            stepper.timed(MC_PART_FLUSH, [&] {
                mc_flush(queue, crowd.walkers, crowd.inverses<mc_value>(spin), panel, targets,
                         moved, overlaps);
            });
    };
    const matrices moved =
        flushes ? crowd.work_matrices<mc_value>(crowd.scratch.moved, block.pitch / MC_PARTS)
                : matrices{};
    mc_delay_updates(block.electrons, plan.delay_rank, plan.panel_size, moved, move, flush);
}

void sweep(mc_stepper &stepper)
{
    stepper.for_each_sweep([&](mc_queue &queue, const mc_crowd &walkers, int spin) {
        if (!stepper.sweeps_in_quads()) return sweep_spin(stepper, queue, walkers, spin);
        stepper.timed(MC_PART_SWEEP, [&] {
            mc_sweep_in_quads(queue, walkers, stepper.tables->orbitals[spin].lcao, spin);
        });
    });
}

int own_threads(const mc_device_model &)
{
    return 0;
}

size_t sweep_memory(const mc_spin_block &block, const mc_orbital_set &orbitals, int threads,
                    int electrons)
{
    return mc_sweep_memory(mc_row_plan(block, orbitals, threads, electrons).memory.slices,
                           electrons);
}

void lay_out_scratch(const mc_device_model &model, mc_kernel_layout &plan, mc_slices &slices)
{
    const size_t order = model.largest_order();
    if ((size_t)plan.panel_size >= order) return;
    plan.scratch.moved =
        slices.add<mc_value>(plan.delay_rank * mc_round_up(order, MC_ROW_MULTIPLE));
    /* A flush of k columns has at most order - k targets. */
    const size_t widest = mc_clamp(plan.delay_rank, 1, (int)order / 2);
    plan.scratch.overlaps =
        slices.add<mc_value>(widest * (order - widest) + MC_ROW_MULTIPLE * order);
}

void recompute(mc_queue &queue, const mc_crowd &crowd, const mc_orbital_set orbitals[MC_SPINS],
               const mc_inverter &inverter, double *drift)
{
    for (int spin = 0; spin < MC_SPINS; spin++)
        for (int first = 0; first < crowd.walkers; first += inverter.walkers) {
            const int walkers = mc_clamp(crowd.walkers - first, 1, inverter.walkers),
                      order = crowd.model.spins[spin].order;
            mc_fill_rows(queue, crowd, orbitals[spin], spin, {first, walkers}, inverter.matrices);
            mc_matrices<mc_value> inverse = crowd.inverses<mc_value>(spin);
            inverse.first = inverse.row(first, 0);
            double *change = drift + (size_t)2 * spin * crowd.walkers + first;
            if (order == 0) continue;
            mc_invert(queue, inverter, walkers, order, inverse, change, change + crowd.walkers);
            double *logs = mc_logarithms_in(drift, crowd.walkers, spin) + first;
            mc_find_determinants(queue, inverter, walkers, order, logs, logs + crowd.walkers);
        }
}

void apply_t_moves(mc_queue &queue, const mc_crowd &crowd, const mc_orbital_set orbitals[MC_SPINS])
{
    for (int spin = 0; spin < MC_SPINS; spin++)
        mc_jump_rows(queue, crowd, orbitals[spin], {spin, mc_jump::T_MOVE, true});
}

void displace(mc_queue &queue, const mc_crowd &crowd, const mc_orbital_set &orbitals, int spin,
              int i)
{
    mc_jump_rows(queue, crowd, orbitals, {spin, i, true});
}

void respond(mc_queue &queue, const mc_crowd &crowd, mc_matrices<mc_value> operated,
             mc_matrices<mc_value> work, mc_matrices<mc_value> responses)
{
    for (int spin = 0; spin < MC_SPINS; spin++) {
        const int n = crowd.model.spins[spin].order, first = crowd.model.spins[spin].first_electron;
        const mc_matrices<mc_value> x = crowd.inverses<mc_value>(spin);
        queue.multiply(crowd.walkers, n, n, n, 1, x, operated.from_row(first), true, 0, work);
        queue.multiply(crowd.walkers, n, n, n, -1, work, x, false, 0, responses.from_row(first));
    }
}

} // namespace

const mc_fermion_ops *mc_slater_part()
{
    static const mc_fermion_ops ops = {true,    own_threads, sweep_memory,  lay_out_scratch,
                                       sweep,   recompute,   apply_t_moves, displace,
                                       nullptr, respond};
    return &ops;
}

} // namespace MC_KIND_NAMES
