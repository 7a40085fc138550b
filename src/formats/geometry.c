#include "formats/geometry.h"

#include "base/constants.h"
#include "base/scalar.h"
#include "system/elements.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In bohr. A force of 0.01 Ha / bohr makes it 2 microhartree. */
static const double SAME_DISTANCE = 2e-4;
static const double LONGEST_BOND = 1.3; /* over the sum of the covalent radii */

double mc_covalent_radius(int z)
{
    static const double LIGHT[] = {0,   0.35, 0.3, 1.3, 1,   0.85, 0.75, 0.7, 0.65, 0.6, 0.6,
                                   1.6, 1.4,  1.2, 1.1, 1.1, 1.05, 1,    1,   2,    1.75};
    const double heavy = z <= 30 ? 1.4 : z <= 36 ? 1.2 : z >= 49 && z <= 54 ? 1.4 : 1.6;
    return (z <= 20 ? LIGHT[z] : heavy) / MC_ANGSTROM_PER_BOHR;
}

double mc_atom_distance(const mc_atom *a, const mc_atom *b)
{
    const double *p = a->position, *q = b->position;
    const double d[3] = {p[0] - q[0], p[1] - q[1], p[2] - q[2]};
    return sqrt(mc_dot(d, d));
}

bool mc_atoms_are_bonded(const mc_atom *a, const mc_atom *b)
{
    const double radii =
        mc_covalent_radius(a->atomic_number) + mc_covalent_radius(b->atomic_number);
    return !a->is_ghost && !b->is_ghost && mc_atom_distance(a, b) < LONGEST_BOND * radii;
}

/* Each atom first holds the least atom of its group. */
int mc_find_molecules(const mc_atom_list *list, const int cut[2], int *molecule_of)
{
    for (int a = 0; a < list->count; a++) {
        molecule_of[a] = a;
        for (int b = 0; b < a; b++) {
            const bool is_cut = cut && cut[0] + cut[1] == a + b && (a == cut[0] || b == cut[0]);
            const int one = molecule_of[a], other = molecule_of[b];
            if (one == other || is_cut || !mc_atoms_are_bonded(&list->atoms[a], &list->atoms[b]))
                continue;
            for (int c = 0; c <= a; c++)
                if (molecule_of[c] == one || molecule_of[c] == other)
                    molecule_of[c] = one < other ? one : other;
        }
    }
    int count = 0;
    for (int a = 0; a < list->count; a++)
        if (list->atoms[a].is_ghost)
            molecule_of[a] = -1;
        else
            molecule_of[a] = molecule_of[a] == a ? count++ : molecule_of[molecule_of[a]];
    return count;
}

static bool suits(const mc_atom *a, const mc_atom *b, const int *partners, int last)
{
    const mc_atom *partner = &b[partners[last]];
    if (a[last].atomic_number != partner->atomic_number || a[last].is_ghost != partner->is_ghost)
        return false;
    for (int k = 0; k < last; k++)
        if (partners[k] == partners[last] ||
            fabs(mc_atom_distance(&a[k], &a[last]) - mc_atom_distance(&b[partners[k]], partner)) >
                SAME_DISTANCE)
            return false;
    return true;
}

/* By backtracking, which the distances cut short after two or three atoms. */
bool mc_atoms_are_congruent(const mc_atom_list *a, const mc_atom_list *b, int *partners)
{
    if (a->count != b->count) return false;
    int last = 0;
    partners[0] = -1;
    while (last >= 0) {
        if (++partners[last] == a->count) {
            last--;
        } else if (suits(a->atoms, b->atoms, partners, last)) {
            if (++last == a->count) return true;
            partners[last] = -1;
        }
    }
    return false;
}

static void append(mc_formula *formula, const char *format, const char *symbol, int number)
{
    const size_t used = strlen(formula->text);
    snprintf(formula->text + used, sizeof formula->text - used, format, symbol, number);
}

mc_formula mc_formula_of(const mc_atom_list *list)
{
    int counts[MC_LAST_ELEMENT + 1] = {0};
    for (int a = 0; a < list->count; a++)
        counts[list->atoms[a].atomic_number] += !list->atoms[a].is_ghost;
    const bool is_organic = counts[6] > 0;
    mc_formula formula = {""};
    for (;;) {
        int next = 0;
        for (int z = 1; z <= MC_LAST_ELEMENT; z++)
            if (counts[z] && (!next || strcmp(mc_element_symbol(z), mc_element_symbol(next)) < 0))
                next = z;
        if (is_organic) next = counts[6] ? 6 : counts[1] ? 1 : next;
        if (!next) break;
        append(&formula, counts[next] > 1 ? "%s%d" : "%s", mc_element_symbol(next), counts[next]);
        counts[next] = 0;
    }
    if (list->charge) append(&formula, "%s(%+d)", "", list->charge);
    return formula;
}

/* 0 if there is none. */
static int take_number(const char **text)
{
    const size_t digits = strspn(*text, "0123456789");
    const int number = digits > 0 && digits < 7 ? (int)strtol(*text, NULL, 10) : 0;
    *text += digits;
    return number;
}

bool mc_parse_ranges(const char *text, int count, bool *chosen)
{
    bool any = false;
    memset(chosen, 0, (size_t)count * sizeof *chosen);
    for (; *(text += strspn(text, "," MC_SPACES)); any = true) {
        const int first = take_number(&text);
        int last = first;
        if (*text == '-') {
            text++;
            last = take_number(&text);
        }
        if (first < 1 || last < first || last > count) return false;
        for (int k = first - 1; k < last; k++) {
            if (chosen[k]) return false;
            chosen[k] = true;
        }
    }
    return any;
}
