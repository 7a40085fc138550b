/* Only <output> is read: after a relaxation, <input> has the starting geometry. The file is in
 * hartree and bohr, but for k-points, which are Cartesian in units of 2 pi / alat. */
#include "formats/espresso.h"

#include "base/scalar.h"
#include "formats/names.h"
#include "formats/text_file.h"
#include "formats/upf.h"
#include "system/system_spec.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const mc_type bands_type = {
    .form = MC_FORM_NUMBER, .whole = true, .least = 1, .most = MC_MOST_BANDS};
static const mc_type wave_count_type = {
    .form = MC_FORM_NUMBER, .whole = true, .least = 1, .most = MC_MOST_GVECTORS};
static const mc_type grid_type = {.form = MC_FORM_NUMBER, .whole = true, .most = 10000};
static const mc_type electrons_type = {.form = MC_FORM_NUMBER,
                                       .least = 1e-6,
                                       .most = MC_MAX_PARTICLES,
                                       .expected = "a positive number up to 100000"};
static const mc_type rotation_type = {.form = MC_FORM_LIST,
                                      .least = -1000,
                                      .most = 1000,
                                      .count = 9,
                                      .expected = "9 numbers within 1000"};

typedef struct {
    mc_arena *arena;
    mc_error *err;
    const char *folder;
    mc_origin named_at;
    mc_espresso_run *run;
    double alat;
} folder_reader;

static mc_element *first_named(mc_element *element, const char *name)
{
    while (element && strcmp(element->name, name) != 0) element = element->next;
    return element;
}

static mc_element *child_of(const mc_element *parent, const char *name)
{
    return parent ? first_named(parent->children, name) : NULL;
}

#define EACH_NAMED(child, parent, name)                                                            \
    for (mc_element *child = child_of(parent, name); (child);                                      \
         (child) = first_named((child)->next, name))

static mc_status require(const folder_reader *f, const mc_element *parent, const char *name,
                         mc_element **child)
{
    *child = child_of(parent, name);
    if (*child) return MC_OK;
    mc_fail_at(f->err, parent->origin, "<%.60s> lacks <%s>, which pw.x writes", parent->name, name);
    return MC_BAD_INPUT;
}

static mc_status count_children(const folder_reader *f, const mc_element *parent, const char *name,
                                int most, int *count)
{
    *count = 0;
    EACH_NAMED(child, parent, name)++ *count;
    if (*count >= 1 && *count <= most) return MC_OK;
    return mc_fail_at(f->err, parent->origin, "<%s> has %d <%s>; expected 1 to %d", parent->name,
                      *count, name, most);
}

static mc_status parse(const folder_reader *f, mc_field *field, const mc_type *type)
{
    return mc_field_parse(field, type, f->arena, f->err);
}

static mc_status read_child(const folder_reader *f, const mc_element *parent, const char *name,
                            const mc_type *type, mc_field *value)
{
    mc_element *child = NULL;
    MC_TRY(require(f, parent, name, &child));
    *value = child->content;
    return parse(f, value, type);
}

static mc_status read_attribute(const folder_reader *f, const mc_element *element, const char *name,
                                const mc_type *type, mc_field *value)
{
    const mc_field *written = mc_written_attribute(element, name);
    if (!written) {
        mc_fail_at(f->err, element->origin, "<%s> lacks the attribute \"%s\"", element->name, name);
        return MC_BAD_INPUT;
    }
    *value = *written;
    return parse(f, value, type);
}

/* Leaves *is_on as it is if the child is absent. */
static mc_status read_switch(const folder_reader *f, const mc_element *parent, const char *name,
                             bool *is_on)
{
    if (!child_of(parent, name)) return MC_OK;
    mc_field value;
    MC_TRY(read_child(f, parent, name, &mc_switch_type, &value));
    *is_on = value.word == 1;
    return MC_OK;
}

