/* Compiled for each precision and instruction set. */
#include "cpu/derivatives.h"

#include "cpu/hamiltonian/quadrature.h"
#include "cpu/rotation_derivatives.h"

#include <string.h>

struct mc_differentiator {
    const mc_derivatives *derivatives;
    const mc_model *model;
    int term_count, *terms;         /* the Jastrow terms that own a block */
    mc_coefficient_sums *sums;      /* [jastrow_coefficients] */
    double (*jastrow_gradients)[3]; /* [electrons] */
    mc_rotation_scratch *rotations; /* NULL unless there are angles */
};

mc_status mc_differentiator_create(mc_differentiator **differentiator,
                                   const mc_derivatives *derivatives, const mc_step_tables *tables,
                                   mc_arena *arena, mc_error *err)
{
    const mc_model *model = tables->model;
    MC_TRY(MC_ALLOCATE(arena, *differentiator, 1, err));
    mc_differentiator *self = *differentiator;
    self->derivatives = derivatives;
    self->model = model;
    MC_TRY(MC_ALLOCATE(arena, self->terms, derivatives->block_count, err));
    for (int b = 0; b < derivatives->block_count; b++)
        if (derivatives->blocks[b].owner == MC_JASTROW_OWNER)
            self->terms[self->term_count++] = derivatives->blocks[b].term;
    MC_TRY(MC_ALLOCATE(arena, self->sums, model->wavefunction.jastrow_coefficients, err));
    if (derivatives->rotation_count > 0)
        MC_TRY(mc_rotation_scratch_create(&self->rotations, model, &tables->fermion, arena, err));
    return MC_ALLOCATE(arena, self->jastrow_gradients, model->system.electron_count, err);
}

static mc_coefficient_sums *sums_of(const mc_differentiator *self, int term)
{
    return self->sums + self->model->wavefunction.jastrows[term].first_coefficient;
}

static void visit_point(mc_worker *worker, const double r[3], const mc_visit *visit)
{
    const mc_differentiator *self = worker->differentiator;
    const mc_cpu_jastrow *jastrow = &worker->tables->jastrow;
    mc_surroundings *around = &worker->around;
    mc_real q[3];
    mc_pair_coordinates(around->cell, r, q);
    mc_surroundings_find(around, &jastrow->reach, visit->electron, q);
    for (const int *t = self->terms; t < self->terms + self->term_count; t++) {
        const mc_cpu_term term = jastrow->terms[*t];
        if (term.ops->visit)
            term.ops->visit(term.tables, around->term_states[*t], around, visit, sums_of(self, *t));
    }
}

/* The Jastrow terms share one pass, and with it each point's separations. */
static void visit_walker(mc_worker *worker)
{
    const mc_differentiator *self = worker->differentiator;
    const mc_system *system = &self->model->system;
    const mc_quadrature *quadrature = &worker->quadrature;
    const bool projectors = !quadrature->determinant_only;
    const bool spin_orbit = self->model->hamiltonian.nonlocal.spin_orbit_counts;
    const int points = projectors || spin_orbit || quadrature->l2 ? quadrature->point_count : 0;
    memset(self->sums, 0, self->model->wavefunction.jastrow_coefficients * sizeof *self->sums);
    for (int i = 0, p = 0; i < system->electron_count; i++) {
        mc_visit visit = {.electron = i, .spin = mc_spin_of(system, i)};
        double nonlocal = 0;
        for (; p < points && quadrature->points[p].electron == i; p++) {
            const mc_real term = (projectors ? quadrature->terms[p] : 0) +
                                 (spin_orbit ? quadrature->spin_orbit[p] : 0) +
                                 (quadrature->l2 ? quadrature->l2[p] : 0);
            nonlocal += term;
            visit.weight = -term;
            visit_point(worker, quadrature->points[p].r, &visit);
        }
        const mc_fermion_derivatives d = worker->fermion_ops->derivatives(worker->fermion, i);
        visit.standing = true;
        visit.weight = (mc_real)nonlocal;
        visit.inverse_mass = (mc_real)worker->tables->inverse_masses[visit.spin];
        for (int a = 0; a < 3; a++)
            visit.velocity[a] = (mc_real)(d.gradient[a] + self->jastrow_gradients[i][a]);
        visit_point(worker, worker->positions[i], &visit);
    }
}

static void finish_jastrow_term(mc_worker *worker, const mc_derivative_block *block, double *o,
                                double *e)
{
    const mc_cpu_term term = worker->tables->jastrow.terms[block->term];
    mc_coefficient_sums *sums = sums_of(worker->differentiator, block->term);
    if (term.ops->finish)
        term.ops->finish(term.tables, worker->around.term_states[block->term], sums);
    for (int p = 0; p < block->count; p++) {
        const mc_coefficient_sums total = mc_chain_rule(block, p, sums);
        o[p] = total.o;
        e[p] = total.e;
    }
}

static mc_one_electron_operator find_operator(mc_worker *worker)
{
    const mc_differentiator *self = worker->differentiator;
    const mc_quadrature *quadrature = &worker->quadrature;
    /* With ratios of 1, the terms become v_q without the fermion part. */
    for (int p = 0; p < quadrature->point_count; p++) quadrature->terms[p] = 1;
    if (quadrature->point_count > 0) mc_quadrature_find_terms(worker, 0);
    for (int p = 0; quadrature->l2 && p < quadrature->point_count; p++)
        quadrature->terms[p] += quadrature->l2[p];
    return (mc_one_electron_operator){self->jastrow_gradients, worker->tables->inverse_masses,
                                      quadrature->point_count, quadrature->points,
                                      quadrature->terms};
}

void mc_differentiate(mc_worker *worker, double *row)
{
    const mc_differentiator *self = worker->differentiator;
    const mc_cpu_jastrow *jastrow = &worker->tables->jastrow;
    for (int i = 0; i < self->model->system.electron_count; i++) {
        mc_look_around(worker, &jastrow->reach, i);
        const mc_pair_sums u = mc_cpu_jastrow_gradient(jastrow, &worker->around, i);
        for (int a = 0; a < 3; a++) self->jastrow_gradients[i][a] = -u.gradient[a];
    }
    if (self->term_count > 0) visit_walker(worker);
    const int count = mc_parameter_count(self->derivatives);
    mc_one_electron_operator energy = {0};
    if (self->rotations || self->term_count < self->derivatives->block_count)
        energy = find_operator(worker);
    for (int b = 0; b < self->derivatives->block_count; b++) {
        const mc_derivative_block *block = &self->derivatives->blocks[b];
        double *o = row + block->first, *e = o + count;
        switch (block->owner) {
        case MC_JASTROW_OWNER: finish_jastrow_term(worker, block, o, e); break;
        case MC_BACKFLOW_OWNER:
        case MC_EXPANSION_OWNER:
            worker->fermion_ops->differentiate(worker->fermion, block, &energy, o, e);
            break;
        }
    }
    if (self->rotations) {
        double *o = row + count - self->derivatives->rotation_count;
        mc_differentiate_rotations(worker, self->rotations, self->derivatives, &energy, o,
                                   o + count);
    }
    mc_stopwatch_lap(worker->stopwatch, MC_PART_DERIVATIVES);
}
