/* Compiled for each scalar kind. */
#include "cuda/estimators/ancestors.cuh"

inline namespace MC_KIND_NAMES
{
namespace
{

constexpr int THREADS = 128;

struct task {
    mc_forward_walking walk;
    int walkers;
    int64_t tick;
    mc_matrices<char> histories;
    mc_matrices<double> positions;

    __device__ void *history(int walker) const
    {
        return histories.row(walker, 0);
    }

    dim3 grid(int columns) const
    {
        return dim3(mc_divide_up((long long)walkers * columns, THREADS));
    }

    /* A thread has one column of one walker, or nothing. */
    __device__ bool find_own(int columns, int *walker, int *column) const
    {
        const size_t thread = (size_t)blockIdx.x * THREADS + threadIdx.x;
        *walker = (int)(thread / columns);
        *column = (int)(thread % columns);
        return *walker < walkers;
    }
};

__global__ void carry_step(MC_CONSTANT task t, const mc_step_result *results)
{
    int walker, j;
    if (t.find_own(t.walk.carried, &walker, &j))
        mc_carry_step(&t.walk, t.history(walker), j, t.positions.row(walker, 0),
                      results[walker].energy);
}

__global__ void add_carried(MC_CONSTANT task t, int k, const double *weights, mc_bin *bins)
{
    mc_few_bins::add(bins, t.walkers, t.walk.carried, [&](int walker, int j) {
        return weights[walker] * mc_leaving_entry(&t.walk, t.history(walker), k, t.tick)[j];
    });
}

__global__ void recall_positions(MC_CONSTANT mc_crowd recalled, MC_CONSTANT task t, int k)
{
    int walker, electron;
    if (!t.find_own(t.walk.electrons, &walker, &electron)) return;
    double r[3];
    mc_ancestor_position(&t.walk, mc_leaving_entry(&t.walk, t.history(walker), k, t.tick), electron,
                         r);
    recalled.place(walker, electron, r, recalled.model.coordinates_of(r));
}

__global__ void shift_entries(MC_CONSTANT task t)
{
    int walker, j;
    if (t.find_own(mc_entry_width(&t.walk), &walker, &j))
        mc_shift_entries(&t.walk, t.history(walker), j, t.tick, t.positions.row(walker, 0));
}

void lay_out_record(const mc_forward_walking &walk, mc_device_model *model)
{
    mc_slices slices;
    model->positions = slices.add<double>(walk.coordinates);
    model->coordinates = slices.add<mc_real4>(walk.coordinates / 3);
    model->record_bytes = slices.bytes;
}

} // namespace

size_t mc_ancestors::walker_bytes(const mc_layout &layout)
{
    if (!layout.forward_walking) return 0;
    mc_device_model model = {};
    lay_out_record(*layout.forward_walking, &model);
    return model.record_bytes + sizeof(double);
}

mc_status mc_ancestors::create(mc_queue &queue, const mc_crowd &all, const mc_layout &layout,
                               char *all_histories, mc_error *err)
{
    walk = *layout.forward_walking;
    histories = all_histories + layout.forward_offset;
    history_bytes = layout.history_bytes;
    recalled = all;
    lay_out_record(walk, &recalled.model);
    recalled.records = queue.allocate<char>(layout.capacity * recalled.model.record_bytes);
    projections = queue.allocate<mc_bin>(mc_forward_bins(&layout));
    mc_observables without_bins = walk.ancestral; /* each projection lends its own */
    without_bins.bins = 0;
    return observer.create(queue, all.model, without_bins, layout.capacity, err);
}

void mc_ancestors::walk_forward(mc_queue &queue, const mc_crowd &crowd, int64_t step,
                                const double *weights)
{
    const mc_device_model &model = crowd.model;
    const task t = {walk,
                    crowd.walkers,
                    mc_tick_after(&walk, step),
                    {histories, 0, (long long)history_bytes},
                    {crowd.state<double>(0, model.positions), 3,
                     (long long)(model.record_bytes / sizeof(double))}};
    queue.launch(carry_step, t.grid(walk.carried), THREADS, 0, t, crowd.results);
    if (t.tick == 0) return;
    recalled.walkers = crowd.walkers;
    for (int k = 0; k < MC_PROJECTIONS && mc_projection_is_due(k, t.tick); k++) {
        observer.bins = projections + k * mc_projection_bins(&walk);
        queue.launch(add_carried, mc_few_bins::grid(t.walkers, walk.carried), mc_few_bins::THREADS,
                     0, t, k, weights, observer.bins + walk.ancestral.bins);
        if (walk.coordinates == 0) continue;
        queue.launch(recall_positions, t.grid(walk.electrons), THREADS, 0, recalled, t, k);
        observer.accumulate(queue, recalled, nullptr, weights);
    }
    queue.launch(shift_entries, t.grid(mc_entry_width(&walk)), THREADS, 0, t);
}

} // namespace MC_KIND_NAMES
