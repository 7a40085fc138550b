"""Correlated sampling between folders of pw.x, against independent runs and symmetry."""

import numpy as np
import pytest
from espresso_runs import needs_espresso, output_of, solve
from launcher import mpirun, needs_mpi
from small_run import read_hdf5
from xml_parts import section

pytestmark = needs_espresso

SECOND, EDGE = "Si 0.25 0.25 0.25", 10.26
EDITS = {
    "si": {},
    "out": {SECOND: "Si 0.27 0.27 0.27"},
    "in": {SECOND: "Si 0.23 0.23 0.23"},
    "small": {"10.26": "9.85"},
    "both": {"10.26": "10.1", SECOND: "Si 0.29 0.25 0.26"},
    "shifted": {SECOND: "Si 0.26 0.27 1.25", "Si 0.00 0.00 0.00": "Si 0.01 0.02 0.00"},
    "far": {SECOND: "Si 0.45 0.25 0.25"},
    "cutoff": {SECOND: "Si 0.27 0.27 0.27", "ecutwfc = 10": "ecutwfc = 11"},
}


@pytest.fixture(scope="module")
def saves(tmp_path_factory):
    folder = tmp_path_factory.mktemp("distortions")
    return {
        name: solve(folder, name, "automatic\n2 2 2 0 0 0", edits=edits)
        for name, edits in EDITS.items()
    }


def crystal(saves, names, *sections, base="si", attributes="", project=""):
    children = "".join(f'<distortion orbitals="{saves[name]}"/>' for name in names.split())
    return f"""<simulation><project id="si">{project}</project><random seed="1"/>
    <crystal orbitals="{saves[base]}" finite_size="no" {attributes}>{children}
      <jastrow type="auto" terms="2" rcut="3.4"/></crystal>
    {"".join(sections)}</simulation>"""


def vmc(steps=2, **more):
    settings = {"total_walkers": 16, "blocks": 4, "timestep": 1, "warmupsteps": 20}
    return section("vmc", steps=steps, **settings | more)


def estimate(run, group):
    found = read_hdf5(run.folder / "si.results.h5")
    return found[f"{group}@mean"], found[f"{group}@error"]


def test_differences_are_those_of_independent_runs(mcrun, saves):
    """The distortions are large, so that independent runs resolve them."""
    names = ["small", "both"]
    run = mcrun(crystal(saves, " ".join(names), vmc(12, blocks=32)))
    alone = {
        name: estimate(
            mcrun(crystal(saves, "", vmc(70, blocks=32), base=name), folder=name), "energy"
        )
        for name in ["si", *names]
    }
    mean, error = estimate(run, "energy")
    assert abs(mean - alone["si"][0]) < 4 * np.hypot(error, alone["si"][1])
    for number, name in enumerate(names, 1):
        mean, error = estimate(run, f"distortions/Difference_{number}")
        noise = np.hypot(alone[name][1], alone["si"][1])
        assert abs(mean - (alone[name][0] - alone["si"][0])) < 4 * np.hypot(error, noise)
        assert abs(mean) > 5 * noise and error < 1.5 * noise


def test_a_translation_changes_nothing_in_any_sample(mcrun, saves):
    """But for the splines' error, which a fine mesh makes small."""
    run = mcrun(crystal(saves, "shifted", vmc(2, blocks=16), attributes='meshfactor="3"'))
    mean, error = estimate(run, "distortions/Difference_1")
    assert abs(mean) < 4 * error and error < estimate(run, "energy")[1] / 10


def test_every_geometry_gets_the_same_backflow(mcrun, saves):
    """Its cutoff must fit the smaller cell, and the translated crystal shows any other mismatch."""
    eta = '<correlation size="3"><coefficients id="b">0.1 0.05 0.02</coefficients></correlation>'
    backflow = f'<backflow><transformation type="e-e">{eta}</transformation></backflow>'
    text = crystal(saves, "shifted small", vmc(2, blocks=16), attributes='meshfactor="3"')
    run = mcrun(text.replace("</crystal>", f"{backflow}</crystal>"))
    mean, error = estimate(run, "distortions/Difference_1")
    assert abs(mean) < 4 * error and error < estimate(run, "energy")[1] / 10


def test_a_twist_average_keeps_the_common_symmetry_and_gives_the_frequency(mcrun, saves):
    run = mcrun(crystal(saves, "out in", "<twists/>", vmc(2, blocks=16)))
    found = read_hdf5(run.folder / "si.results.h5")
    weights = [float(k.get("weight")) for k in output_of(saves["out"]).iter("k_point")]
    assert sorted(2 * found["twists/weights"]) == pytest.approx(sorted(weights))
    step = 0.02 * np.sqrt(3) * EDGE
    ahead, behind = (found[f"distortions/Difference_{k}@mean"] for k in (1, 2))
    assert found["distortions/Force_1@mean"] == pytest.approx((behind - ahead) / (2 * step))
    constant = (ahead + behind) / step**2
    wavenumber = 219474.63 * np.sqrt(constant / (28.086 / 2 * 1822.8885))
    assert found["distortions/Frequency_1@mean"] == pytest.approx(wavenumber)
    assert 450 < wavenumber < 750  # 520 by experiment; eight k-points stiffen it


def test_the_target_is_that_of_the_differences(mcrun, saves):
    run = mcrun(crystal(saves, "out", section("vmc", total_walkers=8, steps=2, target_error=0.008)))
    assert estimate(run, "distortions/Difference_1")[1] < 0.008 < estimate(run, "energy")[1]


def test_dmc_samples_the_crystal_alone(mcrun, saves):
    dmc = section("dmc", total_walkers=16, blocks=2, steps=2, warmupsteps=2, timestep=0.05)
    run = mcrun(crystal(saves, "out", vmc(), dmc))
    assert "Difference_1" in run.table(0) and "Difference_1" not in run.table(1)
    assert read_hdf5(run.folder / "si.results.h5")["distortions@method"] in ("vmc", b"vmc")


def assert_same_blocks(one, other):
    for name, column in one.table().items():
        assert name == "BlockCPU" or np.array_equal(column, other.table()[name]), name


def test_a_resumed_run_repeats_the_whole_one(mcrun, saves):
    whole = mcrun(crystal(saves, "out small", vmc()), folder="whole")
    mcrun(crystal(saves, "out small", vmc(blocks=2)))
    assert_same_blocks(mcrun(crystal(saves, "out small", vmc()), "--resume"), whole)


@needs_mpi
def test_ranks_change_nothing(mcrun, saves):
    text = crystal(saves, "out small", vmc())
    assert_same_blocks(mcrun(text, folder="ranks", launcher=mpirun(3)), mcrun(text))


@pytest.mark.parametrize(
    ("names", "sections", "attributes", "words"),
    [
        ("si", vmc(), "", "own geometry"),
        ("out out", vmc(), "", "nearly the geometry"),
        ("far", vmc(), "", "moved too far"),
        ("cutoff", vmc(), "", "in ecutwfc"),
        ("out", section("dmc"), "", "by VMC alone"),
        ("out", section("optimize", vary="orbitals") + vmc(), "", "without orbitals"),
        ("out", vmc(), 'hybridrep="yes"', "beside a <distortion>"),
        (9 * "out ", vmc(), "", "limit of 8"),
    ],
    ids=["same", "twice", "far", "cutoff", "dmc", "orbitals", "hybrid", "many"],
)
def test_mistakes_are_refused(mcrun, saves, names, sections, attributes, words):
    run = mcrun(crystal(saves, names, sections, attributes=attributes), check=False)
    assert run.status == 2 and words in run.stderr and "input.xml:" in run.stderr
