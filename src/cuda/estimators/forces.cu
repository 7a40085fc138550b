/* Compiled for each scalar kind. */
#include "cuda/estimators/forces.cuh"

inline namespace MC_KIND_NAMES
{

mc_status mc_upload_force_tables(mc_queue &queue, const mc_model &model, mc_force_tables *tables,
                                 mc_error *err)
{
    const auto upload = [](void *context, const void *values, size_t bytes) -> const void * {
        return static_cast<mc_queue *>(context)->upload(static_cast<const char *>(values), bytes);
    };
    const mc_force_memory memory = {upload, &queue};
    mc_scratch_arena scratch;
    return MC_REAL_NAME(mc_force_tables_build)(&model.system, &model.wavefunction,
                                               &model.hamiltonian, &memory, &scratch, tables, err);
}

void mc_device_forces::create(mc_queue &queue, const mc_force_tables &tables,
                              const mc_layout &layout, int crowds,
                              const mc_backend_options &options)
{
    size_t available = 0, total = 0;
    queue.check(cudaMemGetInfo(&available, &total), "read the free memory");
    observables = layout.observables;
    batch.tables = tables;
    const size_t rows = (size_t)tables.electrons * tables.pitch;
    const size_t each = mc_force_batch_lay_out(&batch, 1, nullptr) + rows * sizeof(mc_real);
    /* A population seldom grows by a quarter, and then only takes a second batch. */
    const int usual = mc_clamp(layout.walkers * 5LL / 4, 1, layout.capacity);
    const int walkers =
        mc_clamp((long long)(mc_force_scratch_bytes(total, options) / crowds / each), 1,
                 mc_divide_up(usual, crowds));
    mc_force_batch_lay_out(&batch, walkers,
                           queue.allocate<char>(mc_force_batch_lay_out(&batch, walkers, nullptr)));
    work = queue.allocate<mc_real>(walkers * rows);
}

void mc_device_forces::find(mc_queue &queue, const mc_crowd &crowd,
                            const mc_fermion_ops &fermion) const
{
    const mc_force_tables &t = batch.tables;
    const auto rows = [&](mc_real *first) { /* forces are of real wave functions only */
                                            return mc_matrices<mc_value>{
                                                reinterpret_cast<mc_value *>(first), t.pitch,
                                                (long long)t.electrons * t.pitch};
    };
    const bool holds = crowd.rule.force_history.holds;
    const int size = mc_divide_up(crowd.walkers, mc_divide_up(crowd.walkers, batch.capacity));
    for (int first = 0; first < crowd.walkers; first += size) {
        const mc_crowd some = crowd.part({first, mc_clamp(crowd.walkers - first, 1, size)});
        if (!holds) mc_force_jastrow_passes(queue, some, batch);
        if (!holds && t.set_count > 0) {
            mc_force_operator_passes(queue, some.walkers, batch);
            fermion.respond(queue, some, rows(batch.b), rows(work), rows(batch.z));
            mc_force_orbital_passes(queue, some.walkers, batch);
        }
        mc_force_total_passes(queue, some, batch, *observables, slots.from(first));
    }
}

void mc_device_forces::accumulate(mc_queue &queue, mc_force_slots all, int count,
                                  const double *weights, mc_bin *bins) const
{
    for (int k = 0; observables && k < observables->count; k++) {
        const mc_observable &own = observables->list[k];
        if (own.kind != MC_FORCES) continue;
        mc_add_force_terms(queue, all, count, (int)own.size, weights, bins + own.first);
        all.terms += own.size;
    }
}

} // namespace MC_KIND_NAMES
