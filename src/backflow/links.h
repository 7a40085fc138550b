/* The functions of backflow/backflow.h, by one thread. A link is what one partner, an electron or
 * an ion, adds to an electron's xi. It is linear in the coefficients, so the same formulas read
 * backwards take the derivatives of a scalar by a link to those by the coefficients. */
#pragma once
#include "backflow/backflow.h"
#include "backflow/team.h"
#include "jastrow/pair_function.h"
#include "orbitals/jets.h"
#include "system/separation.h"

/* The model in a back end's memory and precision. */
typedef struct MC_REAL_NAME(mc_link_tables) {
    mc_backflow form; /* of whose arrays only `species` is used */
    const mc_real *numbers;
    mc_frame frame;
    mc_image_search pair_search, ion_search;
    mc_real pair_range2;
    int ions;             /* 0 if they have no functions */
    const mc_four *sites; /* their pair coordinates */
    const int *ion_species;
} mc_link_tables;

/* Order 0 has the shift, order 1 also its derivatives, and order 2 their Laplacians. `own` is by
 * the electron's coordinates and `other` by the partner's: [component of the shift][axis]. */
typedef struct MC_REAL_NAME(mc_link) {
    mc_real shift[3];
    mc_real own[3][3], other[3][3];
    mc_real own_laplacian[3], other_laplacian[3];
} mc_link;

/* The same for a scalar function of the two. */
typedef struct MC_REAL_NAME(mc_link_factor) {
    mc_real value, own[3], other[3], own_laplacian, other_laplacian;
} mc_link_factor;

typedef struct {
    const int *ions;
    int count;
} mc_near_ions;

/* An electron and its partner. `near` holds the ions in range of either one of them. */
typedef struct MC_REAL_NAME(mc_linked_pair) {
    mc_four own, other; /* pair coordinates */
    mc_real d[3], r2;
    int own_spin, other_spin;
    mc_near_ions near;
} mc_linked_pair;

/* A thread's own sums, one for each coefficient. */
typedef struct MC_REAL_NAME(mc_link_sums) {
    mc_real *first;
    ptrdiff_t stride;
} mc_link_sums;

MC_INLINE mc_real mc_link_separation(const mc_link_tables *t, mc_image_search search, mc_four q,
                                     mc_four p, mc_real d[3])
{
    const mc_real dq[3] = {q.at[0] - p.at[0], q.at[1] - p.at[1], q.at[2] - p.at[2]};
    return mc_separation(&t->frame, search == MC_IMAGE_ALL ? MC_IMAGE_FLIP : search, dq, d);
}

MC_INLINE mc_linked_pair mc_reverse_pair(const mc_linked_pair *pair)
{
    const mc_linked_pair back = {
        pair->other, pair->own,        {-pair->d[0], -pair->d[1], -pair->d[2]},
        pair->r2,    pair->other_spin, pair->own_spin,
        pair->near};
    return back;
}

MC_INLINE mc_link mc_no_link(void)
{
    const mc_link link = {{0, 0, 0}, {{0, 0, 0}}, {{0, 0, 0}}, {0, 0, 0}, {0, 0, 0}};
    return link;
}

/* Adds f d, where d leads to the electron from its partner, or else from an ion. */
MC_INLINE void mc_add_to_link(int order, const mc_link_factor *f, const mc_real d[3],
                              bool from_partner, mc_link *link)
{
    MC_UNROLLED_FOR (a, 3) {
        link->shift[a] += f->value * d[a];
        if (order < 1) continue;
        MC_UNROLLED_FOR (c, 3) {
            link->own[a][c] += d[a] * f->own[c];
            link->other[a][c] += d[a] * f->other[c];
        }
        link->own[a][a] += f->value;
        if (from_partner) link->other[a][a] -= f->value;
        if (order < 2) continue;
        link->own_laplacian[a] += f->own_laplacian * d[a] + 2 * f->own[a];
        link->other_laplacian[a] +=
            f->other_laplacian * d[a] - (from_partner ? 2 * f->other[a] : 0);
    }
}

