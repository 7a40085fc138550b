"""A whole run: its series, its system, and how it was made."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from . import input_text
from .final import Result, final_result
from .observables import Observable
from .relaxation import Relaxation
from .series import ENERGY, Fact, Series
from .statistics import Error, Estimate, Floats


@dataclass(frozen=True)
class Species:
    name: str
    charge: float  # the valence charge of a pseudo-ion
    atomic_number: int  # 0 if the input gave none
    positions: Floats


@dataclass(frozen=True)
class System:
    electrons: int
    periodic: bool
    lattice: Floats | None  # a vector a row
    species: Sequence[Species]
    slab: bool = False  # periodic along the first two vectors only

    @property
    def ions(self) -> list[Species]:
        """Without the chargeless centres of ghost atoms and traps."""
        return [species for species in self.species if species.charge != 0]

    @property
    def atoms(self) -> int:
        return sum(len(species.positions) for species in self.ions)

    @property
    def volume(self) -> float | None:
        return None if self.lattice is None else abs(float(np.linalg.det(self.lattice)))


@dataclass(frozen=True)
class State:
    """Of an excited state's last optimisation; `lower` has the VMC energies of those below it."""

    root: int
    lower: Sequence[Estimate]
    overlaps: Sequence[float]
    spin_squared: Estimate | None  # of the last section that measured it


@dataclass(frozen=True)
class Forces:
    """In hartree a bohr, with a row for each atom in the input's order."""

    names: Sequence[str]
    mean: Floats
    error: Floats
    covariance: Floats | None  # of the flattened means
    facts: Mapping[str, Fact]  # method, timestep, orbitals, rms_error, reliable, complete, ...

    def along(self, direction: Floats) -> Estimate:
        """The sum of the components times these factors, such as the force along a bond."""
        factors = np.ravel(direction)
        covariance = (
            np.diag(self.error.ravel() ** 2) if self.covariance is None else self.covariance
        )
        variance = max(float(factors @ covariance @ factors), 0)
        mean = float(factors @ self.mean.ravel())
        return Estimate(mean, variance**0.5, reliable=bool(self.facts["reliable"]))


@dataclass(frozen=True)
class File:
    """One that the run read. The first is the main input."""

    path: str
    size: int
    sha256: str
    content: bytes  # empty if it was not stored


@dataclass(frozen=True)
class Twist:
    weight: float
    k: Floats | None  # reduced
    status: str
    run: "Run | None"  # None if it has no file


@dataclass(frozen=True)
class Entry:
    """One geometry of a set."""

    label: str
    formula: str
    quantity: str  # total, interaction or atomisation
    status: str  # pending, finished, stopped or failed
    message: str
    estimate: Estimate | None  # of that energy, once it has finished
    method: str  # vmc, dmc or mean field
    timestep: float | None  # of DMC; 0 for a limit
    mean_field: float | None  # the same sum of the mean-field energies
    distance: float | None  # in a scan
    factors: Mapping[str, float]  # by the id of each member, the whole first
    read_member: Callable[[str], "Run"] = field(repr=False)

    @property
    def series(self) -> list[Series]:
        """Its value as a series with no blocks, once it has one."""
        if not self.estimate:
            return []
        settings = {} if self.timestep is None else {"timestep": self.timestep}
        stored, units = {ENERGY: self.estimate}, {ENERGY: "hartree"}
        return [Series("s000", 0, self.method, settings=settings, units=units, stored=stored)]

    @property
    def whole(self) -> "Run":
        """The run of the geometry itself. With no sampling, it stands for its mean field."""
        run = self.read_member(next(iter(self.factors)))
        if run.series:
            return run
        energy = Estimate(float(run.hartree_fock["energy"]), 0)
        return replace(run, series=replace(self, estimate=energy).series)

    @property
    def members(self) -> list["Run"]:
        """In the order of `factors`."""
        return [self.read_member(name) for name in self.factors]


