/* One step of a walker: sweeps of one-electron moves, the local energy, then T-moves.
 * A move is drift and diffusion with a Metropolis test (Umrigar, Nightingale and Runge,
 * J. Chem. Phys. 99, 2865 (1993)). With v = Re grad ln Psi and chi three unit normals:
 *     r' = r + D(v) + sqrt(tau) chi,    D(v) = 2 tau v / (1 + sqrt(1 + 2 a tau v^2))
 *     P  = |Psi'/Psi|^2 exp(chi^2 / 2 - |r' - r + D(v')|^2 / (2 tau)) */
#pragma once
#include "base/random.h"
#include "base/scalar.h"
#include "estimators/forces/settings.h"
#include "system/cell.h"

/* Casula, Phys. Rev. B 74, 161102 (2006); Casula et al., J. Chem. Phys. 132, 154113 (2010). */
typedef enum {
    MC_T_MOVES_OFF,
    MC_T_MOVES_V0, /* one draw over all electrons' terms */
    MC_T_MOVES_V1, /* one draw an electron, from terms that are up to date */
    MC_T_MOVES_V3, /* as v1, but terms are renewed only after a move in range of the same ion */
    MC_T_MOVES_METROPOLIS /* those of walkers/t_move.h, which are made in the sweep */
} mc_t_move_scheme;

typedef struct {
    uint64_t key;
    /* Step s makes the sweeps numbered from first_sweep + s * sweeps. Its rotations and T-moves
     * draw from the first of those numbers. */
    uint64_t first_sweep;
    int sweeps; /* in each step; 0 measures in place */
    double timestep, drift_a;
    bool use_drift;
    bool diffusion;          /* DMC: a real Psi may not change sign */
    bool all_electron_moves; /* a sweep is one move of walkers/all_electron_move.h; the layout must
                         allow it */
    bool measure;
    mc_t_move_scheme t_moves; /* needs `measure` */
    double t_move_alpha, t_move_gamma;
    double spin_mass;   /* for spinors */
    bool differentiate; /* add a sample for each walker and step; needs `measure` and no T-moves */
    bool l2_diffusion;  /* the move of walkers/l2_move.h; for one determinant of plain electrons */
    bool nuclear_moves; /* that of walkers/nuclear_move.h; needs drift and bare_charges */
    bool skips_mpc;     /* an MPC that is no part of the energy is given as the Ewald sum */
    bool forces;        /* leave each walker's terms of the layout's forces for `accumulate`; needs
                           `measure` */
    mc_force_history force_history; /* its parts start the walker's history */
} mc_step_rule;

/* Whether T-moves are drawn from the quadrature terms, once the energy has been measured. */
MC_INLINE bool mc_t_moves_follow_energy(const mc_step_rule *rule)
{
    return rule->t_moves != MC_T_MOVES_OFF && rule->t_moves != MC_T_MOVES_METROPOLIS;
}

/* The rule for moving particles of the given mass, which drift and diffuse for tau / mass. */
MC_INLINE mc_step_rule mc_rule_for_mass(const mc_step_rule *rule, double mass)
{
    mc_step_rule scaled = *rule;
    scaled.timestep /= mass;
    return scaled;
}

/* D(v) / v */
MC_INLINE mc_real mc_drift_scale(const mc_step_rule *rule, const mc_real v[3])
{
    const mc_real tau = (mc_real)rule->timestep, a = (mc_real)rule->drift_a;
    return rule->use_drift ? 2 * tau / (1 + sqrt(1 + 2 * a * tau * mc_dot(v, v))) : 0;
}

/* r' - r, where `noise` is sqrt(tau) chi. */
MC_INLINE void mc_propose(const mc_step_rule *rule, const mc_real v[3], const mc_real noise[3],
                          mc_real shift[3])
{
    const mc_real scale = mc_drift_scale(rule, v);
    for (int k = 0; k < 3; k++) shift[k] = rule->use_drift ? scale * v[k] + noise[k] : noise[k];
}

/* The logarithm of how much likelier the reverse of a drifted move is than the move; v is at r'. */
MC_INLINE mc_real mc_log_reversal(const mc_step_rule *rule, const mc_real noise[3],
                                  const mc_real shift[3], const mc_real v[3])
{
    const mc_real scale = mc_drift_scale(rule, v);
    mc_real back[3];
    for (int k = 0; k < 3; k++) back[k] = shift[k] + scale * v[k];
    return (mc_dot(noise, noise) - mc_dot(back, back)) / (mc_real)(2 * rule->timestep);
}

