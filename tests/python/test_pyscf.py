"""With no Jastrow factor, VMC of a wave function from PySCF must give PySCF's own energy."""

import functools

import h5py
import mcrun
import numpy as np
import pytest
from support import QUICK, assert_agrees, marks, sample, vmc

pytestmark = marks
pyscf = pytest.importorskip("pyscf")
pyscf.lib.num_threads(1)
from pyscf import fci, gto, mcscf, scf  # noqa: E402
from pyscf.pbc import gto as pbc  # noqa: E402

SOFT = [[0, [0.9, 0.4], [0.2, 0.7]], [1, [0.4, 1.0]]]


def molecule(atom, **settings):
    usual = {"unit": "bohr", "basis": "ccecp-cc-pvdz", "ecp": "ccecp", "verbose": 0}
    return gto.M(atom=atom, **usual | settings)


@functools.cache
def dimer():
    """Be2, whose states are far from any one determinant."""
    return molecule("Be 0 0 0; Be 1 2 4").RHF().run()


def energy_of(source, folder, blocks=64, **settings):
    system = mcrun.from_pyscf(source, jastrow="none", **settings)
    return sample(system, folder, vmc(blocks)).final().estimate


def ghost_and_two_bases():
    basis = {"Be": "ccecp-cc-pvdz", "H": SOFT, "H1": "ccecp-cc-pvdz", "X-He": SOFT}
    atoms = "H 0.4 0.1 2.4; Be 0 0 0; X-He 1 1 1; H1 0.3 0.9 -2.2"
    return molecule(atoms, basis=basis).RHF().run()


def cartesian_with_more_down_electrons():
    basis = {"Be": [*SOFT, *([momentum, [0.3, 1.0]] for momentum in (2, 3, 4))], "H": SOFT[:1]}
    atoms = "H 0.4 0.1 2.4; Be 0 0 0; H 0.3 1.9 -1.2"
    return molecule(atoms, basis=basis, cart=True, spin=-2, ecp={"Be": "ccecp"}).UHF().run()


def cation_with_an_empty_level():
    field = molecule("Be 0 0 0; H 0 0 2.5; H 0 2.5 0", charge=1, spin=1).ROHF().run()
    field.mo_occ[:4] = 0, 1, 0, 2
    field.e_tot = field.energy_tot()
    return field


def one_electron():
    return molecule("H 0 0 0; H 0 0 2", charge=1, spin=1, ecp={}, basis="cc-pvdz").UHF().run()


@pytest.mark.parametrize(
    "solve",
    [
        ghost_and_two_bases,
        cartesian_with_more_down_electrons,
        cation_with_an_empty_level,
        one_electron,
    ],
)
def test_a_mean_field(solve, tmp_path):
    field = solve()
    assert_agrees(energy_of(field, tmp_path, 128), field.e_tot, 0.015)


def test_a_density_functional_gives_the_energy_of_its_determinant(tmp_path):
    field = molecule("Be 0 0 0; H 0 0 2.5", spin=1).UKS(xc="pbe")
    field.grids.level = 0
    exact = field.mol.UHF().energy_tot(field.run().make_rdm1())
    assert_agrees(energy_of(field, tmp_path), exact, 0.006)


def test_an_excited_root_of_casci(tmp_path):
    cas = mcscf.CASCI(dimer(), 5, 2)
    cas.fcisolver.nroots = 4
    cas.run()
    assert cas.e_tot[3] - cas.e_tot[0] > 0.03
    assert_agrees(energy_of(cas, tmp_path, 128, root=3), cas.e_tot[3], 0.007)


def test_a_state_average_over_two_spins(tmp_path):
    mol = molecule("Be 0 0 0")
    solvers = [fci.direct_spin1.FCI(mol).set(spin=spin) for spin in (0, 2)]
    cas = mcscf.state_average_mix(mcscf.CASSCF(mol.RHF().run(), 4, 2), solvers, [0.5, 0.5]).run()
    for root, electrons in enumerate([(1, 1), (2, 0)]):
        assert mcrun.from_pyscf(cas, root=root).electrons == electrons
        assert mcrun.from_pyscf(cas, root=root).energy == cas.e_states[root]
        assert_agrees(energy_of(cas, tmp_path, root=root), cas.e_states[root], 0.004)


def test_selected_ci_in_casci_and_alone(tmp_path):
    cas = mcscf.CASCI(dimer(), 8, 4)
    cas.fcisolver = fci.SCI(cas.mol).set(select_cutoff=0.02, ci_coeff_cutoff=0.02, nroots=2)
    cas.run()
    assert cas.ci[0].size < 28**2
    assert_agrees(energy_of(cas, tmp_path, 128, root=1), cas.e_tot[1], 0.007)
    one_electron, core = cas.get_h1eff()
    energies, vectors = cas.fcisolver.kernel(one_electron, cas.get_h2eff(), 8, 4, ecore=core)
    assert_agrees(energy_of(vectors, tmp_path, orbitals=dimer()), energies[0], 0.007)


