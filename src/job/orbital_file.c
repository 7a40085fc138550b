#include "job/orbital_file.h"

#include "base/hdf5_read.h"
#include "base/log.h"
#include "orbitals/lcao/angular.h"
#include "output/atomic_file.h"
#include "output/paths.h"
#include "output/seal.h"

#include <string.h>
#include <unistd.h>

/* QMCPACK's converters store each scalar as a vector of one. */
static void put(mc_hdf5 *file, const char *group, const char *name, hid_t type, const void *value)
{
    mc_hdf5_write(file, mc_path_of("%s/%s", group, name).text, type, (mc_hdf5_shape){1, {1}},
                  value);
}

static void put_int(mc_hdf5 *file, const char *group, const char *name, int value)
{
    put(file, group, name, H5T_NATIVE_INT, &value);
}

static void put_real(mc_hdf5 *file, const char *group, const char *name, double value)
{
    put(file, group, name, H5T_NATIVE_DOUBLE, &value);
}

static void put_text(mc_hdf5 *file, const char *group, const char *name, const char *text)
{
    const hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, strlen(text));
    H5Tset_strpad(type, H5T_STR_NULLPAD);
    put(file, group, name, type, text);
    H5Tclose(type);
}

static void put_matrix(mc_hdf5 *file, const char *name, hid_t type, int rows, int columns,
                       const void *values)
{
    mc_hdf5_write(file, name, type, (mc_hdf5_shape){2, {(hsize_t)rows, (hsize_t)columns}}, values);
}

static void put_atoms(mc_hdf5 *file, const mc_molecule *molecule)
{
    const int count = molecule->atom_count;
    put_int(file, "/atoms", "number_of_atoms", count);
    put_int(file, "/atoms", "number_of_species", molecule->species_count);
    put_matrix(file, "/atoms/positions", H5T_NATIVE_DOUBLE, count, 3, NULL);
    mc_hdf5_write(file, "/atoms/species_ids", H5T_NATIVE_INT, (mc_hdf5_shape){1, {(hsize_t)count}},
                  NULL);
    for (int a = 0; a < count; a++) {
        const mc_atom *atom = &molecule->atoms[a];
        mc_hdf5_write_rows(file, "/atoms/positions", H5T_NATIVE_DOUBLE, a, 1, 3, atom->position);
        mc_hdf5_write_rows(file, "/atoms/species_ids", H5T_NATIVE_INT, a, 1, 1, &atom->species);
    }
    for (int s = 0; s < molecule->species_count; s++) {
        const mc_molecule_species *species = &molecule->species[s];
        const mc_path group = mc_path_of("/atoms/species_%d", s);
        put_text(file, group.text, "name", species->name);
        put_int(file, group.text, "atomic_number", species->atomic_number);
        put_real(file, group.text, "charge", mc_species_charge(species));
        put_real(file, group.text, "core", species->core_electrons);
    }
}

static void put_shell(mc_hdf5 *file, const char *basis, const mc_molecule_species *species, int k)
{
    const mc_shell_spec *shell = &species->basis.shells[k];
    const mc_path group = mc_path_of("%s/basisGroup%d", basis, k);
    put_text(file, group.text, "rid", mc_path_of("%s_%d", species->name, k).text);
    put_text(file, group.text, "type", "Gaussian");
    put_int(file, group.text, "n", k);
    put_int(file, group.text, "l", shell->l);
    put_int(file, group.text, "NbRadFunc", shell->primitive_count);
    for (int i = 0; i < shell->primitive_count; i++) {
        const mc_path entry = mc_path_of("%s/radfunctions/DataRad%d", group.text, i);
        put_real(file, entry.text, "exponent", shell->primitives[i].exponent);
        put_real(file, entry.text, "contraction", shell->primitives[i].contraction);
    }
}

/* The grid is the one on which QMCPACK tabulates the radial functions. */
static void put_basis(mc_hdf5 *file, const mc_molecule *molecule, int s)
{
    const mc_molecule_species *species = &molecule->species[s];
    const mc_path group = mc_path_of("/basisset/atomicBasisSet%d", s);
    const bool cartesian = mc_basis_is_cartesian(&species->basis);
    put_text(file, group.text, "name", "Gaussian");
    put_text(file, group.text, "elementType", species->name);
    put_text(file, group.text, "angular", cartesian ? "cartesian" : "spherical");
    put_text(file, group.text, "expandYlm", cartesian ? "Gamess" : "pyscf");
    put_text(file, group.text, "normalized", "no");
    put_text(file, group.text, "grid_type", "log");
    put_real(file, group.text, "grid_ri", 1e-6);
    put_real(file, group.text, "grid_rf", 100);
    put_int(file, group.text, "grid_npts", 1001);
    put_int(file, group.text, "NbBasisGroups", species->basis.shell_count);
    for (int k = 0; k < species->basis.shell_count; k++) put_shell(file, group.text, species, k);
}

