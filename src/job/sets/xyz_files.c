#include "job/sets/xyz_files.h"

#include "output/atomic_file.h"
#include "output/paths.h"

#include <string.h>

/* A name that is too long has been refused when the outputs were opened. */
mc_path mc_xyz_file(const mc_manifest *files, const char *kind)
{
    mc_output_paths paths = {0};
    mc_paths_find(files, &paths, &(mc_error){0});
    return mc_path_of("%s.%s.xyz", paths.root.text, kind);
}

mc_status mc_xyz_file_check(const mc_manifest *files, const char *kind, mc_error *err)
{
    return mc_check_not_read(mc_xyz_file(files, kind).text, files, err);
}

mc_status mc_xyz_file_write(const mc_manifest *files, const char *kind, mc_xml_printer *print,
                            const void *context, mc_error *err)
{
    mc_arena arena = {0};
    const char *text = "";
    mc_status status = mc_print_to_text(print, context, &arena, &text, err);
    if (status == MC_OK && *text)
        status = mc_replace_file(mc_xyz_file(files, kind).text, text, strlen(text), err);
    mc_arena_release(&arena);
    return status;
}
