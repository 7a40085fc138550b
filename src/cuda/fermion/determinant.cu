/* Compiled for each scalar kind.
 * Inversion is Gauss-Jordan elimination in place, pivoting along each row. A panel of rows is
 * eliminated on chip and applied to the other rows by a matrix product, so nearly all of the 2 n^3
 * operations run in GEMM. Nothing is swapped: with p(i) the pivot column of row i, the finished
 * matrix M holds the inverse's element (p(i), j) at M[i][p(j)]. */
#include "cuda/fermion/determinant.cuh"

#include "cuda/reduce.cuh"
#include "determinant/panel.cuh"

inline namespace MC_KIND_NAMES
{
namespace
{

/* Calls visit(side) for the targets on either side of the panel. */
template <class Visit>
void for_each_side(mc_range panel, mc_range targets, Visit visit)
{
    const int after = panel.first + panel.count;
    visit(mc_range{targets.first, panel.first - targets.first});
    visit(mc_range{after, targets.first + targets.count - after});
}

/* rows[side.first + j] -= sum over m of factors[j][m] rows[panel.first + m] */
template <class T>
void subtract_panel(mc_queue &queue, int walkers, int length, mc_matrices<T> rows, mc_range panel,
                    mc_range side, mc_matrices<T> factors)
{
    queue.multiply(walkers, side.count, length, panel.count, -1, factors,
                   rows.from_row(panel.first), false, 1, rows.from_row(side.first));
}

struct elimination_memory {
    size_t rows, column, used, bytes;

    elimination_memory(int threads, int order, int panel_size)
    {
        mc_slices slices = mc_team_memory(threads);
        rows = slices.add<mc_wide>((size_t)panel_size * order);
        column = slices.add<mc_wide>(panel_size);
        used = slices.add<bool>(order);
        bytes = slices.bytes;
    }
};

/* The unused column with the largest modulus. Non-negative doubles order as their bits do, so
 * the column rides in the low bits and one reduction finds both. */
__device__ int find_pivot(const mc_team &team, const mc_wide *row, const bool *used, int order)
{
    constexpr long long column_bits = (1 << 20) - 1;
    long long best[] = {-1};
    for (int c = team.rank; c < order; c += team.size) {
        const double size = fabs(mc_real_part(row[c])) + fabs(mc_imaginary_part(row[c]));
        const long long key = (__double_as_longlong(size) & INT64_MAX & ~column_bits) | c;
        if (!used[c] && key > best[0]) best[0] = key;
    }
    team.combine(best, mc_max());
    return (int)(best[0] & column_bits);
}

/* store(k, load(k)) for each k below `count`, several loads at a time. The compiler would wait for
 * each store, which might change what comes next. */
template <class Load, class Store>
__forceinline__ __device__ void load_then_store(int count, Load load, Store store)
{
    constexpr int AT_ONCE = 8;
    int first = 0;
#pragma unroll 1
    for (; first + AT_ONCE <= count; first += AT_ONCE) {
        mc_wide held[AT_ONCE];
#pragma unroll
        for (int k = 0; k < AT_ONCE; k++) held[k] = load(first + k);
#pragma unroll
        for (int k = 0; k < AT_ONCE; k++) store(first + k, held[k]);
    }
#pragma unroll 1
    for (; first < count; first++) store(first, load(first));
}

__global__ void __launch_bounds__(MC_MAX_TEAM)
    eliminate_panel(mc_inverter work, int order, mc_range panel, elimination_memory memory)
{
    const mc_team team;
    const int walker = (int)blockIdx.x;
    mc_wide *rows = mc_shared_at<mc_wide>(memory.rows),
            *column = mc_shared_at<mc_wide>(memory.column);
    bool *used = mc_shared_at<bool>(memory.used);
    int *column_of_row = work.pivots.row(walker, 0), *row_of_column = work.pivots.row(walker, 1);

    /* A thread keeps to its own columns; only the pivot column is read by others. */
    for (int c = team.rank; c < order; c += team.size) {
        if (panel.first == 0) row_of_column[c] = -1;
        used[c] = row_of_column[c] >= 0;
        load_then_store(
            panel.count, [&](int m) { return work.matrices.row(walker, panel.first + m)[c]; },
            [&](int m, mc_wide x) { rows[m * order + c] = x; });
    }
    for (int m = 0; m < panel.count; m++) {
        team.sync();
        const int pivot = find_pivot(team, rows + m * order, used, order);
        for (int j = team.rank; j < panel.count; j += team.size) {
            column[j] = rows[j * order + pivot];
            rows[j * order + pivot] = mc_convert<mc_wide>(j == m ? 1.0 : 0.0);
        }
        team.sync();
        const mc_wide scale = mc_reciprocal(column[m]);
        for (int c = team.rank; c < order; c += team.size) {
            const mc_wide scaled = rows[m * order + c] * scale;
            load_then_store(
                panel.count, [&](int j) { return rows[j * order + c] - column[j] * scaled; },
                [&](int j, mc_wide x) { rows[j * order + c] = x; });
            rows[m * order + c] = scaled;
            if (c != pivot) continue;
            used[c] = true;
            work.pivot_values[(size_t)walker * order + panel.first + m] = column[m];
            row_of_column[c] = panel.first + m;
            column_of_row[panel.first + m] = c;
        }
    }
    team.sync();
    for (int c = team.rank; c < order; c += team.size)
        for (int m = 0; m < panel.count; m++)
            work.matrices.row(walker, panel.first + m)[c] = rows[m * order + c];
    /* A warp takes every few of the other rows. */
    const int others = mc_divide_up(order - panel.count - team.warp(), team.warps());
    const auto other = [&](int k) {
        const int i = team.warp() + k * team.warps();
        return i < panel.first ? i : i + panel.count;
    };
    for (int m = team.lane(); m < panel.count; m += MC_WARP) {
        const int pivot = column_of_row[panel.first + m];
        load_then_store(
            others, [&](int k) { return work.matrices.row(walker, other(k))[pivot]; },
            [&](int k, mc_wide x) {
                work.factors.row(walker, other(k))[m] = x;
                work.matrices.row(walker, other(k))[pivot] = mc_wide{};
            });
    }
}

/* A warp takes a column of the inverse out of pivot order, and rounds it to the working
 * precision. */
__global__ void store_inverse(mc_inverter work, int order, mc_matrices<mc_value> inverse)
{
    const mc_team team;
    const int walker = (int)blockIdx.y, i = (int)blockIdx.x * team.warps() + team.warp();
    if (i >= order) return;
    const int source = work.pivots.row(walker, 0)[i], *row_of_column = work.pivots.row(walker, 1);
    mc_value *x = inverse.row(walker, i);
    const double change = mc_reduce_share<mc_max>(team.lane(), MC_WARP, order, [&](size_t j) {
        const mc_wide fresh = work.matrices.row(walker, row_of_column[j])[source];
        const double difference = mc_modulus(fresh - mc_convert<mc_wide>(x[j]));
        x[j] = mc_convert<mc_value>(fresh);
        return difference;
    });
    const double size =
        mc_reduce_share<mc_max>(team.lane(), MC_WARP, order, mc_moduli<mc_value>{x});
    const double largest_change = mc_across_lanes(change, MC_WARP, mc_max());
    const double largest_size = mc_across_lanes(size, MC_WARP, mc_max());
    if (team.lane() > 0) return;
    work.changes[(size_t)walker * order + i] = largest_change;
    work.sizes[(size_t)walker * order + i] = largest_size;
}

/* The product of the pivots, with a half turn for each pair of them that is out of order. */
__global__ void multiply_pivots(mc_inverter work, int order, double *log_modulus, double *phase)
{
    const mc_team team;
    const int walker = (int)blockIdx.x, *column_of_row = work.pivots.row(walker, 0);
    const mc_wide *pivots = work.pivot_values + (size_t)walker * order;
    const double logs =
        mc_team_reduce<mc_sum>(team, order, [&](size_t i) { return log(mc_modulus(pivots[i])); });
    const double angles = mc_team_reduce<mc_sum>(team, order, [&](size_t i) {
        int crossings = 0;
        for (size_t j = 0; j < i; j++) crossings += column_of_row[j] > column_of_row[i];
        return mc_argument(crossings % 2 ? mc_wide{} - pivots[i] : pivots[i]);
    });
    if (team.rank > 0) return;
    log_modulus[walker] = logs;
    phase[walker] = angles;
}

int elimination_panel_size(const mc_device &device, int order)
{
    int size = order <= 64 ? order : 32;
    while (size > 1 && elimination_memory(MC_MAX_TEAM, order, size).bytes > device.shared_per_block)
        size -= size > 8 ? 8 : 1;
    return size;
}

} // namespace

void mc_flush(mc_queue &queue, int walkers, mc_matrices<mc_value> inverse, mc_range panel,
              mc_range targets, mc_matrices<mc_value> moved, mc_matrices<mc_value> overlaps)
{
    overlaps.pitch = (int)mc_round_up(panel.count, MC_ROW_MULTIPLE);
    for_each_side(panel, targets, [&](mc_range side) {
        queue.multiply(walkers, side.count, panel.count, inverse.pitch, 1,
                       inverse.from_row(side.first), moved, true, 0, overlaps);
        subtract_panel(queue, walkers, inverse.pitch, inverse, panel, side, overlaps);
    });
}

int mc_inverter_walkers(const mc_device &device, int order, int capacity, size_t *bytes)
{
    constexpr size_t budget = (size_t)512 << 20;
    constexpr int grid_limit = 32768;
    const size_t pitch = mc_round_up(order, MC_ROW_MULTIPLE);
    const size_t each =
        order * ((pitch + elimination_panel_size(device, order) + 1) * sizeof(mc_wide) +
                 2 * sizeof(int) + 2 * sizeof(double));
    /* A whole number of matrices for each multiprocessor. */
    const long long waves = (long long)(budget / (each * device.multiprocessors + 1));
    const int fitting =
        mc_clamp(waves * device.multiprocessors, device.multiprocessors, grid_limit);
    const int walkers = capacity < fitting ? capacity : fitting;
    *bytes = walkers * each;
    return walkers;
}

mc_inverter mc_inverter_create(mc_queue &queue, int order, int capacity)
{
    size_t bytes = 0;
    const int walkers = mc_inverter_walkers(queue.device, order, capacity, &bytes);
    const int pitch = (int)mc_round_up(order, MC_ROW_MULTIPLE);
    const int panel_size = elimination_panel_size(queue.device, order);
    const size_t rows = (size_t)walkers * order;
    return {walkers,
            panel_size,
            {queue.allocate<mc_wide>(rows * pitch), pitch, (long long)order * pitch},
            {queue.allocate<mc_wide>(rows * panel_size), panel_size, (long long)order * panel_size},
            {queue.allocate<int>(2 * rows), order, 2LL * order},
            queue.allocate<double>(rows),
            queue.allocate<double>(rows),
            queue.allocate<mc_wide>(rows)};
}

void mc_invert(mc_queue &queue, const mc_inverter &work, int walkers, int order,
               mc_matrices<mc_value> inverse, double *change, double *size)
{
    const int threads = mc_threads_for(order, MC_MAX_TEAM);
    for (int first = 0; first < order; first += work.panel_size) {
        const mc_range panel = {first, mc_clamp(order - first, 1, work.panel_size)};
        const elimination_memory memory(threads, order, panel.count);
        queue.launch(eliminate_panel, dim3(walkers), threads, memory.bytes, work, order, panel,
                     memory);
        for_each_side(panel, {0, order}, [&](mc_range side) {
            subtract_panel(queue, walkers, order, work.matrices, panel, side,
                           work.factors.from_row(side.first));
        });
    }
    const int warps = mc_clamp(order, 1, 8);
    queue.launch(store_inverse, dim3(mc_divide_up(order, warps), walkers), warps * MC_WARP, 0, work,
                 order, inverse);
    mc_reduce<mc_max>(queue, walkers, order, mc_elements<double>{work.changes}, change);
    mc_reduce<mc_max>(queue, walkers, order, mc_elements<double>{work.sizes}, size);
}

void mc_find_determinants(mc_queue &queue, const mc_inverter &work, int walkers, int order,
                          double *log_modulus, double *phase)
{
    const int threads = mc_threads_for(order, MC_MAX_TEAM);
    queue.launch(multiply_pivots, dim3(walkers), threads, mc_team_memory(threads).bytes, work,
                 order, log_modulus, phase);
}

} // namespace MC_KIND_NAMES
