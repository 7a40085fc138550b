/* How a section's walkers fit the device. Capacity is fixed when a section starts. */
#pragma once
#include "drivers/run.h"
#include "drivers/schedule.h"
#include "optimiser/budget.h"

typedef struct {
    int64_t capacity; /* the largest population, over all ranks */
    mc_layout layout; /* of one rank, and the same on all */
    mc_resources resources;
    uint64_t history_signature; /* of all that has room in the walkers' histories */
    /* The optimiser only; else NULL and 0. */
    const mc_selection *selection;
    int sample_steps; /* in a pass, the most at which the walkers give samples */
    mc_purpose purpose;
} mc_capacity;

/* The capacity for DMC with about `walkers` walkers, when `fitting` of `walker_bytes` each would
 * fill the memory; 0 if that leaves too little room for the population's fluctuations. */
int64_t mc_dmc_capacity(int64_t walkers, double reserve, int64_t fitting, size_t walker_bytes);

/* Makes room in each walker's history, and says at which byte that starts. The signature differs
 * between settings that give those bytes different meanings. */
size_t mc_history_reserve(mc_layout *layout, mc_capacity *fit, size_t bytes, uint64_t signature);

/* The steps of an optimiser's pass that would give samples if memory were no object. */
int64_t mc_wanted_sample_steps(const mc_section *section, const mc_counts *counts);

/* Refuses a section that does not fit, with the count that does. No crowds may exist. Only an
 * optimiser's section has a selection, which must outlive the fit. */
mc_status mc_capacity_section(const mc_run *run, const mc_section *section, const mc_counts *counts,
                              const mc_selection *selection, mc_capacity *fit, mc_error *err);

/* Sets roomy_walkers, and auto_walkers: the count within that which keeps the devices busy. */
mc_status mc_capacity_auto_walkers(const mc_run *run, mc_schedule_setting *setting, mc_error *err);
