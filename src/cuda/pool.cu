/* Compiled for each scalar kind. */
#include "cuda/pool.cuh"

#include <new>

inline namespace MC_KIND_NAMES
{
namespace
{

using record_word = mc_vector<int, 4>;

__global__ void copy_records(record_word *records, size_t words, const int *from, const int *to)
{
    const record_word *source = records + from[blockIdx.x] * words;
    record_word *target = records + to[blockIdx.x] * words;
    for (size_t at = blockIdx.y * blockDim.x + threadIdx.x; at < words;
         at += (size_t)gridDim.y * blockDim.x)
        target[at] = source[at];
}

/* `copies` is [2][count]: sources, then targets. */
void copy_slots(mc_queue &queue, char *slots, size_t bytes, const int *copies, int count)
{
    constexpr int words_per_thread = 8;
    const size_t words = bytes / sizeof(record_word);
    const int threads = mc_threads_for((long long)words / words_per_thread, 256);
    const int tiles = mc_clamp((long long)words / words_per_thread / threads, 1, 1024);
    queue.launch(copy_records, dim3(count, tiles), threads, 0,
                 reinterpret_cast<record_word *>(slots), words, copies, copies + count);
}

} // namespace

mc_status mc_pool::create(const mc_device_tables &model_tables, const mc_layout &layout,
                          mc_error *err)
{
    const size_t capacity = layout.capacity;
    tables = &model_tables;
    MC_TRY(mc_make_plan(*tables, layout, &plan, err));
    steppers = new (std::nothrow) mc_stepper[plan.crowds]();
    if (!steppers) return mc_fail(err, MC_NO_MEMORY, "out of memory for the crowds");
    for (mc_stepper *stepper = steppers; stepper < steppers + plan.crowds; stepper++) {
        stepper->queue.open(tables->options.device_index);
        stepper->side.open(tables->options.device_index);
        stepper->tables = tables;
        stepper->plan = &plan;
        stepper->crowd.bins.starts = stepper->queue.allocate<unsigned>(plan.bins);
        stepper->any_t_move = stepper->queue.allocate<int>(1);
        stepper->any_t_move_on_host = stepper->queue.allocate_pinned<int>(1);
        stepper->profile = tables->options.profile ? profile : nullptr;
    }
    all.model = tables->model;
    all.model.determinant_only &= !layout.without_dla;
    all.scratch = plan.scratch;
    all.records = queue().allocate<char>(capacity * all.model.record_bytes);
    all.scratches = queue().allocate<char>(capacity * plan.scratch.bytes);
    all.bins.sorted =
        queue().allocate<unsigned>(plan.bins ? capacity * plan.scratch.point_capacity : 0);
    inverter = mc_inverter_create(queue(), tables->inverted_order(), layout.capacity);
    ids.allocate(queue(), capacity);
    results.allocate(queue(), capacity > MC_RESULT_BATCH ? capacity : (size_t)MC_RESULT_BATCH);
    copies.allocate(queue(), 2 * capacity);
    drift.allocate(queue(), 4 * capacity * MC_SPINS);
    history_bytes = layout.history_bytes;
    histories = queue().allocate<char>(capacity * history_bytes);
    kept_histories = queue().allocate<char>(capacity * history_bytes);

    if (layout.derivatives)
        derivatives = mc_upload_derivatives(queue(), *tables->source, *layout.derivatives);
    for (int c = 0; layout.derivatives && c < plan.crowds; c++)
        MC_TRY(steppers[c].rotations.create(steppers[c].queue, *tables->source, all.model,
                                            *layout.derivatives, layout.capacity, plan.crowds,
                                            c > 0 ? &steppers[0].rotations : nullptr, err));
    samples.create(queue(), layout.derivatives ? layout.sample_capacity : 0, derivatives.count);
    if (layout.observables || layout.forward_walking) weights.allocate(queue(), capacity);
    if (layout.observables)
        MC_TRY(observer.create(queue(), all.model, *layout.observables, capacity, err));
    if (layout.forward_walking) MC_TRY(ancestors.create(queue(), all, layout, histories, err));
    if (mc_force_bins(layout.observables) > 0) MC_TRY(create_forces(layout, err));
    return finish(err);
}

mc_status mc_pool::create_forces(const mc_layout &layout, mc_error *err)
{
    const size_t bins = mc_force_bins(layout.observables);
    force_slots = {queue().allocate<double>(layout.capacity * bins), bins, histories,
                   history_bytes};
    mc_force_tables shared;
    MC_TRY(mc_upload_force_tables(queue(), *tables->source, &shared, err));
    for (mc_stepper *stepper = steppers; stepper < steppers + plan.crowds; stepper++)
        stepper->forces.create(stepper->queue, shared, layout, plan.crowds, tables->options);
    return MC_OK;
}

mc_status mc_pool::finish(mc_error *err) const
{
    for (int crowd = 0; crowd < plan.crowds; crowd++) steppers[crowd].queue.wait();
    for (int crowd = 0; crowd < plan.crowds; crowd++)
        if (steppers[crowd].queue.failed()) return steppers[crowd].queue.finish(err);
    return MC_OK;
}

mc_status mc_pool::recompute(int count, double *drifts, mc_error *err)
{
    const size_t walkers = all.walkers = count;
    steppers[0].timed(MC_PART_RECOMPUTE, [&] {
        tables->fermion->recompute(queue(), all, tables->orbitals, inverter, drift.device);
    });
    queue().copy(drift.host, drift.device, 2 * walkers * MC_SPINS * sizeof(double));
    MC_TRY(finish(err));
    for (int walker = 0; walker < count; walker++) {
        drifts[walker] = 0;
        for (int spin = 0; spin < MC_SPINS; spin++) {
            if (all.model.spins[spin].order == 0) continue;
            const double *change = drift.host + 2 * walkers * spin + walker, size = change[count];
            const double relative = (just_loaded ? 0 : *change) / size;
            drifts[walker] =
                isfinite(size) && isfinite(relative) ? fmax(drifts[walker], relative) : INFINITY;
        }
    }
    just_loaded = false;
    return MC_OK;
}

mc_status mc_pool::read_determinants(int count, mc_logarithm *logs, mc_error *err)
{
    queue().copy(mc_logarithms_in(drift.host, count, 0), mc_logarithms_in(drift.device, count, 0),
                 2 * sizeof(double) * count * MC_SPINS);
    MC_TRY(finish(err));
    for (int walker = 0; walker < count; walker++) {
        logs[walker] = {};
        for (int spin = 0; spin < MC_SPINS; spin++) {
            if (all.model.spins[spin].order == 0 && tables->fermion->keeps_inverse) continue;
            const double *found = mc_logarithms_in(drift.host, count, spin);
            logs[walker].modulus += found[walker];
            logs[walker].phase += found[count + walker];
        }
    }
    return MC_OK;
}

/* Gives a stepper the slots from `first` to `end`, and their results for `steps` steps. */
void mc_pool::assign_slots(mc_stepper &stepper, int first, int end, int steps,
                           const mc_step_rule &rule) const
{
    mc_crowd &crowd = stepper.crowd;
    unsigned *const starts = crowd.bins.starts;
    crowd = all;
    crowd.walkers = end - first;
    crowd.records = all.state<char>(first, 0);
    crowd.scratches = all.work<char>(first, 0);
    if (starts)
        crowd.bins = {starts, all.bins.sorted + (size_t)first * crowd.scratch.point_capacity};
    crowd.ids = ids.device + first;
    crowd.results = results.device + (size_t)first * steps;
    crowd.rule = rule;
    stepper.derivatives = derivatives;
    stepper.forces.slots = force_slots.from(first);
    stepper.inverter = &inverter;
    stepper.drift = drift.device;
    stepper.queue.clear(crowd.results, sizeof(mc_step_result) * crowd.walkers * steps);
}

mc_status mc_pool::advance(int count, const uint64_t *walker_ids, const mc_step_rule &rule,
                           int steps, mc_step_result *out, mc_error *err)
{
    const int active = mc_clamp(count, 0, plan.crowds);
    const auto first_slot = [=](int crowd) { return (int)((long long)count * crowd / active); };
    for (int c = 0; c < active; c++) {
        assign_slots(steppers[c], first_slot(c), first_slot(c + 1), steps, rule);
        ids.send(steppers[c].queue, walker_ids + first_slot(c), first_slot(c),
                 steppers[c].crowd.walkers);
    }
    for (int step = 0; step < steps; step++) {
        for (int c = 0; c < active; c++) {
            steppers[c].derivatives.samples = samples.row((size_t)samples.rows + first_slot(c));
            steppers[c].begin_step();
        }
        for (bool more = true; more;) {
            more = false;
            for (int c = 0; c < active; c++) more |= steppers[c].continue_t_moves();
        }
        for (int c = 0; c < active; c++) {
            steppers[c].crowd.results += steppers[c].crowd.walkers;
            steppers[c].crowd.rule.first_sweep += rule.sweeps;
        }
        if (rule.differentiate) samples.rows += count;
    }

    /* Each crowd's results are [steps][its walkers]. */
    for (int c = 0; c < active; c++) {
        const size_t start = (size_t)first_slot(c) * steps;
        steppers[c].queue.copy(results.host + start, results.device + start,
                               sizeof *out * steppers[c].crowd.walkers * steps);
    }
    MC_TRY(finish(err));
    if (out == results.host) return MC_OK;
    const mc_step_result *found = results.host;
    for (int c = 0; c < active; c++)
        for (int step = 0, walkers = steppers[c].crowd.walkers; step < steps;
             step++, found += walkers)
            memcpy(out + (size_t)step * count + first_slot(c), found, walkers * sizeof *out);
    return MC_OK;
}

void mc_pool::clone(int count, const int *from, const int *to)
{
    if (count == 0) return;
    steppers[0].timed(MC_PART_CLONE, [&] {
        copies.send(queue(), from, 0, count);
        copies.send(queue(), to, count, count);
        copy_slots(queue(), all.records, all.model.record_bytes, copies.device, count);
        if (history_bytes) copy_slots(queue(), histories, history_bytes, copies.device, count);
    });
}

} // namespace MC_KIND_NAMES
