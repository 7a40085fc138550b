/* The search on force fields with noise, whose minima are known. They are written in Cartesian
 * terms, and their constants are not the model's. */
#include "base/constants.h"
#include "base/random.h"
#include "relax/search.h"
#include "support/testing.h"

enum { MOST_ATOMS = 8, SIZE = 3 * MOST_ATOMS, MOST_POINTS = 40, BLOCKS = 24 };
static const double DEGREE = MC_PI / 180, BOND_ERROR = 0.002, ANGLE_ERROR = 0.15;

/* Two atoms: Morse's bond. Three: k (cos - cos0)^2 / 2 sin0^2, or k (1 + cos) if it is straight. */
typedef struct {
    int atoms[3]; /* from 1 */
    double value, stiffness;
} term;

typedef struct {
    const char *name;
    int most_points; /* on average */
    int count, elements[MOST_ATOMS];
    double start[MOST_ATOMS][3];
    term terms[20];
    double ends;   /* the repulsion of atoms that share no term, which makes the torsions */
    bool is_dimer; /* of two waters with point charges, whose attraction shifts their own minima */
} field;

static double separation(const double *x, int a, int b)
{
    const double *p = x + 3 * (size_t)(a - 1), *q = x + 3 * (size_t)(b - 1);
    return hypot(hypot(p[0] - q[0], p[1] - q[1]), p[2] - q[2]);
}

static double cosine_of(const double *x, const int atoms[3])
{
    const double u = separation(x, atoms[0], atoms[1]), v = separation(x, atoms[2], atoms[1]);
    return (u * u + v * v - pow(separation(x, atoms[0], atoms[2]), 2)) / (2 * u * v);
}

/* DMC's bonds are a little longer than VMC's. */
static double energy_of(const field *f, const double *x, bool diffusion)
{
    double sum = 0;
    for (const term *t = f->terms; t->atoms[0]; t++) {
        if (!t->atoms[2]) {
            const double stretch =
                separation(x, t->atoms[0], t->atoms[1]) - t->value + 0.01 * !diffusion;
            sum += t->stiffness / 2 * pow(expm1(-1.2 * stretch) / 1.2, 2);
        } else if (t->value == 180) {
            sum += t->stiffness * (1 + cosine_of(x, t->atoms));
        } else {
            const double angle = t->value * DEGREE;
            sum += t->stiffness / 2 * pow((cosine_of(x, t->atoms) - cos(angle)) / sin(angle), 2);
        }
    }
    for (int a = 1; a <= 3 && f->is_dimer; a++)
        for (int b = 4; b <= 6; b++)
            sum += 0.168 * (a == 1 ? -2 : 1) * (b == 4 ? -2 : 1) / separation(x, a, b);
    if (f->is_dimer)
        sum += 1e-3 * (pow(5.98 / separation(x, 1, 4), 12) - pow(5.98 / separation(x, 1, 4), 6));
    return f->ends ? sum + f->ends * pow(separation(x, 3, 4) - 4.6, 2) : sum;
}

/* The noise is larger at heavy atoms and along x, and the covariance is that of a few blocks. */
static void measure(const field *f, mc_stream stream, mc_arena *arena, mc_relax_point *point)
{
    const int n = 3 * f->count;
    mc_error err;
    double x[SIZE] = {0}, widths[SIZE] = {0}, blocks[SIZE][BLOCKS] = {{0}}, squares = 0;
    assert_ok(MC_ALLOCATE(arena, point->forces, n, &err));
    assert_ok(MC_ALLOCATE(arena, point->covariance, (size_t)n * n, &err));
    for (int k = 0; k < n; k++) {
        x[k] = point->positions[k];
        widths[k] = (f->elements[k / 3] > 1 ? 1.6 : 1) * (k % 3 ? 1 : 1.3);
        squares += widths[k] * widths[k] / n;
    }
    for (int k = 0; k < n; k++) {
        double mean = 0, chi[3];
        for (int b = 0; b < BLOCKS; b++) {
            mc_normals(mc_draw(stream, MC_DRAW_START, k * BLOCKS + b), chi);
            blocks[k][b] = chi[0] * widths[k] * point->target * sqrt(BLOCKS / squares);
            mean += blocks[k][b] / BLOCKS;
        }
        for (int b = 0; b < BLOCKS; b++) blocks[k][b] -= mean;
        x[k] += 1e-5;
        const double above = energy_of(f, x, point->diffusion);
        x[k] -= 2e-5;
        point->forces[k] = mean - (above - energy_of(f, x, point->diffusion)) / 2e-5;
        x[k] += 1e-5;
    }
    for (int k = 0; k < n * n; k++)
        for (int b = 0; b < BLOCKS; b++)
            point->covariance[k] += blocks[k / n][b] * blocks[k % n][b] / (BLOCKS * (BLOCKS - 1));
    point->energy =
        (mc_estimate){.mean = energy_of(f, x, point->diffusion), .degrees_of_freedom = 20};
}

