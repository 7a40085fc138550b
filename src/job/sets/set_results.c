#include "job/sets/set_results.h"

#include "base/constants.h"
#include "base/log.h"
#include "output/results.h"
#include "output/summary/estimate_record.h"
#include "output/summary/population_bias.h"
#include "output/zero_timestep.h"

#include <math.h>
#include <string.h>

/* In one hartree; CODATA 2018, and the thermochemical calorie. */
static const double KCAL_PER_MOL = 2625.4996394799 / 4.184,
                    MILLIELECTRONVOLTS = 1e3 * MC_EV_PER_HARTREE;

static const char *const QUANTITIES[] = {"total", "interaction", "atomisation"};
static const char *const TITLES[] = {"Total energy", "Interaction energy", "Atomisation energy"};

static mc_path member_group(int member)
{
    return mc_path_of("/set/members/g%03d", member);
}

void mc_set_log_plan(const mc_set_plan *plan)
{
    const mc_set_spec *spec = plan->spec;
    mc_log("%s of %d geometr%s, from these systems:", TITLES[spec->quantity], spec->entry_count,
           spec->entry_count > 1 ? "ies" : "y");
    for (int m = 0; m < spec->member_count; m++)
        if (plan->members[m].is_wanted)
            mc_log("  g%03d %-16s %4d electron%s, %.2f of the target_error", m,
                   spec->members[m].formula.text, plan->members[m].electrons,
                   plan->members[m].electrons > 1 ? "s" : "", plan->members[m].share);
    for (const mc_entry *entry = spec->entries; entry < spec->entries + spec->entry_count;
         entry++) {
        const mc_part_outcome outcome = mc_entry_outcome(plan, entry);
        mc_path sum = {""};
        for (int t = 0; t < entry->term_count; t++)
            sum = mc_path_of("%s %+g g%03d", sum.text, entry->factors[t], entry->members[t]);
        if (outcome.state == MC_OUTCOME_FAILED)
            mc_log("  Entry %s is refused: %s", entry->label, outcome.message.text);
        else if (entry->term_count > 1)
            mc_log("  Entry %s:%s", entry->label, sum.text);
    }
}

static void store_outcome(mc_hdf5 *draft, const char *group, const mc_part_outcome *outcome)
{
    mc_hdf5_make_group(draft, group);
    mc_hdf5_set_text(draft, group, "status", MC_OUTCOME_STATES[outcome->state]);
    mc_hdf5_set_text(draft, group, "message", outcome->message.text);
}

static void store_member(mc_hdf5 *draft, const mc_manifest *files, const mc_set_plan *plan, int m)
{
    const mc_path group = member_group(m), path = mc_part_results(files, m);
    const mc_member_plan *member = &plan->members[m];
    const mc_fact facts[] = {mc_fact_text("file", mc_file_name_of(path.text)),
                             mc_fact_text("formula", plan->spec->members[m].formula.text),
                             mc_fact_real("share", member->share, NULL),
                             mc_fact_integer("timesteps", member->timesteps),
                             mc_fact_real("last_share", member->last_share, NULL)};
    const int count = sizeof facts / sizeof *facts;
    store_outcome(draft, group.text, &plan->outcomes[m]);
    mc_results_store_facts(draft, group.text, facts, mc_set_is_steered(plan) ? count : count - 2);
}

void mc_set_restore(const mc_manifest *files, mc_set_plan *plan)
{
    const mc_path path = mc_whole_results(files);
    mc_hdf5 file = mc_hdf5_open(path.text, MC_HDF5_READ);
    for (int m = 0; m < plan->spec->member_count && mc_set_is_steered(plan); m++) {
        const mc_path group = member_group(m);
        if (!mc_hdf5_has_attribute(&file, group.text, "timesteps")) continue;
        const int64_t count = mc_hdf5_get_integer(&file, group.text, "timesteps");
        const double share = mc_hdf5_get_real(&file, group.text, "last_share");
        if (count < MC_CHECKED_POINTS || count > plan->list->extrapolation.count || !(share > 0))
            continue;
        plan->members[m].timesteps = (int)count;
        plan->members[m].last_share = share;
    }
    mc_hdf5_close(&file, path.text, &(mc_error){0});
}

static void store_list(mc_hdf5 *draft, const char *group, const char *name, hid_t type, int count,
                       const void *values)
{
    mc_hdf5_write(draft, mc_path_of("%s/%s", group, name).text, type,
                  (mc_hdf5_shape){1, {(hsize_t)count}}, values);
}

