#include "backflow/automatic.h"

#include "base/constants.h"

#include <stdio.h>

/* Lengths in bohr, for the valence electrons of ordinary matter; those of a gas in units of rs. */
static const double CUTOFF = 4, SPACING = 0.5, CORE_SPACING = 0.25, WIDTH = 1.5, DAMPING = 1;
static const double GAS_CUTOFF = 3.1, GAS_SPACING = 1.0 / 3;
/* A bare nucleus of a higher charge than these shrinks the width and the damping in proportion. */
static const double WIDTH_CHARGE = 8, DAMPING_CHARGE = 3;
enum { FEWEST_KNOTS = 4, MOST_KNOTS = 24 };

typedef struct {
    const mc_backflow_request *request;
    mc_backflow_spec *spec;
    mc_arena *arena;
    mc_error *err;
    double cutoff, spacing;
} chooser;

static int knots(const chooser *c, double spacing)
{
    return (int)fmin(fmax(round(c->cutoff / spacing) - 1, FEWEST_KNOTS), MOST_KNOTS);
}

/* Names it after its transformation and particles, as in BF2_u_d. */
static mc_status add_function(const chooser *c, mc_backflow_function_spec f)
{
    char id[256];
    if (!c->request->wanted[f.kind]) return MC_OK;
    snprintf(id, sizeof id, "%s_%.60s%s%.60s", c->spec->names[f.kind], f.given.species_a,
             f.given.species_b ? "_" : "", f.given.species_b ? f.given.species_b : "");
    f.given.origin = f.given.coefficients_origin = c->spec->origin;
    f.given.cutoff = (mc_optional){true, c->cutoff};
    f.given.label.optimised = c->request->optimised;
    MC_TRY(mc_arena_copy_text(c->arena, id, &f.given.label.id, c->err));
    c->spec->functions[c->spec->function_count++] = f;
    return MC_OK;
}

/* Equal numbers of two spins of electrons share one function for like pairs. */
static mc_status choose_pairs(const chooser *c)
{
    const mc_electrons_spec *electrons = &c->request->system->electrons;
    const int up = electrons->count[0], down = electrons->count[1];
    const bool needed[3] = {up > 1, up > 0 && down > 0,
                            down > 1 && (down != up || electrons->kinds)};
    for (int k = 0; k < 3; k++) {
        const mc_correlation_spec given = {.species_a = electrons->group_name[k / 2],
                                           .species_b = electrons->group_name[k > 0],
                                           .size = knots(c, c->spacing)};
        if (needed[k])
            MC_TRY(add_function(c, (mc_backflow_function_spec){MC_BACKFLOW_ETA, given, 0}));
    }
    return MC_OK;
}

static mc_status choose_for_species(const chooser *c, int index)
{
    const mc_system_spec *system = c->request->system;
    const mc_species_spec *ion = &system->ions.species[index];
    const bool bare = c->request->is_bare[index], has_core = bare && ion->charge > 2;
    const mc_correlation_spec mu = {.species_a = ion->name,
                                    .size = knots(c, has_core ? CORE_SPACING : SPACING)};
    MC_TRY(add_function(c, (mc_backflow_function_spec){MC_BACKFLOW_MU, mu, 0}));
    const mc_correlation_spec triples = {.species_a = ion->name,
                                         .ion_power = has_core          ? 4
                                                      : ion->charge < 2 ? 2
                                                                        : 3,
                                         .electron_power = has_core ? 3 : 2};
    const double width = WIDTH * (bare ? fmin(1, WIDTH_CHARGE / ion->charge) : 1);
    if (system->electrons.count[0] + system->electrons.count[1] > 1)
        MC_TRY(add_function(c, (mc_backflow_function_spec){MC_BACKFLOW_TRIPLES, triples, width}));
    if (bare)
        c->spec->dampings[c->spec->damping_count++] =
            (mc_damping_spec){c->spec->origin, ion->name,
                              fmin(c->cutoff, DAMPING * fmin(1, DAMPING_CHARGE / ion->charge))};
    return MC_OK;
}

mc_status mc_backflow_choose(const mc_backflow_request *request, mc_arena *arena,
                             mc_backflow_spec *spec, mc_error *err)
{
    const mc_system_spec *system = request->system;
    chooser c = {request, spec, arena, err, CUTOFF, SPACING};
    mc_cell cell;
    MC_TRY(mc_cell_build(&system->cell, &cell, err));
    if (cell.periodic && system->ions.count == 0) {
        const double electrons = fmax(system->electrons.count[0] + system->electrons.count[1], 1);
        const double rs = cbrt(3 * cell.volume / (4 * MC_PI * electrons));
        c.cutoff = GAS_CUTOFF * rs;
        c.spacing = GAS_SPACING * rs;
    }
    c.cutoff = fmin(mc_value_or(request->cutoff, c.cutoff),
                    cell.periodic ? cell.wigner_seitz_radius : INFINITY);
    spec->automatic = true;
    spec->names[MC_BACKFLOW_ETA] = MC_AUTOMATIC_BACKFLOW_ID "2";
    spec->names[MC_BACKFLOW_MU] = MC_AUTOMATIC_BACKFLOW_ID "1";
    spec->names[MC_BACKFLOW_TRIPLES] = MC_AUTOMATIC_BACKFLOW_ID "3";
    MC_TRY(MC_ALLOCATE(arena, spec->functions, 3 + 2 * system->ions.species_count, err));
    MC_TRY(MC_ALLOCATE(arena, spec->dampings, system->ions.species_count, err));
    MC_TRY(choose_pairs(&c));
    for (int s = 0; s < system->ions.species_count; s++)
        if (system->ions.species[s].charge > 0) MC_TRY(choose_for_species(&c, s));
    return MC_OK;
}
