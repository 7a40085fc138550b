/* <distortion> in a <crystal>: a folder of pw.x for a nearby geometry. */
#include "backflow/spec.h"
#include "base/log.h"
#include "input/shorthand/crystal.h"
#include "orbitals/twists/twist.h"
#include "system/distance.h"

#include <string.h>

static const double LARGEST_STRAIN = 0.1; /* of a component */

const mc_rule mc_distortion_rule = {
    .names = "distortion",
    .attributes = MC_KEYS({.names = "orbitals", .type = &mc_text_type, .required = true}),
};

/* What else the two calculations differ in, or NULL. A strained one may keep the number of plane
 * waves rather than their cutoff. */
static const char *other_difference(const mc_crystal *a, const mc_crystal *b, double strain)
{
    const mc_espresso_run *p = a->espresso, *q = b->espresso;
    if (a->atoms.count != b->atoms.count || a->species_count != b->species_count ||
        memcmp(a->species_of, b->species_of, a->atoms.count * sizeof *a->species_of) != 0)
        return "its atoms or their order";
    for (int s = 0; s < a->species_count; s++)
        if (strcmp(a->species[s].name, b->species[s].name) != 0 ||
            strcmp(mc_file_name_of(p->species[s].pseudopotential),
                   mc_file_name_of(q->species[s].pseudopotential)) != 0)
            return "its species or their UPF files";
    if (a->spin_count != b->spin_count || fabs(a->electrons - b->electrons) > 1e-6)
        return "its electrons or nspin";
    if (fabs(p->cutoff - q->cutoff) > (3 * strain + 1e-6) * p->cutoff) return "ecutwfc";
    if (strcmp(p->functional, q->functional) != 0) return "its functional";
    if (memcmp(p->grid, q->grid, sizeof p->grid) != 0 ||
        memcmp(p->grid_shift, q->grid_shift, sizeof p->grid_shift) != 0)
        return "its grid of k-points";
    return NULL;
}

/* Returns the largest component. */
static double find_strain(const mc_cell *from, const double to[3][3], double strain[3][3])
{
    double largest = 0;
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++) {
            strain[a][b] = mc_times_column(from->inverse[a], to, b) - (a == b);
            largest = fmax(largest, fabs(strain[a][b]));
        }
    return largest;
}

/* From the change of each atom's reduced coordinates. */
static void find_shifts(const mc_supercell *from, const mc_supercell *to, double (*shifts)[3])
{
    for (int i = 0; i < from->crystal->atoms.count; i++) {
        double change[3];
        for (int a = 0; a < 3; a++) {
            change[a] =
                mc_times_column(to->crystal->atoms.positions[i], to->primitive.inverse, a) -
                mc_times_column(from->crystal->atoms.positions[i], from->primitive.inverse, a);
            change[a] -= rint(change[a]);
        }
        for (int x = 0; x < 3; x++)
            shifts[i][x] = mc_times_column(change, from->primitive.lattice, x);
    }
}

/* Twists that such a symmetry relates have different energies in the distorted crystal. */
static void mark_broken_symmetries(mc_espresso_run *run, const mc_espresso_run *distorted)
{
    for (int s = 0; s < run->symmetry_count; s++) {
        bool kept = false;
        for (int t = 0; t < distorted->symmetry_count; t++)
            kept |= memcmp(run->symmetries[s].rotation, distorted->symmetries[t].rotation,
                           sizeof run->symmetries[s].rotation) == 0;
        run->is_broken[s] |= !kept;
    }
}

static mc_status read_distortion(mc_reader *reader, const mc_element *element,
                                 const mc_supercell *original, mc_distortion *distortion)
{
    const mc_field *href = mc_get(element, "orbitals");
    mc_crystal crystal;
    mc_supercell cell = *original;
    cell.crystal = &crystal;
    MC_TRY(mc_crystal_load(reader, href, &crystal));
    if (!crystal.espresso || !original->crystal->espresso)
        return mc_field_refuse(crystal.espresso ? mc_get(original->element, "orbitals") : href,
                               "a folder of pw.x, for correlated sampling", reader->err);
    *distortion = (mc_distortion){
        .origin = element->origin, .file = crystal.path, .espresso = crystal.espresso};
    const double strain =
        find_strain(&original->primitive, (const double(*)[3])crystal.lattice, distortion->strain);
    if (!(strain <= LARGEST_STRAIN))
        return mc_fail_at(reader->err, element->origin,
                          "the cell of %s is strained by %.2g; expected at most %g, with the "
                          "lattice vectors in the same order",
                          crystal.path, strain, LARGEST_STRAIN);
    const char *difference = other_difference(original->crystal, &crystal, strain);
    if (difference)
        return mc_fail_at(reader->err, element->origin,
                          "%s differs from %s in %s; expected the same input of pw.x but for the "
                          "geometry",
                          crystal.path, original->crystal->path, difference);
    crystal.species = original->crystal->species;
    MC_TRY(mc_read_spline_settings(reader, original->element,
                                   &(mc_spline_spec){.espresso = crystal.espresso}));
    MC_TRY(mc_read_crystal_boundary(reader, &cell));
    if (cell.primitive.walls != original->primitive.walls)
        return mc_fail_at(reader->err, element->origin,
                          "only one of %s and %s is taken for a slab; expected the attribute "
                          "\"bconds\"",
                          crystal.path, original->crystal->path);
    MC_TRY(MC_ALLOCATE(reader->arena, distortion->shifts, crystal.atoms.count, reader->err));
    find_shifts(original, &cell, distortion->shifts);
    /* The run is the reader's own, and has been handed out as const. */
    mark_broken_symmetries((mc_espresso_run *)original->crystal->espresso, crystal.espresso);
    return mc_supercell_place(reader, &cell, &distortion->cell, &distortion->ions);
}

