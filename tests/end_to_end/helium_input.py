"""Inputs for a helium atom with any sections, and the comparison of two runs' bits."""

import h5py
import numpy as np
from xml_parts import electrons, parameters

EXACT_ENERGY = -2.903724377

SYSTEM = f"""<qmcsystem>
    <particleset name="ion0">
      <group name="He" size="1">
        <parameter name="charge">2</parameter>
        <attrib name="position" datatype="posArray">0 0 0</attrib>
      </group>
    </particleset>
    {electrons(1, 1)}
    <wavefunction name="psi0" target="e">
      <sposet_collection type="MolecularOrbital" source="ion0">
        <basisset keyword="STO" transform="no">
          <atomicBasisSet elementType="He" type="STO" angular="spherical" normalized="no">
            <basisGroup rid="s" l="0" type="Slater"><radfunc n="1" exponent="2"/></basisGroup>
          </atomicBasisSet>
        </basisset>
        <sposet name="orbital" size="1"><coefficient size="1">1</coefficient></sposet>
      </sposet_collection>
      <determinantset>
        <slaterdeterminant>
          <determinant sposet="orbital"/>
          <determinant sposet="orbital"/>
        </slaterdeterminant>
      </determinantset>
    </wavefunction>
    <hamiltonian name="h0" target="e">
      <pairpot type="coulomb" name="ElecElec" source="e" target="e"/>
      <pairpot type="coulomb" name="ElecIon" source="ion0" target="e"/>
    </hamiltonian>
  </qmcsystem>"""


def vmc(**values):
    usual = {"warmupsteps": 30, "timestep": 0.2}
    return f'  <qmc method="vmc">{parameters(**usual | values)}</qmc>\n'


def dmc(**values):
    usual = {"warmupsteps": 10, "timestep": 0.05}
    return f'  <qmc method="dmc">{parameters(**usual | values)}</qmc>\n'


def helium(*sections, zeta=2, seed=11, version="batched", name="he", **project):
    """Psi = exp(-zeta (r1 + r2)), with no Jastrow factor: VMC gives zeta^2 - 27 zeta / 8."""
    random = "" if seed is None else f'<random seed="{seed}"/>'
    system = SYSTEM.replace('exponent="2"', f'exponent="{zeta}"')
    heading = f'<project id="{name}">{parameters(driver_version=version, **project)}</project>'
    return "\n".join(["<simulation>", heading, random, system, *sections, "</simulation>"])


def bits(run, prefix="*"):
    """Every block and step that the run wrote, less what depends on the clock or on the ranks."""
    (path,) = run.folder.glob(f"{prefix}.results.h5")
    found = {}
    with h5py.File(path) as results:
        for series, group in results["series"].items():
            for column, values in group["blocks"].items():
                found[series, column] = np.asarray(values).tolist()
            if group.attrs["method"] == "dmc":
                for column, values in run.table(int(series[1:4]), "dmc", prefix).items():
                    found[series, f"step {column}"] = values.tolist()
    left_out = ("BlockCPU", "step AvgSentWalkers")
    return {key: values for key, values in found.items() if key[1] not in left_out}
