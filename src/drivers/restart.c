#include "drivers/restart.h"

#include "drivers/rollback.h"
#include "drivers/section_record.h"
#include "drivers/walker_stream.h"

#include <limits.h>
#include <string.h>

/* The scalars of a checkpoint. The names are part of its format. A new one is one line: in an
 * older checkpoint, which lacks it, it reads as 0. */
static const struct {
    const char *name;
    mc_stored_type type;
    size_t offset;
} FIELDS[] = {
    {"section", MC_STORED_INT64, offsetof(mc_state, section)},
    {"block", MC_STORED_INT64, offsetof(mc_state, block)},
    {"counts/walkers", MC_STORED_INT64, offsetof(mc_state, counts.walkers)},
    {"counts/target", MC_STORED_INT64, offsetof(mc_state, counts.target)},
    {"counts/steps", MC_STORED_INT64, offsetof(mc_state, counts.steps)},
    {"counts/samples", MC_STORED_INT64, offsetof(mc_state, counts.samples)},
    {"counts/samples_each", MC_STORED_INT64, offsetof(mc_state, counts.samples_each)},
    {"sweep", MC_STORED_INT64, offsetof(mc_state, sweep)},
    {"rollbacks", MC_STORED_INT64, offsetof(mc_state, rollbacks)},
    {"rollbacks_left", MC_STORED_INT64, offsetof(mc_state, rollbacks_left)},
    {"recompute_interval", MC_STORED_INT64, offsetof(mc_state, recompute_interval)},
    {"samples_taken", MC_STORED_INT64, offsetof(mc_state, samples_taken)},
    {"dmc/step", MC_STORED_INT64, offsetof(mc_state, control.step)},
    {"dmc/trial_energy", MC_STORED_DOUBLE, offsetof(mc_state, control.trial_energy)},
    {"dmc/reference_energy", MC_STORED_DOUBLE, offsetof(mc_state, control.reference_energy)},
    {"dmc/cutoff", MC_STORED_DOUBLE, offsetof(mc_state, control.cutoff)},
    {"dmc/effective_timestep", MC_STORED_DOUBLE, offsetof(mc_state, control.effective_timestep)},
    {"dmc/accepted_r2", MC_STORED_DOUBLE, offsetof(mc_state, control.accepted_r2)},
    {"dmc/proposed_r2", MC_STORED_DOUBLE, offsetof(mc_state, control.proposed_r2)},
    {"dmc/history_energy", MC_STORED_DOUBLE, offsetof(mc_state, control.history_energy)},
    {"dmc/history_weight", MC_STORED_DOUBLE, offsetof(mc_state, control.history_weight)},
    {"dmc/spread", MC_STORED_DOUBLE, offsetof(mc_state, control.spread)},
    {"dmc/jump", MC_STORED_DOUBLE, offsetof(mc_state, control.jump)},
    {"dmc/offset", MC_STORED_DOUBLE, offsetof(mc_state, control.offset)},
    {"dmc/moved_walkers", MC_STORED_INT64, offsetof(mc_state, moved_walkers)},
    {"dmc/past_weight", MC_STORED_DOUBLE, offsetof(mc_state, past_weight)},
    {"dmc/past_energy", MC_STORED_DOUBLE, offsetof(mc_state, past_energy)},
    {"dmc/past_energy_squared", MC_STORED_DOUBLE, offsetof(mc_state, past_energy_squared)},
    {"dmc/walker_history_steps", MC_STORED_INT64, offsetof(mc_state, history_steps)},
    {"dmc/walker_history_signature", MC_STORED_UINT64, offsetof(mc_state, history_signature)},
    {"optimiser/pass", MC_STORED_INT64, offsetof(mc_state, optimiser.pass)},
    {"optimiser/damping", MC_STORED_DOUBLE, offsetof(mc_state, optimiser.damping)},
    {"optimiser/has_best", MC_STORED_INT64, offsetof(mc_state, optimiser.has_best)},
    {"optimiser/best_energy", MC_STORED_DOUBLE, offsetof(mc_state, optimiser.best.energy)},
    {"optimiser/best_energy_error", MC_STORED_DOUBLE,
     offsetof(mc_state, optimiser.best.energy_error)},
    {"optimiser/best_variance", MC_STORED_DOUBLE, offsetof(mc_state, optimiser.best.variance)},
    {"optimiser/best_variance_error", MC_STORED_DOUBLE,
     offsetof(mc_state, optimiser.best.variance_error)},
    {"optimiser/timestep", MC_STORED_DOUBLE, offsetof(mc_state, optimiser.timestep)},
    {"optimiser/samples", MC_STORED_INT64, offsetof(mc_state, optimiser.samples)},
    {"optimiser/work", MC_STORED_DOUBLE, offsetof(mc_state, optimiser.work)},
    {"optimiser/rejections", MC_STORED_INT64, offsetof(mc_state, optimiser.rejections)},
    {"optimiser/converged", MC_STORED_INT64, offsetof(mc_state, optimiser.converged)},
    {"ladder/suspected", MC_STORED_INT64, offsetof(mc_state, ladder.suspected)},
    {"ladder/surveyed", MC_STORED_INT64, offsetof(mc_state, ladder.surveyed)},
    {"ladder/count", MC_STORED_INT64, offsetof(mc_state, ladder.count)},
    {"ladder/current", MC_STORED_INT64, offsetof(mc_state, ladder.current)},
    {"ladder/parts", MC_STORED_INT64, offsetof(mc_state, ladder.parts)},
};
enum { FIELD_COUNT = sizeof FIELDS / sizeof *FIELDS };
_Static_assert(sizeof(mc_state) == FIELD_COUNT * sizeof(int64_t) + sizeof(mc_mixture_state),
               "every field must be stored");

