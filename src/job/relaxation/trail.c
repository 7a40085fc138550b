#include "job/relaxation/trail.h"

#include "base/constants.h"
#include "base/hdf5_copy.h"
#include "output/results.h"
#include "output/summary/estimate_record.h"
#include "relax/shape.h"
#include "system/elements.h"

#include <string.h>

const char *const MC_PHASE_NAMES[] = {
    [MC_APPROACH] = "approach", [MC_PROBE] = "probe", [MC_REFINE] = "refine"};

static int size_of(const mc_trail *trail)
{
    return 3 * trail->goal.atoms->count;
}

static mc_status renew_outlook(mc_trail *trail, mc_error *err)
{
    mc_arena_release(&trail->outlook_arena);
    return mc_relax_plan(&trail->goal, trail->points, trail->measured, &trail->outlook_arena,
                         &trail->outlook, err);
}

mc_status mc_trail_begin(mc_trail *trail, mc_relax_goal goal, const mc_manifest *files,
                         mc_error *err)
{
    *trail = (mc_trail){.goal = goal, .files = files};
    MC_TRY(MC_ALLOCATE(&trail->arena, trail->points, MC_MAX_PARTS, err));
    MC_TRY(MC_ALLOCATE(&trail->arena, trail->force_errors, MC_MAX_PARTS, err));
    return renew_outlook(trail, err);
}

void mc_trail_release(mc_trail *trail)
{
    mc_arena_release(&trail->outlook_arena);
    mc_arena_release(&trail->arena);
}

static mc_status add_point(mc_trail *trail, mc_error *err)
{
    const size_t size = (size_t)size_of(trail);
    const int k = trail->planned++;
    mc_relax_point *point = &trail->points[k];
    MC_TRY(MC_ALLOCATE(&trail->arena, point->positions, size, err));
    MC_TRY(MC_ALLOCATE(&trail->arena, point->centre, size, err));
    MC_TRY(MC_ALLOCATE(&trail->arena, point->forces, size, err));
    MC_TRY(MC_ALLOCATE(&trail->arena, point->covariance, size * size, err));
    return MC_ALLOCATE(&trail->arena, trail->force_errors[k], size, err);
}

mc_status mc_trail_extend(mc_trail *trail, mc_error *err)
{
    MC_TRY(add_point(trail, err));
    const mc_relax_point *next = &trail->outlook.next;
    mc_relax_point *point = &trail->points[trail->planned - 1];
    point->phase = next->phase;
    point->diffusion = next->diffusion;
    point->target = next->target;
    memcpy(point->positions, next->positions, size_of(trail) * sizeof(double));
    memcpy(point->centre, next->centre, size_of(trail) * sizeof(double));
    return MC_OK;
}

static mc_path geometry_group(int k)
{
    return mc_path_of("/relax/geometries/%d", k);
}

static void read_matrix(mc_hdf5 *file, const char *group, const char *name, int rows, int columns,
                        double *values)
{
    mc_hdf5_read_rows(file, mc_path_of("%s/%s", group, name).text, H5T_NATIVE_DOUBLE, 0, rows,
                      columns, values);
}

/* The root of a member's results, and a geometry's group in the record, are laid out alike. */
static void read_results(mc_trail *trail, mc_hdf5 *file, const char *group)
{
    const int size = size_of(trail), k = trail->measured++;
    mc_relax_point *point = &trail->points[k];
    point->energy = mc_estimate_load(file, mc_path_of("%s/energy", group).text);
    read_matrix(file, group, "forces/mean", size / 3, 3, point->forces);
    read_matrix(file, group, "forces/error", size / 3, 3, trail->force_errors[k]);
    read_matrix(file, group, "forces/covariance", size, size, point->covariance);
    for (int j = 0; j < size; j++)
        if (!isfinite(point->forces[j] + trail->force_errors[k][j]))
            mc_hdf5_fail(file, "its forces have no errors; expected more blocks");
}

mc_status mc_trail_measure(mc_trail *trail, mc_error *err)
{
    const mc_path path = mc_part_results(trail->files, trail->measured);
    mc_hdf5 file = mc_hdf5_open(path.text, MC_HDF5_READ);
    read_results(trail, &file, "");
    MC_TRY(mc_hdf5_close(&file, path.text, err));
    return renew_outlook(trail, err);
}

