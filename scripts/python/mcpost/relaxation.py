"""The minimum that a relaxation found, and the geometries on its way. In hartree and bohr."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .statistics import Estimate, Floats

if TYPE_CHECKING:
    from .run import Run

Atoms = tuple[int, ...]  # counted from 0


@dataclass(frozen=True)
class Geometry:
    phase: str  # approach, probe or refine
    method: str  # vmc or dmc
    positions: Floats
    energy: Estimate
    forces: Floats
    force_errors: Floats


@dataclass(frozen=True)
class Relaxation:
    converged: bool
    symbols: Sequence[str]
    positions: Floats
    covariance: Floats  # of the flattened positions
    energy: Estimate
    bonds: Mapping[Atoms, Estimate]
    angles: Mapping[Atoms, Estimate]  # in degrees, like the next
    dihedrals: Mapping[Atoms, Estimate]
    geometries: Sequence[Geometry]
    later: "Run | None" = None  # the sections that ran at the minimum

    def name_of(self, atoms: Atoms) -> str:
        """Such as H2-O1-H3, as in the log."""
        return "-".join(f"{self.symbols[atom]}{atom + 1}" for atom in atoms)
