/* A molecule's orbitals at one point for each quad of a warp (base/quad.cuh). In each round the
 * four lanes take the next shells, as far as those have one l, so the whole warp keeps in step. */
#pragma once
#include "base/quad.cuh"
#include "cuda/orbitals/lcao.cuh"

inline namespace MC_PRECISION_NAMES
{

/* Adds a shell to each group of orbitals. */
template <int GROUPS>
static __forceinline__ __device__ void mc_add_shell_to(const mc_lcao_set::sample &s,
                                                       mc_lcao_set::lane_sums (&mine)[GROUPS])
{
    if (s.l == 0)
        MC_UNROLLED_FOR (g, GROUPS) mine[g].template add_shell<0>(s);
    else if (s.l == 1)
        MC_UNROLLED_FOR (g, GROUPS) mine[g].template add_shell<1>(s);
    else if (s.l == 2)
        MC_UNROLLED_FOR (g, GROUPS) mine[g].template add_shell<2>(s);
    else if (s.l == 3)
        MC_UNROLLED_FOR (g, GROUPS) mine[g].template add_shell<3>(s);
    else
        MC_UNROLLED_FOR (g, GROUPS) mine[g].add_high_shell(s);
}

/* Sets the five rows of a set with GROUPS groups. Ends with a synchronisation. */
template <int GROUPS>
static __forceinline__ __device__ void
mc_evaluate_in_quads(const mc_quad &quad, const mc_lcao_set &set, const double r[3], mc_real *rows)
{
    static_assert(MC_ORBITAL_GROUP == mc_quad::size);
    constexpr int pitch = GROUPS * MC_ORBITAL_GROUP;
    const int count = set.shell_count;
    const auto shell_from = [&](int start) {
        return set.shells[start + quad.rank < count ? start + quad.rank : count - 1];
    };
    mc_real point[3];
    set.relative(r, point);
    mc_lcao_set::lane_sums mine[GROUPS];
    MC_UNROLLED_FOR (g, GROUPS)
        mine[g] = {reinterpret_cast<const mc_real4 *>(set.coefficients.first) + g, GROUPS};
    mc_lcao_set::shell next = shell_from(0); /* loaded a round ahead */
#pragma unroll 1
    for (int start = 0; start < count;) {
        const mc_lcao_set::shell s = next;
        const bool alike = mc_exchange((int)s.l, quad.rank) == s.l && start + quad.rank < count;
        const int taken = __ffs((int)(~__ballot_sync(MC_WHOLE_WARP, alike) | 1U << quad.size)) - 1;
        start += taken;
        next = shell_from(start);
        mc_lcao_set::sample own = {{}, {}, s.first_function, s.l};
        mc_real r2;
        if (!mc_lcao_set::reaches(s, point, own.d, &r2) || quad.rank >= taken) continue;
        own.radial = set.radial(s, r2);
        mc_add_shell_to(own, mine);
    }
    MC_UNROLLED_FOR (g, GROUPS)
        MC_UNROLLED_FOR (d, 5)
            rows[d * pitch + g * MC_ORBITAL_GROUP + quad.rank] =
                mc_scatter_combined<mc_quad::size>(mine[g].sums[d].at, quad.rank, mc_add());
    quad.sync();
    if (set.cusps) set.cusps->correct_rows<false>(quad, r, rows, pitch);
}

} // namespace MC_PRECISION_NAMES