/* The reverse: from a scalar's derivatives by the link to those by f. */
MC_INLINE mc_link_factor mc_by_factor(const mc_link *by, const mc_real d[3], bool from_partner)
{
    mc_link_factor f = {mc_dot(by->shift, d),
                        {0, 0, 0},
                        {0, 0, 0},
                        mc_dot(by->own_laplacian, d),
                        mc_dot(by->other_laplacian, d)};
    MC_UNROLLED_FOR (c, 3) {
        f.value += by->own[c][c] - (from_partner ? by->other[c][c] : 0);
        f.own[c] = 2 * by->own_laplacian[c];
        f.other[c] = from_partner ? -2 * by->other_laplacian[c] : 0;
        MC_UNROLLED_FOR (a, 3) {
            f.own[c] += by->own[a][c] * d[a];
            f.other[c] += by->other[a][c] * d[a];
        }
    }
    return f;
}

/* An ion counts as the partner of its mu, and nothing reads the derivatives by it. */
MC_INLINE void mc_add_spline_link(const mc_link_tables *t, int order, const mc_backflow_spline *u,
                                  const mc_real d[3], mc_real r2, mc_link *link)
{
    const mc_real r = sqrt(r2), scale = (mc_real)u->scale;
    mc_real at;
    const int row = mc_radial_locate(r, scale, (mc_real)u->intervals, &at);
    const mc_four cubic = ((const mc_four *)t->numbers)[u->first_number / 4 + row];
    const mc_pair_value v = mc_cubic_pair_value(cubic.at, scale, at);
    const mc_real rate = r > 0 ? v.slope / r : v.curvature, laplacian = v.curvature + 2 * rate;
    const mc_link_factor f = {v.value,
                              {rate * d[0], rate * d[1], rate * d[2]},
                              {-rate * d[0], -rate * d[1], -rate * d[2]},
                              laplacian,
                              laplacian};
    mc_add_to_link(order, &f, d, true, link);
}

MC_INLINE void mc_differentiate_spline_link(const mc_backflow_spline *u, const mc_real d[3],
                                            mc_real r2, const mc_link *by, mc_link_sums sums)
{
    const mc_real r = sqrt(r2), scale = (mc_real)u->scale;
    mc_real at;
    const int row = mc_radial_locate(r, scale, (mc_real)u->intervals, &at);
    if (row >= u->intervals || r == 0) return;
    const mc_link_factor f = mc_by_factor(by, d, true);
    const mc_real by_curvature = f.own_laplacian + f.other_laplacian;
    const mc_real by_slope = (mc_dot(f.own, d) - mc_dot(f.other, d) + 2 * by_curvature) / r;
    mc_pair_value du[MC_PAIR_COEFFICIENTS];
    mc_differentiate_spline(scale, at, du);
    MC_UNROLLED_FOR (k, MC_PAIR_COEFFICIENTS)
        sums.first[(u->first_coefficient + row + k) * sums.stride] +=
            f.value * du[k].value + by_slope * du[k].slope + by_curvature * du[k].curvature;
}

/* e_k, e_k' / r and the Laplacian. */
typedef struct MC_REAL_NAME(mc_triple_basis) {
    mc_real value[MC_TRIPLE_ION_FUNCTIONS], rate[MC_TRIPLE_ION_FUNCTIONS];
    mc_real laplacian[MC_TRIPLE_ION_FUNCTIONS];
} mc_triple_basis;

