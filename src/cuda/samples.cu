#include "cuda/samples.cuh"

namespace
{

constexpr int CHUNK_ROWS = 4096, THREADS = 256, SLABS = 128;

/* Rows first, first + 1, ... of X, as the columns of `chunk`. */
__global__ void centre_samples(mc_matrices<double> z, int first, int count, const double *centre,
                               const double *energies, const double *weights, double *chunk)
{
    const int at = (int)(blockIdx.y * blockDim.x + threadIdx.x), p = (int)blockIdx.x,
              parameters = z.pitch / 2;
    if (at >= count) return;
    const double *sample = z.row(0, first + at), o = sample[p] - centre[p],
                 weight = weights[first + at];
    chunk[(size_t)p * CHUNK_ROWS + at] = weight * o;
    chunk[(size_t)(gridDim.x + p) * CHUNK_ROWS + at] =
        weight * (sample[parameters + p] + energies[first + at] * o);
}

/* X, as it is made from Z. */
struct centred_samples {
    mc_matrices<double> z;
    int rows;
    const double *centre, *energies, *weights;
};

/* A warp takes a row. products[row] gets the two halves of X times v, and times its weight. */
__global__ void multiply_rows(centred_samples x, const double *v, double (*products)[2])
{
    const mc_team team;
    const int row = (int)blockIdx.x * team.warps() + team.warp(), count = x.z.pitch / 2;
    if (row >= x.rows) return;
    const double *sample = x.z.row(0, row);
    double o = 0, e = 0;
#pragma unroll 4
    for (int p = team.lane(); p < count; p += MC_WARP) {
        o += (sample[p] - x.centre[p]) * v[p];
        e += sample[count + p] * v[p];
    }
    o = mc_across_lanes(o, MC_WARP);
    e = mc_across_lanes(e, MC_WARP);
    if (team.lane() > 0) return;
    const double weight = x.weights[row] * x.weights[row];
    products[row][0] = weight * o;
    products[row][1] = weight * (e + x.energies[row] * o);
}

/* A thread takes one parameter through one slab of rows. Without products it finds diagonals. */
template <bool diagonal, int blocks>
__global__ void sum_columns(centred_samples x, const double (*products)[2], double *slabs)
{
    const int p = (int)(blockIdx.x * blockDim.x + threadIdx.x), count = x.z.pitch / 2;
    if (p >= count) return;
    const long long slab = blockIdx.y;
    const int end = (int)(x.rows * (slab + 1) / SLABS);
    const double centre = x.centre[p];
    double sums[3] = {};
#pragma unroll 4
    for (int row = (int)(x.rows * slab / SLABS); row < end; row++) {
        const double *sample = x.z.row(0, row), o = sample[p] - centre;
        const double e = diagonal || blocks == 3 ? sample[count + p] + x.energies[row] * o : 0;
        const double weight = x.weights[row] * x.weights[row];
        const double left = diagonal ? weight * o : products[row][0],
                     right = diagonal ? weight * e : products[row][1];
        sums[0] += o * left;
        sums[1] += o * right;
        sums[2] += e * right;
    }
    for (int block = 0; block < 3; block++) slabs[(slab * 3 + block) * count + p] = sums[block];
}

__global__ void add_slabs(int length, double *slabs)
{
    const int k = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    if (k >= length) return;
    double sum = 0;
    for (size_t slab = 0; slab < SLABS; slab++) sum += slabs[slab * length + k];
    slabs[k] = sum;
}

__global__ void square_rows(mc_matrices<double> z, int rows, int first, double *out)
{
    const mc_team team;
    const int row = (int)blockIdx.x * team.warps() + team.warp();
    if (row >= rows) return;
    const double *o = z.row(0, row);
    double sum = 0;
    for (int p = first + team.lane(); p < z.pitch / 2; p += MC_WARP) sum += o[p] * o[p];
    sum = mc_across_lanes(sum, MC_WARP);
    if (team.lane() == 0) out[row] = sum;
}

} // namespace

size_t mc_sample_matrix::bytes_for(int capacity, int parameters)
{
    return ((size_t)capacity + 1 + 2 * (size_t)SLABS) * (2 * (size_t)parameters + 4) *
           sizeof(double);
}

