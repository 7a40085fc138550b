/* The model as kernels see it, and where a walker's state lies in its record.
 * A record holds the positions, their pair coordinates, and for each spin the inverse and the
 * orbitals' gradients and Laplacians. Jastrow terms keep nothing there. */
#pragma once
#include "cuda/jastrow/tables.cuh"
#include "model/model.h"
#include "system/separation.h"

inline namespace MC_PRECISION_NAMES
{

struct mc_spin_block {
    int first_electron, electrons;
    int order;          /* of the determinant: `electrons`, or 0 without one */
    int orbitals;       /* in a row: `order`, or all that a multideterminant uses */
    int pitch;          /* reals in a row of orbitals, padding included */
    size_t inverse;     /* [order][pitch]: row i is x_i */
    size_t derivatives; /* [order][4][pitch]: gradient and Laplacian at each electron */
    size_t values;      /* [order][pitch]: Phi; 0 unless the fermion part keeps it */
    size_t spin_slopes; /* [order][pitch]: d phi / ds, for spinors only */
    mc_pair_list pairs;
    mc_particle_kind kind;
    double inverse_mass;
};

/* mc_strings, and the lists through which cofactors are summed into Y in a fixed order. */
struct mc_device_strings {
    struct alignas(8) use {
        int string, cofactor;
    };

    int count, cofactor_count;
    const int *reference, *first, *holes, *particles, *first_term, *terms;
    const int *first_cofactor; /* of each string */
    const int *first_use;      /* of each element of T */
    const use *uses;
};

struct mc_device_multideterminant {
    int real_count; /* later terms count i times */
    const double *coefficients;
    const int (*strings)[MC_SPINS];
    mc_device_strings spins[MC_SPINS];
};

/* mc_electron_potential and mc_ion_potential. */
struct mc_local_potential {
    bool present;
    mc_image_search search;
    const mc_radial_table *f; /* by ion species; one for electrons */
    const double *k_weights;
    double constant;
};

struct mc_device_projector {
    int channels, point_count;
    bool rotate;
    mc_image_search search;
    mc_real range2;
    mc_radial_table potential[MC_MAX_CHANNELS];
    mc_real weights[MC_MAX_QUADRATURE_POINTS];
    double directions[MC_MAX_QUADRATURE_POINTS][3];
    int spin_orbit_count;
    mc_radial_table spin_orbit[MC_MAX_CHANNELS - 1];
    int rule_points;
    mc_radial_table l2;
};

struct mc_device_model {
    mc_cell cell;
    mc_frame frame;
    int electrons, ions, species;
    int parts; /* reals in an orbital's value */
    bool spinors;

    size_t record_bytes;
    size_t positions;   /* double [electrons][3], and then any spins */
    size_t coordinates; /* mc_real4 [electrons]: pair coordinates */
    size_t log_chi;     /* double; 0 for one determinant without backflow */
    mc_spin_block spins[MC_SPINS];
    mc_further_terms terms; /* of the Jastrow factor */
    mc_device_multideterminant multideterminant;
    const void *backflow, *backflow_on_host; /* the scalar kind's mc_backflow_tables, or NULL */
    const mc_real *backflow_numbers;

    const mc_real4 *ion_coordinates;
    const int *ion_species;
    const double *bare_charges; /* as in mc_hamiltonian */

    mc_local_potential electron_electron, electron_ion, local_ecp;
    const mc_real4 *k_vectors; /* n, as reals */
    int k_count;
    mc_mpc mpc; /* its table is on the device */
    mc_harmonic_trap trap;
    bool flux, other_charges;

    const mc_device_projector *projectors; /* by species; NULL without a non-local potential */
    bool determinant_only, spin_orbit, spin_orbit_counts, l2;
    int projector_ions; /* that have quadrature points */
    int max_ions_in_range, max_points;
    double projector_range; /* the longest */

    __host__ __device__ int spin_of(int electron) const
    {
        return electron >= spins[1].first_electron;
    }

    int largest_order() const
    {
        return spins[0].order > spins[1].order ? spins[0].order : spins[1].order;
    }

    /* The separation d of q from p, and its square. */
    __forceinline__ __device__ mc_real separation(mc_image_search search, const mc_real4 &q,
                                                  const mc_real4 &p, mc_real d[3]) const
    {
        const mc_real dq[3] = {q.at[0] - p.at[0], q.at[1] - p.at[1], q.at[2] - p.at[2]};
        return mc_separation(&frame, search, dq, d);
    }

    __forceinline__ __device__ mc_real separation_squared(mc_image_search search, const mc_real4 &q,
                                                          const mc_real4 &p) const
    {
        const mc_real dq[3] = {q.at[0] - p.at[0], q.at[1] - p.at[1], q.at[2] - p.at[2]};
        return mc_separation_squared(&frame, search, dq);
    }

    __forceinline__ __host__ __device__ mc_real4 coordinates_of(const double r[3]) const
    {
        mc_real4 q = {};
        mc_pair_coordinates(&cell, r, q.at);
        return q;
    }
};

/* All but the parameters. */
mc_status mc_upload_model(mc_queue &queue, const mc_model &model, mc_device_model *out,
                          mc_error *err);
mc_status mc_upload_strings(mc_queue &queue, mc_arena *scratch,
                            const mc_multideterminant &expansion, int spin,
                            const mc_spin_block &block, mc_device_strings *out, mc_error *err);

/* The Jastrow terms and the expansion's coefficients. A later call leaves `out` as it was. */
void mc_upload_parameters(mc_queue &queue, mc_parameter_block &block, const mc_model &model,
                          mc_device_model *out);

} // namespace MC_PRECISION_NAMES
