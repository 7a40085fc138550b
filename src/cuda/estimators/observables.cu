/* Compiled for each scalar kind. Bins are integers, so atomic additions repeat bit for bit. */
#include "cuda/estimators/observables.cuh"

#include "base/triangle.h"
#include "cuda/fermion/backflow.cuh"
#include "cuda/jastrow/jastrow.cuh"
#include "determinant/panel.cuh"
#include "estimators/particle_sums.h"

inline namespace MC_KIND_NAMES
{
namespace
{

using complex = mc_complex<double>;
constexpr int THREADS = 128, HISTOGRAM_WINDOW = 8192;

/* One observable, as its kernels see it. */
struct task {
    mc_observable observable;
    int index;
    mc_bin *bins;
    const double *weights;
    mc_point_scratch scratch;
    char *scratches;
    mc_range points; /* the chunk in hand */
    int basis_size;

    template <class T>
    __host__ __device__ T *work(int walker, size_t offset) const
    {
        return reinterpret_cast<T *>(scratches + walker * scratch.bytes + offset);
    }

    __device__ void add(int walker, size_t bin, double x) const
    {
        mc_add_to_bin(bins + bin, mc_bin_of(weights[walker] * x));
    }

    __device__ void add(int walker, const mc_contribution &own) const
    {
        for (int k = 0; k < 3; k++)
            if (k < own.count) add(walker, own.first + k, own.values[k]);
    }
};

__device__ complex plane_wave(const double k[3], const double r[3])
{
    mc_complex<mc_real> wave;
    mc_sincos_turns((mc_real)mc_wave_turns(k, r, 0), &wave.im, &wave.re);
    return mc_convert<complex>(wave);
}

__device__ complex conjugate(complex z)
{
    return {z.re, -z.im};
}

__global__ void add_particles(MC_CONSTANT mc_crowd crowd, MC_CONSTANT task t)
{
    const mc_device_model &model = crowd.model;
    const int walker = (int)blockIdx.x;
    for (int i = (int)threadIdx.x; i < model.electrons; i += THREADS) {
        const int spin = model.spin_of(i);
        const mc_particle particle = {
            spin, i - model.spins[spin].first_electron, crowd.position(walker, i),
            mc_needs_kinetic(&t.observable) ? crowd.electron_terms(walker)[i].kinetic : 0};
        t.add(walker, mc_contribution_of(&t.observable, &model.cell, &model.frame, &particle));
    }
}

__global__ void add_multipoles(MC_CONSTANT mc_crowd crowd, MC_CONSTANT task t)
{
    const mc_device_model &model = crowd.model;
    mc_few_bins::add(t.bins, crowd.walkers, MC_MULTIPOLE_VALUES, [&](int walker, int j) {
        return t.weights[walker] * mc_multipole(&t.observable, j, crowd.position(walker, 0),
                                                model.spins[0].electrons, model.electrons);
    });
}

/* A team counts its walker's pairs on chip, for one window of the bins. */
__global__ void count_pairs(MC_CONSTANT mc_crowd crowd, MC_CONSTANT task t)
{
    const mc_team team;
    const mc_device_model &model = crowd.model;
    const int walker = (int)blockIdx.x, bins = t.observable.bins,
              first = (int)blockIdx.y * HISTOGRAM_WINDOW;
    const int window = mc_clamp(3 * bins - first, 0, HISTOGRAM_WINDOW);
    const mc_image_search search = mc_image_search_for(&model.cell, t.observable.range);
    const mc_real4 *electrons = crowd.coordinates(walker);
    unsigned *counts = mc_shared_at<unsigned>(0);
    for (int bin = team.rank; bin < window; bin += team.size) counts[bin] = 0;
    team.sync();
    for (uint64_t pair = team.rank; pair < mc_triangle_size(model.electrons - 1);
         pair += team.size) {
        const mc_triangle_entry entry = mc_triangle_decode(pair);
        const int i = (int)entry.row + 1, j = (int)entry.column;
        const mc_real r = sqrt(model.separation_squared(search, electrons[i], electrons[j]));
        const int bin = mc_pair_bin(&t.observable, r, model.spin_of(i), model.spin_of(j)) - first;
        if (bin >= 0 && bin < window) atomicAdd(counts + bin, 1U);
    }
    team.sync();
    for (int bin = team.rank; bin < window; bin += team.size)
        t.add(walker, first + bin, counts[bin]);
}

__global__ void add_structure_factor(MC_CONSTANT mc_crowd crowd, MC_CONSTANT task t)
{
    const int walker = (int)blockIdx.x;
    for (size_t k = threadIdx.x; k < (size_t)t.observable.k_count; k += THREADS) {
        complex rho = {};
        for (int electron = 0; electron < crowd.model.electrons; electron++)
            rho = rho + plane_wave(t.observable.k[k], crowd.position(walker, electron));
        t.add(walker, mc_structure_factor_terms(k, rho.re, rho.im));
    }
}

__global__ void draw_points(MC_CONSTANT mc_crowd crowd, MC_CONSTANT task t)
{
    const int walker = (int)blockIdx.x, p = (int)threadIdx.x;
    if (p < t.points.count)
        mc_observable_point(&t.observable, t.index, crowd.stream(walker), t.points.first + p,
                            t.work<double>(walker, t.scratch.points) + 3 * p);
}

/* A team stores the orbitals' values at one position. */
__global__ void __launch_bounds__(MC_MAX_TEAM, 1)
    tabulate_orbitals(MC_CONSTANT mc_any_orbitals<MC_PARTS> orbitals, mc_row_memory memory,
                      mc_matrices<double> positions, mc_matrices<mc_real> values)
{
    const mc_team team;
    const int walker = (int)blockIdx.x, i = (int)blockIdx.y;
    mc_real *rows = memory.open(team);
    orbitals.evaluate(team, positions.row(walker, i), memory.scratch, rows, values.pitch);
    for (int j = team.rank; j < values.pitch; j += team.size) values.row(walker, i)[j] = rows[j];
}

__global__ void find_ratios(MC_CONSTANT mc_crowd crowd, MC_CONSTANT task t, int spin)
{
    const mc_device_model &model = crowd.model;
    const mc_spin_block &block = model.spins[spin];
    const int walker = (int)blockIdx.x, length = block.pitch / MC_PARTS;
    for (int at = (int)threadIdx.x; at < t.points.count * block.electrons; at += THREADS) {
        const int p = at % t.points.count, electron = block.first_electron + at / t.points.count;
        const double *r = t.work<double>(walker, t.scratch.points) + 3 * p;
        const mc_value *phi = t.work<mc_value>(walker, t.scratch.orbitals) + (size_t)p * length;
        const mc_value *y =
            reinterpret_cast<const mc_value *>(crowd.inverse_column(walker, electron));
        mc_value ratio = mc_convert<mc_value>(block.order ? 0.0 : 1.0);
        for (int j = 0; j < length; j++) ratio = ratio + phi[j] * y[j];
        if (model.backflow)
            ratio = t.work<mc_value>(walker, t.scratch.ratios)[p * model.electrons + electron];
        const mc_real change =
            mc_jastrow_value<mc_all_terms>(model, block.pairs, crowd.partners(walker), electron,
                                           model.coordinates_of(r)) -
            crowd.electron_terms(walker)[electron].jastrow;
        t.work<mc_value>(walker, t.scratch.ratios)[p * model.electrons + electron] =
            ratio * mc_convert<mc_value>(exp(change));
    }
}

__global__ void add_momenta(MC_CONSTANT mc_crowd crowd, MC_CONSTANT task t)
{
    const int walker = (int)blockIdx.x, electrons = crowd.model.electrons;
    const mc_value *ratios = t.work<mc_value>(walker, t.scratch.ratios);
    for (int k = (int)threadIdx.x; k < t.observable.k_count; k += THREADS) {
        complex by_point[mc_point_scratch::CHUNK] = {};
        for (int electron = 0; electron < electrons; electron++) {
            const complex wave = plane_wave(t.observable.k[k], crowd.position(walker, electron));
            for (int p = 0; p < mc_point_scratch::CHUNK; p++)
                if (p < t.points.count)
                    by_point[p] =
                        by_point[p] + wave * mc_convert<complex>(ratios[p * electrons + electron]);
        }
        double sum = 0;
        for (int p = 0; p < mc_point_scratch::CHUNK; p++) {
            if (p >= t.points.count) continue;
            const complex there =
                plane_wave(t.observable.k[k], t.work<double>(walker, t.scratch.points) + 3 * p);
            sum += mc_momentum_term(by_point[p].re, by_point[p].im, there.re, there.im);
        }
        t.add(walker, k, sum);
    }
}

__global__ void add_density_matrix(MC_CONSTANT mc_crowd crowd, MC_CONSTANT task t)
{
    const mc_team team;
    const int walker = (int)blockIdx.x, size = t.basis_size,
              length = (int)mc_round_up(size, MC_ROW_MULTIPLE);
    const mc_value *at_points = t.work<mc_value>(walker, t.scratch.orbitals),
                   *at_electrons = t.work<mc_value>(walker, t.scratch.basis);
    const mc_value *ratios = t.work<mc_value>(walker, t.scratch.ratios);
    mc_wide *mixed = t.work<mc_wide>(walker, t.scratch.mixed);
    for (size_t spin = 0; spin < MC_SPINS; spin++) {
        const mc_spin_block &block = crowd.model.spins[spin];
        for (int at = team.rank; at < t.points.count * size; at += team.size) {
            mc_wide sum = {};
            for (int i = block.first_electron; i < block.first_electron + block.electrons; i++)
                sum = sum + mc_convert<mc_wide>(ratios[at / size * crowd.model.electrons + i] *
                                                at_electrons[i * length + at % size]);
            mixed[at] = sum;
        }
        team.sync();
        for (int at = team.rank; at < size * size; at += team.size) {
            complex sum = {};
            for (int p = 0; p < t.points.count; p++)
                sum = sum + conjugate(mc_convert<complex>(at_points[p * length + at / size])) *
                                mc_convert<complex>(mixed[p * size + at % size]);
            t.add(walker, 2 * (spin * size * size + at), sum.re);
            t.add(walker, 2 * (spin * size * size + at) + 1, sum.im);
        }
        team.sync();
    }
}

int basis_pitch(int size)
{
    return MC_PARTS * (int)mc_round_up(size, MC_ROW_MULTIPLE);
}

void tabulate(mc_queue &queue, int walkers, const task &t, const mc_orbital_set &orbitals,
              int pitch, mc_matrices<double> positions, int count, size_t target)
{
    const int threads = orbitals.row_threads(queue.device, pitch, pitch);
    const mc_row_memory memory(threads, pitch, orbitals.scratch_bytes(threads));
    const mc_matrices<mc_real> values = {t.work<mc_real>(0, target), pitch,
                                         (long long)(t.scratch.bytes / sizeof(mc_real))};
    queue.launch(tabulate_orbitals, dim3(walkers, count), threads, memory.slices.bytes,
                 mc_any_orbitals<MC_PARTS>{orbitals}, memory, positions, values);
}

void accumulate_at_points(mc_queue &queue, const mc_crowd &crowd,
                          const mc_orbital_set orbitals[MC_SPINS], const mc_orbital_set &basis,
                          task t)
{
    const mc_device_model &model = crowd.model;
    const dim3 walkers(crowd.walkers);
    const bool matrix = t.observable.kind == MC_DENSITY_MATRIX;
    const mc_matrices<double> points = {t.work<double>(0, t.scratch.points), 3,
                                        (long long)(t.scratch.bytes / sizeof(double))};
    const mc_matrices<double> electrons = {crowd.state<double>(0, model.positions), 3,
                                           (long long)(model.record_bytes / sizeof(double))};
    /* For each electron's part of J, which a T-move may have changed. */
    mc_measure_kinetic(queue, crowd);
    if (matrix)
        tabulate(queue, crowd.walkers, t, basis, basis_pitch(t.basis_size), electrons,
                 model.electrons, t.scratch.basis);
    for (int first = 0; first < t.observable.point_count; first += mc_point_scratch::CHUNK) {
        t.points = {first, mc_clamp(t.observable.point_count - first, 1, mc_point_scratch::CHUNK)};
        queue.launch(draw_points, walkers, MC_WARP, 0, crowd, t);
        if (model.backflow)
            mc_backflow_each_ratio(queue, crowd, points, t.points.count,
                                   {t.work<mc_value>(0, t.scratch.ratios), model.electrons,
                                    (long long)(t.scratch.bytes / sizeof(mc_value))});
        for (int spin = 0; spin < MC_SPINS; spin++) {
            tabulate(queue, crowd.walkers, t, orbitals[spin], model.spins[spin].pitch, points,
                     t.points.count, t.scratch.orbitals);
            queue.launch(find_ratios, walkers, THREADS, 0, crowd, t, spin);
        }
        if (matrix)
            tabulate(queue, crowd.walkers, t, basis, basis_pitch(t.basis_size), points,
                     t.points.count, t.scratch.orbitals);
        queue.launch(matrix ? add_density_matrix : add_momenta, walkers, THREADS, 0, crowd, t);
    }
}

} // namespace

mc_point_scratch mc_lay_out_point_scratch(const mc_device_model &model,
                                          const mc_observables &observables)
{
    constexpr size_t chunk = mc_point_scratch::CHUNK;
    mc_point_scratch at = {};
    int basis = -1;
    for (const mc_observable *o = observables.list; o < observables.list + observables.count; o++) {
        if (o->kind == MC_MOMENTUM && basis < 0) basis = 0;
        if (o->kind == MC_DENSITY_MATRIX && o->basis->count > basis) basis = o->basis->count;
    }
    if (basis < 0) return at;
    mc_slices slices;
    at.points = slices.add<double>(3 * chunk);
    at.orbitals = slices.add<mc_real>(
        chunk * (basis_pitch(basis) + model.spins[0].pitch + model.spins[1].pitch));
    at.ratios = slices.add<mc_value>(chunk * model.electrons);
    at.basis = slices.add<mc_real>((size_t)model.electrons * basis_pitch(basis));
    at.mixed = slices.add<mc_wide>(chunk * basis);
    at.bytes = slices.bytes;
    return at;
}

mc_status mc_observer::create(mc_queue &queue, const mc_device_model &model,
                              const mc_observables &observables, size_t capacity, mc_error *err)
{
    bin_count = observables.bins;
    bins = queue.allocate<mc_bin>(bin_count);
    scratch = mc_lay_out_point_scratch(model, observables);
    scratches = queue.allocate<char>(capacity * scratch.bytes);
    for (count = 0; count < observables.count; count++) {
        const mc_observable &given = list[count] = observables.list[count];
        list[count].k = queue.upload(given.k, given.k_count);
        list[count].sites = queue.upload(given.sites, given.site_count);
        if (given.kind == MC_DENSITY_MATRIX)
            MC_TRY(mc_upload_orbitals(queue, model, given.basis, given.basis->count, nullptr,
                                      &bases[count], err));
    }
    return MC_OK;
}

void mc_observer::accumulate(mc_queue &queue, const mc_crowd &crowd,
                             const mc_orbital_set orbitals[MC_SPINS], const double *weights) const
{
    for (int index = 0; index < count; index++) {
        const mc_observable &observable = list[index];
        const int basis_size = observable.kind == MC_DENSITY_MATRIX ? observable.basis->count : 0;
        const task t = {observable, index,     bins + observable.first, weights, scratch, scratches,
                        {},         basis_size};
        if (mc_needs_kinetic(&observable)) {
            mc_measure_backflow(queue, crowd);
            mc_measure_kinetic(queue, crowd);
        }
        switch (observable.kind) {
        case MC_DENSITY:
        case MC_GROUP_KINETIC:
        case MC_SITE_DEVIATION:
            queue.launch(add_particles, dim3(crowd.walkers), THREADS, 0, crowd, t);
            break;
        case MC_FORCES: break; /* see cuda/estimators/forces.cuh */
        case MC_PAIR_CORRELATION:
            queue.launch(
                count_pairs,
                dim3(crowd.walkers, mc_divide_up(3LL * observable.bins, HISTOGRAM_WINDOW)), THREADS,
                mc_clamp(3LL * observable.bins, 0, HISTOGRAM_WINDOW) * sizeof(unsigned), crowd, t);
            break;
        case MC_STRUCTURE_FACTOR:
            queue.launch(add_structure_factor, dim3(crowd.walkers), THREADS, 0, crowd, t);
            break;
        case MC_MULTIPOLES:
            queue.launch(add_multipoles, mc_few_bins::grid(crowd.walkers, MC_MULTIPOLE_VALUES),
                         mc_few_bins::THREADS, 0, crowd, t);
            break;
        case MC_MOMENTUM:
        case MC_DENSITY_MATRIX:
            accumulate_at_points(queue, crowd, orbitals, bases[index], t);
            break;
        }
    }
}

} // namespace MC_KIND_NAMES
