/* From the rows of a batch to each walker's sample (estimators/forces/sample.h). The space warp
 * (Umrigar, Int. J. Quantum Chem. 36, 217 (1989)) carries an electron along with ion I by
 *     w_I = k_I / sum_J k_J,    k_I = |r - R_I|^-power
 * The three passes go in this order, and the last two are repeated for each estimator. */
#pragma once
#include "estimators/forces/batch.h"
#include "estimators/forces/sample.h"

/* A point lies at R_I + r n, so it follows the ion, and the electron's distance from it. */
MC_INLINE void mc_force_total_spheres(const mc_force_batch *batch, int electron)
{
    const mc_force_electron *own = &batch->electrons[electron];
    for (int index = own->first_sphere; index < own->end_sphere; index++) {
        mc_force_sphere *sphere = &batch->spheres[index];
        mc_force_vector sum = {{0, 0, 0}, 0};
        for (int row = 0; row < mc_force_rows(&batch->tables); row++) {
            const mc_force_vector part = batch->on_spheres[mc_sphere_entry(batch, row, index)];
            for (int k = 0; k < 3; k++) sum.v[k] += part.v[k];
            sum.w += part.w;
        }
        for (int k = 0; k < 3; k++) {
            sphere->on_electron[k] += sum.w * sphere->d[k] / (sphere->centre.w * sphere->centre.w);
            sphere->on_ion[k] = sum.v[k] - sphere->on_electron[k];
        }
    }
}

/* An electron as an ion sees it. */
typedef struct {
    double local[3];           /* the gradient of the local potential, by the electron */
    double k, log_gradient[3]; /* of the warp; k is 0 without one */
} mc_ion_view;

MC_INLINE mc_ion_view mc_view_ion(const mc_force_tables *t, const mc_force_settings *settings,
                                  const mc_force_electron *electron, int ion)
{
    const mc_force_cubics *local = &t->species[t->ions[ion].species].local;
    mc_real d[3], f[4] = {0, 0, 0, 0};
    const mc_real r2 = mc_apart(electron->position.v, t->ions[ion].position.v, d), r = sqrt(r2),
                  inverse2 = 1 / r2;
    if (local->rows) mc_force_cubics_at(local, r, f);
    const double power = settings->warp_power;
    mc_ion_view view;
    view.k = power == 4 ? (double)inverse2 * inverse2 : power > 0 ? pow((double)r, -power) : 0;
    for (int k = 0; k < 3; k++) {
        view.local[k] = (f[1] - f[0] / r) * inverse2 * d[k];
        view.log_gradient[k] = -power * (inverse2 * d[k]);
    }
    return view;
}

MC_INLINE void mc_force_total_electron(const mc_force_batch *batch,
                                       const mc_force_settings *settings, int electron)
{
    const mc_force_tables *t = &batch->tables;
    const mc_force_electron own = batch->electrons[electron];
    mc_force_warp warp = {{0, 0, 0}, 0, {0, 0, 0}};
    for (int row = 0; row < mc_force_rows(t); row++) {
        const mc_force_vector part = mc_on_electron(batch, row, electron)->energy;
        for (int k = 0; k < 3; k++) warp.energy[k] += part.v[k];
    }
    for (int sphere = own.first_sphere; sphere < own.end_sphere; sphere++)
        for (int k = 0; k < 3; k++) warp.energy[k] += batch->spheres[sphere].on_electron[k];
    for (int ion = 0; ion < t->ion_count; ion++) {
        const mc_ion_view view = mc_view_ion(t, settings, &own, ion);
        warp.norm += view.k;
        for (int k = 0; k < 3; k++) {
            warp.energy[k] += view.local[k];
            warp.mean_gradient[k] += view.k * view.log_gradient[k];
        }
    }
    if (warp.norm == 0) warp.norm = 1;
    for (int k = 0; k < 3; k++) {
        warp.mean_gradient[k] /= warp.norm;
        if (t->trap.present)
            warp.energy[k] +=
                t->trap.stiffness * (own.position.v[k] + t->centre[k] - t->trap.centre[k]);
    }
    batch->warps[electron] = warp;
}

/* The weight that gives the slopes a finite variance. */
MC_INLINE double mc_force_node_weight(const mc_force_batch *batch,
                                      const mc_force_settings *settings, int walker)
{
    double square = 0;
    for (int i = 0; i < batch->tables.electrons; i++) {
        const mc_force_vector v = batch->electrons[walker * batch->tables.electrons + i].velocity;
        const double own = mc_dot(v.v, v.v);
        square = settings->in_columns ? square + own : fmax(square, own);
    }
    return mc_node_weight(square * settings->node_distance * settings->node_distance,
                          settings->in_columns);
}

MC_INLINE void mc_force_total_ion(const mc_force_batch *batch, const mc_force_settings *settings,
                                  const mc_force_history *history, int walker, int ion,
                                  mc_force_outcome outcome)
{
    const mc_force_tables *t = &batch->tables;
    double of_operator[3], of_psi[3] = {0, 0, 0}, log[3] = {0, 0, 0};
    for (int k = 0; k < 3; k++) of_operator[k] = t->ions[ion].repulsion[k];
    for (int electron = walker * t->electrons; electron < (walker + 1) * t->electrons; electron++) {
        const mc_force_electron own = batch->electrons[electron];
        const mc_force_slopes part = *mc_on_electron(batch, ion, electron);
        const mc_force_warp *warp = &batch->warps[electron];
        const mc_ion_view view = mc_view_ion(t, settings, &own, ion);
        const double w = view.k / warp->norm;
        for (int k = 0; k < 3; k++) {
            of_operator[k] -= view.local[k];
            of_psi[k] += w * warp->energy[k] - part.energy.v[k];
            log[k] +=
                w * (own.velocity.v[k] + (view.log_gradient[k] - warp->mean_gradient[k]) / 2) -
                part.log.v[k];
        }
        for (int index = own.first_sphere; index < own.end_sphere; index++) {
            const mc_force_vector points = batch->on_spheres[mc_sphere_entry(batch, ion, index)];
            const mc_force_sphere *sphere = &batch->spheres[index];
            for (int k = 0; k < 3; k++) {
                of_psi[k] -= points.v[k];
                if (sphere->ion == ion) of_operator[k] += sphere->on_ion[k];
            }
        }
    }
    const double energy = mc_force_energy(t, outcome.energies);
    const double weight = mc_force_node_weight(batch, settings, walker);
    const mc_real *response = batch->responses + 3 * (2 * walker * t->ion_count + ion);
    for (int k = 0; k < 3; k++) {
        if (!settings->in_columns && mc_forces_respond(t)) {
            of_psi[k] += response[k];
            log[k] += response[3 * t->ion_count + k];
        }
        const mc_force_sample own = {weight * of_operator[k], weight * of_psi[k], weight * log[k],
                                     energy};
        mc_force_terms(settings, history, own, 3 * ion + k, outcome.past, outcome.terms);
    }
}

/* In place of all the passes, in a step that holds the slopes. */
MC_INLINE void mc_force_hold_ion(const mc_force_batch *batch, const mc_force_settings *settings,
                                 const mc_force_history *history, int ion, mc_force_outcome outcome)
{
    const double energy = mc_force_energy(&batch->tables, outcome.energies);
    for (int c = 3 * ion; c < 3 * ion + 3; c++)
        mc_diffusion_terms(settings, history, 0, energy, c, outcome.past, outcome.terms);
}
