/* Compiled for each complex kind and instruction set.
 * One determinant of spinors (orbitals/spinor.h). A walker's state is the inverse, then the
 * derivatives of the spinors at each electron, then each electron's exp(i s). */
#include "cpu/fermion/parts.h"
#include "determinant/engine.h"

#include <string.h>

/* The spin derivative lies where both a proposal and an electron at rest read it in one pass. */
enum { VALUE, GRADIENT, SPIN_SLOPE = GRADIENT + 3, LAPLACIAN, ROWS, DERIVATIVE_ROWS = ROWS - 1 };

typedef struct {
    int n;
    mc_cpu_orbitals components;
} spinor_tables;

struct mc_fermion {
    const mc_cpu_orbitals *components;
    mc_engine engine;
    mc_value *derivatives; /* [n][DERIVATIVE_ROWS][stride] */
    mc_spin_phase *phases; /* [n] */

    /* Of the latest proposal. */
    mc_real *component_rows; /* [MC_ORBITAL_ROWS][components->stride] */
    mc_value *trial;         /* [ROWS][stride] */
    mc_spin_phase trial_phase;
    mc_value trial_ratio;

    void *scratch;
    mc_stopwatch *stopwatch;
};

static mc_status build(mc_fermion_tables *tables, const mc_model *model, mc_arena *arena,
                       mc_error *err)
{
    const mc_orbitals *source = model->wavefunction.orbitals[0];
    spinor_tables *t = NULL;
    MC_TRY(MC_ALLOCATE(arena, t, 1, err));
    t->n = model->system.electron_count;
    MC_TRY(mc_cpu_orbitals_build(&t->components, source, mc_component_count(source->family, t->n),
                                 mc_component_parts(source->family), arena, err));
    tables->data = t;
    tables->table_bytes = t->components.table_bytes;
    const size_t each = sizeof(mc_value) * ROWS * mc_engine_stride(t->n) + sizeof(mc_spin_phase);
    tables->state_bytes = mc_round_up(t->n * each, MC_ALIGNMENT);
    return MC_OK;
}

static mc_status create(const mc_fermion_tables *tables, int delay_rank, mc_isa isa,
                        mc_stopwatch *stopwatch, mc_arena *arena, mc_fermion **fermion,
                        mc_error *err)
{
    const spinor_tables *t = tables->data;
    MC_TRY(MC_ALLOCATE(arena, *fermion, 1, err));
    mc_fermion *self = *fermion;
    *self = (mc_fermion){.components = &t->components, .stopwatch = stopwatch};
    MC_TRY(mc_engine_create(&self->engine, t->n, delay_rank, isa, arena, err));
    MC_TRY(MC_ALLOCATE(arena, self->component_rows, MC_ORBITAL_ROWS * t->components.stride, err));
    MC_TRY(MC_ALLOCATE(arena, self->trial, ROWS * self->engine.stride, err));
    return mc_arena_allocate(arena, &self->scratch, t->components.scratch_bytes, 1, err);
}

MC_INLINE mc_value *derivatives_of(const mc_fermion *self, int electron)
{
    return self->derivatives + (ptrdiff_t)electron * DERIVATIVE_ROWS * self->engine.stride;
}

static void attach(mc_fermion *self, void *state)
{
    self->engine.inverse = state;
    self->derivatives = self->engine.inverse + (ptrdiff_t)self->engine.n * self->engine.stride;
    self->phases = (mc_spin_phase *)derivatives_of(self, self->engine.n);
}

MC_INLINE mc_spin_phase phase_of(double spin)
{
    return (mc_spin_phase){(mc_real)cos(spin), (mc_real)sin(spin)};
}

MC_INLINE mc_real *trial_row(const mc_fermion *self, ptrdiff_t row)
{
    return (mc_real *)(self->trial + row * self->engine.stride);
}

