/* The folder that Quantum ESPRESSO's pw.x saves, as its data-file-schema.xml describes it. */
#pragma once
#include "formats/bands/band_file.h"

enum { MC_MOST_SYMMETRIES = 48 };

/* The operation x -> rotation x + translation, on a column of reduced coordinates. */
typedef struct {
    int rotation[3][3];
    double translation[3];
} mc_symmetry;

typedef struct {
    const char *name;
    const char *pseudopotential; /* the path of its UPF file, which need not be there */
    int atomic_number;           /* from that file, else 0 */
    double valence;              /* likewise */
    bool is_bare;                /* that file holds just -Z / r */
    double mass;                 /* daltons, as pw.x was given it; else 0 */
} mc_crystal_species;

/* A k-point that pw.x solved. */
typedef struct {
    double k[3], weight;  /* k is reduced */
    int wave_count;       /* as stored: with gamma_only, one of each G and -G */
    double *energies;     /* [spin][band], hartree */
    double *occupations;  /* likewise; 1 is full */
    const char *files[2]; /* by spin */
} mc_espresso_kpoint;

/* A k-point whose bands are those of a solved one at rotation x + translation, or their complex
 * conjugates. Its wave vectors are q = +-rotation^T (k + G), with the sign - for the conjugates. */
typedef struct {
    double k[3], weight;
    int source;
    mc_symmetry operation;
    bool conjugate;
} mc_kpoint_image;

typedef struct mc_espresso_run {
    mc_origin origin;     /* of its <output> */
    double lattice[3][3]; /* rows, bohr */
    int species_count;
    mc_crystal_species *species;
    mc_band_atoms atoms;
    int *species_of;          /* [atoms.count] */
    double electrons, moment; /* in a cell: up + down, and up - down, which is NaN if not known */
    double charge;            /* of a cell: tot_charge */
    const char *field;        /* what acted on the system from outside, in words; else NULL */
    mc_origin field_origin;
    double cutoff;          /* ecutwfc, in hartree; 0 if it is not stated */
    const char *functional; /* likewise "" */

    int spin_count, band_count;
    bool gamma_only, is_hdf5, is_norm_conserving;
    bool has_given_occupations; /* from_input, rather than by the energies */
    bool has_fixed_occupations; /* the density was made of as many bands at every k-point */
    bool has_fixed_moment;      /* each spin has a Fermi level of its own */
    const char *density_file;   /* NULL if the folder has none */
    int kpoint_count;
    mc_espresso_kpoint *kpoints;
    int grid[3], grid_shift[3]; /* Monkhorst-Pack; zeros if the k-points were listed */

    int symmetry_count;
    mc_symmetry symmetries[MC_MOST_SYMMETRIES];
    bool is_broken[MC_MOST_SYMMETRIES]; /* by a distortion that the crystal is compared with */
    int image_count;
    mc_kpoint_image *images; /* the solved k-points themselves, then the others */
} mc_espresso_run;

/* Drops the operations that are no symmetries of the atoms, and lists the images. They complete a
 * grid, whose points then have equal weights. Images of listed k-points have no weight. */
mc_status mc_espresso_unfold(mc_espresso_run *run, mc_arena *arena, mc_error *err);

/* Sets `to` to +-rotation^T q. */
MC_INLINE void mc_rotate_wave_vector(const mc_symmetry *operation, bool conjugate,
                                     const double q[3], double to[3])
{
    const int(*r)[3] = operation->rotation;
    for (int a = 0; a < 3; a++)
        to[a] = (conjugate ? -1 : 1) * (r[0][a] * q[0] + r[1][a] * q[1] + r[2][a] * q[2]);
}
