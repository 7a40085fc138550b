/* Jastrow terms as the input describes them, and their set-up. The reader copies what is written;
 * defaults, species names, cutoffs and coefficient counts are settled and checked here. */
#pragma once
#include "base/arena.h"
#include "jastrow/jastrow.h"
#include "system/system_spec.h"

enum { MC_MAX_JASTROW_SIZE = 10000 }; /* B-spline coefficients of one function */

typedef enum {
    MC_JASTROW_BSPLINE,
    MC_JASTROW_PADE,
    MC_JASTROW_PADE2,
    MC_JASTROW_POLYNOMIAL /* the three-body term's only function */
} mc_jastrow_function;

typedef struct {
    bool given;
    double value;
} mc_optional;

static inline double mc_value_or(mc_optional optional, double otherwise)
{
    return optional.given ? optional.value : otherwise;
}

/* What the optimiser knows a <coefficients> or a <var> by. */
typedef struct {
    const char *id;
    bool optimised;
} mc_jastrow_label;

enum { MC_PADE_VARIABLES = 3 };

/* One <correlation>. */
typedef struct {
    mc_origin origin;
    /* NULL where absent. One-body: the ion species (elementType or speciesA) and the electron
     * group. Otherwise the two electron groups. */
    const char *species_a, *species_b;
    mc_optional cusp;

    /* Three-body */
    const char *ion_species;
    int ion_power, electron_power; /* isize and esize */

    int size; /* B-spline and separable */

    mc_optional cutoff; /* B-spline and three-body; bohr */

    void *own; /* what only its kind of term has, in a type of that kind's */

    /* All but Pade */
    mc_jastrow_label label;
    mc_origin coefficients_origin;
    int coefficient_count; /* 0 with no <coefficients> or an empty list: all are then zero */
    double *coefficients;

    /* Pade: the <var> elements of these names */
    mc_optional a, b, c;
    mc_jastrow_label variables[MC_PADE_VARIABLES];
} mc_correlation_spec;

/* One <jastrow>. */
typedef struct {
    mc_origin origin;
    const char *name;
    const char *source;      /* the ions' particle set; NULL for a two-body term or no ions */
    const char *subset_name; /* for variational_subset; NULL: each correlation's id */
    mc_jastrow_kind kind;
    mc_jastrow_function function; /* of a one-, two- or three-body term */
    void *own;                    /* as in a correlation */
    bool spin_dependent;          /* spin="yes", which only a one-body term heeds */
    bool automatic;               /* chosen by jastrow/automatic.h */
    int correlation_count;
    mc_correlation_spec *correlations; /* in document order */
} mc_jastrow_spec;

/* Leaves first_coefficient 0. */
mc_status mc_jastrow_build(const mc_jastrow_spec *spec, const mc_electrons_spec *electrons,
                           const mc_system *system, mc_arena *arena, mc_jastrow_term *term,
                           mc_error *err);

/* One line, and one more for each function whose size mcrun chose. */
void mc_jastrow_log(const mc_jastrow_spec *spec, const mc_jastrow_term *term);
