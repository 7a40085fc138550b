/* <crystal>: a supercell of the system that a file of bands was made for. */
#include "input/shorthand/crystal.h"

#include "base/log.h"
#include "formats/names.h"
#include "orbitals/twists/twist.h"
#include "system/elements.h"

#include <string.h>

static const mc_type tiling_type = {.form = MC_FORM_LIST,
                                    .whole = true,
                                    .least = -1000,
                                    .most = 1000,
                                    .expected = "3 or 9 whole numbers within 1000"};
static const mc_type excess_type = {
    .form = MC_FORM_NUMBER, .whole = true, .least = -MC_MAX_PARTICLES, .most = MC_MAX_PARTICLES};

static const mc_rule element_rule = {
    .names = "element",
    .attributes = MC_KEYS({.names = "name", .type = &mc_text_type, .required = true},
                          {.names = "pseudopotential", .type = &mc_text_type},
                          {.names = "l-local", .type = &mc_channel_type}),
};

const mc_rule mc_crystal_rule = {
    .names = "crystal",
    .base = &mc_shorthand_rule,
    .single = true,
    .attributes = MC_KEYS(
        {.names = "orbitals", .type = &mc_text_type, .required = true},
        {.names = "tiling|tilematrix", .type = &tiling_type},
        {.names = "bconds", .type = &mc_text_type}, {.names = "charge", .type = &excess_type},
        {.names = "spin", .type = &excess_type}, {.names = "MPC", .type = &mc_switch_type},
        {.names = "finite_size", .type = &mc_switch_type},
        {.names = "dielectric", .type = &mc_dielectric_type},
        {.names = "twist", .type = &mc_vector_type},
        {.names = "twistnum", .type = &mc_twist_index_type},
        {.names = "meshfactor", .type = &mc_mesh_factor_type},
        {.names = "hybridrep", .type = &mc_hybrid_type},
        {.names = "precision", .type = &mc_table_precision_type},
        {.names = "field", .type = &mc_field_choice_type}),
    .children = MC_RULES(&element_rule, &mc_carrier_rule, &mc_distortion_rule),
};

static mc_status read_tiling(mc_supercell *cell, mc_error *err)
{
    const mc_field *field = mc_get(cell->element, "tiling");
    if (field && field->count != 3 && field->count != 9)
        return mc_field_refuse(field, tiling_type.expected, err);
    for (int a = 0; a < 3; a++) cell->tiling[a][a] = field ? (int)field->numbers[a] : 1;
    if (!field) return MC_OK;
    for (int i = 0; i < 9 && field->count == 9; i++)
        cell->tiling[i / 3][i % 3] = (int)field->numbers[i];
    const double cells = mc_tiling_cells((const int(*)[3])cell->tiling);
    if (cells >= 1 && cells * cell->crystal->atoms.count <= MC_MAX_PARTICLES) return MC_OK;
    return mc_fail_at(err, field->origin, "%s makes %.0f atoms; expected from 1 to %d", field->name,
                      cells * cell->crystal->atoms.count, MC_MAX_PARTICLES);
}

static bool has_symbol(const mc_crystal_species *species, const char *symbol)
{
    return species->atomic_number > 0 && species->atomic_number == mc_atomic_number(symbol);
}

/* The species' own name counts before its element's symbol. */
static const mc_element *entry_of(const mc_element *crystal, const mc_crystal_species *species)
{
    const mc_element *found = NULL;
    MC_EACH_CHILD (entry, crystal, &element_rule) {
        const char *name = mc_get_text(entry, "name", "");
        if (strcasecmp(name, species->name) == 0) return entry;
        if (has_symbol(species, name)) found = entry;
    }
    return found;
}

static mc_status check_entries(const mc_element *element, const mc_crystal *crystal, mc_error *err)
{
    MC_EACH_CHILD (entry, element, &element_rule) {
        bool used = false;
        for (int s = 0; s < crystal->species_count; s++)
            used |= entry_of(element, &crystal->species[s]) == entry;
        if (!used)
            return mc_field_refuse(mc_get(entry, "name"),
                                   "a species of the orbitals that no other entry names", err);
    }
    return MC_OK;
}

/* A potential with another core than the orbitals' is refused with the Hamiltonian. */
static mc_status choose_potential(mc_reader *reader, const mc_element *element,
                                  mc_crystal_species *species)
{
    const mc_field *href = mc_get(entry_of(element, species), "pseudopotential");
    if (!href && species->pseudopotential && species->valence > 0) return MC_OK;
    if (!href)
        return mc_fail_at(reader->err, element->origin,
                          "the orbitals come with no UPF file for %.60s; expected <element "
                          "name=\"%.60s\" pseudopotential=\"FILE\"/> inside <%s>",
                          species->name, species->name, element->name);
    species->is_bare = mc_names_have("none", href->text);
    species->pseudopotential = href->text;
    if (species->is_bare) {
        if (species->valence == 0) species->valence = species->atomic_number;
        if (species->valence == species->atomic_number && species->valence > 0) return MC_OK;
        return mc_field_refuse(href, "a file, since the orbitals were made without core electrons",
                               reader->err);
    }
    mc_pseudopotential_spec pseudo = {.origin = href->origin, .species = species->name};
    MC_TRY(mc_find_file(reader, href->text, href->origin, &pseudo.path));
    if (species->valence > 0) return MC_OK;
    MC_TRY(mc_read_pseudopotential_file(reader, entry_of(element, species), href->origin, &pseudo));
    species->valence = pseudo.valence;
    return MC_OK;
}

