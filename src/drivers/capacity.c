#include "drivers/capacity.h"

#include "base/checksum.h"
#include "walkers/population.h"

static const double CHEAP_BYTES = 0x1p28; /* headroom that nobody will miss */
/* Bounds on one rank's sample matrix. */
static const double CPU_SAMPLE_BYTES = 0x1p31, GPU_SAMPLE_BYTES = 0x1p34, MOST_SAMPLES = 0x1p24;
/* The optimiser evaluates stored configurations this many at a time, if it has fewer walkers. */
enum { STORED_BATCH = 256 };
/* An automatic section that has angles keeps this many samples for its matrices. */
static const double ROWS_FOR_A_PARAMETER = 32, FEWEST_ROWS = 16384;

/* The least room that a population of this size is given. */
static double tight_capacity(double walkers)
{
    return ceil(1.1 * walkers + 4 * sqrt(walkers));
}

/* The largest population whose tight capacity fits: the root of the quadratic in sqrt(walkers). */
static int64_t largest_population(int64_t fitting)
{
    const double root = (sqrt(16 + 4.4 * (double)fitting) - 4) / 2.2;
    return (int64_t)(root * root * (1 - 1e-12));
}

int64_t mc_dmc_capacity(int64_t walkers, double reserve, int64_t fitting, size_t walker_bytes)
{
    const double usual = (double)walkers, most = fmin((double)fitting, (double)MC_MAX_WALKERS);
    if (tight_capacity(usual) > most) return 0;
    const double modest = fmax(1.3 * usual + 8 * sqrt(usual), reserve * usual);
    const double cheap = fmin(16 * usual + 64, CHEAP_BYTES / (double)walker_bytes);
    const double generous = fmin(fmax(2 * usual + 32, cheap), most / 2);
    return (int64_t)fmin(ceil(fmax(modest, generous)), most);
}

/* Completes a rank's layout. max_capacity becomes that of the rank with the least memory. */
static mc_status plan(const mc_run *run, mc_layout layout, mc_capacity *fit, mc_error *err)
{
    mc_resources *resources = &fit->resources;
    fit->layout = layout;
    fit->layout.delay_rank = run->setup->model.wavefunction.delay_rank;
    const mc_status status = run->ops->plan(run->tables, &fit->layout, resources, err);
    MC_TRY(mc_ranks_agree(run->ranks, status, err));
    const int geometries = mc_geometry_count(&run->geometries); /* each has tables and slots */
    const double tables = (double)resources->table_bytes / (double)resources->walker_bytes;
    resources->max_capacity =
        (int)fmax(0, (resources->max_capacity - (geometries - 1) * tables) / geometries);
    if (run->ignores_memory) resources->max_capacity = MC_MAX_WALKERS;
    double share = 1;
    if (!run->on_gpu) { /* the driver's own copies come out of the same memory */
        const double own = 2.0 * (double)(sizeof(double) * mc_run_coordinates(run) +
                                          sizeof(mc_walker) + sizeof(mc_step_result));
        share = (double)resources->walker_bytes / ((double)resources->walker_bytes + own);
    }
    resources->max_capacity = (int)mc_ranks_min(run->ranks, share * resources->max_capacity);
    return MC_OK;
}

static int64_t fitting_walkers(const mc_run *run, const mc_capacity *fit)
{
    const int64_t fitting = (int64_t)fit->resources.max_capacity * run->ranks->size;
    return fitting < MC_MAX_WALKERS ? fitting : MC_MAX_WALKERS;
}

int64_t mc_wanted_sample_steps(const mc_section *section, const mc_counts *counts)
{
    const mc_optimiser_spec *spec = &section->optimiser;
    const int64_t measured = counts->steps / section->estimator_period * section->blocks;
    int64_t samples = counts->samples;
    if (spec->automatic)
        samples = spec->final_samples ? spec->final_samples : MC_MOST_AUTOMATIC_SAMPLES;
    const int64_t steps = (samples + counts->walkers - 1) / counts->walkers;
    return spec->automatic || (steps > 0 && steps < measured) ? steps : measured;
}

static int bounded_sample_steps(const mc_run *run, int64_t wanted, int walkers, int parameters)
{
    const double bytes = run->on_gpu ? GPU_SAMPLE_BYTES : CPU_SAMPLE_BYTES;
    const double rows = fmin(bytes / (2.0 * sizeof(double) * parameters), MOST_SAMPLES);
    return (int)fmax(1.0, fmin((double)wanted, rows / walkers));
}

size_t mc_history_reserve(mc_layout *layout, mc_capacity *fit, size_t bytes, uint64_t signature)
{
    const size_t offset = layout->history_bytes;
    const uint64_t words[] = {fit->history_signature, bytes, signature};
    fit->history_signature = mc_short_checksum(words, sizeof words);
    layout->history_bytes += mc_round_up(bytes, 16);
    return offset;
}

