/* How many walkers and steps each section gets, under QMCPACK's batched and legacy rules. */
#pragma once
#include "drivers/job.h"

/* Counts are over all ranks. */
typedef struct {
    int64_t walkers; /* at the start */
    int64_t target;  /* of DMC's feedback; in VMC, `walkers` */
    int64_t steps;   /* in a block */
    /* Legacy VMC: the configurations that it offers to a DMC section after it, and how many of
     * them each walker has to store for that section's needs. A legacy optimiser: its samples. */
    int64_t samples, samples_each;
} mc_counts;

typedef struct {
    int ranks;
    int threads;       /* of one rank; 1 on a GPU */
    int auto_walkers;  /* over all ranks, for total_walkers = "auto" */
    int roomy_walkers; /* the most that leave DMC its room */
    int electrons;
    int stored_walkers; /* in the job's walker sets */
    bool on_gpu;
} mc_schedule_setting;

/* Fills counts[job->section_count] from section `first` on. If that is not 0, the section before
 * it is taken as it stands. */
mc_status mc_schedule_count(const mc_job *job, const mc_schedule_setting *setting, int first,
                            mc_counts *counts, mc_error *err);

/* Says whether section `index` takes over the population of the one before as it is. */
bool mc_schedule_carries_over(const mc_job *job, const mc_counts *counts, int index);

/* Says whether a section names a walker count, rather than leaving it to the defaults. */
bool mc_section_counts_walkers(const mc_section *section);

/* The parameter that gives the walker count, else the section itself. */
mc_origin mc_section_walkers_origin(const mc_section *section);

const char *mc_method_name(mc_method method);
