"""Variational and diffusion Monte Carlo from Python. docs/python.md is the manual.

>>> water = mcrun.from_pyscf(mean_field)
>>> run = mcrun.Calculation(water, mcrun.optimize(), mcrun.dmc(target_error=1e-3)).run()
>>> run.final().estimate
"""

from mcpost import __version__

from .calculation import Calculation, run
from .elements import Element, dmc, optimize, relax, vmc
from .errors import (
    DeviceError,
    Error,
    InputError,
    OutOfMemoryError,
    OutputError,
    RunWarning,
    SamplingError,
    Stopped,
)
from .library import Progress
from .pyscf import from_pyscf
from .systems import Crystal, Molecule, System

__all__ = [
    "Calculation",
    "Crystal",
    "DeviceError",
    "Element",
    "Error",
    "InputError",
    "Molecule",
    "OutOfMemoryError",
    "OutputError",
    "Progress",
    "RunWarning",
    "SamplingError",
    "Stopped",
    "System",
    "__version__",
    "dmc",
    "from_pyscf",
    "optimize",
    "relax",
    "run",
    "vmc",
]
