/* Compiled for each precision and instruction set. */
#include "cpu/hamiltonian/quadrature.h"
#include "hamiltonian/spin_orbit.h"

static const mc_projector *projector_of(const mc_model *model, int ion)
{
    return &model->hamiltonian.nonlocal.projectors[model->system.ion_species[ion]];
}

mc_reach mc_quadrature_reach(const mc_model *model)
{
    const mc_nonlocal *nonlocal = &model->hamiltonian.nonlocal;
    mc_reach reach = {0};
    for (int s = 0; nonlocal->present && s < model->system.species_count; s++)
        if (nonlocal->projectors[s].point_count > 0)
            mc_reach_extend(&reach, MC_IONS, nonlocal->projectors[s].search);
    return reach;
}

mc_status mc_quadrature_create(mc_quadrature *quadrature, const mc_model *model,
                               const mc_cpu_jastrow *jastrow, mc_arena *arena, mc_error *err)
{
    const mc_nonlocal *nonlocal = &model->hamiltonian.nonlocal;
    const mc_system *system = &model->system;
    *quadrature = (mc_quadrature){.model = model, .determinant_only = nonlocal->determinant_only};
    if (!nonlocal->present) return MC_OK;
    /* Rounding at the very edge of a range may admit one ion more than the bound. */
    const size_t spheres = (system->electron_count + 1UL) * (nonlocal->max_ions_in_range + 1);
    const size_t points = quadrature->point_capacity = spheres * nonlocal->max_points;
    MC_TRY(MC_ALLOCATE(arena, quadrature->spheres, spheres, err));
    MC_TRY(MC_ALLOCATE(arena, quadrature->points, points, err));
    MC_TRY(MC_ALLOCATE(arena, quadrature->terms, points, err));
    MC_TRY(MC_ALLOCATE(arena, quadrature->order, points, err));
    if (system->spinors) MC_TRY(MC_ALLOCATE(arena, quadrature->components, points, err));
    if (nonlocal->spin_orbit) MC_TRY(MC_ALLOCATE(arena, quadrature->spin_orbit, points, err));
    if (nonlocal->l2) MC_TRY(MC_ALLOCATE(arena, quadrature->l2, points, err));
    MC_TRY(MC_ALLOCATE(arena, quadrature->directions, system->species_count, err));
    MC_TRY(MC_ALLOCATE(arena, quadrature->disturbed, system->ion_count, err));
    MC_TRY(MC_ALLOCATE(arena, quadrature->range, mc_padded(system->ion_count), err));
    MC_TRY(MC_ALLOCATE(arena, quadrature->first_at_ion, system->ion_count, err));
    double longest = 0;
    for (int ion = 0; ion < system->ion_count; ion++) {
        const mc_projector *projector = projector_of(model, ion);
        quadrature->range[ion] = (mc_real)projector->range;
        longest = fmax(longest, quadrature->range[ion]);
    }
    for (mc_partner_set set = 0; set < MC_PARTNER_SETS; set++)
        MC_TRY(mc_neighbours_create(&quadrature->neighbours[set], system, set,
                                    jastrow->reach.search[set], jastrow->cutoff[set], longest,
                                    arena, err));
    return MC_OK;
}

