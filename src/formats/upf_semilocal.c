/* The semilocal potential that a UPF file stands for. Few files list it, but Kleinman and
 * Bylander's projector (Phys. Rev. Lett. 48, 1425 (1982)) is made from it and the pseudo-atom's
 * orbital chi:
 *     |beta> D <beta| = |dV chi> <chi dV| / <chi|dV|chi>,   dV = V_l - V_local
 * Both act alike on chi, so dV(r) = D <beta|chi> beta(r) / chi(r). */
#include "formats/upf.h"

#include <math.h>

static const double HARTREE_PER_RYDBERG = 0.5;
static const double LAST_RADIUS = 10;       /* bohr; beyond it, pw.x too takes V to be -Z / r */
static const double SCALE_TOLERANCE = 1e-3; /* writers differ in their rule of integration */

static const char ADVICE[] = "use the potential's semilocal form, in XML";

static mc_status check_kind(const mc_upf *upf, mc_error *err)
{
    if (upf->is_augmented)
        return mc_fail_at(err, upf->origin,
                          "this is an ultrasoft or PAW potential, which has no many-electron "
                          "Hamiltonian; expected a norm-conserving one");
    if (upf->has_core_correction)
        return mc_fail_at(
            err, upf->origin,
            "this potential has a non-linear core correction, so it leaves the core's "
            "exchange and correlation to a density functional; expected one without");
    if (upf->has_spin_orbit)
        return mc_fail_at(err, upf->origin, "this potential has spin-orbit coupling; %s", ADVICE);
    return MC_OK;
}

/* Any orbital gives a dV that leads back to the same projector, so only the projector's scale can
 * show that this is the one it was made from. Writers store either beta = dV chi, with
 * D <beta|chi> = 1, or its dual, with <beta|chi> = +-1. */
static const double *find_own_orbital(const mc_upf *upf, int projector, double *scale)
{
    const mc_upf_function *beta = &upf->projectors.items[projector];
    for (int j = 0; j < upf->orbitals.count; j++) {
        const mc_upf_function *chi = &upf->orbitals.items[j];
        if (chi->l != beta->l) continue;
        double overlap = 0;
        for (int i = 0; i < upf->point_count; i++)
            overlap += beta->values[i] * chi->values[i] * upf->steps[i];
        *scale = upf->strengths[projector] * overlap;
        if (fabs(*scale - 1) < SCALE_TOLERANCE) {
            *scale = 1;
            return chi->values;
        }
        if (fabs(fabs(overlap) - 1) < SCALE_TOLERANCE) {
            *scale = upf->strengths[projector] * copysign(1, overlap);
            return chi->values;
        }
    }
    return NULL;
}

/* Adds dV to v. Next to the origin, where chi may underflow, dV is constant. */
static mc_status add_projector(const mc_upf *upf, int projector, int points, double *v,
                               mc_error *err)
{
    const int l = upf->projectors.items[projector].l;
    const double *beta = upf->projectors.items[projector].values;
    double scale = 0;
    const double *chi = find_own_orbital(upf, projector, &scale);
    if (!chi)
        return mc_fail_at(err, upf->origin,
                          "the file has neither <PP_SEMILOCAL> nor the orbital that its projector "
                          "for l = %d was made from, so its semilocal form cannot be recovered; %s",
                          l, ADVICE);
    int first = 0, end = points;
    while (first < points - 1 && chi[first] == 0) first++;
    while (end > first && beta[end - 1] == 0) end--;
    for (int i = 0; i < end; i++) {
        const int at = i < first ? first : i;
        if (chi[at] == 0 || (chi[at] < 0) != (chi[first] < 0))
            return mc_fail_at(err, upf->origin,
                              "the orbital for l = %d has a node at %.3g bohr, where the semilocal "
                              "form would diverge; %s",
                              l, upf->radii[at], ADVICE);
        v[i] += scale * beta[at] / chi[at];
    }
    return MC_OK;
}

/* Channels without a function of their own are local, as are all above the last. */
static mc_status list_channels(const mc_upf *upf, const mc_upf_functions *functions,
                               mc_pseudopotential_spec *pseudo, mc_error *err)
{
    bool taken[MC_MAX_CHANNELS] = {false};
    pseudo->channel_count = pseudo->local_channel = 0;
    for (int i = 0; i < functions->count; i++) {
        const int l = functions->items[i].l;
        if (taken[l])
            return mc_fail_at(err, upf->origin,
                              "there are several projectors for l = %d, as in ONCV potentials, and "
                              "no semilocal potential is equal to them; expected one for each l",
                              l);
        taken[l] = true;
        if (l >= pseudo->channel_count) pseudo->channel_count = l + 1;
    }
    while (taken[pseudo->local_channel]) pseudo->local_channel++;
    if (pseudo->local_channel == pseudo->channel_count) pseudo->channel_count++;
    return MC_OK;
}

/* Leaves V in rydberg in the place of r V. */
static mc_status fill_channels(const mc_upf *upf, mc_arena *arena, mc_pseudopotential_spec *pseudo,
                               mc_error *err)
{
    const bool listed = upf->semilocal.count > 0;
    const mc_upf_functions *functions = listed ? &upf->semilocal : &upf->projectors;
    MC_TRY(list_channels(upf, functions, pseudo, err));
    for (int l = 0; l < pseudo->channel_count; l++) {
        MC_TRY(MC_ALLOCATE(arena, pseudo->r_times_v[l], pseudo->point_count, err));
        for (int i = 0; upf->local && i < pseudo->point_count; i++)
            pseudo->r_times_v[l][i] = upf->local[i];
    }
    for (int i = 0; i < functions->count; i++) {
        double **v = &pseudo->r_times_v[functions->items[i].l];
        if (listed)
            *v = functions->items[i].values;
        else
            MC_TRY(add_projector(upf, i, pseudo->point_count, *v, err));
    }
    return MC_OK;
}

mc_status mc_upf_read_semilocal(const char *text, mc_arena *arena, mc_pseudopotential_spec *pseudo,
                                const char **doubt, mc_error *err)
{
    mc_upf upf;
    MC_TRY(mc_upf_read_header(pseudo->path, text, arena, &upf, err));
    MC_TRY(check_kind(&upf, err));
    MC_TRY(mc_upf_read_functions(text, arena, &upf, err));
    pseudo->symbol = upf.element;
    pseudo->atomic_number = upf.atomic_number;
    pseudo->valence = upf.valence;
    pseudo->quadrature_rule = MC_DEFAULT_QUADRATURE_RULE;
    pseudo->radii = upf.radii;
    int n = 2;
    while (n < upf.point_count && upf.radii[n - 1] < LAST_RADIUS) n++;
    pseudo->point_count = n;
    MC_TRY(fill_channels(&upf, arena, pseudo, err));
    for (int l = 0; l < pseudo->channel_count; l++)
        for (int i = 0; i < n; i++) {
            double *v = &pseudo->r_times_v[l][i];
            *v = upf.is_coulomb ? -upf.valence : *v * HARTREE_PER_RYDBERG * upf.radii[i];
        }
    pseudo->cutoff = mc_where_channels_meet(pseudo);
    *doubt = NULL;
    if (pseudo->local_channel < pseudo->channel_count - 1)
        *doubt = "has another local channel than its highest";
    else if (upf.is_from_gaussians && pseudo->channel_count > 1)
        *doubt = "was converted from a potential of Gaussian terms";
    return MC_OK;
}
