/* The separable term's part in the forces; see pair_terms.h for the sum that is differentiated.
 * In the symbols of jastrow/separable.h that sum is V c A, less each electron's pair with itself.
 * A visit thus feels the field c A of the other electrons, and an electron the field c V of the
 * others' visits. */
#pragma once
#include "estimators/forces/batch.h"
#include "estimators/forces/slopes.h"

enum { MC_SITE_TALLIES = MC_SPINS * MC_SEPARABLE_RADIALS };

typedef struct MC_REAL_NAME(mc_separable_field) {
    mc_real f[MC_SEPARABLE_RADIALS][MC_SEPARABLE_HARMONICS];
} mc_separable_field;

/* Adds an electron where it stands to the tally of one n. */
MC_INLINE void mc_separable_tally_electron(const mc_force_electron *electron,
                                           const mc_separable_place *at, int n,
                                           mc_separable_tally *tally)
{
    const mc_real *v = electron->velocity.v;
    const mc_visit visit = {0, 0, true, electron->position.w, 1, {v[0], v[1], v[2]}};
    mc_separable_rows unused = {{{0}}, {{0}}};
    mc_separable_visit(&visit, at, at, n, tally, &unused);
}

/* A and V of one walker and site. `part` is spin * MC_SEPARABLE_RADIALS + n. */
MC_INLINE void mc_force_tally_site(const mc_force_batch *batch, int walker, int site, int part)
{
    const mc_force_tables *t = &batch->tables;
    const mc_force_site own = t->sites[site];
    const int spin = part / MC_SEPARABLE_RADIALS;
    const mc_force_vector centre = t->ions[own.ion].position;
    const int n = part % MC_SEPARABLE_RADIALS;
    mc_separable_tally tally = {{0}, {0}};
    for (int i = 0; i < t->spin_count[spin]; i++) {
        const mc_force_electron electron =
            batch->electrons[walker * t->electrons + spin * t->spin_count[0] + i];
        mc_real d[3];
        const mc_real r = sqrt(mc_apart(electron.position.v, centre.v, d));
        if (r - electron.velocity.w >= own.cutoff) continue;
        mc_separable_place at = mc_separable_locate(own.shape, d);
        if (r < own.cutoff) mc_separable_tally_electron(&electron, &at, n, &tally);
        for (int sphere = electron.first_sphere; sphere < electron.end_sphere; sphere++) {
            const mc_sphere_view view = mc_view_sphere(&batch->spheres[sphere], centre.v);
            for (int q = 0; view.gap < own.cutoff && q < view.point_count; q++) {
                const mc_force_vector point =
                    batch->jastrow_points[mc_sphere_entry(batch, q, sphere)];
                mc_view_point(&view, &point, d);
                at = mc_separable_locate(own.shape, d);
                const mc_real radial = point.w * mc_separable_radial_at(&at, n).value;
                MC_UNROLLED_FOR (lm, MC_SEPARABLE_HARMONICS) tally.visited[lm] -= radial * at.y[lm];
            }
        }
    }
    batch->tallies[((size_t)walker * t->site_count + site) * MC_SITE_TALLIES + part] = tally;
}

/* The field on an electron of `spin`, from the site's moments or else from its visits, without the
 * electron's own. */
MC_INLINE mc_separable_field mc_separable_field_on(const mc_real *c, int spin, bool of_visits,
                                                   const mc_separable_tally *tallies,
                                                   const mc_separable_field *own)
{
    mc_separable_field field = {{{0}}};
    MC_UNROLLED_FOR (unlike, 2)
        MC_UNROLLED_FOR (source, MC_SEPARABLE_RADIALS) {
            const mc_separable_tally *tally =
                &tallies[(spin ^ unlike) * MC_SEPARABLE_RADIALS + source];
            MC_UNROLLED_FOR (lm, MC_SEPARABLE_HARMONICS) {
                mc_real others = of_visits ? tally->visited[lm] : tally->moments[lm];
                if (!unlike) others -= own->f[source][lm];
                MC_UNROLLED_FOR (n, MC_SEPARABLE_RADIALS)
                    field.f[n][lm] +=
                        others * c[mc_separable_row(unlike, mc_separable_degree(lm), source) + n];
            }
        }
    return field;
}

/* Adds factor grad sum_nlm f_nlm R_n Y_lm. The sum over n is a cubic in s. */
MC_INLINE void mc_add_field_gradient(const mc_separable_field *field, const mc_separable_place *at,
                                     mc_real factor, mc_real gradient[3])
{
    const mc_real s = at->s, t = at->t;
    mc_real summed[MC_SEPARABLE_HARMONICS], angular[3], value = 0, by_s = 0;
    MC_UNROLLED_FOR (lm, MC_SEPARABLE_HARMONICS) {
        const mc_real second = field->f[2][lm] + s * field->f[3][lm],
                      first = field->f[1][lm] + s * second;
        summed[lm] = field->f[0][lm] + s * first;
        value += summed[lm] * at->y[lm];
        by_s += (first + s * (second + s * field->f[3][lm])) * at->y[lm];
    }
    mc_separable_angular_gradient(at, summed, angular);
    const mc_real scale = factor * at->shape.inverse_width * t * t,
                  outward = -6 * at->shape.edge * value - 2 * t * s * s * by_s;
    MC_UNROLLED_FOR (k, 3) gradient[k] += scale * (outward * at->y[1 + k] + t * angular[k]);
}

