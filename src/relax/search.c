#include "relax/search.h"

#include "base/lapack.h"
#include "base/random.h"
#include "relax/surface.h"

#include <math.h>
#include <string.h>

/* The longest step of a bond or an angle, in bohr or radians, and of an atom. */
static const double TRUST = 0.4, ATOM_TRUST = 0.8;
/* Curvatures, over the model's: below the first there is a saddle, and none counts below the
 * second.
 */
static const double SADDLE = -0.2, LEAST_CURVATURE = 0.2;
/* Steps, in units of the internals' reach. Within NEAR the approach is over. Within STAYS the
 * probes need not be repeated, nor the approach taken up again. */
static const double NEAR = 1, STAYS = 3;
/* Errors of the forces, in hartree/bohr: at the start, and at most once the minimum is near. */
static const double FIRST_ERROR = 5e-3, NEAR_ERROR = 1.5e-3;
/* They are this share of the last forces, or of a probe's. The approach ends with a larger one. */
static const double NOISE_SHARE = 0.1, ARRIVAL_SHARE = 0.3;
/* Of the error that would meet the targets: the first point that refines, which has a quarter of
 * the work and finds the place for the rest; and the others. None is rougher than the last of them.
 */
static const double FIRST_REFINEMENT = 2, MARGIN = 0.9, ROUGHEST_REFINEMENT = 2;

/* No point is more precise than the last by more, since the need is known only roughly at first. */
static const double MOST_TIGHTENING = 3;
static const double STRAY = 0.5; /* of the trust region, in the root mean square */
/* Targets beyond these, in bohr and radians, widen every reach and NEAR_ERROR in proportion. */
static const double LOOSE_BOND = 0.005, LOOSE_ANGLE = 0.007, MOST_WIDENING = 3;

typedef struct {
    mc_surface surface;
    mc_small_matrix axes;        /* the Hessian's eigenvectors */
    double *curvatures;          /* along them, made positive */
    mc_small_matrix flexibility; /* the inverse that those give */
    mc_small_matrix directions;  /* dx / ds at the end of the step */
    double *step;                /* in the modes, within the trust region */
    double *unit_covariance; /* of the positions, from one point like the last at a target of 1 */
    bool is_saddle, is_limited;
} newton;

typedef struct {
    const mc_relax_goal *goal;
    const mc_relax_point *points, *last;
    int count;
    double widening;
    mc_arena *arena;
    mc_error *err;
} search;

static double change_of(const mc_modes *modes, int c, const double *step)
{
    return cblas_ddot(modes->count, mc_row(modes->slopes, c), 1, step, 1);
}

static double share_of_trust(const mc_modes *modes, const double *step)
{
    double largest = 0;
    for (int c = 0; c < modes->internals.count; c++) {
        const double trust = modes->internals.list[c].kind == MC_CARTESIAN ? ATOM_TRUST : TRUST;
        largest = fmax(largest, fabs(change_of(modes, c, step)) / trust);
    }
    return largest;
}

/* Each eigenvector is limited first, so that a soft one does not hold the others back. */
static mc_status find_step(const search *s, newton *n)
{
    const mc_surface *surface = &n->surface;
    const int d = surface->modes.count;
    MC_TRY(mc_small_make(d, d, s->arena, &n->axes, s->err));
    MC_TRY(mc_small_make(d, d, s->arena, &n->flexibility, s->err));
    MC_TRY(MC_ALLOCATE(s->arena, n->step, d, s->err));
    cblas_dcopy(d * d, surface->hessian.values, 1, n->axes.values, 1);
    MC_TRY(mc_small_diagonalise(n->axes, s->arena, &n->curvatures, s->err));
    n->is_saddle = n->curvatures[0] < SADDLE;
    for (int m = 0; m < d; m++) {
        n->curvatures[m] = fmax(fabs(n->curvatures[m]), LEAST_CURVATURE);
        const double *axis = mc_row(n->axes, m), curvature = n->curvatures[m];
        const double pull = -cblas_ddot(d, axis, 1, surface->gradient, 1) / curvature;
        const double longest = 1 / share_of_trust(&surface->modes, axis);
        const bool is_limited = fabs(pull) > longest || (m == 0 && n->is_saddle);
        n->is_limited |= is_limited;
        cblas_daxpy(d, is_limited ? copysign(longest, pull) : pull, axis, 1, n->step, 1);
        cblas_dger(CblasRowMajor, d, d, 1 / curvature, axis, 1, axis, 1, n->flexibility.values, d);
    }
    const double share = share_of_trust(&surface->modes, n->step);
    n->is_limited |= share > 1;
    if (share > 1) cblas_dscal(d, 1 / share, n->step, 1);
    return MC_OK;
}

