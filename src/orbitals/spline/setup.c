/* Builds a spline from its plan: reads the bands a group at a time, checks them, fills the table.
 */
#include "base/log.h"
#include "orbitals/family.h"
#include "orbitals/independence.h"
#include "orbitals/spline/audit.h"
#include "orbitals/spline/band_overlap.h"
#include "orbitals/spline/choose.h"
#include "orbitals/spline/hybrid_choice.h"
#include "orbitals/spline/transform.h"
#include "orbitals/twists/source.h"

#include <omp.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const double DROPPED_NORM_WARNING = 1e-3, SPINOR_NORM_TOLERANCE = 1e-3;
static const double HYBRID_VARIANCE_WARNING = 10; /* times what the converged plain mesh adds */

typedef struct {
    const mc_spline_choices *plan;
    const mc_hybrid_choice *hybrid;
    mc_spline *spline;
    mc_band bands[MC_GROUP_COLUMNS];
    double complex phases[MC_GROUP_COLUMNS];
    mc_band rests[MC_GROUP_COLUMNS]; /* for each thread: what the spheres leave to the mesh */
    int threads;
    double complex *phase_scratch; /* for each thread */
    int sketch_length;
    double complex *sketches; /* [band][sketch_length] */
    double most_dropped;
    double spinor_norm; /* the farthest from 1 */
} table_builder;

static mc_status needs_complex(const mc_orbital_spec *spec, const mc_orbital_request *request,
                               mc_arena *scratch, bool *needed, mc_error *err)
{
    (void)request;
    mc_band_file file;
    mc_twist twist;
    const mc_status opened = mc_band_file_open(&file, spec->spline.file, spec->spline.espresso,
                                               spec->collection_origin, scratch, err);
    mc_band_file_close(&file);
    MC_TRY(opened);
    /* A wrong tilematrix spoils the twist too. The build reports the faults in a clearer order. */
    *needed = mc_twist_choose(spec, &file, scratch, &twist, err) == MC_OK && !twist.is_real;
    return MC_OK;
}

static mc_status list_kpoints(const mc_spline_choices *plan, mc_arena *arena, mc_spline *spline,
                              mc_error *err)
{
    if (!spline->bloch) return MC_OK;
    MC_TRY(MC_ALLOCATE(arena, spline->kpoints, plan->twist.count, err));
    MC_TRY(MC_ALLOCATE(arena, spline->band_kpoint, spline->bands, err));
    for (int b = 0; b < spline->bands; b++) {
        const int kpoint = plan->levels[b / plan->components].kpoint;
        int first = 0;
        while (plan->levels[first / plan->components].kpoint != kpoint) first++;
        spline->band_kpoint[b] = first < b ? spline->band_kpoint[first] : spline->kpoint_count++;
        memcpy(spline->kpoints[spline->band_kpoint[b]], plan->file.kpoints[kpoint],
               sizeof *spline->kpoints);
    }
    return MC_OK;
}

static double table_bytes(const mc_spline *spline)
{
    const size_t element = spline->single ? sizeof(float) : sizeof(double);
    return (double)mc_spline_rows(spline) * spline->stride * (double)element;
}

static mc_status allocate_table(const mc_orbital_spec *spec, const mc_table_memory *memory,
                                mc_arena *arena, mc_spline *spline, mc_error *err)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)page;
    if (table_bytes(spline) > installed)
        return mc_fail_at(err, spec->collection_origin,
                          "the spline table, on a mesh of %d x %d x %d, needs %.3g GB of memory "
                          "and this machine has %.3g GB; %s%s",
                          spline->mesh[0], spline->mesh[1], spline->mesh[2],
                          1e-9 * table_bytes(spline), 1e-9 * installed,
                          spec->spline.refine ? "give a low meshfactor and hybridrep=\"yes\""
                                              : "lower meshfactor",
                          spline->single ? "" : " or set precision=\"single\"");
    const size_t bytes = (size_t)table_bytes(spline);
    MC_TRY(memory ? memory->acquire(memory->context, bytes, &spline->table, err)
                  : mc_arena_allocate(arena, (void *)&spline->table, bytes, 1, err));
    /* The table is read at random, so huge pages save a TLB miss on nearly every row. */
    const size_t skipped = mc_round_up((uintptr_t)spline->table, page) - (uintptr_t)spline->table;
    if (bytes > skipped + page)
        madvise((char *)spline->table + skipped, (bytes - skipped) / page * page, MADV_HUGEPAGE);
    return MC_OK;
}

