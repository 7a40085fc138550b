/* A thread's state while it takes one walker through a step, and the parts of that step. */
#pragma once
#include "cpu/fermion/fermion.h"
#include "cpu/hamiltonian/coulomb.h"
#include "cpu/hamiltonian/spheres.h"
#include "cpu/jastrow/jastrow.h"
#include "cpu/stopwatch.h"
#include "walkers/all_electron_move.h"

typedef struct mc_step_tables {
    const mc_model *model;
    mc_isa isa;
    mc_fermion_tables fermion;
    mc_cpu_jastrow jastrow;
    mc_cpu_coulomb coulomb;
    mc_reach measure_reach;
    mc_reach ion_reach; /* the Jastrow factor's, with the projectors' ions and bare nuclei */
    double inverse_masses[MC_SPINS];
    size_t coordinates_offset, fermion_offset; /* in a record */
} mc_step_tables;

typedef struct mc_worker {
    const mc_step_tables *tables;
    mc_stopwatch *stopwatch;
    const mc_fermion_ops *fermion_ops;
    mc_fermion *fermion;
    mc_surroundings around;
    mc_real *coulomb_scratch;
    mc_quadrature quadrature;
    struct mc_differentiator *differentiator; /* these two only if the layout asks for them */
    struct mc_observer *observer;
    struct mc_ancestors *ancestors; /* likewise */
    struct mc_cpu_forces *forces;   /* likewise */
    mc_particle_step *steps;        /* [electrons], like the next; only for all-electron moves */
    mc_real (*velocities)[3];

    /* The step in hand. */
    double (*positions)[3];
    double *spins; /* NULL without spinors */
    const mc_step_rule *rule;
    mc_step_result result;
} mc_worker;

/* Proposes a move for each electron. */
void mc_sweep(mc_worker *worker, mc_stream stream) MC_VARIANT(mc_sweep);

/* Proposes one move of them all. */
void mc_move_all_electrons(mc_worker *worker, mc_stream stream) MC_VARIANT(mc_move_all_electrons);

/* One electron's kinetic energy where it stands, in hartree. The Jastrow neighbour lists must be
 * filled. */
double mc_find_kinetic_energy(mc_worker *worker, int electron) MC_VARIANT(mc_find_kinetic_energy);

/* Fills result.energy, and leaves the non-local terms in the quadrature. */
void mc_measure(mc_worker *worker, mc_stream stream) MC_VARIANT(mc_measure);

/* Follows mc_measure. */
void mc_make_t_moves(mc_worker *worker, mc_stream stream) MC_VARIANT(mc_make_t_moves);

/* Of the fermion part's derivatives, those that a move needs. */
MC_INLINE mc_fermion_derivatives mc_fermion_gradient(const mc_worker *worker, int electron)
{
    const mc_fermion_ops *ops = worker->fermion_ops;
    return (ops->gradient ? ops->gradient : ops->derivatives)(worker->fermion, electron);
}

/* Sets an electron's position and its pair coordinates. */
MC_INLINE void mc_place_electron(mc_worker *worker, int electron, const double r[3])
{
    mc_real q[3];
    mc_pair_coordinates(worker->around.cell, r, q);
    mc_particles_set(&worker->around.particles[MC_ELECTRONS], electron, q);
    for (int a = 0; a < 3; a++) worker->positions[electron][a] = r[a];
}

/* Finds the separations of an electron where it stands. */
MC_INLINE void mc_look_around(mc_worker *worker, const mc_reach *reach, int electron)
{
    mc_real q[3];
    mc_particles_get(&worker->around.particles[MC_ELECTRONS], electron, q);
    mc_surroundings_find(&worker->around, reach, electron, q);
}
