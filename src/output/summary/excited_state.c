#include "output/summary/excited_state.h"

#include "base/log.h"
#include "output/state.h"
#include "output/summary/estimate_record.h"

#include <math.h>

static void store_lower_states(mc_hdf5 *draft, const mc_excited_state *state)
{
    const mc_hdf5_shape shape = {1, {(hsize_t)state->root}};
    mc_hdf5_write(draft, "/state/lower_energies", H5T_NATIVE_DOUBLE, shape, state->energies);
    mc_hdf5_write(draft, "/state/lower_errors", H5T_NATIVE_DOUBLE, shape, state->errors);
    mc_hdf5_write(draft, "/state/overlaps", H5T_NATIVE_DOUBLE, shape, state->overlaps);
    mc_hdf5_set_integer(draft, "/state", "root", state->root);
    for (int k = 0; k < state->root; k++) {
        const mc_estimate energy = {.mean = state->energies[k], .error = state->errors[k]};
        mc_estimate_log(mc_path_of("Root %d", k).text, &energy,
                        mc_path_of("Ha, with an overlap of %.3f", state->overlaps[k]).text);
    }
}

mc_status mc_output_write_state(mc_output *output, const mc_excited_state *state, mc_error *err)
{
    if (!output) return MC_OK;
    mc_hdf5 draft = mc_results_edit(&output->results);
    if (state->root > 0) {
        mc_log("The state is root %d:", state->root);
        store_lower_states(&draft, state);
    }
    if (!isnan(state->spin_squared.mean)) {
        mc_estimate_store(&draft, "/state/spin_squared", &state->spin_squared, "1");
        mc_hdf5_set_integer(&draft, "/state/spin_squared", "series", output->mark.series);
        mc_estimate_log("<S^2>", &state->spin_squared, "");
    }
    return mc_results_commit(&output->results, &draft, err);
}
