"""What Nexus needs of a run besides its tables."""

import re

import numpy as np
import pytest
from examples import example
from test_cusps import gaussian_helium
from xml_parts import section


def test_a_run_with_no_section_fits_the_cusps(mcrun):
    sampled = mcrun(gaussian_helium(), folder="sampled")
    alone = mcrun(re.sub("<qmc .*</qmc>", "", gaussian_helium()), folder="alone")
    assert "Total Execution" in alone.stdout
    files = [run.folder / "orbital.cuspInfo.xml" for run in (sampled, alone)]
    assert files[0].read_text() == files[1].read_text()
    idle = mcrun(re.sub("<qmc .*</qmc>", "", gaussian_helium("no")), check=False)
    assert "nothing to run" in idle.stderr


def test_an_excited_spin_gets_its_list_of_bands(mcrun):
    """The down spin has three electrons, and the third is lifted to the fourth band."""
    sets = """<sposet name="lifted" size="3"><occupation mode="excited">-3 4</occupation></sposet>
              </sposet_collection>"""
    text = example("diamond/diamond-twist.xml", section("vmc"), jastrow=False)
    text = text.replace("</sposet_collection>", sets).replace('"d" size="4"', '"d" size="3"')
    text = re.sub(r'"occupied"(/>\s*</slaterdeterminant>)', r'"lifted"\1', text)
    (path,) = mcrun(text, "--output-dir", "out").folder.rglob("*.bandinfo.dat")
    assert (path.parent.name, path.name.split(".")[-5]) == ("out", "spin_1")
    bands = np.genfromtxt(path, names=True)
    assert bands["BandIndex"].tolist() == [0, 1, 3, 2]
    assert np.argsort(bands["Energy"]).tolist() == [0, 1, 3, 2]
    lattice = 3.37 * np.array([[1, 1, 0], [0, 1, 1], [1, 0, 1]])
    first = list(bands[0])
    assert lattice @ first[5:8] / (2 * np.pi) == pytest.approx(first[8:11], abs=1e-3)
