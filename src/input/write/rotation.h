/* How a rotated set of orbitals is written. */
#pragma once
#include "input/input.h"

/* All zeros if the set is written as it was read. */
typedef struct {
    const char *name;
    int size, spare;
} mc_written_rotation;

/* Before the model has its orbitals, only a rotation that the input marks is written. */
mc_written_rotation mc_written_rotation_of(const mc_input *input, const mc_parameters *parameters,
                                           int spin);
