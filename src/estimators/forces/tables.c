/* Compiled for each precision. */
#include "estimators/forces/tables.h"

#include "jastrow/three_body.h"

#include <string.h>

enum { PARTNERS_IN_A_SLICE = 16, MOST_SLICES = 8, ROW_MULTIPLE = 16 };

/* After a failure, arrays are NULL and nothing more is made. */
typedef struct {
    const mc_system *system;
    const mc_force_memory *memory;
    mc_arena *arena;
    mc_status status;
    mc_error *err;
} builder;

static void *allocate(builder *b, size_t count, size_t size)
{
    void *array = NULL;
    if (b->status == MC_OK) b->status = mc_arena_allocate(b->arena, &array, count, size, b->err);
    return b->status == MC_OK ? array : NULL;
}

static const void *keep(const builder *b, const void *array, size_t count, size_t size)
{
    return b->memory && array ? b->memory->copy(b->memory->context, array, count * size) : array;
}

/* The first `columns` of each row. */
static const mc_real *keep_rows(builder *b, const double *values, size_t rows, size_t pitch,
                                size_t columns)
{
    mc_real *reals = allocate(b, rows * columns, sizeof *reals);
    for (size_t row = 0; reals && row < rows; row++)
        for (size_t k = 0; k < columns; k++)
            reals[row * columns + k] = (mc_real)values[row * pitch + k];
    return keep(b, reals, rows * columns, sizeof *reals);
}

static mc_force_cubics cubics_of(builder *b, const mc_radial *f)
{
    const mc_real *rows = keep_rows(b, f->coefficients, (size_t)f->intervals + 1, 4, 4);
    return (mc_force_cubics){(const mc_force_vector *)rows, (mc_real)f->scale,
                             (mc_real)f->intervals};
}

static int count_terms(const mc_wavefunction *psi, mc_jastrow_kind kind)
{
    int count = 0;
    for (int t = 0; t < psi->jastrow_count; t++) count += psi->jastrows[t].kind == kind;
    return count;
}

static const mc_force_functor *list_functors(builder *b, const mc_wavefunction *psi,
                                             mc_jastrow_kind kind, int classes)
{
    const size_t count = (size_t)count_terms(psi, kind) * classes * MC_SPINS;
    mc_force_functor *list = allocate(b, count, sizeof *list), *next = list;
    for (int t = 0; list && t < psi->jastrow_count; t++)
        for (int k = 0; psi->jastrows[t].kind == kind && k < classes * MC_SPINS; k++, next++) {
            const mc_functor *u = &psi->jastrows[t].functors[k / MC_SPINS][k % MC_SPINS];
            if (u->form == MC_FUNCTOR_PADE)
                *next =
                    (mc_force_functor){{0}, (mc_real)u->a, (mc_real)u->b, (mc_real)u->c, INFINITY};
            if (u->form != MC_FUNCTOR_SPLINE) continue;
            next->spline = cubics_of(b, &u->spline);
            next->cutoff2 = (mc_real)(u->spline.cutoff * u->spline.cutoff);
        }
    return keep(b, list, count, sizeof *list);
}

static const mc_force_polynomial *list_polynomials(builder *b, const mc_wavefunction *psi)
{
    const int slots = b->system->species_count * MC_SPINS * MC_SPINS;
    const size_t count = (size_t)count_terms(psi, MC_THREE_BODY) * slots;
    mc_force_polynomial *list = allocate(b, count, sizeof *list), *next = list;
    for (const mc_jastrow_term *term = psi->jastrows;
         list && term < psi->jastrows + psi->jastrow_count; term++)
        for (int k = 0; term->kind == MC_THREE_BODY && k < slots; k++, next++) {
            const mc_three_body_function *f = &mc_three_body_functions(
                term)[k / MC_SPINS / MC_SPINS][k / MC_SPINS % MC_SPINS][k % MC_SPINS];
            if (!f->g) continue;
            const size_t ion_powers = (size_t)f->ion_power + 1, row = (size_t)f->electron_power + 1;
            *next = (mc_force_polynomial){keep_rows(b, f->g, ion_powers * ion_powers, row, row),
                                          f->ion_power, f->electron_power, (mc_real)f->range};
        }
    return keep(b, list, count, sizeof *list);
}

