"""The commands of docs/tutorial-silicon.md, on a smaller system and with little sampling."""

import re
import shutil

import h5py
import pytest
from conftest import ROOT
from espresso_runs import SILICON, energies, needs_espresso
from tutorials import run_commands_of

PAGE = (ROOT / "docs" / "tutorial-silicon.md").read_text()
FEW = "<total_walkers>16</total_walkers><blocks>10</blocks><steps>4</steps>"
SHORTER = {
    "silicon.pw.in": {"ecutwfc = 60": "ecutwfc = 12", "4 4 4": "2 2 2"},
    "silicon-qmc.xml": {
        '"2 2 2"': '"1 1 1"',
        '"optimize"/>': f'"optimize">{FEW}</qmc>',
        '<parameter name="total_walkers">512</parameter>': "",
        '<parameter name="steps">2</parameter>': FEW,
        '<parameter name="target_error">0.006</parameter>': f"{FEW}<warmupsteps>10</warmupsteps>",
    },
}


def test_the_page_shows_the_input():
    (shown,) = re.findall(r"```xml\n(.*?)```", PAGE, re.DOTALL)
    assert (SILICON / "silicon-qmc.xml").read_text().endswith(shown)


@needs_espresso
def test_the_commands_run_as_written(tmp_path):
    folder = shutil.copytree(SILICON, tmp_path / "silicon")
    for name, edits in SHORTER.items():
        text = (folder / name).read_text()
        for old, new in edits.items():
            assert old in text
            text = text.replace(old, new)
        (folder / name).write_text(text)
    done = run_commands_of(PAGE, folder)
    with h5py.File(folder / "silicon-qmc.results.h5") as results:
        assert results["twists/weights"][:] == pytest.approx([1 / 8, 1 / 2, 3 / 8])
        energy = results["series/s003/results/LocalEnergy"].attrs["mean"]
    # One cell lies 0.2 to 0.3 Ha below the bulk, since an electron is so near its own images.
    assert -0.5 < energy - energies(folder / "silicon.save")["etot"] < 0
    assert "KEcorr" in done.stdout
