/* <determinantset type="electron-gas">, QMCPACK's first form of free electrons. It names no
 * determinants, so they are added to the tree: each group fills the lowest plane waves. */
#include "formats/names.h"
#include "input/orbitals/orbital_types.h"

#include <math.h>
#include <stdio.h>

static const mc_type shell_type = {
    .form = MC_FORM_NUMBER, .whole = true, .least = -2, .most = 1000};

/* The vectors of whole numbers that are no longer than the shell-th length, from 0. */
static int waves_up_to(int shell)
{
    int total = 0;
    for (int square = 0; shell >= 0; square++) {
        const int before = total, reach = (int)sqrt(square);
        for (int x = -reach; x <= reach; x++)
            for (int y = -reach; y <= reach; y++) {
                const int rest = square - x * x - y * y, z = rest > 0 ? (int)sqrt(rest) : 0;
                if (z * z == rest) total += z ? 2 : 1;
            }
        shell -= total > before;
    }
    return total;
}

/* A shell of 0 or less is none. At a twist, QMCPACK took it only as a bound. */
static mc_status check_shell(const mc_reader *reader, const mc_element *set, const char *name,
                             int electrons)
{
    mc_field *shell = mc_written_attribute(set, name);
    double twist[3] = {0};
    mc_read_twist(set, twist);
    if (!shell || twist[0] != 0 || twist[1] != 0 || twist[2] != 0) return MC_OK;
    MC_TRY(mc_field_parse(shell, &shell_type, reader->arena, reader->err));
    const int waves = waves_up_to((int)shell->number);
    if (shell->number <= 0 || waves == electrons) return MC_OK;
    return mc_fail_at(reader->err, shell->origin,
                      "%s=\"%s\" holds %d plane waves, but its group has %d electrons; expected "
                      "as many, or no %s",
                      name, shell->text, waves, electrons, name);
}

static mc_status add_child(const mc_reader *reader, const mc_element *parent, const mc_rule *rule,
                           const mc_element **added)
{
    mc_element *child = NULL;
    MC_TRY(MC_ALLOCATE(reader->arena, child, 1, reader->err));
    *child = (mc_element){
        .name = rule->names, .origin = parent->origin, .content.text = (char *)"", .rule = rule};
    mc_element_append(parent, child);
    *added = child;
    return MC_OK;
}

bool mc_is_electron_gas(const mc_element *set)
{
    return set && mc_names_have("electron-gas", mc_get_text(set, "type", ""));
}

mc_status mc_fill_electron_gas(const mc_reader *reader, const mc_element *set,
                               const mc_rule *slater_rule, const mc_electrons_spec *electrons)
{
    const mc_element *slater = NULL, *determinant = NULL;
    const mc_field *twist = mc_get(set, "twist");
    MC_TRY(add_child(reader, set, slater_rule, &slater));
    for (int spin = 0; spin < MC_SPINS; spin++) {
        if (electrons->count[spin] == 0) continue;
        char size[16];
        snprintf(size, sizeof size, "%d", electrons->count[spin]);
        MC_TRY(check_shell(reader, set, spin ? "shell2" : "shell", electrons->count[spin]));
        MC_TRY(add_child(reader, slater, slater_rule->children[0], &determinant));
        MC_TRY(mc_element_add_attribute(determinant, "size", size, reader->arena, reader->err));
        if (twist)
            MC_TRY(mc_element_add_attribute(determinant, "twist", twist->text, reader->arena,
                                            reader->err));
    }
    return MC_OK;
}
