/* Folds a source's basis and coefficients into the one form of lcao.h. */
#include "base/constants.h"
#include "base/log.h"
#include "orbitals/family.h"
#include "orbitals/independence.h"
#include "orbitals/lcao/audit.h"
#include "orbitals/lcao/cusp_setup.h"
#include "orbitals/lcao/lattice_sum_setup.h"
#include "orbitals/twists/source.h"

#include <complex.h>
#include <string.h>

/* Of an orbital's largest coefficient: what rounding leaves of one that is zero by symmetry. */
static const double NO_WEIGHT = 1e-12;
static const double POSITION_TOLERANCE = 1e-3; /* bohr */

/* Where a species' shells go on each of its centres. */
typedef struct {
    bool *used;          /* [basis shell] */
    int *first_function; /* [basis shell], counted from the centre's */
    int shell_count, function_count;
    mc_shell *shells; /* those that are used, by ascending l */
} species_layout;

typedef struct {
    const mc_system *system;
    mc_lcao_source source;
    int count;               /* orbitals, or their parts */
    species_layout *layouts; /* [species] */
    int *shell_of_function;  /* [source function]: its shell in its species' basis */
    int *species_of_function;
} folding;

static const double *orbital_row(const folding *f, int orbital)
{
    const int parts = f->source.parts;
    const size_t row = (size_t)f->source.levels[orbital / parts].band * parts + orbital % parts;
    return f->source.rows + row * (size_t)f->source.function_count;
}

static mc_status label_functions(folding *f, mc_arena *scratch, mc_error *err)
{
    MC_TRY(MC_ALLOCATE(scratch, f->shell_of_function, f->source.function_count, err));
    MC_TRY(MC_ALLOCATE(scratch, f->species_of_function, f->source.function_count, err));
    for (int ion = 0; ion < f->system->ion_count; ion++) {
        const int species = f->system->ion_species[ion];
        const mc_atomic_basis *basis = &f->source.bases[species];
        for (int i = 0, mu = f->source.first_function[ion]; i < basis->spec->shell_count; i++) {
            mc_angular_functions functions;
            mc_angular_expand(basis->spec, &basis->spec->shells[i], &functions);
            for (int k = 0; k < functions.count; k++, mu++) {
                f->shell_of_function[mu] = basis->shell_of_spec[i];
                f->species_of_function[mu] = species;
            }
        }
    }
    return MC_OK;
}

/* Gives an orbital's coefficients of the normalised functions, and marks the shells it uses.
 * A spinor's are those of one component and then the other. */
static mc_status weigh_orbital(const folding *f, int orbital, double complex *weights,
                               mc_error *err)
{
    const int parts = f->source.parts, functions = f->source.function_count;
    const int *shell = f->shell_of_function, *species = f->species_of_function;
    double largest = 0;
    for (int part = 0; part < parts; part++) {
        const double *row = orbital_row(f, orbital * parts + part);
        for (int mu = 0; mu < functions; mu++) {
            const double weight = row[mu] * f->source.bases[species[mu]].norms[shell[mu]];
            largest = fmax(largest, isnan(weight) ? INFINITY : fabs(weight));
            weights[part / 2 * functions + mu] += part % 2 ? I * weight : weight;
        }
    }
    if (largest == 0 || isinf(largest))
        return mc_fail_at(err, f->source.origin, "the coefficients of orbital %d are %s",
                          f->source.levels[orbital].band + 1,
                          largest == 0 ? "all zero" : "not finite");
    for (int k = 0; k < (parts + 1) / 2 * functions; k++)
        if (cabs(weights[k]) > NO_WEIGHT * largest)
            f->layouts[species[k % functions]].used[shell[k % functions]] = true;
    return MC_OK;
}

static mc_status weigh_orbitals(folding *f, mc_arena *scratch, mc_error *err)
{
    MC_TRY(MC_ALLOCATE(scratch, f->layouts, f->system->species_count, err));
    for (int s = 0; s < f->system->species_count; s++)
        MC_TRY(MC_ALLOCATE(scratch, f->layouts[s].used, f->source.bases[s].shell_count, err));
    const int count = f->count / f->source.parts;
    const int functions = (f->source.parts + 1) / 2 * f->source.function_count;
    if (count > functions)
        return mc_fail_at(err, f->source.origin,
                          "%d orbitals of %d basis functions are linearly dependent", count,
                          functions);
    double complex *weights = NULL;
    MC_TRY(MC_ALLOCATE(scratch, weights, (size_t)count * (size_t)functions, err));
    for (int j = 0; j < count; j++)
        MC_TRY(weigh_orbital(f, j, weights + (size_t)j * (size_t)functions, err));
    int dependent = -1;
    MC_TRY(mc_find_dependent(weights, count, functions, &dependent, err));
    if (dependent < 0) return MC_OK;
    return mc_fail_at(err, f->source.origin,
                      "orbital %d repeats an earlier one, or is linearly dependent on them",
                      f->source.levels[dependent].band + 1);
}

