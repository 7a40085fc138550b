/* The orbitals of any family with their derivatives up to the third (base/jet.h), for host and
 * device. One thread evaluates a few reals of a row at one point. `order` and `width` are
 * constants, and out[w] is the jet of the w-th real. */
#pragma once
#include "base/radial.h"
#include "orbitals/lcao/shell_jets.h"
#include "orbitals/orbitals.h"

enum { MC_JET_GROUP = 4, MC_WIDEST_JET_GROUP = 16 };

typedef struct __attribute__((aligned(16))) MC_REAL_NAME(mc_four) {
    mc_real at[4];
} mc_four;

typedef struct MC_REAL_NAME(mc_jet_tables) {
    mc_orbitals set;             /* its arrays lie where the caller can read them */
    int parts, reals;            /* in an orbital's value, and in a row */
    int pitch;                   /* of the next, a multiple of MC_WIDEST_JET_GROUP */
    const mc_real *coefficients; /* of LCAO orbitals: [function][pitch], padded with zeros */
} mc_jet_tables;

/* Tables for the first `count` orbitals, that lack only the coefficients. */
MC_INLINE mc_jet_tables mc_jet_tables_of(const mc_orbitals *set, int count, int parts)
{
    const int groups = (count * parts + MC_WIDEST_JET_GROUP - 1) / MC_WIDEST_JET_GROUP;
    const mc_jet_tables t = {*set, parts, count * parts, groups * MC_WIDEST_JET_GROUP, NULL};
    return t;
}

MC_INLINE size_t mc_jet_coefficient_count(const mc_jet_tables *t)
{
    return t->set.family == MC_LCAO ? (size_t)t->set.lcao.function_count * (size_t)t->pitch : 0;
}

MC_INLINE mc_real mc_jet_coefficient(const mc_jet_tables *t, size_t at)
{
    const size_t function = at / (size_t)t->pitch, entry = at % (size_t)t->pitch;
    const size_t own = (size_t)mc_lcao_parts(&t->set.lcao), part = entry % (size_t)t->parts;
    if (entry >= (size_t)t->reals || part >= own) return 0;
    const size_t orbital = function * (size_t)t->set.count + entry / (size_t)t->parts;
    return (mc_real)t->set.lcao.coefficients[orbital * own + part];
}

/* Groups of MC_JET_GROUP reals start below this. Those of a spline count its table's columns. */
MC_INLINE int mc_jet_columns(const mc_jet_tables *t)
{
    return t->set.family == MC_SPLINE ? mc_spline_columns(&t->set.spline, t->reals) : t->reals;
}

/* The entry of a row that a column gives, or -1. */
MC_INLINE int mc_jet_entry(const mc_jet_tables *t, int column)
{
    if (t->set.family == MC_SPLINE) return mc_spline_entry(&t->set.spline, column, t->reals);
    return column < t->reals ? column : -1;
}

MC_INLINE void mc_clear_jets(int order, int width, mc_real (*out)[MC_JET_MOST])
{
    MC_UNROLLED_FOR (w, width)
        MC_UNROLLED_FOR (k, mc_jet_size(order)) out[w][k] = 0;
}

MC_INLINE void mc_plane_wave_jets(const mc_jet_tables *t, int order, const double r[3], int first,
                                  mc_real (*out)[MC_JET_MOST])
{
    MC_UNROLLED_FOR (w, MC_JET_GROUP) {
        const int entry = first + w < t->reals ? first + w : 0;
        const double *k = t->set.plane_waves.k[entry / t->parts];
        const mc_real angle = (mc_real)(2 * MC_PI) * mc_plane_wave_turns(t->parts, k, r, entry);
        const mc_real cycle[4] = {cos(angle), -sin(angle), -cos(angle), sin(angle)};
        MC_EACH_DERIVATIVE (order, p, q, s)
            out[w][mc_jet_place(p, q, s)] = cycle[(p + q + s) % 4] * mc_power((mc_real)k[0], p) *
                                            mc_power((mc_real)k[1], q) * mc_power((mc_real)k[2], s);
    }
}

/* One image of a centre, as a point sees it. */
typedef struct MC_REAL_NAME(mc_image_view) {
    mc_real d[3], r2;
    mc_real phase[2];
    unsigned replaced; /* a bit for each real whose s part gives way to a cusp function */
} mc_image_view;

