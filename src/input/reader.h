/* What the readers of the element families share. Each family's file holds its tables, and the
 * function that turns a checked element into its description. */
#pragma once
#include "drivers/job.h"
#include "estimators/distortions.h"
#include "formats/text_file.h"
#include "input/xml/lookup.h"
#include "model/setup.h"
#include "orbitals/twists/spec.h"

enum { MC_MAX_FILES = 4096, MC_MAX_INCLUDES = 64 };
#define MC_USUAL_MPC_CUTOFF 30.0 /* hartree */

typedef struct {
    mc_arena *arena;
    mc_error *err;
    mc_job *job;

    /* The root, with each <qmcsystem> and <include> replaced by what it holds. */
    const mc_element *simulation;
    const mc_element *shorthand;           /* a <molecule> or a <crystal>, or NULL */
    const struct mc_member_choice *member; /* of a set: the one that is being read, or NULL */
    /* What holds the Jastrow terms, and the estimators. With a shorthand, that is both. */
    const mc_element *wavefunction, *hamiltonian;
    /* Particle sets. There may be no ions, and a shorthand has neither element. */
    const mc_element *electrons, *ions;
    const char *electron_name, *ion_name; /* the second is NULL if there are no ions */
    const mc_model_spec *model;           /* as far as it has been read */
    int rs_electrons;                     /* those that the cell is sized for; 0 without rs */
    bool takes_automatic_jastrow;         /* the shorthand does, having no terms of its own */
    /* What describes each spin's orbitals: the input's sets, or those of a shorthand's opt.xml. */
    const mc_element *orbital_sets[MC_SPINS];
    bool has_twin_sets; /* two <sposet> elements hold the same orbitals, cusp files apart */
    const mc_element *estimators[MC_MAX_ESTIMATORS]; /* the job's */
    mc_distortions *distortions;                     /* of a <crystal>, or NULL */
    mc_element *implied_forces; /* the estimator that a target_force_error stands for, once made */
    uint64_t column_estimators; /* those that give columns, as bits */
} mc_reader;

/* files.c */

/* Looks in the working directory, beside the input, and beside the file that names it. *path is
 * NULL if it is in none of them. Fails if two have it, and they differ. */
mc_status mc_locate_file(mc_reader *reader, const char *href, mc_origin at, const char **path);
bool mc_is_one_file(const char *one, const char *other);
/* Adds a plain file to those of the job, whose checksums are recorded. */
mc_status mc_add_file(mc_reader *reader, const char *path, mc_origin at);
/* Finds a file that must be there, and adds it to the job's. */
mc_status mc_find_file(mc_reader *reader, const char *href, mc_origin at, const char **path);
/* Reads a whole file, and puts a 0 after it. `at` is where the file is named. */
mc_status mc_load_file(mc_reader *reader, const char *path, mc_origin at, const char **bytes,
                       size_t *size);
mc_status mc_load_xml(mc_reader *reader, const char *path, mc_origin at, mc_element **root);
mc_status mc_load_text(mc_reader *reader, const char *path, mc_origin at, const char *marks,
                       mc_text *text);

/* input.c */
extern const mc_rule mc_simulation_rule;

/* project.c */
extern const mc_rule mc_project_rule, mc_random_rule, mc_walker_set_rule;
mc_status mc_read_project(mc_reader *reader);
/* The project and its sections may each give max_seconds; the shortest holds for the whole job. */
void mc_read_time_limit(const mc_element *element, mc_job *job);

/* sections.c */
extern const mc_rule mc_qmc_rule, mc_loop_rule;
extern const mc_type mc_vmc_timestep_type, mc_fraction_type, mc_spin_request_type;
mc_status mc_read_sections(mc_reader *reader);
/* L2_diffusion means nothing unless a pseudopotential has an L2 term. */
void mc_drop_idle_l2_diffusion(mc_job *job, const mc_pseudo_term_spec *term);

/* optimiser.c */
extern const mc_rule mc_optimiser_rule;
/* The first section whose `vary` names that part, or NULL. */
const mc_section *mc_section_that_varies(const mc_job *job, unsigned part);
/* Completes a section that has been read as VMC. */
mc_status mc_read_optimiser(const mc_reader *reader, const mc_element *qmc, mc_section *section);

