#include "drivers/optimise/probes.h"

#include "drivers/correlated/evaluator.h"

#include <string.h>

static const double WIDEST_THROW = 2, WIDEST_CORE = 0.6; /* bohr */
/* Times the spread of the local energy, and over sqrt(electrons), it is a fortieth of a usual gap.
 */
static const double WEIGHT = 0.2;
enum { FEWEST_PROBES = 512, PROBES_FOR_A_PARAMETER = 2, CORE_ODDS = 4 };

/* A pseudo-ion with few valence electrons for its core keeps them so far out that no two are ever
 * near it at once: up to boron, up to phosphorus, and the heavier main groups. */
static bool has_empty_core(const mc_species *species)
{
    const double core = species->atomic_number - species->charge;
    return species->charge > 0 && core > 0 &&
           species->charge <= (core > 10    ? 8
                               : core == 10 ? 5
                                            : 3);
}

/* For one lot in CORE_ODDS, the position of such an ion. For another it is that of any ion, since
 * the anions that they make hold their pairs apart. Otherwise, or with no such ion, NULL. */
static const double *draw_core(const mc_system *system, uint32_t lot)
{
    const mc_species *const end = system->species + system->species_count;
    int count = 0;
    for (const mc_species *s = system->species; s < end; s++) count += has_empty_core(s) * s->count;
    if (count == 0 || lot % CORE_ODDS > 1) return NULL;
    if (lot % CORE_ODDS == 1)
        return system->ion_positions[lot / CORE_ODDS % (uint32_t)system->ion_count];
    int place = (int)(lot / CORE_ODDS % (uint32_t)count);
    const mc_species *s = system->species;
    for (; !has_empty_core(s) || place >= s->count; s++) place -= has_empty_core(s) * s->count;
    return system->ion_positions[s->first + place];
}

static void throw_pair(mc_stream stream, int round, const mc_system *system, double *positions)
{
    const mc_random_bits choice = mc_draw(stream, MC_DRAW_START, 3 * round);
    const uint32_t electrons = (uint32_t)system->electron_count;
    const size_t pair[2] = {choice.word[0] % electrons, choice.word[1] % electrons};
    const double *core = draw_core(system, choice.word[3]);
    const double width = (core ? WIDEST_CORE : WIDEST_THROW) * mc_uniform_of_word(choice.word[2]);
    double centre[3], chi[3];
    memcpy(centre, core ? core : &positions[3 * pair[0]], sizeof centre);
    for (int k = 0; k < 2; k++) {
        mc_normals(mc_draw(stream, MC_DRAW_START, 3 * round + 1 + k), chi);
        for (int axis = 0; axis < 3; axis++)
            positions[3 * pair[k] + axis] = centre[axis] + width * chi[axis];
    }
}

static mc_status add_round(mc_sampler *sampler, int round, double *positions)
{
    const mc_crowd_ops *ops = sampler->run->ops;
    const size_t coordinates = mc_run_coordinates(sampler->run);
    mc_stream stream = mc_sampler_stream(sampler);
    memcpy(positions, sampler->saved->walkers.positions,
           coordinates * sampler->count * sizeof *positions);
    for (int w = 0; w < sampler->count; w++) {
        stream.walker = sampler->ids[w] = sampler->walkers[w].id;
        throw_pair(stream, round, &sampler->run->setup->model.system, &positions[w * coordinates]);
    }
    mc_step_rule in_place = mc_rule_in_place(stream);
    in_place.differentiate = true;
    MC_TRY(ops->load_positions(sampler->crowds, sampler->count, positions, sampler->err));
    MC_TRY(ops->recompute(sampler->crowds, sampler->count, sampler->drift, sampler->err));
    return ops->advance(sampler->crowds, sampler->count, sampler->ids, &in_place, 1,
                        sampler->results, sampler->err);
}

/* All energies are left at 0, so that the probes weigh the same. */
static mc_status add_rounds(mc_sampler *sampler, int rounds, mc_arena *arena, mc_samples *probes)
{
    double *positions, *energies;
    probes->rows = rounds * sampler->count;
    MC_TRY(MC_ALLOCATE(arena, positions, mc_run_coordinates(sampler->run) * sampler->count,
                       sampler->err));
    MC_TRY(MC_ALLOCATE(arena, energies, probes->rows, sampler->err));
    probes->energies = energies;
    sampler->run->ops->clear_samples(sampler->crowds);
    for (int round = 0; round < rounds && sampler->count > 0; round++)
        MC_TRY(add_round(sampler, round, positions));
    return MC_OK;
}

/* Only the Jastrow factor's parameters count. The derivatives by the others have poles, and they
 * dig no holes. */
static mc_status find_overlap(const mc_samples *probes, bool dense, double weight, mc_arena *arena,
                              double **overlap, mc_error *err)
{
    mc_averages averages;
    double *unused;
    MC_TRY(mc_averages_create(probes, arena, &averages, err));
    MC_TRY(dense ? mc_averages_matrices(&averages, arena, overlap, &unused, err)
                 : mc_averages_overlap_diagonal(&averages, arena, overlap, err));
    const int count = dense ? mc_dense_count(probes) : probes->count;
    const int first = probes->backflow_count, end = mc_dense_count(probes) - probes->linear_count;
    for (int k = 0; k < (dense ? count * count : count); k++) {
        const int q = k % count, p = dense ? k / count : q;
        const bool counts =
            p >= first && p < end && q >= first && q < end && isfinite((*overlap)[k]);
        (*overlap)[k] = counts ? weight * (*overlap)[k] : 0;
    }
    return MC_OK;
}

bool mc_probe(mc_sampler *sampler, bool dense, mc_arena *arena, mc_samples *samples)
{
    const double wanted =
        fmax(FEWEST_PROBES, dense ? PROBES_FOR_A_PARAMETER * mc_dense_count(samples) : 0);
    const int rounds =
        (int)fmin(ceil(wanted / (double)sampler->state.counts.walkers), sampler->fit->sample_steps);
    mc_samples probes = *samples;
    if (sampler->status == MC_OK) sampler->status = add_rounds(sampler, rounds, arena, &probes);
    if (!mc_sampler_sync(sampler, &(mc_tally){0})) return false;
    sampler->status = find_overlap(&probes, dense, WEIGHT / sqrt(mc_run_electrons(sampler->run)),
                                   arena, &samples->probe_overlap, sampler->err);
    return mc_sampler_sync(sampler, &(mc_tally){0});
}