/* Appends the species' primitives to the set's. A centre always keeps at least one shell. */
static mc_status lay_out_species(const mc_atomic_basis *basis, mc_arena *scratch,
                                 species_layout *layout, mc_lcao *lcao, mc_error *err)
{
    MC_TRY(MC_ALLOCATE(scratch, layout->shells, basis->shell_count, err));
    MC_TRY(MC_ALLOCATE(scratch, layout->first_function, basis->shell_count, err));
    if (!memchr(layout->used, true, (size_t)basis->shell_count)) layout->used[0] = true;
    for (int l = 0; l <= MC_MAX_L; l++)
        for (int i = 0; i < basis->shell_count; i++) {
            if (basis->shells[i].l != l || !layout->used[i]) continue;
            mc_shell *shell = &layout->shells[layout->shell_count++];
            *shell = mc_atomic_basis_copy_shell(basis, i, lcao->primitives, &lcao->primitive_count);
            shell->first_function = layout->first_function[i] = layout->function_count;
            layout->function_count += mc_shell_size(l);
        }
    return MC_OK;
}

static void add_centre(const folding *f, int ion, mc_lcao *lcao)
{
    const int species = f->system->ion_species[ion];
    const species_layout *layout = &f->layouts[species];
    mc_centre *centre = &lcao->centres[lcao->centre_count++];
    *centre = (mc_centre){
        .species = species, .first_shell = lcao->shell_count, .shell_count = layout->shell_count};
    memcpy(centre->position, f->source.centres[ion], sizeof centre->position);
    for (int i = 0; i < layout->shell_count; i++) {
        mc_shell *shell = &lcao->shells[lcao->shell_count++];
        *shell = layout->shells[i];
        shell->centre = ion;
        shell->first_function += lcao->function_count;
        centre->cutoff = fmax(centre->cutoff, shell->cutoff);
    }
    lcao->function_count += layout->function_count;
}

/* Centres are the ions, in their stored order. */
static mc_status lay_out_basis(const folding *f, mc_arena *arena, mc_arena *scratch, mc_lcao *lcao,
                               mc_error *err)
{
    const mc_system *system = f->system;
    size_t primitives = 0, shells = 0;
    for (int s = 0; s < system->species_count; s++)
        primitives += (size_t)f->source.bases[s].primitive_count;
    MC_TRY(MC_ALLOCATE(arena, lcao->primitives, primitives, err));
    for (int s = 0; s < system->species_count; s++) {
        MC_TRY(lay_out_species(&f->source.bases[s], scratch, &f->layouts[s], lcao, err));
        shells += (size_t)system->species[s].count * (size_t)f->layouts[s].shell_count;
    }
    MC_TRY(MC_ALLOCATE(arena, lcao->centres, system->ion_count, err));
    MC_TRY(MC_ALLOCATE(arena, lcao->shells, shells, err));
    for (int ion = 0; ion < system->ion_count; ion++) add_centre(f, ion, lcao);
    return MC_OK;
}

/* Adds the source's functions from `first` on to one shell's rows of C. */
static void fold_shell(const folding *f, const mc_angular_functions *functions, int first, int l,
                       double *rows)
{
    for (int j = 0; j < f->count; j++) {
        const double *given = orbital_row(f, j) + first;
        for (int k = 0; k < functions->count; k++)
            for (int monomial = 0; monomial < mc_shell_size(l); monomial++)
                rows[monomial * f->count + j] += given[k] * functions->weights[k][monomial];
    }
}

