/* QMCPACK's XML input in, checked plain descriptions out. docs/input.md lists what is read. */
#pragma once
#include "base/arena.h"
#include "drivers/job.h"
#include "estimators/distortions.h"
#include "model/setup.h"
#include "orbitals/twists/spec.h"

typedef struct {
    mc_model_spec model;
    mc_job job;
    const mc_twists_spec *twists;      /* NULL without <twists> */
    const mc_distortions *distortions; /* NULL without a <distortion> */
    /* For input/write: the root with its includes in their places, and the <wavefunction> or the
     * shorthand that stands for it. */
    const struct mc_element *simulation, *wavefunction_element;
    const struct mc_element *orbital_sets[MC_SPINS]; /* of the determinants, if they are written */
    struct mc_molecule *molecule; /* NULL without a <molecule>; else see formats/molecule.h */
    /* If not NULL the input stands for its members, and has no model or sections of its own. */
    const struct mc_set_spec *set;
} mc_input;

/* Reads the input at `path`, the files that it includes and its pseudopotentials. Orbital and
 * walker files are found, but not opened. Everything in *input lives in the arena, which the
 * caller releases whether or not the call succeeds. Remarks go to mc_warn. */
mc_status mc_input_read(const char *path, mc_arena *arena, mc_input *input, mc_error *err);

/* The same with the defaults of that edition and, unless `text` is NULL, with `size` bytes in place
 * of the file at `path`. They are copied. */
mc_status mc_input_read_text(const char *path, const char *text, size_t size, int edition,
                             mc_arena *arena, mc_input *input, mc_error *err);

/* The input of one member of a set; see input/sets/spec.h. It borrows from the whole. */
struct mc_member_choice;
mc_status mc_input_read_member(const mc_input *whole, const struct mc_member_choice *member,
                               mc_arena *arena, mc_input *input, mc_error *err);

/* Reads only what names the outputs, which is the same in every edition. */
mc_status mc_input_read_name(const char *path, const char *text, size_t size, mc_arena *arena,
                             const char **id, int *first_series, mc_error *err);

/* Reads the vp.h5 file that overrides->file names. */
mc_status mc_overrides_load(mc_named_values *overrides, mc_arena *arena, mc_error *err);

/* Whether a <molecule> or a <crystal> stands for its system. */
bool mc_input_has_shorthand(const mc_input *input);
