#include "job/workload.h"

#include "drivers/schedule.h"
#include "formats/molecule.h"
#include "statistics/timestep_check.h"

/* These stand in for what a back end and the walker files will say once they are open. */
enum { CPU_WALKERS_A_THREAD = 16, FEWEST_GPU_WALKERS = 256, MOST_GPU_WALKERS = 4096 };
enum { GPU_ELECTRONS = 1 << 18, STORED_WALKERS = 1024 };

/* A good wave function's variance for each electron in Ha^2, and the time in 1/Ha over which its
 * local energies are correlated. With the fewest blocks they give the length of a run to a target.
 */
static const double VARIANCE = 0.03, CORRELATION_TIME = 1, FEWEST_BLOCKS = 32;

static int count_electrons(const mc_input *input)
{
    const int *counts = input->model.system.electrons.count;
    return counts[0] + counts[1] > 0 ? counts[0] + counts[1] : 1;
}

static mc_section_work work_of(const mc_section *section, const mc_counts *counts, int electrons)
{
    const double walkers = (double)counts->target, block = walkers * (double)counts->steps;
    if (mc_is_in_reserve(&section->extrapolation)) return (mc_section_work){walkers, 0, 0};
    const double target = section->target_error;
    double steps = block * section->blocks;
    if (target > 0 && section->timestep > 0) {
        const double correlated = fmax(1, CORRELATION_TIME / section->timestep);
        const double needed = VARIANCE * electrons * correlated / (target * target);
        steps = fmin(steps, fmax(needed, FEWEST_BLOCKS * block));
    }
    if (section->optimiser.automatic) steps += MC_MOST_AUTOMATIC_SAMPLES;
    const double warm_up = section->method == MC_METHOD_DMC ? 0 : walkers * section->warmup_steps;
    return (mc_section_work){walkers, steps / section->estimator_period,
                             (steps + warm_up) * section->substeps};
}

mc_status mc_workload_count(const mc_input *input, mc_machine machine, mc_arena *arena,
                            mc_section_work **work, mc_error *err)
{
    const mc_job *job = &input->job;
    const int electrons = count_electrons(input);
    const double busy =
        machine.on_gpu
            ? fmin(fmax((double)GPU_ELECTRONS / electrons, FEWEST_GPU_WALKERS), MOST_GPU_WALKERS)
            : CPU_WALKERS_A_THREAD * machine.threads;
    const mc_schedule_setting setting = {
        .ranks = machine.ranks,
        .threads = machine.on_gpu ? 1 : machine.threads,
        .auto_walkers = (int)fmin(busy * machine.ranks, MC_MAX_WALKERS),
        .roomy_walkers = MC_MAX_WALKERS,
        .electrons = electrons,
        .stored_walkers = job->walker_set_count > 0 ? STORED_WALKERS : 0,
        .on_gpu = machine.on_gpu};
    mc_counts *counts;
    MC_TRY(MC_ALLOCATE(arena, counts, job->section_count, err));
    MC_TRY(MC_ALLOCATE(arena, *work, job->section_count, err));
    MC_TRY(mc_schedule_count(job, &setting, 0, counts, err));
    for (int k = 0; k < job->section_count; k++)
        (*work)[k] = work_of(&job->sections[k], &counts[k], electrons);
    return MC_OK;
}

/* Seconds for one step. They were fitted to an H100 and the server that holds it; docs/running.md
 * has the measurements. */
typedef struct {
    double on_thread; /* of one walker */
    double latency;   /* of the GPU, however few its walkers */
} step_cost;

static const double GPU_START_SECONDS = 0.8;
static const double THREADS_A_GPU = 300; /* that make as many steps as it does when it is full */

static step_cost cost_of_step(const mc_input *input)
{
    const mc_model_spec *model = &input->model;
    const mc_orbital_spec *orbitals = model->wavefunction.determinants[0].orbitals;
    const bool periodic = mc_has_images(&model->system.cell);
    const double n = count_electrons(input);
    step_cost cost = {n * (0.4e-6 + 0.03e-6 * n), 50e-6 + 4e-6 * n};
    if (model->hamiltonian.pseudo.present)
        cost = (step_cost){n * (4e-6 + 0.2e-6 * n), 150e-6 + 8e-6 * n};
    if (periodic && orbitals && orbitals->family == MC_LCAO) /* a sum over images at each point */
        cost = (step_cost){20 * cost.on_thread, 3 * cost.latency};
    if (model->wavefunction.expansion)
        cost.on_thread += 5e-9 * n * model->wavefunction.expansion->term_count;
    if (model->wavefunction.backflow) { /* each move, and each quadrature point, shifts many rows */
        const double factor = model->hamiltonian.pseudo.present ? 100 : 10;
        cost = (step_cost){factor * cost.on_thread, factor * cost.latency};
    }
    return cost;
}

static double seconds_a_sweep(step_cost cost, mc_machine machine, double walkers)
{
    const double own = ceil(walkers / machine.ranks);
    if (machine.on_gpu) return (cost.latency + own * cost.on_thread / THREADS_A_GPU) / walkers;
    return ceil(own / machine.threads) * cost.on_thread / walkers;
}

/* On the CPU. One thread takes some 15 s for 264 functions. */
static double hartree_fock_seconds(const mc_molecule *molecule, int threads)
{
    if (!molecule || molecule->source) return 0;
    return 15 * pow(molecule->orbitals.function_count / 264.0, 3) / threads;
}

/* Where the walker counts follow from the device, both are timed for the larger number of samples.
 * A twist average starts the GPU once for many such jobs. */
bool mc_cpu_is_faster(const mc_input *input, int ranks, int threads)
{
    const mc_machine cpu = {ranks, threads, false}, gpu = {ranks, threads, true};
    const step_cost cost = cost_of_step(input);
    mc_arena arena = {0};
    mc_error ignored; /* the run will report it */
    mc_section_work *on_cpu, *on_gpu;
    const bool suits_cpu = mc_workload_count(input, cpu, &arena, &on_cpu, &ignored) == MC_OK;
    const bool suits_gpu = mc_workload_count(input, gpu, &arena, &on_gpu, &ignored) == MC_OK;
    double gain = input->twists ? 0 : GPU_START_SECONDS;
    gain -= hartree_fock_seconds(input->molecule, threads);
    for (int k = 0; suits_cpu && suits_gpu && k < input->job.section_count; k++) {
        const bool has_target = input->job.sections[k].target_error > 0;
        const double most = fmax(on_cpu[k].sweeps, on_gpu[k].sweeps);
        gain +=
            (has_target ? on_gpu[k].sweeps : most) * seconds_a_sweep(cost, gpu, on_gpu[k].walkers);
        gain -=
            (has_target ? on_cpu[k].sweeps : most) * seconds_a_sweep(cost, cpu, on_cpu[k].walkers);
    }
    mc_arena_release(&arena);
    return suits_cpu && (!suits_gpu || gain > 0);
}
