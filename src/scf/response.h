/* How a mean field's occupied orbitals change when the atoms move, for forces. Each coordinate is
 * displaced a little and the model of scf/fock.h converged again; the last atom's follow from the
 * others' by translation. An orbital is projected onto the new orbitals of its own occupation, so
 * it changes no more than the determinant needs. */
#pragma once
#include "scf/spec.h"

/* For each set, as in mc_scf_result: spec->electrons[set] rows, over the atoms' functions. */
typedef struct {
    const double *rows[2];
} mc_occupied_orbitals;

/* The length of the energy's gradient at these orbitals, in hartree. */
mc_status mc_mean_field_gradient(const mc_scf_spec *spec, const mc_scf_machine *machine,
                                 const mc_occupied_orbitals *orbitals, double *gradient,
                                 mc_error *err);

/* The orbitals are a solution, or close to one. response[set] is [atom][axis][as their rows], in
 * 1/bohr. Fails with MC_RUN_FAILED if the solution does not follow the atoms smoothly. */
mc_status mc_mean_field_response(const mc_scf_spec *spec, const mc_scf_machine *machine,
                                 const mc_occupied_orbitals *orbitals, mc_arena *arena,
                                 double *response[2], mc_error *err);
