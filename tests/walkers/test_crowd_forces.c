/* The forces' terms of single walkers, on any back end, against finite differences of the CPU's
 * energies and ln|Psi| in double. */
#include "cpu/backend.h"
#include "estimators/forces/warp_score.h"
#include "hamiltonian/ion_energy.h"
#include "support/crowd_fixture.h"
#include "support/testing.h"

enum { WALKERS = 3, WHOLE = 0, COLUMNS = 1 };
static const double STEP = 2e-6;

/* A crowd with whole forces, and QMCPACK's columns without the warp. */
typedef struct {
    sample *sample;
    mc_observable list[2];
    mc_observables observables;
    int components;
    test_crowd crowd;
    mc_step_rule rule; /* of the last step */
    double *terms;     /* [WALKERS][bins] */
} subject;

static mc_orbitals *set_of(const sample *s, int spin)
{
    const mc_orbitals *const *sets = s->setup.model.wavefunction.orbitals;
    return spin > 0 && sets[1] == sets[0] ? NULL : (mc_orbitals *)sets[spin];
}

static bool is_s_function(const mc_lcao *lcao, int function)
{
    for (int k = 0; k < lcao->shell_count; k++)
        if (lcao->shells[k].first_function == function) return lcao->shells[k].l == 0;
    return false;
}

/* A cusp correction keeps its shape, which a difference shows only if the s parts stay. */
static void make_up_response(sample *s)
{
    for (int spin = 0; spin < MC_SPINS; spin++) {
        mc_orbitals *set = set_of(s, spin);
        if (!set) continue;
        const size_t size = 3 * (size_t)s->recipe.ions * set->lcao.function_count * set->count;
        set->lcao.responding = set->count;
        set->lcao.response = sample_allocate(s, size, sizeof(double));
        for (size_t k = 0; k < size; k++) {
            const int function = (int)(k / set->count % set->lcao.function_count);
            if (!s->recipe.cusps || !is_s_function(&set->lcao, function))
                set->lcao.response[k] = 0.1 * sample_noise(90 + spin, k);
        }
    }
}

static void open_subject(sample *s, bool mixed, double node_distance, subject *own)
{
    const int n = 3 * s->recipe.ions;
    *own = (subject){.sample = s, .components = n};
    own->list[WHOLE] = (mc_observable){.kind = MC_FORCES,
                                       .size = (size_t)MC_FORCE_SUMS * n,
                                       .forces = {n, 4, node_distance, false, 0}};
    own->list[COLUMNS] = (mc_observable){.kind = MC_FORCES,
                                         .first = own->list[WHOLE].size,
                                         .size = (size_t)MC_FORCE_COLUMNS * n,
                                         .forces = {n, 0, node_distance, true, 0}};
    own->observables = (mc_observables){
        .count = 2, .list = own->list, .bins = own->list[WHOLE].size + own->list[COLUMNS].size};
    own->terms = sample_allocate(s, WALKERS * own->observables.bins, sizeof *own->terms);
    const crowd_setting setting = {
        .mixed = mixed,
        .walkers = WALKERS,
        .spare_slots = 1,
        .crowds = 2,
        .observables = &own->observables,
        .history_bytes = mc_round_up(mc_force_history_bytes(n, s->recipe.up + s->recipe.down), 16)};
    crowd_open(s, setting, &own->crowd);
}

/* Makes a step, and reads each walker's terms by giving it all the weight. */
static void take_terms(subject *own, mc_step_rule *rule)
{
    mc_error err;
    test_crowd *crowd = &own->crowd;
    const size_t count = own->observables.bins;
    mc_bin *bins = sample_allocate(own->sample, count, sizeof *bins);
    rule->forces = true;
    own->rule = *rule;
    crowd_step(crowd, rule);
    for (int w = 0; w < WALKERS; w++) {
        double weights[WALKERS] = {0};
        weights[w] = 2;
        assert_ok(crowd->ops->accumulate(crowd->crowds, WALKERS, crowd->ids, 0, 0, weights, &err));
        assert_ok(crowd->ops->take_observables(crowd->crowds, bins, &err));
        for (size_t k = 0; k < count; k++)
            own->terms[w * count + k] =
                ((double)bins[k].whole + 0x1p-32 * (double)bins[k].fraction) / 2;
    }
}

