#include "job/molecule_orbitals.h"

#include "base/checksum.h"
#include "base/clock.h"
#include "base/log.h"
#include "input/shorthand/shorthand.h"
#include "job/mean_field.h"
#include "output/paths.h"
#include "output/system_record.h"
#include "scf/hartree_fock.h"

#include <omp.h>
#include <string.h>
#include <unistd.h>

static const char *method_name(const mc_molecule *molecule)
{
    return mc_scf_method_name(molecule->method, molecule->functional);
}

static void print_sum(FILE *text, const mc_gaussian_sum *sum)
{
    fputs("\nchannel", text);
    for (int k = 0; k < sum->count; k++)
        fprintf(text, " %d %a %a", sum->terms[k].n, sum->terms[k].exponent,
                sum->terms[k].coefficient);
}

/* Contractions are rounded, since machines may normalise them differently in the last bit. */
static void print_species(FILE *text, const mc_molecule_species *species)
{
    fprintf(text, "\nspecies %d %d", species->atomic_number, species->core_electrons);
    for (int k = 0; k < species->basis.shell_count; k++) {
        const mc_shell_spec *shell = &species->basis.shells[k];
        fprintf(text, "\nshell %d", shell->l);
        for (int i = 0; i < shell->primitive_count; i++)
            fprintf(text, " %a %.9e", shell->primitives[i].exponent,
                    shell->primitives[i].contraction);
    }
    if (!species->core) return;
    print_sum(text, &species->core->local);
    for (int l = 0; l < species->core->channel_count; l++)
        print_sum(text, &species->core->channels[l]);
}

typedef struct {
    const mc_molecule *molecule;
    mc_checksum source;
} ingredients;

/* MC_SADDLE_LEAVE with a given spin adds nothing, which keeps the recipes of the first edition. */
static void print_state(FILE *text, const mc_molecule *molecule)
{
    static const char *const SADDLES[] = {" symmetric", "", " saddle"};
    const mc_scf_occupation *occupation = &molecule->occupation;
    fprintf(text, "%s%s", SADDLES[molecule->saddle], molecule->spin_is_assumed ? " assumed" : "");
    for (int k = 0; k < occupation->count; k++)
        fprintf(text, " %s %d %d", occupation->irreps[k].name, occupation->irreps[k].electrons[0],
                occupation->irreps[k].electrons[1]);
}

static void print_recipe(FILE *text, const void *context)
{
    const ingredients *all = context;
    const mc_molecule *molecule = all->molecule;
    fprintf(text, "%s %d %d", molecule->source ? all->source.hex : method_name(molecule),
            molecule->electrons[0], molecule->electrons[1]);
    if (!molecule->source) print_state(text, molecule);
    for (const mc_atom *atom = molecule->atoms; atom < molecule->atoms + molecule->atom_count;
         atom++)
        fprintf(text, "\natom %d %a %a %a", atom->species, atom->position[0], atom->position[1],
                atom->position[2]);
    for (int s = 0; s < molecule->species_count; s++) print_species(text, &molecule->species[s]);
}

/* Orbitals are summed as they were read, since their source may be a folder of files. */
static mc_checksum sum_import(const mc_molecule *molecule)
{
    const mc_molecular_orbitals *orbitals = &molecule->orbitals;
    const mc_determinant_list *list = &molecule->determinants;
    const size_t width = (size_t)orbitals->function_count;
    const size_t strings = (size_t)list->count * (size_t)list->words;
    const struct {
        const void *values;
        size_t count;
    } parts[] = {{orbitals->coefficients[0], (size_t)orbitals->counts[0] * width},
                 {orbitals->coefficients[1], (size_t)orbitals->counts[1] * width},
                 {list->coefficients, (size_t)list->count},
                 {list->strings[0], strings},
                 {list->strings[1], strings}};
    char sums[sizeof parts / sizeof *parts * sizeof(mc_checksum)], *end = sums;
    for (size_t k = 0; k < sizeof parts / sizeof *parts; k++)
        end = stpcpy(end, mc_checksum_text(parts[k].values, parts[k].count * sizeof(double)).hex);
    return mc_checksum_text(sums, (size_t)(end - sums));
}

static mc_status sum_recipe(const mc_molecule *molecule, mc_arena *arena, mc_checksum *recipe,
                            mc_error *err)
{
    ingredients all = {.molecule = molecule};
    if (molecule->source) all.source = sum_import(molecule);
    const char *text = NULL;
    MC_TRY(mc_print_to_text(print_recipe, &all, arena, &text, err));
    *recipe = mc_checksum_text(text, strlen(text));
    return MC_OK;
}