static const char MIXTURE[] = "vmc/mixture";
enum { MIXTURE_NUMBERS = sizeof(mc_mixture_state) / sizeof(double) };

/* The file's walkers are those of each rank in turn, and then the stored samples. */
static const char RANK_COUNTS[] = "walkers_on_rank", HISTORY[] = "dmc/history";

/* The wave function's, and then the best so far. Only a run with an optimiser has them. */
static const char PARAMETERS[] = "optimiser/parameters";

static const char STATES[] = "ladder/states"; /* only of an excited state */

static int state_numbers(const mc_snapshot *snapshot)
{
    return (int)(snapshot->state.ladder.count + 1) * (snapshot->parameter_count + MC_STATE_FACTS);
}

static const char MIXED[] = "precision/mixed", SINGLE_TABLES[] = "precision/single_tables";

static bool get_switch(mc_checkpoint *checkpoint, const char *name)
{
    int64_t value = 0;
    if (mc_checkpoint_count(checkpoint, name) > 0)
        mc_checkpoint_get(checkpoint, name, MC_STORED_INT64, 1, &value);
    return value != 0;
}

mc_arithmetic mc_restart_arithmetic(mc_checkpoint *checkpoint)
{
    return (mc_arithmetic){get_switch(checkpoint, MIXED), get_switch(checkpoint, SINGLE_TABLES)};
}

static void write_chunk(void *checkpoint, int64_t first, const mc_walker_chunk *chunk)
{
    (void)first;
    mc_checkpoint_append_walkers(checkpoint, chunk);
}

