/* Opening and closing a run's outputs. series.c writes what comes between. */
#include "output/output.h"

#include "output/fingerprint.h"
#include "output/state.h"

#include <stdlib.h>
#include <string.h>

static void destroy(mc_output *output)
{
    mc_arrays_release(&output->current.arrays);
    mc_projection_store_release(&output->current.projections);
    mc_force_store_release(&output->current.forces);
    mc_held_draft_abandon(&output->current.stat);
    mc_results_release(&output->results);
    mc_paths_release(&output->paths);
    free(output->checksums);
    free(output->fingerprint);
    free(output);
}

static mc_status sum_files(const mc_manifest *plan, mc_checksum *checksums, mc_error *err)
{
    checksums[0] = mc_checksum_text(plan->input_text, plan->input_size);
    for (int k = 1; k < plan->file_count; k++) {
        if (k < plan->checksum_count)
            checksums[k] = plan->checksums[k];
        else
            MC_TRY(mc_checksum_input(plan->files[k], &checksums[k], err));
    }
    return MC_OK;
}

static mc_path latest_checkpoint(const mc_output *output)
{
    return mc_paths_file(&output->paths, MC_FILE_CHECKPOINT, 0);
}

static mc_status prepare(mc_output *output, const mc_resumption *resumption, mc_error *err)
{
    const mc_manifest *plan = &output->plan;
    MC_TRY(mc_paths_find(plan, &output->paths, err));
    MC_TRY(mc_paths_claim(&output->paths, plan, err));
    MC_TRY(sum_files(plan, output->checksums, err));
    output->fingerprint = mc_fingerprint_complete(plan, output->checksums);
    if (!output->fingerprint) return mc_fail(err, MC_NO_MEMORY, "no memory for the fingerprint");
    output->results.path = mc_paths_file(&output->paths, MC_FILE_RESULTS, 0);
    output->mark.series = -1;
    if (!resumption) return MC_OK;
    output->resumes = true;
    output->mark = resumption->mark;
    MC_TRY(mc_fingerprint_compare(resumption->fingerprint, output->fingerprint, resumption->path,
                                  err));
    MC_TRY(mc_series_check_files(output, err));
    return mc_results_inspect(&output->results, resumption->run_id, latest_checkpoint(output).text,
                              &output->restores_results, err);
}

mc_status mc_output_start(const mc_manifest *plan, const mc_resumption *resumption,
                          mc_output **output, mc_error *err)
{
    mc_checksum *checksums = calloc((size_t)plan->file_count + 1, sizeof *checksums);
    *output = checksums ? calloc(1, sizeof **output) : NULL;
    if (!*output) {
        free(checksums);
        return mc_fail(err, MC_NO_MEMORY, "no memory for the outputs");
    }
    (*output)->plan = *plan;
    (*output)->checksums = checksums;
    const mc_status status = prepare(*output, resumption, err);
    if (status != MC_OK) {
        destroy(*output);
        *output = NULL;
    }
    return status;
}

mc_status mc_output_open(const mc_manifest *plan, mc_output **output, mc_error *err)
{
    return mc_output_start(plan, NULL, output, err);
}

mc_status mc_output_commence(mc_output *output, mc_error *err)
{
    if (!output) return MC_OK;
    mc_results *results = &output->results;
    if (output->restores_results)
        MC_TRY(mc_results_restore(results, latest_checkpoint(output).text, err));
    if (output->resumes) return mc_results_resume(results, &output->plan, output->checksums, err);
    MC_TRY(mc_paths_clear(&output->paths, &output->plan, err));
    return mc_results_create(results, &output->plan, output->checksums, err);
}

mc_status mc_output_publish(mc_output *output, mc_error *err)
{
    if (!output || !output->results.unpublished.exists) return MC_OK;
    mc_hdf5 draft = mc_results_edit(&output->results);
    return mc_results_publish(&output->results, &draft, err);
}

bool mc_output_can_afford_checkpoint(const mc_output *output)
{
    return mc_results_can_afford_version(&output->results);
}

mc_status mc_output_describe(mc_output *output, const mc_fact *facts, int count, mc_error *err)
{
    if (!output) return MC_OK;
    mc_hdf5 draft = mc_results_edit(&output->results);
    mc_results_store_facts(&draft, mc_results_launch_group(&output->results).text, facts, count);
    return mc_results_commit(&output->results, &draft, err);
}

mc_path mc_output_series_root(const mc_output *output)
{
    return mc_paths_series_root(&output->paths, (int)output->mark.series);
}

static mc_status write_whole(const mc_output *output, mc_file_kind kind, const char *text,
                             mc_error *err)
{
    const mc_path path = mc_paths_file(&output->paths, kind, output->plan.last_series);
    MC_TRY(mc_results_check_owner(&output->results, err));
    return mc_replace_file(path.text, text, strlen(text), err);
}

mc_status mc_output_write_continuation(mc_output *output, const char *text, mc_error *err)
{
    return output ? write_whole(output, MC_FILE_CONTINUATION, text, err) : MC_OK;
}

mc_status mc_output_write_info(mc_output *output, const mc_system *system, int ranks, int threads,
                               mc_error *err)
{
    if (!output || !mc_manifest_has_info(&output->plan)) return MC_OK;
    char text[1024];
    snprintf(text, sizeof text,
             "<?xml version=\"1.0\"?>\n"
             "<resources>\n"
             "  <hardware>\n"
             "    <mpi_size>%d</mpi_size>\n"
             "    <mpi>%s</mpi>\n"
             "    <openmp_threads>%d</openmp_threads>\n"
             "    <openmp>true</openmp>\n"
             "  </hardware>\n"
             "  <particles>\n"
             "    <particle><name>e</name><size>%d</size></particle>\n"
             "    <particle><name>ion0</name><size>%d</size></particle>\n"
             "  </particles>\n"
             "</resources>\n",
             ranks, ranks > 1 ? "true" : "false", threads, system->electron_count,
             system->ion_count);
    return write_whole(output, MC_FILE_INFO, text, err);
}

mc_status mc_output_close(mc_output *output, mc_run_ending ending, const char *message,
                          mc_error *err)
{
    static const char *const words[] = {
        [MC_RUN_FINISHED] = "finished", [MC_RUN_STOPPED] = "stopped", [MC_RUN_ABORTED] = "failed"};
    if (!output) return MC_OK;
    const mc_status closing = mc_series_close(output, err);
    if (closing != MC_OK && ending != MC_RUN_ABORTED) {
        ending = MC_RUN_ABORTED;
        message = err->text;
    }
    const mc_status storing =
        output->results.is_published
            ? mc_results_end(&output->results, words[ending], message ? message : "", err)
            : MC_OK;
    destroy(output);
    return storing != MC_OK ? storing : closing;
}
