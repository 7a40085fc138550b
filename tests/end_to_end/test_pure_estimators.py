"""Forward walking and the multipole moments, against exact values and PySCF."""

import re

import h5py
import numpy as np
import pytest
from examples import assert_agrees, electron_gas, example
from launcher import mpirun, needs_mpi
from mcpost import load
from mcpost.moments import site_moments
from mcpost.summary import summarise
from mcpost.units import Scale
from molecules import pyscf_library
from xml_parts import parameters, section

MULTIPOLES = '<estimator type="multipoles" name="m"/>'
DENSITY = f"""<estimator type="SpinDensity" name="n">
  {parameters(grid="15 15 15", cell=" ".join(map(str, 7.5 * np.eye(3).ravel())), center="0 0 0")}
  </estimator>"""
PAIRS = '<estimator type="PairCorrelation" name="g" rmax="12" num_bin="60"/>'
H2_ENERGY, H2_DISTANCE, H2_QUADRUPOLE = -1.174475931, 2.1690, 0.4568  # Kolos and Wolniewicz


def dmc(*estimators, **values):
    usual = {"propagator": "damped", "forward_walking": "auto", "total_walkers": 256}
    return section("dmc", **(usual | values)).replace("</qmc>", "".join(estimators) + "</qmc>")


def pair(estimate):
    return estimate.mean, estimate.error


def entry(array, index=0):
    return array.mean[index], array.error[index]


def poor_hydrogen(*sections):
    """exp(-r - r^2 / (4 + 4 r)) keeps the cusp but is too compact."""
    jastrow = """<jastrow name="J1" type="One-Body" function="pade2" source="ion0">
      <correlation elementType="H">
        <var id="a" name="A">0</var><var id="b" name="B">1</var><var id="c" name="C">0.25</var>
      </correlation></jastrow></wavefunction>"""
    text = example("hydrogen/hydrogen.xml", *sections).replace("</wavefunction>", jastrow)
    deviation = '<estimator type="LatticeDeviation" name="u2" tgroup="u" source="ion0" sgroup="H"/>'
    text = text.replace("</hamiltonian>", deviation + "</hamiltonian>")
    return re.sub('<group name="u".*', r'\g<0><group name="d" size="0"/>', text)


def test_a_poor_orbital_gives_the_exact_size_of_hydrogen(mcrun):
    ladder = dmc(MULTIPOLES, DENSITY, timestep="0.125 0.0625", blocks=440, steps=40)
    done = mcrun(poor_hydrogen(ladder))
    run = load(done.folder)
    size = run.observables["m"]
    assert size.estimate == "pure, at zero time step"
    assert size.mixed["mean_radius"].mean[0] < 1.42
    assert_agrees(entry(size.arrays["mean_radius"]), 1.5, 0.025)
    assert_agrees(entry(size.arrays["mean_square_radius"]), 3, 0.11)
    assert_agrees(pair(run.final("u2").estimate), 3, 0.11)
    assert_agrees(pair(run.final("LocalPotential").estimate), -1, 0.015)
    assert_agrees(pair(run.final("Kinetic").estimate), 0.5, 0.015)

    fine = np.linalg.norm(np.mgrid[-37:38, -37:38, -37:38] / 10, axis=0)
    exact = (np.exp(-2 * fine) / np.pi / 1000).reshape(15, 5, 15, 5, 15, 5).sum(axis=(1, 3, 5))
    inside = exact[fine[2::5, 2::5, 2::5] <= 1.6].sum()
    assert_agrees(pair(site_moments(run, radius=1.6).rows[0]["moment"]), inside, 0.015)
    density = run.observables["n"].arrays["up"]
    full = exact > 1e-4
    deviations = (density.mean - 8 * exact)[full] / density.error[full]
    assert 0.7 < deviations.std() < 1.3

    with h5py.File(run.path) as results:
        assert results["observables/m"].attrs["estimate"] == "pure"
        assert results["observables/m/mean_radius/mean"][0] == size.arrays["mean_radius"].mean[0]
        assert results["pure"].attrs["timestep"] == 0
    assert "Pure estimates at zero time step" in done.stdout
    rows = {row["quantity"]: row for row in summarise([run], ["Kinetic"], Scale()).rows}
    assert rows["Kinetic"]["remark"] == rows["m: dipole"]["remark"] == "pure"


def test_h2_without_a_jastrow_factor_obeys_the_virial_theorem(mcrun):
    walk = dmc(MULTIPOLES, PAIRS, timestep=0.04, blocks=200, steps=50, warmupsteps=250)
    run = load(mcrun(example("h2/h2.xml", walk, jastrow=False)).folder)
    assert_agrees(pair(run.final("LocalPotential").estimate), 2 * H2_ENERGY, 0.015)
    assert run.series[0].estimate("ElecElec").mean > run.series[0].pure["ElecElec"].mean + 0.02
    assert_agrees(entry(run.observables["m"].arrays["quadrupole"], (2, 2)), H2_QUADRUPOLE, 0.04)
    g = run.observables["g"]
    shells = 4 * np.pi / 3 * np.diff(g.axes["bounds"] ** 3) * g.axes["r"]
    assert shells @ g.arrays["up_down"].mean == pytest.approx(H2_DISTANCE, abs=0.03)
    assert shells @ g.mixed["up_down"].mean < H2_DISTANCE - 0.06


