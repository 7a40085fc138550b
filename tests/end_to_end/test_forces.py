"""Forces against slopes that are known, and through restarts, ranks and imports."""

import shutil

import h5py
import mcpost
import numpy as np
import pytest
from conftest import ROOT
from examples import example
from launcher import mpirun, needs_mpi
from mcpost.summary import summarise
from mcpost.units import Scale
from molecules import lay_out, molecule, pyscf_library
from xml_parts import numbers, parameters, section

FORCES = '<estimator type="forces"/>'
# Hydrogens first and last, so that the input's order is not the stored one.
BEH2 = {"xyz": "beh2.xyz", "pseudopotential": "toy-core.nw"}
BAD_INPUT = 2


def with_forces(method, estimator=FORCES, **values):
    return f'<qmc method="{method}">{parameters(**values)}{estimator}</qmc>\n'


def forces_of(run):
    return mcpost.load(run.folder / "input.results.h5").forces


def hydrogen(length, *sections, **attributes):
    inside = f"H 0 0 0\nH 0 0 {length}"
    return molecule(*sections, inside=inside, xyz=None, units="bohr", **attributes)


def mean_field(method, atoms, spin):
    pyscf = pytest.importorskip("pyscf")
    system = pyscf.gto.M(atom=atoms, unit="bohr", basis="6-31g", spin=spin, verbose=0)
    made = system.KS(xc="lda,pz") if method == "lda" else getattr(system, method.upper())()
    return made.run(conv_tol=1e-13, conv_tol_grad=1e-8)


def log_density(solved, electrons):
    """ln Psi^2 of the determinants, whose up electrons come first."""
    values = solved.mol.eval_gto("GTOval", electrons)
    sets = solved.mo_coeff if np.ndim(solved.mo_coeff) == 3 else [solved.mo_coeff] * 2
    spins = np.split(values, [solved.mol.nelec[0]])
    return sum(
        2 * np.linalg.slogdet(v @ c[:, : len(v)])[1] for v, c in zip(spins, sets, strict=True)
    )


def warp(centres, ion, electrons):
    kernels = np.linalg.norm(electrons[:, None] - centres, axis=2) ** -4.0
    return kernels[:, ion] / kernels.sum(axis=1)


@pytest.mark.parametrize(("method", "middle"), [("lda", "Be"), ("rohf", "B"), ("uhf", "B")])
def test_the_orbitals_follow_the_atoms_as_pyscf_s_do(mcrun, method, middle):
    """A walker stands still, so its q is the slope of ln(Psi^2 j), but for the norm of Psi."""
    centres = np.array([[0.4, 0.8, 2.0], [0, 0, 0], [0, 1.1, -2.3]])
    names, spin = ["H", middle, "H"], int(middle == "B")
    inside = "\n".join(f"{name} {numbers(at)}" for name, at in zip(names, centres, strict=True))
    still = with_forces(
        "vmc",
        '<estimator type="forces" epsilon="0"/>',
        total_walkers=1,
        blocks=1,
        steps=1,
        timestep=0,
    )
    text = molecule(
        still, inside=inside, xyz=None, units="bohr", basis="6-31g", spin=spin, method=method,
        jastrow="none",
    )  # fmt: skip
    found, walkers = [], []
    for seed in (1, 2):
        folder = mcrun(text, "--seed", seed, folder=f"seed{seed}", env=pyscf_library()).folder
        with h5py.File(folder / "input.s000.stat.h5") as stat:
            found.append(stat["forces/value"][0, 1])
        with h5py.File(folder / "input.checkpoint.h5") as checkpoint:
            walkers.append(checkpoint["walkers/positions"][0])

    def difference(ion, shift):
        moved = centres + np.outer(np.eye(3)[ion], shift)
        solved = mean_field(method, list(zip(names, moved, strict=True)), spin)
        logs = [
            log_density(solved, r + np.outer(warp(centres, ion, r), shift))
            + np.sum(warp(centres, ion, r + shift / 2) - warp(centres, ion, r - shift / 2))
            for r in walkers
        ]
        return logs[0] - logs[1]

    shift = np.array([4e-5, -6e-5, 1e-4])
    for ion in (0, 2):
        expected = (difference(ion, shift) - difference(ion, -shift)) / 2
        assert (found[0] - found[1])[ion] @ shift == pytest.approx(expected, rel=0.01, abs=5e-6)


