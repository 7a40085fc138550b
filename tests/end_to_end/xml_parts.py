"""Pieces of an input that many tests need."""

import numpy as np


def numbers(values):
    """With every digit."""
    return " ".join(map(repr, np.ravel(values).tolist()))


def parameters(**values):
    return "".join(f'<parameter name="{key}">{value}</parameter>' for key, value in values.items())


def section(method, move="pbyp", **values):
    return f'<qmc method="{method}" move="{move}">{parameters(**values)}</qmc>\n'


def electrons(up, down, near_ions=True):
    start = ' randomsrc="ion0"' if near_ions else ""
    return f"""<particleset name="e" random="yes"{start}>
      <group name="u" size="{up}">{parameters(charge=-1)}</group>
      <group name="d" size="{down}">{parameters(charge=-1)}</group>
    </particleset>"""


def hydrogen_and_helium(symbols, positions):
    """Bare nuclei, in the order of the files in tests/orbitals/data."""
    return f"""<particleset name="ion0" size="{len(symbols.split())}">
      <group name="He">{parameters(charge=2)}</group>
      <group name="H">{parameters(charge=1)}</group>
      <attrib name="position" datatype="posArray">{numbers(positions)}</attrib>
      <attrib name="ionid" datatype="stringArray">{symbols}</attrib>
    </particleset>"""


def hamiltonian(**pseudopotentials):
    """Every term of the electrons and ion0, whose nuclei are bare unless files are given."""
    entries = "".join(
        f'<pseudo elementType="{k}" href="{v}"/>' for k, v in pseudopotentials.items()
    )
    attraction = (
        f'<pairpot type="pseudo" name="PseudoPot" source="ion0" format="xml">{entries}</pairpot>'
        if entries
        else '<pairpot type="coulomb" name="ElecIon" source="ion0" target="e"/>'
    )
    return f"""<hamiltonian name="h0" type="generic" target="e">
      <pairpot type="coulomb" name="ElecElec" source="e" target="e"/>
      <pairpot type="coulomb" name="IonIon" source="ion0" target="ion0"/>
      {attraction}
    </hamiltonian>"""
