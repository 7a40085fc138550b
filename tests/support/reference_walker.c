#include "support/reference_walker.h"
#include "jastrow/k_space.h"
#include "support/reference_coulomb.h"
#include "support/reference_orbitals.h"
#include "support/testing.h"

typedef double _Complex number;

number reference_determinant(int n, number a[n][n])
{
    number determinant = 1;
    for (int c = 0; c < n; c++) {
        int pivot = c;
        for (int i = c; i < n; i++)
            if (cabs(a[i][c]) > cabs(a[pivot][c])) pivot = i;
        for (int j = c; j < n && pivot != c; j++) {
            const number held = a[c][j];
            a[c][j] = a[pivot][j];
            a[pivot][j] = -held;
        }
        if (a[c][c] == 0) return 0;
        determinant *= a[c][c];
        for (int i = c + 1; i < n; i++) {
            const number factor = a[i][c] / a[c][c];
            for (int j = c; j < n; j++) a[i][j] -= factor * a[c][j];
        }
    }
    return determinant;
}

static int string_count(const mc_model *model, int spin)
{
    const mc_multideterminant *expansion = model->wavefunction.expansion;
    return expansion ? expansion->spins[spin].count : 1;
}

/* The orbitals of a string, column by column. */
static void list_columns(const mc_model *model, int spin, int string, int *columns)
{
    const mc_multideterminant *expansion = model->wavefunction.expansion;
    const mc_strings *strings = expansion ? &expansion->spins[spin] : NULL;
    for (int j = 0; j < model->system.spin_count[spin]; j++)
        columns[j] = strings ? strings->reference[j] : j;
    if (!strings) return;
    for (int e = strings->first[string]; e < strings->first[string + 1]; e++)
        columns[strings->holes[e]] = strings->particles[e];
}

static void evaluate_row(const reference_walker *walker, const mc_orbitals *set, int electron,
                         const double r[3], number *row)
{
    if (walker->spins)
        reference_spinors(set, r, walker->spins[electron], row);
    else
        reference_orbitals(set, walker->model->wavefunction.is_complex, r, (double(*)[2])row);
}

/* Gives the determinant of each string of the electron's spin, were the electron at r. */
static void determinants_with(const reference_walker *walker, int electron, const double r[3],
                              number *determinants)
{
    const mc_model *model = walker->model;
    const int spin = mc_spin_of(&model->system, electron), n = model->system.spin_count[spin];
    const int moved = electron - spin * model->system.spin_count[0];
    const mc_orbitals *set = model->wavefunction.orbitals[spin];
    determinants[0] = 1;
    if (!set) return;
    number values[set->count], matrix[n][n];
    int columns[n];
    evaluate_row(walker, set, electron, r, values);
    for (int u = 0; u < string_count(model, spin); u++) {
        list_columns(model, spin, u, columns);
        for (int i = 0; i < n; i++) {
            const number *row = i == moved ? values : walker->matrix[spin] + (size_t)i * set->count;
            for (int j = 0; j < n; j++) matrix[i][j] = row[columns[j]];
        }
        determinants[u] = reference_determinant(n, matrix);
    }
}

static number fermion_with(const reference_walker *walker, int electron, const double r[3])
{
    if (walker->model->wavefunction.backflow)
        return reference_backflow_determinants(walker, electron, r);
    const mc_multideterminant *expansion = walker->model->wavefunction.expansion;
    const int spin = mc_spin_of(&walker->model->system, electron);
    const number *others = walker->determinants[1 - spin];
    number own[string_count(walker->model, spin)], sum = 0;
    determinants_with(walker, electron, r, own);
    if (!expansion) return own[0] * others[0];
    for (int k = 0; k < expansion->count; k++)
        sum += (k < expansion->count - expansion->imaginary_count ? 1 : I) *
               expansion->coefficients[k] * own[expansion->strings[k][spin]] *
               others[expansion->strings[k][1 - spin]];
    return sum;
}

