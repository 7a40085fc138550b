#include "scf/atomic_density.h"

#include "base/constants.h"
#include "scf/matrices.h"

#include <math.h>

enum { OCCUPIED_LS = 4, LEVELS = 8, POINTS = 600, PASSES = 40 };

static const double SLATER_ALPHA = 0.75, MIXING = 0.3, LEAST_OVERLAP = 1e-6;

/* Madelung's rule, and the elements that move electrons to or from their last d shell. */
static void configure(int z, int electrons[LEVELS + 1][OCCUPIED_LS])
{
    int left = z;
    for (int sum = 1; sum <= LEVELS; sum++)
        for (int l = (sum - 1) / 2; l >= 0; l--) {
            electrons[sum - l][l] = left < 4 * l + 2 ? left : 4 * l + 2;
            left -= electrons[sum - l][l];
        }
    static const struct {
        int z, from_n, from_l, to_n, count;
    } MOVES[] = {{24, 4, 0, 3, 1}, {29, 4, 0, 3, 1}, {41, 5, 0, 4, 1}, {42, 5, 0, 4, 1},
                 {44, 5, 0, 4, 1}, {45, 5, 0, 4, 1}, {46, 5, 0, 4, 2}, {47, 5, 0, 4, 1},
                 {57, 4, 3, 5, 1}, {58, 4, 3, 5, 1}, {64, 4, 3, 5, 1}, {78, 6, 0, 5, 1},
                 {79, 6, 0, 5, 1}, {89, 5, 3, 6, 1}, {90, 5, 3, 6, 2}, {91, 5, 3, 6, 1},
                 {92, 5, 3, 6, 1}, {93, 5, 3, 6, 1}, {96, 5, 3, 6, 1}};
    for (size_t k = 0; k < sizeof MOVES / sizeof *MOVES; k++) {
        if (MOVES[k].z != z) continue;
        electrons[MOVES[k].from_n][MOVES[k].from_l] -= MOVES[k].count;
        electrons[MOVES[k].to_n][2] += MOVES[k].count;
    }
}

/* A core takes shells in order of n and then l, except that one of xenon or radon skips the f. */
static void count_valence(const mc_scf_atom *atom, int valence[OCCUPIED_LS])
{
    int electrons[LEVELS + 1][OCCUPIED_LS] = {{0}};
    configure(atom->atomic_number, electrons);
    const int core = atom->atomic_number - mc_scf_atom_charge(atom);
    for (int n = 1, left = core; n <= LEVELS; n++)
        for (int l = 0; l < OCCUPIED_LS; l++) {
            const bool skipped = l == 3 && ((core == 54 && n == 4) || (core == 86 && n == 5));
            const int taken = skipped ? 0 : left < electrons[n][l] ? left : electrons[n][l];
            left -= taken;
            valence[l] += electrons[n][l] - taken;
        }
}

bool mc_atom_is_transition_element(const mc_scf_atom *atom)
{
    const int z = atom->atomic_number;
    return (z >= 21 && z <= 29) || (z >= 39 && z <= 47) || (z >= 57 && z <= 79) || z >= 89;
}

/* The shells of one l. Matrices are over the `kept` orthonormal combinations of them. */
typedef struct {
    int l, electrons, count, kept;
    int *offsets;         /* [count]: of each shell's first function, from the atom's first */
    double *combinations; /* [kept][count] */
    double *values;       /* [kept][POINTS]: r R(r) sqrt(dr) */
    double *hamiltonian, *density, *orbitals, *levels, *scratch;
} channel;

typedef struct {
    double step; /* of ln r */
    double r[POINTS];
    channel channels[OCCUPIED_LS];
} radial_atom;

static double bare_potential(const mc_scf_atom *atom, int l, double r)
{
    double value = l * (l + 1) / (2 * r * r) - mc_scf_atom_charge(atom) / r;
    if (atom->core) value += mc_gaussian_sum_at(&atom->core->local, 0, r);
    if (atom->core && l < atom->core->channel_count)
        value += mc_gaussian_sum_at(&atom->core->channels[l], 0, r);
    return value;
}

/* matrix[i][j] = sum of values[i] potential values[j] over the grid. */
static void sandwich(int count, const double *values, const double *potential, double *scratch,
                     double *matrix)
{
    for (int k = 0; k < count * POINTS; k++) scratch[k] = values[k] * potential[k % POINTS];
    mc_matrix_product_nt(count, count, POINTS, values, scratch, matrix);
}