MC_INLINE mc_triple_basis mc_triple_basis_at(mc_real inverse_cutoff2, mc_real first_b, mc_real r2)
{
    const mc_real left = 1 - r2 * inverse_cutoff2, fall = -2 * inverse_cutoff2;
    const mc_real cut = left * left * left, cut1 = 3 * fall * left * left,
                  cut2 = 6 * fall * fall * left;
    mc_triple_basis e;
    mc_real b = 0;
    MC_UNROLLED_FOR (k, MC_TRIPLE_ION_FUNCTIONS) {
        const mc_real u = k == 0 ? 1 : 1 / (1 + b * r2), w = -2 * b * u;
        e.value[k] = u * cut;
        e.rate[k] = u * (cut1 + w * cut);
        e.laplacian[k] = 3 * e.rate[k] + r2 * u * (cut2 + 2 * w * (cut1 + w * cut));
        b = k == 0 ? first_b : b * (mc_real)(MC_TRIPLE_NARROWING * MC_TRIPLE_NARROWING);
    }
    return e;
}

/* A pair and an ion. The separations are from the ion. */
typedef struct MC_REAL_NAME(mc_triple) {
    mc_real own[3], other[3];
    mc_triple_basis a, b, c;
    mc_real own_cross, other_cross; /* what mixed derivatives count in each Laplacian */
    int first_number, first_coefficient;
} mc_triple;

MC_INLINE bool mc_find_triple(const mc_link_tables *t, const mc_linked_pair *pair, int ion,
                              mc_triple *out)
{
    const mc_backflow_triples *f = &t->form.species[t->ion_species[ion]].triples;
    const mc_real cutoff2 = (mc_real)(f->cutoff * f->cutoff);
    if (!(pair->r2 < cutoff2)) return false;
    const mc_real a2 = mc_link_separation(t, t->ion_search, pair->own, t->sites[ion], out->own);
    const mc_real b2 = mc_link_separation(t, t->ion_search, pair->other, t->sites[ion], out->other);
    if (!(a2 < cutoff2 && b2 < cutoff2)) return false;
    const mc_real inverse = 1 / cutoff2, rate = (mc_real)f->rate;
    const int table = pair->own_spin == pair->other_spin ? 0 : MC_TRIPLE_TABLE;
    out->a = mc_triple_basis_at(inverse, rate, a2);
    out->b = mc_triple_basis_at(inverse, rate, b2);
    out->c = mc_triple_basis_at(inverse, rate, pair->r2);
    out->own_cross = 2 * mc_dot(out->own, pair->d);
    out->other_cross = -2 * mc_dot(out->other, pair->d);
    out->first_number = f->first_number + table;
    out->first_coefficient = f->first_coefficient + table;
    return true;
}

/* Phi or Theta, its derivatives by each distance over that distance, and its two Laplacians. */
typedef struct MC_REAL_NAME(mc_triple_sums) {
    mc_real value, a, b, c, own_laplacian, other_laplacian;
} mc_triple_sums;

