"""Masses, charges, traps, <ionwf>, all-particle moves and their estimators: exact results."""

import h5py
import numpy as np
import pytest
from examples import INPUTS, assert_agrees
from launcher import mpirun, needs_mpi
from xml_parts import section

MASSES, SPRING = np.array([2.0, 7.0]), 1.3
FREQUENCIES = np.sqrt(SPRING / MASSES)
GROUND_WIDTHS = (MASSES * FREQUENCIES) ** -0.5
GROUND = 1.5 * FREQUENCIES.sum()
MOVES = ["pbyp", "all"]
ESTIMATORS = """<estimator type="specieskinetic" name="T" hdf5="yes"/>
  <estimator type="latticedeviation" name="dev" hdf5="yes" source="sites" sgroup="A" tgroup="a"/>
  <estimator type="latticedeviation" name="xyz" per_xyz="yes" sgroup="B" tgroup="b"/>"""


def vmc(move="pbyp", blocks=32, timestep=1.5):
    return section(
        "vmc", move, walkers=48, warmupsteps=40, blocks=blocks, steps=25, timestep=timestep
    )


def dmc(move="pbyp", blocks=48, timestep=0.04, steps=40):
    return section(
        "dmc", move, targetwalkers=200, warmupsteps=steps, blocks=blocks, steps=steps, tau=timestep
    )


def simulation(system, *sections):
    return f"""<simulation>
      <project id="model"><driver_version>legacy</driver_version></project><random seed="5"/>
      <qmcsystem>{system}</qmcsystem>{"".join(sections)}</simulation>"""


def oscillators(widths, *sections, more="", estimators=ESTIMATORS):
    """Two particles of unequal masses in one trap, which lies off the origin."""
    place = '<attrib name="position">0.5 -1 2</attrib>'
    return simulation(
        f"""<particleset name="e">
          <group name="a" size="1"><mass>{MASSES[0]}</mass></group>
          <group name="b" size="1"><mass>{MASSES[1]}</mass></group></particleset>
        <particleset name="sites">
          <group name="A" size="1">{place}</group><group name="B" size="1">{place}</group>
        </particleset>
        <wavefunction><ionwf source="sites" width="{widths[0]:.17g} {widths[1]:.17g}"/>{more}
        </wavefunction>
        <hamiltonian><extpot type="HarmonicExt" mass="{SPRING / 4}" energy="2" center="0.5 -1 2"/>
          {estimators}</hamiltonian>""",
        *sections,
    )


def pair(masses, b, *sections):
    """Opposite charges. A takes its default, the cusp, so B = 0 gives the exact exp(-mu r)."""
    return simulation(
        f"""<particleset name="e">
          <group name="u" size="1"><charge>-1</charge><mass>{masses[0]}</mass></group>
          <group name="p" size="1"><charge>1</charge><mass>{masses[1]}</mass></group></particleset>
        <wavefunction><jastrow name="J2" type="Two-Body" function="pade">
          <correlation speciesA="u" speciesB="p"><var id="b" name="B">{b}</var></correlation>
        </jastrow></wavefunction>
        <hamiltonian><pairpot type="coulomb" name="ElecElec"/></hamiltonian>""",
        *sections,
    )


def samples(run, series):
    return {name: list(values) for name, values in run.table(series).items() if name != "BlockCPU"}


@pytest.mark.parametrize("precision", ["double", "mixed"])
@pytest.mark.parametrize("move", MOVES)
def test_the_ground_state_of_two_oscillators_has_no_variance(mcrun, move, precision):
    text = oscillators(GROUND_WIDTHS, vmc(move, blocks=2), dmc(move, blocks=2, steps=5))
    run = mcrun(text, "--precision", precision)
    assert "warning: input.xml" not in run.stdout + run.stderr
    tolerance = 1e-9 if precision == "double" else 1e-6
    for table in (run.table(0), run.table(1)):
        assert table["LocalEnergy"] == pytest.approx(GROUND, rel=tolerance)
        assert table["LocalEnergy_sq"] == pytest.approx(GROUND**2, rel=2 * tolerance)
        assert table["T_a"] + table["T_b"] == pytest.approx(table["Kinetic"], rel=10 * tolerance)


