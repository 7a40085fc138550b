/* The wave function's parameters under QMCPACK's names: backflow's, each Jastrow term's in turn,
 * then the coefficient of each determinant or CSF. Every rank holds and changes its own copy. */
#pragma once
#include "jastrow/jastrow_parameters.h"
#include "wavefunction/derivatives.h"
#include "wavefunction/wavefunction_spec.h"

/* The parts of a wave function, as bits, in the order of their names. */
enum { MC_VARY_JASTROW = 1, MC_VARY_DETERMINANTS = 2, MC_VARY_ORBITALS = 4, MC_VARY_BACKFLOW = 8 };
static const char *const MC_VARY_NAMES[] = {"jastrow", "determinants", "orbitals", "backflow"};
enum { MC_VARY_PARTS = sizeof MC_VARY_NAMES / sizeof *MC_VARY_NAMES };

typedef struct {
    const char *name;  /* uu_0, CIcoeff_1, ... */
    const char *group; /* what variational_subset knows it by: its function's id, or "CI" */
    mc_origin origin;
    bool optimised; /* by the input's `optimize` attributes; never the first coefficient */
    bool local;    /* as in mc_jastrow_parameter: the coefficients of splines and of determinants */
    unsigned part; /* one MC_VARY bit */
} mc_parameter;

typedef struct {
    int count; /* optimised or not */
    mc_parameter *list;
    /* [size], as they are in the model now: those of the list, and then U of each rotation */
    double *values;
    int size;
    /* Jastrow term k has the parameters first[k] to first[k + 1] - 1. The coefficients, in which
     * Psi is linear, begin at first[term_count], in the order of the description's `entries`. */
    int term_count, *first;

    const mc_backflow_setup *backflow; /* it has those before first[0]; or NULL */
    mc_jastrow_parameters *terms;
    const mc_multideterminant_spec *expansion_spec;
    mc_multideterminant *expansion;
    double *weights; /* [term of the expansion]: its coefficient over its entry's */

    int rotation_count; /* distinct ones; 0 until the model has its orbitals */
    mc_rotation *rotations[MC_SPINS];
    const mc_wavefunction *wavefunction; /* these two only with rotations */
    const mc_system *system;
} mc_parameters;

/* A value that follows one of a selection's parameters. */
typedef struct {
    int parameter; /* among the selection's */
    int index;     /* its own place in mc_parameters */
    double ratio;  /* of its change to that parameter's */
} mc_tie;

/* The parameters that one section optimises. */
typedef struct {
    int count;    /* P, without the angles; the last mc_linear_count of them are linear */
    int *indices; /* [P], ascending: their places in mc_parameters */
    int tie_count;
    mc_tie *ties; /* by ascending parameter; see wavefunction/ties.h */
    mc_derivatives derivatives;
    bool rotates[MC_SPINS];   /* for each of the parameters' rotations */
    struct mc_angles *angles; /* see wavefunction/rotation_angles.h */
    bool moves_nodes;         /* it has orbitals or backflow */
} mc_selection;

/* For a wave function that was prepared from the same description, which must outlive the result.
 * Applies the description's overrides. mc_model_prepare calls this. */
mc_status mc_parameters_create(const mc_wavefunction_spec *spec, const mc_electrons_spec *electrons,
                               const mc_system *system, const mc_wavefunction *wavefunction,
                               mc_arena *arena, mc_parameters *parameters, mc_error *err);

/* Appends the wave function's rotations, after it has been given those that the input stores. */
mc_status mc_parameters_add_rotations(const mc_wavefunction *wavefunction, const mc_system *system,
                                      mc_arena *arena, mc_parameters *parameters, mc_error *err);

/* Where U of rotation r begins among the values. */
static inline int mc_rotation_place(const mc_parameters *parameters, int r)
{
    int place = parameters->count;
    for (int k = 0; k < r; k++)
        place += parameters->rotations[k]->width * parameters->rotations[k]->width;
    return place;
}

/* Selects the optimised parameters of the groups that `subset` names, between blanks; NULL or ""
 * stands for all. `vary` keeps only those of some parts; 0 stands for all. Fails, at `at`, for an
 * unknown group, for a part that has none or if none is left, and for two optimised parameters of
 * one name. */
mc_status mc_parameters_select(const mc_parameters *parameters, const char *subset, unsigned vary,
                               mc_origin at, mc_arena *arena, mc_selection *selection,
                               mc_error *err);

/* Makes the derivatives of a selection that has its count and indices. */
mc_status mc_selection_make_blocks(const mc_parameters *parameters, mc_arena *arena,
                                   mc_selection *selection, mc_error *err);

/* Whether values[parameters->size] are finite and put no pole in a Jastrow function. */
bool mc_parameters_legal(const mc_parameters *parameters, const double *values);

/* Puts legal values[parameters->size] into parameters->values, which they may be, and into the
 * model, in place. A back end that is open then needs reload_parameters. */
void mc_parameters_set(const mc_parameters *parameters, const double *values);

/* Sets optimised parameters by name, as mc_parameters_set does. As in QMCPACK,
 * other names are skipped; a warning says so. On failure nothing has changed. */
mc_status mc_parameters_override(const mc_parameters *parameters, const mc_named_values *overrides,
                                 mc_error *err);