/* For what only correlated sampling needs: 0 unless it is there and a positive number. */
static double optional_number(const folder_reader *f, const mc_element *parent, const char *name)
{
    mc_element *child = child_of(parent, name);
    const bool usable = child && mc_field_parse(&child->content, &mc_positive_type, f->arena,
                                                &(mc_error){0}) == MC_OK;
    return usable ? child->content.number : 0;
}

static mc_status path_of(const folder_reader *f, const char *name, const char **path)
{
    const size_t length = strlen(f->folder), size = length + strlen(name) + 2;
    char *text = NULL;
    MC_TRY(MC_ALLOCATE(f->arena, text, size, f->err));
    snprintf(text, size, "%s%s%s", f->folder, f->folder[length - 1] == '/' ? "" : "/", name);
    *path = text;
    return MC_OK;
}

/* pw.x reads other formats too. They matter only if they are to serve the QMC. */
bool mc_espresso_describe_species(mc_crystal_species *species, mc_arena *arena)
{
    const char *path = species->pseudopotential, *text = NULL;
    mc_upf upf = {0};
    size_t size = 0;
    mc_error ignored;
    if (mc_read_whole_file(path, (mc_origin){0}, arena, &text, &size, &ignored) != MC_OK ||
        mc_upf_read_header(path, text, arena, &upf, &ignored) != MC_OK)
        return false;
    species->atomic_number = upf.atomic_number;
    species->valence = upf.valence;
    species->is_bare = upf.is_coulomb;
    return upf.is_augmented;
}

static mc_status read_species(const folder_reader *f, const mc_element *list)
{
    mc_espresso_run *run = f->run;
    MC_TRY(count_children(f, list, "species", MC_MAX_GROUPS, &run->species_count));
    MC_TRY(MC_ALLOCATE(f->arena, run->species, run->species_count, f->err));
    mc_crystal_species *species = run->species;
    EACH_NAMED(element, list, "species")
    {
        mc_field name, file;
        MC_TRY(read_attribute(f, element, "name", &mc_text_type, &name));
        MC_TRY(read_child(f, element, "pseudo_file", &mc_text_type, &file));
        species->name = name.text;
        species->mass = optional_number(f, element, "mass");
        MC_TRY(path_of(f, basename(file.text), &species->pseudopotential));
        mc_espresso_describe_species(species, f->arena);
        species++;
    }
    return MC_OK;
}

static mc_status read_atom(const folder_reader *f, mc_element *atom, int i)
{
    const mc_espresso_run *run = f->run;
    mc_field name;
    MC_TRY(read_attribute(f, atom, "name", &mc_text_type, &name));
    MC_TRY(parse(f, &atom->content, &mc_vector_type));
    memcpy(run->atoms.positions[i], atom->content.numbers, sizeof(double[3]));
    for (int s = 0; s < run->species_count; s++) {
        if (strcmp(run->species[s].name, name.text) != 0) continue;
        run->species_of[i] = s;
        run->atoms.atomic_numbers[i] = run->species[s].atomic_number;
        return MC_OK;
    }
    return mc_field_refuse(&name, "one of the <atomic_species>", f->err);
}

static mc_status read_structure(folder_reader *f, const mc_element *structure)
{
    mc_espresso_run *run = f->run;
    mc_element *cell = NULL, *positions = NULL;
    mc_field value;
    MC_TRY(read_attribute(f, structure, "alat", &mc_positive_type, &value));
    f->alat = value.number;
    MC_TRY(require(f, structure, "cell", &cell));
    for (int a = 0; a < 3; a++) {
        MC_TRY(read_child(f, cell, (const char *[]){"a1", "a2", "a3"}[a], &mc_vector_type, &value));
        memcpy(run->lattice[a], value.numbers, sizeof *run->lattice);
    }
    MC_TRY(require(f, structure, "atomic_positions", &positions));
    MC_TRY(count_children(f, positions, "atom", MC_MOST_ATOMS, &run->atoms.count));
    mc_arena *arena = f->arena;
    MC_TRY(MC_ALLOCATE(arena, run->atoms.positions, run->atoms.count, f->err));
    MC_TRY(MC_ALLOCATE(arena, run->atoms.atomic_numbers, run->atoms.count, f->err));
    MC_TRY(MC_ALLOCATE(arena, run->species_of, run->atoms.count, f->err));
    int i = 0;
    EACH_NAMED(atom, positions, "atom") MC_TRY(read_atom(f, atom, i++));
    return MC_OK;
}