MC_INLINE void mc_add_triple_link(const mc_link_tables *t, const mc_linked_pair *pair,
                                  const mc_triple *x, mc_link *link)
{
    mc_triple_sums sums[2] = {{0, 0, 0, 0, 0, 0}, {0, 0, 0, 0, 0, 0}};
    MC_ROLLED_FOR (k, MC_TRIPLE_ION_FUNCTIONS) {
        const mc_four *row =
            (const mc_four *)t->numbers + (x->first_number + k * MC_TRIPLE_ROW) / 4;
        const mc_real a0 = mc_pick(x->a.value, k), a1 = mc_pick(x->a.rate, k),
                      a2 = mc_pick(x->a.laplacian, k);
        mc_real gamma[MC_TRIPLE_ROW];
        MC_UNROLLED_FOR (group, MC_TRIPLE_ROW / 4) {
            const mc_four four = row[group];
            MC_UNROLLED_FOR (w, 4) gamma[4 * group + w] = four.at[w];
        }
        MC_UNROLLED_FOR (part, 2) {
            mc_real f = 0, fb = 0, fc = 0, fbb = 0, fcc = 0, fbc = 0;
            MC_UNROLLED_FOR (l, MC_TRIPLE_ION_FUNCTIONS) {
                mc_real p0 = 0, p1 = 0, p2 = 0;
                MC_UNROLLED_FOR (m, MC_TRIPLE_PAIR_FUNCTIONS) {
                    const mc_real g = gamma[2 * (l * MC_TRIPLE_PAIR_FUNCTIONS + m) + part];
                    p0 += g * x->c.value[m];
                    p1 += g * x->c.rate[m];
                    p2 += g * x->c.laplacian[m];
                }
                f += x->b.value[l] * p0;
                fb += x->b.rate[l] * p0;
                fc += x->b.value[l] * p1;
                fbb += x->b.laplacian[l] * p0;
                fcc += x->b.value[l] * p2;
                fbc += x->b.rate[l] * p1;
            }
            mc_triple_sums *s = &sums[part];
            s->value += a0 * f;
            s->a += a1 * f;
            s->b += a0 * fb;
            s->c += a0 * fc;
            s->own_laplacian += a2 * f + a0 * fcc + x->own_cross * a1 * fc;
            s->other_laplacian += a0 * (fbb + fcc + x->other_cross * fbc);
        }
    }
    MC_UNROLLED_FOR (part, 2) {
        const mc_triple_sums *s = &sums[part];
        mc_link_factor f = {s->value, {0, 0, 0}, {0, 0, 0}, s->own_laplacian, s->other_laplacian};
        MC_UNROLLED_FOR (c, 3) {
            f.own[c] = s->a * x->own[c] + s->c * pair->d[c];
            f.other[c] = s->b * x->other[c] - s->c * pair->d[c];
        }
        mc_add_to_link(2, &f, part == 0 ? pair->d : x->own, part == 0, link);
    }
}

MC_INLINE void mc_differentiate_triple(const mc_linked_pair *pair, const mc_triple *x,
                                       const mc_link *by, mc_link_sums sums)
{
    MC_ROLLED_FOR (part, 2) {
        const mc_real d[3] = {part ? x->own[0] : pair->d[0], part ? x->own[1] : pair->d[1],
                              part ? x->own[2] : pair->d[2]};
        const mc_link_factor f = mc_by_factor(by, d, part == 0);
        const mc_real by_a = mc_dot(f.own, x->own), by_b = mc_dot(f.other, x->other);
        const mc_real by_c = mc_dot(f.own, pair->d) - mc_dot(f.other, pair->d);
        MC_ROLLED_FOR (k, MC_TRIPLE_ION_FUNCTIONS) {
            const mc_real a0 = mc_pick(x->a.value, k), a1 = mc_pick(x->a.rate, k),
                          a2 = mc_pick(x->a.laplacian, k);
            mc_real *row =
                sums.first + (x->first_coefficient + k * MC_TRIPLE_ROW + part) * sums.stride;
            MC_UNROLLED_FOR (l, MC_TRIPLE_ION_FUNCTIONS) {
                const mc_real b0 = x->b.value[l], b1 = x->b.rate[l];
                const mc_real w0 = (f.value * a0 + by_a * a1 + f.own_laplacian * a2) * b0 +
                                   a0 * (by_b * b1 + f.other_laplacian * x->b.laplacian[l]);
                const mc_real w1 = (by_c * a0 + f.own_laplacian * x->own_cross * a1) * b0 +
                                   f.other_laplacian * x->other_cross * a0 * b1;
                const mc_real w2 = (f.own_laplacian + f.other_laplacian) * a0 * b0;
                MC_UNROLLED_FOR (m, MC_TRIPLE_PAIR_FUNCTIONS)
                    row[(ptrdiff_t)2 * (l * MC_TRIPLE_PAIR_FUNCTIONS + m) * sums.stride] +=
                        w0 * x->c.value[m] + w1 * x->c.rate[m] + w2 * x->c.laplacian[m];
            }
        }
    }
}

/* What a pair adds to the xi of each of its electrons. */
typedef struct MC_REAL_NAME(mc_mutual_shifts) {
    mc_real own[3], other[3];
} mc_mutual_shifts;

