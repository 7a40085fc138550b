/* Forward walking (Liu, Kalos and Chester, Phys. Rev. A 10, 303 (1974)). DMC's walkers sample
 * Psi Phi, and one's descendants after a time t weigh Phi / Psi, up to exp(-gap t). So the weighted
 * mean, over the present walkers, of what each one's ancestor had a time t ago is that over Phi^2.
 *
 * Every `interval` steps comes a tick, at which a walker adds an entry to its history. An entry has
 * the means of a few carried values over those steps, and the positions, from which a histogram of
 * any size can be made later. Entries pass through a row of queues. One that leaves queue k is
 * 16 2^k ticks old, and is measured for projection k. Every second one goes on to the next queue,
 * with the mean of both's carried values. Thus 48 entries serve five times, each twice the last. */
#pragma once
#include "estimators/multipoles.h"
#include "hamiltonian/hamiltonian.h"

enum {
    MC_PROJECTIONS = 5,
    MC_FIRST_QUEUE = 16, /* entries; each later queue has half as many */
    MC_ENTRIES = MC_FIRST_QUEUE + (MC_PROJECTIONS - 1) * MC_FIRST_QUEUE / 2
};

typedef struct {
    int interval;
    int up, electrons;
    /* The carried values: those of `multipoles` if its size is not 0, and then the terms. */
    int carried;
    mc_observable multipoles;
    mc_term terms[MC_TERM_COUNT];
    /* What is measured at the ancestors' positions. Those are stored as floats, less `origin`. */
    mc_observables ancestral;
    int coordinates; /* 0 if there is nothing */
    double origin[3];
} mc_forward_walking;

/* Of one projection: the ancestral observables', and then the carried values'. */
MC_INLINE size_t mc_projection_bins(const mc_forward_walking *walk)
{
    return walk->ancestral.bins + (size_t)walk->carried;
}

MC_INLINE int64_t mc_projection_ticks(int k)
{
    return (int64_t)MC_FIRST_QUEUE << k;
}

/* The tick that ends step number `step` of the histories, counted from 1; 0 if none does. */
MC_INLINE int64_t mc_tick_after(const mc_forward_walking *walk, int64_t step)
{
    return (step + 1) % walk->interval == 0 ? (step + 1) / walk->interval : 0;
}

MC_INLINE bool mc_projection_is_due(int k, int64_t tick)
{
    return tick > mc_projection_ticks(k) && tick % (1 << k) == 0;
}

/* A walker's history is
 *     double sums[carried], since the last tick
 *     float waiting[MC_PROJECTIONS - 1][carried], of an entry that has left a queue for good
 *     float entries[MC_ENTRIES][carried + coordinates] */

MC_INLINE int mc_entry_width(const mc_forward_walking *walk)
{
    return walk->carried + walk->coordinates;
}

MC_INLINE size_t mc_forward_history_bytes(const mc_forward_walking *walk)
{
    return walk->carried * (sizeof(double) + (MC_PROJECTIONS - 1) * sizeof(float)) +
           (size_t)MC_ENTRIES * mc_entry_width(walk) * sizeof(float);
}

MC_INLINE float *mc_waiting_values(const mc_forward_walking *walk, void *history, int k)
{
    return (float *)((double *)history + walk->carried) + (size_t)k * walk->carried;
}

/* The entry that leaves queue k at this tick. */
MC_INLINE float *mc_leaving_entry(const mc_forward_walking *walk, void *history, int k,
                                  int64_t tick)
{
    const int half = MC_FIRST_QUEUE / 2;
    const int64_t place = k == 0 ? tick % MC_FIRST_QUEUE : (k + 1) * half + (tick >> k) % half;
    return mc_waiting_values(walk, history, MC_PROJECTIONS - 1) + place * mc_entry_width(walk);
}

/* Adds a step to carried value number j. */
MC_INLINE void mc_carry_step(const mc_forward_walking *walk, void *history, int j,
                             const double *positions, const double energy[MC_TERM_COUNT])
{
    const int moments = (int)walk->multipoles.size;
    ((double *)history)[j] +=
        j < moments ? mc_multipole(&walk->multipoles, j, positions, walk->up, walk->electrons)
                    : energy[walk->terms[j - moments]];
}

/* Once the entries that leave have been measured: moves column j of all entries on by a tick. */
MC_INLINE void mc_shift_entries(const mc_forward_walking *walk, void *history, int j, int64_t tick,
                                const double *positions)
{
    const bool is_carried = j < walk->carried;
    const int coordinate = j - walk->carried;
    double *sums = (double *)history;
    float moving = (float)(is_carried ? sums[j] / walk->interval
                                      : positions[coordinate] - walk->origin[coordinate % 3]);
    if (is_carried) sums[j] = 0;
    for (int k = 0; k < MC_PROJECTIONS; k++) {
        float *place = mc_leaving_entry(walk, history, k, tick) + j;
        const float leaving = *place;
        *place = moving;
        if (k + 1 == MC_PROJECTIONS) return;
        float *waiting = mc_waiting_values(walk, history, k);
        if (tick % (2 << k) != 0) {
            if (is_carried) waiting[j] = leaving;
            return;
        }
        moving = is_carried ? (waiting[j] + leaving) / 2 : leaving;
    }
}

MC_INLINE void mc_ancestor_position(const mc_forward_walking *walk, const float *entry,
                                    int electron, double r[3])
{
    for (int a = 0; a < 3; a++) r[a] = walk->origin[a] + entry[walk->carried + 3 * electron + a];
}
