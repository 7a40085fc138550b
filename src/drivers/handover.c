#include "drivers/handover.h"

#include "drivers/rollback.h"

/* Long blocks get recomputes of their own, after this many steps. */
enum { RECOMPUTE_INTERVAL_MIXED = 100, RECOMPUTE_INTERVAL_DOUBLE = 1000 };
enum { MOST_DRAWS = 20 };

static void draw(const mc_run *run, mc_population *population, int slot, uint64_t key, int attempt)
{
    const mc_stream stream = {key, population->walkers[slot].id, (uint64_t)attempt};
    mc_start_draw(&run->setup->model.system, &run->setup->start, stream,
                  mc_population_positions(population, slot));
}

static mc_status draw_fresh(const mc_run *run, int64_t total, uint64_t key,
                            mc_population *population, mc_error *err)
{
    const mc_ranks *ranks = run->ranks;
    const int count = mc_share(total, ranks->rank, ranks->size);
    const int64_t first = mc_first_of_share(total, ranks->rank, ranks->size);
    MC_TRY(mc_population_reserve(population, count, err));
    population->count = count;
    for (int w = 0; w < count; w++) {
        population->walkers[w] = (mc_walker){.id = (uint64_t)(first + w)};
        draw(run, population, w, key, 0);
    }
    return MC_OK;
}

/* A population that is carried over keeps its size, unless the new section has no room for it. */
static int64_t starting_total(const mc_run *run, const mc_counts *counts, int index,
                              int64_t present, int64_t capacity)
{
    const bool kept = mc_schedule_carries_over(run->job, counts, index) && present <= capacity;
    return kept ? present : counts[index].walkers;
}

mc_status mc_hand_over(const mc_run *run, const mc_counts *counts, int index, int64_t capacity,
                       mc_snapshot *snapshot, mc_error *err)
{
    const mc_section *section = &run->job->sections[index];
    const mc_state *before = &snapshot->state;
    const mc_stream stream = {.key = mc_random_key(run->seed, section->series, before->rollbacks),
                              .sweep = (uint64_t)before->sweep};
    if (before->samples_taken > 0 && section->method == MC_METHOD_DMC) {
        const mc_population last = snapshot->walkers;
        snapshot->walkers = snapshot->samples;
        snapshot->samples = last;
    }
    mc_population_release(&snapshot->samples);

    mc_population *walkers = &snapshot->walkers;
    const int64_t present = mc_ranks_total(run->ranks, walkers->count);
    const int64_t total = starting_total(run, counts, index, present, capacity);
    const mc_status status =
        present ? mc_population_resize(walkers, run->ranks, (int)total, stream, err)
                : draw_fresh(run, total, stream.key, walkers, err);
    MC_TRY(mc_ranks_agree(run->ranks, status, err));
    for (int w = 0; w < walkers->count; w++)
        walkers->walkers[w] = (mc_walker){.id = walkers->walkers[w].id, .weight = 1};

    mc_state state = {.section = index,
                      .counts = counts[index],
                      .sweep = before->sweep + 1,
                      .rollbacks = before->rollbacks,
                      .rollbacks_left = MC_MAX_ROLLBACKS,
                      .recompute_interval = run->options.mixed ? RECOMPUTE_INTERVAL_MIXED
                                                               : RECOMPUTE_INTERVAL_DOUBLE};
    state.optimiser = before->optimiser;
    state.ladder = before->ladder;
    if (section->method == MC_METHOD_OPTIMISE) {
        const bool same_loop = index > 0 && section->loop && section[-1].loop == section->loop;
        state.optimiser =
            mc_optimiser_state_begin(&before->optimiser, same_loop, section->timestep);
    }
    snapshot->state = state;
    return mc_ranks_agree(run->ranks, mc_snapshot_reset_history(snapshot, section, err), err);
}

/* E_T holds a correction for the population's size, which is meaningless for another population,
 * and which during a warm-up is scaled to the old time step. E_ref then stands in for it. */
bool mc_handed_trial_energy(const mc_run *run, const mc_counts *counts, int index,
                            const mc_snapshot *snapshot, double *trial_energy)
{
    const mc_section *section = &run->job->sections[index];
    if (index == 0 || section[-1].method != MC_METHOD_DMC) return false;
    const mc_control *control = &snapshot->state.control;
    const bool applies =
        control->step > section[-1].warmup_steps || section->timestep <= section[-1].timestep;
    *trial_energy = applies && mc_schedule_carries_over(run->job, counts, index)
                        ? control->trial_energy
                        : control->reference_energy;
    return true;
}

mc_status mc_load_first_walkers(mc_sampler *sampler, bool fresh)
{
    const mc_run *run = sampler->run;
    for (int attempt = 1; attempt <= (fresh ? MOST_DRAWS : 1); attempt++) {
        mc_sampler_restore(sampler);
        MC_TRY(mc_ranks_agree(run->ranks, sampler->status, sampler->err));
        int singular = 0;
        for (int w = 0; w < sampler->count; w++) {
            if (isfinite(sampler->drift[w])) continue;
            singular++;
            if (fresh)
                draw(run, &sampler->saved->walkers, w, mc_sampler_stream(sampler).key, attempt);
        }
        if (mc_ranks_total(run->ranks, singular) == 0) return MC_OK;
    }
    return mc_fail_at(sampler->err, sampler->section->origin, "%s",
                      fresh ? "the wave function is zero or not finite wherever the electrons are "
                              "put; expected orbitals that are linearly independent"
                            : "the wave function is zero or not finite at a stored walker; "
                              "expected walkers that were made for this system");
}
