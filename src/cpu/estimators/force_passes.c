/* Compiled for each precision. */
#include "cpu/estimators/force_passes.h"

#include "estimators/forces/metric.h"
#include "estimators/forces/orbital_terms.h"
#include "estimators/forces/pair_terms.h"
#include "estimators/forces/separable_term.h"
#include "estimators/forces/three_body_term.h"

#include <cblas.h>

typedef struct {
    mc_real *first;
    int pitch;
} matrix;

/* c[rows][columns] = a b + beta c, by rows. With `transpose`, b is stored as [columns][inner]. */
static void multiply(int rows, int columns, int inner, const mc_real *a, int a_pitch,
                     const mc_real *b, int b_pitch, bool transpose, mc_real beta, matrix c)
{
    _Generic(beta, float
             : cblas_sgemm, double
             : cblas_dgemm)(CblasRowMajor, CblasNoTrans, transpose ? CblasTrans : CblasNoTrans,
                            rows, columns, inner, 1, a, a_pitch, b, b_pitch, beta, c.first,
                            c.pitch);
}

void MC_REAL_NAME(mc_force_jastrow_passes)(const mc_force_batch *batch)
{
    const mc_force_tables *t = &batch->tables;
    for (int site = 0; site < t->site_count; site++)
        for (int part = 0; part < MC_SITE_TALLIES; part++)
            mc_force_tally_site(batch, 0, site, part);
    for (int i = 0; i < t->electrons; i++) {
        for (int slice = 0; slice < t->slices; slice++) mc_force_two_body(batch, i, slice);
        for (int ion = 0; ion < t->ion_count; ion++) {
            mc_force_one_body(batch, i, ion);
            if (t->site_count > 0) mc_force_separable(batch, i, ion);
            if (t->three_body_count > 0) mc_force_three_body(batch, i, ion);
        }
    }
}

/* C y or C z. */
static void fold(const mc_force_batch *batch, int s, const mc_real *vectors, mc_real *folded)
{
    const mc_force_tables *t = &batch->tables;
    const mc_force_set *set = &t->sets[s];
    multiply(set->functions, t->electrons, set->orbitals, set->coefficients, set->orbitals, vectors,
             t->pitch, true, 0, (matrix){folded, t->electrons});
}

void MC_REAL_NAME(mc_force_operator_passes)(const mc_force_batch *batch)
{
    const mc_force_tables *t = &batch->tables;
    for (int s = 0; s < t->set_count; s++) fold(batch, s, batch->y, batch->sets[s].folded_y);
    for (int ion = 0; ion < t->ion_count; ion++)
        for (int i = 0; i < t->electrons; i++) {
            mc_force_operate(batch, i, ion);
            mc_force_operate_at_points(batch, i, ion);
        }
    for (int s = 0; s < t->set_count; s++) {
        const mc_force_set *set = &t->sets[s];
        multiply(set->orbitals, t->electrons, set->functions, set->transposed, set->functions,
                 batch->sets[s].operated, t->electrons, false, 0,
                 (matrix){batch->sets[s].unfolded, t->electrons});
    }
    for (int i = 0; i < t->electrons; i++) mc_force_complete_operator(batch, i);
}

static void add_response(const mc_force_batch *batch, int s)
{
    const mc_force_tables *t = &batch->tables;
    const mc_force_set *set = &t->sets[s];
    const mc_force_matrices *own = &batch->sets[s];
    const int size = set->functions * set->orbitals, first = set->first_electron;
    const mc_real *chi = own->folded_z + first, *y = batch->y + (size_t)first * t->pitch;
    const matrix energy = {own->by_coefficients, set->orbitals},
                 logarithm = {own->by_coefficients + size, set->orbitals};
    multiply(set->functions, set->orbitals, set->electrons, own->operated + first, t->electrons, y,
             t->pitch, false, 0, energy);
    multiply(set->functions, set->orbitals, set->electrons, chi, t->electrons,
             batch->z + (size_t)first * t->pitch, t->pitch, false, 1, energy);
    multiply(set->functions, set->orbitals, set->electrons, chi, t->electrons, y, t->pitch, false,
             0, logarithm);
    multiply(2, 3 * t->ion_count, size, own->by_coefficients, size, set->response, size, true,
             (mc_real)(s > 0), (matrix){batch->responses, 3 * t->ion_count});
}

void MC_REAL_NAME(mc_force_orbital_passes)(const mc_force_batch *batch)
{
    const mc_force_tables *t = &batch->tables;
    for (int s = 0; s < t->set_count; s++) fold(batch, s, batch->z, batch->sets[s].folded_z);
    for (int ion = 0; ion < t->ion_count; ion++)
        for (int i = 0; i < t->electrons; i++) mc_force_orbitals(batch, i, ion);
    for (int s = 0; mc_forces_respond(t) && s < t->set_count; s++) add_response(batch, s);
}

static void metric_passes(const mc_force_batch *batch, const mc_force_settings *settings,
                          const mc_force_history *history, mc_stream stream,
                          mc_force_outcome outcome)
{
    for (int i = 0; i < batch->tables.electrons; i++)
        mc_metric_follow_electron(batch, settings, history, i, stream, outcome);
    for (int ion = 0; history->ends_span && ion < batch->tables.ion_count; ion++)
        mc_metric_add_scores(batch, settings, history, 0, ion, outcome.past);
}

void MC_REAL_NAME(mc_force_total_passes)(const mc_force_batch *batch,
                                         const mc_observables *observables,
                                         const mc_force_history *history, mc_stream stream,
                                         mc_force_outcome outcome)
{
    const mc_force_tables *t = &batch->tables;
    for (int i = 0; i < t->electrons && !history->holds; i++) mc_force_total_spheres(batch, i);
    for (const mc_observable *o = observables->list; o < observables->list + observables->count;
         o++) {
        if (o->kind != MC_FORCES) continue;
        if (mc_has_metric_term(&o->forces, history))
            metric_passes(batch, &o->forces, history, stream, outcome);
        for (int i = 0; i < t->electrons && !history->holds; i++)
            mc_force_total_electron(batch, &o->forces, i);
        for (int ion = 0; ion < t->ion_count; ion++)
            if (history->holds)
                mc_force_hold_ion(batch, &o->forces, history, ion, outcome);
            else
                mc_force_total_ion(batch, &o->forces, history, 0, ion, outcome);
        outcome.terms += o->size;
    }
}
