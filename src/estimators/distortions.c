#include "estimators/distortions.h"

#include "base/log.h"
#include "system/distance.h"

#include <stdio.h>

static const double GPA = 29421.015697; /* in a hartree for each cubic bohr */
/* Less than these is rounding: a strain, and a shift in bohr. */
static const double NO_STRAIN = 1e-7, NO_SHIFT = 1e-6;
static const double SAME_DIRECTION = 2e-3; /* radians */

/* The distortions on one line, by their coordinates along it. */
typedef struct {
    int count, members[MC_MAX_DISTORTIONS];
    double x[MC_MAX_DISTORTIONS];
} line;

static double strain_product(const mc_distortion *a, const mc_distortion *b)
{
    return mc_dot(a->strain[0], b->strain[0]) + mc_dot(a->strain[1], b->strain[1]) +
           mc_dot(a->strain[2], b->strain[2]);
}

static double shift_product(const mc_distortions *set, const mc_distortion *a,
                            const mc_distortion *b)
{
    double sum = 0;
    for (int i = 0; i < set->atoms; i++) sum += mc_dot(a->shifts[i], b->shifts[i]);
    return sum;
}

/* A strain counts as the displacement that it makes across the cell. */
static double product(const mc_distortions *set, const mc_distortion *a, const mc_distortion *b)
{
    return pow(set->cell.volume, 2.0 / 3) * strain_product(a, b) + shift_product(set, a, b);
}

static bool is_strained(const mc_distortion *d)
{
    return strain_product(d, d) > NO_STRAIN * NO_STRAIN;
}

static bool has_shifts(const mc_distortions *set, const mc_distortion *distortion)
{
    return shift_product(set, distortion, distortion) > NO_SHIFT * NO_SHIFT;
}

static double dilation_of(const mc_distortion *d)
{
    return (d->strain[0][0] + d->strain[1][1] + d->strain[2][2]) / 3;
}

static bool is_isotropic(const mc_distortion *d)
{
    return 3 * pow(dilation_of(d), 2) >
           (1 - SAME_DIRECTION * SAME_DIRECTION) * strain_product(d, d);
}

/* The norm of the strain or of the shifts. A change of volume takes the Eulerian strain
 * ((V_0 / V)^(2/3) - 1) / 2, in which an equation of state is nearly a parabola. */
static double coordinate_of(const mc_distortions *set, const mc_distortion *first,
                            const mc_distortion *d)
{
    if (!is_strained(first))
        return shift_product(set, first, d) / sqrt(shift_product(set, first, first));
    if (is_isotropic(first)) return (pow(1 + dilation_of(d), -2) - 1) / 2;
    return strain_product(first, d) / sqrt(strain_product(first, first));
}

static mc_status gather_line(const mc_distortions *set, int first, bool *taken, line *found,
                             mc_error *err)
{
    const mc_distortion *a = &set->list[first];
    *found = (line){0};
    for (int k = first; k < set->count; k++) {
        const mc_distortion *b = &set->list[k];
        const double cosine2 =
            pow(product(set, a, b), 2) / (product(set, a, a) * product(set, b, b));
        if (taken[k] || cosine2 < 1 - SAME_DIRECTION * SAME_DIRECTION) continue;
        const double x = coordinate_of(set, a, b);
        for (int j = 0; j < found->count; j++)
            if (fabs(x - found->x[j]) < 0.05 * fabs(x))
                return mc_fail_at(err, b->origin,
                                  "%s has nearly the geometry of %s; expected distortions that "
                                  "differ by 5%% or more",
                                  b->file, set->list[found->members[j]].file);
        taken[k] = true;
        found->members[found->count] = k;
        found->x[found->count++] = x;
    }
    return MC_OK;
}

/* Adds a E' + b E'' at x = 0, of Lagrange's polynomial through the line and through 0. */
static mc_energy_combination *add_derivative(mc_distortions *set, const line *on, const char *name,
                                             const char *unit, double a, double b)
{
    mc_energy_combination *made = &set->combinations[set->combination_count++];
    *made = (mc_energy_combination){.unit = unit};
    snprintf(made->name, sizeof made->name, "%s_%d", name, on->members[0] + 1);
    for (int k = 0; k < on->count; k++) {
        double slope = 1 / on->x[k], inverses = 0;
        for (int j = 0; j < on->count; j++) {
            if (j == k) continue;
            slope *= on->x[j] / (on->x[j] - on->x[k]);
            inverses += 1 / on->x[j];
        }
        made->factors[on->members[k]] = slope * (a - 2 * b * inverses);
    }
    return made;
}

