/* The gradients of E_L and ln Psi by all positions, for a batch of walkers that have just been
 * measured. docs/forces.md has the estimator that they serve.
 *
 * Each part of Psi belongs to one ion, or to the electrons alone, and does not change when they are
 * all shifted. So a part's gradient by its ion is minus the sum of its gradients by the electrons
 * and by the quadrature points, and only those are worked out. A part has a row in `on_electrons`
 * and `on_spheres`: first the ions, then slices of the electrons' pairs.
 *
 * The work is cut into passes of independent items, such as one electron with one ion. An item
 * writes only what is its own, so the order does not matter. The CPU loops over them, and the GPU
 * gives each a thread. In order:
 *     this file        mc_force_place_electron and mc_force_place_sphere, from the back end's state
 *     pair_terms.h     sets the rows
 *     separable_term.h, three_body_term.h, orbital_terms.h    add to them
 *     metric.h         DMC's term for the stretching by the space warp
 *     totals.h         the sums over the rows, the local potentials and the space warp */
#pragma once
#include "estimators/forces/tables.h"
#include "estimators/forces/warp_score.h"

typedef struct MC_REAL_NAME(mc_force_electron) {
    mc_force_vector position; /* w: the sum of the v_q that hold a Jastrow ratio */
    mc_force_vector velocity; /* grad ln Psi; w: no quadrature point lies further away */
    mc_real jastrow_gradient[3];
    int first_sphere, end_sphere; /* among the batch's */
} mc_force_electron;

typedef struct MC_REAL_NAME(mc_force_sphere) {
    mc_force_vector centre;            /* w: the radius */
    mc_real d[3];                      /* of the electron */
    mc_real on_electron[3], on_ion[3]; /* the gradients of E_L through its weights and points */
    int ion, point_count;
} mc_force_sphere;

typedef struct MC_REAL_NAME(mc_force_slopes) {
    mc_force_vector energy, log; /* gradients of E_L and ln Psi */
} mc_force_slopes;

/* What an electron gives to every ion's force. */
typedef struct {
    double energy[3];              /* the gradient of E_L */
    double norm, mean_gradient[3]; /* of the warp: sum_I k_I, and sum_I w_I grad ln k_I */
} mc_force_warp;

typedef struct {
    mc_electron_span span;
    mc_warp_kernel all; /* of all the ions, where it began */
} mc_ended_span;

/* What becomes of one walker's slopes. */
typedef struct {
    const double *energies; /* [MC_TERM_COUNT], as measured */
    double *past;           /* its history; NULL in VMC */
    double *terms;          /* one for each of the estimator's bins */
} mc_force_outcome;

/* One set's matrices have a column for each electron of the batch, and use those of its own. */
typedef struct MC_REAL_NAME(mc_force_matrices) {
    mc_real *folded_y, *folded_z; /* [functions][columns]: C y and C z; the latter ends as chi */
    mc_real *operated;            /* [functions][columns]: b, which is B for the basis functions */
    mc_real *unfolded;            /* [orbitals][columns]: C^T b */
    mc_real *by_coefficients;     /* [walkers][2][functions][orbitals]: dE_L/dC and d ln Psi/dC */
} mc_force_matrices;

typedef struct MC_REAL_NAME(mc_force_batch) {
    mc_force_tables tables;
    int capacity;                 /* walkers */
    mc_force_electron *electrons; /* [walkers][electrons] */
    mc_force_sphere *spheres;     /* [walkers][most_spheres] */
    /* [point][sphere]: offsets from the ion. w is v_q over its determinant ratio in the first, and
     * in the second v_q if it holds a Jastrow ratio, else 0. */
    mc_force_vector *orbital_points, *jastrow_points;
    mc_force_slopes *on_electrons; /* [row][electron] */
    mc_force_vector
        *on_spheres; /* [row][sphere]: the sums over its points of g, and of g . offset */
    mc_separable_tally *tallies; /* [walkers][site][spin][radial function] */
    /* [walkers][electrons][pitch]: y_i, B_i and z_i of wavefunction/derivatives.h */
    mc_real *y, *b, *z;
    mc_force_matrices sets[MC_SPINS];
    mc_real *responses; /* [walkers][2][3 ions]: what dC/dR adds to the slopes of E_L and ln Psi */
    mc_force_warp *warps; /* [walkers][electrons] */
    mc_ended_span *spans; /* [walkers][electrons] */
    double *factors;      /* [walkers]: a of metric.h */
    int *order; /* [walkers][electrons]: in which a GPU takes them where their spheres count */
} mc_force_batch;

MC_INLINE int mc_force_rows(const mc_force_tables *tables)
{
    return tables->ion_count + tables->slices;
}

