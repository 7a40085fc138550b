/* Gives a set of LCAO orbitals its cusp correction, from a file's entries or by fitting. */
#pragma once
#include "base/arena.h"
#include "orbitals/orbital_spec.h"
#include "system/system_spec.h"

/* Entries that do not join these orbitals are an error if the input names their file; else they
 * are left over from another run, and are fitted afresh. Uses OpenMP; the bits do not depend on it.
 */
mc_status mc_cusps_build(const mc_orbital_spec *spec, const mc_system *system, mc_arena *arena,
                         mc_orbitals *orbitals, mc_error *err);

/* Gives a set that has cusps their linear form, in new arrays. */
mc_status mc_cusps_tabulate(mc_arena *arena, mc_orbitals *orbitals, mc_error *err);

/* The distance in bohr over which a set's orbitals round off the cusp at a bare nucleus, or 0 if
 * they have it. Quick; may read the basis of a file. `spec` is NULL if there are no orbitals. */
mc_status mc_cusp_rounding(const mc_orbital_spec *spec, const mc_species_spec *nucleus,
                           mc_arena *arena, double *rounding, mc_error *err);
