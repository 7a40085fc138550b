"""Pseudopotentials in CASINO's tables, against the same potential in other formats."""

import re

import numpy as np
import pytest
from examples import example
from xml_parts import section

# Oxygen's ccECP, as (power of r, exponent, coefficient).
LOCAL = [(-1, 12.30997, 6.0), (1, 14.76962, 73.85984), (0, 13.71419, -47.876)]
S_CHANNEL = [(0, 13.65512, 85.86406)]
RADII = 1e-6 * np.expm1(np.arange(1400) / 75)
UNITS = {"hartree": 1, "rydberg": 2, "eV": 27.211386245988}


def r_times(terms):
    return sum(c * RADII ** (n + 1) * np.exp(-a * RADII**2) for n, a, c in terms)


def table(unit="rydberg", local="2", rule=0, columns=1, radii=RADII):
    def listed(values):
        rows = np.reshape(values, (-1, columns))
        return "".join(" ".join(f"{x:.15E}" for x in row) + "\n" for row in rows)

    channels = [r_times(LOCAL + S_CHANNEL) - 6, *2 * [r_times(LOCAL) - 6]]
    return f"""Oxygen
Atomic number and pseudo-charge
 8 6.00
Energy units (rydberg/hartree/ev):
{unit}
Angular momentum of local component (0=s,1=p,2=d..)
{local}
NLRULE override (1) VMC/DMC (2) config gen (0 ==> input/default value)
{rule} 0
Number of grid points
{len(RADII)}
R(i) in atomic units
{listed(radii)}""" + "".join(
        f"r*potential (L={k}) in Ry\n{listed(UNITS.get(unit, 1) * v)}"
        for k, v in enumerate(channels)
    )


def water(entry=None):
    """Each walker is measured where it starts."""
    text = example("water/water.xml", section("vmc", total_walkers=16, timestep=0))
    start = text.index('<pseudo elementType="O"')
    end = text.index("/>", start)
    return text[:start] + f'<pseudo elementType="O" {entry}' + text[end:] if entry else text


def run_with(mcrun, text, *flags, attributes="", **options):
    (mcrun.root / "o_pp.data").write_text(text)
    return mcrun(water(f'href="{mcrun.root}/o_pp.data" {attributes}'), *flags, **options)


@pytest.mark.parametrize(
    ("text", "attributes"),
    [
        (table(), 'format="casino"'),
        (table("hartree", local="0 2").replace("\n", "\r\n"), ""),
        (table("eV", columns=4), 'format="casino" lmax="1" l-local="p" cutoff="1.2"'),
        (table().replace("in Ry\n0.0", "in Ry\n0.0 0.0"), ""),
    ],
    ids=["plain", "two-local-channels", "columns", "second-number"],
)
def test_it_gives_the_energies_of_the_xml_table(mcrun, text, attributes):
    expected = mcrun(water(), folder="xml").table()
    found = run_with(mcrun, text, attributes=attributes).table()
    assert abs(expected["NonLocalECP"]) > 0.1
    for column in ("LocalECP", "NonLocalECP"):
        assert found[column] == pytest.approx(expected[column], abs=1e-5)


@pytest.mark.parametrize(
    ("attributes", "points"),
    [("", "50 points within 1.0"), ('nrule="3" cutoff="0.9"', "6 points within 0.9 ")],
)
def test_the_entry_counts_before_the_file(mcrun, attributes, points):
    assert points in run_with(mcrun, table(rule=7), "--check", attributes=attributes).stdout


def test_a_molecule_takes_it(mcrun):
    (mcrun.root / "o_pp.data").write_text(table())

    def mean_field(potential, folder):
        text = f"""<simulation><molecule units="bohr" basis="ccecp-cc-pvdz" spin="2"
          pseudopotential="{potential}">O 0 0 0</molecule></simulation>"""
        return float(re.search(r"energy = (-15\.\d+)", mcrun(text, folder=folder).stdout)[1])

    found = mean_field(mcrun.root / "o_pp.data", "table")
    assert found == pytest.approx(mean_field("ccecp", "terms"), abs=1e-3)


@pytest.mark.parametrize(
    ("text", "attributes", "words"),
    [
        (table("kelvin"), "", "o_pp.data:5: the unit"),
        (table().replace("rydberg\n", "hartree\n"), "", "check the file's units"),
        (table()[:-50], "", "numbers follow"),
        (table(local="3"), "", "up to the local channel"),
        (table().replace("(L=1)", "(L=2)"), "", 'found "r*potential (L=2)'),
        (table() + "Core polarization terms\n0.1 0.5\n", "", "core polarisation"),
        (table(radii=RADII[::-1]), "", "ascending radii"),
        (table().replace(" 8 6.00", " 7 5.00"), "", "atomic number 7"),
        (table(), 'lmax="1"', "from the local one up"),
        ("<pseudo/>", 'format="casino"', "Atomic number and pseudo-charge"),
    ],
    ids=[
        "unit",
        "wrong-unit",
        "short",
        "local",
        "order",
        "polarisation",
        "grid",
        "element",
        "lmax",
        "other",
    ],
)
def test_mistakes_are_refused(mcrun, text, attributes, words):
    run = run_with(mcrun, text, attributes=attributes, check=False)
    assert run.status == 2 and words in run.stderr
