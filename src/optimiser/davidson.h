/* The linear method with the angles of orbitals, by Davidson's iteration (for QMC: Sabzevari,
 * Mahajan and Sharma, arXiv:1908.04423). Each iteration solves the problem in the
 * span of some vectors, and adds its preconditioned residual to them, at the cost of one product
 * with the sample matrix. The preconditioner is exact for the parameters that are not angles, and
 * diagonal for those that are. The vectors serve every shift.
 * What the samples miss of an angle's norm is added to S_pp, and times its gap to A_pp.
 * An angle that would lead to a lower state is held. All calls are collective. */
#pragma once
#include "optimiser/linear_method.h"

typedef struct mc_davidson mc_davidson;

/* `dense` is the method for the parameters that are not angles. Only rank 0 needs it, and
 * `sampled`: their A as the samples gave it, before it was scaled or anything was added. */
mc_status mc_davidson_create(const mc_averages *averages, const mc_linear_method *dense,
                             const double *sampled, mc_arena *arena, mc_davidson **solver,
                             mc_error *err);

/* As mc_linear_method_solve, with the results on rank 0. */
mc_status mc_davidson_solve(mc_davidson *d, double shift_i, double shift_s, double *x,
                            double *length2, mc_error *err);