void mc_sample_matrix::create(mc_queue &queue, int capacity, int parameters)
{
    width = 2 * parameters;
    most_rows = capacity;
    z = queue.allocate<double>((size_t)capacity * width);
    for (double *&vector : by_row) vector = queue.allocate<double>(capacity);
    by_column = queue.allocate<double>(width);
}

void mc_sample_matrix::times(mc_queue &queue, int columns, const double *v, double *out) const
{
    queue.copy(by_column, v, columns * sizeof *v);
    queue.multiply<double>(1, rows, 1, columns, 1, {z, width, 0}, {by_column, width, 0}, true, 0,
                           {by_row[0], 1, 0});
    queue.copy(out, by_row[0], rows * sizeof *out);
}

void mc_sample_matrix::transposed_times(mc_queue &queue, int columns, const double *v,
                                        double *out) const
{
    queue.copy(by_row[0], v, rows * sizeof *v);
    queue.clear(by_column, columns * sizeof *out);
    if (rows > 0)
        queue.multiply<double>(1, 1, columns, rows, 1, {by_row[0], rows, 0}, {z, width, 0}, false,
                               0, {by_column, width, 0});
    queue.copy(out, by_column, columns * sizeof *out);
}

void mc_sample_matrix::send_centring(mc_queue &queue, int count, const double *centre,
                                     const double *energies, const double *weights) const
{
    queue.copy(by_column, centre, count * sizeof *centre);
    queue.copy(by_row[0], energies, rows * sizeof *energies);
    queue.copy(by_row[1], weights, rows * sizeof *weights);
}

void mc_sample_matrix::moments(mc_queue &queue, int count, const double *centre,
                               const double *energies, const double *weights, double *out)
{
    const int side = 2 * count;
    const size_t elements = (size_t)side * side;
    if (count > gram_count) {
        chunk = queue.allocate<double>((size_t)side * CHUNK_ROWS);
        gram = queue.allocate<double>(elements);
        gram_count = count;
    }
    send_centring(queue, count, centre, energies, weights);
    queue.clear(gram, elements * sizeof *gram);
    const mc_matrices<double> x = {chunk, CHUNK_ROWS, 0};
    for (int first = 0; first < rows; first += CHUNK_ROWS) {
        const int taken = mc_clamp(rows - first, 1, CHUNK_ROWS);
        queue.launch(centre_samples, dim3(count, mc_divide_up(taken, THREADS)), THREADS, 0,
                     mc_matrices<double>{z, width, 0}, first, taken, by_column, by_row[0],
                     by_row[1], chunk);
        queue.multiply<double>(1, side, side, taken, 1, x, x, true, 1, {gram, side, 0});
    }
    queue.copy(out, gram, elements * sizeof *out);
}

void mc_sample_matrix::moments_times(mc_queue &queue, const double *centre, const double *energies,
                                     const double *weights, int blocks, const double *v,
                                     double *out)
{
    const int count = width / 2;
    if (!slabs) {
        products = queue.allocate<double>(2 * (size_t)most_rows);
        slabs = queue.allocate<double>((size_t)SLABS * 3 * count);
    }
    send_centring(queue, count, centre, energies, weights);
    const centred_samples x = {{z, width, 0}, rows, by_column, by_row[0], by_row[1]};
    double(*pairs)[2] = reinterpret_cast<double(*)[2]>(products);
    if (v) {
        queue.copy(by_column + count, v, count * sizeof *v);
        queue.launch(multiply_rows, dim3(mc_divide_up(rows, THREADS / MC_WARP)), THREADS, 0, x,
                     by_column + count, pairs);
    }
    const int threads = mc_threads_for(count, THREADS);
    queue.launch(!v            ? sum_columns<true, 3>
                 : blocks == 3 ? sum_columns<false, 3>
                               : sum_columns<false, 2>,
                 dim3(mc_divide_up(count, threads), SLABS), threads, 0, x, pairs, slabs);
    queue.launch(add_slabs, dim3(mc_divide_up(3LL * count, threads)), threads, 0, 3 * count, slabs);
    queue.copy(out, slabs, sizeof *out * blocks * count);
}

void mc_sample_matrix::squares(mc_queue &queue, int first, double *out) const
{
    queue.launch(square_rows, dim3(mc_divide_up(rows, THREADS / MC_WARP)), THREADS, 0,
                 mc_matrices<double>{z, width, 0}, rows, first, by_row[0]);
    queue.copy(out, by_row[0], rows * sizeof *out);
}