/* The builder's first three fields are set. */
static mc_status start_builder(table_builder *builder, mc_arena *scratch, mc_error *err)
{
    const mc_spline_choices *plan = builder->plan;
    builder->spinor_norm = 1;
    builder->threads = omp_get_max_threads();
    if (builder->threads > MC_GROUP_COLUMNS) builder->threads = MC_GROUP_COLUMNS;
    int most_in_kpoint = 0;
    for (int b = 0; b < plan->band_count; b++)
        if (plan->levels[b].band >= most_in_kpoint) most_in_kpoint = plan->levels[b].band + 1;
    builder->sketch_length = 2 * most_in_kpoint + 256;
    for (int slot = 0; slot < MC_GROUP_COLUMNS; slot++)
        MC_TRY(MC_ALLOCATE(scratch, builder->bands[slot].coefficients, plan->most_gvectors, err));
    for (int slot = 0; builder->hybrid->fit && slot < builder->threads; slot++)
        MC_TRY(MC_ALLOCATE(scratch, builder->rests[slot].coefficients, builder->hybrid->waves.count,
                           err));
    MC_TRY(MC_ALLOCATE(scratch, builder->phase_scratch,
                       (size_t)builder->threads * mc_band_scratch_size(plan), err));
    return MC_ALLOCATE(scratch, builder->sketches,
                       (size_t)plan->band_count * (size_t)builder->sketch_length, err);
}

static double complex *sketch_of(const table_builder *builder, int band)
{
    return builder->sketches + (size_t)band * (size_t)builder->sketch_length;
}

static mc_status load_bands(table_builder *builder, int first, int count, mc_error *err)
{
    const mc_spline_choices *plan = builder->plan;
    for (int slot = 0; slot < count; slot++) {
        MC_TRY(mc_band_read(plan, first + slot, &builder->bands[slot], err));
        builder->most_dropped =
            fmax(builder->most_dropped, mc_band_cut_to_mesh(plan, &builder->bands[slot]));
    }
#pragma omp parallel for num_threads(builder->threads)
    for (int slot = 0; slot < count; slot += plan->components) {
        const size_t own = (size_t)omp_get_thread_num() * mc_band_scratch_size(plan);
        if (plan->components == 1)
            builder->phases[slot] =
                mc_band_fix_phase(plan, &builder->bands[slot], builder->phase_scratch + own);
        for (int part = 0; part < plan->components; part++)
            mc_band_sketch(plan, &builder->bands[slot + part], builder->sketch_length,
                           sketch_of(builder, (first + slot) / plan->components));
    }
    for (int slot = 0; plan->components > 1 && slot < count; slot += 2) {
        const double norm = hypot(builder->bands[slot].norm, builder->bands[slot + 1].norm);
        if (fabs(norm - 1) > fabs(builder->spinor_norm - 1)) builder->spinor_norm = norm;
    }
    return MC_OK;
}

/* Gives the loaded bands' sharp parts to the spheres, and the rest to the transform. */
static void place_rests(table_builder *builder, int first, int count,
                        mc_spline_transform *transform)
{
#pragma omp parallel for ordered schedule(static, 1) num_threads(builder->threads)
    for (int slot = 0; slot < count; slot++) {
        mc_band *rest = &builder->rests[omp_get_thread_num()];
        mc_hybrid_split(builder->hybrid, first + slot, &builder->bands[slot], builder->phases[slot],
                        rest, &builder->spline->hybrid);
#pragma omp ordered
        mc_spline_transform_place(transform, rest, slot);
    }
}

static mc_status fill_table(table_builder *builder, mc_arena *scratch, mc_error *err)
{
    const mc_spline_choices *plan = builder->plan;
    const int per_group = plan->spline.bloch ? MC_GROUP_COLUMNS / 2 : MC_GROUP_COLUMNS;
    const bool hybrid = builder->hybrid->fit;
    mc_spline_transform *transform = NULL;
    MC_TRY(mc_spline_transform_start(hybrid ? &builder->hybrid->table : plan, scratch, &transform,
                                     err));
    mc_status status = MC_OK;
    const int bands = plan->band_count * plan->components;
    for (int first = 0; first < bands; first += per_group) {
        const int left = bands - first, count = left < per_group ? left : per_group;
        status = load_bands(builder, first, count, err);
        if (status != MC_OK) break;
        if (hybrid) place_rests(builder, first, count, transform);
        for (int slot = 0; slot < count && !hybrid; slot++)
            mc_spline_transform_place(transform, &builder->bands[slot], slot);
        mc_spline_transform_group(transform, first / per_group, builder->spline->table);
    }
    mc_spline_transform_finish(transform);
    return status;
}

