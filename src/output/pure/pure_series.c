#include "output/pure/pure_series.h"

#include "base/log.h"
#include "output/pure/pure_record.h"
#include "statistics/array_mean.h"
#include "statistics/projection_choice.h"

#include <math.h>

/* In projection times: how long a series runs after its warm-up, and for how long at least it must
 * have measured a projection. The difference leaves room for the equilibration. */
static const double PLANNED_LENGTH = 2.5, LEAST_SPAN = 0.75;
/* An array with more entries than MOST_TREND_VALUES is stored at the chosen time only. */
enum { FEWEST_ROWS = 4, MOST_TREND_VALUES = 4096 };

_Static_assert((int)MC_PROJECTIONS <= (int)MC_MOST_PROJECTIONS, "the choice must see them all");

static double blocks_in(const mc_series_plan *plan, int k)
{
    return (double)mc_projection_steps(plan->pure, k) / (double)plan->steps;
}

int64_t mc_blocks_for_projection(const mc_series_plan *plan)
{
    if (!plan->pure) return 0;
    return plan->warmup_blocks + (int64_t)ceil(PLANNED_LENGTH * blocks_in(plan, plan->pure->usual));
}

typedef struct {
    const mc_output *output;
    const mc_summary *summary;
    const mc_projection_store *store;
    mc_hdf5 stat;
    mc_arena arena;
    double (*weights)[MC_PROJECTIONS];
    int quantity_count;
    mc_pure_quantity quantities[MC_MOST_PURE_QUANTITIES];
    size_t bounds[MC_MOST_PURE_QUANTITIES + 1];
    int count; /* of the projections that the series is long enough for */
    int64_t first_block[MC_PROJECTIONS];
    double *means[MC_PROJECTIONS], *errors[MC_PROJECTIONS];
    mc_estimate potential[MC_PROJECTIONS];
} analysis;

/* The oldest step that an entry averages must itself come after the blocks that are left out. */
static int64_t first_settled_block(const analysis *a, int k)
{
    const double age = blocks_in(&a->output->current.plan, k) * (1 + 1.0 / MC_FIRST_QUEUE);
    return a->summary->analysis.left_out + (int64_t)ceil(age);
}

/* Those with a weight; 0 if they span too short a time. */
static int64_t count_rows(const analysis *a, int k)
{
    int64_t rows = 0, first = a->summary->blocks;
    for (int64_t block = first - 1; block >= a->first_block[k]; block--) {
        if (a->weights[block][k] == 0) continue;
        rows++;
        first = block;
    }
    const double span = (double)(a->summary->blocks - first);
    return span >= LEAST_SPAN * blocks_in(&a->output->current.plan, k) ? rows : 0;
}

static void convert_to_results(const analysis *a, double *values)
{
    for (const mc_pure_quantity *q = a->quantities; q < a->quantities + a->quantity_count; q++)
        for (size_t i = 0; q->array && i < q->size; i++)
            values[q->first + i] *= mc_factor_of(q->array->to_results, i);
}

static mc_status average(analysis *a, int k, int64_t rows, mc_arena *scratch, mc_error *err)
{
    const mc_projection_store *store = a->store;
    const int64_t blocks = a->summary->blocks;
    mc_array_mean mean;
    double *potentials, *weights;
    MC_TRY(mc_array_mean_start(&mean, store->width, rows, scratch, err));
    MC_TRY(MC_ALLOCATE(scratch, potentials, rows, err));
    MC_TRY(MC_ALLOCATE(scratch, weights, rows, err));
    MC_TRY(MC_ALLOCATE(&a->arena, a->means[k], store->width, err));
    MC_TRY(MC_ALLOCATE(&a->arena, a->errors[k], store->width, err));
    for (int64_t first = a->first_block[k]; first < blocks; first += store->batch) {
        const int64_t count = blocks - first < store->batch ? blocks - first : store->batch;
        if (count == 1 && a->weights[first][k] == 0) continue;
        mc_hdf5_read_rows(&a->stat, mc_projection_dataset(store, k).text, H5T_NATIVE_DOUBLE, first,
                          count, (int64_t)store->width, store->buffer);
        for (int64_t block = first; block < first + count; block++) {
            const double *row = store->buffer + (size_t)(block - first) * store->width;
            if (a->weights[block][k] == 0) continue;
            potentials[mean.added] = row[store->width - 1];
            weights[mean.added] = a->weights[block][k];
            mc_array_mean_add(&mean, row, a->weights[block][k]);
        }
    }
    mc_array_mean_finish(&mean, a->means[k], a->errors[k]);
    convert_to_results(a, a->means[k]);
    convert_to_results(a, a->errors[k]);
    a->potential[k] = mc_reblock(potentials, weights, rows);
    return MC_OK;
}

