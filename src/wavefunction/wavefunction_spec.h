/* The wave function as the input describes it, and its set-up. */
#pragma once
#include "backflow/spec.h"
#include "determinant/multideterminant_spec.h"
#include "jastrow/jastrow_spec.h"
#include "orbitals/orbital_setup.h"
#include "wavefunction/wavefunction.h"

/* One <determinant>. */
typedef struct {
    mc_origin origin;
    /* NULL where the input has no determinant. Spins that name one set hold the same pointer, and
     * then share its table. */
    const mc_orbital_spec *orbitals;
} mc_determinant_spec;

/* <ionwf>: the Gaussians of the first `count` particles. */
typedef struct {
    mc_origin origin;
    int count;
    const mc_site_gaussian *gaussians;
} mc_site_gaussians_spec;

/* Values for parameters, from a vp.h5 file or a checkpoint. */
typedef struct {
    mc_origin origin;
    const char *file; /* for messages */
    int count;
    const char **names;
    double *values;
} mc_named_values;

typedef struct {
    mc_origin origin; /* of the <slaterdeterminant>, else of the <wavefunction> */
    /* One for each group of electrons; set-up checks that. None gives a pure Jastrow function. */
    mc_determinant_spec determinants[MC_SPINS];
    const mc_multideterminant_spec *expansion; /* NULL for one determinant a spin */
    const mc_backflow_spec *backflow;          /* or NULL */
    mc_named_values overrides;                 /* <override_variational_parameters>; else no file */
    int delay_rank;                            /* 0 if not given */
    bool single_tables; /* the run's choice, for splines whose input gives no precision */
    int jastrow_count;
    mc_jastrow_spec *jastrows;
    mc_site_gaussians_spec sites;
} mc_wavefunction_spec;

/* Set-up has two halves, so that every quick check can come before the orbitals are made.
 * The first builds the Jastrow terms and the expansion, and checks the determinants against the
 * electrons. */
mc_status mc_wavefunction_prepare(const mc_wavefunction_spec *spec,
                                  const mc_electrons_spec *electrons, const mc_system *system,
                                  mc_arena *arena, mc_wavefunction *wavefunction, mc_error *err);

/* Fills in the system, and which orbitals are needed of a spin's set. The spin must have one. */
mc_status mc_wavefunction_request(const mc_wavefunction_spec *spec, const mc_system *system,
                                  int spin, mc_arena *arena, mc_orbital_request *request,
                                  mc_error *err);

/* table_memory may be NULL. */
mc_status mc_wavefunction_add_orbitals(const mc_wavefunction_spec *spec, const mc_system *system,
                                       const mc_table_memory *table_memory, mc_arena *arena,
                                       mc_wavefunction *wavefunction, mc_error *err);

/* On every process, once it has the orbitals: puts each set that is rotated in their place. */
mc_status mc_wavefunction_add_rotations(const mc_wavefunction_spec *spec, const mc_system *system,
                                        mc_arena *arena, mc_wavefunction *wavefunction,
                                        mc_error *err);