def test_the_moments_of_a_determinant_are_those_of_pyscf(mcrun):
    pyscf = pytest.importorskip("pyscf")
    atoms, centre = "He 0.3 0 -0.2; H 1.0 0.9 0.8", [0.5, -0.4, 0.1]
    molecule = pyscf.M(atom=atoms, unit="bohr", basis="cc-pvdz", charge=1, verbose=0)
    density = molecule.RHF().run().make_rdm1()
    nuclei, charges = molecule.atom_coords() - centre, molecule.atom_charges()
    with molecule.with_common_origin(centre):
        first, second = (
            np.sum(molecule.intor(f"int1e_{r}") * density, (1, 2)) for r in ("r", "rr")
        )
    moments = np.einsum("i,ia,ib->ab", charges, nuclei, nuclei) - second.reshape(3, 3)
    exact = {
        "dipole": charges @ nuclei - first,
        "quadrupole": (3 * moments - np.trace(moments) * np.eye(3)) / 2,
        "mean_square_radius": second[::4].sum() / 2,
    }
    text = f"""<simulation><molecule units="bohr" basis="cc-pvdz" charge="1" jastrow="none"
      cuspCorrection="no">{atoms.replace(";", chr(10))}
      <estimator type="dipole" center="0.5 -0.4 0.1"/></molecule>
      {section("vmc", total_walkers=64)}</simulation>"""
    found = load(mcrun(text, "--seed", 1, env=pyscf_library()).folder).observables["dipole"]
    assert found.estimate == "variational"
    for name, value in exact.items():
        array = found.arrays[name]
        assert np.all(abs(array.mean - value) < 4 * array.error) and array.error.max() < 0.03


def short_run(blocks, *estimators, **values):
    usual = {"total_walkers": 24, "timestep": 0.06, "blocks": blocks, "steps": 7, "warmupsteps": 7}
    walk = dmc(*(estimators or (MULTIPOLES, PAIRS)), **(usual | values))
    return example("h2/h2.xml", walk, jastrow=False)


def projections(done):
    with h5py.File(next(done.folder.glob("*.s000.stat.h5"))) as stat:
        return {name: rows[()].tobytes() for name, rows in stat["forward_walking/0"].items()}


@pytest.mark.parametrize("precision", ["double", "mixed"])
def test_a_resumed_run_has_the_same_bits(mcrun, precision):
    flags = ("--resume", "--precision", precision)
    mcrun(short_run(13), *flags)
    resumed, unbroken = mcrun(short_run(90), *flags), mcrun(short_run(90), *flags, folder="one")
    assert projections(resumed) == projections(unbroken)
    assert load(resumed.folder).series[0].pure == load(unbroken.folder).series[0].pure != {}
    plain = mcrun(short_run(90, forward_walking="no"), *flags, folder="plain")
    assert np.array_equal(plain.table()["LocalEnergy"], unbroken.table()["LocalEnergy"])


@needs_mpi
def test_ranks_change_no_bit(mcrun):
    mcrun(short_run(30), launcher=mpirun(3))
    resumed = mcrun(short_run(90), "--resume", launcher=mpirun(2))
    assert projections(resumed) == projections(mcrun(short_run(90), folder="alone"))


def test_an_estimator_that_comes_with_a_resumption_starts_the_histories_again(mcrun):
    mcrun(short_run(40, MULTIPOLES))
    run = load(mcrun(short_run(120), "--resume").folder)
    g = run.observables["g"]
    total = 4 * np.pi / 3 * np.diff(g.axes["bounds"] ** 3) @ g.arrays["up_down"].mean
    assert g.estimate == "pure" and total == pytest.approx(1, abs=1e-3)


def test_a_series_that_is_too_short_says_so(mcrun):
    done = mcrun(short_run(6))
    assert "too short for pure estimates" in done.stdout + done.stderr
    assert load(done.folder).observables["g"].estimate == "mixed"


def test_a_given_projection_time_is_the_one_used(mcrun):
    run = load(mcrun(short_run(60, projection_time=7)).folder)
    assert run.series[0].pure_facts["projection_time"] == pytest.approx(128 * 0.06)
    refused = mcrun(short_run(6, projection_time=7, forward_walking="no"), check=False)
    assert refused.status == 2 and "projection_time has no effect" in refused.stderr


def test_a_short_form_walks_forward_only_for_an_observable(mcrun):
    text = (
        '<simulation><molecule units="bohr" basis="cc-pvdz">He 0 0 0 {}</molecule>{}</simulation>'
    )
    walk = section("dmc", total_walkers=16, timestep=0.1, target_error=1)
    plain = load(
        mcrun(text.format("", walk), "--seed", 1, folder="plain", env=pyscf_library()).folder
    )
    run = load(mcrun(text.format(MULTIPOLES, walk), "--seed", 1, env=pyscf_library()).folder)
    assert not plain.series[0].pure and run.observables["m"].estimate == "pure"
    assert run.series[0].pure_facts["projection_time"] > 3


def test_a_twist_average_is_pure_at_zero_time_step(mcrun):
    structure = '<estimator type="StructureFactor" name="S" kmax="2.5"/>'
    walk = dmc(structure, total_walkers=12, timestep="0.25 0.125", blocks=100, steps=4)
    done = mcrun(electron_gas(2, 2, '<twists grid="2 1 1" shift="0 0 0"/>', walk))
    run = load(done.folder / "electron-gas.results.h5")
    parts = [(twist.weight, twist.run) for twist in run.twists]
    potential = sum(weight * part.final("LocalPotential").estimate.mean for weight, part in parts)
    assert run.final("LocalPotential").pure and "Pure estimates:" in done.stdout
    assert run.final("LocalPotential").estimate.mean == pytest.approx(potential)
    with h5py.File(run.path) as results:
        assert results["pure/results/LocalPotential"].attrs["mean"] == pytest.approx(potential)
    factors = sum(weight * part.observables["S"].arrays["S"].mean for weight, part in parts)
    assert run.observables["S"].estimate == "pure, at zero time step"
    assert run.observables["S"].arrays["S"].mean == pytest.approx(factors)
