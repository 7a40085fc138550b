/* A crystal as a source of bands describes it: a folder of pw.x, or an ES-HDF file. */
#pragma once
#include "formats/espresso.h"
#include "input/reader.h"
#include "input/shorthand/shorthand.h"

typedef struct {
    const char *path;
    const mc_espresso_run *espresso; /* NULL for an ES-HDF file */
    double lattice[3][3];            /* of the primitive cell: rows, bohr */
    int species_count;
    mc_crystal_species *species;
    mc_band_atoms atoms;
    int *species_of;
    int spin_count;
    double electrons, moment; /* in a cell: up + down, and up - down; NaN if not known */
} mc_crystal;

/* crystal_source.c. The species are the caller's to change. */
mc_status mc_crystal_load(mc_reader *reader, const mc_field *href, mc_crystal *crystal);

/* crystal_model.c */

typedef struct {
    const mc_element *element;
    const mc_crystal *crystal;
    int tiling[3][3];
    int electrons[MC_SPINS];
    const mc_element **entries;     /* [species]: its <element>, or NULL */
    mc_cell primitive;              /* with the supercell's boundaries, and the walls of a slab */
    mc_orbital_spec sets[MC_SPINS]; /* only their bands and occupations */
} mc_supercell;

mc_system_traits mc_crystal_traits(const mc_crystal *crystal);
mc_status mc_supercell_place(const mc_reader *reader, const mc_supercell *cell, mc_cell_spec *spec,
                             mc_ions_spec *ions);
mc_status mc_supercell_describe(mc_reader *reader, const mc_supercell *cell, mc_model_spec *model);

/* crystal_boundary.c */

typedef struct {
    int axis;      /* the only one with vacuum; else -1 */
    double vacuum; /* bohr, between the atoms */
} mc_sheet;

mc_status mc_find_sheet(const mc_crystal *crystal, mc_origin at, mc_sheet *sheet, mc_error *err);
mc_status mc_read_crystal_boundary(const mc_reader *reader, mc_supercell *cell);

/* crystal_occupation.c */

/* Whether there are twists that may be grand-canonical, with no word on their moment. */
bool mc_twists_await_moment(const mc_reader *reader);
/* Describes the sets, and gives <twists> the orbitals' moment. Carriers change the electrons. */
mc_status mc_occupy_crystal(mc_reader *reader, mc_supercell *cell);

/* crystal_carriers.c */
extern const mc_rule mc_carrier_rule;
mc_status mc_place_carriers(mc_reader *reader, mc_supercell *cell);

/* crystal_distortions.c */
extern const mc_rule mc_distortion_rule;
/* Sets the reader's distortions, if there are any, and adapts the sets to them. */
mc_status mc_read_distortions(mc_reader *reader, mc_supercell *cell);