MC_INLINE double mc_force_energy(const mc_force_tables *tables, const double *terms)
{
    double energy = tables->constant;
    for (int term = 0; term < MC_TERM_COUNT; term++)
        if (tables->counted[term]) energy += terms[term];
    return energy;
}

MC_INLINE bool mc_forces_respond(const mc_force_tables *tables)
{
    return tables->sets[0].response != NULL;
}

MC_INLINE void *mc_force_take(char *memory, size_t *used, size_t count, size_t size)
{
    const size_t start = *used;
    *used += mc_round_up(count * size, MC_ALIGNMENT);
    return memory ? memory + start : NULL;
}

/* Points the arrays of a batch that has its tables into `memory`, and returns the bytes that they
 * take. With NULL it only counts. */
static inline size_t mc_force_batch_lay_out(mc_force_batch *batch, int capacity, char *memory)
{
    const mc_force_tables *t = &batch->tables;
    size_t used = 0;
#define MC_TAKE(array, type, count)                                                                \
    (array) = (type *)mc_force_take(memory, &used, (size_t)capacity * (count), sizeof(type))
    const size_t rows = (size_t)mc_force_rows(t), spheres = (size_t)t->most_spheres,
                 n = (size_t)t->electrons;
    batch->capacity = capacity;
    MC_TAKE(batch->electrons, mc_force_electron, t->electrons);
    MC_TAKE(batch->spheres, mc_force_sphere, spheres);
    MC_TAKE(batch->orbital_points, mc_force_vector, spheres * t->most_points);
    MC_TAKE(batch->jastrow_points, mc_force_vector, spheres * t->most_points);
    MC_TAKE(batch->on_electrons, mc_force_slopes, rows * t->electrons);
    MC_TAKE(batch->on_spheres, mc_force_vector, rows * spheres);
    MC_TAKE(batch->tallies, mc_separable_tally, t->site_count * MC_SPINS * MC_SEPARABLE_RADIALS);
    MC_TAKE(batch->responses, mc_real, 2 * 3 * t->ion_count);
    MC_TAKE(batch->warps, mc_force_warp, t->electrons);
    MC_TAKE(batch->spans, mc_ended_span, t->electrons);
    MC_TAKE(batch->factors, double, 1);
    MC_TAKE(batch->order, int, t->electrons);
    MC_TAKE(batch->y, mc_real, n * t->pitch);
    MC_TAKE(batch->b, mc_real, n * t->pitch);
    MC_TAKE(batch->z, mc_real, n * t->pitch);
    for (int s = 0; s < t->set_count; s++) {
        const size_t orbitals = (size_t)t->sets[s].orbitals,
                     functions = (size_t)t->sets[s].functions;
        mc_force_matrices *own = &batch->sets[s];
        MC_TAKE(own->folded_y, mc_real, n * functions);
        MC_TAKE(own->folded_z, mc_real, n * functions);
        MC_TAKE(own->operated, mc_real, n * functions);
        MC_TAKE(own->unfolded, mc_real, n * orbitals);
        MC_TAKE(own->by_coefficients, mc_real, mc_forces_respond(t) ? 2 * functions * orbitals : 0);
    }
#undef MC_TAKE
    return used;
}

MC_INLINE int mc_force_spin_of(const mc_force_tables *tables, int electron)
{
    return electron >= tables->spin_count[0];
}

MC_INLINE int mc_force_columns(const mc_force_batch *batch)
{
    return batch->capacity * batch->tables.electrons;
}

/* An electron of the batch is walker * electrons + i. */
MC_INLINE mc_force_slopes *mc_on_electron(const mc_force_batch *batch, int row, int electron)
{
    return batch->on_electrons + (size_t)row * mc_force_columns(batch) + electron;
}

/* The place of a sphere's entry in a row of `on_spheres`, or of one of its points. */
MC_INLINE size_t mc_sphere_entry(const mc_force_batch *batch, int row, int sphere)
{
    return (size_t)row * batch->capacity * batch->tables.most_spheres + sphere;
}

/* Sets d = a - b, and returns its square. */
MC_INLINE mc_real mc_apart(const mc_real a[3], const mc_real b[3], mc_real d[3])
{
    for (int k = 0; k < 3; k++) d[k] = a[k] - b[k];
    return mc_dot(d, d);
}

/* A sphere as seen from some place. */
typedef struct MC_REAL_NAME(mc_sphere_view) {
    mc_real apart[3]; /* of its centre */
    mc_real gap;      /* no point is nearer */
    int point_count;
} mc_sphere_view;

