#include "support/sample.h"
#include "orbitals/spinor.h"
#include "support/testing.h"

static const mc_origin origin = {"sample.xml", 1};

/* A has s and d projectors around a local p channel, B an s projector, and C none. */
static const struct element {
    const char *name;
    double charge, range;
    int channels, local;
    double strength[3];
    int spin_orbit_count;
    double l2_strength, l2_range;
} elements[] = {{"A", 3, 1.9, 3, 1, {5, 0, -2}, 3, 1.5, 2.2},
                {"B", 2, 1.4, 2, 1, {-6, 0}, 0, 0, 0},
                {"C", 1, 1, 1, 0, {0}, 1, -0.8, 1.7}};

double sample_noise(int series, size_t index)
{
    const mc_stream stream = {2024, (uint64_t)series, index};
    return 2 * mc_uniform(mc_draw(stream, MC_DRAW_START, 0)) - 1;
}

void *sample_allocate(sample *s, size_t count, size_t size)
{
    mc_error err;
    void *memory = NULL;
    assert_ok(mc_arena_allocate(&s->arena, &memory, count, size, &err));
    return memory;
}

static double r_times_correction(double charge, double r)
{
    return charge * exp(-2.6 * r * r) - 1.5 * r * exp(-3.1 * r * r);
}

double sample_local_correction(const mc_species *species, double r)
{
    return r_times_correction(species->charge, r) / r;
}

double sample_channel(const mc_species *species, int l, double r)
{
    const struct element *element = &elements[species->name[0] - 'A'];
    if (l >= element->channels || r >= element->range) return 0;
    return element->strength[l] * pow(1 - pow(r / element->range, 2), 4);
}

double sample_spin_orbit(const mc_species *species, int l, double r)
{
    const struct element *element = &elements[species->name[0] - 'A'];
    if (l > element->spin_orbit_count || r >= element->range) return 0;
    return (l % 2 ? 4.0 : -3.0) / l * pow(1 - pow(r / element->range, 2), 4);
}

double sample_l2(const mc_species *species, double r)
{
    const struct element *element = &elements[species->name[0] - 'A'];
    if (r >= element->l2_range) return 0;
    return element->l2_strength * pow(1 - pow(r / element->l2_range, 2), 4);
}

static void describe_cell(const sample_recipe *recipe, mc_cell_spec *cell)
{
    static const double lattices[][3][3] = {
        [OPEN_CELL] = {{4, 0, 0}, {0, 4, 0}, {0, 0, 4}}, /* holds the ions only */
        [WALLED_CELL] = {{4.5, 0.2, 0}, {0.6, 4, 0.1}, {0, -0.4, 4.2}},
        [BOX_CELL] = {{5.6, 0, 0}, {0, 6.1, 0}, {0, 0, 7.3}},
        [FCC_CELL] = {{3.1, 3.1, 0}, {0, 3.1, 3.1}, {3.1, 0, 3.1}},
        [SHEARED_CELL] = {{5.5, 0.3, -0.2}, {13.2, 5.8, 0.4}, {-3.9, 7.1, 6.2}},
        [SLAB_CELL] = {{5.5, 0.3, -0.9}, {8.2, 5.8, 0.4}, {1.9, 1.1, -4.2}}};
    cell->origin = origin;
    cell->boundary = recipe->cell == OPEN_CELL     ? MC_OPEN
                     : recipe->cell == WALLED_CELL ? MC_WALLS
                     : recipe->cell == SLAB_CELL   ? MC_SLAB
                                                   : MC_PERIODIC;
    if (recipe->cell == SLAB_CELL) cell->lower_wall = -0.05;
    for (int a = 0; a < 3; a++)
        for (int k = 0; k < 3; k++)
            cell->lattice[a][k] =
                lattices[recipe->cell][a][k] * (recipe->stretch ? recipe->stretch : 1);
}

/* A low-discrepancy sequence keeps the ions apart while their spheres still overlap. */
static void describe_ions(sample *s, mc_ions_spec *ions)
{
    static const int turn[4] = {0, 1, 0, 2};
    static const double stride[3] = {0.8191725, 0.6710436, 0.5497005};
    const int count = s->recipe.ions, species = count > 3 ? 3 : count > 1 ? 2 : count;
    *ions = (mc_ions_spec){.origin = origin, .species_count = species, .count = count};
    ions->species = sample_allocate(s, species, sizeof *ions->species);
    ions->positions = sample_allocate(s, count, sizeof *ions->positions);
    ions->species_of = sample_allocate(s, count, sizeof *ions->species_of);
    for (int k = 0; k < species; k++)
        ions->species[k] = (mc_species_spec){origin, elements[k].name, elements[k].charge, 0};
    for (int ion = 0; ion < count; ion++) {
        double reduced[3];
        for (int a = 0; a < 3; a++) reduced[a] = fmod(0.4 + ion * stride[a], 1);
        for (int k = 0; k < 3; k++)
            ions->positions[ion][k] = mc_times_column(reduced, s->spec.system.cell.lattice, k);
        ions->species_of[ion] = turn[ion % 4];
    }
}

