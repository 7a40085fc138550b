/* How the space warp changes an electron's diffusion. Moving ion I by s along axis k moves the
 * electron by s w_I e_k, so the inverse metric changes by -2 s M, where M is the symmetric part of
 * e_k grad w_I. At a fixed density Psi^2 the generator changes by -s (div + 2 v) . M grad. A path
 * of the time t, whose noise is sqrt(t) X, then changes the logarithm of its probability by s times
 *     xi = tr M - X . M X - sqrt(t) X . (div M + 2 M v)
 * With w_I = k_I / sum_J k_J, l = grad k / k, G = grad grad k / k, and bars for means with w,
 *     grad w = w (l - lbar),    grad grad w = w (G - Gbar) - lbar grad w - grad w lbar */
#pragma once
#include "base/linkage.h"
#include "estimators/forces/settings.h"

#include <math.h>

typedef struct {
    double k, l[3], g_noise[3], g_trace; /* the last two are G X and tr G */
} mc_warp_kernel;

/* k = r^-power, at d from the ion. */
MC_INLINE mc_warp_kernel mc_warp_kernel_at(double power, const double d[3], const double noise[3])
{
    const double inverse2 = 1 / (d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
    const double along = (d[0] * noise[0] + d[1] * noise[1] + d[2] * noise[2]) * inverse2;
    mc_warp_kernel own;
    own.k = power == 4 ? inverse2 * inverse2 : pow(inverse2, power / 2);
    own.g_trace = power * (power - 1) * inverse2;
    for (int a = 0; a < 3; a++) {
        own.l[a] = -power * inverse2 * d[a];
        own.g_noise[a] = power * inverse2 * ((power + 2) * along * d[a] - noise[a]);
    }
    return own;
}

/* `all` starts as zeros. Its k becomes the sum over the ions so far, and the rest their means. */
MC_INLINE void mc_warp_kernel_add(mc_warp_kernel *all, const mc_warp_kernel *own)
{
    all->k += own->k;
    const double share = own->k / all->k;
    all->g_trace += share * (own->g_trace - all->g_trace);
    for (int a = 0; a < 3; a++) {
        all->l[a] += share * (own->l[a] - all->l[a]);
        all->g_noise[a] += share * (own->g_noise[a] - all->g_noise[a]);
    }
}

/* Adds xi for the three axes of one ion. The span's noise is X. */
MC_INLINE void mc_add_warp_score(const mc_electron_span *span, double root_time,
                                 const mc_warp_kernel *all, const mc_warp_kernel *own, double xi[3])
{
    const double w = own->k / all->k, *x = span->noise, *v = span->velocity;
    double gradient[3], along_x = 0, along_v = 0, mean_x = 0;
    double laplacian = w * (own->g_trace - all->g_trace);
    for (int a = 0; a < 3; a++) {
        gradient[a] = w * (own->l[a] - all->l[a]);
        along_x += gradient[a] * x[a];
        along_v += gradient[a] * v[a];
        mean_x += all->l[a] * x[a];
        laplacian -= 2 * gradient[a] * all->l[a];
    }
    for (int k = 0; k < 3; k++) {
        const double hessian_x =
            w * (own->g_noise[k] - all->g_noise[k]) - all->l[k] * along_x - gradient[k] * mean_x;
        xi[k] += gradient[k] - x[k] * along_x -
                 root_time * ((x[k] * laplacian + hessian_x) / 2 + x[k] * along_v + v[k] * along_x);
    }
}
