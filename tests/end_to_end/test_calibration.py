"""How often the error bars of whole runs cover known energies, and the forces on H2.

docs/validation.md has the figures for MC_TEST_SEEDS=1000, which pytest -s prints.
"""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import h5py
import mcpost
import numpy as np
import pytest
from examples import INPUTS, example
from helium_input import EXACT_ENERGY, helium
from molecules import pyscf_library
from xml_parts import parameters

SEEDS = int(os.environ.get("MC_TEST_SEEDS", "25"))
ZETA = 27 / 16
HELIUM = '<molecule units="bohr" basis="cc-pvtz" pseudopotential="none">He 0 0 0</molecule>'
WATER = f"""<molecule orbitals="{INPUTS}/water-dla/water-dla.h5" spin="0" pseudopotential="ccecp"
  DLA="yes"/>"""
WATER_ENERGY = -17.23473  # +- 0.00009; Della Pia et al., J. Chem. Phys. 163, 104110 (2025)
slow = pytest.mark.skipif("MC_TEST_SEEDS" not in os.environ, reason="set MC_TEST_SEEDS to run it")


def vmc(**values):
    """Without a Jastrow factor the energy is known, and its distribution has long tails."""
    settings = parameters(total_walkers=16, timestep=0.1, **values)
    return helium(f'<qmc method="vmc" checkpoint="-1">{settings}</qmc>', zeta=ZETA), -(ZETA**2)


def dmc(**values):
    """The biases of the time step and of the population are small beside these runs' errors."""
    settings = parameters(total_walkers=24, **values)
    section = f'<qmc method="dmc" checkpoint="-1">{settings}</qmc>'
    return example("helium/helium.xml", section), EXACT_ENERGY


def by_default(molecule, target):
    """With no setting but the error bar."""
    section = f'<qmc method="dmc" checkpoint="-1">{parameters(target_error=target)}</qmc>'
    return f'<simulation>{molecule}<qmc method="optimize"/>{section}</simulation>'


@pytest.mark.parametrize(
    ("text", "exact"),
    [
        pytest.param(*vmc(warmupsteps=50, blocks=60, steps=5), id="vmc"),
        pytest.param(*dmc(timestep=0.04, warmupsteps=60, blocks=100, steps=20), id="dmc"),
        pytest.param(
            *dmc(timestep=0.04, warmupsteps=60, blocks=100, steps=5), id="dmc-short", marks=slow
        ),
        pytest.param(*vmc(blocks=200, steps=2), id="vmc-cold-start", marks=slow),
        pytest.param(*vmc(steps=5, target_error=0.015), id="vmc-target", marks=slow),
        pytest.param(*dmc(timestep=0.04, target_error=0.002), id="dmc-target", marks=slow),
        pytest.param(*dmc(timestep="0.16 0.08 0.03", target_error=0.005), id="limit", marks=slow),
        pytest.param(by_default(HELIUM, 0.001), EXACT_ENERGY, id="default", marks=slow),
        pytest.param(by_default(WATER, 0.002), WATER_ENERGY, id="default-ccecp", marks=slow),
    ],
)
def test_error_bars_cover_the_exact_energy(mcrun, request, text, exact):
    def score(seed):
        folder = mcrun(text, "--seed", seed, folder=str(seed), env=pyscf_library()).folder
        (path,) = folder.glob("*.results.h5")
        with h5py.File(path) as results:
            energy = dict(results["energy"].attrs)
        shutil.rmtree(folder)
        miss = energy["mean"] - exact
        return miss / energy["error"], abs(miss) < energy["interval_95"], not energy["reliable"]

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        scores, inside, warned = np.transpose(list(pool.map(score, range(SEEDS))))
    shares = np.mean(abs(scores) < 1), inside.mean()
    print(
        f"\n{request.node.callspec.id}: {shares[0]:.1%}, {np.mean(abs(scores) < 1.96):.1%}, "
        f"{shares[1]:.1%}; {warned.mean():.0%} warned; "
        f"scores {scores.mean():.2f} +/- {scores.std():.2f}"
    )
    for share, ideal in zip(shares, (0.683, 0.95), strict=True):
        assert share == pytest.approx(ideal, abs=3 * np.sqrt(ideal * (1 - ideal) / SEEDS))
    assert scores.std() == pytest.approx(1, abs=3 / np.sqrt(2 * SEEDS) + 0.05)