/* Bands of different k-points are orthogonal in the supercell whatever the file holds. */
static mc_status check_independence(const table_builder *builder, mc_arena *scratch, mc_error *err)
{
    const mc_spline_choices *plan = builder->plan;
    const size_t length = (size_t)builder->sketch_length;
    double complex *gathered = NULL;
    int *bands = NULL;
    MC_TRY(MC_ALLOCATE(scratch, gathered, (size_t)plan->band_count * length, err));
    MC_TRY(MC_ALLOCATE(scratch, bands, plan->band_count, err));
    for (int i = 0; i < plan->twist.count; i++) {
        const int kpoint = plan->twist.kpoints[i];
        int count = 0, dependent = -1;
        for (int b = 0; b < plan->band_count; b++) {
            if (plan->levels[b].kpoint != kpoint) continue;
            memcpy(gathered + (size_t)count * length, sketch_of(builder, b),
                   length * sizeof *gathered);
            bands[count++] = plan->levels[b].band;
        }
        if (count > 0) MC_TRY(mc_find_dependent(gathered, count, (int)length, &dependent, err));
        if (dependent >= 0)
            return mc_band_file_refuse(
                &plan->file, err,
                "the orbital %s%s repeats another of its k-point, or is linearly dependent on them",
                plan->file.format
                    ->band_name(&plan->file,
                                (mc_band_index){kpoint, plan->spec->spin_dataset, bands[dependent]})
                    .text,
                builder->most_dropped > 0 ? ", cut down to the mesh," : "");
    }
    return MC_OK;
}

static void log_spheres(const mc_spline_choices *plan, const mc_hybrid_choice *choice,
                        const mc_spline *spline)
{
    const int *plain = plan->spline.mesh;
    mc_log("  hybrid, with %d spheres of %.3g bohr in %.1f MB, for a plain mesh of %d x %d x %d in "
           "%.1f MB",
           spline->hybrid.spheres, spline->hybrid.radius,
           1e-6 * sizeof(double) * (double)mc_spline_sphere_numbers(spline), plain[0], plain[1],
           plain[2], 1e-6 * table_bytes(&plan->spline));
    mc_log("  meshfactor %.3g adds %.1e Ha^2 an electron to the variance, against that mesh's %.1e",
           choice->table.mesh_factor, choice->variance, choice->plain_variance);
    if (choice->variance > HYBRID_VARIANCE_WARNING * choice->plain_variance)
        mc_warn(
            "orbital set \"%s\": the mesh is coarse even for hybrid orbitals; raise meshfactor, "
            "or set it to auto",
            plan->spec->name);
}

static void log_choices(const mc_spline_choices *plan, const mc_hybrid_choice *hybrid,
                        const mc_spline *spline, int orbitals)
{
    const double *twist = plan->twist.reduced;
    double lowest = INFINITY, highest = -INFINITY;
    for (int b = 0; b < plan->band_count; b++) {
        lowest = fmin(lowest, plan->levels[b].energy);
        highest = fmax(highest, plan->levels[b].energy);
    }
    if (plan->components > 1)
        mc_log("Orbitals \"%s\": %d spinors on splines from %s", plan->spec->name, plan->band_count,
               plan->file.reader.path);
    else
        mc_log("Orbitals \"%s\": %d %s splines from spin %d of %s", plan->spec->name, orbitals,
               plan->is_complex ? "complex" : "real", plan->spec->spin_dataset,
               plan->file.reader.path);
    mc_log("  twist %.6g %.6g %.6g (twistnum %d), k-points: %d, eigenvalues %.6f to %.6f", twist[0],
           twist[1], twist[2], plan->twist.index, plan->twist.count, lowest, highest);
    mc_log("  mesh %d x %d x %d in %s precision, %.1f MB", spline->mesh[0], spline->mesh[1],
           spline->mesh[2], spline->single ? "single" : "double", 1e-6 * table_bytes(spline));
    if (hybrid->fit)
        log_spheres(plan, hybrid, spline);
    else if (plan->pools)
        mc_log("  meshfactor %.3g gives the plane waves' kinetic energy within %.1e Ha an electron",
               plan->mesh_factor, plan->kinetic_error);
    if (!hybrid->fit && plan->spec->spline.hybrid == MC_HYBRID_ALWAYS)
        mc_warn("orbital set \"%s\": %s, so hybridrep runs on a converged plain mesh",
                plan->spec->name,
                plan->components > 1 ? "spinors have no hybrid form"
                                     : "the atoms leave no room for spheres");
}

