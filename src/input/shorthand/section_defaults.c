/* The settings of a section that follows a shorthand element. QMCPACK's defaults, which other
 * inputs must keep, are one step of one walker at a time step of 0.1. */
#include "formats/names.h"
#include "input/shorthand/shorthand.h"

#include <math.h>

/* In 1/hartree. Valence electrons forget their past within a few of these. */
static const double VMC_WARMUP_TIME = 30, DMC_WARMUP_TIME = 10, DMC_BLOCK_TIME = 0.5;
enum { VMC_BLOCKS = 64, VMC_STEPS = 16, VMC_SUBSTEPS = 2, DMC_BLOCKS = 128, MOST_STEPS = 100000 };

/* The largest of 1, 2 and 5 times a power of ten that is not above x. */
static double round_down(double x)
{
    const double power = pow(10, floor(log10(x * (1 + 1e-9)))), leading = x * (1 + 1e-9) / power;
    return power * (leading >= 5 ? 5 : leading >= 2 ? 2 : 1);
}

static double usual_vmc_timestep(mc_system_traits traits)
{
    return traits.bare_charge > 2 ? round_down(0.8 / traits.bare_charge) : 0.3;
}

/* For one series with QMCPACK's propagator. A step must be short beside the radius 1 / Z of the
 * innermost shell. */
static double short_timestep(mc_system_traits traits)
{
    return round_down(fmin(0.01, 0.16 / fmax(traits.bare_charge * traits.bare_charge, 1)));
}

/* Up to here the damped propagator's error is nearly linear. It shrinks with the hardest atom's
 * time scale, and so that one step changes a large system's weights by no more than e or so. */
static double long_timestep(mc_system_traits traits)
{
    const double for_nuclei = 1 / fmax(pow(traits.bare_charge, 2), 1);
    const double for_valence = 0.5 / fmax(traits.valence, 1);
    const double for_size = 2.4 / sqrt(fmax(traits.electrons, 1));
    const double longest = fmin(fmin(for_nuclei, for_valence), fmin(for_size, 0.1));
    const double unit = pow(10, floor(log10(longest)) - 1);
    return unit * round(longest / unit);
}

/* About 0.25 mHa times the root of the electrons, so that the steps do not grow with the size. */
static double usual_target(mc_system_traits traits)
{
    return 1e-3 * fmax(round(0.25 * sqrt(traits.electrons)), 1);
}

/* Prints the first of `names`, unless the section has any of them. */
static void offer(FILE *xml, const mc_element *qmc, const char *names, const char *value)
{
    char name[MC_NAME_SIZE];
    if (mc_get_any(qmc, names) || !mc_names_next(&names, name)) return;
    fprintf(xml, "<parameter name=\"%s\">%s</parameter>", name, value);
}

static void offer_number(FILE *xml, const mc_element *qmc, const char *names, double value)
{
    char text[32];
    snprintf(text, sizeof text, "%g", value);
    offer(xml, qmc, names, text);
}

static double steps_in(double time, double timestep)
{
    return timestep > 0 ? fmin(fmax(round(time / timestep), 1), MOST_STEPS) : 1;
}

/* For a series whose length is fixed. */
static void offer_lengths(FILE *xml, const mc_element *qmc, double steps, double warmup_steps)
{
    offer_number(xml, qmc, "steps samples samplesperthread", steps);
    offer_number(xml, qmc, "warmupsteps", warmup_steps);
}

static double offer_timestep(FILE *xml, const mc_element *qmc, double usual)
{
    offer_number(xml, qmc, "timestep", usual);
    return mc_get_real(qmc, "timestep", usual);
}

static void complete_vmc(FILE *xml, const mc_element *qmc, mc_system_traits traits)
{
    const double timestep = offer_timestep(xml, qmc, usual_vmc_timestep(traits));
    offer_number(xml, qmc, "blocks target_error target_force_error", VMC_BLOCKS);
    offer_lengths(xml, qmc, VMC_STEPS, steps_in(VMC_WARMUP_TIME, timestep));
    offer_number(xml, qmc, "substeps", VMC_SUBSTEPS);
}

/* A list cannot append, and sets its own number of steps. */
static bool takes_limit(const mc_element *qmc)
{
    return !mc_get(qmc, "timestep") && !mc_get_switch(qmc, "append", false) &&
           mc_get_real(qmc, "samples", 0) == 0 && mc_get_real(qmc, "samplesperthread", 0) == 0;
}

/* The check needs a target, and the energies of the whole run: those of one twist are too rough.
 * Otherwise a parabola goes through the first three time steps. */
static void offer_limit(FILE *xml, const mc_element *qmc, mc_system_traits traits, double timestep)
{
    const bool has_length =
        mc_get(qmc, "blocks") && !mc_get_any(qmc, "target_error target_force_error");
    const bool checked =
        !has_length && !traits.averages_twists && mc_get_word(qmc, "timestep_fit", 0) == 0;
    fprintf(xml, "<parameter name=\"timestep\">%g %g %g", 2 * timestep, timestep, timestep / 4);
    if (checked) fprintf(xml, " %g %g", timestep / 16, timestep / 64);
    fputs("</parameter>", xml);
    if (checked) offer(xml, qmc, "timestep_fit", "auto");
    offer_number(xml, qmc, "target_error target_force_error blocks", usual_target(traits));
}

static void complete_dmc(FILE *xml, const mc_element *qmc, mc_system_traits traits, int edition)
{
    const bool is_first = edition == MC_FIRST_EDITION;
    const mc_propagator usual = is_first || mc_qmcpack_propagator_setting(qmc)
                                    ? MC_PROPAGATOR_QMCPACK
                                    : MC_PROPAGATOR_DAMPED;
    const bool damped = mc_get_word(qmc, "propagator", (int)usual) == MC_PROPAGATOR_DAMPED;
    if (damped)
        offer(xml, qmc, "propagator", "damped");
    else
        offer(xml, qmc, "branching_cutoff_scheme", "ZSGMA");
    if (traits.has_pseudopotential) offer(xml, qmc, "nonlocalmoves", "v1");
    if (!is_first) offer(xml, qmc, "forward_walking projection_time", "auto");
    if (traits.relaxes && !mc_get(qmc, "timestep_fit")) { /* a shape hardly feels the time step */
        offer_timestep(xml, qmc, long_timestep(traits));
        return;
    }
    if (!is_first && takes_limit(qmc)) {
        offer_limit(xml, qmc, traits, damped ? long_timestep(traits) : 2 * short_timestep(traits));
        return;
    }
    const double timestep = offer_timestep(xml, qmc, short_timestep(traits));
    offer_number(xml, qmc, "blocks target_error target_force_error", DMC_BLOCKS);
    if (!mc_section_is_automatic(qmc))
        offer_lengths(xml, qmc, steps_in(DMC_BLOCK_TIME, timestep),
                      steps_in(DMC_WARMUP_TIME, timestep));
}

/* The optimiser chooses for itself. */
void mc_print_section_defaults(FILE *xml, const mc_element *qmc, mc_system_traits traits,
                               int edition)
{
    if (mc_element_is(qmc, &mc_optimiser_rule)) return;
    offer(xml, qmc, "total_walkers walkers_per_rank targetwalkers walkers", "auto");
    if (mc_names_have(qmc->rule->names, "dmc"))
        complete_dmc(xml, qmc, traits, edition);
    else
        complete_vmc(xml, qmc, traits);
}
