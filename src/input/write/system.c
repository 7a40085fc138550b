#include "input/write/system.h"

#include "formats/bands/espresso_run.h"
#include "formats/molecule.h"
#include "input/backflow.h"
#include "input/shorthand/shorthand.h"
#include "input/write/rotation.h"

#define ELECTRONS "\"" MC_SHORTHAND_ELECTRONS "\""
#define IONS "\"" MC_SHORTHAND_IONS "\""

static void print_numbers(FILE *xml, const double *numbers, int count)
{
    for (int k = 0; k < count; k++) {
        if (k) fputc(' ', xml);
        mc_print_number(xml, numbers[k]);
    }
}

/* An element's content, in lines of `width` numbers, up to its closing tag. */
static void print_rows(FILE *xml, const double *numbers, int count, int width)
{
    for (int k = 0; k < count; k += width) {
        fputs("\n      ", xml);
        print_numbers(xml, numbers + k, count - k < width ? count - k : width);
    }
    fputs("\n    ", xml);
}

static void print_parameter(FILE *xml, const char *indent, const char *name, double value)
{
    fprintf(xml, "\n%s<parameter name=\"%s\">", indent, name);
    mc_print_number(xml, value);
    fputs("</parameter>", xml);
}

static void print_cell(FILE *xml, const mc_cell_spec *cell)
{
    fputs("\n  <simulationcell>\n    <parameter name=\"lattice\" units=\"bohr\">", xml);
    print_rows(xml, (const double *)cell->lattice, 9, 3);
    fprintf(xml, "</parameter>\n    <parameter name=\"bconds\">p p %c</parameter>",
            cell->boundary == MC_SLAB ? 'n' : 'p');
    if (cell->boundary == MC_SLAB) {
        print_parameter(xml, "    ", "lower_wall", cell->lower_wall);
        fputs("\n    <parameter name=\"LR_handler\">ewald_quasi2d</parameter>", xml);
    }
    fputs("\n  </simulationcell>", xml);
}

static void print_ions(FILE *xml, const mc_ions_spec *ions)
{
    fprintf(xml, "\n  <particleset name=" IONS " size=\"%d\">", ions->count);
    for (const mc_species_spec *s = ions->species; s < ions->species + ions->species_count; s++) {
        fputs("\n    <group", xml);
        mc_print_attribute(xml, "name", s->name);
        fputc('>', xml);
        print_parameter(xml, "      ", "charge", s->charge);
        print_parameter(xml, "      ", "valence", s->charge);
        print_parameter(xml, "      ", "atomicnumber", s->atomic_number);
        fputs("\n    </group>", xml);
    }
    fputs("\n    <attrib name=\"position\" datatype=\"posArray\">", xml);
    print_rows(xml, (const double *)ions->positions, 3 * ions->count, 3);
    fputs("</attrib>\n    <attrib name=\"ionid\" datatype=\"stringArray\">", xml);
    for (int i = 0; i < ions->count; i++) {
        fputs(i % 16 ? " " : "\n      ", xml);
        mc_print_text(xml, ions->species[ions->species_of[i]].name);
    }
    fputs("\n    </attrib>\n  </particleset>", xml);
}

void mc_print_particles(FILE *xml, const mc_system_spec *system)
{
    if (mc_has_images(&system->cell)) print_cell(xml, &system->cell);
    print_ions(xml, &system->ions);
    fputs("\n  <particleset name=" ELECTRONS " random=\"yes\" randomsrc=" IONS ">", xml);
    for (int spin = 0; spin < MC_SPINS; spin++)
        fprintf(xml,
                "\n    <group name=\"%s\" size=\"%d\"><parameter name=\"charge\">-1</parameter>"
                "</group>",
                system->electrons.group_name[spin], system->electrons.count[spin]);
    fputs("\n  </particleset>", xml);
}