def test_full_ci_of_a_stretched_bond(tmp_path):
    field = molecule("H 0 0 0; H 0 0 3.5").RHF().run()
    solver = fci.FCI(field).run()
    assert_agrees(energy_of(solver, tmp_path, orbitals=field), solver.e_tot, 0.004)


def test_the_orbitals_of_casci_optimise_to_those_of_casscf(tmp_path):
    """This needs the empty orbitals that lie beyond the active ones."""
    field = molecule("H 0 0 0; H 0 0 2.2").RHF().run()
    start, best = mcscf.CASCI(field, 2, 2).run(), mcscf.CASSCF(field, 2, 2).run()
    assert best.e_tot < start.e_tot - 0.012
    system = mcrun.from_pyscf(start, jastrow="none")
    optimize = mcrun.optimize(vary=["determinants", "orbitals"], samples=20000)
    assert_agrees(sample(system, tmp_path, optimize, vmc(256)).final().estimate, best.e_tot, 0.002)


def test_more_than_64_orbitals(tmp_path):
    """Two electrons in natural orbitals, of which the fullest come last."""
    shells = [[momentum, [0.1 * 3**k, 1.0]] for momentum in range(3) for k in range(4)]
    field = molecule("H 0 0 0; H 0 0 3.5", basis=shells).RHF().run()
    small = mcscf.CASCI(field, 10, 2).run()
    weights, natural = np.linalg.eigh(small.ci)
    cas = mcscf.CASCI(field, 72, 2)
    cas.mo_coeff = np.hstack([field.mo_coeff[:, 10:], field.mo_coeff[:, :10] @ natural])
    cas.ci, cas.converged = np.diag([*[1e-6] * 62, *weights]), True
    assert small.e_tot < field.e_tot - 0.05
    assert_agrees(energy_of(cas, tmp_path, 192, cutoff=0), small.e_tot, 0.007)
    with h5py.File(tmp_path / "qmc.pyscf.h5") as file:
        assert file["MultiDet/CI_0"].shape == (72, 2)


def test_a_cutoff_keeps_the_large_terms(tmp_path):
    cas = mcscf.CASCI(dimer(), 4, 4).run()
    system, large = mcrun.from_pyscf(cas, cutoff=0.1), cas.ci[abs(cas.ci) > 0.1]
    assert (system.determinants, system.weight) == (len(large), pytest.approx(large @ large))
    assert_agrees(energy_of(cas, tmp_path, cutoff=0.6), dimer().e_tot, 0.01)


def cell(**settings):
    """Triclinic, with an atom outside, and with a pseudopotential on one element only."""
    return pbc.M(
        a=[[4.9, 0.3, -0.2], [1.6, 5.2, 0.4], [-0.7, 0.9, 5.6]],
        atom="H 1.9 1.6 1.2; He 0.1 0.2 -0.1; H 1.4 2.6 8.1",
        unit="bohr",
        basis={"H": [[0, [0.4, 1.0]]], "He": [[0, [1.6, 0.6], [0.4, 0.5]], [1, [0.5, 1.0]]]},
        precision=1e-6,
        verbose=0,
        **{"ecp": {"He": "ccecp"}} | settings,
    )


@functools.cache
def crystal():
    solid = cell()
    return solid.KRHF(kpts=solid.make_kpts([2, 1, 1], scaled_center=[0.15, -0.1, 0.3])).run()


def test_a_crystal_at_a_complex_twist(tmp_path):
    system = mcrun.from_pyscf(crystal(), jastrow="none")
    assert system.energy == 2 * crystal().e_tot
    assert_agrees(
        sample(system, tmp_path, vmc(64, timestep=0.4)).final().estimate, system.energy, 0.07
    )


def test_a_smaller_supercell_averages_over_twists(tmp_path, capsys):
    field = crystal()
    system = mcrun.from_pyscf(field, jastrow="none", tiling=(1, 1, 1))
    run = mcrun.Calculation(system, vmc(64, timestep=0.4), folder=tmp_path, **QUICK).run()
    assert f"Final energy: {run.final().estimate} Ha" in capsys.readouterr().out
    kinetic = np.einsum(
        "kij,kji->k", field.make_rdm1(), field.cell.pbc_intor("int1e_kin", kpts=field.kpts)
    )
    assert len(run.twists) == 2
    for twist, exact in zip(run.twists, kinetic.real, strict=True):
        assert_agrees(twist.run.final("Kinetic").estimate, exact, 0.06)


def test_a_magnetic_cell_at_gamma(tmp_path):
    field = cell(spin=2, ecp="ccecp").UHF().run()
    assert_agrees(energy_of(field, tmp_path, blocks=128), field.e_tot, 0.04)


