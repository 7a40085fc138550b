/* Compiled for each scalar kind and instruction set.
 * Many determinants. A walker's state is chi and, for each spin, the orbitals at the electrons, the
 * vectors y_i, the inverse and the table. Its size does not depend on the number of determinants:
 * what does is in a thread's scratch, and is found again when a move has made it stale. A rejected
 * move visits no string, and an accepted one visits those of its own spin once. */
#include "cpu/fermion/parts.h"
#include "determinant/string_table.h"

#include <string.h>

typedef struct {
    const mc_multideterminant *expansion;
    const int *counts; /* electrons of each spin */
    mc_cpu_orbitals orbitals[MC_SPINS];
} expansion_tables;

typedef struct {
    const mc_cpu_orbitals *orbitals;
    int first_electron;
    ptrdiff_t stride;      /* values in a row */
    mc_string_table table; /* its rows are [n][MC_ORBITAL_ROWS][stride] */
    mc_value *vectors;     /* [n][stride] y_i */
    bool ratios_known, weights_known, cofactors_known;
    mc_value *trial;   /* [MC_ORBITAL_ROWS][stride] */
    mc_wide *operated; /* [n][M] B */
    void *scratch;
} spin_part;

struct mc_fermion {
    const mc_multideterminant *expansion;
    spin_part spins[MC_SPINS];
    mc_wide *chi;
    bool moved; /* in this sweep, so that the stored vectors are stale */
};

static size_t vector_values(const mc_cpu_orbitals *orbitals, int n)
{
    return (size_t)n * (size_t)(orbitals->stride / MC_PARTS);
}

static size_t spin_bytes(const mc_cpu_orbitals *orbitals, int n)
{
    return (MC_ORBITAL_ROWS + 1) * vector_values(orbitals, n) * sizeof(mc_value) +
           mc_round_up(sizeof(mc_wide) * n * (n + orbitals->count), MC_ALIGNMENT);
}

static mc_status build(mc_fermion_tables *tables, const mc_model *model, mc_arena *arena,
                       mc_error *err)
{
    const mc_orbitals *const *sources = model->wavefunction.orbitals;
    const int sizes[MC_SPINS] = {sources[0] ? sources[0]->count : 0,
                                 sources[1] ? sources[1]->count : 0};
    expansion_tables *t = NULL;
    MC_TRY(MC_ALLOCATE(arena, t, 1, err));
    tables->data = t;
    tables->orbitals = t->orbitals;
    t->expansion = model->wavefunction.expansion;
    t->counts = model->system.spin_count;
    MC_TRY(mc_spin_orbitals_build(t->orbitals, sources, sizes, &tables->table_bytes, arena, err));
    tables->table_bytes += t->expansion->count * (sizeof(double) + sizeof(int[MC_SPINS]));
    tables->state_bytes = MC_ALIGNMENT + spin_bytes(&t->orbitals[0], t->counts[0]) +
                          spin_bytes(&t->orbitals[1], t->counts[1]);
    return MC_OK;
}

static mc_status create(const mc_fermion_tables *tables, int delay_rank, mc_isa isa,
                        mc_stopwatch *stopwatch, mc_arena *arena, mc_fermion **fermion,
                        mc_error *err)
{
    (void)delay_rank, (void)isa, (void)stopwatch;
    const expansion_tables *t = tables->data;
    MC_TRY(MC_ALLOCATE(arena, *fermion, 1, err));
    (*fermion)->expansion = t->expansion;
    for (int spin = 0; spin < MC_SPINS; spin++) {
        spin_part *s = &(*fermion)->spins[spin];
        s->orbitals = &t->orbitals[spin];
        s->first_electron = spin * t->counts[0];
        s->stride = s->orbitals->stride / MC_PARTS;
        const int rows = MC_ORBITAL_ROWS * (int)s->stride;
        MC_TRY(mc_string_table_create(&s->table, &t->expansion->spins[spin], t->counts[spin],
                                      s->orbitals->count, rows, arena, err));
        MC_TRY(MC_ALLOCATE(arena, s->trial, rows, err));
        MC_TRY(MC_ALLOCATE(arena, s->operated, (size_t)t->counts[spin] * s->orbitals->count, err));
        MC_TRY(mc_arena_allocate(arena, &s->scratch, s->orbitals->scratch_bytes, 1, err));
    }
    return MC_OK;
}

