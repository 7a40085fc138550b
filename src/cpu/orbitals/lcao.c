/* Compiled for each precision and instruction set.
 * Orbitals phi = chi C, which are real. For ratios, y is first folded into the basis, d = C Re y,
 * after which each point costs one pass over the basis and no matrix product. */
#include "cpu/orbitals/basis.h"
#include "cpu/orbitals/cusps.h"

enum { PAIR = 2 }; /* orbitals summed together: ten sums fill the registers */

typedef struct {
    mc_basis basis;
    mc_vector (*coefficients)[PAIR]; /* [pair of orbitals][vector of the basis] */
    int source_count;
} lcao_tables;

static void evaluate(const mc_cpu_orbitals *set, const double r[3], mc_real *rows, void *scratch)
{
    const lcao_tables *t = set->tables;
    mc_vector(*chi)[MC_ORBITAL_ROWS] = scratch;
    int *reached = (int *)(chi + t->basis.vector_count);
    const int count = mc_basis_derivatives(&t->basis, r, chi, reached);
    for (int first = 0; first < set->count; first += PAIR) {
        mc_vector(*c)[PAIR] = t->coefficients + (ptrdiff_t)(first / PAIR) * t->basis.vector_count;
        mc_vector sums[PAIR][MC_ORBITAL_ROWS] = {{{0}}};
        for (int v = 0; v < count; v++)
            for (int k = 0; k < MC_ORBITAL_ROWS; k++)
                for (int j = 0; j < PAIR; j++) sums[j][k] += c[reached[v]][j] * chi[v][k];
        for (int j = 0; j < PAIR; j++)
            for (int k = 0; k < MC_ORBITAL_ROWS; k++) {
                mc_real *entry = rows + (ptrdiff_t)k * set->stride + (first + j) * set->parts;
                entry[set->parts - 1] = 0;
                entry[0] = mc_sum_lanes(sums[j][k]);
            }
    }
    if (t->basis.source->cusps) mc_correct_rows(set, t->basis.source, t->source_count, r, rows);
}

/* The points are summed in the basis, so one product with C serves them all. */
static void add_values(const mc_cpu_orbitals *set, int count, const mc_trial_point *points,
                       const mc_real *weights, mc_real *row, void *scratch)
{
    const lcao_tables *t = set->tables;
    const int vectors = t->basis.vector_count;
    mc_vector *total = scratch;
    mc_vector(*chi)[MC_ORBITAL_ROWS] = (void *)(total + vectors);
    int *reached = (int *)(chi + vectors);
    for (int v = 0; v < vectors; v++) total[v] = mc_broadcast(0);
    for (int p = 0; p < count; p++) {
        const int found = mc_basis_derivatives(&t->basis, points[p].r, chi, reached);
        for (int v = 0; v < found; v++) total[reached[v]] += weights[p] * chi[v][0];
        if (t->basis.source->cusps)
            mc_correct_values(set, t->basis.source, t->source_count, points[p].r, weights[p], row);
    }
    for (ptrdiff_t j = 0; j < set->count; j++) {
        mc_vector sum = {0};
        for (int v = 0; v < vectors; v++)
            sum += t->coefficients[j / PAIR * vectors + v][j % PAIR] * total[v];
        row[j * set->parts] += mc_sum_lanes(sum);
    }
}

static void fold(const mc_cpu_orbitals *set, const mc_real *y, mc_vector *weights)
{
    const lcao_tables *t = set->tables;
    const int vectors = t->basis.vector_count;
    for (int v = 0; v < vectors; v++) weights[v] = mc_broadcast(0);
    for (ptrdiff_t first = 0; first < set->count; first += PAIR) {
        mc_vector(*c)[PAIR] = t->coefficients + first / PAIR * vectors;
        const mc_real y0 = y[first * set->parts], y1 = y[(first + 1) * set->parts];
        for (int v = 0; v < vectors; v++) weights[v] += y0 * c[v][0] + y1 * c[v][1];
    }
}

/* Each pair of the set is the real and imaginary part of one component of a spinor. The weights
 * are [MC_SPINOR_REALS][vectors]. */
