/* Each mistake is one edit of a sample. Its message must have the cause and the exact line. */
#include "support/sample_inputs.h"
#include "support/testing.h"

#include <stdio.h>

typedef struct {
    const char *old, *replacement, *words;
    const char *at; /* text on the line to be named; NULL for the replacement's first line */
} mistake;

// clang-format off
static const mistake in_the_molecule[] = {
    /* names */
    {"'timestep'", "'timestpe'", "\"timestpe\" in <qmc method=\"vmc\">; the nearest known one is \"timestep\"", NULL},
    {"<random ", "<randmo ", "nearest known one is \"random\"", NULL},
    {"<parameter name='blocks'>5</parameter>", "<paramter name='blocks'>5</paramter>", "nearest known one is \"parameter\"", NULL},
    {"normalized=", "normalised=", "nearest known one is \"normalized\"", NULL},
    {"'dmc'", "'dcm'", "unknown method \"dcm\" of <qmc>; the nearest known one is \"dmc\"", NULL},
    {"'charge'>3", "'chrage'>3", "nearest known one is \"charge\"", NULL},
    {"</hamiltonian>", "<estimator type='gorf'/></hamiltonian>", "nearest known one is \"gofr\"", NULL},
    {"<qmc method='vmc'", "<parameter name='steps'>1</parameter><qmc method='vmc'", "\"steps\" is misplaced in <simulation>; expected it in <qmc>", NULL},
    {"'usedrift'", "'nonlocalmoves' ", "expected it in <qmc method=\"dmc\">", NULL},
    {"</qmc>", "<feedback>1</feedback></qmc>", "parameter \"feedback\" is misplaced", NULL},
    {"move='pbyp'", "steps='4'", "expected the parameter of that name", NULL},
    {"<qmcsystem>", "<simulationcell/><qmcsystem>", "expected it in <qmcsystem>", NULL},
    {"<qmc method='vmc'", "<loop><loop/></loop><qmc method='vmc'", "\"loop\" is misplaced in <loop>", NULL},
    {"speciesA='u'", "elementType='u'", "\"elementType\" is misplaced", NULL},
    {"</qmc>", "steps = 10</qmc>", "found the text \"steps\" in <qmc>", NULL},
    {"<parameter name='blocks'>", "<parameter >", "lacks the attribute \"name\"", NULL},
    {"5</parameter>", "<value>5</value></parameter>", "inside the parameter blocks", NULL},
    {"method='dmc'", "gpu='no'", "lacks the attribute \"method\"", NULL},
    {"n='2' exponent='0.7'", "n='2' ", "lacks the attribute \"exponent\"", NULL},
    {"<random", "<project/><random", "a second <project>", NULL},
    {"</qmcsystem>", "<hamiltonian name='h1'/></qmcsystem>", "a second <hamiltonian>", NULL},
    /* values */
    {">0.3<", ">-0.3<", "timestep is \"-0.3\"; expected a number from 0", NULL},
    {">0.01<", ">0.0<", "tau is \"0.0\"", NULL},
    {">12<", ">1e12<", "total_walkers is \"1e12\"; expected a whole number from 1 to 1073741824, or auto", NULL},
    {">5<", "><!-- 5 --><", "blocks is \"\"", NULL},
    {">v3<", ">v2<", "expected no, v0, v1 or v3", NULL},
    {"0.7 0.0 -0.7", "<!-- a\nb -->0.7 O.0 -0.7", "coefficient has \"O.0\"", "O.0"},
    {"id='lih'", "id='out/'", "not a folder alone", NULL},
    {"series='3'", "series='999'", "series 999", "'dmc'"},
    {"'total_walkers'", "'walkers'", "belongs to the legacy drivers", NULL},
    {"'Attraction'", "'Elec Ion'", "one word", NULL},
    /* particles */
    {"0.5 0 3", "0.5 0", "position has 8 numbers; expected 3 coordinates for each of 3", "'position'"},
    {"H Li H", "H\nLi\nh", "ionid has \"h\"", "h</attrib>"},
    {"H Li H", "H H H", "\"Li\" has no ions", "name='Li'"},
    {"size='3'", "size='4'", "is 4, but 3 particles are listed", NULL},
    {"name='H'", "name='Li' ", "no other group", NULL},
    {"<parameter name='charge'>3</parameter>", "<valence>3</valence>", "lacks the parameter \"charge\"", NULL},
    {"name='d' size='1'", "name='d' ", "lacks the attribute \"size\"", NULL},
    {"datatype='posArray'", "condition='1'", "there is no lattice", NULL},
    {"size='3'", "random='true'", "fixed places", NULL},
    {"size='1'>", "size='1'><attrib name='position'>0 0 1</attrib>", "no positions", "name='u'"},
    {"size='1'>", "size='99999'>", "the limit is 100000", "name='e'"},
    /* references */
    {"source='ion0' target='e'", "source='ions' target='e'", "expected the name of a particle set: \"ion0\" \"e\"", NULL},
    {"randomsrc='ion0'", "randomsrc='i'", "name of a particle set", NULL},
    {"'psi0' target='e'", "'psi0' target='el'", "name of a particle set", NULL},
    {"'MolecularOrbital' source='ion0'", "'MO' source='e'", "expected \"ion0\"", NULL},
    {"</qmc>", "<qmcsystem wavefunction='psi1'/></qmc>", "expected \"psi0\"", NULL},
    {"sposet='mo'", "sposet='mo_up'", "expected the name of an orbital set: \"mo\"", NULL},
    {"name='mo'", "name='mo' basisset='big'", "found 0 <basisset> named \"big\"", NULL},
    /* the wave function */
    {"<determinant id='downdet' sposet='mo'/>", "", "lacks a <determinant> for the electrons of group \"d\"", "<slaterdeterminant>"},
    {"</slaterdeterminant>", "<determinant id='mo'/></slaterdeterminant>", "one too many", NULL},
    {"id='downdet'", "group='u'", "one too many", NULL},
    {"id='downdet'", "spindataset='1'", "would be those of spin 0", NULL},
    {"sposet='mo'/>", "sposet='mo'><occupation mode='excited'>-1 3</occupation></determinant>", "expected it in the <sposet>", NULL},
    {"mode='ground'/>", "mode='ground'>-1 3</occupation>", "has numbers", NULL},
    {"'MolecularOrbital'", "'MO' href='crystal.h5'", "both here and, by href, in a file", "<coefficient"},
    {"type='STO'", "", "expected Gaussian or Slater", "rid='2s'"},
    {"'pade'", "'bspline'", "found <var> in a B-spline function", "<var"},
    {"</var>", "</var><var name='B'>1</var>", "not given already", NULL},
    /* features that would change the energy */
    {"'dmc'", "'rmc'", "needs reptation Monte Carlo", NULL},
    {"'pbyp'", "'allp'", "all-particle moves", NULL},
    {"'Two-Body'", "'eeI'", "polynomial", NULL},
    {"'Two-Body'", "'Counting'", "needs the counting Jastrow factor", NULL},
    {"'pade'", "'user'", "needs Jastrow functions other than", NULL},
    {"</sposet>", "<opt_vars>0.1</opt_vars></sposet>", "<opt_vars> would have no effect here", NULL},
    {"</simulation>", "<qmc method='linear'><targetExcited>yes</targetExcited></qmc></simulation>", "needs the targeting of excited states", NULL},
    {"</simulation>", "<qmc method='linear'><optimizer num_updates='2'/></qmc></simulation>", "needs the stages of the hybrid optimiser", NULL},
    {"</simulation>", "<qmc method='linear'><optimize method='gradient_test'/></qmc></simulation>", "needs the test of parameter gradients", NULL},
    {"</determinantset>", "<backflow/></determinantset>", "<backflow> has no function", NULL},
    {"<determinantset", "<determinantset twist='0.5 0 0'", "twist of these orbitals is misplaced", NULL},
    {"<determinantset", "<determinantset twistnum='2'", "expected it in <sposet_collection>", NULL},
    {"</determinantset>", "<multideterminant/></determinantset>", "expected only one", NULL},
    {"name='mo'", "name='mo' index_min='2'", "needs ranges of orbitals", NULL},
    {"</wavefunction>", "<override_variational_parameters/></wavefunction>", "href", NULL},
    {"name='e'", "name='e' spinor='yes'", "expected one group that holds them all", "<group name='d'"},
    {"size='1'>", "size='1'><mass>0</mass>", "from 1e-6 to 1e9 electron masses", NULL},
    {"</wavefunction>", "<ionwf width='0 0'/></wavefunction>", "0 positive numbers", NULL},
    {"</wavefunction>", "<ionwf source='e' width='1'/></wavefunction>", "does not move", NULL},
    {"</wavefunction>", "<ionwf width='1e-9'/></wavefunction>", "at least 1e-6", NULL},
    {"</hamiltonian>", "<extpot type='HarmonicExt' mass='-1'/></hamiltonian>", "mass is \"-1\"", NULL},
    {"</hamiltonian>", "<extpot type='HarmonicExt'/><extpot type='HarmonicExt' energy='2'/></hamiltonian>", "a second harmonic potential", NULL},
    {"<group name='d'", "<group name='a' size='0'/><group name='d'", "a third <group>", NULL},
    {"</hamiltonian>", "<pairpot type='MPC' physical='true' cutoff='-1'/></hamiltonian>", "cutoff is \"-1\"", NULL},
    {"</hamiltonian>", "<extpot type='grid'/></hamiltonian>", "needs external potentials on a grid", NULL},
    {"<qmcsystem>", "<qmcsystem><simulationcell><rs condition='3'>9</rs></simulationcell>", "periodic LCAO orbitals written in the XML", "MolecularOrbital"},
};

