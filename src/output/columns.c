#include "output/columns.h"

#include <string.h>

static void add(mc_columns *columns, const char *name, const char *unit)
{
    columns->names[columns->count] = columns->sources[columns->count].stat_name = name;
    columns->units[columns->count++] = unit;
}

static mc_status check_name(const mc_columns *columns, int column, mc_error *err)
{
    const char *name = columns->names[column];
    if (!name[0] || name[0] == '.' || strlen(name) > MC_MAX_COLUMN_NAME ||
        strpbrk(name, " \t\r\n/"))
        return mc_fail(err, MC_BAD_INPUT,
                       "a term of the Hamiltonian is named \"%.80s\"; expected one word of at most "
                       "%d bytes, with no slash or leading dot, to head its column",
                       name, MC_MAX_COLUMN_NAME);
    bool taken = strcmp(name, "Variance") == 0; /* which the results have beside the columns */
    for (int k = 0; k < columns->count; k++)
        taken |= k != column && strcmp(name, columns->names[k]) == 0;
    if (taken)
        return mc_fail(err, MC_BAD_INPUT,
                       "a term of the Hamiltonian is named \"%s\", as another quantity is; "
                       "expected a name of its own",
                       name);
    return MC_OK;
}

static void add_scalars(const mc_measurements *set, mc_columns *columns)
{
    size_t place = set->values;
    for (int k = 0; k < set->observables.count; k++)
        for (int j = 0; j < set->list[k]->scalar_count; j++) {
            const mc_scalar *scalar = &set->list[k]->scalars[j];
            add(columns, scalar->name, scalar->unit);
            columns->sources[columns->count - 1] =
                (struct mc_column_source){scalar->stat_name, NULL, place++};
        }
}

mc_status mc_columns_list(const mc_hamiltonian *hamiltonian, const mc_measurements *measurements,
                          const mc_distortions *distortions, mc_columns *columns, mc_error *err)
{
    const int differences = distortions ? distortions->combination_count : 0;
    const int most_terms =
        MC_MAX_COLUMNS - MC_FIRST_TERM_COLUMN - MC_TRAILING_COLUMNS - differences;
    const int terms = hamiltonian->column_count + (measurements ? measurements->scalars : 0);
    if (terms > most_terms)
        return mc_fail(err, MC_BAD_INPUT, "the Hamiltonian has %d terms; expected at most %d",
                       terms, most_terms);
    *columns = (mc_columns){.differences = differences};
    add(columns, "LocalEnergy", "hartree");
    add(columns, "LocalEnergy_sq", "hartree^2");
    add(columns, "LocalPotential", "hartree");
    for (int k = 0; k < hamiltonian->column_count; k++) {
        columns->sources[columns->count].term = &hamiltonian->columns[k];
        add(columns, hamiltonian->columns[k].name, "hartree");
    }
    if (measurements) add_scalars(measurements, columns);
    for (int k = 0; k < differences; k++)
        add(columns, distortions->combinations[k].name, distortions->combinations[k].unit);
    columns->means = columns->count;
    add(columns, "BlockWeight", "1");
    add(columns, "BlockCPU", "second");
    add(columns, "AcceptRatio", "1");
    add(columns, "WalkerSteps", "1");
    add(columns, "InverseDrift", "1");
    add(columns, "StuckWalkers", "1");
    for (int k = MC_FIRST_TERM_COLUMN; k < columns->means; k++) MC_TRY(check_name(columns, k, err));
    return MC_OK;
}

void mc_columns_remove(mc_columns *columns, int column)
{
    columns->count--;
    columns->means--;
    for (int k = column; k < columns->count; k++) {
        columns->names[k] = columns->names[k + 1];
        columns->units[k] = columns->units[k + 1];
        columns->sources[k] = columns->sources[k + 1];
    }
}

const char *mc_column_symbol(const mc_columns *columns, int column)
{
    return strcmp(columns->units[column], "hartree") == 0 ? "Ha" : columns->units[column];
}

void mc_columns_fill(const mc_columns *columns, const mc_block_row *block, double *values)
{
    values[MC_COLUMN_ENERGY] = block->energy;
    values[MC_COLUMN_ENERGY_SQUARED] = block->energy_squared;
    values[MC_COLUMN_POTENTIAL] = block->energy - block->terms[MC_KINETIC];
    const int first_difference = columns->means - columns->differences;
    for (int k = MC_FIRST_TERM_COLUMN; k < columns->means; k++) {
        const mc_column *term = columns->sources[k].term;
        if (k >= first_difference)
            values[k] = block->differences[k - first_difference];
        else if (!term)
            values[k] = block->arrays[columns->sources[k].place];
        else
            values[k] = term->term == MC_CONSTANT_TERM ? term->constant : block->terms[term->term];
    }
    double *trailing = values + columns->means;
    trailing[MC_COLUMN_WEIGHT] = block->weight;
    trailing[MC_COLUMN_SECONDS] = block->seconds;
    trailing[MC_COLUMN_ACCEPTANCE] = block->accept_ratio;
    trailing[MC_COLUMN_WALKER_STEPS] = (double)block->walker_steps;
    trailing[MC_COLUMN_DRIFT] = block->inverse_drift;
    trailing[MC_COLUMN_STUCK] = (double)block->stuck_walkers;
}