/* Row by row, the numbers are R of x -> R x - t. The list goes on with the symmetries of the
 * lattice alone, and an operation with time reversal exchanges the spins. */
static mc_status read_symmetries(const folder_reader *f, const mc_element *list)
{
    mc_espresso_run *run = f->run;
    EACH_NAMED(element, list, "symmetry")
    {
        const mc_element *info = child_of(element, "info");
        const mc_field *reversal = info ? mc_written_attribute(info, "time_reversal") : NULL;
        if (!info || !strstr(info->content.text, "crystal_symmetry") ||
            (reversal && !strstr(reversal->text, "false")) ||
            run->symmetry_count == MC_MOST_SYMMETRIES)
            continue;
        mc_field rotation, translation;
        MC_TRY(read_child(f, element, "rotation", &rotation_type, &rotation));
        MC_TRY(read_child(f, element, "fractional_translation", &mc_vector_type, &translation));
        mc_symmetry *operation = &run->symmetries[run->symmetry_count++];
        for (int i = 0; i < 9; i++)
            operation->rotation[i / 3][i % 3] = (int)lrint(rotation.numbers[i]);
        for (int a = 0; a < 3; a++) operation->translation[a] = -translation.numbers[a];
    }
    return MC_OK;
}

static mc_status read_grid(const folder_reader *f, const mc_element *grid)
{
    static const char *const names[3][2] = {{"nk1", "k1"}, {"nk2", "k2"}, {"nk3", "k3"}};
    for (int a = 0; grid && a < 3; a++) {
        mc_field points, shift;
        MC_TRY(read_attribute(f, grid, names[a][0], &grid_type, &points));
        MC_TRY(read_attribute(f, grid, names[a][1], &grid_type, &shift));
        f->run->grid[a] = (int)points.number;
        f->run->grid_shift[a] = points.number > 0 ? (int)shift.number : 0;
    }
    return MC_OK;
}

/* Both spins' numbers stand in one list. Adds weight x occupation to electrons[spin]. */
static mc_status read_kpoint(const folder_reader *f, const mc_element *element,
                             mc_espresso_kpoint *kpoint, double electrons[2])
{
    const mc_espresso_run *run = f->run;
    mc_field k, weight, waves, energies, occupations;
    MC_TRY(read_child(f, element, "k_point", &mc_vector_type, &k));
    MC_TRY(
        read_attribute(f, child_of(element, "k_point"), "weight", &mc_non_negative_type, &weight));
    MC_TRY(read_child(f, element, "npw", &wave_count_type, &waves));
    MC_TRY(read_child(f, element, "eigenvalues", &mc_reals_type, &energies));
    MC_TRY(read_child(f, element, "occupations", &mc_reals_type, &occupations));
    const int levels = run->spin_count * run->band_count;
    if (energies.count != levels || occupations.count != levels)
        return mc_fail_at(f->err, energies.origin,
                          "there are %ld eigenvalues and %ld occupations; expected %d of each",
                          energies.count, occupations.count, levels);
    *kpoint = (mc_espresso_kpoint){.weight = weight.number,
                                   .wave_count = (int)waves.number,
                                   .energies = energies.numbers,
                                   .occupations = occupations.numbers};
    for (int a = 0; a < 3; a++) {
        kpoint->k[a] = mc_dot(k.numbers, run->lattice[a]) / f->alat;
        if (!(fabs(kpoint->k[a]) <= MC_LARGEST_WAVE_INDEX))
            return mc_field_refuse(&k, "a point near the Brillouin zone", f->err);
    }
    for (int i = 0; i < levels; i++)
        electrons[i / run->band_count] += weight.number * occupations.numbers[i];
    return MC_OK;
}

