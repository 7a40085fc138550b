/* The one-body density matrix of each spin, in a basis of orbitals:
 *     n_ab = < sum_i integral dr' conj(phi_a(r')) [Psi(r_i -> r') / Psi] phi_b(r_i) > */
#include "base/log.h"
#include "estimators/builder.h"
#include "estimators/orbital_norms.h"
#include "orbitals/orbital_setup.h"

static const double MARGIN = 6; /* bohr around the ions, where no lattice gives the box */

static void enclose_ions(const mc_system *system, double edges[3][3], double centre[3])
{
    for (int a = 0; a < 3; a++) {
        double low = system->ion_count ? INFINITY : 0, high = -low;
        for (int ion = 0; ion < system->ion_count; ion++) {
            low = fmin(low, system->ion_positions[ion][a]);
            high = fmax(high, system->ion_positions[ion][a]);
        }
        centre[a] = (low + high) / 2;
        edges[a][a] = high - low + 2 * MARGIN;
    }
}

static mc_status place_points(const mc_measurement_builder *b, double *volume)
{
    const mc_estimator_spec *spec = b->spec;
    mc_observable *observable = &b->out->observable;
    double edges[3][3] = {{0}}, centre[3] = {0};
    for (int a = 0; a < 3; a++)
        for (int k = 0; k < 3; k++) {
            edges[a][k] = b->cell->lattice[a][k];
            centre[k] += edges[a][k] * (a == 2 ? 0.5 + b->cell->lower_wall : 0.5);
        }
    if (!b->cell->periodic && !b->cell->walls) enclose_ions(b->subject->system, edges, centre);
    for (int a = 0; a < 3; a++) {
        for (int k = 0; k < 3; k++) edges[a][k] *= spec->scale;
        observable->grid[a] = spec->grid[a];
    }
    observable->point_count =
        spec->grid[0] ? spec->grid[0] * spec->grid[1] * spec->grid[2] : spec->samples;
    return mc_place_box(b, edges, centre, volume);
}

/* Whether a corner of the box, drawn in a little against rounding, lies beyond a hard wall. */
static bool passes_wall(const mc_cell *cell, const mc_box *box)
{
    for (int corner = 0; corner < 8; corner++) {
        double s[3], r[3];
        for (int a = 0; a < 3; a++) s[a] = corner >> a & 1 ? 1 - 1e-6 : 1e-6;
        for (int k = 0; k < 3; k++) r[k] = box->corner[k] + mc_times_column(s, box->edges, k);
        if (!mc_cell_allows(cell, r)) return true;
    }
    return false;
}

static mc_status build_basis(const mc_measurement_builder *b, double *norms)
{
    const mc_orbital_spec *set = &b->spec->basis.set;
    const bool is_complex = b->subject->wavefunction->is_complex;
    const mc_orbital_request request = {
        .system = b->subject->system, .count = set->size, .is_complex = is_complex};
    bool needs_complex = false;
    MC_TRY(mc_orbitals_need_complex(set, &request, &needs_complex, b->err));
    if (needs_complex && !is_complex)
        return mc_fail_at(b->err, b->spec->origin,
                          "the orbitals \"%s\" are complex, but the wave function is real",
                          set->name);
    mc_orbitals *basis;
    MC_TRY(MC_ALLOCATE(b->arena, basis, 1, b->err));
    MC_TRY(mc_orbitals_build(set, &request, b->arena, basis, b->err));
    mc_orbital_norms(basis, is_complex, b->cell->volume, norms);
    b->out->observable.basis = basis;
    b->out->observable.size = (size_t)MC_SPINS * 2 * (size_t)basis->count * (size_t)basis->count;
    return MC_OK;
}

/* The results are for normalised orbitals, whatever the input asks of stat.h5. */
static mc_status map_entries(const mc_measurement_builder *b, const double *norms, double volume,
                             int parts, mc_array *array)
{
    const mc_basis_choice *choice = &b->spec->basis;
    const int size = choice->count * choice->count * parts;
    MC_TRY(MC_ALLOCATE(b->arena, array->offsets, size, b->err));
    double *normalising;
    MC_TRY(MC_ALLOCATE(b->arena, normalising, size, b->err));
    for (int entry = 0; entry < size; entry++) {
        const int row = choice->members[entry / parts / choice->count],
                  column = choice->members[entry / parts % choice->count];
        array->offsets[entry] =
            2 * (row * b->out->observable.basis->count + column) + entry % parts;
        normalising[entry] = 1 / sqrt(norms[row] * norms[column]);
    }
    const double divisor = choice->normalised && choice->volume_normed ? volume : 1;
    array->to_stat.all = volume / b->out->observable.point_count / divisor;
    array->to_results.all = divisor;
    (choice->normalised ? &array->to_results : &array->to_stat)->each = normalising;
    return MC_OK;
}

mc_status mc_build_density_matrix(const mc_measurement_builder *b)
{
    const int count = b->spec->basis.count, parts = b->subject->wavefunction->is_complex ? 2 : 1;
    const mc_extents shape = {1 + parts, {count, count, parts}};
    double volume, *norms;
    MC_TRY(MC_ALLOCATE(b->arena, norms, b->spec->basis.set.size, b->err));
    MC_TRY(place_points(b, &volume));
    if (passes_wall(b->cell, &b->out->observable.box))
        mc_warn("%s:%ld: the density matrix's box reaches beyond a hard wall, where the wave "
                "function is not taken to be 0; leave out scale, corner and center to use the cell",
                b->spec->origin.file, b->spec->origin.line);
    MC_TRY(build_basis(b, norms));
    b->out->quantity = "one-body density matrix";
    mc_add_box_axes(b);
    for (int spin = 0; spin < mc_group_count(b); spin++) {
        mc_array *array =
            mc_add_array(b, mc_spin_name(spin), "1", shape, "/%s/number_matrix/%.60s/value",
                         b->spec->name, b->subject->electrons->group_name[spin]);
        array->first = (size_t)spin * (b->out->observable.size / MC_SPINS);
        MC_TRY(map_entries(b, norms, volume, parts, array));
    }
    return MC_OK;
}
