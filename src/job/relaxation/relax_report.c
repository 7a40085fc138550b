#include "job/relaxation/relax_report.h"

#include "base/constants.h"
#include "base/lapack.h"
#include "base/log.h"
#include "formats/xyz_write.h"
#include "job/sets/xyz_files.h"
#include "output/summary/estimate_record.h"
#include "relax/shape.h"
#include "system/elements.h"

#include <math.h>

static const char *method_of(bool diffusion)
{
    return diffusion ? "DMC" : "VMC";
}

void mc_relax_log_plan(const mc_relax_goal *goal, const char *formula)
{
    mc_log("Relaxing %s with %s forces, to errors of %.2g angstrom in bonds and %.2g degrees in "
           "angles",
           formula, method_of(goal->diffusion), goal->bond_error * MC_ANGSTROM_PER_BOHR,
           goal->angle_error * 180 / MC_PI);
}

void mc_relax_log_geometry(const mc_trail *trail, double seconds)
{
    const int k = trail->measured - 1, size = 3 * trail->goal.atoms->count;
    const mc_relax_point *point = &trail->points[k];
    const mc_estimate forces = {.mean = cblas_dnrm2(size, point->forces, 1) / sqrt(size),
                                .error = cblas_dnrm2(size, trail->force_errors[k], 1) / sqrt(size)};
    mc_announce("g%03d %-8s %s: E = %s Ha, rms force %s Ha/bohr, step %.3f; %.1f s", k,
                MC_PHASE_NAMES[point->phase], method_of(point->diffusion),
                mc_estimate_text_of(&point->energy, 0).text, mc_estimate_text_of(&forces, 0).text,
                trail->outlook.step, seconds);
}

static void log_table(const mc_atom_list *list, const mc_shape_table *table, int atoms)
{
    static const char *const KINDS[] = {"Bond", "Angle", "Dihedral"};
    const double unit = atoms == 2 ? MC_ANGSTROM_PER_BOHR : 1;
    for (int k = 0; k < table->count; k++) {
        mc_path name =
            mc_path_of("%s ", atoms == 2 && table->is_weak[k] ? "Contact" : KINDS[atoms - 2]);
        for (int j = 0; j < atoms; j++) {
            const int a = table->atoms[k * atoms + j];
            name = mc_path_of("%s%s%s%d", name.text, j ? "-" : "",
                              mc_element_symbol(list->atoms[a].atomic_number), a + 1);
        }
        const mc_estimate value = {.mean = table->means[k] * unit,
                                   .error = table->errors[k] * unit};
        mc_log("  %-26s %s %s", name.text, mc_estimate_text_of(&value, 10).text,
               atoms == 2 ? "angstrom" : "degrees");
    }
}

mc_status mc_relax_log_minimum(const mc_trail *trail, mc_error *err)
{
    const mc_relax_outlook *minimum = &trail->outlook;
    const char *method = method_of(trail->points[trail->measured - 1].diffusion);
    mc_log("\n%s (%s, from %d geometr%s), in %s:",
           minimum->has_converged ? "Relaxed geometry" : "Unconverged geometry", method,
           trail->measured, trail->measured > 1 ? "ies" : "y",
           mc_xyz_file(trail->files, MC_RELAXED_XYZ).text);
    mc_arena scratch = {0};
    mc_status status = MC_OK;
    for (int atoms = 2; atoms <= 4 && status == MC_OK; atoms++) {
        mc_shape_table table;
        status =
            mc_shape_tabulate(minimum, 3 * trail->goal.atoms->count, atoms, &scratch, &table, err);
        if (status == MC_OK) log_table(trail->goal.atoms, &table, atoms);
    }
    mc_arena_release(&scratch);
    if (minimum->has_converged)
        mc_log("Energy at the minimum: %s Ha (%s)", mc_estimate_text_of(&minimum->energy, 0).text,
               method);
    return status;
}

static mc_xyz_frame frame_of(const mc_trail *trail, const double *positions,
                             const mc_estimate *energy, bool diffusion)
{
    return (mc_xyz_frame){.atoms = trail->goal.atoms,
                          .positions = positions,
                          .method = diffusion ? "dmc" : "vmc",
                          .energy = energy->mean,
                          .energy_error = energy->error};
}

static void print_trail(FILE *file, const void *context)
{
    const mc_trail *trail = context;
    for (int k = 0; k < trail->measured; k++) {
        const mc_relax_point *point = &trail->points[k];
        const mc_path name = mc_path_of("g%03d %s", k, MC_PHASE_NAMES[point->phase]);
        mc_xyz_frame frame = frame_of(trail, point->positions, &point->energy, point->diffusion);
        frame.name = name.text;
        frame.forces = point->forces;
        frame.force_errors = trail->force_errors[k];
        mc_xyz_print(file, &frame);
    }
}

static void print_minimum(FILE *file, const void *context)
{
    const mc_trail *trail = context;
    const mc_relax_outlook *minimum = &trail->outlook;
    mc_xyz_frame frame = frame_of(trail, minimum->positions, &minimum->energy,
                                  trail->points[trail->measured - 1].diffusion);
    frame.name = minimum->has_converged ? "relaxed" : "unconverged";
    if (!minimum->has_converged) frame.energy = frame.energy_error = NAN;
    mc_xyz_print(file, &frame);
}

mc_status mc_relax_write_geometries(const mc_trail *trail, mc_error *err)
{
    if (trail->measured == 0) return MC_OK;
    MC_TRY(mc_xyz_file_write(trail->files, MC_RESULTS_XYZ, print_trail, trail, err));
    return mc_xyz_file_write(trail->files, MC_RELAXED_XYZ, print_minimum, trail, err);
}