static mc_status fit_about(const search *s, const double *origin, newton *n)
{
    *n = (newton){0};
    MC_TRY(
        mc_surface_fit(s->goal->atoms, s->points, s->count, origin, s->arena, &n->surface, s->err));
    return n->surface.used ? find_step(s, n) : MC_OK;
}

/* The mean square of the step that noise causes, over the square of that noise's `scale`. However
 * soft a mode is, it strays only so far. */
static double spread_of(const newton *n, mc_small_matrix of_gradient, double scale)
{
    const int d = n->surface.modes.count;
    double sum = 0;
    for (int m = 0; m < d; m++) {
        const double *axis = mc_row(n->axes, m);
        double variance = 0;
        for (int i = 0; i < d; i++)
            variance += axis[i] * cblas_ddot(d, mc_row(of_gradient, i), 1, axis, 1);
        sum += fmin(variance / pow(n->curvatures[m], 2),
                    pow(STRAY / (scale * share_of_trust(&n->surface.modes, axis)), 2));
    }
    return sum;
}

/* Of the positions at the minimum, from that of the gradient. Through the couplings that are not
 * known, the noise of the soft modes pulls at all the others. */
static mc_status position_covariance(const search *s, const newton *n, mc_small_matrix of_gradient,
                                     double scale, double **covariance)
{
    const int d = n->surface.modes.count;
    mc_small_matrix in_modes, pulled, made;
    MC_TRY(mc_small_transform(n->flexibility, of_gradient, s->arena, &in_modes, s->err));
    MC_TRY(mc_small_product(n->flexibility, n->flexibility, s->arena, &pulled, s->err));
    cblas_daxpy(d * d, n->surface.coupling_variance * spread_of(n, of_gradient, scale),
                pulled.values, 1, in_modes.values, 1);
    MC_TRY(mc_small_transform(mc_transposed(n->directions), in_modes, s->arena, &made, s->err));
    *covariance = made.values;
    return MC_OK;
}

/* A second fit, about the first one's minimum, judges the points by their distance from there. */
static mc_status find_minimum(const search *s, newton *n, mc_relax_outlook *outlook)
{
    MC_TRY(fit_about(s, s->last->centre, n));
    if (n->surface.used == 0) MC_TRY(fit_about(s, s->last->positions, n));
    MC_TRY(mc_modes_move(&n->surface.modes, n->step, s->arena, &outlook->positions, s->err));
    newton again = {0};
    if (!n->is_limited) MC_TRY(fit_about(s, outlook->positions, &again));
    if (again.surface.used > 0 && !again.is_limited) {
        *n = again;
        MC_TRY(mc_modes_move(&n->surface.modes, n->step, s->arena, &outlook->positions, s->err));
    }
    outlook->energy = n->surface.energy;
    MC_TRY(mc_modes_converter(&n->surface.modes, outlook->positions, s->arena, &n->directions,
                              s->err));
    MC_TRY(position_covariance(s, n, n->surface.gradient_covariance, 1, &outlook->covariance));
    MC_TRY(position_covariance(s, n, n->surface.unit_noise, s->last->target / MOST_TIGHTENING,
                               &n->unit_covariance));
    return mc_internals_find(s->goal->atoms, outlook->positions, s->arena, &outlook->internals,
                             s->err);
}

static double error_of(const search *s, const mc_relax_outlook *outlook, int c,
                       const double *covariance)
{
    return mc_internal_error(&outlook->internals.list[c], outlook->positions, covariance,
                             3 * s->goal->atoms->count);
}

/* From the minimum, in units of the internals' reach. A soft one's noise does not count. */
static double distance_to(const search *s, const newton *n, const mc_relax_outlook *outlook,
                          const double *positions)
{
    double largest = 0;
    for (int c = 0; c < outlook->internals.count; c++) {
        const mc_internal *internal = &outlook->internals.list[c];
        const bool is_soft = internal->is_weak || internal->kind == MC_DIHEDRAL;
        const double noise =
            is_soft ? s->last->target * error_of(s, outlook, c, n->unit_covariance) : 0;
        if (internal->kind != MC_CARTESIAN)
            largest = fmax(largest, fabs(mc_internal_change(internal, positions)) /
                                        fmax(s->widening * internal->reach, 2 * noise));
    }
    return largest;
}

