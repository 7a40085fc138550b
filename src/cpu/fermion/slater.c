/* Compiled for each scalar kind and instruction set.
 * A walker's state is both inverses, one after the other, and then the gradients and Laplacians of
 * the orbitals at each electron, which are cheaper to read back than to evaluate again. */
#include "cpu/fermion/parts.h"
#include "determinant/engine.h"

#include <string.h>

enum { DERIVATIVE_ROWS = MC_ORBITAL_ROWS - 1 };

typedef struct {
    mc_cpu_orbitals orbitals[MC_SPINS]; /* a count of 0 where there is no determinant */
    bool shared;                        /* both are the same */
    const int *counts;                  /* electrons of each spin */
} slater_tables;

typedef struct {
    const mc_cpu_orbitals *orbitals;
    int first_electron;
    mc_engine engine;
    mc_value *derivatives; /* [n][DERIVATIVE_ROWS][stride] */
    mc_value *trial;       /* [MC_ORBITAL_ROWS][stride] at the latest proposal */
    void *scratch;
} determinant;

struct mc_fermion {
    const slater_tables *tables;
    determinant spins[MC_SPINS];
    mc_value trial_ratio;
    mc_stopwatch *stopwatch;
};

static size_t matrix_values(const mc_cpu_orbitals *orbitals)
{
    return (size_t)orbitals->count * (size_t)(orbitals->stride / MC_PARTS);
}

static mc_status build(mc_fermion_tables *tables, const mc_model *model, mc_arena *arena,
                       mc_error *err)
{
    const mc_orbitals *const *sources = model->wavefunction.orbitals;
    const int *counts = model->system.spin_count;
    slater_tables *t = NULL;
    MC_TRY(MC_ALLOCATE(arena, t, 1, err));
    tables->data = t;
    tables->orbitals = t->orbitals;
    t->counts = counts;
    t->shared = sources[0] == sources[1] && counts[0] == counts[1];
    MC_TRY(mc_spin_orbitals_build(t->orbitals, sources, counts, &tables->table_bytes, arena, err));
    for (int spin = 0; spin < MC_SPINS; spin++)
        tables->state_bytes +=
            MC_ORBITAL_ROWS * matrix_values(&t->orbitals[spin]) * sizeof(mc_value);
    return MC_OK;
}

static mc_status create(const mc_fermion_tables *tables, int delay_rank, mc_isa isa,
                        mc_stopwatch *stopwatch, mc_arena *arena, mc_fermion **fermion,
                        mc_error *err)
{
    MC_TRY(MC_ALLOCATE(arena, *fermion, 1, err));
    mc_fermion *self = *fermion;
    self->tables = tables->data;
    self->stopwatch = stopwatch;
    for (int spin = 0; spin < MC_SPINS; spin++) {
        determinant *d = &self->spins[spin];
        d->orbitals = &self->tables->orbitals[spin];
        d->first_electron = spin * self->tables->counts[0];
        const int n = d->orbitals->count;
        if (n == 0) continue;
        MC_TRY(mc_engine_create(&d->engine, n, delay_rank < n ? delay_rank : n, isa, arena, err));
        MC_TRY(MC_ALLOCATE(arena, d->trial, MC_ORBITAL_ROWS * d->engine.stride, err));
        MC_TRY(mc_arena_allocate(arena, &d->scratch, d->orbitals->scratch_bytes, 1, err));
    }
    return MC_OK;
}

static void attach(mc_fermion *self, void *state)
{
    determinant *up = &self->spins[0], *down = &self->spins[1];
    up->engine.inverse = state;
    down->engine.inverse = up->engine.inverse + matrix_values(up->orbitals);
    up->derivatives = down->engine.inverse + matrix_values(down->orbitals);
    down->derivatives = up->derivatives + DERIVATIVE_ROWS * matrix_values(up->orbitals);
}

MC_INLINE int spin_of(const mc_fermion *self, int electron)
{
    return electron >= self->spins[1].first_electron;
}

MC_INLINE mc_value *derivatives_of(const determinant *d, int i)
{
    return d->derivatives + (ptrdiff_t)i * DERIVATIVE_ROWS * d->engine.stride;
}

MC_INLINE void evaluate_trial(determinant *d, const double r[3])
{
    d->orbitals->evaluate(d->orbitals, r, (mc_real *)d->trial, d->scratch);
}

static void keep_trial_derivatives(determinant *d, int i)
{
    memcpy(derivatives_of(d, i), d->trial + d->engine.stride,
           sizeof(mc_value) * DERIVATIVE_ROWS * d->engine.stride);
}

static double recompute(mc_fermion *self, double (*positions)[3])
{
    double drift = 0;
    for (determinant *d = self->spins; d < self->spins + MC_SPINS; d++) {
        if (d->engine.n == 0) continue;
        for (int i = 0; i < d->engine.n; i++) {
            evaluate_trial(d, positions[d->first_electron + i]);
            mc_engine_set_row(&d->engine, i, d->trial);
            keep_trial_derivatives(d, i);
        }
        drift = fmax(drift, mc_engine_invert(&d->engine));
    }
    return drift;
}

