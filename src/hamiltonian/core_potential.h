/* A semilocal pseudopotential as chemists give it: sums of c r^(n - 2) exp(-a r^2), in hartree.
 *     V = -(Z - core_electrons) / r + local + sum_l channels[l] P_l
 * The local part stands for every l from channel_count up. */
#pragma once
#include "base/error.h"
#include "hamiltonian/nonlocal.h"

typedef struct {
    int n;
    double exponent, coefficient;
} mc_gaussian_term;

typedef struct {
    int count;
    const mc_gaussian_term *terms;
} mc_gaussian_sum;

/* r^power times the sum. */
static inline double mc_gaussian_sum_at(const mc_gaussian_sum *sum, int power, double r)
{
    double total = 0;
    for (int k = 0; k < sum->count; k++) {
        const mc_gaussian_term *term = &sum->terms[k];
        total += term->coefficient * pow(r, term->n - 2 + power) * exp(-term->exponent * r * r);
    }
    return total;
}

typedef struct {
    mc_origin origin; /* in the file that it was read from */
    int core_electrons;
    int channel_count;
    mc_gaussian_sum local, channels[MC_MAX_CHANNELS];
} mc_core_potential;