static mc_status put_state(const mc_run *run, const mc_snapshot *snapshot, const int *counts,
                           mc_arena *arena, mc_checkpoint *checkpoint, mc_error *err)
{
    int64_t *wide_counts;
    MC_TRY(MC_ALLOCATE(arena, wide_counts, run->ranks->size, err));
    for (int rank = 0; rank < run->ranks->size; rank++) wide_counts[rank] = counts[rank];
    mc_checkpoint_put(checkpoint, RANK_COUNTS, MC_STORED_INT64, run->ranks->size, wide_counts);
    for (int k = 0; k < FIELD_COUNT; k++)
        mc_checkpoint_put(checkpoint, FIELDS[k].name, FIELDS[k].type, 1,
                          (const char *)&snapshot->state + FIELDS[k].offset);
    mc_checkpoint_put(checkpoint, MIXED, MC_STORED_INT64, 1, &(int64_t){run->options.mixed});
    mc_checkpoint_put(checkpoint, SINGLE_TABLES, MC_STORED_INT64, 1,
                      &(int64_t){run->single_tables});
    if (run->geometries.distortions)
        mc_checkpoint_put(checkpoint, MIXTURE, MC_STORED_DOUBLE, MIXTURE_NUMBERS,
                          &snapshot->state.mixture);
    if (snapshot->history_length > 0)
        mc_checkpoint_put(checkpoint, HISTORY, MC_STORED_DOUBLE, 2 * snapshot->history_length,
                          snapshot->history);
    if (snapshot->parameters)
        mc_checkpoint_put(checkpoint, PARAMETERS, MC_STORED_DOUBLE, 2 * snapshot->parameter_count,
                          snapshot->parameters);
    if (snapshot->state.ladder.count > 0)
        mc_checkpoint_put(checkpoint, STATES, MC_STORED_DOUBLE, state_numbers(snapshot),
                          snapshot->states);
    return mc_section_record_put(checkpoint, run->job, (int)snapshot->state.section, err);
}

static mc_status write_all(const mc_run *run, const mc_snapshot *snapshot, mc_arena *arena,
                           mc_checkpoint **checkpoint, mc_error *err)
{
    const mc_ranks *ranks = run->ranks;
    int *walker_counts, *sample_counts;
    MC_TRY(mc_gather_counts(ranks, snapshot->walkers.count, arena, &walker_counts, err));
    MC_TRY(mc_gather_counts(ranks, snapshot->samples.count, arena, &sample_counts, err));
    const int64_t total =
        mc_ranks_total(ranks, (int64_t)snapshot->walkers.count + snapshot->samples.count);
    mc_status status =
        mc_checkpoint_begin(run->output, total, mc_run_electrons(run), checkpoint, err);
    if (status == MC_OK) status = put_state(run, snapshot, walker_counts, arena, *checkpoint, err);
    MC_TRY(mc_ranks_agree(ranks, status, err));
    const mc_chunk_handler writer = {write_chunk, *checkpoint};
    MC_TRY(mc_walkers_to_file(ranks, walker_counts, &snapshot->walkers, writer, err));
    return mc_walkers_to_file(ranks, sample_counts, &snapshot->samples, writer, err);
}

mc_status mc_restart_save(const mc_run *run, const mc_snapshot *snapshot, mc_error *err)
{
    mc_arena arena = {0};
    mc_checkpoint *checkpoint = NULL;
    const mc_status status = write_all(run, snapshot, &arena, &checkpoint, err);
    mc_arena_release(&arena);
    if (status == MC_OK)
        return mc_ranks_agree(run->ranks, mc_checkpoint_commit(checkpoint, err), err);
    mc_checkpoint_close(checkpoint);
    return status;
}

static bool within(int64_t value, int64_t least, int64_t most)
{
    return least <= value && value <= most;
}

static bool is_sane(const mc_state *state, mc_checkpoint_facts facts)
{
    const mc_counts *counts = &state->counts;
    const int64_t large = (int64_t)1 << 40;
    return within(state->section, 0, INT_MAX - 1) && state->block == facts.blocks &&
           within(counts->walkers, 1, MC_MAX_WALKERS) &&
           within(counts->target, 1, MC_MAX_WALKERS) && within(counts->steps, 1, INT_MAX) &&
           counts->samples >= 0 &&
           within(counts->samples_each, 0, MC_MAX_WALKERS / counts->walkers + 1) &&
           within(state->samples_taken, 0, counts->samples_each) &&
           within(facts.walkers - state->samples_taken * counts->walkers, 1, MC_MAX_WALKERS) &&
           within(state->sweep, 0, large) && within(state->control.step, 0, large) &&
           within(state->rollbacks, 0, large) && within(state->history_steps, 0, large) &&
           within(state->rollbacks_left, 0, MC_MAX_ROLLBACKS) && state->recompute_interval >= 1 &&
           within(state->ladder.count, 0, MC_MOST_LOWER_STATES) &&
           within(state->ladder.current, 0, state->ladder.count) &&
           within(state->optimiser.pass, 0, large) && within(state->optimiser.samples, 0, large);
}