/* R_n and its derivatives by x^2 / 2, within the cutoff. */
MC_INLINE mc_radial_slopes mc_separable_slopes(const mc_separable_place *at, int n)
{
    const mc_real t = at->t, e = -2 * at->shape.edge, h = -2 * at->s, order = (mc_real)n;
    const mc_real cut[4] = {t * t * t, 3 * e * t * t, 6 * e * e * t, 6 * e * e * e};
    const mc_real s0 = mc_power(at->s, n), s1 = s0 * order * h, s2 = s1 * (order + 1) * h,
                  s3 = s2 * (order + 2) * h;
    const mc_radial_slopes f = {{cut[0] * s0, cut[1] * s0 + cut[0] * s1,
                                 cut[2] * s0 + 2 * cut[1] * s1 + cut[0] * s2,
                                 cut[3] * s0 + 3 * (cut[2] * s1 + cut[1] * s2) + cut[0] * s3}};
    return f;
}

MC_INLINE void mc_add_field_kinetic(const mc_separable_field *field, const mc_separable_place *at,
                                    const mc_real velocity[3], mc_real gradient[3])
{
    const mc_real scale = at->shape.inverse_width, factor = scale * scale * scale, *x = at->y + 1;
    const mc_real v[3] = {velocity[0] / scale, velocity[1] / scale, velocity[2] / scale};
    MC_UNROLLED_FOR (n, MC_SEPARABLE_RADIALS) {
        const mc_real *f = field->f[n];
        const mc_real quadratic[6] = {
            (MC_ROOT_3 * f[7] - f[8]) / 2,  MC_ROOT_3 * f[4], MC_ROOT_3 * f[6],
            -(MC_ROOT_3 * f[7] + f[8]) / 2, MC_ROOT_3 * f[5], f[8]};
        const mc_radial_slopes radial = mc_separable_slopes(at, n);
        mc_add_kinetic_gradient(0, radial, f, x, v, factor, gradient);
        mc_add_kinetic_gradient(1, radial, f + 1, x, v, factor, gradient);
        mc_add_kinetic_gradient(2, radial, quadratic, x, v, factor, gradient);
    }
}

/* Adds to the sums of an electron's spheres, and takes its points' part in V. */
MC_INLINE void mc_separable_visit_points(const mc_force_batch *batch, const mc_force_site *site,
                                         const mc_force_electron *electron,
                                         const mc_separable_field *field,
                                         mc_separable_field *visited)
{
    const mc_force_vector centre = batch->tables.ions[site->ion].position;
    for (int sphere = electron->first_sphere; sphere < electron->end_sphere; sphere++) {
        const mc_sphere_view view = mc_view_sphere(&batch->spheres[sphere], centre.v);
        if (view.gap >= site->cutoff) continue;
        mc_force_vector *stored = &batch->on_spheres[mc_sphere_entry(batch, site->ion, sphere)],
                        sums = *stored;
        for (int q = 0; q < view.point_count; q++) {
            const mc_force_vector point = batch->jastrow_points[mc_sphere_entry(batch, q, sphere)];
            mc_real d[3], gradient[3] = {0, 0, 0};
            mc_view_point(&view, &point, d);
            const mc_separable_place at = mc_separable_locate(site->shape, d);
            mc_add_field_gradient(field, &at, -point.w, gradient);
            mc_add_to_sphere(&point, gradient, &sums);
            mc_real radial = point.w * at.t * at.t * at.t;
            MC_UNROLLED_FOR (n, MC_SEPARABLE_RADIALS) {
                MC_UNROLLED_FOR (lm, MC_SEPARABLE_HARMONICS) visited->f[n][lm] -= radial * at.y[lm];
                radial *= at.s;
            }
        }
        *stored = sums;
    }
}

MC_INLINE void mc_force_separable(const mc_force_batch *batch, int electron, int ion)
{
    const mc_force_tables *t = &batch->tables;
    const mc_force_electron own = batch->electrons[electron];
    const int spin = mc_force_spin_of(t, electron % t->electrons);
    mc_real d[3];
    const mc_real r = sqrt(mc_apart(own.position.v, t->ions[ion].position.v, d));
    for (int index = t->ions[ion].first_site; index < t->ions[ion].end_site; index++) {
        const mc_force_site site = t->sites[index];
        if (r - own.velocity.w >= site.cutoff) continue;
        const mc_separable_tally *tallies =
            batch->tallies +
            ((size_t)(electron / t->electrons) * t->site_count + index) * MC_SITE_TALLIES;
        const mc_separable_place at = mc_separable_locate(site.shape, d);
        mc_separable_field moments, visited;
        MC_UNROLLED_FOR (n, MC_SEPARABLE_RADIALS) {
            mc_separable_tally tally = {{0}, {0}};
            mc_separable_tally_electron(&own, &at, n, &tally);
            MC_UNROLLED_FOR (lm, MC_SEPARABLE_HARMONICS) {
                moments.f[n][lm] = tally.moments[lm];
                visited.f[n][lm] = tally.visited[lm];
            }
        }
        mc_separable_field field = mc_separable_field_on(site.c, spin, false, tallies, &moments);
        mc_separable_visit_points(batch, &site, &own, &field, &visited);
        if (r >= site.cutoff) continue;
        mc_force_slopes slopes = *mc_on_electron(batch, ion, electron);
        mc_add_field_gradient(&field, &at, -1, slopes.log.v);
        mc_add_field_gradient(&field, &at, own.position.w, slopes.energy.v);
        mc_add_field_kinetic(&field, &at, own.velocity.v, slopes.energy.v);
        field = mc_separable_field_on(site.c, spin, true, tallies, &visited);
        mc_add_field_gradient(&field, &at, 1, slopes.energy.v);
        *mc_on_electron(batch, ion, electron) = slopes;
    }
}
