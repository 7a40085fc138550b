/* At the shortest reciprocal vector, the transform u_k of the mean pair function is matched to the
 * form 4 pi A [1 / k^2 - 1 / (k^2 + 1 / A)]. The correction is then pi A N / volume. The iteration
 * is QMCPACK's, so that the two programs agree. */
#include "hamiltonian/chiesa.h"

#include "base/constants.h"
#include "hamiltonian/reciprocal.h"
#include "jastrow/family.h"

enum { ITERATIONS = 20 };

const char MC_CHIESA_COLUMN[] = "KEcorr";

static double shortest_wave_vector(const mc_cell *cell)
{
    double least = INFINITY;
    for (int image = 0; image < 62; image++) /* half of the indices from -2 to 2 */
        least = fmin(least,
                     mc_k_squared(cell, (int[]){image % 5 - 2, image / 5 % 5 - 2, image / 25 - 2}));
    return sqrt(least);
}

static double correction_for(double u_k, double k, const mc_system *system)
{
    double amplitude = 1;
    for (int pass = 0; pass < ITERATIONS; pass++)
        amplitude = u_k * k * k * (1 + amplitude * k * k) / (4 * MC_PI);
    return MC_PI * amplitude * system->electron_count / system->cell.volume;
}

/* QMCPACK fits each two-body term by itself, and knows no other. Where another kind of term takes
 * part, there is nothing to agree with, and the whole pair function is fitted at once. */
static double correction_of(const mc_wavefunction *wavefunction, const mc_system *system)
{
    const double k = shortest_wave_vector(&system->cell);
    double whole_u_k = 0, term_by_term = 0;
    bool other_kind = false;
    for (int j = 0; j < wavefunction->jastrow_count; j++) {
        const mc_jastrow_term *term = &wavefunction->jastrows[j];
        const double u_k = mc_jastrow_pair_transform(term, system, k);
        whole_u_k += u_k;
        term_by_term += correction_for(u_k, k, system);
        other_kind |= term->kind != MC_TWO_BODY && u_k != 0;
    }
    return other_kind ? correction_for(whole_u_k, k, system) : term_by_term;
}

void mc_chiesa_update(const mc_system *system, const mc_wavefunction *wavefunction,
                      const mc_hamiltonian *hamiltonian)
{
    for (int index = 0; index < hamiltonian->column_count; index++) {
        mc_column *column = &hamiltonian->columns[index];
        /* By address, for the user's terms may have any name. */
        if (column->name == MC_CHIESA_COLUMN)
            column->constant = correction_of(wavefunction, system);
    }
}