static double term_of(const subject *own, int walker, int estimator, int kind, int component)
{
    return own->terms[walker * own->observables.bins + own->list[estimator].first +
                      (size_t)kind * own->components + component];
}

/* What goes along with an ion. */
typedef struct {
    bool basis, response, electrons;
} followers;

static void move_ion(sample *s, int component, followers with, double step)
{
    s->setup.model.system.ion_positions[component / 3][component % 3] += step;
    for (int spin = 0; spin < MC_SPINS && with.basis; spin++) {
        const mc_orbitals *set = set_of(s, spin);
        if (!set) continue;
        const size_t size = (size_t)set->lcao.function_count * set->count;
        set->lcao.centres[component / 3].position[component % 3] += step;
        for (size_t k = 0; with.response && k < size; k++)
            set->lcao.coefficients[k] += step * set->lcao.response[component * size + k];
    }
}

static double warp_weight(const mc_system *system, int ion, const double r[3])
{
    double own = 0, total = 0;
    for (int other = 0; other < system->ion_count; other++) {
        const double *at = system->ion_positions[other];
        const double k = pow(hypot(hypot(r[0] - at[0], r[1] - at[1]), r[2] - at[2]), -4);
        total += k;
        if (other == ion) own = k;
    }
    return own / total;
}

/* Moves the electrons, and returns the logarithm of the Jacobian. */
static double warp(const mc_system *system, int component, double step, double (*positions)[3])
{
    double jacobian = 0;
    for (int i = 0; i < system->electron_count; i++) {
        double *r = positions[i], ahead[3] = {r[0], r[1], r[2]}, behind[3] = {r[0], r[1], r[2]};
        ahead[component % 3] += 1e-5;
        behind[component % 3] -= 1e-5;
        jacobian += step / 2e-5 *
                    (warp_weight(system, component / 3, ahead) -
                     warp_weight(system, component / 3, behind));
        r[component % 3] += step * warp_weight(system, component / 3, r);
    }
    return jacobian;
}

typedef struct {
    double energy, potential,
        log; /* of E_L; of E_L less its kinetic part; of ln|Psi| and half the Jacobian */
} slopes;

static void difference(const subject *own, int component, followers with, slopes found[WALKERS])
{
    mc_error err;
    sample *s = own->sample;
    const mc_system *system = &s->setup.model.system;
    memset(found, 0, WALKERS * sizeof *found);
    for (int sign = -1; sign <= 1; sign += 2) {
        const double step = sign * STEP, scale = sign / (2 * STEP);
        double *positions = sample_allocate(s, WALKERS * own->crowd.coordinates, sizeof(double));
        memcpy(positions, own->crowd.positions, WALKERS * own->crowd.coordinates * sizeof(double));
        for (int w = 0; w < WALKERS && with.electrons; w++)
            found[w].log += scale / 2 *
                            warp(system, component, step,
                                 (double(*)[3])(positions + w * own->crowd.coordinates));
        move_ion(s, component, with, step);
        test_crowd exact;
        mc_logarithm determinants[WALKERS];
        mc_step_rule rule = own->rule;
        rule.sweeps = 0;
        rule.forces = false;
        crowd_open(s, (crowd_setting){.backend = &mc_cpu_backend, .walkers = WALKERS}, &exact);
        exact.positions = positions;
        crowd_load(&exact);
        assert_ok(exact.ops->read_determinants(exact.crowds, WALKERS, determinants, &err));
        crowd_step(&exact, &rule);
        for (int w = 0; w < WALKERS; w++) {
            const mc_step_result *result = &exact.results[w];
            double potential = mc_ion_pair_sum(system);
            for (int term = MC_KINETIC + 1; term < MC_TERM_COUNT; term++)
                potential += result->energy[term];
            found[w].potential += scale * potential;
            found[w].energy += scale * (potential + result->energy[MC_KINETIC]);
            found[w].log += scale * (result->log_amplitude + determinants[w].modulus);
        }
        crowd_close(&exact);
        move_ion(s, component, with, -step);
    }
}

