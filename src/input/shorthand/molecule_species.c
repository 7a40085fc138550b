/* The basis and pseudopotential of each species of a molecule, and whether they suit each other. */
#include "base/log.h"
#include "formats/names.h"
#include "hamiltonian/core_table.h"
#include "input/sets/spec.h"
#include "input/shorthand/library.h"
#include "input/shorthand/molecule_reader.h"
#include "orbitals/lcao/atomic_basis.h"
#include "scf/basis_fit.h"
#include "system/elements.h"

#include <math.h>
#include <string.h>

/* Misfits of scf/basis_fit.h. Nearly every basis is below the first with its own pseudopotential,
 * below 0.13 with another for the same core, and above 0.28 with one for a smaller core. */
static const double CLOSE_FIT = 0.02, LOOSE_FIT = 0.2;

const mc_rule mc_element_rule = {
    .names = "element",
    .attributes = MC_KEYS({.names = "name", .type = &mc_text_type, .required = true},
                          {.names = "basis", .type = &mc_text_type},
                          {.names = "pseudopotential", .type = &mc_text_type}),
};

int mc_basis_function_count(const mc_atomic_basis_spec *basis)
{
    int count = 0;
    for (int k = 0; k < basis->shell_count; k++) {
        const int l = basis->shells[k].l;
        count += mc_basis_is_cartesian(basis) ? mc_shell_size(l) : 2 * l + 1;
    }
    return count;
}

mc_status mc_molecule_group_atoms(mc_molecule *molecule, mc_arena *arena, mc_error *err)
{
    MC_TRY(MC_ALLOCATE(arena, molecule->species, 2 * MC_LAST_ELEMENT, err));
    for (mc_atom *atom = molecule->atoms; atom < molecule->atoms + molecule->atom_count; atom++) {
        const int z = atom->atomic_number, core = atom->is_ghost ? z : MC_UNKNOWN;
        mc_molecule_species *all = molecule->species;
        int s = 0;
        while (s < molecule->species_count &&
               (all[s].atomic_number != z || all[s].core_electrons != core))
            s++;
        if (s == molecule->species_count) {
            all[molecule->species_count++] =
                (mc_molecule_species){.atomic_number = z, .core_electrons = core};
            MC_TRY(mc_species_name(atom, 1, arena, &all[s].name, err));
        }
        atom->species = s;
    }
    return MC_OK;
}

/* Settings for an element that is absent do no harm: one list may serve a whole series. */
static mc_status list_settings(const mc_element *element, const mc_element **by_number,
                               mc_error *err)
{
    MC_EACH_CHILD (own, element, &mc_element_rule) {
        const mc_field *name = mc_get(own, "name");
        const int z = mc_atomic_number(name->text);
        if (z == 0 || by_number[z])
            return mc_field_refuse(name, z ? "each element only once" : "the symbol of an element",
                                   err);
        by_number[z] = own;
    }
    return MC_OK;
}

typedef struct {
    mc_reader *reader;
    const mc_molecule *molecule;
    const mc_element *element, *own; /* <molecule>, and the species' <element> or NULL */
    const char *library;
} chooser;

static mc_library_query query_for(const chooser *c, const char *attribute, int atomic_number)
{
    const mc_field *own = mc_get(c->own, attribute);
    return (mc_library_query){own ? own : mc_get(c->element, attribute), c->library, atomic_number};
}

static mc_status choose_basis(const chooser *c, mc_molecule_species *species)
{
    mc_error *err = c->reader->err;
    const mc_library_query query = query_for(c, "basis", species->atomic_number);
    if (!query.name)
        return mc_fail_at(err, c->element->origin, "<%s> lacks the attribute \"basis\", for %s",
                          c->element->name, species->name);
    mc_atomic_basis_spec *basis = &species->basis;
    MC_TRY(mc_library_find_basis(c->reader, &query, basis));
    const mc_shell_spec *last = &basis->shells[basis->shell_count - 1];
    if (last->l > MC_SCF_MAX_L)
        return mc_fail_at(err, query.name->origin,
                          "the basis of %s has a shell with l = %d (%s:%ld); expected none above "
                          "i, l = %d",
                          species->name, last->l, last->origin.file, last->origin.line,
                          MC_SCF_MAX_L);
    return mc_normalise_shells(basis, NULL, err);
}

/* Hartree-Fock needs Gaussian terms, and gets a fit. Sampling has the table itself. */
static mc_status fit_table(const chooser *c, const mc_field *name, mc_pseudopotential_spec *table,
                           mc_molecule_species *species)
{
    static const double LARGEST_MISFIT = 0.1; /* of r V, in hartree bohr */
    mc_reader *reader = c->reader;
    if (table->channel_count == 1) table->local_channel = 0;
    if (table->local_channel < 0 || table->local_channel >= table->channel_count ||
        table->r_times_l2 || table->point_count < 4 || !(table->valence > 0.5) ||
        table->valence > species->atomic_number + 0.5)
        return mc_field_refuse(name, "a potential of this element with l-local and no L2 term",
                               reader->err);
    mc_core_potential *core;
    double misfit;
    MC_TRY(MC_ALLOCATE(reader->arena, core, 1, reader->err));
    MC_TRY(mc_core_fit(table, species->atomic_number, reader->arena, core, &misfit, reader->err));
    if (!(misfit < LARGEST_MISFIT))
        return mc_field_refuse(name, "NWChem format, since no Gaussian terms follow this table",
                               reader->err);
    mc_log("Hartree-Fock takes Gaussian terms that follow r V of %s within %.0e Ha bohr",
           table->path, misfit);
    species->core = core;
    return MC_OK;
}

