/* Everything that one run writes: <id>.results.h5, QMCPACK's scalar.dat, dmc.dat and stat.h5, and
 * the progress and summaries in the log. The calls come in this order:
 *
 *     open, commence, describe,
 *     { begin_series, { write_step..., write_block }..., finish_series }..., close
 *
 * One rank of a run opens the outputs. The others pass NULL, with which every call does nothing.
 * A kill at any moment leaves every file readable. Energies are in hartree. */
#pragma once
#include "base/error.h"
#include "base/path.h"
#include "estimators/distortions.h"
#include "estimators/pure_estimators.h"
#include "output/fact.h"
#include "output/manifest.h"
#include "output/rows.h"
#include "statistics/timestep_fit.h"
#include "walkers/crowd.h"

typedef struct mc_output mc_output; /* opaque */

typedef struct {
    int series;     /* a section that repeats the previous one's number appends to its tables */
    bool resumed;   /* it is the section that was under way at the checkpoint; see checkpoint.h */
    bool diffusion; /* DMC: it has a dmc.dat */
    int blocks;     /* as planned; with a target, the most */
    int warmup_blocks; /* the first blocks, which hold warm-up steps; the summary leaves them out */
    const mc_hamiltonian *hamiltonian;   /* for its columns; must outlive the series */
    const mc_measurements *measurements; /* NULL for none; likewise */
    const mc_pure_estimators *pure;      /* likewise */
    const mc_distortions *distortions; /* likewise; the target is then that of their differences */
    /* The values in force and the layout: timestep, steps, walkers, crowds, delay_rank, ... */
    int setting_count;
    const mc_fact *settings;

    double timestep;        /* DMC only */
    bool shortens_timestep; /* its weights take the accepted share of it, DiffEff; DMC only */
    int64_t steps;          /* in a block; DMC only */
    double target_error;    /* 0 for none */
    mc_force_target force_target;
    mc_extrapolation extrapolation;
    int first_alike_series; /* from this one on, every series has the same wave function */
    bool is_early_pass;     /* of an optimiser's loop: it only steers the later ones */
    bool ends_job;          /* it, or the list of time steps that it is in */
} mc_series_plan;

typedef enum { MC_RUN_FINISHED, MC_RUN_STOPPED, MC_RUN_ABORTED } mc_run_ending;

/* Call it before any long work, the building of the model included. It fails if the place cannot
 * be written, if another run is writing there under the same name, or if an output would replace
 * one of plan->files. It takes the lock, and changes nothing else. On failure *output is NULL. */
mc_status mc_output_open(const mc_manifest *plan, mc_output **output, mc_error *err);

/* Call it once nothing can refuse the run any more. Older files in the way get backup names, and
 * the results file records the launch. Outputs that are closed before this leave no trace. */
mc_status mc_output_commence(mc_output *output, mc_error *err);

/* Records facts about this launch: version, command, device, processor, precision, ranks, threads.
 * The host, the time, the compiler and HDF5's version are recorded unasked. */
mc_status mc_output_describe(mc_output *output, const mc_fact *facts, int count, mc_error *err);

/* Creates the series' files. The caller logs its own heading first. */
mc_status mc_output_begin_series(mc_output *output, const mc_series_plan *series, mc_error *err);

/* Rows are numbered in the order of the calls, and are on disk when the next block is. */
mc_status mc_output_write_step(mc_output *output, const mc_step_row *step, mc_error *err);

/* Writes the block to every file, and shows the progress. */
mc_status mc_output_write_block(mc_output *output, const mc_block_row *block, mc_error *err);

/* Whether the blocks so far, those before a resumption included, meet the series' target_error. */
bool mc_output_reached_target(const mc_output *output);

/* Makes a version of the results file, if any change is waiting for one. */
mc_status mc_output_publish(mc_output *output, mc_error *err);

/* Whether a checkpoint that nobody asked for is cheap beside the run so far. */
bool mc_output_can_afford_checkpoint(const mc_output *output);

/* Whether the series that has just finished was the last that its list of time steps needs. */
bool mc_output_gave_limit(const mc_output *output);

/* Shows progress within a long block, of which `fraction` is done. Optional, and cheap. */
void mc_output_show_progress(mc_output *output, double fraction);

/* Records that the block under way was thrown away, with the positions [electrons][3] of the
 * walker at fault, or NULL if no one walker was. The caller gives the warning. */
mc_status mc_output_record_rollback(mc_output *output, const char *cause, const double *positions,
                                    int electrons, mc_error *err);

/* Analyses the blocks so far, even if fewer than planned, stores the results and logs the summary.
 * `profile`, NULL without --profile, is the seconds in each mc_part during this series. */
mc_status mc_output_finish_series(mc_output *output, const double *profile, mc_error *err);

/* The latest series' files, less their endings: the fileroot of a <mcwalkerset>. Not for NULL. */
mc_path mc_output_series_root(const mc_output *output);

/* QMCPACK's last two files, for a job that has finished: cont.xml, from its text, and info.xml. */
mc_status mc_output_write_continuation(mc_output *output, const char *text, mc_error *err);
mc_status mc_output_write_info(mc_output *output, const mc_system *system, int ranks, int threads,
                               mc_error *err);

/* Stores how the run ended and every mc_warn so far, and frees the outputs even if it fails. It
 * may be called at any point. `message` says why the run stopped or failed; else NULL. It must not
 * point into `err`. */
mc_status mc_output_close(mc_output *output, mc_run_ending ending, const char *message,
                          mc_error *err);
