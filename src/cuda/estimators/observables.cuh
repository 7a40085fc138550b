/* A section's observables on the device (estimators/observable.h). */
#pragma once
#include "cuda/kernels.cuh"

inline namespace MC_KIND_NAMES
{

__device__ inline void mc_add_to_bin(mc_bin *bin, mc_bin term)
{
    if (term.whole)
        atomicAdd(reinterpret_cast<unsigned long long *>(&bin->whole),
                  (unsigned long long)term.whole);
    if (term.fraction)
        atomicAdd(reinterpret_cast<unsigned long long *>(&bin->fraction),
                  (unsigned long long)term.fraction);
}

/* For a few bins to which every walker adds. A thread sums one value over several walkers first,
 * so that the additions do not queue up. */
struct mc_few_bins {
    static constexpr int THREADS = 128, WALKERS = 8;

    static dim3 grid(int walkers, int values)
    {
        return dim3(mc_divide_up((long long)mc_divide_up(walkers, WALKERS) * values, THREADS));
    }

    /* Adds term(walker, j) to bins[j]. */
    template <class Term>
    __device__ static void add(mc_bin *bins, int walkers, int values, Term term)
    {
        const int thread = (int)(blockIdx.x * THREADS + threadIdx.x), j = thread % values;
        const int first = thread / values * WALKERS;
        mc_bin sum = {};
        for (int walker = first; walker < first + WALKERS && walker < walkers; walker++) {
            const mc_bin own = mc_bin_of(term(walker, j));
            sum.whole += own.whole;
            sum.fraction += own.fraction;
        }
        mc_add_to_bin(bins + j, sum);
    }
};

/* Byte offsets into a walker's scratch for observables that take ratios at points r'. */
struct mc_point_scratch {
    static constexpr int CHUNK = 16; /* points at a time */

    size_t bytes;
    size_t points;   /* double [CHUNK][3] */
    size_t orbitals; /* [CHUNK][pitch]: one spin's, or the basis, at the points */
    size_t ratios;   /* [CHUNK][electrons]: R_i */
    size_t basis;    /* [electrons][pitch]: at the electrons */
    size_t mixed;    /* mc_wide [CHUNK][basis]: sum over one spin of R_i phi_b(r_i) */
};

mc_point_scratch mc_lay_out_point_scratch(const mc_device_model &model,
                                          const mc_observables &observables);

struct mc_observer {
    mc_observable list[MC_MAX_OBSERVABLES]; /* k and the sites are on the device */
    mc_orbital_set bases[MC_MAX_OBSERVABLES];
    int count;
    size_t bin_count;
    mc_bin *bins;
    mc_point_scratch scratch;
    char *scratches;

    mc_status create(mc_queue &queue, const mc_device_model &model,
                     const mc_observables &observables, size_t capacity, mc_error *err);
    /* weights[walkers] is on the device. The points draw from the crowd's streams. */
    void accumulate(mc_queue &queue, const mc_crowd &crowd, const mc_orbital_set orbitals[MC_SPINS],
                    const double *weights) const;
};

} // namespace MC_KIND_NAMES
