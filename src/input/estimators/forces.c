/* <estimator type="forces"/>, and QMCPACK's Force. */
#include "base/log.h"
#include "formats/molecule.h"
#include "input/estimators/types.h"
#include "input/shorthand/donor.h"
#include "wavefunction/parameters.h"

static const double WARP_POWER = 4, HISTORY_TIME = 8 /* 1/hartree */;

static const mc_type node_distance_type = {
    .form = MC_FORM_NUMBER, .most = 1, .expected = "a number from 0 to 1 (bohr)"};
static const mc_type warp_power_type = {
    .form = MC_FORM_NUMBER, .least = 1, .most = 20, .expected = "a number from 1 to 20"};
static const mc_type history_type = {.form = MC_FORM_NUMBER,
                                     .least = 1e-3,
                                     .most = 1e3,
                                     .expected = "a number from 0.001 to 1000 (1/hartree)"};
static const mc_type mode_type = {.form = MC_FORM_WORD, .words = "acforce bare cep"};

/* The first section that measures whole forces, or NULL. */
static mc_section *first_with_forces(const mc_reader *reader)
{
    const mc_job *job = reader->job;
    uint64_t bits = 0;
    for (int k = 0; k < job->estimator_count; k++)
        if (reader->estimators[k]->rule == &mc_forces_estimator.rule) bits |= (uint64_t)1 << k;
    for (mc_section *s = job->sections; s < job->sections + job->section_count; s++)
        if (s->estimators & bits) return s;
    return NULL;
}

void mc_vary_orbitals_for_forces(const mc_reader *reader, const mc_molecule *molecule)
{
    mc_section *const first = reader->job->sections, *measuring = first_with_forces(reader);
    const char *obstacle = molecule ? mc_molecule_bars_mean_field(molecule) : NULL;
    if (!measuring || !obstacle || mc_section_that_varies(reader->job, MC_VARY_ORBITALS)) return;
    unsigned vary = MC_VARY_ORBITALS;
    if (mc_shorthand_has_jastrow(reader->shorthand)) vary |= MC_VARY_JASTROW;
    if (molecule->determinants.count > 1) vary |= MC_VARY_DETERMINANTS;
    bool chosen = false;
    for (mc_section *s = first; s < measuring; s++) {
        if (s->method != MC_METHOD_OPTIMISE || s->optimiser.vary || s->optimiser.subset) continue;
        s->optimiser.vary = vary;
        s->optimiser.subset_origin = s->origin;
        chosen = true;
    }
    if (chosen)
        mc_log("The optimiser also varies the orbitals, as forces need, since %s %s",
               molecule->source, obstacle);
}

/* Finds whether the orbitals are optimised before any forces are measured. */
static void follow_orbitals(const mc_reader *reader, mc_force_spec *forces)
{
    bool marked = false;
    for (int spin = 0; spin < MC_SPINS; spin++) {
        const mc_orbital_spec *set = reader->model->wavefunction.determinants[spin].orbitals;
        if (!set || !set->rotation.marked) continue;
        marked = true;
        forces->came_optimised |= set->rotation.stored || set->rotation.given || reader->shorthand;
    }
    forces->optimised_orbitals = forces->came_optimised;
    for (const mc_section *s = reader->job->sections; s < first_with_forces(reader); s++)
        if (s->method == MC_METHOD_OPTIMISE)
            forces->optimised_orbitals |=
                s->optimiser.vary ? s->optimiser.vary & MC_VARY_ORBITALS : marked;
}

static mc_status read_forces(mc_reader *reader, const mc_element *estimator,
                             const mc_system_spec *system, mc_estimator_spec *spec)
{
    if (system->cell.boundary != MC_OPEN)
        return mc_fail_at(reader->err, spec->origin,
                          "this estimator needs a molecule in an open cell; a <distortion> gives a "
                          "force in a <crystal>");
    spec->forces =
        (mc_force_spec){.of_molecule = reader->shorthand != NULL,
                        .warp_power = WARP_POWER,
                        .node_distance = mc_get_real(estimator, "epsilon", -1),
                        .history_time = mc_get_real(estimator, "history_time", HISTORY_TIME)};
    follow_orbitals(reader, &spec->forces);
    return MC_OK;
}

static mc_status read_columns(mc_reader *reader, const mc_element *estimator,
                              const mc_system_spec *system, mc_estimator_spec *spec)
{
    (void)system;
    if (mc_get_word(estimator, "mode", 1) != 0)
        return mc_fail_at(reader->err, spec->origin,
                          "mcrun does not compute forces by the modes bare and cep, but by acforce "
                          "or <estimator type=\"forces\"/>");
    const bool warps = mc_get_switch(estimator, "spacewarp", false);
    spec->forces =
        (mc_force_spec){.in_columns = true,
                        .warp_power = warps ? mc_get_real(estimator, "swpow", WARP_POWER) : 0,
                        .node_distance = mc_get_real(estimator, "epsilon", 0)};
    return MC_OK;
}

const mc_estimator_type mc_forces_estimator = {
    .rule = {.names = "forces",
             .base = &mc_estimator_rule,
             .attributes = MC_KEYS({.names = "name", .type = &mc_text_type},
                                   {.names = "epsilon", .type = &node_distance_type},
                                   {.names = "history_time", .type = &history_type})},
    .kind = MC_FORCES,
    .read = read_forces,
};

const mc_estimator_type mc_force_columns_estimator = {
    .rule = {.names = "Force",
             .base = &mc_estimator_rule,
             .attributes = MC_KEYS({.names = "name", .type = &mc_text_type},
                                   {.names = "mode", .type = &mode_type},
                                   {.names = "spacewarp", .type = &mc_switch_type},
                                   {.names = "swpow", .type = &warp_power_type},
                                   {.names = "epsilon", .type = &node_distance_type}),
             .inert_attributes = "source target psi delta fast_derivatives",
             .dispensable = true},
    .kind = MC_FORCES,
    .gives_columns = true,
    .read = read_columns,
};
