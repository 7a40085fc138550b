/* Compiled for each scalar kind and instruction set.
 * Determinants with backflow. A walker's state is only a copy of its positions; the rest is the
 * thread's, and is made when a step first needs it. */
#include "backflow/derivatives.h"
#include "backflow/elimination.h"
#include "cpu/fermion/parts.h"

typedef struct {
    mc_backflow_tables shared;
    mc_jet_tables jets[MC_SPINS];
    mc_cpu_orbitals orbitals[MC_SPINS];
    const mc_backflow *form;
    mc_real *numbers;
} backflow_tables;

/* An electron's orbitals at the point where they were last wanted. */
typedef struct {
    double point[3];
    mc_real *rows;
} kept_rows;

struct mc_fermion {
    const backflow_tables *tables;
    mc_backflow_work *work;
    kept_rows *kept; /* [electrons] */
    void *scratch;
    bool *is_begun, *is_measured; /* of the work */
};

static const mc_value *rows_at(const mc_backflow_work *w, int spin, int row)
{
    const mc_fermion *self = w->own;
    const mc_cpu_orbitals *set = &self->tables->orbitals[spin];
    const int electron = w->tables.spins[spin].first + row;
    const double *x = w->points[electron];
    kept_rows *kept = &self->kept[electron];
    if (kept->point[0] != x[0] || kept->point[1] != x[1] || kept->point[2] != x[2]) {
        memcpy(kept->point, x, sizeof kept->point);
        set->evaluate(set, x, kept->rows, self->scratch);
    }
    return (const mc_value *)kept->rows;
}

MC_SHARED void mc_backflow_values(const mc_backflow_work *w, int spin, mc_row_list list,
                                  mc_value *rows)
{
    for (int a = 0; a < list.count; a++)
        memcpy(rows + (ptrdiff_t)a * w->tables.spins[spin].pitch,
               rows_at(w, spin, mc_row_number(list, a)),
               w->tables.spins[spin].count * sizeof *rows);
}

MC_SHARED void mc_backflow_gradients(const mc_backflow_work *w, int spin, mc_row_list list,
                                     const mc_value *vectors, bool packed, mc_value (*slopes)[3])
{
    const mc_fermion *self = w->own;
    const ptrdiff_t stride = self->tables->orbitals[spin].stride / MC_PARTS,
                    pitch = w->tables.spins[spin].pitch;
    for (int a = 0; a < list.count; a++) {
        const int row = mc_row_number(list, a);
        mc_dot_three_rows(rows_at(w, spin, row) + stride, stride,
                          vectors + (packed ? a : row) * pitch, w->tables.spins[spin].count,
                          slopes[w->tables.spins[spin].first + row]);
    }
}

MC_SHARED mc_polar mc_backflow_eliminate(const mc_backflow_work *w, mc_value *matrix, int order,
                                         int pitch, bool inverts)
{
    return mc_eliminate_in_memory(w, matrix, order, pitch, inverts);
}

static void reload(const mc_fermion_tables *tables)
{
    const backflow_tables *t = tables->data;
    for (int k = 0; k < t->form->number_count; k++) t->numbers[k] = (mc_real)t->form->numbers[k];
}

static mc_status build(mc_fermion_tables *tables, const mc_model *model, mc_arena *arena,
                       mc_error *err)
{
    const mc_system *system = &model->system;
    const mc_orbitals *const *sources = model->wavefunction.orbitals;
    backflow_tables *t = NULL;
    mc_four *sites = NULL;
    MC_TRY(MC_ALLOCATE(arena, t, 1, err));
    tables->data = t;
    tables->state_bytes = mc_round_up(sizeof(double[3]) * system->electron_count, MC_ALIGNMENT);
    t->form = &model->wavefunction.backflow->form;
    t->shared = mc_backflow_tables_of(system, t->form, sources, MC_LANES / MC_PARTS, t->jets);
    MC_TRY(mc_spin_orbitals_build(t->orbitals, sources, system->spin_count, &tables->table_bytes,
                                  arena, err));
    MC_TRY(MC_ALLOCATE(arena, t->numbers, t->form->number_count, err));
    MC_TRY(MC_ALLOCATE(arena, sites, system->ion_count, err));
    for (int ion = 0; ion < system->ion_count; ion++)
        sites[ion] = mc_coordinates_of(&system->cell, system->ion_positions[ion]);
    t->shared.links.sites = sites;
    t->shared.links.numbers = t->numbers;
    for (mc_jet_tables *set = t->jets; set < t->jets + MC_SPINS; set++) {
        mc_real *coefficients = NULL;
        MC_TRY(MC_ALLOCATE(arena, coefficients, mc_jet_coefficient_count(set), err));
        for (size_t k = 0; k < mc_jet_coefficient_count(set); k++)
            coefficients[k] = mc_jet_coefficient(set, k);
        set->coefficients = coefficients;
    }
    reload(tables);
    return MC_OK;
}

