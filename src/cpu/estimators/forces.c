/* Compiled for each precision and instruction set. Hands a walker to the forces' passes. */
#include "cpu/estimators/forces.h"

#include "cpu/estimators/force_passes.h"

#include <string.h>

typedef struct mc_cpu_forces {
    const mc_observables *observables;
    mc_force_batch batch;
    mc_real *operated[MC_SPINS], *responses[MC_SPINS]; /* B and z, as the fermion part has them */
} mc_cpu_forces;

static size_t stride_of(const mc_worker *worker, int spin)
{
    return (size_t)worker->tables->fermion.orbitals[spin].stride;
}

mc_status mc_cpu_forces_create(mc_worker *worker, const mc_observables *observables,
                               const mc_worker *first, mc_arena *arena, mc_error *err)
{
    const mc_model *model = worker->tables->model;
    MC_TRY(MC_ALLOCATE(arena, worker->forces, 1, err));
    mc_cpu_forces *self = worker->forces;
    mc_force_tables *tables = &self->batch.tables;
    self->observables = observables;
    if (first && first != worker)
        *tables = first->forces->batch.tables;
    else
        MC_TRY(MC_REAL_NAME(mc_force_tables_build)(&model->system, &model->wavefunction,
                                                   &model->hamiltonian, NULL, arena, tables, err));
    char *memory = NULL;
    MC_TRY(MC_ALLOCATE(arena, memory, mc_force_batch_lay_out(&self->batch, 1, NULL), err));
    mc_force_batch_lay_out(&self->batch, 1, memory);
    for (int spin = 0; spin < MC_SPINS; spin++) {
        const size_t reals = tables->spin_count[spin] * stride_of(worker, spin);
        MC_TRY(MC_ALLOCATE(arena, self->operated[spin], reals, err));
        MC_TRY(MC_ALLOCATE(arena, self->responses[spin], reals, err));
    }
    return MC_ALLOCATE(arena, worker->quadrature.ratios, worker->quadrature.point_capacity, err);
}

static void place_walker(mc_worker *worker)
{
    const mc_force_batch *batch = &worker->forces->batch;
    const mc_system *system = &worker->tables->model->system;
    const mc_cpu_jastrow *jastrow = &worker->tables->jastrow;
    const mc_quadrature *quadrature = &worker->quadrature;
    for (int i = 0, first = 0, end = 0; i < system->electron_count; i++, first = end) {
        mc_look_around(worker, &jastrow->reach, i);
        const mc_pair_sums u = mc_cpu_jastrow_gradient(jastrow, &worker->around, i);
        const mc_fermion_derivatives d = worker->fermion_ops->derivatives(worker->fermion, i);
        mc_real gradient[3], velocity[3];
        for (int k = 0; k < 3; k++) {
            gradient[k] = -u.gradient[k];
            velocity[k] = d.gradient[k] + gradient[k];
        }
        const int spin = mc_spin_of(system, i);
        const mc_real *y = worker->fermion_ops->vectors(worker->fermion, spin) +
                           (i - spin * system->spin_count[0]) * stride_of(worker, spin);
        while (end < quadrature->sphere_count && quadrature->spheres[end].electron == i) end++;
        mc_force_place_electron(batch, 0, i, worker->positions[i], velocity, gradient, first, end,
                                y);
        for (int s = first; s < end; s++) {
            const mc_sphere *sphere = &quadrature->spheres[s];
            mc_force_place_sphere(batch, 0, i, s, sphere->ion, sphere->d, sphere->r,
                                  quadrature->directions[system->ion_species[sphere->ion]][0],
                                  quadrature->ratios + sphere->first_point);
        }
    }
}

static void respond(const mc_worker *worker)
{
    mc_cpu_forces *self = worker->forces;
    const mc_force_tables *t = &self->batch.tables;
    for (size_t spin = 0, e = 0; spin < MC_SPINS; spin++)
        for (int i = 0; i < t->spin_count[spin]; i++, e++)
            memcpy(self->operated[spin] + i * stride_of(worker, (int)spin),
                   self->batch.b + e * t->pitch, t->orbitals[spin] * sizeof(mc_real));
    worker->fermion_ops->respond(worker->fermion, self->operated, self->responses);
    for (size_t spin = 0, e = 0; spin < MC_SPINS; spin++)
        for (int i = 0; i < t->spin_count[spin]; i++, e++)
            memcpy(self->batch.z + e * t->pitch,
                   self->responses[spin] + i * stride_of(worker, (int)spin),
                   t->orbitals[spin] * sizeof(mc_real));
}

static void find_rows(mc_worker *worker)
{
    const mc_force_batch *batch = &worker->forces->batch;
    place_walker(worker);
    MC_REAL_NAME(mc_force_jastrow_passes)(batch);
    if (batch->tables.set_count == 0) return;
    MC_REAL_NAME(mc_force_operator_passes)(batch);
    respond(worker);
    MC_REAL_NAME(mc_force_orbital_passes)(batch);
}

void mc_find_force_terms(mc_worker *worker, mc_stream stream, double *past, double *terms)
{
    const mc_cpu_forces *self = worker->forces;
    if (!worker->rule->force_history.holds) find_rows(worker);
    MC_REAL_NAME(mc_force_total_passes)
    (&self->batch, self->observables, &worker->rule->force_history, stream,
     (mc_force_outcome){worker->result.energy, past, terms});
    mc_stopwatch_lap(worker->stopwatch, MC_PART_DERIVATIVES);
}