MC_INLINE void mc_add_shell_jets(const mc_jet_tables *t, int order, int width,
                                 const mc_shell *shell, const mc_image_view *at, int first,
                                 mc_real (*out)[MC_JET_MOST])
{
    const bool turned = t->set.lcao.is_complex;
    const unsigned replaced = shell->l == 0 ? at->replaced : 0;
    mc_real radial[4], of_radial[MC_JET_MOST], jet[MC_JET_MOST], c[MC_WIDEST_JET_GROUP];
    mc_shell_radial_factors(shell, t->set.lcao.primitives, at->r2, radial);
    MC_UNROLLED_FOR (k, 4) radial[k] *= turned ? 1 : at->phase[0];
    mc_radial_jet(order, radial, at->d, of_radial);
    const mc_real *row = t->coefficients + ((ptrdiff_t)shell->first_function * t->pitch + first);
    MC_ROLLED
    for (int a = shell->l, b = 0; a >= 0; row += t->pitch) {
        mc_monomial_jet(order, of_radial, at->d, a, b, shell->l - a - b, jet);
        MC_UNROLLED_FOR (group, width / 4) {
            const mc_four four = ((const mc_four *)row)[group];
            MC_UNROLLED_FOR (w, 4) c[4 * group + w] = four.at[w];
        }
        if (replaced)
            MC_UNROLLED_FOR (w, width) c[w] = replaced >> w & 1 ? 0 : c[w];
        if (turned)
            MC_UNROLLED_FOR (j, width / 2) {
                const mc_real re = c[2 * j], im = c[2 * j + 1];
                c[2 * j] = re * at->phase[0] - im * at->phase[1];
                c[2 * j + 1] = re * at->phase[1] + im * at->phase[0];
            }
        MC_UNROLLED_FOR (w, width)
            MC_UNROLLED_FOR (k, mc_jet_size(order)) out[w][k] += c[w] * jet[k];
        if (b-- == 0) b = shell->l - --a;
    }
}

/* Marks the orbitals whose cusp functions reach the point, and with `adds` adds those. */
MC_INLINE void mc_add_cusp_jets(const mc_jet_tables *t, int order, int width, int centre,
                                double distance, int first, bool adds, mc_image_view *at,
                                mc_real (*out)[MC_JET_MOST])
{
    const mc_cusp *cusps = t->set.lcao.cusps + ((ptrdiff_t)centre * t->set.count + first);
    MC_ROLLED
    for (int j = 0; j < width && first + j < t->reals; j++) {
        if (!(distance < cusps[j].radius)) continue;
        at->replaced |= 1U << j;
        mc_real radial[4], jet[MC_JET_MOST];
        if (t->set.lcao.cusp_pieces)
            mc_cusp_piece_factors(&cusps[j], t->set.lcao.cusp_pieces, t->set.count, centre,
                                  first + j, distance, radial);
        else
            mc_cusp_radial_factors(&cusps[j], distance, radial);
        mc_radial_jet(order, radial, at->d, jet);
        MC_UNROLLED_FOR (w, width)
            MC_UNROLLED_FOR (k, mc_jet_size(order))
                out[w][k] += adds && w == j ? at->phase[0] * jet[k] : 0;
    }
}

/* `slices` threads may share the shells; their results then add up. */
MC_INLINE void mc_lcao_jets(const mc_jet_tables *t, int order, int width, const double r[3],
                            int first, int slice, int slices, mc_real (*out)[MC_JET_MOST])
{
    const mc_lcao *lcao = &t->set.lcao;
    const bool periodic = mc_lcao_is_periodic(lcao);
    mc_clear_jets(order, width, out);
    MC_ROLLED_FOR (c, lcao->centre_count) {
        const mc_centre *centre = &lcao->centres[c];
        const double *site = centre->position;
        mc_nearest_image nearest = {{r[0] - site[0], r[1] - site[1], r[2] - site[2]}, 0, 0};
        if (periodic) nearest = mc_find_nearest_image(&lcao->lattice, r, site);
        MC_ROLLED
        for (int n = 0; n == 0 || (periodic && lcao->lattice.images[n].length <
                                                   centre->cutoff + nearest.distance);
             n++) {
            mc_image_view at = {{0, 0, 0}, 0, {1, 0}, 0};
            MC_UNROLLED_FOR (k, 3)
                at.d[k] =
                    (mc_real)(nearest.d[k] - (periodic ? lcao->lattice.images[n].shift[k] : 0));
            at.r2 = mc_dot(at.d, at.d);
            if (at.r2 >= (mc_real)(centre->cutoff * centre->cutoff)) continue;
            if (periodic) {
                const double turns = mc_reduce_turns(nearest.turns + lcao->lattice.images[n].turns);
                const mc_real angle = (mc_real)(2 * MC_PI * turns);
                at.phase[0] = lcao->is_complex ? cos(angle) : (mc_real)mc_image_sign(turns);
                at.phase[1] = lcao->is_complex ? sin(angle) : 0;
            }
            if (lcao->cusps && n == 0 && at.r2 < (mc_real)(lcao->cusp_radius * lcao->cusp_radius))
                mc_add_cusp_jets(t, order, width, c, sqrt(at.r2), first, slice == 0, &at, out);
            MC_ROLLED
            for (int s = slice; s < centre->shell_count; s += slices) {
                const mc_shell *shell = &lcao->shells[centre->first_shell + s];
                const double cutoff =
                    sizeof at.r2 < sizeof cutoff ? shell->float_cutoff : shell->cutoff;
                if (!(at.r2 >= (mc_real)(cutoff * cutoff)))
                    mc_add_shell_jets(t, order, width, shell, &at, first, out);
            }
        }
    }
}

