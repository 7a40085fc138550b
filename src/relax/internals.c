#include "relax/internals.h"

#include "base/constants.h"
#include "base/scalar.h"
#include "formats/geometry.h"

#include <math.h>
#include <string.h>

static const double STRAIGHT = 165 * MC_PI / 180, SINGULAR = 174 * MC_PI / 180;
static const double MORSE_STEEPNESS = 2; /* a r, which is 1.4 to 2.8 in most molecules */
static const double DIFFERENCE_STEP = 1e-5;
/* Two groups touch wherever they are as near as this, over their least distance. */
static const double CONTACT_MARGIN = 1.1;

typedef double point[3];

static void direction(const double *from, const double *to, double unit[3])
{
    for (int a = 0; a < 3; a++) unit[a] = to[a] - from[a];
    const double length = sqrt(mc_dot(unit, unit));
    for (int a = 0; a < 3; a++) unit[a] /= length;
}

static void cross(const double u[3], const double v[3], double w[3])
{
    for (int a = 0; a < 3; a++)
        w[a] = u[(a + 1) % 3] * v[(a + 2) % 3] - u[(a + 2) % 3] * v[(a + 1) % 3];
}

static double angle_at(const double *first, const double *middle, const double *last)
{
    double u[3], v[3], w[3];
    direction(middle, first, u);
    direction(middle, last, v);
    cross(u, v, w);
    return atan2(sqrt(mc_dot(w, w)), mc_dot(u, v));
}

static double value_at(const mc_internal *internal, point r[4])
{
    double u[3], v[3], w[3], near[3], far[3];
    if (internal->kind == MC_CARTESIAN) return mc_dot(internal->axis, r[0]);
    if (internal->kind == MC_BOND)
        return hypot(hypot(r[1][0] - r[0][0], r[1][1] - r[0][1]), r[1][2] - r[0][2]);
    if (internal->kind == MC_ANGLE) return angle_at(r[0], r[1], r[2]);
    direction(r[0], r[1], u);
    direction(r[1], r[2], v);
    if (internal->kind == MC_LINEAR_BEND)
        return mc_dot(internal->axis, v) - mc_dot(internal->axis, u);
    direction(r[2], r[3], w);
    cross(u, v, near);
    cross(v, w, far);
    return atan2(mc_dot(u, far), mc_dot(near, far));
}

static double change_at(const mc_internal *internal, point r[4])
{
    const double change = value_at(internal, r) - internal->reference;
    if (internal->atom_count == 4) return remainder(change, 2 * MC_PI);
    if (internal->kind != MC_BOND) return change;
    const double steepness = MORSE_STEEPNESS / internal->reference;
    return -expm1(-steepness * change) / steepness;
}

static void gather(const mc_internal *internal, const double *positions, point r[4])
{
    memset(r, 0, 4 * sizeof *r);
    for (int k = 0; k < internal->atom_count; k++)
        memcpy(r[k], positions + 3 * (size_t)internal->atoms[k], sizeof r[k]);
}

double mc_internal_value(const mc_internal *internal, const double *positions)
{
    point r[4];
    gather(internal, positions, r);
    return value_at(internal, r);
}

double mc_internal_change(const mc_internal *internal, const double *positions)
{
    point r[4];
    gather(internal, positions, r);
    return change_at(internal, r);
}

/* By its own atoms' coordinates. */
static void find_slopes(const mc_internal *internal, const double *positions, double slopes[12])
{
    point r[4];
    gather(internal, positions, r);
    for (int k = 0; k < 3 * internal->atom_count; k++) {
        double *x = &r[k / 3][k % 3];
        const double own = *x;
        *x = own + DIFFERENCE_STEP;
        const double above = change_at(internal, r);
        *x = own - DIFFERENCE_STEP;
        slopes[k] = (above - change_at(internal, r)) / (2 * DIFFERENCE_STEP);
        *x = own;
    }
}

static size_t place_of(const mc_internal *internal, int k)
{
    return 3 * (size_t)internal->atoms[k / 3] + k % 3;
}

void mc_internal_add_slopes(const mc_internal *internal, const double *positions, double factor,
                            double *slopes)
{
    double own[12];
    find_slopes(internal, positions, own);
    for (int k = 0; k < 3 * internal->atom_count; k++)
        slopes[place_of(internal, k)] += factor * own[k];
}

double mc_internal_error(const mc_internal *internal, const double *positions,
                         const double *covariance, int size)
{
    double own[12], variance = 0;
    find_slopes(internal, positions, own);
    for (int j = 0; j < 3 * internal->atom_count; j++)
        for (int k = 0; k < 3 * internal->atom_count; k++)
            variance +=
                own[j] * own[k] * covariance[place_of(internal, j) * size + place_of(internal, k)];
    return sqrt(fmax(variance, 0));
}