static mc_status read_bands(const folder_reader *f, const mc_element *bands)
{
    mc_espresso_run *run = f->run;
    bool polarised = false, non_collinear = false;
    MC_TRY(read_switch(f, bands, "lsda", &polarised));
    MC_TRY(read_switch(f, bands, "noncolin", &non_collinear));
    if (non_collinear)
        return mc_fail_at(f->err, child_of(bands, "noncolin")->origin,
                          "the run is non-collinear, so its orbitals are spinors, which are read "
                          "only from the ES-HDF file that convertpw4qmc writes");
    mc_field value;
    MC_TRY(
        read_child(f, bands, child_of(bands, "nbnd_up") ? "nbnd_up" : "nbnd", &bands_type, &value));
    run->band_count = (int)value.number;
    run->spin_count = polarised ? 2 : 1;
    MC_TRY(read_child(f, bands, "nelec", &electrons_type, &value));
    run->electrons = value.number;
    MC_TRY(read_grid(f, child_of(child_of(bands, "starting_k_points"), "monkhorst_pack")));
    MC_TRY(count_children(f, bands, "ks_energies", MC_MOST_KPOINTS, &run->kpoint_count));
    MC_TRY(MC_ALLOCATE(f->arena, run->kpoints, run->kpoint_count, f->err));
    mc_espresso_kpoint *kpoint = run->kpoints;
    double electrons[2] = {0, 0};
    EACH_NAMED(element, bands, "ks_energies") MC_TRY(read_kpoint(f, element, kpoint++, electrons));
    /* A run with calculation="bands" finds no occupations. */
    const bool occupied = fabs(electrons[0] + electrons[1] - run->electrons) < 1e-3;
    if (polarised) run->moment = occupied ? electrons[0] - electrons[1] : NAN;
    return MC_OK;
}

static mc_status wave_path(const folder_reader *f, int kpoint, int spin, bool is_hdf5,
                           const char **path)
{
    char name[MC_NAME_SIZE];
    const char *label = f->run->spin_count == 1 ? "" : spin ? "dw" : "up";
    snprintf(name, sizeof name, "wfc%s%d.%s", label, kpoint + 1, is_hdf5 ? "hdf5" : "dat");
    return path_of(f, name, path);
}

static mc_status choose_format(const folder_reader *f)
{
    const char *records = NULL, *hdf5 = NULL;
    MC_TRY(wave_path(f, 0, 0, false, &records));
    MC_TRY(wave_path(f, 0, 0, true, &hdf5));
    f->run->is_hdf5 = access(hdf5, F_OK) == 0;
    if (f->run->is_hdf5 != (access(records, F_OK) == 0)) return MC_OK;
    if (f->run->is_hdf5)
        return mc_fail_at(f->err, f->named_at,
                          "there are both %s and %s, from two runs; remove the older one's files",
                          records, hdf5);
    return mc_fail_at(f->err, f->named_at,
                      "there is neither %s nor %s; pw.x writes no wave functions with disk_io set "
                      "to 'nowf' or 'none', or when it is stopped early",
                      records, hdf5);
}

static mc_status find_waves(const folder_reader *f)
{
    mc_espresso_run *run = f->run;
    MC_TRY(choose_format(f));
    for (int k = 0; k < run->kpoint_count; k++)
        for (int spin = 0; spin < run->spin_count; spin++)
            MC_TRY(wave_path(f, k, spin, run->is_hdf5, &run->kpoints[k].files[spin]));
    MC_TRY(path_of(f, run->is_hdf5 ? "charge-density.hdf5" : "charge-density.dat",
                   &run->density_file));
    if (access(run->density_file, F_OK) != 0) run->density_file = NULL;
    return MC_OK;
}