HYDRIDE_ENERGY = -0.527751
HYDRIDE = """<simulation>
  <molecule units="bohr" basis="ccecp-cc-pvtz" pseudopotential="ccecp" charge="-1" spin="0"
    diffuse="no">H 0 0 0</molecule>
  <qmc method="optimize"/>
  <qmc method="dmc" checkpoint="-1">{}</qmc>
</simulation>"""


def hydride(mcrun, seed, **values):
    """Its DMC series. With no diffuse functions, the ion's tail is far too thin."""
    text = HYDRIDE.format(parameters(timestep=0.01, steps=50, **values))
    run = mcrun(text, "--seed", seed, folder=str(seed), env=pyscf_library())
    return mcpost.load(run.folder).series[1]


def test_mcpost_judges_heavy_tails_as_mcrun_does(mcrun):
    series = hydride(mcrun, 1, total_walkers=32, blocks=120)
    stored, again = series.estimate(), series.reanalysed().estimate()
    assert again.reliable == stored.reliable
    assert again.error == pytest.approx(stored.error, rel=1e-6)


@slow
def test_heavy_tails_are_covered_or_warned_of(mcrun):
    found = [
        hydride(mcrun, seed, total_walkers=128, blocks=400).estimate() for seed in range(SEEDS)
    ]
    covered = np.array([abs(one.mean - HYDRIDE_ENERGY) < one.interval_95 for one in found])
    warned = np.array([not one.reliable for one in found])
    print(f"\nhydride: {covered.mean():.0%} covered; {warned.mean():.0%} warned")
    assert np.mean(covered | warned) > 0.95 - 3 * np.sqrt(0.05 * 0.95 / SEEDS)


def diatomic(atoms, sections, settings=""):
    molecule = f'<molecule units="bohr" pseudopotential="none" {settings}>{atoms}</molecule>'
    return f"<simulation>{molecule}{sections}</simulation>"


def to_force_error(method, target):
    return f'<qmc method="{method}" checkpoint="-1">{parameters(target_force_error=target)}</qmc>'


@slow
@pytest.mark.parametrize(
    ("text", "exact"),
    [
        pytest.param(
            diatomic(
                "H 0 0 0\nH 0 0 2",
                to_force_error("vmc", 0.002),
                'basis="6-31g" spin="2" jastrow="none"',
            ),
            -0.141822,  # the gradient of ROHF, by PySCF
            id="force-vmc",
        ),
        pytest.param(
            diatomic(
                "H 0 0 0\nH 0 0 1.4",
                '<qmc method="optimize"/>' + to_force_error("dmc", 0.003),
                'basis="cc-pvdz"',
            ),
            -0.000401,  # Pachucki, Phys. Rev. A 82, 032509 (2010)
            id="force-limit",
        ),
    ],
)
def test_error_bars_cover_the_exact_force(mcrun, request, text, exact):
    def score(seed):
        folder = mcrun(text, "--seed", seed, folder=str(seed), env=pyscf_library()).folder
        forces = mcpost.load(folder).forces
        shutil.rmtree(folder)
        return (forces.mean[0, 2] - exact) / forces.error[0, 2], not forces.facts["reliable"]

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        scores, warned = np.transpose(list(pool.map(score, range(SEEDS))))
    print(
        f"\n{request.node.callspec.id}: {np.mean(abs(scores) < 1):.1%}, "
        f"{np.mean(abs(scores) < 1.96):.1%}; {warned.mean():.0%} warned; "
        f"scores {scores.mean():.2f} +/- {scores.std():.2f}"
    )
    assert scores.mean() == pytest.approx(0, abs=3 / np.sqrt(SEEDS))
    assert scores.std() == pytest.approx(1, abs=3 / np.sqrt(2 * SEEDS) + 0.05)
