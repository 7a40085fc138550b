/* The three-body polynomial's part in the forces; see pair_terms.h for the sum that is
 * differentiated, and jastrow/three_body.h for the symbols. The visited place is at d_a from the
 * ion, and its partner at d_b. With e_a and e_c the unit vectors, a visit makes of f
 *     weight f + (f_aa + f_cc) / 2 + f_a (1 / a + v . e_a) + f_c (1 / c + v . e_c) + f_ac e_a . e_c
 */
#pragma once
#include "base/unroll.h"
#include "estimators/forces/batch.h"

/* The derivatives of f, by their orders in a, b and c. */
typedef struct MC_REAL_NAME(mc_triplet_slopes) {
    mc_real f[4][2][4];
} mc_triplet_slopes;

/* One step of Horner's rule, p -> p x + term, for derivatives that lie `pitch` apart. */
MC_INLINE void mc_horner_step(int order, int pitch, mc_real x, mc_real term, mc_real *p)
{
    MC_UNROLLED
    for (int k = order; k > 0; k--)
        p[k * pitch] = p[k * pitch] * x + (mc_real)k * p[(k - 1) * pitch];
    p[0] = p[0] * x + term;
}

/* Up to `order` in a and c. */
MC_INLINE mc_triplet_slopes mc_triplet_at(int order, const mc_force_polynomial *f, mc_real a,
                                          mc_real b, mc_real c)
{
    mc_triplet_slopes out = {{{{0}}}};
    mc_real *all = out.f[0][0];
    const mc_real *g = f->g + (f->ion_power + 1) * (f->ion_power + 1) * (f->electron_power + 1);
    for (int l = f->ion_power; l >= 0; l--) {
        mc_real in_b[8] = {0};
        for (int m = f->ion_power; m >= 0; m--) {
            mc_real in_c[4] = {0};
            for (int n = f->electron_power; n >= 0; n--) mc_horner_step(order, 1, c, *--g, in_c);
            MC_UNROLLED_FOR (k, order + 1) mc_horner_step(1, 4, b, in_c[k], in_b + k);
        }
        MC_UNROLLED_FOR (k, 8)
            if (k % 4 <= order) mc_horner_step(order, 8, a, in_b[k], all + k);
    }
    MC_UNROLLED_FOR (power, 3) {
        MC_UNROLLED_FOR (k, 8)
            if (k % 4 <= order) mc_horner_step(order, 8, a - f->range, 0, all + k);
        MC_UNROLLED_FOR (p, order + 1)
            MC_UNROLLED_FOR (k, order + 1) mc_horner_step(1, 4, b - f->range, 0, all + 8 * p + k);
    }
    return out;
}

typedef struct MC_REAL_NAME(mc_triplet_gradients) {
    mc_real visited[3], partner[3];
    mc_real value[3]; /* of f itself, by the visited place */
} mc_triplet_gradients;

/* The velocity v is read only where the electron stands. */
MC_INLINE mc_triplet_gradients mc_visit_triplet(const mc_force_polynomial *f, const mc_real d_a[3],
                                                const mc_real d_b[3], mc_real weight, bool standing,
                                                const mc_real *v)
{
    mc_triplet_gradients out = {{0}, {0}, {0}};
    const mc_real a = sqrt(mc_dot(d_a, d_a)), b = sqrt(mc_dot(d_b, d_b));
    if (!(a < f->range && b < f->range)) return out;
    mc_real e_a[3], e_c[3];
    const mc_real c = sqrt(mc_apart(d_a, d_b, e_c));
    for (int k = 0; k < 3; k++) {
        e_a[k] = d_a[k] / a;
        e_c[k] /= c;
    }
    const mc_triplet_slopes s = mc_triplet_at(standing ? 3 : 1, f, a, b, c);
    const mc_real f_a = s.f[1][0][0], f_c = s.f[0][0][1], f_ac = s.f[1][0][1];
    const mc_real cosine = mc_dot(e_a, e_c), v_a = standing ? mc_dot(v, e_a) : 0,
                  v_c = standing ? mc_dot(v, e_c) : 0;
    mc_real by[3]; /* a, b and c */
    MC_UNROLLED_FOR (k, 3) {
        const int p = k == 0, q = k == 1, r = k == 2;
        by[k] = weight * s.f[p][q][r];
        if (standing)
            by[k] += (s.f[p + 2][q][r] + s.f[p][q][r + 2]) / 2 + s.f[p + 1][q][r] * (1 / a + v_a) +
                     s.f[p][q][r + 1] * (1 / c + v_c) + s.f[p + 1][q][r + 1] * cosine;
    }
    MC_UNROLLED_FOR (k, 3) {
        mc_real along_a = by[0] * e_a[k], along_c = by[2] * e_c[k];
        if (standing) {
            along_a +=
                (f_a * (v[k] - (v_a + 1 / a) * e_a[k]) + f_ac * (e_c[k] - cosine * e_a[k])) / a;
            along_c +=
                (f_c * (v[k] - (v_c + 1 / c) * e_c[k]) + f_ac * (e_a[k] - cosine * e_c[k])) / c;
        }
        out.visited[k] = along_a + along_c;
        out.partner[k] = by[1] * d_b[k] / b - along_c;
        out.value[k] = f_a * e_a[k] + f_c * e_c[k];
    }
    return out;
}

