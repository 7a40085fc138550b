#include "cpu/samples.h"

#include "base/lapack.h"

#include <omp.h>
#include <stdint.h>
#include <string.h>

enum { CHUNK_ROWS = 256, TILE = 128, SLABS = 64 };

size_t mc_sample_matrix_bytes(int capacity, int parameters)
{
    return ((size_t)capacity + CHUNK_ROWS) * 2 * parameters * sizeof(double);
}

mc_status mc_sample_matrix_create(mc_sample_matrix *samples, int capacity, int parameters,
                                  int threads, mc_arena *arena, mc_error *err)
{
    *samples = (mc_sample_matrix){.columns = 2 * parameters, .threads = threads};
    MC_TRY(MC_ALLOCATE(arena, samples->z, (size_t)capacity * samples->columns, err));
    return MC_ALLOCATE(arena, samples->chunk, (size_t)CHUNK_ROWS * samples->columns, err);
}

/* The length of the block that starts at `first`. */
static int block_length(int first, int total, int most)
{
    return total - first < most ? total - first : most;
}

void mc_sample_matrix_times(const mc_sample_matrix *samples, bool transposed, int columns,
                            const double *v, double *out)
{
    const int length = transposed ? columns : samples->rows, stride = samples->columns;
    memset(out, 0, length * sizeof *out);
    if (columns == 0) return;
#pragma omp parallel num_threads(samples->threads)
    {
        omp_set_num_threads(1);
#pragma omp for schedule(dynamic)
        for (int first = 0; first < length; first += TILE) {
            const int count = block_length(first, length, TILE);
            if (transposed)
                MC_THREAD_SAFE(cblas_dgemv(CblasRowMajor, CblasTrans, samples->rows, count, 1,
                                           samples->z + first, stride, v, 1, 1, out + first, 1));
            else
                MC_THREAD_SAFE(cblas_dgemv(CblasRowMajor, CblasNoTrans, count, columns, 1,
                                           samples->z + (size_t)first * stride, stride, v, 1, 1,
                                           out + first, 1));
        }
    }
}

static const double *row_of(const mc_sample_matrix *samples, int s)
{
    return samples->z + (size_t)s * samples->columns;
}

static void centre_row(const mc_sample_matrix *samples, int s, int count, mc_centring x,
                       double *out)
{
    const double *z = row_of(samples, s), *e = z + samples->columns / 2;
    for (int p = 0; p < count; p++) {
        const double o = z[p] - x.centre[p];
        out[p] = x.weights[s] * o;
        out[count + p] = x.weights[s] * (e[p] + x.energies[s] * o);
    }
}

/* Adds the products of the chunk's first rows to the tiles on and below the diagonal. */
static void add_chunk(const mc_sample_matrix *samples, int rows, int n, double *out)
{
    const int tiles = (n + TILE - 1) / TILE;
#pragma omp for schedule(dynamic)
    for (int tile = 0; tile < tiles * tiles; tile++) {
        const int i = tile / tiles * TILE, j = tile % tiles * TILE;
        if (j > i) continue;
        MC_THREAD_SAFE(cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans,
                                   block_length(i, n, TILE), block_length(j, n, TILE), rows, 1,
                                   samples->chunk + i, n, samples->chunk + j, n, 1,
                                   out + (size_t)i * n + j, n));
    }
}

void mc_sample_matrix_moments(const mc_sample_matrix *samples, int count, mc_centring x,
                              double *out)
{
    const size_t n = 2 * (size_t)count;
    memset(out, 0, n * n * sizeof *out);
#pragma omp parallel num_threads(samples->threads)
    {
        omp_set_num_threads(1);
        for (int first = 0; first < samples->rows; first += CHUNK_ROWS) {
            const int rows = block_length(first, samples->rows, CHUNK_ROWS);
#pragma omp for
            for (int s = first; s < first + rows; s++)
                centre_row(samples, s, count, x, samples->chunk + (s - first) * n);
            add_chunk(samples, rows, (int)n, out);
        }
    }
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++) out[j * n + i] = out[i * n + j];
}

static void add_diagonals(const mc_sample_matrix *samples, int s, mc_centring x,
                          double *restrict sums)
{
    const ptrdiff_t count = samples->columns / 2;
    const double *z = row_of(samples, s), weight = x.weights[s], energy = x.energies[s];
    for (int p = 0; p < count; p++) {
        const double o = weight * (z[p] - x.centre[p]), e = weight * z[count + p] + energy * o;
        sums[p] += o * o;
        sums[count + p] += o * e;
        sums[2 * count + p] += e * e;
    }
}

/* The rows are added whole; sums[3 P + block] gets the multiple of the centre to take off. */
static void add_products(const mc_sample_matrix *samples, int s, mc_centring x, int blocks,
                         const double *v, double centre_v, double *sums)
{
    const int count = samples->columns / 2;
    const double *z = row_of(samples, s), weight = x.weights[s] * x.weights[s];
    const double o = weight * (cblas_ddot(count, z, 1, v, 1) - centre_v);
    const double e = weight * cblas_ddot(count, z + count, 1, v, 1) + x.energies[s] * o;
    const double factors[3] = {o, e, x.energies[s] * e};
    for (ptrdiff_t block = 0; block < blocks && block < 3; block++) {
        cblas_daxpy(count, factors[block], z, 1, sums + block * count, 1);
        sums[3L * count + block] += factors[block];
    }
    if (blocks == 3) cblas_daxpy(count, e, z + count, 1, sums + 2L * count, 1);
}

void mc_sample_matrix_moments_times(const mc_sample_matrix *samples, mc_centring x, int blocks,
                                    const double *v, double *out)
{
    const size_t count = (size_t)samples->columns / 2, stride = 3 * count + 3;
    memset(samples->chunk, 0, SLABS * stride * sizeof *out);
#pragma omp parallel num_threads(samples->threads)
    {
        omp_set_num_threads(1);
        const double centre_v = v ? cblas_ddot((int)count, x.centre, 1, v, 1) : 0;
#pragma omp for schedule(dynamic)
        for (int64_t slab = 0; slab < SLABS; slab++)
            for (int s = (int)(samples->rows * slab / SLABS);
                 s < samples->rows * (slab + 1) / SLABS; s++)
                if (v)
                    add_products(samples, s, x, blocks, v, centre_v,
                                 samples->chunk + slab * stride);
                else
                    add_diagonals(samples, s, x, samples->chunk + slab * stride);
    }
    memset(out, 0, blocks * count * sizeof *out);
    for (const double *sums = samples->chunk; sums < samples->chunk + SLABS * stride;
         sums += stride)
        for (size_t block = 0; block < (size_t)blocks; block++)
            for (size_t p = 0; p < count; p++)
                out[block * count + p] +=
                    sums[block * count + p] - sums[3 * count + block] * x.centre[p];
}

void mc_sample_matrix_squares(const mc_sample_matrix *samples, int first, double *out)
{
#pragma omp parallel num_threads(samples->threads)
    {
        omp_set_num_threads(1);
#pragma omp for
        for (int s = 0; s < samples->rows; s++) {
            const double *o = row_of(samples, s) + first;
            out[s] = cblas_ddot(samples->columns / 2 - first, o, 1, o, 1);
        }
    }
}
