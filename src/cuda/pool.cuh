/* What stands behind an mc_crowds on a GPU. All slots lie in one pool. `advance` deals them out to
 * the crowds' streams; everything else runs on the first crowd's stream, and every operation ends
 * with all streams idle. */
#pragma once
#include "cuda/estimators/ancestors.cuh"
#include "cuda/samples.cuh"
#include "cuda/step.cuh"

inline namespace MC_KIND_NAMES
{

template <class T>
struct mc_mirrored {
    T *device, *host;

    void allocate(mc_queue &queue, size_t count)
    {
        device = queue.allocate<T>(count);
        host = queue.allocate_pinned<T>(count);
    }

    void send(mc_queue &queue, const T *values, size_t first, size_t count) const
    {
        memcpy(host + first, values, count * sizeof(T));
        queue.copy(device + first, host + first, count * sizeof(T));
    }
};

struct mc_pool {
    const mc_device_tables *tables;
    mc_kernel_layout plan;
    mc_stepper *steppers; /* [plan.crowds] */
    mc_crowd all;         /* every slot, as one crowd */
    mc_inverter inverter;
    mc_mirrored<uint64_t> ids;
    mc_mirrored<mc_step_result> results;
    mc_mirrored<int> copies;   /* [2][copies]: sources, then targets */
    mc_mirrored<double> drift; /* what mc_fermion_ops.recompute leaves */
    size_t history_bytes;
    char *histories, *kept_histories; /* [slots][history_bytes] */
    bool just_loaded;
    double profile[MC_PART_COUNT];

    mc_device_derivatives derivatives;
    mc_sample_matrix samples;

    mc_observer observer;
    mc_ancestors ancestors;
    mc_force_slots force_slots;
    mc_mirrored<double> weights;

    mc_pool() = default;
    mc_pool(const mc_pool &) = delete;
    mc_pool &operator=(const mc_pool &) = delete;
    ~mc_pool()
    {
        delete[] steppers;
    }

    mc_queue &queue() const
    {
        return steppers[0].queue;
    }

    mc_status create(const mc_device_tables &model_tables, const mc_layout &layout, mc_error *err);
    mc_status finish(mc_error *err) const;
    mc_status recompute(int count, double *drifts, mc_error *err);
    mc_status read_determinants(int count, mc_logarithm *logs, mc_error *err);
    mc_status advance(int count, const uint64_t *walker_ids, const mc_step_rule &rule, int steps,
                      mc_step_result *out, mc_error *err);
    void clone(int count, const int *from, const int *to);

  private:
    mc_status create_forces(const mc_layout &layout, mc_error *err);
    void assign_slots(mc_stepper &stepper, int first, int end, int steps,
                      const mc_step_rule &rule) const;
};

} // namespace MC_KIND_NAMES
