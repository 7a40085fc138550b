#include "job/sets/set_frames.h"

#include "formats/xyz_write.h"
#include "job/sets/xyz_files.h"

typedef struct {
    int count;
    mc_xyz_frame *list;
} frames;

static mc_status read_forces(const mc_manifest *files, int member, mc_arena *arena,
                             mc_xyz_frame *frame, mc_error *err)
{
    const int atoms = frame->atoms->count;
    double *means = NULL, *errors = NULL;
    MC_TRY(MC_ALLOCATE(arena, means, 3 * (size_t)atoms, err));
    MC_TRY(MC_ALLOCATE(arena, errors, 3 * (size_t)atoms, err));
    const mc_path path = mc_part_results(files, member);
    mc_hdf5 file = mc_hdf5_open(path.text, MC_HDF5_READ);
    if (mc_hdf5_holds(&file, "/forces")) {
        mc_hdf5_read_rows(&file, "/forces/mean", H5T_NATIVE_DOUBLE, 0, atoms, 3, means);
        mc_hdf5_read_rows(&file, "/forces/error", H5T_NATIVE_DOUBLE, 0, atoms, 3, errors);
        frame->forces = means;
        frame->force_errors = errors;
        if (!mc_hdf5_text_is(&file, "/forces", "method", frame->method))
            frame->force_method =
                mc_hdf5_text_is(&file, "/forces", "method", "dmc") ? "dmc" : "vmc";
    }
    return mc_hdf5_close(&file, path.text, err);
}

static mc_status gather(const mc_manifest *files, const mc_set_plan *plan,
                        const mc_set_energies *members, mc_arena *arena, frames *all, mc_error *err)
{
    const mc_set_spec *spec = plan->spec;
    MC_TRY(MC_ALLOCATE(arena, all->list, spec->entry_count, err));
    for (const mc_entry *entry = spec->entries; entry < spec->entries + spec->entry_count;
         entry++) {
        if (mc_entry_outcome(plan, entry).state != MC_OUTCOME_FINISHED) continue;
        const mc_set_energies *own = &members[entry->members[0]];
        mc_xyz_frame *frame = &all->list[all->count++];
        *frame = (mc_xyz_frame){.atoms = &entry->atoms,
                                .name = entry->label,
                                .method = mc_set_method(plan, own),
                                .energy = own->final.mean,
                                .energy_error = own->final.error};
        MC_TRY(read_forces(files, entry->members[0], arena, frame, err));
    }
    return MC_OK;
}

static void print_frames(FILE *file, const void *context)
{
    const frames *all = context;
    for (int k = 0; k < all->count; k++) mc_xyz_print(file, &all->list[k]);
}

mc_status mc_set_write_frames(const mc_manifest *files, const mc_set_plan *plan,
                              const mc_set_energies *members, mc_error *err)
{
    if (plan->spec->quantity != MC_SET_TOTAL) return MC_OK;
    mc_arena arena = {0};
    frames all = {0};
    mc_status status = gather(files, plan, members, &arena, &all, err);
    if (status == MC_OK) status = mc_xyz_file_write(files, MC_RESULTS_XYZ, print_frames, &all, err);
    mc_arena_release(&arena);
    return status;
}