/* weights[k][knot]: the k-th derivative of a B-spline by the fraction t of its interval. */
MC_INLINE void mc_spline_jet_weights(mc_real t, mc_real weights[4][4])
{
    const mc_real u = 1 - t, sixth = (mc_real)1 / 6, half = (mc_real)0.5;
    const mc_real all[4][4] = {
        {sixth * u * u * u, 4 * sixth + t * t * (half * t - 1), 4 * sixth + u * u * (half * u - 1),
         sixth * t * t * t},
        {-half * u * u, t * (3 * half * t - 2), u * (2 - 3 * half * u), half * t * t},
        {u, 3 * t - 2, 3 * u - 2, t},
        {-1, 3, -3, 1}};
    MC_UNROLLED_FOR (k, 4)
        MC_UNROLLED_FOR (knot, 4) weights[k][knot] = all[k][knot];
}

MC_INLINE mc_real mc_pick(const mc_real four[4], int k)
{
    return k == 0 ? four[0] : k == 1 ? four[1] : k == 2 ? four[2] : four[3];
}

MC_INLINE mc_four mc_spline_load(const mc_spline *spline, size_t at)
{
    typedef struct __attribute__((aligned(16))) {
        float at[4];
    } floats;
    typedef struct __attribute__((aligned(16))) {
        double at[4];
    } doubles;
    mc_four out;
    if (spline->single) {
        const floats given = ((const floats *)spline->table)[at / 4];
        MC_UNROLLED_FOR (w, 4) out.at[w] = given.at[w];
    } else {
        const doubles given = ((const doubles *)spline->table)[at / 4];
        MC_UNROLLED_FOR (w, 4) out.at[w] = (mc_real)given.at[w];
    }
    return out;
}

/* Derivatives by the mesh's coordinates. */
MC_INLINE void mc_interpolate_jets(const mc_spline *spline, int order, const mc_spline_point *point,
                                   int first, mc_real (*out)[MC_JET_MOST])
{
    mc_real weights[3][4][4];
    MC_UNROLLED_FOR (a, 3) mc_spline_jet_weights((mc_real)point->t[a], weights[a]);
    mc_clear_jets(order, MC_JET_GROUP, out);
    MC_ROLLED_FOR (line, 16) {
        const int x = line / 4, y = line % 4;
        const size_t row =
            point->row + (size_t)((x * (spline->mesh[1] + 3) + y) * (spline->mesh[2] + 3));
        mc_four c[4];
        MC_UNROLLED_FOR (z, 4)
            c[z] =
                mc_spline_load(spline, (row + (size_t)z) * (size_t)spline->stride + (size_t)first);
        mc_real along[4][MC_JET_GROUP];
        MC_UNROLLED_FOR (r, order + 1)
            MC_UNROLLED_FOR (w, MC_JET_GROUP) {
                const mc_real *z = weights[2][r];
                along[r][w] =
                    z[0] * c[0].at[w] + z[1] * c[1].at[w] + z[2] * c[2].at[w] + z[3] * c[3].at[w];
            }
        MC_EACH_DERIVATIVE (order, p, q, r) {
            const mc_real across =
                (mc_real)point->sign * mc_pick(weights[0][p], x) * mc_pick(weights[1][q], y);
            MC_UNROLLED_FOR (w, MC_JET_GROUP) out[w][mc_jet_place(p, q, r)] += across * along[r][w];
        }
    }
}

MC_INLINE void mc_turn_jets(int order, double turns, mc_real *re, mc_real *im)
{
#ifdef __CUDA_ARCH__
    mc_real sine, cosine;
    sincospi((mc_real)(2 * turns), &sine, &cosine);
#else
    const mc_real angle = (mc_real)(2 * MC_PI * turns), cosine = cos(angle), sine = sin(angle);
#endif
    MC_UNROLLED_FOR (k, mc_jet_size(order)) {
        const mc_real old = re[k];
        re[k] = cosine * old - sine * im[k];
        im[k] = sine * old + cosine * im[k];
    }
}

