/* Compiled for each scalar kind. Chooses team size, delay rank and crowd count, from sizes alone.
 */
#include "cuda/tables.cuh"

#include "cuda/estimators/ancestors.cuh"
#include "cuda/estimators/forces.cuh"
#include "cuda/fermion/quads.cuh"
#include "cuda/rotation_derivatives.cuh"
#include "cuda/samples.cuh"
#include "determinant/panel.cuh"
#include "orbitals/spinor.h"

#include <limits.h>
#include <stdio.h>

inline namespace MC_KIND_NAMES
{
namespace
{

/* A sweep's threads take up to 128 registers each, so a multiprocessor holds this many. */
constexpr int RESIDENT_THREADS = 512;
constexpr int MAX_CROWDS = 64;

const mc_spin_block &larger_spin(const mc_device_model &model)
{
    return model.spins[model.spins[1].electrons > model.spins[0].electrons];
}

size_t sweep_memory(const mc_device_tables &tables, int threads, int panel_size)
{
    size_t most = 0;
    for (int spin = 0; spin < MC_SPINS; spin++) {
        const mc_spin_block &block = tables.model.spins[spin];
        const int electrons = mc_clamp(block.electrons, 1, panel_size);
        const size_t bytes =
            tables.fermion->sweep_memory(block, tables.orbitals[spin], threads, electrons);
        if (bytes > most) most = bytes;
    }
    /* A last, shorter panel has more lanes to a column, and may pad each by up to 128 bytes
     * more. */
    return most + (panel_size < larger_spin(tables.model).electrons ? (size_t)128 * panel_size : 0);
}

/* The largest panel, up to `limit`, with which `teams` teams fit on a multiprocessor; perhaps
 * 0. */
int fitting_panel(const mc_device_tables &tables, int threads, int teams, int limit)
{
    const mc_device &device = tables.queue.device;
    const size_t share = device.shared_per_multiprocessor / teams - mc_device::SHARED_FOR_DRIVER;
    const size_t budget = share < device.shared_per_block ? share : device.shared_per_block;
    while (limit > 0 && sweep_memory(tables, threads, limit) > budget) limit--;
    return limit;
}

/* More threads than this would find nothing to do in a move. */
int useful_threads(const mc_device_tables &tables)
{
    const mc_spin_block &block = larger_spin(tables.model);
    const mc_orbital_set &set = tables.orbitals[&block - tables.model.spins];
    const int links = block.pairs.links + 2 * tables.model.terms.work;
    const int columns = block.pitch + set.spinor_pitch;
    long long work = columns > links / 2 ? columns : links / 2;
    work += tables.fermion->own_threads(tables.model);
    const int orbitals = block.orbitals + 3 * set.spinor_pitch / 2;
    work += set.visit([=](const auto &own) { return own.useful_threads(orbitals); });
    int threads = MC_WARP;
    while (threads < work && threads < MC_MAX_TEAM) threads *= 2;
    return threads;
}

/* Teams are as large as still lets every walker be resident at once, and larger if so many
 * teams would leave no room on chip for a panel that keeps the flush efficient. */
mc_status choose_team(const mc_device_tables &tables, const mc_layout &layout,
                      mc_kernel_layout *plan, mc_error *err)
{
    const int electrons = larger_spin(tables.model).electrons, useful = useful_threads(tables);
    const int teams_wanted =
        mc_divide_up(layout.walkers > 0 ? layout.walkers : 1, tables.queue.device.multiprocessors);
    const bool whole_spin = !tables.fermion->keeps_inverse;
    const int wanted = mc_clamp(
        layout.delay_rank > 0 && !whole_spin ? layout.delay_rank : electrons, 1, electrons);
    const int efficient = whole_spin ? wanted : mc_clamp(wanted, 1, 32);

    int threads = MC_WARP;
    while (threads < useful && 2LL * threads * teams_wanted <= RESIDENT_THREADS) threads *= 2;
    const auto fitting = [&] {
        return fitting_panel(tables, threads, mc_clamp(teams_wanted, 1, RESIDENT_THREADS / threads),
                             wanted);
    };
    while (threads < MC_MAX_TEAM && fitting() < efficient) threads *= 2;
    int size = fitting();
    /* A basis needs scratch for each thread, so a smaller team may fit where that one does not. */
    while (size < (whole_spin ? wanted : 1) && threads > MC_WARP)
        size = fitting_panel(tables, threads /= 2, 1, wanted);
    if (size < (whole_spin ? wanted : 1))
        return mc_fail(
            err, MC_NO_MEMORY,
            "a determinant of %d electrons is too large for this GPU, whose %zu KiB of shared "
            "memory must hold %s rows of orbitals; try --precision mixed or --device cpu",
            electrons, tables.queue.device.shared_per_block >> 10,
            tables.model.spinors ? "17" : "six");
    if (size < wanted) {
        /* On chip, a move costs in proportion to the panel; past 64 the flush gains less than
         * that. */
        size = mc_clamp(size, 1, 64);
        if (size > 16) size -= size % 16;
    }
    plan->threads = threads;
    plan->panel_size = size;
    plan->delay_rank = wanted;
    const mc_device &device = tables.queue.device;
    plan->resident_teams = device.multiprocessors *
                           mc_clamp(device.blocks_that_fit(sweep_memory(tables, threads, size)), 1,
                                    RESIDENT_THREADS / threads);
    return MC_OK;
}

/* A quad takes longer over its walker, so teams are faster until they fill the device twice. */
void choose_quads(const mc_device_tables &tables, const mc_layout &layout, mc_kernel_layout *plan)
{
    const mc_device &device = tables.queue.device;
    if (tables.fermion != mc_slater_part() || layout.walkers <= 2 * plan->resident_teams ||
        plan->delay_rank < larger_spin(tables.model).electrons)
        return;
    const int resident = mc_resident_quads(device, tables.model, tables.orbitals);
    plan->in_quads = resident > 0;
    if (plan->in_quads) plan->resident_teams = resident * device.multiprocessors;
}

void lay_out_scratch(const mc_device_tables &tables, const mc_layout &layout,
                     mc_kernel_layout *plan)
{
    const mc_device_model &model = tables.model;
    const size_t electrons = model.electrons;
    const size_t pairs = electrons * model.max_ions_in_range, points = pairs * model.max_points;
    mc_scratch_layout &at = plan->scratch;
    for (const mc_orbital_set &set : tables.orbitals) {
        if (!model.projectors) break;
        const int folded = set.visit([](const auto &own) { return own.folded_length(); });
        if (folded > at.folded_pitch) at.folded_pitch = (int)mc_round_up(folded, MC_ROW_MULTIPLE);
        if (set.spinor_folding.first) at.folded_pitch = MC_SPINOR_REALS * set.lcao.function_count;
        const size_t bins = set.spline_shape() ? mc_spline_rows(set.spline_shape()) + 1 : 0;
        if (bins > plan->bins) plan->bins = bins;
    }
    at.point_capacity = (int)points;
    at.potential_tiles = mc_clamp(
        (long long)(electrons * (electrons / 2 + model.ions + model.k_count) >> 15), 1, 64);

    mc_slices slices;
    at.folded = slices.add<mc_real>(electrons * at.folded_pitch);
    at.electron_terms = slices.add<mc_electron_terms>(electrons);
    at.jastrow.lay_out(model.terms, electrons, points,
                       layout.derivatives ? tables.source->wavefunction.jastrow_coefficients : 0,
                       slices);
    at.potentials = slices.add<double>((size_t)MC_SUMMED_POTENTIALS * at.potential_tiles);
    at.near_ions = slices.add<int>(pairs);
    at.first_pair = slices.add<int>(electrons + 1);
    at.pairs = slices.add<mc_quadrature_pair>(pairs);
    at.rules = slices.add<double>(3 * (size_t)model.species * model.max_points);
    at.directions = model.l2 ? slices.add<double>(3 * points) : at.rules;
    at.terms = slices.add<mc_real>(points);
    at.spin_orbit = slices.add<mc_real>(model.spin_orbit ? points : 0);
    at.l2 = slices.add<mc_real>(model.l2 ? points : 0);
    at.point_ratios = slices.add<mc_point_ratios>(mc_force_bins(layout.observables) ? points : 0);
    at.bin_ranks = slices.add<unsigned>(plan->bins ? points : 0);
    at.stale = slices.add<bool>(electrons);
    at.offers = slices.add<mc_t_move_offer>(model.projectors ? electrons : 0);
    at.t_move = slices.add<mc_t_move_state>(1);
    at.all_electron_steps =
        slices.add<mc_all_electron_step>(layout.all_electron_moves ? electrons : 0);
    tables.fermion->lay_out_scratch(model, *plan, slices);
    if (layout.derivatives && layout.derivatives->rotation_count > 0 && !at.term_factors)
        at.term_factors = slices.add<mc_real>(points);
    at.bytes = mc_round_up(slices.bytes, 256);
}

} // namespace

mc_status mc_make_plan(const mc_device_tables &tables, const mc_layout &layout,
                       mc_kernel_layout *plan, mc_error *err)
{
    *plan = {};
    plan->crowds = mc_clamp(layout.crowds, 1, mc_clamp(layout.walkers, 1, MAX_CROWDS));
    if (layout.all_electron_moves) plan->crowds = 1; /* they invert, and a pool has one inverter */
    plan->differentiates = layout.derivatives != nullptr;
    MC_TRY(choose_team(tables, layout, plan, err));
    choose_quads(tables, layout, plan);
    lay_out_scratch(tables, layout, plan);
    return MC_OK;
}

mc_status mc_plan_resources(const mc_device_tables &tables, const mc_layout &layout,
                            const mc_kernel_layout &plan, mc_resources *resources, mc_error *err)
{
    constexpr size_t for_code_and_cublas = (size_t)512 << 20, for_each_handle = (size_t)64 << 20;
    const mc_device &device = tables.queue.device;
    size_t available = 0, total = 0, inverter = 0;
    const cudaError_t result = cudaMemGetInfo(&available, &total);
    if (result != cudaSuccess)
        return mc_fail(err, MC_DEVICE_FAILED, "CUDA could not read the free memory: %s",
                       cudaGetErrorString(result));
    const int inverted = mc_inverter_walkers(device, tables.inverted_order(), INT_MAX, &inverter);

    const size_t sorted_points = plan.bins ? plan.scratch.point_capacity : 0;
    const size_t observing =
        layout.observables
            ? mc_lay_out_point_scratch(tables.model, *layout.observables).bytes + sizeof(double)
            : 0;
    const size_t bins = sizeof(mc_bin) * ((layout.observables ? layout.observables->bins : 0) +
                                          mc_forward_bins(&layout));
    const size_t samples = layout.derivatives
                               ? mc_sample_matrix::bytes_for(layout.sample_capacity,
                                                             mc_parameter_count(layout.derivatives))
                               : 0;
    const size_t packed = tables.model.record_bytes + layout.history_bytes;
    const size_t rotations = layout.derivatives && layout.derivatives->rotation_count > 0
                                 ? mc_rotation_pass::bytes_for(*tables.source, plan.crowds)
                                 : 0;
    const size_t force_terms = mc_force_bins(layout.observables) * sizeof(double);
    const size_t per_walker = observing + mc_ancestors::walker_bytes(layout) + force_terms +
                              packed + layout.history_bytes + plan.scratch.bytes +
                              sorted_points * sizeof(unsigned) + sizeof(mc_step_result) +
                              sizeof(uint64_t) + 2 * sizeof(int) + 2 * MC_SPINS * sizeof(double);
    const size_t fixed = (force_terms ? mc_force_scratch_bytes(total, tables.options) : 0) + bins +
                         samples + rotations + for_code_and_cublas + for_each_handle +
                         plan.crowds * (for_each_handle + plan.bins * sizeof(unsigned));
    /* An even part of the whole, not of what is free: sharers plan at different times. */
    const size_t part = total / mc_clamp(tables.options.sharers, 1, INT_MAX),
                 held = tables.queue.allocated_bytes() + tables.rotated.allocated_bytes();
    const size_t left = part > held ? part - held : 0, share = left < available ? left : available;
    const int indexable = mc_clamp(UINT_MAX / (long long)(sorted_points + 1), 1, 1 << 24);
    /* Only the first `inverted` slots add to the inverter, and large determinants have fewer. */
    const size_t room = share > fixed ? share - fixed : 0;
    const size_t few = room / (per_walker + inverter / inverted);
    const size_t slots = few < (size_t)inverted ? few : (room - inverter) / per_walker;

    *resources = {{}, held, per_walker, packed, mc_clamp((long long)slots, 0, indexable), 0};
    snprintf(resources->name, sizeof resources->name, "%s", device.name);
    /* About a million electrons fill the device between two synchronisations. */
    const int per_multiprocessor = mc_clamp(4096 / tables.model.electrons, 2, 128);
    resources->saturating_walkers = per_multiprocessor * device.multiprocessors;
    return MC_OK;
}

} // namespace MC_KIND_NAMES