static bool is_bent(const mc_internal *internal, const double *positions, double limit)
{
    point r[4];
    gather(internal, positions, r);
    for (int k = 0; k + 2 < internal->atom_count; k++)
        if (!(fabs(angle_at(r[k], r[k + 1], r[k + 2]) - MC_PI / 2) < limit - MC_PI / 2))
            return false;
    return true;
}

bool mc_internal_is_smooth(const mc_internal *internal, const double *positions)
{
    return internal->kind == MC_LINEAR_BEND || is_bent(internal, positions, SINGULAR);
}

typedef enum { APART, BONDED, TOUCHING } link;

/* It goes through the molecule twice: to count, and to fill the list. */
typedef struct {
    mc_atom_list atoms;
    const double *positions;
    char *links; /* [atoms][atoms] */
    mc_internals *out;
} finder;

static link link_of(const finder *f, int a, int b)
{
    return (link)f->links[(size_t)a * f->atoms.count + b];
}

static void join(const finder *f, int a, int b, link kind)
{
    f->links[(size_t)a * f->atoms.count + b] = f->links[(size_t)b * f->atoms.count + a] =
        (char)kind;
}

static double distance(const finder *f, int a, int b)
{
    return mc_atom_distance(&f->atoms.atoms[a], &f->atoms.atoms[b]);
}

/* Joins the first atom's group to the nearest other; false if there is none. */
static bool join_nearest_group(const finder *f, int *group)
{
    const int count = f->atoms.count;
    double least = INFINITY;
    int nearest = 0;
    for (int a = 0; a < count; a++)
        for (int b = 0; b < count && group[a] == 0; b++) {
            if (group[b] == 0 || distance(f, a, b) >= least) continue;
            least = distance(f, a, b);
            nearest = group[b];
        }
    for (int a = 0; a < count; a++)
        for (int b = 0; b < count && group[a] == 0 && nearest > 0; b++)
            if (group[b] == nearest && distance(f, a, b) <= CONTACT_MARGIN * least)
                join(f, a, b, TOUCHING);
    for (int a = 0; a < count; a++)
        if (group[a] == nearest) group[a] = 0;
    return nearest > 0;
}

static void find_links(const finder *f, int *group)
{
    for (int a = 0; a < f->atoms.count; a++)
        for (int b = 0; b < a; b++)
            if (mc_atoms_are_bonded(&f->atoms.atoms[a], &f->atoms.atoms[b])) join(f, a, b, BONDED);
    mc_find_molecules(&f->atoms, NULL, group);
    while (join_nearest_group(f, group)) {
    }
}

/* Badger's rule, k = A / (r - B)^3, where B follows from the atoms' periods. */
static double bond_stiffness(const finder *f, const mc_internal *bond)
{
    static const double OFFSETS[3][3] = {
        {-0.244, 0.352, 0.660}, {0.352, 1.085, 1.522}, {0.660, 1.522, 2.068}};
    const int first = f->atoms.atoms[bond->atoms[0]].atomic_number;
    const int second = f->atoms.atoms[bond->atoms[1]].atomic_number;
    const double offset = OFFSETS[(first > 2) + (first > 10)][(second > 2) + (second > 10)];
    return 1.734 / pow(fmax(bond->reference - offset, 0.9), 3);
}

static double bend_stiffness(const finder *f, const mc_internal *bend)
{
    const mc_atom *atoms = f->atoms.atoms;
    return atoms[bend->atoms[0]].atomic_number == 1 || atoms[bend->atoms[2]].atomic_number == 1
               ? 0.16
               : 0.25;
}

/* A bond that is shorter than a single one resists twisting. */
static double torsion_stiffness(const finder *f, const mc_internal *torsion)
{
    const int b = torsion->atoms[1], c = torsion->atoms[2];
    const double single = mc_covalent_radius(f->atoms.atoms[b].atomic_number) +
                          mc_covalent_radius(f->atoms.atoms[c].atomic_number);
    return 0.0023 + 0.07 * fmax(single - distance(f, b, c), 0);
}