/* sum_m gamma_klm c_m, as [Phi or Theta][k][l]. It serves both electrons, and every ion of a
 * species. */
typedef mc_real mc_triple_matrices[2][MC_TRIPLE_ION_FUNCTIONS][MC_TRIPLE_ION_FUNCTIONS];

MC_INLINE void mc_fold_pair_functions(const mc_real *table, const mc_real *c, mc_triple_matrices p)
{
    MC_UNROLLED_FOR (k, MC_TRIPLE_ION_FUNCTIONS) {
        mc_real gamma[MC_TRIPLE_ROW];
        MC_UNROLLED_FOR (group, MC_TRIPLE_ROW / 4) {
            const mc_four four = ((const mc_four *)table)[k * (MC_TRIPLE_ROW / 4) + group];
            MC_UNROLLED_FOR (w, 4) gamma[4 * group + w] = four.at[w];
        }
        MC_UNROLLED_FOR (part, 2)
            MC_UNROLLED_FOR (l, MC_TRIPLE_ION_FUNCTIONS) {
                p[part][k][l] = 0;
                MC_UNROLLED_FOR (m, MC_TRIPLE_PAIR_FUNCTIONS)
                    p[part][k][l] += gamma[2 * (l * MC_TRIPLE_PAIR_FUNCTIONS + m) + part] * c[m];
            }
    }
}

MC_INLINE mc_real mc_dot_ion_functions(const mc_real *a, const mc_real *b)
{
    mc_real sum = 0;
    MC_UNROLLED_FOR (k, MC_TRIPLE_ION_FUNCTIONS) sum += a[k] * b[k];
    return sum;
}

/* The shifts by Phi and Theta, or with `by_distance` their derivatives by r_ij over r_ij. Unless
 * `weights` is NULL, adds to `pull` the gradient of weights . shifts by the electron's place, with
 * the functions of r_ij held fixed. */
MC_INLINE mc_mutual_shifts mc_sum_triples(const mc_link_tables *t, const mc_linked_pair *pair,
                                          bool by_distance, const mc_mutual_shifts *weights,
                                          mc_real *pull)
{
    mc_mutual_shifts sums = {{0, 0, 0}, {0, 0, 0}};
    mc_triple_matrices p = {{{0}}};
    mc_real cutoff2 = 0, inverse = 0, rate = 0;
    int species = -1;
    MC_ROLLED_FOR (n, pair->near.count) {
        const int ion = pair->near.ions[n];
        if (t->ion_species[ion] != species) {
            species = t->ion_species[ion];
            const mc_backflow_triples *f = &t->form.species[species].triples;
            cutoff2 = (mc_real)(f->cutoff * f->cutoff);
            if (!(pair->r2 < cutoff2)) continue;
            inverse = 1 / cutoff2;
            rate = (mc_real)f->rate;
            const mc_triple_basis e = mc_triple_basis_at(inverse, rate, pair->r2);
            const int table = pair->own_spin == pair->other_spin ? 0 : MC_TRIPLE_TABLE;
            mc_real c[MC_TRIPLE_PAIR_FUNCTIONS];
            MC_UNROLLED_FOR (m, MC_TRIPLE_PAIR_FUNCTIONS)
                c[m] = by_distance ? e.rate[m] : e.value[m];
            mc_fold_pair_functions(t->numbers + f->first_number + table, c, p);
        }
        mc_real own[3], other[3];
        const mc_real a2 = mc_link_separation(t, t->ion_search, pair->own, t->sites[ion], own);
        const mc_real b2 = mc_link_separation(t, t->ion_search, pair->other, t->sites[ion], other);
        if (!(pair->r2 < cutoff2 && a2 < cutoff2 && b2 < cutoff2)) continue;
        const mc_triple_basis a = mc_triple_basis_at(inverse, rate, a2),
                              b = mc_triple_basis_at(inverse, rate, b2);
        MC_UNROLLED_FOR (part, 2) {
            mc_real forth[MC_TRIPLE_ION_FUNCTIONS], back[MC_TRIPLE_ION_FUNCTIONS], d[2][3];
            MC_UNROLLED_FOR (k, MC_TRIPLE_ION_FUNCTIONS) {
                forth[k] = mc_dot_ion_functions(p[part][k], b.value);
                back[k] = 0;
                MC_UNROLLED_FOR (l, MC_TRIPLE_ION_FUNCTIONS) back[k] += b.value[l] * p[part][l][k];
            }
            const mc_real on_own = mc_dot_ion_functions(a.value, forth),
                          on_other = mc_dot_ion_functions(a.value, back);
            MC_UNROLLED_FOR (c, 3) {
                d[0][c] = part == 0 ? pair->d[c] : own[c];
                d[1][c] = part == 0 ? -pair->d[c] : other[c];
                sums.own[c] += on_own * d[0][c];
                sums.other[c] += on_other * d[1][c];
            }
            if (!weights) continue;
            const mc_real slope = mc_dot(weights->own, d[0]) * mc_dot_ion_functions(a.rate, forth) +
                                  mc_dot(weights->other, d[1]) * mc_dot_ion_functions(a.rate, back);
            MC_UNROLLED_FOR (c, 3)
                pull[c] += slope * own[c] + on_own * weights->own[c] -
                           (part == 0 ? on_other * weights->other[c] : 0);
        }
    }
    return sums;
}

