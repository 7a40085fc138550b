/* One thread's means of making a row of the sample matrix (wavefunction/derivatives.h). */
#pragma once
#include "base/arena.h"
#include "base/instruction_set.h"
#include "model/model.h"
#include "wavefunction/derivatives.h"

struct mc_step_tables;
struct mc_worker;
typedef struct mc_differentiator mc_differentiator;

mc_status mc_differentiator_create(mc_differentiator **differentiator,
                                   const mc_derivatives *derivatives,
                                   const struct mc_step_tables *tables, mc_arena *arena,
                                   mc_error *err) MC_VARIANT(mc_differentiator_create);

/* Follows mc_measure, and spoils the quadrature's terms. row is [2 P]. */
void mc_differentiate(struct mc_worker *worker, double *row) MC_VARIANT(mc_differentiate);
