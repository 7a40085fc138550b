/* The determinants' part in the forces, for LCAO orbitals. With B of wavefunction/derivatives.h, a
 * change of the orbitals at the electrons and at the quadrature points gives
 *     d ln Psi = sum_i y_i . d phi(r_i),    d E_L = sum_i y_i . d B_i + z_i . d phi(r_i)
 * where z_i is the derivative of y_i along Phi + lambda B. Folding y and z into the basis leaves
 * one polynomial for each shell. The order of work is C y,  mc_force_operate,  B = C^T b,
 * mc_force_complete_operator,  z,  C z,  mc_force_orbitals and then, if the orbitals respond, d ln
 * Psi / dC = chi y and dE_L / dC = b y + chi z. A cusp correction moves with its nucleus, and keeps
 * its shape. */
#pragma once
#include "estimators/forces/batch.h"
#include "estimators/forces/slopes.h"
#include "orbitals/lcao/angular.h"
#include "orbitals/lcao/shell_jets.h"

/* Up to `order`. */
MC_INLINE mc_radial_slopes mc_shell_slopes(int order, const mc_force_set *set,
                                           const mc_force_shell *shell, mc_real r2)
{
    const mc_force_primitive *p = set->primitives + shell->first_primitive,
                             *end = set->primitives + shell->end_primitive;
    mc_radial_slopes f = {{0, 0, 0, 0}};
    for (; shell->slater && p < end; p++) {
        const mc_real r = sqrt(r2), rate = p->power / r;
        mc_real term[4];
        mc_radial_of_exponential(p->coefficient * mc_power(r, (int)p->power) * exp2(p->rate * r),
                                 rate - p->exponent, -rate / r, 2 * rate / r2, r, term);
        MC_UNROLLED_FOR (k, order + 1) f.r[k] += term[k];
    }
    for (; p < end; p++) {
        const mc_force_primitive own = *p;
#ifndef __CUDA_ARCH__
        if (own.exponent * r2 > 45) continue; /* far below rounding; a GPU is quicker not to ask */
#endif
        mc_real g = own.coefficient * exp2(own.rate * r2);
        MC_UNROLLED_FOR (k, order + 1) {
            f.r[k] += g;
            g *= -2 * own.exponent;
        }
    }
    return f;
}

/* One electron of the batch, with one centre. */
typedef struct MC_REAL_NAME(mc_orbital_item) {
    const mc_force_batch *batch;
    const mc_force_set *set;
    const mc_force_matrices *matrices;
    int electron, ion;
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

/* Adds the points' part to b, and to the sums of their spheres. */
MC_INLINE void mc_operate_at_points(int l, const mc_orbital_item *item, const mc_force_shell *shell,
                                    mc_real *b)
{
    const mc_force_batch *batch = item->batch;
    mc_real y[MC_MOST_MONOMIALS];
    MC_EACH_MONOMIAL (m, l) y[m] = item->matrices->folded_y[mc_orbital_entry(item, shell, m)];
    for (int sphere = item->own.first_sphere; sphere < item->own.end_sphere; sphere++) {
        const mc_sphere_view view = mc_view_sphere(&batch->spheres[sphere], item->centre.v);
        if (view.gap >= shell->cutoff) continue;
        mc_force_vector *stored = &batch->on_spheres[mc_sphere_entry(batch, item->ion, sphere)],
                        sums = *stored;
        for (int q = 0; q < view.point_count; q++) {
            const mc_force_vector point = batch->orbital_points[mc_sphere_entry(batch, q, sphere)];
            mc_real d[3], gradient[3] = {0, 0, 0};
            const mc_radial_slopes f =
                mc_shell_slopes(1, item->set, shell, mc_view_point(&view, &point, d));
            mc_add_value_gradient(l, f, y, d, point.w, gradient);
            mc_add_to_sphere(&point, gradient, &sums);
            MC_EACH_MONOMIAL (m, l)
                b[m] += point.w * f.r[0] * mc_monomial(mc_monomial_powers(l, m), d);
        }
        *stored = sums;
    }
}

MC_INLINE void mc_operate_on_shell(int l, const mc_orbital_item *item, const mc_force_shell *shell)
{
    mc_real b[MC_MOST_MONOMIALS];
    MC_EACH_MONOMIAL (m, l) b[m] = 0;
    if (item->r < shell->cutoff) {
        const mc_radial_slopes f = mc_shell_slopes(2, item->set, shell, item->r2);
        MC_EACH_MONOMIAL (m, l) b[m] = mc_kinetic_part(item, f, mc_monomial_powers(l, m));
    }
    if (item->own.first_sphere < item->own.end_sphere &&
        item->r - item->own.velocity.w < shell->cutoff)
        mc_operate_at_points(l, item, shell, b);
    MC_EACH_MONOMIAL (m, l) item->matrices->operated[mc_orbital_entry(item, shell, m)] = b[m];
}

/* Calls function(l, item, shell, ...) for each of the centre's shells, with a constant l up to f.
 */
#define MC_EACH_SHELL(item, function, ...)                                                         \
    for (int k_ = (item).set->first_shell[(item).ion];                                             \
         k_ < (item).set->first_shell[(item).ion + 1]; k_++) {                                     \
        const mc_force_shell shell = (item).set->shells[k_];                                       \
        switch (shell.l) {                                                                         \
        case 0: function(0, __VA_ARGS__); break;                                                   \
        case 1: function(1, __VA_ARGS__); break;                                                   \
        case 2: function(2, __VA_ARGS__); break;                                                   \
        case 3: function(3, __VA_ARGS__); break;                                                   \
        default: function(shell.l, __VA_ARGS__);                                                   \
        }                                                                                          \
    }

/* Sets b for the centre's functions, and adds the gradients by the quadrature points. */
MC_INLINE void mc_force_operate(const mc_force_batch *batch, int electron, int ion)
{
    const mc_orbital_item item = mc_orbital_item_of(batch, electron, ion);
    MC_EACH_SHELL(item, mc_operate_on_shell, &item, &shell)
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
    MC_EACH_SHELL(item, mc_add_shell_slopes, &item, &shell, &slopes)
    const size_t first = (size_t)electron * batch->tables.pitch;
    mc_radial_slopes f;
    for (int j = 0; item.r < item.set->cusp_radius && j < item.set->orbitals; j++)
        if (mc_cusp_slopes(item.set, ion, j, item.r2, &f))
            mc_add_orbital_slopes(0, &item, f, batch->y + first + j, batch->z + first + j, &slopes);
    *mc_on_electron(batch, ion, item.electron) = slopes;
}
