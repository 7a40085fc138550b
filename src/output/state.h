/* What the files of src/output share about a run's outputs. Nothing outside includes this. */
#pragma once
#include "output/arrays.h"
#include "output/columns.h"
#include "output/force_blocks.h"
#include "output/output.h"
#include "output/paths.h"
#include "output/progress.h"
#include "output/pure/projection_store.h"
#include "output/results.h"

/* How much has been written. A checkpoint holds it, and a resumed run cuts the files back to it. */
typedef struct {
    int64_t series;            /* of the latest section; -1 before the first */
    int64_t part;              /* the sections before it that have the same series number */
    int64_t blocks, rollbacks; /* in that section */
    mc_table_size scalars, steps;
} mc_output_mark;

enum { MC_WAITING_BLOCKS = 4096 }; /* the most that wait in memory for the HDF5 files */

/* The section under way. */
typedef struct {
    bool is_open, reached_target;
    bool gave_limit;     /* it has finished, and with it its list of time steps */
    mc_series_plan plan; /* without its settings */
    mc_columns columns;
    mc_array_store arrays;
    mc_projection_store projections;
    mc_force_store forces;
    mc_table scalars, steps;
    mc_progress progress;
    double latest_energy;
    double sampling_seconds; /* in this launch */
    mc_held_draft stat;
    int waiting; /* blocks */
    double waiting_values[MC_MAX_COLUMNS][MC_WAITING_BLOCKS];
} mc_series_output;

struct mc_output {
    mc_manifest plan;
    mc_output_paths paths;
    mc_results results;
    char *fingerprint; /* the plan's, and the files' checksums */
    mc_checksum *checksums;
    bool resumes, restores_results;
    mc_output_mark mark;
    mc_series_output current;
    /* In this launch: on blocks, on those that the HDF5 files lack, and on adding blocks to them.
     */
    double sampling_seconds, unpublished_seconds, storing_seconds;
};

/* What a checkpoint says of the outputs that it belongs to. */
typedef struct {
    const char *path; /* of the checkpoint */
    const char *fingerprint;
    int64_t run_id;
    mc_output_mark mark;
} mc_resumption;

/* mc_output_open, which goes on with an earlier run's files unless `resumption` is NULL. */
mc_status mc_output_start(const mc_manifest *plan, const mc_resumption *resumption,
                          mc_output **output, mc_error *err);

/* A section's group in the results file. */
mc_path mc_series_group(int64_t series, int64_t part);

/* An object in the current section's group of the results file. */
mc_path mc_series_member(const mc_output *output, const char *name);

/* One of the current series' own files. */
mc_path mc_series_file(const mc_output *output, mc_file_kind kind);

/* Brings the disk, and output->mark, up to date. From now on the files must survive a crash of the
 * machine, because a checkpoint relies on them. */
mc_status mc_series_sync(mc_output *output, mc_error *err);

/* Fails unless the files of the mark's series still hold all that it counts. */
mc_status mc_series_check_files(const mc_output *output, mc_error *err);

/* Stores the blocks that wait and closes the tables, if a section is under way. */
mc_status mc_series_close(mc_output *output, mc_error *err);