static double local_energy(const subject *own, int walker)
{
    double energy = mc_ion_pair_sum(&own->sample->setup.model.system);
    for (int term = 0; term < MC_TERM_COUNT; term++)
        energy += own->crowd.results[walker].energy[term];
    return energy;
}

/* Rounding in floats goes with the size of what is added up, for which the largest term stands. */
static void assert_term(const subject *own, int walker, const char *name, int component,
                        double found, double expected)
{
    double size = 1;
    for (int c = 0; c < own->components; c++)
        size = fmax(size, fabs(term_of(own, walker, COLUMNS, MC_FORCE_HF, c)) +
                              fabs(term_of(own, walker, COLUMNS, MC_FORCE_PULAY, c)));
    const double tolerance =
        (crowd_uses_floats(&own->crowd) ? 1e-3 : 2e-6) * (size + fabs(expected));
    if (!(fabs(found - expected) <= tolerance))
        fail_msg("walker %d, component %d: %s is %.10g; expected %.10g within %.2g", walker,
                 component, name, found, expected, tolerance);
}

static void assert_slopes(subject *own)
{
    const bool has_ion_terms = own->sample->setup.model.wavefunction.jastrow_count > 0;
    for (int c = 0; c < own->components; c++) {
        slopes warped[WALKERS], fixed[WALKERS], alone[WALKERS];
        difference(own, c, (followers){true, true, true}, warped);
        difference(own, c, (followers){.basis = true}, fixed);
        if (!has_ion_terms) difference(own, c, (followers){0}, alone);
        for (int w = 0; w < WALKERS; w++) {
            const double energy = local_energy(own, w), q = term_of(own, w, WHOLE, MC_FORCE_Q, c),
                         hf = term_of(own, w, COLUMNS, MC_FORCE_HF, c),
                         wfgrad = term_of(own, w, COLUMNS, MC_FORCE_WFGRAD, c);
            assert_term(own, w, "D E_L", c, term_of(own, w, WHOLE, MC_FORCE_SLOPE, c),
                        warped[w].energy);
            assert_term(own, w, "q", c, q, 2 * warped[w].log);
            assert_term(own, w, "E q", c, term_of(own, w, WHOLE, MC_FORCE_ENERGY_Q, c), energy * q);
            assert_term(own, w, "hf + pulay", c, hf + term_of(own, w, COLUMNS, MC_FORCE_PULAY, c),
                        -fixed[w].energy);
            assert_term(own, w, "wfgrad", c, wfgrad, -fixed[w].log);
            assert_term(own, w, "Ewfgrad", c, term_of(own, w, COLUMNS, MC_FORCE_EWFGRAD, c),
                        energy * wfgrad);
            if (!has_ion_terms) assert_term(own, w, "hf", c, hf, -alone[w].potential);
        }
    }
}

/* T-moves that are made in the sweep leave the walkers where they were measured, and with DLA give
 * the negative terms their Jastrow ratios. */
static void slopes_match_differences(sample *s, bool mixed)
{
    subject own;
    mc_step_rule rule =
        s->recipe.dla && s->recipe.separable ? dmc_rule(MC_T_MOVES_METROPOLIS) : vmc_rule();
    rule.timestep = 0.01;
    make_up_response(s);
    open_subject(s, mixed, 0, &own);
    take_terms(&own, &rule);
    assert_slopes(&own);
    crowd_close(&own.crowd);
}

