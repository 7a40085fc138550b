/* Compiled for each precision. */
#include "cuda/derivatives.cuh"

#include "cuda/kernels.cuh"

inline namespace MC_PRECISION_NAMES
{
namespace
{

constexpr int THREADS = 64;

mc_derivative_block put_block(mc_parameter_block &tables, const mc_derivative_block &given,
                              int first_coefficient)
{
    mc_derivative_block block = given;
    block.starts = tables.put_array(given.starts, given.count + 1);
    block.rates = tables.put<mc_rate>(given.starts[given.count], [&](size_t k) {
        return mc_rate{first_coefficient + given.rates[k].coefficient, given.rates[k].rate};
    });
    return block;
}

/* Calls visit(window) for each window of a pair term. Copies of a function share theirs. */
template <class Visit>
void for_each_window(const mc_jastrow_term &term, Visit visit)
{
    for (int function = 0, size = 0; function < term.coefficient_count; function += size) {
        for (int slot = size = 0; size == 0; slot++) {
            const mc_functor &u = term.functors[slot / MC_SPINS][slot % MC_SPINS];
            if (u.form != MC_FUNCTOR_NONE && u.first_coefficient == function)
                size = mc_functor_coefficients(&u);
        }
        for (int first = 0; first < size; first += mc_pair_window::MOST)
            visit(mc_pair_window{term.first_coefficient + function, first,
                                 mc_clamp(size - first, 1, mc_pair_window::MOST)});
    }
}

__global__ void apply_chain_rule(MC_CONSTANT mc_crowd crowd, mc_device_derivatives parameters)
{
    const int walker = (int)blockIdx.x;
    const mc_derivative_block block = parameters.jastrow_blocks[blockIdx.y];
    double *o = parameters.sample(walker) + block.first, *e = o + parameters.count;
    for (int p = (int)threadIdx.x; p < block.count; p += THREADS) {
        const mc_coefficient_sums total = mc_chain_rule(&block, p, crowd.coefficient_sums(walker));
        o[p] = total.o;
        e[p] = total.e;
    }
}

} // namespace

mc_device_derivatives mc_upload_derivatives(mc_queue &queue, const mc_model &model,
                                            const mc_derivatives &given)
{
    const mc_jastrow_term *terms = model.wavefunction.jastrows;
    mc_device_derivatives out = {};
    out.count = mc_parameter_count(&given);
    out.jastrow_coefficients = model.wavefunction.jastrow_coefficients;
    const bool has_backflow = given.block_count > 0 && given.blocks->owner == MC_BACKFLOW_OWNER;
    const mc_derivative_block *const first = given.blocks + has_backflow,
                                     *next = first, *const end = given.blocks + given.block_count;
    for (; next < end && next->owner == MC_JASTROW_OWNER; next++) {
        out.jastrow_block_count++;
        out.jastrow_kinds |= 1U << terms[next->term].kind;
    }
    mc_parameter_block tables = {};
    tables.load(queue, [&] {
        out.jastrow_blocks =
            tables.put<mc_derivative_block>(out.jastrow_block_count, [&](size_t b) {
                return put_block(tables, first[b], terms[first[b].term].first_coefficient);
            });
        if (has_backflow) out.backflow = put_block(tables, *given.blocks, 0);
        if (next < end) out.expansion = put_block(tables, *next, 0);
        out.windows = tables.put_each<mc_pair_window>(&out.window_count, [&](auto add) {
            for (const mc_derivative_block *b = first; b < next; b++)
                if (mc_is_pair_term(&terms[b->term]))
                    for_each_window(terms[b->term], [&](const mc_pair_window &window) {
                        if (window.count > out.widest_window) out.widest_window = window.count;
                        add(window);
                    });
        });
    });
    return out;
}

void mc_differentiate_jastrow(mc_queue &queue, const mc_crowd &crowd,
                              const mc_device_derivatives &parameters)
{
    if (parameters.jastrow_block_count == 0) return;
    mc_clear_scratch(queue, crowd, crowd.scratch.jastrow.coefficient_sums,
                     parameters.jastrow_coefficients * sizeof(mc_coefficient_sums));
    mc_differentiate_pairs(queue, crowd, parameters);
    mc_differentiate_further_terms(queue, crowd, parameters.jastrow_kinds);
    queue.launch(apply_chain_rule, dim3(crowd.walkers, parameters.jastrow_block_count), THREADS, 0,
                 crowd, parameters);
}

} // namespace MC_PRECISION_NAMES
