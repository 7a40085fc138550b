"""Densities as Gaussian cube files and XCrySDen's XSF. A bin's value stands at its centre."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from .listing import printable
from .observables import DENSITIES, Observable
from .run import Run, Species
from .series import Series
from .statistics import Error, Floats
from .symmetry import merging_operations, symmetrised
from .units import ANGSTROM_PER_BOHR

SYMBOLS = """X H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge
As Se Br Kr Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy
Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf Es Fm
Md No Lr"""


@dataclass(frozen=True)
class Atom:
    number: int
    charge: float
    position: Floats
    species: str = ""


@dataclass(frozen=True)
class Grid:
    title: str
    values: Floats  # 1/bohr^3
    corner: Floats
    edges: Floats
    periodic: bool
    atoms: list[Atom]

    @property
    def voxel(self) -> Floats:
        return np.asarray(self.edges / np.array(self.values.shape)[:, None])

    @property
    def origin(self) -> Floats:
        """The centre of the first bin."""
        centre: Floats = self.corner + self.voxel.sum(axis=0) / 2
        return centre

    @property
    def electrons(self) -> float:
        return float(self.values.sum() * abs(np.linalg.det(self.voxel)))

    def rolled(self, bins: Iterable[int]) -> "Grid":
        """The same periodic density, in a box that starts so many bins earlier."""
        shift = tuple(bins)
        corner = self.corner - np.array(shift) @ self.voxel
        values, atoms = (
            np.roll(self.values, shift, (0, 1, 2)),
            _folded(self.atoms, corner, self.edges),
        )
        return replace(self, values=values, corner=corner, atoms=atoms)


def _atomic_number(species: Species) -> int:
    """From the group's name, such as Fe2, if the input gave none; 0 if that is no symbol."""
    symbols, symbol = SYMBOLS.split(), re.split("[^A-Za-z]", species.name)[0].capitalize()
    return species.atomic_number or (symbols.index(symbol) if symbol in symbols else 0)


def _folded(atoms: list[Atom], corner: Floats, edges: Floats) -> list[Atom]:
    """A periodic density's box may be a primitive cell, in which several ions coincide."""
    inverse, places = np.linalg.inv(edges), np.empty((0, 3))
    kept = []
    for atom in atoms:
        place = (atom.position - corner) @ inverse
        place -= np.floor(place + 1e-6)
        if not (np.abs((places - place + 0.5) % 1 - 0.5).max(axis=1) < 1e-4).any():
            places = np.vstack([places, place])
            kept.append(replace(atom, position=corner + place @ edges))
    return kept


def find_density(run: Run, name: str | None = None) -> tuple[Series, Observable]:
    """In the last series that has one."""
    for series in reversed(run.series):
        for observable in series.observables.values():
            if observable.quantity in DENSITIES and name in (None, observable.name):
                return series, observable if run.selected else observable.as_result()
    raise Error(
        f"{run.path} has no density" + (f' named "{name}"' if name else "") + "; expected the "
        "results file of a run with a SpinDensity or density estimator"
    )


def origin_of(series: Series, observable: Observable) -> str:
    kind = f"DMC, {observable.estimate}" if series.method == "dmc" else series.title
    return f"series {series.number} ({kind})"


def density_grid(run: Run, series: Series, observable: Observable, part: str = "total") -> Grid:
    if part != "total" and run.input.uses_spinors:
        raise Error(f"{run.path}: with spinors only the total density is measured")
    corner, edges = observable.axes["corner"], observable.axes["edges"]
    atoms = [
        Atom(_atomic_number(species), species.charge, position, species.name)
        for species in (run.system.species if run.system else ())
        for position in species.positions
    ]
    periodic = bool(run.system and run.system.periodic)
    atoms = _folded(atoms, corner, edges) if periodic else atoms
    title = f"{part} density of {printable(run.name)}, {origin_of(series, observable)}"
    values = observable.density(part)
    if operations := merging_operations(run, edges):
        values = symmetrised(values, corner, edges, operations)
    return Grid(title, values, corner, edges, periodic, atoms)


def _row(numbers: Iterable[float]) -> str:
    return "".join(f" {number:11.6f}" for number in numbers)


def _data(values: Floats) -> Iterator[str]:
    """The last index runs fastest, and each of its runs starts a line."""
    for run in values.reshape(-1, values.shape[-1]).tolist():
        for start in range(0, len(run), 6):
            yield "".join(f" {value:12.5E}" for value in run[start : start + 6])


def cube_lines(grid: Grid) -> Iterator[str]:
    yield f"mcpost: {grid.title}; bohr, and electrons/bohr^3"
    yield "OUTER LOOP: X, MIDDLE LOOP: Y, INNER LOOP: Z"
    yield f"{len(grid.atoms):5d}{_row(grid.origin)}"
    for count, step in zip(grid.values.shape, grid.voxel, strict=True):
        yield f"{count:5d}{_row(step)}"
    for atom in grid.atoms:
        yield f"{atom.number:5d}{_row([atom.charge, *atom.position])}"
    yield from _data(grid.values)


def xsf_lines(grid: Grid) -> Iterator[str]:
    """An XSF grid includes both its faces, so a periodic one repeats its first points."""
    values = np.pad(grid.values, (0, 1), mode="wrap") if grid.periodic else grid.values
    yield f"# mcpost: {grid.title}; angstrom, and electrons/angstrom^3"
    if grid.periodic:
        yield from ("CRYSTAL", "PRIMVEC", *map(_row, grid.edges * ANGSTROM_PER_BOHR))
        yield from ("PRIMCOORD", f"{len(grid.atoms)} 1")
    elif grid.atoms:
        yield "ATOMS"
    for atom in grid.atoms:
        yield f"{atom.number:3d}{_row(atom.position * ANGSTROM_PER_BOHR)}"
    yield from ("BEGIN_BLOCK_DATAGRID_3D", "density", "BEGIN_DATAGRID_3D_density")
    yield " ".join(map(str, values.shape))
    spans = grid.voxel * (np.array(values.shape)[:, None] - 1)
    yield from map(_row, np.vstack([grid.origin, spans]) * ANGSTROM_PER_BOHR)
    yield from _data(values.T / ANGSTROM_PER_BOHR**3)
    yield from ("END_DATAGRID_3D", "END_BLOCK_DATAGRID_3D")


WRITERS = {".cube": cube_lines, ".cub": cube_lines, ".xsf": xsf_lines}
