#include "scf/response.h"

#include "scf/descent.h"
#include "scf/matrices.h"
#include "scf/rotations.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

/* The displacement in bohr, and the gradients that count as converged before and after it. Each
 * leaves an error of some 0.3% in the response, which is itself a small part of a force. */
static const double STEP = 4e-3, FIRST_GOAL = 1e-6, GOAL = 4e-6;
/* 1/bohr. Orbitals that change faster have jumped to another solution, or split a degenerate level.
 */
static const double FASTEST_CHANGE = 5;

typedef struct {
    mc_arena arena;
    mc_gaussian_basis basis;
    mc_fock_builder builder;
    mc_descent descent;
    double *given[2]; /* [electrons][size]: the orbitals to start from, over the combinations */
} solver;

/* The doubly occupied orbitals of a restricted set come first. */
static int paired_count(const mc_fock_builder *builder, int set)
{
    return builder->sets == 2 ? builder->electrons[set] : builder->electrons[1];
}

/* Sets the state's orbitals to the eigenvectors of the given ones' density. */
static mc_status start_from(solver *s, const mc_occupied_orbitals *orbitals, mc_error *err)
{
    const mc_fock_builder *builder = &s->builder;
    const int n = builder->functions, size = builder->size;
    const size_t area = mc_fock_area(builder);
    for (int set = 0; set < (builder->sets == 2 ? 2 : 1); set++) {
        const int count = builder->electrons[set];
        double *all = s->descent.state.orbitals + set * area, *paired = builder->scratch[1];
        MC_TRY(MC_ALLOCATE(&s->arena, s->given[set], count * size, err));
        mc_matrix_product(count, n, n, orbitals->rows[set], builder->overlap, builder->scratch[0]);
        mc_matrix_product_nt(count, size, n, builder->scratch[0], builder->combinations,
                             s->given[set]);
        mc_matrix_product_tn(size, size, count, s->given[set], s->given[set], all);
        mc_matrix_product_tn(size, size, paired_count(builder, set), s->given[set], s->given[set],
                             paired);
        for (size_t k = 0; k < area; k++) all[k] = -all[k] - paired[k];
        MC_TRY(mc_matrix_diagonalise(size, all, builder->scratch[0], err));
    }
    return MC_OK;
}

