#include "orbitals/spline/choose.h"

#include "orbitals/spline/band_file_match.h"
#include "orbitals/spline/error.h"

#include <stdlib.h>

enum { LARGEST_MESH = 4096, MOST_LEVELS = 10000000, COLUMN_PADDING = 16 };

static const double REFINED_ERROR = 1e-4, REFINEMENT = 1.05; /* hartree an electron; a step */
static const double TIED_WITHIN = 1e-6;                      /* in the file's units */

static int compare_as_file(const mc_level *a, const mc_level *b)
{
    return a->kpoint != b->kpoint ? a->kpoint - b->kpoint : a->band - b->band;
}

static int compare_bands(const mc_level *a, const mc_level *b, mc_band_sort sort, double tied)
{
    if (sort == MC_SORT_BY_BAND && a->band != b->band) return a->band - b->band;
    if (fabs(a->energy - b->energy) <= tied) return compare_as_file(a, b);
    return a->energy < b->energy ? -1 : 1;
}

static int compare_strictly(const void *left, const void *right, void *sort)
{
    return compare_bands(left, right, *(const mc_band_sort *)sort, 0);
}

/* Being tied is not transitive, which qsort does not allow; an insertion pass settles the ties. */
static void sort_bands(mc_level *levels, int count, mc_band_sort sort)
{
    if (sort == MC_SORT_AS_FILE) return;
    qsort_r(levels, (size_t)count, sizeof *levels, compare_strictly, &sort);
    for (int i = 1; i < count; i++) {
        const mc_level moving = levels[i];
        int j = i;
        for (; j > 0 && compare_bands(&moving, &levels[j - 1], sort, TIED_WITHIN) < 0; j--)
            levels[j] = levels[j - 1];
        levels[j] = moving;
    }
}

/* The orbitals that a band of the twist's i-th k-point gives. In a real wave function the later of
 * k and -k stands for both. */
static int orbitals_per_band(const mc_spline_choices *plan, int i)
{
    const int *kpoints = plan->twist.kpoints;
    for (int j = 0; j < plan->twist.count && !plan->is_complex; j++)
        if (j != i &&
            mc_kpoints_cancel(plan->file.kpoints[kpoints[i]], 1, plan->file.kpoints[kpoints[j]]))
            return j > i ? 0 : 2;
    return 1;
}

static mc_status list_bands(mc_spline_choices *plan, mc_arena *scratch, mc_error *err)
{
    const mc_band_file *file = &plan->file;
    const int spin = plan->spec->spin_dataset;
    if (spin < 0 || spin >= file->spin_count)
        return mc_fail_at(err, plan->spec->origin, "spindataset is %d; expected %s, as %s has %s",
                          spin, file->spin_count == 1 ? "0" : "0 or 1", file->reader.path,
                          file->spin_count == 1 ? "one spin" : "two spins");
    if (plan->components == 1 && file->has_spinors)
        return mc_band_file_refuse(file, err,
                                   "it holds spinors; expected spinor=\"yes\" on the electrons");
    if (plan->components > 1 && !file->has_spinors &&
        (file->spin_count == 1 || plan->spec->spline.espresso))
        return mc_band_file_refuse(
            file, err,
            "the electrons have spinor=\"yes\", but the file has no spinors; "
            "expected an ES-HDF file of a noncollinear calculation");
    if ((double)plan->twist.count * file->band_count > MOST_LEVELS)
        return mc_band_file_refuse(file, err, "the twist has more than %d bands", MOST_LEVELS);
    double *energies = NULL;
    MC_TRY(MC_ALLOCATE(scratch, energies, file->band_count, err));
    MC_TRY(MC_ALLOCATE(scratch, plan->levels, plan->twist.count * file->band_count, err));
    for (int i = 0; i < plan->twist.count; i++) {
        const int kpoint = plan->twist.kpoints[i], capacity = orbitals_per_band(plan, i);
        if (capacity == 0) continue;
        MC_TRY(file->format->read_eigenvalues(file, kpoint, spin, energies, err));
        for (int band = 0; band < file->band_count; band++)
            if (energies[band] > MC_ABSENT_BAND)
                plan->levels[plan->level_count++] = (mc_level){.energy = energies[band],
                                                               .k = file->kpoints[kpoint],
                                                               .kpoint = kpoint,
                                                               .band = band,
                                                               .capacity = capacity};
    }
    sort_bands(plan->levels, plan->level_count, plan->spec->spline.sort);
    return MC_OK;
}

