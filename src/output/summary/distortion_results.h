/* /distortions in the results file: the energy differences of correlated sampling, and the forces,
 * frequencies, pressures and moduli that they give. */
#pragma once
#include "base/hdf5_file.h"

/* Takes them from a series' group, or does nothing if that has none. */
void mc_distortion_results_conclude(mc_hdf5 *results, const char *series);
