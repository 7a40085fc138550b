/* The kernels of determinants with backflow. A walker's record keeps no matrix. For
 * the kinetic energy it has rows of one value: y_i = 1, beside grad_i D / D and lap_i D / D. */
#pragma once
#include "cuda/fermion/fermion.cuh"

inline namespace MC_KIND_NAMES
{

constexpr int MC_MOST_BACKFLOW_THREADS = 256;

void mc_backflow_sweep(mc_queue &queue, const mc_crowd &crowd, int spin, mc_range electrons);

/* These three are as in mc_fermion_ops. */
void mc_backflow_recompute(mc_queue &queue, const mc_crowd &crowd, const mc_orbital_set *,
                           const mc_inverter &, double *drift);
void mc_backflow_apply_t_moves(mc_queue &queue, const mc_crowd &crowd, const mc_orbital_set *);
void mc_backflow_differentiate(mc_queue &queue, const mc_crowd &crowd, const mc_orbital_set *,
                               const mc_device_derivatives &parameters);

/* Brings the record's rows up to date, and its log_chi, which is ln|D|. It must come before an
 * mc_measure_kinetic whose energies or velocities are read. Without backflow it does nothing. */
void mc_measure_backflow(mc_queue &queue, const mc_crowd &crowd);

/* As mc_quadrature_ratios, for all electrons. */
void mc_backflow_ratios(mc_queue &queue, const mc_crowd &crowd);

/* ratios[p][i] = D' / D with electron i alone at points[p], for p < count. */
void mc_backflow_each_ratio(mc_queue &queue, const mc_crowd &crowd, mc_matrices<double> points,
                            int count, mc_matrices<mc_value> ratios);

/* The part's `displace`, for all particles at once. */
void mc_backflow_displace(mc_queue &queue, const mc_crowd &crowd);

} // namespace MC_KIND_NAMES