def test_a_crystal_gets_the_defaults_of_a_short_form(tmp_path, capsys):
    system = mcrun.from_pyscf(crystal())
    mcrun.Calculation(system, mcrun.dmc(), folder=tmp_path, **QUICK).check()
    log = capsys.readouterr().out
    assert "for the limit at zero time step" in log and "propagator: damped" in log
    assert "chosen automatically" in log and "T-moves: no" not in log


def test_a_resumed_run_keeps_the_orbitals_that_it_began_with(tmp_path):
    def run(field, blocks, resume, folder=tmp_path, seed=None):
        settings = QUICK | {"seed": seed, "folder": folder}
        calculation = mcrun.Calculation(mcrun.from_pyscf(field), vmc(blocks), **settings)
        return calculation.run(resume=resume, show="nothing")

    first = run(dimer(), 2, resume=True)
    again = dimer().copy().set(mo_coeff=-dimer().mo_coeff)
    mcrun.Calculation(mcrun.from_pyscf(again), vmc(), folder=tmp_path, **QUICK).check(
        show="nothing"
    )
    resumed = run(again, 4, resume=True)
    whole = run(dimer(), 4, False, tmp_path / "whole", first.seed)
    assert len(resumed.launches) == 2
    assert resumed.final().estimate.mean == whole.final().estimate.mean
    with pytest.raises(mcrun.InputError, match="another wave function"):
        run(again.set(mo_occ=np.roll(again.mo_occ, 1)), 6, resume=True)


def hydrogen():
    return molecule("H 0 0 0; H 0 0 1.4", ecp={})


@pytest.mark.parametrize(
    ("source", "settings", "complaint"),
    [
        (lambda: hydrogen().RHF(), {}, "not been solved"),
        (lambda: mcscf.CASCI(dimer(), 2, 2), {}, "not been solved"),
        (lambda: hydrogen().RHF().run(max_cycle=1), {}, "not converged"),
        (lambda: hydrogen().RHF().x2c(), {}, "X2C"),
        (lambda: hydrogen().RHF().PCM(), {}, "solvent"),
        (lambda: hydrogen().GHF(), {}, "spinors"),
        (lambda: scf.addons.smearing(hydrogen().RHF(), 0.2).run(), {}, "fractional"),
        (lambda: mcscf.UCASCI(hydrogen().UHF().run(), 2, 2).run(), {}, "each spin"),
        (lambda: mcscf.CASCI(dimer(), 2, 2).run(), {"root": 1}, "root is 1"),
        (lambda: fci.FCI(hydrogen().RHF().run()).run(), {}, "expected orbitals="),
        (
            lambda: molecule("H 0 0 0; H1 0 0 2", ecp={"H1": "ccecp"}).RHF().run(),
            {},
            "differ",
        ),
        (lambda: cell(ecp={}, pseudo="gth-pade").RHF().set(mo_coeff=0, converged=True), {}, "GTH"),
        (dimer, {"spin": 2}, "no choice"),
        (crystal, {"tiling": (3, 1, 1)}, "divisors"),
    ],
)
def test_what_would_give_another_energy_is_refused(source, settings, complaint):
    with pytest.raises(mcrun.InputError, match=complaint):
        mcrun.from_pyscf(source(), **settings)


def test_heliums_second_singlet_has_the_exact_energy_after_all_is_optimised(tmp_path):
    atom = gto.M(atom="He 0 0 0", basis=gto.etbs([(0, 12, 0.012, 2.6)]), verbose=0)
    cas = mcscf.CASSCF(atom.RHF().run(), 2, 2)
    cas.fcisolver = fci.direct_spin0.FCI(atom)
    system = mcrun.from_pyscf(cas.state_average_([0.5, 0.5]).run(), root=1)
    everything = mcrun.optimize(vary=["jastrow", "determinants", "orbitals"], samples=32768)
    run = sample(system, tmp_path, everything, vmc(256, timestep=0.3, warmupsteps=200))
    energy = run.final().estimate
    assert energy.mean == pytest.approx(-2.145974, abs=0.001 + 2 * energy.error)
    assert energy.error < 0.001
    assert run.state.root == 1
    ground = run.state.lower[0]
    assert ground.mean == pytest.approx(-2.903724, abs=0.003 + 3 * ground.error)


def test_an_unrestricted_determinant_has_pyscfs_spin_contamination(tmp_path):
    field = molecule("H 0 0 0; H 0 0 3; H 0 0 6", spin=1).UHF().run()
    run = sample(mcrun.from_pyscf(field, jastrow="none"), tmp_path, vmc(1, spin_squared=True))
    assert field.spin_square()[0] > 1
    assert_agrees(run.state.spin_squared, field.spin_square()[0], 0.05)


def test_noise_makes_no_states_below_a_long_expansions_ground_state(tmp_path):
    cas = mcscf.CASCI(dimer(), 10, 4).run()
    section = mcrun.optimize(blocks=1, samples=1024, vary=["determinants", "orbitals"])
    system = mcrun.from_pyscf(cas, cutoff=1e-5)
    assert system.determinants > 300
    assert sample(system, tmp_path, section).state is None