mc_status mc_spline_list_levels(const mc_orbital_spec *spec, const mc_band_file *file,
                                const mc_twist *twist, mc_arena *arena, mc_level **levels,
                                int *count, mc_error *err)
{
    mc_spline_choices plan = {.spec = spec,
                              .is_complex = !twist->is_real,
                              .components = 1,
                              .file = *file,
                              .twist = *twist};
    MC_TRY(list_bands(&plan, arena, err));
    for (int i = 1; i < plan.level_count; i++)
        plan.levels[i].position = plan.levels[i - 1].position + plan.levels[i - 1].capacity;
    *levels = plan.levels;
    *count = plan.level_count;
    return MC_OK;
}

/* A real wave function of one k-point, at a centre or face of the zone, needs no Bloch phases. */
static void lay_out_columns(mc_spline_choices *plan, int orbitals, int spare)
{
    mc_spline *spline = &plan->spline;
    const double *k = plan->file.kpoints[plan->twist.kpoints[0]];
    spline->bloch = plan->is_complex || plan->twist.count > 1 ||
                    fmax(fabs(k[0]), fmax(fabs(k[1]), fabs(k[2]))) > 0.75;
    for (int left = orbitals; left > 0; plan->band_count++) {
        const int filled = plan->levels[plan->band_count].filled;
        spline->paired_bands += plan->is_complex ? plan->components : filled == 2;
        left -= filled;
    }
    for (int left = spare; left > 0 && plan->band_count < plan->level_count;) {
        mc_level *level = &plan->levels[plan->band_count++];
        spline->paired_bands += plan->is_complex;
        left -= level->filled = level->capacity;
    }
    spline->bands = spline->bloch ? plan->band_count * plan->components : 0;
    for (int a = 0; a < 3; a++) spline->antiperiodic[a] = !spline->bloch && fabs(k[a]) > 0.25;
    const size_t columns = spline->bloch ? 2 * (size_t)spline->bands : (size_t)plan->band_count;
    spline->stride = (int)mc_round_up(columns, COLUMN_PADDING);
}

static void extend_reach(const mc_gvectors *gvectors, int reach[3])
{
    for (int i = 0; i < gvectors->count; i++)
        for (int a = 0; a < 3; a++)
            if (abs(gvectors->indices[i][a]) > reach[a]) reach[a] = abs(gvectors->indices[i][a]);
}

static bool has_only_small_factors(int n)
{
    for (int factor = 2; factor <= 5; factor++)
        while (n % factor == 0) n /= factor;
    return n == 1;
}

/* Energies depend on the mesh, so this is QMCPACK's rule. */
mc_status mc_spline_choose_mesh(mc_spline_choices *plan, double factor, mc_error *err)
{
    plan->mesh_factor = factor;
    for (int a = 0; a < 3; a++) {
        const double least = ceil(4 * factor * plan->first_reach[a]);
        if (!(least <= LARGEST_MESH))
            return mc_fail_at(err, plan->spec->collection_origin,
                              "meshfactor %g makes a mesh of %g points along an axis; the limit is "
                              "%d",
                              factor, least, LARGEST_MESH);
        int n = (int)fmax(least, 2);
        while (n <= 128 ? n % 2 != 0 : !has_only_small_factors(n)) n++;
        plan->spline.mesh[a] = plan->spec->spline.mesh[a] ? plan->spec->spline.mesh[a] : n;
    }
    return MC_OK;
}

