/* A team's memory for one walker. All of it follows from the positions, so a walker's record holds
 * none: it is made afresh for each sweep and each measurement, and cannot drift.
 * As in determinant/engine.h, A[i][j] = phi_j(x_i), and y_i is column i of its inverse. */
#pragma once
#include "backflow/links.h"
#include "orbitals/orbitals.h"

#include <string.h>

typedef struct MC_NAME(mc_backflow_tables) {
    mc_link_tables links;
    const mc_cell *cell;
    int electrons;
    bool has_waves;  /* the orbitals are plane waves */
    bool keeps_rows; /* a team has the arrays named `kept` */
    struct {
        int first, count;
        int pitch;     /* values in a row of orbitals */
        int most_rank; /* a move that changes more rows inverts the whole matrix */
        mc_real inverse_mass;
    } spins[MC_SPINS];
    const mc_jet_tables *orbitals; /* [spins] */
} mc_backflow_tables;

/* A position that is passed in registers. */
typedef struct {
    double at[3];
} mc_place;

typedef struct MC_NAME(mc_polar) {
    double modulus; /* its logarithm */
    mc_value phase;
} mc_polar;

/* The arrays with a row or a column for each electron of a spin. */
typedef struct MC_NAME(mc_spin_work) {
    mc_value *inverse; /* [n][pitch]: y_i */
    mc_polar determinant;
    bool knows_slopes;

    /* The trial in hand. If it is `whole`, `trial` becomes the new inverse. Otherwise it holds the
     * changed rows of A, and from row most_rank on their new y. */
    mc_row_list changed;
    bool whole;
    mc_value *trial;
    mc_polar trial_determinant;

    mc_value *kept_rows; /* [n][value and gradient][pitch], at the kept points */

    mc_value *jets;     /* [component][n][pitch]: of the orbitals at x_i */
    mc_value *overlaps; /* [3][n][pitch]: F_ik = grad phi(x_i) . y_k */
    mc_value *adjoints; /* [3][n][pitch]: P of backflow/derivatives.h */
} mc_spin_work;

/* Of D by one electron's coordinates: grad D / D and lap D / D. */
typedef struct MC_NAME(mc_backflow_slopes) {
    mc_value gradient[3], laplacian;
} mc_backflow_slopes;

/* dx_i / dr_l and lap_l x_i. */
typedef struct __attribute__((aligned(16))) MC_REAL_NAME(mc_jacobian_block) {
    mc_real slope[3][3], laplacian[3];
} mc_jacobian_block;

/* What backflow/derivatives.h keeps for each electron. */
typedef struct MC_NAME(mc_electron_adjoint) {
    mc_real jastrow_gradient[3];
    mc_real metric[3][3]; /* G_ii */
    mc_value pull[3];     /* u_i */
    mc_real by_block[3][3], by_position[3], by_shift[3];
} mc_electron_adjoint;

typedef struct MC_NAME(mc_backflow_work) {
    mc_backflow_tables tables;
    void *own; /* the back end's */
    double (*positions)[3];
    mc_spin_work spins[MC_SPINS];

    /* [electrons]. An offset is xi and then s. The first three go on to the trial's site. */
    int trial_site;
    mc_four *coordinates;
    int *near_counts, *near_ions; /* [][ions] */
    mc_four *offsets, *trial_offsets;
    double (*points)[3];                       /* x, wherever orbitals were last wanted */
    mc_value (*slopes)[3], (*trial_slopes)[3]; /* g_i = grad phi(x_i) . y_i */
    int *listed; /* the electrons that one electron shifts, itself included: places in their spin */
    mc_row_list neighbours[MC_SPINS]; /* into `listed` */
    int moved;
    double destination[3];
    bool trial_has_slopes;

    mc_four *pushes; /* [i][j]: mc_push_on, if no trial will be accepted; else NULL */

    double (*kept_points)[3]; /* where each electron last wanted its orbitals */
    int *outdated;            /* those of a spin whose rows are being renewed */

    mc_value *small;  /* the Woodbury matrix, and then overlaps with the changed rows */
    mc_value *column; /* for inversion, like the next */
    int *pivots;

    mc_jacobian_block *diagonal, *blocks; /* [electrons]: for i = l, and for the listed i */
    mc_value (*hessians)[6];              /* H_i */
    mc_backflow_slopes *results;

    mc_electron_adjoint *adjoints;
    mc_value *rows;              /* [5][n][pitch], for either spin */
    mc_real *sums;               /* [coefficient][thread] */
    mc_coefficient_sums *totals; /* [coefficient] */
    mc_value nonlocal;           /* the sum of the v_q, before real parts are taken */
} mc_backflow_work;

