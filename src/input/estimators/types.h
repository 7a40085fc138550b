/* The types of <estimator> that become an mc_estimator_spec. mc_estimator_rule lists them. */
#pragma once
#include "input/reader.h"

typedef struct {
    mc_rule rule; /* first, so that an element's rule leads here; it is `dispensable` */
    mc_observable_kind kind;
    const char *legacy_names; /* those of its names that ask for the legacy drivers' output */
    bool gives_columns; /* then it stands in the <hamiltonian>, so that every section has them */
    /* Completes a description that has its origin, name and kind. */
    mc_status (*read)(mc_reader *reader, const mc_element *estimator, const mc_system_spec *system,
                      mc_estimator_spec *spec);
} mc_estimator_type;

/* array_estimators.c */
extern const mc_estimator_type mc_density_estimator, mc_spin_density_estimator,
    mc_pair_correlation_estimator, mc_structure_factor_estimator, mc_momentum_estimator,
    mc_density_matrix_estimator, mc_multipole_estimator;

/* finite_size.c */
extern const mc_estimator_type mc_finite_size_estimator;

/* column_estimators.c */
extern const mc_estimator_type mc_group_kinetic_estimator, mc_site_deviation_estimator;
/* forces.c */
extern const mc_estimator_type mc_forces_estimator, mc_force_columns_estimator;
