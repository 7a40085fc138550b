/* What set-up asks of a set of orbitals, whatever its family. */
#pragma once
#include "base/arena.h"
#include "orbitals/orbital_spec.h"
#include "system/system.h"

/* Lets processes share a spline table: `acquire` gives `bytes` of memory, aligned to MC_ALIGNMENT,
 * that outlive the orbitals. They need not be zeroed. */
typedef struct {
    mc_status (*acquire)(void *context, size_t bytes, void **table, mc_error *err);
    void *context;
} mc_table_memory;

typedef struct {
    const mc_system *system;
    /* The electrons of each spin that use this set, or 0. The set gets as many orbitals as the
     * larger number, which must be positive; both are checked for a degenerate Fermi level. */
    int electrons[MC_SPINS];
    bool is_complex;                     /* must be true if any set of the wave function needs it */
    bool single_tables;                  /* for splines whose input gives no precision */
    const mc_table_memory *table_memory; /* NULL takes the table from the arena */
    /* An expansion asks for `count` orbitals instead, and has no Fermi level. They are the leading
     * ones, except that LCAO takes those at `positions` in the set, if given, which ascend. */
    int count;
    const int *positions;
    int spare; /* so many of the orbitals that come next are built too, for a rotation */
} mc_orbital_request;

typedef struct {
    void *address; /* of the pointer */
    size_t count, size;
} mc_orbital_array;

typedef struct {
    int count;
    mc_orbital_array list[16];
} mc_orbital_arrays;

/* The number of orbitals that a request asks for, without the spare ones. */
MC_INLINE int mc_orbital_request_count(const mc_orbital_request *request)
{
    if (request->count > 0) return request->count;
    return request->electrons[0] > request->electrons[1] ? request->electrons[0]
                                                         : request->electrons[1];
}

MC_INLINE int mc_orbital_request_total(const mc_orbital_request *request)
{
    return mc_orbital_request_count(request) + request->spare;
}

/* The place in the input's set, from 0, of orbital j of those that are built. */
MC_INLINE int mc_orbital_position(const mc_orbital_request *request, int j)
{
    return request->positions ? request->positions[j] : j;
}
