/* Gaussian and Slater orbitals on the device (orbitals/lcao/lcao.h).
 * An orbital's share of a shell is R P, with the polynomial P = sum_m C_m M_m. So R and its
 * derivatives multiply P once, and the single functions are never formed. */
#pragma once
#include "cuda/orbitals/cusps.cuh"

inline namespace MC_PRECISION_NAMES
{

constexpr int MC_ORBITAL_GROUP = 4; /* reals of a row that one thread accumulates */

struct mc_lcao_set {
    struct alignas(4 * sizeof(mc_real)) primitive {
        mc_real exponent, coefficient;
        mc_real rate; /* -exponent / ln 2 */
        int power;

        __forceinline__ __device__ mc_real gaussian_value(mc_real r2) const
        {
            return coefficient * exp2(rate * r2);
        }

        __forceinline__ __device__ mc_real slater_value(mc_real r) const
        {
            mc_real value = coefficient * exp2(rate * r);
#pragma unroll 1
            for (int k = 0; k < power; k++) value *= r;
            return value;
        }
    };

    struct alignas(16) shell {
        mc_real centre[3], cutoff2; /* relative to `origin` */
        int first_function, first_primitive;
        short primitive_count, l;
        bool slater;
    };

    struct alignas(16) centre {
        mc_real position[3], cutoff2;
        int first_shell, end_shell;
    };

    /* One shell at one point. */
    struct alignas(16) sample {
        mc_real d[3];
        mc_shell_radial radial;
        int first_function, l;
    };

    /* A warp lists its samples here, and at the end its lanes' sums. */
    union warp_memory {
        sample samples[MC_WARP];
        mc_real4 sums[5][MC_WARP];
    };

    static constexpr int UNROLLED_L = 3;

    double origin[3];
    const shell *shells; /* sorted by form, so that the lanes of a warp take the same path */
    const primitive *primitives;
    int shell_count, function_count;
    mc_matrices<mc_real> coefficients; /* [function][orbital], padded with zeros */
    /* A warp is cut into slices, which share out the shells. A slice's lanes share out the groups
     * of orbitals, in several passes if they are more than a warp. */
    int slices, slice_width;
    /* For lcao_ratios.cu, if there are projectors: the shells in the model's order, and their
     * coefficients as [shell][group of orbitals][function]. */
    struct {
        int count;
        const centre *centres;
        const shell *shells;
        const mc_real4 *coefficients;
    } by_centre;
    const mc_cusp_tables *cusps; /* or NULL */

    size_t scratch_bytes(int threads) const
    {
        return threads / MC_WARP * sizeof(warp_memory);
    }

    long long useful_threads(int orbitals) const
    {
        return shell_count + (long long)function_count * orbitals / 64;
    }

    int folded_length() const
    {
        return 0;
    }

    __forceinline__ __device__ void relative(const double r[3], mc_real point[3]) const
    {
        for (int k = 0; k < 3; k++) point[k] = (mc_real)(r[k] - origin[k]);
    }

    /* Sets the offset d and its square. False if the shell is out of range. */
    static __forceinline__ __device__ bool reaches(const shell &s, const mc_real point[3],
                                                   mc_real d[3], mc_real *r2)
    {
        for (int k = 0; k < 3; k++) d[k] = point[k] - s.centre[k];
        *r2 = mc_dot(d, d);
        return *r2 < s.cutoff2;
    }

    __forceinline__ __device__ mc_shell_radial radial(const shell &s, mc_real r2) const
    {
        mc_shell_radial sum = {0, 0, 0};
        const primitive *p = primitives + s.first_primitive;
        if (s.slater) {
            const mc_real r = sqrt(r2);
#pragma unroll 1
            for (int k = 0; k < s.primitive_count; k++)
                mc_add_slater(&sum, p[k].slater_value(r), p[k].exponent, p[k].power, r);
            return sum;
        }
#pragma unroll 4
        for (int k = 0; k < s.primitive_count; k++) {
            const primitive own = p[k];
            mc_add_gaussian(&sum, own.gaussian_value(r2), own.exponent, r2);
        }
        return sum;
    }

    /* Calls visit(index, a, b, c) for the monomials x^a y^b z^c, with constant powers up to f. */
    template <class Visit>
    static __forceinline__ __device__ void for_each_monomial(int l, Visit visit)
    {
        if (l == 0) return visit_unrolled<0>(visit);
        if (l == 1) return visit_unrolled<1>(visit);
        if (l == 2) return visit_unrolled<2>(visit);
        if (l == 3) return visit_unrolled<3>(visit);
        loop_over_monomials(l, visit);
    }

    template <class Visit>
    static __forceinline__ __device__ void loop_over_monomials(int l, Visit visit)
    {
        int index = 0;
#pragma unroll 1
        for (int rest = 0; rest <= l; rest++)
#pragma unroll 1
            for (int c = 0; c <= rest; c++) visit(index++, l - rest, rest - c, c);
    }

    template <int l, class Visit>
    static __forceinline__ __device__ void visit_unrolled(Visit visit)
    {
#pragma unroll
        for (int rest = 0; rest <= l; rest++)
#pragma unroll
            for (int c = 0; c <= l; c++)
                if (c <= rest) visit(rest * (rest + 1) / 2 + c, l - rest, rest - c, c);
    }

    __forceinline__ __device__ void evaluate(const mc_team &team, const double r[3], size_t scratch,
                                             mc_real *rows, int pitch) const
    {
        warp_memory *memory = mc_shared_at<warp_memory>(scratch), &own = memory[team.warp()];
        const int groups = coefficients.pitch / MC_ORBITAL_GROUP;
        const int slice = mc_divide_lane(team.lane(), slice_width),
                  place = team.lane() - slice * slice_width;
        mc_real point[3];
        relative(r, point);
        for (int group = place; group - place < groups; group += slice_width) {
            const bool works = slice < slices && group < groups;
            lane_sums mine = {reinterpret_cast<const mc_real4 *>(coefficients.first) + group,
                              groups};
            for (int start = team.warp(); start < shell_count; start += team.size)
                add_shells(start + team.lane() * team.warps(), team.lane(), point, own.samples,
                           works ? slice : MC_WARP, mine);
            for (int d = 0; d < 5; d++) own.sums[d][team.lane()] = mine.sums[d];
            team.sync();
            for (int d = team.warp() * slices + slice; works && d < 5; d += team.warps() * slices) {
                mc_real4 sum = {};
                for (int warp = 0; warp < team.warps(); warp++)
#pragma unroll 4
                    for (int other = 0; other < slices; other++) {
                        const mc_real4 part = memory[warp].sums[d][other * slice_width + place];
                        for (int j = 0; j < MC_ORBITAL_GROUP; j++) sum.at[j] += part.at[j];
                    }
                reinterpret_cast<mc_real4 *>(rows + d * pitch)[group] = sum;
            }
            team.sync();
        }
        if (cusps) cusps->correct_rows<false>(team, r, rows, pitch);
    }

    /* One lane's share of the five rows, for one group of orbitals. */
    struct lane_sums {
        const mc_real4 *column; /* of the coefficients */
        int pitch;
        mc_real4 sums[5] = {};

        __forceinline__ __device__ void add(int d, mc_real factor, const mc_real4 &c)
        {
            for (int j = 0; j < MC_ORBITAL_GROUP; j++) sums[d].at[j] += factor * c.at[j];
        }

        template <int l>
        __forceinline__ __device__ void add_shell(const sample s)
        {
            const mc_real4 *c_m = column + (unsigned)(s.first_function * pitch);
            mc_real4 polynomial;
            visit_unrolled<l>([&](int m, int a, int b, int c) {
                const mc_real4 weights = c_m[m * pitch];
                const int powers[3] = {a, b, c};
                const auto lowered = [&](int axis, int by) {
                    return mc_power(s.d[0], a - by * (axis == 0)) *
                           mc_power(s.d[1], b - by * (axis == 1)) *
                           mc_power(s.d[2], c - by * (axis == 2));
                };
                const mc_real monomial = lowered(0, 0);
                for (int j = 0; j < MC_ORBITAL_GROUP; j++)
                    polynomial.at[j] =
                        m ? polynomial.at[j] + monomial * weights.at[j] : monomial * weights.at[j];
#pragma unroll
                for (int k = 0; k < 3; k++) {
                    const int n = powers[k];
                    if (n > 0) add(1 + k, s.radial.value * (mc_real)n * lowered(k, 1), weights);
                    if (n > 1)
                        add(4, s.radial.value * (mc_real)(n * (n - 1)) * lowered(k, 2), weights);
                }
            });
            add(0, s.radial.value, polynomial);
            for (int k = 0; k < 3; k++) add(1 + k, s.radial.slope_over_r * s.d[k], polynomial);
            add(4, s.radial.curvature + 2 * (l + 1) * s.radial.slope_over_r, polynomial);
        }

        __forceinline__ __device__ void add_high_shell(const sample s)
        {
            loop_over_monomials(s.l, [&](int m, int a, int b, int c) {
                const mc_real4 weights = column[(unsigned)((s.first_function + m) * pitch)];
                const mc_vector<mc_real, 5> chi = high_function(s, a, b, c);
                for (int d = 0; d < 5; d++) add(d, chi.at[d], weights);
            });
        }
    };

  private:
    /* One factor at a time, by the product rule, since the powers are not constants. */
    static __forceinline__ __device__ mc_vector<mc_real, 5> high_function(const sample &s, int a,
                                                                          int b, int c)
    {
        const mc_shell_radial &radial = s.radial;
        mc_vector<mc_real, 5> f = {{radial.value, radial.slope_over_r * s.d[0],
                                    radial.slope_over_r * s.d[1], radial.slope_over_r * s.d[2],
                                    radial.curvature + 2 * radial.slope_over_r}};
#pragma unroll
        for (int k = 0; k < 3; k++)
#pragma unroll 1
            for (int power = k == 0 ? a : k == 1 ? b : c; power > 0; power--) {
                const mc_real value = f.at[0], slope = f.at[1 + k];
                for (mc_real &entry : f.at) entry *= s.d[k];
                f.at[1 + k] += value;
                f.at[4] += 2 * slope;
            }
        return f;
    }

    /* Each lane samples the shell `index`, if there is one in range. The samples are listed by l,
     * and each slice adds its share of each list. */
    __forceinline__ __device__ void add_shells(int index, int lane, const mc_real point[3],
                                               sample *samples, int slice, lane_sums &mine) const
    {
        const shell s = shells[index < shell_count ? index : 0];
        sample own = {{}, {}, s.first_function, s.l};
        mc_real r2;
        const bool in_range = reaches(s, point, own.d, &r2) && index < shell_count;
        if (!__ballot_sync(MC_WHOLE_WARP, in_range)) return;
        if (in_range) own.radial = radial(s, r2);
        int starts[UNROLLED_L + 3] = {}, place = 0;
#pragma unroll
        for (int l = 0; l <= UNROLLED_L + 1; l++) {
            const bool listed = in_range && (l > UNROLLED_L ? s.l >= l : s.l == l);
            const unsigned lanes = __ballot_sync(MC_WHOLE_WARP, listed);
            if (listed) place = starts[l] + mc_lanes_below(lanes, lane);
            starts[l + 1] = starts[l] + __popc(lanes);
        }
        if (in_range) samples[place] = own;
        __syncwarp();
        add_list<0, 4>(samples, starts[0] + slice, starts[1], mine);
        add_list<1, 2>(samples, starts[1] + slice, starts[2], mine);
        add_list<2, 1>(samples, starts[2] + slice, starts[3], mine);
        add_list<3, 1>(samples, starts[3] + slice, starts[4], mine);
#pragma unroll 1
        for (int at = starts[4] + slice; at < starts[5]; at += slices)
            mine.add_high_shell(samples[at]);
        __syncwarp();
    }

    /* `together` shells at a time keep enough loads in flight for a large basis. */
    template <int l, int together>
    __forceinline__ __device__ void add_list(const sample *samples, int at, int end,
                                             lane_sums &mine) const
    {
        if constexpr (together > 1) {
#pragma unroll 1
            for (; at + (together - 1) * slices < end; at += together * slices)
#pragma unroll
                for (int k = 0; k < together; k++) mine.add_shell<l>(samples[at + k * slices]);
        }
#pragma unroll 1
        for (; at < end; at += slices) mine.add_shell<l>(samples[at]);
    }
};

} // namespace MC_PRECISION_NAMES
