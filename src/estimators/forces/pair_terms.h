/* The one- and two-body Jastrow terms' part in the forces, and the electrons' repulsion.
 * As in jastrow/visit.h, a change of U = -J changes E_L by that of
 *     sum over the visits of  weight U + lap U / 2 + velocity . grad U
 * at fixed weights and velocities. Every Jastrow term's pass takes the gradient of that sum. */
#pragma once
#include "estimators/forces/batch.h"
#include "estimators/forces/slopes.h"

MC_INLINE mc_radial_slopes mc_functor_slopes(const mc_force_functor *f, mc_real r)
{
    mc_real u[4];
    if (f->spline.rows) {
        mc_force_cubics_at(&f->spline, r, u);
    } else {
        const mc_pair_value pade = mc_pade(f->a, f->b, f->c, r);
        u[0] = pade.value;
        u[1] = pade.slope;
        u[2] = pade.curvature;
        u[3] = -3 * f->b * pade.curvature / (1 + f->b * r);
    }
    return mc_slopes_by_square(u, r);
}

/* The sums of the gradients by a sphere's points, for one partner. */
MC_INLINE void mc_pair_visit_sphere(const mc_force_batch *batch, const mc_force_functor *f,
                                    int sphere, const mc_real partner[3], mc_force_vector *sums)
{
    const mc_sphere_view view = mc_view_sphere(&batch->spheres[sphere], partner);
    if (!(view.gap * view.gap < f->cutoff2)) return;
    for (int q = 0; q < view.point_count; q++) {
        const mc_force_vector point = batch->jastrow_points[mc_sphere_entry(batch, q, sphere)];
        if (point.w == 0) continue;
        mc_real d[3];
        const mc_real factor =
            -point.w * mc_functor_slopes(f, sqrt(mc_view_point(&view, &point, d))).r[1];
        const mc_real gradient[3] = {factor * d[0], factor * d[1], factor * d[2]};
        mc_add_to_sphere(&point, gradient, sums);
    }
}

MC_INLINE void mc_force_one_body(const mc_force_batch *batch, int electron, int ion)
{
    const mc_force_tables *t = &batch->tables;
    const mc_force_electron own = batch->electrons[electron];
    const mc_force_vector centre = t->ions[ion].position;
    const int pitch = t->species_count * MC_SPINS;
    const mc_force_functor *first = t->one_body + t->ions[ion].species * MC_SPINS +
                                    mc_force_spin_of(t, electron % t->electrons);
    const mc_real one = 1;
    mc_force_slopes slopes = {{{0, 0, 0}, 0}, {{0, 0, 0}, 0}};
    mc_real d[3];
    const mc_real r2 = mc_apart(own.position.v, centre.v, d);
    for (int term = 0; term < t->one_body_count; term++) {
        if (!(r2 < first[term * pitch].cutoff2)) continue;
        const mc_radial_slopes u = mc_functor_slopes(&first[term * pitch], sqrt(r2));
        mc_add_value_gradient(0, u, &one, d, -1, slopes.log.v);
        mc_add_value_gradient(0, u, &one, d, own.position.w, slopes.energy.v);
        mc_add_kinetic_gradient(0, u, &one, d, own.velocity.v, 1, slopes.energy.v);
    }
    *mc_on_electron(batch, ion, electron) = slopes;
    for (int sphere = own.first_sphere; sphere < own.end_sphere; sphere++) {
        mc_force_vector sums = {{0, 0, 0}, 0};
        for (int term = 0; term < t->one_body_count; term++) {
            const mc_force_functor f = first[term * pitch];
            mc_pair_visit_sphere(batch, &f, sphere, centre.v, &sums);
        }
        batch->on_spheres[mc_sphere_entry(batch, ion, sphere)] = sums;
    }
}

/* Adds the gradient by one electron of both their visits. */
MC_INLINE void mc_pair_visit_partner(const mc_force_batch *batch, const mc_force_functor *f,
                                     const mc_force_electron *own, const mc_force_electron *partner,
                                     mc_real gradient[3])
{
    const mc_real one = 1;
    mc_real d[3], relative[3];
    const mc_real r2 = mc_apart(own->position.v, partner->position.v, d);
    if (r2 < f->cutoff2) {
        const mc_radial_slopes u = mc_functor_slopes(f, sqrt(r2));
        for (int k = 0; k < 3; k++) relative[k] = (own->velocity.v[k] - partner->velocity.v[k]) / 2;
        mc_add_value_gradient(0, u, &one, d, own->position.w + partner->position.w, gradient);
        mc_add_kinetic_gradient(0, u, &one, d, relative, 2, gradient);
    }
    mc_force_vector sums = {{0, 0, 0}, 0};
    for (int sphere = partner->first_sphere; sphere < partner->end_sphere; sphere++)
        mc_pair_visit_sphere(batch, f, sphere, own->position.v, &sums);
    for (int k = 0; k < 3; k++) gradient[k] -= sums.v[k];
}

/* ln Psi's gradient by an electron is known already, and no ion needs this part of it. */
MC_INLINE void mc_force_two_body(const mc_force_batch *batch, int electron, int slice)
{
    const mc_force_tables *t = &batch->tables;
    const int i = electron % t->electrons, row = t->ion_count + slice;
    const mc_force_electron *all = batch->electrons + (electron - i), own = all[i];
    const mc_force_functor *functors = t->two_body + mc_force_spin_of(t, i);
    mc_force_slopes slopes = {{{0, 0, 0}, 0}, {{0, 0, 0}, 0}};
    for (int j = slice; j < t->electrons; j += t->slices) {
        if (j == i) continue;
        mc_real d[3];
        const mc_real r2 = mc_apart(own.position.v, all[j].position.v, d);
        const mc_real repulsion = t->repulsion / (r2 * sqrt(r2));
        for (int k = 0; k < 3; k++) slopes.energy.v[k] -= repulsion * d[k];
        for (int term = 0; term < t->two_body_count; term++) {
            const mc_force_functor f =
                functors[(term * MC_SPINS + mc_force_spin_of(t, j)) * MC_SPINS];
            mc_pair_visit_partner(batch, &f, &own, &all[j], slopes.energy.v);
        }
    }
    *mc_on_electron(batch, row, electron) = slopes;
    for (int sphere = own.first_sphere; sphere < own.end_sphere; sphere++) {
        mc_force_vector sums = {{0, 0, 0}, 0};
        for (int term = 0; term < t->two_body_count; term++)
            for (int j = slice; j < t->electrons; j += t->slices) {
                const mc_force_functor f =
                    functors[(term * MC_SPINS + mc_force_spin_of(t, j)) * MC_SPINS];
                const mc_force_vector partner = all[j].position;
                if (j != i) mc_pair_visit_sphere(batch, &f, sphere, partner.v, &sums);
            }
        batch->on_spheres[mc_sphere_entry(batch, row, sphere)] = sums;
    }
}