static void log_molecule(const mc_molecule *molecule)
{
    const int *electrons = molecule->electrons;
    mc_log("Molecule: %d atom%s, charge %d, %d up and %d down electrons, %d basis functions",
           molecule->atom_count, molecule->atom_count > 1 ? "s" : "", mc_molecule_charge(molecule),
           electrons[0], electrons[1], molecule->orbitals.function_count);
    for (int s = 0; s < molecule->species_count; s++) {
        const mc_molecule_species *species = &molecule->species[s];
        mc_log("  %-2s basis from %s", species->name, species->basis.origin.file);
        if (species->diffuse_shells > 0)
            mc_log("     with %d diffuse shell%s added", species->diffuse_shells,
                   species->diffuse_shells > 1 ? "s" : "");
        if (mc_species_has_potential(species))
            mc_log("     pseudopotential for %d core electrons from %s", species->core_electrons,
                   species->core ? species->core->origin.file : species->table);
        else
            mc_log("     all electrons");
    }
    if (molecule->source)
        mc_log("  the imported orbitals are orthonormal to %.1e%s%s", molecule->deviation,
               molecule->convention ? ", with " : "",
               molecule->convention ? molecule->convention : "");
}

static mc_status run_hartree_fock(const mc_orbital_order *order, mc_arena *scratch,
                                  mc_scf_result *result, mc_error *err)
{
    const mc_device *device = order->launch->device;
    const mc_scf_machine machine = mc_mean_field_machine(device, order->stop_policy);
    mc_scf_spec spec;
    MC_TRY(mc_mean_field_describe(order->input->molecule, scratch, &spec, err));
    omp_set_num_threads(device->host_threads);
    const mc_status status = mc_hartree_fock_solve(&spec, &machine, scratch, result, err);
    omp_set_num_threads(1);
    return status;
}

static mc_status solve_and_save(const mc_orbital_order *order, const char *path, mc_arena *scratch,
                                mc_saved_orbitals *saved, mc_error *err)
{
    const mc_molecule *molecule = order->input->molecule;
    const mc_molecular_orbitals *occupied = &molecule->orbitals;
    const double start = mc_seconds();
    mc_scf_result result;
    MC_TRY(run_hartree_fock(order, scratch, &result, err));
    mc_log("%s on the %s took %.2f s", method_name(molecule),
           order->launch->device->on_gpu ? "GPU" : "CPU", mc_seconds() - start);
    saved->energy = result.energy;
    saved->spin_square = result.spin_square;
    saved->iterations = result.iterations;
    mc_saved_orbitals all = *saved;
    for (int spin = 0; spin < occupied->spin_count; spin++) {
        all.orbitals.counts[spin] = result.orbital_count;
        all.orbitals.coefficients[spin] = result.coefficients[spin];
        all.orbitals.levels[spin] = result.levels[spin];
        const size_t row_bytes = (size_t)occupied->function_count * sizeof(double);
        memset(occupied->coefficients[spin], 0, occupied->counts[spin] * row_bytes);
        memcpy(occupied->coefficients[spin], result.coefficients[spin],
               (size_t)fmin(occupied->counts[spin], result.orbital_count) * row_bytes);
    }
    return mc_orbital_file_write(path, molecule, &all, err);
}

/* A checkpoint's walkers and Jastrow factor belong to the orbitals that they were made with, and
 * a second solution might turn a degenerate level another way. */
static mc_status make_orbitals(const mc_orbital_order *order, const mc_output_paths *paths,
                               const char *path, mc_saved_orbitals *saved, mc_error *err)
{
    const mc_molecule *molecule = order->input->molecule;
    const mc_path checkpoint = mc_paths_file(paths, MC_FILE_CHECKPOINT, 0);
    if (order->launch->options->resume && access(checkpoint.text, F_OK) == 0)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s: cannot resume, because %s %s. Undo the change, or start afresh without "
                       "--resume",
                       checkpoint.text, path,
                       access(path, F_OK) == 0
                           ? "does not hold the orbitals of this geometry, basis, pseudopotential, "
                             "charge, spin, occupation and method"
                           : "is gone, with the run's orbitals");
    mc_arena scratch = {0};
    mc_saved_orbitals imported = {saved->recipe, .orbitals = molecule->orbitals};
    const mc_status status = molecule->source
                                 ? mc_orbital_file_write(path, molecule, &imported, err)
                                 : solve_and_save(order, path, &scratch, saved, err);
    mc_arena_release(&scratch);
    if (status == MC_OK) mc_log("Saved the orbitals in %s", path);
    return status;
}

