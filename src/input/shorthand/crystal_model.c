/* The model that a <crystal> stands for. */
#include "input/shorthand/crystal.h"
#include "orbitals/twists/twist.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

mc_system_traits mc_crystal_traits(const mc_crystal *crystal)
{
    mc_system_traits traits = {0};
    for (int s = 0; s < crystal->species_count; s++) {
        const mc_crystal_species *species = &crystal->species[s];
        double *largest = species->is_bare ? &traits.bare_charge : &traits.valence;
        *largest = fmax(*largest, species->valence);
        traits.has_pseudopotential |= !species->is_bare;
    }
    return traits;
}

/* Euclid's algorithm on the rows makes the matrix triangular and keeps its lattice. With the
 * diagonal d, the translations 0 <= n_a < |d_a| then reach each cell of the supercell once. */
static void count_translations(const int tiling[3][3], int counts[3])
{
    long long rows[3][3];
    for (int i = 0; i < 9; i++) rows[i / 3][i % 3] = tiling[i / 3][i % 3];
    for (int a = 0; a < 3; a++) {
        for (int b = a + 1; b < 3; b++)
            while (rows[b][a] != 0) {
                const long long times = rows[a][a] / rows[b][a];
                for (int x = 0; x < 3; x++) {
                    const long long rest = rows[a][x] - times * rows[b][x];
                    rows[a][x] = rows[b][x];
                    rows[b][x] = rest;
                }
            }
        counts[a] = (int)llabs(rows[a][a]);
    }
}

static void translate(const mc_crystal *crystal, const int cell[3], const double r[3], double to[3])
{
    const double n[3] = {cell[0], cell[1], cell[2]};
    for (int x = 0; x < 3; x++) to[x] = r[x] + mc_times_column(n, crystal->lattice, x);
}

static void describe_cell(const mc_supercell *cell, mc_cell_spec *spec)
{
    *spec = (mc_cell_spec){.origin = cell->element->origin,
                           .boundary = cell->primitive.walls ? MC_SLAB : MC_PERIODIC,
                           .lower_wall = cell->primitive.lower_wall};
    for (int a = 0; a < 3; a++)
        translate(cell->crystal, cell->tiling[a], (double[3]){0}, spec->lattice[a]);
}

/* Appends the atoms of the crystal's species s, cell by cell. A slab's go between its walls. */
static void add_ions(const mc_supercell *cell, int s, mc_ions_spec *ions)
{
    const mc_crystal *crystal = cell->crystal;
    int counts[3];
    count_translations(cell->tiling, counts);
    for (int c = 0; c < counts[0] * counts[1] * counts[2]; c++) {
        int n[3] = {c / counts[2] / counts[1], c / counts[2] % counts[1], c % counts[2]};
        for (int i = 0; i < crystal->atoms.count; i++) {
            const double *r = crystal->atoms.positions[i];
            if (crystal->species_of[i] != s) continue;
            if (cell->primitive.walls) n[2] = -(int)floor(mc_between_walls(&cell->primitive, r, 2));
            translate(crystal, n, r, ions->positions[ions->count]);
            ions->species_of[ions->count++] = s;
        }
    }
}

static mc_status describe_ions(const mc_reader *reader, const mc_supercell *cell,
                               mc_ions_spec *ions)
{
    const mc_crystal *crystal = cell->crystal;
    const int count = (int)mc_tiling_cells(cell->tiling) * crystal->atoms.count;
    MC_TRY(mc_shorthand_reserve_ions(reader, crystal->species_count, count, ions));
    ions->count = 0;
    for (int s = 0; s < crystal->species_count; s++) {
        const mc_crystal_species *species = &crystal->species[s];
        const int before = ions->count;
        ions->species[s] = (mc_species_spec){ions->origin, species->name, species->valence,
                                             species->atomic_number};
        add_ions(cell, s, ions);
        bool repeated = false;
        for (int t = 0; t < s; t++) repeated |= strcmp(ions->species[t].name, species->name) == 0;
        if (repeated || ions->count == before)
            return mc_fail_at(reader->err, ions->origin,
                              "the species \"%.60s\" of %s %s; expected atoms of each species, and "
                              "a name for each",
                              species->name, crystal->path,
                              repeated ? "is listed twice" : "has no atoms");
    }
    return MC_OK;
}

mc_status mc_supercell_place(const mc_reader *reader, const mc_supercell *cell, mc_cell_spec *spec,
                             mc_ions_spec *ions)
{
    describe_cell(cell, spec);
    return describe_ions(reader, cell, ions);
}

/* The spins share a set if they have the same bands, and fill the same. */
static mc_status describe_orbitals(const mc_reader *reader, const mc_supercell *cell,
                                   mc_determinant_spec determinants[MC_SPINS])
{
    const mc_orbital_spec *own = cell->sets;
    const int *electrons = cell->electrons, changes = own[0].occupation.count;
    const bool shared =
        cell->crystal->spin_count == 1 && electrons[0] == electrons[1] &&
        changes == own[1].occupation.count &&
        (changes == 0 || memcmp(own[0].occupation.numbers, own[1].occupation.numbers,
                                (size_t)changes * sizeof(double)) == 0);
    const int count = shared ? 1 : 2;
    mc_orbital_spec *sets = NULL;
    MC_TRY(mc_shorthand_make_sets(reader, MC_SPLINE, count, electrons, determinants, &sets));
    for (int k = 0; k < count; k++) {
        sets[k].size = electrons[k];
        sets[k].spin_dataset = own[k].spin_dataset;
        sets[k].occupation = own[k].occupation;
        sets[k].spline = own[k].spline;
    }
    return MC_OK;
}

mc_status mc_supercell_describe(mc_reader *reader, const mc_supercell *cell, mc_model_spec *model)
{
    const mc_crystal *crystal = cell->crystal;
    MC_TRY(mc_supercell_place(reader, cell, &model->system.cell, &model->system.ions));
    MC_TRY(describe_orbitals(reader, cell, model->wavefunction.determinants));
    MC_TRY(mc_shorthand_complete(reader, cell->electrons, mc_crystal_traits(crystal), model));
    for (int s = 0; s < crystal->species_count && model->hamiltonian.pseudo.present; s++) {
        const mc_potential_source source = {.href = crystal->species[s].pseudopotential,
                                            .entry = cell->entries[s]};
        MC_TRY(mc_shorthand_add_potential(reader, s, source, model));
    }
    return MC_OK;
}