/* r R(r) and its derivative, each times sqrt(dr). */
static void tabulate(const mc_gaussian_basis *basis, const mc_gaussian_shell *shell,
                     const radial_atom *atom, double *values, double *slopes)
{
    for (int point = 0; point < POINTS; point++) {
        const double r = atom->r[point], scale = pow(r, shell->l) * sqrt(atom->step * r);
        for (int k = 0; k < shell->primitive_count; k++) {
            const double a = basis->exponents[shell->first_primitive + k];
            const double term =
                scale * basis->coefficients[shell->first_primitive + k] * exp(-a * r * r);
            values[point] += term * r;
            slopes[point] += term * (shell->l + 1 - 2 * a * r * r);
        }
    }
}

/* `basis` holds the shells of this atom alone. */
static mc_status open_channel(const mc_gaussian_basis *basis, const mc_scf_atom *given,
                              const radial_atom *atom, mc_arena *arena, channel *c, mc_error *err)
{
    const size_t most = basis->shell_count;
    double *values, *slopes, potential[POINTS];
    double **tables[] = {&values, &slopes, &c->values, &c->scratch};
    double **matrices[] = {&c->combinations, &c->hamiltonian, &c->density, &c->orbitals};
    for (int k = 0; k < 4; k++) {
        MC_TRY(MC_ALLOCATE(arena, *tables[k], most * (POINTS + most), err));
        MC_TRY(MC_ALLOCATE(arena, *matrices[k], most * most, err));
    }
    MC_TRY(MC_ALLOCATE(arena, c->offsets, most, err));
    MC_TRY(MC_ALLOCATE(arena, c->levels, most, err));
    for (const mc_gaussian_shell *shell = basis->shells; shell < basis->shells + most; shell++) {
        if (shell->l != c->l || c->electrons == 0) continue;
        tabulate(basis, shell, atom, values + c->count * POINTS, slopes + c->count * POINTS);
        c->offsets[c->count++] = shell->first_function - basis->shells->first_function;
    }
    const int n = c->count;
    mc_matrix_product_nt(n, n, POINTS, values, values, c->combinations);
    MC_TRY(mc_matrix_orthogonalise(n, LEAST_OVERLAP, c->combinations, c->levels, &c->kept, err));
    mc_matrix_product(c->kept, POINTS, n, c->combinations, values, c->values);

    for (int point = 0; point < POINTS; point++)
        potential[point] = bare_potential(given, c->l, atom->r[point]);
    sandwich(n, values, potential, c->scratch, c->hamiltonian);
    mc_matrix_product_nt(n, n, POINTS, slopes, slopes, c->orbitals);
    for (int k = 0; k < n * n; k++) c->hamiltonian[k] += c->orbitals[k] / 2;
    mc_matrix_project(c->kept, n, c->combinations, c->hamiltonian, c->scratch, c->hamiltonian);
    return MC_OK;
}

/* Fills the lowest levels in the electrons' potential, and adds their charge at each point. */
static mc_status occupy(channel *c, const double *potential, double *charges, mc_error *err)
{
    const int n = c->kept, room = 4 * c->l + 2;
    sandwich(n, c->values, potential, c->scratch, c->orbitals);
    for (int k = 0; k < n * n; k++) c->orbitals[k] += c->hamiltonian[k];
    MC_TRY(mc_matrix_diagonalise(n, c->orbitals, c->levels, err));
    int occupied = 0;
    for (; occupied < n && occupied * room < c->electrons; occupied++)
        for (int j = 0; j < n; j++)
            c->orbitals[occupied * n + j] *= sqrt(fmin(room, c->electrons - occupied * room));
    mc_matrix_product_tn(n, n, occupied, c->orbitals, c->orbitals, c->density);
    mc_matrix_product(occupied, POINTS, n, c->orbitals, c->values, c->scratch);
    for (int k = 0; k < occupied * POINTS; k++)
        charges[k % POINTS] += c->scratch[k] * c->scratch[k];
    return MC_OK;
}