/* INFINITY for those that have none. A lone contact stands in for the bonds of a pair of atoms. */
static double target_of(const mc_relax_goal *goal, const mc_internal *internal)
{
    if (internal->is_weak && goal->atoms->count > 2) return INFINITY;
    if (internal->kind == MC_BOND) return goal->bond_error;
    return internal->kind == MC_ANGLE || internal->kind == MC_LINEAR_BEND ? goal->angle_error
                                                                          : INFINITY;
}

static void judge(const search *s, mc_relax_outlook *outlook)
{
    for (int c = 0; c < outlook->internals.count; c++) {
        const mc_internal *internal = &outlook->internals.list[c];
        if (internal->kind == MC_CARTESIAN) continue;
        outlook->step = fmax(outlook->step, fabs(mc_internal_change(internal, s->last->centre)));
        outlook->excess = fmax(outlook->excess, error_of(s, outlook, c, outlook->covariance) /
                                                    target_of(s->goal, internal));
    }
}

static double root_mean_square(const double *values, int count)
{
    return cblas_dnrm2(count, values, 1) / sqrt(count);
}

/* Every internal changes by about its reach, with a sign by lot. Also gives the root mean
 * square of the forces that this will cause. */
static mc_status draw_probe(const search *s, const mc_relax_outlook *outlook, double **positions,
                            double *force)
{
    mc_modes modes;
    double *step, *forces;
    MC_TRY(mc_modes_make(s->goal->atoms, outlook->positions, s->arena, &modes, s->err));
    MC_TRY(MC_ALLOCATE(s->arena, step, modes.count, s->err));
    MC_TRY(MC_ALLOCATE(s->arena, forces, modes.size, s->err));
    for (int c = 0; c < modes.internals.count; c++) {
        const mc_internal *internal = &modes.internals.list[c];
        const mc_stream lot = {.walker = (uint64_t)c, .sweep = (uint64_t)s->count};
        const double sign = mc_uniform(mc_draw(lot, MC_DRAW_START, 0)) < 0.5 ? -1 : 1;
        cblas_daxpy(modes.count, sign * internal->stiffness * s->widening * internal->reach,
                    mc_row(modes.slopes, c), 1, step, 1);
    }
    for (int c = 0; c < modes.internals.count; c++)
        mc_internal_add_slopes(&modes.internals.list[c], modes.origin,
                               modes.internals.list[c].stiffness * change_of(&modes, c, step),
                               forces);
    *force = root_mean_square(forces, modes.size);
    return mc_modes_move(&modes, step, s->arena, positions, s->err);
}

static mc_status plan_approach(const search *s, mc_relax_outlook *outlook)
{
    mc_relax_point *next = &outlook->next;
    double *unused, within_reach;
    MC_TRY(draw_probe(s, outlook, &unused, &within_reach));
    const double least = fmin(ARRIVAL_SHARE * within_reach, s->widening * NEAR_ERROR);
    const double forces = root_mean_square(s->last->forces, 3 * s->goal->atoms->count);
    next->phase = MC_APPROACH;
    next->target = fmin(fmax(NOISE_SHARE * forces, least), FIRST_ERROR);
    return MC_OK;
}

static mc_status plan_first_probe(const search *s, mc_relax_outlook *outlook)
{
    double force;
    MC_TRY(draw_probe(s, outlook, &outlook->next.positions, &force));
    outlook->next.phase = MC_PROBE;
    outlook->next.target = fmin(NOISE_SHARE * force, s->widening * NEAR_ERROR);
    return MC_OK;
}

static mc_status plan_second_probe(const search *s, mc_relax_point *next)
{
    const int size = 3 * s->goal->atoms->count;
    *next =
        (mc_relax_point){.phase = MC_PROBE, .target = s->last->target, .centre = s->last->centre};
    MC_TRY(MC_ALLOCATE(s->arena, next->positions, size, s->err));
    for (int k = 0; k < size; k++)
        next->positions[k] = 2 * s->last->centre[k] - s->last->positions[k];
    return MC_OK;
}