/* These three are calls, so that a system without ions spends no registers on them. */
MC_SHARED mc_mutual_shifts mc_shifts_by_triples(const mc_link_tables *t, mc_linked_pair pair,
                                                bool by_distance)
{
    return mc_sum_triples(t, &pair, by_distance, NULL, NULL);
}

MC_SHARED mc_link mc_link_of_triples(const mc_link_tables *t, mc_linked_pair pair)
{
    mc_link link = mc_no_link();
    MC_ROLLED_FOR (n, pair.near.count) {
        mc_triple triple;
        if (mc_find_triple(t, &pair, pair.near.ions[n], &triple))
            mc_add_triple_link(t, &pair, &triple, &link);
    }
    return link;
}

MC_SHARED mc_four mc_pull_by_triples(const mc_link_tables *t, mc_linked_pair pair, mc_four own,
                                     mc_four other)
{
    const mc_mutual_shifts weights = {{own.at[0], own.at[1], own.at[2]},
                                      {other.at[0], other.at[1], other.at[2]}};
    const mc_mutual_shifts rates = mc_shifts_by_triples(t, pair, true);
    const mc_real rate = mc_dot(weights.own, rates.own) + mc_dot(weights.other, rates.other);
    mc_four pull = {{rate * pair.d[0], rate * pair.d[1], rate * pair.d[2], 0}};
    mc_sum_triples(t, &pair, false, &weights, pull.at);
    return pull;
}

/* The gradient, by the electron's place, of own . (its link) + other . (its partner's link). */
MC_SHARED_INLINE mc_four mc_pair_pull(const mc_link_tables *t, const mc_linked_pair *pair,
                                      mc_four own, mc_four other)
{
    const mc_backflow_spline *eta = &t->form.eta[pair->own_spin][pair->other_spin];
    mc_link link = mc_no_link();
    mc_four pull = {{0, 0, 0, 0}};
    if (eta->intervals > 0) mc_add_spline_link(t, 1, eta, pair->d, pair->r2, &link);
    MC_UNROLLED_FOR (a, 3)
        MC_UNROLLED_FOR (c, 3) pull.at[c] += (own.at[a] - other.at[a]) * link.own[a][c];
    if (pair->near.count == 0) return pull;
    const mc_four more = mc_pull_by_triples(t, *pair, own, other);
    MC_UNROLLED_FOR (c, 3) pull.at[c] += more.at[c];
    return pull;
}