static void mix_potential(const radial_atom *atom, const double *charges, double *potential)
{
    double inside = 0, outside = 0;
    for (int point = 0; point < POINTS; point++) outside += charges[point] / atom->r[point];
    for (int point = 0; point < POINTS; point++) {
        const double r = atom->r[point];
        const double density = charges[point] / (4 * MC_PI * r * r * r * atom->step);
        const double exchange = -1.5 * SLATER_ALPHA * cbrt(3 / MC_PI * density);
        potential[point] += MIXING * (inside / r + outside + exchange - potential[point]);
        inside += charges[point];
        outside -= charges[point] / r;
    }
}

/* Leaves each channel's density over its shells. A guess needs no test of convergence. */
static mc_status solve_atom(const mc_gaussian_basis *basis, const mc_scf_atom *given,
                            mc_arena *arena, radial_atom *atom, mc_error *err)
{
    double softest = INFINITY, sharpest = 0;
    for (int s = 0; s < basis->shell_count; s++)
        for (int k = 0; k < basis->shells[s].primitive_count; k++) {
            softest = fmin(softest, basis->exponents[basis->shells[s].first_primitive + k]);
            sharpest = fmax(sharpest, basis->exponents[basis->shells[s].first_primitive + k]);
        }
    const double first = 1e-8 / sqrt(sharpest), last = 6 / sqrt(softest);
    *atom = (radial_atom){.step = log(last / first) / POINTS};
    for (int point = 0; point < POINTS; point++) atom->r[point] = first * exp(point * atom->step);

    int valence[OCCUPIED_LS] = {0};
    count_valence(given, valence);
    for (int l = 0; l < OCCUPIED_LS; l++) {
        atom->channels[l] = (channel){.l = l, .electrons = valence[l]};
        MC_TRY(open_channel(basis, given, atom, arena, &atom->channels[l], err));
    }
    double potential[POINTS] = {0};
    for (int pass = 0; pass < PASSES; pass++) {
        double charges[POINTS] = {0};
        for (int l = 0; l < OCCUPIED_LS; l++)
            MC_TRY(occupy(&atom->channels[l], potential, charges, err));
        mix_potential(atom, charges, potential);
    }
    for (channel *c = atom->channels; c < atom->channels + OCCUPIED_LS; c++)
        mc_matrix_embed(c->kept, c->count, c->combinations, c->density, c->scratch, c->density);
    return MC_OK;
}

/* Shares each channel's density equally among its m, in the block that starts at `corner`. */
static void spread(const radial_atom *atom, size_t stride, double *corner)
{
    for (const channel *c = atom->channels; c < atom->channels + OCCUPIED_LS; c++)
        for (int i = 0; i < c->count; i++)
            for (int j = 0; j < c->count; j++)
                for (int m = 0; m <= 2 * c->l; m++)
                    corner[(c->offsets[i] + m) * stride + c->offsets[j] + m] +=
                        c->density[i * c->count + j] / (2 * c->l + 1);
}

static bool alike(const mc_scf_atom *a, const mc_scf_atom *b)
{
    return a->atomic_number == b->atomic_number && a->basis == b->basis && a->core == b->core;
}

static mc_status add_atoms(const mc_gaussian_basis *basis, int atom_count, const mc_scf_atom *atoms,
                           mc_arena *arena, double *density, mc_error *err)
{
    const radial_atom **solved;
    MC_TRY(MC_ALLOCATE(arena, solved, atom_count, err));
    const size_t n = basis->function_count;
    mc_gaussian_basis own = *basis;
    for (int a = 0; a < atom_count; a++) {
        own.shell_count = atoms[a].basis->shell_count;
        for (int twin = 0; twin < a && !solved[a]; twin++)
            if (alike(&atoms[twin], &atoms[a])) solved[a] = solved[twin];
        if (!solved[a]) {
            radial_atom *atom;
            MC_TRY(MC_ALLOCATE(arena, atom, 1, err));
            MC_TRY(solve_atom(&own, &atoms[a], arena, atom, err));
            solved[a] = atom;
        }
        spread(solved[a], n, density + own.shells->first_function * (n + 1));
        own.shells += own.shell_count;
    }
    return MC_OK;
}

mc_status mc_atomic_densities_add(const mc_gaussian_basis *basis, int atom_count,
                                  const mc_scf_atom *atoms, double *density, mc_error *err)
{
    mc_arena arena = {0};
    const mc_status status = add_atoms(basis, atom_count, atoms, &arena, density, err);
    mc_arena_release(&arena);
    return status;
}
