#include "base/checksum.h"
#include "base/log.h"
#include "output/checkpoint.h"
#include "support/sample_outputs.h"
#include "support/testing.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { ELECTRONS = 2, CHUNK = 3 };
static const char results[] = "run.results.h5", path[] = "run.checkpoint.h5";
static const double history[] = {-1.5, 0x1.23456789abcdep-3};
static mc_error err;

typedef struct {
    double positions[CHUNK][ELECTRONS * 3], weights[CHUNK], energies[CHUNK];
    uint64_t ids[CHUNK];
    int ages[CHUNK + 1]; /* an even number, so that there is no padding to compare */
} walkers;

static walkers walkers_from(int first)
{
    walkers made = {0};
    for (int k = 0; k < CHUNK; k++) {
        for (int i = 0; i < ELECTRONS * 3; i++) made.positions[k][i] = first + k + i / 7.0;
        made.weights[k] = 1 + (first + k) / 3.0;
        made.energies[k] = -(first + k) / 9.0;
        made.ids[k] = UINT64_MAX - (uint64_t)(first + k);
        made.ages[k] = first + k;
    }
    return made;
}

static mc_walker_chunk chunk_of(walkers *w)
{
    return (mc_walker_chunk){.count = CHUNK,
                             .positions = w->positions[0],
                             .weights = w->weights,
                             .ids = w->ids,
                             .energies = w->energies,
                             .ages = w->ages};
}

static mc_status save(mc_output *output, int chunks)
{
    mc_checkpoint *checkpoint;
    MC_TRY(mc_checkpoint_begin(output, chunks * CHUNK, ELECTRONS, &checkpoint, &err));
    mc_checkpoint_put(checkpoint, "control/history", MC_STORED_DOUBLE, 2, history);
    mc_checkpoint_put(checkpoint, "empty", MC_STORED_INT64, 0, NULL);
    for (int k = 0; k < chunks; k++) {
        walkers some = walkers_from(k * CHUNK);
        const mc_walker_chunk chunk = chunk_of(&some);
        mc_checkpoint_append_walkers(checkpoint, &chunk);
    }
    return mc_checkpoint_commit(checkpoint, &err);
}

/* Three of six DMC blocks, and a checkpoint. */
static mc_output *half_run(const mc_manifest *plan)
{
    mc_output *output;
    const mc_series_plan series = sample_series(0, true, 6);
    assert_ok(mc_output_open(plan, &output, &err));
    assert_ok(mc_output_commence(output, &err));
    assert_ok(mc_output_begin_series(output, &series, &err));
    write_sample_blocks(output, true, 0, 3);
    assert_ok(save(output, 4));
    return output;
}

static void stop(mc_output *output)
{
    assert_ok(mc_output_close(output, MC_RUN_STOPPED, "asked to", &err));
}

static mc_status resume(const mc_manifest *plan, mc_output **output)
{
    mc_checkpoint *checkpoint;
    MC_TRY(mc_checkpoint_find(plan, &checkpoint, &err));
    assert_non_null(checkpoint);
    mc_status status = mc_output_resume(plan, checkpoint, output, &err);
    mc_checkpoint_close(checkpoint);
    if (status == MC_OK) status = mc_output_commence(*output, &err);
    mc_series_plan series = sample_series(0, true, 6);
    series.resumed = true;
    return status == MC_OK ? mc_output_begin_series(*output, &series, &err) : status;
}

static mc_checksum checksum_of(const char *file)
{
    mc_checksum checksum;
    assert_ok(mc_checksum_file(file, 0, &checksum, &err));
    return checksum;
}

static void everything_comes_back_in_other_chunks(void **state)
{
    (void)state;
    const mc_manifest plan = sample_plan();
    stop(half_run(&plan));
    mc_checkpoint *checkpoint;
    assert_ok(mc_checkpoint_find(&plan, &checkpoint, &err));
    const mc_checkpoint_facts facts = mc_checkpoint_facts_of(checkpoint);
    assert_true(facts.seed == plan.seed && facts.walkers == 4 * CHUNK);
    assert_true(facts.electrons == ELECTRONS && facts.series == 0 && facts.blocks == 3);

    double values[2];
    mc_checkpoint_get(checkpoint, "control/history", MC_STORED_DOUBLE, 2, values);
    mc_checkpoint_get(checkpoint, "empty", MC_STORED_INT64, 0, NULL);
    assert_memory_equal(values, history, sizeof history);
    assert_int_equal(mc_checkpoint_count(checkpoint, "no/such"), 0);
    walkers found = {0};
    const walkers expected = walkers_from(8);
    const mc_walker_chunk chunk = chunk_of(&found);
    mc_checkpoint_read_walkers(checkpoint, 8, &chunk);
    assert_memory_equal(&found, &expected, sizeof found);
    assert_ok(mc_checkpoint_check(checkpoint, &err));

    mc_checkpoint_read_walkers(checkpoint, 10, &chunk);
    assert_refused(mc_checkpoint_check(checkpoint, &err), "expected at least 13 rows");
    mc_checkpoint_close(checkpoint);
}