static mc_status average_all(analysis *a, mc_error *err)
{
    const int blocks = a->summary->blocks;
    MC_TRY(MC_ALLOCATE(&a->arena, a->weights, blocks, err));
    mc_hdf5_read_rows(&a->stat, mc_projection_weights(a->store).text, H5T_NATIVE_DOUBLE, 0, blocks,
                      MC_PROJECTIONS, a->weights);
    for (int k = 0; k < MC_PROJECTIONS; k = ++a->count) {
        a->first_block[k] = first_settled_block(a, k);
        const int64_t rows = count_rows(a, k);
        if (rows < FEWEST_ROWS) break;
        mc_arena scratch = {0};
        const mc_status status = average(a, k, rows, &scratch, err);
        mc_arena_release(&scratch);
        MC_TRY(status);
    }
    return MC_OK;
}

static void store_trend(const analysis *a, const mc_pure_quantity *q, const char *group,
                        mc_hdf5 *results)
{
    static const char *const names[] = {"mean_by_time", "error_by_time"};
    for (int kind = 0; kind < 2 && q->size <= MOST_TREND_VALUES; kind++) {
        const mc_path path = mc_path_of("%s/%s", group, names[kind]);
        mc_hdf5_shape shape = {1, {(hsize_t)a->count}};
        for (int axis = 0; q->array && axis < q->array->shape.rank; axis++)
            shape.extent[shape.rank++] = (hsize_t)q->array->shape.extent[axis];
        mc_hdf5_write(results, path.text, H5T_NATIVE_DOUBLE, shape, NULL);
        for (int k = 0; k < a->count; k++)
            mc_hdf5_write_rows(results, path.text, H5T_NATIVE_DOUBLE, k, 1, (int64_t)q->size,
                               (kind ? a->errors : a->means)[k] + q->first);
    }
}

static void store_choice(const analysis *a, int chosen, bool settled, const char *group,
                         mc_hdf5 *results)
{
    const mc_pure_estimators *pure = a->store->pure;
    double times[MC_PROJECTIONS];
    for (int k = 0; k < a->count; k++) times[k] = mc_projection_time(pure, k);
    mc_hdf5_write(results, mc_path_of("%s/times", group).text, H5T_NATIVE_DOUBLE,
                  (mc_hdf5_shape){1, {(hsize_t)a->count}}, times);
    mc_hdf5_set_real(results, group, "projection_time", times[chosen]);
    mc_hdf5_set_integer(results, group, "settled", settled);
    mc_hdf5_set_real(results, group, "timestep", pure->timestep);
    mc_hdf5_set_text(results, group, "in_stat", a->store->group.text);
    mc_hdf5_set_integer(results, group, "projection", chosen);
    mc_hdf5_set_integer(results, group, "first_block", a->first_block[chosen]);
    mc_hdf5_set_integer(results, group, "signature", (int64_t)pure->quantities_signature);
}

