/* The non-local part of semilocal pseudopotentials, by quadrature on a sphere (Mitas, Shirley and
 * Ceperley, J. Chem. Phys. 95, 3467 (1991)). For electron i at separation d from ion I, r = |d|:
 *     v_q = w_q [sum_l (2l + 1) dV_l(r) P_l(n_q . d / r)] Re[Psi(r_i -> r_i - d + r n_q) / Psi]
 * for r < range. The n_q are turned by one random rotation for each species, walker and step.
 * Terms are ordered by electron, then ion, then point: a T-move's draw walks through that order. */
#pragma once
#include "base/radial.h"
#include "base/random.h"
#include "hamiltonian/l2.h"
#include "system/cell.h"

enum { MC_MAX_CHANNELS = 8, MC_MAX_QUADRATURE_POINTS = 50 + MC_L2_POINTS };

typedef struct {
    int channels; /* l = 0 to channels - 1; 0 for a species with no non-local part */
    mc_radial
        potential[MC_MAX_CHANNELS]; /* (2l + 1) dV_l, hartree; a zero constant for the local l */
    double range;                   /* bohr */
    mc_image_search search;
    bool rotate;
    int point_count; /* the rule's, then any of an L2 term; 0 if the species needs no points */
    int rule_points; /* beyond these, directions and weights are 0 */
    double directions[MC_MAX_QUADRATURE_POINTS][3];
    double weights[MC_MAX_QUADRATURE_POINTS];  /* they sum to 1 */
    int spin_orbit_count;                      /* see hamiltonian/spin_orbit.h */
    mc_radial spin_orbit[MC_MAX_CHANNELS - 1]; /* (2l + 1) v_l from l = 1 on, hartree */
    mc_radial l2; /* v of hamiltonian/l2.h, hartree, if there are points beyond the rule's */
} mc_projector;

typedef struct {
    bool present;
    bool determinant_only;    /* the determinant localisation approximation, DLA */
    mc_projector *projectors; /* [species] */
    int max_ions_in_range;    /* of any one point in space: an upper bound */
    int max_points;           /* the largest point_count */
    bool spin_orbit;          /* some projector has such terms */
    bool spin_orbit_counts;   /* and they are part of the local energy */
    bool l2;                  /* some projector has such a term */
} mc_nonlocal;

/* A rotation drawn uniformly, from a uniform unit quaternion (Shoemake, Graphics Gems III, 1992).
 * The turned direction is rotation . n. */
MC_DRAWING void mc_draw_rotation(mc_stream stream, int species, double rotation[3][3])
{
    const mc_random_bits bits = mc_draw(stream, MC_DRAW_ROTATION, species);
    const double share = mc_uniform_of_word(bits.word[0]);
    const double first = 2 * MC_PI * mc_uniform_of_word(bits.word[1]);
    const double second = 2 * MC_PI * mc_uniform_of_word(bits.word[2]);
    const double w = sqrt(share) * cos(first), x = sqrt(share) * sin(first);
    const double y = sqrt(1 - share) * cos(second), z = sqrt(1 - share) * sin(second);
    const double turned[3][3] = {
        {1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)},
        {2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)},
        {2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)}};
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++) rotation[a][b] = turned[a][b];
}

/* P_{l+1}(x) from P_l and P_{l-1}; start with P_0 = 1 and P_{-1} = 0. */
MC_INLINE mc_real mc_next_legendre(int l, mc_real x, mc_real current, mc_real previous)
{
    return ((mc_real)(2 * l + 1) * x * current - (mc_real)l * previous) / (mc_real)(l + 1);
}

/* sum_l potential[l] P_l(n . d / r), where potential[l] = (2l + 1) dV_l(r). At r = 0 any
 * axis will do. */
MC_INLINE mc_real mc_projector_sum(const mc_real *potential, int channels, const mc_real n[3],
                                   const mc_real d[3], mc_real r)
{
    const mc_real cosine = r > 0 ? mc_dot(n, d) / r : n[0];
    mc_real sum = 0, legendre = 1, previous = 0;
    /* A constant bound keeps `potential` in registers. */
    for (int l = 0; l < MC_MAX_CHANNELS; l++) {
        if (l >= channels) break;
        sum += potential[l] * legendre;
        const mc_real next = mc_next_legendre(l, cosine, legendre, previous);
        previous = legendre;
        legendre = next;
    }
    return sum;
}

/* Whether v_q has the Jastrow ratio, from its value without it. DLA leaves that ratio out, except
 * from the negative terms when T-moves are on (Zen et al., J. Chem. Phys. 151, 134105 (2019)). */
MC_INLINE bool mc_has_jastrow_ratio(mc_real determinant_term, bool determinant_only, bool t_moves)
{
    return !determinant_only || (t_moves && determinant_term < 0);
}

MC_INLINE mc_real mc_nonlocal_term(mc_real determinant_term, mc_real jastrow_ratio,
                                   bool determinant_only, bool t_moves)
{
    const bool full = mc_has_jastrow_ratio(determinant_term, determinant_only, t_moves);
    return full ? determinant_term * jastrow_ratio : determinant_term;
}

/* The factors of Psi' / Psi at a point, which forces need apart. */
typedef struct MC_REAL_NAME(mc_point_ratios) {
    mc_real determinant, jastrow; /* the latter is -1 if v_q lacks it */
} mc_point_ratios;