static mc_status refuse_damage(const mc_job *job, mc_error *err)
{
    return mc_fail(err, MC_BAD_INPUT,
                   "cannot resume %s: the counts in its checkpoint contradict each other or the "
                   "system. Start afresh without --resume",
                   job->path);
}

static mc_status read_state(mc_checkpoint *checkpoint, const mc_job *job, mc_state *state,
                            bool *reopens_list, mc_error *err)
{
    *state = (mc_state){0};
    for (int k = 0; k < FIELD_COUNT; k++)
        if (mc_checkpoint_count(checkpoint, FIELDS[k].name) > 0)
            mc_checkpoint_get(checkpoint, FIELDS[k].name, FIELDS[k].type, 1,
                              (char *)state + FIELDS[k].offset);
    if (mc_checkpoint_count(checkpoint, MIXTURE) > 0)
        mc_checkpoint_get(checkpoint, MIXTURE, MC_STORED_DOUBLE, MIXTURE_NUMBERS, &state->mixture);
    MC_TRY(mc_checkpoint_check(checkpoint, err));
    if (!is_sane(state, mc_checkpoint_facts_of(checkpoint))) return refuse_damage(job, err);
    return mc_section_record_compare(checkpoint, job, (int)state->section, (int)state->block,
                                     reopens_list, err);
}

/* Checks the own checkpoints of the other series in the list that `state` is in. If the list is to
 * be reopened, *first is that of its first series. */
static mc_status inspect_list(const mc_manifest *files, const mc_job *job, mc_checkpoint *latest,
                              const mc_state *state, bool reopens, mc_checkpoint **first,
                              mc_error *err)
{
    const mc_section *section = &job->sections[state->section];
    const mc_extrapolation *list = &section->extrapolation;
    for (int place = list->count - 1; place >= (reopens ? 0 : list->place + 1); place--) {
        mc_checkpoint_close(*first);
        MC_TRY(mc_checkpoint_find_series(files, latest, section->series - list->place + place,
                                         first, err));
        if (*first)
            MC_TRY(read_state(*first, job, &(mc_state){0}, &(bool){false}, err));
        else if (place <= list->place) /* the comparison names the change */
            return read_state(latest, job, &(mc_state){0}, NULL, err);
    }
    return MC_OK;
}

mc_status mc_restart_choose(const mc_manifest *files, const mc_job *job, mc_checkpoint **checkpoint,
                            mc_state *state, mc_error *err)
{
    bool reopens = false;
    MC_TRY(read_state(*checkpoint, job, state, &reopens, err));
    mc_checkpoint *first = NULL;
    const mc_status status = inspect_list(files, job, *checkpoint, state, reopens, &first, err);
    if (status != MC_OK || !reopens) {
        mc_checkpoint_close(first);
        return status;
    }
    mc_checkpoint_close(*checkpoint);
    *checkpoint = first;
    return read_state(first, job, state, &reopens, err);
}

/* On rank 0: the stored counts if they suit these ranks, else even shares. */
static mc_status choose_counts(mc_checkpoint *checkpoint, int ranks, int64_t total, mc_arena *arena,
                               int *counts, mc_error *err)
{
    int64_t *stored, sum = 0;
    MC_TRY(MC_ALLOCATE(arena, stored, ranks, err));
    bool suit = mc_checkpoint_count(checkpoint, RANK_COUNTS) == ranks;
    if (suit) mc_checkpoint_get(checkpoint, RANK_COUNTS, MC_STORED_INT64, ranks, stored);
    for (int rank = 0; suit && rank < ranks; rank++) {
        suit = within(stored[rank], 0, mc_share(total, 0, ranks));
        sum += suit ? stored[rank] : 0;
    }
    for (int rank = 0; rank < ranks; rank++)
        counts[rank] = suit && sum == total ? (int)stored[rank] : mc_share(total, rank, ranks);
    return MC_OK;
}

