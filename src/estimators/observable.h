/* Observables that a back end accumulates: for each walker, its weight times the quantities below.
 * Normalisation is left to the host. Complex quantities are stored as real part, imaginary part. */
#pragma once
#include "base/random.h"
#include "estimators/forces/settings.h"
#include "orbitals/orbitals.h"
#include "system/system.h"

/* A sum that does not depend on the order of its terms: whole + fraction / 2^32. */
typedef struct {
    int64_t whole, fraction;
} mc_bin;

/* The nearest multiple of 2^-32, with |fraction| <= 2^31. Add both fields as integers. */
MC_INLINE mc_bin mc_bin_of(double x)
{
    const double whole = rint(x);
    const mc_bin bin = {(int64_t)whole, (int64_t)rint((x - whole) * 0x1p32)};
    return bin;
}

MC_INLINE double mc_bin_value(mc_bin bin)
{
    return (double)bin.whole + 0x1p-32 * (double)bin.fraction;
}

/* The region corner + s . edges, for s in [0, 1)^3. */
typedef struct {
    double corner[3], edges[3][3], inverse[3][3];
} mc_box;

typedef enum {
    MC_DENSITY,          /* [spin][grid 0][grid 1][grid 2]: electrons in each cell of the box */
    MC_PAIR_CORRELATION, /* [uu, ud, dd][bins]: distinct pairs by minimum-image distance below range
                          */
    MC_STRUCTURE_FACTOR, /* [k][Re rho, Im rho, |rho|^2], with rho = sum_i exp(i k . r_i) */
    /* The next two sum over the points r' of mc_observable_point, with R_i = Psi(r_i -> r') / Psi.
     */
    MC_MOMENTUM,       /* [k]: sum_i Re[exp(i k . (r_i - r')) R_i] */
    MC_DENSITY_MATRIX, /* [spin][a][b][2]: sum_i conj(phi_a(r')) R_i phi_b(r_i) */
    MC_MULTIPOLES,     /* [MC_MULTIPOLE_VALUES]: see estimators/multipoles.h */
    MC_FORCES,         /* [kind of sum][ion][axis]: see estimators/forces/sample.h */
    MC_GROUP_KINETIC,  /* [spin]: kinetic energy */
    MC_SITE_DEVIATION  /* [site], or [site][axis]: its particle's squared distance from it */
} mc_observable_kind;

typedef struct {
    mc_observable_kind kind;
    bool wraps;         /* density: fold positions into the box, else drop those outside */
    bool by_axis;       /* deviation: keep the axes apart */
    size_t first, size; /* its bins among the section's */
    mc_box box;         /* of a density's grid, or of the points r' */

    int grid[3];  /* of a density; or of the points r', all 0 if they are independent */
    int bins;     /* pair correlation */
    double range; /* bohr */
    int point_count;
    int k_count;
    double (*k)[3];           /* Cartesian, 1/bohr */
    const mc_orbitals *basis; /* density matrix: all `count` of them, complex if Psi is */

    /* Deviation: the particles of one spin, in order, belong to the sites. */
    int spin, site_count;
    double (*sites)[3];

    double centre[3], charges[MC_SPINS]; /* multipoles */
    mc_force_settings forces;
} mc_observable;

typedef struct {
    int count;
    mc_observable *list;
    size_t bins; /* in all */
} mc_observables;

/* The bins of all the estimators of forces. `observables` may be NULL. */
MC_INLINE size_t mc_force_bins(const mc_observables *observables)
{
    size_t bins = 0;
    for (int k = 0; observables && k < observables->count; k++)
        if (observables->list[k].kind == MC_FORCES) bins += observables->list[k].size;
    return bins;
}

/* The cell of a density's grid that holds r, or -1. */
MC_INLINE long mc_density_cell(const mc_observable *density, const double r[3])
{
    const double *corner = density->box.corner,
                 d[3] = {r[0] - corner[0], r[1] - corner[1], r[2] - corner[2]};
    long cell = 0;
    for (int a = 0; a < 3; a++) {
        double s = mc_times_column(d, density->box.inverse, a);
        if (density->wraps) s -= floor(s);
        if (!(s >= 0 && s <= 1)) return -1;
        const int index = (int)(s * density->grid[a]);
        cell = cell * density->grid[a] + (index < density->grid[a] ? index : index - 1);
    }
    return cell;
}

/* What goes into `count` consecutive bins of an observable. */
typedef struct {
    size_t first;
    int count;
    double values[3];
} mc_contribution;

/* The bin of g(r) for a pair at the distance r, or -1. */
MC_INLINE int mc_pair_bin(const mc_observable *pairs, double r, int spin, int other_spin)
{
    const double x = r * (pairs->bins / pairs->range);
    return x < pairs->bins ? (spin + other_spin) * pairs->bins + (int)x : -1;
}

/* Of S(k) at wave vector number k, from rho = re + i im. */
MC_INLINE mc_contribution mc_structure_factor_terms(size_t k, double re, double im)
{
    const mc_contribution terms = {3 * k, 3, {re, im, re * re + im * im}};
    return terms;
}

/* Of n(k) at one point r', from sum_i exp(i k . r_i) R_i = re + i im and the phase k . r'. */
MC_INLINE double mc_momentum_term(double re, double im, double cosine, double sine)
{
    return re * cosine + im * sine;
}

enum { MC_MAX_OBSERVABLES = 16, MC_MAX_OBSERVABLE_POINTS = 1 << 16 };

/* Point number `point` of the section's observable number `index`. Each is uniform in the box, or
 * in its own cell of the grid. */
MC_DRAWING void mc_observable_point(const mc_observable *observable, int index, mc_stream stream,
                                    int point, double r[3])
{
    const mc_random_bits bits =
        mc_draw(stream, MC_DRAW_POINT, index * MC_MAX_OBSERVABLE_POINTS + point);
    double s[3];
    for (int a = 0; a < 3; a++) {
        const int cells = observable->grid[a] > 0 ? observable->grid[a] : 1;
        s[a] = (point % cells + mc_uniform_of_word(bits.word[a])) / cells;
        point /= cells;
    }
    for (int k = 0; k < 3; k++)
        r[k] = observable->box.corner[k] + mc_times_column(s, observable->box.edges, k);
}
