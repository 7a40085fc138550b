#include "estimators/pure_estimators.h"

#include "base/checksum.h"

#include <string.h>

/* In 1/hartree. The usual projection, half of this, leaves 2% of the mixed estimate's error at a
 * gap of 0.25 hartree. */
static const double LONGEST_PROJECTION = 32, LEAST_USUAL_PROJECTION = 14;
static const double MOST_INTERVAL = 1e9;

/* The energy at infinite size has its own treatment of the mixed estimate. */
static bool depends_on_positions(const mc_measurement *measurement)
{
    const mc_observable_kind kind = measurement->observable.kind;
    return kind == MC_DENSITY || kind == MC_PAIR_CORRELATION || kind == MC_SITE_DEVIATION ||
           kind == MC_MULTIPOLES || (kind == MC_STRUCTURE_FACTOR && !measurement->finite_size);
}

/* One set of multipoles is carried, which needs no positions. It comes last. */
static mc_status choose_estimators(const mc_measurements *mixed, mc_arena *arena,
                                   mc_pure_estimators *pure, mc_error *err)
{
    const mc_measurement *carried = NULL;
    for (int k = 0; mixed && k < mixed->observables.count; k++) {
        const mc_measurement *measurement = mixed->list[k];
        if (!carried && measurement->observable.kind == MC_MULTIPOLES)
            carried = measurement;
        else if (depends_on_positions(measurement))
            MC_TRY(mc_measurements_add(&pure->set, measurement, arena, err));
    }
    pure->walk.ancestral = pure->set.observables;
    if (!carried) return MC_OK;
    pure->walk.multipoles = carried->observable;
    return mc_measurements_add(&pure->set, carried, arena, err);
}

static void choose_terms(const mc_hamiltonian *hamiltonian, mc_pure_estimators *pure)
{
    for (int k = 0; k < hamiltonian->column_count; k++) {
        const mc_column *column = &hamiltonian->columns[k];
        if (!column->physical || column->term == MC_KINETIC) continue;
        if (column->term == MC_CONSTANT_TERM) {
            pure->constant_energy += column->constant;
            continue;
        }
        pure->walk.terms[pure->term_count] = column->term;
        pure->term_names[pure->term_count++] = column->name;
    }
}

/* At a long time step even ticks of one step reach beyond the time that was asked for. */
static void choose_times(mc_projection_spec spec, mc_pure_estimators *pure)
{
    const double longest = spec.time > 0 ? spec.time : LONGEST_PROJECTION;
    const double interval =
        longest / pure->timestep / (double)mc_projection_ticks(MC_PROJECTIONS - 1);
    pure->walk.interval = (int)fmin(fmax(round(interval), 1), MOST_INTERVAL);
    pure->is_fixed = spec.time > 0;
    pure->usual = MC_PROJECTIONS - (pure->is_fixed ? 1 : 2);
    if (!pure->is_fixed && mc_projection_time(pure, pure->usual) < LEAST_USUAL_PROJECTION)
        pure->usual++;
    while (pure->is_fixed && pure->usual > 1 &&
           mc_projection_time(pure, pure->usual - 1) >= spec.time)
        pure->usual--;
}

static uint64_t signature_of(const mc_pure_estimators *pure, int interval)
{
    uint64_t words[2 + MC_MAX_OBSERVABLES] = {(uint64_t)interval, mc_pure_row_width(pure)};
    for (int k = 0; k < pure->set.observables.count; k++)
        words[2 + k] = (uint64_t)pure->set.list[k]->spec->signature;
    return mc_short_checksum(words, sizeof words) >> 1;
}

mc_status mc_pure_estimators_build(mc_projection_spec spec, double timestep,
                                   const mc_measurements *mixed, const mc_system *system,
                                   const mc_hamiltonian *hamiltonian, mc_arena *arena,
                                   const mc_pure_estimators **pure, mc_error *err)
{
    *pure = NULL;
    if (spec.choice == MC_FORWARD_NO) return MC_OK;
    mc_pure_estimators *made;
    MC_TRY(MC_ALLOCATE(arena, made, 1, err));
    MC_TRY(choose_estimators(mixed, arena, made, err));
    if (spec.choice == MC_FORWARD_AUTO && made->set.observables.count == 0) return MC_OK;
    made->timestep = timestep;
    choose_terms(hamiltonian, made);
    choose_times(spec, made);
    mc_forward_walking *walk = &made->walk;
    walk->up = system->spin_count[0];
    walk->electrons = system->electron_count;
    walk->carried = (int)walk->multipoles.size + made->term_count;
    walk->coordinates = walk->ancestral.count > 0 ? 3 * walk->electrons : 0;
    if (system->ion_count > 0) memcpy(walk->origin, system->ion_positions[0], sizeof walk->origin);
    made->quantities_signature = signature_of(made, 0);
    made->signature = signature_of(made, walk->interval);
    *pure = made;
    return MC_OK;
}

void mc_pure_row_fill(const mc_pure_estimators *pure, const mc_bin *bins, double weight,
                      double *row)
{
    mc_measurements_normalise(&pure->set, bins, weight, row);
    double *terms = row + pure->set.values + pure->set.scalars;
    terms[pure->term_count] = pure->constant_energy;
    for (int k = 0; k < pure->term_count; k++) {
        terms[k] = mc_bin_value(bins[pure->set.observables.bins + (size_t)k]) / weight;
        terms[pure->term_count] += terms[k];
    }
}
