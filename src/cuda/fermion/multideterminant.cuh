/* Many determinants on the device (determinant/multideterminant.h). A walker's record keeps Phi and
 * the vectors y_i. The tables between them are scratch, in double, made again from Phi after each
 * accepted move: O(n^2 M) and one small determinant for each string, with no drift. */
#pragma once
#include "cuda/crowd.cuh"
#include "cuda/reduce.cuh"
#include "determinant/minors.h"

inline namespace MC_KIND_NAMES
{

/* x, times i if the term is an imaginary part. */
MC_INLINE mc_wide mc_phased(const mc_device_multideterminant &expansion, int term, double x)
{
    const bool real = MC_PARTS == 1 || term < expansion.real_count;
    return mc_convert<mc_wide>(mc_complex<double>{real ? x : 0, real ? 0 : x});
}

/* One spin's tables for one walker. The team calls each method together, and ends it synchronised.
 */
struct mc_multideterminant_tables {
    const mc_team &team;
    const mc_crowd &crowd;
    const int walker, spin;

    const mc_spin_block &block = crowd.model.spins[spin];
    const mc_device_strings &strings = crowd.model.multideterminant.spins[spin];
    const mc_multideterminant_scratch &at = crowd.scratch.multideterminant[spin];
    const int n = block.order, orbitals = block.orbitals, width = orbitals + n;

    __device__ mc_wide *array(size_t offset) const
    {
        return crowd.work<mc_wide>(walker, offset);
    }

    /* Row h of [T, A^-1]. */
    __device__ mc_wide *row(int h) const
    {
        return array(at.table) + (size_t)h * width;
    }

    /* Calls store(i, sum of term(e) for e from first[i] to first[i + 1] - 1), for each i below
     * count. */
    template <class Term, class Store>
    __forceinline__ __device__ void sum_lists(int count, const int *first, Term term,
                                              Store store) const
    {
        const int lanes = mc_lanes_for(first[count] / (count + 1), 4), groups = team.size / lanes;
        for (int i = team.rank / lanes; i - team.rank / lanes < count; i += groups) {
            const int start = i < count ? first[i] + team.rank % lanes : 0,
                      end = i < count ? first[i + 1] : 0;
            const mc_wide sum =
                mc_across_lanes(mc_reduce_share<mc_sum>(start, lanes, end, term), lanes);
            if (i < count && team.rank % lanes == 0) store(i, sum);
        }
        team.sync();
    }

    /* [Phi, 1] becomes [T, A^-1] by Gauss-Jordan elimination; a thread keeps to its own columns.
     * det A is the product of what is passed to `factor`. */
    template <class Factor>
    __device__ void eliminate(Factor factor) const
    {
        mc_wide *column = array(at.column);
        for (int c = team.rank; c < width; c += team.size)
            for (int i = 0; i < n; i++)
                row(i)[c] = c < orbitals ? mc_convert<mc_wide>(reinterpret_cast<const mc_value *>(
                                               crowd.values(walker, block, i))[c])
                                         : mc_convert<mc_wide>(c - orbitals == i ? 1.0 : 0.0);
        for (int h = 0; h < n; h++) {
            team.sync();
            for (int i = team.rank; i < n; i += team.size) column[i] = row(i)[strings.reference[h]];
            team.sync();
            int best = h;
            for (int i = h + 1; i < n; i++)
                if (mc_modulus_squared(column[i]) > mc_modulus_squared(column[best])) best = i;
            factor(best == h ? column[best] : mc_wide{} - column[best]);
            const mc_wide scale = mc_reciprocal(column[best]);
            for (int c = team.rank; c < width; c += team.size) {
                const mc_wide scaled = row(best)[c] * scale;
                row(best)[c] = row(h)[c];
                for (int i = 0; i < n; i++)
                    row(i)[c] = i == h ? scaled : row(i)[c] - column[i == best ? h : i] * scaled;
            }
        }
        team.sync();
    }

    /* r_u, and its derivatives by T[holes[a]][particles[b]] at cofactors[a k + b]. */
    __device__ mc_wide expand_string(int u) const
    {
        const int k = strings.first[u + 1] - strings.first[u];
        const int *holes = strings.holes + strings.first[u],
                  *particles = strings.particles + strings.first[u];
        mc_wide *cofactors = array(at.cofactors) + strings.first_cofactor[u];
        const auto t = [&](int a, int b) { return row(holes[a])[particles[b]]; };
        if (k == 0) return mc_convert<mc_wide>(1.0);
        if (k == 1) return expand_small<1>(t, cofactors);
        if (k == 2) return expand_small<2>(t, cofactors);
        if (k == 3) return expand_small<3>(t, cofactors);
        for (int e = 0; e < k * k; e++) cofactors[e] = t(e / k, e % k);
        return mc_eliminate_cofactors(k, k, cofactors);
    }

    /* With a constant order the matrices stay in registers. */
    template <int k, class Element>
    static __forceinline__ __device__ mc_wide expand_small(Element element, mc_wide *cofactors)
    {
        mc_minor m, found;
        for (int e = 0; e < k * k; e++) m[e / k][e % k] = element(e / k, e % k);
        const mc_wide determinant = mc_cofactors(k, m, found);
        for (int e = 0; e < k * k; e++) cofactors[e] = found[e / k][e % k];
        return determinant;
    }

    /* T, A^-1 and every r_u, from Phi. */
    template <class Factor>
    __forceinline__ __device__ void tabulate(Factor factor) const
    {
        eliminate(factor);
        for (int u = team.rank; u < strings.count; u += team.size)
            array(at.ratios)[u] = expand_string(u);
        team.sync();
    }

    __noinline__ __device__ void tabulate() const
    {
        tabulate([](mc_wide) {});
    }

    /* d chi / d r_u, from the other spin's ratios. It holds while this spin moves. */
    __noinline__ __device__ void weigh_strings() const
    {
        const mc_device_multideterminant &expansion = crowd.model.multideterminant;
        const mc_wide *others = array(crowd.scratch.multideterminant[1 - spin].ratios);
        const auto term = [&](size_t e) {
            const int k = strings.terms[e];
            return mc_phased(expansion, k, expansion.coefficients[k]) *
                   others[expansion.strings[k][1 - spin]];
        };
        sum_lists(strings.count, strings.first_term, term,
                  [&](int u, mc_wide sum) { array(at.weights)[u] = sum; });
    }

    __device__ mc_wide weighted_sum(size_t by_string) const
    {
        return mc_team_reduce<mc_sum>(team, strings.count,
                                      mc_products<mc_wide>{array(at.weights), array(by_string)});
    }

    /* Sets Y, and returns chi. */
    __noinline__ __device__ mc_wide differentiate() const
    {
        const mc_wide chi = weighted_sum(at.ratios), scale = mc_reciprocal(chi);
        const auto term = [&](size_t e) {
            const mc_device_strings::use use = strings.uses[e];
            return array(at.weights)[use.string] * array(at.cofactors)[use.cofactor];
        };
        sum_lists(n * orbitals, strings.first_use, term,
                  [&](int e, mc_wide sum) { array(at.slopes)[e] = scale * sum; });
        return chi;
    }

    /* From B in `vectors`, sets every r_u', and leaves T' there and A^-1 B in `slopes`. Returns
     * this spin's part of chi'. */
    __device__ mc_wide differentiate_strings() const
    {
        mc_wide *b = array(at.vectors), *solved = array(at.slopes), *table_slopes = b;
        for (int e = team.rank; e < n * orbitals; e += team.size)
            solved[e] = mc_reduce_share<mc_sum>(0, 1, n, [&](size_t i) {
                return row(e / orbitals)[orbitals + i] * b[i * orbitals + e % orbitals];
            });
        team.sync();
        for (int e = team.rank; e < n * orbitals; e += team.size)
            table_slopes[e] = solved[e] - mc_reduce_share<mc_sum>(0, 1, n, [&](size_t h) {
                                  return solved[e - e % orbitals + strings.reference[h]] *
                                         row((int)h)[e % orbitals];
                              });
        team.sync();
        for (int u = team.rank; u < strings.count; u += team.size) {
            const int first = strings.first[u], k = strings.first[u + 1] - first;
            const mc_wide *cofactors = array(at.cofactors) + strings.first_cofactor[u];
            array(at.ratio_slopes)[u] = mc_reduce_share<mc_sum>(0, 1, (size_t)k * k, [&](size_t e) {
                return cofactors[e] * table_slopes[strings.holes[first + e / k] * orbitals +
                                                   strings.particles[first + e % k]];
            });
        }
        weigh_strings();
        return weighted_sum(at.ratio_slopes);
    }

    /* The vectors y_i of `electrons`, as rows of `out`. Y is zero in the reference's columns. */
    __noinline__ __device__ void make_vectors(mc_range electrons, mc_wide *out) const
    {
        for (int e = team.rank; e < electrons.count * orbitals; e += team.size) {
            mc_wide sum = {};
            for (int h = 0; h < n; h++)
                sum = sum + array(at.slopes)[h * orbitals + e % orbitals] *
                                row(h)[orbitals + electrons.first + e / orbitals];
            out[e] = sum;
        }
        team.sync();
        mc_wide *occupied = array(at.column);
        for (int e = team.rank; e < electrons.count * n; e += team.size) {
            const int i = e / n, h = e % n;
            occupied[e] = row(h)[orbitals + electrons.first + i] -
                          mc_reduce_share<mc_sum>(0, 1, orbitals,
                                                  mc_products<mc_wide>{row(h), out + i * orbitals});
        }
        team.sync();
        for (int e = team.rank; e < electrons.count * n; e += team.size)
            out[e / n * orbitals + strings.reference[e % n]] = occupied[e];
        team.sync();
    }
};

/* The fermion part's `respond`, from tables that are up to date. It spoils their cofactors. */
void mc_multideterminant_responses(mc_queue &queue, const mc_crowd &crowd, int threads,
                                   mc_matrices<mc_value> operated, mc_matrices<mc_value> responses);

} // namespace MC_KIND_NAMES