/* Returns a quantity that has not settled, or NULL. */
static const mc_pure_quantity *store_quantities(const analysis *a,
                                                const mc_projected_values *values, int chosen,
                                                const char *owner, mc_hdf5 *results)
{
    const mc_pure_quantity *moving = NULL;
    for (int index = 0; index < a->quantity_count; index++) {
        const mc_pure_quantity *q = &a->quantities[index];
        const mc_projection_allowance allowance =
            mc_allow_for_projection(values, index, chosen, a->store->pure->usual);
        if (allowance.matters) moving = q;
        const double *means = a->means[chosen] + q->first,
                     *before = a->means[chosen - 1] + q->first;
        double *errors = a->store->buffer;
        for (size_t i = 0; i < q->size; i++)
            errors[i] =
                hypot(a->errors[chosen][q->first + i], allowance.share * (means[i] - before[i]));
        mc_estimate like = a->potential[chosen];
        like.reliable &= a->summary->analysis.settled && !allowance.matters;
        mc_pure_store(results, owner, q, means, errors, &like);
        const mc_path group = mc_pure_group(owner, q);
        store_trend(a, q, group.text, results);
        mc_hdf5_set_integer(results, group.text, "first_column", (int64_t)q->first);
        mc_hdf5_set_real(results, group.text, "allowance", allowance.share);
    }
    return moving;
}

static void warn_if_short(const analysis *a, bool complete)
{
    const mc_series_plan *plan = &a->output->current.plan;
    if (!complete) return;
    mc_warn("series %d is too short for %s; expected at least %lld blocks, or a target_error",
            plan->series,
            a->count < 2 ? "pure estimates, so its observables are mixed ones"
                         : "a full projection, so the errors of its pure estimates are widened",
            (long long)fmax((double)mc_blocks_for_projection(plan), plan->warmup_blocks + 8.0));
}

static void conclude(const analysis *a, bool complete, mc_hdf5 *results)
{
    const mc_series_plan *plan = &a->output->current.plan;
    const mc_pure_estimators *pure = plan->pure;
    if (a->count < (pure->is_fixed ? pure->usual + 1 : pure->usual)) warn_if_short(a, complete);
    if (a->count < 2) return;
    mc_projected_values values = {
        .count = a->count, .quantity_count = a->quantity_count, .bounds = a->bounds};
    for (int k = 0; k < a->count; k++) {
        values.means[k] = a->means[k];
        values.errors[k] = a->errors[k];
    }
    const int longest = a->count - 1;
    const int chosen = !pure->is_fixed         ? mc_choose_projection(&values, pure->usual)
                       : pure->usual < longest ? pure->usual
                                               : longest;
    const mc_path owner = mc_series_group(a->output->mark.series, a->output->mark.part);
    const mc_pure_quantity *moving = store_quantities(a, &values, chosen, owner.text, results);
    mc_pure_store_kinetic(results, owner.text, plan->hamiltonian,
                          &a->summary->means[MC_COLUMN_ENERGY]);
    store_choice(a, chosen, !moving, mc_series_member(a->output, MC_PURE).text, results);
    const double time = mc_projection_time(pure, chosen);
    mc_log("  Pure, by forward walking for %.3g /Ha, of %.3g measured:", time,
           mc_projection_time(pure, longest));
    mc_pure_log(results, owner.text);
    if (moving && complete)
        mc_warn(
            "in series %d the pure estimate of %s still moves at a projection time of %.3g /Ha, "
            "so its error is widened by what may be left; give the section a projection_time "
            "of %.3g, or improve the wave function",
            plan->series, moving->array ? moving->measurement->spec->name : moving->name, time,
            2 * time);
}

void mc_pure_of_series(const mc_output *output, const mc_summary *summary, bool complete,
                       mc_hdf5 *results)
{
    const mc_projection_store *store = &output->current.projections;
    if (!store->pure || results->failure[0]) return;
    analysis a = {.output = output,
                  .summary = summary,
                  .store = store,
                  .stat = mc_hdf5_open(store->stat_path.text, MC_HDF5_READ)};
    a.quantity_count = mc_pure_quantities(store->pure, a.quantities);
    for (int k = 0; k < a.quantity_count; k++) a.bounds[k + 1] = a.bounds[k] + a.quantities[k].size;
    mc_error problem;
    const mc_status averaging = average_all(&a, &problem);
    if (mc_hdf5_close(&a.stat, store->stat_path.text, &problem) == MC_OK && averaging == MC_OK)
        conclude(&a, complete, results);
    else
        mc_hdf5_fail(results, "%s", problem.text);
    mc_arena_release(&a.arena);
}