/* Another run of the same name must not be between reading and replacing the file. */
static mc_status reuse_or_make(const mc_orbital_order *order, mc_output_paths *paths,
                               const char *path, mc_saved_orbitals *saved, mc_error *err)
{
    const bool writes = !order->launch->options->check;
    MC_TRY(mc_check_not_read(path, order->files, err));
    if (writes) MC_TRY(mc_paths_claim(paths, order->files, err));
    mc_status status = MC_OK;
    if (mc_orbital_file_read(path, saved)) {
        if (!order->input->molecule->source) mc_log("Reusing the orbitals in %s", path);
    } else if (writes) {
        status = make_orbitals(order, paths, path, saved, err);
    }
    mc_paths_release(paths);
    return status;
}

bool mc_molecule_has_placeholders(const mc_molecule *molecule, const mc_saved_orbitals *saved)
{
    return molecule && !molecule->source && isnan(saved->energy);
}

static mc_status provide(const mc_orbital_order *order, mc_arena *arena, mc_saved_orbitals *saved,
                         mc_error *err)
{
    mc_job *job = &order->input->job;
    const mc_molecule *molecule = order->input->molecule;
    const char *path = NULL;
    mc_output_paths paths;
    log_molecule(molecule);
    MC_TRY(mc_paths_find(order->files, &paths, err));
    MC_TRY(mc_arena_copy_text(arena, mc_paths_orbitals(&paths).text, &path, err));
    if (molecule->solved_as && mc_orbital_file_read(molecule->solved_as, saved)) {
        path = molecule->solved_as;
        mc_log("Reusing the orbitals in %s", path);
    } else {
        MC_TRY(reuse_or_make(order, &paths, path, saved, err));
    }
    if (job->file_count < MC_MAX_FILES) job->files[job->file_count++] = path;
    order->files->file_count = job->file_count;
    order->input->molecule->saved_as = path;
    if (mc_molecule_has_placeholders(molecule, saved))
        mc_log("A run would solve %s first; basis functions stand in for the orbitals below",
               method_name(molecule));
    else if (!molecule->source)
        mc_log("%s energy = %.10f Ha (%s, <S^2> = %.4f)", mc_functional_name(molecule->functional),
               saved->energy, method_name(molecule), saved->spin_square);
    const mc_scf_machine machine = mc_mean_field_machine(order->launch->device, order->stop_policy);
    return mc_mean_field_respond(order->input, order->will_sample ? &machine : NULL, arena, err);
}

/* Each rank has searched for the basis itself. */
static mc_status compare_recipes(const mc_ranks *ranks, const mc_molecule *molecule,
                                 const mc_checksum *recipe, mc_error *err)
{
    const uint32_t hash = (uint32_t)mc_short_checksum(recipe->hex, sizeof recipe->hex);
    if (mc_ranks_min(ranks, hash) == mc_ranks_max(ranks, hash)) return MC_OK;
    return mc_fail_at(err, molecule->origin,
                      "the ranks find different atoms, bases or pseudopotentials; expected files "
                      "that all of them share");
}

mc_status mc_molecule_provide(const mc_orbital_order *order, mc_arena *arena,
                              mc_saved_orbitals *saved, bool *stopped, mc_error *err)
{
    const mc_ranks *ranks = order->launch->ranks;
    const mc_molecule *molecule = order->input->molecule;
    *saved = (mc_saved_orbitals){.energy = NAN};
    if (!molecule->source) saved->orbitals = molecule->orbitals;
    MC_TRY(mc_ranks_agree(ranks, sum_recipe(molecule, arena, &saved->recipe, err), err));
    MC_TRY(compare_recipes(ranks, molecule, &saved->recipe, err));
    const mc_status status = ranks->rank == 0 ? provide(order, arena, saved, err) : MC_OK;
    *stopped = mc_ranks_total(ranks, status != MC_OK && order->stop_policy->reason[0]) > 0;
    if (*stopped) return MC_OK;
    MC_TRY(mc_ranks_agree(ranks, status, err));
    const mc_molecular_orbitals *orbitals = &saved->orbitals;
    for (int spin = 0; spin < orbitals->spin_count; spin++)
        mc_ranks_broadcast(ranks, 0, orbitals->coefficients[spin],
                           (size_t)orbitals->counts[spin] * (size_t)orbitals->function_count *
                               sizeof(double));
    return MC_OK;
}

mc_status mc_molecule_record(const mc_molecule *molecule, const mc_saved_orbitals *saved,
                             mc_output *output, mc_error *err)
{
    if (!molecule || molecule->source) return MC_OK;
    const mc_fact facts[] = {mc_fact_text("method", method_name(molecule)),
                             mc_fact_real("energy", saved->energy, "hartree"),
                             mc_fact_real("spin_square", saved->spin_square, NULL),
                             mc_fact_integer("iterations", saved->iterations),
                             mc_fact_integer("functions", molecule->orbitals.function_count)};
    return mc_output_record_facts(output, "/hartree_fock", facts, sizeof facts / sizeof *facts,
                                  err);
}
