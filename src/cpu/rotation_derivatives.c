/* Compiled for each precision and instruction set. */
#include "cpu/rotation_derivatives.h"

#include "base/lapack.h"

typedef struct {
    const mc_rotation *rotation;
    mc_cpu_orbitals reference;
    void *scratch;
    int first_electron, n;
    int reals, stride;      /* of the spin's own rows */
    int revision;           /* of `matrix` */
    mc_real *matrix;        /* U */
    mc_real *trial;         /* [MC_ORBITAL_ROWS][reference.stride] */
    mc_real *rows, *turned; /* [2 n][width]: Phi and then B, before U and after */
    mc_real *sums;          /* [2][reals][width]: O and E of each term */
} spin_part;

struct mc_rotation_scratch {
    spin_part spins[MC_SPINS];
    mc_real *operated[MC_SPINS], *responses[MC_SPINS];
};

static mc_status create_spin(spin_part *s, const mc_cpu_orbitals *own, mc_arena *arena,
                             mc_error *err)
{
    const mc_orbitals *reference = &s->rotation->reference;
    const size_t width = (size_t)s->rotation->width;
    s->reals = own->count * own->parts;
    s->stride = own->stride;
    MC_TRY(
        mc_cpu_orbitals_build(&s->reference, reference, reference->count, own->parts, arena, err));
    MC_TRY(mc_arena_allocate(arena, (void *)&s->scratch, s->reference.scratch_bytes, 1, err));
    MC_TRY(MC_ALLOCATE(arena, s->matrix, width * width, err));
    MC_TRY(MC_ALLOCATE(arena, s->trial, MC_ORBITAL_ROWS * s->reference.stride, err));
    MC_TRY(MC_ALLOCATE(arena, s->rows, 2 * width * s->n, err));
    MC_TRY(MC_ALLOCATE(arena, s->turned, 2 * width * s->n, err));
    return MC_ALLOCATE(arena, s->sums, 2 * width * s->reals, err);
}

mc_status mc_rotation_scratch_create(mc_rotation_scratch **scratch, const mc_model *model,
                                     const mc_fermion_tables *fermion, mc_arena *arena,
                                     mc_error *err)
{
    MC_TRY(MC_ALLOCATE(arena, *scratch, 1, err));
    for (int spin = 0; spin < MC_SPINS; spin++) {
        spin_part *s = &(*scratch)->spins[spin];
        s->rotation = model->wavefunction.rotations[spin];
        if (!s->rotation) continue;
        s->first_electron = spin * model->system.spin_count[0];
        s->n = model->system.spin_count[spin];
        MC_TRY(create_spin(s, &fermion->orbitals[spin], arena, err));
        MC_TRY(MC_ALLOCATE(arena, (*scratch)->operated[spin], (size_t)s->n * s->stride, err));
        MC_TRY(MC_ALLOCATE(arena, (*scratch)->responses[spin], (size_t)s->n * s->stride, err));
    }
    return MC_OK;
}

/* c = a b + keep c, or with a transposed. The rows of b and c are `columns` long. */
static void multiply(const char *form_of_a, int rows, int columns, int inner, const mc_real *a,
                     int a_stride, const mc_real *b, mc_real keep, mc_real *c)
{
    const mc_real one = 1;
    MC_THREAD_SAFE(mc_gemm("N", form_of_a, &columns, &rows, &inner, &one, b, &columns, a, &a_stride,
                           &keep, c, &columns, 1, 1));
}

static void add_points(spin_part *s, int count, const mc_trial_point *points,
                       const mc_real *weights, mc_real *row)
{
    const mc_cpu_orbitals *set = &s->reference;
    if (count > 0 && set->add_values) {
        set->add_values(set, count, points, weights, row, s->scratch);
        return;
    }
    for (int p = 0; p < count; p++) {
        set->evaluate(set, points[p].r, s->trial, s->scratch);
        for (int k = 0; k < s->rotation->width; k++) row[k] += weights[p] * s->trial[k];
    }
}