static void fold_spinors(const mc_cpu_orbitals *set, const mc_real *y, mc_vector *weights)
{
    const lcao_tables *t = set->tables;
    const ptrdiff_t vectors = t->basis.vector_count;
    for (int v = 0; v < MC_SPINOR_REALS * vectors; v++) weights[v] = mc_broadcast(0);
    for (ptrdiff_t pair = 0; pair < set->count / PAIR; pair++) {
        mc_vector(*c)[PAIR] = t->coefficients + pair * vectors;
        mc_vector *real = weights + pair % 2 * 2 * vectors, *imaginary = real + vectors;
        const mc_real y0 = y[pair / 2 * 2], y1 = y[pair / 2 * 2 + 1];
        for (int v = 0; v < vectors; v++) {
            real[v] += y0 * c[v][0] - y1 * c[v][1];
            imaginary[v] += y1 * c[v][0] + y0 * c[v][1];
        }
    }
}

static void component_ratios(const mc_cpu_orbitals *set, const mc_ratio_request *request,
                             void *scratch)
{
    const lcao_tables *t = set->tables;
    const mc_trial_point *points = request->points;
    for (int first = 0, end = 0; first < request->count; first = end) {
        while (end < request->count && points[end].electron == points[first].electron) end++;
        fold_spinors(set, mc_vector_of_point(set, request, first), scratch);
        for (int p = first; p < end; p += MC_BATCH_POINTS) {
            const mc_point_batch offsets = mc_batch_offsets(points + p, end - p, points[p].r);
            mc_batch_values sums[MC_SPINOR_REALS];
            mc_basis_combine_several(&t->basis, points[p].r, &offsets, scratch, MC_SPINOR_REALS,
                                     sums);
            for (int k = 0; k < MC_BATCH_POINTS && p + k < end; k++)
                for (int part = 0; part < MC_SPINOR_REALS; part++)
                    request->components[p + k][part] = sums[part].points[k];
        }
    }
}

static void ratios(const mc_cpu_orbitals *set, const mc_ratio_request *request, void *scratch)
{
    if (request->components) {
        component_ratios(set, request, scratch);
        return;
    }
    const lcao_tables *t = set->tables;
    const mc_trial_point *points = request->points;
    for (int first = 0, end = 0; first < request->count; first = end) {
        while (end < request->count && points[end].electron == points[first].electron) end++;
        fold(set, mc_vector_of_point(set, request, first), scratch);
        for (int p = first; p < end; p += MC_BATCH_POINTS) {
            const mc_point_batch offsets = mc_batch_offsets(points + p, end - p, points[p].r);
            const mc_batch_values sums =
                mc_basis_combine(&t->basis, points[p].r, &offsets, scratch);
            for (int k = 0; k < MC_BATCH_POINTS && p + k < end; k++)
                request->ratios[p + k] = sums.points[k];
        }
    }
    if (t->basis.source->cusps) mc_correct_ratios(set, t->basis.source, t->source_count, request);
}

mc_status mc_cpu_lcao_build(mc_cpu_orbitals *set, const mc_lcao *source, int source_count,
                            mc_arena *arena, mc_error *err)
{
    lcao_tables *t = NULL;
    MC_TRY(MC_ALLOCATE(arena, t, 1, err));
    MC_TRY(mc_basis_build(&t->basis, source, arena, err));
    const size_t vectors = (size_t)t->basis.vector_count, pairs = (set->count + PAIR - 1) / PAIR;
    MC_TRY(MC_ALLOCATE(arena, t->coefficients, pairs * vectors, err));
    for (int s = 0; s < source->shell_count; s++)
        for (int m = 0; m < mc_shell_size(source->shells[s].l); m++) {
            const size_t function = (size_t)source->shells[s].first_function + m;
            const int vector = t->basis.slot[s] / MC_LANES + m, lane = t->basis.slot[s] % MC_LANES;
            for (int j = 0; j < set->count; j++)
                t->coefficients[j / PAIR * vectors + vector][j % PAIR][lane] =
                    (mc_real)source->coefficients[function * source_count + j];
        }
    t->source_count = source_count;
    set->tables = t;
    set->table_bytes = pairs * vectors * sizeof *t->coefficients;
    set->scratch_bytes = vectors * ((MC_ORBITAL_ROWS + 1) * sizeof(mc_vector) + sizeof(int));
    set->evaluate = evaluate;
    set->ratios = ratios;
    set->add_values = add_values;
    return MC_OK;
}
