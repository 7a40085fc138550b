#include "relax/shape.h"

#include "base/constants.h"

#include <math.h>
#include <string.h>

mc_status mc_shape_tabulate(const mc_relax_outlook *minimum, int size, int atoms, mc_arena *arena,
                            mc_shape_table *table, mc_error *err)
{
    const mc_internals *all = &minimum->internals;
    const double unit = atoms == 2 ? 1 : 180 / MC_PI;
    *table = (mc_shape_table){0};
    MC_TRY(MC_ALLOCATE(arena, table->atoms, (size_t)all->count * atoms, err));
    MC_TRY(MC_ALLOCATE(arena, table->means, all->count, err));
    MC_TRY(MC_ALLOCATE(arena, table->errors, all->count, err));
    MC_TRY(MC_ALLOCATE(arena, table->is_weak, all->count, err));
    for (const mc_internal *c = all->list; c < all->list + all->count; c++) {
        if (c->atom_count != atoms || c->kind == MC_IMPROPER) continue;
        mc_internal shown = *c;
        double error = mc_internal_error(c, minimum->positions, minimum->covariance, size);
        if (c->kind == MC_LINEAR_BEND) { /* both of its bends take a straight angle below 180 */
            shown.kind = MC_ANGLE;
            error =
                hypot(error, mc_internal_error(++c, minimum->positions, minimum->covariance, size));
        }
        memcpy(table->atoms + (size_t)table->count * atoms, c->atoms, atoms * sizeof *c->atoms);
        table->means[table->count] = unit * mc_internal_value(&shown, minimum->positions);
        table->errors[table->count] = unit * error;
        table->is_weak[table->count++] = c->is_weak;
    }
    return MC_OK;
}
