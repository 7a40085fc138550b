/* What ties an opt.xml to the vp.h5 file that was written with it. */
#pragma once
#include "base/checksum.h"
#include "orbitals/rotation_spec.h"

#include <stdio.h>
#include <string.h>

enum { MC_STAMP_HALF = 12 };

typedef struct {
    char text[2 * MC_STAMP_HALF + 1]; /* a checksum of the href, and one of the values */
} mc_stamp;

/* `rotations` are those of the two spins, each of which may be NULL. */
static inline mc_stamp mc_stamp_of(const char *href, const double *values, int count,
                                   const mc_stored_rotation *const rotations[2])
{
    mc_checksum sums[2] = {mc_checksum_text((const char *)values, (size_t)count * sizeof *values)};
    for (int spin = 0; spin < 2; spin++) {
        const mc_stored_rotation *own = rotations[spin];
        if (!own) continue;
        sums[1] =
            mc_checksum_text((const char *)own->angles, sizeof *values * own->count * own->parts);
        sums[0] = mc_checksum_text((const char *)sums, sizeof sums);
    }
    mc_stamp stamp;
    snprintf(stamp.text, sizeof stamp.text, "%.*s%.*s", MC_STAMP_HALF,
             mc_checksum_text(href, strlen(href)).hex, MC_STAMP_HALF, sums[0].hex);
    return stamp;
}
