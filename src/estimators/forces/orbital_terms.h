/* The determinants' part in the forces, for LCAO orbitals. With B of wavefunction/derivatives.h, a
 * change of the orbitals at the electrons and at the quadrature points gives
 *     d ln Psi = sum_i y_i . d phi(r_i),    d E_L = sum_i y_i . d B_i + z_i . d phi(r_i)
 * where z_i is the derivative of y_i along Phi + lambda B. Folding y and z into the basis leaves
 * one polynomial for each shell. The order of work is C y, mc_force_operate,
 * mc_force_operate_at_points, B = C^T b, mc_force_complete_operator, z, C z, mc_force_orbitals and
 * then, if the orbitals respond, d ln Psi / dC = chi y and dE_L / dC = b y + chi z. A cusp
 * correction moves with its nucleus, and keeps its shape. */
#pragma once
#include "estimators/forces/batch.h"
#include "estimators/forces/slopes.h"
#include "orbitals/lcao/angular.h"
#include "orbitals/lcao/shell_jets.h"

/* A Gaussian that has decayed by exp(-MC_FADED) is far below rounding. */
#define MC_FADED ((mc_real)(sizeof(mc_real) == sizeof(float) ? 22 : 42))

MC_INLINE void mc_slater_slopes(mc_force_primitive p, mc_real r2, mc_real term[4])
{
    const mc_real r = sqrt(r2), rate = p.power / r;
    mc_radial_of_exponential(p.coefficient * mc_power(r, (int)p.power) * exp2(p.rate * r),
                             rate - p.exponent, -rate / r, 2 * rate / r2, r, term);
}

/* Up to `order`. */
MC_INLINE mc_radial_slopes mc_shell_slopes(int order, const mc_force_set *set,
                                           const mc_force_shell *shell, mc_real r2)
{
    mc_radial_slopes f = {{0, 0, 0, 0}};
    MC_ROLLED_FOR (k, shell->end_primitive - shell->first_primitive) {
        const mc_force_primitive p = set->primitives[shell->first_primitive + k];
        mc_real term[4];
        if (shell->slater) {
            mc_slater_slopes(p, r2, term);
        } else {
            if (p.exponent * r2 > MC_FADED) continue;
            term[0] = p.coefficient * exp2(p.rate * r2);
            MC_UNROLLED_FOR (j, order) term[j + 1] = -2 * p.exponent * term[j];
        }
        MC_UNROLLED_FOR (j, order + 1) f.r[j] += term[j];
    }
    return f;
}

/* One electron of the batch, with one centre. */
typedef struct MC_REAL_NAME(mc_orbital_item) {
    const mc_force_batch *batch;
    const mc_force_set *set;
    const mc_force_matrices *matrices;
    int electron, ion, first_shell, end_shell;
    mc_force_electron own;
    mc_force_vector centre;
    mc_real d[3], r2, r;
} mc_orbital_item;

MC_INLINE int mc_force_set_of(const mc_force_tables *tables, int electron)
{
    return tables->set_count > 1 ? mc_force_spin_of(tables, electron % tables->electrons) : 0;
}

MC_INLINE mc_orbital_item mc_orbital_item_of(const mc_force_batch *batch, int electron, int ion)
{
    const mc_force_tables *t = &batch->tables;
    const int s = mc_force_set_of(t, electron);
    mc_orbital_item item = {batch,
                            &t->sets[s],
                            &batch->sets[s],
                            electron,
                            ion,
                            t->sets[s].first_shell[ion],
                            t->sets[s].first_shell[ion + 1],
                            batch->electrons[electron],
                            t->ions[ion].position,
                            {0, 0, 0},
                            0,
                            0};
    item.r2 = mc_apart(item.own.position.v, item.centre.v, item.d);
    item.r = sqrt(item.r2);
    return item;
}

/* The place of a shell's function m in a matrix [functions][columns]. */
MC_INLINE size_t mc_orbital_entry(const mc_orbital_item *item, const mc_force_shell *shell, int m)
{
    return (size_t)(shell->first_function + m) * mc_force_columns(item->batch) + item->electron;
}

/* -lap chi / 2 - grad J . grad chi */
MC_INLINE mc_real mc_kinetic_part(const mc_orbital_item *item, mc_radial_slopes f, mc_powers powers)
{
    const mc_shell_radial radial = {f.r[0], f.r[1], f.r[1] + item->r2 * f.r[2]};
    mc_real chi[5];
    mc_cartesian_vgl(radial, item->d, powers.of[0], powers.of[1], powers.of[2], chi);
    return -chi[4] / 2 - mc_dot(item->own.jastrow_gradient, chi + 1);
}