static void list_sites(builder *b, const mc_wavefunction *psi, mc_force_ion *ions,
                       mc_force_tables *tables)
{
    const size_t functions = (size_t)psi->jastrow_coefficients / MC_SEPARABLE_COEFFICIENTS;
    mc_force_site *sites = allocate(b, functions * b->system->ion_count, sizeof *sites);
    for (int ion = 0; sites && ion < b->system->ion_count; ion++) {
        ions[ion].first_site = tables->site_count;
        for (const mc_jastrow_term *term = psi->jastrows; term < psi->jastrows + psi->jastrow_count;
             term++)
            for (int k = 0; term->kind == MC_SEPARABLE && k < mc_separable_function_count(term);
                 k++) {
                const mc_separable_function *f = (const mc_separable_function *)term->own + k;
                if (f->species != ions[ion].species) continue;
                const bool repeats = ion > b->system->species[f->species].first;
                const int own = tables->site_count - ions[ion].first_site;
                sites[tables->site_count++] =
                    (mc_force_site){ion, (mc_real)f->cutoff, mc_separable_shape_of(f),
                                    repeats ? sites[ions[ion - 1].first_site + own].c
                                            : keep_rows(b, f->c, 1, 0, MC_SEPARABLE_COEFFICIENTS)};
            }
        ions[ion].end_site = tables->site_count;
    }
    tables->sites = keep(b, sites, tables->site_count, sizeof *sites);
}

static void repel_ion(const mc_system *system, int ion, double gradient[3])
{
    for (int other = 0; other < system->ion_count; other++) {
        const double charges = system->species[system->ion_species[ion]].charge *
                               system->species[system->ion_species[other]].charge;
        if (other == ion || charges == 0) continue;
        double d[3];
        for (int k = 0; k < 3; k++)
            d[k] = system->ion_positions[ion][k] - system->ion_positions[other][k];
        const double r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
        for (int k = 0; k < 3; k++) gradient[k] -= charges * d[k] / (r2 * sqrt(r2));
    }
}

/* In an open cell, the only constant in the energy is the ions' repulsion. */
static void list_ions(builder *b, const mc_wavefunction *psi, mc_force_tables *tables)
{
    const mc_system *system = b->system;
    mc_force_ion *ions = allocate(b, system->ion_count, sizeof *ions);
    if (!ions) return;
    for (int ion = 0; ion < system->ion_count; ion++) {
        ions[ion].species = system->ion_species[ion];
        for (int k = 0; k < 3; k++)
            ions[ion].position.v[k] = (mc_real)(system->ion_positions[ion][k] - tables->centre[k]);
        if (tables->constant != 0) repel_ion(system, ion, ions[ion].repulsion);
    }
    list_sites(b, psi, ions, tables);
    tables->ions = keep(b, ions, system->ion_count, sizeof *ions);
}

static const mc_force_species *list_species(builder *b, const mc_hamiltonian *h)
{
    const mc_ion_potential *local = h->local_ecp.present ? &h->local_ecp : &h->electron_ion;
    mc_force_species *list = allocate(b, b->system->species_count, sizeof *list);
    for (int s = 0; list && s < b->system->species_count; s++) {
        if (local->present) list[s].local = cubics_of(b, &local->f[s]);
        if (!h->nonlocal.present) continue;
        const mc_projector *projector = &h->nonlocal.projectors[s];
        list[s].channels = projector->channels;
        list[s].point_count = projector->point_count;
        for (int l = 0; l < projector->channels; l++)
            list[s].potential[l] = cubics_of(b, &projector->potential[l]);
        for (int q = 0; q < projector->point_count; q++)
            list[s].weights[q] = (mc_real)projector->weights[q];
    }
    return keep(b, list, b->system->species_count, sizeof *list);
}

static void list_basis(builder *b, const mc_lcao *lcao, mc_force_set *set)
{
    int *first_shell = allocate(b, lcao->centre_count + 1, sizeof *first_shell);
    mc_real *cutoffs = allocate(b, lcao->centre_count, sizeof *cutoffs);
    mc_force_shell *shells = allocate(b, lcao->shell_count, sizeof *shells);
    mc_force_primitive *primitives = allocate(b, lcao->primitive_count, sizeof *primitives);
    if (b->status != MC_OK) return;
    for (int c = 0; c < lcao->centre_count; c++)
        first_shell[c + 1] = lcao->centres[c].first_shell + lcao->centres[c].shell_count;
    for (int k = 0; k < lcao->shell_count; k++) {
        const mc_shell *s = &lcao->shells[k];
        const bool rounds = sizeof(mc_real) == sizeof(float);
        shells[k] = (mc_force_shell){s->l,
                                     s->first_function,
                                     s->first_primitive,
                                     s->first_primitive + s->primitive_count,
                                     s->slater,
                                     (mc_real)(rounds ? s->float_cutoff : s->cutoff)};
        cutoffs[s->centre] = fmax(cutoffs[s->centre], shells[k].cutoff);
    }
    for (int k = 0; k < lcao->primitive_count; k++) {
        const mc_primitive *p = &lcao->primitives[k];
        primitives[k] = (mc_force_primitive){(mc_real)p->exponent, (mc_real)p->coefficient,
                                             (mc_real)(-p->exponent / log(2.0)), (mc_real)p->power};
    }
    set->first_shell = keep(b, first_shell, lcao->centre_count + 1, sizeof *first_shell);
    set->cutoffs = keep(b, cutoffs, lcao->centre_count, sizeof *cutoffs);
    set->shells = keep(b, shells, lcao->shell_count, sizeof *shells);
    set->primitives = keep(b, primitives, lcao->primitive_count, sizeof *primitives);
}

