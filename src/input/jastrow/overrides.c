/* <override_variational_parameters>, and the vp.h5 file that it names. */
#include "base/hdf5_read.h"
#include "input/input.h"
#include "input/jastrow/stamp.h"
#include "input/reader.h"

enum { MOST_VALUES = 2 * MC_MAX_DETERMINANTS, MOST_ANGLES = 1 << 26 };

const mc_rule mc_override_rule = {
    .names = "override_variational_parameters",
    .single = true,
    .attributes = MC_KEYS({.names = "href", .type = &mc_text_type, .required = true},
                          {.names = "stamp", .type = &mc_text_type}),
};

static mc_status read_values(const mc_hdf5_reader *file, mc_arena *arena,
                             mc_named_values *overrides, mc_error *err)
{
    const char *names = "/name_value_lists/parameter_names",
               *values = "/name_value_lists/parameter_values";
    int shape[2];
    MC_TRY(mc_hdf5_read_shape(file, names, shape, err));
    const int count = overrides->count = shape[1];
    if (count > MOST_VALUES)
        return mc_hdf5_refuse(file, err, "%s has %d names; the limit is %d", names, count,
                              MOST_VALUES);
    MC_TRY(MC_ALLOCATE(arena, overrides->names, count, err));
    MC_TRY(MC_ALLOCATE(arena, overrides->values, count, err));
    MC_TRY(mc_hdf5_read_strings(file, names, count, arena, overrides->names, err));
    return mc_hdf5_read_doubles(file, values, 1, count, overrides->values, err);
}

/* QMCPACK lists a rotation's angles too, but they only count its steps. */
static void drop_angles(mc_named_values *overrides)
{
    int kept = 0;
    for (int k = 0; k < overrides->count; k++) {
        if (strstr(overrides->names[k], "_orb_rot_")) continue;
        overrides->names[kept] = overrides->names[k];
        overrides->values[kept++] = overrides->values[k];
    }
    overrides->count = kept;
}

mc_status mc_overrides_load(mc_named_values *overrides, mc_arena *arena, mc_error *err)
{
    mc_hdf5_reader file;
    mc_status status = mc_hdf5_reader_open(&file, overrides->file, overrides->origin, err);
    if (status == MC_OK) status = read_values(&file, arena, overrides, err);
    if (status == MC_OK) drop_angles(overrides);
    mc_hdf5_reader_close(&file);
    return status;
}

mc_status mc_read_overrides(mc_reader *reader, const mc_element *element,
                            mc_named_values *overrides)
{
    const mc_field *href = mc_get(element, "href");
    overrides->origin = href->origin;
    MC_TRY(mc_find_file(reader, href->text, href->origin, &overrides->file));
    return mc_overrides_load(overrides, reader->arena, reader->err);
}

/* A vector, or with `parts` also a column of complex numbers. An absent one has a count of 0. */
static mc_status read_numbers(const mc_reader *reader, const mc_hdf5_reader *file, const char *kind,
                              const char *name, int *count, int *parts, double **numbers)
{
    const mc_path path = mc_path_of(MC_ROTATION_DATASET, kind, kind, name);
    int shape[2];
    if (!mc_hdf5_reader_has(file, path.text)) return MC_OK;
    MC_TRY(mc_hdf5_read_shape(file, path.text, shape, reader->err));
    const bool is_complex = parts && shape[1] == 2; /* no set has two pairs of orbitals */
    *count = shape[!is_complex];
    if (parts) *parts = 1 + is_complex;
    if (*count > MOST_ANGLES)
        return mc_hdf5_refuse(file, reader->err, "%s has %d numbers; the limit is %d", path.text,
                              *count, MOST_ANGLES);
    MC_TRY(MC_ALLOCATE(reader->arena, *numbers, (1 + is_complex) * *count, reader->err));
    return mc_hdf5_read_doubles(file, path.text, is_complex ? *count : 1, shape[1], *numbers,
                                reader->err);
}

static mc_status read_rotation(const mc_reader *reader, const mc_hdf5_reader *file,
                               const char *name, const mc_stored_rotation **stored)
{
    mc_stored_rotation *own = NULL;
    MC_TRY(MC_ALLOCATE(reader->arena, own, 1, reader->err));
    own->file = file->path;
    MC_TRY(read_numbers(reader, file, "global", name, &own->count, &own->parts, &own->angles));
    MC_TRY(read_numbers(reader, file, "phases", name, &own->phase_count, NULL, &own->phases));
    MC_TRY(read_numbers(reader, file, "sketch", name, &own->sketch_count, NULL, &own->sketch));
    if (own->parts > 0) *stored = own;
    return MC_OK;
}

mc_status mc_read_stored_rotation(mc_reader *reader, const mc_named_values *overrides,
                                  const char *name, const mc_stored_rotation **stored, bool *any)
{
    *any = false;
    if (!overrides->file) return MC_OK;
    mc_hdf5_reader file;
    mc_status status = mc_hdf5_reader_open(&file, overrides->file, overrides->origin, reader->err);
    *any = status == MC_OK && mc_hdf5_reader_has(&file, "/RotatedSPOs");
    if (*any) status = read_rotation(reader, &file, name, stored);
    mc_hdf5_reader_close(&file);
    return status;
}

mc_status mc_check_stamp(const mc_reader *reader, const mc_wavefunction_spec *psi)
{
    const mc_element *element = mc_child(reader->wavefunction, &mc_override_rule);
    if (!element) return MC_OK;
    const mc_field *href = mc_get(element, "href");
    const mc_named_values *overrides = &psi->overrides;
    const mc_stored_rotation *rotations[MC_SPINS] = {NULL};
    for (int spin = 0; spin < MC_SPINS; spin++)
        if (mc_set_is_rotated(reader, reader->orbital_sets[spin]))
            rotations[spin] = psi->determinants[spin].orbitals->rotation.stored;
    const char *given = mc_get_text(element, "stamp", "");
    const mc_stamp found = mc_stamp_of(href->text, overrides->values, overrides->count, rotations);
    if (strncmp(given, found.text, MC_STAMP_HALF) != 0 || strcmp(given, found.text) == 0)
        return MC_OK;
    const bool lacks_a_spin = !rotations[0] != !rotations[1];
    return mc_fail_at(
        reader->err, href->origin,
        "%.300s has been replaced since this file was written%s. For the parameters that it had, "
        "name its backup (.bakN) or a copy; for the new ones, remove the stamp",
        overrides->file, lacks_a_spin ? ", or its orbitals were optimised for another spin" : "");
}
