/* A crowd as kernels see it: consecutive walkers, each with its record of state and a record of
 * scratch. Kernels take it by value, so that it lies in constant memory. */
#pragma once
#include "cuda/model.cuh"
#include "walkers/all_electron_move.h"
#include "walkers/crowd.h"
#include "walkers/t_move.h"

inline namespace MC_PRECISION_NAMES
{

/* An electron within a projector's range of an ion. */
struct mc_quadrature_pair {
    int electron, ion;
    mc_real d[3], r;
};

struct mc_t_move_state {
    int next_electron; /* those before it have had their draw */
    int electron;      /* chosen to move, or -1 */
    double position[3];
};

/* One particle's part in an all-electron move. */
struct mc_all_electron_step {
    mc_particle_step step;
    double to[3];
    double ratio2;      /* |D'/D|^2 on its way there; 0 if it cannot go */
    double old_jastrow; /* its share of J before the move */
    bool allowed, changes_sign;
};

/* What the measurement of the kinetic energy learns of one electron. */
struct mc_electron_terms {
    double kinetic, flux, jastrow_share;
    mc_real jastrow; /* all of J that holds this electron */
    mc_real jastrow_gradient[3], velocity[3];
};

/* The local potentials that a walker's tiles sum. */
enum { MC_SUMMED_POTENTIALS = 4 };

/* One spin's tables of a multideterminant; see cuda/fermion/multideterminant.cuh. */
struct mc_multideterminant_scratch {
    size_t table;                         /* [n][M + n] */
    size_t column;                        /* [n][n] */
    size_t slopes, vectors;               /* [n][M]: Y, and y_i or B */
    size_t ratios, weights, ratio_slopes; /* [strings] */
    size_t cofactors;
    size_t response; /* [n][M + 2 n]: Y', and the reference's columns of Y and Y' */
};

/* A team of cuda/fermion/backflow.cu, and its memory for backflow/work.h. */
struct mc_backflow_scratch {
    int threads;
    unsigned fast_bytes[3]; /* on chip: for moves, the energy, and derivatives */
    size_t slow;
};

/* Byte offsets into a walker's scratch. Nothing here outlives a step. */
struct mc_scratch_layout {
    size_t bytes;
    size_t moved, overlaps; /* the delayed update's two matrices */
    size_t electron_terms;  /* mc_electron_terms [electrons] */
    size_t potentials;      /* double [MC_SUMMED_POTENTIALS][potential_tiles] */
    size_t near_ions;       /* int [electrons][max_ions_in_range] */
    size_t first_pair;      /* int [electrons + 1] */
    size_t pairs;           /* mc_quadrature_pair [] */
    size_t directions;      /* double [species][max_points][3], turned; with L2, by pair */
    size_t terms;           /* mc_real [pairs][max_points]: the determinant ratio, then v_q */
    size_t
        term_factors;  /* as terms: v_q over the determinant ratio; 0 unless the part needs them */
    size_t spin_orbit; /* as terms: those of hamiltonian/spin_orbit.h */
    size_t point_ratios; /* mc_point_ratios, as terms; for forces */
    size_t l2;           /* as terms: those of hamiltonian/l2.h */
    size_t rules;        /* as directions, by species; the same array unless there are L2 terms */
    size_t bin_ranks;    /* int, as terms: a point's place in its bin */
    size_t folded;       /* mc_real [electrons][folded_pitch]: C x_i, for LCAO orbitals */
    size_t stale;        /* bool [electrons]: a T-move has outdated its terms */
    size_t offers;       /* mc_t_move_offer [electrons] */
    size_t t_move;       /* mc_t_move_state */
    size_t all_electron_steps; /* mc_all_electron_step [electrons], if the layout has all-electron
                                  moves */
    mc_multideterminant_scratch multideterminant[MC_SPINS];
    mc_backflow_scratch backflow;
    mc_jastrow_scratch jastrow;
    int potential_tiles, point_capacity, folded_pitch;
};

/* Scratch for sorting a whole crowd's quadrature points by their cell in a spline table. */
struct mc_point_bins {
    unsigned *starts; /* [bins + 1]; the last is the number of points */
    unsigned *sorted; /* walker * point_capacity + point */
};

struct mc_crowd {
    mc_device_model model;
    mc_scratch_layout scratch;
    int walkers;
    char *records, *scratches;
    mc_point_bins bins;
    const uint64_t *ids;
    mc_step_result *results; /* of this step */
    mc_step_rule rule;       /* first_sweep is that of this step */
    bool stale_only;         /* renew only what a T-move has outdated */

    template <class T>
    __forceinline__ __host__ __device__ T *state(int walker, size_t offset) const
    {
        return reinterpret_cast<T *>(records + walker * model.record_bytes + offset);
    }

    template <class T>
    __forceinline__ __host__ __device__ T *work(int walker, size_t offset) const
    {
        return reinterpret_cast<T *>(scratches + walker * scratch.bytes + offset);
    }

    /* Some of the walkers, for work that needs no bins. */
    mc_crowd part(mc_range some) const
    {
        mc_crowd own = *this;
        own.walkers = some.count;
        own.records = state<char>(some.first, 0);
        own.scratches = work<char>(some.first, 0);
        own.ids += some.first;
        own.results += some.first;
        return own;
    }

    template <class T>
    __host__ __device__ mc_matrices<T> inverses(int spin) const
    {
        const mc_spin_block &block = model.spins[spin];
        return {state<T>(0, block.inverse), (int)(block.pitch * sizeof(mc_real) / sizeof(T)),
                (long long)(model.record_bytes / sizeof(T))};
    }

    template <class T>
    __host__ __device__ mc_matrices<T> work_matrices(size_t offset, int pitch) const
    {
        return {work<T>(0, offset), pitch, (long long)(scratch.bytes / sizeof(T))};
    }

    __forceinline__ __device__ double *position(int walker, int electron) const
    {
        return state<double>(walker, model.positions) + 3 * electron;
    }

    /* Of spinors. */
    __forceinline__ __device__ double *spins(int walker) const
    {
        return position(walker, model.electrons);
    }

    __forceinline__ __device__ mc_real4 *coordinates(int walker) const
    {
        return state<mc_real4>(walker, model.coordinates);
    }

    __forceinline__ __device__ mc_jastrow_walker partners(int walker) const
    {
        return {coordinates(walker), work<char>(walker, scratch.jastrow.state)};
    }

    /* These three are filled by the terms of cuda/jastrow/term.cuh. */
    __forceinline__ __device__ mc_jastrow_sums *term_sums(int walker) const
    {
        return work<mc_jastrow_sums>(walker, scratch.jastrow.sums);
    }

    __forceinline__ __device__ mc_real *term_values(int walker) const
    {
        return work<mc_real>(walker, scratch.jastrow.values);
    }

    __forceinline__ __device__ mc_coefficient_sums *coefficient_sums(int walker) const
    {
        return work<mc_coefficient_sums>(walker, scratch.jastrow.coefficient_sums);
    }

    /* Of the spin's i-th electron. */
    __forceinline__ __device__ mc_real *derivatives(int walker, const mc_spin_block &block,
                                                    int i) const
    {
        return state<mc_real>(walker, block.derivatives) + (size_t)4 * i * block.pitch;
    }

    __forceinline__ __device__ mc_real *values(int walker, const mc_spin_block &block, int i) const
    {
        return state<mc_real>(walker, block.values) + (size_t)i * block.pitch;
    }

    __forceinline__ __device__ mc_electron_terms *electron_terms(int walker) const
    {
        return work<mc_electron_terms>(walker, scratch.electron_terms);
    }

    __forceinline__ __device__ mc_all_electron_step *all_electron_steps(int walker) const
    {
        return work<mc_all_electron_step>(walker, scratch.all_electron_steps);
    }

    /* The quadrature points of some electrons. */
    __forceinline__ __device__ mc_range points_of(int walker, mc_range electrons) const
    {
        if (!model.projectors) return {};
        const int *first = work<int>(walker, scratch.first_pair) + electrons.first;
        return {first[0] * model.max_points,
                (first[electrons.count] - first[0]) * model.max_points};
    }

    __forceinline__ __device__ const mc_real *inverse_column(int walker, int electron) const
    {
        const mc_spin_block &block = model.spins[model.spin_of(electron)];
        return state<mc_real>(walker, block.inverse) +
               (size_t)(electron - block.first_electron) * block.pitch;
    }

    __forceinline__ __host__ __device__ bool offers_t_moves() const
    {
        return rule.t_moves == MC_T_MOVES_METROPOLIS && model.projectors;
    }

    __forceinline__ __device__ mc_stream stream(int walker) const
    {
        return {rule.key, ids[walker], rule.first_sweep};
    }

    __forceinline__ __device__ bool skips(int walker, int electron) const
    {
        return stale_only && !work<bool>(walker, scratch.stale)[electron];
    }

    /* By one thread. q is the pair coordinates of r. */
    __forceinline__ __device__ void place(int walker, int electron, const double r[3],
                                          const mc_real4 &q) const
    {
        for (int k = 0; k < 3; k++) position(walker, electron)[k] = r[k];
        coordinates(walker)[electron] = q;
    }

    /* Stores what the record keeps of the orbitals' five `rows` at the spin's i-th electron. */
    template <class Team>
    __forceinline__ __device__ void keep_rows(const Team &team, int walker,
                                              const mc_spin_block &block, int i,
                                              const mc_real *rows) const
    {
        const mc_real4 *from = reinterpret_cast<const mc_real4 *>(rows + block.pitch);
        mc_real4 *to = reinterpret_cast<mc_real4 *>(derivatives(walker, block, i));
#pragma unroll 1
        for (int j = team.rank; j < block.pitch; j += team.size) to[j] = from[j];
        if (block.values)
#pragma unroll 1
            for (int j = team.rank; j < block.pitch; j += team.size)
                values(walker, block, i)[j] = rows[j];
    }
};

/* A team, and the spin of the walker that it works on. */
struct mc_walker_spin {
    const mc_team &team;
    const mc_crowd &crowd;
    const int walker, spin;
    const mc_spin_block &block = crowd.model.spins[spin];
};

} // namespace MC_PRECISION_NAMES
