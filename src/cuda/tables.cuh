/* The tables on a device, and the choices that follow from their sizes. */
#pragma once
#include "cuda/fermion/fermion.cuh"

inline namespace MC_KIND_NAMES
{

struct mc_device_tables {
    mc_queue queue;   /* owns the tables */
    mc_queue rotated; /* and this those of orbitals that are rotated, which it makes again */
    int revision;     /* of these */
    const mc_model *source;
    mc_backend_options options;
    mc_parameter_block parameters;
    mc_device_model model;
    mc_orbital_set orbitals[MC_SPINS];
    bool spins_alike; /* the same orbitals, and as many of them */
    const mc_fermion_ops *fermion;

    /* Of the largest matrix that the inverter takes. */
    int inverted_order() const
    {
        return fermion->keeps_inverse ? model.largest_order() : 0;
    }
};

struct mc_kernel_layout {
    int crowds, delay_rank;
    int threads;        /* of a sweep's team */
    int panel_size;     /* on chip; less than the delay rank only if that does not fit */
    int resident_teams; /* of a sweep, on the whole device */
    bool in_quads;      /* the sweep is that of cuda/fermion/quads.cuh, if the rule allows */
    size_t bins;        /* for each crowd */
    bool differentiates;
    mc_scratch_layout scratch;
};

/* Keeps the layout's crowd count and delay rank where it gives them. */
mc_status mc_make_plan(const mc_device_tables &tables, const mc_layout &layout,
                       mc_kernel_layout *plan, mc_error *err);

mc_status mc_plan_resources(const mc_device_tables &tables, const mc_layout &layout,
                            const mc_kernel_layout &plan, mc_resources *resources, mc_error *err);

} // namespace MC_KIND_NAMES
