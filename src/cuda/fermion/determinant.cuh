/* The batched half of the determinant engine: the delayed update's flush, and inversion in double.
 * Row i of `inverse` is x_i, the i-th column of the inverse of A (determinant/panel.cuh). */
#pragma once
#include "base/scalar.h"
#include "cuda/queue.cuh"

#include <initializer_list>

inline namespace MC_KIND_NAMES
{

/* Brings the columns `targets` up to date after the moves of `panel`, which lies among them:
 *     x_j -= sum over the panel's m of x_m (phi(r'_m) . x_j)
 * This is the Woodbury update. Row m of `moved` is phi(r'_m), or zero if that move was
 * rejected, so walkers need not agree. `overlaps` is scratch, whose pitch is not used, for a padded
 * row of panel.count values for each target outside the panel. */
void mc_flush(mc_queue &queue, int walkers, mc_matrices<mc_value> inverse, mc_range panel,
              mc_range targets, mc_matrices<mc_value> moved, mc_matrices<mc_value> overlaps);

/* The moves of `range`, after which all its columns are up to date. Each half is flushed into the
 * other, so most of the work is in a few large products. */
template <class Move, class Flush>
// NOLINTNEXTLINE(misc-no-recursion): the range halves each time
void mc_move_by_halves(mc_range range, int panel_size, mc_matrices<mc_value> moved, Move move,
                       Flush flush)
{
    if (range.count <= panel_size) return move(range, moved);
    const int half = mc_divide_up(range.count, 2LL * panel_size) * panel_size;
    for (const mc_range part :
         {mc_range{range.first, half}, mc_range{range.first + half, range.count - half}}) {
        const mc_matrices<mc_value> rows = moved.from_row(part.first - range.first);
        mc_move_by_halves(part, panel_size, rows, move, flush);
        flush(part, range, rows);
    }
}

/* The order of work in a sweep of `electrons` at the delay rank `rank`. It calls
 *     move(panel, moved)             which makes the panel's moves and records them in `moved`
 *     flush(panel, targets, moved)   which is mc_flush
 * A rank too large for the chip runs as several panels under one outer update. */
template <class Move, class Flush>
void mc_delay_updates(int electrons, int rank, int panel_size, mc_matrices<mc_value> moved,
                      Move move, Flush flush)
{
    for (int start = 0; start < electrons; start += rank) {
        const mc_range delayed = {start, mc_clamp(electrons - start, 1, rank)};
        mc_move_by_halves(delayed, panel_size, moved, move, flush);
        if (delayed.count < electrons) flush(delayed, mc_range{0, electrons}, moved);
    }
}

/* Scratch to invert `walkers` matrices at a time, of at most the order that it was made for. */
struct mc_inverter {
    int walkers, panel_size;
    mc_matrices<mc_wide> matrices; /* A, by electrons: the caller fills it */
    mc_matrices<mc_wide> factors;
    mc_matrices<int> pivots; /* row 0: the pivot column of each row; row 1: the reverse */
    double *changes, *sizes; /* for each column of each inverse */
    mc_wide *pivot_values;   /* for each row of each matrix */
};

/* How many matrices are inverted at a time, and the bytes that this takes. */
int mc_inverter_walkers(const mc_device &device, int order, int capacity, size_t *bytes);
mc_inverter mc_inverter_create(mc_queue &queue, int order, int capacity);

/* Inverts work.matrices, destroying them, and stores the result in the working precision.
 * For each walker, `change` gets max |x_old - x_new| and `size` gets max |x_new|, which is not
 * finite if the matrix is singular. */
void mc_invert(mc_queue &queue, const mc_inverter &work, int walkers, int order,
               mc_matrices<mc_value> inverse, double *change, double *size);

/* After that: ln|det A| and arg det A, for each walker. */
void mc_find_determinants(mc_queue &queue, const mc_inverter &work, int walkers, int order,
                          double *log_modulus, double *phase);

} // namespace MC_KIND_NAMES
