/* Compiled for each precision and instruction set. */
#include "cpu/estimators/observables.h"
#include "estimators/multipoles.h"
#include "estimators/particle_sums.h"

#include <string.h>

static mc_status create_basis(mc_observer_basis *basis, const mc_orbitals *source,
                              const mc_model *model, mc_arena *arena, mc_error *err)
{
    const int count = source->count, parts = model->wavefunction.is_complex ? 2 : 1;
    MC_TRY(mc_cpu_orbitals_build(&basis->orbitals, source, count, parts, arena, err));
    MC_TRY(MC_ALLOCATE(arena, basis->rows, MC_ORBITAL_ROWS * basis->orbitals.stride, err));
    MC_TRY(
        MC_ALLOCATE(arena, basis->at_electrons, (size_t)model->system.electron_count * count, err));
    MC_TRY(MC_ALLOCATE(arena, basis->at_point, count, err));
    MC_TRY(MC_ALLOCATE(arena, basis->moved, count, err));
    return mc_arena_allocate(arena, &basis->scratch, basis->orbitals.scratch_bytes, 1, err);
}

mc_status mc_observer_create(mc_observer **observer, const mc_observables *observables,
                             const mc_model *model, mc_arena *arena, mc_error *err)
{
    MC_TRY(MC_ALLOCATE(arena, *observer, 1, err));
    mc_observer *self = *observer;
    self->observables = observables;
    MC_TRY(MC_ALLOCATE(arena, self->bases, observables->count, err));
    size_t largest = 0;
    for (int index = 0; index < observables->count; index++) {
        const mc_observable *observable = &observables->list[index];
        if (!mc_is_particle_sum(observable) && observable->size > largest)
            largest = observable->size;
        if (observable->kind == MC_DENSITY_MATRIX)
            MC_TRY(create_basis(&self->bases[index], observable->basis, model, arena, err));
    }
    const int electrons = mc_padded(model->system.electron_count);
    MC_TRY(MC_ALLOCATE(arena, self->sums, largest, err));
    MC_TRY(MC_ALLOCATE(arena, self->cosines, electrons, err));
    MC_TRY(MC_ALLOCATE(arena, self->sines, electrons, err));
    MC_TRY(MC_ALLOCATE(arena, self->standing, electrons, err));
    MC_TRY(MC_ALLOCATE(arena, self->moved, electrons, err));
    MC_TRY(MC_ALLOCATE(arena, self->ratios, electrons, err));
    return MC_ALLOCATE(arena, self->group_ratios, electrons, err);
}

static void add_particles(mc_worker *worker, const mc_observable *observable, double weight,
                          mc_bin *bins)
{
    const mc_system *system = &worker->tables->model->system;
    const bool kinetic = mc_needs_kinetic(observable);
    if (kinetic) mc_cpu_jastrow_begin(&worker->tables->jastrow, &worker->around);
    for (int i = 0; i < system->electron_count; i++) {
        const int spin = mc_spin_of(system, i);
        const mc_particle particle = {spin, i - spin * system->spin_count[0], worker->positions[i],
                                      kinetic ? mc_find_kinetic_energy(worker, i) : 0};
        const mc_contribution own =
            mc_contribution_of(observable, &system->cell, &worker->around.frame, &particle);
        for (int k = 0; k < own.count; k++)
            mc_add_to_bin(&bins[own.first + k], weight * own.values[k]);
    }
}

static void count_pairs(mc_worker *worker, const mc_observable *pairs, double *counts)
{
    const mc_system *system = &worker->tables->model->system;
    const int up_count = system->spin_count[0];
    const mc_real *r = worker->around.from[MC_ELECTRONS].r;
    mc_reach reach = {0};
    mc_reach_extend(&reach, MC_ELECTRONS, mc_image_search_for(&system->cell, pairs->range));
    for (int i = 1; i < system->electron_count; i++) {
        mc_look_around(worker, &reach, i);
        for (int j = 0; j < i; j++) {
            const int bin = mc_pair_bin(pairs, r[j], i >= up_count, j >= up_count);
            if (bin >= 0) counts[bin]++;
        }
    }
}

static void find_structure_factor(const mc_worker *worker, const mc_observable *factor,
                                  double *sums)
{
    const mc_observer *self = worker->observer;
    const int electrons = worker->tables->model->system.electron_count;
    for (int k = 0; k < factor->k_count; k++) {
        mc_find_phases(factor->k[k], worker->positions, electrons, self->cosines, self->sines);
        mc_vector re = {0}, im = {0};
        for (int i = 0; i < electrons; i += MC_LANES) {
            re += mc_load(self->cosines + i);
            im += mc_load(self->sines + i);
        }
        const mc_contribution terms =
            mc_structure_factor_terms(k, mc_sum_lanes(re), mc_sum_lanes(im));
        memcpy(sums + terms.first, terms.values, sizeof terms.values);
    }
}

static void find_multipoles(const mc_worker *worker, const mc_observable *multipoles, double *sums)
{
    const mc_system *system = &worker->tables->model->system;
    for (int j = 0; j < MC_MULTIPOLE_VALUES; j++)
        sums[j] = mc_multipole(multipoles, j, (const double *)worker->positions,
                               system->spin_count[0], system->electron_count);
}

void mc_observe(mc_worker *worker, mc_stream stream, double weight, const double *force_terms,
                mc_bin *bins)
{
    const mc_observer *self = worker->observer;
    for (int index = 0; index < self->observables->count; index++) {
        const mc_observable *observable = &self->observables->list[index];
        if (mc_is_particle_sum(observable)) {
            add_particles(worker, observable, weight, bins + observable->first);
            continue;
        }
        memset(self->sums, 0, observable->size * sizeof *self->sums);
        switch (observable->kind) {
        case MC_FORCES:
            memcpy(self->sums, force_terms, observable->size * sizeof *force_terms);
            force_terms += observable->size;
            break;
        case MC_PAIR_CORRELATION: count_pairs(worker, observable, self->sums); break;
        case MC_STRUCTURE_FACTOR: find_structure_factor(worker, observable, self->sums); break;
        case MC_MULTIPOLES: find_multipoles(worker, observable, self->sums); break;
        case MC_MOMENTUM: mc_observe_momentum(worker, index, stream); break;
        case MC_DENSITY_MATRIX: mc_observe_density_matrix(worker, index, stream); break;
        case MC_DENSITY:
        case MC_GROUP_KINETIC:
        case MC_SITE_DEVIATION: break; /* particle sums, above */
        }
        for (size_t k = 0; k < observable->size; k++)
            mc_add_to_bin(&bins[observable->first + k], weight * self->sums[k]);
    }
    mc_stopwatch_lap(worker->stopwatch, MC_PART_OBSERVABLES);
}
