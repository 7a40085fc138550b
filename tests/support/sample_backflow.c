#include "support/sample.h"

static const mc_origin origin = {"sample.xml", 1};

static void add_function(sample *s, mc_backflow_spec *spec, mc_backflow_function_spec f,
                         double size)
{
    f.given.origin = origin;
    f.given.label = (mc_jastrow_label){"bf", true};
    f.given.coefficient_count = mc_backflow_function_size(&f);
    f.given.coefficients = sample_allocate(s, f.given.coefficient_count, sizeof(double));
    for (int k = 0; k < f.given.coefficient_count; k++)
        f.given.coefficients[k] = size * sample_noise(700 + spec->function_count, k);
    spec->functions[spec->function_count++] = f;
}

/* Species A has every function and a damping, B small triples, and C none. */
void sample_describe_backflow(sample *s)
{
    mc_cell cell;
    mc_cell_build(&s->spec.system.cell, &cell, &(mc_error){0});
    const double range =
        fmin(s->recipe.backflow, cell.periodic ? cell.wigner_seitz_radius : INFINITY);
    mc_backflow_spec *spec = sample_allocate(s, 1, sizeof *spec);
    *spec = (mc_backflow_spec){.origin = origin,
                               .functions = sample_allocate(s, 6, sizeof *spec->functions),
                               .dampings = sample_allocate(s, 2, sizeof *spec->dampings)};
    s->spec.wavefunction.backflow = spec;
    const mc_optional all = {true, range}, less = {true, 0.85 * range};
    const mc_backflow_function_spec functions[] = {
        {MC_BACKFLOW_ETA, {.species_a = "u", .species_b = "u", .size = 4, .cutoff = less}, 0},
        {MC_BACKFLOW_ETA, {.species_a = "d", .species_b = "u", .size = 5, .cutoff = all}, 0},
        {MC_BACKFLOW_MU, {.species_a = "A", .size = 3, .cutoff = all}, 0},
        {MC_BACKFLOW_TRIPLES,
         {.species_a = "A",
          .ion_power = s->recipe.cusps ? 4 : 2,
          .electron_power = s->recipe.cusps ? 3 : 1,
          .cutoff = all},
         1.3},
        {MC_BACKFLOW_TRIPLES,
         {.species_a = "B", .ion_power = 1, .electron_power = 2, .cutoff = less},
         0.9}};
    const int count = s->recipe.ions > 1 ? 5 : s->recipe.ions > 0 ? 4 : 2;
    for (int k = 0; k < count; k++) add_function(s, spec, functions[k], k < 3 ? 0.15 : 0.3);
    if (s->recipe.ions > 0)
        spec->dampings[spec->damping_count++] = (mc_damping_spec){origin, "A", 0.9 * range};
}
