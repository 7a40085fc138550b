/* Compiled for each scalar kind.
 * The responses z_i = y_i' of many determinants (wavefunction/derivatives.h). With Y completed by
 *     Y[h][reference[g]] = delta_hg - sum_p Y[h][p] T[g][p]
 * the vectors are y_i = sum_h x_i[h] Y[h], and so z_i = sum_h (x_i'[h] Y[h] + x_i[h] Y'[h]). */
#include "cuda/fermion/multideterminant.cuh"

#include "cuda/kernels.cuh"

inline namespace MC_KIND_NAMES
{
namespace
{

using tables_of_spin = mc_multideterminant_tables;

/* Leaves x_i'[h] in column[h][i], and returns the spin's part of chi'. */
__device__ mc_wide take_operator(const tables_of_spin &t, mc_matrices<mc_value> operated)
{
    const int n = t.n, orbitals = t.orbitals;
    for (int e = t.team.rank; e < n * orbitals; e += t.team.size)
        t.array(t.at.vectors)[e] = mc_convert<mc_wide>(
            operated.row(t.walker, t.block.first_electron + e / orbitals)[e % orbitals]);
    t.team.sync();
    const mc_wide chi_slope = t.differentiate_strings();
    for (int e = t.team.rank; e < n * n; e += t.team.size)
        t.array(t.at.column)[e] =
            mc_signed(true, mc_reduce_share<mc_sum>(0, 1, n, [&](size_t g) {
                          return t.array(t.at.slopes)[e / n * orbitals + t.strings.reference[g]] *
                                 t.row((int)g)[orbitals + e % n];
                      }));
    t.team.sync();
    return chi_slope;
}

/* Replaces a string's cofactors by the slopes of their products with its weight. */
__noinline__ __device__ void differentiate_cofactors(const tables_of_spin &t, int u,
                                                     mc_wide weight_slope)
{
    const int first = t.strings.first[u], k = t.strings.first[u + 1] - first;
    mc_minor m, change, slopes;
    for (int e = 0; e < k * k; e++) {
        const int hole = t.strings.holes[first + e / k],
                  particle = t.strings.particles[first + e % k];
        m[e / k][e % k] = t.row(hole)[particle];
        change[e / k][e % k] = t.array(t.at.vectors)[hole * t.orbitals + particle];
    }
    mc_cofactor_slopes(k, m, change, slopes);
    mc_wide *cofactors = t.array(t.at.cofactors) + t.strings.first_cofactor[u];
    for (int e = 0; e < k * k; e++)
        cofactors[e] =
            weight_slope * cofactors[e] + t.array(t.at.weights)[u] * slopes[e / k][e % k];
}

/* Y in `slopes`, and Y' in `response`. */
__device__ void differentiate_table(const tables_of_spin &t, mc_wide chi_slope)
{
    const mc_device_multideterminant &expansion = t.crowd.model.multideterminant;
    const mc_wide *others = t.array(t.crowd.scratch.multideterminant[1 - t.spin].ratio_slopes);
    const mc_wide scale = mc_reciprocal(t.differentiate());
    t.sum_lists(
        t.strings.count, t.strings.first_term,
        [&](size_t e) {
            const int k = t.strings.terms[e];
            return mc_phased(expansion, k, expansion.coefficients[k]) *
                   others[expansion.strings[k][1 - t.spin]];
        },
        [&](int u, mc_wide sum) { differentiate_cofactors(t, u, sum); });
    t.sum_lists(
        t.n * t.orbitals, t.strings.first_use,
        [&](size_t e) { return t.array(t.at.cofactors)[t.strings.uses[e].cofactor]; },
        [&](int e, mc_wide sum) {
            t.array(t.at.response)[e] = scale * (sum - t.array(t.at.slopes)[e] * chi_slope);
        });
}

__device__ void complete_table(const tables_of_spin &t)
{
    const int n = t.n, orbitals = t.orbitals;
    mc_wide *y = t.array(t.at.slopes), *y_slopes = t.array(t.at.response),
            *staged = y_slopes + n * orbitals;
    const auto dot = [&](const mc_wide *a, const mc_wide *b) {
        return mc_reduce_share<mc_sum>(0, 1, orbitals, mc_products<mc_wide>{a, b});
    };
    for (int e = t.team.rank; e < n * n; e += t.team.size) {
        const int h = e / n, g = e % n;
        staged[e] = mc_wide_of(h == g) - dot(y + h * orbitals, t.row(g));
        staged[n * n + e] =
            mc_signed(true, dot(y_slopes + h * orbitals, t.row(g)) +
                                dot(y + h * orbitals, t.array(t.at.vectors) + g * orbitals));
    }
    t.team.sync();
    for (int e = t.team.rank; e < n * n; e += t.team.size) {
        const int entry = e / n * orbitals + t.strings.reference[e % n];
        y[entry] = staged[e];
        y_slopes[entry] = staged[n * n + e];
    }
    t.team.sync();
}

__global__ void find_responses(MC_CONSTANT mc_crowd crowd, mc_matrices<mc_value> operated,
                               mc_matrices<mc_value> responses)
{
    const mc_team team;
    const int walker = (int)blockIdx.x;
    mc_wide chi_slope = {};
#pragma unroll 1
    for (int spin = 0; spin < MC_SPINS; spin++)
        chi_slope = chi_slope + take_operator({team, crowd, walker, spin}, operated);
#pragma unroll 1
    for (int spin = 0; spin < MC_SPINS; spin++) {
        const tables_of_spin t = {team, crowd, walker, spin};
        differentiate_table(t, chi_slope);
        complete_table(t);
        for (int e = team.rank; e < t.n * t.orbitals; e += team.size) {
            const int i = e / t.orbitals, p = e % t.orbitals;
            const mc_wide z = mc_reduce_share<mc_sum>(0, 1, t.n, [&](size_t h) {
                return t.array(t.at.column)[h * t.n + i] *
                           t.array(t.at.slopes)[h * t.orbitals + p] +
                       t.row((int)h)[t.orbitals + i] * t.array(t.at.response)[h * t.orbitals + p];
            });
            responses.row(walker, t.block.first_electron + i)[p] = mc_convert<mc_value>(z);
        }
    }
}

} // namespace

void mc_multideterminant_responses(mc_queue &queue, const mc_crowd &crowd, int threads,
                                   mc_matrices<mc_value> operated, mc_matrices<mc_value> responses)
{
    queue.launch(find_responses, dim3(crowd.walkers), threads, mc_team_memory(threads).bytes, crowd,
                 operated, responses);
}

} // namespace MC_KIND_NAMES