static double pair_function(const mc_functor *u, double r)
{
    if (u->form == MC_FUNCTOR_PADE) return (u->a * r + u->c * r * r) / (1 + u->b * r);
    if (u->form == MC_FUNCTOR_NONE || r >= u->spline.cutoff) return 0;
    const double x = r / u->spline.cutoff * u->spline.intervals, t = x - floor(x);
    const double *c = u->spline.coefficients + 4 * (size_t)x;
    return c[0] + c[1] * t + c[2] * t * t + c[3] * t * t * t;
}

static double triplets_with(const reference_walker *walker, const mc_jastrow_term *term,
                            int electron, const double r[3], int partner)
{
    const mc_system *system = &walker->model->system;
    const double *other = walker->positions[partner];
    double sum = 0, d[3];
    const double apart = reference_distance(&system->cell, r, other, d);
    for (int ion = 0; ion < system->ion_count; ion++) {
        const double *centre = system->ion_positions[ion];
        sum += sample_triplet(&mc_three_body_functions(term)[system->ion_species[ion]][mc_spin_of(
                                  system, electron)][mc_spin_of(system, partner)],
                              reference_distance(&system->cell, r, centre, d),
                              reference_distance(&system->cell, other, centre, d), apart);
    }
    return sum;
}

static double separable_with(const reference_walker *walker, const mc_jastrow_term *term,
                             int electron, const double r[3], int partner)
{
    const mc_system *system = &walker->model->system;
    const mc_separable_function *f = term->own;
    const bool unlike = mc_spin_of(system, electron) != mc_spin_of(system, partner);
    double sum = 0, d_a[3], d_b[3];
    for (int k = 0; k < mc_separable_function_count(term); k++)
        for (int ion = 0; ion < system->ion_count; ion++) {
            if (system->ion_species[ion] != f[k].species) continue;
            const double *centre = system->ion_positions[ion];
            const double a = reference_distance(&system->cell, r, centre, d_a),
                         b = reference_distance(&system->cell, walker->positions[partner], centre,
                                                d_b);
            sum += sample_separable(&f[k], unlike, a, b, mc_dot(d_a, d_b) / (a * b));
        }
    return sum;
}

/* |rho|^2 - N is a sum over pairs. */
static double waves_among(const reference_walker *walker, const mc_k_space *waves, int electron,
                          const double r[3], int partners)
{
    double sum = 0;
    for (const mc_wave *wave = waves->list; wave < waves->list + waves->count; wave++) {
        const double phase = mc_dot(wave->g, r);
        sum += wave->a[0] * cos(phase) + wave->a[1] * sin(phase);
        for (int j = 0; j < partners; j++)
            if (j != electron)
                sum += 2 * wave->b * cos(phase - mc_dot(wave->g, walker->positions[j]));
    }
    return sum;
}

/* The part of ln Psi's Jastrow sum that involves one electron, with partners below `partners`. */
static double jastrow_among(const reference_walker *walker, int electron, const double r[3],
                            int partners)
{
    const mc_system *system = &walker->model->system;
    const mc_wavefunction *psi = &walker->model->wavefunction;
    const int spin = mc_spin_of(system, electron);
    double sum = 0, d[3];
    if (psi->sites)
        sum -= psi->sites[electron].exponent *
               pow(reference_distance(&system->cell, r, psi->sites[electron].centre, d), 2);
    for (int k = 0; k < psi->jastrow_count; k++) {
        const mc_jastrow_term *term = &psi->jastrows[k];
        if (term->kind == MC_K_SPACE) {
            sum += waves_among(walker, term->own, electron, r, partners);
            continue;
        }
        for (int ion = 0; term->kind == MC_ONE_BODY && ion < system->ion_count; ion++)
            sum -=
                pair_function(&term->functors[system->ion_species[ion]][spin],
                              reference_distance(&system->cell, r, system->ion_positions[ion], d));
        for (int j = 0; term->kind != MC_ONE_BODY && j < partners; j++) {
            if (j == electron) continue;
            sum -=
                term->kind == MC_THREE_BODY ? triplets_with(walker, term, electron, r, j)
                : term->kind == MC_SEPARABLE
                    ? separable_with(walker, term, electron, r, j)
                    : pair_function(&term->functors[mc_spin_of(system, j)][spin],
                                    reference_distance(&system->cell, r, walker->positions[j], d));
        }
    }
    return sum;
}