@pytest.mark.parametrize("move", MOVES)
def test_wrong_widths_give_the_variational_and_the_exact_values(mcrun, move):
    """With Psi = exp(-r^2 / (2 w^2)), <r^2> = 3 w^2 / 2 and <T> = 3 / (4 m w^2)."""
    widths = GROUND_WIDTHS * [1.25, 0.85]
    run = mcrun(oscillators(widths, vmc(move), dmc(move)))
    kinetic, squares = 0.75 / (MASSES * widths**2), 1.5 * widths**2
    assert_agrees(run.mean(0, "T_a"), kinetic[0], 4e-3)
    assert_agrees(run.mean(0, "T_b"), kinetic[1], 6e-3)
    assert_agrees(run.mean(0, "HarmonicExt"), SPRING / 2 * squares.sum(), 2e-2)
    assert_agrees(run.mean(0, "dev"), squares[0], 2e-2)
    for axis in range(3):
        assert_agrees(run.mean(0, f"xyz_dir{axis}"), squares[1] / 3, 4e-3)
    assert_agrees(run.mean(1, skip=6), GROUND, 6e-3)
    assert_agrees(run.mean(1, "dev", skip=6), 3 / (widths**-2 + GROUND_WIDTHS**-2)[0], 2e-2)

    table = run.table(0)
    with h5py.File(run.folder / "model.s000.stat.h5") as stat:
        assert stat["T/value"][:] == pytest.approx(np.c_[table["T_a"], table["T_b"]])
        assert stat["dev/value"][:, 0] == pytest.approx(table["dev"])
    with h5py.File(run.folder / "model.results.h5") as results:
        assert results["series/s000/blocks/dev"].attrs["units"] == "bohr^2"
        assert results["system"].attrs["down_mass"] == MASSES[1]


@pytest.mark.parametrize("move", MOVES)
def test_heavy_fermions_fill_the_levels_of_a_trap(mcrun, move):
    """Two in a determinant of s and p Gaussians have (3/2 + 5/2) omega, whatever the Jastrow."""
    mass, omega = 3, 0.8

    def fermions(jastrow, *sections):
        shells = "".join(
            f"""<basisGroup rid="{momentum}" n="{momentum}" l="{momentum}" type="Gaussian">
              <radfunc exponent="{mass * omega / 2}" contraction="1"/></basisGroup>"""
            for momentum in (0, 1)
        )
        return simulation(
            f"""<particleset name="e"><group name="u" size="2"><mass>{mass}</mass></group>
            </particleset>
            <particleset name="ion0"><group name="X"><attrib name="position">0 0 0</attrib></group>
            </particleset>
            <wavefunction><determinantset type="MolecularOrbital" source="ion0">
              <basisset><atomicBasisSet type="Gaussian" angular="cartesian" elementType="X">
                {shells}</atomicBasisSet></basisset>
              <slaterdeterminant><determinant size="2">
                <coefficient size="2">1 0 0 0  0 0 0 1</coefficient>
              </determinant></slaterdeterminant></determinantset>{jastrow}</wavefunction>
            <hamiltonian><extpot type="HarmonicExt" mass="{mass}" frequency="{omega}"/>
            </hamiltonian>""",
            *sections,
        )

    exact = mcrun(fermions("", vmc(move, blocks=2)), folder="exact")
    assert exact.table()["LocalEnergy"] == pytest.approx(4 * omega, rel=1e-9)
    squeezed = '<ionwf source="two" width="1.3 1.3"/></wavefunction>' + (
        '<particleset name="two"><group name="X"><attrib name="position">0 0 0 0 0 0</attrib>'
        "</group></particleset>"
    )
    text = fermions("", vmc(move, 16, 0.8), dmc(move, timestep=0.03))
    run = mcrun(text.replace("</wavefunction>", squeezed))
    assert run.mean(0)[0] > 4 * omega + 0.03
    assert_agrees(run.mean(1, skip=6), 4 * omega, 8e-3)


@pytest.mark.parametrize("masses", [(1, 1), (1, 1836.15267), (206.768283, 1836.15267)])
def test_two_bodies_bind_by_half_their_reduced_mass(mcrun, masses):
    """Positronium, hydrogen and muonic hydrogen."""
    reduced = 1 / (1 / masses[0] + 1 / masses[1])
    table = mcrun(pair(masses, 1e-12, vmc(blocks=2, timestep=0.3 / reduced))).table()
    assert table["LocalEnergy"] == pytest.approx(-reduced / 2, rel=1e-8)
    assert table["LocalEnergy_sq"] == pytest.approx(reduced**2 / 4, rel=1e-8)


def test_dmc_repairs_a_poor_function_of_positronium(mcrun):
    run = mcrun(pair((1, 1), 0.02, vmc(blocks=2), dmc(timestep=0.1, steps=60)))
    assert_agrees(run.mean(1, skip=6), -0.25, 6e-4)


def test_hookes_atom(mcrun):
    run = mcrun(INPUTS / "hooke" / "hooke.xml", "--seed", 1)
    assert "warning: " + str(INPUTS) not in run.stdout + run.stderr
    assert_agrees(run.mean(1, skip=4), 2, 5e-4)