/* estimators.c */
extern const mc_rule mc_estimator_rule, mc_estimators_rule, mc_traces_rule;
/* The estimators that a section measures, as bits that number them in the job. */
mc_status mc_enrol_estimators(mc_reader *reader, const mc_element *qmc, uint64_t *enrolled);
/* For an optimiser's section, which measures none: warns of its own, and refuses forces. */
mc_status mc_pass_over_estimators(const mc_reader *reader, const mc_element *qmc);
/* Reads all that were enrolled, and those that give the Hamiltonian a column. */
mc_status mc_read_estimators(mc_reader *reader, mc_model_spec *model);

/* finite_size.c */
extern const mc_type mc_dielectric_type;
/* Gives a <crystal> its FiniteSize estimator. */
mc_status mc_add_finite_size(const mc_reader *reader);
/* That estimator, if MPC and KEcorr are to be measured beside it; else NULL. */
const mc_element *mc_finite_size_cross_check(const mc_reader *reader);

/* matrix_basis.c */
mc_status mc_read_matrix_basis(mc_reader *reader, const mc_field *names, const mc_cell_spec *cell,
                               mc_basis_choice *basis);

/* cell.c */
extern const mc_rule mc_cell_rule;
extern const mc_type mc_length_unit_type;
/* What turns the element's lengths, in its `units`, into bohr. */
double mc_bohr_per_unit(const mc_element *element);
mc_status mc_read_boundary(const mc_field *bconds, mc_boundary *boundary, mc_error *err);
mc_status mc_read_cell(mc_reader *reader, mc_cell_spec *cell);

/* particles.c */
extern const mc_rule mc_particle_set_rule, mc_init_rule;
mc_status mc_read_particles(mc_reader *reader, mc_system_spec *system);
/* The particles of the element's `source`, by default the ions: group by group, or only those of
 * the group that the field names. */
mc_status mc_read_sites(const mc_reader *reader, const mc_element *element, const mc_field *group,
                        mc_sites *sites);

/* references.c */

/* Sets the reader's electrons and ions. */
mc_status mc_choose_particle_sets(mc_reader *reader);
/* Finds the set that the attribute names. If that is absent, *set stays as it is. */
mc_status mc_find_particle_set(const mc_reader *reader, const mc_element *element,
                               const char *attribute, const mc_element **set);
/* These pass an absent attribute, provided that there is such a set. */
mc_status mc_check_names_electrons(const mc_reader *reader, const mc_element *element,
                                   const char *attribute);
mc_status mc_check_names_ions(const mc_reader *reader, const mc_element *element,
                              const char *attribute);
/* Passes an attribute that is absent, or names `named`, whose name is by default `otherwise`. */
mc_status mc_check_names(const mc_reader *reader, const mc_element *element, const char *attribute,
                         const mc_element *named, const char *otherwise);

/* wavefunction.c */
extern const mc_rule mc_wavefunction_rule;
mc_status mc_read_wavefunction(mc_reader *reader, const mc_system_spec *system,
                               mc_wavefunction_spec *wavefunction);

/* The set that each spin's determinant uses; NULL for a spin with no electrons. */
mc_status mc_find_orbital_sets(const mc_reader *reader, const mc_element *wavefunction,
                               const mc_electrons_spec *electrons,
                               const mc_element *sets[MC_SPINS]);
/* What is neither a determinant nor a Jastrow term: stored parameters, and <ionwf>. */
mc_status mc_read_wavefunction_extras(mc_reader *reader, mc_wavefunction_spec *wavefunction);

/* site_gaussians.c */
extern const mc_rule mc_site_gaussians_rule;
mc_status mc_read_site_gaussians(const mc_reader *reader, mc_wavefunction_spec *wavefunction);

/* multideterminant.c */
extern const mc_rule mc_multideterminant_rule;
mc_status mc_read_multideterminant(mc_reader *reader, const mc_element *element,
                                   const mc_electrons_spec *electrons,
                                   mc_multideterminant_spec *expansion);

/* overrides.c */
extern const mc_rule mc_override_rule;
mc_status mc_read_overrides(mc_reader *reader, const mc_element *element,
                            mc_named_values *overrides);

/* Leaves *stored as it is if the file has no rotation of that name. *any says if it has others. */
mc_status mc_read_stored_rotation(mc_reader *reader, const mc_named_values *overrides,
                                  const char *name, const mc_stored_rotation **stored, bool *any);
/* Refuses a vp.h5 file that is not the one that the input was written with. */
mc_status mc_check_stamp(const mc_reader *reader, const mc_wavefunction_spec *psi);

