"""Relaxations and sets of forces, against the exact curve of H2 and PySCF's Hartree-Fock."""

import re
import shutil

import h5py
import numpy as np
import pytest
from conftest import ROOT
from examples import INPUTS, assert_agrees, example
from launcher import mpirun, needs_mpi
from mcpost import load
from molecules import pyscf_library
from tutorials import run_commands_of
from xml_parts import parameters

ANGSTROM, EV = 0.529177210903, 27.211386245988
H2_LENGTH, H2_ENERGY = 1.4011, -1.174475931
PLAIN = 'jastrow="none" basis="ccecp-cc-pvdz" pseudopotential="ccecp"'
STOPPED = 75


@pytest.fixture(autouse=True)
def _bases(monkeypatch):
    for name, value in pyscf_library().items():
        monkeypatch.setenv(name, value)


def molecule(atoms, *sections, attributes=PLAIN, project=""):
    return f"""<simulation><project id="m">{project}</project><random seed="1"/>
      <molecule units="bohr" {attributes}>{atoms.replace(";", chr(10))}</molecule>
      {"".join(sections)}</simulation>"""


def relax(**values):
    return f'<qmc method="relax">{parameters(**values)}</qmc>'


def quick(*later, project="", **values):
    settings = {"forces": "vmc", "target_bond_error": 0.02, "total_walkers": 12} | values
    return molecule("H 0 0 0; H 0 0 1.6", relax(**settings), *later, project=project)


def pair(estimate):
    return estimate.mean, estimate.error


def test_dmc_finds_the_exact_length_of_h2(mcrun):
    text = molecule(
        "H 0 0 0; H 1 0.8 1.3", relax(target_bond_error=0.012), attributes='basis="cc-pvdz"'
    )
    done = mcrun(text)
    run = load(done.folder / "m")
    minimum = run.relaxation
    assert minimum.converged and run.final().method == "dmc"
    assert_agrees(pair(minimum.bonds[0, 1]), H2_LENGTH, 0.012)
    assert_agrees(pair(run.final().estimate), H2_ENERGY, 3e-3)
    assert np.linalg.norm(np.subtract(*minimum.positions)) == pytest.approx(
        minimum.bonds[0, 1].mean
    )
    assert "are from m.g000.s000.vp.h5" in (done.folder / "m.g001.qmc").read_text()
    assert len(minimum.geometries) < 12


def test_later_sections_run_at_the_minimum_and_ase_reads_the_files(mcrun):
    io = pytest.importorskip("ase.io")
    done = mcrun(quick('<qmc method="vmc"><blocks>20</blocks></qmc>'))
    run = load(done.folder / "m")
    minimum, last = run.relaxation, load(done.folder / f"m.g{len(run.relaxation.geometries):03d}")
    assert last.system.species[0].positions == pytest.approx(minimum.positions)
    assert run.final().estimate.mean == last.final().estimate.mean
    assert io.read(done.folder / "m.relaxed.xyz").positions == pytest.approx(
        minimum.positions * ANGSTROM, abs=1e-8
    )
    frames = io.read(done.folder / "m.results.xyz", ":")
    for frame, geometry in zip(frames, minimum.geometries, strict=True):
        assert frame.get_forces() == pytest.approx(geometry.forces * EV / ANGSTROM, abs=1e-8)

    again = molecule("", attributes=f'{PLAIN} xyz="m.relaxed.xyz"').replace('units="bohr"', "")
    assert mcrun(again.replace('id="m"', 'id="next"')).status == 0
    refused = mcrun(again.replace("</simulation>", relax() + "</simulation>"), check=False)
    assert refused.status == 2 and "m.relaxed.xyz" in refused.stderr


def positions(done):
    with h5py.File(done.folder / "m.results.h5") as results:
        return results["relax/positions"][()]


def test_a_stopped_relaxation_goes_on_as_if_unbroken(mcrun):
    unbroken = positions(mcrun(quick(), folder="unbroken"))
    assert mcrun(quick(project=parameters(max_seconds=1e-6)), check=False).status == STOPPED
    spent = mcrun(quick(max_geometries=2), "--resume", check=False)
    assert spent.status == 1 and "raise max_geometries" in spent.stderr
    assert not load(spent.folder / "m").relaxation.converged
    assert np.array_equal(positions(mcrun(quick(), "--resume")), unbroken)
    assert np.array_equal(positions(mcrun(quick(), "--resume")), unbroken)

    before = load(spent.folder / "m").relaxation
    after = load(mcrun(quick(target_bond_error=0.0035), "--resume").folder / "m").relaxation
    assert after.bonds[0, 1].error <= 0.0035 < before.bonds[0, 1].error
    assert np.array_equal(after.geometries[3].forces, before.geometries[3].forces)


