/* What the drivers tell the back ends of the forces (estimators/forces/sample.h). */
#pragma once
#include "base/linkage.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    int components;       /* 3 for each ion, as they are stored */
    double warp_power;    /* 0 for no warp */
    double node_distance; /* bohr: epsilon of mc_node_weight */
    bool in_columns;      /* QMCPACK's four terms, without history or the orbitals' response */
    double sampling_time; /* 1/hartree: slopes that lie closer on a path are much alike */
} mc_force_settings;

/* The bins are [kind of sum][component]. */
enum { MC_FORCE_SLOPE, MC_FORCE_Q, MC_FORCE_ENERGY_Q, MC_FORCE_SUMS };
enum { MC_FORCE_HF, MC_FORCE_PULAY, MC_FORCE_EWFGRAD, MC_FORCE_WFGRAD, MC_FORCE_COLUMNS };

/* A sum over a walker's past is a ring of partial sums. The oldest is dropped whole, so the sum
 * reaches back between SEGMENTS - 1 and SEGMENTS of them. */
enum { MC_FORCE_SEGMENTS = 5 };

typedef struct {
    int index;
    bool begins;
} mc_ring_segment;

/* A DMC step multiplies the weight by exp(-timestep E_L), with E_L shared between its two ends.
 * It is all 0 in VMC. */
typedef struct {
    double timestep, last_share;
    mc_ring_segment segment;

    /* The slopes are found in one step out of `stride`, and the others hold them. */
    int stride;
    bool holds;

    /* For estimators/forces/metric.h, which is off if span_steps is 0. A span is whole strides. */
    int span_steps;
    bool ends_span;
    mc_ring_segment span_segment;
    double reference_energy, cutoff; /* of the weights */
} mc_force_history;

/* One electron in the present span: where it began, its velocity there, and the sum of its chi. */
typedef struct {
    double position[3], velocity[3], noise[3];
} mc_electron_span;

/* The places of the parts of a walker's history, in doubles. */
typedef struct {
    size_t slopes, scores; /* rings [segment][component], of h and m */
    size_t held;           /* [component]: the latest D E_L */
    size_t excesses;       /* a ring, of tau (E_L - E_ref) */
    size_t span_excess;    /* the present span's part of that */
    size_t factor;         /* a, as the span began */
    size_t electrons;      /* an mc_electron_span for each */
} mc_force_places;

MC_INLINE mc_force_places mc_places_in_history(int components)
{
    const size_t ring = (size_t)MC_FORCE_SEGMENTS * components, excesses = 2 * ring + components,
                 rest = excesses + MC_FORCE_SEGMENTS;
    const mc_force_places places = {0, ring, 2 * ring, excesses, rest, rest + 1, rest + 2};
    return places;
}

MC_INLINE size_t mc_force_history_bytes(int components, int electrons)
{
    return mc_places_in_history(components).electrons * sizeof(double) +
           electrons * sizeof(mc_electron_span);
}