static void resuming_cuts_every_file_back_to_the_checkpoint(void **state)
{
    (void)state;
    const mc_manifest plan = sample_plan();
    mc_warn("both times");
    mc_output *output = half_run(&plan);
    assert_ok(mc_output_record_rollback(output, "too late", NULL, 0, &err));
    write_sample_blocks(output, true, 3, 6);
    assert_ok(mc_output_finish_series(output, NULL, &err));
    const mc_checksum scalars = checksum_of("run.s000.scalar.dat"),
                      steps = checksum_of("run.s000.dmc.dat");
    const mc_series_plan later = sample_series(1, false, 2);
    assert_ok(mc_output_begin_series(output, &later, &err));
    stop(output);

    mc_forget_warnings();
    mc_warn("both times");
    mc_warn("only now");
    assert_ok(resume(&plan, &output));
    assert_int_equal(stored_rows(results, "/series/s000/blocks/Kinetic"), 3);
    assert_int_equal(stored_rows("run.s000.stat.h5", "/Kinetic/value"), 3);
    assert_false(file_exists("run.s001.scalar.dat"));
    mc_hdf5 file = mc_hdf5_open(results, MC_HDF5_READ);
    assert_false(mc_hdf5_holds(&file, "/series/s001"));
    assert_false(mc_hdf5_holds(&file, "/series/s000/results"));
    assert_false(mc_hdf5_holds(&file, "/series/s000/rollbacks/0"));
    char *warnings = mc_hdf5_read_text(&file, "/warnings");
    assert_ok(mc_hdf5_close(&file, results, &err));
    assert_contains(warnings, "only now\n");
    assert_null(strstr(warnings + 1, "both times"));
    assert_contains(warnings, "both times");
    free(warnings);

    write_sample_blocks(output, true, 3, 6);
    assert_ok(mc_output_close(output, MC_RUN_FINISHED, NULL, &err));
    assert_string_equal(checksum_of("run.s000.scalar.dat").hex, scalars.hex);
    assert_string_equal(checksum_of("run.s000.dmc.dat").hex, steps.hex);
    assert_string_equal(stored_text(results, "/launches/0", "status"), "stopped");
    assert_string_equal(stored_text(results, "/launches/1", "status"), "finished");
}

static void a_changed_system_is_named_and_nothing_is_touched(void **state)
{
    (void)state;
    mc_manifest plan = sample_plan();
    mc_output *output = half_run(&plan);
    stop(output);
    const mc_checksum before = checksum_of(results);
    save_text("C.xml", "abd");
    assert_refused(resume(&plan, &output), "the checksum of C.xml was");
    const char *const changes[][2] = {
        {"electrons = 2\nrcut = 3.55\n", "rcut was \"3.5\" and is now \"3.55\""},
        {"electrons = 2\n", "rcut is gone"},
        {"electrons = 2\ncusp = 1\nrcut = 3.5\n", "cusp is new"}};
    for (int k = 0; k < 3; k++) {
        plan = sample_plan();
        plan.fingerprint = changes[k][0];
        assert_refused(resume(&plan, &output), changes[k][1]);
    }
    assert_string_equal(checksum_of(results).hex, before.hex);
}

static void outputs_that_do_not_fit_the_checkpoint_are_refused(void **state)
{
    (void)state;
    const mc_manifest plan = sample_plan();
    mc_output *output = half_run(&plan);
    stop(output);
    assert_int_equal(truncate("run.s000.dmc.dat", 300), 0);
    assert_refused(resume(&plan, &output), "run.s000.dmc.dat is missing or has been cut short");
    stop(output);

    stop(half_run(&plan));
    assert_int_equal(rename("run.checkpoint.h5.bak1", path), 0);
    assert_refused(resume(&plan, &output), "another run");
}