static void warped_forces_sum_to_zero(sample *s, bool mixed)
{
    subject own;
    mc_step_rule rule = vmc_rule();
    open_subject(s, mixed, 0, &own);
    take_terms(&own, &rule);
    for (int w = 0; w < WALKERS; w++)
        for (int k = 0; k < 6; k++) {
            double sum = 0;
            for (int c = k % 3; c < own.components; c += 3)
                sum += term_of(&own, w, WHOLE, k < 3 ? MC_FORCE_SLOPE : MC_FORCE_Q, c);
            assert_term(&own, w, "the sum", k, sum, 0);
        }
    crowd_close(&own.crowd);
}

/* Two crowds take the same path, one without a history. Halfway, one walker is replaced by another.
 */
static void history_sums_the_slopes_that_the_last_steps_held(sample *s, bool mixed)
{
    enum { STEPS_IN_A_SEGMENT = 2, STRIDE = 3, STEPS = 14, COMPONENT = 4 };
    mc_error err;
    subject plain, own;
    mc_step_rule without = vmc_rule(), with = vmc_rule();
    open_subject(s, mixed, 0, &plain);
    open_subject(s, mixed, 0, &own);
    own.observables.count = 1; /* columns hold nothing */
    double held[STEPS];
    for (int step = 0; step < STEPS; step++) {
        const int segment = step / STEPS_IN_A_SEGMENT, walker = step < STEPS / 2 ? 1 : 2;
        const bool holds = step % STRIDE != 0;
        with.force_history = (mc_force_history){
            .timestep = 0.1,
            .last_share = 0.4,
            .segment = {segment % MC_FORCE_SEGMENTS, step % STEPS_IN_A_SEGMENT == 0},
            .stride = STRIDE,
            .holds = holds};
        if (step == STEPS / 2) {
            assert_ok(plain.crowd.ops->clone(plain.crowd.crowds, 1, &(int){1}, &(int){2}, &err));
            assert_ok(own.crowd.ops->clone(own.crowd.crowds, 1, &(int){1}, &(int){2}, &err));
        }
        take_terms(&plain, &without);
        take_terms(&own, &with);
        held[step] =
            holds ? held[step - 1] : term_of(&plain, walker, WHOLE, MC_FORCE_SLOPE, COMPONENT);
        double q = holds ? 0 : STRIDE * term_of(&plain, walker, WHOLE, MC_FORCE_Q, COMPONENT);
        for (int k = step; k >= 0 && k / STEPS_IN_A_SEGMENT > segment - MC_FORCE_SEGMENTS; k--)
            q -= 0.1 * (k == step ? 0.4 : 1) * held[k];
        assert_term(&plain, walker, "D E_L", step,
                    term_of(&own, walker, WHOLE, MC_FORCE_SLOPE, COMPONENT), held[step]);
        assert_term(&plain, walker, "q", step, term_of(&own, walker, WHOLE, MC_FORCE_Q, COMPONENT),
                    q);
        assert_term(&plain, walker, "E q", step,
                    term_of(&own, walker, WHOLE, MC_FORCE_ENERGY_Q, COMPONENT),
                    q * local_energy(&own, walker));
    }
    crowd_close(&plain.crowd);
    crowd_close(&own.crowd);
}

/* Begins the first walker's spans where it stands. */
static void begin_spans(const subject *own, double time, mc_electron_span *spans)
{
    reference_walker walker;
    reference_walker_create(own->sample, own->crowd.positions, &walker);
    for (int i = 0; i < own->sample->setup.model.system.electron_count; i++) {
        double v[3];
        reference_velocity(&walker, i, walker.positions[i], v);
        for (int k = 0; k < 3; k++) {
            spans[i].position[k] = walker.positions[i][k];
            spans[i].velocity[k] = 2 * v[k] / (1 + sqrt(1 + time * mc_dot(v, v)));
            spans[i].noise[k] = 0;
        }
    }
    reference_walker_release(&walker);
}

