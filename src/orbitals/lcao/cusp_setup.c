#include "orbitals/lcao/cusp_setup.h"

#include "base/context.h"
#include "base/log.h"
#include "orbitals/lcao/cusp.h"
#include "orbitals/lcao/cusp_fit.h"
#include "orbitals/lcao/file.h"

#include <string.h>

/* QMCPACK fits to tables of the radial functions, which are good to about 1e-6. */
static const double JOIN_TOLERANCE = 1e-4;
static const double AT_NUCLEUS = 1e-12; /* bohr */

/* Adds `sign` times one shell's part of every orbital, at the offset d from its centre. */
static void add_shell(const mc_orbitals *orbitals, const mc_shell *shell, const double d[3],
                      double sign, double *values)
{
    const mc_lcao *lcao = &orbitals->lcao;
    const double r = sqrt(mc_dot(d, d));
    if (r >= shell->cutoff) return;
    double radial = 0;
    for (int k = 0; k < shell->primitive_count; k++) {
        const mc_primitive *p = &lcao->primitives[shell->first_primitive + k];
        radial += sign * p->coefficient * mc_power(r, p->power) *
                  exp(-p->exponent * (shell->slater ? r : r * r));
    }
    const double *row =
        lcao->coefficients + (size_t)shell->first_function * (size_t)orbitals->count;
    for (int a = shell->l; a >= 0; a--)
        for (int b = shell->l - a; b >= 0; b--, row += orbitals->count) {
            const double chi =
                radial * mc_power(d[0], a) * mc_power(d[1], b) * mc_power(d[2], shell->l - a - b);
            for (int j = 0; j < orbitals->count; j++) values[j] += chi * row[j];
        }
}

/* Adds what a shell gives at a nucleus, from everywhere but that nucleus itself. */
static void add_to_rest(const mc_orbitals *orbitals, const mc_shell *shell, int nucleus,
                        double *values)
{
    const mc_lcao *lcao = &orbitals->lcao;
    const double *at = lcao->centres[nucleus].position,
                 *centre = lcao->centres[shell->centre].position;
    const bool own = shell->centre == nucleus;
    double d[3] = {at[0] - centre[0], at[1] - centre[1], at[2] - centre[2]};
    if (!mc_lcao_is_periodic(lcao)) {
        if (!own) add_shell(orbitals, shell, d, 1, values);
        return;
    }
    const mc_nearest_image nearest = mc_find_nearest_image(&lcao->lattice, at, centre);
    for (const mc_image *image = lcao->lattice.images + own;
         image->length < shell->cutoff + nearest.distance; image++) {
        mc_offset_from_image(nearest.d, image, d);
        add_shell(orbitals, shell, d, mc_image_sign(nearest.turns + image->turns), values);
    }
}

static mc_cusp fit_orbital(const mc_orbitals *orbitals, int centre, int j, double charge,
                           double rest)
{
    mc_cusp_profile profile = {
        .charge = charge, .spacing = mc_cusp_reach(charge) / MC_CUSP_POINTS, .rest = rest};
    for (int k = 0; k <= MC_CUSP_POINTS; k++) {
        const double r = fmax(k * profile.spacing, AT_NUCLEUS);
        double part[3];
        mc_s_part(&orbitals->lcao, orbitals->count, centre, j, r, part);
        profile.own[k].value = part[0];
        profile.own[k].slope = part[1] * r;
        profile.own[k].curvature = part[2];
    }
    return mc_cusp_fit(&profile);
}

static mc_status fit_all(const mc_system *system, const bool *smooth, mc_arena *arena,
                         const mc_orbitals *orbitals, mc_error *err)
{
    const mc_lcao *lcao = &orbitals->lcao;
    const int count = orbitals->count;
    double *rests = NULL;
    MC_TRY(MC_ALLOCATE(arena, rests, (size_t)lcao->centre_count * count, err));
    for (int c = 0; c < lcao->centre_count; c++)
        for (const mc_shell *shell = lcao->shells; shell < lcao->shells + lcao->shell_count;
             shell++)
            add_to_rest(orbitals, shell, c, rests + (size_t)c * count);
#pragma omp parallel for collapse(2) schedule(dynamic)
    for (int c = 0; c < lcao->centre_count; c++)
        for (int j = 0; j < count; j++) {
            if (mc_stop_requested()) continue;
            const int species = lcao->centres[c].species;
            const double charge = smooth && smooth[species] ? 0 : system->species[species].charge;
            const size_t at = (size_t)c * count + j;
            lcao->cusps[at] =
                charge > 0 ? fit_orbital(orbitals, c, j, charge, rests[at]) : (mc_cusp){.sign = 1};
        }
    MC_TRY(mc_stop_check(err));
    for (const mc_species *ion = system->species; ion < system->species + system->species_count;
         ion++)
        if (!smooth && ion->charge < ion->atomic_number)
            mc_warn("the orbitals get a cusp at %s, whose charge is not that of a bare nucleus; a "
                    "pseudopotential needs none",
                    ion->name);
    return MC_OK;
}

