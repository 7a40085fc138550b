/* Every bin of every kind of observable, on any back end, against the reference. */
#include "support/crowd_fixture.h"
#include "support/reference_coulomb.h"
#include "support/reference_orbitals.h"
#include "support/testing.h"

#include <complex.h>

enum { WALKERS = 3, K_COUNT = 3, BASIS = 3, OBSERVABLES = 9, MOST_BINS = 256 };

/* A skewed box that some electrons are outside of. */
static mc_box make_box(void)
{
    mc_error err;
    mc_cell cell;
    const mc_cell_spec spec = {.boundary = MC_PERIODIC,
                               .lattice = {{4.1, 0.3, 0}, {-0.4, 3.6, 0.5}, {0.2, 0, 4.4}}};
    assert_ok(mc_cell_build(&spec, &cell, &err));
    mc_box box = {.corner = {0.1, -0.3, 0.2}};
    memcpy(box.edges, cell.lattice, sizeof box.edges);
    memcpy(box.inverse, cell.inverse, sizeof box.inverse);
    return box;
}

static void describe(sample *s, mc_observables *all)
{
    const mc_box box = make_box();
    const mc_cell *cell = &s->setup.model.system.cell;
    double(*k)[3] = sample_allocate(s, K_COUNT, sizeof *k);
    for (int i = 0; i < K_COUNT; i++)
        for (int a = 0; a < 3; a++)
            k[i][a] = cell->periodic ? 2 * MC_PI * (cell->inverse[a][i] - i * cell->inverse[a][0])
                                     : sample_noise(i, a);
    const int up = s->recipe.up, down = s->recipe.down;
    double(*sites)[3] = sample_allocate(s, up + down, sizeof *sites);
    for (int i = 0; i < up + down; i++)
        for (int a = 0; a < 3; a++) sites[i][a] = 9 * sample_noise(i, a);
    const mc_observable list[OBSERVABLES] = {
        {MC_DENSITY, .size = 48, .box = box, .wraps = true, .grid = {2, 3, 4}},
        {MC_DENSITY, .size = 12, .box = box, .grid = {3, 1, 2}},
        {MC_PAIR_CORRELATION, .size = 21, .bins = 7, .range = 3.5},
        {MC_STRUCTURE_FACTOR, .size = (size_t)3 * K_COUNT, .k_count = K_COUNT, .k = k},
        {MC_MOMENTUM, .size = K_COUNT, .box = box, .point_count = 3, .k_count = K_COUNT, .k = k},
        {MC_DENSITY_MATRIX, .size = (size_t)4 * BASIS * BASIS, .box = box, .grid = {2, 1, 2},
         .point_count = 4, .basis = sample_orbital_set(s, BASIS, 2)},
        {MC_GROUP_KINETIC, .size = MC_SPINS},
        {MC_SITE_DEVIATION, .size = up, .spin = 0, .site_count = up, .sites = sites},
        {MC_SITE_DEVIATION, .size = (size_t)3 * down, .spin = 1, .site_count = down,
         .sites = sites + up, .by_axis = true}};
    *all = (mc_observables){.count = OBSERVABLES,
                            .list = sample_allocate(s, OBSERVABLES, sizeof *list)};
    for (int i = 0; i < OBSERVABLES; i++) {
        all->list[i] = list[i];
        all->list[i].first = all->bins;
        all->bins += list[i].size;
    }
}

/* One walker's share of one observable. */
typedef struct {
    const reference_walker *walker;
    const mc_system *system;
    const mc_observable *observable;
    double weight, *bins;
} share;

static size_t spin_of(const share *s, int electron)
{
    return electron >= s->system->spin_count[0];
}

