/* The separable term in a sweep by quads (cuda/fermion/quads.cu). The lanes share out the centres.
 * The fields on the spin that moves are made afresh at the start of shared memory, and hold the
 * moving electron's own part only between its moves. The walker's scratch is left as it was. */
#pragma once
#include "base/quad.cuh"
#include "cuda/jastrow/separable.cuh"

inline namespace MC_PRECISION_NAMES
{

struct mc_separable_in_quads : mc_separable_term {
    size_t shared_bytes() const
    {
        return (size_t)mc_divide_up(count, mc_quad::size) * MC_WARP * sizeof(centre_fields);
    }

    __forceinline__ __device__ void begin(const mc_quad &quad, const mc_device_model &model,
                                          const mc_real4 *electrons, int spin) const
    {
#pragma unroll 1
        for (int k = quad.rank; k < count; k += quad.size) {
            const mc_separable_centre centre = centres[k];
            centre_fields sum = {};
#pragma unroll 1
            for (int other = 0; other < MC_SPINS; other++) {
                mc_real moments[RADIALS][HARMONICS] = {};
                add_moments(model, centre, electrons, model.spins[other], moments);
                MC_UNROLLED_FOR (n, RADIALS)
                    add_field_of(centre.table, other != spin, n, moments, sum.f[n]);
            }
            store(k, sum);
        }
    }

    /* Adds `sign` times the part of an electron at q. */
    __forceinline__ __device__ void add_electron(const mc_quad &quad, const mc_device_model &model,
                                                 const mc_real4 &q, mc_real sign) const
    {
        for_each_reached(model, q, quad.rank, [&](int k, int table, const mc_separable_place &at) {
            centre_fields own = load(k);
            MC_UNROLLED_FOR (n, RADIALS) {
                mc_real c[MC_SEPARABLE_DEGREES][RADIALS];
                load_rows(table, false, n, c);
                mc_separable_add_field(c, &at, sign, own.f[n]);
            }
            store(k, own);
        });
    }

    template <int order>
    __forceinline__ __device__ mc_jastrow_sums sum(const mc_device_model &model,
                                                   const mc_jastrow_walker &, int,
                                                   const mc_real4 &q, int first, int) const
    {
        mc_separable_sums u = {};
        for_each_reached(model, q, first, [&](int k, int, const mc_separable_place &at) {
            const centre_fields others = load(k);
            MC_UNROLLED_FOR (n, RADIALS) mc_separable_add(order, &at, n, others.f[n], &u);
        });
        return sums_of(u);
    }

    __forceinline__ __device__ void accept(const mc_device_model &, const mc_jastrow_walker &, int,
                                           const mc_real4 &, const mc_real4 &, int, int) const
    {
    }

  private:
    static constexpr int FOURS = RADIALS * HARMONICS / 4;

    struct centre_fields {
        mc_real f[RADIALS][HARMONICS];
    };

    /* As [round of centres][FOURS][lane], so that a warp's loads never share a bank. */
    static __forceinline__ __device__ mc_real4 *kept(int k)
    {
        return mc_shared_at<mc_real4>(0) + k / mc_quad::size * FOURS * MC_WARP + threadIdx.x;
    }

    static __forceinline__ __device__ centre_fields load(int k)
    {
        centre_fields own;
        MC_UNROLLED_FOR (part, FOURS) {
            const mc_real4 four = kept(k)[part * MC_WARP];
            MC_UNROLLED_FOR (j, 4)
                own.f[(4 * part + j) / HARMONICS][(4 * part + j) % HARMONICS] = four.at[j];
        }
        return own;
    }

    static __forceinline__ __device__ void store(int k, const centre_fields &own)
    {
        MC_UNROLLED_FOR (part, FOURS) {
            mc_real4 four;
            MC_UNROLLED_FOR (j, 4)
                four.at[j] = own.f[(4 * part + j) / HARMONICS][(4 * part + j) % HARMONICS];
            kept(k)[part * MC_WARP] = four;
        }
    }

    template <class Visit>
    __forceinline__ __device__ void
    for_each_reached(const mc_device_model &model, const mc_real4 &q, int first, Visit visit) const
    {
#pragma unroll 1
        for (int k = first; k < count; k += mc_quad::size) {
            const mc_separable_centre centre = centres[k];
            mc_real d[3];
            model.separation(MC_IMAGE_NONE, q, centre.ion, d);
            const mc_separable_place at = mc_separable_locate(centre.shape, d);
            if (at.t > 0) visit(k, centre.table, at);
        }
    }
};

} // namespace MC_PRECISION_NAMES
