"""Reads the results of mcrun and of QMCPACK, in hartree and bohr.

>>> run = mcpost.load("he")
>>> run.final().estimate
>>> run.series[-1].estimate("Kinetic")
"""

from .combination import Combination, combine
from .final import Result
from .fits import Fit, fit_equation_of_state, fit_morse, fit_polynomial
from .locate import load
from .observables import Observable
from .relaxation import Relaxation
from .run import Entry, Forces, Run, Species, System
from .series import Series
from .statistics import Error, Estimate, equilibration, estimate, reblock

__version__ = "1.0.0"
__all__ = [
    "Combination",
    "Entry",
    "Error",
    "Estimate",
    "Fit",
    "Forces",
    "Observable",
    "Relaxation",
    "Result",
    "Run",
    "Series",
    "Species",
    "System",
    "combine",
    "equilibration",
    "estimate",
    "fit_equation_of_state",
    "fit_morse",
    "fit_polynomial",
    "load",
    "reblock",
]
