/* Backflow chosen from the system alone, as an ordinary description. Every function starts at 0. */
#pragma once
#include "backflow/spec.h"

/* How the ids of its coefficients begin. */
#define MC_AUTOMATIC_BACKFLOW_ID "BF"

typedef struct {
    bool wanted[MC_BACKFLOW_KINDS];
    bool optimised;
    mc_optional cutoff; /* bohr, of every function */
    const mc_system_spec *system;
    const bool *is_bare; /* [species]: it has a Coulomb singularity */
} mc_backflow_request;

/* Completes a description that has its origin and source. */
mc_status mc_backflow_choose(const mc_backflow_request *request, mc_arena *arena,
                             mc_backflow_spec *spec, mc_error *err);