/* orbital_sets.c */
extern const mc_rule mc_collection_rule, mc_orbital_set_rule, mc_occupation_rule,
    mc_coefficient_rule;
/* `element` may be NULL. */
mc_status mc_read_occupation(const mc_element *element, mc_orbital_spec *orbitals, mc_error *err);
/* `set` is a <sposet> or an old-style <determinant>; `collection` is what says their type. */
mc_status mc_read_orbital_set(mc_reader *reader, const mc_element *collection,
                              const mc_element *set, const mc_cell_spec *cell,
                              mc_orbital_spec *orbitals);
/* Inputs often write one set twice, once for each spin. One table then serves both. */
bool mc_same_orbitals(const mc_element *const sets[MC_SPINS],
                      const mc_orbital_spec specs[MC_SPINS]);
/* Refuses a spindataset, on the element or a child, that is not the one the orbitals use. */
mc_status mc_check_spin_datasets(const mc_element *element, const mc_orbital_spec *orbitals,
                                 mc_error *err);

/* rotations.c */
extern const mc_rule mc_rotated_set_rule, mc_given_angles_rule;
/* What holds a set's type, and the name that determinants know it by, or NULL. */
const mc_element *mc_collection_of(const mc_element *set);
const mc_field *mc_name_of_set(const mc_element *set);
/* Whether the set stands in a <rotated_sposet>, or asks to be optimised. It may be NULL. */
bool mc_set_is_rotated(const mc_reader *reader, const mc_element *set);
/* Gives the sets their rotations, once the sections and the rest of the model have been read.
 * `molecule` may be NULL. */
struct mc_molecule;
mc_status mc_read_rotations(mc_reader *reader, struct mc_molecule *molecule,
                            mc_wavefunction_spec *psi);
/* Between the sections and the rotations. An import that can have no mean field's response gets
 * its orbitals optimised for the forces, by the earlier sections that do not say what to vary. */
void mc_vary_orbitals_for_forces(const mc_reader *reader, const struct mc_molecule *molecule);

/* spline_sets.c */

/* Finds what an href of spline orbitals names. A folder of pw.x is read into *run, and its files
 * join the job's; for an ES-HDF file, *run is NULL. */
mc_status mc_find_bands(mc_reader *reader, const mc_field *href, const char **path,
                        const struct mc_espresso_run **run);

/* The twist, mesh and precision that a collection or a <crystal> asks for, of a known file. */
mc_status mc_read_spline_settings(const mc_reader *reader, const mc_element *element,
                                  mc_spline_spec *spline);
extern const mc_type mc_twist_index_type, mc_mesh_factor_type, mc_hybrid_type,
    mc_table_precision_type, mc_field_choice_type;

/* basis.c */
extern const mc_rule mc_basis_set_rule;

/* jastrow.c */
extern const mc_rule mc_jastrow_rule;
/* An automatic factor follows from the rest of the model, which is read first. */
mc_status mc_read_jastrows(mc_reader *reader, mc_model_spec *model);

/* cusp_info.c */
extern const mc_rule mc_cusp_file_rule;
mc_status mc_read_cusps(mc_reader *reader, const mc_element *collection, const mc_element *set,
                        mc_orbital_spec *orbitals);
/* Keeps a fitted correction away from the ions that have a pseudopotential. */
mc_status mc_spare_pseudo_ions(const mc_reader *reader, mc_model_spec *model);

/* hamiltonian.c */
extern const mc_rule mc_hamiltonian_rule;
/* Whether a term acts on the charges of that particle set. */
bool mc_hamiltonian_uses_charges(const mc_reader *reader, const mc_element *set);
mc_status mc_read_hamiltonian(mc_reader *reader, mc_hamiltonian_spec *hamiltonian);
/* The wave function says which file has the density. */
mc_status mc_read_mpc(mc_reader *reader, const mc_wavefunction_spec *wavefunction,
                      mc_mpc_spec *mpc);

/* pseudopotential.c */
extern const mc_rule mc_pseudo_entry_rule, mc_pseudo_file_rule;
extern const mc_type mc_pseudo_format_type, mc_channel_type;
/* Finds and reads the file `href`, and applies the settings of `entry`, which may be NULL. */
mc_status mc_read_named_pseudopotential(mc_reader *reader, const mc_element *entry,
                                        const char *href, mc_origin at,
                                        mc_pseudopotential_spec *pseudo);