static void evaluate_trial(mc_fermion *self, const double r[3], mc_spin_phase phase)
{
    const mc_cpu_orbitals *set = self->components;
    const ptrdiff_t n = self->engine.n;
    set->evaluate(set, r, self->component_rows, self->scratch);
    self->trial_phase = phase;
    mc_real *restrict slopes = trial_row(self, SPIN_SLOPE);
    /* Every row leaves its spin derivative there; the values come last. */
    for (ptrdiff_t k = MC_ORBITAL_ROWS - 1; k >= 0; k--) {
        const mc_real *restrict from = self->component_rows + k * set->stride;
        mc_real *restrict to = trial_row(self, k < SPIN_SLOPE ? k : LAPLACIAN);
#pragma omp simd
        for (ptrdiff_t j = 0; j < n; j++)
            mc_spinor_combine(from + MC_SPINOR_REALS * j, phase, to + 2 * j, slopes + 2 * j);
    }
}

static void keep_trial(mc_fermion *self, int electron)
{
    memcpy(derivatives_of(self, electron), trial_row(self, GRADIENT),
           sizeof(mc_value) * DERIVATIVE_ROWS * self->engine.stride);
    self->phases[electron] = self->trial_phase;
}

static double recompute(mc_fermion *self, double (*positions)[3])
{
    const double *spins = (const double *)(positions + self->engine.n);
    for (int i = 0; i < self->engine.n; i++) {
        evaluate_trial(self, positions[i], phase_of(spins[i]));
        mc_engine_set_row(&self->engine, i, self->trial);
        keep_trial(self, i);
    }
    return mc_engine_invert(&self->engine);
}

static mc_fermion_derivatives derivatives(const mc_fermion *self, int electron)
{
    mc_value sums[ROWS];
    mc_engine_spinor_ratios(&self->engine, electron, derivatives_of(self, electron),
                            sums + GRADIENT);
    mc_fermion_derivatives found = mc_fermion_derivatives_of(
        (mc_value[]){sums[GRADIENT], sums[GRADIENT + 1], sums[GRADIENT + 2], sums[LAPLACIAN]});
    found.spin_gradient = creal(sums[SPIN_SLOPE]);
    return found;
}

static void weigh(mc_fermion *self, int electron, const double r[3], mc_spin_phase phase,
                  mc_proposal *move)
{
    mc_value sums[MC_SPINOR_ENGINE_ROWS];
    evaluate_trial(self, r, phase);
    mc_engine_spinor_ratios(&self->engine, electron, self->trial, sums);
    self->trial_ratio = sums[VALUE];
    mc_fermion_set_proposal(sums, move);
    move->spin.velocity = (mc_real)creal(sums[SPIN_SLOPE] / (mc_wide)sums[VALUE]);
}

static void propose(mc_fermion *self, int electron, const double r[3], mc_proposal *move)
{
    weigh(self, electron, r, phase_of(move->spin.to), move);
}

static void accept(mc_fermion *self, int electron)
{
    mc_engine_accept(&self->engine, electron, self->trial, self->trial_ratio);
    keep_trial(self, electron);
}

static void settle(mc_fermion *self, int electron, bool accepted)
{
    if (accepted) accept(self, electron);
    mc_flush_if_due(&self->engine, electron, self->stopwatch);
}

static void ratios(mc_fermion *self, mc_ratio_request request)
{
    request.vectors = (const mc_real *)self->engine.inverse;
    self->components->ratios(self->components, &request, self->scratch);
}

static bool jump(mc_fermion *self, int electron, const double r[3], mc_proposal *move)
{
    weigh(self, electron, r, self->phases[electron], move);
    if (!mc_fermion_may_jump(move)) return false;
    mc_engine_replace(&self->engine, electron, self->trial, self->trial_ratio);
    keep_trial(self, electron);
    return true;
}

static double log_amplitude(const mc_fermion *self)
{
    (void)self;
    return 0;
}

static double _Complex log_determinants(const mc_fermion *self)
{
    return self->engine.log_determinant;
}

const mc_fermion_ops MC_ISA_NAME(MC_NAME(mc_spinors)) = {.build = build,
                                                         .create = create,
                                                         .attach = attach,
                                                         .recompute = recompute,
                                                         .derivatives = derivatives,
                                                         .propose = propose,
                                                         .settle = settle,
                                                         accept,
                                                         .ratios = ratios,
                                                         .jump = jump,
                                                         .log_amplitude = log_amplitude,
                                                         .log_determinants = log_determinants};