static mc_status build_planned(const mc_spline_choices *plan, const mc_orbital_request *request,
                               mc_arena *arena, mc_arena *scratch, mc_orbitals *orbitals,
                               mc_error *err)
{
    mc_spline *spline = &orbitals->spline;
    if (plan->file.espresso && plan->spec->spline.check_norms)
        MC_TRY(mc_bands_check_orthogonal(plan, scratch, err));
    mc_hybrid_choice hybrid;
    MC_TRY(mc_hybrid_choose(plan, scratch, &hybrid, err));
    *spline = hybrid.fit ? hybrid.table.spline : plan->spline;
    if (hybrid.fit) MC_TRY(mc_sphere_fit_tabulate(hybrid.fit, arena, &spline->hybrid, err));
    MC_TRY(list_kpoints(plan, arena, spline, err));
    MC_TRY(allocate_table(plan->spec, request->table_memory, arena, spline, err));
    if (plan->spec->spline.sort == MC_SORT_BY_ENERGY)
        MC_TRY(mc_levels_check_lowest(plan->spec, request, plan->levels, plan->level_count, err));
    log_choices(plan, &hybrid, spline, orbitals->count);
    mc_levels_inspect(plan->spec, request, plan->levels, plan->level_count);
    table_builder builder = {.plan = plan, .hybrid = &hybrid, .spline = spline};
    MC_TRY(start_builder(&builder, scratch, err));
    MC_TRY(fill_table(&builder, scratch, err));
    MC_TRY(check_independence(&builder, scratch, err));
    if (plan->spec->spline.check_norms && fabs(builder.spinor_norm - 1) > SPINOR_NORM_TOLERANCE)
        return mc_fail_at(
            err, plan->spec->origin,
            "orbital set \"%s\": a spinor has norm %.6g; expected 1, as from a noncollinear "
            "calculation with norm-conserving pseudopotentials",
            plan->spec->name, builder.spinor_norm);
    if (builder.most_dropped > DROPPED_NORM_WARNING)
        mc_warn("orbital set \"%s\": the mesh leaves out up to %.2g%% of an orbital's weight; "
                "raise meshfactor",
                plan->spec->name, 100 * builder.most_dropped);
    return MC_OK;
}

static mc_status build(const mc_orbital_spec *spec, const mc_orbital_request *request,
                       mc_arena *arena, mc_arena *scratch, mc_orbitals *orbitals, mc_error *err)
{
    mc_spline_choices plan;
    mc_status status = mc_spline_choices_make(spec, request, scratch, &plan, err);
    if (status == MC_OK) status = build_planned(&plan, request, arena, scratch, orbitals, err);
    mc_band_file_close(&plan.file);
    return status;
}

static double turns(const mc_orbitals *orbitals, const double shift[3])
{
    const mc_spline *spline = &orbitals->spline;
    double sum = 0;
    for (int a = 0; a < 3; a++)
        sum += mc_times_column(shift, spline->to_reduced, a) *
               (spline->bloch ? spline->kpoints[0][a] : 0.5 * spline->antiperiodic[a]);
    return sum;
}

static void list_arrays(mc_orbitals *orbitals, mc_orbital_arrays *arrays)
{
    mc_spline *spline = &orbitals->spline;
    MC_LIST_ARRAY(arrays, spline->kpoints, spline->kpoint_count);
    MC_LIST_ARRAY(arrays, spline->band_kpoint, spline->bands);
    mc_hybrid *hybrid = &spline->hybrid;
    const size_t spheres = (size_t)hybrid->spheres;
    MC_LIST_ARRAY(arrays, hybrid->centres, spheres);
    MC_LIST_ARRAY(arrays, hybrid->harmonics, spheres * MC_SPHERE_HARMONICS);
    MC_LIST_ARRAY(arrays, hybrid->cubics, spheres * MC_SPHERE_CUBICS);
    MC_LIST_ARRAY(arrays, hybrid->coefficients, spheres * MC_HYBRID_FUNCTIONS * spline->stride);
    MC_LIST_ARRAY(arrays, hybrid->mean_squares, spline->stride);
}

static const char *bars_spinors(const mc_orbital_spec *spec, const mc_system *system)
{
    (void)spec, (void)system;
    return NULL;
}

static mc_status count_available(const mc_orbital_spec *spec, const mc_orbital_request *request,
                                 mc_arena *scratch, int *count, mc_error *err)
{
    (void)request;
    mc_band_file file;
    mc_twist twist;
    mc_level *levels = NULL;
    int bands = 0;
    mc_status status = mc_band_file_open(&file, spec->spline.file, spec->spline.espresso,
                                         spec->collection_origin, scratch, err);
    if (status == MC_OK) status = mc_twist_choose(spec, &file, scratch, &twist, err);
    if (status == MC_OK)
        status = mc_spline_list_levels(spec, &file, &twist, scratch, &levels, &bands, err);
    mc_band_file_close(&file);
    *count = 0;
    for (int b = 0; b < bands; b++) *count += levels[b].capacity;
    return status;
}

const mc_family mc_spline_family = {.name = "spline orbitals",
                                    .needs_complex = needs_complex,
                                    .build = build,
                                    .audit = mc_spline_audit,
                                    .turns = turns,
                                    .list_arrays = list_arrays,
                                    .bars_spinors = bars_spinors,
                                    .count_available = count_available,
                                    .twists = &mc_spline_twists};