/* A run that is not self-consistent says that it did not converge too. */
static mc_status check_convergence(const folder_reader *f, const mc_element *root)
{
    const mc_element *kind =
        child_of(child_of(child_of(root, "input"), "control_variables"), "calculation");
    const mc_element *scf =
        child_of(child_of(child_of(root, "output"), "convergence_info"), "scf_conv");
    bool converged = true;
    MC_TRY(read_switch(f, scf, "convergence_achieved", &converged));
    if (converged || !kind || strstr(kind->content.text, "nscf") ||
        strstr(kind->content.text, "bands"))
        return MC_OK;
    return mc_fail_at(f->err, scf->origin, "pw.x did not converge; run it again");
}

static mc_element *setting_of(const mc_element *root, const char *group, const char *name)
{
    return child_of(child_of(child_of(root, "input"), group), name);
}

static bool says(const mc_element *element, const char *words)
{
    char word[MC_NAME_SIZE];
    return element && sscanf(element->content.text, "%63s", word) == 1 &&
           mc_names_have(words, word);
}

/* pw.x writes its description after every step, but the waves only at the end, and not with every
 * disk_io; it leaves older ones in place. It moves the atoms after solving for the waves, unless
 * they have come to rest. Before version 7, <exit_status> is <status>. */
static mc_status check_waves_are_current(const folder_reader *f, const mc_element *root)
{
    const mc_element *output = child_of(root, "output");
    const mc_element *disk_io = setting_of(root, "control_variables", "disk_io"),
                     *kind = setting_of(root, "control_variables", "calculation"),
                     *collected = child_of(child_of(output, "band_structure"), "wf_collected"),
                     *relaxed = child_of(child_of(child_of(output, "convergence_info"), "opt_conv"),
                                         "convergence_achieved"),
                     *status = child_of(root, child_of(root, "status") ? "status" : "exit_status");
    if (!collected) collected = child_of(output, "wf_collected");
    if (says(disk_io, "nowf minimal none"))
        return mc_fail_at(f->err, disk_io->origin,
                          "with this disk_io pw.x writes no wave functions, so any in the folder "
                          "are from another run; run it again with disk_io = 'low'");
    if (says(kind, "md vc-md") || (says(kind, "relax vc-relax") && !says(relaxed, "true")))
        return mc_fail_at(
            f->err, (relaxed ? relaxed : kind)->origin,
            "the atoms had not come to rest, and pw.x moved them after it found the "
            "wave functions; run it with calculation = 'scf' at the geometry that is meant");
    if (status && !says(status, "0") && !(says(status, "255") && says(relaxed, "true")))
        return mc_fail_at(f->err, status->origin,
                          "pw.x did not finish, so the wave functions are not those of this run; "
                          "run it again, to an exit status of 0");
    if (!says(collected, "false")) return MC_OK;
    return mc_fail_at(f->err, collected->origin,
                      "pw.x did not collect its wave functions, so any in the folder are from "
                      "another run; run it again to its end, with wf_collect = .true.");
}

static mc_status is_nonzero(const folder_reader *f, const mc_element *parent, const char *name,
                            bool *found)
{
    if (!child_of(parent, name)) return MC_OK;
    mc_field value;
    MC_TRY(read_child(f, parent, name, &mc_reals_type, &value));
    for (long i = 0; i < value.count; i++) *found |= value.numbers[i] != 0;
    return MC_OK;
}

/* A sawtooth with no amplitude is only the dipole correction, which isolates a sheet; so does the
 * effective screening medium with vacuum on both sides, bc1. */
