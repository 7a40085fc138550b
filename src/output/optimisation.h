/* What the optimiser writes after each pass. With a NULL output these do nothing. */
#pragma once
#include "orbitals/rotation.h"
#include "output/output.h"

typedef enum {
    MC_PASS_ACCEPTED,
    MC_PASS_REJECTED,
    MC_PASS_BACKED_OFF, /* the parameters were worse than earlier ones, which now replace them */
    MC_PASS_MEASURED    /* no step was to be taken */
} mc_pass_outcome;

/* The measurements are of the parameters with which the pass began. Energies are in hartree. */
typedef struct {
    int64_t number; /* in its section, from 0 */
    int64_t samples;
    double timestep, seconds;
    double energy, energy_error, variance, variance_error;
    double change, change_error; /* of the cost, by the best step; NaN if there was none */
    double effective_fraction, damping;
    mc_pass_outcome outcome;
} mc_pass_row;

typedef struct {
    int count;
    const char *const *names;
    const double *values;
    int rotation_count;
    const mc_rotation *rotations[2]; /* whose `stored` is up to date; only vp.h5 gets them */
} mc_parameter_table;

/* The current series' vp.h5. Not for NULL. */
mc_path mc_output_parameter_path(const mc_output *output);

/* Logs the pass and adds it to the results file, in place of any from this one on. Writes the
 * parameters that it ends with there and to vp.h5, and the text of opt.xml. */
mc_status mc_output_write_pass(mc_output *output, const mc_pass_row *pass,
                               const mc_parameter_table *parameters, const char *wavefunction,
                               mc_error *err);

/* Only its line of the log. */
void mc_log_pass(const mc_pass_row *pass);