static void print_spline_settings(FILE *xml, const mc_spline_spec *spline)
{
    fputs(" type=\"bspline\" tilematrix=\"", xml);
    for (int k = 0; k < 9; k++) fprintf(xml, "%s%d", k ? " " : "", spline->tiling[k / 3][k % 3]);
    if (spline->by_index) {
        fprintf(xml, "\" twistnum=\"%d", spline->twist_index);
    } else {
        fputs("\" twist=\"", xml);
        print_numbers(xml, spline->twist, 3);
    }
    fputc('"', xml);
    mc_print_attribute(xml, "href", spline->file);
    if (spline->refine)
        mc_print_attribute(xml, "meshfactor", "auto");
    else
        mc_print_number_attribute(xml, "meshfactor", spline->mesh_factor);
    if (spline->hybrid != MC_HYBRID_NEVER)
        mc_print_attribute(xml, "hybridrep", spline->hybrid == MC_HYBRID_ALWAYS ? "yes" : "auto");
    if (!spline->any_precision)
        mc_print_attribute(xml, "precision", spline->single ? "single" : "double");
    if (spline->sort != MC_SORT_BY_ENERGY) mc_print_number_attribute(xml, "sort", spline->sort);
    if (spline->espresso && spline->espresso->field) mc_print_attribute(xml, "field", "ignore");
}

static void print_occupation(FILE *xml, const mc_occupation_spec *occupation)
{
    const mc_occupation_mode mode = occupation->mode;
    fprintf(xml, "\n        <occupation mode=\"%s\"",
            mode == MC_OCCUPY_GROUND  ? "ground"
            : mode == MC_OCCUPY_TABLE ? "table"
                                      : "excited");
    if (mode == MC_OCCUPY_EXCITED_BANDS)
        fprintf(xml, " format=\"band\" pairs=\"%d\"", occupation->count / 4);
    fputc('>', xml);
    print_numbers(xml, occupation->numbers, occupation->count);
    fputs("</occupation>", xml);
}

static void print_set(FILE *xml, const mc_orbital_spec *set, mc_written_rotation rotation)
{
    const int size = rotation.name ? rotation.size : set->size;
    if (rotation.name) {
        fputs("\n      <rotated_sposet", xml);
        mc_print_attribute(xml, "name", set->name);
        fputc('>', xml);
    }
    fputs("\n      <sposet", xml);
    mc_print_attribute(xml, "name", set->name);
    fprintf(xml, " size=\"%d\"", size);
    if (rotation.spare > 0) fprintf(xml, " spare=\"%d\"", rotation.spare);
    if (set->family == MC_LCAO)
        fputs(" basisset=\"LCAOBSet\">", xml);
    else
        fprintf(xml, " spindataset=\"%d\">", set->spin_dataset);
    print_occupation(xml, &set->occupation);
    if (set->family == MC_LCAO)
        fprintf(xml, "\n        <coefficient size=\"%d\" spindataset=\"%d\"/>",
                set->occupation.count > 0 ? set->lcao.row_count : size, set->spin_dataset);
    fputs("\n      </sposet>", xml);
    if (rotation.name) fputs("\n      </rotated_sposet>", xml);
}

static void print_expansion(FILE *xml, const mc_input *input, const mc_orbital_spec *up,
                            const mc_orbital_spec *down)
{
    const mc_molecule *molecule = input->molecule;
    fputs("\n      <multideterminant optimize=\"yes\"", xml);
    mc_print_attribute(xml, "spo_up", up->name);
    mc_print_attribute(xml, "spo_dn", down->name);
    fprintf(xml, ">\n        <detlist type=\"DETS\" size=\"%d\" nstates=\"%d\"",
            molecule->determinants.count, molecule->orbitals.counts[0]);
    mc_print_number_attribute(xml, "cutoff", mc_get_real(input->wavefunction_element, "cutoff", 0));
    mc_print_attribute(xml, "href", molecule->saved_as);
    fputs("/>\n      </multideterminant>", xml);
}

static void print_slater(FILE *xml, const mc_determinant_spec determinants[MC_SPINS])
{
    fputs("\n      <slaterdeterminant>", xml);
    for (int spin = 0; spin < MC_SPINS; spin++) {
        if (!determinants[spin].orbitals) continue;
        fputs("\n        <determinant", xml);
        mc_print_attribute(xml, "sposet", determinants[spin].orbitals->name);
        fputs("/>", xml);
    }
    fputs("\n      </slaterdeterminant>", xml);
}

