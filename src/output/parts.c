#include "output/parts.h"

#include "base/hdf5_verify.h"
#include "base/log.h"
#include "output/state.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *const MC_OUTCOME_STATES[] = {[MC_OUTCOME_PENDING] = "pending",
                                         [MC_OUTCOME_FINISHED] = "finished",
                                         [MC_OUTCOME_STOPPED] = "stopped",
                                         [MC_OUTCOME_FAILED] = "failed"};

mc_manifest mc_plan_of_part(const mc_manifest *whole, int part)
{
    mc_manifest plan = *whole;
    plan.role = part == MC_SHARED_PART ? MC_SHARED_OPTIMISATION : MC_ONE_TWIST;
    plan.twist = part;
    return plan;
}

/* A name that is too long has been refused when the whole's outputs were opened. */
static mc_output_paths place_of(const mc_manifest *whole, int part)
{
    const mc_manifest plan = mc_plan_of_part(whole, part);
    mc_output_paths paths = {0};
    mc_paths_find(&plan, &paths, &(mc_error){0});
    return paths;
}

mc_path mc_whole_results(const mc_manifest *whole)
{
    mc_output_paths paths = {0};
    mc_paths_find(whole, &paths, &(mc_error){0});
    return mc_paths_file(&paths, MC_FILE_RESULTS, 0);
}

mc_path mc_part_results(const mc_manifest *whole, int part)
{
    const mc_output_paths paths = place_of(whole, part);
    return mc_paths_file(&paths, MC_FILE_RESULTS, 0);
}

bool mc_results_have_input(mc_hdf5 *file, const mc_manifest *plan)
{
    const mc_checksum own = mc_checksum_text(plan->input_text, plan->input_size);
    return mc_hdf5_text_is(file, "/files/0", "sha256", own.hex);
}

bool mc_part_is_finished(const mc_manifest *whole, int part)
{
    const mc_path path = mc_part_results(whole, part);
    mc_hdf5 file = mc_hdf5_open(path.text, MC_HDF5_READ);
    const bool finished =
        mc_results_have_input(&file, whole) && mc_hdf5_text_is(&file, "/", "status", "finished");
    return mc_hdf5_close(&file, path.text, &(mc_error){0}) == MC_OK && finished &&
           mc_hdf5_verify(path.text, &(mc_error){0}) == MC_OK;
}

bool mc_whole_results_are_sound(const mc_manifest *plan)
{
    mc_output_paths paths;
    mc_error ignored;
    return mc_paths_find(plan, &paths, &ignored) == MC_OK &&
           mc_hdf5_verify(mc_paths_file(&paths, MC_FILE_RESULTS, 0).text, &ignored) == MC_OK;
}

static const char *fingerprint_name(const mc_hdf5 *file)
{
    if (mc_hdf5_holds(file, "/relax")) return "/relax/fingerprint";
    return mc_hdf5_holds(file, "/set") ? "/set/fingerprint" : "/twists/fingerprint";
}

static mc_status open_earlier(const mc_manifest *plan, mc_hdf5 *file, mc_path *path, mc_error *err)
{
    mc_output_paths paths;
    MC_TRY(mc_paths_find(plan, &paths, err));
    *path = mc_paths_file(&paths, MC_FILE_RESULTS, 0);
    *file = mc_hdf5_open(path->text, MC_HDF5_READ);
    if (!mc_hdf5_holds(file, fingerprint_name(file)))
        mc_hdf5_fail(
            file, "it is not the twist average, set or relaxation that the checkpoints belong to");
    return MC_OK;
}

bool mc_whole_results_have_input(const mc_manifest *plan)
{
    mc_hdf5 file;
    mc_path path;
    mc_error ignored;
    if (open_earlier(plan, &file, &path, &ignored) != MC_OK) return false;
    const bool same = mc_results_have_input(&file, plan);
    return mc_hdf5_close(&file, path.text, &ignored) == MC_OK && same;
}