def test_vmc_and_qmcpack_s_columns_give_the_gradient_of_hartree_fock(mcrun):
    columns = '<estimator type="Force" mode="acforce" spacewarp="yes"/>'
    vmc = with_forces("vmc", total_walkers=32, blocks=200, steps=20, substeps=1)
    text = molecule(
        vmc, inside=f"H 0 0 1.2\nHe 0 0 0\n{columns}", xyz=None, units="bohr", basis="6-31g",
        charge=1, jastrow="none",
    )  # fmt: skip
    pyscf = pytest.importorskip("pyscf")
    system = pyscf.gto.M(
        atom="H 0 0 1.2; He 0 0 0", unit="bohr", basis="6-31g", charge=1, verbose=0
    )
    expected = -system.RHF().run().Gradients().kernel()
    run = mcrun(text, "--seed", 1, env=pyscf_library())
    forces, table = forces_of(run), run.table()
    assert (forces.names, forces.facts["orbitals"]) == (["H", "He"], "response")
    assert np.all(abs(forces.mean - expected) < 4 * forces.error)
    assert forces.error.max() < 0.2 * expected.max()
    np.testing.assert_allclose(forces.mean.sum(axis=0), 0, atol=1e-8)
    hf, pulay, product, gradient = (
        table[f"ACForce_{name}_0_2"] for name in ("hf", "pulay", "Ewfgrad", "wfgrad")
    )
    frozen = hf + pulay + 2 * (product - table["LocalEnergy"].mean() * gradient)
    assert abs(frozen.mean() - expected[0, 2]) < 5 * forces.error[0, 2]


def test_dmc_runs_to_the_exact_slope_of_hydrogen(mcrun):
    """Pachucki's, at 2 bohr. With no time step, the limit is mcrun's to find."""
    text = hydrogen(
        2, section("optimize"), section("dmc", target_force_error=0.002), basis="cc-pvdz"
    )
    run = mcrun(text, "--seed", 1, env=pyscf_library())
    forces = forces_of(run)
    assert (forces.facts["method"], forces.facts["timestep"]) == ("dmc", 0)
    assert forces.facts["complete"]
    assert forces.facts["rms_error"] <= 0.002
    pull = forces.along([[0, 0, 0.5], [0, 0, -0.5]])
    assert pull.error == pytest.approx(forces.error[0, 2], rel=1e-6)
    assert abs(pull.mean - 0.088793) < 3.5 * pull.error
    assert "Forces at zero time step" in run.stdout
    listing = summarise([mcpost.load(run.folder)], ["LocalEnergy"], Scale())
    shown = [row["value"].mean for row in listing.rows if row["quantity"] == "force 2 H z"]
    assert shown == [forces.mean[1, 2]]


def test_dmc_s_slope_hardly_depends_on_the_wave_function(mcrun):
    """The Jastrow factor is not optimised. Without the metric term the slope is 0.098."""
    dmc = with_forces("dmc", total_walkers=400, blocks=300, steps=20, timestep=0.05)
    run = mcrun(hydrogen(2, dmc, basis="cc-pvdz"), "--seed", 1, env=pyscf_library())
    pull = forces_of(run).along([[0, 0, 0.5], [0, 0, -0.5]])
    assert pull.error < 0.002
    assert abs(pull.mean - 0.088793) < 3 * pull.error