@needs_mpi
def test_ranks_find_the_same_minimum(mcrun):
    together = positions(mcrun(quick(), launcher=mpirun(2)))
    assert together == pytest.approx(positions(mcrun(quick(), folder="alone")), abs=1e-6)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (molecule("He 0 0 0", relax()), "a relaxation takes from 2"),
        (molecule("H 0 0 0; H 0 0 1.4; X-H 0 0 4", relax()), "ghost"),
        (molecule("H 0 0 0; H 0 0 1.4", '<qmc method="vmc"/>', relax()), "move this one after"),
        (molecule("H 0 0 0; H 0 0 1.4", relax(), relax()), "a second relaxation"),
        (molecule("H 0 0 0; H 0 0 1.4", f'<loop max="2">{relax()}</loop>'), "outside the <loop>"),
        (quick(nonlocalmoves="yes"), "nonlocalmoves"),
        (quick(timestep="short"), "timestep"),
        (example("h2/h2.xml", relax()), "expected a <molecule>"),
    ],
)
def test_what_cannot_be_relaxed_is_refused_at_once(mcrun, text, words):
    done = mcrun(text, check=False)
    assert done.status == 2 and words in done.stderr
    assert not list(done.folder.glob("*.h5"))


def test_frames_give_an_extended_xyz_file_with_forces(mcrun, tmp_path):
    """The second frame is the first, turned. VMC of a determinant has its Hartree-Fock forces."""
    io, gto = pytest.importorskip("ase.io"), pytest.importorskip("pyscf.gto")
    frames = ["H 0 0 0\nH 0 0 0.9", "H 0 0 0\nH 0.9 0 0", "He 0 0 0\nH 0 0.9 0"]
    comments = ['a "stretched" bond', "turned", "charge=1"]
    (tmp_path / "run").mkdir()
    text = "".join(f"2\n{words}\n{atoms}\n" for words, atoms in zip(comments, frames, strict=True))
    (tmp_path / "run" / "many.xyz").write_text(text)
    done = mcrun(f"""<simulation><project id="m"/><random seed="1"/>
      <molecule xyz="many.xyz" frames="all" {PLAIN}/>
      <qmc method="vmc">{parameters(target_force_error=0.004)}</qmc></simulation>""")
    written = io.read(done.folder / "m.results.xyz", ":")
    for frame, atoms, charge in zip(written, frames, (0, 0, 1), strict=True):
        exact = gto.M(atom=atoms, basis="ccecp-cc-pvdz", ecp="ccecp", charge=charge, verbose=0)
        exact = exact.RHF().run()
        assert frame.positions == pytest.approx(exact.mol.atom_coords() * ANGSTROM, abs=1e-7)
        assert frame.info["charge"] == charge
        assert_agrees(
            (frame.get_potential_energy(), frame.info["energy_error"]), exact.e_tot * EV, 0.3
        )
        misses = frame.get_forces() + exact.nuc_grad_method().kernel() * EV / ANGSTROM
        assert np.all(abs(misses) < 4 * frame.arrays["force_errors"])
        assert frame.arrays["force_errors"].max() < 0.35


def test_the_tutorial_runs_with_a_smaller_molecule(tmp_path):
    page = (ROOT / "docs" / "tutorial-water-geometry.md").read_text()
    folder = shutil.copytree(INPUTS / "water-relax", tmp_path / "inputs" / "water-relax")
    text = (folder / "water.xml").read_text()
    assert text in page and (folder / "water.xyz").read_text() in page
    (folder / "water.xyz").write_text("3\ncharge=1\nH 0 0 0\nH 0.95 0 0\nH 0.4 0.75 0\n")
    text = text.replace('method="lda"', 'jastrow="none"').replace("pvtz", "pvdz")
    rough = relax(forces="vmc", target_bond_error=0.015, target_angle_error=1)
    (folder / "water.xml").write_text(re.sub("<qmc.*", rough, text))
    done = run_commands_of(page, tmp_path)
    minimum = load(tmp_path / "work" / "water").relaxation
    assert len(minimum.angles) == 3
    for angle in minimum.angles.values():
        assert_agrees(pair(angle), 60, 1)
    assert "angle H2-H1-H3" in done.stdout