static mc_status create(const mc_fermion_tables *tables, int delay_rank, mc_isa isa,
                        mc_stopwatch *stopwatch, mc_arena *arena, mc_fermion **fermion,
                        mc_error *err)
{
    (void)delay_rank, (void)isa, (void)stopwatch;
    const backflow_tables *t = tables->data;
    MC_TRY(MC_ALLOCATE(arena, *fermion, 1, err));
    mc_fermion *self = *fermion;
    self->tables = t;
    MC_TRY(MC_ALLOCATE(arena, self->is_begun, 2, err));
    self->is_measured = self->is_begun + 1;
    MC_TRY(MC_ALLOCATE(arena, self->work, 1, err));
    self->work->own = self;
    mc_work_memory counted = {0}, memory = {0};
    mc_lay_out_work(&t->shared, MC_FOR_DERIVATIVES, 1, &counted, self->work);
    MC_TRY(MC_ALLOCATE(arena, memory.slow, counted.slow_bytes, err));
    mc_lay_out_work(&t->shared, MC_FOR_DERIVATIVES, 1, &memory, self->work);
    MC_TRY(mc_arena_allocate(arena, &self->scratch,
                             t->orbitals[0].scratch_bytes + t->orbitals[1].scratch_bytes, 1, err));
    MC_TRY(MC_ALLOCATE(arena, self->kept, t->shared.electrons, err));
    for (int i = 0; i < t->shared.electrons; i++) {
        self->kept[i].point[0] = NAN;
        MC_TRY(MC_ALLOCATE(arena, self->kept[i].rows,
                           MC_ORBITAL_ROWS * t->orbitals[mc_backflow_spin(&t->shared, i)].stride,
                           err));
    }
    return MC_OK;
}

static void attach(mc_fermion *self, void *state)
{
    self->work->positions = state;
    *self->is_begun = *self->is_measured = false;
}

static mc_backflow_work *begun(const mc_fermion *self)
{
    if (!*self->is_begun) mc_backflow_begin(self->work);
    *self->is_begun = true;
    return self->work;
}

static mc_backflow_work *measured(const mc_fermion *self)
{
    if (!*self->is_measured) mc_backflow_measure(self->work);
    *self->is_begun = *self->is_measured = true;
    return self->work;
}

static double recompute(mc_fermion *self, double (*positions)[3])
{
    memcpy(self->work->positions, positions, self->tables->shared.electrons * sizeof *positions);
    *self->is_begun = *self->is_measured = false;
    return isfinite(mc_backflow_determinant(begun(self)).modulus) ? 0 : INFINITY;
}

static mc_fermion_derivatives derivatives(const mc_fermion *self, int electron)
{
    const mc_backflow_slopes *d = &measured(self)->results[electron];
    return mc_fermion_derivatives_of(
        (mc_value[]){d->gradient[0], d->gradient[1], d->gradient[2], d->laplacian});
}

static mc_fermion_derivatives gradient(const mc_fermion *self, int electron)
{
    const mc_four found = mc_backflow_gradient(begun(self), electron);
    return (mc_fermion_derivatives){.gradient = {found.at[0], found.at[1], found.at[2]}};
}

static void propose(mc_fermion *self, int electron, const double r[3], mc_proposal *move)
{
    const mc_value sums[4] = {mc_backflow_try(begun(self), electron, mc_place_of(r), MC_TRY_MOVE)};
    const mc_four found = mc_backflow_trial_gradient(self->work);
    mc_fermion_set_proposal(sums, move);
    for (int a = 0; a < 3; a++) move->velocity[a] = found.at[a];
}

static void accept(mc_fermion *self, int electron)
{
    (void)electron;
    mc_backflow_accept(self->work);
    *self->is_measured = false;
}

static void settle(mc_fermion *self, int electron, bool accepted)
{
    if (accepted) accept(self, electron);
}

static void ratios(mc_fermion *self, mc_ratio_request request)
{
    for (int p = 0; p < request.count; p++)
        request.ratios[p] = creal(mc_backflow_try(begun(self), request.points[p].electron,
                                                  mc_place_of(request.points[p].r), MC_TRY_RATIO));
}

static bool jump(mc_fermion *self, int electron, const double r[3], mc_proposal *move)
{
    propose(self, electron, r, move);
    if (!mc_fermion_may_jump(move)) return false;
    accept(self, electron);
    return true;
}

static void each_ratio(mc_fermion *self, const double r[3], double (*out)[2])
{
    for (int i = 0; i < self->tables->shared.electrons; i++) {
        const mc_value ratio = mc_backflow_try(begun(self), i, mc_place_of(r), MC_TRY_RATIO);
        out[i][0] = creal(ratio);
        out[i][1] = cimag(ratio);
    }
}

static double _Complex jump_all(mc_fermion *self, double (*positions)[3])
{
    const mc_polar before = mc_backflow_determinant(begun(self));
    recompute(self, positions);
    const mc_polar after = mc_backflow_determinant(self->work);
    return after.modulus - before.modulus + I * carg((double _Complex)(after.phase / before.phase));
}

static double log_amplitude(const mc_fermion *self)
{
    return mc_backflow_determinant(measured(self)).modulus;
}

static double _Complex log_determinants(const mc_fermion *self)
{
    return I * carg((double _Complex)mc_backflow_determinant(begun(self)).phase);
}

static void differentiate(mc_fermion *self, const mc_derivative_block *block,
                          const mc_one_electron_operator *energy, double *o, double *e)
{
    mc_backflow_work *w = self->work;
    for (int i = 0; i < w->tables.electrons; i++)
        for (int a = 0; a < 3; a++)
            w->adjoints[i].jastrow_gradient[a] = (mc_real)energy->jastrow_gradients[i][a];
    mc_backflow_begin_derivatives(w);
    for (int p = 0; p < energy->point_count; p++)
        mc_backflow_differentiate_point(w, energy->points[p].electron,
                                        mc_place_of(energy->points[p].r), energy->weights[p]);
    mc_backflow_end_derivatives(w);
    for (int p = 0; p < block->count; p++) {
        const mc_coefficient_sums total = mc_chain_rule(block, p, w->totals);
        o[p] = total.o;
        e[p] = total.e;
    }
}

const mc_fermion_ops MC_ISA_NAME(MC_NAME(mc_backflow_part)) = {.build = build,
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
                                                               .differentiate = differentiate,
                                                               .log_determinants = log_determinants,
                                                               .gradient = gradient,
                                                               .jump_all = jump_all,
                                                               .reload = reload};
