#include "optimiser/budget.h"

static const double TOLERANCE = 2e-5; /* hartree for each electron, where there is no purpose */
static const double GAP_OVER_SPREAD = 8;
static const double USUAL_VARIANCE = 0.03; /* hartree^2 for each valence electron */

/* Work: of a sample with its share of the judging; of each walker in every pass; and of each walker
 * in the first warm-up and the last measurement. */
static const double SAMPLE_WORK = 3.5, PASS_WORK = 10, SECTION_WORK = 200;
static const double LARGEST_SHARE = 0.25;      /* of the purpose's steps */
static const double STEPS_FOR_A_WALKER = 3500; /* of those, for each that the optimiser may have */
/* A step of the linear method is taken to leave this share of its gain to the next. */
static const double NEXT_GAIN = 0.25;
/* The angles' gaps are about 1 hartree. The first shift is well below that, and from the second on
 * a step leaves most of the gain. */
static const double LIGHT_DAMPING = 0.25, HEAVY_DAMPING = 8;
static const double SAMPLES_TO_TURN = 64; /* for each parameter */
static const double LEAST_RISE = 1.5;     /* of the sample */
enum { FEWEST_WALKERS = 256, MOST_HALVINGS = 3, FEWEST_PASSES = 3, MOST_REJECTIONS = 2 };

static double steps_of(const mc_purpose *purpose, double variance)
{
    return purpose->fixed_steps + purpose->steps_per_variance * variance;
}

/* Halving keeps a GPU's multiprocessors evenly loaded. */
int64_t mc_budget_walkers(const mc_purpose *purpose, int electrons, int64_t busy)
{
    const double wanted = steps_of(purpose, USUAL_VARIANCE * electrons) / STEPS_FOR_A_WALKER;
    for (int k = 0; k < MOST_HALVINGS && wanted > 0; k++)
        if ((double)busy > wanted && busy / 2 >= FEWEST_WALKERS) busy /= 2;
    return busy;
}

static int64_t first_samples(const mc_problem *problem)
{
    const double samples = fmax(fmax(2048, 16.0 * problem->parameters), (double)problem->walkers);
    return (int64_t)fmin(samples, (double)problem->capacity);
}

static double first_damping(const mc_problem *problem)
{
    return problem->short_steps ? 1 : 0.1;
}

void mc_budget_begin(mc_optimiser_state *state, const mc_problem *problem)
{
    state->samples = first_samples(problem);
    state->damping = first_damping(problem);
}

/* The excess that noise leaves in the energy, times the samples. */
static double noise_of(const mc_problem *problem, double variance)
{
    return problem->parameters * sqrt(variance * problem->electrons) / GAP_OVER_SPREAD;
}

/* The last passes cost about 5 n, and noise adds 6 P / n to D steps. The sum is least near
 * n^2 = P D. Half as many again cost little more, and lower DMC's biases too. */
static double full_samples(const mc_problem *problem, double variance, double steps)
{
    const double alone = fmax(noise_of(problem, variance) / (TOLERANCE * problem->electrons),
                              fmax(16384, 4 * (double)problem->walkers));
    const double chosen = steps > 0 ? 1.5 * sqrt(problem->parameters * steps) : alone;
    return fmin(problem->asked ? (double)problem->asked : chosen, (double)problem->capacity);
}

bool mc_budget_holds_angles(const mc_optimiser_state *state, const mc_problem *problem,
                            double variance)
{
    const double samples = (double)state->samples;
    return samples < SAMPLES_TO_TURN * problem->parameters &&
           full_samples(problem, variance, 0) >= LEAST_RISE * samples;
}

/* The sizes are counted down from the full one, so the last rise is never a small one. */
static double next_size(double samples, double full)
{
    while (full >= 2 * MC_SAMPLE_GROWTH * samples) full /= MC_SAMPLE_GROWTH;
    return full;
}

static double work_of(const mc_problem *problem, double samples)
{
    return SAMPLE_WORK * samples + PASS_WORK * (double)problem->walkers;
}

/* The samples that the rest of the budget would buy. The passes get at least half of it. */
static double affordable(const mc_optimiser_state *state, const mc_problem *problem, double steps)
{
    if (steps == 0) return INFINITY;
    const double whole = LARGEST_SHARE * steps;
    const double left =
        fmax(whole - SECTION_WORK * (double)problem->walkers, whole / 2) - state->work;
    return (left - work_of(problem, 0)) / SAMPLE_WORK;
}

/* Whether another pass of this size would gain more than its noise. The budget gives way to a pass
 * that saves more than it costs, and to the smallest ones: DMC needs a sound wave function. */
static bool repeats(const mc_optimiser_state *state, const mc_problem *problem, double variance,
                    double steps, const mc_update *update)
{
    const double samples = (double)state->samples, gain = -update->comparison.change;
    if (!update->accepted || gain <= 2 * update->comparison.error) return false;
    /* Passes at the full sample average the angles' noise, so they go on below that of one. */
    if (problem->has_angles && full_samples(problem, variance, 0) < LEAST_RISE * samples &&
        (update->damping >= HEAVY_DAMPING || gain > TOLERANCE * problem->electrons))
        return true;
    const double next_gain = problem->short_steps ? gain : NEXT_GAIN * gain;
    const double noise = problem->short_steps ? TOLERANCE * problem->electrons / 4
                                              : noise_of(problem, variance) / samples;
    const double saving = 2 * next_gain / (variance * MC_DMC_CORRELATION_TIME) * steps;
    return next_gain > noise &&
           (affordable(state, problem, steps) >= samples || saving > work_of(problem, samples) ||
            state->samples <= first_samples(problem));
}

/* One configuration at a node that has moved can blur the judgement, so that it hides a gain. */
static bool is_unclear(const mc_problem *problem, double variance, double samples,
                       const mc_update *update)
{
    const mc_comparison *found = &update->comparison;
    return problem->has_angles && fabs(found->change) <= 2 * found->error &&
           found->error > noise_of(problem, variance) / samples;
}

void mc_budget_advance(mc_optimiser_state *state, const mc_problem *problem, double variance,
                       const mc_update *update)
{
    const double samples = (double)state->samples;
    const double steps = problem->asked ? 0 : steps_of(&problem->purpose, variance);
    state->work += work_of(problem, samples);
    const bool unclear = is_unclear(problem, variance, samples, update);
    state->rejections = update->accepted && !unclear ? 0 : state->rejections + 1;
    const bool is_first = state->pass == 1 && update->accepted;
    if (is_first || repeats(state, problem, variance, steps, update)) return;

    const double most = affordable(state, problem, steps);
    const double full = full_samples(problem, variance, steps);
    const double next = next_size(samples, fmin(full, 0.75 * most));
    if (next >= LEAST_RISE * samples) {
        state->samples = (int64_t)next;
        const double lighter = fmin(state->damping, first_damping(problem)) / MC_SAMPLE_GROWTH;
        state->damping = problem->has_angles ? LIGHT_DAMPING : mc_damping_bounded(lighter);
        state->rejections = 0;
        return;
    }
    /* One rejection may be a spike's doing, among few samples, or that of too long a step. */
    const bool overshot =
        update->comparison.change > 2 * update->comparison.error && most >= samples;
    const bool doubted = !update->accepted && (overshot || problem->has_angles ||
                                               state->samples <= first_samples(problem));
    const bool retries = (doubted || unclear) && state->rejections < MOST_REJECTIONS;
    state->converged = state->pass >= FEWEST_PASSES && !retries;
}