static void describe_pseudopotential(sample *s, int species, mc_pseudopotential_spec *entry)
{
    const struct element *element = &elements[species];
    const int points = 1001;
    *entry =
        (mc_pseudopotential_spec){.origin = origin,
                                  .species = element->name,
                                  .path = "sample-pseudo.xml",
                                  .valence = element->charge,
                                  .point_count = points,
                                  .radii = sample_allocate(s, points, sizeof(double)),
                                  .channel_count = element->channels,
                                  .cutoff = element->range,
                                  .local_channel = element->local,
                                  .quadrature_rule = species == 0 ? s->recipe.quadrature_rule : 3,
                                  .fixed_grid = s->recipe.fixed_grid};
    for (int l = 0; l < element->channels; l++) {
        entry->r_times_v[l] = sample_allocate(s, points, sizeof(double));
        for (int i = 0; i < points; i++) {
            const double r = entry->radii[i] = 0.005 * i;
            entry->r_times_v[l][i] = r_times_correction(element->charge, r) - element->charge +
                                     r * sample_channel(&(mc_species){.name = element->name}, l, r);
        }
    }
    entry->spin_orbit_count = s->recipe.spinors ? element->spin_orbit_count : 0;
    for (int k = 0; k < entry->spin_orbit_count; k++) {
        entry->r_times_spin_orbit[k] = sample_allocate(s, points, sizeof(double));
        for (int i = 0; i < points; i++)
            entry->r_times_spin_orbit[k][i] =
                entry->radii[i] *
                sample_spin_orbit(&(mc_species){.name = element->name}, k + 1, entry->radii[i]);
    }
    if (!s->recipe.l2 || element->l2_range == 0) return;
    entry->l2_cutoff = element->l2_range;
    entry->r_times_l2 = sample_allocate(s, points, sizeof(double));
    for (int i = 0; i < points; i++)
        entry->r_times_l2[i] =
            entry->radii[i] * sample_l2(&(mc_species){.name = element->name}, entry->radii[i]);
}

static void describe_hamiltonian(sample *s, mc_hamiltonian_spec *h)
{
    const sample_recipe *recipe = &s->recipe;
    const bool plain = recipe->minimum_image;
    h->origin = origin;
    h->coulombs = sample_allocate(s, 4, sizeof *h->coulombs);
    h->coulombs[0] = (mc_coulomb_spec){origin, "ElecElec", MC_PAIRS_OF_ELECTRONS, false, plain};
    h->coulombs[1] = (mc_coulomb_spec){origin, "IonIon", MC_PAIRS_OF_IONS, false, plain};
    h->coulombs[2] = (mc_coulomb_spec){origin, "ElecIon", MC_PAIRS_ELECTRON_ION, false, plain};
    h->coulomb_count = recipe->ions == 0 ? 1 : recipe->quadrature_rule ? 2 : 3;
    if (!recipe->quadrature_rule) return;
    const int species = s->spec.system.ions.species_count;
    h->pseudo = (mc_pseudo_term_spec){true,
                                      origin,
                                      recipe->dla,
                                      plain,
                                      species,
                                      sample_allocate(s, species, sizeof *h->pseudo.entries),
                                      recipe->unphysical_spin_orbit};
    for (int k = 0; k < species; k++) describe_pseudopotential(s, k, &h->pseudo.entries[k]);
}

static void describe_kinds(sample *s)
{
    static const mc_particle_kind unusual[MC_SPINS] = {{2.7, -1.4}, {0.6, 0.8}};
    mc_particle_kind *kinds = sample_allocate(s, MC_SPINS, sizeof *kinds);
    for (int spin = 0; spin < MC_SPINS; spin++)
        kinds[spin] = (mc_particle_kind){s->recipe.masses ? unusual[spin].mass : 1,
                                         s->recipe.charges ? unusual[spin].charge : -1};
    s->spec.system.electrons.kinds = kinds;
}

static void describe_trap(sample *s)
{
    const int count = s->recipe.up + s->recipe.down;
    mc_site_gaussian *sites = sample_allocate(s, count, sizeof *sites);
    for (int i = 0; i < count; i++) {
        sites[i].exponent = i == 1 ? 0 : 0.1 + 0.05 * sample_noise(i, 3);
        for (int k = 0; k < 3; k++) sites[i].centre[k] = 2 + 2 * sample_noise(i, k);
    }
    s->spec.wavefunction.sites = (mc_site_gaussians_spec){origin, count, sites};
    s->spec.hamiltonian.trap = (mc_harmonic_trap){true, 0.03, {1.1, 2.3, -0.4}};
}

