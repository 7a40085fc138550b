"""Conversions from atomic units, with CODATA 2018's constants."""

from dataclasses import dataclass

from .run import Run
from .statistics import Estimate

ENERGY_UNITS = {
    "Ha": 1.0,
    "mHa": 1e3,
    "Ry": 2.0,
    "eV": 27.211386245988,
    "meV": 27211.386245988,
    "kcal/mol": 2625.4996394799 / 4.184,
    "kJ/mol": 2625.4996394799,
}
ANGSTROM_PER_BOHR = 0.529177210903
DEBYE = 2.541746473  # in one e bohr
WAVENUMBERS = 219474.6313632  # 1/cm in one hartree
GIGAPASCAL = 29421.015697  # in one hartree / bohr^3


def _grows_with_size(units: str) -> bool:
    """A force or a force constant is for one atom or one primitive cell already."""
    return "/bohr" not in units


@dataclass(frozen=True)
class Scale:
    """The units to show energies in, and what to divide them by."""

    energy: str = "Ha"
    per: str | float = 1  # electron, atom, or a number

    def divisor(self, run: Run) -> float:
        return run.count_of(self.per) if isinstance(self.per, str) else self.per

    def label(self, units: str = "hartree") -> str:
        if "hartree" not in units:
            return "" if units == "1" else units
        name = f"({self.energy})" if "^" in units and "/" in self.energy else self.energy
        per = f" per {self.per}" if isinstance(self.per, str) else f" / {self.per:g}"
        return units.replace("hartree", name) + per * (self.per != 1 and _grows_with_size(units))

    def factor(self, run: Run, units: str = "hartree") -> float:
        """The variance grows as the system does, so it too is divided only once."""
        if not units.startswith("hartree"):
            return 1
        divisor = self.divisor(run) if _grows_with_size(units) else 1
        return ENERGY_UNITS[self.energy] ** (2 if units == "hartree^2" else 1) / divisor

    def apply(self, estimate: Estimate, run: Run, units: str = "hartree") -> Estimate:
        return estimate.scaled(self.factor(run, units))
