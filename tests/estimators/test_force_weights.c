/* The two factors that keep the forces unbiased: the warp's score and the weight near a node. */
#include "estimators/forces/sample.h"
#include "estimators/forces/warp_score.h"
#include "support/testing.h"

enum { IONS = 3, NODES = 5 };
static const double CENTRES[IONS][3] = {{0, 0, 0}, {0.3, 1.4, 1.1}, {-0.2, -1.5, 0.9}};
static const double PLACE[3] = {0.4, 0.6, 0.7}, WAVE[3] = {0.8, -1.3, 0.5},
                    SLOPE[3] = {-0.7, 0.2, 0.9};
static const double H = 1e-4;

/* An ion's motion along an axis, by s. */
typedef struct {
    double power;
    int ion, axis;
    double s;
} motion;

static double weight_at(const motion *m, const double r[3])
{
    double k[IONS];
    for (int ion = 0; ion < IONS; ion++)
        k[ion] = pow(
            hypot(hypot(r[0] - CENTRES[ion][0], r[1] - CENTRES[ion][1]), r[2] - CENTRES[ion][2]),
            -m->power);
    return k[m->ion] / (k[0] + k[1] + k[2]);
}

/* Psi^2 times component a of the inverse metric times grad f, for Psi = exp(SLOPE . r) and
 * f = sin(WAVE . r). The inverse of the warp's Jacobian 1 + s e grad w is Sherman and Morrison's.
 */
static double flux_at(const motion *m, const double r[3], int a)
{
    double gradient[3], flux = 0;
    for (int b = 0; b < 3; b++) {
        double ahead[3] = {r[0], r[1], r[2]}, behind[3] = {r[0], r[1], r[2]};
        ahead[b] += H;
        behind[b] -= H;
        gradient[b] = m->s * (weight_at(m, ahead) - weight_at(m, behind)) / (2 * H);
    }
    for (int c = 0; c < 3; c++) {
        const double row = gradient[c] / (1 + gradient[m->axis]);
        flux += ((a == c) - (a == m->axis) * row) * (WAVE[c] - WAVE[m->axis] * row);
    }
    return exp(2 * mc_dot(SLOPE, r)) * cos(mc_dot(WAVE, r)) * flux;
}

/* The diffusion's generator, applied to f. */
static double generator(const motion *m)
{
    double divergence = 0;
    for (int a = 0; a < 3; a++)
        for (int sign = -1; sign <= 1; sign += 2) {
            double r[3] = {PLACE[0], PLACE[1], PLACE[2]};
            r[a] += sign * H;
            divergence += sign * flux_at(m, r, a) / (2 * H);
        }
    return divergence / (2 * exp(2 * mc_dot(SLOPE, PLACE)));
}

static double score(const motion *m, const mc_electron_span *span, double time)
{
    mc_warp_kernel all = {0}, kernels[IONS];
    double xi[3] = {0, 0, 0};
    for (int ion = 0; ion < IONS; ion++) {
        double d[3];
        for (int k = 0; k < 3; k++) d[k] = PLACE[k] - CENTRES[ion][k];
        kernels[ion] = mc_warp_kernel_at(m->power, d, span->noise);
        mc_warp_kernel_add(&all, &kernels[ion]);
    }
    mc_add_warp_score(span, sqrt(time), &all, &kernels[m->ion], xi);
    return xi[m->axis];
}

/* <xi f(r')> over a short step, by Gauss-Hermite quadrature. */
static double scored_mean(const motion *m, double time)
{
    const double inner = sqrt(5 - sqrt(10)), outer = sqrt(5 + sqrt(10));
    const double near = (7 + 2 * sqrt(10)) / 60, far = (7 - 2 * sqrt(10)) / 60;
    const double nodes[NODES] = {-outer, -inner, 0, inner, outer};
    const double weights[NODES] = {far, near, 8.0 / 15, near, far};
    double sum = 0;
    for (int point = 0; point < NODES * NODES * NODES; point++) {
        mc_electron_span span;
        double weight = 1, to[3];
        for (int k = 0, rest = point; k < 3; k++, rest /= NODES) {
            weight *= weights[rest % NODES];
            span.noise[k] = nodes[rest % NODES];
            span.velocity[k] = SLOPE[k];
            to[k] = PLACE[k] + time * SLOPE[k] + sqrt(time) * span.noise[k];
        }
        sum += weight * score(m, &span, time) * sin(mc_dot(WAVE, to));
    }
    return sum;
}

static void the_score_gives_the_slope_of_the_warped_diffusion(void **state)
{
    (void)state;
    const double time = 1e-6, s = 1e-3;
    for (int k = 0; k < 2 * 3 * IONS; k++) {
        motion m = {k % 2 ? 4 : 2.5, k / 6, k / 2 % 3, s};
        const double ahead = generator(&m);
        m.s = -s;
        assert_near(scored_mean(&m, time) / time, (ahead - generator(&m)) / (2 * s), 1e-4);
    }
}

static void the_node_weight_keeps_the_mean_of_a_finite_and_a_divergent_slope(void **state)
{
    (void)state;
    enum { POINTS = 10000 };
    double divergent = 0, finite = 0;
    for (int k = 0; k < POINTS; k++) {
        const double x = (k + 0.5) / POINTS, excess = mc_node_weight(1 / (x * x), false) - 1;
        divergent += excess / POINTS;
        finite += x * x * excess / POINTS;
    }
    assert_near(divergent, 0, 1e-7);
    assert_near(finite, 0, 1e-7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_score_gives_the_slope_of_the_warped_diffusion),
        cmocka_unit_test(the_node_weight_keeps_the_mean_of_a_finite_and_a_divergent_slope),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