static void there_may_be_nothing_to_resume(void **state)
{
    (void)state;
    mc_manifest plan = sample_plan();
    mc_checkpoint *checkpoint;
    assert_ok(mc_checkpoint_find(&plan, &checkpoint, &err));
    assert_null(checkpoint);
    stop(half_run(&plan));
    plan.first_series = 1; /* a job that follows it, as cont.xml does */
    assert_ok(mc_checkpoint_find(&plan, &checkpoint, &err));
    assert_null(checkpoint);
}

static void flip_bit(long offset)
{
    FILE *file = fopen(path, "r+b");
    fseek(file, offset, SEEK_SET);
    const int byte = fgetc(file);
    fseek(file, offset, SEEK_SET);
    fputc(byte ^ 1, file);
    assert_int_equal(fclose(file), 0);
}

static void any_damage_is_found(void **state)
{
    (void)state;
    const mc_manifest plan = sample_plan();
    stop(half_run(&plan));
    const long size = checksum_of(path).bytes;
    mc_checkpoint *checkpoint;
    for (long offset = size - 1; offset >= 0; offset -= 37) {
        flip_bit(offset);
        assert_refused(mc_checkpoint_find(&plan, &checkpoint, &err), "damaged");
        flip_bit(offset);
    }
    for (long kept = size - 1; kept > 0; kept /= 3) {
        assert_int_equal(truncate(path, kept), 0);
        assert_refused(mc_checkpoint_find(&plan, &checkpoint, &err), "damaged");
    }
}

/* Writes fail beyond that size, as they do on a full disk. */
static void limit_files_to(rlim_t bytes)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

static void a_failed_write_leaves_the_last_checkpoint_good(void **state)
{
    (void)state;
    const mc_manifest plan = sample_plan();
    mc_output *output = half_run(&plan);
    const mc_checksum before = checksum_of(path);
    const rlim_t for_results = (rlim_t)checksum_of(results).bytes;
    const rlim_t limits[] = {0, 1000, for_results, 60000, 90000};
    for (int k = 0; k < 5; k++) {
        limit_files_to(limits[k]);
        const mc_status status = save(output, 400);
        limit_files_to(RLIM_INFINITY);
        assert_refused(status, "cannot write it: File too large");
        assert_string_equal(checksum_of(path).hex, before.hex);
        assert_false(file_exists("run.checkpoint.h5.tmp") || file_exists("run.results.h5.tmp"));
    }
    assert_ok(save(output, 400));
    stop(output);
}

static void a_failed_write_leaves_whole_rows(void **state)
{
    (void)state;
    const mc_manifest plan = sample_plan();
    mc_output *output = half_run(&plan);
    const mc_checksum before = checksum_of("run.s000.scalar.dat");
    const mc_block_row block = sample_block(3);
    limit_files_to((rlim_t)before.bytes + 50);
    const mc_status status = mc_output_write_block(output, &block, &err);
    limit_files_to(RLIM_INFINITY);
    assert_refused(status, "run.s000.scalar.dat: cannot write it");
    assert_ok(mc_output_close(output, MC_RUN_ABORTED, "no room", &err));
    assert_string_equal(checksum_of("run.s000.scalar.dat").hex, before.hex);
    assert_int_equal(stored_rows(results, "/series/s000/blocks/Kinetic"), 3);
}

/* HDF5 loses a buffer when H5Fclose cannot write, as under this test's limit on file sizes. */
// NOLINTNEXTLINE(bugprone-reserved-identifier): LeakSanitizer's hook
const char *__lsan_default_suppressions(void)
{
    return "leak:libhdf5";
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_empty_folder(everything_comes_back_in_other_chunks),
        in_empty_folder(resuming_cuts_every_file_back_to_the_checkpoint),
        in_empty_folder(a_changed_system_is_named_and_nothing_is_touched),
        in_empty_folder(outputs_that_do_not_fit_the_checkpoint_are_refused),
        in_empty_folder(there_may_be_nothing_to_resume),
        in_empty_folder(any_damage_is_found),
        in_empty_folder(a_failed_write_leaves_the_last_checkpoint_good),
        in_empty_folder(a_failed_write_leaves_whole_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
