#include "wavefunction/rotation_angles.h"

#include "base/lapack.h"
#include "orbitals/rotation_setup.h"

#include <limits.h>
#include <string.h>

enum { MOST_ANGLES = 1 << 24, MOST_TERMS_OF_AN_ANGLE = 8 };

typedef struct {
    int p, q;
    bool imaginary;
} angle;

struct mc_angles {
    int first[MC_SPINS + 1]; /* for each rotation */
    angle *list;
    double *left, *right; /* scratch for a step */
    int *pivots;
};

void mc_find_fillings(const mc_wavefunction *psi, const mc_system *system, int spin, int count,
                      int *fillings)
{
    const int n = system->spin_count[spin];
    for (int j = 0; j < count; j++)
        fillings[j] = !psi->expansion && j < n ? MC_ALWAYS_FILLED : MC_NEVER_FILLED;
    if (!psi->expansion) return;
    const mc_strings *strings = &psi->expansion->spins[spin];
    for (int h = 0; h < n; h++) fillings[strings->reference[h]] = MC_ALWAYS_FILLED;
    for (int e = 0; e < strings->first[strings->count]; e++)
        fillings[strings->reference[strings->holes[e]]] = fillings[strings->particles[e]] =
            MC_SOMETIMES_FILLED;
}

/* kappa[from][to] = sign = -kappa[to][from] */
typedef struct {
    int from, to, sign;
} plane;

/* An angle turns as many planes as a level has parts. */
static plane plane_of(const mc_rotation *rotation, angle a, int part)
{
    const int other = a.imaginary ? 1 - part : part;
    return (plane){rotation->parts * a.q + other, rotation->parts * a.p + part,
                   a.imaginary && part == 0 ? -1 : 1};
}

void mc_add_angle(const mc_rotation *rotation, int p, int q, bool imaginary, double x,
                  double *kappa)
{
    const size_t width = (size_t)rotation->width;
    for (int part = 0; part < rotation->parts; part++) {
        const plane turned = plane_of(rotation, (angle){p, q, imaginary}, part);
        kappa[turned.from * width + turned.to] += turned.sign * x;
        kappa[turned.to * width + turned.from] -= turned.sign * x;
    }
}

/* How the determinants use the columns of one rotation. */
typedef struct {
    const mc_rotation *rotation;
    bool is_complex;
    bool holds_active;         /* no angle joins two levels that are both sometimes filled */
    int (*fillings)[MC_SPINS]; /* [width] */
    int *entries;              /* [width]: a column's place in the set's row, if it has one */
} usage;

static mc_status find_usage(const mc_parameters *parameters, const mc_rotation *rotation,
                            mc_arena *arena, usage *use, mc_error *err)
{
    const mc_wavefunction *psi = parameters->wavefunction;
    int *own = NULL;
    *use = (usage){.rotation = rotation, .is_complex = psi->is_complex};
    MC_TRY(MC_ALLOCATE(arena, use->fillings, rotation->width, err));
    MC_TRY(MC_ALLOCATE(arena, use->entries, rotation->width, err));
    MC_TRY(MC_ALLOCATE(arena, own, rotation->set.count, err));
    for (int spin = 0; spin < MC_SPINS; spin++) {
        /* An excited state could sink into another of the expansion through such an angle. */
        for (int h = 0; psi->expansion && h < parameters->system->spin_count[spin]; h++)
            use->holds_active |= psi->expansion->spins[spin].reference[h] != h;
        if (psi->rotations[spin] != rotation) continue;
        mc_find_fillings(psi, parameters->system, spin, rotation->set.count, own);
        for (int e = 0; e < rotation->reals; e++) {
            use->entries[rotation->columns[e]] = e;
            use->fillings[rotation->columns[e]][spin] = own[psi->is_complex ? e / 2 : e];
        }
    }
    return MC_OK;
}