static const mistake in_the_solid[] = {
    {"meshfactor", "meshfacter", "nearest known one is \"meshfactor\"", NULL},
    {"-1 1 0 0 0 1", "-1 1 0 0 0.5 1", "tilematrix has \"0.5\"", NULL},
    {"  0 2 6", "  0 2  ", "lattice has 8 numbers", NULL},
    {"'bohr'", "'nm'", "expected bohr or angstrom", NULL},
    {"p p p", "p n n", "needs wire boundaries", NULL},
    {"p p p", "p n p", "expected \"p p p\", \"p p n\" or \"n n n\"", NULL},
    {"p p p", "p p x", "expected \"p p p\", \"p p n\" or \"n n n\"", NULL},
    {"</simulationcell>", "<lower_wall>0</lower_wall></simulationcell>", "lower_wall is for a slab", NULL},
    {"<parameter name='lattice' units='bohr'>4 0 0  1 5 0  0 2 6</parameter>", "", "the cell has no size", "bconds"},
    {"</qmcsystem>", "<simulationcell/></qmcsystem>", "differs from that at input.xml:3", NULL},
    {"crystal.h5", "pwscf.h5", "cannot find the file \"pwscf.h5\"", NULL},
    {"crystal.h5", "./", "is a folder", NULL},
    {"id='updet'", "twist='0.5 0 0'", "twist of these orbitals is misplaced", NULL},
    {"id='updet' size='2'", "id='updet' ", "has no size", NULL},
    {"mode='ground'/>", "mode='excited' format='band' pairs='2'>0 1 0 2</occupation>", "expected 4 for each of 2 pairs", NULL},
    {"size='3' rcut", "cutoff", "lacks the attribute \"size\"", NULL},
    {"href='X.xml'", "href='input.xml'", "expected a <pseudo> potential", NULL},
    {"href='X.xml'", "href='X.xml' format='gamess'", "formats other than xml", NULL},
    {"</hamiltonian>", "<pairpot type='pseudo'/></hamiltonian>", "a second pseudopotential term", NULL},
    {"</wavefunction>", "<jastrow type='Two-Body' function='pade'><correlation pairType='uu'/></jastrow></wavefunction>", "kinks that bias the energy", NULL},
    {"<qmc method='vmc'/>", "", "nothing to run", "<simulation>"},
};