def test_a_lone_atom_s_force_needs_no_long_run(mcrun):
    dmc = with_forces("dmc", total_walkers=8, blocks=4, steps=2, timestep=0.05)
    text = molecule(dmc, inside="He 0 0 0", xyz=None, units="bohr", basis="6-31g")
    run = mcrun(text, "--seed", 1, env=pyscf_library())
    forces = forces_of(run)
    assert abs(forces.mean).max() < 1e-5
    assert forces.facts["reliable"]
    assert "its forces" not in run.stdout + run.stderr


def short_job(blocks):
    vmc = with_forces("vmc", total_walkers=12, blocks=3, steps=2, warmupsteps=5)
    estimator = '<estimator type="forces" history_time="0.2"/>'
    dmc = with_forces(
        "dmc", estimator, total_walkers=12, blocks=blocks, steps=3, warmupsteps=3, timestep=0.03
    )
    return molecule(vmc, dmc, **BEH2)


def stored(run):
    with h5py.File(run.folder / "input.results.h5") as results:
        return [results[f"{group}/forces/mean"][()] for group in ("series/s000", "series/s001", "")]


def test_a_resumed_run_has_the_forces_of_an_unbroken_one(mcrun, tmp_path):
    for folder in ("run", "unbroken"):
        lay_out(tmp_path / folder)
    mcrun(short_job(5), "--seed", 1)
    resumed = stored(mcrun(short_job(12), "--seed", 1, "--resume"))
    unbroken = stored(mcrun(short_job(12), "--seed", 1, folder="unbroken"))
    np.testing.assert_array_equal(resumed, unbroken)
    np.testing.assert_array_equal(resumed[1], resumed[2])


@needs_mpi
def test_ranks_and_threads_do_not_change_the_forces(mcrun, tmp_path):
    for folder in ("run", "ranks"):
        lay_out(tmp_path / folder)
    alone = stored(mcrun(short_job(12), "--seed", 1, "--threads", 2))
    shared = stored(mcrun(short_job(12), "--seed", 1, folder="ranks", launcher=mpirun(2)))
    np.testing.assert_allclose(alone, shared, atol=1e-6)


def test_forces_leave_the_energies_as_they_are(mcrun, tmp_path):
    for folder in ("run", "plain"):
        lay_out(tmp_path / folder)
    text = short_job(4).replace(
        '<qmc method="dmc">', '<qmc method="dmc">' + parameters(propagator="qmcpack")
    )
    plain = text.replace('type="forces" history_time="0.2"', 'type="LocalEnergy"').replace(
        FORCES, ""
    )
    runs = mcrun(text, "--seed", 1), mcrun(plain, "--seed", 1, folder="plain")
    np.testing.assert_allclose(*(run.table(1)["LocalEnergy"] for run in runs), atol=1e-9)


@pytest.mark.parametrize("method", ["rohf", "uhf"])
def test_an_import_gets_the_response_of_the_mean_field_that_it_solves(mcrun, tmp_path, method):
    pyscf = pytest.importorskip("pyscf")
    molden = pytest.importorskip("pyscf.tools.molden")
    atoms = "He 0 0 0; H 0.3 0.2 1.9"
    system = pyscf.gto.M(atom=atoms, unit="bohr", basis="cc-pvdz", spin=1, verbose=0)
    solved = (system.ROHF() if method == "rohf" else system.UHF()).run(conv_tol=1e-12)
    molden.from_scf(solved, lay_out(tmp_path / "imported") / "heh.molden")
    vmc = with_forces("vmc", total_walkers=8, blocks=4, steps=2)
    inside = atoms.replace("; ", "\n")
    own = molecule(
        vmc, inside=inside, xyz=None, units="bohr", basis="cc-pvdz", method=method, jastrow="none"
    )
    imported = mcrun(
        molecule(vmc, orbitals="heh.molden", jastrow="none"), "--seed", 1, folder="imported"
    )
    assert f"orbitals solve {method.upper()}" in imported.stdout
    expected = forces_of(mcrun(own, "--seed", 1, env=pyscf_library())).mean
    np.testing.assert_allclose(forces_of(imported).mean, expected, atol=2e-3)


