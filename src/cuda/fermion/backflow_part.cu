/* Compiled for each scalar kind. */
#include "cuda/fermion/backflow_part.cuh"

#include "cuda/fermion/backflow.cuh"
#include "cuda/fermion/backflow_plan.cuh"
#include "cuda/step.cuh"

#include <algorithm>

inline namespace MC_KIND_NAMES
{
namespace
{

void upload_spline(mc_queue &queue, mc_spline *spline)
{
    const size_t numbers = mc_spline_rows(spline) * spline->stride,
                 spheres = spline->hybrid.spheres;
    spline->table = queue.upload(static_cast<const char *>(spline->table),
                                 numbers * (spline->single ? sizeof(float) : sizeof(double)));
    spline->kpoints = queue.upload(spline->kpoints, spline->kpoint_count);
    spline->band_kpoint = queue.upload(spline->band_kpoint, spline->bands);
    mc_hybrid &hybrid = spline->hybrid;
    hybrid.centres = queue.upload(hybrid.centres, spheres);
    hybrid.harmonics = queue.upload(hybrid.harmonics, spheres * MC_SPHERE_HARMONICS);
    hybrid.cubics = queue.upload(hybrid.cubics, spheres * MC_SPHERE_CUBICS);
    hybrid.coefficients =
        queue.upload(hybrid.coefficients, spheres * MC_HYBRID_FUNCTIONS * spline->stride);
}

void upload_set(mc_queue &queue, mc_orbitals *set)
{
    if (set->family == MC_PLANE_WAVES)
        set->plane_waves.k = queue.upload(set->plane_waves.k, set->count);
    if (set->family == MC_SPLINE) upload_spline(queue, &set->spline);
    if (set->family != MC_LCAO) return;
    mc_lcao &lcao = set->lcao = mc_upload_basis(queue, set->lcao);
    lcao.primitives = queue.upload(lcao.primitives, lcao.primitive_count);
    if (lcao.cusps) lcao.cusps = queue.upload(lcao.cusps, (size_t)lcao.centre_count * set->count);
}

/* Those of LCAO orbitals; or for plane waves k / 2 pi, in fours. */
mc_status upload_coefficients(mc_queue &queue, mc_jet_tables *set, mc_error *err)
{
    const bool waves = set->set.family == MC_PLANE_WAVES;
    const size_t count = waves ? (size_t)4 * set->set.count : mc_jet_coefficient_count(set);
    mc_scratch_arena scratch;
    mc_real *numbers = nullptr;
    MC_TRY(MC_ALLOCATE(&scratch, numbers, count, err));
    for (size_t k = 0; k < count; k++) {
        if (!waves) numbers[k] = mc_jet_coefficient(set, k);
        if (waves && k % 4 < 3)
            numbers[k] = (mc_real)(set->set.plane_waves.k[k / 4][k % 4] / (2 * MC_PI));
    }
    set->coefficients = queue.upload(numbers, count);
    return MC_OK;
}

mc_status upload_molecular(mc_queue &queue, const mc_device_model &model,
                           const mc_orbitals &orbitals, int count, mc_lcao_set *molecular,
                           mc_error *err)
{
    if (model.parts > 1 || orbitals.family != MC_LCAO || mc_lcao_is_periodic(&orbitals.lcao) ||
        orbitals.lcao.cusps || count == 0)
        return MC_OK;
    mc_orbital_set set;
    MC_TRY(mc_upload_orbitals(queue, model, &orbitals, count, nullptr, &set, err));
    *molecular = set.lcao;
    return MC_OK;
}

int own_threads(const mc_device_model &)
{
    return 0;
}

size_t sweep_memory(const mc_spin_block &, const mc_orbital_set &, int, int)
{
    return 0;
}

const mc_backflow_tables &tables_of(const mc_device_model &model)
{
    return *static_cast<const mc_backflow_tables *>(model.backflow_on_host);
}

/* The room on chip holds the matrices that lanes read by rows, which in global memory would take a
 * sector for each lane. */
constexpr size_t ROOM = 44 << 10;

/* `state` is from the start of the slow memory, and *end gets the end of it. */
mc_ratio_plan plan_ratios(const mc_backflow_tables &tables, size_t state_room, size_t team_room,
                          size_t *end)
{
    const int teams = tables.electrons > 16 ? 8 : 4; /* so that few wait at the last points */
    mc_work_memory moves = {nullptr, nullptr, ROOM, 0, 0};
    mc_work_memory state = {nullptr, nullptr, state_room, 0, 0};
    mc_work_memory team = {nullptr, nullptr, team_room, 0, 0};
    mc_backflow_work unused;
    mc_lay_out_work(&tables, MC_FOR_MOVES, 0, &moves, &unused);
    mc_lay_out_shared_state(&tables, teams, &state, &unused);
    mc_lay_out_ratio_work(&tables, 0, &team, &unused);
    const size_t start = std::max(moves.slow_bytes, teams * team.slow_bytes);
    *end = start + state.fast_bytes + state.slow_bytes;
    return {teams, start, state.fast_bytes, team.fast_bytes, team.slow_bytes};
}

void lay_out_scratch(const mc_device_model &model, mc_kernel_layout &plan, mc_slices &slices)
{
    constexpr mc_work_purpose PURPOSES[] = {MC_FOR_MOVES, MC_FOR_ENERGY, MC_FOR_DERIVATIVES};
    const mc_backflow_tables &tables = tables_of(model);
    mc_backflow_scratch &at = plan.scratch.backflow;
    at.threads = mc_threads_for(tables.keeps_rows ? 2 * model.electrons : model.largest_order(),
                                MC_MOST_BACKFLOW_THREADS);
    size_t slow = 0;
    if (model.projectors) plan_ratios(tables, 0, 0, &slow);
    for (int k = 0; k < 2 + plan.differentiates; k++) {
        mc_work_memory memory = {nullptr, nullptr, ROOM, 0, 0};
        mc_backflow_work unused;
        mc_lay_out_work(&tables, PURPOSES[k], at.threads, &memory, &unused);
        at.fast_bytes[k] = memory.fast_bytes;
        if (memory.slow_bytes > slow) slow = memory.slow_bytes;
    }
    at.slow = slices.add<char>(slow);
    if (plan.differentiates)
        plan.scratch.term_factors = slices.add<mc_real>(plan.scratch.point_capacity);
}

/* A launch moves at most this many electrons, whose draws wait on chip. */
constexpr int SWEEP_STRETCH = 64;

void sweep(mc_stepper &stepper)
{
    stepper.for_each_sweep([&](mc_queue &queue, const mc_crowd &crowd, int spin) {
        const int electrons = crowd.model.spins[spin].electrons;
        for (int first = 0; first < electrons; first += SWEEP_STRETCH)
            stepper.timed(MC_PART_SWEEP, [&] {
                mc_backflow_sweep(queue, crowd, spin,
                                  {first, mc_clamp(electrons - first, 1, SWEEP_STRETCH)});
            });
    });
}

} // namespace

void mc_backflow_ratios(mc_queue &queue, const mc_crowd &crowd)
{
    const size_t limit = queue.device.shared_per_block; /* the desks need some of it too */
    size_t end;
    mc_ratio_plan plan = plan_ratios(tables_of(crowd.model), std::min<size_t>(16 << 10, limit / 8),
                                     std::min<size_t>(8 << 10, limit / 20), &end);
    plan.state += crowd.scratch.backflow.slow;
    mc_prepare_backflow_ratios(queue, crowd, plan);
    mc_try_backflow_points(queue, crowd, plan);
}

const mc_fermion_ops *mc_backflow_part()
{
    static const mc_fermion_ops ops = {false,
                                       own_threads,
                                       sweep_memory,
                                       lay_out_scratch,
                                       sweep,
                                       mc_backflow_recompute,
                                       mc_backflow_apply_t_moves,
                                       nullptr,
                                       mc_backflow_differentiate,
                                       nullptr};
    return &ops;
}

mc_status mc_upload_backflow(mc_queue &queue, const mc_model &model, mc_device_model *out,
                             mc_error *err)
{
    const mc_wavefunction &psi = model.wavefunction;
    mc_jet_tables sets[MC_SPINS] = {};
    mc_device_backflow *t = queue.allocate_pinned<mc_device_backflow>(1);
    if (!t) return queue.finish(err);
    *t = {mc_backflow_tables_of(&model.system, &psi.backflow->form, psi.orbitals, 0, sets), {}};
    t->cell = queue.upload(t->cell, 1);
    t->links.form.species = queue.upload(t->links.form.species, model.system.species_count);
    t->links.numbers = out->backflow_numbers;
    t->links.sites = reinterpret_cast<const mc_four *>(out->ion_coordinates);
    t->links.ion_species = out->ion_species;
    for (int spin = 0; spin < MC_SPINS; spin++) {
        if (!psi.orbitals[spin]) continue;
        /* Inversion in registers costs less than most updates. */
        if (t->has_waves && t->spins[spin].count <= MC_WARP) t->spins[spin].most_rank /= 2;
        t->keeps_rows |= psi.orbitals[spin]->family == MC_SPLINE;
        MC_TRY(upload_molecular(queue, *out, *psi.orbitals[spin], t->spins[spin].count,
                                &t->molecular[spin], err));
        const bool repeated = spin > 0 && psi.orbitals[1] == psi.orbitals[0];
        if (repeated && sets[1].reals == sets[0].reals)
            sets[1].coefficients = sets[0].coefficients;
        else
            MC_TRY(upload_coefficients(queue, &sets[spin], err));
        if (repeated)
            sets[1].set = sets[0].set;
        else
            upload_set(queue, &sets[spin].set);
    }
    t->orbitals = queue.upload(sets, MC_SPINS);
    out->backflow_on_host = t;
    out->backflow = queue.upload(t, 1);
    return MC_OK;
}

} // namespace MC_KIND_NAMES