static void attach(mc_fermion *self, void *state)
{
    self->chi = state;
    char *next = (char *)state + MC_ALIGNMENT;
    for (spin_part *s = self->spins; s < self->spins + MC_SPINS; s++) {
        const int n = s->table.n;
        s->table.rows = (mc_value *)next;
        s->vectors = s->table.rows + MC_ORBITAL_ROWS * vector_values(s->orbitals, n);
        s->table.inverse = (mc_wide *)(s->vectors + vector_values(s->orbitals, n));
        s->table.table = s->table.inverse + (ptrdiff_t)n * n;
        s->ratios_known = s->weights_known = s->cofactors_known = false;
        next += spin_bytes(s->orbitals, n);
    }
}

MC_INLINE int spin_of(const mc_fermion *self, int electron)
{
    return electron >= self->spins[1].first_electron;
}

MC_INLINE mc_value *rows_of(const spin_part *s, int electron)
{
    return s->table.rows + (ptrdiff_t)(electron - s->first_electron) * s->table.row_stride;
}

MC_INLINE mc_value *vector_of(const spin_part *s, int electron)
{
    return s->vectors + (electron - s->first_electron) * s->stride;
}

MC_INLINE int electron_count(const mc_fermion *self)
{
    return self->spins[0].table.n + self->spins[1].table.n;
}

/* z, times i if term k is an imaginary part. */
MC_INLINE mc_wide phased(const mc_multideterminant *terms, int k, mc_wide z)
{
    return MC_PARTS == 2 && k >= terms->count - terms->imaginary_count ? (mc_wide)(I * z) : z;
}

/* For each of the spin's strings, the sum over its terms of c_k times the other spin's number. */
static void weigh_strings(const mc_fermion *self, int spin, const mc_wide *ratios, mc_wide *weights)
{
    const mc_multideterminant terms = *self->expansion;
    memset(weights, 0, terms.spins[spin].count * sizeof *weights);
    for (int k = 0; k < terms.count; k++)
        weights[terms.strings[k][spin]] +=
            terms.coefficients[k] * phased(&terms, k, ratios[terms.strings[k][1 - spin]]);
}

static void find_weights(mc_fermion *self, int spin)
{
    spin_part *other = &self->spins[1 - spin];
    if (!other->ratios_known) mc_string_table_find_ratios(&other->table);
    weigh_strings(self, spin, other->table.ratios, self->spins[spin].table.weights);
    other->ratios_known = self->spins[spin].weights_known = true;
}

static void find_vector(mc_fermion *self, int electron, mc_value *vector)
{
    const int spin = spin_of(self, electron);
    spin_part *s = &self->spins[spin];
    if (!s->weights_known) find_weights(self, spin);
    if (!s->cofactors_known) *self->chi = mc_string_table_find_cofactors(&s->table);
    s->ratios_known = s->cofactors_known = true;
    mc_string_table_find_vector(&s->table, electron - s->first_electron, vector);
}

static void renew_vector(mc_fermion *self, int electron)
{
    find_vector(self, electron, vector_of(&self->spins[spin_of(self, electron)], electron));
}

/* Backwards, since after a sweep the weights of the second spin are still known. */
static void renew_all_vectors(mc_fermion *self)
{
    for (int electron = electron_count(self) - 1; electron >= 0; electron--)
        renew_vector(self, electron);
    self->moved = false;
}

static void evaluate(spin_part *s, const double r[3], mc_value *rows)
{
    s->orbitals->evaluate(s->orbitals, r, (mc_real *)rows, s->scratch);
}

/* Renews one spin's vectors, and returns their drift. */
static double compare_vectors(mc_fermion *self, spin_part *s)
{
    double largest = 0, change = 0;
    bool finite = true, was_finite = true;
    for (int electron = s->first_electron; electron < s->first_electron + s->table.n; electron++) {
        mc_value *y = vector_of(s, electron);
        find_vector(self, electron, s->trial);
        for (int p = 0; p < s->table.orbitals; p++) {
            const double size = fabs(s->trial[p]), step = fabs(s->trial[p] - y[p]);
            finite &= isfinite(size);
            was_finite &= isfinite(step);
            largest = fmax(largest, size);
            change = fmax(change, step);
            y[p] = s->trial[p];
        }
    }
    if (!finite || largest == 0) return INFINITY;
    return was_finite ? fmin(change / largest, FLT_MAX) : FLT_MAX;
}

