/* The order of work in a step, for one crowd on its own stream. */
#pragma once
#include "base/clock.h"
#include "cuda/estimators/forces.cuh"
#include "cuda/rotation_derivatives.cuh"
#include "cuda/tables.cuh"

inline namespace MC_KIND_NAMES
{

struct mc_stepper {
    mc_queue queue;
    mc_queue side; /* for half of a large sweep */
    mc_crowd crowd;
    mc_device_derivatives derivatives;
    mc_device_forces forces;
    mc_rotation_pass rotations;
    const mc_device_tables *tables;
    const mc_kernel_layout *plan;
    const mc_inverter *inverter; /* the pool's, like the next; for all-electron moves */
    double *drift;
    int *any_t_move, *any_t_move_on_host;
    double *profile; /* [MC_PART_COUNT] seconds, or NULL */

    /* Queues the sweeps, the measurement and the first round of T-moves. */
    void begin_step();
    /* Waits for a round of T-moves. If another is needed, queues it and returns true. */
    bool continue_t_moves();

    bool sweeps_in_quads() const
    {
        return plan->in_quads && !crowd.rule.l2_diffusion;
    }

    /* Runs `work`; a profile waits for it, and adds its time to the part. */
    template <class Work>
    void timed(mc_part part, Work work)
    {
        if (!profile) return work();
        const double start = mc_seconds();
        work();
        queue.wait();
        profile[part] += mc_seconds() - start;
    }

    /* Calls sweep_spin(queue, walkers, spin) for each spin of each of the rule's sweeps, which
     * `crowd` counts. */
    template <class Sweep>
    void for_each_sweep(Sweep sweep_spin)
    {
        const uint64_t first_sweep = crowd.rule.first_sweep;
        const bool halved = sweeps_in_halves();
        const int own = halved ? crowd.walkers / 2 : crowd.walkers;
        for (int done = 0; done < crowd.rule.sweeps; done++, crowd.rule.first_sweep++) {
            if (crowd.offers_t_moves())
                timed(MC_PART_T_MOVES, [&] { mc_offer_t_moves(queue, crowd); });
            if (halved) side.follow(queue);
            for (int spin = 0; spin < MC_SPINS; spin++) {
                sweep_spin(queue, crowd.part({0, own}), spin);
                if (halved) sweep_spin(side, crowd.part({own, crowd.walkers - own}), spin);
            }
            if (halved) queue.follow(side);
        }
        crowd.rule.first_sweep = first_sweep;
    }

  private:
    bool sweeps_in_halves() const;
    void sweep();
    void move_all_electrons();
    void differentiate();
    void find_ratios();
    void measure();
    void make_t_moves();
    bool has_t_move_rounds() const;
};

} // namespace MC_KIND_NAMES
