"""The calculator, against ASE's conventions and the exact energy of hydrogen."""

import numpy as np
import pytest
from support import QUICK, marks, needs_bases

pytestmark = [*marks, needs_bases]
ase = pytest.importorskip("ase")
from ase import io, units  # noqa: E402
from ase.calculators import calculator  # noqa: E402
from mcrun.ase import Calculator  # noqa: E402

SHORT = {"qmc": "vmc", "optimize": False, "sampling": {"blocks": 2, "total_walkers": 4}}


def hydrogen(folder, **keywords):
    atoms = ase.Atoms("H2", [(0, 0, 0), (0, 0, 0.7414)])
    usual = {"basis": "ccecp-cc-pvdz", "pseudopotential": "ccecp", "show": "nothing"}
    atoms.calc = Calculator(label=f"{folder}/h2", **QUICK | usual | keywords)
    return atoms


def test_the_energy_and_its_error_are_in_electronvolts(tmp_path):
    atoms = hydrogen(tmp_path, target_error=0.05, optimize={"samples": 4096})
    energy, error = atoms.get_potential_energy(), atoms.calc.get_energy_error()
    assert 0.003 < error < 0.06
    assert energy == pytest.approx(-1.174476 * units.Hartree, abs=4 * error)
    assert error == atoms.calc.run.final().estimate.error * units.Hartree
    assert atoms.get_potential_energy(force_consistent=True) == energy
    assert atoms.calc.run.forces is None
    io.write(tmp_path / "h2.traj", atoms)
    assert io.read(tmp_path / "h2.traj").get_potential_energy() == energy


def test_the_forces_are_in_electronvolts_an_angstrom(tmp_path):
    atoms = hydrogen(tmp_path, target_force_error=0.15, sampling={"timestep": 0.05})
    atoms.positions[1, 2] = 2 * units.Bohr
    forces, errors = atoms.get_forces(), atoms.calc.get_force_errors()
    run, pull = atoms.calc.run, 0.088793 * units.Hartree / units.Bohr
    assert 0.01 < np.sqrt(np.mean(errors**2)) < 0.16
    assert np.all(abs(forces - [[0, 0, pull], [0, 0, -pull]]) < 4 * errors)
    assert atoms.get_potential_energy() == pytest.approx(-1.138133 * units.Hartree, abs=0.2)
    assert atoms.calc.run is run


def test_forces_need_no_keyword(tmp_path):
    atoms = hydrogen(tmp_path, **SHORT)
    assert atoms.get_forces().shape == atoms.calc.get_force_errors().shape == (2, 3)


def test_a_result_stands_until_the_atoms_or_the_keywords_change(tmp_path):
    atoms = hydrogen(tmp_path, **SHORT)

    def latest():
        atoms.get_potential_energy()
        return atoms.calc.run

    first = latest()
    assert latest() is first
    atoms.positions[1, 2] = 1
    assert latest().series[0].estimate("IonIon").mean == pytest.approx(units.Bohr)
    atoms.set_initial_magnetic_moments([-1, -1])
    assert latest().hartree_fock["energy"] > first.hartree_fock["energy"] + 0.2
    atoms.set_initial_charges([0.5, 0.5])
    atoms.set_initial_magnetic_moments(None)
    assert latest().system.electrons == 1
    atoms.calc.set(charge=0)
    assert latest().system.electrons == 2


def test_faults_are_the_exceptions_of_ase(tmp_path):
    atoms = hydrogen(tmp_path, **SHORT, basys="sto-3g")
    with pytest.raises(calculator.InputError, match="basys"):
        atoms.get_potential_energy()
    atoms.set_initial_charges([0.3, 0])
    with pytest.raises(calculator.InputError, match="whole number"):
        atoms.get_potential_energy()
    atoms.pbc = True
    with pytest.raises(calculator.CalculatorSetupError, match="periodic"):
        atoms.get_potential_energy()