static double recompute(mc_fermion *self, double (*positions)[3])
{
    for (int electron = 0; electron < electron_count(self); electron++) {
        spin_part *s = &self->spins[spin_of(self, electron)];
        evaluate(s, positions[electron], rows_of(s, electron));
    }
    double drift = 0;
    for (spin_part *s = self->spins; s < self->spins + MC_SPINS; s++) {
        if (!mc_string_table_invert(&s->table)) drift = INFINITY;
        s->ratios_known = s->weights_known = s->cofactors_known = false;
    }
    for (spin_part *s = self->spins; s < self->spins + MC_SPINS; s++)
        if (s->table.n > 0) drift = fmax(drift, compare_vectors(self, s));
    return *self->chi != 0 && isfinite(fabs(*self->chi)) ? drift : INFINITY;
}

/* sums[k] = rows[k] . y */
MC_INLINE void multiply(const spin_part *s, int electron, const mc_value *rows,
                        mc_value sums[MC_ENGINE_ROWS])
{
    for (int k = 0; k < MC_ENGINE_ROWS; k++)
        sums[k] = mc_row_product(s->orbitals, rows + k * s->stride, vector_of(s, electron));
}

static mc_fermion_derivatives derivatives(const mc_fermion *self, int electron)
{
    const spin_part *s = &self->spins[spin_of(self, electron)];
    mc_value sums[MC_ENGINE_ROWS];
    multiply(s, electron, rows_of(s, electron) + s->stride, sums);
    return mc_fermion_derivatives_of(sums);
}

static void propose(mc_fermion *self, int electron, const double r[3], mc_proposal *move)
{
    spin_part *s = &self->spins[spin_of(self, electron)];
    mc_value sums[MC_ENGINE_ROWS];
    evaluate(s, r, s->trial);
    multiply(s, electron, s->trial, sums);
    mc_fermion_set_proposal(sums, move);
}

static void accept(mc_fermion *self, int electron)
{
    const int spin = spin_of(self, electron);
    spin_part *s = &self->spins[spin], *other = &self->spins[1 - spin];
    memcpy(rows_of(s, electron), s->trial, s->table.row_stride * sizeof(mc_value));
    mc_string_table_update(&s->table, electron - s->first_electron);
    s->ratios_known = s->cofactors_known = other->weights_known = other->cofactors_known = false;
    self->moved = true;
}

static void accept_first(mc_fermion *self, int electron)
{
    accept(self, electron);
    renew_vector(self, electron);
}

static void settle(mc_fermion *self, int electron, bool accepted)
{
    if (accepted) accept(self, electron);
    if (!self->moved) return;
    if (electron + 1 < electron_count(self))
        renew_vector(self, electron + 1);
    else
        renew_all_vectors(self);
}

static void ratios(mc_fermion *self, mc_ratio_request request)
{
    const mc_trial_point *end = request.points + request.count;
    for (int spin = 0; spin < MC_SPINS; spin++) {
        const spin_part *s = &self->spins[spin];
        request.count = 0;
        while (request.points + request.count < end &&
               spin_of(self, request.points[request.count].electron) == spin)
            request.count++;
        if (request.count == 0) continue;
        request.first_electron = s->first_electron;
        request.vectors = (const mc_real *)s->vectors;
        s->orbitals->ratios(s->orbitals, &request, s->scratch);
        request.ratios += request.count;
        request.points += request.count;
    }
}

static bool jump(mc_fermion *self, int electron, const double r[3], mc_proposal *move)
{
    propose(self, electron, r, move);
    if (!mc_fermion_may_jump(move)) return false;
    accept(self, electron);
    renew_all_vectors(self);
    return true;
}

static void each_ratio(mc_fermion *self, const double r[3], double (*out)[2])
{
    for (spin_part *s = self->spins; s < self->spins + MC_SPINS; s++) {
        if (s->table.n == 0) continue;
        evaluate(s, r, s->trial);
        mc_row_products(s->orbitals, s->trial, s->vectors, s->table.n, out + s->first_electron);
    }
}

static double log_amplitude(const mc_fermion *self)
{
    return log(fabs(*self->chi));
}

static double _Complex log_determinants(const mc_fermion *self)
{
    return self->spins[0].table.log_determinant + self->spins[1].table.log_determinant +
           I * carg(*self->chi);
}

