/* Compiled for each precision.
 * A thread takes one item. A warp's lanes have neighbouring electrons and the same ion, so they
 * read the same shells, and neighbouring entries of every matrix. */
#include "cuda/estimators/force_passes.cuh"

#include "cuda/estimators/observables.cuh"
#include "cuda/hamiltonian/quadrature.cuh"
#include "estimators/forces/metric.h"
#include "estimators/forces/orbital_terms.h"
#include "estimators/forces/pair_terms.h"
#include "estimators/forces/separable_term.h"
#include "estimators/forces/three_body_term.h"
#include "estimators/forces/totals.h"

inline namespace MC_PRECISION_NAMES
{
namespace
{

constexpr int THREADS = 128, RESIDENT_TEAMS = 3, SORTED_TOGETHER = 512;

__forceinline__ __device__ int own_item()
{
    return (int)(blockIdx.x * THREADS + threadIdx.x);
}

/* A kernel whose first parameters are the batch and the number of items. blockIdx.y is the row. */
template <class Kernel, class... Arguments>
void launch(mc_queue &queue, Kernel kernel, const mc_force_batch &batch, int items, int rows,
            const Arguments &...arguments)
{
    queue.launch(kernel, dim3(mc_divide_up(items, THREADS), rows), THREADS, 0, batch, items,
                 arguments...);
}

template <void pass(const mc_force_batch *batch, int electron, int row)>
__global__ void __launch_bounds__(THREADS) with_row(MC_CONSTANT mc_force_batch batch, int items)
{
    if (own_item() < items) pass(&batch, own_item(), (int)blockIdx.y);
}

/* For a pass whose work goes with an electron's spheres. */
template <void pass(const mc_force_batch *batch, int electron, int row)>
__global__ void __launch_bounds__(THREADS, RESIDENT_TEAMS)
    in_order(MC_CONSTANT mc_force_batch batch, int items)
{
    if (own_item() < items) pass(&batch, batch.order[own_item()], (int)blockIdx.y);
}

/* Sorts neighbouring electrons by their number of spheres, so that a warp's lanes have as much to
 * do and still read neighbouring entries. */
__global__ void __launch_bounds__(SORTED_TOGETHER)
    sort_by_spheres(MC_CONSTANT mc_force_batch batch, int items)
{
    constexpr int MOST = 3;
    const mc_team team;
    int placed = (int)blockIdx.x * SORTED_TOGETHER;
    const int electron = placed + team.rank;
    const mc_force_electron *own = &batch.electrons[electron < items ? electron : 0];
    const int spheres =
        electron < items ? mc_clamp(own->end_sphere - own->first_sphere, 0, MOST) : -1;
    for (int count = MOST; count >= 0; count--) {
        const int place = team.running_sum((int)(spheres == count), placed);
        if (spheres == count) batch.order[place] = electron;
    }
}

template <void pass(const mc_force_batch *batch, int electron)>
__global__ void __launch_bounds__(THREADS) alone(MC_CONSTANT mc_force_batch batch, int items)
{
    if (own_item() < items) pass(&batch, own_item());
}

__global__ void __launch_bounds__(THREADS)
    place(MC_CONSTANT mc_force_batch batch, int items, MC_CONSTANT mc_crowd crowd)
{
    if (own_item() >= items) return;
    const int walker = own_item() / crowd.model.electrons, i = own_item() % crowd.model.electrons;
    const mc_electron_terms own = crowd.electron_terms(walker)[i];
    const int *first_pair = crowd.work<int>(walker, crowd.scratch.first_pair) + i;
    const int first = crowd.model.projectors ? first_pair[0] : 0,
              end = crowd.model.projectors ? first_pair[1] : 0;
    mc_force_place_electron(&batch, walker, i, crowd.position(walker, i), own.velocity,
                            own.jastrow_gradient, first, end, crowd.inverse_column(walker, i));
    for (int s = first; s < end; s++) {
        const int p = s * crowd.model.max_points;
        const mc_quadrature_point point(crowd, walker, p);
        mc_force_place_sphere(&batch, walker, i, s, point.pair.ion, point.pair.d, point.pair.r,
                              point.direction,
                              crowd.work<mc_point_ratios>(walker, crowd.scratch.point_ratios) + p);
    }
}

__global__ void __launch_bounds__(THREADS) tally_sites(MC_CONSTANT mc_force_batch batch, int items)
{
    if (own_item() < items)
        mc_force_tally_site(&batch, own_item() / MC_SITE_TALLIES, (int)blockIdx.y,
                            own_item() % MC_SITE_TALLIES);
}

__forceinline__ __device__ mc_force_outcome outcome_of(const mc_step_result *results,
                                                       mc_force_slots slots, int walker)
{
    const mc_force_slots own = slots.from(walker);
    return {results[walker].energy, reinterpret_cast<double *>(own.histories), own.terms};
}

__global__ void __launch_bounds__(THREADS)
    follow_electrons(MC_CONSTANT mc_force_batch batch, int items, mc_force_settings settings,
                     MC_CONSTANT mc_crowd crowd, mc_force_slots slots)
{
    if (own_item() >= items) return;
    const int walker = own_item() / batch.tables.electrons;
    mc_metric_follow_electron(&batch, &settings, &crowd.rule.force_history, own_item(),
                              crowd.stream(walker), outcome_of(crowd.results, slots, walker));
}

__global__ void __launch_bounds__(THREADS)
    total_electrons(MC_CONSTANT mc_force_batch batch, int items, mc_force_settings settings)
{
    if (own_item() < items) mc_force_total_electron(&batch, &settings, own_item());
}

__global__ void __launch_bounds__(THREADS)
    total_ions(MC_CONSTANT mc_force_batch batch, int items, mc_force_settings settings,
               mc_force_history history, const mc_step_result *results, mc_force_slots slots)
{
    if (own_item() >= items) return;
    const int walker = own_item() / batch.tables.ion_count,
              ion = own_item() % batch.tables.ion_count;
    const mc_force_outcome outcome = outcome_of(results, slots, walker);
    if (mc_has_metric_term(&settings, &history) && history.ends_span)
        mc_metric_add_scores(&batch, &settings, &history, walker, ion, outcome.past);
    if (history.holds)
        mc_force_hold_ion(&batch, &settings, &history, ion, outcome);
    else
        mc_force_total_ion(&batch, &settings, &history, walker, ion, outcome);
}

__global__ void add_terms(mc_force_slots slots, int walkers, int size, const double *weights,
                          mc_bin *bins)
{
    mc_few_bins::add(bins, walkers, size, [&](int walker, int bin) {
        return weights[walker] * slots.from(walker).terms[bin];
    });
}

mc_matrices<mc_real> shared(const mc_real *first, int pitch)
{
    return {const_cast<mc_real *>(first), pitch, 0};
}

/* C y or C z, for all the walkers in one product. */
void fold(mc_queue &queue, int walkers, const mc_force_batch &batch, int s, const mc_real *vectors,
          mc_real *folded)
{
    const mc_force_set &set = batch.tables.sets[s];
    queue.multiply(1, set.functions, walkers * batch.tables.electrons, set.orbitals, 1,
                   shared(set.coefficients, set.orbitals), shared(vectors, batch.tables.pitch),
                   true, 0, shared(folded, mc_force_columns(&batch)));
}

void add_response(mc_queue &queue, int walkers, const mc_force_batch &batch, int s)
{
    const mc_force_tables &t = batch.tables;
    const mc_force_set &set = t.sets[s];
    const mc_force_matrices &own = batch.sets[s];
    const int size = set.functions * set.orbitals;
    const auto add = [&](mc_real *functions, mc_real *vectors, double keep, int part) {
        queue.multiply<mc_real>(
            walkers, set.functions, set.orbitals, set.electrons, 1,
            {functions + set.first_electron, mc_force_columns(&batch), t.electrons},
            {vectors + (size_t)set.first_electron * t.pitch, t.pitch,
             (long long)t.electrons * t.pitch},
            false, keep, {own.by_coefficients + (size_t)part * size, set.orbitals, 2LL * size});
    };
    add(own.operated, batch.y, 0, 0);
    add(own.folded_z, batch.z, 1, 0);
    add(own.folded_z, batch.y, 0, 1);
    queue.multiply(1, 2 * walkers, 3 * t.ion_count, size, 1, shared(own.by_coefficients, size),
                   shared(set.response, size), true, s > 0,
                   shared(batch.responses, 3 * t.ion_count));
}

} // namespace

void mc_force_jastrow_passes(mc_queue &queue, const mc_crowd &crowd, const mc_force_batch &batch)
{
    const mc_force_tables &t = batch.tables;
    const int electrons = crowd.walkers * t.electrons;
    launch(queue, place, batch, electrons, 1, crowd);
    queue.launch(sort_by_spheres, dim3(mc_divide_up(electrons, SORTED_TOGETHER)), SORTED_TOGETHER,
                 mc_team_memory(SORTED_TOGETHER).bytes, batch, electrons);
    launch(queue, in_order<mc_force_two_body>, batch, electrons, t.slices);
    launch(queue, in_order<mc_force_one_body>, batch, electrons, t.ion_count);
    launch(queue, tally_sites, batch, crowd.walkers * MC_SITE_TALLIES, t.site_count);
    if (t.site_count > 0)
        launch(queue, in_order<mc_force_separable>, batch, electrons, t.ion_count);
    if (t.three_body_count > 0)
        launch(queue, in_order<mc_force_three_body>, batch, electrons, t.ion_count);
}

void mc_force_operator_passes(mc_queue &queue, int walkers, const mc_force_batch &batch)
{
    const mc_force_tables &t = batch.tables;
    const int electrons = walkers * t.electrons, columns = mc_force_columns(&batch);
    for (int s = 0; s < t.set_count; s++)
        fold(queue, walkers, batch, s, batch.y, batch.sets[s].folded_y);
    launch(queue, with_row<mc_force_operate>, batch, electrons, t.ion_count);
    if (t.most_spheres > 0)
        launch(queue, in_order<mc_force_operate_at_points>, batch, electrons, t.ion_count);
    for (int s = 0; s < t.set_count; s++) {
        const mc_force_set &set = t.sets[s];
        queue.multiply(1, set.orbitals, electrons, set.functions, 1,
                       shared(set.transposed, set.functions),
                       shared(batch.sets[s].operated, columns), false, 0,
                       shared(batch.sets[s].unfolded, columns));
    }
    launch(queue, alone<mc_force_complete_operator>, batch, electrons, 1);
}

void mc_force_orbital_passes(mc_queue &queue, int walkers, const mc_force_batch &batch)
{
    const mc_force_tables &t = batch.tables;
    for (int s = 0; s < t.set_count; s++)
        fold(queue, walkers, batch, s, batch.z, batch.sets[s].folded_z);
    launch(queue, with_row<mc_force_orbitals>, batch, walkers * t.electrons, t.ion_count);
    for (int s = 0; mc_forces_respond(&t) && s < t.set_count; s++)
        add_response(queue, walkers, batch, s);
}

void mc_force_total_passes(mc_queue &queue, const mc_crowd &crowd, const mc_force_batch &batch,
                           const mc_observables &observables, mc_force_slots slots)
{
    const int electrons = crowd.walkers * batch.tables.electrons;
    const mc_force_history &history = crowd.rule.force_history;
    if (crowd.model.projectors && !history.holds)
        launch(queue, alone<mc_force_total_spheres>, batch, electrons, 1);
    for (int k = 0; k < observables.count; k++) {
        const mc_observable &own = observables.list[k];
        if (own.kind != MC_FORCES) continue;
        if (mc_has_metric_term(&own.forces, &history))
            launch(queue, follow_electrons, batch, electrons, 1, own.forces, crowd, slots);
        if (!history.holds) launch(queue, total_electrons, batch, electrons, 1, own.forces);
        launch(queue, total_ions, batch, crowd.walkers * batch.tables.ion_count, 1, own.forces,
               history, crowd.results, slots);
        slots.terms += own.size;
    }
}

void mc_add_force_terms(mc_queue &queue, mc_force_slots slots, int walkers, int size,
                        const double *weights, mc_bin *bins)
{
    queue.launch(add_terms, mc_few_bins::grid(walkers, size), mc_few_bins::THREADS, 0, slots,
                 walkers, size, weights, bins);
}

} // namespace MC_PRECISION_NAMES