static mc_status read_record(mc_trail *trail, mc_hdf5 *file, mc_error *err)
{
    const int atoms = trail->goal.atoms->count;
    for (int k = 0; k < MC_MAX_PARTS - 1 && k == trail->measured && !file->failure[0]; k++) {
        const mc_path group = geometry_group(k);
        if (!mc_hdf5_holds(file, group.text)) break;
        MC_TRY(add_point(trail, err));
        mc_relax_point *point = &trail->points[k];
        for (mc_relax_phase phase = MC_APPROACH; phase <= MC_REFINE; phase++)
            if (mc_hdf5_text_is(file, group.text, "phase", MC_PHASE_NAMES[phase]))
                point->phase = phase;
        point->diffusion = mc_hdf5_text_is(file, group.text, "method", "dmc");
        point->target = mc_hdf5_get_real(file, group.text, "target_force_error");
        read_matrix(file, group.text, "positions", atoms, 3, point->positions);
        read_matrix(file, group.text, "center", atoms, 3, point->centre);
        if (mc_hdf5_holds(file, mc_path_of("%s/forces", group.text).text))
            read_results(trail, file, group.text);
    }
    return MC_OK;
}

mc_status mc_trail_restore(mc_trail *trail, mc_error *err)
{
    const mc_path path = mc_whole_results(trail->files);
    mc_hdf5 file = mc_hdf5_open(path.text, MC_HDF5_READ);
    const mc_status reading = read_record(trail, &file, err);
    MC_TRY(mc_hdf5_close(&file, path.text, err));
    MC_TRY(reading);
    return renew_outlook(trail, err);
}

static void write_matrix(mc_hdf5 *draft, const char *group, const char *name, int rows, int columns,
                         const double *values, const char *unit)
{
    const mc_path path = mc_path_of("%s/%s", group, name);
    const mc_hdf5_shape shape = {columns > 0 ? 2 : 1, {(hsize_t)rows, (hsize_t)columns}};
    mc_hdf5_write(draft, path.text, H5T_NATIVE_DOUBLE, shape, rows > 0 ? values : NULL);
    mc_hdf5_set_text(draft, path.text, "units", unit);
}

static const char *method_of(const mc_relax_point *point)
{
    return point->diffusion ? "dmc" : "vmc";
}

/* What is there already stays as it is. */
static void store_geometry(const mc_trail *trail, int k, mc_hdf5 *draft)
{
    const int size = size_of(trail);
    const mc_relax_point *point = &trail->points[k];
    const mc_path name = geometry_group(k), path = mc_part_results(trail->files, k);
    const char *group = name.text;
    if (!mc_hdf5_holds(draft, group)) {
        const mc_fact facts[] = {mc_fact_text("file", mc_file_name_of(path.text)),
                                 mc_fact_text("phase", MC_PHASE_NAMES[point->phase]),
                                 mc_fact_text("method", method_of(point)),
                                 mc_fact_real("target_force_error", point->target, "hartree/bohr")};
        mc_results_store_facts(draft, group, facts, sizeof facts / sizeof *facts);
        write_matrix(draft, group, "positions", size / 3, 3, point->positions, "bohr");
        write_matrix(draft, group, "center", size / 3, 3, point->centre, "bohr");
    }
    if (k >= trail->measured || mc_hdf5_holds(draft, mc_path_of("%s/forces", group).text)) return;
    mc_estimate_store(draft, mc_path_of("%s/energy", group).text, &point->energy, "hartree");
    write_matrix(draft, group, "forces/mean", size / 3, 3, point->forces, "hartree/bohr");
    write_matrix(draft, group, "forces/error", size / 3, 3, trail->force_errors[k], "hartree/bohr");
    write_matrix(draft, group, "forces/covariance", size, size, point->covariance,
                 "(hartree/bohr)^2");
}