MC_INLINE mc_sphere_view mc_view_sphere(const mc_force_sphere *sphere, const mc_real from[3])
{
    mc_sphere_view view;
    const mc_force_vector centre = sphere->centre;
    view.gap = fabs(sqrt(mc_apart(centre.v, from, view.apart)) - centre.w) - (mc_real)1e-4;
    view.point_count = sphere->point_count;
    return view;
}

/* Sets a point's offset d from that place, and returns its square. */
MC_INLINE mc_real mc_view_point(const mc_sphere_view *view, const mc_force_vector *point,
                                mc_real d[3])
{
    for (int k = 0; k < 3; k++) d[k] = view->apart[k] + point->v[k];
    return mc_dot(d, d);
}

/* Adds the gradient by one point to the sums of its sphere. */
MC_INLINE void mc_add_to_sphere(const mc_force_vector *point, const mc_real gradient[3],
                                mc_force_vector *sums)
{
    for (int k = 0; k < 3; k++) sums->v[k] += gradient[k];
    sums->w += mc_dot(gradient, point->v);
}

/* Its spheres are the walker's from `first` to `end`, and are placed next. */
MC_INLINE void mc_force_place_electron(const mc_force_batch *batch, int walker, int i,
                                       const double position[3], const mc_real velocity[3],
                                       const mc_real jastrow_gradient[3], int first, int end,
                                       const mc_real *y)
{
    const mc_force_tables *t = &batch->tables;
    mc_force_electron *own = &batch->electrons[walker * t->electrons + i];
    for (int k = 0; k < 3; k++) {
        own->position.v[k] = (mc_real)(position[k] - t->centre[k]);
        own->velocity.v[k] = velocity[k];
        own->jastrow_gradient[k] = jastrow_gradient[k];
    }
    own->position.w = own->velocity.w = 0;
    own->first_sphere = walker * t->most_spheres + first;
    own->end_sphere = walker * t->most_spheres + end;
    mc_real *row = batch->y + ((size_t)walker * t->electrons + i) * t->pitch;
    for (int j = 0; j < t->orbitals[mc_force_spin_of(t, i)]; j++) row[j] = y[j];
}

/* Sets W = sum_l potential[l] P_l(x), and its derivatives by r and x. */
MC_INLINE void mc_project_slopes(const mc_force_species *species, mc_real r, mc_real x,
                                 mc_real w[3])
{
    mc_real legendre = 1, previous = 0, slope = 0, u[4];
    w[0] = w[1] = w[2] = 0;
    for (int l = 0; l < species->channels; l++) {
        mc_force_cubics_at(&species->potential[l], r, u);
        w[0] += u[0] * legendre;
        w[1] += u[1] * legendre;
        w[2] += u[0] * slope;
        slope = (mc_real)(l + 1) * legendre + x * slope;
        const mc_real next = mc_next_legendre(l, x, legendre, previous);
        previous = legendre;
        legendre = next;
    }
}

/* The walker's sphere number `index`, of electron i at d from the ion. */
MC_INLINE void mc_force_place_sphere(const mc_force_batch *batch, int walker, int i, int index,
                                     int ion, const mc_real d[3], mc_real r,
                                     const double *directions, const mc_point_ratios *ratios)
{
    const mc_force_tables *t = &batch->tables;
    const mc_force_species *species = &t->species[t->ions[ion].species];
    const int number = walker * t->most_spheres + index;
    mc_force_electron *electron = &batch->electrons[walker * t->electrons + i];
    mc_force_sphere own = {t->ions[ion].position, {d[0], d[1], d[2]}, {0, 0, 0}, {0, 0, 0}, ion,
                           species->point_count};
    own.centre.w = r;
    mc_real sum = 0;
    for (int q = 0; q < own.point_count; q++, directions += 3) {
        const mc_real n[3] = {(mc_real)directions[0], (mc_real)directions[1],
                              (mc_real)directions[2]};
        const mc_real cosine = mc_dot(n, d) / r;
        const bool full = ratios[q].jastrow >= 0;
        const mc_real factor = species->weights[q] * (full ? ratios[q].jastrow : 1),
                      whole = factor * ratios[q].determinant;
        mc_real w[3];
        mc_project_slopes(species, r, cosine, w);
        for (int k = 0; k < 3; k++)
            own.on_electron[k] += whole * (w[1] * d[k] + w[2] * (n[k] - cosine * d[k] / r)) / r;
        mc_force_vector point = {{r * n[0], r * n[1], r * n[2]}, factor * w[0]};
        batch->orbital_points[mc_sphere_entry(batch, q, number)] = point;
        point.w = full ? whole * w[0] : 0;
        batch->jastrow_points[mc_sphere_entry(batch, q, number)] = point;
        sum += point.w;
    }
    batch->spheres[number] = own;
    electron->position.w += sum;
    electron->velocity.w = fmax(electron->velocity.w, 2 * r);
}
