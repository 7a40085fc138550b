/* A team takes one walker through many one-electron moves (walkers/move.h) in one launch. Every
 * thread knows each sum, so all decide alike.
 *
 * The kernel knows the fermion part D only as a class, which all threads of the team call together.
 * A share is this thread's part of a sum over the team, and i counts the electrons of one spin.
 *     task                                what the host hands over
 *     Fermion(at, task, electrons)        a synchronisation follows
 *     begin_move(i)
 *     share_gradient(i, shares[3])        of grad_i ln D
 *     prefetch(r)                         a trial at r will follow
 *     share_trial(i, r, spin, shares[4])  of D'/D and of grad_i D'/D, were the electron at r
 *     end_move(i, accepted, D'/D)         ends with a synchronisation
 *     end_sweep()
 * If SPINORS, share_spin_slope(i) and share_trial_spin_slope() give d/ds in the same way. What a
 * move changes is the part's own business: one row of a matrix, or several. An electron that is
 * offered a T-move (walkers/t_move.h) has two moves in a row. */
#pragma once
#include "cuda/jastrow/jastrow.cuh"
#include "cuda/kernels.cuh"
#include "walkers/l2_move.h"
#include "walkers/nuclear_move.h"

inline namespace MC_KIND_NAMES
{

struct mc_move_draw {
    double uniform;
    mc_real noise[3], spin_noise;
};

/* What is known before a sweep reaches the electron, and so is prepared for many at once. */
struct mc_prepared_move : mc_move_draw {
    double from[3];
    mc_real4 coordinates;
    mc_t_move_offer offer;
};

/* Terms is a list of cuda/jastrow/terms.cuh. Of the teams' movers, only that for mc_all_terms has
 * the moves of walkers/l2_move.h and walkers/nuclear_move.h. A quad's has the second. */
inline bool mc_needs_general_sweep(const mc_crowd &crowd)
{
    return !mc_inlined_terms::has(crowd.model) || crowd.rule.l2_diffusion ||
           crowd.rule.nuclear_moves;
}

template <class Fermion, class Terms, class Team = mc_team>
class mc_mover
{
  public:
    static constexpr bool SPINORS = Fermion::SPINORS, GENERAL = std::is_same_v<Terms, mc_all_terms>;
    static constexpr bool NUCLEAR = GENERAL || !std::is_same_v<Team, mc_team>;

    const Team &team;
    const mc_crowd &crowd;
    const mc_spin_block &block;
    const int walker;
    Fermion &fermion;

    mc_value ratio = {}; /* of the fermion part, for the last move */
    double proposed_r2 = 0, accepted_r2 = 0;
    int accepted_moves = 0, t_moves = 0;

    /* For the spin's i-th electron, like the next. */
    __forceinline__ __device__ mc_move_draw draw(int i) const
    {
        const int electron = block.first_electron + i;
        mc_move_draw drawn = {
            mc_uniform(mc_draw(crowd.stream(walker), MC_DRAW_ACCEPT, electron)), {}, 0};
        double chi[3];
        mc_normals(mc_draw(crowd.stream(walker), MC_DRAW_MOVE, electron), chi);
        for (int k = 0; k < 3; k++) drawn.noise[k] = (mc_real)(sqrt(crowd.rule.timestep) * chi[k]);
        if constexpr (SPINORS)
            drawn.spin_noise = mc_draw_spin_noise(&crowd.rule, crowd.stream(walker), electron);
        return drawn;
    }

    __forceinline__ __device__ mc_prepared_move start_of(int i, const mc_move_draw &drawn) const
    {
        const int electron = block.first_electron + i;
        const double *from = crowd.position(walker, electron);
        return {drawn,
                {from[0], from[1], from[2]},
                crowd.coordinates(walker)[electron],
                crowd.offers_t_moves()
                    ? crowd.work<mc_t_move_offer>(walker, crowd.scratch.offers)[electron]
                    : mc_t_move_offer{}};
    }

    /* Of the spin's electrons in `range`. */
    __forceinline__ __device__ void prepare(mc_range range, mc_prepared_move *moves) const
    {
        for (int m = team.rank; m < range.count; m += team.size)
            moves[m] = start_of(range.first + m, draw(range.first + m));
        team.sync();
    }

    /* After a T-move, the spin's i-th electron starts from its new place. */
    __forceinline__ __device__ void restart(int i, mc_prepared_move &start) const
    {
        if (team.rank == 0) {
            const int electron = block.first_electron + i;
            for (int k = 0; k < 3; k++) start.from[k] = crowd.position(walker, electron)[k];
            start.coordinates = crowd.coordinates(walker)[electron];
        }
        team.sync();
    }

    /* Moves the spin's i-th electron, by its T-move if it `jumps`, or leaves it. The fermion part
     * has yet to be told which. */
    __forceinline__ __device__ bool attempt(int i, const mc_prepared_move &start, bool jumps)
    {
        mc_proposal move = {};
        const mc_real old_jastrow = propose(i, start, jumps, &move);
        double r[3];
        for (int k = 0; k < 3; k++) r[k] = start.from[k] + move.shift[k];
        const mc_real4 q = crowd.model.coordinates_of(r);
        fermion.prefetch(r);
        weigh(i, r, q, old_jastrow, &move);
        const bool passes =
            jumps ? mc_accepts_t_move(&start.offer, &move) : accepts(start, q, &move);
        const double r2 = jumps ? 0 : mc_dot(move.noise, move.noise);
        proposed_r2 += r2;
        if (!passes || !mc_cell_allows(&crowd.model.cell, r)) return false;
        accepted_r2 += r2;
        accepted_moves += !jumps;
        t_moves += jumps;
        mc_accept_jastrow<Terms>(crowd.model, crowd.partners(walker), block.first_electron + i,
                                 start.coordinates, q, team.rank, team.size);
        if (team.rank > 0) return true;
        crowd.place(walker, block.first_electron + i, r, q);
        if constexpr (SPINORS) crowd.spins(walker)[i] = move.spin.to;
        return true;
    }

    __forceinline__ __device__ void report() const
    {
        if (team.rank > 0) return;
        mc_step_result &result = crowd.results[walker];
        result.proposed_r2 += proposed_r2;
        result.accepted_r2 += accepted_r2;
        result.accepted += accepted_moves;
        result.t_moves += t_moves;
    }

  private:
    __forceinline__ __device__ bool has_l2() const
    {
        return GENERAL && !SPINORS && crowd.rule.l2_diffusion;
    }

    __forceinline__ __device__ void add_jastrow(int i, const mc_real4 &q, mc_real *sums) const
    {
        mc_add_jastrow<Terms>(crowd.model, block.pairs, crowd.partners(walker),
                              block.first_electron + i, q, team.rank, team.size, sums);
    }

    __forceinline__ __device__ void sum_l2_terms(const mc_real4 &q,
                                                 mc_real (&sums)[MC_L2_SUMS]) const
    {
        const mc_device_model &model = crowd.model;
        for (int ion = team.rank; ion < model.ions; ion += team.size) {
            const mc_device_projector &projector = model.projectors[model.ion_species[ion]];
            if (projector.point_count == projector.rule_points) continue;
            mc_real d[3];
            const mc_real r2 = model.separation(projector.search, q, model.ion_coordinates[ion], d);
            if (r2 < projector.range2) mc_l2_add_ion(projector.l2(sqrt(r2)), d, sums);
        }
        team.combine(sums);
    }

    __forceinline__ __device__ mc_nucleus nearest_nucleus(const mc_real4 &q) const
    {
        const mc_device_model &model = crowd.model;
        const mc_image_search search = model.cell.periodic ? MC_IMAGE_ALL : MC_IMAGE_NONE;
        mc_nucleus nearest = {0, {}, INFINITY}; /* with r squared */
        for (int ion = 0; ion < model.ions; ion++) {
            mc_nucleus next = {(mc_real)model.bare_charges[model.ion_species[ion]], {}, 0};
            next.r = model.separation(search, q, model.ion_coordinates[ion], next.d);
            if (next.charge > 0 && next.r < nearest.r) nearest = next;
        }
        nearest.r = sqrt(nearest.r);
        return nearest;
    }

    /* The Metropolis test of drift and diffusion to q. */
    __forceinline__ __device__ bool accepts(const mc_prepared_move &start, const mc_real4 &q,
                                            mc_proposal *move) const
    {
        const double uniform =
            SPINORS ? start.uniform * mc_spin_bias(&crowd.rule, &move->spin) : start.uniform;
        if (has_l2()) {
            mc_real at_end[MC_L2_SUMS] = {};
            sum_l2_terms(q, at_end);
            mc_l2_reverse(&crowd.rule, at_end, move);
        } else if (NUCLEAR && crowd.rule.nuclear_moves) {
            const mc_nucleus nearest = nearest_nucleus(q);
            return mc_accepts_near_nucleus(&crowd.rule, &nearest, move, uniform);
        }
        return mc_accepts(&crowd.rule, move, uniform);
    }

    /* Sets the noise and the shift. Returns the electron's part of J before the move. */
    __forceinline__ __device__ mc_real propose(int i, const mc_prepared_move &start, bool jumps,
                                               mc_proposal *move) const
    {
        mc_value gradient[3] = {};
        if (crowd.rule.use_drift) fermion.share_gradient(i, gradient);
        mc_real sums[4 + SPINORS] = {};
        if constexpr (SPINORS) {
            move->spin.to = crowd.spins(walker)[i];
            sums[4] = mc_real_part(fermion.share_spin_slope(i));
        }
        add_jastrow(i, start.coordinates, sums);
        for (int k = 0; k < 3; k++) {
            sums[MC_JASTROW_GRADIENT + k] += mc_real_part(gradient[k]);
            move->noise[k] = start.noise[k];
        }
        team.combine(sums);
        if (jumps) {
            for (int k = 0; k < 3; k++) move->shift[k] = start.offer.shift[k];
            return sums[MC_JASTROW_VALUE];
        }
        if (has_l2()) {
            mc_real at_start[MC_L2_SUMS] = {};
            sum_l2_terms(start.coordinates, at_start);
            mc_l2_propose(&crowd.rule, at_start, sums + MC_JASTROW_GRADIENT, move);
        } else if (NUCLEAR && crowd.rule.nuclear_moves) {
            const mc_nucleus nearest = nearest_nucleus(start.coordinates);
            mc_propose_near_nucleus(
                &crowd.rule, &nearest, sums + MC_JASTROW_GRADIENT,
                mc_draw(crowd.stream(walker), MC_DRAW_NUCLEUS, block.first_electron + i), move);
        } else {
            mc_propose(&crowd.rule, sums + MC_JASTROW_GRADIENT, move->noise, move->shift);
        }
        if constexpr (SPINORS)
            move->spin = mc_propose_spin(&crowd.rule, move->spin.to, sums[4], start.spin_noise);
        return sums[MC_JASTROW_VALUE];
    }

    /* Completes the proposal from Psi at r, whose pair coordinates are q. */
    __forceinline__ __device__ void weigh(int i, const double r[3], const mc_real4 &q,
                                          mc_real old_jastrow, mc_proposal *move)
    {
        mc_real sums[4 + 4 * MC_PARTS] = {}; /* the value and gradient of J, then those of D */
        add_jastrow(i, q, sums);
        mc_value projections[4];
        fermion.share_trial(i, r, move->spin.to, projections);
        memcpy(sums + 4, projections, sizeof projections);
        team.combine(sums);
        memcpy(projections, sums + 4, sizeof projections);

        ratio = block.order ? projections[0] : mc_convert<mc_value>(1.0);
        const mc_value inverse_ratio = mc_reciprocal(ratio);
        for (int k = 0; k < 3; k++)
            move->velocity[k] =
                sums[MC_JASTROW_GRADIENT + k] + mc_real_part(projections[1 + k] * inverse_ratio);
        if constexpr (SPINORS) { /* `sums` fills the team's exchange, so this one goes alone */
            mc_real velocity[] = {mc_real_part(fermion.share_trial_spin_slope() * inverse_ratio)};
            team.combine(velocity);
            move->spin.velocity = velocity[0];
        }
        move->fermion_ratio = mc_real_part(ratio);
        move->fermion_ratio2 = mc_modulus_squared(ratio);
        move->log_jastrow_ratio = sums[MC_JASTROW_VALUE] - old_jastrow;
        move->changes_sign = MC_PARTS == 1 && mc_real_part(ratio) <= 0;
    }
};

template <class Fermion, class Terms>
static __global__ void __launch_bounds__(MC_MAX_TEAM, 1)
    mc_sweep_electrons(MC_CONSTANT mc_crowd crowd, MC_CONSTANT typename Fermion::task task,
                       int spin, mc_range electrons, size_t prepared)
{
    const mc_team team;
    const mc_walker_spin at = {team, crowd, (int)blockIdx.x, spin};
    Fermion fermion(at, task, electrons);
    mc_mover<Fermion, Terms> mover = {team, crowd, at.block, at.walker, fermion};
    mc_prepared_move *starts = mc_shared_at<mc_prepared_move>(prepared);
    mover.prepare(electrons, starts);
    bool jumped = false; /* electron m has had its offer */
    for (int m = 0; m < electrons.count; m += !jumped) {
        const int i = electrons.first + m;
        const bool jumps = !jumped && starts[m].offer.rate != 0;
        fermion.begin_move(i);
        const bool accepted = mover.attempt(i, starts[m], jumps);
        fermion.end_move(i, accepted, mover.ratio);
        if (jumps && accepted) mover.restart(i, starts[m]);
        jumped = jumps;
    }
    fermion.end_sweep();
    mover.report();
}

/* The shared memory of a team that moves `electrons`, of which the fermion part takes `taken`. */
inline size_t mc_sweep_memory(mc_slices taken, int electrons)
{
    taken.add<mc_prepared_move>(electrons);
    return taken.bytes;
}

/* Proposes a move for each of a spin's `electrons`, in order. */
template <class Fermion, class Terms>
void mc_sweep(mc_queue &queue, const mc_crowd &crowd, int spin, mc_range electrons, int threads,
              mc_slices taken, const typename Fermion::task &task)
{
    mc_crowd group = crowd;
    group.rule = mc_rule_for_mass(&crowd.rule, crowd.model.spins[spin].kind.mass);
    queue.launch(mc_sweep_electrons<Fermion, Terms>, dim3(crowd.walkers), threads,
                 mc_sweep_memory(taken, electrons.count), group, task, spin, electrons,
                 taken.bytes);
}

} // namespace MC_KIND_NAMES
