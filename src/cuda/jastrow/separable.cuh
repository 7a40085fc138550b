/* The term of jastrow/separable.h. A centre is one function at one ion, and the state is each
 * centre's fields. In a sweep a centre within reach has one thread for each n. */
#pragma once
#include "cuda/jastrow/term.cuh"
#include "jastrow/separable.h"

inline namespace MC_PRECISION_NAMES
{

struct alignas(16) mc_separable_centre {
    mc_real4 ion; /* pair coordinates */
    mc_separable_shape shape;
    int table, size; /* where its coefficients begin, and its number of radial functions */
};

/* One function around the ions of its species. */
struct mc_separable_run {
    mc_range centres;
    int first_coefficient; /* among those of all terms */
};

/* What one spin feels at one centre, laid out for wide loads. */
struct mc_separable_field {
    static constexpr int LAST = MC_SEPARABLE_HARMONICS - 1;

    mc_real4 fours[LAST / 4][MC_SEPARABLE_RADIALS];
    mc_real last[MC_SEPARABLE_RADIALS];

    __forceinline__ __device__ void load(int n, mc_real *f) const
    {
        const mc_real4 low = fours[0][n], high = fours[1][n];
        for (int k = 0; k < 4; k++) f[k] = low.at[k], f[4 + k] = high.at[k];
        f[LAST] = last[n];
    }

    __forceinline__ __device__ void store(int n, const mc_real *f)
    {
        fours[0][n] = {{f[0], f[1], f[2], f[3]}};
        fours[1][n] = {{f[4], f[5], f[6], f[7]}};
        last[n] = f[LAST];
    }
};

struct mc_separable_term {
    static constexpr mc_jastrow_kind KIND = MC_SEPARABLE;
    static constexpr int RADIALS = MC_SEPARABLE_RADIALS, HARMONICS = MC_SEPARABLE_HARMONICS;

    const mc_separable_centre *centres;
    const mc_separable_run *runs;
    const mc_real *tables; /* [runs][MC_SEPARABLE_COEFFICIENTS] */
    int count, run_count;
    mc_image_search search; /* enough for all */
    size_t fields;          /* mc_separable_field [count][MC_SPINS] */

    bool upload(mc_term_upload &to);
    void begin(mc_queue &queue, const mc_crowd &crowd) const;
    void measure_electrons(mc_queue &queue, const mc_crowd &crowd) const;
    void measure_points(mc_queue &queue, const mc_crowd &crowd) const;
    void differentiate(mc_queue &queue, const mc_crowd &crowd) const;

    __forceinline__ __device__ mc_separable_field &field_of(const mc_jastrow_walker &walker,
                                                            int centre, int spin) const
    {
        return walker.state_at<mc_separable_field>(fields)[MC_SPINS * centre + spin];
    }

    __forceinline__ __device__ mc_separable_place locate(const mc_device_model &model,
                                                         const mc_separable_centre &centre,
                                                         const mc_real4 &q) const
    {
        mc_real d[3];
        model.separation(search, q, centre.ion, d);
        return mc_separable_locate(centre.shape, d);
    }

    __forceinline__ __device__ void load_rows(int table, bool unlike, int n,
                                              mc_real c[][RADIALS]) const
    {
        MC_UNROLLED_FOR (l, MC_SEPARABLE_DEGREES) {
            const mc_real4 row = *reinterpret_cast<const mc_real4 *>(
                tables + table + mc_separable_row(unlike, l, n));
            for (int k = 0; k < RADIALS; k++) c[l][k] = row.at[k];
        }
    }

    /* Adds the electrons of a spin to a centre's moments. */
    __forceinline__ __device__ void add_moments(const mc_device_model &model,
                                                const mc_separable_centre &centre,
                                                const mc_real4 *electrons,
                                                const mc_spin_block &block,
                                                mc_real moments[][HARMONICS]) const
    {
        for (int i = 0; i < block.electrons; i++) {
            const mc_separable_place at =
                locate(model, centre, electrons[block.first_electron + i]);
            if (at.t <= 0) continue;
            MC_UNROLLED_FOR (n, RADIALS) mc_separable_add_moments(&at, n, moments[n]);
        }
    }

    /* Adds to the field f_n what a like or unlike spin with these moments makes. */
    __forceinline__ __device__ void add_field_of(int table, bool unlike, int n,
                                                 const mc_real moments[][HARMONICS],
                                                 mc_real *f) const
    {
        mc_real c[MC_SEPARABLE_DEGREES][RADIALS];
        load_rows(table, unlike, n, c);
        MC_UNROLLED_FOR (lm, HARMONICS)
            MC_UNROLLED_FOR (partner, RADIALS)
                f[lm] += c[mc_separable_degree(lm)][partner] * moments[partner][lm];
    }

    static __forceinline__ __device__ mc_jastrow_sums sums_of(const mc_separable_sums &u)
    {
        return {
            -u.value, {-u.gradient[0], -u.gradient[1], -u.gradient[2]}, -u.laplacian, -u.value / 2};
    }

    static __forceinline__ __device__ bool reaches(mc_separable_shape shape, mc_real r2)
    {
        return r2 * shape.inverse_width * shape.inverse_width * shape.edge < 1;
    }

    /* Calls visit(k) for those of the centres first, first + step, ... that reach q. They are
     * listed first, so that lanes near different ions still make their visits together. */
    template <class Visit>
    __forceinline__ __device__ void for_each_near(const mc_device_model &model, const mc_real4 &q,
                                                  int first, int step, Visit visit) const
    {
        constexpr int BITS = 32;
        for (int start = first; start < count; start += BITS * step) {
            unsigned near = 0;
            for (int bit = 0, k = start; bit < BITS && k < count; bit++, k += step) {
                const mc_real r2 = model.separation_squared(search, q, centres[k].ion);
                near |= (unsigned)reaches(centres[k].shape, r2) << bit;
            }
            for (; near != 0; near &= near - 1) visit(start + (__ffs((int)near) - 1) * step);
        }
    }

    /* A centre, and the offsets from it of a move's two ends. */
    struct sighting {
        int k, table;
        mc_separable_shape shape;
        mc_real from[3], to[3];

        __forceinline__ __device__ sighting from_lane(int mask) const
        {
            sighting other = {
                mc_exchange(k, mask),
                mc_exchange(table, mask),
                {mc_exchange(shape.inverse_width, mask), mc_exchange(shape.edge, mask)},
                {},
                {}};
            for (int a = 0; a < 3; a++) {
                other.from[a] = mc_exchange(from[a], mask);
                other.to[a] = mc_exchange(to[a], mask);
            }
            return other;
        }
    };

    /* Calls visit(sighting, n) for each n of the centres that reach `to`, or with `either` one of
     * the ends. Whole warps call it. Unless there are lanes for all, each lane tests a centre, and
     * the warp then deals out those in reach. */
    template <class Visit>
    __forceinline__ __device__ void
    share_centres(const mc_device_model &model, const mc_real4 &from, const mc_real4 &to,
                  bool either, int first, int step, Visit visit) const
    {
        const int lane = (int)((unsigned)first % MC_WARP), warps = (int)((unsigned)step / MC_WARP);
        const bool dealt = RADIALS * count > step, stands = from.at[0] == to.at[0] &&
                                                            from.at[1] == to.at[1] &&
                                                            from.at[2] == to.at[2];
#pragma unroll 1
        for (int start = (int)((unsigned)first / MC_WARP); start < count; start += step) {
            const int k = start + (dealt ? lane : lane / RADIALS) * warps;
            const mc_separable_centre centre = centres[k < count ? k : start];
            sighting own = {k, centre.table, centre.shape, {}, {}};
            bool near = reaches(centre.shape, model.separation(search, to, centre.ion, own.to));
            for (int a = 0; a < 3; a++) own.from[a] = own.to[a];
            if (!stands)
                near |=
                    reaches(centre.shape, model.separation(search, from, centre.ion, own.from)) &&
                    either;
            near &= k < count;
            unsigned left = __ballot_sync(MC_WHOLE_WARP, near);
#pragma unroll 1
            while (left != 0) {
                sighting seen = own;
                if (dealt) {
                    unsigned mine = 0;
#pragma unroll
                    for (int group = 0; group < MC_WARP / RADIALS; group++, left &= left - 1)
                        if (group == lane / RADIALS) mine = left;
                    near = mine != 0;
                    seen = own.from_lane(near ? lane ^ (__ffs((int)mine) - 1) : 0);
                } else {
                    left = 0;
                }
                if (near) visit(seen, lane % RADIALS);
            }
        }
    }

    template <int order>
    __forceinline__ __device__ mc_jastrow_sums sum(const mc_device_model &model,
                                                   const mc_jastrow_walker &walker, int electron,
                                                   const mc_real4 &q, int first, int step) const
    {
        const mc_real4 own = walker.electrons[electron];
        mc_separable_sums u = {};
        const auto add_radial = [&](int k, int table, int n, const mc_separable_place &standing,
                                    const mc_separable_place &at) {
            mc_real c[MC_SEPARABLE_DEGREES][RADIALS], f[HARMONICS];
            field_of(walker, k, model.spin_of(electron)).load(n, f);
            load_rows(table, false, n, c);
            mc_separable_add_field(c, &standing, -1, f);
            mc_separable_add(order, &at, n, f, &u);
        };
        if constexpr (order == 1)
            share_centres(model, own, q, false, first, step, [&](const sighting &seen, int n) {
                add_radial(seen.k, seen.table, n, mc_separable_locate(seen.shape, seen.from),
                           mc_separable_locate(seen.shape, seen.to));
            });
        else
            for_each_near(model, q, first, step, [&](int k) {
                const mc_separable_centre centre = centres[k];
                const mc_separable_place at = locate(model, centre, q),
                                         standing = order == 2 ? at : locate(model, centre, own);
                MC_UNROLLED_FOR (n, RADIALS)
                    if (n < centre.size) add_radial(k, centre.table, n, standing, at);
            });
        return sums_of(u);
    }

    __forceinline__ __device__ void accept(const mc_device_model &model,
                                           const mc_jastrow_walker &walker, int electron,
                                           const mc_real4 &from, const mc_real4 &to, int first,
                                           int step) const
    {
        share_centres(model, from, to, true, first, step, [&](const sighting &seen, int n) {
            const mc_separable_place before = mc_separable_locate(seen.shape, seen.from),
                                     after = mc_separable_locate(seen.shape, seen.to);
            mc_real f[MC_SPINS][HARMONICS];
            MC_UNROLLED_FOR (spin, MC_SPINS) {
                mc_real c[MC_SEPARABLE_DEGREES][RADIALS];
                field_of(walker, seen.k, spin).load(n, f[spin]);
                load_rows(seen.table, spin != model.spin_of(electron), n, c);
                mc_separable_add_field(c, &before, -1, f[spin]);
                mc_separable_add_field(c, &after, 1, f[spin]);
            }
            for (int spin = 0; spin < MC_SPINS; spin++)
                field_of(walker, seen.k, spin).store(n, f[spin]);
        });
    }
};

} // namespace MC_PRECISION_NAMES