def test_the_optimiser_finds_the_ground_state_of_unequal_masses(mcrun):
    """The one-body function is C r^2 for the heavier particle, which can mend its width."""
    widths = GROUND_WIDTHS * [1, 1.4]
    jastrow = """<jastrow name="J1" type="One-Body" function="pade2" source="sites" spin="yes">
      <correlation speciesA="B" speciesB="b"><var id="x" name="A">0</var>
        <var id="y" name="B">0.01</var><var id="z" name="C">0.1</var></correlation></jastrow>"""
    linear = section("linear", walkers=48, blocks=4, steps=20, warmupsteps=20, timestep=1.5)
    run = mcrun(oscillators(widths, f'<loop max="8">{linear}</loop>', vmc(), more=jastrow))
    assert run.mean(0)[0] > GROUND + 0.03
    assert run.mean(8)[0] == pytest.approx(GROUND, abs=5e-4)
    assert "<ionwf" in (run.folder / "model.s007.opt.xml").read_text()


def short_job(blocks, move="all"):
    start = section("vmc", "all", total_walkers=9, blocks=2, steps=5, timestep=1)
    return oscillators(1.2 * GROUND_WIDTHS, start, dmc(move, blocks=blocks, steps=3))


def test_a_resumed_run_equals_an_unbroken_one(mcrun):
    mcrun(short_job(2))
    assert "move has changed" in mcrun(short_job(4, "pbyp"), "--resume", check=False).stderr
    resumed = mcrun(short_job(4), "--resume", "--threads", 2)
    assert samples(resumed, 1) == samples(mcrun(short_job(4), folder="unbroken"), 1)


@needs_mpi
def test_the_bits_are_the_same_on_three_ranks(mcrun):
    together = mcrun(short_job(4), launcher=mpirun(3))
    assert samples(together, 1) == samples(mcrun(short_job(4), folder="alone"), 1)


@pytest.mark.parametrize(
    ("old", "new", "feature"),
    [
        ('"vmc"', '"rmc"', "needs reptation"),
        ("</jastrow>", '</jastrow><jastrow type="Counting"/>', "needs the counting"),
        ("</jastrow>", '</jastrow><jastrow type="auto"/>', "for electrons alone"),
        ("<charge>1</charge>", "", 'lacks the parameter "charge"'),
    ],
)
def test_what_is_missing_is_named(mcrun, old, new, feature):
    text = pair((1, 1), 0.1, vmc()).replace(old, new)
    for flags in ([], ["--resume"]):
        run = mcrun(text, *flags, check=False)
        assert run.status != 0
        assert "input.xml:" in run.stderr
        assert feature in run.stderr


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (
            "</hamiltonian>",
            '<estimator type="Force" mode="bare"/></hamiltonian>',
            "does not compute forces",
        ),
        ("</qmc>", '<estimator type="Force"/></qmc>', "belongs in the <hamiltonian>"),
        ('type="coulomb"', 'type="coulomb" forces="yes"', "does not compute forces"),
    ],
)
def test_forces_are_skipped_with_a_warning(mcrun, old, new, reason):
    run = mcrun(pair((1, 1), 0.1, vmc(blocks=1)).replace(old, new))
    warnings = [line for line in (run.stdout + run.stderr).splitlines() if "warning" in line]
    assert any("input.xml:" in line and reason in line for line in warnings)


def test_an_estimator_without_a_site_for_each_particle_is_skipped(mcrun):
    text = oscillators(GROUND_WIDTHS, vmc(blocks=1)).replace('sgroup="B"', 'sgroup="C"')
    run = mcrun(text)
    assert "the estimator is skipped" in run.stdout + run.stderr
    assert "dev" in run.table()
    assert "xyz_dir0" not in run.table()


def test_mpc_does_not_take_particles_on_sites_to_be_uniform(mcrun):
    text = simulation(
        """<simulationcell><lattice>6 0 0 0 6 0 0 0 6</lattice></simulationcell>
        <particleset name="e"><group name="u" size="1"><charge>-1</charge></group></particleset>
        <particleset name="sites">
          <group name="A"><attrib name="position">1 2 3</attrib></group></particleset>
        <wavefunction><ionwf source="sites" width="0.5"/></wavefunction>
        <hamiltonian><pairpot type="MPC" physical="yes"/></hamiltonian>""",
        vmc(blocks=1),
    )
    assert "with <ionwf> it is not uniform" in mcrun(text, check=False).stderr
    assert "the term is skipped" in mcrun(text.replace('"yes"', '"no"'), "--check").stdout


@pytest.mark.parametrize(("lower_wall", "status"), [(0, 0), (-1, 2)])
def test_sites_lie_between_the_walls_of_a_slab(mcrun, lower_wall, status):
    cell = f"""<simulationcell><lattice>6 0 0 0 6 0 0 0 9</lattice><bconds>p p n</bconds>
      <lower_wall>{lower_wall}</lower_wall></simulationcell>"""
    text = oscillators(GROUND_WIDTHS, vmc()).replace("<qmcsystem>", f"<qmcsystem>{cell}")
    run = mcrun(text, "--check", check=False)
    assert run.status == status
    assert ("between the slab's walls" in run.stderr) == (status != 0)
