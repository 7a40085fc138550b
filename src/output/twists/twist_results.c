#include "output/twists/twist_results.h"

#include "output/pure/pure_record.h"
#include "output/state.h"
#include "output/summary/infinite_size.h"
#include "output/twists/twist_average.h"

#include <string.h>
#include <unistd.h>

static mc_status write_twist_info(const mc_manifest *plan, const mc_twist_set *set, int t,
                                  mc_error *err)
{
    const mc_manifest own = mc_plan_of_part(plan, t);
    mc_output_paths paths;
    MC_TRY(mc_paths_find(&own, &paths, err));
    const mc_weighted_twist *twist = &set->list[t];
    const mc_path line = mc_path_of("%.15g %.15g %.15g %.15g\n", twist->weight, twist->k[0],
                                    twist->k[1], twist->k[2]);
    return mc_replace_file(mc_paths_file(&paths, MC_FILE_TWIST, 0).text, line.text,
                           strlen(line.text), err);
}

static void store_list(mc_hdf5 *draft, const mc_twist_set *set)
{
    const hsize_t count = (hsize_t)set->count;
    double k[MC_MAX_TWISTS][3], weights[MC_MAX_TWISTS];
    int electrons[MC_MAX_TWISTS][MC_SPINS];
    for (int t = 0; t < set->count; t++) {
        memcpy(k[t], set->list[t].k, sizeof k[t]);
        memcpy(electrons[t], set->list[t].electrons, sizeof electrons[t]);
        weights[t] = set->list[t].weight;
    }
    mc_hdf5_write(draft, "/twists/k", H5T_NATIVE_DOUBLE, (mc_hdf5_shape){2, {count, 3}}, k);
    mc_hdf5_write(draft, "/twists/weights", H5T_NATIVE_DOUBLE, (mc_hdf5_shape){1, {count}},
                  weights);
    mc_hdf5_write(draft, "/twists/electrons", H5T_NATIVE_INT, (mc_hdf5_shape){2, {count, MC_SPINS}},
                  electrons);
}

static void store_outcomes(const mc_manifest *plan, const mc_twist_set *set,
                           const mc_part_outcome *outcomes, mc_hdf5 *draft)
{
    int finished = 0;
    for (int t = 0; t < set->count; t++) {
        const mc_path group = mc_path_of("/twists/g%03d", t), path = mc_part_results(plan, t);
        const mc_fact facts[] = {mc_fact_text("file", mc_file_name_of(path.text)),
                                 mc_fact_text("status", MC_OUTCOME_STATES[outcomes[t].state]),
                                 mc_fact_text("message", outcomes[t].message.text)};
        mc_results_store_facts(draft, group.text, facts, sizeof facts / sizeof *facts);
        finished += outcomes[t].state == MC_OUTCOME_FINISHED;
    }
    const mc_fact facts[] = {
        mc_fact_integer("count", set->count),
        mc_fact_integer("finished", finished),
        mc_fact_integer("complete", finished == set->count),
        mc_fact_text("occupation", set->grand_canonical ? "grand-canonical" : "canonical"),
        mc_fact_integer("electrons", set->electrons),
        mc_fact_real("mean_electrons", mc_twist_set_mean_electrons(set), NULL),
        mc_fact_real("fermi_level_up", set->fermi_level[0], "hartree"),
        mc_fact_real("fermi_level_down", set->fermi_level[1], "hartree")};
    const int count = sizeof facts / sizeof *facts;
    mc_results_store_facts(draft, "/twists", facts, set->grand_canonical ? count : count - 2);
    const mc_path shared = mc_part_results(plan, MC_SHARED_PART);
    if (access(shared.text, F_OK) == 0)
        mc_hdf5_set_text(draft, "/twists", "optimisation", mc_file_name_of(shared.text));
}

/* A twist that was never started, or that refused to resume, has nothing of this input's. */
static mc_status gather_twist(const mc_manifest *plan, const mc_part_outcome *outcome, int t,
                              mc_twist_average *average, mc_error *err)
{
    const bool finished = outcome->state == MC_OUTCOME_FINISHED;
    const mc_path path = mc_part_results(plan, t);
    mc_hdf5 file = mc_hdf5_open(path.text, MC_HDF5_READ);
    if (mc_results_have_input(&file, plan)) {
        mc_part_pass_on_warnings(&file, t);
        mc_twist_average_add(average, t, finished, &file);
    } else {
        mc_hdf5_fail(&file, "it is from another input");
    }
    const mc_status status = mc_hdf5_close(&file, path.text, finished ? err : &(mc_error){0});
    return finished ? status : MC_OK;
}

mc_status mc_twist_results_store(mc_output *output, const mc_twist_set *set,
                                 const mc_part_outcome *outcomes, bool averages, mc_error *err)
{
    if (!output) return MC_OK;
    const mc_manifest *plan = &output->plan;
    for (int t = 0; t < set->count && !averages; t++) MC_TRY(write_twist_info(plan, set, t, err));
    mc_hdf5 draft = mc_whole_results_edit(output, "/twists");
    store_list(&draft, set);
    store_outcomes(plan, set, outcomes, &draft);
    mc_hdf5_remove(&draft, "/" MC_INFINITE_SIZE);
    mc_hdf5_remove(&draft, "/" MC_PURE);
    mc_hdf5_remove(&draft, "/distortions");
    mc_hdf5_remove(&draft, "/series");
    mc_hdf5_make_group(&draft, "/series");

    mc_twist_average average = {.set = set, .draft = &draft};
    mc_status status = MC_OK;
    for (int t = 0; averages && t < set->count && status == MC_OK; t++)
        status = gather_twist(plan, &outcomes[t], t, &average, err);
    if (status == MC_OK) mc_twist_average_finish(&average);
    mc_arena_release(&average.arena);
    const mc_status storing =
        mc_results_publish(&output->results, &draft, status == MC_OK ? err : &(mc_error){0});
    return status != MC_OK ? status : storing;
}