/* Where a constant may be near 0 or below it, as on the way to a saddle, the doubt is 1. */
static void set_model(const finder *f, mc_internal *c)
{
    static const struct {
        double doubt, reach, weakening;
    } KINDS[] = {[MC_BOND] = {0.3, 0.04, 0.4},   [MC_ANGLE] = {0.4, 0.06, 0.1},
                 [MC_DIHEDRAL] = {1, 0.15, 0.4}, [MC_LINEAR_BEND] = {1, 0.08, 0.1},
                 [MC_IMPROPER] = {1, 0.1, 0.1},  [MC_CARTESIAN] = {1, 0.15, 1}};
    switch (c->kind) {
    case MC_BOND: c->stiffness = bond_stiffness(f, c); break;
    case MC_ANGLE: c->stiffness = bend_stiffness(f, c); break;
    case MC_DIHEDRAL: c->stiffness = torsion_stiffness(f, c); break;
    case MC_LINEAR_BEND: c->stiffness = 0.6 * bend_stiffness(f, c); break;
    case MC_IMPROPER: c->stiffness = 0.03; break;
    case MC_CARTESIAN: c->stiffness = 5e-4; break;
    }
    c->stiffness *= c->is_weak ? KINDS[c->kind].weakening : 1;
    c->doubt = c->is_weak ? 1 : KINDS[c->kind].doubt;
    c->reach = KINDS[c->kind].reach * (c->is_weak ? 2 : 1);
}

static void add(const finder *f, mc_internal internal)
{
    if (internal.atom_count == 4 && !is_bent(&internal, f->positions, STRAIGHT)) return;
    for (int k = 0; k + 1 < internal.atom_count; k++)
        internal.is_weak |= link_of(f, internal.atoms[k], internal.atoms[k + 1]) == TOUCHING;
    internal.reference = mc_internal_value(&internal, f->positions);
    set_model(f, &internal);
    if (f->out->list) f->out->list[f->out->count] = internal;
    f->out->count++;
}

static void add_bends(const finder *f, int a, int b, int c)
{
    mc_internal bend = {MC_ANGLE, 3, {a, b, c}, .is_weak = false};
    if (is_bent(&bend, f->positions, STRAIGHT)) {
        add(f, bend);
        return;
    }
    double along[3], across[3] = {0}, normal[3];
    direction(f->atoms.atoms[a].position, f->atoms.atoms[c].position, along);
    across[fabs(along[0]) < 0.5 ? 0 : 1] = 1;
    cross(along, across, normal);
    bend.kind = MC_LINEAR_BEND;
    direction((point){0}, normal, bend.axis);
    add(f, bend);
    memcpy(normal, bend.axis, sizeof normal);
    cross(along, normal, bend.axis);
    add(f, bend);
}

static void add_around_atom(const finder *f, int b)
{
    int neighbours[3], count = 0;
    for (int a = 0; a < f->atoms.count; a++) {
        if (!link_of(f, a, b)) continue;
        if (count < 3) neighbours[count] = a;
        count++;
        for (int c = a + 1; c < f->atoms.count; c++)
            if (link_of(f, b, c)) add_bends(f, a, b, c);
    }
    if (count == 3)
        add(f, (mc_internal){MC_IMPROPER,
                             4,
                             {neighbours[0], b, neighbours[1], neighbours[2]},
                             .is_weak = link_of(f, b, neighbours[2]) == TOUCHING});
    for (int axis = 0; axis < 3; axis++)
        add(f, (mc_internal){MC_CARTESIAN, 1, {b}, .axis = {axis == 0, axis == 1, axis == 2}});
}

static void add_around_link(const finder *f, int b, int c)
{
    add(f, (mc_internal){MC_BOND, 2, {b, c}, .is_weak = false});
    for (int a = 0; a < f->atoms.count; a++)
        for (int d = 0; d < f->atoms.count && link_of(f, a, b) && a != c; d++)
            if (link_of(f, c, d) && d != a && d != b)
                add(f, (mc_internal){MC_DIHEDRAL, 4, {a, b, c, d}, .is_weak = false});
}

static void add_all(const finder *f)
{
    f->out->count = 0;
    for (int b = 0; b < f->atoms.count; b++) {
        add_around_atom(f, b);
        for (int c = b + 1; c < f->atoms.count; c++)
            if (link_of(f, b, c)) add_around_link(f, b, c);
    }
}

mc_status mc_internals_find(const mc_atom_list *atoms, const double *positions, mc_arena *arena,
                            mc_internals *internals, mc_error *err)
{
    const int count = atoms->count;
    finder f = {.atoms.count = count, .positions = positions, .out = internals};
    int *group;
    MC_TRY(MC_ALLOCATE(arena, f.atoms.atoms, count, err));
    MC_TRY(MC_ALLOCATE(arena, f.links, (size_t)count * count, err));
    MC_TRY(MC_ALLOCATE(arena, group, count, err));
    for (int a = 0; a < count; a++) {
        f.atoms.atoms[a] = atoms->atoms[a];
        memcpy(f.atoms.atoms[a].position, positions + 3 * (size_t)a, sizeof(point));
    }
    find_links(&f, group);
    *internals = (mc_internals){0};
    add_all(&f);
    MC_TRY(MC_ALLOCATE(arena, internals->list, internals->count, err));
    add_all(&f);
    return MC_OK;
}
