#include "orbitals/lcao/source.h"

#include "orbitals/real_span.h"
#include "orbitals/spinor.h"

#include <string.h>

enum { MOST_FUNCTIONS = 1000000 }; /* and orbitals */

static const double TWIST_TOLERANCE = 1e-6; /* 1/bohr */
static const double NO_IMAGINARY_PART = 1e-8;

static mc_status find_basis(const mc_lcao_spec *lcao, const char *species, mc_origin at,
                            const mc_atomic_basis_spec **found, mc_error *err)
{
    *found = NULL;
    for (int i = 0; i < lcao->basis_count; i++) {
        if (strcmp(lcao->bases[i].species, species) != 0) continue;
        if (*found) return mc_fail_at(err, lcao->bases[i].origin, "%s has a second basis", species);
        *found = &lcao->bases[i];
    }
    if (*found) return MC_OK;
    return mc_fail_at(err, at,
                      "%s has no atomicBasisSet whose elementType is the ion species \"%s\"",
                      lcao->file ? lcao->file : "the basis", species);
}

static mc_status make_bases(const mc_lcao_spec *lcao, mc_origin at, const mc_system *system,
                            mc_arena *arena, mc_lcao_source *source, mc_error *err)
{
    MC_TRY(MC_ALLOCATE(arena, source->bases, system->species_count, err));
    for (int s = 0; s < system->species_count; s++) {
        const mc_atomic_basis_spec *basis = NULL;
        MC_TRY(find_basis(lcao, system->species[s].name, at, &basis, err));
        MC_TRY(mc_atomic_basis_make(basis, arena, &source->bases[s], err));
    }
    MC_TRY(MC_ALLOCATE(arena, source->first_function, system->ion_count, err));
    for (int k = 0; k < system->ion_count; k++) {
        const int ion = system->ion_in_input_order[k];
        source->first_function[ion] = source->function_count;
        source->function_count += source->bases[system->ion_species[ion]].function_count;
        if (source->function_count > MOST_FUNCTIONS)
            return mc_fail_at(err, at, "the basis has more than %d functions", MOST_FUNCTIONS);
    }
    return MC_OK;
}

/* Chooses among `rows` orbitals, and says how many leading rows hold those that are used. */
static mc_status choose_rows(const mc_orbital_spec *spec, const mc_orbital_request *request,
                             int rows, const double *energies, mc_arena *arena,
                             mc_lcao_source *source, int *rows_needed, mc_error *err)
{
    source->level_count = rows;
    MC_TRY(MC_ALLOCATE(arena, source->levels, rows, err));
    for (int i = 0; i < rows; i++)
        source->levels[i] =
            (mc_level){.energy = energies ? energies[i] : NAN, .band = i, .capacity = 1};
    const int size = spec->size > 0 ? spec->size : rows;
    MC_TRY(mc_levels_occupy(spec, request, size, source->levels, rows, err));
    *rows_needed = 1;
    for (int j = 0; j < mc_orbital_request_total(request); j++) {
        source->levels[j] = source->levels[mc_orbital_position(request, j)];
        if (source->levels[j].band >= *rows_needed) *rows_needed = source->levels[j].band + 1;
    }
    return MC_OK;
}

static mc_status count_rows(const mc_lcao_spec *lcao, int functions, int *rows, mc_error *err)
{
    const long found = lcao->number_count;
    if (lcao->row_count > 0 && found != (long)lcao->row_count * functions)
        return mc_fail_at(err, lcao->coefficient_origin,
                          "<coefficient> holds %ld numbers; expected %ld: its size, %d, times the "
                          "%d functions of the basis",
                          found, (long)lcao->row_count * functions, lcao->row_count, functions);
    if (found == 0 || found % functions != 0 || found / functions > MOST_FUNCTIONS)
        return mc_fail_at(err, lcao->coefficient_origin,
                          "<coefficient> holds %ld numbers; expected a row of %d, one for each "
                          "function of the basis, for each orbital",
                          found, functions);
    *rows = (int)(found / functions);
    return MC_OK;
}

static mc_status read_from_spec(const mc_orbital_spec *spec, const mc_orbital_request *request,
                                mc_arena *arena, mc_lcao_source *source, mc_error *err)
{
    const mc_lcao_spec *lcao = &spec->lcao;
    MC_TRY(make_bases(lcao, spec->collection_origin, request->system, arena, source, err));
    const size_t functions = (size_t)source->function_count;
    int rows = source->function_count, needed = 0;
    if (lcao->has_coefficients) MC_TRY(count_rows(lcao, source->function_count, &rows, err));
    MC_TRY(choose_rows(spec, request, rows, NULL, arena, source, &needed, err));
    if (lcao->has_coefficients) {
        source->rows = lcao->coefficients;
        source->origin = lcao->coefficient_origin;
        return MC_OK;
    }
    double *identity = NULL;
    MC_TRY(MC_ALLOCATE(arena, identity, (size_t)needed * functions, err));
    for (size_t i = 0; i < (size_t)needed; i++) identity[i * functions + i] = 1;
    source->rows = identity;
    return MC_OK;
}

