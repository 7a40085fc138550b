"""Fragments, frames and scans, against exact energies and PySCF."""

import json
import signal

import h5py
import mcpost
import numpy as np
import pytest
from examples import assert_agrees
from launcher import mpirun, needs_mpi
from mcpost.cli import main
from mcpost.masses import isotope_mass
from molecules import lay_out, molecule, pyscf_library
from small_run import rows_in, start, wait_until
from xml_parts import parameters, section

H2 = "H 0 0 0\nH 0 0 1.4011\n"
H2_ATOMISATION = 0.174475931
WATER = "O 0 0 0\nH 0 0.757 0.586\nH 0 -0.757 0.586\n"
ONE_PASS = section("linear", total_walkers=32, blocks=8, steps=8, warmupsteps=20, timestep=0.3)


def listed(atoms, *sections, inside="", units="bohr", basis="cc-pvdz", **attributes):
    return molecule(
        *sections, inside=atoms + inside, xyz=None, units=units, basis=basis, **attributes
    )


def xyz(*frames):
    return "".join(f"{len(atoms.splitlines())}\n{comment}\n{atoms}" for comment, atoms in frames)


def with_project(text, **values):
    return text.replace("<simulation>", f"<simulation><project>{parameters(**values)}</project>")


def load(run):
    return mcpost.load(run.folder / "input")


def pair(estimate):
    return estimate.mean, estimate.error


def mean_field(atoms, unit="angstrom", **state):
    gto = pytest.importorskip("pyscf.gto")
    return gto.M(atom=atoms, basis="cc-pvdz", unit=unit, verbose=0, **state).RHF().kernel()


@pytest.fixture(autouse=True)
def _library(monkeypatch):
    for name, value in pyscf_library().items():
        monkeypatch.setenv(name, value)


def atomisation(target, **settings):
    dmc = section("dmc", target_error=target, **settings)
    return listed(H2, '<qmc method="optimize"/>', dmc, fragments="atoms")


def test_h2_has_its_atomisation_energy_and_goes_on_to_a_lower_target(mcrun):
    for target, flags in (0.002, ()), (0.001, ["--resume"]):
        run = mcrun(atomisation(target), "--seed", 1, *flags)
        (entry,) = load(run).entries
        assert_agrees(pair(entry.estimate), H2_ATOMISATION, target)
    assert entry.factors == {"input.g000": -1, "input.g001": 2}
    assert entry.mean_field == pytest.approx(
        2 * mean_field("H", spin=1) - mean_field(H2, "bohr"), abs=1e-7
    )
    assert load(run).final().estimate == entry.estimate
    for units, size in ("kcal/mol", 627.509474), ("meV", 27211.386):
        assert f"{entry.estimate.scaled(size)} {units}" in run.stdout.splitlines()[-3]
    with h5py.File(run.folder / "input.results.h5") as file:
        stored = file["set/entries/0/energies"][()]
    whole, atom = ([s.estimate("LocalEnergy").mean for s in m.series[1:]] for m in entry.members)
    assert stored == pytest.approx(2 * np.array(atom) - whole, abs=1e-12)


def test_distant_fragments_do_not_interact_and_share_their_time_steps(mcrun):
    """Alone, H2 would take a longer time step than helium does."""
    dmc = section("dmc", target_error=0.008)
    atoms = H2 + "He 40 0 0\nH 0 40 0\nH 0.84066 41.12088 0\n"
    run = mcrun(listed(atoms, ONE_PASS, dmc, fragments="molecules"), "--seed", 1)
    (entry,) = load(run).entries
    assert list(entry.factors.values()) == [1, -2, -1]
    assert entry.mean_field == pytest.approx(0, abs=1e-7)
    assert_agrees(pair(entry.estimate), 0, 0.008)
    assert len({tuple(s.timestep for s in member.series) for member in entry.members}) == 1


WATER_METHANE = """O 5.000000 7.147077 7.650971
H 4.068066 6.942975 7.563761
H 5.380237 6.896963 6.807984
C 8.074716 8.896609 8.452975
H 8.154933 9.264317 9.473808
H 8.072329 9.738234 7.763478
H 8.921481 8.249858 8.232870
H 7.150122 8.334028 8.341744
"""


def test_water_and_methane_have_their_published_energies(mcrun):
    """The geometry and the DMC energies are from Della Pia et al., J. Chem. Phys. 163, 104110."""
    dmc = section("dmc", total_walkers=32, blocks=20, steps=4, warmupsteps=12)
    orbitals = {"method": "lda", "basis": "ccecp-cc-pvtz", "pseudopotential": "ccecp"}
    text = listed(WATER_METHANE, ONE_PASS, dmc, units="angstrom", fragments="molecules", **orbitals)
    (entry,) = load(mcrun(text, "--seed", 1)).entries
    assert entry.mean_field == pytest.approx(-25.14827117 + 17.14675849 + 7.99899637, abs=2e-5)
    for member, published in zip(entry.members, (-25.32155, -17.23955, -8.081), strict=True):
        assert_agrees(pair(member.final().estimate), published, 0.1)
    assert_agrees(pair(entry.estimate), -27.1 / 27211.386, 0.1)


