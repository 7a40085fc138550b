"""What mcpost makes of forces, relaxations and wave functions with other nodes."""

import shutil

import mcpost
import pytest
from mcpost.moments import site_moments
from mcpost.report import report
from mcpost.summary import summarise
from mcpost.units import ENERGY_UNITS, Scale
from molecules import SHORT_VMC, lay_out, molecule, pyscf_library
from test_forces import FORCES, with_forces
from test_optimiser import BAD_INPUT, loop
from test_relaxation import quick

VMC = {"total_walkers": 4, "blocks": 8, "steps": 2, "warmupsteps": 2}
PROPERTIES = f"""{FORCES}<estimator type="multipoles"/>
    <estimator type="SpinDensity" grid="4 4 4" cell="8 0 0 0 8 0 0 0 8" center="0 0 0.7"/>"""


def rows_of(run, scale):
    return {row["quantity"]: row for row in summarise([run], ["LocalEnergy"], scale).rows}


def test_a_relaxation_has_the_results_of_its_later_sections(mcrun):
    """Its jastrow is spelt in the other way, which must not bring an optimisation either."""
    text = quick(with_forces("vmc", PROPERTIES, **VMC)).replace('"none"', '"no"')
    folder = mcrun(text, env=pyscf_library()).folder
    run = mcpost.load(folder / "m")
    own = folder / f"m.g{len(run.relaxation.geometries):03d}.results.h5"
    later = mcpost.load(own)
    rows, expected = rows_of(run, Scale()), rows_of(later, Scale())
    for name in ("LocalEnergy", "multipoles: dipole", "force 2 H z"):
        assert rows[name]["value"].digits() == expected[name]["value"].digits()
    moments = [[row["moment"].mean for row in site_moments(r).rows] for r in (run, later)]
    assert moments[0] == moments[1]
    page = report(run)
    assert all(words in page for words in ("bond H1-H2", "force 2 H z", "dipole", "space warp"))

    shutil.copy(folder / "m.g000.results.h5", own)
    alone = mcpost.load(folder / "m")
    assert not alone.forces and alone.final().estimate.mean == run.final().estimate.mean


def test_a_force_takes_the_units_but_is_not_divided_by_the_size(mcrun, tmp_path):
    lay_out(tmp_path / "run")
    run = mcpost.load(mcrun(molecule(with_forces("vmc", **VMC))).folder)
    rows = rows_of(run, Scale("eV", "atom"))
    force, energy = rows["force 2 H z"], rows["LocalEnergy"]
    assert (force["units"], energy["units"]) == ("eV/bohr", "eV per atom")
    assert force["value"].mean == pytest.approx(run.forces.mean[1, 2] * ENERGY_UNITS["eV"])
    assert Scale("Ha", "atom").factor(run, "hartree/bohr^2") == 1


@pytest.mark.parametrize(
    ("part", "trait"), [("backflow", "backflow"), ("orbitals", "optimised orbitals")]
)
def test_a_difference_is_warned_of_unlike_nodes(mcrun, tmp_path, part, trait):
    def run(folder, *sections):
        lay_out(tmp_path / folder)
        return mcpost.load(mcrun(molecule(*sections, SHORT_VMC), folder=folder).folder)

    runs = {"a": run("a", loop(1, vary=f"jastrow, {part}", samples=64, blocks=1)), "b": run("b")}
    unlike = [w for w in mcpost.combine("a - b", runs).warnings if "differ in" in w]
    assert len(unlike) == 1 and f"use of {trait}" in unlike[0]


def test_a_set_s_frames_say_if_their_forces_are_of_another_method(mcrun, tmp_path):
    lay_out(tmp_path / "run")
    dmc = with_forces("dmc", "", timestep=0.01, **VMC)
    for later, expected in ("", 'method="vmc" name'), (dmc, 'method="dmc" force_method="vmc"'):
        run = mcrun(molecule(with_forces("vmc", **VMC), later, frames="all"))
        assert expected in (run.folder / "input.results.xyz").read_text()


def test_an_optimiser_s_section_says_that_it_measures_no_estimator(mcrun, tmp_path):
    lay_out(tmp_path / "run")
    refused = mcrun(molecule(with_forces("optimize")), "--check", check=False)
    assert refused.status == BAD_INPUT and "measures no forces" in refused.stderr
    run = mcrun(molecule(with_forces("optimize", '<estimator type="multipoles"/>')), "--check")
    assert "measures only the energy; the estimator is skipped" in run.stdout