/* Visits an electron's quadrature points, with a partner at d_b. Adds to the ion's row of their
 * sums, or else to the partner's gradient. */
MC_INLINE void mc_triplet_visit_points(const mc_force_batch *batch, const mc_force_polynomial *f,
                                       int ion, const mc_force_electron *visited,
                                       const mc_real d_b[3], bool for_partner, mc_real gradient[3])
{
    if (!(mc_dot(d_b, d_b) < f->range * f->range)) return;
    for (int sphere = visited->first_sphere; sphere < visited->end_sphere; sphere++) {
        const mc_sphere_view view =
            mc_view_sphere(&batch->spheres[sphere], batch->tables.ions[ion].position.v);
        if (view.gap >= f->range) continue;
        mc_force_vector *stored = &batch->on_spheres[mc_sphere_entry(batch, ion, sphere)],
                        sums = {{0, 0, 0}, 0};
        if (!for_partner) sums = *stored;
        for (int q = 0; q < view.point_count; q++) {
            const mc_force_vector point = batch->jastrow_points[mc_sphere_entry(batch, q, sphere)];
            if (point.w == 0) continue;
            mc_real d_a[3];
            mc_view_point(&view, &point, d_a);
            const mc_triplet_gradients g = mc_visit_triplet(f, d_a, d_b, -point.w, false, NULL);
            mc_add_to_sphere(&point, for_partner ? g.partner : g.visited, &sums);
        }
        if (!for_partner) *stored = sums;
        for (int k = 0; for_partner && k < 3; k++) gradient[k] += sums.v[k];
    }
}

MC_INLINE void mc_force_three_body(const mc_force_batch *batch, int electron, int ion)
{
    const mc_force_tables *t = &batch->tables;
    const int i = electron % t->electrons;
    const mc_force_electron *all = batch->electrons + (electron - i), own = all[i];
    const mc_force_vector centre = t->ions[ion].position;
    mc_force_slopes slopes = *mc_on_electron(batch, ion, electron);
    mc_real d_i[3], d_j[3];
    const mc_real nearest = sqrt(mc_apart(own.position.v, centre.v, d_i)) - own.velocity.w;
    for (int term = 0; term < t->three_body_count; term++)
        for (int j = 0; j < t->electrons; j++) {
            const int spins = mc_force_spin_of(t, i) * MC_SPINS + mc_force_spin_of(t, j);
            const mc_force_polynomial f =
                t->three_body[(term * t->species_count + t->ions[ion].species) * MC_SPINS *
                                  MC_SPINS +
                              spins];
            if (j == i || !f.g || nearest >= f.range) continue;
            const mc_force_electron other = all[j];
            mc_apart(other.position.v, centre.v, d_j);
            const mc_triplet_gradients mine =
                mc_visit_triplet(&f, d_i, d_j, own.position.w, true, own.velocity.v);
            const mc_triplet_gradients theirs =
                mc_visit_triplet(&f, d_j, d_i, other.position.w, true, other.velocity.v);
            for (int k = 0; k < 3; k++) {
                slopes.log.v[k] -= mine.value[k];
                slopes.energy.v[k] += mine.visited[k] + theirs.partner[k];
            }
            mc_triplet_visit_points(batch, &f, ion, &own, d_j, false, slopes.energy.v);
            mc_triplet_visit_points(batch, &f, ion, &other, d_i, true, slopes.energy.v);
        }
    *mc_on_electron(batch, ion, electron) = slopes;
}
