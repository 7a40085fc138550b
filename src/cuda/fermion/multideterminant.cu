/* Compiled for each scalar kind.
 * Many determinants as a fermion part: its sweep, the renewal of its tables and vectors, and its
 * derivatives by the coefficients (wavefunction/derivatives.h). */
#include "cuda/fermion/multideterminant.cuh"

#include "cuda/fermion/rows.cuh"
#include "cuda/step.cuh"
#include "cuda/sweep.cuh"

inline namespace MC_KIND_NAMES
{
namespace
{

using any_orbitals = mc_any_orbitals<MC_PARTS>;

/* The panel is the one vector y_i. Both spins' tables are up to date before and after a sweep. */
class table_moves : public mc_row_moves<any_orbitals>
{
  public:
    struct task {
        any_orbitals orbitals;
        mc_row_plan plan;
    };

    __forceinline__ __device__ table_moves(const mc_walker_spin &at, const task &given, mc_range)
        : mc_row_moves(at, given.orbitals, given.plan), tables{at.team, at.crowd, at.walker,
                                                               at.spin}
    {
        tables.weigh_strings();
    }

    __forceinline__ __device__ void begin_move(int i) const
    {
        mc_wide *vector = tables.array(tables.at.vectors);
        if (changed) tables.differentiate();
        tables.make_vectors({i, 1}, vector);
        for (int j = own.team.rank; j < panel.length; j += own.team.size)
            panel.columns[j] = j < tables.orbitals ? mc_convert<mc_value>(vector[j]) : mc_value{};
        own.team.sync();
    }

    __forceinline__ __device__ void end_move(int i, bool accepted, mc_value)
    {
        changed = accepted;
        if (accepted) keep_rows(i);
        own.team.sync();
        if (accepted) tables.tabulate();
    }

    __device__ void end_sweep() const {}

  private:
    const mc_multideterminant_tables tables;
    bool changed = true;
};

__device__ bool is_left_out(const mc_crowd &crowd, int walker, bool only_t_moved)
{
    return only_t_moved && crowd.work<mc_t_move_state>(walker, crowd.scratch.t_move)->electron < 0;
}

__global__ void tabulate(MC_CONSTANT mc_crowd crowd, bool only_t_moved)
{
    const mc_team team;
    const int walker = (int)blockIdx.x;
    if (!is_left_out(crowd, walker, only_t_moved))
        mc_multideterminant_tables{team, crowd, walker, (int)blockIdx.y}.tabulate();
}

/* The same, and the reference determinants' logarithms. */
__global__ void tabulate_afresh(MC_CONSTANT mc_crowd crowd, double *drift)
{
    const mc_team team;
    const int walker = (int)blockIdx.x, spin = (int)blockIdx.y;
    double log_modulus = 0, phase = 0;
    mc_multideterminant_tables{team, crowd, walker, spin}.tabulate([&](mc_wide factor) {
        if (team.rank > 0) return;
        log_modulus += log(mc_modulus(factor));
        phase += mc_argument(factor);
    });
    if (team.rank > 0) return;
    double *logs = mc_logarithms_in(drift, crowd.walkers, spin);
    logs[walker] = log_modulus;
    logs[crowd.walkers + walker] = phase;
}

__global__ void store_vectors(MC_CONSTANT mc_crowd crowd, bool only_t_moved, double *drift)
{
    const mc_team team;
    const int walker = (int)blockIdx.x, spin = (int)blockIdx.y;
    if (is_left_out(crowd, walker, only_t_moved)) return;
    const mc_multideterminant_tables tables = {team, crowd, walker, spin};
    mc_wide *fresh = tables.array(tables.at.vectors);
    tables.weigh_strings();
    const mc_wide chi = tables.differentiate();
    tables.make_vectors({0, tables.n}, fresh);

    const size_t values = (size_t)tables.n * tables.orbitals;
    const double size = mc_team_reduce<mc_max>(team, values, mc_moduli<mc_wide>{fresh});
    const double change = mc_team_reduce<mc_max>(team, values, [&](size_t e) {
        mc_value &y = crowd.inverses<mc_value>(spin).row(
            walker, (int)e / tables.orbitals)[e % tables.orbitals];
        const double difference = mc_modulus(fresh[e] - mc_convert<mc_wide>(y));
        y = mc_convert<mc_value>(fresh[e]);
        return difference;
    });
    if (team.rank > 0) return;
    if (spin == 0) *crowd.state<double>(walker, crowd.model.log_chi) = log(mc_modulus(chi));
    if (!drift) return;
    if (spin == 0)
        mc_logarithms_in(drift, crowd.walkers, 0)[crowd.walkers + walker] += mc_argument(chi);
    drift[(size_t)2 * spin * crowd.walkers + walker] = change;
    drift[(size_t)(2 * spin + 1) * crowd.walkers + walker] = size;
}

/* A team makes one electron's row of B. */
__global__ void __launch_bounds__(MC_MAX_TEAM, 1)
    apply_operator(MC_CONSTANT mc_crowd crowd, MC_CONSTANT any_orbitals orbitals, int spin,
                   mc_row_memory memory)
{
    const mc_team team;
    const mc_spin_block &block = crowd.model.spins[spin];
    const int walker = (int)blockIdx.x, i = (int)blockIdx.y, electron = block.first_electron + i,
              reals = MC_PARTS * block.orbitals;
    const mc_real *rows = memory.open(team), *derivatives = crowd.derivatives(walker, block, i);
    const mc_electron_terms own = crowd.electron_terms(walker)[electron];
    double *out = crowd.work<double>(walker, crowd.scratch.multideterminant[spin].vectors) +
                  (size_t)i * reals;
    for (int j = team.rank; j < reals; j += team.size) {
        out[j] = -0.5 * derivatives[3 * block.pitch + j];
        for (int k = 0; k < 3; k++)
            out[j] -= (double)own.jastrow_gradient[k] * derivatives[k * block.pitch + j];
        out[j] *= block.inverse_mass;
    }
    const mc_range points = crowd.points_of(walker, {electron, 1});
    for (int p = points.first; p < points.first + points.count; p++) {
        const mc_quadrature_point point(crowd, walker, p);
        if (point.is_gap()) continue;
        double r[3];
        point.position(crowd, walker, r);
        orbitals.evaluate(team, r, memory.scratch, mc_shared_at<mc_real>(memory.rows), block.pitch);
        const double factor = crowd.work<mc_real>(walker, crowd.scratch.term_factors)[p];
        for (int j = team.rank; j < reals; j += team.size) out[j] += factor * rows[j];
        team.sync();
    }
}

__global__ void differentiate_coefficients(MC_CONSTANT mc_crowd crowd,
                                           mc_device_derivatives parameters)
{
    const mc_team team;
    const int walker = (int)blockIdx.x;
    const mc_multideterminant_tables up = {team, crowd, walker, 0}, down = {team, crowd, walker, 1};
    const mc_wide up_slope = up.differentiate_strings(),
                  chi_slope = up_slope + down.differentiate_strings();
    const mc_wide scale = mc_reciprocal(up.weighted_sum(up.at.ratios));
    const mc_derivative_block &block = parameters.expansion;
    double *sample = parameters.sample(walker) + block.first;
    for (int p = team.rank; p < block.count; p += team.size) {
        mc_wide value = {}, slope = {};
        for (int e = block.starts[p]; e < block.starts[p + 1]; e++) {
            const int term = block.rates[e].coefficient,
                      *string = crowd.model.multideterminant.strings[term];
            const mc_wide weight =
                mc_phased(crowd.model.multideterminant, term, block.rates[e].rate) * scale;
            const mc_wide r_up = up.array(up.at.ratios)[string[0]],
                          r_down = down.array(down.at.ratios)[string[1]];
            value = value + weight * r_up * r_down;
            slope = slope + weight * (up.array(up.at.ratio_slopes)[string[0]] * r_down +
                                      r_up * down.array(down.at.ratio_slopes)[string[1]]);
        }
        sample[p] = mc_real_part(value);
        sample[parameters.count + p] = mc_real_part(slope - value * chi_slope * scale);
    }
}

/* Threads for the work on one walker's tables. */
int own_threads(const mc_device_model &model)
{
    const auto work = [&](int spin) {
        return (long long)model.multideterminant.spins[spin].count / 4 +
               (long long)model.spins[spin].order * model.spins[spin].orbitals / 8;
    };
    return mc_threads_for(work(0) > work(1) ? work(0) : work(1), 256);
}

template <class Kernel, class... Arguments>
void launch_teams(mc_queue &queue, Kernel kernel, const mc_crowd &crowd, int spins,
                  const Arguments &...arguments)
{
    const int threads = own_threads(crowd.model);
    queue.launch(kernel, dim3(crowd.walkers, spins), threads, mc_team_memory(threads).bytes, crowd,
                 arguments...);
}

/* The tables from Phi; then, from the tables, the record's vectors, and the drift unless NULL. */
void renew(mc_queue &queue, const mc_crowd &crowd, bool only_t_moved, double *drift)
{
    if (drift)
        launch_teams(queue, tabulate_afresh, crowd, MC_SPINS, drift);
    else
        launch_teams(queue, tabulate, crowd, MC_SPINS, only_t_moved);
    launch_teams(queue, store_vectors, crowd, MC_SPINS, only_t_moved, drift);
}

size_t sweep_memory(const mc_spin_block &block, const mc_orbital_set &orbitals, int threads,
                    int electrons)
{
    return mc_sweep_memory(mc_row_plan(block, orbitals, threads, 1).memory.slices, electrons);
}

void lay_out_scratch(const mc_device_model &model, mc_kernel_layout &plan, mc_slices &slices)
{
    const auto add = [&](size_t count) { return slices.add<mc_wide>(count); };
    for (int spin = 0; spin < MC_SPINS; spin++) {
        const mc_device_strings &strings = model.multideterminant.spins[spin];
        const size_t n = model.spins[spin].order, orbitals = model.spins[spin].orbitals;
        plan.scratch.multideterminant[spin] = {
            add(n * (orbitals + n)),    add(n * n),
            add(n * orbitals),          add(n * orbitals),
            add(strings.count),         add(strings.count),
            add(strings.count),         add(strings.cofactor_count),
            add(n * (orbitals + 2 * n))};
    }
    plan.scratch.term_factors = slices.add<mc_real>(plan.scratch.point_capacity);
}

void sweep_spin(const mc_stepper &stepper, mc_queue &queue, const mc_crowd &crowd, int spin)
{
    const mc_spin_block &block = crowd.model.spins[spin];
    const mc_orbital_set &orbitals = stepper.tables->orbitals[spin];
    const int threads = stepper.plan->threads;
    const mc_row_plan plan(block, orbitals, threads, 1);
    if (block.electrons > 0)
        mc_sweep<table_moves, mc_all_terms>(queue, crowd, spin, {0, block.electrons}, threads,
                                            plan.memory.slices, {{orbitals}, plan});
}

void sweep(mc_stepper &stepper)
{
    mc_queue &queue = stepper.queue;
    const mc_crowd &crowd = stepper.crowd;
    double *const no_drift = nullptr;
    stepper.timed(MC_PART_FLUSH, [&] { launch_teams(queue, tabulate, crowd, MC_SPINS, false); });
    stepper.for_each_sweep([&](mc_queue &own, const mc_crowd &walkers, int spin) {
        stepper.timed(MC_PART_SWEEP, [&] { sweep_spin(stepper, own, walkers, spin); });
    });
    stepper.timed(MC_PART_FLUSH,
                  [&] { launch_teams(queue, store_vectors, crowd, MC_SPINS, false, no_drift); });
}

void recompute(mc_queue &queue, const mc_crowd &crowd, const mc_orbital_set orbitals[MC_SPINS],
               const mc_inverter &inverter, double *drift)
{
    for (int spin = 0; spin < MC_SPINS; spin++)
        for (int first = 0; first < crowd.walkers; first += inverter.walkers)
            mc_fill_rows(queue, crowd, orbitals[spin], spin,
                         {first, mc_clamp(crowd.walkers - first, 1, inverter.walkers)}, {});
    renew(queue, crowd, false, drift);
}

void apply_t_moves(mc_queue &queue, const mc_crowd &crowd, const mc_orbital_set orbitals[MC_SPINS])
{
    for (int spin = 0; spin < MC_SPINS; spin++)
        mc_jump_rows(queue, crowd, orbitals[spin], {spin, mc_jump::T_MOVE, false});
    renew(queue, crowd, true, nullptr);
}

void displace(mc_queue &queue, const mc_crowd &crowd, const mc_orbital_set &orbitals, int spin,
              int i)
{
    mc_jump_rows(queue, crowd, orbitals, {spin, i, false});
    renew(queue, crowd, false, nullptr);
}

void differentiate(mc_queue &queue, const mc_crowd &crowd, const mc_orbital_set orbitals[MC_SPINS],
                   const mc_device_derivatives &parameters)
{
    launch_teams(queue, tabulate, crowd, MC_SPINS, false);
    for (int spin = 0; spin < MC_SPINS; spin++) {
        const mc_spin_block &block = crowd.model.spins[spin];
        const int threads = orbitals[spin].row_threads(queue.device, block.pitch, block.pitch);
        const mc_row_memory memory(threads, block.pitch, orbitals[spin].scratch_bytes(threads));
        queue.launch(apply_operator, dim3(crowd.walkers, block.order), threads, memory.slices.bytes,
                     crowd, any_orbitals{orbitals[spin]}, spin, memory);
    }
    launch_teams(queue, differentiate_coefficients, crowd, 1, parameters);
}

void respond(mc_queue &queue, const mc_crowd &crowd, mc_matrices<mc_value> operated,
             mc_matrices<mc_value>, mc_matrices<mc_value> responses)
{
    launch_teams(queue, tabulate, crowd, MC_SPINS, false);
    mc_multideterminant_responses(queue, crowd, own_threads(crowd.model), operated, responses);
}

} // namespace

const mc_fermion_ops *mc_multideterminant_part()
{
    static const mc_fermion_ops ops = {false,         own_threads, sweep_memory,  lay_out_scratch,
                                       sweep,         recompute,   apply_t_moves, displace,
                                       differentiate, respond};
    return &ops;
}

} // namespace MC_KIND_NAMES