/* A spinor's spin coordinate s moves in the same proposal, by the same rule with tau / spin_mass
 * for tau (Melton et al., Phys. Rev. A 93, 042502 (2016)). Its velocity is Re d ln Psi / ds. */
typedef struct MC_REAL_NAME(mc_spin_move) {
    double to;
    mc_real noise, shift;
    mc_real velocity; /* at r' and s' */
} mc_spin_move;

MC_INLINE mc_real mc_spin_drift(const mc_step_rule *rule, mc_real v)
{
    const mc_real tau = (mc_real)(rule->timestep / rule->spin_mass), a = (mc_real)rule->drift_a;
    return rule->use_drift ? 2 * tau * v / (1 + sqrt(1 + 2 * a * tau * v * v)) : 0;
}

MC_DRAWING mc_real mc_draw_spin_noise(const mc_step_rule *rule, mc_stream stream, int electron)
{
    double chi[3];
    mc_normals(mc_draw(stream, MC_DRAW_SPIN, electron), chi);
    return (mc_real)(sqrt(rule->timestep / rule->spin_mass) * chi[2]);
}

MC_INLINE mc_spin_move mc_propose_spin(const mc_step_rule *rule, double from, mc_real v,
                                       mc_real noise)
{
    const mc_real shift = mc_spin_drift(rule, v) + noise;
    const mc_spin_move move = {from + shift, noise, shift, 0};
    return move;
}

/* How much likelier the spin's move is than its reverse. This times the uniform number is what
 * mc_accepts must be given. */
MC_INLINE double mc_spin_bias(const mc_step_rule *rule, const mc_spin_move *move)
{
    if (!rule->use_drift || !(rule->timestep > 0)) return 1;
    const mc_real back = move->shift + mc_spin_drift(rule, move->velocity);
    return exp((back * back - move->noise * move->noise) *
               (mc_real)(rule->spin_mass / (2 * rule->timestep)));
}

/* What is known of a proposed move once Psi has been evaluated there. */
typedef struct MC_REAL_NAME(mc_proposal) {
    mc_real noise[3], shift[3];
    mc_real velocity[3];       /* v at r' */
    mc_real fermion_ratio;     /* Re D'/D */
    mc_real fermion_ratio2;    /* |D'/D|^2 */
    mc_real log_jastrow_ratio; /* J' - J */
    bool changes_sign;         /* real kinds only */
    mc_spin_move spin;         /* spinors only */
    mc_real volume;            /* walkers/l2_move.h only: det C at r */
    mc_real density;           /* walkers/nuclear_move.h only: of the proposal, at r' */
} mc_proposal;

/* The Metropolis test of a move whose reverse is `reversal` times as likely to be proposed. Any NaN
 * rejects. The caller also rejects a move through a wall. */
MC_INLINE bool mc_passes(const mc_step_rule *rule, const mc_proposal *move, mc_real reversal,
                         double uniform)
{
    const mc_real ratio2 = move->fermion_ratio2 * exp(2 * move->log_jastrow_ratio);
    const mc_real probability = ratio2 * reversal;
    if (rule->diffusion && move->changes_sign) return false;
    return (rule->diffusion ? probability : ratio2) >= MC_EPSILON && uniform < probability;
}

/* The same for the move of mc_propose. */
MC_INLINE bool mc_accepts(const mc_step_rule *rule, const mc_proposal *move, double uniform)
{
    mc_real reversal = 1;
    if (rule->use_drift && rule->timestep > 0)
        reversal = exp(mc_log_reversal(rule, move->noise, move->shift, move->velocity));
    return mc_passes(rule, move, reversal, uniform);
}

/* T_q, the weight of jumping to the quadrature point whose term is v; staying has weight 1.
 * With S the sum of the T_q and u uniform, the first q whose running sum exceeds u (1 + S) - 1 is
 * taken, and none if that is negative. */
MC_INLINE double mc_t_move_weight(const mc_step_rule *rule, double v)
{
    const double share =
        v > 0 ? rule->t_move_gamma : rule->t_move_alpha * (1 + rule->t_move_gamma) - 1;
    return rule->timestep * share * v;
}

/* A chosen T-move is dropped if it leaves the walls or spans more than half the cell. */
MC_INLINE bool mc_t_move_allowed(const mc_cell *cell, const double from[3], const double to[3])
{
    const double shift[3] = {to[0] - from[0], to[1] - from[1], to[2] - from[2]};
    for (int axis = 0; cell->periodic && axis < 3; axis++)
        if (fabs(mc_times_column(shift, cell->basis_inverse, axis)) > 0.5) return false;
    return mc_cell_allows(cell, to);
}