bool mc_whole_results_edition(const mc_manifest *plan, int *edition)
{
    mc_hdf5 file;
    mc_path path;
    mc_error ignored;
    if (open_earlier(plan, &file, &path, &ignored) != MC_OK) return false;
    const int stored = mc_stored_edition(&file);
    if (mc_hdf5_close(&file, path.text, &ignored) != MC_OK) return false;
    *edition = stored;
    return true;
}

mc_status mc_whole_results_seed(const mc_manifest *plan, uint64_t *seed, mc_error *err)
{
    mc_hdf5 file;
    mc_path path;
    MC_TRY(open_earlier(plan, &file, &path, err));
    const hid_t attribute = H5Aopen(file.id, "seed", H5P_DEFAULT), space = H5Aget_space(attribute);
    if (H5Sget_simple_extent_npoints(space) != 1 || H5Aread(attribute, H5T_NATIVE_UINT64, seed) < 0)
        mc_hdf5_fail(&file, "its seed is missing or damaged");
    H5Sclose(space);
    H5Aclose(attribute);
    return mc_hdf5_close(&file, path.text, err);
}

static mc_status resume(const mc_manifest *plan, mc_output **output, mc_error *err)
{
    mc_hdf5 file;
    mc_path path;
    MC_TRY(open_earlier(plan, &file, &path, err));
    char *fingerprint = mc_hdf5_read_text(&file, fingerprint_name(&file));
    const mc_resumption resumption = {.path = path.text,
                                      .fingerprint = fingerprint,
                                      .run_id = mc_hdf5_get_integer(&file, "/", "run_id"),
                                      .mark = {.series = -1}};
    mc_status status = mc_hdf5_close(&file, path.text, err);
    if (status == MC_OK) status = mc_output_start(plan, &resumption, output, err);
    free(fingerprint);
    return status;
}

static mc_status clear_part(const mc_manifest *whole, int part, mc_error *err)
{
    mc_manifest plan = mc_plan_of_part(whole, part);
    plan.has_twist_info = part != MC_SHARED_PART;
    mc_output_paths paths = place_of(whole, part);
    mc_status status = mc_paths_claim(&paths, &plan, err);
    if (status == MC_OK) status = mc_paths_clear(&paths, &plan, err);
    mc_paths_release(&paths);
    return status;
}

/* Twists that an earlier, longer list left behind would be taken into qmca's average. */
static mc_status clear_parts(const mc_manifest *plan, int count, mc_error *err)
{
    FILE *const log = mc_log_stream();
    mc_status status = MC_OK;
    mc_log_to(NULL);
    for (int part = MC_SHARED_PART; status == MC_OK && part < MC_MAX_PARTS; part++)
        if (part < count || access(mc_part_results(plan, part).text, F_OK) == 0)
            status = clear_part(plan, part, err);
    mc_log_to(log);
    return status;
}

mc_status mc_whole_results_open(const mc_manifest *plan, bool resuming, mc_output **output,
                                mc_error *err)
{
    return resuming ? resume(plan, output, err) : mc_output_open(plan, output, err);
}

mc_status mc_whole_results_commence(mc_output *output, int count, bool resuming, mc_error *err)
{
    MC_TRY(mc_output_commence(output, err));
    return resuming ? MC_OK : clear_parts(&output->plan, count, err);
}

mc_hdf5 mc_whole_results_edit(mc_output *output, const char *group)
{
    output->results.durability = MC_SURVIVE_CRASH; /* a resumption needs the file */
    mc_hdf5 draft = mc_results_edit(&output->results);
    mc_hdf5_write_text(&draft, mc_path_of("%s/fingerprint", group).text, output->fingerprint,
                       strlen(output->fingerprint));
    mc_hdf5_remove(&draft, "/energy");
    return draft;
}

mc_status mc_whole_results_publish(mc_output *output, mc_hdf5 *draft, mc_error *err)
{
    return mc_results_publish(&output->results, draft, err);
}

/* Each text once, with the first part that gave it. */
void mc_part_pass_on_warnings(mc_hdf5 *file, int t)
{
    char *text = mc_hdf5_read_text(file, "/warnings"), *rest = text;
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (!strstr(mc_warnings(), line)) mc_warn("g%03d: %s", t, line);
    free(text);
}
