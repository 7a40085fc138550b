/* Orbitals from a self-consistent calculation are orthonormal, and stop being so if the geometry,
 * or the order, signs or normalisation of the basis, is not theirs. */
#include "orbitals/lcao/audit.h"

#include "base/lapack.h"
#include "base/log.h"
#include "orbitals/lcao/overlap.h"

#include <complex.h>

static const double ORTHONORMAL_WITHIN = 1e-3, LEAST_NEW_PART = 1e-6;
/* More than rounded coordinates (bohr), and than they or a short lattice sum do to an overlap. */
static const double ANOTHER_GEOMETRY = 0.02, ANOTHER_TWIST = 0.02;

/* The diagonal of the Cholesky factor is the part of each orbital outside the earlier ones' span.
 */
static mc_status check_independence(const mc_lcao_source *source, const double *norms, int count,
                                    double complex *overlap, mc_error *err)
{
    const blasint order = count;
    blasint failed = 0; /* counts from 1 */
    zpotrf_("L", &order, overlap, &order, &failed, 1);
    for (int j = 0; j < count; j++)
        if (j + 1 == failed ||
            !(creal(overlap[(size_t)j * (size_t)(count + 1)]) > LEAST_NEW_PART * norms[j]))
            return mc_fail_at(err, source->origin,
                              "orbital %d is zero, or linearly dependent on earlier ones: the "
                              "basis repeats a function",
                              source->levels[j].band + 1);
    return MC_OK;
}

/* Of n orbitals, from the overlaps of their real parts: one or two each, or a spinor's four. */
static void combine_parts(const double *of_parts, size_t n, size_t parts, double complex *overlap)
{
    for (size_t a = 0; a < n * parts; a++)
        for (size_t b = 0; b < n * parts; b++)
            if (a % parts / 2 == b % parts / 2)
                overlap[a / parts * n + b / parts] += (a % parts % 2 ? -I : 1) *
                                                      (b % parts % 2 ? I : 1) *
                                                      of_parts[a * n * parts + b];
}

typedef struct {
    double least_norm, largest_norm, largest_cosine;
} overlap_range;

static mc_status measure(const mc_lcao_source *source, size_t n, const mc_orbitals *orbitals,
                         mc_arena *scratch, overlap_range *range, mc_error *err)
{
    double *of_parts = NULL, *norms = NULL;
    double complex *overlap = NULL;
    MC_TRY(MC_ALLOCATE(scratch, overlap, n * n, err));
    MC_TRY(MC_ALLOCATE(scratch, norms, n, err));
    MC_TRY(MC_ALLOCATE(scratch, of_parts, n * n * source->parts * source->parts, err));
    MC_TRY(mc_lcao_overlap(orbitals, scratch, of_parts, err));
    combine_parts(of_parts, n, (size_t)source->parts, overlap);
    *range = (overlap_range){INFINITY, 0, 0};
    for (size_t i = 0; i < n; i++) {
        norms[i] = sqrt(creal(overlap[i * n + i]));
        range->least_norm = fmin(range->least_norm, norms[i]);
        range->largest_norm = fmax(range->largest_norm, norms[i]);
        for (size_t j = 0; j < i; j++)
            range->largest_cosine =
                fmax(range->largest_cosine, cabs(overlap[i * n + j]) / (norms[i] * norms[j]));
    }
    return check_independence(source, norms, (int)n, overlap, err);
}

static bool is_orthonormal(const overlap_range *range)
{
    return fmax(range->largest_cosine, fmax(range->largest_norm - 1, 1 - range->least_norm)) <=
           ORTHONORMAL_WITHIN;
}

mc_status mc_lcao_check_source(const mc_orbital_spec *spec, const mc_orbital_request *request,
                               const mc_lcao_source *source, const mc_orbitals *orbitals,
                               mc_arena *scratch, mc_error *err)
{
    const bool moved = source->ion_offset > ANOTHER_GEOMETRY;
    if (!moved && !request->system->cell.periodic) return MC_OK;
    overlap_range range;
    MC_TRY(
        measure(source, (size_t)mc_orbital_request_total(request), orbitals, scratch, &range, err));
    if (moved && !is_orthonormal(&range))
        return mc_fail_at(err, spec->collection_origin,
                          "the ions are up to %.3g bohr from the atoms of %s, and its orbitals are "
                          "not orthonormal there; expected its geometry, in its order and "
                          "orientation, or orbitals made for this one",
                          source->ion_offset, spec->lcao.file);
    if (fmax(range.largest_cosine, range.largest_norm / range.least_norm - 1) > ANOTHER_TWIST)
        return mc_fail_at(err, spec->collection_origin,
                          "the orbitals of %s are not orthonormal, with norms from %.4f to %.4f; "
                          "expected it to record the twist that they were made with (the "
                          "converter's sp_twist), and the input to have their geometry",
                          spec->lcao.file, range.least_norm, range.largest_norm);
    if (!is_orthonormal(&range))
        mc_warn("orbital set \"%s\" is not orthonormal, with norms from %.4f to %.4f. If it should "
                "be, the geometry, or the twist that %s records (the converter's sp_twist), is not "
                "the one that it was made with",
                spec->name, range.least_norm, range.largest_norm, spec->lcao.file);
    return MC_OK;
}

mc_status mc_lcao_audit(const mc_orbital_spec *spec, const mc_orbital_request *request,
                        const mc_orbitals *orbitals, mc_arena *scratch, mc_error *err)
{
    mc_lcao_source source;
    overlap_range range;
    MC_TRY(mc_lcao_source_read(spec, request, scratch, &source, err));
    MC_TRY(measure(&source, (size_t)mc_orbital_request_total(request), orbitals, scratch, &range,
                   err));
    mc_log("  norms from %.8f to %.8f; linearly independent, with overlaps up to %.1e",
           range.least_norm, range.largest_norm, range.largest_cosine);
    if (!isnan(source.ion_offset))
        mc_log("  ions within %.1e bohr of the file's atoms", source.ion_offset);
    if (!is_orthonormal(&range) && !request->system->cell.periodic)
        mc_warn("orbital set \"%s\" is not orthonormal. If it should be, the geometry, or the "
                "order or normalisation of the basis, is not the one that it was made with",
                spec->name);
    return MC_OK;
}
