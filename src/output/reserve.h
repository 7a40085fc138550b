/* Disk space that is set aside in a nameless file, for a last write when the disk has filled up. */
#pragma once
#include "base/error.h"

#include <stdint.h>

/* It starts as {0}. */
typedef struct {
    int descriptor;
    int64_t bytes; /* 0: nothing is held */
} mc_reserve;

/* Holds at least `bytes` on the disk of `path`, which a failure names. It then holds what it did.
 */
mc_status mc_reserve_hold(mc_reserve *reserve, const char *path, int64_t bytes, mc_error *err);
void mc_reserve_release(mc_reserve *reserve);