MC_INLINE void mc_operate_on_shell(int l, const mc_orbital_item *item, const mc_force_shell *shell)
{
    mc_radial_slopes f = {{0, 0, 0, 0}};
    if (item->r < shell->cutoff) f = mc_shell_slopes(2, item->set, shell, item->r2);
    MC_EACH_MONOMIAL (m, l)
        item->matrices->operated[mc_orbital_entry(item, shell, m)] =
            mc_kinetic_part(item, f, mc_monomial_powers(l, m));
}

/* Some of a sphere's points go through all of a centre's shells together, in registers. */
enum { MC_GROUP_POINTS = 48 / sizeof(mc_real) };
#define MC_EACH_POINT(q) MC_DEVICE_UNROLLED_FOR(q, MC_GROUP_POINTS)

typedef struct MC_REAL_NAME(mc_orbital_points) {
    mc_real d[3][MC_GROUP_POINTS], r2[MC_GROUP_POINTS]; /* from the centre */
    mc_real weights[MC_GROUP_POINTS];                   /* 0 beyond the sphere's last point */
    mc_real gap;
    /* The gradient by a point is g = weight (outward d + sum R grad P). */
    mc_real outward[MC_GROUP_POINTS];
    mc_real total[3], radial; /* the sums over the points of g and of g . d, without `outward` */
} mc_orbital_points;

/* Sets R and R_1 at each point. */
MC_INLINE void mc_shell_at_points(const mc_force_set *set, const mc_force_shell *shell,
                                  const mc_orbital_points *at, mc_real *values, mc_real *slopes)
{
    MC_EACH_POINT (q) values[q] = slopes[q] = 0;
    MC_ROLLED_FOR (k, shell->end_primitive - shell->first_primitive) {
        const mc_force_primitive p = set->primitives[shell->first_primitive + k];
        const mc_real rate = -2 * p.exponent * p.coefficient;
        if (shell->slater) {
            MC_EACH_POINT (q) {
                mc_real term[4];
                mc_slater_slopes(p, at->r2[q], term);
                values[q] += term[0];
                slopes[q] += term[1];
            }
        } else if (p.exponent * at->gap * at->gap < MC_FADED) {
            MC_EACH_POINT (q) {
                const mc_real g = exp2(p.rate * at->r2[q]);
                values[q] += p.coefficient * g;
                slopes[q] += rate * g;
            }
        }
    }
}

/* Adds the points' part to b, and a shell's part to their gradients. The sum of R grad P needs only
 * the sums of the monomials of one degree less, and d . grad P = l P. */
MC_INLINE void mc_add_shell_at_points(int l, const mc_orbital_item *item,
                                      const mc_force_shell *shell, const mc_real *values,
                                      const mc_real *slopes, mc_orbital_points *at)
{
    mc_real y[MC_MOST_MONOMIALS], b[MC_MOST_MONOMIALS], lower[MC_MOST_MONOMIALS];
    MC_EACH_MONOMIAL (m, l) {
        y[m] = item->matrices->folded_y[mc_orbital_entry(item, shell, m)];
        b[m] = lower[m] = 0;
    }
    MC_EACH_POINT (q) {
        const mc_real d[3] = {at->d[0][q], at->d[1][q], at->d[2][q]},
                      value = at->weights[q] * values[q];
        mc_real polynomial = 0;
        MC_EACH_MONOMIAL (m, l) {
            const mc_real monomial = mc_monomial(mc_monomial_powers(l, m), d);
            b[m] += value * monomial;
            polynomial += y[m] * monomial;
        }
        MC_EACH_MONOMIAL (m, l - 1)
            lower[m] += value * mc_monomial(mc_monomial_powers(l - 1, m), d);
        at->outward[q] += slopes[q] * polynomial;
    }
    MC_EACH_MONOMIAL (m, l) {
        const mc_powers p = mc_monomial_powers(l, m);
        item->matrices->operated[mc_orbital_entry(item, shell, m)] += b[m];
        if (l > 0) at->radial += (mc_real)l * y[m] * b[m];
        MC_UNROLLED_FOR (k, 3)
            if (p.of[k] > 0)
                at->total[k] += (mc_real)p.of[k] * y[m] *
                                lower[mc_monomial_index(p.of[1] - (k == 1), p.of[2] - (k == 2))];
    }
}

