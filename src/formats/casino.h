/* CASINO's tabulated pseudopotentials, x_pp.data: r V_l on any grid. */
#pragma once
#include "formats/text_file.h"
#include "hamiltonian/pseudopotential_spec.h"

bool mc_is_casino(const char *text);

/* Fills in what the file says. The cutoff is where its channels meet. */
mc_status mc_casino_read(mc_text text, mc_arena *arena, mc_pseudopotential_spec *pseudo,
                         mc_error *err);
