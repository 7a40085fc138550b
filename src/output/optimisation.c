#include "output/optimisation.h"

#include "base/log.h"
#include "output/state.h"

#include <math.h>
#include <string.h>
#include <time.h>

enum { PASSES_IN_A_PIECE = 32 };

mc_path mc_output_parameter_path(const mc_output *output)
{
    return mc_paths_file(&output->paths, MC_FILE_PARAMETERS, (int)output->mark.series);
}

static void store_parameters(mc_hdf5 *draft, const char *group, const mc_parameter_table *table)
{
    const mc_hdf5_shape shape = {1, {(hsize_t)table->count}};
    const hid_t string = H5Tcopy(H5T_C_S1);
    H5Tset_size(string, H5T_VARIABLE);
    mc_hdf5_write(draft, mc_path_of("%s/parameter_names", group).text, string, shape,
                  (const void *)table->names);
    H5Tclose(string);
    mc_hdf5_write(draft, mc_path_of("%s/parameter_values", group).text, H5T_NATIVE_DOUBLE, shape,
                  table->values);
}

static void store_numbers(mc_hdf5 *draft, const char *kind, const mc_rotation *rotation, int count,
                          int parts, const double *numbers)
{
    const mc_hdf5_shape shape = {parts, {(hsize_t)count, (hsize_t)parts}};
    mc_hdf5_write(draft, mc_path_of(MC_ROTATION_DATASET, kind, kind, rotation->spec->name).text,
                  H5T_NATIVE_DOUBLE, shape, numbers);
}

/* QMCPACK counts later steps from its rotation_params, which must agree with its list of names. The
 * angles are not in that list, and so start at 0. */
static void store_rotation(mc_hdf5 *draft, const mc_rotation *rotation)
{
    const mc_stored_rotation *stored = &rotation->stored;
    store_numbers(draft, "global", rotation, stored->count, stored->parts, stored->angles);
    store_numbers(draft, "params", rotation, stored->active_count, stored->parts, NULL);
    store_numbers(draft, "sketch", rotation, stored->sketch_count, 1, stored->sketch);
    if (stored->phase_count > 0)
        store_numbers(draft, "phases", rotation, stored->phase_count, 1, stored->phases);
}

static mc_status write_parameter_file(const mc_output *output, const mc_parameter_table *table,
                                      mc_error *err)
{
    const mc_path path = mc_output_parameter_path(output);
    const time_t now = time(NULL);
    struct tm parts;
    char date[32];
    strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S UTC", gmtime_r(&now, &parts));
    mc_hdf5 draft = mc_atomic_file_open(path.text, MC_HDF5_CREATE);
    mc_hdf5_write(&draft, "/version", H5T_NATIVE_INT, (mc_hdf5_shape){1, {3}}, (int[]){1, 1, 0});
    mc_hdf5_write_text(&draft, "/timestamp", date, strlen(date));
    store_parameters(&draft, "/name_value_lists", table);
    for (int r = 0; r < table->rotation_count; r++) store_rotation(&draft, table->rotations[r]);
    return mc_atomic_file_commit(&draft, path.text, output->results.durability, err);
}

static void store_pass(mc_hdf5 *draft, const char *group, const mc_pass_row *pass)
{
    const struct {
        const char *name, *unit;
        double value;
    } columns[] = {{"samples", NULL, (double)pass->samples},
                   {"timestep", "1/hartree", pass->timestep},
                   {"seconds", "s", pass->seconds},
                   {"energy", "hartree", pass->energy},
                   {"energy_error", "hartree", pass->energy_error},
                   {"variance", "hartree^2", pass->variance},
                   {"variance_error", "hartree^2", pass->variance_error},
                   {"cost_change", NULL, pass->change},
                   {"cost_change_error", NULL, pass->change_error},
                   {"effective_fraction", NULL, pass->effective_fraction},
                   {"damping", NULL, pass->damping},
                   {"outcome", NULL, pass->outcome}};
    for (size_t k = 0; k < sizeof columns / sizeof *columns; k++) {
        const mc_path name = mc_path_of("%s/passes/%s", group, columns[k].name);
        if (pass->number == 0)
            mc_hdf5_make_growing(draft, name.text, H5T_NATIVE_DOUBLE,
                                 (mc_hdf5_shape){1, {PASSES_IN_A_PIECE}});
        if (pass->number == 0 && columns[k].unit)
            mc_hdf5_set_text(draft, name.text, "units", columns[k].unit);
        mc_hdf5_resize(draft, name.text, pass->number + 1);
        mc_hdf5_write_rows(draft, name.text, H5T_NATIVE_DOUBLE, pass->number, 1, 1,
                           &columns[k].value);
    }
}

void mc_log_pass(const mc_pass_row *pass)
{
    static const char *const outcomes[] = {[MC_PASS_ACCEPTED] = "accepted",
                                           [MC_PASS_REJECTED] = "rejected",
                                           [MC_PASS_BACKED_OFF] = "worse: back to the best",
                                           [MC_PASS_MEASURED] = "kept"};
    char change[48] = "";
    if (isfinite(pass->change))
        snprintf(change, sizeof change, "%9.2e +- %.1e", pass->change, pass->change_error);
    if (pass->number == 0)
        mc_log("  %4s %8s %23s %10s %20s", "pass", "samples", "energy (Ha)", "variance",
               "step's change of cost");
    mc_log("  %4lld %8lld %12.6f +- %.1e %10.4g %21s  %s", (long long)pass->number,
           (long long)pass->samples, pass->energy, pass->energy_error, pass->variance, change,
           outcomes[pass->outcome]);
}

mc_status mc_output_write_pass(mc_output *output, const mc_pass_row *pass,
                               const mc_parameter_table *parameters, const char *wavefunction,
                               mc_error *err)
{
    if (!output) return MC_OK;
    mc_log_pass(pass);
    MC_TRY(mc_results_check_owner(&output->results, err));
    MC_TRY(write_parameter_file(output, parameters, err));
    const mc_path path =
        mc_paths_file(&output->paths, MC_FILE_WAVEFUNCTION, (int)output->mark.series);
    MC_TRY(mc_replace_file(path.text, wavefunction, strlen(wavefunction), err));

    const mc_path group = mc_series_member(output, "optimiser");
    mc_hdf5 draft = mc_results_edit(&output->results);
    store_pass(&draft, group.text, pass);
    store_parameters(&draft, group.text, parameters);
    return mc_results_commit(&output->results, &draft, err);
}
