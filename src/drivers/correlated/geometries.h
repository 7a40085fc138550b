/* The crystals of correlated sampling, and what a checkpoint keeps of it. Geometry 0 is the
 * input's, and geometry k its k-th distortion. */
#pragma once
#include "model/setup.h"
#include "walkers/space_warp.h"

enum { MC_MAX_GEOMETRIES = MC_MAX_DISTORTIONS + 1 };

typedef struct {
    const mc_distortions *distortions; /* NULL if the input has none */
    const mc_model_setup *setups[MC_MAX_DISTORTIONS];
    mc_space_warp warps[MC_MAX_DISTORTIONS];
} mc_geometries;

static inline int mc_geometry_count(const mc_geometries *geometries)
{
    return 1 + (geometries->distortions ? geometries->distortions->count : 0);
}

/* For each geometry; see mixture.h. */
typedef struct {
    double log_scale[MC_MAX_GEOMETRIES];                         /* ln c */
    double weight[MC_MAX_GEOMETRIES], energy[MC_MAX_GEOMETRIES]; /* sum w and sum w E, so far */
} mc_mixture_state;
