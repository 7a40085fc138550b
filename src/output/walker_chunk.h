/* Some consecutive walkers, on their way to or from a file. The caller owns the arrays. */
#pragma once
#include "base/hdf5_file.h"

#include <stdint.h>

typedef struct {
    int count;
    double *positions; /* [count][electrons][3], Cartesian, bohr */
    double *weights;
    /* A checkpoint has these too; config.h5 ignores them. */
    uint64_t *ids;
    double *energies; /* hartree */
    int *ages;
    double *spins; /* [count][electrons] in both files; NULL without spinors */
    size_t history_words;
    uint64_t *histories; /* [count][history_words]; a checkpoint's only */
} mc_walker_chunk;

/* Puts the spins, if there are any, in rows `first` on of a dataset that the first chunk makes. */
static inline void mc_chunk_write_spins(const mc_walker_chunk *chunk, mc_hdf5 *file,
                                        const char *name, int64_t first, int64_t walkers,
                                        int64_t electrons)
{
    if (!chunk->spins || chunk->count == 0) return;
    const mc_hdf5_shape shape = {2, {(hsize_t)walkers, (hsize_t)electrons}};
    if (first == 0) mc_hdf5_write(file, name, H5T_NATIVE_DOUBLE, shape, NULL);
    mc_hdf5_write_rows(file, name, H5T_NATIVE_DOUBLE, first, chunk->count, electrons, chunk->spins);
}
