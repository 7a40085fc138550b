/* The files of a job that runs in parts: a twist average, a set or a relaxation. Each part has
 * outputs of its own, and the whole has a results file, which mc_output_close closes. */
#pragma once
#include "base/hdf5_file.h"
#include "output/output.h"

enum { MC_MAX_PARTS = 1000 }; /* file names hold three digits */

typedef enum {
    MC_OUTCOME_PENDING,
    MC_OUTCOME_FINISHED,
    MC_OUTCOME_STOPPED,
    MC_OUTCOME_FAILED
} mc_part_state;

typedef struct {
    _Alignas(8) mc_part_state state; /* ranks exchange it in words */
    mc_status status;
    mc_error message; /* why it stopped or failed */
} mc_part_outcome;

extern const char *const MC_OUTCOME_STATES[];

/* The plan of a numbered part, or with MC_SHARED_PART of the optimisation, as far as names go. */
enum { MC_SHARED_PART = -1 };
mc_manifest mc_plan_of_part(const mc_manifest *whole, int part);

/* Whether that part's results are those of a finished run of the same input text. */
bool mc_part_is_finished(const mc_manifest *whole, int part);

/* Whether the whole's own file is there, and undamaged. If not, it can be made anew. */
bool mc_whole_results_are_sound(const mc_manifest *plan);
/* Whether its latest launch had the same input text. */
bool mc_whole_results_have_input(const mc_manifest *plan);

/* Whether it is there to give its edition, which is 0 if it does not say. */
bool mc_whole_results_edition(const mc_manifest *plan, int *edition);

/* The seed in the results that a resumed job goes on with. */
mc_status mc_whole_results_seed(const mc_manifest *plan, uint64_t *seed, mc_error *err);

/* As mc_output_open. A resumed job must have the same fingerprint. */
mc_status mc_whole_results_open(const mc_manifest *plan, bool resuming, mc_output **output,
                                mc_error *err);
/* As mc_output_commence. Unless the parts are resumed, all their older files get backup names. */
mc_status mc_whole_results_commence(mc_output *output, int count, bool resuming, mc_error *err);

/* A change to the whole's file lies between these two. The first stores the fingerprint in `group`,
 * and removes the final energy. */
mc_hdf5 mc_whole_results_edit(mc_output *output, const char *group);
mc_status mc_whole_results_publish(mc_output *output, mc_hdf5 *draft, mc_error *err);

mc_path mc_whole_results(const mc_manifest *whole);
mc_path mc_part_results(const mc_manifest *whole, int part);
/* Whether the latest launch of these results had the same input text. */
bool mc_results_have_input(mc_hdf5 *file, const mc_manifest *plan);
/* Warns of what the part's results warn of. */
void mc_part_pass_on_warnings(mc_hdf5 *file, int part);
