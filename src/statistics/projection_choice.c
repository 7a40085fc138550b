#include "statistics/projection_choice.h"

#include <math.h>

/* In standard deviations of chi^2: a change that calls for a longer time, and one beyond doubt. */
static const double SUSPECT = 3, CERTAIN = 6;
/* The entries of an array share their ancestors, so no more than these count as independent. */
static const double MOST_FREEDOM = 32;
static const double MOST_NOISE_GROWTH = 2, CHEAP_NOISE_GROWTH = 1.35, MOST_SHARE = 2;

typedef struct {
    double squares, variance, variance_squares; /* sums over a quantity's entries */
} change;

/* The two times share their walkers, so the variance is an upper bound. */
static change change_between(const mc_projected_values *values, int quantity, int from, int to)
{
    change sums = {0};
    for (size_t i = values->bounds[quantity]; i < values->bounds[quantity + 1]; i++) {
        const double variance = pow(values->errors[from][i], 2) + pow(values->errors[to][i], 2);
        sums.squares += pow(values->means[to][i] - values->means[from][i], 2);
        sums.variance += variance;
        sums.variance_squares += variance * variance;
    }
    return sums;
}

static bool exceeds(change sums, double deviations)
{
    if (!(sums.variance_squares > 0)) return false;
    const double freedom =
        fmin(sums.variance * sums.variance / sums.variance_squares, MOST_FREEDOM);
    return sums.squares > sums.variance * (1 + deviations * sqrt(2 / freedom));
}

static double variance_at(const mc_projected_values *values, int quantity, int k)
{
    return change_between(values, quantity, k, k).variance / 2;
}

static bool has_settled(const mc_projected_values *values, int k)
{
    for (int quantity = 0; quantity < values->quantity_count; quantity++)
        for (int later = k; later < values->count; later++)
            if (exceeds(change_between(values, quantity, k - 1, later), SUSPECT)) return false;
    return true;
}

/* The least over the quantities, since a sparse histogram's own noise says nothing of the rest. */
static double noise_growth(const mc_projected_values *values, int from, int to)
{
    double least = INFINITY;
    for (int quantity = 0; quantity < values->quantity_count; quantity++)
        least =
            fmin(least, variance_at(values, quantity, to) / variance_at(values, quantity, from));
    return sqrt(least);
}

int mc_choose_projection(const mc_projected_values *values, int usual)
{
    int settled = 1;
    while (settled + 1 < values->count && !has_settled(values, settled)) settled++;
    int chosen = settled;
    while (chosen < usual && chosen + 1 < values->count &&
           noise_growth(values, settled, chosen + 1) <= MOST_NOISE_GROWTH)
        chosen++;
    while (chosen >= usual && chosen + 1 < values->count &&
           noise_growth(values, chosen, chosen + 1) <= CHEAP_NOISE_GROWTH)
        chosen++;
    return chosen;
}

/* With x = exp(-gap t / 4), the last change is x (1 + x) times the one before, and what is still to
 * come is x^2 / (1 - x^2) times the last. */
static double share_to_come(const mc_projected_values *values, int quantity, int k)
{
    if (k < 2) return MOST_SHARE;
    const double ratio = sqrt(change_between(values, quantity, k - 1, k).squares /
                              change_between(values, quantity, k - 2, k - 1).squares);
    const double x = (sqrt(1 + 4 * ratio) - 1) / 2;
    return x < 1 ? fmin(x * x / (1 - x * x), MOST_SHARE) : MOST_SHARE;
}

mc_projection_allowance mc_allow_for_projection(const mc_projected_values *values, int quantity,
                                                int chosen, int usual)
{
    const change last = change_between(values, quantity, chosen - 1, chosen);
    if (!exceeds(last, SUSPECT))
        return (mc_projection_allowance){chosen < usual && chosen + 1 == values->count, false};
    const double share = share_to_come(values, quantity, chosen);
    const bool is_large = share * share * last.squares > variance_at(values, quantity, chosen);
    return (mc_projection_allowance){share, is_large && exceeds(last, CERTAIN)};
}
