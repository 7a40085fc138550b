/* One thread's means of adding a walker to the observables of estimators/observable.h. */
#pragma once
#include "base/phase.h"
#include "cpu/elementary.h"
#include "cpu/orbitals/orbitals.h"
#include "cpu/worker.h"

enum { MC_POINT_GROUP = 64 }; /* points r' whose ratios are held at once */

typedef struct {
    mc_cpu_orbitals orbitals;
    mc_real *rows;               /* [MC_ORBITAL_ROWS][stride] */
    mc_wide_z *at_electrons;     /* [electrons][count] */
    mc_wide_z *at_point, *moved; /* [count] phi_a(r'), and sum_i R_i phi_b(r_i) */
    void *scratch;
} mc_observer_basis;

typedef struct mc_observer {
    const mc_observables *observables;
    mc_observer_basis *bases; /* [observables], for density matrices */
    double *sums;             /* one walker's share of any observable but a density */

    mc_real *cosines, *sines;                   /* [electrons], padded */
    mc_real *standing;                          /* [electrons] U_i */
    double *moved;                              /* [electrons] U_i at the point */
    double (*ratios)[2];                        /* [electrons] R_i at one point */
    mc_real (*group_ratios)[2][MC_POINT_GROUP]; /* [electrons] */
} mc_observer;

mc_status mc_observer_create(mc_observer **observer, const mc_observables *observables,
                             const mc_model *model, mc_arena *arena, mc_error *err)
    MC_VARIANT(mc_observer_create);

/* Sums of integers do not depend on which thread comes first. */
static inline void mc_add_to_bin(mc_bin *bin, double x)
{
    if (x == 0) return;
    const mc_bin term = mc_bin_of(x);
#pragma omp atomic
    bin->whole += term.whole;
#pragma omp atomic
    bin->fraction += term.fraction;
}

/* Adds the current walker to the bins, which all threads share. */
void mc_observe(mc_worker *worker, mc_stream stream, double weight, const double *force_terms,
                mc_bin *bins) MC_VARIANT(mc_observe);

/* These add to the sums of observable number `index`; see off_diagonal.c. */
void mc_observe_momentum(mc_worker *worker, int index, mc_stream stream)
    MC_VARIANT(mc_observe_momentum);
void mc_observe_density_matrix(mc_worker *worker, int index, mc_stream stream)
    MC_VARIANT(mc_observe_density_matrix);

/* cos and sin of k . r for `count` points; 0 in the rest of the last vector. */
MC_INLINE void mc_find_phases(const double k[3], double (*r)[3], int count, mc_real *cosines,
                              mc_real *sines)
{
    for (int i = 0; i < count; i++) cosines[i] = (mc_real)mc_wave_turns(k, r[i], 0);
    for (int i = 0; i < count; i += MC_LANES) {
        const mc_mask present = mc_lane_numbers() < (mc_real)(count - i);
        mc_vector cosine, sine;
        mc_cos_sin(mc_load(cosines + i), &cosine, &sine);
        mc_store(cosines + i, mc_keep(present, cosine));
        mc_store(sines + i, mc_keep(present, sine));
    }
}