static void put_orbitals(mc_hdf5 *file, const mc_molecule *molecule,
                         const mc_molecular_orbitals *orbitals)
{
    const int *electrons = molecule->electrons;
    bool has_potential = false;
    for (int s = 0; s < molecule->species_count; s++)
        has_potential |= mc_species_has_potential(&molecule->species[s]);
    put_int(file, "/PBC", "PBC", false);
    put_int(file, "/parameters", "IsComplex", false);
    put_int(file, "/parameters", "Unit", true); /* bohr */
    put_int(file, "/parameters", "ECP", has_potential);
    put_int(file, "/parameters", "SpinRestricted", orbitals->spin_count == 1);
    put_int(file, "/parameters", "NbAlpha", electrons[0]);
    put_int(file, "/parameters", "NbBeta", electrons[1]);
    put_int(file, "/parameters", "NbTotElec", electrons[0] + electrons[1]);
    put_int(file, "/parameters", "spin", electrons[0] - electrons[1]);
    put_int(file, "/parameters", "numAO", orbitals->function_count);
    put_int(file, "/parameters", "numMO", orbitals->counts[0]);
    for (int spin = 0; spin < orbitals->spin_count; spin++) {
        put_matrix(file, mc_path_of("/Super_Twist/eigenset_%d", spin).text, H5T_NATIVE_DOUBLE,
                   orbitals->counts[spin], orbitals->function_count, orbitals->coefficients[spin]);
        if (orbitals->levels[spin])
            put_matrix(file, mc_path_of("/Super_Twist/eigenval_%d", spin).text, H5T_NATIVE_DOUBLE,
                       1, orbitals->counts[spin], orbitals->levels[spin]);
    }
}

static void put_determinants(mc_hdf5 *file, const mc_determinant_list *list, int orbitals)
{
    put_int(file, "/MultiDet", "NbDet", list->count);
    put_int(file, "/MultiDet", "Nbits", list->words);
    put_int(file, "/MultiDet", "nstate", orbitals);
    mc_hdf5_write(file, "/MultiDet/Coeff", H5T_NATIVE_DOUBLE,
                  (mc_hdf5_shape){1, {(hsize_t)list->count}}, list->coefficients);
    for (int spin = 0; spin < 2; spin++)
        put_matrix(file, mc_path_of("/MultiDet/CI_%d", spin).text, H5T_NATIVE_UINT64, list->count,
                   list->words, list->strings[spin]);
}

mc_status mc_orbital_file_write(const char *path, const mc_molecule *molecule,
                                const mc_saved_orbitals *saved, mc_error *err)
{
    mc_hdf5 file = mc_atomic_file_open(path, MC_HDF5_CREATE_WITH_USER_BLOCK);
    put_text(&file, "/application", "code", "mcrun");
    put_text(&file, "/application", "recipe", saved->recipe.hex);
    put_atoms(&file, molecule);
    put_text(&file, "/basisset", "name", "LCAOBSet");
    put_int(&file, "/basisset", "NbElements", molecule->species_count);
    for (int s = 0; s < molecule->species_count; s++) put_basis(&file, molecule, s);
    put_orbitals(&file, molecule, &saved->orbitals);
    if (molecule->determinants.count > 0)
        put_determinants(&file, &molecule->determinants, saved->orbitals.counts[0]);
    if (!molecule->source) {
        put_real(&file, "/hartree_fock", "energy", saved->energy);
        put_real(&file, "/hartree_fock", "spin_square", saved->spin_square);
        put_int(&file, "/hartree_fock", "iterations", saved->iterations);
    }
    MC_TRY(mc_atomic_file_close(&file, path, err));
    MC_TRY(mc_seal_draft(path, "orbitals", err));
    if (access(path, F_OK) == 0) mc_log("Keeping the older orbitals as %s.bak*", path);
    MC_TRY(mc_back_up_file(path, err));
    return mc_atomic_file_publish(path, MC_SURVIVE_CRASH, err);
}

static mc_status read_saved(const mc_hdf5_reader *file, mc_saved_orbitals *saved, mc_error *err)
{
    const mc_molecular_orbitals *orbitals = &saved->orbitals;
    mc_hdf5_word recipe;
    MC_TRY(mc_hdf5_read_word(file, "/application/recipe", &recipe, err));
    if (strcmp(recipe.text, saved->recipe.hex) != 0) return MC_BAD_INPUT;
    if (orbitals->spin_count == 0) return MC_OK;
    MC_TRY(mc_hdf5_read_doubles(file, "/hartree_fock/energy", 1, 1, &saved->energy, err));
    MC_TRY(mc_hdf5_read_doubles(file, "/hartree_fock/spin_square", 1, 1, &saved->spin_square, err));
    MC_TRY(mc_hdf5_read_ints(file, "/hartree_fock/iterations", 1, 1, &saved->iterations, err));
    for (int spin = 0; spin < orbitals->spin_count; spin++) {
        const mc_path name = mc_path_of("/Super_Twist/eigenset_%d", spin);
        const size_t functions = (size_t)orbitals->function_count;
        int shape[2];
        MC_TRY(mc_hdf5_read_shape(file, name.text, shape, err));
        /* A basis with dependent functions has fewer orbitals than there is room for. */
        const int rows = shape[0] < orbitals->counts[spin] ? shape[0] : orbitals->counts[spin];
        MC_TRY(mc_hdf5_read_leading(file, name.text, rows, orbitals->function_count,
                                    orbitals->coefficients[spin], err));
        memset(orbitals->coefficients[spin] + rows * functions, 0,
               (orbitals->counts[spin] - rows) * functions * sizeof(double));
    }
    return MC_OK;
}

bool mc_orbital_file_read(const char *path, mc_saved_orbitals *saved)
{
    mc_error ignored;
    bool intact = mc_is_unsealed(path); /* as the first release's are */
    if (!intact && mc_seal_check(path, "orbitals", &intact, &ignored) == MC_OK && !intact)
        mc_log("%s is damaged: its checksum does not match", path);
    if (!intact) return false;
    mc_hdf5_reader file;
    mc_status status = mc_hdf5_reader_open(&file, path, (mc_origin){path, 0}, &ignored);
    if (status == MC_OK) status = read_saved(&file, saved, &ignored);
    mc_hdf5_reader_close(&file);
    return status == MC_OK;
}
