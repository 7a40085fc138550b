/* A family of orbitals, as set-up sees it. orbital_setup.c lists the families. The arguments are
 * those of orbital_setup.h; `scratch` is released after each call. */
#pragma once
#include "orbitals/request.h"

typedef struct {
    const char *name; /* for messages */
    /* *needed starts as false. */
    mc_status (*needs_complex)(const mc_orbital_spec *spec, const mc_orbital_request *request,
                               mc_arena *scratch, bool *needed, mc_error *err);
    /* The orbitals' family and count are already set. */
    mc_status (*build)(const mc_orbital_spec *spec, const mc_orbital_request *request,
                       mc_arena *arena, mc_arena *scratch, mc_orbitals *orbitals, mc_error *err);
    mc_status (*audit)(const mc_orbital_spec *spec, const mc_orbital_request *request,
                       const mc_orbitals *orbitals, mc_arena *scratch, mc_error *err);
    double (*turns)(const mc_orbitals *orbitals, const double shift[3]);
    void (*list_arrays)(mc_orbitals *orbitals, mc_orbital_arrays *arrays);
    /* What keeps this set from holding spinors, or NULL. With no function, no set holds them. */
    const char *(*bars_spinors)(const mc_orbital_spec *spec, const mc_system *system);
    /* How many orbitals its source has. NULL for a family that cannot be rotated. */
    mc_status (*count_available)(const mc_orbital_spec *spec, const mc_orbital_request *request,
                                 mc_arena *scratch, int *count, mc_error *err);
    const struct mc_twist_source *twists; /* see twists/source.h; NULL refuses <twists> */
} mc_family;

extern const mc_family mc_plane_wave_family, mc_spline_family, mc_lcao_family;

const mc_family *mc_family_of(const mc_orbital_spec *spec);

/* Appends the array that `pointer` names, which may be NULL. */
#define MC_LIST_ARRAY(arrays, pointer, length)                                                     \
    ((arrays)->list[(arrays)->count++] = (mc_orbital_array){                                       \
         (void *)&(pointer), (pointer) ? (size_t)(length) : 0, sizeof *(pointer)})