static double score_of(const mc_system *system, const mc_electron_span *spans, double time,
                       int component)
{
    double xi[3] = {0, 0, 0};
    for (int i = 0; i < system->electron_count; i++) {
        mc_warp_kernel all = {0}, own = {0};
        for (int ion = 0; ion < system->ion_count; ion++) {
            double d[3];
            for (int k = 0; k < 3; k++) d[k] = spans[i].position[k] - system->ion_positions[ion][k];
            const mc_warp_kernel kernel = mc_warp_kernel_at(4, d, spans[i].noise);
            mc_warp_kernel_add(&all, &kernel);
            if (ion == component / 3) own = kernel;
        }
        mc_add_warp_score(&spans[i], sqrt(time), &all, &own, xi);
    }
    return xi[component % 3];
}

/* Two crowds take the same path, one without spans. A segment is one span, so old ones drop out. */
static void history_sums_the_scores_of_the_last_spans(sample *s, bool mixed)
{
    enum { SPAN = 2, SPANS = MC_FORCE_SEGMENTS + 3, COMPONENT = 4 };
    const mc_system *system = &s->setup.model.system;
    const double tau = 0.02, cutoff = 5;
    subject plain, own;
    mc_step_rule without = dmc_rule(MC_T_MOVES_OFF);
    without.timestep = without.force_history.timestep = tau;
    without.force_history.stride = 1;
    mc_step_rule with = without;
    open_subject(s, mixed, 0, &plain);
    open_subject(s, mixed, 0, &own);
    mc_electron_span *spans = sample_allocate(s, system->electron_count, sizeof *spans);
    double excesses[SPANS] = {0}, terms[SPANS] = {0}, factor = 0, reference = 0, largest = 0;
    for (int step = 0; step < SPAN * SPANS; step++) {
        const int span = step / SPAN;
        with.force_history = (mc_force_history){.timestep = tau,
                                                .stride = 1,
                                                .span_steps = SPAN,
                                                .ends_span = step % SPAN == SPAN - 1,
                                                .span_segment = {span % MC_FORCE_SEGMENTS, true},
                                                .reference_energy = reference,
                                                .cutoff = cutoff};
        for (int i = 0; i < system->electron_count; i++) {
            double chi[3];
            mc_normals(
                mc_draw((mc_stream){with.key, own.crowd.ids[0], with.first_sweep}, MC_DRAW_MOVE, i),
                chi);
            for (int k = 0; k < 3; k++) spans[i].noise[k] += chi[k] / sqrt(SPAN);
        }
        take_terms(&plain, &without);
        take_terms(&own, &with);
        excesses[span] += tau * fmax(fmin(local_energy(&own, 0) - reference, cutoff), -cutoff);
        reference = local_energy(&own, 0) - 1;
        if (!with.force_history.ends_span) continue;

        if (span > 0) terms[span] = factor * score_of(system, spans, SPAN * tau, COMPONENT);
        double m = 0, exponent = excesses[span] / 2 - system->electron_count / 150.0;
        for (int k = span; k >= 0 && k > span - MC_FORCE_SEGMENTS; k--) {
            m += terms[k];
            exponent += excesses[k];
        }
        assert_term(&own, 0, "m", step,
                    term_of(&own, 0, WHOLE, MC_FORCE_Q, COMPONENT) -
                        term_of(&plain, 0, WHOLE, MC_FORCE_Q, COMPONENT),
                    m);
        largest = fmax(largest, fabs(m));
        factor = 1 - exp(exponent);
        begin_spans(&own, SPAN * tau, spans);
    }
    assert_true(largest > 0.01);
    crowd_close(&plain.crowd);
    crowd_close(&own.crowd);
}

