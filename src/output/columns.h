/* The quantities that are stored for each block: those of scalar.dat, in its order, then mcrun's
 * own, which only the results file has. */
#pragma once
#include "estimators/distortions.h"
#include "estimators/measurement.h"
#include "output/rows.h"
#include "output/table.h"

enum { MC_COLUMN_ENERGY, MC_COLUMN_ENERGY_SQUARED, MC_COLUMN_POTENTIAL, MC_FIRST_TERM_COLUMN };

/* These follow the Hamiltonian's terms and the estimators' scalars, and are counted from `means`.
 */
enum {
    MC_COLUMN_WEIGHT,
    MC_COLUMN_SECONDS,
    MC_COLUMN_ACCEPTANCE,
    MC_COLUMN_WALKER_STEPS, /* the first that scalar.dat lacks */
    MC_COLUMN_DRIFT,
    MC_COLUMN_STUCK,
    MC_TRAILING_COLUMNS
};

typedef struct {
    int count;
    int means;       /* the leading columns, which are weighted means and go to stat.h5 */
    int differences; /* the last so many of those are combinations of the distortions' energies */
    const char *names[MC_MAX_COLUMNS], *units[MC_MAX_COLUMNS];
    /* Where each mean comes from: a term of the Hamiltonian, or else a place in a block's arrays.
     */
    struct mc_column_source {
        const char *stat_name;
        const mc_column *term;
        size_t place;
    } sources[MC_MAX_COLUMNS];
} mc_columns;

/* Fails if a name cannot head a column. There may be no measurements and no distortions. */
mc_status mc_columns_list(const mc_hamiltonian *hamiltonian, const mc_measurements *measurements,
                          const mc_distortions *distortions, mc_columns *columns, mc_error *err);
/* Leaves out one of the means, which is not the local energy's. */
void mc_columns_remove(mc_columns *columns, int column);
/* The unit as the log writes it. */
const char *mc_column_symbol(const mc_columns *columns, int column);
void mc_columns_fill(const mc_columns *columns, const mc_block_row *block, double *values);
