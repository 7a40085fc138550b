/* VMC of a crystal and its distortions on the same configurations. With R_k the image of R under
 * the space warp, and J_k its Jacobian, the walkers sample the mixture
 *     g(R) = sum_k p_k,   p_k = c_k J_k |Psi_k(R_k)|^2,   and   E_k = <w_k E_L,k> / <w_k>,  w_k =
 * p_k / g Sampling one geometry alone would give the others unbounded weights at its nodes, and the
 * differences an infinite variance. Here w_k <= 1, and w_k E_L,k is bounded too.
 *
 * A step measures every geometry at R, draws one with the probabilities w_k, and moves the walker
 * by that one's own sweeps. That is Gibbs sampling, and exact for any constants c_k; the warm-up
 * chooses them so that the geometries have equal shares.
 *
 * Those that return a bool are collective, and false when the sampler's outcome says why. */
#pragma once
#include "drivers/sampler.h"

/* Local, once the sampler has its crowds. Sets sampler->mixture, if the section is such a one. */
mc_status mc_mixture_create(mc_sampler *sampler, mc_error *err);
void mc_mixture_destroy(mc_sampler *sampler);

/* After VMC's own warm-up. */
bool mc_mixture_warm_up(mc_sampler *sampler);

/* In the place of mc_vmc_block. The tally and the estimators are those of geometry 0. */
bool mc_mixture_block(mc_sampler *sampler);

/* The last block's value of each combination of energies; NULL without a mixture. */
const double *mc_mixture_values(const mc_sampler *sampler);
