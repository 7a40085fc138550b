/* Compiled for each scalar kind. The crowd interface (walkers/crowd.h) on a GPU. */
#include "cuda/fermion/backflow_part.cuh"
#include "cuda/pool.cuh"

#include <new>

inline namespace MC_KIND_NAMES
{
namespace
{

mc_pool &pool_of(mc_crowds *crowds)
{
    mc_pool &pool = *reinterpret_cast<mc_pool *>(crowds);
    pool.queue().check(cudaSetDevice(pool.queue().device.index), "select the GPU");
    return pool;
}

mc_status upload_orbitals(mc_device_tables &tables, mc_error *err)
{
    const mc_wavefunction &psi = tables.source->wavefunction;
    const mc_device_model &model = tables.model;
    mc_queue &queue = mc_has_rotations(&psi) ? tables.rotated : tables.queue;
    tables.rotated.release();
    tables.revision = mc_orbitals_revision(&psi);
    for (int spin = 0; spin < MC_SPINS; spin++) {
        const mc_orbital_set *same_table =
            spin > 0 && psi.orbitals[spin] == psi.orbitals[0] ? tables.orbitals : nullptr;
        if (model.spinors && spin == 0)
            MC_TRY(mc_upload_spinors(queue, model, *psi.orbitals[0], tables.orbitals, err));
        else
            MC_TRY(mc_upload_orbitals(queue, model, psi.orbitals[spin], model.spins[spin].orbitals,
                                      same_table, &tables.orbitals[spin], err));
    }
    return queue.finish(err);
}

mc_status upload_tables(mc_device_tables &tables, mc_error *err)
{
    const mc_wavefunction &psi = tables.source->wavefunction;
    const mc_device_model &model = tables.model;
    tables.fermion = psi.expansion ? mc_multideterminant_part() : mc_slater_part();
    MC_TRY(mc_upload_model(tables.queue, *tables.source, &tables.model, err));
    mc_upload_parameters(tables.queue, tables.parameters, *tables.source, &tables.model);
    if (psi.backflow) { /* which has its own form of the orbitals, so the sets stay empty */
        tables.fermion = mc_backflow_part();
        for (mc_orbital_set &set : tables.orbitals)
            MC_TRY(mc_upload_orbitals(tables.queue, model, nullptr, 0, nullptr, &set, err));
        MC_TRY(mc_upload_backflow(tables.queue, *tables.source, &tables.model, err));
        return tables.queue.finish(err);
    }
    if (mc_has_rotations(&psi)) tables.rotated.open(tables.options.device_index);
    MC_TRY(upload_orbitals(tables, err));
    tables.spins_alike =
        psi.orbitals[0] == psi.orbitals[1] && model.spins[0].orbitals == model.spins[1].orbitals;
    return tables.queue.finish(err);
}

mc_status open_tables(const mc_model *model, const mc_backend_options *options, mc_tables **handle,
                      mc_error *err)
{
    mc_device_tables *tables = new (std::nothrow) mc_device_tables();
    *handle = reinterpret_cast<mc_tables *>(tables);
    if (!tables) return mc_fail(err, MC_NO_MEMORY, "out of memory for the GPU's tables");
    tables->source = model;
    tables->options = *options;
    tables->queue.open(options->device_index);
    return upload_tables(*tables, err);
}

void close_tables(mc_tables *tables)
{
    delete reinterpret_cast<mc_device_tables *>(tables);
}

mc_status plan_layout(const mc_tables *handle, mc_layout *layout, mc_resources *resources,
                      mc_error *err)
{
    const mc_device_tables &tables = *reinterpret_cast<const mc_device_tables *>(handle);
    mc_kernel_layout plan;
    MC_TRY(mc_make_plan(tables, *layout, &plan, err));
    layout->crowds = plan.crowds;
    layout->delay_rank = plan.delay_rank;
    MC_TRY(mc_make_plan(tables, *layout, &plan, err)); /* as `create` will see it */
    return mc_plan_resources(tables, *layout, plan, resources, err);
}

mc_status create(const mc_tables *tables, const mc_layout *layout, mc_crowds **crowds,
                 mc_error *err)
{
    mc_pool *pool = new (std::nothrow) mc_pool();
    *crowds = reinterpret_cast<mc_crowds *>(pool);
    if (!pool) return mc_fail(err, MC_NO_MEMORY, "out of memory for the crowds");
    return pool->create(*reinterpret_cast<const mc_device_tables *>(tables), *layout, err);
}

void destroy(mc_crowds *crowds)
{
    delete reinterpret_cast<mc_pool *>(crowds);
}

mc_status load_positions(mc_crowds *crowds, int count, const double *positions, mc_error *err)
{
    mc_pool &pool = pool_of(crowds);
    const mc_device_model &model = pool.all.model;
    const size_t bytes = sizeof(double) * mc_system_coordinates(&pool.tables->source->system);
    pool.queue().copy(pool.all.state<char>(0, model.positions), model.record_bytes, positions,
                      bytes, bytes, count);
    pool.just_loaded = true;
    return pool.finish(err);
}

mc_status read_positions(mc_crowds *crowds, int count, double *positions, mc_error *err)
{
    mc_pool &pool = pool_of(crowds);
    const mc_device_model &model = pool.all.model;
    const size_t bytes = sizeof(double) * mc_system_coordinates(&pool.tables->source->system);
    pool.queue().copy(positions, bytes, pool.all.state<char>(0, model.positions),
                      model.record_bytes, bytes, count);
    return pool.finish(err);
}

mc_status recompute(mc_crowds *crowds, int count, double *drift, mc_error *err)
{
    return pool_of(crowds).recompute(count, drift, err);
}

mc_status read_determinants(mc_crowds *crowds, int count, mc_logarithm *logs, mc_error *err)
{
    return pool_of(crowds).read_determinants(count, logs, err);
}

mc_status advance(mc_crowds *crowds, int count, const uint64_t *ids, const mc_step_rule *rule,
                  int steps, mc_step_result *results, mc_error *err)
{
    return pool_of(crowds).advance(count, ids, *rule, steps, results, err);
}

/* Several crowds' results arrive in another order. */
mc_step_result *room_for_results(mc_crowds *crowds)
{
    const mc_pool &pool = pool_of(crowds);
    return pool.plan.crowds == 1 ? pool.results.host : nullptr;
}

mc_status clone_slots(mc_crowds *crowds, int copies, const int *from, const int *to, mc_error *err)
{
    mc_pool &pool = pool_of(crowds);
    pool.clone(copies, from, to);
    return pool.finish(err);
}

mc_status pack(mc_crowds *crowds, int slot, void *packed, mc_error *err)
{
    mc_pool &pool = pool_of(crowds);
    const size_t record = pool.all.model.record_bytes, history = pool.history_bytes;
    pool.queue().copy(packed, pool.all.state<char>(slot, 0), record);
    pool.queue().copy((char *)packed + record, pool.histories + slot * history, history);
    return pool.finish(err);
}

mc_status unpack(mc_crowds *crowds, int slot, const void *packed, mc_error *err)
{
    mc_pool &pool = pool_of(crowds);
    const size_t record = pool.all.model.record_bytes, history = pool.history_bytes;
    pool.queue().copy(pool.all.state<char>(slot, 0), packed, record);
    pool.queue().copy(pool.histories + slot * history, (const char *)packed + record, history);
    return pool.finish(err);
}

mc_status copy_histories(mc_crowds *crowds, int count, mc_history_copy copy, void *host,
                         mc_error *err)
{
    mc_pool &pool = pool_of(crowds);
    mc_queue &queue = pool.queue();
    const size_t bytes = count * pool.history_bytes;
    switch (copy) {
    case MC_KEEP_HISTORIES: queue.copy(pool.kept_histories, pool.histories, bytes); break;
    case MC_RESTORE_HISTORIES: queue.copy(pool.histories, pool.kept_histories, bytes); break;
    case MC_READ_HISTORIES: queue.copy(host, pool.kept_histories, bytes); break;
    case MC_LOAD_HISTORIES: queue.copy(pool.kept_histories, host, bytes); break;
    }
    return pool.finish(err);
}

void read_profile(const mc_crowds *crowds, double seconds[MC_PART_COUNT])
{
    memcpy(seconds, reinterpret_cast<const mc_pool *>(crowds)->profile,
           MC_PART_COUNT * sizeof *seconds);
}

mc_status reload_parameters(mc_tables *handle, mc_crowds *crowds, mc_error *err)
{
    mc_device_tables &tables = *reinterpret_cast<mc_device_tables *>(handle);
    mc_upload_parameters(tables.queue, tables.parameters, *tables.source, &tables.model);
    MC_TRY(tables.queue.finish(err));
    const mc_wavefunction &psi = tables.source->wavefunction;
    if (!psi.backflow && tables.revision != mc_orbitals_revision(&psi))
        MC_TRY(upload_orbitals(tables, err));
    return crowds ? pool_of(crowds).finish(err) : MC_OK;
}

void clear_samples(mc_crowds *crowds)
{
    pool_of(crowds).samples.rows = 0;
}

mc_status samples_times(mc_crowds *crowds, int columns, const double *v, double *out, mc_error *err)
{
    mc_pool &pool = pool_of(crowds);
    pool.samples.times(pool.queue(), columns, v, out);
    return pool.finish(err);
}

mc_status samples_transposed_times(mc_crowds *crowds, int columns, const double *v, double *out,
                                   mc_error *err)
{
    mc_pool &pool = pool_of(crowds);
    pool.samples.transposed_times(pool.queue(), columns, v, out);
    return pool.finish(err);
}

mc_status sample_moments(mc_crowds *crowds, int count, const double *centre, const double *energies,
                         const double *weights, double *out, mc_error *err)
{
    mc_pool &pool = pool_of(crowds);
    pool.samples.moments(pool.queue(), count, centre, energies, weights, out);
    return pool.finish(err);
}

mc_status sample_moments_times(mc_crowds *crowds, const double *centre, const double *energies,
                               const double *weights, int blocks, const double *v, double *out,
                               mc_error *err)
{
    mc_pool &pool = pool_of(crowds);
    pool.samples.moments_times(pool.queue(), centre, energies, weights, blocks, v, out);
    return pool.finish(err);
}

mc_status sample_squares(mc_crowds *crowds, int first, double *out, mc_error *err)
{
    mc_pool &pool = pool_of(crowds);
    pool.samples.squares(pool.queue(), first, out);
    return pool.finish(err);
}

mc_status accumulate(mc_crowds *crowds, int count, const uint64_t *ids, uint64_t key,
                     uint64_t sweep, const double *weights, mc_error *err)
{
    mc_pool &pool = pool_of(crowds);
    mc_crowd crowd = pool.all;
    crowd.walkers = count;
    crowd.ids = pool.ids.device;
    crowd.rule.key = key;
    crowd.rule.first_sweep = sweep;
    pool.steppers[0].timed(MC_PART_OBSERVABLES, [&] {
        pool.ids.send(pool.queue(), ids, 0, count);
        pool.weights.send(pool.queue(), weights, 0, count);
        pool.observer.accumulate(pool.queue(), crowd, pool.tables->orbitals, pool.weights.device);
        pool.steppers[0].forces.accumulate(pool.queue(), pool.force_slots, count,
                                           pool.weights.device, pool.observer.bins);
    });
    return pool.finish(err);
}

mc_status take_observables(mc_crowds *crowds, mc_bin *bins, mc_error *err)
{
    mc_pool &pool = pool_of(crowds);
    const size_t bytes = pool.observer.bin_count * sizeof *bins;
    pool.queue().copy(bins, pool.observer.bins, bytes);
    pool.queue().clear(pool.observer.bins, bytes);
    return pool.finish(err);
}

/* The device still has the results. */
mc_status walk_forward(mc_crowds *crowds, int count, int64_t step, const mc_step_result *,
                       const double *weights, mc_error *err)
{
    mc_pool &pool = pool_of(crowds);
    mc_crowd crowd = pool.all;
    crowd.walkers = count;
    crowd.results = pool.results.device;
    pool.steppers[0].timed(MC_PART_OBSERVABLES, [&] {
        if (mc_tick_after(&pool.ancestors.walk, step))
            pool.weights.send(pool.queue(), weights, 0, count);
        pool.ancestors.walk_forward(pool.queue(), crowd, step, pool.weights.device);
    });
    return pool.finish(err);
}

mc_status take_projection(mc_crowds *crowds, int k, mc_bin *bins, mc_error *err)
{
    mc_pool &pool = pool_of(crowds);
    const size_t count = mc_projection_bins(&pool.ancestors.walk);
    mc_bin *own = pool.ancestors.projections + k * count;
    pool.queue().copy(bins, own, count * sizeof *bins);
    pool.queue().clear(own, count * sizeof *bins);
    return pool.finish(err);
}

} // namespace
} // namespace MC_KIND_NAMES

extern const mc_crowd_ops MC_NAME(mc_cuda_ops) = {open_tables,
                                                  close_tables,
                                                  plan_layout,
                                                  create,
                                                  destroy,
                                                  load_positions,
                                                  read_positions,
                                                  recompute,
                                                  advance,
                                                  room_for_results,
                                                  clone_slots,
                                                  pack,
                                                  unpack,
                                                  read_profile,
                                                  reload_parameters,
                                                  clear_samples,
                                                  samples_times,
                                                  samples_transposed_times,
                                                  sample_moments,
                                                  sample_moments_times,
                                                  sample_squares,
                                                  accumulate,
                                                  take_observables,
                                                  copy_histories,
                                                  walk_forward,
                                                  take_projection,
                                                  read_determinants};