static mc_fermion_derivatives derivatives(const mc_fermion *self, int electron)
{
    const determinant *d = &self->spins[spin_of(self, electron)];
    const int i = electron - d->first_electron;
    mc_value sums[MC_ENGINE_ROWS] = {0};
    if (d->engine.n > 0) mc_engine_ratios(&d->engine, i, derivatives_of(d, i), sums);
    return mc_fermion_derivatives_of(sums);
}

static void propose(mc_fermion *self, int electron, const double r[3], mc_proposal *move)
{
    determinant *d = &self->spins[spin_of(self, electron)];
    mc_value sums[MC_ENGINE_ROWS] = {1};
    if (d->engine.n > 0) {
        evaluate_trial(d, r);
        mc_engine_ratios(&d->engine, electron - d->first_electron, d->trial, sums);
    }
    self->trial_ratio = sums[0];
    mc_fermion_set_proposal(sums, move);
}

static void accept(mc_fermion *self, int electron)
{
    determinant *d = &self->spins[spin_of(self, electron)];
    if (d->engine.n == 0) return;
    mc_engine_accept(&d->engine, electron - d->first_electron, d->trial, self->trial_ratio);
    keep_trial_derivatives(d, electron - d->first_electron);
}

static void settle(mc_fermion *self, int electron, bool accepted)
{
    determinant *d = &self->spins[spin_of(self, electron)];
    if (accepted) accept(self, electron);
    mc_flush_if_due(&d->engine, electron - d->first_electron, self->stopwatch);
}

static void ratios(mc_fermion *self, mc_ratio_request request)
{
    /* Spins with the same orbitals go in one batch, since their inverses are adjacent. */
    const int total = request.count;
    int up_points = self->tables->shared ? total : 0;
    while (up_points < total && spin_of(self, request.points[up_points].electron) == 0) up_points++;
    for (int spin = 0; spin < MC_SPINS; spin++) {
        const determinant *d = &self->spins[spin];
        request.count = spin == 0 ? up_points : total - up_points;
        request.vectors = (const mc_real *)d->engine.inverse;
        request.first_electron = d->first_electron;
        if (d->engine.n > 0)
            d->orbitals->ratios(d->orbitals, &request, d->scratch);
        else
            for (int p = 0; p < request.count; p++) request.ratios[p] = 1;
        request.points += request.count;
        request.ratios += request.count;
    }
}

static bool jump(mc_fermion *self, int electron, const double r[3], mc_proposal *move)
{
    propose(self, electron, r, move);
    if (!mc_fermion_may_jump(move)) return false;
    determinant *d = &self->spins[spin_of(self, electron)];
    if (d->engine.n == 0) return true;
    mc_engine_replace(&d->engine, electron - d->first_electron, d->trial, self->trial_ratio);
    keep_trial_derivatives(d, electron - d->first_electron);
    return true;
}

static void each_ratio(mc_fermion *self, const double r[3], double (*out)[2])
{
    for (int spin = 0; spin < MC_SPINS; spin++) {
        determinant *d = &self->spins[spin];
        double(*own)[2] = out + d->first_electron;
        if (d->engine.n > 0) {
            evaluate_trial(d, r);
            mc_row_products(d->orbitals, d->trial, d->engine.inverse, d->engine.n, own);
        } else {
            for (int i = 0; i < self->tables->counts[spin]; i++)
                memcpy(own[i], (double[]){1, 0}, sizeof *own);
        }
    }
}

static double log_amplitude(const mc_fermion *self)
{
    (void)self;
    return 0;
}

static const mc_real *vectors(const mc_fermion *self, int spin)
{
    return (const mc_real *)self->spins[spin].engine.inverse;
}

static void respond(mc_fermion *self, mc_real *const operated[MC_SPINS],
                    mc_real *const responses[MC_SPINS])
{
    for (int spin = 0; spin < MC_SPINS; spin++) {
        const determinant *d = &self->spins[spin];
        const ptrdiff_t stride = d->engine.stride;
        const mc_value *b = (const mc_value *)operated[spin], *x = d->engine.inverse;
        for (int i = 0; i < d->engine.n; i++) {
            mc_value *restrict z = (mc_value *)responses[spin] + i * stride;
            memset(z, 0, stride * sizeof *z);
            for (int j = 0; j < d->engine.n; j++) {
                const mc_value product =
                    mc_row_product(d->orbitals, b + j * stride, x + i * stride);
                for (int h = 0; h < stride; h++) z[h] -= product * x[j * stride + h];
            }
        }
    }
}

static double _Complex log_determinants(const mc_fermion *self)
{
    return self->spins[0].engine.log_determinant + self->spins[1].engine.log_determinant;
}

const mc_fermion_ops MC_ISA_NAME(MC_NAME(mc_slater)) = {.build = build,
                                                        .create = create,
                                                        .attach = attach,
                                                        .recompute = recompute,
                                                        .derivatives = derivatives,
                                                        .propose = propose,
                                                        .settle = settle,
                                                        .accept_first = accept,
                                                        .ratios = ratios,
                                                        .jump = jump,
                                                        .each_ratio = each_ratio,
                                                        .log_amplitude = log_amplitude,
                                                        .vectors = vectors,
                                                        .respond = respond,
                                                        .log_determinants = log_determinants};
