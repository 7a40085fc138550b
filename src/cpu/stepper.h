/* What the back end's crowds ask of the code for one precision and instruction set. */
#pragma once
#include "base/arena.h"
#include "base/instruction_set.h"
#include "cpu/stopwatch.h"

typedef struct mc_step_tables mc_step_tables; /* shared by all threads */
typedef struct mc_worker mc_worker;           /* one thread's scratch */

/* A walker's whole state is one aligned record with no pointers, laid out alike for every
 * instruction set. It starts with this. */
typedef struct {
    bool loaded;               /* the positions are new, and the rest does not go with them yet */
    mc_logarithm determinants; /* as the last recompute found them */
    double positions[][3];     /* and then any spins */
} mc_walker_record;

/* Where a step leaves a walker's forces: its history, and a term for each bin. */
typedef struct {
    double *past, *terms;
} mc_force_slot;

typedef struct {
    mc_step_tables *tables;
    size_t table_bytes, record_bytes;
} mc_step_plan;

typedef struct {
    mc_status (*build)(const mc_model *model, mc_isa isa, mc_arena *arena, mc_step_plan *plan,
                       mc_error *err);
    /* It shares a section's own tables with the `first` worker, unless that is NULL. */
    mc_status (*create_worker)(const mc_step_tables *tables, const mc_layout *layout,
                               const mc_worker *first, mc_stopwatch *stopwatch, mc_arena *arena,
                               mc_worker **worker, mc_error *err);
    /* Returns the drift. */
    double (*recompute)(mc_worker *worker, mc_walker_record *record);
    /* stream.sweep numbers the step's first sweep. */
    mc_step_result (*step)(mc_worker *worker, mc_walker_record *record, const mc_step_rule *rule,
                           mc_stream stream, mc_force_slot forces);
    /* Follows a step that measured and made no T-move. */
    void (*differentiate)(mc_worker *worker, double *row);
    void (*observe)(mc_worker *worker, mc_walker_record *record, mc_stream stream, double weight,
                    const double *force_terms, mc_bin *bins);
    void (*walk_forward)(mc_worker *worker, mc_walker_record *record, void *history, int64_t step,
                         const mc_step_result *result, double weight, mc_bin *bins);
    /* Makes the tables that hold parameters again, in a new arena. */
    mc_status (*reload)(mc_step_tables *tables, mc_arena *arena, mc_error *err);
} mc_stepper;

extern const mc_stepper MC_EACH_ISA(, mc_stepper_s), MC_EACH_ISA(, mc_stepper_d);
