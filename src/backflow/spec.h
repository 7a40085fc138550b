/* Backflow as the input describes it, its set-up, and its parameters. Those are the numbers of each
 * function in turn, in the order of the description. */
#pragma once
#include "backflow/backflow.h"
#include "jastrow/jastrow_spec.h"

typedef enum {
    MC_BACKFLOW_ETA,
    MC_BACKFLOW_MU,
    MC_BACKFLOW_TRIPLES,
    MC_BACKFLOW_KINDS
} mc_backflow_kind;

/* One <correlation>. Of `given`, eta has the two groups, and the others species_a. Triples have
 * ion_power and electron_power functions of each distance, and no size. */
typedef struct {
    mc_backflow_kind kind;
    mc_correlation_spec given;
    double width; /* of triples, bohr */
} mc_backflow_function_spec;

typedef struct {
    mc_origin origin;
    const char *species;
    double radius;
} mc_damping_spec;

typedef struct mc_backflow_spec {
    mc_origin origin;
    bool automatic;
    const char *source;                   /* the ions' particle set */
    const char *names[MC_BACKFLOW_KINDS]; /* of the <transformation> elements */
    int function_count, damping_count;
    mc_backflow_function_spec *functions;
    mc_damping_spec *dampings;
} mc_backflow_spec;

int mc_backflow_function_size(const mc_backflow_function_spec *function);

/* The description must outlive the result. Logs what was built. */
mc_status mc_backflow_build(const mc_backflow_spec *spec, const mc_electrons_spec *electrons,
                            const mc_system *system, mc_arena *arena, mc_backflow_setup *setup,
                            mc_error *err);

/* Whether parameter `index` of a function acts on any particles. */
bool mc_backflow_uses(const mc_backflow_function *function, int index);

/* Rewrites the numbers in place, from values[parameter_count]. */
void mc_backflow_set_values(const mc_backflow_setup *setup, const double *values);

/* Lists the one or two coefficients that parameter p moves, and returns how many. */
int mc_backflow_list_rates(const mc_backflow_setup *setup, int p, mc_rate *rates);