/* Calls function(l, ...), with a constant l up to f. */
#define MC_WITH_DEGREE(l, function, ...)                                                           \
    switch (l) {                                                                                   \
    case 0: function(0, __VA_ARGS__); break;                                                       \
    case 1: function(1, __VA_ARGS__); break;                                                       \
    case 2: function(2, __VA_ARGS__); break;                                                       \
    case 3: function(3, __VA_ARGS__); break;                                                       \
    default: function(l, __VA_ARGS__);                                                             \
    }

/* A sphere's points from number `first` on. */
MC_INLINE void mc_operate_at_points(const mc_orbital_item *item, const mc_sphere_view *view,
                                    int sphere, int first)
{
    const mc_force_batch *batch = item->batch;
    mc_orbital_points at = {{{0}}, {0}, {0}, fmax(view->gap, (mc_real)0), {0}, {0}, 0};
    MC_EACH_POINT (q) {
        const bool exists = first + q < view->point_count;
        const mc_force_vector point =
            batch->orbital_points[mc_sphere_entry(batch, exists ? first + q : first, sphere)];
        mc_real d[3];
        at.r2[q] = mc_view_point(view, &point, d);
        at.weights[q] = exists ? point.w : 0;
        for (int k = 0; k < 3; k++) at.d[k][q] = d[k];
    }
    for (int k = item->first_shell; k < item->end_shell; k++) {
        const mc_force_shell shell = item->set->shells[k];
        if (at.gap >= shell.cutoff) continue;
        mc_real values[MC_GROUP_POINTS], slopes[MC_GROUP_POINTS];
        mc_shell_at_points(item->set, &shell, &at, values, slopes);
        MC_WITH_DEGREE(shell.l, mc_add_shell_at_points, item, &shell, values, slopes, &at)
    }
    MC_EACH_POINT (q) {
        const mc_real outward = at.weights[q] * at.outward[q];
        for (int k = 0; k < 3; k++) at.total[k] += outward * at.d[k][q];
        at.radial += outward * at.r2[q];
    }
    mc_force_vector *sums = &batch->on_spheres[mc_sphere_entry(batch, item->ion, sphere)];
    for (int k = 0; k < 3; k++) sums->v[k] += at.total[k];
    sums->w += at.radial - mc_dot(view->apart, at.total);
}

/* Sets b for the centre's functions, but for the quadrature points. */
MC_INLINE void mc_force_operate(const mc_force_batch *batch, int electron, int ion)
{
    const mc_orbital_item item = mc_orbital_item_of(batch, electron, ion);
    for (int k = item.first_shell; k < item.end_shell; k++) {
        const mc_force_shell shell = item.set->shells[k];
        MC_WITH_DEGREE(shell.l, mc_operate_on_shell, &item, &shell)
    }
}

/* Adds the points' part to b, and the gradients by them to their spheres' sums. */
MC_INLINE void mc_force_operate_at_points(const mc_force_batch *batch, int electron, int ion)
{
    const mc_orbital_item item = mc_orbital_item_of(batch, electron, ion);
    for (int sphere = item.own.first_sphere; sphere < item.own.end_sphere; sphere++) {
        const mc_sphere_view view = mc_view_sphere(&batch->spheres[sphere], item.centre.v);
        for (int first = 0; view.gap < item.set->cutoffs[ion] && first < view.point_count;
             first += MC_GROUP_POINTS)
            mc_operate_at_points(&item, &view, sphere, first);
    }
}

/* What the correction adds to orbital j (orbitals/lcao/cusp.h). False beyond its radius. */
MC_INLINE bool mc_cusp_slopes(const mc_force_set *set, int ion, int j, mc_real r2,
                              mc_radial_slopes *f)
{
    const mc_cusp *cusp = &set->cusps[ion * set->orbitals + j];
    const double r = sqrt((double)r2);
    if (r >= cusp->radius) return false;
    if (set->cusp_pieces)
        mc_cusp_piece_factors(cusp, set->cusp_pieces, set->orbitals, ion, j, r, f->r);
    else
        mc_cusp_radial_factors(cusp, r, f->r);
    for (const mc_force_shell *shell = set->shells + set->first_shell[ion];
         shell < set->shells + set->first_shell[ion + 1] && shell->l == 0; shell++) {
        if (r >= shell->cutoff) continue;
        const mc_radial_slopes part = mc_shell_slopes(3, set, shell, r2);
        const mc_real weight = set->coefficients[(size_t)shell->first_function * set->orbitals + j];
        for (int k = 0; k < 4; k++) f->r[k] -= weight * part.r[k];
    }
    return true;
}

