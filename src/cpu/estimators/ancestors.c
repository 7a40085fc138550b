/* Compiled for each precision and instruction set. */
#include "cpu/estimators/ancestors.h"

mc_status mc_ancestors_create(mc_ancestors **ancestors, const mc_forward_walking *walk,
                              const mc_model *model, mc_arena *arena, mc_error *err)
{
    MC_TRY(MC_ALLOCATE(arena, *ancestors, 1, err));
    mc_ancestors *self = *ancestors;
    self->walk = walk;
    MC_TRY(MC_ALLOCATE(arena, self->positions, walk->electrons, err));
    MC_TRY(MC_ALLOCATE(arena, self->coordinates, 3 * (size_t)mc_padded(walk->electrons), err));
    return mc_observer_create(&self->observer, &walk->ancestral, model, arena, err);
}

static void observe_ancestor(mc_worker *worker, const float *entry, double weight, mc_bin *bins)
{
    const mc_ancestors *self = worker->ancestors;
    const int electrons = self->walk->electrons;
    worker->positions = self->positions;
    worker->around.particles[MC_ELECTRONS] = mc_particles_at(self->coordinates, electrons);
    for (int i = 0; i < electrons; i++) {
        double r[3];
        mc_ancestor_position(self->walk, entry, i, r);
        mc_place_electron(worker, i, r);
    }
    mc_observer *own = worker->observer;
    worker->observer = self->observer;
    mc_observe(worker, (mc_stream){0}, weight, NULL, bins);
    worker->observer = own;
}

void mc_walk_forward(mc_worker *worker, void *history, int64_t step, const mc_step_result *result,
                     double weight, mc_bin *bins)
{
    const mc_forward_walking *walk = worker->ancestors->walk;
    const double *positions = (const double *)worker->positions;
    for (int j = 0; j < walk->carried; j++)
        mc_carry_step(walk, history, j, positions, result->energy);
    const int64_t tick = mc_tick_after(walk, step);
    for (int k = 0; k < MC_PROJECTIONS && mc_projection_is_due(k, tick); k++) {
        const float *entry = mc_leaving_entry(walk, history, k, tick);
        mc_bin *own = bins + k * mc_projection_bins(walk);
        for (int j = 0; j < walk->carried; j++)
            mc_add_to_bin(own + walk->ancestral.bins + j, weight * entry[j]);
        if (walk->coordinates > 0) observe_ancestor(worker, entry, weight, own);
    }
    for (int j = 0; tick > 0 && j < mc_entry_width(walk); j++)
        mc_shift_entries(walk, history, j, tick, positions);
    mc_stopwatch_lap(worker->stopwatch, MC_PART_OBSERVABLES);
}