static void add_density(const share *s, int i)
{
    const mc_observable *density = s->observable;
    size_t cell = spin_of(s, i);
    for (int a = 0; a < 3; a++) {
        double reduced = 0;
        for (int k = 0; k < 3; k++)
            reduced +=
                (s->walker->positions[i][k] - density->box.corner[k]) * density->box.inverse[k][a];
        if (floor(reduced) != 0 && !density->wraps) return;
        cell = cell * density->grid[a] + (size_t)((reduced - floor(reduced)) * density->grid[a]);
    }
    s->bins[cell] += s->weight;
}

static void add_pairs(const share *s, int i)
{
    const int bins = s->observable->bins;
    for (int j = 0; j < i; j++) {
        double d[3];
        const double x = reference_distance(&s->system->cell, s->walker->positions[i],
                                            s->walker->positions[j], d) /
                         s->observable->range;
        if (x < 1)
            s->bins[(spin_of(s, i) + spin_of(s, j)) * bins + (size_t)(x * bins)] += s->weight;
    }
}

static void add_waves(const share *s, int i)
{
    for (size_t k = 0; k < K_COUNT; k++) {
        const double phase = mc_dot(s->observable->k[k], s->walker->positions[i]);
        s->bins[3 * k] += s->weight * cos(phase);
        s->bins[3 * k + 1] += s->weight * sin(phase);
        for (int j = 0; j < s->system->electron_count; j++)
            s->bins[3 * k + 2] +=
                s->weight * cos(phase - mc_dot(s->observable->k[k], s->walker->positions[j]));
    }
}

static void add_deviation(const share *s, int i)
{
    const mc_observable *o = s->observable;
    const size_t site = i - spin_of(s, i) * s->system->spin_count[0];
    if ((int)spin_of(s, i) != o->spin) return;
    double d[3];
    reference_distance(&s->system->cell, s->walker->positions[i], o->sites[site], d);
    for (int a = 0; a < 3; a++)
        s->bins[o->by_axis ? 3 * site + a : site] += s->weight * d[a] * d[a];
}

static void add_point(const share *s, int i, const double point[3])
{
    const mc_observable *o = s->observable;
    const double *r = s->walker->positions[i];
    const reference_ratio ratio = reference_ratio_at(s->walker, i, point);
    const double complex factor = s->weight * ratio.determinant * ratio.jastrow;
    for (int k = 0; k < o->k_count; k++)
        s->bins[k] += creal(factor * cexp(I * (mc_dot(o->k[k], r) - mc_dot(o->k[k], point))));
    if (o->kind == MC_MOMENTUM) return;
    double complex there[BASIS], here[BASIS];
    reference_orbitals(o->basis, s->walker->model->wavefunction.is_complex, point,
                       (double(*)[2])there);
    reference_orbitals(o->basis, s->walker->model->wavefunction.is_complex, r, (double(*)[2])here);
    double *bin = s->bins + spin_of(s, i) * 2 * BASIS * BASIS;
    for (int a = 0; a < BASIS; a++)
        for (int b = 0; b < BASIS; b++) {
            *bin++ += creal(conj(there[a]) * factor * here[b]);
            *bin++ += cimag(conj(there[a]) * factor * here[b]);
        }
}

static void add_share(const share *s, int index, mc_stream stream)
{
    const mc_observable_kind kind = s->observable->kind;
    for (int i = 0; i < s->system->electron_count; i++) {
        if (kind == MC_DENSITY) add_density(s, i);
        if (kind == MC_PAIR_CORRELATION) add_pairs(s, i);
        if (kind == MC_STRUCTURE_FACTOR) add_waves(s, i);
        if (kind == MC_SITE_DEVIATION) add_deviation(s, i);
        if (kind == MC_GROUP_KINETIC)
            s->bins[spin_of(s, i)] += s->weight * reference_kinetic(s->walker, i);
        for (int q = 0; q < s->observable->point_count; q++) {
            double point[3];
            mc_observable_point(s->observable, index, stream, q, point);
            add_point(s, i, point);
        }
    }
}