static void samples_near_a_node_are_weighed_down(sample *s, bool mixed)
{
    const double distance = 2;
    subject plain, weighed;
    mc_step_rule rule = vmc_rule();
    rule.sweeps = 0;
    open_subject(s, mixed, 0, &plain);
    open_subject(s, mixed, distance, &weighed);
    take_terms(&plain, &rule);
    take_terms(&weighed, &rule);
    for (int w = 0; w < WALKERS; w++) {
        reference_walker walker;
        double squares[2] = {0, 0}, v[3];
        reference_walker_create(s, plain.crowd.positions + w * plain.crowd.coordinates, &walker);
        for (int i = 0; i < s->recipe.up + s->recipe.down; i++) {
            reference_velocity(&walker, i, walker.positions[i], v);
            squares[WHOLE] = fmax(squares[WHOLE], mc_dot(v, v));
            squares[COLUMNS] += mc_dot(v, v);
        }
        reference_walker_release(&walker);
        for (int estimator = WHOLE; estimator <= COLUMNS; estimator++) {
            const double x = 1 / (distance * sqrt(squares[estimator]));
            const double weight = estimator == WHOLE
                                      ? 15 * pow(x, 2) - 35 * pow(x, 4) + 21 * pow(x, 6)
                                      : 9 * pow(x, 2) - 15 * pow(x, 4) + 7 * pow(x, 6);
            assert_true(x < 1);
            assert_term(&plain, w, "the weighed slope", estimator,
                        term_of(&weighed, w, estimator, 0, 1),
                        weight * term_of(&plain, w, estimator, 0, 1));
        }
    }
    crowd_close(&plain.crowd);
    crowd_close(&weighed.crowd);
}

static bool has_pade_terms(const sample_recipe *recipe)
{
    return recipe->jastrow == PADE_JASTROW;
}

// clang-format off
static const sample_recipe recipes[] = {
    {"bare", OPEN_CELL, .ions = 3, .up = 2, .down = 2, .orbitals = GAUSSIANS},
    {"high-l", OPEN_CELL, .ions = 2, .up = 2, .down = 1, .orbitals = HIGH_GAUSSIANS, .quadrature_rule = 5},
    {"slaters-cusps", OPEN_CELL, .ions = 2, .up = 3, .down = 2, .orbitals = SLATERS, .two_sets = true,
     .jastrow = PADE_JASTROW, .cusps = true},
    {"only-down", OPEN_CELL, .ions = 2, .down = 2, .orbitals = GAUSSIANS, .jastrow = SPLINE_JASTROW, .quadrature_rule = 3},
    {"jastrow-only", OPEN_CELL, .ions = 2, .up = 10, .down = 8, .jastrow = MANY_JASTROWS, .quadrature_rule = 2},
    {"three-body", OPEN_CELL, .ions = 4, .up = 3, .down = 2, .orbitals = GAUSSIANS, .jastrow = MANY_JASTROWS,
     .quadrature_rule = 2, .three_body = true},
    {"separable", OPEN_CELL, .ions = 4, .up = 3, .down = 2, .orbitals = GAUSSIANS, .jastrow = SPLINE_JASTROW,
     .quadrature_rule = 4, .separable = true},
    {"dla", OPEN_CELL, .ions = 2, .up = 2, .down = 3, .orbitals = GAUSSIANS, .two_sets = true, .jastrow = SPLINE_JASTROW,
     .quadrature_rule = 2, .dla = true},
    {"dla-t-moves", OPEN_CELL, .ions = 2, .up = 2, .down = 3, .orbitals = GAUSSIANS, .jastrow = SPLINE_JASTROW,
     .quadrature_rule = 2, .dla = true, .separable = true, .three_body = true},
    {"expansion", OPEN_CELL, .ions = 2, .up = 3, .down = 2, .orbitals = GAUSSIANS, .jastrow = SPLINE_JASTROW,
     .quadrature_rule = 2, .cusps = true, .terms = 10},
    {0}};
// clang-format on

int main(void)
{
    const crowd_check checks[] = {
        CROWD_CHECK(slopes_match_differences, NULL),
        CROWD_CHECK(warped_forces_sum_to_zero, has_pseudopotentials),
        CROWD_CHECK(history_sums_the_slopes_that_the_last_steps_held, has_pade_terms),
        CROWD_CHECK(history_sums_the_scores_of_the_last_spans, has_pade_terms),
        CROWD_CHECK(samples_near_a_node_are_weighed_down, has_pade_terms),
        {0}};
    return run_crowd_checks(checks, recipes);
}
