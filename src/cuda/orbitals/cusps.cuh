/* The cusp correction (orbitals/lcao/cusp.h) on the device, from the model's own tables. */
#pragma once
#include "cuda/arithmetic.cuh"
#include "orbitals/lcao/cusp.h"
#include "orbitals/orbitals.h"

inline namespace MC_PRECISION_NAMES
{

struct mc_cusp_tables {
    mc_lcao lcao;
    int orbitals, used;

    /* Calls add(j, offset, difference) for the orbitals first, first + step, ..., at each centre
     * near r. */
    template <bool periodic, class Add>
    __forceinline__ __device__ void correct(const double r[3], int first, int step, Add add) const
    {
        for (int centre = 0; centre < lcao.centre_count; centre++) {
            mc_cusp_view at;
            if (!mc_cusps_reach(&lcao, periodic, centre, r, &at)) continue;
            for (int j = first; j < used; j += step) {
                mc_vector<double, 4> found = difference(centre, j, at.distance);
                for (int k = 0; k < 3; k++) found.at[k] *= at.sign;
                add(j, at.d, found.at);
            }
        }
    }

    __noinline__ __device__ mc_vector<double, 4> difference(int centre, int j, double r) const
    {
        mc_vector<double, 4> out = {};
        mc_cusp_difference(&lcao, orbitals, centre, j, r, out.at);
        return out;
    }

    /* Ends with a synchronisation. */
    template <bool periodic, class Team>
    __forceinline__ __device__ void correct_rows(const Team &team, const double r[3], mc_real *rows,
                                                 int pitch) const
    {
        correct<periodic>(r, team.rank, team.size,
                          [&](int j, const double d[3], const double change[3]) {
                              rows[j] += (mc_real)change[0];
                              for (int k = 0; k < 3; k++)
                                  rows[(1 + k) * pitch + j] += (mc_real)(change[1] * d[k]);
                              rows[4 * pitch + j] += (mc_real)(change[2] + 2 * change[1]);
                          });
        team.sync();
    }

    /* To phi(r) . x, by one thread. */
    template <bool periodic>
    __forceinline__ __device__ void correct_ratio(const double r[3], const mc_real *x,
                                                  mc_real *sum) const
    {
        correct<periodic>(r, 0, 1, [&](int j, const double *, const double change[3]) {
            *sum += (mc_real)change[0] * x[j];
        });
    }
};

/* A copy whose centres, shells and lattice are on the device. */
inline mc_lcao mc_upload_basis(mc_queue &queue, const mc_lcao &given)
{
    mc_lcao lcao = given;
    lcao.centres = queue.upload(given.centres, given.centre_count);
    lcao.shells = queue.upload(given.shells, given.shell_count);
    lcao.cusp_pieces = queue.upload(given.cusp_pieces, given.cusp_piece_count);
    if (!mc_lcao_is_periodic(&given)) return lcao;
    lcao.lattice.images = queue.upload(given.lattice.images, given.lattice.image_count + 1);
    lcao.lattice.neighbours = queue.upload(given.lattice.neighbours, given.lattice.neighbour_count);
    return lcao;
}

/* For the first `used` orbitals; NULL if they have no correction. */
inline const mc_cusp_tables *mc_upload_cusps(mc_queue &queue, const mc_orbitals &orbitals, int used)
{
    const mc_lcao &given = orbitals.lcao;
    if (!given.cusps) return nullptr;
    mc_cusp_tables tables = {mc_upload_basis(queue, given), orbitals.count, used};
    tables.lcao.primitives = queue.upload(given.primitives, given.primitive_count);
    tables.lcao.coefficients =
        queue.upload(given.coefficients, (size_t)given.function_count * orbitals.count);
    tables.lcao.cusps = queue.upload(given.cusps, (size_t)given.centre_count * orbitals.count);
    return queue.upload(&tables, 1);
}

} // namespace MC_PRECISION_NAMES
