#include "input/write/full_input.h"

#include "input/shorthand/shorthand.h"
#include "input/write/system.h"
#include "input/write/wavefunction.h"

typedef struct {
    const mc_input *input;
    const mc_parameters *parameters;
    const char *const *potentials;
} document;

/* Stored values are written into the Jastrow terms, but not into a file of determinants, nor a
 * rotation. */
static void print_wavefunction(FILE *xml, const document *d)
{
    const mc_wavefunction_spec *psi = &d->input->model.wavefunction;
    bool is_stored = psi->expansion && psi->expansion->file;
    for (int spin = 0; spin < MC_SPINS; spin++)
        is_stored |=
            psi->determinants[spin].orbitals && psi->determinants[spin].orbitals->rotation.stored;
    mc_print_wavefunction(
        xml, d->input, d->parameters,
        (mc_wavefunction_marks){.override = is_stored ? psi->overrides.file : NULL});
}

static void print_shorthand(FILE *xml, const document *d, const mc_element *shorthand)
{
    mc_print_particles(xml, &d->input->model.system);
    print_wavefunction(xml, d);
    fputs("\n  <hamiltonian name=\"h0\" type=\"generic\" target=\"" MC_SHORTHAND_ELECTRONS "\">",
          xml);
    mc_print_hamiltonian_terms(xml, &d->input->model.hamiltonian, d->potentials);
    MC_EACH_CHILD (estimator, shorthand, &mc_estimator_rule) mc_print_element(xml, estimator, 2);
    fputs("\n  </hamiltonian>", xml);
}

static bool describes_system(const mc_element *element)
{
    const mc_rule *const parts[] = {&mc_shorthand_rule,    &mc_cell_rule,
                                    &mc_particle_set_rule, &mc_wavefunction_rule,
                                    &mc_hamiltonian_rule,  &mc_estimators_rule};
    for (size_t k = 0; k < sizeof parts / sizeof parts[0]; k++)
        if (mc_element_is(element, parts[k])) return true;
    return false;
}

static void print_document(FILE *xml, const void *context)
{
    const document *d = context;
    bool in_system = false;
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<simulation>", xml);
    for (const mc_element *child = d->input->simulation->children; child; child = child->next) {
        if (in_system != describes_system(child))
            fputs(in_system ? "\n</qmcsystem>" : "\n<qmcsystem>", xml);
        in_system = describes_system(child);
        if (mc_element_is(child, &mc_shorthand_rule))
            print_shorthand(xml, d, child);
        else if (child == d->input->wavefunction_element)
            print_wavefunction(xml, d);
        else
            mc_print_element(xml, child, in_system);
    }
    fputs(in_system ? "\n</qmcsystem>\n</simulation>\n" : "\n</simulation>\n", xml);
}

mc_status mc_full_input_text(const mc_input *input, const mc_parameters *parameters,
                             const char *const *potentials, mc_arena *arena, const char **text,
                             mc_error *err)
{
    return mc_print_to_text(print_document, &(document){input, parameters, potentials}, arena, text,
                            err);
}
