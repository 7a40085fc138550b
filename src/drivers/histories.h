/* What a DMC walker remembers of its ancestors, for the estimators that need their past. The bytes
 * are those estimators' affair (mc_history_reserve), and branching copies them. They can be far
 * larger than the positions, so the copy that a rollback returns to stays with the back end, and
 * the host has them only around a checkpoint. Without histories these calls do nothing. */
#pragma once
#include "drivers/sampler.h"

/* Local, once the crowds exist: takes over the snapshot's histories if they are laid out for this
 * section. Otherwise they begin here, as zeros. */
mc_status mc_histories_begin(mc_sampler *sampler, mc_error *err);

/* Local: as part of a snapshot, and of the return to it. */
void mc_histories_keep(mc_sampler *sampler);
void mc_histories_restore(mc_sampler *sampler);

/* Collective: gives the snapshot its histories, until the next one. If a device has failed it gets
 * none, so that a checkpoint can still be written. */
void mc_histories_fetch(const mc_sampler *sampler);
