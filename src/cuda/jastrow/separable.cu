/* Compiled for each precision. */
#include "cuda/jastrow/separable.cuh"

#include "cuda/jastrow/term_kernels.cuh"

inline namespace MC_PRECISION_NAMES
{
namespace
{

constexpr int THREADS = 128, RADIALS = MC_SEPARABLE_RADIALS, HARMONICS = MC_SEPARABLE_HARMONICS;

/* Calls visit(function, its first coefficient) for each function of all terms. */
template <class Visit>
void for_each_function(const mc_term_upload &to, Visit visit)
{
    to.for_each(mc_separable_term::KIND, [&](const mc_jastrow_term &term) {
        for (int k = 0; k < mc_separable_function_count(&term); k++)
            visit(static_cast<const mc_separable_function *>(term.own)[k],
                  term.first_coefficient + MC_SEPARABLE_COEFFICIENTS * k);
    });
}

/* A thread sums the moments of one spin at one centre. Its neighbour has the other spin's. */
__global__ void __launch_bounds__(THREADS)
    sum_fields(MC_CONSTANT mc_crowd crowd, MC_CONSTANT mc_separable_term term)
{
    const long long pair = ((long long)blockIdx.x * blockDim.x + threadIdx.x) / MC_SPINS;
    const bool active = pair < (long long)crowd.walkers * term.count;
    const int spin = (int)threadIdx.x % MC_SPINS, k = (int)(pair % term.count);
    const mc_jastrow_walker walker = crowd.partners(active ? (int)(pair / term.count) : 0);
    const mc_separable_centre centre = term.centres[k];
    mc_real moments[RADIALS][HARMONICS] = {}, others[RADIALS][HARMONICS];
    term.add_moments(crowd.model, centre, walker.electrons, crowd.model.spins[spin], moments);
    MC_UNROLLED_FOR (n, RADIALS)
        MC_UNROLLED_FOR (lm, HARMONICS) others[n][lm] = mc_exchange(moments[n][lm], 1);
#pragma unroll 1
    for (int n = 0; active && n < RADIALS; n++) {
        mc_real f[HARMONICS] = {};
        term.add_field_of(centre.table, false, n, moments, f);
        term.add_field_of(centre.table, true, n, others, f);
        term.field_of(walker, k, spin).store(n, f);
    }
}

/* Adds a centre's derivatives to `rows`. Neighbouring lanes have its other n; whole warps call it.
 */
__forceinline__ __device__ void add_centre(const mc_visits &visits, const mc_separable_term &term,
                                           const mc_separable_centre *centre, int n,
                                           mc_separable_rows rows[2])
{
    const mc_device_model &model = visits.crowd.model;
    const mc_real4 *electrons = visits.crowd.coordinates(visits.walker);
    mc_separable_tally tallies[MC_SPINS] = {};
    MC_UNROLLED_FOR (spin, MC_SPINS)
        if (centre)
            visits.for_each(
                MC_SAMPLE_E, 2, {model.spins[spin].first_electron, model.spins[spin].electrons}, 0,
                1, [&](const mc_visit &visit, const mc_real4 &q) {
                    const mc_separable_place at = term.locate(model, *centre, q);
                    if (at.t <= 0) return;
                    const mc_separable_place standing =
                        term.locate(model, *centre, electrons[visit.electron]);
                    mc_separable_visit(&visit, &at, &standing, n, &tallies[spin], &rows[0]);
                });
    MC_UNROLLED_FOR (other, MC_SPINS)
        MC_UNROLLED_FOR (partner, RADIALS) {
            mc_real moments[HARMONICS];
            MC_UNROLLED_FOR (lm, HARMONICS)
                moments[lm] = mc_exchange(tallies[other].moments[lm], n ^ partner);
            MC_UNROLLED_FOR (spin, MC_SPINS)
                mc_separable_add_products(&tallies[spin], moments, partner, &rows[spin != other]);
        }
}

/* A team takes one function of one walker, and each thread one n of some of its centres. */
__global__ void __launch_bounds__(THREADS)
    differentiate_centres(MC_CONSTANT mc_crowd crowd, MC_CONSTANT mc_separable_term term)
{
    const mc_team team;
    const int walker = (int)blockIdx.x, n = team.rank % RADIALS;
    const mc_separable_run run = term.runs[blockIdx.y];
    mc_separable_rows rows[2] = {};
    for (int start = 0; start < run.centres.count; start += team.size / RADIALS) {
        const int k = start + team.rank / RADIALS;
        add_centre({crowd, walker}, term,
                   k < run.centres.count ? term.centres + run.centres.first + k : nullptr, n, rows);
    }
    for (int mask = RADIALS; mask < MC_WARP; mask *= 2)
        MC_UNROLLED_FOR (unlike, 2)
            MC_UNROLLED_FOR (l, MC_SEPARABLE_DEGREES)
                MC_UNROLLED_FOR (partner, RADIALS) {
                    rows[unlike].o[l][partner] += mc_exchange(rows[unlike].o[l][partner], mask);
                    rows[unlike].e[l][partner] += mc_exchange(rows[unlike].e[l][partner], mask);
                }
    mc_coefficient_sums *sums = crowd.coefficient_sums(walker) + run.first_coefficient;
    for (int warp = 0; warp < team.warps(); warp++) {
        if (team.warp() == warp && team.lane() < RADIALS) {
            mc_separable_store_rows(&rows[0], false, n, sums);
            mc_separable_store_rows(&rows[1], true, n, sums);
        }
        team.sync();
    }
}

} // namespace

bool mc_separable_term::upload(mc_term_upload &to)
{
    const mc_system &system = to.model.system;
    int table_count = 0;
    tables =
        reinterpret_cast<const mc_real *>(to.block.put_each<mc_real4>(&table_count, [&](auto add) {
            for_each_function(to, [&](const mc_separable_function &f, int) {
                for (const double *c = f.c; c < f.c + MC_SEPARABLE_COEFFICIENTS; c += RADIALS)
                    add({{(mc_real)c[0], (mc_real)c[1], (mc_real)c[2], (mc_real)c[3]}});
            });
        }));
    runs = to.block.put_each<mc_separable_run>(&run_count, [&](auto add) {
        int first = 0;
        for_each_function(to, [&](const mc_separable_function &f, int first_coefficient) {
            add({{first, system.species[f.species].count}, first_coefficient});
            first += system.species[f.species].count;
            if (f.search > search) search = f.search;
        });
    });
    centres = to.block.put_each<mc_separable_centre>(&count, [&](auto add) {
        int table = 0;
        for_each_function(to, [&](const mc_separable_function &f, int) {
            const mc_species &ions = system.species[f.species];
            mc_separable_centre centre = {{}, mc_separable_shape_of(&f), table, f.size};
            for (int ion = ions.first; ion < ions.first + ions.count; ion++) {
                mc_pair_coordinates(&system.cell, system.ion_positions[ion], centre.ion.at);
                add(centre);
            }
            table += MC_SEPARABLE_COEFFICIENTS;
        });
    });
    fields = to.state.add<mc_separable_field>((size_t)MC_SPINS * count);
    to.work += 2 * count;
    return count > 0;
}

void mc_separable_term::begin(mc_queue &queue, const mc_crowd &crowd) const
{
    const long long work = (long long)MC_SPINS * count * crowd.walkers;
    queue.launch(sum_fields, dim3(mc_divide_up(work, THREADS)), THREADS, 0, crowd, *this);
}

void mc_separable_term::measure_electrons(mc_queue &queue, const mc_crowd &crowd) const
{
    mc_sum_at_electrons(queue, crowd, *this, 1);
}

void mc_separable_term::measure_points(mc_queue &queue, const mc_crowd &crowd) const
{
    mc_sum_at_points(queue, crowd, *this);
}

void mc_separable_term::differentiate(mc_queue &queue, const mc_crowd &crowd) const
{
    queue.launch(differentiate_centres, dim3(crowd.walkers, run_count),
                 mc_threads_for(RADIALS * count / run_count, THREADS), 0, crowd, *this);
}

} // namespace MC_PRECISION_NAMES