typedef struct {
    mc_checkpoint *checkpoint;
    int64_t skipped; /* walkers in the file before those to be read */
} walker_reader;

static void read_chunk(void *file, int64_t first, const mc_walker_chunk *chunk)
{
    const walker_reader *reader = file;
    mc_checkpoint_read_walkers(reader->checkpoint, reader->skipped + first, chunk);
}

static mc_status load_walkers(const mc_run *run, mc_checkpoint *checkpoint, mc_arena *arena,
                              mc_snapshot *snapshot, mc_error *err)
{
    const mc_ranks *ranks = run->ranks;
    mc_checkpoint_facts facts = mc_checkpoint_facts_of(checkpoint);
    mc_ranks_broadcast(ranks, 0, &facts, sizeof facts);
    if (facts.electrons != mc_run_electrons(run)) return refuse_damage(run->job, err);
    const int64_t samples = snapshot->state.samples_taken * snapshot->state.counts.walkers;
    const int64_t walkers = facts.walkers - samples;

    int *counts;
    mc_status status = MC_ALLOCATE(arena, counts, ranks->size, err);
    if (status == MC_OK && ranks->rank == 0)
        status = choose_counts(checkpoint, ranks->size, walkers, arena, counts, err);
    MC_TRY(mc_ranks_agree(ranks, status, err));
    mc_ranks_broadcast(ranks, 0, counts, ranks->size * sizeof *counts);
    walker_reader reader = {checkpoint, 0};
    const mc_chunk_handler handler = {read_chunk, &reader};
    snapshot->walkers.history_bytes = facts.history_bytes;
    MC_TRY(mc_walkers_from_file(ranks, counts, handler, &snapshot->walkers, err));

    for (int rank = 0; rank < ranks->size; rank++)
        counts[rank] = mc_share(samples, rank, ranks->size);
    reader.skipped = walkers;
    return mc_walkers_from_file(ranks, counts, handler, &snapshot->samples, err);
}

/* Each row has the wave function's values, and `extra` numbers. A section that was added since may
 * be the first to vary backflow or the orbitals, whose values then come from the input. */
static mc_status load_rows(const mc_run *run, mc_checkpoint *checkpoint, const char *name,
                           int64_t rows, int extra, double *values, mc_error *err)
{
    const mc_parameters *own = &run->setup->parameters;
    const int64_t total = mc_ranks_total(run->ranks, mc_checkpoint_count(checkpoint, name));
    const int64_t size = own->size, stored = total / rows - extra;
    const int64_t first = stored == size - own->first[0] ? own->first[0] : 0, end = first + stored;
    if (end != size && end != own->count)
        return mc_fail_at(
            err, (mc_origin){.file = run->job->path},
            "cannot resume, because the checkpoint has %lld parameters and the wave "
            "function %lld, as when backflow or orbitals have left a `vary`. Undo the "
            "change, or start afresh without --resume",
            (long long)stored, (long long)size);
    mc_checkpoint_get(checkpoint, name, MC_STORED_DOUBLE, rows * (stored + extra), values);
    for (int64_t row = rows - 1; row >= 0; row--) {
        double *from = values + row * (stored + extra), *to = values + row * (size + extra);
        memmove(to + size, from + stored, sizeof(double) * extra);
        memmove(to + first, from, sizeof(double) * stored);
        memcpy(to, own->values, sizeof(double) * first);
        memcpy(to + end, own->values + end, sizeof(double) * (size - end));
    }
    mc_ranks_broadcast(run->ranks, 0, values, sizeof(double) * rows * (size + extra));
    return MC_OK;
}