static mc_status find_field(const folder_reader *f, const mc_element *root)
{
    mc_espresso_run *run = f->run;
    const mc_element *input = child_of(root, "input"), *field = child_of(input, "electric_field"),
                     *kind = child_of(field, "electric_potential"),
                     *gate = child_of(child_of(field, "gate_settings"), "use_gate"),
                     *medium = child_of(setting_of(root, "boundary_conditions", "esm"), "bc"),
                     *solvent = child_of(input, "rism");
    bool is_on = false;
    if (says(kind, "sawtooth_potential homogenous_field")) {
        MC_TRY(is_nonzero(f, field, "electric_field_amplitude", &is_on));
        MC_TRY(is_nonzero(f, field, "electric_field_vector", &is_on));
    }
    const struct {
        bool acts;
        const mc_element *element;
        const char *name;
    } causes[] = {{is_on, field, "an electric field"},
                  {says(gate, "true"), gate, "a charged gate"},
                  {medium && !says(medium, "pbc bc1"), medium, "a screening electrode"},
                  {solvent != NULL, solvent, "a solvent"}};
    for (size_t k = 0; k < sizeof causes / sizeof *causes; k++) {
        if (!causes[k].acts) continue;
        run->field = causes[k].name;
        run->field_origin = causes[k].element->origin;
    }
    return MC_OK;
}

static mc_status read_output(folder_reader *f, const mc_element *output)
{
    mc_espresso_run *run = f->run;
    mc_element *species = NULL, *structure = NULL, *bands = NULL;
    bool ultrasoft = false, paw = false;
    run->origin = output->origin;
    MC_TRY(read_switch(f, child_of(output, "algorithmic_info"), "uspp", &ultrasoft));
    MC_TRY(read_switch(f, child_of(output, "algorithmic_info"), "paw", &paw));
    run->is_norm_conserving = !ultrasoft && !paw;
    MC_TRY(read_switch(f, child_of(output, "basis_set"), "gamma_only", &run->gamma_only));
    const mc_element *functional = child_of(child_of(output, "dft"), "functional");
    run->functional = functional ? functional->content.text : "";
    run->cutoff = optional_number(f, child_of(output, "basis_set"), "ecutwfc");
    MC_TRY(require(f, output, "atomic_species", &species));
    MC_TRY(require(f, output, "atomic_structure", &structure));
    MC_TRY(require(f, output, "band_structure", &bands));
    run->has_given_occupations = says(child_of(bands, "occupations_kind"), "from_input");
    run->has_fixed_occupations = says(child_of(bands, "occupations_kind"), "fixed");
    run->has_fixed_moment = run->has_given_occupations || run->has_fixed_occupations ||
                            child_of(bands, "two_fermi_energies");
    MC_TRY(read_species(f, species));
    MC_TRY(read_structure(f, structure));
    MC_TRY(read_symmetries(f, child_of(output, "symmetries")));
    return read_bands(f, bands);
}

mc_status mc_espresso_read(const mc_element *root, const char *folder, mc_origin named_at,
                           mc_arena *arena, mc_espresso_run *run, mc_error *err)
{
    folder_reader f = {arena, err, folder, named_at, .run = run};
    mc_element *output = NULL;
    MC_TRY(require(&f, root, "output", &output));
    MC_TRY(check_convergence(&f, root));
    MC_TRY(check_waves_are_current(&f, root));
    MC_TRY(read_output(&f, output));
    mc_element *charge = setting_of(root, "bands", "tot_charge");
    if (charge) MC_TRY(parse(&f, &charge->content, &mc_real_type));
    run->charge = charge ? charge->content.number : 0;
    if (says(setting_of(root, "control_variables", "calculation"), "nscf bands"))
        run->has_fixed_occupations = false; /* they did not shape the orbitals */
    MC_TRY(find_field(&f, root));
    MC_TRY(find_waves(&f));
    return mc_espresso_unfold(run, arena, err);
}

const char *mc_espresso_potential_folder(const mc_element *root)
{
    mc_element *folder = setting_of(root, "control_variables", "pseudo_dir");
    const bool named =
        folder && mc_field_parse(&folder->content, &mc_text_type, NULL, &(mc_error){0}) == MC_OK;
    return named ? folder->content.text : NULL;
}

mc_status mc_require_norm_conserving(const mc_espresso_run *run, mc_error *err)
{
    if (run->is_norm_conserving) return MC_OK;
    return mc_fail_at(
        err, run->origin,
        "the run used ultrasoft or PAW potentials, whose orbitals are not orthonormal "
        "and lack their part near the nuclei; expected norm-conserving ones");
}
