/* The formulas of backflow/backflow.h, term by term. */
#include "support/reference_coulomb.h"
#include "support/reference_orbitals.h"
#include "support/reference_walker.h"

#include <string.h>

static double spline_at(const mc_backflow *form, const mc_backflow_spline *u, double r)
{
    if (r >= u->cutoff) return 0;
    const double x = r / u->cutoff * u->intervals, t = x - floor(x);
    const double *c = form->numbers + u->first_number + 4 * (size_t)x;
    return c[0] + c[1] * t + c[2] * t * t + c[3] * t * t * t;
}

static void find_basis(const mc_backflow_triples *f, double r, double e[MC_TRIPLE_ION_FUNCTIONS])
{
    const double left = fmax(1 - r * r / (f->cutoff * f->cutoff), 0),
                 narrowings[] = {0, 1, 2.5, 6.25};
    for (int k = 0; k < MC_TRIPLE_ION_FUNCTIONS; k++)
        e[k] = left * left * left / (1 + f->rate * narrowings[k] * narrowings[k] * r * r);
}

static void add_triple(const mc_model *model, int ion, const double own[3], const double other[3],
                       bool unlike, double xi[3])
{
    const mc_system *system = &model->system;
    const mc_backflow *form = &model->wavefunction.backflow->form;
    const mc_backflow_triples *f = &form->species[system->ion_species[ion]].triples;
    double from_ion[3], from_other[3], unused[3], e[3][MC_TRIPLE_ION_FUNCTIONS];
    const double r[3] = {
        reference_distance(&system->cell, own, system->ion_positions[ion], from_ion),
        reference_distance(&system->cell, other, system->ion_positions[ion], unused),
        reference_distance(&system->cell, own, other, from_other)};
    if (fmax(r[0], r[1]) >= f->cutoff) return;
    for (int k = 0; k < 3; k++) find_basis(f, r[k], e[k]);
    const double *gamma = form->numbers + f->first_number + (unlike ? MC_TRIPLE_TABLE : 0);
    for (int k = 0; k < MC_TRIPLE_ION_FUNCTIONS; k++)
        for (int l = 0; l < MC_TRIPLE_ION_FUNCTIONS; l++)
            for (int m = 0; m < MC_TRIPLE_PAIR_FUNCTIONS; m++, gamma += 2)
                for (int a = 0; a < 3; a++)
                    xi[a] += e[0][k] * e[1][l] * e[2][m] *
                             (gamma[0] * from_other[a] + gamma[1] * from_ion[a]);
}

static void find_point(const mc_model *model, double (*positions)[3], int i, double x[3])
{
    const mc_system *system = &model->system;
    const mc_backflow *form = &model->wavefunction.backflow->form;
    double xi[3] = {0}, d[3], damping = 1;
    for (int j = 0; j < system->electron_count; j++) {
        const int own = mc_spin_of(system, i), other = mc_spin_of(system, j);
        const double r = reference_distance(&system->cell, positions[i], positions[j], d);
        if (j == i || r >= form->pair_range) continue;
        for (int a = 0; a < 3; a++) xi[a] += spline_at(form, &form->eta[own][other], r) * d[a];
        for (int ion = 0; ion < system->ion_count; ion++)
            add_triple(model, ion, positions[i], positions[j], own != other, xi);
    }
    for (int ion = 0; ion < system->ion_count; ion++) {
        const mc_backflow_species *species = &form->species[system->ion_species[ion]];
        const double r =
            reference_distance(&system->cell, positions[i], system->ion_positions[ion], d);
        const double u = r < species->damping ? r / species->damping : 1;
        for (int a = 0; a < 3; a++) xi[a] += spline_at(form, &species->mu, r) * d[a];
        damping *= u * u * (6 - 8 * u + 3 * u * u);
    }
    for (int a = 0; a < 3; a++) x[a] = positions[i][a] + damping * xi[a];
}

double _Complex reference_backflow_determinants(const reference_walker *walker, int electron,
                                                const double r[3])
{
    const mc_model *model = walker->model;
    double positions[model->system.electron_count][3], x[3];
    memcpy(positions, walker->positions, sizeof positions);
    memcpy(positions[electron], r, sizeof *positions);
    double _Complex product = 1;
    for (int spin = 0; spin < MC_SPINS; spin++) {
        const int n = model->system.spin_count[spin];
        const mc_orbitals *set = model->wavefunction.orbitals[spin];
        if (n == 0) continue;
        double _Complex matrix[n][n], values[set->count];
        for (int i = 0; i < n; i++) {
            find_point(model, positions, spin * model->system.spin_count[0] + i, x);
            reference_orbitals(set, model->wavefunction.is_complex, x, (double(*)[2])values);
            memcpy(matrix[i], values, sizeof *matrix);
        }
        product *= reference_determinant(n, matrix);
    }
    return product;
}