/* Sets an electron's row of B: C^T b, and what mc_force_operate does, for the cusp corrections. */
MC_INLINE void mc_force_complete_operator(const mc_force_batch *batch, int electron)
{
    const mc_force_tables *t = &batch->tables;
    const int s = mc_force_set_of(t, electron);
    const mc_force_set *set = &t->sets[s];
    const mc_real *y = batch->y + (size_t)electron * t->pitch;
    mc_real *b = batch->b + (size_t)electron * t->pitch;
    for (int j = 0; j < set->orbitals; j++)
        b[j] = batch->sets[s].unfolded[(size_t)j * mc_force_columns(batch) + electron];
    for (int ion = 0; set->cusps && ion < t->ion_count; ion++) {
        const mc_orbital_item item = mc_orbital_item_of(batch, electron, ion);
        mc_radial_slopes f;
        for (int j = 0; item.r < set->cusp_radius && j < set->orbitals; j++)
            if (mc_cusp_slopes(set, ion, j, item.r2, &f))
                b[j] += mc_kinetic_part(&item, f, mc_monomial_powers(0, 0));
        for (int sphere = item.own.first_sphere; sphere < item.own.end_sphere; sphere++) {
            const mc_sphere_view view = mc_view_sphere(&batch->spheres[sphere], item.centre.v);
            for (int q = 0; view.gap < set->cusp_radius && q < view.point_count; q++) {
                const mc_force_vector point =
                    batch->orbital_points[mc_sphere_entry(batch, q, sphere)];
                mc_real d[3], gradient[3] = {0, 0, 0};
                const mc_real r2 = mc_view_point(&view, &point, d);
                for (int j = 0; j < set->orbitals; j++) {
                    if (!mc_cusp_slopes(set, ion, j, r2, &f)) continue;
                    b[j] += point.w * f.r[0];
                    mc_add_value_gradient(0, f, &y[j], d, point.w, gradient);
                }
                mc_add_to_sphere(&point, gradient,
                                 &batch->on_spheres[mc_sphere_entry(batch, ion, sphere)]);
            }
        }
    }
}

MC_INLINE void mc_add_orbital_slopes(int l, const mc_orbital_item *item, mc_radial_slopes f,
                                     const mc_real *y, const mc_real *z, mc_force_slopes *slopes)
{
    mc_add_value_gradient(l, f, y, item->d, 1, slopes->log.v);
    mc_add_value_gradient(l, f, z, item->d, 1, slopes->energy.v);
    mc_add_kinetic_gradient(l, f, y, item->d, item->own.jastrow_gradient, -1, slopes->energy.v);
}

MC_INLINE void mc_add_shell_slopes(int l, const mc_orbital_item *item, const mc_force_shell *shell,
                                   mc_force_slopes *slopes)
{
    mc_radial_slopes f = {{0, 0, 0, 0}};
    if (item->r < shell->cutoff) {
        mc_real y[MC_MOST_MONOMIALS], z[MC_MOST_MONOMIALS];
        MC_EACH_MONOMIAL (m, l) {
            y[m] = item->matrices->folded_y[mc_orbital_entry(item, shell, m)];
            z[m] = item->matrices->folded_z[mc_orbital_entry(item, shell, m)];
        }
        f = mc_shell_slopes(3, item->set, shell, item->r2);
        mc_add_orbital_slopes(l, item, f, y, z, slopes);
    }
    if (!item->set->response) return;
    MC_EACH_MONOMIAL (m, l)
        item->matrices->folded_z[mc_orbital_entry(item, shell, m)] =
            f.r[0] * mc_monomial(mc_monomial_powers(l, m), item->d);
}

/* Adds the gradients by the electron. If the orbitals respond, it leaves chi in place of C z. */
MC_INLINE void mc_force_orbitals(const mc_force_batch *batch, int electron, int ion)
{
    const mc_orbital_item item = mc_orbital_item_of(batch, electron, ion);
    mc_force_slopes slopes = *mc_on_electron(batch, ion, item.electron);
    for (int k = item.first_shell; k < item.end_shell; k++) {
        const mc_force_shell shell = item.set->shells[k];
        MC_WITH_DEGREE(shell.l, mc_add_shell_slopes, &item, &shell, &slopes)
    }

    const size_t first = (size_t)electron * batch->tables.pitch;
    mc_radial_slopes f;
    for (int j = 0; item.r < item.set->cusp_radius && j < item.set->orbitals; j++)
        if (mc_cusp_slopes(item.set, ion, j, item.r2, &f))
            mc_add_orbital_slopes(0, &item, f, batch->y + first + j, batch->z + first + j, &slopes);
    *mc_on_electron(batch, ion, item.electron) = slopes;
}
