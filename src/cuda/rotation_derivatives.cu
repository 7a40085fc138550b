/* Compiled for each scalar kind. */
#include "cuda/rotation_derivatives.cuh"

#include "cuda/hamiltonian/quadrature.cuh"
#include "determinant/panel.cuh"

#include <algorithm>

inline namespace MC_KIND_NAMES
{
namespace
{

using any_orbitals = mc_any_orbitals<MC_PARTS>;

constexpr size_t BUFFER_BYTES = (size_t)1
                                << 29; /* of all the crowds, unless one walker needs more */
constexpr int THREADS = 128;

/* A team makes the rows of Phi and B of one electron: blockIdx.y of the spin, in walker blockIdx.x.
 */
struct electron_rows {
    const mc_crowd &crowd;
    const int spin;
    const mc_matrices<mc_real> out;

    const mc_spin_block &block = crowd.model.spins[spin];
    const int walker = (int)blockIdx.x, electron = block.first_electron + (int)blockIdx.y;
    mc_real *const phi = out.row(walker, (int)blockIdx.y), *const b =
                                                               out.row(walker, block.order +
                                                                                   (int)blockIdx.y);
    const mc_range points = crowd.points_of(walker, {electron, 1});

    /* B's kinetic part, from a function's value, gradient and Laplacian. */
    template <class Jet>
    __forceinline__ __device__ mc_real kinetic(Jet jet) const
    {
        const mc_real *g = crowd.electron_terms(walker)[electron].jastrow_gradient;
        return (mc_real)-block.inverse_mass *
               (jet(4) / 2 + g[0] * jet(1) + g[1] * jet(2) + g[2] * jet(3));
    }

    /* Sets the place of the electron's k-th point, or for k = -1 its own. Returns the weight. */
    __forceinline__ __device__ mc_real locate(int k, double r[3]) const
    {
        for (int a = 0; a < 3; a++) r[a] = crowd.position(walker, electron)[a];
        if (k < 0) return 1;
        const mc_quadrature_point point(crowd, walker, points.first + k);
        if (point.is_gap()) return 0;
        point.position(crowd, walker, r);
        return crowd.work<mc_real>(walker, crowd.scratch.term_factors)[points.first + k];
    }
};

__global__ void __launch_bounds__(MC_MAX_TEAM, 1)
    operate_on_orbitals(MC_CONSTANT mc_crowd crowd, MC_CONSTANT any_orbitals orbitals, int spin,
                        mc_row_memory memory, mc_matrices<mc_real> out)
{
    const mc_team team;
    const electron_rows own = {crowd, spin, out};
    mc_real *rows = memory.open(team);
    for (int k = -1; k < own.points.count; k++) {
        double r[3];
        const mc_real weight = own.locate(k, r);
        if (weight == 0) continue;
        orbitals.evaluate(team, r, memory.scratch, rows, out.pitch);
        for (int j = team.rank; j < out.pitch; j += team.size) {
            if (k < 0) own.phi[j] = rows[j];
            own.b[j] = k < 0 ? own.kinetic([&](int d) { return rows[d * out.pitch + j]; })
                             : own.b[j] + weight * rows[j];
        }
        team.sync();
    }
}

/* The same in a molecule's basis, so that one product with C serves all the points. A thread takes
 * a shell. Shared memory holds some points with their weights, and then the row of B. */
__global__ void __launch_bounds__(THREADS)
    operate_on_basis(MC_CONSTANT mc_crowd crowd, MC_CONSTANT mc_lcao_set set, int spin,
                     mc_matrices<mc_real> out)
{
    const mc_team team;
    const electron_rows own = {crowd, spin, out};
    mc_real4 *staged = mc_shared_at<mc_real4>(0);
    mc_real *b = mc_shared_at<mc_real>(THREADS * sizeof(mc_real4)), place[3], d[3], r2;
    set.relative(crowd.position(own.walker, own.electron), place);
    for (int s = team.rank; s < set.shell_count; s += team.size) {
        const mc_lcao_set::shell shell = set.shells[s];
        const mc_shell_radial radial =
            set.reaches(shell, place, d, &r2) ? set.radial(shell, r2) : mc_shell_radial{};
        set.for_each_monomial(shell.l, [&](int m, int x, int y, int z) {
            mc_real chi[5];
            mc_cartesian_vgl(radial, d, x, y, z, chi);
            own.phi[shell.first_function + m] = chi[0];
            b[shell.first_function + m] = own.kinetic([&](int k) { return chi[k]; });
        });
    }
    for (int first = 0; first < own.points.count; first += team.size) {
        const int taken = mc_clamp(own.points.count - first, 1, team.size);
        team.sync();
        if (team.rank < taken) {
            double r[3];
            staged[team.rank].at[3] = own.locate(first + team.rank, r);
            set.relative(r, staged[team.rank].at);
        }
        team.sync();
        for (int s = team.rank; s < set.shell_count; s += team.size) {
            const mc_lcao_set::shell shell = set.shells[s];
            for (int k = 0; k < taken; k++) {
                const mc_real4 point = staged[k];
                if (point.at[3] == 0 || !set.reaches(shell, point.at, d, &r2)) continue;
                const mc_real factor = point.at[3] * set.radial(shell, r2).value;
                set.for_each_monomial(shell.l, [&](int m, int x, int y, int z) {
                    b[shell.first_function + m] +=
                        factor * mc_power(d[0], x) * mc_power(d[1], y) * mc_power(d[2], z);
                });
            }
        }
    }
    team.sync();
    for (int f = team.rank; f < set.function_count; f += team.size) own.b[f] = b[f];
}

__global__ void __launch_bounds__(THREADS)
    operate_on_cusps(MC_CONSTANT mc_crowd crowd, const mc_cusp_tables *cusps, int spin,
                     mc_matrices<mc_real> out)
{
    const mc_team team;
    const electron_rows own = {crowd, spin, out};
    for (int k = -1; k < own.points.count; k++) {
        double r[3];
        const mc_real weight = own.locate(k, r);
        if (weight == 0) continue;
        cusps->correct<false>(
            r, team.rank, team.size, [&](int j, const double d[3], const double change[3]) {
                const double jet[5] = {change[0], change[1] * d[0], change[1] * d[1],
                                       change[1] * d[2], change[2] + 2 * change[1]};
                if (k < 0) own.phi[j] += (mc_real)jet[0];
                own.b[j] += k < 0 ? own.kinetic([&](int e) { return (mc_real)jet[e]; })
                                  : weight * (mc_real)jet[0];
            });
    }
}

/* B of the spin's own orbitals. */
__global__ void pick_columns(MC_CONSTANT mc_crowd crowd, int spin, mc_matrices<mc_real> turned,
                             const int *columns, mc_matrices<mc_real> operated)
{
    const mc_spin_block &block = crowd.model.spins[spin];
    const int walker = (int)blockIdx.x, reals = MC_PARTS * block.orbitals;
    for (int k = (int)threadIdx.x; k < block.order * reals; k += (int)blockDim.x)
        operated.row(walker, block.first_electron + k / reals)[k % reals] =
            turned.row(walker, block.order + k / reals)[columns[k % reals]];
}

struct angle_sources {
    int count;
    const int *starts;
    const mc_rotation_term *terms;
    mc_matrices<mc_real> turned[MC_SPINS], responses;
};

/* Neighbouring angles read neighbouring columns of Phi and B, and the same entry of y_i and z_i. */
__global__ void __launch_bounds__(THREADS)
    sum_terms(MC_CONSTANT mc_crowd crowd, MC_CONSTANT angle_sources from, int tiles,
              mc_device_derivatives parameters)
{
    const int walker = (int)blockIdx.x / tiles,
              p = (int)blockIdx.x % tiles * THREADS + (int)threadIdx.x;
    if (p >= from.count) return;
    double o = 0, e = 0;
    for (int k = from.starts[p]; k < from.starts[p + 1]; k++) {
        const mc_rotation_term term = from.terms[k];
        const mc_spin_block &block = crowd.model.spins[term.spin];
        const mc_matrices<mc_real> &turned = from.turned[term.spin];
        const mc_real *phi = turned.row(walker, 0) + term.from,
                      *b = turned.row(walker, block.order) + term.from,
                      *y = crowd.state<mc_real>(walker, block.inverse) + term.to,
                      *z = from.responses.row(walker, block.first_electron) + term.to;
        mc_real sums[2] = {};
#pragma unroll 4
        for (int i = 0; i < block.order; i++) {
            const mc_real value = phi[i * turned.pitch], vector = y[i * block.pitch];
            sums[0] += value * vector;
            sums[1] += b[i * turned.pitch] * vector + value * z[i * from.responses.pitch];
        }
        o += (mc_real)term.sign * sums[0];
        e += (mc_real)term.sign * sums[1];
    }
    double *sample = parameters.sample(walker) + parameters.count - from.count + p;
    sample[0] = o;
    sample[parameters.count] = e;
}

int pitch_of(const mc_rotation &rotation)
{
    return MC_PARTS * (int)mc_round_up(rotation.reference.count, MC_ROW_MULTIPLE);
}

int basis_pitch(const mc_rotation &rotation)
{
    const mc_orbitals &set = rotation.reference;
    const bool molecular = set.family == MC_LCAO && !mc_lcao_is_periodic(&set.lcao);
    return molecular ? (int)mc_round_up(set.lcao.function_count, MC_ROW_MULTIPLE) : 0;
}

/* The reals of one walker in the buffers that the spins share, and in all of them. */
struct buffer_sizes {
    size_t rows = 0, basis_rows = 0, total = 0;
    int own_pitch = 0;

    explicit buffer_sizes(const mc_model &model)
    {
        for (int spin = 0; spin < MC_SPINS; spin++) {
            const mc_rotation *rotation = model.wavefunction.rotations[spin];
            if (!rotation) continue;
            const size_t n = model.system.spin_count[spin];
            rows = std::max(rows, 2 * n * pitch_of(*rotation));
            basis_rows = std::max(basis_rows, 2 * n * basis_pitch(*rotation));
            own_pitch = std::max(own_pitch,
                                 MC_PARTS * (int)mc_round_up(rotation->set.count, MC_ROW_MULTIPLE));
            total += 2 * n * pitch_of(*rotation);
        }
        total += rows + basis_rows + 3 * (size_t)model.system.electron_count * own_pitch;
    }
};

mc_matrices<mc_value> as_values(mc_matrices<mc_real> reals)
{
    return {reinterpret_cast<mc_value *>(reals.first), reals.pitch / MC_PARTS,
            reals.stride / MC_PARTS};
}

} // namespace

size_t mc_rotation_pass::bytes_for(const mc_model &model, int crowds)
{
    const mc_wavefunction &psi = model.wavefunction;
    size_t bytes = BUFFER_BYTES + crowds * buffer_sizes(model).total * sizeof(mc_real);
    for (int spin = 0; spin < MC_SPINS; spin++) {
        const mc_rotation *rotation = psi.rotations[spin];
        if (!rotation) continue;
        bytes += sizeof(mc_real) * crowds * pitch_of(*rotation) * pitch_of(*rotation);
        if (spin > 0 && rotation == psi.rotations[0]) continue;
        const mc_orbitals &set = rotation->reference;
        if (set.family == MC_SPLINE)
            bytes += mc_spline_rows(&set.spline) * set.spline.stride *
                     (set.spline.single ? sizeof(float) : sizeof(double));
        else
            bytes += sizeof(double) * (set.lcao.cusp_piece_count +
                                       4 * (size_t)set.lcao.function_count * rotation->width);
    }
    return bytes;
}

mc_status mc_rotation_pass::create_spin(mc_queue &queue, const mc_device_model &device, int spin,
                                        const spin_part *same_tables, mc_error *err)
{
    spin_part &s = spins[spin];
    const mc_rotation &rotation = *s.rotation;
    if (same_tables) {
        s = *same_tables;
    } else {
        MC_TRY(mc_upload_orbitals(queue, device, &rotation.reference, rotation.reference.count,
                                  nullptr, &s.reference, err));
        s.columns = queue.upload(rotation.columns, rotation.reals);
    }
    s.pitch = pitch_of(rotation);
    s.matrix = queue.allocate<mc_real>((size_t)s.pitch * s.pitch);
    s.staged_matrix = queue.allocate_pinned<mc_real>((size_t)s.pitch * s.pitch);
    const long long stride = 2LL * device.spins[spin].order * s.pitch;
    s.turned = {queue.allocate<mc_real>(batch * stride), s.pitch, stride};
    return MC_OK;
}

mc_status mc_rotation_pass::create(mc_queue &queue, const mc_model &model,
                                   const mc_device_model &device, const mc_derivatives &derivatives,
                                   int capacity, int crowds, const mc_rotation_pass *first,
                                   mc_error *err)
{
    count = derivatives.rotation_count;
    if (count == 0) return MC_OK;
    const buffer_sizes sizes(model);
    batch =
        mc_clamp((long long)(BUFFER_BYTES / sizeof(mc_real) / sizes.total / crowds), 1, capacity);
    starts = first ? first->starts : queue.upload(derivatives.rotation_starts, count + 1);
    terms = first ? first->terms
                  : queue.upload(derivatives.rotation_terms, derivatives.rotation_starts[count]);
    for (int spin = 0; spin < MC_SPINS; spin++) {
        spins[spin].rotation = model.wavefunction.rotations[spin];
        const bool repeats = spin > 0 && spins[0].rotation == spins[1].rotation;
        if (spins[spin].rotation)
            MC_TRY(create_spin(queue, device, spin,
                               first     ? &first->spins[spin]
                               : repeats ? spins
                                         : nullptr,
                               err));
    }
    rows = queue.allocate<mc_real>(batch * sizes.rows);
    basis_rows = queue.allocate<mc_real>(batch * sizes.basis_rows);
    const long long stride = (long long)device.electrons * sizes.own_pitch;
    for (mc_matrices<mc_real> *own : {&operated, &work, &responses})
        *own = {queue.allocate<mc_real>(batch * stride), sizes.own_pitch, stride};
    return MC_OK;
}

/* The batch's rows lie end to end, so each product is one GEMM. */
void mc_rotation_pass::find_rows(mc_queue &queue, const mc_crowd &crowd, int spin) const
{
    const spin_part &s = spins[spin];
    const int n = crowd.model.spins[spin].order, all_rows = 2 * n * crowd.walkers,
              width = s.rotation->width;
    const dim3 grid(crowd.walkers, n);
    const mc_matrices<mc_real> found = {rows, s.pitch, s.turned.stride};
    if (s.reference.form == mc_orbital_set::LCAO) {
        const mc_lcao_set &set = s.reference.lcao;
        const int pitch = basis_pitch(*s.rotation);
        const mc_matrices<mc_real> in_basis = {basis_rows, pitch, 2LL * n * pitch};
        queue.launch(operate_on_basis, grid, mc_threads_for(set.shell_count, THREADS),
                     THREADS * sizeof(mc_real4) + pitch * sizeof(mc_real), crowd, set, spin,
                     in_basis);
        queue.multiply(1, all_rows, width, set.function_count, 1, in_basis, set.coefficients, false,
                       0, found);
        if (set.cusps)
            queue.launch(operate_on_cusps, grid, MC_WARP, 0, crowd, set.cusps, spin, found);
    } else {
        const int threads = s.reference.row_threads(queue.device, s.pitch, s.pitch);
        const mc_row_memory memory(threads, s.pitch, s.reference.scratch_bytes(threads));
        queue.launch(operate_on_orbitals, grid, threads, memory.slices.bytes, crowd,
                     any_orbitals{s.reference}, spin, memory, found);
    }
    queue.multiply<mc_real>(1, all_rows, width, width, 1, found, {s.matrix, s.pitch, 0}, false, 0,
                            s.turned);
    queue.launch(pick_columns, dim3(crowd.walkers), THREADS, 0, crowd, spin, s.turned, s.columns,
                 operated);
}

void mc_rotation_pass::differentiate(mc_queue &queue, const mc_crowd &crowd,
                                     const mc_fermion_ops &fermion,
                                     const mc_device_derivatives &parameters)
{
    if (count == 0 || queue.failed()) return;
    for (spin_part &s : spins) {
        if (!s.rotation || s.revision == s.rotation->revision) continue;
        const size_t width = s.rotation->width;
        for (size_t k = 0; k < width * width; k++)
            s.staged_matrix[k / width * s.pitch + k % width] = (mc_real)s.rotation->matrix[k];
        queue.copy(s.matrix, s.staged_matrix, width * s.pitch * sizeof(mc_real));
        s.revision = s.rotation->revision;
    }
    const angle_sources sources = {
        count, starts, terms, {spins[0].turned, spins[1].turned}, responses};
    const int tiles = mc_divide_up(count, THREADS);
    for (int first = 0; first < crowd.walkers; first += batch) {
        const mc_crowd some = crowd.part({first, mc_clamp(crowd.walkers - first, 1, batch)});
        for (int spin = 0; spin < MC_SPINS; spin++)
            if (spins[spin].rotation) find_rows(queue, some, spin);
        fermion.respond(queue, some, as_values(operated), as_values(work), as_values(responses));
        mc_device_derivatives own = parameters;
        own.samples += (size_t)2 * parameters.count * first;
        queue.launch(sum_terms, dim3(some.walkers * tiles), THREADS, 0, some, sources, tiles, own);
    }
}

} // namespace MC_KIND_NAMES
