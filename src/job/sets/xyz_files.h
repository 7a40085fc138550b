/* The geometries that a set or a relaxation writes: <id>.<kind>.xyz. On rank 0. */
#pragma once
#include "base/path.h"
#include "input/xml/text.h"
#include "output/manifest.h"

#define MC_RESULTS_XYZ "results" /* every geometry, with its energy and forces */
#define MC_RELAXED_XYZ "relaxed"

mc_path mc_xyz_file(const mc_manifest *files, const char *kind);

/* Before any file is changed: fails if the run reads that file. */
mc_status mc_xyz_file_check(const mc_manifest *files, const char *kind, mc_error *err);

/* Replaces the file, unless `print` has nothing to say. */
mc_status mc_xyz_file_write(const mc_manifest *files, const char *kind, mc_xml_printer *print,
                            const void *context, mc_error *err);
