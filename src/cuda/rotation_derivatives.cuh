/* O and E of the angles of rotated orbitals (wavefunction/derivatives.h). Phi and B are found for
 * all the reference's orbitals, and then multiplied by U. These rows are far larger than a walker's
 * scratch, so a crowd goes through one buffer in batches. */
#pragma once
#include "cuda/fermion/fermion.cuh"

inline namespace MC_KIND_NAMES
{

/* One crowd's. Without angles it does nothing. */
class mc_rotation_pass
{
  public:
    /* What all the crowds' take, at most. */
    static size_t bytes_for(const mc_model &model, int crowds);

    /* The tables are shared with `first`, unless that is NULL. */
    mc_status create(mc_queue &queue, const mc_model &model, const mc_device_model &device,
                     const mc_derivatives &derivatives, int capacity, int crowds,
                     const mc_rotation_pass *first, mc_error *err);

    /* Fills the last columns of each walker's sample. Needs the kinetic energy and the terms v_q.
     */
    void differentiate(mc_queue &queue, const mc_crowd &crowd, const mc_fermion_ops &fermion,
                       const mc_device_derivatives &parameters);

  private:
    struct spin_part {
        const mc_rotation *rotation;
        mc_orbital_set reference;
        const int *columns;
        int pitch;    /* of U and of `turned` */
        int revision; /* of `matrix` */
        mc_real *matrix, *staged_matrix;
        mc_matrices<mc_real> turned; /* [2 n]: Phi and then B */
    } spins[MC_SPINS] = {};
    int count = 0, batch = 0;
    const int *starts = nullptr;
    const mc_rotation_term *terms = nullptr;
    mc_real *rows = nullptr, *basis_rows = nullptr; /* as `turned`, before U and before C */
    mc_matrices<mc_real> operated = {}, work = {}, responses = {};

    mc_status create_spin(mc_queue &queue, const mc_device_model &device, int spin,
                          const spin_part *same_tables, mc_error *err);
    void find_rows(mc_queue &queue, const mc_crowd &crowd, int spin) const;
};

} // namespace MC_KIND_NAMES
