"""Ways of writing one system that must give one local energy, with the electrons held still."""

import numpy as np
import pytest
from xml_parts import hamiltonian, numbers

SPECIES = "XYXYX"
CHARGE = {"X": 2, "Y": 1}
BOX = np.diag([6.0, 6.5, 7.0])
GENERATOR = np.random.default_rng(5)
IONS = GENERATOR.uniform(0, 4, (5, 3))
ELECTRONS = IONS[GENERATOR.integers(5, size=14)] + GENERATOR.normal(0, 0.6, (14, 3))
COEFFICIENTS = GENERATOR.normal(size=(7, 5, 4))  # orbital, ion, then s, px, py, pz


def pseudopotential(name):
    r = np.linspace(0, 5, 501)
    local = -CHARGE[name] * (1 - np.exp(-3 * r**2))
    channels = "".join(
        f'<vps l="{letter}" cutoff="2"><radfunc><data>{numbers(data)}</data></radfunc></vps>'
        for letter, data in zip("sp", (local + 4 * r * np.exp(-4 * r**2), local), strict=True)
    )
    return f"""<pseudo><header zval="{CHARGE[name]}"/>
      <grid type="linear" ri="0" rf="5" npts="501"/>
      <semilocal units="hartree" format="r*V" l-local="1">{channels}</semilocal></pseudo>"""


def gaussian_orbitals(order):
    shells = "".join(
        f'<basisGroup rid="{k}" l="{k}" type="Gaussian"><radfunc exponent="0.4"/></basisGroup>'
        for k in (0, 1)
    )
    bases = "".join(
        f'<atomicBasisSet elementType="{name}" angular="spherical">{shells}</atomicBasisSet>'
        for name in CHARGE
    )
    return f"""<sposet_collection type="MolecularOrbital" source="ion0">
      <basisset name="basis">{bases}</basisset>
      <sposet name="set" size="7">
        <coefficient size="7">{numbers(COEFFICIENTS[:, order])}</coefficient>
      </sposet></sposet_collection>"""


def system(order, lattice):
    cell, orbitals = "", gaussian_orbitals(order)
    if lattice is not None:
        cell = f'<simulationcell><parameter name="lattice">{numbers(lattice)}</parameter>'
        cell += "</simulationcell>"
        orbitals = '<sposet_collection type="free"><sposet name="set" size="7"/>'
        orbitals += "</sposet_collection>"
    groups = "".join(
        f'<group name="{name}"><parameter name="charge">{charge}</parameter></group>'
        for name, charge in CHARGE.items()
    )
    electrons = "".join(
        f"""<group name="{name}" size="7"><parameter name="charge">-1</parameter>
        <attrib name="position" datatype="posArray">{numbers(positions)}</attrib></group>"""
        for name, positions in (("u", ELECTRONS[:7]), ("d", ELECTRONS[7:]))
    )
    return f"""<simulation><project id="still"/><random seed="3"/><qmcsystem>{cell}
    <particleset name="ion0" size="5">{groups}
      <attrib name="position" datatype="posArray">{numbers(IONS[order])}</attrib>
      <attrib name="ionid" datatype="stringArray">{" ".join(SPECIES[k] for k in order)}</attrib>
    </particleset>
    <particleset name="e">{electrons}</particleset>
    <wavefunction name="psi0">{orbitals}
      <determinantset><slaterdeterminant>
        <determinant sposet="set"/><determinant sposet="set"/>
      </slaterdeterminant></determinantset>
      <jastrow name="J1" type="One-Body" function="bspline" source="ion0">
        <correlation elementType="X" size="3" rcut="2.9" cusp="0.4"/>
        <correlation elementType="Y" size="2" rcut="2.1" cusp="-0.7"/>
      </jastrow>
      <jastrow name="J2" type="Two-Body" function="bspline">
        <correlation speciesA="u" speciesB="u" size="2" rcut="3"/>
      </jastrow>
    </wavefunction>
    {hamiltonian(X="X.xml", Y="Y.xml")}</qmcsystem>
    <qmc method="vmc"><parameter name="timestep">0</parameter>
      <parameter name="total_walkers">1</parameter></qmc></simulation>"""


@pytest.fixture
def energies(mcrun, tmp_path):
    def measure(folder, order, lattice):
        (tmp_path / folder).mkdir()
        for name in CHARGE:
            (tmp_path / folder / f"{name}.xml").write_text(pseudopotential(name))
        table = mcrun(system(order, lattice), folder=folder).table()
        columns = ("Kinetic", "LocalECP", "NonLocalECP", "ElecElec", "IonIon")
        assert all(abs(table[name][0]) > 1e-3 for name in columns)
        return {name: table[name][0] for name in columns}

    return measure


@pytest.mark.parametrize("lattice", [None, BOX], ids=["molecule", "solid"])
def test_the_order_of_the_ions_does_not_matter(energies, lattice):
    grouped = energies("grouped", [0, 2, 4, 1, 3], lattice)
    assert energies("shuffled", [3, 4, 0, 1, 2], lattice) == pytest.approx(grouped, rel=1e-9)


def test_a_strongly_sheared_basis_gives_the_same_energy(energies):
    order, shear = [0, 1, 2, 3, 4], np.array([[1, 0, 0], [9, 1, 0], [-4, 11, 1]])
    plain = energies("plain", order, BOX)
    assert energies("sheared", order, shear @ BOX) == pytest.approx(plain, rel=1e-9)