/* A displaced molecule has no symmetry, and its grids must not turn. */
static mc_status open_solver(const mc_scf_spec *spec, const mc_scf_machine *machine,
                             const mc_occupied_orbitals *orbitals, solver *s, mc_error *err)
{
    static const mc_point_group none = {.axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    MC_TRY(mc_gaussian_basis_make(spec->atom_count, spec->atoms, &s->arena, &s->basis, err));
    MC_TRY(mc_fock_open(spec, &s->basis, machine, &s->arena, &s->builder, err));
    MC_TRY(mc_fock_choose_model(spec, &none, &s->arena, &s->builder, err));
    MC_TRY(mc_descent_make(&s->builder, MC_SADDLE_SYMMETRIC, spec->max_iterations, &s->arena,
                           &s->descent, err));
    s->descent.holds_occupation = s->descent.is_quiet = true;
    return start_from(s, orbitals, err);
}

static void close_solver(solver *s)
{
    mc_fock_close(&s->builder);
    mc_arena_release(&s->arena);
}

static mc_status find_gradient(solver *s, double *gradient, mc_error *err)
{
    mc_fock_builder *builder = &s->builder;
    mc_fock_occupy(builder, &s->descent.state);
    MC_TRY(mc_fock_build(builder, &builder->empty, mc_fock_step_threshold(builder, 1),
                         &s->descent.state, err));
    *gradient = mc_rotation_gradient(builder, &s->descent.state, s->descent.angles);
    return MC_OK;
}

mc_status mc_mean_field_gradient(const mc_scf_spec *spec, const mc_scf_machine *machine,
                                 const mc_occupied_orbitals *orbitals, double *gradient,
                                 mc_error *err)
{
    solver s = {0};
    mc_status status = open_solver(spec, machine, orbitals, &s, err);
    if (status == MC_OK) status = find_gradient(&s, gradient, err);
    close_solver(&s);
    return status;
}

/* Projects `count` of the given orbitals, from `first` on, onto those of the solution. Returns the
 * largest length that one of them loses. */
static double project(const solver *s, int set, int first, int count, double *rows)
{
    const mc_fock_builder *builder = &s->builder;
    const size_t size = (size_t)builder->size;
    const double *given = s->given[set] + first * size,
                 *solved = s->descent.state.orbitals + (set * size + first) * size;
    double *overlaps = builder->scratch[0], *projected = builder->scratch[1], lost = 0;
    if (count == 0) return 0;
    mc_matrix_product_nt(count, count, (int)size, given, solved, overlaps);
    mc_matrix_product(count, (int)size, count, overlaps, solved, projected);
    mc_matrix_product(count, builder->functions, (int)size, projected, builder->combinations,
                      rows + (size_t)first * builder->functions);
    cblas_daxpy(count * (int)size, -1, given, 1, projected, 1);
    for (int j = 0; j < count; j++)
        lost = fmax(lost, cblas_dnrm2((int)size, projected + j * size, 1));
    return lost;
}

/* Sets rows[set] to the orbitals of the solution next to the given ones. *change is how far they
 * lie from those, or INFINITY if there is none. */
static mc_status solve_near(const mc_scf_spec *spec, const mc_scf_machine *machine,
                            const mc_occupied_orbitals *orbitals, double goal,
                            double *const rows[2], double *change, mc_error *err)
{
    solver s = {0};
    mc_status status = open_solver(spec, machine, orbitals, &s, err);
    s.descent.goal = goal;
    if (status == MC_OK) status = mc_descent_run(&s.descent, err);
    *change = s.descent.converged ? 0 : INFINITY;
    for (int set = 0; status == MC_OK && set < s.builder.sets; set++) {
        const int paired = paired_count(&s.builder, set);
        *change = fmax(*change, project(&s, set, 0, paired, rows[set]));
        *change = fmax(*change, project(&s, set, paired, spec->electrons[set] - paired, rows[set]));
    }
    close_solver(&s);
    return status;
}

static mc_status refuse_jump(const mc_scf_spec *spec, const mc_scf_atom *atom, mc_error *err)
{
    return mc_fail_at(err, atom ? atom->origin : spec->origin,
                      "the %s orbitals do not follow %s smoothly, as where a degenerate level is "
                      "partly filled, so they give no forces; expected a geometry without that "
                      "symmetry, or an optimisation that varies the orbitals",
                      mc_functional_name(spec->functional), atom ? "this atom" : "the atoms");
}

mc_status mc_mean_field_response(const mc_scf_spec *spec, const mc_scf_machine *machine,
                                 const mc_occupied_orbitals *orbitals, mc_arena *arena,
                                 double *response[2], mc_error *err)
{
    const int sets = spec->method == MC_SCF_UHF ? 2 : 1, last = spec->atom_count - 1;
    mc_gaussian_basis basis;
    mc_scf_atom *atoms;
    double *solved[2] = {NULL}, change;
    size_t sizes[2];
    MC_TRY(mc_gaussian_basis_make(spec->atom_count, spec->atoms, arena, &basis, err));
    MC_TRY(MC_ALLOCATE(arena, atoms, spec->atom_count, err));
    for (int set = 0; set < sets; set++) {
        sizes[set] = (size_t)spec->electrons[set] * basis.function_count;
        MC_TRY(MC_ALLOCATE(arena, solved[set], sizes[set], err));
        MC_TRY(MC_ALLOCATE(arena, response[set], 3 * sizes[set] * spec->atom_count, err));
    }
    if (last == 0) return MC_OK;
    MC_TRY(solve_near(spec, machine, orbitals, FIRST_GOAL, solved, &change, err));
    if (isinf(change)) return refuse_jump(spec, NULL, err);

    const mc_occupied_orbitals centre = {{solved[0], solved[1]}};
    mc_scf_spec displaced = *spec;
    displaced.atoms = atoms;
    for (int k = 0; k < 3 * last; k++) {
        double *rows[2] = {NULL};
        for (int set = 0; set < sets; set++) rows[set] = response[set] + k * sizes[set];
        memcpy(atoms, spec->atoms, spec->atom_count * sizeof *atoms);
        atoms[k / 3].position[k % 3] += STEP;
        MC_TRY(solve_near(&displaced, machine, &centre, GOAL, rows, &change, err));
        if (change > FASTEST_CHANGE * STEP) return refuse_jump(spec, &atoms[k / 3], err);
        for (int set = 0; set < sets; set++)
            for (size_t i = 0; i < sizes[set]; i++) {
                rows[set][i] = (rows[set][i] - solved[set][i]) / STEP;
                response[set][(3 * last + k % 3) * sizes[set] + i] -= rows[set][i];
            }
    }
    return MC_OK;
}
