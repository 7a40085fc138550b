"""Inputs for a triclinic crystal of hydrogen and helium, with PySCF's orbitals at two twists."""

import h5py
from examples import INPUTS
from xml_parts import electrons, hamiltonian, hydrogen_and_helium, numbers, section

DATA = INPUTS.parent / "tests" / "orbitals" / "data"
FILES = {name: DATA / f"crystal-{name}.h5" for name in ("complex", "antiperiodic")}
SHORT = section("vmc", total_walkers=4, blocks=2, steps=3, timestep=0.5)
SET = '<sposet name="mo" size="6"><coefficient spindataset="0"/></sposet>'
DETERMINANTS = "<slaterdeterminant>{0}{0}</slaterdeterminant>"
PLAIN = DETERMINANTS.format('<determinant size="4"><coefficient spindataset="0"/></determinant>')


def stored(name, path):
    with h5py.File(FILES[name]) as file:
        return file[path][...]


def crystal(name, *sections, determinants=PLAIN, attributes="", jastrow=""):
    lattice = numbers(stored(name, "Cell/LatticeVectors"))
    return f"""<simulation>
  <project id="crystal"><parameter name="driver_version">batched</parameter></project>
  <random seed="1"/>
  <qmcsystem>
    <simulationcell><parameter name="lattice">{lattice}</parameter></simulationcell>
    {hydrogen_and_helium("H He H H He H", stored(name, "atoms/positions"))}
    {electrons(4, 4, near_ions=False)}
    <wavefunction name="psi0" target="e">
      <determinantset type="MolecularOrbital" source="ion0" href="{FILES[name]}" {attributes}>
        {determinants}
      </determinantset>
      {jastrow}
    </wavefunction>
    {hamiltonian()}
  </qmcsystem>
  {"".join(sections)}
</simulation>
"""