typedef struct {
    double squares, count, points, rough_work, work;
} tally;

static void compare(const field *f, const mc_relax_outlook *found, double looseness, tally *sums)
{
    for (const term *t = f->terms; t->atoms[0]; t++) {
        const bool is_angle = t->atoms[2] != 0;
        mc_internal c = {is_angle ? MC_ANGLE : MC_BOND,
                         2 + is_angle,
                         {t->atoms[0] - 1, t->atoms[1] - 1, t->atoms[2] - 1},
                         .is_weak = false};
        c.reference = mc_internal_value(&c, found->positions);
        const double miss = c.reference - t->value * (is_angle ? DEGREE : 1);
        const double target = looseness * (is_angle ? ANGLE_ERROR * DEGREE : BOND_ERROR);
        assert_true(fabs(miss) < 5 * target);
        if (t->value == 180) continue;
        const double error =
            mc_internal_error(&c, found->positions, found->covariance, 3 * f->count);
        assert_true(error <= target * 1.0001);
        sums->squares += pow(miss / error, 2);
        sums->count++;
    }
    assert_near(found->energy.mean, 0, 2e-4 * looseness * looseness);
}

static void relax(const field *f, int seed, double looseness, tally *sums)
{
    mc_atom atoms[MOST_ATOMS] = {0};
    for (int a = 0; a < f->count; a++) {
        atoms[a].atomic_number = f->elements[a];
        memcpy(atoms[a].position, f->start[a], sizeof f->start[a]);
    }
    const mc_relax_goal goal = {&(mc_atom_list){.count = f->count, .atoms = atoms}, true,
                                looseness * BOND_ERROR, looseness * ANGLE_ERROR * DEGREE};
    mc_relax_point points[MOST_POINTS];
    mc_relax_outlook outlook;
    mc_arena arena = {0};
    mc_error err;
    for (int count = 0;; count++) {
        assert_ok(mc_relax_plan(&goal, points, count, &arena, &outlook, &err));
        if (outlook.has_converged) break;
        assert_true(count < MOST_POINTS);
        points[count] = outlook.next;
        measure(f, (mc_stream){7, (uint64_t)seed, (uint64_t)count}, &arena, &points[count]);
        sums->points++;
        sums->work += pow(outlook.next.target, -2);
        if (!outlook.next.diffusion) sums->rough_work += pow(outlook.next.target, -2);
    }
    if (f->is_dimer)
        assert_true(energy_of(f, outlook.positions, true) < -0.0097);
    else
        compare(f, &outlook, looseness, sums);
    mc_arena_release(&arena);
}

#define WATER_TERMS                                                                                \
    {                                                                                              \
        {{1, 2}, 1.81, 0.7}, {{1, 3}, 1.81, 0.45},                                                 \
        {                                                                                          \
            {2, 1, 3}, 104.5, 0.1                                                                  \
        }                                                                                          \
    }

