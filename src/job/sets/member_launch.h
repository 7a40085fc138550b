/* One member of a set or of a relaxation, once its input has been read. */
#pragma once
#include "input/sets/spec.h"
#include "job/part.h"

typedef struct {
    const mc_launch *whole; /* with the member's options, ranks and the device on offer */
    mc_part_runner *run_part;
    const mc_manifest *files; /* of the whole */
    int member;
    int donor; /* a finished member, from whose Jastrow factor it starts; negative for none */
} mc_member_order;

/* Members' readings give the same warnings many times over. This gives only the new ones. */
mc_status mc_member_read(const mc_input *whole, const mc_member_choice *choice, mc_arena *arena,
                         mc_input *input, mc_error *err);

/* Collective. The outcome comes with this rank's status from reading the input. */
void mc_member_launch(const mc_member_order *order, mc_arena *arena, mc_input *input,
                      mc_part_outcome *outcome);