/* That of the motion about the centre of mass, for a coordinate of 1 bohr. */
static double mode_mass(const mc_distortions *set, const mc_distortion *d)
{
    double total = 0, inertia = 0, momentum[3] = {0};
    for (int i = 0; i < set->atoms; i++) {
        if (!(set->masses[i] > 0)) return 0;
        total += set->masses[i];
        inertia += set->masses[i] * mc_dot(d->shifts[i], d->shifts[i]);
        for (int a = 0; a < 3; a++) momentum[a] += set->masses[i] * d->shifts[i][a];
    }
    const double internal = inertia - mc_dot(momentum, momentum) / total;
    return internal > 1e-6 * inertia ? internal / shift_product(set, d, d) : 0;
}

static void add_quantities(mc_distortions *set, const line *on)
{
    const mc_distortion *first = &set->list[on->members[0]];
    const double per_volume = GPA / (set->cells * set->cell.volume);
    const bool curves = on->count > 1;
    if (!is_strained(first)) {
        add_derivative(set, on, "Force", "hartree/bohr", -1 / set->cells, 0);
        if (!curves) return;
        mc_energy_combination *constant =
            add_derivative(set, on, "ForceConstant", "hartree/bohr^2", 0, 1 / set->cells);
        constant->mass = mode_mass(set, first);
        snprintf(constant->mass_name, sizeof constant->mass_name, "mode_mass_%d",
                 (on->members[0] + 1) % 100);
    } else if (is_isotropic(first)) {
        add_derivative(set, on, "Pressure", "GPa", per_volume / 3, 0);
        if (curves)
            add_derivative(set, on, "BulkModulus", "GPa", 5 * per_volume / 9, per_volume / 9);
    } else {
        add_derivative(set, on, "Stress", "GPa", per_volume, 0);
        if (curves) add_derivative(set, on, "ElasticModulus", "GPa", 0, per_volume);
    }
}

static void log_line(const mc_distortions *set, const line *on)
{
    const mc_distortion *first = &set->list[on->members[0]];
    for (int k = 0; k < on->count; k++) {
        const mc_distortion *d = &set->list[on->members[k]];
        const int number = on->members[k] + 1;
        if (!is_strained(first))
            mc_log("Distortion %d: %s, a displacement of %+.5g bohr", number, d->file, on->x[k]);
        else if (is_isotropic(first))
            mc_log("Distortion %d: %s, a change of volume by %+.4g%%", number, d->file,
                   100 * (pow(1 + dilation_of(d), 3) - 1));
        else
            mc_log("Distortion %d: %s, a strain of %+.5g", number, d->file, on->x[k]);
    }
    if (on->count == 1)
        mc_log("  it has no multiple, so its slope holds halfway to it; add the opposite one for "
               "the slope and the curvature of the input's crystal");
}

mc_status mc_distortions_combine(mc_distortions *set, mc_error *err)
{
    bool taken[MC_MAX_DISTORTIONS] = {0};
    for (int k = 0; k < set->count; k++) {
        const mc_distortion *d = &set->list[k];
        if (!is_strained(d) && !has_shifts(set, d))
            return mc_fail_at(err, d->origin,
                              "%s has the crystal's own geometry; expected a displacement or a "
                              "strain",
                              d->file);
        mc_energy_combination *difference = &set->combinations[set->combination_count++];
        *difference = (mc_energy_combination){.unit = "hartree"};
        difference->factors[k] = 1;
        snprintf(difference->name, sizeof difference->name, "Difference_%d", k + 1);
    }
    for (int k = 0; k < set->count; k++) {
        if (taken[k]) continue;
        line on;
        MC_TRY(gather_line(set, k, taken, &on, err));
        log_line(set, &on);
        add_quantities(set, &on);
    }
    return MC_OK;
}