/* Sets *core_electrons to those that the chosen potential stands for. */
static mc_status find_potential(const chooser *c, const mc_library_query *query,
                                mc_molecule_species *species, int *core_electrons)
{
    const mc_field *name = query->name;
    const char *dot = strrchr(name->text, '.');
    if (!dot || !mc_names_have(".xml .upf .data", dot)) {
        MC_TRY(mc_library_find_potential(c->reader, query, &species->core));
        if (species->core) *core_electrons = species->core->core_electrons;
        return MC_OK;
    }
    mc_pseudopotential_spec table = {.origin = name->origin};
    MC_TRY(mc_find_file(c->reader, name->text, name->origin, &table.path));
    species->table = table.path;
    MC_TRY(mc_read_pseudopotential_table(c->reader, name->origin, &table));
    *core_electrons = species->atomic_number - (int)lround(table.valence);
    return c->molecule->source ? MC_OK : fit_table(c, name, &table, species);
}

/* A run of the first edition must be able to go on, though that checked less. */
static bool is_under_way(const chooser *c)
{
    return c->reader->job->edition == MC_FIRST_EDITION;
}

/* Its shape shows a basis for all electrons, and its file may hold its own pseudopotential. */
static bool is_for_another_core(const chooser *c, const mc_molecule_species *species)
{
    const mc_origin at = species->basis.origin;
    mc_reader quiet = *c->reader;
    mc_nwchem_query query = {.name = "", .atomic_number = species->atomic_number};
    const mc_core_potential *own = NULL;
    quiet.err = &(mc_error){0};
    if (mc_load_text(&quiet, at.file, at, MC_NWCHEM_COMMENT_MARKS, &query.text) == MC_OK &&
        mc_nwchem_read_potential(&query, quiet.arena, &own, quiet.err) == MC_OK && own)
        return own->core_electrons != species->core_electrons;
    return species->core_electrons > 0 &&
           mc_basis_has_core(&species->basis, species->atomic_number);
}

/* A basis made for another core lacks some shells, or has nodes where the orbitals have none. */
static mc_status check_fit(const chooser *c, const mc_molecule_species *species)
{
    const mc_scf_atom atom = {
        .atomic_number = species->atomic_number, .basis = &species->basis, .core = species->core};
    const mc_origin at = query_for(c, "basis", species->atomic_number).name->origin;
    const char *file = species->basis.origin.file;
    mc_error *err = c->reader->err;
    mc_basis_fit fit;
    MC_TRY(mc_basis_fit_measure(&atom, &fit, err));
    const char letter = "spdf"[fit.l];
    if (isinf(fit.rise))
        return mc_fail_at(err, at,
                          "the basis of %s (%s) has too few %c shells for an atom with %d core "
                          "electrons; expected the whole basis, with its own pseudopotential",
                          species->name, file, letter, species->core_electrons);
    if (!species->core || fit.misfit < CLOSE_FIT ||
        (fit.misfit < LOOSE_FIT && !is_for_another_core(c, species)))
        return MC_OK;
    return mc_fail_at(err, at,
                      "the basis of %s (%s) was not made for its pseudopotential (%s, with %d core "
                      "electrons): the atom's %c level at %.2f Ha comes out %.2f Ha too high; "
                      "expected the pseudopotential's own basis, or an uncontracted one",
                      species->name, file, species->core->origin.file, species->core_electrons,
                      letter, fit.level, fit.rise);
}

/* Imported orbitals show by their norms and electrons whether their basis is whole. */
static mc_status check_suitability(const chooser *c, const mc_field *name,
                                   const mc_molecule_species *species)
{
    if (species->atomic_number <= 2) return MC_OK;
    if (mc_species_has_potential(species) ||
        mc_basis_has_core(&species->basis, species->atomic_number))
        return c->molecule->source || is_under_way(c) ? MC_OK : check_fit(c, species);
    return mc_fail_at(c->reader->err, name ? name->origin : c->element->origin,
                      "the basis of %s (%s) cannot describe its core, as if made for a "
                      "pseudopotential, but %s; expected the basis's own pseudopotential, or a "
                      "basis for all electrons",
                      species->name, species->basis.origin.file,
                      name ? "the one that is named has no entry for it" : "none is given");
}

/* An import with pseudopotentials on some atoms says which keep their cores, although the set that
 * is named for the others may have an entry for them too. */
