/* Slots, threads and memory: the part of the CPU back end that is the same for every kind. */
#include "cpu/backend.h"

#include "cpu/host.h"
#include "cpu/samples.h"
#include "cpu/scf/dense.h"
#include "cpu/scf/two_electron.h"
#include "cpu/stepper.h"
#include "determinant/engine.h"

#include <cblas.h>
#include <limits.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADED_CLONE_BYTES = 1 << 18 }; /* less is copied sooner than threads can be woken */

struct mc_tables {
    mc_arena arena;
    const mc_model *model;
    mc_backend_options options;
    mc_isa isa;
    const mc_stepper *stepper;
    mc_step_plan plan;
    mc_arena reloaded; /* the tables made by the latest change of parameters */
};

/* Aligned, so that threads share no cache line. */
typedef struct {
    _Alignas(MC_ALIGNMENT) mc_worker *worker;
    mc_stopwatch stopwatch;
} thread_state;

struct mc_crowds {
    mc_arena arena;
    const mc_tables *tables;
    char *records;
    char *histories, *kept_histories;
    int thread_count;
    thread_state *threads;
    mc_layout layout;
    mc_sample_matrix samples;
    mc_bin *bins;
    mc_bin *projections; /* [MC_PROJECTIONS][mc_projection_bins] */
    double *force_terms; /* [slots][mc_force_bins] */
};

static const mc_stepper *stepper_for(bool mixed, mc_isa isa)
{
#if defined(MC_HAVE_KIND_s) || defined(MC_HAVE_KIND_c)
    if (mixed) return (const mc_stepper *[]){MC_EACH_ISA(&, mc_stepper_s)}[isa];
#endif
#if defined(MC_HAVE_KIND_d) || defined(MC_HAVE_KIND_z)
    if (!mixed) return (const mc_stepper *[]){MC_EACH_ISA(&, mc_stepper_d)}[isa];
#endif
    return NULL;
}

mc_status mc_cpu_open(const mc_model *model, const mc_backend_options *options, mc_isa isa,
                      mc_tables **tables, mc_error *err)
{
    mc_tables *t = *tables = calloc(1, sizeof *t);
    if (!t) return mc_fail(err, MC_NO_MEMORY, "out of memory");
    *t = (mc_tables){.model = model, .options = *options, .isa = isa};
    if (t->options.threads < 1) t->options.threads = 1;
    if (t->options.sharers < 1) t->options.sharers = 1;
    t->stepper = stepper_for(options->mixed, isa);
    if (!t->stepper) return mc_fail(err, MC_BAD_INPUT, "this precision was not built");
    return t->stepper->build(model, isa, &t->arena, &t->plan, err);
}

static mc_status open_tables(const mc_model *model, const mc_backend_options *options,
                             mc_tables **tables, mc_error *err)
{
    return mc_cpu_open(model, options, mc_isa_widest(), tables, err);
}

static void close_tables(mc_tables *tables)
{
    if (!tables) return;
    mc_arena_release(&tables->reloaded);
    mc_arena_release(&tables->arena);
    free(tables);
}

static size_t section_bytes(const mc_layout *layout)
{
    const size_t bins =
        (layout->observables ? layout->observables->bins : 0) + mc_forward_bins(layout);
    const int parameters = layout->derivatives ? mc_parameter_count(layout->derivatives) : 0;
    return bins * sizeof(mc_bin) + mc_sample_matrix_bytes(layout->sample_capacity, parameters);
}