static mc_status apply_entry(const mc_orbitals *orbitals, const mc_cusp_entry *entry, mc_error *err)
{
    const mc_lcao *lcao = &orbitals->lcao;
    if (entry->centre >= lcao->centre_count)
        return mc_fail_at(err, entry->origin,
                          "this orbital is on center %d; expected one of the %d ions, from 0",
                          entry->centre, lcao->centre_count);
    if (entry->orbital >= orbitals->count) return MC_OK;
    const mc_cusp *cusp = &entry->cusp;
    lcao->cusps[(size_t)entry->centre * orbitals->count + entry->orbital] = *cusp;
    if (cusp->radius == 0) return MC_OK;
    double inside[3], outside[3];
    mc_cusp_function(cusp, cusp->radius, inside);
    mc_s_part(lcao, orbitals->count, entry->centre, entry->orbital, cusp->radius, outside);
    if (fabs(inside[0] - outside[0]) <= JOIN_TOLERANCE * (0.1 + fabs(outside[0]))) return MC_OK;
    return mc_fail_at(err, entry->origin,
                      "this cusp correction is %.6g at rc; expected %.6g, the orbital's own value. "
                      "The file was made for other orbitals",
                      inside[0], outside[0]);
}

static mc_status apply_entries(const mc_cusp_spec *spec, bool are_fitted,
                               const mc_orbitals *orbitals, mc_error *err)
{
    int missing = orbitals->lcao.centre_count * orbitals->count;
    for (int k = 0; k < spec->entry_count; k++) {
        MC_TRY(apply_entry(orbitals, &spec->entries[k], err));
        missing -= spec->entries[k].orbital < orbitals->count;
    }
    if (missing <= 0 || are_fitted) return MC_OK;
    mc_fail_at(err, (mc_origin){.file = spec->path},
               "%d pairs of a center and an orbital have no cusp correction", missing);
    if (spec->named) mc_warn("%s", err->text);
    return spec->named ? MC_OK : MC_BAD_INPUT;
}

mc_status mc_cusps_build(const mc_orbital_spec *spec, const mc_system *system, mc_arena *arena,
                         mc_orbitals *orbitals, mc_error *err)
{
    const mc_cusp_spec *cusp = &spec->lcao.cusp;
    mc_lcao *lcao = &orbitals->lcao;
    if (lcao->is_complex)
        return mc_fail_at(err, spec->collection_origin,
                          "the cusp correction of complex orbitals is not supported; expected "
                          "cuspCorrection=\"no\", with the cusp in a one-body Jastrow term");
    const size_t count = (size_t)lcao->centre_count * orbitals->count;
    MC_TRY(MC_ALLOCATE(arena, lcao->cusps, count, err));
    /* A file may well lack the spare orbitals of a rotation. */
    const bool completes = cusp->from_file && spec->rotation.wanted;
    if (completes) MC_TRY(fit_all(system, cusp->smooth, arena, orbitals, err));
    const bool read = cusp->from_file && apply_entries(cusp, completes, orbitals, err) == MC_OK;
    if (cusp->from_file && !read) {
        if (cusp->named) return MC_BAD_INPUT;
        mc_warn("%s, so the file is not used", err->text);
    }
    if (!read) MC_TRY(fit_all(system, cusp->smooth, arena, orbitals, err));
    for (size_t k = 0; k < count; k++)
        lcao->cusp_radius = fmax(lcao->cusp_radius, lcao->cusps[k].radius);
    mc_log("  cusps corrected within %.3g bohr, %s%s", lcao->cusp_radius,
           read ? "from " : "by a fit", read ? cusp->path : "");
    return MC_OK;
}

