/* The values of a set's entries, from the results files of its members; and what more the members
 * must do for a difference to meet its target. */
#pragma once
#include "job/sets/set_plan.h"
#include "statistics/timestep_check.h"

/* A member's energies, or an entry's sum of them. A mean is NaN where there is none. */
typedef struct {
    mc_estimate final, population_bias;
    double mean_field;
    bool is_diffusion;
    double timestep; /* of `final`, in DMC */
    int count;       /* of a difference's time steps that have been run */
    mc_estimate at_timestep[MC_MAX_TIMESTEPS];
} mc_set_energies;

typedef struct {
    mc_set_energies sum;    /* whose `final` is the entry's value */
    mc_checked_fit checked; /* if it has time steps */
    bool subtracts_bias;
} mc_entry_value;

static inline const char *mc_set_method(const mc_set_plan *plan, const mc_set_energies *energies)
{
    return plan->pattern.section_count == 0 ? "mean field" : energies->is_diffusion ? "dmc" : "vmc";
}

/* For each member that has finished. One whose file cannot be read has then failed. */
void mc_read_members(mc_set_plan *plan, const mc_manifest *files, mc_set_energies *members);

/* All its members must have finished. */
mc_entry_value mc_entry_value_of(const mc_set_plan *plan, const mc_entry *entry,
                                 const mc_set_energies *members);

/* Makes pending those members that must run longer, or at a shorter time step. */
mc_status mc_steer_members(mc_set_plan *plan, const mc_set_energies *members, mc_error *err);
