#include "orbitals/spline/hybrid_choice.h"

#include "base/cofactors.h"
#include "orbitals/spline/choose.h"
#include "orbitals/spline/error.h"

#include <string.h>

/* Unasked, spheres are tried for hard potentials, whose plain mesh is fine, and for tables of
 * 1 GiB in single precision. Other tables cost too little to pay for the spheres' time. */
static const double FINE_SPACING = 0.08, LARGE_TABLE = 1 << 28; /* bohr; numbers */
static const double LEAST_SAVING = 3;                           /* of the mesh's memory */
static const double VARIANCE_SHARE =
    0.5; /* of what the plain mesh adds, since both are estimates */
/* Ratios of the coarse mesh's spacing to the plain one's: the fit's aim, and the most. */
static const double USUAL_COARSENING = 2.5, MOST_COARSENING = 6;

/* The edge of a cube with the volume of a mesh cell. */
static double spacing_of(const mc_spline *spline)
{
    const double density = mc_determinant_3x3(spline->to_reduced);
    return 1 / cbrt(fabs(density) * spline->mesh[0] * spline->mesh[1] * spline->mesh[2]);
}

static bool is_worth_trying(const mc_spline_choices *plan)
{
    const mc_spline_spec *spec = &plan->spec->spline;
    if (spec->hybrid == MC_HYBRID_NEVER || plan->components > 1) return false;
    if (spec->hybrid == MC_HYBRID_ALWAYS) return true;
    return spec->refine &&
           (spacing_of(&plan->spline) < FINE_SPACING ||
            (double)mc_spline_rows(&plan->spline) * plan->spline.stride > LARGE_TABLE);
}

static mc_status list_waves(mc_hybrid_choice *choice, mc_arena *scratch, mc_error *err)
{
    const int *mesh = choice->table.spline.mesh;
    mc_wave_box *box = &choice->table.box;
    for (int a = 0; a < 3; a++) {
        box->low[a] = (mesh[a] - 1) / 2 - mesh[a] + 1;
        box->size[a] = mesh[a];
    }
    if (mc_wave_box_volume(box) > MC_MOST_GVECTORS)
        return mc_fail_at(err, choice->table.spec->collection_origin,
                          "a mesh of %d x %d x %d is too fine for hybridrep; lower meshfactor",
                          mesh[0], mesh[1], mesh[2]);
    choice->waves.count = (int)mc_wave_box_volume(box);
    MC_TRY(MC_ALLOCATE(scratch, choice->waves.indices, choice->waves.count, err));
    for (int i = 0; i < choice->waves.count; i++)
        for (int a = 2, left = i; a >= 0; left /= mesh[a--])
            choice->waves.indices[i][a] = box->low[a] + left % mesh[a];
    return MC_OK;
}

/* Bisects for the coarsest mesh on which the rests have an error within `allowed`. */
static mc_status coarsen(mc_spline_choices *table, const mc_band *rests, double allowed,
                         mc_error *err)
{
    double fine = table->mesh_factor, coarse = fine / MOST_COARSENING;
    while (fine > 1.02 * coarse) {
        const double middle = sqrt(fine * coarse);
        double error = 0;
        MC_TRY(mc_spline_choose_mesh(table, middle, err));
        MC_TRY(mc_spline_laplacian_error(table, rests, &error, err));
        *(error <= allowed ? &fine : &coarse) = middle;
    }
    return mc_spline_choose_mesh(table, fine, err);
}

mc_status mc_hybrid_choose(const mc_spline_choices *plan, mc_arena *scratch,
                           mc_hybrid_choice *choice, mc_error *err)
{
    const mc_spline_spec *spec = &plan->spec->spline;
    *choice = (mc_hybrid_choice){.table = *plan};
    if (!is_worth_trying(plan)) return MC_OK;
    mc_spline_choices *table = &choice->table;
    if (!spec->refine) MC_TRY(mc_spline_choose_mesh(table, spec->mesh_factor, err));
    const double spacing = spacing_of(&table->spline) * (spec->refine ? USUAL_COARSENING : 1);
    mc_sphere_fit *fit = NULL;
    MC_TRY(mc_sphere_fit_make(plan, spacing, scratch, &fit, err));
    if (!fit) return MC_OK;

    mc_band *rests = NULL;
    double plain = 0, beyond = 0, error = 0, electrons = 0;
    MC_TRY(mc_sphere_fit_pool(fit, scratch, &rests, &beyond, err));
    MC_TRY(mc_spline_laplacian_error(plan, plan->pools, &plain, err));
    if (spec->refine) MC_TRY(coarsen(table, rests, VARIANCE_SHARE * plain - beyond, err));
    if (spec->hybrid != MC_HYBRID_ALWAYS &&
        (double)mc_spline_rows(&plan->spline) <
            LEAST_SAVING * (double)mc_spline_rows(&table->spline))
        return MC_OK;
    MC_TRY(mc_spline_laplacian_error(table, rests, &error, err));
    for (int b = 0; b < plan->band_count; b++) electrons += plan->levels[b].filled;
    choice->variance = (error + beyond) / electrons;
    choice->plain_variance = plain / electrons;
    choice->fit = fit;
    return list_waves(choice, scratch, err);
}

void mc_hybrid_split(const mc_hybrid_choice *choice, int index, const mc_band *band,
                     double complex phase, mc_band *rest, const mc_hybrid *hybrid)
{
    const int *mesh = choice->table.spline.mesh;
    double complex *c = rest->coefficients;
    *rest = *band;
    rest->gvectors = &choice->waves;
    rest->coefficients = memset(c, 0, (size_t)choice->waves.count * sizeof *c);
    for (int i = 0; i < band->gvectors->count; i++)
        if (mc_mesh_holds(mesh, band->gvectors->indices[i]))
            c[mc_wave_box_find(&choice->table.box, mesh, band->gvectors->indices[i])] +=
                band->coefficients[i];
    mc_sphere_fit_split(choice->fit, index, phase, rest, hybrid);
}
