/* <id>.checkpoint.h5: all that a run needs to go on exactly. It holds named arrays, whose meaning
 * is the drivers' affair, and the walkers in slot order. Walkers pass in chunks, so that no rank
 * holds them all. The file is checksummed, and replaces the previous one only once it is on the
 * disk.
 *
 *     to write:   begin, put..., append_walkers..., commit
 *     to resume:  find, get..., mc_output_resume, read_walkers..., close, mc_output_commence
 *
 * After resuming, begin the checkpoint's section again, with `resumed` set, even if it has no
 * blocks left: that cuts the files back to the checkpoint. Every call does nothing with a NULL
 * checkpoint. A failure sticks and is reported by commit or check, so that a rank can go on with
 * its messages.
 */
#pragma once
#include "output/output.h"
#include "output/walker_chunk.h"

enum { MC_CHECKPOINT_VERSION = 1 };

typedef struct mc_checkpoint mc_checkpoint; /* opaque */
typedef enum { MC_STORED_DOUBLE, MC_STORED_INT64, MC_STORED_UINT64 } mc_stored_type;

/* Call it between two blocks, or after mc_output_finish_series; some series must have begun. It
 * first puts all other outputs on the disk. *checkpoint is NULL on failure, or if output is. */
mc_status mc_checkpoint_begin(mc_output *output, int64_t walkers, int electrons,
                              mc_checkpoint **checkpoint, mc_error *err);
/* A scalar is an array of one. A name may have slashes, to group related arrays. */
void mc_checkpoint_put(mc_checkpoint *checkpoint, const char *name, mc_stored_type type,
                       int64_t count, const void *values);
void mc_checkpoint_put_text(mc_checkpoint *checkpoint, const char *name, const char *text);
void mc_checkpoint_append_walkers(mc_checkpoint *checkpoint, const mc_walker_chunk *chunk);
/* Frees the checkpoint. On failure the previous file is as it was. */
mc_status mc_checkpoint_commit(mc_checkpoint *checkpoint, mc_error *err);

/* Opens and verifies the checkpoint of this plan, changing nothing. *checkpoint is NULL if there is
 * nothing to resume: no file, or that of an earlier job whose series this one follows. Only the
 * plan's names and series matter. */
mc_status mc_checkpoint_find(const mc_manifest *plan, mc_checkpoint **checkpoint, mc_error *err);

/* Each series of a list of time steps keeps a copy of its own last checkpoint, so that all of them
 * can be made longer. This finds that copy, if it is of the same run as `latest`. */
mc_status mc_checkpoint_find_series(const mc_manifest *plan, const mc_checkpoint *latest,
                                    int series, mc_checkpoint **checkpoint, mc_error *err);
/* The same between two series. If there is one, its section is the next to begin, as resumed. */
mc_status mc_output_return_to_series(mc_output *output, int series, mc_checkpoint **checkpoint,
                                     mc_error *err);

typedef struct {
    uint64_t seed; /* the plan's, when it was written */
    int64_t walkers;
    int electrons;
    size_t history_bytes; /* of each walker */
    int edition;          /* 0 if it does not say */
    int series, blocks;   /* of the section under way, and its blocks that are done */
} mc_checkpoint_facts;

mc_checkpoint_facts mc_checkpoint_facts_of(const mc_checkpoint *checkpoint);
/* The length of an array; 0 if there is none of that name. */
int64_t mc_checkpoint_count(mc_checkpoint *checkpoint, const char *name);
/* Fails unless the array has exactly `count` values. */
void mc_checkpoint_get(mc_checkpoint *checkpoint, const char *name, mc_stored_type type,
                       int64_t count, void *values);
/* The caller frees it. NULL if there is none of that name. */
char *mc_checkpoint_get_text(mc_checkpoint *checkpoint, const char *name);
/* Fills the chunk with its `count` walkers, from number `first` on. */
void mc_checkpoint_read_walkers(mc_checkpoint *checkpoint, int64_t first,
                                const mc_walker_chunk *chunk);
/* Whether everything so far could be read. */
mc_status mc_checkpoint_check(const mc_checkpoint *checkpoint, mc_error *err);
/* Frees one that was found, or abandons one that was begun. */
void mc_checkpoint_close(mc_checkpoint *checkpoint);

/* mc_output_open for the run that the checkpoint is of; with a NULL one, for a new run. If the
 * fingerprint has changed it fails, naming the difference, and touches nothing. */
mc_status mc_output_resume(const mc_manifest *plan, const mc_checkpoint *checkpoint,
                           mc_output **output, mc_error *err);