static mc_status choose_potentials(mc_reader *reader, const mc_element *element,
                                   mc_crystal *crystal)
{
    MC_TRY(check_entries(element, crystal, reader->err));
    for (int s = 0; s < crystal->species_count; s++)
        MC_TRY(choose_potential(reader, element, &crystal->species[s]));
    const bool has_pseudopotential = mc_crystal_traits(crystal).has_pseudopotential;
    for (int s = 0; s < crystal->species_count && has_pseudopotential; s++)
        if (mc_names_have("none", crystal->species[s].pseudopotential))
            return mc_fail_at(reader->err, entry_of(element, &crystal->species[s])->origin,
                              "other species have pseudopotentials; expected one for this too");
    return MC_OK;
}

/* A pseudopotential with another core than the orbitals' would pass for a charged cell. A folder of
 * pw.x states its charge, and is checked with its orbitals. Converters round the electrons. */
static mc_status check_valences(const mc_supercell *cell, bool file_has_valences, mc_error *err)
{
    const mc_crystal *crystal = cell->crystal;
    const mc_field *charge = mc_get(cell->element, "charge");
    const double cells = mc_tiling_cells((const int(*)[3])cell->tiling);
    double valence = 0;
    for (int i = 0; i < crystal->atoms.count; i++)
        valence += crystal->species[crystal->species_of[i]].valence;
    const double excess = valence - crystal->electrons;
    if (crystal->espresso || !(fabs(excess) > 1e-3)) return MC_OK;
    if (charge &&
        (file_has_valences || fabs(excess) < 1.5 || fabs(cells * excess - charge->number) < 1e-3))
        return MC_OK;
    return mc_fail_at(err, cell->element->origin,
                      "the valences add up to %.6g in a primitive cell, but %s has %.6g electrons; "
                      "expected the pseudopotentials that it was made with, or charge=\"%.6g\" if "
                      "the supercell is charged",
                      valence, crystal->path, crystal->electrons, cells * excess);
}

/* Whether grand-canonical twists will make up for a moment that is rounded. */
static bool keeps_moment(const mc_reader *reader, const mc_supercell *cell)
{
    const mc_espresso_run *run = cell->crystal->espresso;
    return mc_twists_await_moment(reader) && !cell->primitive.walls && run &&
           run->image_count > mc_tiling_cells(cell->tiling);
}

/* In a metal the moment need not be whole, and the nearest possible one is taken. */
static mc_status count_electrons(mc_supercell *cell, bool is_averaged, mc_error *err)
{
    const mc_crystal *crystal = cell->crystal;
    const mc_element *element = cell->element;
    const mc_field *charge = mc_get(element, "charge"), *given_spin = mc_get(element, "spin");
    const double cells = mc_tiling_cells((const int(*)[3])cell->tiling);
    double total = cells * crystal->electrons;
    if (charge || isnan(total)) {
        total = charge ? -charge->number : 0;
        for (int i = 0; i < crystal->atoms.count; i++)
            total += cells * crystal->species[crystal->species_of[i]].valence;
    }
    if (!(total > 0.5 && total <= MC_MAX_PARTICLES && fabs(total - rint(total)) < 1e-4))
        return mc_fail_at(err, element->origin,
                          "the supercell has %.8g electrons; expected a whole number from 1 to %d",
                          total, MC_MAX_PARTICLES);
    total = rint(total);
    const double spin = given_spin ? given_spin->number : cells * crystal->moment;
    const double up = floor((total + spin) / 2 + 0.5);
    if (given_spin && (2 * up - total != spin || fabs(spin) > total))
        return mc_fail_at(err, given_spin->origin,
                          "spin is %.0f, but there are %.0f electrons; expected the number of up "
                          "less that of down electrons, an %s number up to that",
                          spin, total, fmod(total, 2) != 0 ? "odd" : "even");
    if (!(up >= 0 && up <= total))
        return mc_fail_at(err, element->origin,
                          "%s does not say how many electrons have each spin; expected the "
                          "attribute \"spin\"",
                          crystal->path);
    if (crystal->spin_count == 2 && !is_averaged && fabs(2 * up - total - spin) > 0.05)
        mc_warn("%s:%ld: the orbitals' moment is %.2f in this supercell, and %.0f is taken; the "
                "attribute \"spin\" sets it",
                element->origin.file, element->origin.line, spin, 2 * up - total);
    cell->electrons[0] = (int)up;
    cell->electrons[1] = (int)(total - up);
    return MC_OK;
}

mc_status mc_read_crystal(mc_reader *reader, mc_model_spec *model)
{
    const mc_element *element = reader->shorthand;
    mc_crystal crystal;
    mc_supercell cell = {.element = element, .crystal = &crystal};
    MC_TRY(mc_crystal_load(reader, mc_get(element, "orbitals"), &crystal));
    MC_TRY(read_tiling(&cell, reader->err));
    MC_TRY(mc_read_crystal_boundary(reader, &cell));
    bool has_valences = true;
    MC_TRY(MC_ALLOCATE(reader->arena, cell.entries, crystal.species_count, reader->err));
    for (int s = 0; s < crystal.species_count; s++) {
        has_valences &= crystal.species[s].valence > 0;
        cell.entries[s] = entry_of(element, &crystal.species[s]);
    }
    MC_TRY(choose_potentials(reader, element, &crystal));
    MC_TRY(check_valences(&cell, has_valences, reader->err));
    MC_TRY(count_electrons(&cell, keeps_moment(reader, &cell), reader->err));
    MC_TRY(mc_occupy_crystal(reader, &cell));
    MC_TRY(mc_read_distortions(reader, &cell));
    return mc_supercell_describe(reader, &cell, model);
}
