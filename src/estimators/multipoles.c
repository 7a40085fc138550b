/* The dipole and quadrupole moments of an open system, nuclei included, and its size. */
#include "estimators/multipoles.h"

#include "estimators/builder.h"

#include <string.h>

/* That of the nuclear charges, so that it is the same with and without pseudopotentials. */
static void find_centre(const mc_system *system, double centre[3])
{
    double total = 0;
    for (int ion = 0; ion < system->ion_count; ion++) {
        const mc_species *species = &system->species[system->ion_species[ion]];
        if (species->charge == 0) continue;
        const double weight = fmax(species->atomic_number, fabs(species->charge));
        total += weight;
        for (int a = 0; a < 3; a++) centre[a] += weight * system->ion_positions[ion][a];
    }
    for (int a = 0; a < 3 && total > 0; a++) centre[a] /= total;
}

/* Its entries are the values `places`, to which the ions add their part. */
static mc_status add_moment(const mc_measurement_builder *b, const char *name, const char *unit,
                            mc_extents shape, const int *places)
{
    const mc_system *system = b->subject->system;
    const size_t size = mc_extents_size(shape);
    mc_array *array = mc_add_array(b, name, unit, shape, "/%s/%s/value", b->spec->name, name);
    MC_TRY(MC_ALLOCATE(b->arena, array->offsets, size, b->err));
    MC_TRY(MC_ALLOCATE(b->arena, array->constants, size, b->err));
    memcpy(array->offsets, places, size * sizeof *places);
    for (size_t i = 0; i < size; i++)
        for (int ion = 0; ion < system->ion_count; ion++)
            array->constants[i] +=
                mc_multipole_term(places[i], system->species[system->ion_species[ion]].charge,
                                  system->ion_positions[ion], b->out->observable.centre);
    return MC_OK;
}

static void add_mean(const mc_measurement_builder *b, const char *name, const char *unit,
                     size_t place)
{
    mc_array *array =
        mc_add_array(b, name, unit, (mc_extents){1, {1}}, "/%s/%s/value", b->spec->name, name);
    array->first = place;
    array->to_stat.all = 1.0 / b->subject->system->electron_count;
}

mc_status mc_build_multipoles(const mc_measurement_builder *b)
{
    static const int vector[] = {0, 1, 2}, tensor[] = {3, 6, 8, 6, 4, 7, 8, 7, 5};
    const mc_system *system = b->subject->system;
    mc_observable *multipoles = &b->out->observable;
    if (b->cell->periodic)
        return mc_fail_at(b->err, b->spec->origin,
                          "a periodic cell has no dipole or quadrupole moment that its density "
                          "settles; expected an open system");
    b->out->quantity = "multipole moments";
    multipoles->size = MC_MULTIPOLE_VALUES;
    for (int spin = 0; spin < MC_SPINS; spin++)
        multipoles->charges[spin] = system->kinds[spin].charge;
    if (b->spec->box.has_centre)
        memcpy(multipoles->centre, b->spec->box.centre, sizeof multipoles->centre);
    else
        find_centre(system, multipoles->centre);
    mc_add_axis(b, "center", "bohr", (mc_extents){1, {3}}, multipoles->centre);
    MC_TRY(add_moment(b, "dipole", "e bohr", (mc_extents){1, {3}}, vector));
    MC_TRY(add_moment(b, "quadrupole", "e bohr^2", (mc_extents){2, {3, 3}}, tensor));
    add_mean(b, "mean_radius", "bohr", MC_RADIUS);
    add_mean(b, "mean_square_radius", "bohr^2", MC_SQUARED_RADIUS);
    return MC_OK;
}