/* One more on each side of an antiperiodic axis holds the waves of the complex conjugate. */
static void choose_box(mc_spline_choices *plan)
{
    for (int a = 0; a < 3; a++) {
        const int n = plan->spline.mesh[a], half = plan->reach[a] + plan->spline.antiperiodic[a];
        const bool fits = half <= (n - 1) / 2;
        plan->box.low[a] = fits ? -half : (n - 1) / 2 - n + 1;
        plan->box.size[a] = fits ? 2 * half + 1 : n;
    }
}

static mc_status refine_mesh(mc_spline_choices *plan, mc_arena *scratch, mc_error *err)
{
    MC_TRY(mc_spline_pool_bands(plan, scratch, &plan->pools, err));
    for (;;) {
        MC_TRY(mc_spline_kinetic_error(plan, plan->pools, &plan->kinetic_error, err));
        if (plan->kinetic_error <= REFINED_ERROR / (plan->spec->spline.finer ? 10 : 1))
            return MC_OK;
        if (plan->mesh_factor * REFINEMENT > LARGEST_MESH)
            return mc_band_file_refuse(&plan->file, err, "no mesh holds these orbitals");
        MC_TRY(mc_spline_choose_mesh(plan, plan->mesh_factor * REFINEMENT, err));
        choose_box(plan);
    }
}

static mc_status choose_waves(mc_spline_choices *plan, mc_arena *scratch, mc_error *err)
{
    MC_TRY(MC_ALLOCATE(scratch, plan->gvectors, plan->file.kpoint_count, err));
    mc_gvectors *lists = plan->gvectors;
    MC_TRY(plan->file.format->read_gvectors(&plan->file, 0, scratch, &lists[0], err));
    extend_reach(&lists[0], plan->first_reach);
    extend_reach(&lists[0], plan->reach);
    MC_TRY(mc_spline_choose_mesh(plan, plan->spec->spline.mesh_factor, err));
    plan->most_gvectors = lists[0].count;
    for (int b = 0; b < plan->band_count; b++) {
        const int kpoint = plan->levels[b].kpoint;
        if (lists[kpoint].indices) continue;
        lists[kpoint] = lists[0];
        MC_TRY(plan->file.format->read_gvectors(&plan->file, kpoint, scratch, &lists[kpoint], err));
        extend_reach(&lists[kpoint], plan->reach);
        if (lists[kpoint].count > plan->most_gvectors) plan->most_gvectors = lists[kpoint].count;
    }
    choose_box(plan);
    /* Hybrid orbitals take their phases from the converged mesh, and are measured against it. */
    const bool refines = plan->spec->spline.refine || plan->spec->spline.hybrid == MC_HYBRID_ALWAYS;
    return refines ? refine_mesh(plan, scratch, err) : MC_OK;
}

mc_status mc_spline_choices_make(const mc_orbital_spec *spec, const mc_orbital_request *request,
                                 mc_arena *scratch, mc_spline_choices *plan, mc_error *err)
{
    *plan = (mc_spline_choices){.spec = spec,
                                .is_complex = request->is_complex,
                                .components = request->system->spinors ? 2 : 1};
    MC_TRY(mc_band_file_open(&plan->file, spec->spline.file, spec->spline.espresso,
                             spec->collection_origin, scratch, err));
    MC_TRY(mc_band_file_match(spec, &plan->file, request->system, scratch, plan->spline.to_reduced,
                              &plan->ion_offset, err));
    MC_TRY(mc_twist_choose(spec, &plan->file, scratch, &plan->twist, err));
    MC_TRY(list_bands(plan, scratch, err));
    MC_TRY(mc_levels_occupy(spec, request, spec->size, plan->levels, plan->level_count, err));
    plan->spline.single = spec->spline.any_precision ? request->single_tables : spec->spline.single;
    lay_out_columns(plan, mc_orbital_request_count(request), request->spare);
    return choose_waves(plan, scratch, err);
}
