/* Compiled for each precision. Copies the model, but for its orbitals, to the device. */
#include "cuda/model.cuh"

#include "determinant/panel.cuh"

inline namespace MC_PRECISION_NAMES
{
namespace
{

void lay_out_record(const mc_model &model, mc_device_model *out)
{
    mc_slices record;
    out->positions = record.add<double>(mc_system_coordinates(&model.system));
    out->coordinates = record.add<mc_real4>(out->electrons);
    out->log_chi = record.add<double>(1);
    const bool expanded = model.wavefunction.expansion != nullptr;
    for (int spin = 0; spin < MC_SPINS; spin++) {
        mc_spin_block &block = out->spins[spin];
        block.first_electron = spin ? model.system.spin_count[0] : 0;
        block.electrons = model.system.spin_count[spin];
        block.kind = model.system.kinds[spin];
        block.inverse_mass = 1 / block.kind.mass;
        block.order = model.wavefunction.orbitals[spin] ? block.electrons : 0;
        block.orbitals =
            expanded && block.order ? model.wavefunction.orbitals[spin]->count : block.order;
        if (model.wavefunction.backflow) block.orbitals = 1; /* see cuda/fermion/backflow.cuh */
        block.pitch = out->parts * (int)mc_round_up(block.orbitals, MC_ROW_MULTIPLE);
        record.bytes = mc_round_up(record.bytes, 128);
        block.inverse = record.add<mc_real>((size_t)block.order * block.pitch);
        block.derivatives = record.add<mc_real>(4 * (size_t)block.order * block.pitch);
        block.values = expanded ? record.add<mc_real>((size_t)block.order * block.pitch) : 0;
        block.spin_slopes =
            record.add<mc_real>(out->spinors ? (size_t)block.order * block.pitch : 0);
    }
    out->record_bytes = mc_round_up(record.bytes, 256);
}

mc_status upload_ions(mc_queue &queue, mc_arena *scratch, const mc_system &system,
                      mc_device_model *out, mc_error *err)
{
    mc_real4 *coordinates = nullptr;
    MC_TRY(MC_ALLOCATE(scratch, coordinates, system.ion_count, err));
    for (int ion = 0; ion < system.ion_count; ion++)
        coordinates[ion] = out->coordinates_of(system.ion_positions[ion]);
    out->ion_coordinates = queue.upload(coordinates, system.ion_count);
    out->ion_species = queue.upload(system.ion_species, system.ion_count);
    return MC_OK;
}

mc_status upload_multideterminant(mc_queue &queue, mc_arena *scratch,
                                  const mc_multideterminant *expansion, mc_device_model *out,
                                  mc_error *err)
{
    if (!expansion) return MC_OK;
    out->multideterminant.real_count = expansion->count - expansion->imaginary_count;
    out->multideterminant.strings = queue.upload(expansion->strings, expansion->count);
    for (int spin = 0; spin < MC_SPINS; spin++)
        MC_TRY(mc_upload_strings(queue, scratch, *expansion, spin, out->spins[spin],
                                 &out->multideterminant.spins[spin], err));
    return MC_OK;
}

/* Potential is mc_electron_potential or mc_ion_potential. */
template <class Potential>
mc_status upload_potential(mc_queue &queue, mc_arena *scratch, const Potential &given,
                           const mc_radial *f, int functions, int k_count, mc_local_potential *out,
                           mc_error *err)
{
    mc_radial_table *tables = nullptr;
    if (!given.present) return MC_OK;
    MC_TRY(MC_ALLOCATE(scratch, tables, functions, err));
    for (int k = 0; k < functions; k++) tables[k] = mc_upload_radial(queue, f[k]);
    const auto *k_weights = given.k_weights ? queue.upload(given.k_weights, k_count) : nullptr;
    *out = {true, given.search, queue.upload(tables, functions),
            reinterpret_cast<const double *>(k_weights), given.constant};
    return MC_OK;
}

mc_status upload_coulomb(mc_queue &queue, mc_arena *scratch, const mc_hamiltonian &h,
                         mc_device_model *out, mc_error *err)
{
    const int count = h.k_vectors.count;
    mc_real4 *vectors = nullptr;
    MC_TRY(MC_ALLOCATE(scratch, vectors, count, err));
    for (int k = 0; k < count; k++)
        for (int a = 0; a < 3; a++) vectors[k].at[a] = (mc_real)h.k_vectors.n[k][a];
    out->k_vectors = queue.upload(vectors, count);
    out->k_count = count;
    out->flux = h.flux;
    if (h.bare_charges) out->bare_charges = queue.upload(h.bare_charges, out->species);
    out->trap = h.trap;
    out->mpc = h.mpc;
    if (h.mpc.present)
        out->mpc.potential.table = queue.upload(static_cast<const double *>(h.mpc.potential.table),
                                                mc_spline_rows(&h.mpc.potential));
    MC_TRY(upload_potential(queue, scratch, h.electron_electron, &h.electron_electron.f, 1, count,
                            &out->electron_electron, err));
    MC_TRY(upload_potential(queue, scratch, h.electron_ion, h.electron_ion.f, out->species, count,
                            &out->electron_ion, err));
    return upload_potential(queue, scratch, h.local_ecp, h.local_ecp.f, out->species, count,
                            &out->local_ecp, err);
}

mc_status upload_projectors(mc_queue &queue, mc_arena *scratch, const mc_system &system,
                            const mc_nonlocal &nonlocal, mc_device_model *out, mc_error *err)
{
    mc_device_projector *projectors = nullptr;
    if (!nonlocal.present) return MC_OK;
    MC_TRY(MC_ALLOCATE(scratch, projectors, out->species, err));
    for (int species = 0; species < out->species; species++) {
        const mc_projector &given = nonlocal.projectors[species];
        mc_device_projector &projector = projectors[species];
        if (given.point_count == 0) continue;
        out->projector_ions += system.species[species].count;
        out->projector_range = fmax(out->projector_range, given.range);
        projector = {given.channels,
                     given.point_count,
                     given.rotate,
                     given.search,
                     (mc_real)(given.range * given.range),
                     {},
                     {},
                     {},
                     given.spin_orbit_count,
                     {},
                     given.rule_points,
                     {}};
        if (given.point_count > given.rule_points) projector.l2 = mc_upload_radial(queue, given.l2);
        for (int k = 0; k < given.spin_orbit_count; k++)
            projector.spin_orbit[k] = mc_upload_radial(queue, given.spin_orbit[k]);
        for (int l = 0; l < given.channels; l++)
            projector.potential[l] = mc_upload_radial(queue, given.potential[l]);
        for (int q = 0; q < given.point_count; q++) {
            projector.weights[q] = (mc_real)given.weights[q];
            for (int k = 0; k < 3; k++) projector.directions[q][k] = given.directions[q][k];
        }
    }
    out->projectors = queue.upload(projectors, out->species);
    out->determinant_only = nonlocal.determinant_only;
    out->spin_orbit = nonlocal.spin_orbit;
    out->spin_orbit_counts = nonlocal.spin_orbit_counts;
    out->l2 = nonlocal.l2;
    out->max_ions_in_range = nonlocal.max_ions_in_range;
    out->max_points = nonlocal.max_points;
    return MC_OK;
}

} // namespace

mc_status mc_upload_model(mc_queue &queue, const mc_model &model, mc_device_model *out,
                          mc_error *err)
{
    *out = {};
    out->cell = model.system.cell;
    out->frame = mc_frame_of(&model.system.cell);
    out->electrons = model.system.electron_count;
    out->ions = model.system.ion_count;
    out->species = model.system.species_count;
    out->parts = model.wavefunction.is_complex ? 2 : 1;
    out->spinors = model.system.spinors;
    out->other_charges = mc_has_other_charges(&model.system);
    lay_out_record(model, out);
    mc_scratch_arena scratch;
    MC_TRY(upload_ions(queue, &scratch, model.system, out, err));
    MC_TRY(upload_multideterminant(queue, &scratch, model.wavefunction.expansion, out, err));
    MC_TRY(upload_coulomb(queue, &scratch, model.hamiltonian, out, err));
    return upload_projectors(queue, &scratch, model.system, model.hamiltonian.nonlocal, out, err);
}

void mc_upload_parameters(mc_queue &queue, mc_parameter_block &block, const mc_model &model,
                          mc_device_model *out)
{
    const mc_wavefunction &psi = model.wavefunction;
    block.load(queue, [&] {
        for (int spin = 0; spin < MC_SPINS; spin++)
            out->spins[spin].pairs = mc_put_pairs(block, model, spin);
        out->terms = mc_put_further_terms(block, model);
        if (const mc_backflow_setup *backflow = psi.backflow)
            out->backflow_numbers = block.put<mc_real>(backflow->form.number_count, [&](size_t k) {
                return (mc_real)backflow->form.numbers[k];
            });
        if (psi.expansion)
            out->multideterminant.coefficients =
                block.put_array(psi.expansion->coefficients, psi.expansion->count);
    });
}

} // namespace MC_PRECISION_NAMES