static const mistake in_the_pseudopotential[] = {
    {"0 1 -2 -2", "0 1 -2", "<data> has 3 numbers; expected the grid's 4", NULL},
    {"0 1 -2 -2", "0 nan -2 -2", "data has \"nan\"", NULL},
    {"l='p'", "l='d'", "s, p, d, ... in that order", NULL},
    {"'hartree'", "'eV'", "expected hartree or rydberg", NULL},
    {"type='linear'", "type='log'", "expected 0 < ri < rf", NULL},
    {"type='linear'", "scale='1' step='1000'", "expected a smaller step", NULL},
    {"zval='2'", "z='2'", "lacks the attribute \"zval\"", NULL},
    {"</semilocal>", "<vps_so l='d'/></semilocal>", "spin-orbit channels p, d", NULL},
    {"</pseudo>", "<L2/></pseudo>", "lacks the attribute \"cutoff\"", NULL},
    {"</pseudo>", "<L2 cutoff='1'/></pseudo>", "lacks the element <radfunc>", NULL},
    {"</semilocal>\n</pseudo>\n", "</semi", "malformed or truncated XML", NULL},
};

static const mistake in_the_expansion[] = {
    {"alpha='011'", "alpha='010'", "alpha occupies 1 orbitals; expected 2", NULL},
    {"occ1='100'", "occ1='1 0'", "expected a 0 or a 1 for each orbital", NULL},
    {" beta='001'", "", "lacks the attribute \"beta\"", NULL},
    {"coeff='0.4'", "", "lacks the attribute \"coeff\"", NULL},
    {"coeff='1' occ0", "coeff_imag='0.1' coeff='1' occ0", "a CSF is a real sum", NULL},
    {"size='3' type", "size='4' type", "the list has 3 CSFs", NULL},
    {"nca='0'", "nca='1'", "add up to the 2 electrons", NULL},
    {"type='CSF'", "type='DETS'", "expected type=\"CSF\"", "<csf id='first'"},
    {"type='CSF'", "href='crystal.h5'", "no elements in it", NULL},
    {"nca='0'", "ext_level='1'", "only with an href", NULL},
    {"<det coeff='1' occ0='101' occ1='100'/>", "", "lacks the element <det>", NULL},
    {"spo_dn='mo'", "spo_dn='om'", "the name of an orbital set: \"mo\"", NULL},
    {"spo_dn='mo'", "", "lacks the attribute \"spo_dn\"", NULL},
};
// clang-format on