static mc_status plan(const mc_tables *tables, mc_layout *layout, mc_resources *resources,
                      mc_error *err)
{
    (void)err;
    const int *spins = tables->model->system.spin_count, threads = tables->options.threads;
    const int n = spins[0] > spins[1] ? spins[0] : spins[1];
    if (layout->crowds == 0) layout->crowds = threads;
    if (layout->delay_rank == 0) layout->delay_rank = mc_engine_default_rank(n);
    if (layout->delay_rank > n) layout->delay_rank = n;

    /* A thread's scratch is smaller than a record, and a tenth of the memory is left for the rest.
     */
    const size_t record = tables->plan.record_bytes + 2 * layout->history_bytes;
    const size_t records = mc_host_free_memory() / 10 * 9 / tables->options.sharers / record;
    const size_t reserved = threads + section_bytes(layout) / record;
    const size_t slots = records > reserved ? records - reserved : 0;
    *resources = (mc_resources){.table_bytes = tables->plan.table_bytes,
                                .walker_bytes = record,
                                .packed_bytes = record - layout->history_bytes,
                                .max_capacity = slots < INT_MAX ? (int)slots : INT_MAX,
                                .saturating_walkers = 16 * threads};
    char processor[96];
    mc_host_name(processor, sizeof processor);
    (void)snprintf(resources->name, sizeof resources->name, "%s (%s)", processor,
                   mc_isa_name(tables->isa));
    return MC_OK;
}

static mc_status create(const mc_tables *tables, const mc_layout *layout, mc_crowds **crowds,
                        mc_error *err)
{
    mc_crowds *c = *crowds = calloc(1, sizeof *c);
    if (!c) return mc_fail(err, MC_NO_MEMORY, "out of memory");
    c->tables = tables;
    c->thread_count = tables->options.threads;
    MC_TRY(mc_arena_allocate(&c->arena, &c->records, (size_t)layout->capacity,
                             tables->plan.record_bytes, err));
    c->layout = *layout;
    const size_t history_bytes = (size_t)layout->capacity * layout->history_bytes;
    MC_TRY(MC_ALLOCATE(&c->arena, c->histories, history_bytes, err));
    MC_TRY(MC_ALLOCATE(&c->arena, c->kept_histories, history_bytes, err));
    if (layout->derivatives)
        MC_TRY(mc_sample_matrix_create(&c->samples, layout->sample_capacity,
                                       mc_parameter_count(layout->derivatives), c->thread_count,
                                       &c->arena, err));
    if (layout->observables)
        MC_TRY(MC_ALLOCATE(&c->arena, c->bins, layout->observables->bins, err));
    MC_TRY(MC_ALLOCATE(&c->arena, c->projections, mc_forward_bins(layout), err));
    MC_TRY(MC_ALLOCATE(&c->arena, c->force_terms,
                       layout->capacity * mc_force_bins(layout->observables), err));
    MC_TRY(MC_ALLOCATE(&c->arena, c->threads, c->thread_count, err));
    for (thread_state *thread = c->threads; thread < c->threads + c->thread_count; thread++) {
        thread->stopwatch.enabled = tables->options.profile;
        MC_TRY(tables->stepper->create_worker(tables->plan.tables, layout, c->threads->worker,
                                              &thread->stopwatch, &c->arena, &thread->worker, err));
    }
    /* An OpenMP build of OpenBLAS passes its setting on to OpenMP, whose own must be kept. */
    const int openmp_threads = omp_get_max_threads();
    openblas_set_num_threads(1);
    omp_set_num_threads(openmp_threads);
    return MC_OK;
}

static void destroy(mc_crowds *crowds)
{
    if (crowds) mc_arena_release(&crowds->arena);
    free(crowds);
}

static mc_walker_record *record_of(const mc_crowds *crowds, int slot)
{
    return (mc_walker_record *)(crowds->records + (size_t)slot * crowds->tables->plan.record_bytes);
}

static char *history_of(const mc_crowds *crowds, int slot)
{
    return crowds->histories + (size_t)slot * crowds->layout.history_bytes;
}

static mc_force_slot forces_of(const mc_crowds *crowds, int slot)
{
    return (mc_force_slot){(double *)history_of(crowds, slot),
                           crowds->force_terms + slot * mc_force_bins(crowds->layout.observables)};
}

static mc_status load_positions(mc_crowds *crowds, int count, const double *positions,
                                mc_error *err)
{
    (void)err;
    const size_t values = mc_system_coordinates(&crowds->tables->model->system);
    for (int slot = 0; slot < count; slot++) {
        mc_walker_record *record = record_of(crowds, slot);
        memcpy(record->positions, positions + slot * values, values * sizeof *positions);
        record->loaded = true;
    }
    return MC_OK;
}