/* A new point adds 1 / (unit error x target)^2 to each internal's 1 / error^2. */
static mc_status plan_refinement(const search *s, const newton *n, bool has_settled,
                                 mc_relax_outlook *outlook)
{
    double whole = INFINITY, rest = INFINITY;
    for (int c = 0; c < outlook->internals.count; c++) {
        const double target = MARGIN * target_of(s->goal, &outlook->internals.list[c]);
        const double alone = target / error_of(s, outlook, c, n->unit_covariance);
        const double known = pow(target / error_of(s, outlook, c, outlook->covariance), 2);
        whole = fmin(whole, alone);
        if (known < 1) rest = fmin(rest, alone / sqrt(1 - known));
    }
    const double target =
        has_settled ? fmin(rest, ROUGHEST_REFINEMENT * whole) : FIRST_REFINEMENT * whole;
    outlook->next.phase = MC_REFINE;
    outlook->next.diffusion = s->goal->diffusion;
    outlook->next.target = fmin(fmax(target, s->last->target / MOST_TIGHTENING), FIRST_ERROR);
    return MC_OK;
}

/* A bond that has broken looks like a soft contact, however far it has yet to go. */
static bool is_cut_short(const search *s, const mc_relax_outlook *outlook)
{
    for (int c = 0; c < outlook->internals.count; c++) {
        const mc_internal *internal = &outlook->internals.list[c];
        if (internal->kind == MC_BOND &&
            fabs(mc_internal_change(internal, s->last->centre)) > TRUST / 2)
            return true;
    }
    return false;
}

static int trailing_probes(const search *s)
{
    int count = 0;
    while (count < s->count && s->last[-count].phase == MC_PROBE) count++;
    return count;
}

static bool has_probed_here(const search *s, const newton *n, const mc_relax_outlook *outlook)
{
    for (int k = s->count - 1; k >= 0; k--)
        if (s->points[k].phase == MC_PROBE)
            return distance_to(s, n, outlook, s->points[k].centre) <= STAYS;
    return false;
}

static mc_status plan_next(const search *s, const newton *n, mc_relax_outlook *outlook)
{
    mc_relax_point *next = &outlook->next;
    next->positions = next->centre = outlook->positions;
    if (trailing_probes(s) % 2) return plan_second_probe(s, next);
    const double distance = distance_to(s, n, outlook, s->last->centre);
    const bool refines = s->last->phase == MC_REFINE;
    const bool stays = !n->is_saddle && !is_cut_short(s, outlook) &&
                       distance <= (s->last->phase == MC_APPROACH ? NEAR : STAYS);
    if (!stays && !refines) return plan_approach(s, outlook);
    if (!refines && !has_probed_here(s, n, outlook)) return plan_first_probe(s, outlook);
    const bool has_settled =
        refines && stays && distance <= NEAR && s->last->diffusion == s->goal->diffusion;
    outlook->has_converged = has_settled && outlook->excess <= 1;
    return outlook->has_converged ? MC_OK : plan_refinement(s, n, has_settled, outlook);
}

mc_status mc_relax_plan(const mc_relax_goal *goal, const mc_relax_point *points, int count,
                        mc_arena *arena, mc_relax_outlook *outlook, mc_error *err)
{
    *outlook = (mc_relax_outlook){0};
    if (count == 0) {
        mc_relax_point *first = &outlook->next;
        *first = (mc_relax_point){.phase = MC_APPROACH, .target = FIRST_ERROR};
        MC_TRY(MC_ALLOCATE(arena, first->positions, 3 * (size_t)goal->atoms->count, err));
        for (int a = 0; a < goal->atoms->count; a++)
            memcpy(first->positions + 3 * (size_t)a, goal->atoms->atoms[a].position,
                   3 * sizeof(double));
        first->centre = first->positions;
        return MC_OK;
    }
    const double looseness =
        fmin(goal->bond_error / LOOSE_BOND,
             goal->atoms->count > 2 ? goal->angle_error / LOOSE_ANGLE : INFINITY);
    const search s = {
        goal,  points, &points[count - 1], count, fmin(fmax(looseness, 1), MOST_WIDENING),
        arena, err};
    newton n;
    MC_TRY(find_minimum(&s, &n, outlook));
    judge(&s, outlook);
    return plan_next(&s, &n, outlook);
}