void mc_quadrature_begin(mc_quadrature *quadrature, mc_stream stream)
{
    const mc_model *model = quadrature->model;
    quadrature->sphere_count = quadrature->point_count = 0;
    for (int s = 0; s < model->system.species_count; s++) {
        const mc_projector *projector = &model->hamiltonian.nonlocal.projectors[s];
        if (projector->channels == 0) continue;
        double rotation[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
        if (projector->rotate) mc_draw_rotation(stream, s, rotation);
        for (int p = 0; p < projector->point_count; p++) {
            const double *n = projector->directions[p];
            for (int a = 0; a < 3; a++)
                quadrature->directions[s][p][a] =
                    rotation[a][0] * n[0] + rotation[a][1] * n[1] + rotation[a][2] * n[2];
        }
    }
}

static void add_sphere(mc_quadrature *quadrature, mc_sphere sphere, const double position[3])
{
    const mc_model *model = quadrature->model;
    double(*directions)[3] = quadrature->directions[model->system.ion_species[sphere.ion]];
    sphere.first_point = quadrature->point_count;
    for (int a = 0; a < 3; a++) sphere.centre[a] = position[a] - sphere.d[a];
    quadrature->spheres[quadrature->sphere_count++] = sphere;
    const mc_projector *projector = projector_of(model, sphere.ion);
    const int count = projector->point_count;
    mc_trial_point *points = quadrature->points + sphere.first_point;
    for (int p = 0; p < count; p++) {
        points[p].electron = sphere.electron;
        for (int a = 0; a < 3; a++) points[p].r[a] = sphere.centre[a] + sphere.r * directions[p][a];
    }
    for (int p = projector->rule_points; p < count; p++) {
        double n[3];
        mc_l2_direction(p - projector->rule_points, sphere.d, sphere.r, n);
        for (int a = 0; a < 3; a++) points[p].r[a] = sphere.centre[a] + sphere.r * n[a];
    }
    quadrature->point_count += count;
}

void mc_quadrature_add_electron(mc_worker *worker, int electron, mc_real jastrow)
{
    mc_quadrature *quadrature = &worker->quadrature;
    const mc_separations *ions = &worker->around.from[MC_IONS];
    for (int first = 0; first < ions->count; first += MC_LANES) {
        if (!mc_any(mc_load(ions->r + first) < mc_load(quadrature->range + first))) continue;
        for (int ion = first; ion < first + MC_LANES; ion++) {
            if (!(ions->r[ion] < quadrature->range[ion])) continue;
            const mc_sphere sphere = {.electron = electron,
                                      .ion = ion,
                                      .r = ions->r[ion],
                                      .d = {ions->d[0][ion], ions->d[1][ion], ions->d[2][ion]},
                                      .jastrow = jastrow};
            add_sphere(quadrature, sphere, worker->positions[electron]);
        }
    }
}

static mc_real radial_value(const mc_radial *f, mc_real r)
{
    mc_real t;
    const ptrdiff_t row = mc_radial_locate(r, (mc_real)f->scale, (mc_real)f->intervals, &t);
    const double *c = f->coefficients + 4 * row;
    return mc_cubic((mc_real[]){(mc_real)c[0], (mc_real)c[1], (mc_real)c[2], (mc_real)c[3]}, t);
}

/* Turns the components at a sphere's points into their ratios and spin-orbit terms. */
static void combine_components(const mc_quadrature *quadrature, const mc_sphere *sphere,
                               double spin)
{
    const mc_model *model = quadrature->model;
    const mc_projector *projector = projector_of(model, sphere->ion);
    double(*directions)[3] = quadrature->directions[model->system.ion_species[sphere->ion]];
    const mc_spin_phase phase = {(mc_real)cos(spin), (mc_real)sin(spin)};
    mc_real potential[MC_MAX_CHANNELS - 1], ratio[2], slope[2];
    for (int k = 0; k < projector->spin_orbit_count; k++)
        potential[k] = radial_value(&projector->spin_orbit[k], sphere->r);
    for (int q = 0, p = sphere->first_point; q < projector->point_count; q++, p++) {
        mc_spinor_combine(quadrature->components[p], phase, ratio, slope);
        quadrature->terms[p] = ratio[0];
        if (!quadrature->spin_orbit) continue;
        quadrature->spin_orbit[p] =
            (mc_real)projector->weights[q] *
            mc_spin_orbit_term(potential, projector->spin_orbit_count, sphere->d, sphere->r,
                               directions[q], quadrature->components[p], phase);
    }
}

void mc_quadrature_find_ratios(mc_worker *worker, int first_sphere)
{
    const mc_quadrature *quadrature = &worker->quadrature;
    const int first = mc_quadrature_first_point(quadrature, first_sphere);
    const mc_ratio_request request = {.count = quadrature->point_count - first,
                                      .points = quadrature->points + first,
                                      .order = quadrature->order,
                                      .ratios = quadrature->terms + first,
                                      .components =
                                          worker->spins ? quadrature->components + first : NULL};
    worker->fermion_ops->ratios(worker->fermion, request);
    for (int s = first_sphere; worker->spins && s < quadrature->sphere_count; s++)
        combine_components(quadrature, &quadrature->spheres[s],
                           worker->spins[quadrature->spheres[s].electron]);
}

/* Sets a sphere's L2 terms from its ratios. */
static void differentiate_angles(const mc_quadrature *quadrature, const mc_sphere *sphere)
{
    const mc_projector *projector = projector_of(quadrature->model, sphere->ion);
    const int first = sphere->first_point, rule = projector->rule_points;
    for (int p = first; p < first + rule; p++) quadrature->l2[p] = 0;
    if (projector->point_count == rule) return;
    const mc_real v = radial_value(&projector->l2, sphere->r);
    for (int q = 0, p = first + rule; q < MC_L2_POINTS; q++, p++)
        quadrature->l2[p] = v * mc_l2_weight(q) * quadrature->terms[p];
}

void mc_quadrature_l2_sums(const mc_worker *worker, mc_real sums[MC_L2_SUMS])
{
    const mc_separations *ions = &worker->around.from[MC_IONS];
    for (int k = 0; k < MC_L2_SUMS; k++) sums[k] = 0;
    for (int ion = 0; ion < ions->count; ion++) {
        if (!(ions->r[ion] < worker->quadrature.range[ion])) continue;
        const mc_projector *projector = projector_of(worker->quadrature.model, ion);
        if (projector->point_count > projector->rule_points)
            mc_l2_add_ion(radial_value(&projector->l2, ions->r[ion]),
                          (mc_real[]){ions->d[0][ion], ions->d[1][ion], ions->d[2][ion]}, sums);
    }
}

bool mc_quadrature_offer_t_move(const mc_worker *worker, mc_t_move_draw draw,
                                mc_t_move_offer *offer)
{
    const mc_separations *ions = &worker->around.from[MC_IONS];
    for (int ion = 0; ion < ions->count; ion++) {
        if (!(ions->r[ion] < worker->quadrature.range[ion])) continue;
        const mc_projector *projector = projector_of(worker->quadrature.model, ion);
        const mc_real d[3] = {ions->d[0][ion], ions->d[1][ion], ions->d[2][ion]};
        mc_real potential[MC_MAX_CHANNELS];
        for (int l = 0; l < projector->channels; l++)
            potential[l] = radial_value(&projector->potential[l], ions->r[ion]);
        if (mc_offer_t_move(worker->rule->timestep, &draw, potential, projector->channels, d,
                            ions->r[ion], offer))
            return true;
    }
    return false;
}

/* Multiplies a sphere's ratios by w_q sum_l (2l + 1) dV_l(r) P_l(n_q . d / r). */
static void project(const mc_quadrature *quadrature, const mc_sphere *sphere)
{
    const mc_model *model = quadrature->model;
    const mc_projector *projector = projector_of(model, sphere->ion);
    double(*directions)[3] = quadrature->directions[model->system.ion_species[sphere->ion]];
    mc_real potential[MC_MAX_CHANNELS];
    for (int l = 0; l < projector->channels; l++)
        potential[l] = radial_value(&projector->potential[l], sphere->r);
    for (int p = 0; p < projector->point_count; p++) {
        const mc_real n[3] = {(mc_real)directions[p][0], (mc_real)directions[p][1],
                              (mc_real)directions[p][2]};
        if (quadrature->ratios)
            quadrature->ratios[sphere->first_point + p] =
                (mc_point_ratios){quadrature->terms[sphere->first_point + p],
                                  model->hamiltonian.nonlocal.determinant_only ? -1 : 1};
        quadrature->terms[sphere->first_point + p] *=
            (mc_real)projector->weights[p] *
            mc_projector_sum(potential, projector->channels, n, sphere->d, sphere->r);
    }
}

static void apply_jastrow(const mc_worker *worker, int index)
{
    const mc_quadrature *quadrature = &worker->quadrature;
    const mc_sphere *sphere = &quadrature->spheres[index];
    const bool determinant_only = quadrature->determinant_only;
    const bool t_moves = worker->rule->t_moves != MC_T_MOVES_OFF;
    const int end = mc_quadrature_first_point(quadrature, index + 1);
    for (int first = sphere->first_point; first < end; first += MC_BATCH_POINTS) {
        const mc_point_batch offsets =
            mc_batch_offsets(quadrature->points + first, end - first, sphere->centre);
        const mc_batch_values moved =
            mc_cpu_jastrow_values(&worker->tables->jastrow, &worker->around, quadrature->neighbours,
                                  sphere->ion, sphere->electron, &offsets);
        mc_real *terms = quadrature->terms + first;
        for (int p = 0; p < MC_BATCH_POINTS && first + p < end; p++) {
            const mc_real ratio = exp(sphere->jastrow - moved.points[p]);
            if (quadrature->ratios && mc_has_jastrow_ratio(terms[p], determinant_only, t_moves))
                quadrature->ratios[first + p].jastrow = ratio;
            terms[p] = mc_nonlocal_term(terms[p], ratio, determinant_only, t_moves);
            if (quadrature->spin_orbit) quadrature->spin_orbit[first + p] *= ratio;
            if (quadrature->l2) quadrature->l2[first + p] *= ratio;
        }
    }
}

/* Ion by ion, since an ion's spheres share its neighbours. */
static void apply_jastrow_ratios(mc_worker *worker, int first_sphere)
{
    mc_quadrature *quadrature = &worker->quadrature;
    mc_sphere *spheres = quadrature->spheres;
    for (int s = first_sphere; s < quadrature->sphere_count; s++)
        quadrature->first_at_ion[spheres[s].ion] = -1;
    for (int s = quadrature->sphere_count - 1; s >= first_sphere; s--) {
        spheres[s].next_at_ion = quadrature->first_at_ion[spheres[s].ion];
        quadrature->first_at_ion[spheres[s].ion] = s;
    }
    for (int head = first_sphere; head < quadrature->sphere_count; head++) {
        if (quadrature->first_at_ion[spheres[head].ion] != head) continue;
        for (mc_partner_set set = 0; set < MC_PARTNER_SETS; set++)
            if (worker->tables->jastrow.reach.wanted[set])
                mc_neighbours_find(&quadrature->neighbours[set], &worker->around,
                                   spheres[head].ion);
        for (int s = head; s >= 0; s = spheres[s].next_at_ion) apply_jastrow(worker, s);
    }
}

double mc_quadrature_find_terms(mc_worker *worker, int first_sphere)
{
    const mc_quadrature *quadrature = &worker->quadrature;
    for (int s = first_sphere; s < quadrature->sphere_count; s++) {
        if (quadrature->l2) differentiate_angles(quadrature, &quadrature->spheres[s]);
        project(quadrature, &quadrature->spheres[s]);
    }
    const bool left_out = quadrature->determinant_only && worker->rule->t_moves == MC_T_MOVES_OFF &&
                          !quadrature->spin_orbit && !quadrature->l2;
    if (!mc_cpu_jastrow_is_empty(&worker->tables->jastrow) && !left_out)
        apply_jastrow_ratios(worker, first_sphere);
    double sum = 0;
    for (int p = mc_quadrature_first_point(quadrature, first_sphere); p < quadrature->point_count;
         p++)
        sum += quadrature->terms[p];
    return sum;
}