/* The sample matrix gives way to the walkers. */
static mc_status plan_section(const mc_run *run, const mc_section *section, const mc_counts *counts,
                              mc_capacity *fit, mc_error *err)
{
    const int walkers = mc_share(counts->target, 0, run->ranks->size);
    const mc_measurements *measurements = mc_measurements_of(&run->estimators, section);
    mc_layout layout = {.walkers = walkers,
                        .crowds = section->crowds,
                        .all_electron_moves = section->all_electron_moves,
                        .observables = measurements ? &measurements->observables : NULL,
                        .derivatives = fit->selection ? &fit->selection->derivatives : NULL};
    const mc_measurement *forces = mc_measured_forces(measurements);
    if (forces && section->method == MC_METHOD_DMC) /* first: the back ends expect it there */
        mc_history_reserve(
            &layout, fit,
            mc_force_history_bytes(forces->observable.forces.components, mc_run_electrons(run)),
            (uint64_t)forces->spec->signature);
    const mc_pure_estimators *pure = mc_pure_estimators_of(&run->estimators, section);
    if (pure) {
        layout.forward_walking = &pure->walk;
        layout.forward_offset = mc_history_reserve(
            &layout, fit, mc_forward_history_bytes(&pure->walk), pure->signature);
    }
    if (fit->selection) {
        const int parameters = mc_parameter_count(layout.derivatives);
        int64_t wanted = mc_wanted_sample_steps(section, counts);
        if (section->optimiser.automatic && layout.derivatives->rotation_count > 0)
            wanted = (int64_t)ceil(fmax(ROWS_FOR_A_PARAMETER * parameters, FEWEST_ROWS) /
                                   (double)counts->walkers);
        fit->sample_steps = bounded_sample_steps(run, wanted, walkers, parameters);
        /* Under DLA the Hamiltonian would change with the orbitals, and bound no energy. */
        layout.without_dla = mc_has_rotations(&run->setup->model.wavefunction) ||
                             run->setup->model.wavefunction.backflow;
    }
    for (;; fit->sample_steps /= 2) {
        layout.sample_capacity = walkers * fit->sample_steps;
        MC_TRY(plan(run, layout, fit, err));
        if (fit->sample_steps <= 1 || fit->resources.max_capacity >= walkers) return MC_OK;
    }
}

mc_status mc_capacity_section(const mc_run *run, const mc_section *section, const mc_counts *counts,
                              const mc_selection *selection, mc_capacity *fit, mc_error *err)
{
    const int ranks = run->ranks->size;
    const bool diffusion = section->method == MC_METHOD_DMC;
    const int64_t walkers = counts->walkers > counts->target ? counts->walkers : counts->target;
    *fit = (mc_capacity){.selection = selection};
    MC_TRY(plan_section(run, section, counts, fit, err));
    const int64_t fitting = fitting_walkers(run, fit);
    const size_t bytes = fit->resources.walker_bytes;
    fit->capacity =
        diffusion ? mc_dmc_capacity(walkers, section->reserve, fitting, bytes) : walkers;
    if (fit->capacity == 0 || fit->capacity > fitting)
        return mc_fail_at(err, mc_section_walkers_origin(section),
                          "%lld walkers of %.3g MB each need more memory than is free on the %s; "
                          "expected at most %lld walkers%s, or more ranks",
                          (long long)walkers, (double)bytes / 1e6, run->on_gpu ? "GPU" : "CPU",
                          (long long)(diffusion ? largest_population(fitting) : fitting),
                          diffusion ? ", which leaves the population room to grow" : "");
    fit->layout.capacity = mc_share(fit->capacity, 0, ranks);
    const int batch = (int)fmin(
        STORED_BATCH, fmin(CHEAP_BYTES / (double)bytes, 0.5 * fit->resources.max_capacity));
    if (selection && batch > fit->layout.capacity) fit->layout.capacity = batch;
    return MC_OK;
}

mc_status mc_capacity_auto_walkers(const mc_run *run, mc_schedule_setting *setting, mc_error *err)
{
    mc_capacity fit = {0};
    MC_TRY(plan(run, (mc_layout){.walkers = 1}, &fit, err));
    const int saturating = (int)mc_ranks_min(run->ranks, fit.resources.saturating_walkers);
    MC_TRY(plan(run, (mc_layout){.walkers = saturating}, &fit, err));
    const double roomy = (double)largest_population(fitting_walkers(run, &fit)) * 0.8;
    setting->roomy_walkers = (int)roomy;
    setting->auto_walkers = (int)fmax(1.0, fmin((double)saturating * run->ranks->size, roomy));
    return MC_OK;
}
