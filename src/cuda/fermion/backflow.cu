/* Compiled for each scalar kind.
 * Backflow's kernels. In each a team takes one walker, and starts from its positions. */
#include "cuda/fermion/backflow.cuh"

#include "backflow/derivatives.h"
#include "cuda/fermion/backflow_rows.cuh"
#include "cuda/hamiltonian/quadrature.cuh"
#include "cuda/sweep.cuh"

inline namespace MC_KIND_NAMES
{
namespace
{

__forceinline__ __device__ mc_backflow_work *open_work(const mc_crowd &crowd, int walker,
                                                       mc_work_purpose purpose)
{
    mc_backflow_desk &desk = mc_desk();
    mc_backflow_work *w = &desk.work;
    if (MC_RANK == 0) {
        const mc_backflow_scratch &plan = crowd.scratch.backflow;
        mc_work_memory memory = {reinterpret_cast<char *>(&desk + 1),
                                 crowd.work<char>(walker, plan.slow),
                                 plan.fast_bytes[purpose == MC_FOR_MOVES    ? 0
                                                 : purpose == MC_FOR_ENERGY ? 1
                                                                            : 2],
                                 0, 0};
        mc_lay_out_work(static_cast<const mc_backflow_tables *>(crowd.model.backflow), purpose,
                        MC_THREADS, &memory, w);
        mc_attach_work(crowd, walker, w);
    }
    mc_sync();
    if (w->tables.keeps_rows)
        MC_EACH_SHARED (i, w->tables.electrons) w->kept_points[i][0] = NAN;
    return w;
}

/* The team's results are complete in every thread, so the first gives them as its share. */
class backflow_moves
{
  public:
    static constexpr bool SPINORS = false;
    struct task {
    };

    __forceinline__ __device__ backflow_moves(const mc_walker_spin &at, const task &, mc_range)
        : own(at), work(open_work(at.crowd, at.walker, MC_FOR_MOVES))
    {
        mc_backflow_begin(work);
    }

    __forceinline__ __device__ void begin_move(int) const {}
    __forceinline__ __device__ void prefetch(const double *) const {}
    __forceinline__ __device__ void end_sweep() const {}

    __forceinline__ __device__ void share_gradient(int i, mc_value (&shares)[3]) const
    {
        const mc_four gradient = mc_backflow_gradient(work, own.block.first_electron + i);
        for (int k = 0; k < 3; k++) shares[k] = mc_value_of(own.team.rank ? 0 : gradient.at[k]);
    }

    __forceinline__ __device__ void share_trial(int i, const double r[3], double,
                                                mc_value (&shares)[4]) const
    {
        const mc_value ratio =
            mc_backflow_try(work, own.block.first_electron + i, mc_place_of(r), MC_TRY_MOVE);
        const mc_four gradient =
            own.crowd.rule.use_drift ? mc_backflow_trial_gradient(work) : mc_four{};
        shares[0] = own.team.rank ? mc_value{} : ratio;
        for (int k = 0; k < 3; k++) shares[1 + k] = gradient.at[k] * shares[0];
    }

    __forceinline__ __device__ void end_move(int, bool accepted, mc_value) const
    {
        if (accepted) mc_backflow_accept(work);
        own.team.sync();
    }

  private:
    const mc_walker_spin &own;
    mc_backflow_work *const work;
};

/* The work that needs no derivatives shares one kernel, and so one copy of its code. */
struct errand {
    enum { RECOMPUTE, DISPLACE, PREPARE_RATIOS, EACH_RATIO } kind;
    double *drift;
    mc_matrices<double> points;
    int count;
    mc_matrices<mc_value> ratios;
    mc_ratio_plan plan;
};

__forceinline__ __device__ void report_determinants(const mc_crowd &crowd, int walker,
                                                    const mc_backflow_work *w, double *drift)
{
    MC_EACH_SHARED (i, crowd.model.electrons)
        crowd.coordinates(walker)[i] = crowd.model.coordinates_of(crowd.position(walker, i));
    MC_EACH_SHARED (spin, MC_SPINS) {
        const mc_polar found = w->spins[spin].determinant;
        double *change = drift + (size_t)2 * spin * crowd.walkers + walker;
        double *logs = mc_logarithms_in(drift, crowd.walkers, spin) + walker;
        change[0] = logs[0] = 0;
        change[crowd.walkers] = isfinite(found.modulus) ? 1 : INFINITY;
        logs[crowd.walkers] =
            atan2((double)mc_imaginary_part(found.phase), (double)mc_real_part(found.phase));
    }
}

/* Each particle gets an equal share of the ratio. */
__forceinline__ __device__ void displace(const mc_crowd &crowd, int walker, mc_backflow_work *w)
{
    const int count = crowd.model.electrons;
    const mc_polar before = mc_backflow_determinant(w);
    mc_all_electron_step *steps = crowd.all_electron_steps(walker);
    MC_EACH_SHARED (i, count)
        if (steps[i].allowed)
            crowd.place(walker, i, steps[i].to, crowd.model.coordinates_of(steps[i].to));
    mc_backflow_begin(w);
    const mc_polar after = mc_backflow_determinant(w);
    MC_EACH_SHARED (i, count) {
        steps[i].ratio2 = steps[i].allowed ? exp(2 * (after.modulus - before.modulus) / count) : 0;
        steps[i].changes_sign =
            MC_PARTS == 1 && i == 0 && mc_real_part(after.phase * before.phase) < 0;
    }
}

__global__ void __launch_bounds__(MC_MOST_BACKFLOW_THREADS, 2)
    run_errand(MC_CONSTANT mc_crowd crowd, MC_CONSTANT errand task)
{
    const int walker = (int)blockIdx.x, electrons = crowd.model.electrons;
    const bool prepares = task.kind == errand::PREPARE_RATIOS;
    if (prepares && mc_keeps_ratios(crowd, walker)) return;
    mc_backflow_work *w = open_work(crowd, walker, MC_FOR_MOVES);
    if (prepares && MC_RANK == 0) {
        char *state = crowd.work<char>(walker, task.plan.state);
        mc_work_memory memory = {state, state + task.plan.state_fast, task.plan.state_fast, 0, 0};
        mc_lay_out_shared_state(&w->tables, task.plan.teams, &memory, w);
    }
    mc_backflow_begin(w);
    switch (task.kind) {
    case errand::RECOMPUTE: return report_determinants(crowd, walker, w, task.drift);
    case errand::DISPLACE: return displace(crowd, walker, w);
    case errand::PREPARE_RATIOS: return;
    case errand::EACH_RATIO:
        MC_ROLLED_FOR (at, task.count * electrons) {
            const double *r = task.points.row(walker, at / electrons);
            const mc_value ratio = mc_backflow_try(w, at % electrons, mc_place_of(r), MC_TRY_RATIO);
            if (MC_RANK == 0) task.ratios.row(walker, at / electrons)[at % electrons] = ratio;
        }
    }
}

__global__ void __launch_bounds__(MC_MOST_BACKFLOW_THREADS, 1) measure(MC_CONSTANT mc_crowd crowd)
{
    const int walker = (int)blockIdx.x;
    mc_backflow_work *w = open_work(crowd, walker, MC_FOR_ENERGY);
    mc_backflow_measure(w);
    MC_EACH_SHARED (electron, crowd.model.electrons) {
        const mc_spin_block &block = crowd.model.spins[crowd.model.spin_of(electron)];
        const int i = electron - block.first_electron;
        const mc_backflow_slopes found = w->results[electron];
        crowd.state<mc_real>(walker, block.inverse)[(size_t)i * block.pitch] = 1;
        mc_value *rows = reinterpret_cast<mc_value *>(crowd.derivatives(walker, block, i));
        for (int k = 0; k < 4; k++)
            rows[k * block.pitch / MC_PARTS] = k < 3 ? found.gradient[k] : found.laplacian;
    }
    if (MC_RANK == 0)
        *crowd.state<double>(walker, crowd.model.log_chi) = mc_backflow_determinant(w).modulus;
}

__global__ void __launch_bounds__(MC_MOST_BACKFLOW_THREADS, 1)
    take_derivatives(MC_CONSTANT mc_crowd crowd, mc_device_derivatives parameters)
{
    const int walker = (int)blockIdx.x;
    mc_backflow_work *w = open_work(crowd, walker, MC_FOR_DERIVATIVES);
    MC_EACH_SHARED (i, crowd.model.electrons)
        for (int k = 0; k < 3; k++)
            w->adjoints[i].jastrow_gradient[k] =
                crowd.electron_terms(walker)[i].jastrow_gradient[k];
    mc_backflow_begin_derivatives(w);
    const int points = crowd.points_of(walker, {0, crowd.model.electrons}).count;
    MC_ROLLED_FOR (p, points) {
        const mc_quadrature_point point(crowd, walker, p);
        if (point.is_gap()) continue;
        mc_place r;
        point.position(crowd, walker, r.at);
        mc_backflow_differentiate_point(w, point.pair.electron, r,
                                        crowd.work<mc_real>(walker, crowd.scratch.term_factors)[p]);
    }
    mc_backflow_end_derivatives(w);
    const mc_derivative_block block = parameters.backflow;
    double *o = parameters.sample(walker) + block.first, *e = o + parameters.count;
    MC_EACH_SHARED (p, block.count) {
        const mc_coefficient_sums total = mc_chain_rule(&block, p, w->totals);
        o[p] = total.o;
        e[p] = total.e;
    }
}

/* A chosen point has a term, so D is not 0 there. */
__global__ void place_t_moves(MC_CONSTANT mc_crowd crowd)
{
    const int walker = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    if (walker >= crowd.walkers) return;
    const mc_t_move_state move = *crowd.work<mc_t_move_state>(walker, crowd.scratch.t_move);
    if (move.electron < 0) return;
    crowd.place(walker, move.electron, move.position, crowd.model.coordinates_of(move.position));
    crowd.results[walker].t_moves++;
}

mc_slices team_memory(const mc_crowd &crowd, int purpose)
{
    const mc_backflow_scratch &plan = crowd.scratch.backflow;
    return {mc_team_memory(plan.threads).bytes + sizeof(mc_backflow_desk) +
            plan.fast_bytes[purpose]};
}

template <class Kernel, class... Arguments>
void launch(mc_queue &queue, Kernel kernel, const mc_crowd &crowd, int purpose,
            const Arguments &...arguments)
{
    queue.launch(kernel, dim3(crowd.walkers), crowd.scratch.backflow.threads,
                 team_memory(crowd, purpose).bytes, crowd, arguments...);
}

} // namespace

void mc_backflow_sweep(mc_queue &queue, const mc_crowd &crowd, int spin, mc_range electrons)
{
    mc_sweep<backflow_moves, mc_all_terms>(
        queue, crowd, spin, electrons, crowd.scratch.backflow.threads, team_memory(crowd, 0), {});
}

// NOLINTNEXTLINE(readability-non-const-parameter): the kernel writes it
void mc_backflow_recompute(mc_queue &queue, const mc_crowd &crowd, const mc_orbital_set *,
                           const mc_inverter &, double *drift)
{
    launch(queue, run_errand, crowd, 0, errand{errand::RECOMPUTE, drift, {}, 0, {}, {}});
}

void mc_backflow_apply_t_moves(mc_queue &queue, const mc_crowd &crowd, const mc_orbital_set *)
{
    queue.launch(place_t_moves, dim3(mc_divide_up(crowd.walkers, MC_MOST_BACKFLOW_THREADS)),
                 MC_MOST_BACKFLOW_THREADS, 0, crowd);
}

void mc_backflow_differentiate(mc_queue &queue, const mc_crowd &crowd, const mc_orbital_set *,
                               const mc_device_derivatives &parameters)
{
    launch(queue, take_derivatives, crowd, 2, parameters);
}

void mc_measure_backflow(mc_queue &queue, const mc_crowd &crowd)
{
    if (crowd.model.backflow) launch(queue, measure, crowd, 1);
}

void mc_prepare_backflow_ratios(mc_queue &queue, const mc_crowd &crowd, const mc_ratio_plan &plan)
{
    launch(queue, run_errand, crowd, 0, errand{errand::PREPARE_RATIOS, nullptr, {}, 0, {}, plan});
}

void mc_backflow_each_ratio(mc_queue &queue, const mc_crowd &crowd, mc_matrices<double> points,
                            int count, mc_matrices<mc_value> ratios)
{
    launch(queue, run_errand, crowd, 0,
           errand{errand::EACH_RATIO, nullptr, points, count, ratios, {}});
}

void mc_backflow_displace(mc_queue &queue, const mc_crowd &crowd)
{
    launch(queue, run_errand, crowd, 0, errand{errand::DISPLACE, nullptr, {}, 0, {}, {}});
}

} // namespace MC_KIND_NAMES