CURVED = {"timestep": "1.4 0.8 0.4 0.1 0.025", "timestep_fit": "auto", "blocks": 600}


def test_a_difference_that_curves_gets_a_shorter_step_and_survives_a_stop(mcrun, tmp_path):
    text = atomisation(0.003, **CURVED)
    straight = mcrun(text, "--seed", 1)
    (entry,) = load(straight).entries
    assert all(member.series[-1].timestep <= 0.1 for member in entry.members)
    assert_agrees(pair(entry.estimate), H2_ATOMISATION, 0.003)

    with start(mcrun, tmp_path / "stopped", text, "--seed", 1) as process:
        wait_until(lambda: rows_in(tmp_path / "stopped/input.g000.s004.scalar.dat") > 8, process)
        process.send_signal(signal.SIGTERM)
    assert mcpost.load(tmp_path / "stopped" / "input").status == "stopped"
    changed = mcrun(text.replace("0.4 0.1", "0.4 0.12"), "--resume", folder="stopped", check=False)
    assert changed.status == 2
    assert "cannot resume" in changed.stderr
    assert load(mcrun(text, "--resume", folder="stopped")).entries[0].estimate == entry.estimate


@needs_mpi
def test_ranks_resume_a_difference_and_share_a_scan(mcrun):
    mcrun(atomisation(0.004), "--seed", 1)
    run = mcrun(atomisation(0.0015), "--resume", launcher=mpirun(2))
    assert_agrees(pair(load(run).final().estimate), H2_ATOMISATION, 0.0015)
    distances = 1.0, 1.2, 1.4, 1.6, 1.8, 2.0, 2.2
    scan = f'<scan atoms="1 2" distances="{" ".join(map(str, distances))}" units="bohr"/>'
    run = mcrun(listed(H2, inside=scan), folder="scan", launcher=mpirun(2))
    assert "Running 2 at a time" in run.stdout
    exact = [mean_field(f"H 0 0 0; H 0 0 {r}", "bohr") for r in distances]
    assert [entry.estimate.mean for entry in load(run).entries] == pytest.approx(exact, abs=1e-7)


def test_named_fragments_take_their_own_charges(mcrun):
    parts = (
        '<fragment atoms="1-3"/><fragment atoms="4" charge="1"/><fragment atoms="5" charge="1"/>'
    )
    atoms = WATER + "Li 0 0 -1.9\nH 0 3 -1\n"
    (entry,) = load(mcrun(listed(atoms, inside=parts, units="angstrom", charge=2))).entries
    exact = mean_field(atoms, charge=2) - mean_field(WATER) - mean_field("Li", charge=1)
    assert entry.estimate.mean == pytest.approx(exact, abs=1e-6)


def test_a_scan_moves_a_whole_molecule_and_runs_its_parts_once(mcrun):
    scan = '<scan atoms="2 3" distances="4 5" units="bohr"/>'
    run = mcrun(listed(H2 + "H 0 0 6\nH 0 1.4011 6\n", inside=scan, fragments="molecules"))
    assert len(list(run.folder.glob("input.g*.results.h5"))) == 3
    for entry, z in zip(load(run).entries, (5.4011, 6.4011), strict=True):
        whole = mean_field(f"{H2}H 0 0 {z}\nH 0 1.4011 {z}", "bohr")
        assert entry.estimate.mean == pytest.approx(whole - 2 * mean_field(H2, "bohr"), abs=1e-7)


def test_a_failure_spoils_one_entry(mcrun, capsys):
    frames = [
        ("water", WATER),
        ("too close", "O 0 0 0\nH 0 0 0.1\n"),
        ('name="an ion" charge=1', "Li 0 0 0\n"),
        ("its log cannot be opened", "He 0 0 0\n"),
        ("triplet", "H 0 0 0\nH 0 0 1\n"),
    ]
    folder = lay_out(mcrun.root / "run", **{"all.xyz": xyz(*frames)})
    (folder / "input.g003.qmc").mkdir()
    text = molecule(xyz="all.xyz", basis="cc-pvdz", frames="all")
    run = mcrun(text, "--resume", check=False)
    assert run.status == 2
    assert "2 of 5 entries failed; entry 2 too close: all.xyz:9: atoms 1 and 2" in run.stderr
    main(["summary", str(folder), "--format", "json"])
    rows = json.loads(capsys.readouterr().out)["results"]
    exact = [mean_field(WATER), None, mean_field("Li", charge=1), None]
    exact.append(mean_field(frames[4][1], spin=2))
    assert [row["mean"] for row in rows] == pytest.approx(exact, abs=1e-6)
    assert (rows[2]["entry"], rows[2]["formula"]) == ("3 an ion", "Li(+1)")

    (folder / "input.g003.qmc").rmdir()
    again = mcrun(text, "--resume", check=False)
    assert again.stdout.count("finished in") == 1
    assert load(again).entries[3].estimate.mean == pytest.approx(mean_field("He"), abs=1e-7)
    (last,) = load(mcrun(text.replace('"all"', '"last"'))).entries
    assert last.estimate.mean == pytest.approx(exact[4], abs=1e-6)