/* The corrected s part and its two derivatives, in units of a piece's length h. */
static void corrected_s_part(const mc_orbitals *orbitals, int centre, int j, int knot, double h,
                             double out[3])
{
    const mc_cusp *cusp = &orbitals->lcao.cusps[(size_t)centre * orbitals->count + j];
    const double r = fmax(knot * h, 1e-9);
    if (r < cusp->radius && knot < MC_CUSP_PIECES)
        mc_cusp_function(cusp, r, out);
    else
        mc_s_part(&orbitals->lcao, orbitals->count, centre, j, r, out);
    out[1] *= r * h;
    out[2] *= h * h;
    if (knot == 0) out[0] -= out[1] * r / h;
}

/* Hermite's quintics, whose values and two derivatives are right at both ends. */
static void fit_pieces(const mc_orbitals *orbitals, int centre, int j, double radius,
                       double *pieces)
{
    const size_t stride = (size_t)orbitals->count;
    double a[3], b[3];
    corrected_s_part(orbitals, centre, j, 0, radius / MC_CUSP_PIECES, b);
    for (int piece = 0; piece < MC_CUSP_PIECES; piece++) {
        memcpy(a, b, sizeof a);
        corrected_s_part(orbitals, centre, j, piece + 1, radius / MC_CUSP_PIECES, b);
        const double value = b[0] - a[0] - a[1] - a[2] / 2, slope = b[1] - a[1] - a[2],
                     bend = b[2] - a[2];
        const double c[MC_CUSP_POWERS] = {a[0],
                                          a[1],
                                          a[2] / 2,
                                          10 * value - 4 * slope + bend / 2,
                                          -15 * value + 7 * slope - bend,
                                          6 * value - 3 * slope + bend / 2};
        for (int power = 0; power < MC_CUSP_POWERS; power++)
            pieces[(((size_t)centre * MC_CUSP_PIECES + piece) * MC_CUSP_POWERS + power) * stride +
                   j] = c[power];
    }
}

mc_status mc_cusps_tabulate(mc_arena *arena, mc_orbitals *orbitals, mc_error *err)
{
    mc_lcao *lcao = &orbitals->lcao;
    const size_t count = (size_t)orbitals->count;
    mc_cusp *radii = NULL;
    lcao->cusp_piece_count = (size_t)lcao->centre_count * MC_CUSP_PIECES * MC_CUSP_POWERS * count;
    MC_TRY(MC_ALLOCATE(arena, lcao->cusp_pieces, lcao->cusp_piece_count, err));
    MC_TRY(MC_ALLOCATE(arena, radii, lcao->centre_count * count, err));
#pragma omp parallel for schedule(dynamic)
    for (int c = 0; c < lcao->centre_count; c++) {
        double radius = 0;
        for (size_t j = 0; j < count; j++) radius = fmax(radius, lcao->cusps[c * count + j].radius);
        for (size_t j = 0; j < count && radius > 0; j++) {
            radii[c * count + j].radius = radius;
            fit_pieces(orbitals, c, (int)j, radius, lcao->cusp_pieces);
        }
    }
    lcao->cusps = radii;
    return MC_OK;
}

/* Gaussians follow the cusp down to the width of their tightest s primitive, in small and large
 * basis sets alike. Slater functions are taken to have it. */
static void measure_basis(const mc_atomic_basis_spec *basis, double *rounding)
{
    for (const mc_shell_spec *shell = basis->shells; shell < basis->shells + basis->shell_count;
         shell++)
        for (int k = 0; k < shell->primitive_count && shell->l == 0; k++)
            *rounding =
                shell->slater ? 0 : fmin(*rounding, 1 / sqrt(shell->primitives[k].exponent));
}

mc_status mc_cusp_rounding(const mc_orbital_spec *spec, const mc_species_spec *nucleus,
                           mc_arena *arena, double *rounding, mc_error *err)
{
    const bool atomic = spec && spec->family == MC_LCAO;
    *rounding = (atomic ? 1 : 0.2) / nucleus->charge;
    if (!atomic) return MC_OK;
    mc_lcao_spec lcao = spec->lcao;
    if (lcao.cusp.wanted) *rounding = 0;
    mc_status status = MC_OK;
    if (lcao.file) {
        mc_hdf5_reader file;
        status = mc_hdf5_reader_open(&file, lcao.file, spec->collection_origin, err);
        if (status == MC_OK) status = mc_lcao_file_read_bases(&file, arena, &lcao, err);
        mc_hdf5_reader_close(&file);
    }
    for (int k = 0; status == MC_OK && k < lcao.basis_count; k++)
        if (strcmp(lcao.bases[k].species, nucleus->name) == 0)
            measure_basis(&lcao.bases[k], rounding);
    return status;
}