/* Reads pseudo->path in any format. With no <pseudo> entry, the file alone says which. */
mc_status mc_read_pseudopotential_file(mc_reader *reader, const mc_element *entry, mc_origin at,
                                       mc_pseudopotential_spec *pseudo);
mc_status mc_read_pseudopotential(mc_reader *reader, const mc_element *entry,
                                  mc_pseudopotential_spec *pseudo);
/* Reads the XML, UPF or CASINO file at pseudo->path, which is named at `at`. */
mc_status mc_read_pseudopotential_table(mc_reader *reader, mc_origin at,
                                        mc_pseudopotential_spec *pseudo);

/* published_potential.c */
/* Replaces a potential from a UPF file by the published form that has its channels, if one is
 * beside it or in the library. Without one, it fails if there is a `doubt` (formats/upf.h). */
mc_status mc_take_published_form(mc_reader *reader, mc_origin at, const char *doubt,
                                 mc_pseudopotential_spec *pseudo);

/* shorthand.c */
extern const mc_rule mc_shorthand_rule; /* the base of the next two */

/* crystal.c */
extern const mc_rule mc_crystal_rule;
/* Describes all of the reader's shorthand but its Jastrow terms and estimators. */
mc_status mc_read_crystal(mc_reader *reader, mc_model_spec *model);

/* crystal_distortions.c */
/* After the sections and the Jastrow terms: checks the one, and shortens the other if need be. */
mc_status mc_fit_to_distortions(const mc_reader *reader, mc_model_spec *model);

/* molecule.c */
extern const mc_rule mc_molecule_rule;
struct mc_molecule;
/* Likewise. The model points into *result. */
mc_status mc_read_molecule(mc_reader *reader, mc_model_spec *model, struct mc_molecule **result);
/* Fails unless it has just one source of atoms. */
mc_status mc_molecule_check_source(const mc_element *element, mc_error *err);

/* molecule_atoms.c */
struct mc_atom_list;
/* The element's own atoms, or those of an .xyz file that has one geometry. */
mc_status mc_molecule_read_list(mc_reader *reader, const mc_element *element,
                                struct mc_atom_list *list);
/* Puts the element's charge and spin in the place of those that the list states. */
mc_status mc_molecule_settle_state(const mc_element *element, struct mc_atom_list *list,
                                   mc_error *err);

/* relax.c */
struct mc_set_spec;
extern const mc_rule mc_relax_rule;
/* *relax is NULL if the input has none. */
mc_status mc_find_relaxation(const mc_reader *reader, const mc_element **relax);
mc_status mc_read_relaxation(mc_reader *reader, const mc_element *relax,
                             const struct mc_set_spec **result);
/* Replaces it by the sections that the reader's member is to run. */
mc_status mc_adapt_to_relaxation(const mc_reader *reader, const mc_element *relax);

/* set.c */
/* Whether it is a <molecule> with fragments, frames or a scan. */
bool mc_is_set(const mc_element *shorthand);
mc_status mc_read_set(mc_reader *reader, const struct mc_set_spec **result);
/* Leaves the <molecule> only the attributes that hold for the reader's member. */
mc_status mc_adapt_to_member(const mc_reader *reader);

/* twists.c */
extern const mc_rule mc_twists_rule;
enum { MC_CANONICAL, MC_GRAND_CANONICAL }; /* the words of its attribute "occupation" */
/* Leaves *result as it is if the input has no <twists>. */
mc_status mc_read_twists(mc_reader *reader, const mc_twists_spec **result);

/* run_length.c */
/* Whether a section has a target_error or several time steps, and so plans its own effort. */
bool mc_section_is_automatic(const mc_element *qmc);
/* A setting of a DMC section that only QMCPACK's propagator has, or NULL. */
const mc_field *mc_qmcpack_propagator_setting(const mc_element *qmc);
/* Completes `section` as one for each of its time steps, which lack only their series numbers. */
mc_status mc_plan_run_length(const mc_element *qmc, const mc_section *section,
                             mc_section planned[MC_MAX_TIMESTEPS], int *count, mc_error *err);

/* contradictions.c */
mc_status mc_refuse_contradictions(const mc_model_spec *model, mc_error *err);

/* warnings.c */
void mc_warn_of_oversights(const mc_reader *reader, const mc_model_spec *model);