void mc_print_determinants(FILE *xml, const mc_input *input, const mc_parameters *parameters)
{
    const mc_wavefunction_spec *psi = &input->model.wavefunction;
    const mc_orbital_spec *up = psi->determinants[0].orbitals;
    const mc_orbital_spec *down = psi->determinants[1].orbitals;
    const mc_orbital_spec *first = up ? up : down, *last = down ? down : up;
    if (!first) return;
    fputs("\n    <sposet_collection source=" IONS, xml);
    if (first->family == MC_SPLINE) {
        print_spline_settings(xml, &first->spline);
    } else {
        fputs(" type=\"MolecularOrbital\" name=\"LCAOBSet\"", xml);
        mc_print_attribute(xml, "href", input->molecule->saved_as);
        mc_print_attribute(xml, "cuspCorrection", first->lcao.cusp.wanted ? "yes" : "no");
    }
    fputc('>', xml);
    print_set(xml, first, mc_written_rotation_of(input, parameters, !up));
    if (last != first) print_set(xml, last, mc_written_rotation_of(input, parameters, 1));
    fputs("\n    </sposet_collection>\n    <determinantset>", xml);
    if (psi->expansion)
        print_expansion(xml, input, first, last);
    else
        print_slater(xml, psi->determinants);
    mc_print_backflow(xml, parameters);
    fputs("\n    </determinantset>", xml);
}

void mc_print_hamiltonian_terms(FILE *xml, const mc_hamiltonian_spec *hamiltonian,
                                const char *const *potentials)
{
    for (int k = 0; k < hamiltonian->coulomb_count; k++) {
        const mc_coulomb_spec *term = &hamiltonian->coulombs[k];
        fprintf(xml, "\n    <pairpot type=\"coulomb\" name=\"%s\" source=%s target=%s/>",
                term->name, term->pairs == MC_PAIRS_OF_ELECTRONS ? ELECTRONS : IONS,
                term->pairs == MC_PAIRS_OF_IONS ? IONS : ELECTRONS);
    }
    if (hamiltonian->mpc.present && !hamiltonian->mpc.unasked)
        fputs("\n    <pairpot type=\"MPC\" name=\"MPC\" source=" ELECTRONS " target=" ELECTRONS
              " physical=\"no\"/>",
              xml);
    const mc_pseudo_term_spec *term = &hamiltonian->pseudo;
    if (!term->present) return;
    fprintf(xml,
            "\n    <pairpot type=\"pseudo\" name=\"PseudoPot\" source=" IONS
            " wavefunction=\"psi0\" format=\"xml\" DLA=\"%s\">",
            term->determinant_only ? "yes" : "no");
    for (int k = 0; k < term->entry_count; k++) {
        const mc_pseudopotential_spec *pseudo = &term->entries[k];
        fputs("\n      <pseudo", xml);
        mc_print_attribute(xml, "elementType", pseudo->species);
        mc_print_attribute(xml, "href", potentials[k]);
        if (pseudo->local_channel >= 0) fprintf(xml, " l-local=\"%d\"", pseudo->local_channel);
        fprintf(xml, " nrule=\"%d\"/>", pseudo->quadrature_rule);
    }
    fputs("\n    </pairpot>", xml);
}

static void print_grid(FILE *xml, const mc_pseudopotential_spec *pseudo)
{
    fprintf(xml, "<grid type=\"log\" units=\"bohr\" npts=\"%d\"", pseudo->point_count);
    mc_print_number_attribute(xml, "ri", pseudo->radii[0]);
    mc_print_number_attribute(xml, "rf", pseudo->radii[pseudo->point_count - 1]);
    fputs("/>", xml);
}

void mc_print_potential_table(FILE *xml, const void *pseudopotential)
{
    const mc_pseudopotential_spec *pseudo = pseudopotential;
    fputs("<?xml version=\"1.0\"?>\n<pseudo version=\"0.5\">\n  <header", xml);
    mc_print_attribute(xml, "symbol", pseudo->symbol);
    mc_print_number_attribute(xml, "atomic-number", pseudo->atomic_number);
    mc_print_number_attribute(xml, "zval", pseudo->valence);
    fputs("/>\n  ", xml);
    print_grid(xml, pseudo);
    fprintf(xml,
            "\n  <semilocal units=\"hartree\" format=\"r*V\" npots-down=\"%d\" npots-up=\"0\" "
            "l-local=\"%d\">",
            pseudo->channel_count, pseudo->local_channel);
    for (int l = 0; l < pseudo->channel_count; l++) {
        fprintf(xml, "\n    <vps principal-n=\"0\" l=\"%c\" spin=\"-1\"", "spdfghij"[l]);
        mc_print_number_attribute(xml, "cutoff", pseudo->cutoff);
        fputs("><radfunc>", xml);
        print_grid(xml, pseudo);
        fputs("<data>", xml);
        print_rows(xml, pseudo->r_times_v[l], pseudo->point_count, 4);
        fputs("</data></radfunc></vps>", xml);
    }
    fputs("\n  </semilocal>\n</pseudo>\n", xml);
}
