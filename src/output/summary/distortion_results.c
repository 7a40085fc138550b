#include "output/summary/distortion_results.h"

#include "base/log.h"
#include "base/path.h"
#include "estimators/distortions.h"
#include "output/summary/estimate_record.h"

#include <string.h>

static const double ELECTRONS_PER_DALTON = 1822.888486209, WAVENUMBERS_PER_HARTREE = 219474.6313632;

static const struct {
    const char *name, *unit, *symbol;
} QUANTITIES[] = {{"Difference", "hartree", "Ha"},
                  {"Force", "hartree/bohr", "Ha/bohr"},
                  {"ForceConstant", "hartree/bohr^2", "Ha/bohr^2"},
                  {"Pressure", "GPa", "GPa"},
                  {"BulkModulus", "GPa", "GPa"},
                  {"Stress", "GPa", "GPa"},
                  {"ElasticModulus", "GPa", "GPa"}};

static void publish(mc_hdf5 *results, const char *name, const mc_estimate *value, const char *unit,
                    const char *symbol)
{
    mc_estimate_store(results, mc_path_of("/distortions/%s", name).text, value, unit);
    mc_estimate_log(name, value,
                    mc_path_of("%s%s", symbol, value->reliable ? "" : "   (not reliable)").text);
}

/* An unstable mode's frequency is given as negative. The square root's error is linear only well
 * away from 0. */
static void add_frequency(mc_hdf5 *results, const char *series, int number, mc_estimate constant)
{
    const mc_path settings = mc_path_of("%s/settings", series);
    const mc_path name = mc_path_of("mode_mass_%d", number);
    if (!mc_hdf5_has_attribute(results, settings.text, name.text)) return;
    const double mass = mc_hdf5_get_real(results, settings.text, name.text);
    const double size =
        WAVENUMBERS_PER_HARTREE * sqrt(fabs(constant.mean) / (mass * ELECTRONS_PER_DALTON));
    const double slope = size / (2 * fabs(constant.mean));
    mc_estimate frequency = constant;
    frequency.mean = copysign(size, constant.mean);
    frequency.error *= slope;
    frequency.error_of_error *= slope;
    frequency.reliable &= 3 * constant.error < fabs(constant.mean);
    publish(results, mc_path_of("Frequency_%d", number).text, &frequency, "1/cm",
            mc_path_of("/cm, for a mass of %.5g Da", mass).text);
}

void mc_distortion_results_conclude(mc_hdf5 *results, const char *series)
{
    if (!mc_hdf5_holds(results, mc_path_of("%s/results/Difference_1", series).text)) return;
    mc_hdf5_remove(results, "/distortions");
    mc_hdf5_make_group(results, "/distortions");
    mc_hdf5_set_text(results, "/distortions", "method", "vmc");
    mc_hdf5_set_text(results, "/distortions", "source", series);
    mc_log("\nFrom the distortions, by VMC in this supercell:");
    for (size_t q = 0; q < sizeof QUANTITIES / sizeof *QUANTITIES; q++)
        for (int number = 1; number <= MC_MAX_DISTORTIONS; number++) {
            const mc_path name = mc_path_of("%s_%d", QUANTITIES[q].name, number);
            const mc_path source = mc_path_of("%s/results/%s", series, name.text);
            if (!mc_hdf5_holds(results, source.text)) continue;
            const mc_estimate value = mc_estimate_load(results, source.text);
            publish(results, name.text, &value, QUANTITIES[q].unit, QUANTITIES[q].symbol);
            if (strcmp(QUANTITIES[q].name, "ForceConstant") == 0)
                add_frequency(results, series, number, value);
        }
}
