#include "model/shared.h"

#include <string.h>

typedef struct {
    const mc_ranks *ranks;
    mc_arena *arena;
    mc_shared_model *shared;
    mc_error *err;
} sharing;

/* Rank 0 announces the size of each table that it needs, and 0 when it has finished or failed. */
static void *make_announced_table(const sharing *context, size_t bytes)
{
    mc_ranks_broadcast(context->ranks, 0, &bytes, sizeof bytes);
    if (bytes == 0) return NULL;
    mc_node_memory *table = &context->shared->tables[context->shared->table_count++];
    *table = mc_node_memory_create(context->ranks, bytes);
    return table->data;
}

static mc_status acquire_table(void *context, size_t bytes, void **table, mc_error *err)
{
    (void)err;
    *table = make_announced_table(context, bytes);
    return MC_OK;
}

/* Gives the other ranks their own copy of the array that rank 0's pointer at `address` names. */
static mc_status share_array(const sharing *context, void *address, size_t count, size_t size)
{
    mc_status status = MC_OK;
    if (count == 0) return MC_OK;
    if (context->ranks->rank != 0)
        status = mc_arena_allocate(context->arena, address, count, size, context->err);
    MC_TRY(mc_ranks_agree(context->ranks, status, context->err));
    void *array;
    memcpy(&array, address, sizeof array);
    mc_ranks_broadcast(context->ranks, 0, array, count * size);
    return MC_OK;
}

static void share_table(const sharing *context, mc_spline *spline)
{
    const mc_node_memory *tables = context->shared->tables;
    int which = spline->table != tables[0].data;
    mc_ranks_broadcast(context->ranks, 0, &which, sizeof which);
    spline->table = tables[which].data;
    mc_node_memory_spread(context->ranks, &tables[which]);
}

static mc_status share_set(const sharing *context, const mc_orbitals **address)
{
    MC_TRY(share_array(context, (void *)address, 1, sizeof **address));
    mc_orbitals *set = (mc_orbitals *)*address; /* from the arena, on every rank */
    if (set->family == MC_SPLINE) share_table(context, &set->spline);
    const mc_orbital_arrays arrays = mc_orbitals_list_arrays(set);
    for (const mc_orbital_array *array = arrays.list; array < arrays.list + arrays.count; array++)
        MC_TRY(share_array(context, array->address, array->count, array->size));
    return MC_OK;
}

static mc_status share_orbitals(const sharing *context, mc_wavefunction *wavefunction)
{
    mc_wavefunction first = *wavefunction; /* rank 0's, whose pointers are only compared */
    mc_ranks_broadcast(context->ranks, 0, &first, sizeof first);
    wavefunction->is_complex = first.is_complex;
    for (int spin = 0; spin < MC_SPINS; spin++) {
        if (spin > 0 && first.orbitals[spin] == first.orbitals[0])
            wavefunction->orbitals[spin] = wavefunction->orbitals[0];
        else if (first.orbitals[spin])
            MC_TRY(share_set(context, &wavefunction->orbitals[spin]));
    }
    return MC_OK;
}

mc_status mc_shared_model_build(const mc_model_spec *spec, const mc_ranks *ranks, mc_arena *arena,
                                mc_shared_model *shared, mc_error *err)
{
    if (ranks->size == 1) return mc_model_build(spec, NULL, arena, &shared->setup, err);
    sharing context = {ranks, arena, shared, err};
    mc_model *model = &shared->setup.model;
    mc_status status = mc_model_prepare(spec, arena, &shared->setup, err);
    if (ranks->rank == 0) {
        const mc_table_memory memory = {acquire_table, &context};
        if (status == MC_OK)
            status = mc_wavefunction_add_orbitals(&spec->wavefunction, &model->system, &memory,
                                                  arena, &model->wavefunction, err);
        make_announced_table(&context, 0);
    } else {
        while (make_announced_table(&context, 0)) continue;
    }
    MC_TRY(mc_ranks_agree(ranks, status, err));
    MC_TRY(share_orbitals(&context, &model->wavefunction));
    return mc_ranks_agree(ranks, mc_model_finish(spec, arena, &shared->setup, err), err);
}

void mc_shared_model_release(mc_shared_model *shared)
{
    while (shared->table_count > 0) mc_node_memory_destroy(&shared->tables[--shared->table_count]);
}