typedef enum { MC_FOR_MOVES = 1, MC_FOR_ENERGY = 2, MC_FOR_DERIVATIVES = 7 } mc_work_purpose;

/* Arrays are placed in the fast memory while it lasts. With NULL pointers this only counts. */
typedef struct {
    char *fast, *slow;
    size_t fast_room, fast_bytes, slow_bytes;
} mc_work_memory;

MC_INLINE void *mc_take_memory(mc_work_memory *memory, size_t count, size_t size, bool is_busy)
{
    const size_t bytes = (count * size + 31) / 32 * 32;
    const bool fast = is_busy && memory->fast_bytes + bytes <= memory->fast_room;
    char *base = fast ? memory->fast : memory->slow;
    const size_t start = fast ? memory->fast_bytes : memory->slow_bytes;
    memory->fast_bytes += fast ? bytes : 0;
    memory->slow_bytes += fast ? 0 : bytes;
    return base ? base + start : NULL;
}

#ifdef __cplusplus
#define MC_RESERVE(pointer, count, is_busy)                                                        \
    (pointer) =                                                                                    \
        (decltype(pointer))mc_take_memory(memory, (size_t)(count), sizeof *(pointer), is_busy)
#else
#define MC_RESERVE(pointer, count, is_busy)                                                        \
    (pointer) = mc_take_memory(memory, (size_t)(count), sizeof *(pointer), is_busy)
#endif

MC_INLINE int mc_jet_order_for(mc_work_purpose purpose)
{
    return purpose == MC_FOR_DERIVATIVES ? 3 : 2;
}

/* By one thread. The busiest arrays come first. */
MC_INLINE void mc_lay_out_work(const mc_backflow_tables *t, mc_work_purpose purpose, int threads,
                               mc_work_memory *memory, mc_backflow_work *w)
{
    const size_t moves = (purpose & MC_FOR_MOVES) != 0, energy = (purpose & MC_FOR_ENERGY) != 0;
    const size_t derivatives = purpose == MC_FOR_DERIVATIVES, count = (size_t)t->electrons;
    const int larger = t->spins[1].count > t->spins[0].count;
    const size_t n = (size_t)t->spins[larger].count, rank = (size_t)t->spins[larger].most_rank;
    const size_t sizes[MC_SPINS] = {(size_t)t->spins[0].count * (size_t)t->spins[0].pitch,
                                    (size_t)t->spins[1].count * (size_t)t->spins[1].pitch};
    w->tables = *t;
    w->trial_site = t->electrons;
    w->pushes = NULL;
    MC_RESERVE(w->column, n, true);
    MC_RESERVE(w->pivots, n, true);
    MC_RESERVE(w->listed, count, true);
    MC_RESERVE(w->coordinates, count + 1, true);
    MC_RESERVE(w->near_counts, count + 1, true);
    MC_RESERVE(w->offsets, count, true);
    MC_RESERVE(w->trial_offsets, moves * count, true);
    MC_RESERVE(w->points, count, moves);
    MC_RESERVE(w->slopes, count, true);
    MC_RESERVE(w->trial_slopes, moves * count, true);
    MC_RESERVE(w->blocks, energy * count, true);
    MC_RESERVE(w->outdated, t->keeps_rows * n, true);
    MC_RESERVE(w->kept_points, t->keeps_rows * count, moves);
    for (int spin = 0; spin < MC_SPINS; spin++)
        MC_RESERVE(w->spins[spin].trial, moves * sizes[spin], true);
    /* A move among plane waves is seldom of low rank, and then reads only its own inverse. */
    const bool updates = energy || !t->has_waves;
    for (int spin = 0; spin < MC_SPINS; spin++)
        MC_RESERVE(w->spins[spin].inverse, sizes[spin], updates);
    MC_RESERVE(w->small, moves * n * (rank | 1), updates);
    for (int spin = 0; spin < MC_SPINS; spin++) {
        MC_RESERVE(w->spins[spin].overlaps, 3 * energy * sizes[spin], !derivatives);
        MC_RESERVE(w->spins[spin].jets,
                   energy * (size_t)mc_jet_size(mc_jet_order_for(purpose)) * sizes[spin], false);
        MC_RESERVE(w->spins[spin].adjoints, 3 * derivatives * sizes[spin], false);
        MC_RESERVE(w->spins[spin].kept_rows, t->keeps_rows * sizes[spin] * 4, false);
    }
    MC_RESERVE(w->near_ions, (count + 1) * (size_t)t->links.ions, true);
    MC_RESERVE(w->diagonal, energy * count, false);
    MC_RESERVE(w->hessians, energy * count, false);
    MC_RESERVE(w->results, energy * count, false);
    MC_RESERVE(w->adjoints, derivatives * count, false);
    MC_RESERVE(w->rows, 5 * derivatives * sizes[larger], false);
    MC_RESERVE(w->sums, derivatives * (size_t)threads * (size_t)t->links.form.coefficient_count,
               false);
    MC_RESERVE(w->totals, derivatives * (size_t)t->links.form.coefficient_count, false);
}

