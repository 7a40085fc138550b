/* From what the input says to a model that is checked and ready to evaluate. */
#pragma once
#include "hamiltonian/hamiltonian_spec.h"
#include "model/model.h"
#include "system/system_spec.h"
#include "wavefunction/parameters.h"

typedef struct {
    mc_system_spec system;
    mc_wavefunction_spec wavefunction;
    mc_hamiltonian_spec hamiltonian;
} mc_model_spec;

typedef struct {
    mc_model model;
    mc_parameters parameters;
    mc_start start; /* for mc_start_draw */
    mc_hamiltonian_summary summary;
} mc_model_setup;

/* Builds everything in the arena and logs what was read and chosen. The orbitals come last, after
 * every quick check. The result borrows the description's names, so that must outlive it.
 * table_memory may be NULL. */
mc_status mc_model_build(const mc_model_spec *spec, const mc_table_memory *table_memory,
                         mc_arena *arena, mc_model_setup *setup, mc_error *err);

/* The same without the orbitals and is_complex, for a process that is sent those. */
mc_status mc_model_prepare(const mc_model_spec *spec, mc_arena *arena, mc_model_setup *setup,
                           mc_error *err);

/* What is left to do once the orbitals are there: their rotations. */
mc_status mc_model_finish(const mc_model_spec *spec, mc_arena *arena, mc_model_setup *setup,
                          mc_error *err);