static bool keeps_core(const chooser *c, const mc_molecule_species *species)
{
    return c->molecule->used_potentials && species->core_electrons == 0 &&
           !mc_get(c->own, "pseudopotential");
}

/* A set that has no entry for an element leaves it all its electrons, as the def2 sets do. */
static mc_status choose_potential(const chooser *c, mc_molecule_species *species)
{
    mc_error *err = c->reader->err;
    const mc_library_query query = query_for(c, "pseudopotential", species->atomic_number);
    const mc_field *name =
        query.name && !mc_names_have("none", query.name->text) ? query.name : NULL;
    if (species->core && query.name)
        return mc_field_refuse(query.name,
                               "no such attribute, since the file of the orbitals has "
                               "its own pseudopotentials",
                               err);
    int core_electrons = species->core ? species->core->core_electrons : 0;
    if (name) MC_TRY(find_potential(c, &query, species, &core_electrons));
    if (name && core_electrons > 0 && keeps_core(c, species)) {
        species->core = NULL;
        species->table = NULL;
        core_electrons = 0;
    }
    if (name && !mc_species_has_potential(species) && mc_get(c->own, "pseudopotential"))
        return mc_fail_at(err, name->origin, "the pseudopotential \"%.60s\" has no entry for %s",
                          name->text, species->name);
    if (species->core_electrons != MC_UNKNOWN && species->core_electrons != core_electrons)
        return mc_fail_at(
            err, name ? name->origin : c->element->origin,
            "%s has %d core electrons in %s, but %d here; expected as pseudopotential "
            "the one that the orbitals were made with",
            species->name, species->core_electrons, c->molecule->source, core_electrons);
    species->core_electrons = core_electrons;
    return check_suitability(c, name, species);
}

/* A family such as def2 has bases for all elements, and potentials only for the heavy ones. */
static bool is_of_family(const mc_field *potential, const mc_field *basis)
{
    if (!basis) return false;
    const mc_set_key own = mc_set_key_of(potential->text), other = mc_set_key_of(basis->text);
    return strcmp(own.text, other.text) == 0 ||
           (strstr(own.text, "def2") && strstr(other.text, "def2"));
}

/* A potential is in use if it has an entry for some element, be it only a ghost's or overridden. */
static mc_status check_use(const chooser *c)
{
    const mc_field *basis = mc_get(c->element, "basis"),
                   *potential = mc_get(c->element, "pseudopotential");
    const mc_molecule *molecule = c->molecule;
    if (mc_molecule_traits(molecule).has_pseudopotential) return MC_OK;
    if (c->reader->member && c->reader->member->member->is_fragment) return MC_OK;
    if (!potential || mc_names_have("none", potential->text)) {
        /* Only hydrogen and helium get here, whose bases serve a bare nucleus too. */
        if (!potential && basis &&
            (strcasestr(basis->text, "ecp") || strcasestr(basis->text, "bfd")))
            mc_warn("%s:%ld: the basis \"%.60s\" is made for a pseudopotential, but none is given",
                    basis->origin.file, basis->origin.line, basis->text);
        return MC_OK;
    }
    if (is_of_family(potential, basis) || is_under_way(c)) return MC_OK;
    for (int s = 0; s < molecule->species_count; s++) {
        const mc_library_query query = {potential, c->library, molecule->species[s].atomic_number};
        const mc_core_potential *core = NULL;
        MC_TRY(mc_library_find_potential(c->reader, &query, &core));
        if (core) return MC_OK;
    }
    return mc_fail_at(c->reader->err, potential->origin,
                      "the pseudopotential \"%.60s\" has no entry for any of the atoms; expected "
                      "one for these elements, or pseudopotential=\"none\" for all electrons",
                      potential->text);
}

mc_status mc_molecule_equip(mc_reader *reader, const mc_element *element, mc_molecule *molecule)
{
    const mc_element *settings[MC_LAST_ELEMENT + 1] = {0};
    const mc_field *library = mc_get(element, "library");
    chooser c = {reader, molecule, element, NULL, NULL};
    MC_TRY(list_settings(element, settings, reader->err));
    if (library) MC_TRY(mc_locate_file(reader, library->text, library->origin, &c.library));
    if (library && !c.library) return mc_field_refuse(library, "a folder that exists", reader->err);
    for (int s = 0; s < molecule->species_count; s++) {
        mc_molecule_species *species = &molecule->species[s];
        c.own = settings[species->atomic_number];
        if (!molecule->source) MC_TRY(choose_basis(&c, species));
        if (!mc_species_is_ghost(species)) MC_TRY(choose_potential(&c, species));
    }
    if (molecule->used_potentials && !mc_molecule_traits(molecule).has_pseudopotential)
        return mc_fail_at(reader->err, element->origin,
                          "the orbitals of %s were made with pseudopotentials, which it does not "
                          "hold; expected the attribute \"pseudopotential\" to name them",
                          molecule->source);
    return check_use(&c);
}