def test_an_import_that_solves_no_mean_field_is_refused(mcrun, tmp_path):
    molden = pytest.importorskip("pyscf.tools.molden")
    system = mean_field("rhf", "Li 0 0 0; H 0 0 3", 0).mol
    solved = system.KS(xc="0.5*hf,").run()
    molden.from_scf(solved, lay_out(tmp_path / "run") / "lih.molden")
    run = mcrun(molecule(with_forces("vmc"), orbitals="lih.molden"), check=False)
    assert run.status == BAD_INPUT
    assert "solves neither Hartree-Fock nor a functional" in run.stderr


def test_an_expansion_has_its_orbitals_optimised_for_the_forces(mcrun, tmp_path):
    folder = lay_out(tmp_path / "run")
    shutil.copy(ROOT / "tests" / "orbitals" / "data" / "casci.h5", folder)
    vmc = with_forces("vmc", total_walkers=8, blocks=2, steps=2)
    refused = mcrun(molecule(vmc, orbitals="casci.h5"), "--check", check=False)
    assert refused.status == BAD_INPUT
    assert "has many determinants" in refused.stderr
    optimise = section("linear", total_walkers=16, blocks=8, steps=8)
    run = mcrun(molecule(optimise, vmc, orbitals="casci.h5"), "--seed", 1)
    assert "The optimiser also varies the orbitals" in run.stdout
    assert forces_of(run).facts["orbitals"] == "optimised"


def test_optimised_orbitals_keep_the_response_of_their_mean_field(mcrun, tmp_path):
    """With no Jastrow factor the optimum is Hartree-Fock's, so the slopes hardly change."""
    sections = (
        with_forces("vmc", total_walkers=32, blocks=40),
        section("linear", vary="orbitals", total_walkers=32, blocks=40, steps=10),
        with_forces("vmc", total_walkers=32, blocks=40),
    )
    text = hydrogen(1.0, *sections, basis="6-31g", jastrow="none")
    run = mcrun(text, "--seed", 1, env=pyscf_library())
    with h5py.File(run.folder / "input.results.h5") as results:
        before, after = (results[f"series/{name}/forces"] for name in ("s000", "s002"))
        assert after.attrs["orbitals"] == "response"
        errors = np.hypot(before["error"], after["error"])
        assert np.all(abs(after["mean"][()] - before["mean"]) < 4 * errors)


@pytest.mark.parametrize(
    ("estimator", "words"),
    [
        ('<estimator type="forces" epsilon="-1"/>', "expected a number from 0 to 1"),
        ('<estimator type="forces" spacewarp="no"/>', "spacewarp"),
        (FORCES + '<estimator type="forces" name="again"/>', "already gives this section these"),
    ],
)
def test_a_fault_in_the_estimator_stops_the_run(mcrun, tmp_path, estimator, words):
    lay_out(tmp_path / "run")
    run = mcrun(molecule(with_forces("vmc", estimator)), check=False)
    assert run.status == BAD_INPUT
    assert words in run.stderr


def test_a_crystal_s_forces_are_refused(mcrun):
    run = mcrun(example("diamond/diamond.xml", with_forces("vmc")), check=False)
    assert run.status == BAD_INPUT
    assert "needs a molecule in an open cell" in run.stderr


def test_a_full_input_is_warned_of_its_frozen_orbitals(mcrun, tmp_path):
    lay_out(tmp_path / "run")
    text = molecule(with_forces("vmc", total_walkers=4, blocks=2, steps=2))
    run = mcrun(mcrun(text, "--expand").stdout)
    assert "hold the orbitals' coefficients fixed" in run.stdout + run.stderr
    assert forces_of(run).facts["orbitals"] == "frozen"