void sample_describe(const sample_recipe *recipe, sample *out)
{
    *out = (sample){.recipe = *recipe};
    describe_cell(recipe, &out->spec.system.cell);
    describe_ions(out, &out->spec.system.ions);
    out->spec.system.electrons = (mc_electrons_spec){.origin = origin,
                                                     .group_name = {"u", "d"},
                                                     .count = {recipe->up, recipe->down},
                                                     .spinors = recipe->spinors};
    if (recipe->masses || recipe->charges) describe_kinds(out);
    if (recipe->trapped) describe_trap(out);
    sample_describe_jastrows(out);
    if (recipe->backflow > 0) sample_describe_backflow(out);
    describe_hamiltonian(out, &out->spec.hamiltonian);

    /* Set-up only needs to see that there are determinants; their orbitals are made here. */
    static const mc_orbital_spec placeholder = {.name = "sample"};
    for (int spin = 0; spin < MC_SPINS && recipe->orbitals != NO_ORBITALS; spin++)
        out->spec.wavefunction.determinants[spin].orbitals = &placeholder;
}

mc_status sample_prepare(sample *s, mc_error *err)
{
    return mc_model_prepare(&s->spec, &s->arena, &s->setup, err);
}

/* Any table will do for the potential, since nothing differentiates it. */
static void make_mpc(sample *s, mc_mpc *mpc)
{
    *mpc =
        (mc_mpc){.present = true, .potential = {.mesh = {4, 5, 3}, .stride = 1}, .constant = -1.7};
    memcpy(mpc->potential.to_reduced, s->setup.model.system.cell.inverse,
           sizeof mpc->potential.to_reduced);
    const size_t rows = mc_spline_rows(&mpc->potential);
    double *table = sample_allocate(s, rows, sizeof *table);
    for (size_t row = 0; row < rows; row++) table[row] = sample_noise(0, row);
    mpc->potential.table = table;
}

/* An expansion has one more empty orbital than it has electrons. */
static const mc_orbitals *make_orbitals(sample *s, int electrons, int series)
{
    const mc_orbital_family family = s->recipe.orbitals >= GAUSSIANS ? MC_LCAO : MC_SPLINE;
    if (s->recipe.spinors)
        return sample_orbital_set(s, mc_component_count(family, electrons), series);
    return sample_orbital_set(s, s->recipe.terms ? 2 * electrons + 1 : electrons, series);
}

void sample_build(sample *s)
{
    mc_error err;
    assert_ok(sample_prepare(s, &err));
    const sample_recipe *recipe = &s->recipe;
    mc_wavefunction *psi = &s->setup.model.wavefunction;
    psi->is_complex = recipe->is_complex;
    s->setup.model.hamiltonian.flux = recipe->flux;
    if (recipe->mpc) make_mpc(s, &s->setup.model.hamiltonian.mpc);
    if (recipe->orbitals == NO_ORBITALS) return;
    const int larger = recipe->up > recipe->down ? recipe->up : recipe->down;
    const mc_orbitals *first = make_orbitals(s, recipe->two_sets ? recipe->up : larger, 0);
    if (recipe->up) psi->orbitals[0] = first;
    if (recipe->down)
        psi->orbitals[1] = recipe->two_sets ? make_orbitals(s, recipe->down, 1) : first;
    if (recipe->terms) psi->expansion = sample_multideterminant(s);
}

void sample_create(const sample_recipe *recipe, sample *out)
{
    sample_describe(recipe, out);
    sample_build(out);
}

void sample_release(sample *s)
{
    mc_arena_release(&s->arena);
}

int sample_teardown(void **state)
{
    sample_release(*state);
    return 0;
}

static void gather_at_ion(const mc_system *system, int walker, double (*r)[3])
{
    static const double offsets[3][3] = {{0.1, -0.15, 0.12}, {-0.5, 0.2, 0.3}, {0.3, 0.6, -0.4}};
    const int electrons[3] = {0, 1, system->electron_count - 1};
    for (int e = 0; e < 3; e++)
        for (int k = 0; k < 3; k++)
            r[electrons[(e + walker) % 3]][k] =
                system->ion_positions[walker % system->ion_count][k] + offsets[e][k];
}

double *sample_positions(sample *s, int walkers)
{
    const mc_system *system = &s->setup.model.system;
    const size_t size = mc_system_coordinates(system);
    double *positions = sample_allocate(s, walkers * size, sizeof(double));
    for (int w = 0; w < walkers; w++) {
        double *r = positions + w * size;
        mc_start_draw(system, &s->setup.start, (mc_stream){7, (uint64_t)w, 0}, r);
        if (s->recipe.cusps || s->recipe.three_body) gather_at_ion(system, w, (double(*)[3])r);
        const size_t axes = mc_cell_is_slab(&system->cell) ? 2 : 3;
        for (size_t i = 0; system->cell.periodic && i < 3 * (size_t)system->electron_count; i += 6)
            for (int k = 0; k < 3; k++)
                r[i + k] += (i % 4 ? 2 : -3) * system->cell.lattice[(i / 6 + w) % axes][k];
    }
    return positions;
}