/* Fills B, for both spins. */
static void apply_operator(mc_fermion *self, const mc_one_electron_operator *energy)
{
    for (int electron = 0, q = 0; electron < electron_count(self); electron++) {
        spin_part *s = &self->spins[spin_of(self, electron)];
        const int orbitals = s->table.orbitals;
        const mc_value *rows = rows_of(s, electron);
        const double *gradient = energy->jastrow_gradients[electron];
        mc_wide *b = s->operated + (ptrdiff_t)(electron - s->first_electron) * orbitals;
        for (int j = 0; j < orbitals; j++) {
            b[j] = -0.5 * rows[4 * s->stride + j];
            for (int a = 0; a < 3; a++) b[j] -= gradient[a] * rows[(1 + a) * s->stride + j];
            b[j] *= energy->inverse_masses[spin_of(self, electron)];
        }
        for (; q < energy->point_count && energy->points[q].electron == electron; q++) {
            evaluate(s, energy->points[q].r, s->trial);
            for (int j = 0; j < orbitals; j++) b[j] += (double)energy->weights[q] * s->trial[j];
        }
    }
}

/* A sum of r_up r_down over terms, and its slope. */
typedef struct {
    mc_wide value, slope;
} term_sum;

MC_INLINE void add_term(const mc_fermion *self, int term, double weight, term_sum *sum)
{
    const mc_string_table *up = &self->spins[0].table, *down = &self->spins[1].table;
    const int u = self->expansion->strings[term][0], d = self->expansion->strings[term][1];
    sum->value += weight * phased(self->expansion, term, up->ratios[u] * down->ratios[d]);
    sum->slope +=
        weight * phased(self->expansion, term,
                        up->slopes[u] * down->ratios[d] + up->ratios[u] * down->slopes[d]);
}

/* The strings' slopes, from B; returns chi and its own. */
static term_sum find_slopes(mc_fermion *self)
{
    for (spin_part *s = self->spins; s < self->spins + MC_SPINS; s++)
        mc_string_table_find_slopes(&s->table, s->operated);
    term_sum chi = {0};
    for (int k = 0; k < self->expansion->count; k++)
        add_term(self, k, self->expansion->coefficients[k], &chi);
    return chi;
}

static void differentiate(mc_fermion *self, const mc_derivative_block *block,
                          const mc_one_electron_operator *energy, double *o, double *e)
{
    apply_operator(self, energy);
    const term_sum chi = find_slopes(self);
    const mc_wide reciprocal = 1 / chi.value, log_slope = chi.slope * reciprocal;
    for (int p = 0; p < block->count; p++) {
        term_sum sum = {0};
        for (int k = block->starts[p]; k < block->starts[p + 1]; k++)
            add_term(self, block->rates[k].coefficient, block->rates[k].rate, &sum);
        o[p] = creal(sum.value * reciprocal);
        e[p] = creal((sum.slope - sum.value * log_slope) * reciprocal);
    }
}

static const mc_real *vectors(const mc_fermion *self, int spin)
{
    return (const mc_real *)self->spins[spin].vectors;
}

static void respond(mc_fermion *self, mc_real *const operated[MC_SPINS],
                    mc_real *const responses[MC_SPINS])
{
    for (int spin = 0; spin < MC_SPINS; spin++) {
        const spin_part *s = &self->spins[spin];
        const mc_value *b = (const mc_value *)operated[spin];
        for (ptrdiff_t i = 0; i < s->table.n; i++)
            for (int j = 0; j < s->table.orbitals; j++)
                s->operated[i * s->table.orbitals + j] = b[i * s->stride + j];
    }
    const term_sum chi = find_slopes(self);
    for (int spin = 0; spin < MC_SPINS; spin++) {
        spin_part *s = &self->spins[spin];
        find_weights(self, spin);
        mc_string_table_find_cofactors(&s->table);
        weigh_strings(self, spin, self->spins[1 - spin].table.slopes, s->table.weight_slopes);
        mc_string_table_find_cofactor_slopes(&s->table, chi.value, chi.slope);
        for (int i = 0; i < s->table.n; i++)
            mc_string_table_find_response(&s->table, s->operated, i,
                                          (mc_value *)responses[spin] + i * s->stride);
    }
}

const mc_fermion_ops MC_ISA_NAME(MC_NAME(mc_many_determinants)) = {
    .build = build,
    .create = create,
    .attach = attach,
    .recompute = recompute,
    .derivatives = derivatives,
    .propose = propose,
    .settle = settle,
    .accept_first = accept_first,
    .ratios = ratios,
    .jump = jump,
    .each_ratio = each_ratio,
    .log_amplitude = log_amplitude,
    .differentiate = differentiate,
    .vectors = vectors,
    .respond = respond,
    .log_determinants = log_determinants};