static double jastrow_with(const reference_walker *walker, int electron, const double r[3])
{
    return jastrow_among(walker, electron, r, walker->model->system.electron_count);
}

static void place(reference_walker *walker, int electron, const double at[3])
{
    const mc_model *model = walker->model;
    const int spin = mc_spin_of(&model->system, electron),
              row = electron - spin * model->system.spin_count[0];
    const mc_orbitals *set = model->wavefunction.orbitals[spin];
    if (set)
        evaluate_row(walker, set, electron, at, walker->matrix[spin] + (size_t)row * set->count);
    memcpy(walker->positions[electron], at, sizeof *walker->positions);
}

/* Brings the determinants of the electron's spin up to date. */
static void refresh(reference_walker *walker, int electron)
{
    const double *at = walker->positions[electron];
    determinants_with(walker, electron, at,
                      walker->determinants[mc_spin_of(&walker->model->system, electron)]);
    walker->fermion = fermion_with(walker, electron, at);
}

void reference_move(reference_walker *walker, int electron, const double to[3])
{
    place(walker, electron, to);
    refresh(walker, electron);
}

void reference_walker_create(const sample *s, const double *positions, reference_walker *walker)
{
    mc_error err;
    const mc_model *model = &s->setup.model;
    const mc_system *system = &model->system;
    *walker = (reference_walker){.sample = s, .model = model};
    assert_ok(MC_ALLOCATE(&walker->arena, walker->positions, 2 * system->electron_count, &err));
    memcpy(walker->positions, positions, mc_system_coordinates(system) * sizeof *positions);
    if (system->spinors) walker->spins = (double *)(walker->positions + system->electron_count);
    for (int spin = 0; spin < MC_SPINS; spin++) {
        const mc_orbitals *set = model->wavefunction.orbitals[spin];
        assert_ok(MC_ALLOCATE(&walker->arena, walker->matrix[spin],
                              set ? system->spin_count[spin] * set->count : 0, &err));
        assert_ok(MC_ALLOCATE(&walker->arena, walker->determinants[spin], string_count(model, spin),
                              &err));
        walker->determinants[spin][0] = 1;
    }
    for (int i = 0; i < system->electron_count; i++) place(walker, i, positions + 3 * (size_t)i);
    refresh(walker, 0);
    refresh(walker, system->electron_count - 1);
}

void reference_walker_release(reference_walker *walker)
{
    mc_arena_release(&walker->arena);
}

reference_ratio reference_ratio_at(const reference_walker *walker, int electron, const double to[3])
{
    return (reference_ratio){fermion_with(walker, electron, to) / walker->fermion,
                             exp(jastrow_with(walker, electron, to) -
                                 jastrow_with(walker, electron, walker->positions[electron]))};
}

/* Psi at `at` moved by h along an axis, up to a factor that depends on neither. */
static number psi_beside(const reference_walker *walker, int electron, const double at[3], int axis,
                         double h)
{
    double r[3] = {at[0], at[1], at[2]};
    r[axis] += h;
    return fermion_with(walker, electron, r) * exp(jastrow_with(walker, electron, r));
}

/* The steps below balance truncation, h^2, against rounding, 1e-15 / h or 1e-15 / h^2. */
void reference_velocity(const reference_walker *walker, int electron, const double at[3],
                        double v[3])
{
    const double h = 1e-5;
    const number centre = psi_beside(walker, electron, at, 0, 0);
    for (int k = 0; k < 3; k++)
        v[k] = creal(
            (psi_beside(walker, electron, at, k, h) - psi_beside(walker, electron, at, k, -h)) /
            (2 * h * centre));
}