static mc_status read_positions(mc_crowds *crowds, int count, double *positions, mc_error *err)
{
    (void)err;
    const size_t values = mc_system_coordinates(&crowds->tables->model->system);
    for (int slot = 0; slot < count; slot++)
        memcpy(positions + slot * values, record_of(crowds, slot)->positions,
               values * sizeof *positions);
    return MC_OK;
}

typedef void task(const mc_crowds *crowds, thread_state *thread, int index, const void *job);

/* Runs `count` tasks, on several threads if that is allowed and there are several tasks. */
static void run_tasks(const mc_crowds *crowds, int count, bool threaded, task *run, const void *job)
{
    if (threaded && count > 1 && crowds->thread_count > 1) {
#pragma omp parallel num_threads(crowds->thread_count)
        {
            omp_set_num_threads(1);
            thread_state *thread = &crowds->threads[omp_get_thread_num()];
#pragma omp for schedule(guided) nowait
            for (int index = 0; index < count; index++) run(crowds, thread, index, job);
        }
        return;
    }
    /* Outside a parallel region, BLAS would take the idle threads and change the rounding. */
    const int openmp_threads = omp_get_max_threads();
    if (openmp_threads > 1) omp_set_num_threads(1);
    for (int index = 0; index < count; index++) run(crowds, crowds->threads, index, job);
    if (openmp_threads > 1) omp_set_num_threads(openmp_threads);
}

static void recompute_one(const mc_crowds *crowds, thread_state *thread, int slot, const void *job)
{
    double *const *drift = job;
    (*drift)[slot] = crowds->tables->stepper->recompute(thread->worker, record_of(crowds, slot));
}

static mc_status recompute(mc_crowds *crowds, int count, double *drift, mc_error *err)
{
    (void)err;
    run_tasks(crowds, count, true, recompute_one, &drift);
    return MC_OK;
}

static mc_status read_determinants(mc_crowds *crowds, int count, mc_logarithm *logs, mc_error *err)
{
    (void)err;
    for (int slot = 0; slot < count; slot++) logs[slot] = record_of(crowds, slot)->determinants;
    return MC_OK;
}

typedef struct {
    int count, steps;
    const uint64_t *ids;
    const mc_step_rule *rule;
    mc_step_result *results;
} advance_job;

static void advance_one(const mc_crowds *crowds, thread_state *thread, int slot, const void *data)
{
    const advance_job *job = data;
    mc_stream stream = {job->rule->key, job->ids[slot], job->rule->first_sweep};
    const mc_stepper *stepper = crowds->tables->stepper;
    const mc_sample_matrix *samples = &crowds->samples;
    for (int step = 0; step < job->steps; step++, stream.sweep += job->rule->sweeps) {
        const size_t row = (size_t)step * job->count + slot;
        job->results[row] = stepper->step(thread->worker, record_of(crowds, slot), job->rule,
                                          stream, forces_of(crowds, slot));
        if (job->rule->differentiate)
            stepper->differentiate(thread->worker,
                                   samples->z + (samples->rows + row) * samples->columns);
    }
}

static mc_status advance(mc_crowds *crowds, int count, const uint64_t *ids,
                         const mc_step_rule *rule, int steps, mc_step_result *results,
                         mc_error *err)
{
    (void)err;
    run_tasks(crowds, count, true, advance_one, &(advance_job){count, steps, ids, rule, results});
    if (rule->differentiate) crowds->samples.rows += steps * count;
    return MC_OK;
}

typedef struct {
    const int *from, *to;
} clone_job;

static void clone_one(const mc_crowds *crowds, thread_state *thread, int copy, const void *data)
{
    const clone_job *job = data;
    mc_stopwatch_start(&thread->stopwatch);
    memcpy(record_of(crowds, job->to[copy]), record_of(crowds, job->from[copy]),
           crowds->tables->plan.record_bytes);
    memcpy(history_of(crowds, job->to[copy]), history_of(crowds, job->from[copy]),
           crowds->layout.history_bytes);
    mc_stopwatch_lap(&thread->stopwatch, MC_PART_CLONE);
}