/* These two are for a pair within range. */
MC_SHARED_INLINE mc_mutual_shifts mc_pair_shifts(const mc_link_tables *t,
                                                 const mc_linked_pair *pair)
{
    mc_mutual_shifts shifts = {{0, 0, 0}, {0, 0, 0}};
    if (pair->near.count > 0) shifts = mc_shifts_by_triples(t, *pair, false);
    const mc_backflow_spline *eta = &t->form.eta[pair->own_spin][pair->other_spin];
    mc_link link = mc_no_link();
    if (eta->intervals > 0) mc_add_spline_link(t, 0, eta, pair->d, pair->r2, &link);
    MC_UNROLLED_FOR (a, 3) {
        shifts.own[a] += link.shift[a];
        shifts.other[a] -= link.shift[a];
    }
    return shifts;
}

MC_SHARED_INLINE mc_link mc_pair_link(const mc_link_tables *t, const mc_linked_pair *pair)
{
    mc_link link = mc_no_link();
    if (pair->near.count > 0) link = mc_link_of_triples(t, *pair);
    const mc_backflow_spline *eta = &t->form.eta[pair->own_spin][pair->other_spin];
    if (eta->intervals > 0) mc_add_spline_link(t, 2, eta, pair->d, pair->r2, &link);
    return link;
}

MC_SHARED void mc_differentiate_pair_link(const mc_link_tables *t, mc_linked_pair pair,
                                          const mc_link *by, mc_link_sums sums)
{
    mc_differentiate_spline_link(&t->form.eta[pair.own_spin][pair.other_spin], pair.d, pair.r2, by,
                                 sums);
    MC_ROLLED_FOR (n, pair.near.count) {
        mc_triple triple;
        if (mc_find_triple(t, &pair, pair.near.ions[n], &triple))
            mc_differentiate_triple(&pair, &triple, by, sums);
    }
}

/* Adds an ion's part of the derivatives of by . shifts by mc_triple_matrices. */
MC_INLINE void mc_add_by_matrices(const mc_link_tables *t, const mc_linked_pair *pair, int ion,
                                  const mc_mutual_shifts *by, mc_real cutoff2, mc_real rate,
                                  mc_triple_matrices p)
{
    mc_real own[3], other[3];
    const mc_real a2 = mc_link_separation(t, t->ion_search, pair->own, t->sites[ion], own);
    const mc_real b2 = mc_link_separation(t, t->ion_search, pair->other, t->sites[ion], other);
    if (!(a2 < cutoff2 && b2 < cutoff2)) return;
    const mc_triple_basis a = mc_triple_basis_at(1 / cutoff2, rate, a2),
                          b = mc_triple_basis_at(1 / cutoff2, rate, b2);
    const mc_real forth[2] = {mc_dot(by->own, pair->d), mc_dot(by->own, own)};
    const mc_real back[2] = {-mc_dot(by->other, pair->d), mc_dot(by->other, other)};
    MC_UNROLLED_FOR (part, 2)
        MC_UNROLLED_FOR (k, MC_TRIPLE_ION_FUNCTIONS)
            MC_UNROLLED_FOR (l, MC_TRIPLE_ION_FUNCTIONS)
                p[part][k][l] +=
                    forth[part] * a.value[k] * b.value[l] + back[part] * b.value[k] * a.value[l];
}