/* The edited sample is saved as `path`: the input itself, or the solid's pseudopotential. */
static void check_mistakes(const char *sample, const char *path, const mistake *mistakes,
                           size_t count)
{
    for (const mistake *m = mistakes; m < mistakes + count; m++) {
        const char *text = edited(sample, m->old, m->replacement);
        save_text("input.xml", sample_solid);
        save_text(path, text);
        mc_input input;
        mc_error err = {"no error"};
        const mc_status status = read_input_file("input.xml", &input, &err);
        char place[64];
        snprintf(place, sizeof place, "%s:%ld: ", path,
                 m->at ? line_of(text, m->at) : line_of(sample, m->old));
        if (status != MC_BAD_INPUT || strstr(err.text, place) != err.text ||
            !strstr(err.text, m->words))
            fail_msg("\"%s\" gave \"%s\"; expected %s%s", m->replacement, err.text, place,
                     m->words);
    }
}

static void mistakes_in_a_molecule(void **state)
{
    (void)state;
    check_mistakes(sample_molecule, "input.xml", in_the_molecule,
                   sizeof in_the_molecule / sizeof(mistake));
}

static void mistakes_in_an_expansion(void **state)
{
    (void)state;
    check_mistakes(molecule_with_csfs(), "input.xml", in_the_expansion,
                   sizeof in_the_expansion / sizeof(mistake));
}

static void mistakes_in_a_solid(void **state)
{
    (void)state;
    check_mistakes(sample_solid, "input.xml", in_the_solid, sizeof in_the_solid / sizeof(mistake));
}

static void mistakes_in_a_pseudopotential(void **state)
{
    (void)state;
    check_mistakes(sample_pseudopotential, "X.xml", in_the_pseudopotential,
                   sizeof in_the_pseudopotential / sizeof(mistake));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        input_test(mistakes_in_a_molecule),
        input_test(mistakes_in_an_expansion),
        input_test(mistakes_in_a_solid),
        input_test(mistakes_in_a_pseudopotential),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
