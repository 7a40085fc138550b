/* Compiled for each scalar kind.
 * Backflow's ratios at the quadrature points. A block takes a walker, and each of its warps a
 * point. Those of one sphere put the other electrons at nearly the same places, so the warps find
 * most of a spline's coefficients in the cache. */
#define MC_WARP_TEAMS
#include "cuda/fermion/backflow_rows.cuh"
#include "cuda/hamiltonian/quadrature.cuh"

inline namespace MC_KIND_NAMES
{
namespace
{

__forceinline__ __device__ mc_backflow_work *open_work(const mc_crowd &crowd, int walker,
                                                       const mc_ratio_plan &plan)
{
    using piece = mc_vector<int, 4>;
    const mc_team block;
    char *state = mc_shared_at<char>(plan.teams * sizeof(mc_backflow_desk));
    char *prepared = crowd.work<char>(walker, plan.state);
    for (size_t at = block.rank; at < plan.state_fast / sizeof(piece); at += block.size)
        reinterpret_cast<piece *>(state)[at] = reinterpret_cast<const piece *>(prepared)[at];
    mc_backflow_work *w = &mc_desk().work;
    if (MC_RANK == 0) {
        const auto *tables = static_cast<const mc_backflow_tables *>(crowd.model.backflow);
        mc_work_memory shared = {state, prepared + plan.state_fast, plan.state_fast, 0, 0};
        mc_work_memory own = {
            state + plan.state_fast + block.warp() * plan.team_fast,
            crowd.work<char>(walker, crowd.scratch.backflow.slow + block.warp() * plan.team_slow),
            plan.team_fast, 0, 0};
        mc_lay_out_shared_state(tables, plan.teams, &shared, w);
        mc_lay_out_ratio_work(tables, block.warp(), &own, w);
        mc_attach_work(crowd, walker, w);
    }
    return w;
}

__global__ void __launch_bounds__(MC_MAX_TEAM, 1)
    try_points(MC_CONSTANT mc_crowd crowd, MC_CONSTANT mc_ratio_plan plan)
{
    const mc_team block;
    const int walker = (int)blockIdx.x;
    if (mc_keeps_ratios(crowd, walker)) return;
    mc_backflow_work *w = open_work(crowd, walker, plan);
    const int count = crowd.points_of(walker, {0, crowd.model.electrons}).count;
    MC_ROLLED
    for (int p = block.warp(); p - block.warp() < count; p += plan.teams) {
        block.sync(); /* which keeps the warps on the same spheres */
        if (p >= count) continue;
        const mc_quadrature_point point(crowd, walker, p);
        if (point.is_gap() || crowd.skips(walker, point.pair.electron)) continue;
        mc_place r;
        point.position(crowd, walker, r.at);
        const mc_value ratio = mc_backflow_try(w, point.pair.electron, r, MC_TRY_RATIO);
        if (MC_RANK == 0) crowd.work<mc_real>(walker, crowd.scratch.terms)[p] = mc_real_part(ratio);
    }
}

} // namespace

void mc_try_backflow_points(mc_queue &queue, const mc_crowd &crowd, const mc_ratio_plan &plan)
{
    queue.launch(try_points, dim3(crowd.walkers), plan.teams * MC_WARP,
                 plan.teams * (sizeof(mc_backflow_desk) + plan.team_fast) + plan.state_fast, crowd,
                 plan);
}

} // namespace MC_KIND_NAMES
