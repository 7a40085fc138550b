/* Compiled for each precision. */
#include "cuda/fermion/quads.cuh"

#include "cuda/jastrow/separable_quads.cuh"
#include "cuda/orbitals/lcao_quads.cuh"
#include "cuda/sweep.cuh"

inline namespace MC_PRECISION_NAMES
{
namespace
{

/* The groups of orbitals whose sums a thread's registers hold. */
constexpr int MOST_GROUPS = sizeof(mc_real) == sizeof(float) ? 3 : 2;
/* With fewer warps on a multiprocessor, teams are faster. */
constexpr int FEWEST_WARPS = sizeof(mc_real) == sizeof(float) ? 8 : 6;
/* Of a multiprocessor's shared memory. The rest is left to the cache, which must hold the basis. */
constexpr int SHARED_PERCENT = 85;

/* As the registers allow. */
constexpr int most_warps(int groups)
{
    return sizeof(mc_real) == sizeof(float) ? 20 - 4 * groups : 8;
}

int groups_of(const mc_spin_block &block)
{
    return block.pitch / MC_ORBITAL_GROUP;
}

__host__ __device__ const mc_separable_in_quads &separable_of(const mc_device_model &model)
{
    return mc_all_terms::get<mc_separable_in_quads>(model.terms);
}

/* A warp's shared memory. */
struct quad_memory {
    size_t matrices; /* mc_real [quads][stride]: the five rows, and then the inverse */
    size_t draws;    /* mc_move_draw [electrons][quads] */
    size_t bytes;
    int stride; /* an odd number of fours, so that the quads use different banks */

    quad_memory(const mc_device_model &model, const mc_spin_block &block)
        : stride((5 + block.order) * block.pitch | 4)
    {
        mc_slices slices;
        slices.add<char>(separable_of(model).shared_bytes());
        matrices = slices.add<mc_real>((size_t)mc_quad::IN_A_WARP * stride);
        draws = slices.add<mc_move_draw>((size_t)mc_quad::IN_A_WARP * block.electrons);
        bytes = slices.bytes;
    }
};

/* The fermion part of cuda/sweep.cuh, with the update of determinant/panel.cuh on the whole
 * inverse. */
template <int GROUPS>
struct quad_moves {
    static constexpr bool SPINORS = false;
    static constexpr int PITCH = GROUPS * MC_ORBITAL_GROUP;

    const mc_quad &quad;
    const mc_crowd &crowd;
    const mc_lcao_set &orbitals;
    const mc_spin_block &block;
    const int walker;
    mc_real *const rows;

    __forceinline__ __device__ mc_real4 *column(int i) const
    {
        return reinterpret_cast<mc_real4 *>(rows + (5 + i) * PITCH);
    }

    __forceinline__ __device__ void copy_inverse(const mc_real4 *from, mc_real4 *to) const
    {
        for (int at = quad.rank; at < block.order * GROUPS; at += quad.size) to[at] = from[at];
    }

    template <int count>
    __forceinline__ __device__ void project(int i, const mc_real *from,
                                            mc_real (&shares)[count]) const
    {
        for (mc_real &share : shares) share = 0;
        MC_UNROLLED_FOR (g, GROUPS)
            MC_UNROLLED_FOR (k, count)
                shares[k] += from[k * PITCH + 4 * g + quad.rank] * column(i)[g].at[quad.rank];
    }

    __forceinline__ __device__ void share_gradient(int i, mc_real (&shares)[3]) const
    {
        project(i, crowd.derivatives(walker, block, i), shares);
    }

    __forceinline__ __device__ void prefetch(const double *) const {}

    __forceinline__ __device__ void share_trial(int i, const double r[3], double,
                                                mc_real (&shares)[4]) const
    {
        mc_evaluate_in_quads<GROUPS>(quad, orbitals, r, rows);
        project(i, rows, shares);
    }

    __forceinline__ __device__ void end_move(int i, bool accepted, mc_real ratio) const
    {
        const mc_real4 *phi = reinterpret_cast<const mc_real4 *>(rows);
        const mc_real inverse_ratio = 1 / ratio;
        if (accepted) crowd.keep_rows(quad, walker, block, i, rows);
#pragma unroll 1
        for (int j = quad.rank; accepted && j < block.order; j += quad.size) {
            if (j == i) continue;
            mc_real overlap = 0;
#pragma unroll
            for (int p = 0; p < GROUPS; p++) {
                const mc_real4 a = phi[p], x = column(j)[p];
                for (int k = 0; k < 4; k++) overlap += a.at[k] * x.at[k];
            }
#pragma unroll
            for (int p = 0; p < GROUPS; p++) {
                const mc_real4 moved = column(i)[p];
                mc_real4 x = column(j)[p];
                for (int k = 0; k < 4; k++) x.at[k] -= overlap * inverse_ratio * moved.at[k];
                column(j)[p] = x;
            }
        }
        quad.sync();
        if (accepted)
            MC_UNROLLED_FOR (g, GROUPS) column(i)[g].at[quad.rank] *= inverse_ratio;
        quad.sync();
    }
};

/* An offer of a T-move puts its walker a move behind the others. A quad that has finished, or has
 * no walker of its own, keeps in step by trying an empty offer, which is never accepted. */
template <int GROUPS>
__global__ void __launch_bounds__(MC_WARP, most_warps(GROUPS))
    sweep_quads(MC_CONSTANT mc_crowd crowd, MC_CONSTANT mc_lcao_set orbitals, int spin,
                MC_CONSTANT quad_memory memory)
{
    using Moves = quad_moves<GROUPS>;
    const mc_quad quad;
    const mc_spin_block &block = crowd.model.spins[spin];
    const int wanted = (int)blockIdx.x * quad.IN_A_WARP + quad.place, count = block.electrons;
    const bool has_walker = wanted < crowd.walkers;
    const int walker = has_walker ? wanted : crowd.walkers - 1;
    mc_real *rows = mc_shared_at<mc_real>(memory.matrices) + quad.place * memory.stride;
    Moves fermion = {quad, crowd, orbitals, block, walker, rows};
    mc_mover<Moves, mc_term_list<mc_separable_in_quads>, mc_quad> mover = {quad, crowd, block,
                                                                           walker, fermion};
    const mc_separable_in_quads &separable = separable_of(crowd.model);
    const mc_real4 *electrons = crowd.coordinates(walker);
    mc_real4 *inverse = crowd.state<mc_real4>(walker, block.inverse);
    mc_move_draw *draws = mc_shared_at<mc_move_draw>(memory.draws) + quad.place;

    fermion.copy_inverse(inverse, fermion.column(0));
#pragma unroll 1
    for (int i = quad.rank; i < count; i += quad.size) draws[i * quad.IN_A_WARP] = mover.draw(i);
    separable.begin(quad, crowd.model, electrons, spin);
    quad.sync();
    bool jumped = false;
    for (int m = has_walker ? 0 : count; __ballot_sync(MC_WHOLE_WARP, m < count); m += !jumped) {
        const bool works = m < count;
        const int i = works ? m : 0;
        mc_prepared_move start = mover.start_of(i, draws[i * quad.IN_A_WARP]);
        if (!works) start.offer = {};
        const bool jumps = !works || (!jumped && start.offer.rate != 0);
        if (!jumped) separable.add_electron(quad, crowd.model, start.coordinates, -1);
        const bool accepted = mover.attempt(i, start, jumps);
        fermion.end_move(i, accepted, mover.ratio);
        if (!jumps)
            separable.add_electron(quad, crowd.model, electrons[block.first_electron + i], 1);
        jumped = jumps;
    }
    if (!has_walker) return;
    fermion.copy_inverse(fermion.column(0), inverse);
    mover.report();
}

template <int GROUPS = MOST_GROUPS>
auto kernel_for(int groups)
{
    if constexpr (GROUPS > 1)
        if (groups < GROUPS) return kernel_for<GROUPS - 1>(groups);
    return sweep_quads<GROUPS>;
}

} // namespace

int mc_resident_quads(const mc_device &device, const mc_device_model &model,
                      const mc_orbital_set orbitals[MC_SPINS])
{
    const unsigned separable = mc_all_terms::bits_of(mc_term_list<mc_separable_term>());
    if (model.spinors || model.cell.periodic || (model.terms.present & ~separable)) return 0;
    const size_t room = device.shared_per_multiprocessor * SHARED_PERCENT / 100;
    int warps = most_warps(1);
    for (int spin = 0; spin < MC_SPINS; spin++) {
        const mc_spin_block &block = model.spins[spin];
        if (block.electrons == 0) continue;
        if (orbitals[spin].form != mc_orbital_set::LCAO || groups_of(block) > MOST_GROUPS) return 0;
        const size_t each = quad_memory(model, block).bytes + mc_device::SHARED_FOR_DRIVER;
        warps =
            mc_clamp((long long)(room / each), 0, mc_clamp(most_warps(groups_of(block)), 0, warps));
    }
    return warps < FEWEST_WARPS ? 0 : warps * mc_quad::IN_A_WARP;
}

void mc_sweep_in_quads(mc_queue &queue, const mc_crowd &crowd, const mc_lcao_set &orbitals,
                       int spin)
{
    const mc_spin_block &block = crowd.model.spins[spin];
    if (block.electrons == 0) return;
    const quad_memory memory(crowd.model, block);
    mc_crowd group = crowd;
    group.rule = mc_rule_for_mass(&crowd.rule, block.kind.mass);
    const auto kernel = kernel_for(groups_of(block));
    queue.check(cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout,
                                     SHARED_PERCENT),
                "divide the memory on chip");
    queue.launch(kernel, dim3(mc_divide_up(crowd.walkers, mc_quad::IN_A_WARP)), MC_WARP,
                 memory.bytes, group, orbitals, spin, memory);
}

} // namespace MC_PRECISION_NAMES