static void fold_centre(const folding *f, int ion, const mc_lcao *lcao, double *coefficients)
{
    const mc_centre *centre = &lcao->centres[ion];
    const mc_atomic_basis *basis = &f->source.bases[centre->species];
    const species_layout *layout = &f->layouts[centre->species];
    for (int i = 0, first = f->source.first_function[ion]; i < basis->spec->shell_count; i++) {
        mc_angular_functions functions;
        mc_angular_expand(basis->spec, &basis->spec->shells[i], &functions);
        const int shell = basis->shell_of_spec[i];
        const int row =
            lcao->shells[centre->first_shell].first_function + layout->first_function[shell];
        if (layout->used[shell])
            fold_shell(f, &functions, first, basis->shells[shell].l,
                       coefficients + (size_t)row * (size_t)f->count);
        first += functions.count;
    }
}

static mc_status fold_response(folding f, const mc_lcao_spec *spec, mc_arena *arena, mc_lcao *lcao,
                               mc_error *err)
{
    f.count = lcao->responding = spec->response_rows;
    const size_t size = (size_t)lcao->function_count * (size_t)f.count;
    MC_TRY(MC_ALLOCATE(arena, lcao->response, 3 * size * lcao->centre_count, err));
    for (int k = 0; k < 3 * lcao->centre_count; k++) {
        const size_t stored = 3 * (size_t)f.system->ion_in_input_order[k / 3] + k % 3;
        f.source.rows = spec->response + (size_t)k * spec->response_rows * f.source.function_count;
        for (int ion = 0; ion < lcao->centre_count; ion++)
            fold_centre(&f, ion, lcao, lcao->response + stored * size);
    }
    return MC_OK;
}

static mc_status add_images(const folding *f, mc_origin at, mc_arena *arena, mc_lcao *lcao,
                            mc_error *err)
{
    const mc_cell *cell = &f->system->cell;
    const double *twist = f->source.twist.reduced;
    double k[3];
    for (int a = 0; a < 3; a++) k[a] = 2 * MC_PI * mc_dot(cell->inverse[a], twist);
    MC_TRY(mc_lattice_sum_build(cell, k, at, arena, lcao, err));
    double cutoff = 0;
    for (int c = 0; c < lcao->centre_count; c++) cutoff = fmax(cutoff, lcao->centres[c].cutoff);
    mc_log("  twist %.6g %.6g %.6g; %s, numbered by %s", twist[0], twist[1], twist[2],
           lcao->is_complex ? "complex" : "real", f->source.unsorted ? "k-point" : "energy");
    mc_log("  the widest shell reaches %.3g bohr, so a point feels about %.0f of its images",
           cutoff, 4 * MC_PI / 3 * pow(cutoff, 3) / cell->volume);
    return MC_OK;
}

static void report(const mc_orbital_spec *spec, const mc_orbital_request *request, const folding *f)
{
    const char *file = spec->lcao.file;
    mc_log("Orbitals \"%s\": %d%s from %d basis functions%s%s", spec->name,
           f->count / f->source.parts, f->system->spinors ? " spinors" : "",
           f->source.function_count, file ? " in " : "", file ? file : "");
    for (int s = 0; s < f->system->species_count; s++) {
        const mc_atomic_basis *basis = &f->source.bases[s];
        mc_log("  %s: %d of %d %s shells are used", f->system->species[s].name,
               f->layouts[s].shell_count, basis->shell_count,
               mc_basis_is_cartesian(basis->spec) ? "Cartesian" : "spherical");
    }
    mc_levels_inspect(spec, request, f->source.levels, f->source.level_count);
    if (f->source.ion_offset > POSITION_TOLERANCE)
        mc_warn("the input's ions are up to %.3g bohr from the atoms of %s; its orbitals suit only "
                "the same geometry, in the same order",
                f->source.ion_offset, file);
}

static mc_status needs_complex(const mc_orbital_spec *spec, const mc_orbital_request *request,
                               mc_arena *scratch, bool *needed, mc_error *err)
{
    if (!request->system->cell.periodic) return MC_OK;
    mc_orbital_request real = *request;
    real.is_complex = false;
    mc_lcao_source source;
    MC_TRY(mc_lcao_source_read(spec, &real, scratch, &source, err));
    *needed = source.parts == 2;
    return MC_OK;
}

