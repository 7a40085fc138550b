/* What a relaxation says in its log and its xyz files. On rank 0. */
#pragma once
#include "job/relaxation/trail.h"

void mc_relax_log_plan(const mc_relax_goal *goal, const char *formula);

/* A line for the geometry that was measured last. */
void mc_relax_log_geometry(const mc_trail *trail, double seconds);

mc_status mc_relax_log_minimum(const mc_trail *trail, mc_error *err);

/* Every geometry that has been measured, and the minimum as far as it is known. */
mc_status mc_relax_write_geometries(const mc_trail *trail, mc_error *err);