static mc_status clone_slots(mc_crowds *crowds, int copies, const int *from, const int *to,
                             mc_error *err)
{
    (void)err;
    const bool large = copies * crowds->tables->plan.record_bytes > THREADED_CLONE_BYTES;
    run_tasks(crowds, copies, large, clone_one, &(clone_job){from, to});
    return MC_OK;
}

static mc_status pack(mc_crowds *crowds, int slot, void *packed, mc_error *err)
{
    (void)err;
    const size_t record = crowds->tables->plan.record_bytes;
    memcpy(packed, record_of(crowds, slot), record);
    memcpy((char *)packed + record, history_of(crowds, slot), crowds->layout.history_bytes);
    return MC_OK;
}

static mc_status unpack(mc_crowds *crowds, int slot, const void *packed, mc_error *err)
{
    (void)err;
    const size_t record = crowds->tables->plan.record_bytes;
    memcpy(record_of(crowds, slot), packed, record);
    memcpy(history_of(crowds, slot), (const char *)packed + record, crowds->layout.history_bytes);
    return MC_OK;
}

static mc_status copy_histories(mc_crowds *crowds, int count, mc_history_copy copy, void *host,
                                mc_error *err)
{
    (void)err;
    const size_t bytes = (size_t)count * crowds->layout.history_bytes;
    switch (copy) {
    case MC_KEEP_HISTORIES: memcpy(crowds->kept_histories, crowds->histories, bytes); break;
    case MC_RESTORE_HISTORIES: memcpy(crowds->histories, crowds->kept_histories, bytes); break;
    case MC_READ_HISTORIES: memcpy(host, crowds->kept_histories, bytes); break;
    case MC_LOAD_HISTORIES: memcpy(crowds->kept_histories, host, bytes); break;
    }
    return MC_OK;
}

/* The mean over the threads, so that the parts add up to wall time. */
static void read_profile(const mc_crowds *crowds, double seconds[MC_PART_COUNT])
{
    for (int part = 0; part < MC_PART_COUNT; part++) {
        seconds[part] = 0;
        for (int t = 0; t < crowds->thread_count; t++)
            seconds[part] += crowds->threads[t].stopwatch.seconds[part] / crowds->thread_count;
    }
}

static mc_status reload_parameters(mc_tables *tables, mc_crowds *crowds, mc_error *err)
{
    mc_arena arena = {0};
    const mc_status status = tables->stepper->reload(tables->plan.tables, &arena, err);
    mc_arena_release(status == MC_OK ? &tables->reloaded : &arena);
    if (status != MC_OK) return status;
    tables->reloaded = arena;
    /* What the new parameters change in a walker is not drift. */
    for (int slot = 0; crowds && slot < crowds->layout.capacity; slot++)
        record_of(crowds, slot)->loaded = true;
    return MC_OK;
}

static void clear_samples(mc_crowds *crowds)
{
    crowds->samples.rows = 0;
}

static mc_status samples_times(mc_crowds *crowds, int columns, const double *v, double *out,
                               mc_error *err)
{
    (void)err;
    mc_sample_matrix_times(&crowds->samples, false, columns, v, out);
    return MC_OK;
}

static mc_status samples_transposed_times(mc_crowds *crowds, int columns, const double *v,
                                          double *out, mc_error *err)
{
    (void)err;
    mc_sample_matrix_times(&crowds->samples, true, columns, v, out);
    return MC_OK;
}

static mc_status sample_moments(mc_crowds *crowds, int count, const double *centre,
                                const double *energies, const double *weights, double *out,
                                mc_error *err)
{
    (void)err;
    mc_sample_matrix_moments(&crowds->samples, count, (mc_centring){centre, energies, weights},
                             out);
    return MC_OK;
}

static mc_status sample_moments_times(mc_crowds *crowds, const double *centre,
                                      const double *energies, const double *weights, int blocks,
                                      const double *v, double *out, mc_error *err)
{
    (void)err;
    mc_sample_matrix_moments_times(&crowds->samples, (mc_centring){centre, energies, weights},
                                   blocks, v, out);
    return MC_OK;
}

static mc_status sample_squares(mc_crowds *crowds, int first, double *out, mc_error *err)
{
    (void)err;
    mc_sample_matrix_squares(&crowds->samples, first, out);
    return MC_OK;
}

