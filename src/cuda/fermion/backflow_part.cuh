/* Backflow as a fermion part: its tables, its scratch, and the order of its kernels. */
#pragma once
#include "cuda/fermion/fermion.cuh"

inline namespace MC_KIND_NAMES
{

const mc_fermion_ops *mc_backflow_part();

/* Sets out->backflow. The functions' numbers must be on the device. */
mc_status mc_upload_backflow(mc_queue &queue, const mc_model &model, mc_device_model *out,
                             mc_error *err);

} // namespace MC_KIND_NAMES
