/* What backflow's host code and its kernels agree on. */
#pragma once
#include "backflow/work.h"
#include "cuda/crowd.cuh"
#include "cuda/orbitals/lcao.cuh"

inline namespace MC_KIND_NAMES
{

struct mc_device_backflow : mc_backflow_tables {
    mc_lcao_set molecular[MC_SPINS]; /* with no shells, unless a real molecule's without cusps */
};

/* The warps of a block take turns at a walker's quadrature points. Offsets are in its scratch. */
struct mc_ratio_plan {
    int teams;
    size_t state;      /* of mc_lay_out_shared_state: what goes on chip, and then the rest */
    size_t state_fast; /* bytes */
    size_t team_fast, team_slow; /* bytes of mc_lay_out_ratio_work */
};

/* Leaves each walker's shared state in its scratch. */
void mc_prepare_backflow_ratios(mc_queue &queue, const mc_crowd &crowd, const mc_ratio_plan &plan);
void mc_try_backflow_points(mc_queue &queue, const mc_crowd &crowd, const mc_ratio_plan &plan);

/* In a later round of T-moves, a walker that made none keeps its ratios. */
static __forceinline__ __device__ bool mc_keeps_ratios(const mc_crowd &crowd, int walker)
{
    return crowd.stale_only &&
           crowd.work<mc_t_move_state>(walker, crowd.scratch.t_move)->electron < 0;
}

} // namespace MC_KIND_NAMES