static mc_status store_shape(const mc_trail *trail, mc_arena *scratch, mc_hdf5 *draft,
                             mc_error *err)
{
    static const char *const GROUPS[] = {"/relax/bonds", "/relax/angles", "/relax/dihedrals"};
    for (int atoms = 2; atoms <= 4; atoms++) {
        const char *group = GROUPS[atoms - 2], *unit = atoms == 2 ? "bohr" : "degree";
        mc_shape_table table;
        MC_TRY(mc_shape_tabulate(&trail->outlook, size_of(trail), atoms, scratch, &table, err));
        mc_hdf5_write(draft, mc_path_of("%s/atoms", group).text, H5T_NATIVE_INT,
                      (mc_hdf5_shape){2, {(hsize_t)table.count, (hsize_t)atoms}},
                      table.count ? table.atoms : NULL);
        write_matrix(draft, group, "mean", table.count, 0, table.means, unit);
        write_matrix(draft, group, "error", table.count, 0, table.errors, unit);
    }
    return MC_OK;
}

static void store_energy(const mc_trail *trail, const char *group, bool complete, mc_hdf5 *draft)
{
    mc_estimate_store(draft, group, &trail->outlook.energy, "hartree");
    mc_hdf5_set_text(draft, group, "method", method_of(&trail->points[trail->measured - 1]));
    mc_hdf5_set_integer(draft, group, "complete", complete);
}

/* The system, and the time step, are those of the last run. So is the energy, if that came after.
 */
static void copy_from_last_run(const mc_trail *trail, int later, mc_hdf5 *draft)
{
    const mc_path path = mc_part_results(trail->files, later >= 0 ? later : trail->measured - 1);
    mc_hdf5 file = mc_hdf5_open(path.text, MC_HDF5_READ);
    if (later < 0) store_energy(trail, "/energy", trail->outlook.has_converged, draft);
    if (!file.failure[0]) {
        mc_hdf5_remove(draft, "/system");
        mc_hdf5_copy(&file, draft, "/system");
        if (later >= 0) mc_hdf5_copy(&file, draft, "/energy");
        if (later < 0) mc_hdf5_copy_attribute(&file, draft, "/energy", "timestep");
    }
    mc_hdf5_close(&file, path.text, &(mc_error){0});
    mc_hdf5_set_text(draft, "/relax", "later_sections",
                     later >= 0 ? mc_file_name_of(path.text) : "");
}

static mc_status store_minimum(const mc_trail *trail, mc_arena *scratch, mc_hdf5 *draft,
                               mc_error *err)
{
    const int size = size_of(trail);
    mc_path symbols = {""};
    for (int a = 0; a < size / 3; a++)
        symbols = mc_path_of("%s%s%s", symbols.text, a ? " " : "",
                             mc_element_symbol(trail->goal.atoms->atoms[a].atomic_number));
    mc_hdf5_set_text(draft, "/relax", "symbols", symbols.text);
    write_matrix(draft, "/relax", "positions", size / 3, 3, trail->outlook.positions, "bohr");
    write_matrix(draft, "/relax", "covariance", size, size, trail->outlook.covariance, "bohr^2");
    store_energy(trail, "/relax/energy", trail->outlook.has_converged, draft);
    return store_shape(trail, scratch, draft, err);
}

mc_status mc_trail_store(const mc_trail *trail, int later, mc_output *output, mc_error *err)
{
    mc_hdf5 draft = mc_whole_results_edit(output, "/relax");
    const mc_fact facts[] = {
        mc_fact_integer("converged", trail->outlook.has_converged),
        mc_fact_real("target_bond_error", trail->goal.bond_error, "bohr"),
        mc_fact_real("target_angle_error", trail->goal.angle_error * 180 / MC_PI, "degree")};
    mc_results_store_facts(&draft, "/relax", facts, sizeof facts / sizeof *facts);
    for (int k = 0; k < trail->planned; k++) store_geometry(trail, k, &draft);
    mc_arena scratch = {0};
    if (trail->measured > 0) {
        if (store_minimum(trail, &scratch, &draft, err) != MC_OK)
            mc_hdf5_fail(&draft, "%s", err->text);
        copy_from_last_run(trail, later, &draft);
    }
    mc_arena_release(&scratch);
    return mc_whole_results_publish(output, &draft, err);
}
