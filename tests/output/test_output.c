#include "base/log.h"
#include "output/paths.h"
#include "output/state.h"
#include "support/sample_outputs.h"
#include "support/testing.h"

#include <stdlib.h>
#include <unistd.h>

static const char results[] = "run.results.h5";
static mc_error err;

static mc_output *begun(const mc_manifest *plan, mc_series_plan series)
{
    mc_output *output;
    assert_ok(mc_output_open(plan, &output, &err));
    assert_ok(mc_output_commence(output, &err));
    assert_ok(mc_output_begin_series(output, &series, &err));
    return output;
}

static void finish(mc_output *output)
{
    assert_ok(mc_output_finish_series(output, NULL, &err));
    assert_ok(mc_output_close(output, MC_RUN_FINISHED, NULL, &err));
}

static void run_series(mc_manifest plan, int series, int blocks)
{
    plan.first_series = plan.last_series = series;
    mc_output *output = begun(&plan, sample_series(series, false, blocks));
    write_sample_blocks(output, false, 0, blocks);
    finish(output);
}

static void assert_stored_text(const char *dataset, const char *expected)
{
    mc_hdf5 file = mc_hdf5_open(results, MC_HDF5_READ);
    char *text = mc_hdf5_read_text(&file, dataset);
    assert_ok(mc_hdf5_close(&file, results, &err));
    assert_string_equal(text, expected);
    free(text);
}

static void tables_have_qmcpacks_layout_as_soon_as_the_block_ends(void **state)
{
    (void)state;
    const mc_manifest plan = sample_plan();
    mc_output *output = begun(&plan, sample_series(1, true, 5));
    write_sample_blocks(output, true, 0, 1);
    assert_string_equal(
        text_of_file("run.s001.scalar.dat"),
        "#   index    LocalEnergy         LocalEnergy_sq      LocalPotential      "
        "Kinetic             ElecElec            IonIon              BlockWeight         "
        "BlockCPU            AcceptRatio         \n"
        "         0   -2.5000000000e+00    6.5000000000e+00   -3.5000000000e+00"
        "    1.0000000000e+00    5.0000000000e-01   -4.0000000000e+00    2.0000000000e+01"
        "    1.0000000000e-04    7.5000000000e-01\n");
    const char *steps = text_of_file("run.s001.dmc.dat");
    assert_contains(steps, "# Index          LocalEnergy            Variance              Weight"
                           "        NumOfWalkers      AvgSentWalkers         TrialEnergy"
                           "             DiffEff      LivingFraction\n         0 ");
    assert_contains(steps, "\n         1   -2.5000000000e+00    2.5000000000e-01    "
                           "1.0500000000e+01    1.0000000000e+01    0.0000000000e+00   "
                           "-2.0000000000e+00    8.7500000000e-01    1.0000000000e+00\n");
    finish(output);
}

static void no_row_lies_across_the_end_of_a_page(void **state)
{
    (void)state;
    const mc_manifest plan = sample_plan();
    mc_output *output = begun(&plan, sample_series(0, true, 150));
    write_sample_blocks(output, true, 0, 150);
    finish(output);
    const char *const tables[] = {"run.s000.scalar.dat", "run.s000.dmc.dat"};
    for (int k = 0; k < 2; k++) {
        const char *text = text_of_file(tables[k]);
        assert_true(strlen(text) > 20000);
        for (size_t end = 4096; end < strlen(text); end += 4096)
            assert_int_equal(text[end - 1], '\n');
    }
}

static void blocks_of_ordinary_length_reach_the_hdf5_files_at_once(void **state)
{
    (void)state;
    const mc_manifest plan = sample_plan();
    mc_output *output = begun(&plan, sample_series(0, false, 40));
    for (int index = 0; index < 40; index++) {
        mc_block_row block = sample_block(index);
        block.seconds = 600;
        assert_ok(mc_output_write_block(output, &block, &err));
        assert_int_equal(stored_rows(results, "/series/s000/blocks/Kinetic"), index + 1);
        assert_int_equal(stored_rows("run.s000.stat.h5", "/IonIon/value"), index + 1);
    }
    assert_string_equal(stored_text(results, "/", "status"), "running");
    finish(output);
}

