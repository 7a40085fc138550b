/* <backflow>, in a <determinantset> or a shorthand. */
#pragma once
#include "input/reader.h"

#include <stdio.h>

extern const mc_rule mc_backflow_rule;

/* The element in a <wavefunction> or a shorthand, or NULL. */
const mc_element *mc_find_backflow(const mc_element *wavefunction);

/* Follows the Hamiltonian and the sections. Without the element, a section that varies backflow
 * gets the automatic form, and so do stored values of that form. */
mc_status mc_read_backflow(const mc_reader *reader, mc_model_spec *model);

/* With the parameters' present values; nothing if there is no backflow. */
void mc_print_backflow(FILE *xml, const mc_parameters *parameters);