/* Spheres would be chosen anew for each geometry, and carriers name the bands of one file. */
static mc_status check_crystal(const mc_supercell *cell, const mc_element *first, mc_error *err)
{
    const mc_field *hybrid = mc_get(cell->element, "hybridrep");
    if (hybrid && hybrid->word == MC_HYBRID_ALWAYS)
        return mc_field_refuse(hybrid, "no, beside a <distortion>", err);
    if (cell->sets[0].occupation.count + cell->sets[1].occupation.count > 0)
        return mc_fail_at(err, first->origin,
                          "a distortion reorders the levels of an excited crystal; expected the "
                          "lowest bands to be filled");
    if (mc_child_count(cell->element, &mc_distortion_rule) <= MC_MAX_DISTORTIONS) return MC_OK;
    return mc_fail_at(err, first->origin, "there are more distortions than the limit of %d",
                      MC_MAX_DISTORTIONS);
}

mc_status mc_read_distortions(mc_reader *reader, mc_supercell *cell)
{
    const mc_element *first = mc_child(cell->element, &mc_distortion_rule);
    const mc_crystal *crystal = cell->crystal;
    if (!first) return MC_OK;
    MC_TRY(check_crystal(cell, first, reader->err));
    /* The mesh does not follow the atoms, so its ripples are noise in the differences. */
    cell->sets[0].spline.finer = cell->sets[1].spline.finer = true;
    cell->sets[0].spline.hybrid = cell->sets[1].spline.hybrid = MC_HYBRID_NEVER;
    MC_TRY(MC_ALLOCATE(reader->arena, reader->distortions, 1, reader->err));
    mc_distortions *set = reader->distortions;
    set->cell = cell->primitive;
    set->cells = mc_tiling_cells((const int(*)[3])cell->tiling);
    set->atoms = crystal->atoms.count;
    set->positions = crystal->atoms.positions;
    MC_TRY(MC_ALLOCATE(reader->arena, set->masses, set->atoms, reader->err));
    for (int i = 0; i < set->atoms; i++)
        set->masses[i] = crystal->species[crystal->species_of[i]].mass;
    MC_EACH_CHILD (element, cell->element, &mc_distortion_rule)
        MC_TRY(read_distortion(reader, element, cell, &set->list[set->count++]));
    return mc_distortions_combine(set, reader->err);
}

static mc_status check_sections(const mc_reader *reader)
{
    const mc_job *job = reader->job;
    for (const mc_section *s = job->sections; s < job->sections + job->section_count; s++)
        if (s->method == MC_METHOD_VMC) return MC_OK;
    return mc_fail_at(reader->err, reader->distortions->list[0].origin,
                      "distortions are compared by VMC alone; expected a <qmc method=\"vmc\"/>");
}

/* A cutoff that is too long for the crystal's own cell is left for set-up to refuse. */
static double fitted(double wanted, double own, double shortest)
{
    const double typing_slack = 1e-4;
    return wanted <= own + typing_slack ? fmin(wanted, shortest) : wanted;
}

static void fit_cutoff(mc_optional *cutoff, double own, double shortest)
{
    *cutoff = (mc_optional){true, fitted(mc_value_or(*cutoff, own), own, shortest)};
}

/* One Jastrow factor and one backflow serve all geometries, so they must fit the smallest cell. */
mc_status mc_fit_to_distortions(const mc_reader *reader, mc_model_spec *model)
{
    const mc_distortions *set = reader->distortions;
    if (!set) return MC_OK;
    MC_TRY(check_sections(reader));
    mc_cell cell;
    MC_TRY(mc_cell_build(&model->system.cell, &cell, reader->err));
    const double own = cell.wigner_seitz_radius;
    double shortest = own;
    for (int k = 0; k < set->count; k++) {
        MC_TRY(mc_cell_build(&set->list[k].cell, &cell, reader->err));
        shortest = fmin(shortest, cell.wigner_seitz_radius);
    }
    const mc_wavefunction_spec *psi = &model->wavefunction;
    for (const mc_jastrow_spec *term = psi->jastrows; term < psi->jastrows + psi->jastrow_count;
         term++)
        for (int k = 0; k < term->correlation_count && term->kind != MC_K_SPACE; k++)
            fit_cutoff(&term->correlations[k].cutoff, own, shortest);
    const mc_backflow_spec *backflow = psi->backflow;
    for (int k = 0; backflow && k < backflow->function_count; k++)
        fit_cutoff(&backflow->functions[k].given.cutoff, own, shortest);
    for (int k = 0; backflow && k < backflow->damping_count; k++)
        backflow->dampings[k].radius = fitted(backflow->dampings[k].radius, own, shortest);
    if (shortest < own * (1 - 1e-9) && psi->jastrow_count > 0)
        mc_log("The Jastrow functions end within %.6f bohr, to fit every distortion's cell",
               shortest);
    return MC_OK;
}
