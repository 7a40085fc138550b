"""The tutorial that starts from coordinates, with a small basis and little sampling."""

import math
import re
import shutil

import pytest
from conftest import ROOT
from examples import INPUTS, assert_agrees
from molecules import pyscf_library
from tutorials import run_commands_of

PAGE = (ROOT / "docs" / "tutorial-water-dimer.md").read_text()
KCAL_PER_MOL = 627.5095
WATER = -17.246  # hartree; see inputs/water-dla


def shorten(text):
    text = text.replace("ccecp-aug-cc-pvtz", "ccecp-cc-pvdz")
    one_pass = "<total_walkers>32</total_walkers><blocks>8</blocks><steps>8</steps>"
    one_pass += "<warmupsteps>20</warmupsteps><timestep>0.3</timestep>"
    text = text.replace('<qmc method="optimize"/>', f'<qmc method="linear">{one_pass}</qmc>')
    brief = "<total_walkers>32</total_walkers><blocks>24</blocks><steps>8</steps>"
    brief += "<warmupsteps>48</warmupsteps>"
    return re.sub(r'<parameter name="target_error">.*?</parameter>', brief, text)


def estimates(pattern, text):
    return [tuple(map(float, found)) for found in re.findall(pattern, text)]


def test_the_page_shows_the_files():
    for name in "dimer.xyz", "dimer.xml":
        assert (INPUTS / "water-dimer" / name).read_text() in PAGE


def test_its_commands_give_a_binding_energy(tmp_path, monkeypatch):
    gto = pytest.importorskip("pyscf.gto")
    folder = shutil.copytree(INPUTS / "water-dimer", tmp_path / "inputs" / "water-dimer")
    for path in folder.glob("*.xml"):
        path.write_text(shorten(path.read_text()))
    for name, value in pyscf_library().items():
        monkeypatch.setenv(name, value)
    done = run_commands_of(PAGE, tmp_path)
    solved = re.findall(r"Hartree-Fock energy = (\S+)", done.stdout)
    for name, energy in zip(("dimer", "monomer"), solved, strict=True):
        mol = gto.M(atom=str(folder / f"{name}.xyz"), basis="ccecp-cc-pvdz", ecp="ccecp", verbose=0)
        assert float(energy) == pytest.approx(mol.RHF().kernel(), abs=1e-6)
    dimer, monomer = estimates(r"Final energy: (\S+) \+/- (\S+) Ha \(DMC", done.stdout)
    assert_agrees(dimer, 2 * WATER, 0.06)
    assert_agrees(monomer, WATER, 0.06)
    ((binding, error),) = estimates(r"monomer = (\S+) \+/- (\S+) kcal/mol", done.stdout)
    assert binding == pytest.approx((dimer[0] - 2 * monomer[0]) * KCAL_PER_MOL, abs=2)
    assert error == pytest.approx(math.hypot(dimer[1], 2 * monomer[1]) * KCAL_PER_MOL, rel=0.1)
