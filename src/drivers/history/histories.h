/* What a DMC walker remembers of its ancestors, for the estimators that need their past. The bytes
 * are those estimators' affair (mc_history_reserve), and branching copies them. They can be far
 * larger than the positions, so the copy that a rollback returns to stays with the back end, and
 * the host has them only around a checkpoint. Without histories these calls do nothing. */
#pragma once
#include "drivers/capacity.h"
#include "drivers/snapshot.h"

/* Those of a snapshot's walkers. */
typedef struct {
    const mc_run *run;
    const mc_capacity *fit;
    mc_crowds *crowds;
    mc_snapshot *saved;
} mc_histories;

/* Local: takes over the snapshot's histories if they are laid out for this section. Otherwise they
 * begin here, as zeros. */
mc_status mc_histories_begin(const mc_histories *histories, mc_error *err);

/* Local: as part of a snapshot, and of the return to it. */
mc_status mc_histories_keep(const mc_histories *histories, mc_error *err);
mc_status mc_histories_restore(const mc_histories *histories, mc_error *err);

/* Collective: gives the snapshot its histories, until the next one. If a device has failed it gets
 * none, so that a checkpoint can still be written. */
void mc_histories_fetch(const mc_histories *histories);
