/* A <molecule> as a problem for src/scf, and the response of its orbitals that forces need. */
#pragma once
#include "drivers/stop/stop_policy.h"
#include "formats/molecule.h"
#include "input/input.h"
#include "job/device.h"
#include "scf/spec.h"

mc_status mc_mean_field_describe(const mc_molecule *molecule, mc_arena *arena, mc_scf_spec *spec,
                                 mc_error *err);

/* The solvers give up when the policy says to stop. */
mc_scf_machine mc_mean_field_machine(const mc_device *device, mc_stop_policy *stop_policy);

/* On rank 0, for a molecule that has its orbitals. If a section measures forces, gives the model's
 * description the orbitals' response. Orbitals that have none are refused, unless they are
 * optimised first. Without a machine, it only makes the checks that need no solution. */
mc_status mc_mean_field_respond(mc_input *input, const mc_scf_machine *machine, mc_arena *arena,
                                mc_error *err);