static void store_value(mc_hdf5 *draft, const char *group, const mc_set_plan *plan,
                        const mc_entry_value *value)
{
    const mc_set_energies *sum = &value->sum;
    mc_estimate_store(draft, group, &sum->final, "hartree");
    mc_hdf5_set_text(draft, group, "quantity", QUANTITIES[plan->spec->quantity]);
    mc_hdf5_set_text(draft, group, "method", mc_set_method(plan, sum));
    mc_hdf5_set_integer(draft, group, "complete", true);
    mc_hdf5_set_real(draft, group, "mean_field", sum->mean_field);
    if (sum->is_diffusion) mc_hdf5_set_real(draft, group, "timestep", sum->timestep);
    if (value->subtracts_bias)
        mc_hdf5_set_real(draft, group, "subtracted_population_bias", sum->population_bias.mean);
    else
        mc_population_bias_store(draft, group, &sum->population_bias);
    if (!plan->list) return;
    double timesteps[MC_MAX_TIMESTEPS], means[MC_MAX_TIMESTEPS], errors[MC_MAX_TIMESTEPS];
    for (int k = 0; k < sum->count; k++) {
        timesteps[k] = plan->list[k].timestep;
        means[k] = sum->at_timestep[k].mean;
        errors[k] = sum->at_timestep[k].error;
    }
    mc_hdf5_set_integer(draft, group, "order", value->checked.fit.order);
    mc_hdf5_set_real(draft, group, "timestep_allowance", value->checked.allowance);
    store_list(draft, group, "timesteps", H5T_NATIVE_DOUBLE, sum->count, timesteps);
    store_list(draft, group, "energies", H5T_NATIVE_DOUBLE, sum->count, means);
    store_list(draft, group, "errors", H5T_NATIVE_DOUBLE, sum->count, errors);
}

static void store_entry(mc_hdf5 *draft, const mc_set_plan *plan, int e,
                        const mc_set_energies *members)
{
    const mc_entry *entry = &plan->spec->entries[e];
    const mc_path name = mc_path_of("/set/entries/%d", e);
    const char *group = name.text;
    mc_part_outcome outcome = mc_entry_outcome(plan, entry);
    if (!members && outcome.state == MC_OUTCOME_FINISHED) outcome.state = MC_OUTCOME_PENDING;
    store_outcome(draft, group, &outcome);
    mc_hdf5_set_text(draft, group, "label", entry->label);
    if (!isnan(entry->distance)) mc_hdf5_set_real(draft, group, "distance", entry->distance);
    if (entry->term_count == 0) return;
    store_list(draft, group, "members", H5T_NATIVE_INT, entry->term_count, entry->members);
    store_list(draft, group, "factors", H5T_NATIVE_DOUBLE, entry->term_count, entry->factors);
    if (outcome.state != MC_OUTCOME_FINISHED) return;
    const mc_entry_value value = mc_entry_value_of(plan, entry, members);
    store_value(draft, group, plan, &value);
    if (plan->spec->entry_count == 1) store_value(draft, "/energy", plan, &value);
}

mc_status mc_set_store(mc_output *output, const mc_manifest *files, const mc_set_plan *plan,
                       const mc_set_energies *members, mc_error *err)
{
    const mc_set_spec *spec = plan->spec;
    mc_hdf5 draft = mc_whole_results_edit(output, "/set");
    mc_hdf5_remove(&draft, "/set/entries");
    mc_hdf5_set_text(&draft, "/set", "quantity", QUANTITIES[spec->quantity]);
    for (int m = 0; m < spec->member_count; m++) store_member(&draft, files, plan, m);
    for (int e = 0; e < spec->entry_count; e++) store_entry(&draft, plan, e, members);
    return mc_whole_results_publish(output, &draft, err);
}

static mc_estimate_text in_units(mc_estimate value, double units)
{
    value.mean *= units;
    value.error = value.error == 0 ? NAN : value.error * units;
    return mc_estimate_text_of(&value, 0);
}

static void log_in_units(const char *name, mc_estimate value, const char *remark)
{
    mc_log("  %-18s %24s Ha %22s kcal/mol %22s meV%s", name, in_units(value, 1).text,
           in_units(value, KCAL_PER_MOL).text, in_units(value, MILLIELECTRONVOLTS).text, remark);
}

static mc_path origin_of(const mc_set_plan *plan, const mc_set_energies *sum)
{
    if (plan->pattern.section_count == 0) return mc_path_of("mean field");
    if (!sum->is_diffusion) return mc_path_of("VMC");
    return sum->timestep == 0 ? mc_path_of("DMC at zero time step")
                              : mc_path_of("DMC at time step %g", sum->timestep);
}