@dataclass(frozen=True)
class Run:
    name: str
    path: Path
    series: Sequence[Series]
    status: str = ""  # running, finished, stopped or failed; "" if the files do not say
    message: str = ""
    warnings: Sequence[str] = ()
    seed: int | None = None
    system: System | None = None
    files: Sequence[File] = field(default=(), repr=False)
    launches: Sequence[Mapping[str, Fact]] = ()
    hartree_fock: Mapping[str, Fact] = field(default_factory=dict)
    # From correlated VMC, by name: Difference_1, Force_1, Frequency_1, ... Each has its units.
    distortions: Mapping[str, tuple[Estimate, str]] = field(default_factory=dict)
    forces: Forces | None = None  # of the last section that measured them
    relaxation: Relaxation | None = None
    state: State | None = None
    twists: Sequence[Twist] = ()
    entries: Sequence[Entry] = ()  # of fragments, frames or a scan
    grand_canonical: bool = False
    optimisation: "Run | None" = None  # the one that a twist average shares
    edition: int = 1  # of mcrun's defaults
    selected: bool = False  # the user chose its series, so what came after them does not matter

    def final(self, quantity: str = ENERGY, extrapolate: bool = False) -> Result:
        """The latest zero-time-step limit of a list of time steps, else the last series.

        With `extrapolate`, separate DMC sections count as such a list. Of a set with one entry, it
        is that entry's value.
        """
        return final_result(self, quantity, extrapolate)

    def measured(self) -> dict[str, tuple[Series, Observable]]:
        """Each estimator's result, with the last series that measured it."""
        whole = not self.selected
        return {
            name: (series, observable.as_result() if whole else observable)
            for series in self.series
            for name, observable in series.observables.items()
        }

    @property
    def observables(self) -> dict[str, Observable]:
        """The results by name: after forward walking pure, and then at zero time step if a list of
        time steps has ended."""
        return {name: observable for name, (_, observable) in self.measured().items()}

    def only(self, numbers: Sequence[int]) -> "Run":
        present = {series.number for series in self.series}
        if missing := [number for number in numbers if number not in present]:
            known = ", ".join(map(str, sorted(present))) or "none yet"
            raise Error(f"{self.path} has no series {missing[0]}; it has {known}")
        chosen = [series for series in self.series if series.number in numbers]
        return replace(self, series=chosen, optimisation=None, selected=True)

    def reanalysed(self, discard: int | None = None) -> "Run":
        if self.entries or self.relaxation:
            raise Error(f"{self.path} has no blocks of its own; name one such as {self.name}.g000")
        if self.grand_canonical:
            raise Error(
                f"{self.path}: a grand-canonical average cannot be made again from its blocks; "
                "analyse the twists' own files"
            )
        try:
            return replace(self, series=[series.reanalysed(discard) for series in self.series])
        except Error as error:
            raise Error(f"{self.path}: {error}") from None

    def count_of(self, what: str) -> int:
        """Electrons or atoms, named in the singular."""
        if self.system is None:
            raise Error(f"{self.path} does not record its {what}s; give their number instead")
        count = self.system.electrons if what == "electron" else self.system.atoms
        if count == 0:
            raise Error(f"{self.path} has no {what}s")
        return count

    @property
    def has_pseudopotentials(self) -> bool:
        """A file of orbitals may bring its own, which only the ions' charges show."""
        ions = self.system.species if self.system else ()
        named = self.input.has("pseudo") or self.input.has(".*", "pseudopotential", "(?!none).*")
        return named or any(0 < kind.charge < kind.atomic_number for kind in ions)

    @property
    def has_backflow(self) -> bool:
        return "backflow" in self.input.varied or self.input.has("backflow")

    @property
    def has_optimised_orbitals(self) -> bool:
        """A short form's jastrow="FILE" takes no rotation from that file."""
        takes_only_jastrow = self.input.has("molecule|crystal", "jastrow", "(?!(auto|none|no)$).*")
        return (
            "orbitals" in self.input.varied
            or (self.input.has("rotated_sposet") and not takes_only_jastrow)
            or bool(self.forces and self.forces.facts["orbitals"] == "optimised")
        )

    @cached_property
    def input(self) -> input_text.Input:
        return input_text.Input([(file.content, file.sha256) for file in self.files])