def test_systems_that_run_at_once_give_the_same_bits(mcrun):
    frames = [("", "He 0 0 0\n"), ("", "H 0 0 0\nH 0 0 0.7\n"), ("", "H 0 0 0\nH 0 0 0.8\n")]
    dmc = section("dmc", total_walkers=32, blocks=8, steps=8, warmupsteps=8, timestep=0.05)
    frames.append(("", "Li 0 0 0\n"))
    text = molecule(ONE_PASS, dmc, xyz="all.xyz", basis="cc-pvdz", frames="2-3,1 4")
    found = {}
    for count in 1, 3:
        folder = lay_out(mcrun.root / str(count), **{"all.xyz": xyz(*frames[1:], frames[0])})
        run = mcrun(with_project(text, runs_at_once=count), "--seed", 1, folder=str(count))
        found[count] = [entry.estimate for entry in load(run).entries]
        assert "are from input.g000.s000.vp.h5" in (folder / "input.g001.qmc").read_text()
        assert "are from" not in (folder / "input.g002.qmc").read_text()
    assert "Running 3 at a time" in run.stdout
    assert found[1] == found[3]


def test_a_scan_gives_the_frequency_of_the_curve(mcrun, capsys):
    scan = '<scan atoms="1 2" distances="1.35 1.38 1.41 1.44 1.47" units="bohr"/>'
    run = mcrun(listed(H2, inside=scan))

    def fitted(*flags):
        main(["fit", "morse", str(run.folder), "--format", "json", "--units", "eV", *flags])
        return {row["name"]: row["mean"] for row in json.loads(capsys.readouterr().out)["results"]}

    found, step = fitted(), 0.005
    low, middle, high = (
        mean_field(f"H 0 0 0; H 0 0 {found['r0'] + k * step}", "bohr") for k in (-1, 0, 1)
    )
    exact = 219474.63 * np.sqrt((low - 2 * middle + high) / step**2 / (1837.153 / 2))
    assert found["frequency"] == pytest.approx(exact, abs=2)
    heavy = fitted("--masses", "2.014102", "2.014102")["frequency"]
    assert heavy == pytest.approx(exact * np.sqrt(1.007825 / 2.014102), abs=2)


def test_the_masses_are_those_of_the_commonest_isotopes():
    known = pytest.importorskip("pyscf.data.elements").COMMON_ISOTOPE_MASSES
    assert [isotope_mass(z) for z in range(1, 55)] == pytest.approx(known[1:55], rel=1e-5)


PAIR = H2 + "H 6 0 0\nH 6 0 1.4\n"
HALVES = '<fragment atoms="1 2"/><fragment atoms="3 4"/>'
LIMIT_FIRST = section("dmc"), section("vmc")
RING = "H 0 0 0\nH 0 0 1.5\nH 0 1.3 0.75\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (listed(H2, fragments="molecules"), "H2 is all one molecule"),
        (listed(PAIR, fragments="molecules", charge=1), "charges add up to 0, but the whole has 1"),
        (listed(PAIR, inside=HALVES, spin=2), "no fragment is said to hold them"),
        (listed("Li 0 0 0\nF 0 0 20\n", fragments="molecules"), "radicals or ions"),
        (listed(PAIR, inside=HALVES.replace("3 4", "2-4")), "atom 2 is in an earlier fragment"),
        (listed(PAIR, inside=HALVES.replace("3 4", "3")), "atom 4 is in no <fragment>"),
        (listed(PAIR, inside=HALVES.replace("3 4", "3-5")), "numbers from 1 to 4"),
        (listed(PAIR, inside=HALVES, fragments="atoms"), "expected only one of them"),
        (listed(PAIR, *LIMIT_FIRST, inside=HALVES), "another section follows this limit"),
        (listed(PAIR, section("dmc", target_force_error=0.01), inside=HALVES), "cannot go with"),
        (listed(H2, frames="all"), "frames would have no effect"),
        (listed(H2, inside='<scan atoms="1 3" distances="1" units="bohr"/>'), "from 1 to 2"),
        (listed(RING, inside='<scan atoms="1 2" distances="2" units="bohr"/>'), "expected moves"),
    ],
    ids=lambda value: None if len(value) < 60 else "",
)
def test_what_is_unclear_is_refused_before_anything_is_written(mcrun, text, message):
    run = mcrun(text, check=False)
    assert run.status == 2
    assert message in run.stderr
    assert "input.xml:" in run.stderr
    assert [path.name for path in run.folder.iterdir()] == ["input.xml"]
