"""A calculator for the Atomic Simulation Environment, in its units of eV and angstrom."""

from collections.abc import Sequence
from typing import Any, ClassVar

import mcpost
import numpy as np
from ase.calculators import calculator
from ase.units import Bohr, Hartree

from . import errors
from .calculation import Calculation
from .elements import Element, dmc, optimize, vmc
from .systems import Molecule

SECTIONS = {"vmc": vmc, "dmc": dmc}
CALCULATION_KEYS = ("seed", "device", "precision", "threads", "max_seconds")
USUAL_SETS = {"basis": "ccecp-cc-pvtz", "pseudopotential": "ccecp"}
TARGET_UNITS = {"target_error": Hartree, "target_force_error": Hartree / Bohr}
USUAL_FORCE_ERROR = 0.05  # eV / angstrom


def _whole_sum(values: Any, what: str, keyword: str) -> int:
    total = float(np.sum(values))
    if np.ndim(values) != 1 or abs(total - round(total)) > 1e-3:
        raise calculator.InputError(
            f"the atoms' initial {what} add up to {np.sum(values, axis=0)}; expected a whole "
            f"number, or else the keyword {keyword}"
        )
    return round(total)


def _molecule(atoms: Any, attributes: dict[str, Any]) -> Molecule:
    if atoms.pbc.any():
        raise calculator.CalculatorSetupError(
            "the atoms are periodic; expected pbc=False. A crystal needs orbitals from another "
            "program: see mcrun.Crystal and mcrun.from_pyscf"
        )
    if taken := {"xyz", "orbitals", "units"} & attributes.keys():
        raise calculator.InputError(f"{taken.pop()} is given, but the geometry is the atoms' own")
    if several := {"fragments", "frames"} & attributes.keys():
        raise calculator.InputError(
            f"{several.pop()} is given, but a calculator gives the atoms' own energy; expected an "
            "mcrun.Calculation for that"
        )
    if attributes.get("basis") is None:
        attributes = USUAL_SETS | {k: v for k, v in attributes.items() if v is not None}
    if attributes.get("charge") is None:
        attributes["charge"] = _whole_sum(atoms.get_initial_charges(), "charges", "charge")
    moments = atoms.get_initial_magnetic_moments()
    if attributes.get("spin") is None and moments.any():
        attributes["spin"] = abs(_whole_sum(moments, "magnetic moments", "spin"))
    places = zip(atoms.get_chemical_symbols(), atoms.positions / Bohr, strict=True)
    return Molecule(places, units="bohr", **attributes)


def _sections(settings: dict[str, Any], needs_forces: bool) -> list[Element]:
    """Takes its keywords out of the settings."""
    method = settings.pop("qmc")
    sampling, optimiser = dict(settings.pop("sampling") or {}), settings.pop("optimize")
    if method not in SECTIONS:
        raise calculator.InputError(f"qmc is {method!r}; expected 'vmc' or 'dmc'")
    for name, unit in TARGET_UNITS.items():
        if (target := settings.pop(name)) is None:
            continue
        if name in sampling:
            raise calculator.InputError(f"{name} is given twice; expected it once, in ASE's units")
        sampling[name] = target / unit
    if needs_forces and "blocks" not in sampling:
        sampling.setdefault("target_force_error", USUAL_FORCE_ERROR * Bohr / Hartree)
    last = SECTIONS[method](*[Element("estimator", type="forces")] * needs_forces, **sampling)
    names_parts = isinstance(optimiser, dict) and "vary" in optimiser
    if optimiser is False or (settings.get("jastrow") in ("none", "no", False) and not names_parts):
        return [last]
    return [optimize(**({} if optimiser in (True, None) else optimiser)), last]


class Calculator(calculator.Calculator):  # type: ignore[misc]
    """The energy and forces of a molecule, and their standard errors as the properties
    "energy_error" and "force_errors".

    Keywords that docs/python.md does not list are attributes of the <molecule>. `run` is mcpost's
    record of the latest calculation.
    """

    implemented_properties: ClassVar = [
        "energy",
        "free_energy",
        "energy_error",
        "forces",
        "force_errors",
    ]
    default_parameters: ClassVar = {
        "qmc": "dmc",
        "target_error": None,
        "target_force_error": None,
        "sampling": None,
        "optimize": True,
        "show": "progress",
    }
    discard_results_on_any_change = True
    ignored_changes: ClassVar = {"cell"}

    def __init__(self, **keywords: Any) -> None:
        self.run: mcpost.Run | None = None
        super().__init__(**keywords)

    def _get_name(self) -> str:
        return "mcrun"

    def calculate(
        self,
        atoms: Any = None,
        properties: Sequence[str] = ("energy",),
        system_changes: Sequence[str] = tuple(calculator.all_changes),
    ) -> None:
        super().calculate(atoms, properties, system_changes)
        self.results: dict[str, Any] = {}
        self.run = None
        settings = dict(self.parameters)
        needs_forces = not {"forces", "force_errors"}.isdisjoint(properties)
        show, sections = settings.pop("show"), _sections(settings, needs_forces)
        options = {key: settings.pop(key) for key in CALCULATION_KEYS if key in settings}
        molecule, name = _molecule(self.atoms, settings), self.prefix or "mcrun"
        try:
            job = Calculation(molecule, *sections, name=name, folder=self.directory, **options)
            self.run = job.run(show=show)
        except errors.InputError as error:
            raise calculator.InputError(str(error)) from None
        except errors.Error as error:
            raise calculator.CalculationFailed(str(error)) from error
        energy = self.run.final().estimate.scaled(Hartree)
        self.results = {
            "energy": energy.mean,
            "free_energy": energy.mean,
            "energy_error": energy.error,
        }
        if forces := self.run.forces:
            self.results["forces"] = forces.mean * Hartree / Bohr
            self.results["force_errors"] = forces.error * Hartree / Bohr

    def get_energy_error(self, atoms: Any = None) -> float:
        """One standard error of the energy, in eV."""
        return float(self.get_property("energy_error", atoms))

    def get_force_errors(self, atoms: Any = None) -> Any:
        """One standard error of each component of the forces, in eV an angstrom."""
        return self.get_property("force_errors", atoms)
