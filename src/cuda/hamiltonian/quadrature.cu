/* Compiled for each precision.
 * The non-local pseudopotential: the pairs in range, ratios of plane waves and periodic Gaussians
 * at their points, and the terms. Other ratios are in cuda/orbitals/. */
#include "cuda/hamiltonian/quadrature.cuh"

#include "cuda/jastrow/pairs.cuh"

inline namespace MC_PRECISION_NAMES
{
namespace
{

__device__ void turn_rules(const mc_team &team, const mc_crowd &crowd, int walker)
{
    const mc_device_model &model = crowd.model;
    for (int at = team.rank; at < model.species * model.max_points; at += team.size) {
        const int species = at / model.max_points;
        const mc_device_projector &projector = model.projectors[species];
        const double *n = projector.directions[at % model.max_points];
        double rotation[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
        if (projector.rotate) mc_draw_rotation(crowd.stream(walker), species, rotation);
        for (int k = 0; k < 3; k++)
            crowd.work<double>(walker, crowd.scratch.rules)[3 * at + k] =
                rotation[k][0] * n[0] + rotation[k][1] * n[1] + rotation[k][2] * n[2];
    }
}

__device__ int find_near_ions(const mc_device_model &model, const mc_real4 &q, int *near)
{
    int count = 0;
    for (int ion = 0; ion < model.ions; ion++) {
        const mc_device_projector &projector = model.projectors[model.ion_species[ion]];
        /* max_ions_in_range is a geometric bound; the test on it only guards against rounding.
         */
        if (projector.point_count > 0 &&
            model.separation_squared(projector.search, q, model.ion_coordinates[ion]) <
                projector.range2 &&
            count < model.max_ions_in_range)
            near[count++] = ion;
    }
    return count;
}

__global__ void __launch_bounds__(MC_MAX_TEAM) find_pairs(MC_CONSTANT mc_crowd crowd)
{
    const mc_team team;
    const mc_device_model &model = crowd.model;
    const int walker = (int)blockIdx.x;
    int *first_pair = crowd.work<int>(walker, crowd.scratch.first_pair), total = 0;
    turn_rules(team, crowd, walker);
    for (int electron = team.rank; electron - team.rank < model.electrons; electron += team.size) {
        const bool active = electron < model.electrons;
        const mc_real4 q = crowd.coordinates(walker)[active ? electron : 0];
        int *near = crowd.work<int>(walker, crowd.scratch.near_ions) +
                    (size_t)electron * model.max_ions_in_range;
        const int count = active ? find_near_ions(model, q, near) : 0,
                  first = team.running_sum(count, total);
        if (active) first_pair[electron] = first;
        for (int k = 0; k < count; k++) {
            mc_quadrature_pair pair = {electron, near[k], {}, 0};
            const mc_device_projector &projector = model.projectors[model.ion_species[pair.ion]];
            pair.r = sqrt(
                model.separation(projector.search, q, model.ion_coordinates[pair.ion], pair.d));
            crowd.work<mc_quadrature_pair>(walker, crowd.scratch.pairs)[first + k] = pair;
            for (int gap = projector.point_count; gap < model.max_points; gap++) {
                const int p = (first + k) * model.max_points + gap;
                crowd.work<mc_real>(walker, crowd.scratch.terms)[p] = 0;
                if (model.spin_orbit) crowd.work<mc_real>(walker, crowd.scratch.spin_orbit)[p] = 0;
                if (model.l2) crowd.work<mc_real>(walker, crowd.scratch.l2)[p] = 0;
            }
        }
    }
    if (team.rank == 0) first_pair[model.electrons] = total;
}

/* The points of an L2 term follow the electron, so each pair gets directions of its own. */
__global__ void __launch_bounds__(MC_POINT_THREADS)
    aim_points(MC_CONSTANT mc_crowd crowd, mc_range electrons)
{
    mc_for_each_point(crowd, electrons, [&](int walker, int p, const mc_quadrature_point &point) {
        const int species = crowd.model.ion_species[point.pair.ion];
        const int beyond = point.index - point.projector->rule_points;
        const double *turned = crowd.work<double>(walker, crowd.scratch.rules) +
                               3 * (species * crowd.model.max_points + point.index);
        double *n = crowd.work<double>(walker, crowd.scratch.directions) + 3 * (size_t)p;
        for (int k = 0; k < 3; k++) n[k] = turned[k];
        if (beyond >= 0) mc_l2_direction(beyond, point.pair.d, point.pair.r, n);
    });
}

__global__ void __launch_bounds__(MC_POINT_THREADS)
    plane_wave_ratios(MC_CONSTANT mc_crowd crowd, mc_range electrons, mc_plane_wave_set set)
{
    mc_for_each_point(crowd, electrons, [&](int walker, int p, const mc_quadrature_point &point) {
        double r[3];
        point.position(crowd, walker, r);
        crowd.work<mc_real>(walker, crowd.scratch.terms)[p] =
            set.reals ? set.contract(r, crowd.inverse_column(walker, point.pair.electron)) : 1;
    });
}

template <class Set, bool cusped>
__global__ void __launch_bounds__(MC_POINT_THREADS)
    lcao_ratios(MC_CONSTANT mc_crowd crowd, mc_range electrons, MC_CONSTANT Set set)
{
    const mc_matrices<mc_real> folded =
        crowd.work_matrices<mc_real>(crowd.scratch.folded, crowd.scratch.folded_pitch);
    mc_for_each_point(crowd, electrons, [&](int walker, int p, const mc_quadrature_point &point) {
        double r[3];
        point.position(crowd, walker, r);
        crowd.work<mc_real>(walker, crowd.scratch.terms)[p] =
            set.template contract<cusped>(r, folded.row(walker, point.pair.electron),
                                          crowd.inverse_column(walker, point.pair.electron));
    });
}

/* Folding the inverse into the basis first, by GEMM, makes each point n times cheaper. */
void fold_inverses(mc_queue &queue, const mc_crowd &crowd, mc_range electrons,
                   mc_matrices<mc_real> folding, int length)
{
    const mc_matrices<mc_real> folded =
        crowd.work_matrices<mc_real>(crowd.scratch.folded, crowd.scratch.folded_pitch);
    for (int spin = 0; spin < MC_SPINS; spin++) {
        const mc_spin_block &block = crowd.model.spins[spin];
        if (block.first_electron < electrons.first ||
            block.first_electron >= electrons.first + electrons.count)
            continue;
        queue.multiply(crowd.walkers, block.order, length, block.pitch, 1,
                       crowd.inverses<mc_real>(spin), folding, true, 0,
                       folded.from_row(block.first_electron));
    }
}

/* v(r) c_q of hamiltonian/l2.h */
__forceinline__ __device__ mc_real l2_weight(const mc_quadrature_point &point)
{
    const int beyond = point.index - point.projector->rule_points;
    return beyond < 0 ? 0 : point.projector->l2(point.pair.r) * mc_l2_weight(beyond);
}

/* `localised` adds the spin-orbit and L2 terms, whose registers would slow the others.
 * With `pairs_summed`, crowd.term_values holds the pair functions too. */
template <bool localised>
__global__ void __launch_bounds__(MC_POINT_THREADS)
    make_terms(MC_CONSTANT mc_crowd crowd, mc_range electrons, bool pairs_summed)
{
    const mc_device_model &model = crowd.model;
    const bool t_moves = crowd.rule.t_moves != MC_T_MOVES_OFF;
    const bool spin_orbit = localised && model.spin_orbit, l2 = localised && model.l2;
    mc_for_each_point(crowd, electrons, [&](int walker, int p, const mc_quadrature_point &point) {
        mc_real &term = crowd.work<mc_real>(walker, crowd.scratch.terms)[p];
        const int electron = point.pair.electron;
        const mc_real weight = point.weight();
        mc_real change = 0;
        if (!model.determinant_only || t_moves || spin_orbit || l2) {
            change = -crowd.electron_terms(walker)[electron].jastrow;
            if (pairs_summed || model.terms.present) change += crowd.term_values(walker)[p];
            if (!pairs_summed) {
                double r[3];
                point.position(crowd, walker, r);
                change +=
                    mc_pairs_value(model, model.spins[model.spin_of(electron)].pairs,
                                   crowd.coordinates(walker), electron, model.coordinates_of(r));
            }
        }
        const mc_real jastrow_ratio = exp(change);
        const mc_real l2_factor = l2 ? l2_weight(point) * jastrow_ratio : 0;
        if (l2) crowd.work<mc_real>(walker, crowd.scratch.l2)[p] = l2_factor * term;
        if (spin_orbit) crowd.work<mc_real>(walker, crowd.scratch.spin_orbit)[p] *= jastrow_ratio;
        if (crowd.rule.forces)
            crowd.work<mc_point_ratios>(walker, crowd.scratch.point_ratios)[p] = {
                term, mc_has_jastrow_ratio(term * weight, model.determinant_only, t_moves)
                          ? jastrow_ratio
                          : -1};
        term = mc_nonlocal_term(term * weight, jastrow_ratio, model.determinant_only, t_moves);
        if (crowd.rule.differentiate && crowd.scratch.term_factors)
            crowd.work<mc_real>(walker, crowd.scratch.term_factors)[p] =
                mc_nonlocal_term(weight, jastrow_ratio, model.determinant_only, false) + l2_factor;
    });
}

} // namespace

void mc_find_quadrature_pairs(mc_queue &queue, const mc_crowd &crowd)
{
    const int threads = mc_threads_for(crowd.model.electrons, MC_MAX_TEAM);
    queue.launch(find_pairs, dim3(crowd.walkers), threads, mc_team_memory(threads).bytes, crowd);
    if (crowd.model.l2) mc_launch_over_points(queue, aim_points, crowd, {0, crowd.model.electrons});
}

void mc_quadrature_ratios(mc_queue &queue, const mc_crowd &crowd, mc_range electrons,
                          const mc_plane_wave_set &set)
{
    mc_launch_over_points(queue, plane_wave_ratios, crowd, electrons, set);
}

template <int parts>
void mc_quadrature_ratios(mc_queue &queue, const mc_crowd &crowd, mc_range electrons,
                          const mc_periodic_lcao_set<parts> &set)
{
    using Set = mc_periodic_lcao_set<parts>;
    fold_inverses(queue, crowd, electrons, set.folding, set.folded_length());
    mc_launch_over_points(queue, set.cusps ? lcao_ratios<Set, parts == 1> : lcao_ratios<Set, false>,
                          crowd, electrons, set);
}

template void mc_quadrature_ratios(mc_queue &, const mc_crowd &, mc_range,
                                   const mc_periodic_lcao_set<1> &);
template void mc_quadrature_ratios(mc_queue &, const mc_crowd &, mc_range,
                                   const mc_periodic_lcao_set<2> &);

void mc_quadrature_terms(mc_queue &queue, const mc_crowd &crowd)
{
    const bool localised = crowd.model.spin_orbit || crowd.model.l2;
    bool pairs_summed = false;
    if (!crowd.model.determinant_only || crowd.rule.t_moves != MC_T_MOVES_OFF || localised) {
        mc_measure_terms_at_points(queue, crowd);
        pairs_summed = mc_measure_pairs_on_spheres(queue, crowd);
    }
    mc_launch_over_points(queue, localised ? make_terms<true> : make_terms<false>, crowd,
                          {0, crowd.model.electrons}, pairs_summed);
}

} // namespace MC_PRECISION_NAMES