static void list_orbitals(builder *b, const mc_orbitals *source, mc_force_set *set)
{
    const mc_lcao *lcao = &source->lcao;
    const size_t functions = set->functions = lcao->function_count, used = set->orbitals,
                 count = source->count, ions = lcao->centre_count;
    list_basis(b, lcao, set);
    set->coefficients = keep_rows(b, lcao->coefficients, functions, count, used);
    if (lcao->response)
        set->response = keep_rows(b, lcao->response, 3 * ions * functions, lcao->responding, used);
    mc_real *transposed = allocate(b, used * functions, sizeof *transposed);
    for (size_t k = 0; transposed && k < used * functions; k++)
        transposed[k] = (mc_real)lcao->coefficients[k % functions * count + k / functions];
    set->transposed = keep(b, transposed, used * functions, sizeof *transposed);
    if (!lcao->cusps) return;
    mc_cusp *cusps = allocate(b, ions * used, sizeof *cusps);
    for (size_t k = 0; cusps && k < ions * used; k++)
        cusps[k] = lcao->cusps[k / used * count + k % used];
    set->cusps = keep(b, cusps, ions * used, sizeof *cusps);
    set->cusp_pieces = keep(b, lcao->cusp_pieces, lcao->cusp_piece_count, sizeof(double));
    set->cusp_radius = (mc_real)lcao->cusp_radius;
}

static void list_sets(builder *b, const mc_wavefunction *psi, mc_force_tables *tables)
{
    const mc_orbitals *sources[MC_SPINS] = {NULL};
    for (int spin = 0; spin < MC_SPINS; spin++) {
        const mc_orbitals *source = psi->orbitals[spin];
        const int electrons = tables->spin_count[spin] = b->system->spin_count[spin];
        if (!source || electrons == 0) continue;
        const int used = tables->orbitals[spin] = psi->expansion ? source->count : electrons;
        if (source != sources[0]) {
            tables->sets[tables->set_count].first_electron = spin * tables->spin_count[0];
            sources[tables->set_count++] = source;
        }
        mc_force_set *set = &tables->sets[tables->set_count - 1];
        set->electrons += electrons;
        if (used > set->orbitals) set->orbitals = used;
        if (used > tables->pitch) tables->pitch = (int)mc_round_up(used, ROW_MULTIPLE);
    }
    for (int k = 0; k < tables->set_count; k++) list_orbitals(b, sources[k], &tables->sets[k]);
}

mc_status MC_REAL_NAME(mc_force_tables_build)(const mc_system *system, const mc_wavefunction *psi,
                                              const mc_hamiltonian *hamiltonian,
                                              const mc_force_memory *memory, mc_arena *arena,
                                              mc_force_tables *tables, mc_error *err)
{
    builder b = {system, memory, arena, MC_OK, err};
    const mc_nonlocal *nonlocal = &hamiltonian->nonlocal;
    const int electrons = system->electron_count, slices = electrons / PARTNERS_IN_A_SLICE + 1;
    *tables = (mc_force_tables){
        .electrons = electrons,
        .ion_count = system->ion_count,
        .species_count = system->species_count,
        .slices = slices < MOST_SLICES ? slices : MOST_SLICES,
        /* Rounding at the very edge of a range may admit one ion more than the bound. */
        .most_spheres = nonlocal->present ? electrons * (nonlocal->max_ions_in_range + 1) : 0,
        .most_points = nonlocal->present ? nonlocal->max_points : 0,
        .one_body_count = count_terms(psi, MC_ONE_BODY),
        .two_body_count = count_terms(psi, MC_TWO_BODY),
        .three_body_count = count_terms(psi, MC_THREE_BODY),
        .trap = hamiltonian->trap};
    memcpy(tables->centre, system->cell.centre, sizeof tables->centre);
    for (int k = 0; k < hamiltonian->column_count; k++) {
        const mc_column *column = &hamiltonian->columns[k];
        if (column->physical && column->term == MC_CONSTANT_TERM)
            tables->constant += column->constant;
        else if (column->physical)
            tables->counted[column->term] = true;
    }
    tables->repulsion = tables->counted[MC_ELECTRON_ELECTRON];
    list_ions(&b, psi, tables);
    tables->species = list_species(&b, hamiltonian);
    list_sets(&b, psi, tables);
    tables->one_body = list_functors(&b, psi, MC_ONE_BODY, system->species_count);
    tables->two_body = list_functors(&b, psi, MC_TWO_BODY, MC_SPINS);
    tables->three_body = list_polynomials(&b, psi);
    return b.status;
}