static mc_status build(const mc_orbital_spec *spec, const mc_orbital_request *request,
                       mc_arena *arena, mc_arena *scratch, mc_orbitals *orbitals, mc_error *err)
{
    folding f = {.system = request->system};
    mc_lcao *lcao = &orbitals->lcao;
    *lcao = (mc_lcao){0};
    MC_TRY(mc_lcao_source_read(spec, request, scratch, &f.source, err));
    lcao->is_complex = f.source.parts == 2;
    f.count = orbitals->count * mc_lcao_parts(lcao);
    MC_TRY(label_functions(&f, scratch, err));
    MC_TRY(weigh_orbitals(&f, scratch, err));
    for (int s = 0; spec->lcao.response && s < f.system->species_count; s++)
        memset(f.layouts[s].used, true, (size_t)f.source.bases[s].shell_count);
    MC_TRY(lay_out_basis(&f, arena, scratch, lcao, err));
    MC_TRY(MC_ALLOCATE(arena, lcao->coefficients, (size_t)lcao->function_count * (size_t)f.count,
                       err));
    for (int ion = 0; ion < lcao->centre_count; ion++)
        fold_centre(&f, ion, lcao, lcao->coefficients);
    if (spec->lcao.response) MC_TRY(fold_response(f, &spec->lcao, arena, lcao, err));
    report(spec, request, &f);
    if (request->system->cell.periodic)
        MC_TRY(add_images(&f, spec->collection_origin, arena, lcao, err));
    MC_TRY(mc_lcao_check_source(spec, request, &f.source, orbitals, scratch, err));
    return spec->lcao.cusp.wanted ? mc_cusps_build(spec, request->system, arena, orbitals, err)
                                  : MC_OK;
}

static double turns(const mc_orbitals *orbitals, const double shift[3])
{
    const mc_lattice_sum *lattice = &orbitals->lcao.lattice;
    double sum = 0;
    for (int a = 0; a < 3; a++)
        sum += mc_times_column(shift, lattice->inverse, a) * lattice->twist[a];
    return sum;
}

static void list_arrays(mc_orbitals *orbitals, mc_orbital_arrays *arrays)
{
    mc_lcao *lcao = &orbitals->lcao;
    const size_t count = (size_t)orbitals->count;
    MC_LIST_ARRAY(arrays, lcao->centres, lcao->centre_count);
    MC_LIST_ARRAY(arrays, lcao->shells, lcao->shell_count);
    MC_LIST_ARRAY(arrays, lcao->primitives, lcao->primitive_count);
    MC_LIST_ARRAY(arrays, lcao->coefficients, lcao->function_count * count * mc_lcao_parts(lcao));
    MC_LIST_ARRAY(arrays, lcao->response,
                  3 * (size_t)lcao->responding * lcao->function_count * lcao->centre_count);
    MC_LIST_ARRAY(arrays, lcao->cusps, lcao->centre_count * count);
    MC_LIST_ARRAY(arrays, lcao->lattice.images, lcao->lattice.image_count + 1);
    MC_LIST_ARRAY(arrays, lcao->lattice.neighbours, lcao->lattice.neighbour_count);
    MC_LIST_ARRAY(arrays, lcao->lattice.primitive_cutoffs, lcao->primitive_count);
}

static const char *bars_spinors(const mc_orbital_spec *spec, const mc_system *system)
{
    if (!spec->lcao.file) return "LCAO coefficients in the XML";
    if (spec->lcao.cusp.wanted) return "the cusp correction";
    return system->cell.periodic ? "periodic LCAO orbitals" : NULL;
}

/* Hartree-Fock leaves rows of zeros where it has dropped dependent functions. */
static mc_status count_available(const mc_orbital_spec *spec, const mc_orbital_request *request,
                                 mc_arena *scratch, int *count, mc_error *err)
{
    mc_lcao_source source;
    MC_TRY(mc_lcao_source_read(spec, request, scratch, &source, err));
    *count = source.level_count;
    if (spec->lcao.file || !spec->lcao.has_coefficients) return MC_OK;
    long end = spec->lcao.number_count;
    while (end > 0 && spec->lcao.coefficients[end - 1] == 0) end--;
    *count = (int)((end + source.function_count - 1) / source.function_count);
    return MC_OK;
}

const mc_family mc_lcao_family = {.name = "LCAO orbitals",
                                  .needs_complex = needs_complex,
                                  .build = build,
                                  .audit = mc_lcao_audit,
                                  .turns = turns,
                                  .list_arrays = list_arrays,
                                  .bars_spinors = bars_spinors,
                                  .count_available = count_available,
                                  .twists = &mc_lcao_twists};