static void add_kinetic(const reference_walker *walker, int electron, reference_energy *energy)
{
    /* Astride a knot of a spline the error goes as h, not h^2; rounding goes as 1 / h^2. With
     * backflow every row of the matrix changes, so less of the rounding cancels. */
    const double h = walker->sample->recipe.backflow > 0 ? 1e-4 : 5e-5,
                 *at = walker->positions[electron];
    const number centre = psi_beside(walker, electron, at, 0, 0);
    for (int k = 0; k < 3; k++) {
        const number up = psi_beside(walker, electron, at, k, h) / centre;
        const number down = psi_beside(walker, electron, at, k, -h) / centre;
        const double part = -creal(up + down - 2) / (2 * h * h);
        energy->value[MC_KINETIC] += part / reference_mass(walker, electron);
        energy->size[MC_KINETIC] += fabs(part) + pow(cabs(up - down) / (2 * h), 2) / 2;
        if (!walker->model->hamiltonian.flux) continue;
        const number slope = (up - down) / (2 * h);
        energy->value[MC_FLUX] += -2 * part - creal(slope * slope) + 2 * pow(creal(slope), 2);
        energy->size[MC_FLUX] = 2 * energy->size[MC_KINETIC];
    }
}

double reference_kinetic(const reference_walker *walker, int electron)
{
    reference_energy energy = {0};
    add_kinetic(walker, electron, &energy);
    return energy.value[MC_KINETIC];
}

static double channel_sum(const mc_species *species, double r, double cosine)
{
    return sample_channel(species, 0, r) + 3 * sample_channel(species, 1, r) * cosine +
           5 * sample_channel(species, 2, r) * (1.5 * cosine * cosine - 0.5);
}

