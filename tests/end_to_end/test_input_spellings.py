"""A file as people really save it gives the clean file's results; a mistake gives one message."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from conftest import ROOT

WATER = ROOT / "inputs" / "water"
DATA = ["water.h5", "O.ccECP.xml", "H.ccECP.xml"]
SECTIONS = """<qmc method="vmc">
    <parameter name="total_walkers">3</parameter>
    <parameter name="blocks">2</parameter>
    <parameter name="steps">10</parameter>
    <parameter name="timestep">0.3</parameter>
    <parameter name="usedrift">yes</parameter>
  </qmc>
  <qmc method="dmc">
    <parameter name="blocks">2</parameter>
    <parameter name="timestep">0.01</parameter>
    <parameter name="nonlocalmoves">v0</parameter>
  </qmc>
</simulation>
"""
CLEAN = (WATER / "water.xml").read_text().partition("<qmc ")[0] + SECTIONS
BAD_INPUT = 2  # exit status


def swap(pattern, new, text=CLEAN):
    changed = re.sub(pattern, new, text, flags=re.DOTALL)
    assert changed != text
    return changed


def place_files(folder, text=CLEAN, encoding="utf-8", name="input.xml"):
    folder.mkdir(parents=True, exist_ok=True)
    for data in DATA:
        shutil.copy(WATER / data, folder)
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def energies(mcrun, path, folder="run", env=None):
    run = mcrun(path, "--seed", 5, folder=folder, env=env)
    return np.concatenate([run.table(series)["LocalEnergy"] for series in (0, 1)])


@pytest.fixture
def clean(mcrun, tmp_path):
    return energies(mcrun, place_files(tmp_path / "clean"), "clean")


SPELLINGS = {
    "crlf": swap("\n", "\r\n"),
    "tabs": swap(" +", "\t"),
    "one line": swap("\n", " "),
    "single quotes": swap('"', "'"),
    "padding": swap(r'(size|rcut)="(.*?)"', r'\1 = " \2 "'),
    "comments in lists": swap(r"(\d\.\d{4}) ", r"\1 <!-- 0.74 Å, τ → 0 --> "),
    "fortran exponents": swap(r"(\d)\.(\d{4})\b", r"\1\2D-4"),
    "counts as reals": swap(">10<", ">+1.0e1<"),
    "letter case": swap(r"timestep|yes|v0|jastrow|elementType|coulomb", lambda m: m[0].upper()),
    "parameters as elements": swap(r'<parameter name="(\w+)">(.*?)</parameter>', r"<\1>\2</\1>"),
    "several blocks": swap("</particleset>", "</particleset></qmcsystem><qmcsystem>"),
    "loop of one": swap("(<qmc .*</qmc>)", r'<loop max="1">\1</loop>'),
    "schema": swap("<simulation>", '<simulation xmlns:x="urn:x" x:schemaLocation="a.xsd">'),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_another_spelling_gives_the_same_energies(mcrun, tmp_path, clean, name):
    found = energies(mcrun, place_files(tmp_path / "run", SPELLINGS[name]))
    np.testing.assert_array_equal(found, clean)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_another_encoding_gives_the_same_energies(mcrun, tmp_path, clean, encoding):
    found = energies(mcrun, place_files(tmp_path / "run", CLEAN, encoding))
    np.testing.assert_array_equal(found, clean)


def test_an_input_in_another_folder_finds_its_includes_and_data(mcrun, tmp_path, clean):
    system = re.search("<qmcsystem>.*</qmcsystem>", CLEAN, re.DOTALL)[0]
    text = CLEAN.replace(system, '<include href="molécule 1.xml"/>')
    path = place_files(tmp_path / "données 2", text, name="entrée.xml")
    (path.parent / "molécule 1.xml").write_text(system, encoding="utf-8")
    np.testing.assert_array_equal(energies(mcrun, path), clean)


def test_a_locale_with_a_decimal_comma_changes_nothing(mcrun, tmp_path, clean):
    command = ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"]
    if not shutil.which("localedef") or subprocess.run(command, check=False).returncode != 0:
        pytest.skip("the sources of locales are not installed")
    german = {"LC_ALL": "de_DE", "LOCPATH": str(tmp_path)}
    german["LSAN_OPTIONS"] = "detect_leaks=0"  # glibc's newlocale loses its copy of LOCPATH
    np.testing.assert_array_equal(energies(mcrun, place_files(tmp_path / "run"), env=german), clean)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"usedrift"', '"usedrfit"', 'the nearest known one is "usedrift"'),
        (">0.01<", ">0,01<", "no commas"),
        (">v0<", ">v9<", "expected no, v0, v1 or v3"),
        ("H.ccECP.xml", "H.BFD.xml", 'cannot find the file "H.BFD.xml"'),
        ('"Two-Body"', '"Counting"', "counting"),
    ],
)
def test_a_mistake_stops_the_run_before_any_work(mcrun, tmp_path, old, new, words):
    text = swap(">10<", ">1000000000<", swap(old, new))
    run = mcrun(place_files(tmp_path / "run", text), check=False)
    line = CLEAN.partition(old)[0].count("\n") + 1
    assert run.status == BAD_INPUT
    (message,) = run.stderr.splitlines()
    assert f"input.xml:{line}: " in message
    assert words in message
    assert {path.name for path in run.folder.iterdir()} == {"input.xml", *DATA}


def test_a_missing_observable_is_a_warning_that_the_results_keep(mcrun, tmp_path, clean):
    text = swap("</hamiltonian>", '<estimator type="Force" name="f" mode="bare"/></hamiltonian>')
    np.testing.assert_array_equal(energies(mcrun, place_files(tmp_path / "run", text)), clean)
    assert b"the estimator is skipped" in (tmp_path / "run" / "water.results.h5").read_bytes()