typedef struct {
    const uint64_t *ids;
    uint64_t key, sweep;
    const double *weights;
} observe_job;

static void observe_one(const mc_crowds *crowds, thread_state *thread, int slot, const void *data)
{
    const observe_job *job = data;
    crowds->tables->stepper->observe(
        thread->worker, record_of(crowds, slot), (mc_stream){job->key, job->ids[slot], job->sweep},
        job->weights[slot], forces_of(crowds, slot).terms, crowds->bins);
}

static mc_status accumulate(mc_crowds *crowds, int count, const uint64_t *ids, uint64_t key,
                            uint64_t sweep, const double *weights, mc_error *err)
{
    (void)err;
    run_tasks(crowds, count, true, observe_one, &(observe_job){ids, key, sweep, weights});
    return MC_OK;
}

static mc_status take_observables(mc_crowds *crowds, mc_bin *bins, mc_error *err)
{
    (void)err;
    const size_t bytes = crowds->layout.observables->bins * sizeof *bins;
    memcpy(bins, crowds->bins, bytes);
    memset(crowds->bins, 0, bytes);
    return MC_OK;
}

typedef struct {
    int64_t step;
    const mc_step_result *results;
    const double *weights;
} forward_job;

static void walk_one_forward(const mc_crowds *crowds, thread_state *thread, int slot,
                             const void *data)
{
    const forward_job *job = data;
    crowds->tables->stepper->walk_forward(thread->worker, record_of(crowds, slot),
                                          history_of(crowds, slot) + crowds->layout.forward_offset,
                                          job->step, &job->results[slot], job->weights[slot],
                                          crowds->projections);
}

static mc_status walk_forward(mc_crowds *crowds, int count, int64_t step,
                              const mc_step_result *results, const double *weights, mc_error *err)
{
    (void)err;
    run_tasks(crowds, count, true, walk_one_forward, &(forward_job){step, results, weights});
    return MC_OK;
}

static mc_status take_projection(mc_crowds *crowds, int k, mc_bin *bins, mc_error *err)
{
    (void)err;
    const size_t count = mc_projection_bins(crowds->layout.forward_walking);
    memcpy(bins, crowds->projections + k * count, count * sizeof *bins);
    memset(crowds->projections + k * count, 0, count * sizeof *bins);
    return MC_OK;
}

static mc_status count_devices(int *count, mc_error *err)
{
    (void)err;
    *count = 1;
    return MC_OK;
}

static const mc_crowd_ops ops = {.open = open_tables,
                                 .close = close_tables,
                                 .plan = plan,
                                 .create = create,
                                 .destroy = destroy,
                                 .load_positions = load_positions,
                                 .read_positions = read_positions,
                                 .recompute = recompute,
                                 .advance = advance,
                                 .clone = clone_slots,
                                 .pack = pack,
                                 .unpack = unpack,
                                 .read_profile = read_profile,
                                 .reload_parameters = reload_parameters,
                                 .clear_samples = clear_samples,
                                 .samples_times = samples_times,
                                 .samples_transposed_times = samples_transposed_times,
                                 .sample_moments = sample_moments,
                                 .sample_moments_times = sample_moments_times,
                                 .sample_squares = sample_squares,
                                 .accumulate = accumulate,
                                 .take_observables = take_observables,
                                 .copy_histories = copy_histories,
                                 .walk_forward = walk_forward,
                                 .take_projection = take_projection,
                                 .read_determinants = read_determinants};

const mc_backend mc_cpu_backend = {
    .interface_version = MC_INTERFACE_VERSION,
    .count_devices = count_devices,
    .two_electron = &mc_cpu_two_electron,
    .dense = &mc_cpu_dense,
#ifdef MC_HAVE_KIND_d
    .ops[0][0] = &ops,
#endif
#ifdef MC_HAVE_KIND_s
    .ops[0][1] = &ops,
#endif
#ifdef MC_HAVE_KIND_z
    .ops[1][0] = &ops,
#endif
#ifdef MC_HAVE_KIND_c
    .ops[1][1] = &ops,
#endif
};
