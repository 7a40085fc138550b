#include "formats/xyz_write.h"

#include "base/constants.h"
#include "system/elements.h"

#include <math.h>
#include <string.h>

static void print_vector(FILE *file, const double *vector, double unit)
{
    for (int k = 0; k < 3; k++) fprintf(file, " %15.9f", vector[k] * unit);
}

/* Readers differ in how they escape, so the signs that would need it are left out. */
static void print_word(FILE *file, const char *key, const char *text)
{
    fprintf(file, " %s=\"", key);
    for (; *text; text++) fputc(strchr("\"'\\=", *text) ? ' ' : *text, file);
    fputc('"', file);
}

static void print_comment(FILE *file, const mc_xyz_frame *frame, bool has_ghosts)
{
    const mc_atom_list *atoms = frame->atoms;
    fprintf(file, "Properties=species:S:1:pos:R:3%s%s",
            frame->forces ? ":forces:R:3:force_errors:R:3" : "", has_ghosts ? ":ghost:L:1" : "");
    if (!isnan(frame->energy)) fprintf(file, " energy=%.8f", frame->energy * MC_EV_PER_HARTREE);
    if (!isnan(frame->energy_error))
        fprintf(file, " energy_error=%.8f", frame->energy_error * MC_EV_PER_HARTREE);
    fprintf(file, " charge=%d", atoms->charge);
    if (atoms->multiplicity > 0) fprintf(file, " multiplicity=%d", atoms->multiplicity);
    print_word(file, "method", frame->method);
    if (frame->force_method) print_word(file, "force_method", frame->force_method);
    print_word(file, "name", frame->name);
    fputs(" pbc=\"F F F\"\n", file);
}

void mc_xyz_print(FILE *file, const mc_xyz_frame *frame)
{
    const mc_atom_list *atoms = frame->atoms;
    bool has_ghosts = false;
    for (int a = 0; a < atoms->count; a++) has_ghosts |= atoms->atoms[a].is_ghost;
    fprintf(file, "%d\n", atoms->count);
    print_comment(file, frame, has_ghosts);
    for (size_t a = 0; a < (size_t)atoms->count; a++) {
        const mc_atom *atom = &atoms->atoms[a];
        fprintf(file, "%-2s", mc_element_symbol(atom->atomic_number));
        print_vector(file, frame->positions ? frame->positions + 3 * a : atom->position,
                     MC_ANGSTROM_PER_BOHR);
        if (frame->forces) {
            print_vector(file, frame->forces + 3 * a, MC_EV_PER_HARTREE / MC_ANGSTROM_PER_BOHR);
            print_vector(file, frame->force_errors + 3 * a,
                         MC_EV_PER_HARTREE / MC_ANGSTROM_PER_BOHR);
        }
        fputs(!has_ghosts ? "\n" : atom->is_ghost ? " T\n" : " F\n", file);
    }
}