static bool changes_psi(const usage *use, int p, int q)
{
    const int parts = use->rotation->parts;
    bool differ = false, active[2] = {false, false};
    for (int k = 0; k < parts * MC_SPINS; k++) {
        const int a = use->fillings[parts * p + k / MC_SPINS][k % MC_SPINS],
                  b = use->fillings[parts * q + k / MC_SPINS][k % MC_SPINS];
        differ |= a != b;
        active[0] |= a == MC_SOMETIMES_FILLED;
        active[1] |= b == MC_SOMETIMES_FILLED;
    }
    return active[0] && active[1] ? !use->holds_active : differ;
}

/* With a NULL list it only counts. */
static size_t list_angles(const usage *use, angle *list)
{
    const mc_rotation *rotation = use->rotation;
    const int used_levels = rotation->columns[rotation->reals - 1] / rotation->parts + 1;
    size_t count = 0;
    for (int p = 0; p < used_levels; p++)
        for (int q = p + 1; q < rotation->levels; q++) {
            const int freedom = changes_psi(use, p, q) ? mc_rotation_freedom(rotation, p, q) : 0;
            for (int k = 0; k < freedom; k++, count++)
                if (list) list[count] = (angle){p, q, k == 1};
        }
    return count;
}

static int list_terms(const usage *use, angle a, mc_rotation_term *terms)
{
    int count = 0;
    for (int k = 0; k < 2 * use->rotation->parts; k++) {
        plane turned = plane_of(use->rotation, a, k / 2);
        if (k % 2) turned = (plane){turned.to, turned.from, -turned.sign};
        const int to = use->entries[turned.to];
        const int sign = use->is_complex && to % 2 ? -turned.sign : turned.sign;
        for (int spin = 0; spin < MC_SPINS; spin++)
            if (use->fillings[turned.to][spin] != MC_NEVER_FILLED)
                terms[count++] = (mc_rotation_term){turned.from, (short)to, (signed char)spin,
                                                    (signed char)sign};
    }
    return count;
}

static mc_status list_all(const usage uses[MC_SPINS], mc_arena *arena, mc_selection *selection,
                          mc_error *err)
{
    struct mc_angles *angles = selection->angles;
    const int count = angles->first[MC_SPINS];
    int *starts = NULL;
    mc_rotation_term *terms = NULL;
    MC_TRY(MC_ALLOCATE(arena, angles->list, count, err));
    MC_TRY(MC_ALLOCATE(arena, starts, count + 1, err));
    MC_TRY(MC_ALLOCATE(arena, terms, (size_t)MOST_TERMS_OF_AN_ANGLE * count, err));
    for (int r = 0; r < MC_SPINS; r++) {
        if (!uses[r].rotation) continue;
        list_angles(&uses[r], angles->list + angles->first[r]);
        for (int k = angles->first[r]; k < angles->first[r + 1]; k++)
            starts[k + 1] = starts[k] + list_terms(&uses[r], angles->list[k], terms + starts[k]);
    }
    selection->derivatives.rotation_count = count;
    selection->derivatives.rotation_starts = starts;
    selection->derivatives.rotation_terms = terms;
    return MC_OK;
}

mc_status mc_selection_add_angles(const mc_parameters *parameters, bool needed, mc_origin at,
                                  mc_arena *arena, mc_selection *selection, mc_error *err)
{
    if (!selection->rotates[0] && !selection->rotates[1]) return MC_OK;
    MC_TRY(MC_ALLOCATE(arena, selection->angles, 1, err));
    struct mc_angles *angles = selection->angles;
    usage uses[MC_SPINS] = {{0}};
    size_t width = 0;
    for (int r = 0; r < MC_SPINS; r++) {
        angles->first[r + 1] = angles->first[r];
        if (!selection->rotates[r]) continue;
        const mc_rotation *rotation = parameters->rotations[r];
        MC_TRY(find_usage(parameters, rotation, arena, &uses[r], err));
        const size_t count = list_angles(&uses[r], NULL);
        if (count > MOST_ANGLES || rotation->reals > SHRT_MAX)
            return mc_fail_at(err, at, "these orbitals have %zu angles; the limit is %d", count,
                              MOST_ANGLES);
        angles->first[r + 1] += (int)count;
        if ((size_t)rotation->width > width) width = (size_t)rotation->width;
    }
    if (angles->first[MC_SPINS] == 0 && (needed || selection->count == 0))
        return mc_fail_at(err, at,
                          "the orbitals cannot be varied, as there is no empty one to mix in; "
                          "expected a larger basis, or a file and a set with more orbitals or "
                          "bands than the electrons fill");
    MC_TRY(MC_ALLOCATE(arena, angles->left, width * width, err));
    MC_TRY(MC_ALLOCATE(arena, angles->right, width * width, err));
    MC_TRY(MC_ALLOCATE(arena, angles->pivots, width, err));
    return list_all(uses, arena, selection, err);
}

