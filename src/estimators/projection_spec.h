/* Forward walking, as a DMC section's input asks for it. */
#pragma once

/* With AUTO a section walks forward if one of its estimators gains by that. */
typedef enum { MC_FORWARD_NO, MC_FORWARD_YES, MC_FORWARD_AUTO } mc_forward_choice;

typedef struct {
    mc_forward_choice choice;
    double time; /* of the projection, in 1/hartree; 0: the run chooses */
} mc_projection_spec;