/* The reverse of mc_pair_shifts. A run of ions of one species reaches the sums together. */
MC_SHARED void mc_differentiate_pair_shifts(const mc_link_tables *t, mc_linked_pair pair,
                                            mc_mutual_shifts by, mc_link_sums sums)
{
    mc_link by_eta = mc_no_link();
    MC_UNROLLED_FOR (a, 3) by_eta.shift[a] = by.own[a] - by.other[a];
    mc_differentiate_spline_link(&t->form.eta[pair.own_spin][pair.other_spin], pair.d, pair.r2,
                                 &by_eta, sums);
    for (int n = 0; n < pair.near.count;) {
        const int species = t->ion_species[pair.near.ions[n]];
        const mc_backflow_triples f = t->form.species[species].triples;
        const mc_real cutoff2 = (mc_real)(f.cutoff * f.cutoff), rate = (mc_real)f.rate;
        mc_triple_matrices p = {{{0}}};
        for (; n < pair.near.count && t->ion_species[pair.near.ions[n]] == species; n++)
            if (pair.r2 < cutoff2)
                mc_add_by_matrices(t, &pair, pair.near.ions[n], &by, cutoff2, rate, p);
        if (!(pair.r2 < cutoff2)) continue;
        const mc_triple_basis c = mc_triple_basis_at(1 / cutoff2, rate, pair.r2);
        const int table = pair.own_spin == pair.other_spin ? 0 : MC_TRIPLE_TABLE;
        MC_UNROLLED_FOR (k, MC_TRIPLE_ION_FUNCTIONS) {
            mc_real *row =
                sums.first + (f.first_coefficient + table + k * MC_TRIPLE_ROW) * sums.stride;
            mc_real old[MC_TRIPLE_ROW]; /* all are read before any is written, to wait only once */
            MC_UNROLLED_FOR (at, MC_TRIPLE_ROW) old[at] = row[at * sums.stride];
            MC_UNROLLED_FOR (at, MC_TRIPLE_ROW)
                row[at * sums.stride] = old[at] + p[at % 2][k][at / 2 / MC_TRIPLE_PAIR_FUNCTIONS] *
                                                      c.value[at / 2 % MC_TRIPLE_PAIR_FUNCTIONS];
        }
    }
}

MC_INLINE void mc_add_ion_link(const mc_link_tables *t, int order, mc_four q, int ion,
                               mc_link *link)
{
    const mc_backflow_spline *mu = &t->form.species[t->ion_species[ion]].mu;
    mc_real d[3];
    const mc_real r2 = mc_link_separation(t, t->ion_search, q, t->sites[ion], d);
    if (mu->intervals > 0) mc_add_spline_link(t, order, mu, d, r2, link);
}

/* `by` has no derivatives by a partner. */
MC_SHARED void mc_differentiate_ion_link(const mc_link_tables *t, mc_four q, int ion,
                                         const mc_link *by, mc_link_sums sums)
{
    mc_real d[3];
    const mc_real r2 = mc_link_separation(t, t->ion_search, q, t->sites[ion], d);
    mc_differentiate_spline_link(&t->form.species[t->ion_species[ion]].mu, d, r2, by, sums);
}

MC_INLINE bool mc_ion_is_near(const mc_link_tables *t, mc_four q, int ion)
{
    const double range = t->form.species[t->ion_species[ion]].range;
    mc_real d[3];
    return mc_link_separation(t, t->ion_search, q, t->sites[ion], d) < (mc_real)(range * range);
}

/* s, with its gradient and Laplacian. */
typedef struct MC_REAL_NAME(mc_damping) {
    mc_real value, gradient[3], laplacian;
} mc_damping;

MC_INLINE mc_damping mc_damping_at(const mc_link_tables *t, mc_four q, mc_near_ions near)
{
    mc_damping s = {1, {0, 0, 0}, 0};
    MC_ROLLED_FOR (n, near.count) {
        const int ion = near.ions[n];
        const mc_real radius = (mc_real)t->form.species[t->ion_species[ion]].damping;
        if (radius == 0) continue;
        mc_real d[3];
        const mc_real u = sqrt(mc_link_separation(t, t->ion_search, q, t->sites[ion], d)) / radius;
        if (!(u < 1)) continue;
        const mc_real g = u * u * (6 + u * (3 * u - 8)), common = 12 * (1 - u) / (radius * radius);
        const mc_real rate = common * (1 - u);
        s.laplacian =
            g * s.laplacian + 2 * rate * mc_dot(s.gradient, d) + s.value * common * (3 - 5 * u);
        MC_UNROLLED_FOR (c, 3) s.gradient[c] = g * s.gradient[c] + s.value * rate * d[c];
        s.value *= g;
    }
    return s;
}