static void accumulate(test_crowd *crowd, const mc_step_rule *rule, double *expected)
{
    mc_error err;
    const mc_observables *all = crowd->setting.observables;
    const double weights[WALKERS] = {0.7, 1.9, 1.1};
    assert_ok(crowd->ops->accumulate(crowd->crowds, WALKERS, crowd->ids, rule->key,
                                     rule->first_sweep, weights, &err));
    for (int w = 0; w < WALKERS; w++) {
        reference_walker walker;
        reference_walker_create(crowd->sample, crowd->positions + w * crowd->coordinates, &walker);
        for (int i = 0; i < all->count; i++) {
            double *bins = expected + all->list[i].first;
            const share s = {&walker, &walker.model->system, &all->list[i], weights[w], bins};
            add_share(&s, i, (mc_stream){rule->key, crowd->ids[w], rule->first_sweep});
        }
        reference_walker_release(&walker);
    }
}

/* Each term is rounded to 2^-32, and that is all the error of a count. */
static void assert_bins(const test_crowd *crowd, const double *expected)
{
    mc_error err;
    const mc_observables *all = crowd->setting.observables;
    mc_bin bins[MOST_BINS];
    assert_ok(crowd->ops->take_observables(crowd->crowds, bins, &err));
    for (const mc_observable *o = all->list; o < all->list + all->count; o++) {
        double largest = 0;
        for (size_t b = 0; b < o->size; b++) largest = fmax(largest, fabs(expected[o->first + b]));
        const double method = o->kind == MC_GROUP_KINETIC ? 1e-5 : 1e-8; /* finite differences */
        const double tolerance = 1e-7 + largest * (crowd_uses_floats(crowd) ? 5e-4 : method);
        for (size_t b = o->first; b < o->first + o->size; b++) {
            const double found = (double)bins[b].whole + (double)bins[b].fraction * 0x1p-32;
            if (!(fabs(found - expected[b]) <= tolerance))
                fail_msg("observable %d, bin %zu is %.10g; expected %.10g within %.2g",
                         (int)(o - all->list), b - o->first, found, expected[b], tolerance);
        }
    }
}

static void bins_after_steps(sample *s, bool mixed)
{
    mc_observables all;
    test_crowd crowd;
    double expected[MOST_BINS] = {0};
    describe(s, &all);
    const crowd_setting setting = {
        .mixed = mixed, .walkers = WALKERS, .spare_slots = 1, .crowds = 2, .observables = &all};
    crowd_open(s, setting, &crowd);
    mc_step_rule rule = dmc_rule(MC_T_MOVES_V1);
    rule.t_move_gamma = 4;
    for (int step = 0; step < 2; step++) {
        crowd_step(&crowd, &rule);
        accumulate(&crowd, &rule, expected);
    }
    assert_bins(&crowd, expected);
    assert_bins(&crowd, (double[MOST_BINS]){0});
    crowd_assert_energies(&crowd);
    crowd_close(&crowd);
}

static bool is_varied(const sample_recipe *recipe)
{
    return strcmp(recipe->name, "gas-twisted") == 0 || strcmp(recipe->name, "jastrow-only") == 0 ||
           strcmp(recipe->name, "rich-three-body-complex") == 0 || has_everything(recipe) ||
           strcmp(recipe->name, "waves-only") == 0 ||
           strcmp(recipe->name, "periodic-gaussians-complex") == 0 || recipe->trapped;
}

static bool has_flux_or_cusps(const sample_recipe *recipe)
{
    return recipe->flux || recipe->cusps;
}

int main(void)
{
    const crowd_check checks[] = {CROWD_CHECK(bins_after_steps, is_varied), {0}};
    const crowd_check backflow_checks[] = {CROWD_CHECK(bins_after_steps, has_flux_or_cusps), {0}};
    return run_crowd_checks(checks, small_recipes) | run_crowd_checks(checks, rich_recipes) |
           run_crowd_checks(backflow_checks, backflow_recipes);
}
