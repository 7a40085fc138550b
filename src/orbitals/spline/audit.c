#include "orbitals/spline/audit.h"

#include "base/log.h"
#include "orbitals/spline/choose.h"
#include "orbitals/spline/error.h"

static const double KINETIC_ERROR_WARNING = 0.005; /* relative */

static mc_status audit_bands(const mc_spline_choices *plan, int orbitals, bool hybrid,
                             mc_arena *scratch, mc_error *err)
{
    mc_band band;
    MC_TRY(MC_ALLOCATE(scratch, band.coefficients, plan->most_gvectors, err));
    double least_norm = INFINITY, largest_norm = 0, exact = 0, splined = 0;
    for (int b = 0, left = orbitals; b < plan->band_count; left -= plan->levels[b++].filled) {
        mc_kinetic_sums sums = {0};
        for (int part = 0; part < plan->components; part++) {
            MC_TRY(mc_band_read(plan, b * plan->components + part, &band, err));
            MC_TRY(mc_kinetic_sums_add(plan, &band, &sums, err));
        }
        least_norm = fmin(least_norm, sqrt(sums.exact.weight));
        largest_norm = fmax(largest_norm, sqrt(sums.exact.weight));
        exact += fmin(fmax(left, 0), band.level->filled) * sums.exact.kinetic / sums.exact.weight;
        splined +=
            fmin(fmax(left, 0), band.level->filled) * sums.splined.kinetic / sums.splined.weight;
    }
    mc_log("  norms from %.8f to %.8f; linearly independent", least_norm, largest_norm);
    mc_log("  ions within %.1e bohr of the file's atoms", plan->ion_offset);
    if (hybrid) return MC_OK; /* the plan's mesh is not theirs */
    mc_log("  kinetic energy of the %d orbitals: %.6f as splines, %.6f as plane waves (%+.1e)",
           orbitals, splined, exact, splined - exact);
    if (fabs(splined - exact) > KINETIC_ERROR_WARNING * exact)
        mc_warn(
            "orbital set \"%s\": the splines' kinetic energy is off by %.2g%%; raise meshfactor",
            plan->spec->name, 100 * (splined / exact - 1));
    return MC_OK;
}

mc_status mc_spline_audit(const mc_orbital_spec *spec, const mc_orbital_request *request,
                          const mc_orbitals *orbitals, mc_arena *scratch, mc_error *err)
{
    mc_spline_choices plan;
    mc_status status = mc_spline_choices_make(spec, request, scratch, &plan, err);
    if (status == MC_OK)
        status = audit_bands(&plan, mc_orbital_request_count(request),
                             orbitals->spline.hybrid.spheres > 0, scratch, err);
    mc_band_file_close(&plan.file);
    return status;
}
