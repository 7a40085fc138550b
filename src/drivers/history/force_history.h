/* How the steps of DMC are dealt out to the rings and spans of the forces' history. */
#pragma once
#include "drivers/control.h"
#include "estimators/forces/settings.h"

/* For step number `done` of the history. */
mc_force_history mc_force_history_at(const mc_control *control, const mc_control_rule *rule,
                                     double history_time, int64_t done);
