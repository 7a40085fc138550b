/* Psi = Psi_F exp(J): a determinant for each spin, or a sum of such products, times a list of
 * Jastrow terms. */
#pragma once
#include "backflow/backflow.h"
#include "determinant/multideterminant.h"
#include "jastrow/jastrow.h"
#include "jastrow/site_gaussians.h"
#include "orbitals/rotation.h"

typedef struct {
    bool is_complex;
    /* NULL for a spin with no electrons, and for both in a pure Jastrow wave function. The spins
     * may share one set; two different sets are of one family. For spinors the first is
     * the set of their components (orbitals/spinor.h). */
    const mc_orbitals *orbitals[MC_SPINS];
    /* What each set is a rotation of. Either all sets have one, or these are NULL. */
    mc_rotation *rotations[MC_SPINS];
    /* NULL for one determinant a spin. With it, M is the `count` of that spin's set. */
    mc_multideterminant *expansion;
    mc_backflow_setup *backflow; /* NULL without; only for one determinant a spin */
    int delay_rank;              /* from the input; 0 leaves the choice to the back end */
    int jastrow_count, jastrow_coefficients; /* terms, and the coefficients of them all */
    mc_jastrow_term *jastrows;
    mc_site_gaussian *sites; /* [electrons], a further part of J; or NULL */
} mc_wavefunction;

MC_INLINE bool mc_has_rotations(const mc_wavefunction *psi)
{
    return psi->rotations[0] || psi->rotations[1];
}

/* It changes whenever the orbitals do. */
MC_INLINE int mc_orbitals_revision(const mc_wavefunction *psi)
{
    return (psi->rotations[0] ? psi->rotations[0]->revision : 0) +
           (psi->rotations[1] ? psi->rotations[1]->revision : 0);
}

/* A spin's orbitals as their family built them, before any rotation. */
MC_INLINE const mc_orbitals *mc_built_orbitals(const mc_wavefunction *psi, int spin)
{
    return psi->rotations[spin] ? psi->rotations[spin]->built : psi->orbitals[spin];
}
