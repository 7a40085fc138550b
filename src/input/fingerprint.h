/* The system that an input describes, in a form that shows what an edit has changed. */
#pragma once
#include "base/arena.h"
#include "drivers/job.h"

/* One line of "place = value", in the arena, for each attribute and text of the main input, such as
 *     wavefunction[psi0]/jastrow[J2]/correlation/@rcut = 3.5
 * Comments, spacing, the project, the seed and delay_rank are left out. So are the sections, but
 * for what shapes a relaxation's forces. */
mc_status mc_fingerprint_input(const mc_job *job, mc_arena *arena, const char **fingerprint,
                               mc_error *err);