static mc_status read_part(const mc_hdf5_reader *file, const char *name, int rows, int part,
                           const mc_lcao_source *source, mc_arena *arena, double *out,
                           mc_error *err)
{
    const size_t functions = (size_t)source->function_count;
    double *given = NULL;
    MC_TRY(MC_ALLOCATE(arena, given, (size_t)rows * functions, err));
    MC_TRY(mc_hdf5_read_leading(file, name, rows, source->function_count, given, err));
    for (size_t row = 0; row < (size_t)rows; row++)
        memcpy(out + (row * source->parts + part) * functions, given + row * functions,
               functions * sizeof *out);
    return MC_OK;
}

/* The two spins' datasets are the components, and each has its imaginary part beside it. */
static mc_status read_spinor_rows(const mc_hdf5_reader *file, int rows,
                                  const mc_lcao_source *source, mc_arena *arena, double *out,
                                  mc_error *err)
{
    for (int part = 0; part < MC_SPINOR_REALS; part++) {
        const mc_path name = mc_path_of(
            "%s%s", mc_lcao_file_coefficients(file, part / 2, false).text, part % 2 ? "_imag" : "");
        if (!mc_hdf5_reader_has(file, name.text))
            return mc_hdf5_refuse(file, err,
                                  "the electrons have spinor=\"yes\", but the file has no %s; "
                                  "expected both components of spinors",
                                  name.text);
        MC_TRY(read_part(file, name.text, rows, part, source, arena, out, err));
    }
    return MC_OK;
}

static mc_status read_rows(const mc_hdf5_reader *file, const char *name, int count, mc_arena *arena,
                           mc_lcao_source *source, mc_error *err)
{
    double *rows = NULL;
    MC_TRY(MC_ALLOCATE(arena, rows, (size_t)count * source->parts * source->function_count, err));
    source->rows = rows;
    if (source->parts == MC_SPINOR_REALS)
        return read_spinor_rows(file, count, source, arena, rows, err);
    MC_TRY(read_part(file, name, count, 0, source, arena, rows, err));
    if (source->parts == 1) return MC_OK;
    const mc_path imaginary = mc_path_of("%s_imag", name);
    bool is_complex = false;
    MC_TRY(mc_lcao_file_read_flag(file, "/parameters/IsComplex", &is_complex, err));
    if (!is_complex && !mc_hdf5_reader_has(file, imaginary.text)) return MC_OK;
    return read_part(file, imaginary.text, count, 1, source, arena, rows, err);
}

static mc_status check_boundary(const mc_hdf5_reader *file, const mc_system *system, mc_error *err)
{
    bool periodic = false;
    MC_TRY(mc_lcao_file_read_flag(file, "/PBC/PBC", &periodic, err));
    if (periodic != system->cell.periodic)
        return mc_hdf5_refuse(file, err, "the orbitals are those of %s; expected %s cell",
                              periodic ? "a solid" : "a molecule",
                              periodic ? "a periodic" : "an open");
    return periodic || system->spinors ? MC_OK : mc_lcao_file_require_real(file, err);
}

/* QMCPACK numbers the orbitals of a <sposet> by k-point, and expansions and excitations count on
 * that. A ground state is the lowest levels all the same. */
static mc_status read_crystal(const mc_hdf5_reader *file, const mc_orbital_spec *spec,
                              const mc_orbital_request *request, mc_lcao_source *source,
                              mc_error *err)
{
    MC_TRY(mc_lcao_file_read_twist(file, &request->system->cell, &source->twist, err));
    const double *asked = spec->lcao.twist, *found = source->twist.given;
    for (int a = 0; a < 3 && spec->lcao.has_twist; a++)
        if (fabs(asked[a] - found[a]) > TWIST_TOLERANCE)
            return mc_hdf5_refuse(file, err,
                                  "the input's twist is %.8g %.8g %.8g; expected the file's, "
                                  "%.8g %.8g %.8g (Cartesian, 1/bohr), or none",
                                  asked[0], asked[1], asked[2], found[0], found[1], found[2]);
    source->parts = 2;
    source->unsorted =
        spec->lcao.in_sposet && (request->count > 0 || spec->occupation.mode != MC_OCCUPY_GROUND) &&
        mc_hdf5_reader_has(file, mc_lcao_file_coefficients(file, spec->spin_dataset, true).text);
    return MC_OK;
}

static bool is_real(const double *parts, int functions)
{
    double largest[2] = {0, 0};
    for (int k = 0; k < 2 * functions; k++)
        largest[k / functions] = fmax(largest[k / functions], fabs(parts[k]));
    return largest[1] <= NO_IMAGINARY_PART * largest[0];
}

/* Leaves the source complex unless all its orbitals can be real. Those that every determinant holds
 * together may be mixed; an expansion's or an estimator's may not even change their phases. */
