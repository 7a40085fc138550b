/* Mathematical constants and unit conversions (CODATA 2018). */
#pragma once

#define MC_PI 3.14159265358979323846
#define MC_ANGSTROM_PER_BOHR 0.529177210903
#define MC_DEBYE_PER_ATOMIC_UNIT 2.541746473