/* occupations[count], which start at 0, with the expansion's coefficients as they are now. */
static void find_occupations(const mc_parameters *parameters, int spin, double *occupations)
{
    const mc_multideterminant *expansion = parameters->wavefunction->expansion;
    const mc_strings *strings = expansion ? &expansion->spins[spin] : NULL;
    for (int h = 0; h < parameters->system->spin_count[spin]; h++)
        occupations[strings ? strings->reference[h] : h] = 1;
    if (!expansion) return;
    const double *c = expansion->coefficients, whole = cblas_ddot(expansion->count, c, 1, c, 1);
    for (int k = 0; k < expansion->count; k++) {
        const int string = expansion->strings[k][spin];
        for (int e = strings->first[string]; e < strings->first[string + 1]; e++) {
            occupations[strings->reference[strings->holes[e]]] -= c[k] * c[k] / whole;
            occupations[strings->particles[e]] += c[k] * c[k] / whole;
        }
    }
}

/* A complex orbital has two planes, and O_p is the real part, which has half of the variance. */
mc_status mc_selection_angle_norms(const mc_parameters *parameters, const mc_selection *selection,
                                   mc_arena *arena, double *norms, mc_error *err)
{
    const mc_wavefunction *psi = parameters->wavefunction;
    const struct mc_angles *all = selection->angles;
    if (!all) return MC_OK;
    memset(norms, 0, all->first[MC_SPINS] * sizeof *norms);
    for (int k = 0; k < parameters->rotation_count * MC_SPINS; k++) {
        const int r = k / MC_SPINS, spin = k % MC_SPINS;
        const mc_rotation *rotation = parameters->rotations[r];
        if (psi->rotations[spin] != rotation) continue;
        double *occupations, *by_column;
        MC_TRY(MC_ALLOCATE(arena, occupations, rotation->set.count, err));
        MC_TRY(MC_ALLOCATE(arena, by_column, rotation->width, err));
        find_occupations(parameters, spin, occupations);
        for (int e = 0; e < rotation->reals; e++)
            by_column[rotation->columns[e]] =
                psi->is_complex ? occupations[e / 2] / 4 : occupations[e];
        for (int a = all->first[r]; a < all->first[r + 1]; a++)
            for (int part = 0; part < rotation->parts; part++) {
                const plane turned = plane_of(rotation, all->list[a], part);
                norms[a] += fabs(by_column[turned.from] - by_column[turned.to]);
            }
    }
    return MC_OK;
}

/* LAPACK sees transposes: the new U^T is 2 (1 + kappa / 2)^-1 U^T - U^T. */
void mc_selection_turn(const mc_parameters *parameters, const mc_selection *selection,
                       const double *angles, double *values)
{
    const struct mc_angles *all = selection->angles;
    for (int r = 0; all && r < parameters->rotation_count; r++) {
        if (all->first[r] == all->first[r + 1]) continue;
        const mc_rotation *rotation = parameters->rotations[r];
        const int width = rotation->width;
        const size_t size = (size_t)width * width;
        double *u = values + mc_rotation_place(parameters, r);
        for (size_t k = 0; k < size; k++) all->left[k] = k % (width + 1) == 0;
        for (int k = all->first[r]; k < all->first[r + 1]; k++)
            mc_add_angle(rotation, all->list[k].p, all->list[k].q, all->list[k].imaginary,
                         -angles[k] / 2, all->left);
        memcpy(all->right, u, size * sizeof *u);
        int info;
        dgesv_(&width, &width, all->left, &width, all->pivots, all->right, &width, &info);
        for (size_t k = 0; k < size; k++) u[k] = info == 0 ? 2 * all->right[k] - u[k] : NAN;
    }
}
