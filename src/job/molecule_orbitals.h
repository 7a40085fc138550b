/* Provides a <molecule> with its orbitals: those saved by an earlier run if they were made from the
 * same recipe, else new ones, which it saves. */
#pragma once
#include "drivers/stop/stop_policy.h"
#include "input/input.h"
#include "job/launch_spec.h"
#include "job/orbital_file.h"
#include "output/output.h"

typedef struct {
    const mc_launch *launch;
    mc_input *input;
    /* These two matter on rank 0 alone. The saved file joins those that the run reads. */
    mc_manifest *files;
    mc_stop_policy *stop_policy;
    bool will_sample; /* so that forces need the orbitals' response */
} mc_orbital_order;

/* Collective. With --check nothing is solved or written, so the orbitals may stay placeholders.
 * *stopped says that Hartree-Fock was given up on request. */
mc_status mc_molecule_provide(const mc_orbital_order *order, mc_arena *arena,
                              mc_saved_orbitals *saved, bool *stopped, mc_error *err);

/* On rank 0, after that call. */
bool mc_molecule_has_placeholders(const mc_molecule *molecule, const mc_saved_orbitals *saved);

/* Puts Hartree-Fock's figures, if there are any, in the results file. */
mc_status mc_molecule_record(const mc_molecule *molecule, const mc_saved_orbitals *saved,
                             mc_output *output, mc_error *err);