/* From u to exp(2 pi i k . s) u. Each d / dt becomes d / dt + i rate, by Pascal's triangle. */
MC_INLINE void mc_apply_bloch_phase(const mc_spline *spline, int order, const double k[3],
                                    const double s[3], mc_real *re, mc_real *im)
{
    MC_UNROLLED_FOR (axis, 3) {
        const mc_real rate = (mc_real)(2 * MC_PI * k[axis]) / (mc_real)spline->mesh[axis];
        MC_UNROLLED_FOR (pass, order)
            MC_EACH_DERIVATIVE (order, p, q, r) {
                if ((axis == 0 ? p : axis == 1 ? q : r) <= pass) continue;
                const int from = mc_jet_place(p - (axis == 0), q - (axis == 1), r - (axis == 2));
                re[mc_jet_place(p, q, r)] -= rate * im[from];
                im[mc_jet_place(p, q, r)] += rate * re[from];
            }
    }
    mc_turn_jets(order, mc_bloch_turns(k, s), re, im);
}

/* Changes coordinates, where d / dr_k = sum_a m[k][a] d / dt_a. */
MC_INLINE void mc_transform_jet(int order, mc_real m[3][3], mc_real *jet)
{
    mc_real old[MC_JET_MOST];
    MC_UNROLLED_FOR (k, mc_jet_size(order)) old[k] = jet[k];
    MC_UNROLLED_FOR (i, 3) {
        if (order == 0) continue;
        mc_real once[MC_JET_MOST / 2]; /* the jet by t of df / dr_i */
        MC_EACH_DERIVATIVE (order - 1, p, q, r)
            once[mc_jet_place(p, q, r)] = m[i][0] * old[mc_jet_place(p + 1, q, r)] +
                                          m[i][1] * old[mc_jet_place(p, q + 1, r)] +
                                          m[i][2] * old[mc_jet_place(p, q, r + 1)];
        jet[1 + i] = once[0];
        MC_UNROLLED_FOR (j, 3) {
            if (order < 2 || j < i) continue;
            jet[mc_jet_second(i, j)] = mc_dot(m[j], once + 1);
            if (order < 3) continue;
            mc_real twice[3];
            MC_UNROLLED_FOR (a, 3)
                twice[a] = m[j][0] * once[mc_jet_second(a, 0)] +
                           m[j][1] * once[mc_jet_second(a, 1)] +
                           m[j][2] * once[mc_jet_second(a, 2)];
            MC_UNROLLED_FOR (k, 3)
                if (k >= j) jet[mc_jet_third(i, j, k)] = mc_dot(m[k], twice);
        }
    }
}

/* Of function f of a sphere of orbitals/spline/hybrid.h. */
MC_INLINE void mc_hybrid_jet(const mc_hybrid *hybrid, int order, int sphere, int f,
                             const mc_hybrid_offset *at, mc_real *jet)
{
    const ptrdiff_t next = MC_HYBRID_FUNCTIONS;
    const double *harmonic = hybrid->harmonics + (sphere * MC_SPHERE_HARMONICS + f);
    const double *c = hybrid->cubics + ((ptrdiff_t)sphere * MC_SPHERE_CUBICS + at->first_cubic + f);
    const mc_real cubic[4] = {(mc_real)c[0], (mc_real)c[next], (mc_real)c[2 * next],
                              (mc_real)c[3 * next]};
    const mc_real h = at->scale;
    const mc_real slopes[4] = {mc_cubic(cubic, at->t), h * mc_cubic_slope(cubic, at->t),
                               h * h * mc_cubic_curvature(cubic, at->t), 6 * h * h * h * cubic[3]};
    mc_real radial[4], odd[MC_JET_MOST], term[MC_JET_MOST];
    mc_radial_from_slopes(slopes, 1 / at->inverse_r, radial);
    mc_radial_jet(order, radial, at->d, term);
    const double *powers = harmonic + MC_HARMONIC_POWERS * next;
    mc_monomial_jet(order, term, at->d, powers[0] != 0, powers[next] != 0, powers[2 * next] != 0,
                    odd);
    MC_UNROLLED_FOR (k, mc_jet_size(order))
        jet[k] = (mc_real)harmonic[MC_HARMONIC_CONSTANT * next] * odd[k];
    MC_ROLLED_FOR (a, 3) {
        const mc_real weight = (mc_real)harmonic[(MC_HARMONIC_SQUARES + a) * next];
        if (weight == 0) continue;
        mc_monomial_jet(order, odd, at->d, 2 * (a == 0), 2 * (a == 1), 2 * (a == 2), term);
        MC_UNROLLED_FOR (k, mc_jet_size(order)) jet[k] += weight * term[k];
    }
}

