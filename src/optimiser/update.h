/* One pass's search for a step that lowers the cost.
 * The damping multiplies the linear method's shifts, and divides reconfiguration's time step. */
#pragma once
#include "optimiser/averages.h"
#include "optimiser/quality.h"
#include "optimiser/spec.h"

/* Compares the parameters after step[P] with the present ones. It is called on all ranks alike. */
typedef struct {
    mc_status (*compare)(void *context, const double *step, mc_comparison *comparison,
                         mc_error *err);
    void *context;
} mc_judge;

typedef struct {
    bool accepted;
    mc_comparison comparison; /* of the best sound step; its change is infinite if there was none */
    double damping;           /* of that step */
    double next_damping;      /* for the next pass */
    bool meets_lower_state;   /* the step was kept from one that has no penalty */
} mc_update;

/* Tries steps around `damping`, and more damped ones while all are clearly bad. Gives step[P] if
 * one is accepted. Collective; every rank gets the same bits. */
mc_status mc_update_find(const mc_optimiser_spec *spec, const mc_samples *samples, double damping,
                         mc_judge judge, double *step, mc_update *update, mc_error *err);

/* Turns a direction x[P], with x S x = length2, into a change of the parameters, in place. It is
 * shortened as in Toulouse and Umrigar, J. Chem. Phys. 126, 084102 (2007), with xi = 1/2, and again
 * if it would go beyond the limits in `spec`. Returns false if it cannot be used. */
bool mc_update_normalise(const mc_optimiser_spec *spec, const mc_averages *averages, double length2,
                         double *x);

/* The damping, brought within the range that is of use. */
static inline double mc_damping_bounded(double damping)
{
    return fmin(fmax(damping, 1e-6), 1e3);
}