static void very_short_blocks_all_arrive_in_order(void **state)
{
    (void)state;
    enum { BLOCKS = 2 * MC_WAITING_BLOCKS + 7 };
    const mc_manifest plan = sample_plan();
    mc_output *output = begun(&plan, sample_series(0, false, BLOCKS));
    for (int index = 0; index < BLOCKS; index++)
        assert_ok(mc_output_write_block(output, &(mc_block_row){.energy = index}, &err));
    assert_ok(mc_output_close(output, MC_RUN_STOPPED, "why", &err));

    static double energies[BLOCKS];
    const char *const places[][2] = {{results, "/series/s000/blocks/LocalEnergy"},
                                     {"run.s000.stat.h5", "/LocalEnergy/value"}};
    for (int k = 0; k < 2; k++) {
        mc_hdf5 file = mc_hdf5_open(places[k][0], MC_HDF5_READ);
        mc_hdf5_read_rows(&file, places[k][1], H5T_NATIVE_DOUBLE, 0, BLOCKS, 1, energies);
        assert_ok(mc_hdf5_close(&file, places[k][0], &err));
        for (int index = 0; index < BLOCKS; index++) assert_near(energies[index], index, 0);
    }
}

static void results_say_how_the_run_was_made_and_how_it_ended(void **state)
{
    (void)state;
    const mc_manifest plan = sample_plan();
    mc_output *output = begun(&plan, sample_series(0, true, 9));
    const mc_fact device = mc_fact_text("device", "cpu");
    assert_ok(mc_output_describe(output, &device, 1, &err));
    write_sample_blocks(output, true, 0, 3);
    const double walker[2][3] = {{1, 2, 3}, {4, 5, 6}};
    assert_ok(mc_output_record_rollback(output, "collapse", walker[0], 2, &err));
    mc_warn("take care");
    assert_ok(mc_output_close(output, MC_RUN_ABORTED, "it broke", &err));

    assert_string_equal(stored_text(results, "/", "status"), "failed");
    assert_string_equal(stored_text(results, "/", "message"), "it broke");
    assert_near(stored_real(results, "/", "seed"), 0x1p64, 0);
    assert_stored_text("/input", plan.input_text);
    assert_stored_text("/files/1/text", "abc");
    assert_stored_text("/warnings", "take care\n");
    assert_string_equal(stored_text(results, "/files/1", "sha256"), /* FIPS 180-2, appendix B.1 */
                        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    assert_string_equal(stored_text(results, "/launches/0", "device"), "cpu");
    assert_string_equal(stored_text(results, "/series/s000/settings", "timestep_units"),
                        "1/hartree");
    assert_int_equal(stored_rows(results, "/series/s000/blocks/InverseDrift"), 3);
    assert_near(stored_real(results, "/series/s000", "rollbacks"), 1, 0);
    assert_near(stored_real(results, "/series/s000/rollbacks/0", "block"), 3, 0);
    assert_int_equal(stored_rows(results, "/series/s000/rollbacks/0/walker"), 2);
    assert_false(file_exists("run.lock"));
}

static void summary_weighs_blocks_and_leaves_out_the_warmup(void **state)
{
    (void)state;
    const mc_manifest plan = sample_plan();
    mc_series_plan series = sample_series(0, true, 3);
    series.warmup_blocks = 1;
    mc_output *output = begun(&plan, series);
    const mc_block_row blocks[] = {{.energy = 50, .energy_squared = 2500, .weight = 1},
                                   {.energy = -1, .energy_squared = 1, .weight = 3},
                                   {.energy = -5, .energy_squared = 25, .weight = 1}};
    for (int k = 0; k < 3; k++) assert_ok(mc_output_write_block(output, &blocks[k], &err));
    const double profile[MC_PART_COUNT] = {[MC_PART_SWEEP] = 3, [MC_PART_COULOMB] = 1};
    assert_ok(mc_output_finish_series(output, profile, &err));
    assert_ok(mc_output_close(output, MC_RUN_FINISHED, NULL, &err));

    /* As for the four samples -1, -1, -1 and -5. */
    assert_near(stored_real(results, "/series/s000/results/LocalEnergy", "mean"), -2, 1e-14);
    assert_near(stored_real(results, "/series/s000/results/Variance", "mean"), 3, 1e-14);
    assert_near(stored_real(results, "/series/s000/results/LocalEnergy", "reliable"), 0, 0);
    assert_near(stored_real(results, "/series/s000/profile", "sweep"), 3, 0);
    assert_contains(logged_text(), "-2.0 +/- 2.4 Ha"); /* 1.5, widened for only two blocks */
    assert_contains(logged_text(), "75.0%");
    assert_contains(mc_warnings(), "too short");
}

static void a_series_that_ends_in_its_warmup_is_flagged(void **state)
{
    (void)state;
    const mc_manifest plan = sample_plan();
    mc_series_plan series = sample_series(0, true, 200);
    series.warmup_blocks = 200;
    mc_output *output = begun(&plan, series);
    write_sample_blocks(output, true, 0, 200);
    finish(output);
    assert_contains(mc_warnings(), "within its warm-up");
    assert_near(stored_real(results, "/series/s000/results/LocalEnergy", "reliable"), 0, 0);
}

static void an_appending_section_continues_the_tables(void **state)
{
    (void)state;
    const mc_manifest plan = sample_plan();
    mc_output *output = begun(&plan, sample_series(0, false, 2));
    write_sample_blocks(output, false, 0, 2);
    assert_ok(mc_output_finish_series(output, NULL, &err));
    const mc_series_plan second = sample_series(0, true, 3);
    assert_ok(mc_output_begin_series(output, &second, &err));
    write_sample_blocks(output, true, 0, 3);
    finish(output);
    assert_contains(text_of_file("run.s000.scalar.dat"), "\n         4 ");
    assert_int_equal(stored_rows("run.s000.stat.h5", "/Kinetic/value"), 5);
    assert_int_equal(stored_rows(results, "/series/s000/blocks/Kinetic"), 2);
    assert_int_equal(stored_rows(results, "/series/s000.1/blocks/Kinetic"), 3);
}

static void older_files_are_kept_and_other_series_stay(void **state)
{
    (void)state;
    run_series(sample_plan(), 0, 2);
    run_series(sample_plan(), 1, 3);
    run_series(sample_plan(), 1, 4);
    assert_int_equal(stored_rows("run.s000.stat.h5", "/Kinetic/value"), 2);
    assert_int_equal(stored_rows("run.results.h5.bak1", "/series/s000/blocks/Kinetic"), 2);
    assert_int_equal(stored_rows("run.results.h5.bak2", "/series/s001/blocks/Kinetic"), 3);
    assert_int_equal(stored_rows("run.s001.stat.h5.bak2", "/Kinetic/value"), 3);
    assert_int_equal(stored_rows("run.s001.stat.h5", "/Kinetic/value"), 4);
    assert_contains(logged_text(), "Kept 3 older files as run.*.bak2");
}

static void a_file_that_is_read_is_never_replaced(void **state)
{
    (void)state;
    const char *const names[] = {"run.results.h5", "run.s001.config.h5", "run.s001.cont.xml",
                                 "run.info.xml", "run.s000.stat.h5.tmp"};
    for (size_t k = 0; k < sizeof names / sizeof names[0]; k++) {
        const mc_manifest plan = sample_plan();
        assert_int_equal(link("C.xml", names[k]), 0);
        mc_output *output;
        assert_refused(mc_output_open(&plan, &output, &err), "which this run reads");
        assert_string_equal(text_of_file(names[k]), "abc");
        unlink(names[k]);
    }
}

static void folders_are_made_or_the_run_is_refused(void **state)
{
    (void)state;
    mc_manifest plan = sample_plan();
    plan.directory = "a/b c";
    plan.id = "d/run";
    plan.in_ensemble = true;
    plan.group = 12;
    run_series(plan, 3, 1);
    assert_true(file_exists("a/b c/d/run.g012.s003.scalar.dat"));
    assert_true(file_exists("a/b c/d/run.g012.results.h5"));

    mc_output *output;
    plan.directory = "in.xml";
    assert_refused(mc_output_open(&plan, &output, &err), "directory in.xml/: a file has that name");
    const mc_path long_id = mc_path_of("%0250d", 1);
    plan.id = long_id.text;
    assert_refused(mc_output_open(&plan, &output, &err), "too long");
}

static void a_second_run_under_the_same_name_is_refused(void **state)
{
    (void)state;
    const mc_manifest plan = sample_plan();
    mc_output *first = begun(&plan, sample_series(0, false, 1)), *second;
    assert_refused(mc_output_open(&plan, &second, &err), "another run");
    assert_false(file_exists("run.results.h5.bak1"));
    finish(first);
}

static void term_names_must_be_able_to_head_a_column(void **state)
{
    (void)state;
    mc_column column = {.name = "a_name_of_more_than_twenty_letters"};
    const mc_hamiltonian hamiltonian = {.column_count = 1, .columns = &column};
    const mc_manifest plan = sample_plan();
    mc_output *output = begun(&plan, (mc_series_plan){.blocks = 1, .hamiltonian = &hamiltonian});
    finish(output);
    assert_contains(text_of_file("run.s000.scalar.dat"), "twenty_letters  BlockWeight");

    const char *const bad[] = {"two words", "a/b", "", "BlockCPU", "Variance"};
    for (size_t k = 0; k < sizeof bad / sizeof bad[0]; k++) {
        column.name = bad[k];
        mc_columns columns;
        assert_refused(mc_columns_list(&hamiltonian, NULL, NULL, &columns, &err), "is named");
    }
}

static void ensemble_logs_are_kept_or_continued(void **state)
{
    (void)state;
    for (int launch = 0; launch < 3; launch++) {
        FILE *log;
        assert_ok(mc_ensemble_log_open("out", "in/dmc.in.xml", 2, launch == 2, &log, &err));
        fprintf(log, "%d", launch);
        fclose(log);
    }
    assert_string_equal(text_of_file("out/dmc.in.g002.qmc.bak1"), "0");
    assert_string_equal(text_of_file("out/dmc.in.g002.qmc"), "12");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_empty_folder(tables_have_qmcpacks_layout_as_soon_as_the_block_ends),
        in_empty_folder(no_row_lies_across_the_end_of_a_page),
        in_empty_folder(blocks_of_ordinary_length_reach_the_hdf5_files_at_once),
        in_empty_folder(very_short_blocks_all_arrive_in_order),
        in_empty_folder(results_say_how_the_run_was_made_and_how_it_ended),
        in_empty_folder(summary_weighs_blocks_and_leaves_out_the_warmup),
        in_empty_folder(a_series_that_ends_in_its_warmup_is_flagged),
        in_empty_folder(an_appending_section_continues_the_tables),
        in_empty_folder(older_files_are_kept_and_other_series_stay),
        in_empty_folder(a_file_that_is_read_is_never_replaced),
        in_empty_folder(folders_are_made_or_the_run_is_refused),
        in_empty_folder(a_second_run_under_the_same_name_is_refused),
        in_empty_folder(term_names_must_be_able_to_head_a_column),
        in_empty_folder(ensemble_logs_are_kept_or_continued),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