/* What several teams share, if each only tries ratios for the same walker. */
MC_INLINE void mc_lay_out_shared_state(const mc_backflow_tables *t, int teams,
                                       mc_work_memory *memory, mc_backflow_work *w)
{
    const size_t count = (size_t)t->electrons, sites = count + (size_t)teams;
    MC_RESERVE(w->coordinates, sites, true);
    MC_RESERVE(w->near_counts, sites, true);
    MC_RESERVE(w->offsets, count, true);
    for (int spin = 0; spin < MC_SPINS; spin++)
        MC_RESERVE(w->spins[spin].inverse, t->spins[spin].count * t->spins[spin].pitch, true);
    MC_RESERVE(w->near_ions, sites * (size_t)t->links.ions, true);
    MC_RESERVE(w->pushes, count * count, false);
}

/* The rest for one of those teams. Its trials are never whole, and the spins take turns. */
MC_INLINE void mc_lay_out_ratio_work(const mc_backflow_tables *t, int team, mc_work_memory *memory,
                                     mc_backflow_work *w)
{
    const int larger = t->spins[1].count > t->spins[0].count, n = t->spins[larger].count;
    const mc_polar one = {0, mc_value_of(1)};
    w->tables = *t;
    w->trial_site = t->electrons + team;
    MC_RESERVE(w->column, n, true);
    MC_RESERVE(w->pivots, n, true);
    MC_RESERVE(w->listed, t->electrons, true);
    MC_RESERVE(w->points, t->electrons, true);
    MC_RESERVE(w->trial_offsets, t->electrons, true);
    MC_RESERVE(w->spins[0].trial, n * t->spins[larger].pitch, true);
    MC_RESERVE(w->small, n * (n | 1), true);
    for (int spin = 0; spin < MC_SPINS; spin++) {
        w->tables.spins[spin].most_rank = n;
        w->spins[spin].trial = w->spins[0].trial;
        w->spins[spin].determinant = one;
    }
}

/* All but the arrays, which a back end must copy or convert. `sets` starts as zeros. Rows are
 * padded to a multiple of `multiple` values, or with 0 to an odd number. */
static inline mc_backflow_tables mc_backflow_tables_of(const mc_system *system,
                                                       const mc_backflow *form,
                                                       const mc_orbitals *const orbitals[MC_SPINS],
                                                       int multiple, mc_jet_tables sets[MC_SPINS])
{
    mc_backflow_tables t;
    memset(&t, 0, sizeof t);
    t.links.form = *form;
    t.links.frame = mc_frame_of(&system->cell);
    t.links.pair_search = mc_image_search_for(&system->cell, form->pair_range);
    t.links.ion_search = mc_image_search_for(&system->cell, form->ion_range);
    t.links.pair_range2 = (mc_real)(form->pair_range * form->pair_range);
    t.links.ions = form->ion_range > 0 ? system->ion_count : 0;
    t.links.ion_species = system->ion_species;
    t.cell = &system->cell;
    t.orbitals = sets;
    t.has_waves = true;
    t.electrons = system->electron_count;
    for (int spin = 0; spin < MC_SPINS; spin++) {
        const mc_orbitals *set = orbitals[spin];
        const int n = t.spins[spin].count = system->spin_count[spin];
        t.spins[spin].first = spin * system->spin_count[0];
        t.spins[spin].pitch = multiple ? (n + multiple - 1) / multiple * multiple : n | 1;
        t.spins[spin].inverse_mass = (mc_real)(1 / system->kinds[spin].mass);
        if (!set) continue;
        /* The update costs 4 k n^2 and inversion 2 n^3, but a row of plane waves nearly nothing. */
        t.spins[spin].most_rank = n / (set->family == MC_PLANE_WAVES ? 3 : 2);
        t.has_waves &= set->family == MC_PLANE_WAVES;
        sets[spin] = mc_jet_tables_of(set, n, MC_PARTS);
    }
    return t;
}

MC_INLINE mc_place mc_place_of(const double r[3])
{
    const mc_place place = {{r[0], r[1], r[2]}};
    return place;
}

MC_INLINE mc_four mc_coordinates_of(const mc_cell *cell, const double r[3])
{
    mc_four q = {{0, 0, 0, 0}};
    mc_pair_coordinates(cell, r, q.at);
    return q;
}