static const field FIELDS[] = {
    {"a soft bond", 10, 2, {3, 1}, {{0}, {1, 2, 3}}, {{{1, 2}, 3, 0.05}}, .ends = 0},
    {"water", 10, 3, {8, 1, 1}, {{0}, {2.2, 0, 0}, {-1.1, 1.2, 0}}, WATER_TERMS, .ends = 0},
    {"water at its minimum",
     7,
     3,
     {8, 1, 1},
     {{0}, {1.81, 0, 0}, {-0.453, 1.752, 0}},
     WATER_TERMS,
     .ends = 0},
    {"straight water", 16, 3, {8, 1, 1}, {{0}, {1.8, 0, 0}, {-1.8, 0, 0}}, WATER_TERMS, .ends = 0},
    {"water with a broken bond",
     14,
     3,
     {8, 1, 1},
     {{0}, {1.8, 0, 0}, {0, 3.2, 0}},
     WATER_TERMS,
     .ends = 0},
    {"bent carbon dioxide",
     12,
     3,
     {6, 8, 8},
     {{0}, {2.3, 0, 0}, {-1.8, 1, 0.4}},
     {{{1, 2}, 2.2, 1}, {{1, 3}, 2.2, 1}, {{2, 1, 3}, 180, 0.18}},
     .ends = 0},
    {"flat ammonia",
     14,
     4,
     {7, 1, 1, 1},
     {{0}, {1.9, 0, 0}, {-0.95, 1.645, 0}, {-0.95, -1.645, 0}},
     {{{1, 2}, 1.91, 0.45},
      {{1, 3}, 1.91, 0.45},
      {{1, 4}, 1.91, 0.45},
      {{2, 1, 3}, 106.7, 0.15},
      {{2, 1, 4}, 106.7, 0.15},
      {{3, 1, 4}, 106.7, 0.15}},
     .ends = 0},
    {"hydrogen peroxide",
     14,
     4,
     {8, 8, 1, 1},
     {{0}, {2.6, 0, 0}, {-0.5, 1.8, 0}, {3, 0.9, 1.6}},
     {{{1, 2}, 2.75, 0.3},
      {{1, 3}, 1.82, 0.5},
      {{2, 4}, 1.82, 0.5},
      {{2, 1, 3}, 100, 0.2},
      {{1, 2, 4}, 100, 0.2}},
     .ends = 0.008},
    {"methane",
     10,
     5,
     {6, 1, 1, 1, 1},
     {{0}, {1.4, 1.2, 1}, {-1, -1.3, 1.4}, {-1.2, 1, -1}, {1.5, -0.9, -1.2}},
     {{{1, 2}, 2.05, 0.34},
      {{1, 3}, 2.05, 0.34},
      {{1, 4}, 2.05, 0.34},
      {{1, 5}, 2.05, 0.34},
      {{2, 1, 3}, 109.4712, 0.11},
      {{2, 1, 4}, 109.4712, 0.11},
      {{2, 1, 5}, 109.4712, 0.11},
      {{3, 1, 4}, 109.4712, 0.11},
      {{3, 1, 5}, 109.4712, 0.11},
      {{4, 1, 5}, 109.4712, 0.11}},
     .ends = 0}};

static void relax_all(double looseness, double most_rough_work)
{
    enum { SEEDS = 100 };
    for (const field *f = FIELDS; f < FIELDS + sizeof FIELDS / sizeof *FIELDS; f++) {
        tally sums = {0};
        for (int seed = 0; seed < SEEDS; seed++) relax(f, seed, looseness, &sums);
        const double deviation = sqrt(sums.squares / sums.count);
        print_message("%-26s %4.1f points, %2.0f%% of the work before refining; %.2f errors off\n",
                      f->name, sums.points / SEEDS, 100 * sums.rough_work / sums.work, deviation);
        assert_true(deviation > 0.75 && deviation < 1.3);
        assert_true(sums.points / SEEDS <= f->most_points);
        assert_true(sums.rough_work < most_rough_work * sums.work);
    }
}

static void it_finds_the_minimum_with_honest_errors(void **state)
{
    (void)state;
    relax_all(1, 0.5);
}

static void so_it_does_with_loose_targets(void **state)
{
    (void)state;
    relax_all(8, 0.9);
}

/* Its minimum is at -0.0101. Forces good to 2.5e-4 settle a lone molecule's bonds and angle. */
static void soft_modes_do_not_make_a_complex_dear(void **state)
{
    (void)state;
    enum { SEEDS = 10 };
    static const field dimer = {.count = 6,
                                .elements = {8, 1, 1, 8, 1, 1},
                                .start = {{-2.93, -0.22, 0},
                                          {-3.65, 1.44, 0},
                                          {-1.13, 0.08, 0},
                                          {2.85, 0.21, 0},
                                          {3.48, -0.7, -1.43},
                                          {3.48, -0.7, 1.43}},
                                .terms = {{{1, 2}, 1.81, 0.55},
                                          {{1, 3}, 1.81, 0.55},
                                          {{2, 1, 3}, 104.5, 0.16},
                                          {{4, 5}, 1.81, 0.55},
                                          {{4, 6}, 1.81, 0.55},
                                          {{5, 4, 6}, 104.5, 0.16}},
                                .is_dimer = true};
    tally sums = {0};
    for (int seed = 0; seed < SEEDS; seed++) relax(&dimer, seed, 1, &sums);
    assert_true(sums.points / SEEDS < 14 && sums.work / SEEDS < 8 / pow(2.5e-4, 2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_finds_the_minimum_with_honest_errors),
                                       cmocka_unit_test(so_it_does_with_loose_targets),
                                       cmocka_unit_test(soft_modes_do_not_make_a_complex_dear)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