static mc_status make_real(const mc_orbital_request *request, int rows, mc_arena *arena,
                           mc_lcao_source *source, mc_error *err)
{
    const int count = mc_orbital_request_total(request), functions = source->function_count;
    const size_t n = (size_t)functions;
    double *parts = NULL, *real = NULL, *placed = NULL;
    MC_TRY(MC_ALLOCATE(arena, parts, count * 2 * n, err));
    MC_TRY(MC_ALLOCATE(arena, real, count * n, err));
    bool found = true;
    for (size_t j = 0; j < (size_t)count; j++) {
        memcpy(parts + j * 2 * n, source->rows + source->levels[j].band * 2 * n,
               2 * n * sizeof *parts);
        memcpy(real + j * n, parts + j * 2 * n, n * sizeof *real);
        found &= is_real(parts + j * 2 * n, functions);
    }
    if (!found && request->count == 0) {
        const int filled = mc_orbital_request_count(request);
        const int ends[] = {request->electrons[0] + request->electrons[1] - filled, filled, count};
        found = true;
        for (int k = 0, first = 0; found && k < 3; first = ends[k++])
            if (ends[k] > first)
                MC_TRY(mc_find_real_span(parts + 2 * n * first, ends[k] - first, functions,
                                         real + n * first, &found, err));
    }
    if (!found) return MC_OK;
    MC_TRY(MC_ALLOCATE(arena, placed, rows * n, err));
    for (size_t j = 0; j < (size_t)count; j++)
        memcpy(placed + source->levels[j].band * n, real + j * n, n * sizeof *real);
    source->rows = placed;
    source->parts = 1;
    return MC_OK;
}

static mc_status read_from_file(const mc_hdf5_reader *file, const mc_orbital_spec *spec,
                                const mc_orbital_request *request, mc_arena *arena,
                                mc_lcao_source *source, mc_error *err)
{
    mc_lcao_spec lcao = {.file = file->path};
    MC_TRY(mc_lcao_file_read_bases(file, arena, &lcao, err));
    MC_TRY(check_boundary(file, request->system, err));
    if (request->system->cell.periodic) MC_TRY(read_crystal(file, spec, request, source, err));
    MC_TRY(make_bases(&lcao, spec->collection_origin, request->system, arena, source, err));
    const mc_path name = mc_lcao_file_coefficients(file, spec->spin_dataset, source->unsorted);
    if (spec->spin_dataset != 0 && !mc_hdf5_reader_has(file, name.text))
        return mc_fail_at(err, spec->origin, "spindataset is %d, but %s has no %s",
                          spec->spin_dataset, file->path, name.text);
    int shape[2], needed = 0;
    MC_TRY(mc_hdf5_read_shape(file, name.text, shape, err));
    if (shape[0] < 1 || shape[0] > MOST_FUNCTIONS || shape[1] != source->function_count)
        return mc_hdf5_refuse(file, err,
                              "%s holds %d orbitals of %d coefficients; expected %d coefficients, "
                              "for the file's basis on the input's %d ions",
                              name.text, shape[0], shape[1], source->function_count,
                              request->system->ion_count);
    double *energies = NULL;
    MC_TRY(mc_lcao_file_read_energies(file, spec->spin_dataset, source->unsorted, shape[0], arena,
                                      &energies, err));
    MC_TRY(choose_rows(spec, request, shape[0], energies, arena, source, &needed, err));
    MC_TRY(read_rows(file, name.text, needed, arena, source, err));
    if (source->twist.is_real && !request->is_complex)
        MC_TRY(make_real(request, needed, arena, source, err));
    return mc_lcao_file_match_ions(file, request->system, arena, source->centres,
                                   &source->ion_offset, err);
}

mc_status mc_lcao_source_read(const mc_orbital_spec *spec, const mc_orbital_request *request,
                              mc_arena *arena, mc_lcao_source *source, mc_error *err)
{
    *source = (mc_lcao_source){.origin = spec->origin, .ion_offset = NAN};
    source->parts = request->system->spinors ? MC_SPINOR_REALS : 1;
    if (request->system->cell.periodic && !spec->lcao.file)
        return mc_fail_at(err, spec->collection_origin,
                          "periodic LCAO orbitals come from an HDF5 file; expected an href, or an "
                          "open cell");
    if (request->system->ion_count == 0)
        return mc_fail_at(err, spec->collection_origin,
                          "atomic orbitals need ions; there are none");
    MC_TRY(MC_ALLOCATE(arena, source->centres, request->system->ion_count, err));
    memcpy(source->centres, request->system->ion_positions,
           (size_t)request->system->ion_count * sizeof *source->centres);
    if (!spec->lcao.file) return read_from_spec(spec, request, arena, source, err);
    mc_hdf5_reader file;
    mc_status status = mc_hdf5_reader_open(&file, spec->lcao.file, spec->collection_origin, err);
    if (status == MC_OK) status = read_from_file(&file, spec, request, arena, source, err);
    mc_hdf5_reader_close(&file);
    return status;
}