static void log_details(const mc_set_plan *plan, const mc_entry_value *value)
{
    const mc_set_energies *sum = &value->sum;
    if (plan->pattern.section_count == 0) return;
    mc_log("\nThe difference:");
    log_in_units("Mean field", (mc_estimate){.mean = sum->mean_field}, "");
    for (int k = 0; k < sum->count; k++)
        log_in_units(mc_path_of("at %g", plan->list[k].timestep).text, sum->at_timestep[k], "");
    if (plan->list)
        log_in_units(value->checked.fit.order == MC_LINEAR ? "Linear fit" : "Quadratic fit",
                     value->checked.fit.limit, "");
    if (mc_set_is_steered(plan))
        mc_log("  %-18s %24.1e Ha of that error", "Time steps' bias", value->checked.allowance);
    if (!isnan(sum->population_bias.mean))
        log_in_units("Population bias", sum->population_bias,
                     value->subtracts_bias ? ", subtracted" : ", not subtracted");
}

static void warn_about(const mc_set_plan *plan, const mc_entry *entry, const mc_entry_value *value)
{
    const mc_path whose = mc_path_of("of entry %s", entry->label);
    if (!plan->list) return;
    const double target = plan->list->extrapolation.target_error;
    if (!mc_set_is_steered(plan)) {
        mc_estimate bias = value->sum.population_bias;
        bias.mean = fabs(bias.mean);
        mc_population_bias_warn(mc_path_of("the limit %s", whose.text).text, &bias,
                                value->sum.final.error);
        mc_fit_warn_of_miss(&value->checked.fit, whose.text);
    } else if (value->checked.fit.limit.error > target) {
        mc_warn("the error bar %s is wider than the target_error; %s", whose.text,
                value->checked.allowance > target / 2 ? "add shorter time steps"
                                                      : "allow more blocks");
    }
}

static void pass_on_warnings(const mc_manifest *files, const mc_set_plan *plan)
{
    for (int m = 0; m < plan->spec->member_count; m++) {
        if (plan->outcomes[m].state != MC_OUTCOME_FINISHED) continue;
        const mc_path path = mc_part_results(files, m);
        mc_hdf5 file = mc_hdf5_open(path.text, MC_HDF5_READ);
        mc_part_pass_on_warnings(&file, m);
        mc_hdf5_close(&file, path.text, &(mc_error){0});
    }
}

static void log_row(const mc_set_plan *plan, const mc_entry *entry, const mc_set_energies *members)
{
    const mc_set_spec *spec = plan->spec;
    const mc_part_outcome outcome = mc_entry_outcome(plan, entry);
    const mc_path name =
        mc_path_of("%-20s %-12s", entry->label,
                   entry->term_count ? spec->members[entry->members[0]].formula.text : "");
    if (outcome.state != MC_OUTCOME_FINISHED) {
        mc_log("  %s %s%s%s", name.text, MC_OUTCOME_STATES[outcome.state],
               outcome.message.text[0] ? ": " : "", outcome.message.text);
        return;
    }
    const mc_estimate value = mc_entry_value_of(plan, entry, members).sum.final;
    const char *remark = value.reliable ? "" : "; see the warnings";
    if (spec->quantity == MC_SET_TOTAL)
        mc_log("  %s %26s Ha%s", name.text, in_units(value, 1).text, remark);
    else
        log_in_units(name.text, value, remark);
}

void mc_set_report(const mc_manifest *files, const mc_set_plan *plan,
                   const mc_set_energies *members)
{
    const mc_set_spec *spec = plan->spec;
    mc_entry_value value = {0};
    bool has_value = false;
    pass_on_warnings(files, plan);
    for (int e = 0; e < spec->entry_count; e++) {
        if (mc_entry_outcome(plan, &spec->entries[e]).state != MC_OUTCOME_FINISHED) continue;
        value = mc_entry_value_of(plan, &spec->entries[e], members);
        warn_about(plan, &spec->entries[e], &value);
        has_value = true;
    }
    const mc_path origin = has_value ? origin_of(plan, &value.sum) : mc_path_of("unfinished");
    if (!has_value || spec->entry_count > 1 || spec->quantity == MC_SET_TOTAL) {
        mc_log("\n%s (%s):", TITLES[spec->quantity], origin.text);
        for (int e = 0; e < spec->entry_count; e++) log_row(plan, &spec->entries[e], members);
        return;
    }
    const mc_estimate final = value.sum.final;
    log_details(plan, &value);
    mc_log("\n%s: %s Ha = %s kcal/mol = %s meV (%s%s)", TITLES[spec->quantity],
           in_units(final, 1).text, in_units(final, KCAL_PER_MOL).text,
           in_units(final, MILLIELECTRONVOLTS).text, origin.text,
           final.reliable ? "" : "; see the warnings");
}
