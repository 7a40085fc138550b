/* <id>.results.xyz: the total energies of a set's geometries, and their forces if it measured any.
 */
#pragma once
#include "job/sets/entries.h"

/* With the entries that have finished. A set of differences has no such file. */
mc_status mc_set_write_frames(const mc_manifest *files, const mc_set_plan *plan,
                              const mc_set_energies *members, mc_error *err);