static mc_status load_parameters(const mc_run *run, mc_checkpoint *checkpoint,
                                 mc_snapshot *snapshot, mc_error *err)
{
    const mc_ranks *ranks = run->ranks;
    const mc_parameters *own = &run->setup->parameters;
    if (mc_ranks_total(ranks, mc_checkpoint_count(checkpoint, PARAMETERS)) == 0) return MC_OK;
    MC_TRY(mc_ranks_agree(ranks, mc_snapshot_keep_parameters(snapshot, own->size, own->values, err),
                          err));
    MC_TRY(load_rows(run, checkpoint, PARAMETERS, 2, 0, snapshot->parameters, err));
    const bool legal = mc_parameters_legal(own, snapshot->parameters) &&
                       mc_parameters_legal(own, snapshot->best_parameters);
    return legal ? MC_OK : refuse_damage(run->job, err);
}

static mc_status load_states(const mc_run *run, mc_checkpoint *checkpoint, mc_snapshot *snapshot,
                             mc_error *err)
{
    const int64_t lower = snapshot->state.ladder.count;
    if (lower == 0) return MC_OK;
    if (!snapshot->parameters) return refuse_damage(run->job, err);
    MC_TRY(mc_ranks_agree(run->ranks, mc_snapshot_reserve_states(snapshot, lower, err), err));
    MC_TRY(load_rows(run, checkpoint, STATES, lower + 1, MC_STATE_FACTS, snapshot->states, err));
    for (int64_t k = 0; k <= lower; k++)
        if (!mc_parameters_legal(&run->setup->parameters, mc_snapshot_state(snapshot, k)))
            return refuse_damage(run->job, err);
    return MC_OK;
}

mc_status mc_restart_load(const mc_run *run, mc_checkpoint *checkpoint, mc_snapshot *snapshot,
                          mc_error *err)
{
    const mc_ranks *ranks = run->ranks;
    mc_state *state = &snapshot->state;
    mc_ranks_broadcast(ranks, 0, state, sizeof *state);
    const mc_section *section = &run->job->sections[state->section];
    MC_TRY(mc_ranks_agree(ranks, mc_snapshot_reset_history(snapshot, section, err), err));
    const int window = snapshot->history_length;
    if (window > 0)
        mc_checkpoint_get(checkpoint, HISTORY, MC_STORED_DOUBLE, 2 * window, snapshot->history);
    mc_ranks_broadcast(ranks, 0, snapshot->history, window * sizeof *snapshot->history);
    MC_TRY(load_parameters(run, checkpoint, snapshot, err));
    MC_TRY(load_states(run, checkpoint, snapshot, err));

    mc_arena arena = {0};
    const mc_status status = load_walkers(run, checkpoint, &arena, snapshot, err);
    mc_arena_release(&arena);
    MC_TRY(status);
    return mc_ranks_agree(ranks, mc_checkpoint_check(checkpoint, err), err);
}

mc_status mc_restart_return_to(const mc_run *run, int index, int64_t capacity,
                               mc_snapshot *snapshot, mc_error *err)
{
    const mc_section *section = &run->job->sections[index];
    if (section->extrapolation.place == 0 || snapshot->state.section == index) return MC_OK;
    mc_checkpoint *own;
    mc_state state = {0};
    mc_status status = mc_output_return_to_series(run->output, section->series, &own, err);
    if (status == MC_OK && own) status = read_state(own, run->job, &state, &(bool){false}, err);
    if (status == MC_OK && mc_checkpoint_facts_of(own).walkers > capacity)
        status = mc_fail(err, MC_NO_MEMORY,
                         "series %d has more walkers than the %lld that there is room for; resume "
                         "with more memory, more ranks or a larger `reserve`",
                         section->series, (long long)capacity);
    status = mc_ranks_agree(run->ranks, status, err);
    if (status == MC_OK && mc_ranks_total(run->ranks, own != NULL)) {
        mc_snapshot_release(snapshot);
        *snapshot = mc_snapshot_empty(&run->setup->model.system);
        snapshot->state = state;
        status = mc_restart_load(run, own, snapshot, err);
    }
    mc_checkpoint_close(own);
    return status;
}