int reference_nonlocal_terms(const reference_walker *walker, int electron, mc_stream stream,
                             bool t_moves, reference_term *terms)
{
    const mc_system *system = &walker->model->system;
    const mc_nonlocal *nonlocal = &walker->model->hamiltonian.nonlocal;
    const double *from = walker->positions[electron];
    int count = 0;
    for (int ion = 0; nonlocal->present && ion < system->ion_count; ion++) {
        const int species = system->ion_species[ion];
        const mc_projector *projector = &nonlocal->projectors[species];
        double d[3], rotation[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
        const double r = reference_distance(&system->cell, from, system->ion_positions[ion], d);
        if (!walker->sample->recipe.fixed_grid) mc_draw_rotation(stream, species, rotation);
        for (int q = 0; r < projector->range && q < projector->point_count; q++) {
            reference_term *term = &terms[count++];
            double n[3];
            for (int k = 0; k < 3; k++) n[k] = mc_dot(rotation[k], projector->directions[q]);
            const int beyond = q - projector->rule_points;
            if (beyond >= 0) mc_l2_direction(beyond, d, r, n);
            for (int k = 0; k < 3; k++) term->position[k] = from[k] - d[k] + r * n[k];
            const reference_ratio ratio = reference_ratio_at(walker, electron, term->position);
            term->electron = electron;
            term->value = projector->weights[q] * creal(ratio.determinant) *
                          channel_sum(&system->species[species], r, mc_dot(n, d) / r);
            if (!walker->sample->recipe.dla || (t_moves && term->value < 0))
                term->value *= ratio.jastrow;
            term->l2 = beyond < 0 ? 0
                                  : sample_l2(&system->species[species], r) * mc_l2_weight(beyond) *
                                        creal(ratio.determinant) * ratio.jastrow;
            term->spin_orbit = !walker->spins ? 0
                                              : projector->weights[q] *
                                                    reference_spin_orbit(walker, electron,
                                                                         &system->species[species],
                                                                         d, n, term->position);
        }
    }
    return count;
}

static double local_correction(const reference_walker *walker, int electron)
{
    const mc_system *system = &walker->model->system;
    const bool cut = system->cell.periodic && !walker->sample->recipe.minimum_image;
    double sum = 0, d[3];
    for (int ion = 0; ion < system->ion_count; ion++) {
        const double r = reference_distance(&system->cell, walker->positions[electron],
                                            system->ion_positions[ion], d);
        if (!cut || r < system->cell.wigner_seitz_radius)
            sum += sample_local_correction(&system->species[system->ion_species[ion]], r);
    }
    return sum;
}

static double model_coulomb(const reference_walker *walker)
{
    const mc_system *system = &walker->model->system;
    const mc_mpc *mpc = &walker->model->hamiltonian.mpc;
    const mc_orbitals potential = {.family = MC_SPLINE, .count = 1, .spline = mpc->potential};
    double sum =
        mpc->constant + reference_coulomb_energy(system, walker->positions, true).electron_electron;
    for (int i = 0; i < system->electron_count; i++) {
        double value[1][2];
        reference_orbitals(&potential, false, walker->positions[i], value);
        sum += value[0][0];
    }
    return sum;
}

static double log_amplitude(const reference_walker *walker)
{
    const number left_out = walker->model->wavefunction.backflow
                                ? 1
                                : walker->determinants[0][0] * walker->determinants[1][0];
    double sum = log(cabs(walker->fermion / left_out));
    for (int i = 0; i < walker->model->system.electron_count; i++)
        sum += jastrow_among(walker, i, walker->positions[i], i);
    return sum;
}

reference_energy reference_measure(const reference_walker *walker, mc_stream stream, bool t_moves)
{
    const mc_system *system = &walker->model->system;
    const sample_recipe *recipe = &walker->sample->recipe;
    const reference_coulomb coulomb =
        reference_coulomb_energy(system, walker->positions, recipe->minimum_image);
    const mc_term attraction = recipe->quadrature_rule ? MC_LOCAL_ECP : MC_ELECTRON_ION;
    reference_energy energy = {.log_amplitude = log_amplitude(walker)};
    if (recipe->mpc) energy.value[MC_MPC] = model_coulomb(walker);
    energy.size[MC_MPC] = fabs(energy.value[MC_MPC]);
    energy.value[MC_ELECTRON_ELECTRON] = coulomb.electron_electron;
    energy.value[attraction] = coulomb.electron_ion;
    energy.size[MC_ELECTRON_ELECTRON] = fabs(coulomb.electron_electron);
    energy.size[attraction] = fabs(coulomb.electron_ion);

    const mc_harmonic_trap *trap = &walker->sample->spec.hamiltonian.trap;
    reference_term terms[system->ion_count * MC_MAX_QUADRATURE_POINTS + 1];
    for (int i = 0; i < system->electron_count; i++) {
        add_kinetic(walker, i, &energy);
        for (int k = 0; k < 3; k++)
            energy.value[MC_TRAP] +=
                trap->stiffness / 2 * pow(walker->positions[i][k] - trap->centre[k], 2);
        energy.size[MC_TRAP] = energy.value[MC_TRAP];
        if (recipe->quadrature_rule) energy.value[MC_LOCAL_ECP] += local_correction(walker, i);
        const int count = reference_nonlocal_terms(walker, i, stream, t_moves, terms);
        for (int q = 0; q < count; q++) {
            energy.value[MC_NONLOCAL_ECP] += terms[q].value;
            energy.size[MC_NONLOCAL_ECP] += fabs(terms[q].value);
            energy.value[MC_SPIN_ORBIT] += terms[q].spin_orbit;
            energy.size[MC_SPIN_ORBIT] += fabs(terms[q].spin_orbit);
            energy.value[MC_L2] += terms[q].l2;
            energy.size[MC_L2] += fabs(terms[q].l2) * MC_L2_STEP * MC_L2_STEP; /* as for a ratio */
        }
    }
    return energy;
}