static void find_rows(const mc_worker *worker, const mc_one_electron_operator *energy, int spin,
                      spin_part *s)
{
    const ptrdiff_t width = s->rotation->width, stride = s->reference.stride;
    const mc_real scale = (mc_real)-energy->inverse_masses[spin], *at = s->trial;
    int end = 0;
    while (end < energy->point_count && energy->points[end].electron < s->first_electron) end++;
    for (int i = 0; i < s->n; i++) {
        const int electron = s->first_electron + i, first = end;
        const double *g = energy->jastrow_gradients[electron];
        mc_real *phi = s->rows + i * width, *b = phi + s->n * width;
        s->reference.evaluate(&s->reference, worker->positions[electron], s->trial, s->scratch);
        for (int k = 0; k < width; k++) {
            phi[k] = at[k];
            b[k] =
                scale * (at[4 * stride + k] / 2 + (mc_real)g[0] * at[stride + k] +
                         (mc_real)g[1] * at[2 * stride + k] + (mc_real)g[2] * at[3 * stride + k]);
        }
        while (end < energy->point_count && energy->points[end].electron == electron) end++;
        if (end > first)
            add_points(s, end - first, energy->points + first, energy->weights + first, b);
    }
}

static void turn_rows(spin_part *s, mc_real *operated)
{
    const mc_rotation *rotation = s->rotation;
    const int width = rotation->width;
    for (size_t k = 0; s->revision != rotation->revision && k < (size_t)width * width; k++)
        s->matrix[k] = (mc_real)rotation->matrix[k];
    s->revision = rotation->revision;
    multiply("N", 2 * s->n, width, width, s->rows, width, s->matrix, 0, s->turned);
    for (ptrdiff_t i = 0; i < s->n; i++)
        for (int k = 0; k < s->reals; k++)
            operated[i * s->stride + k] = s->turned[(s->n + i) * width + rotation->columns[k]];
}

static void sum_terms(spin_part *s, const mc_real *vectors, const mc_real *responses)
{
    const int width = s->rotation->width;
    const mc_real *phi = s->turned, *b = phi + (ptrdiff_t)s->n * width;
    mc_real *e = s->sums + (ptrdiff_t)s->reals * width;
    multiply("T", s->reals, width, s->n, vectors, s->stride, phi, 0, s->sums);
    multiply("T", s->reals, width, s->n, vectors, s->stride, b, 0, e);
    multiply("T", s->reals, width, s->n, responses, s->stride, phi, 1, e);
}

void mc_differentiate_rotations(mc_worker *worker, mc_rotation_scratch *scratch,
                                const mc_derivatives *derivatives,
                                const mc_one_electron_operator *energy, double *o, double *e)
{
    for (int spin = 0; spin < MC_SPINS; spin++) {
        if (!scratch->spins[spin].rotation) continue;
        find_rows(worker, energy, spin, &scratch->spins[spin]);
        turn_rows(&scratch->spins[spin], scratch->operated[spin]);
    }
    worker->fermion_ops->respond(worker->fermion, scratch->operated, scratch->responses);
    for (int spin = 0; spin < MC_SPINS; spin++)
        if (scratch->spins[spin].rotation)
            sum_terms(&scratch->spins[spin], worker->fermion_ops->vectors(worker->fermion, spin),
                      scratch->responses[spin]);
    for (int p = 0; p < derivatives->rotation_count; p++) {
        o[p] = e[p] = 0;
        for (int k = derivatives->rotation_starts[p]; k < derivatives->rotation_starts[p + 1];
             k++) {
            const mc_rotation_term term = derivatives->rotation_terms[k];
            const spin_part *s = &scratch->spins[term.spin];
            const ptrdiff_t width = s->rotation->width;
            const mc_real *sum = s->sums + term.to * width + term.from;
            o[p] += term.sign * (double)sum[0];
            e[p] += term.sign * (double)sum[s->reals * width];
        }
    }
}