MC_INLINE const double *mc_column_kpoint(const mc_spline *spline, int column)
{
    return spline->kpoints[spline->band_kpoint[column / 2 < spline->bands ? column / 2 : 0]];
}

MC_INLINE void mc_add_sphere_jets(const mc_spline *spline, int order, const double s[3], int first,
                                  mc_real (*out)[MC_JET_MOST])
{
    const mc_hybrid *hybrid = &spline->hybrid;
    const mc_hybrid_point point = mc_hybrid_locate(hybrid, s, 0);
    if (point.sphere < 0) return;
    const mc_hybrid_offset at =
        mc_hybrid_offset_of((mc_real)(MC_HYBRID_INTERVALS / hybrid->radius), (mc_real)point.d[0],
                            (mc_real)point.d[1], (mc_real)point.d[2]);
    mc_real phases[MC_JET_GROUP] = {0, 0, 0, 0};
    MC_UNROLLED_FOR (pair, MC_JET_GROUP / 2) {
        mc_real *phase = phases + 2 * (ptrdiff_t)pair;
        phase[0] = (mc_real)mc_hybrid_sign(spline->antiperiodic, point.cell);
        if (spline->bloch)
            mc_turn_jets(0, mc_bloch_turns(mc_column_kpoint(spline, first + 2 * pair), point.cell),
                         phase, phase + 1);
    }
    MC_ROLLED_FOR (f, MC_HYBRID_FUNCTIONS) {
        const double *c =
            hybrid->coefficients +
            (((ptrdiff_t)point.sphere * MC_HYBRID_FUNCTIONS + f) * spline->stride + first);
        mc_real jet[MC_JET_MOST];
        mc_hybrid_jet(hybrid, order, point.sphere, f, &at, jet);
        MC_UNROLLED_FOR (w, MC_JET_GROUP) {
            const mc_real weight = (mc_real)c[w] * phases[w & ~1] +
                                   (mc_real)c[w ^ 1] * (w % 2 ? phases[w] : -phases[w + 1]);
            MC_UNROLLED_FOR (k, mc_jet_size(order)) out[w][k] += weight * jet[k];
        }
    }
}

/* From the jets that mc_interpolate_jets gives to the orbitals'. s is the point's. */
MC_INLINE void mc_complete_spline_jets(const mc_spline *spline, int order, const double s[3],
                                       int first, mc_real (*out)[MC_JET_MOST])
{
    if (spline->bloch)
        MC_UNROLLED_FOR (pair, MC_JET_GROUP / 2)
            mc_apply_bloch_phase(spline, order, mc_column_kpoint(spline, first + 2 * pair), s,
                                 out[2 * (ptrdiff_t)pair], out[2 * pair + 1]);
    mc_real to_mesh[3][3];
    MC_UNROLLED_FOR (k, 3)
        MC_UNROLLED_FOR (a, 3)
            to_mesh[k][a] = (mc_real)(spline->to_reduced[k][a] * spline->mesh[a]);
    MC_UNROLLED_FOR (w, MC_JET_GROUP) mc_transform_jet(order, to_mesh, out[w]);
    if (spline->hybrid.spheres > 0) mc_add_sphere_jets(spline, order, s, first, out);
}

MC_INLINE void mc_spline_jets(const mc_jet_tables *t, int order, const double r[3], int first,
                              mc_real (*out)[MC_JET_MOST])
{
    const mc_spline_point point = mc_spline_locate(&t->set.spline, r);
    mc_interpolate_jets(&t->set.spline, order, &point, first, out);
    mc_complete_spline_jets(&t->set.spline, order, point.s, first, out);
}

/* The MC_JET_GROUP columns from `first` on. */
MC_INLINE void mc_orbital_jets(const mc_jet_tables *t, int order, const double r[3], int first,
                               mc_real (*out)[MC_JET_MOST])
{
    switch (t->set.family) {
    case MC_PLANE_WAVES: mc_plane_wave_jets(t, order, r, first, out); break;
    case MC_SPLINE: mc_spline_jets(t, order, r, first, out); break;
    case MC_LCAO: mc_lcao_jets(t, order, MC_JET_GROUP, r, first, 0, 1, out); break;
    }
}
