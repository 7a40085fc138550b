/* Forces on the device (estimators/forces/batch.h). A crowd goes through the passes in batches of
 * as many walkers as its scratch holds. */
#pragma once
#include "cuda/estimators/force_passes.cuh"
#include "cuda/fermion/fermion.cuh"

inline namespace MC_KIND_NAMES
{

/* Of all crowds together, on a device of so many bytes. */
inline size_t mc_force_scratch_bytes(size_t total, const mc_backend_options &options)
{
    const size_t share = total / 16 / (options.sharers > 1 ? options.sharers : 1);
    return share < (size_t)4 << 30 ? share : (size_t)4 << 30;
}

mc_status mc_upload_force_tables(mc_queue &queue, const mc_model &model, mc_force_tables *tables,
                                 mc_error *err);

struct mc_device_forces {
    const mc_observables *observables; /* on the host; NULL without forces */
    mc_force_batch batch;
    mc_real *work;        /* for the fermion part's `respond` */
    mc_force_slots slots; /* from the crowd's first */

    void create(mc_queue &queue, const mc_force_tables &tables, const mc_layout &layout, int crowds,
                const mc_backend_options &options);

    /* Follows the measurement of the energy. */
    void find(mc_queue &queue, const mc_crowd &crowd, const mc_fermion_ops &fermion) const;

    /* Adds the terms of the first `count` of any slots to a section's bins. */
    void accumulate(mc_queue &queue, mc_force_slots all, int count, const double *weights,
                    mc_bin *bins) const;
};

} // namespace MC_KIND_NAMES
