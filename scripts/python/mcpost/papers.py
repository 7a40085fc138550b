"""The papers behind the methods that a run used."""

from collections.abc import Callable
from typing import NamedTuple

from .input_text import YES
from .run import Run
from .series import Series


class Paper(NamedTuple):
    subject: str
    reference: str
    applies: Callable[[Run], bool]


def _element(tags: str, attribute: str = "", value: str = ".*") -> Callable[[Run], bool]:
    """Regular expressions, in lower case, for the input and its includes."""
    return lambda run: run.input.has(tags, attribute, value)


def _all_series(run: Run) -> list[Series]:
    return [*run.series, *(run.optimisation.series if run.optimisation else ())]


def _setting(name: str, *values: str) -> Callable[[Run], bool]:
    return lambda run: any(each.settings.get(name) in values for each in _all_series(run))


def _column(name: str) -> Callable[[Run], bool]:
    return lambda run: any(name in series.quantities for series in run.series)


def _diffusion(run: Run) -> bool:
    return any(series.method == "dmc" for series in run.series) or "dmc" in _force_methods(run)


def _periodic(run: Run) -> bool:
    return run.system.periodic if run.system else run.input.has("parameter", "name", "lattice|rs")


def _t_moves(*versions: str) -> Callable[[Run], bool]:
    return lambda run: run.has_pseudopotentials and _setting("t_moves", *versions)(run)


def _polynomial_jastrow(run: Run) -> bool:
    """The automatic one is zero until it is optimised, and then shows in the parameters' names."""
    names = (name for each in _all_series(run) for name in each.parameter_names)
    automatic = not run.input.has("jastrow", "type", "separable") and any(
        name.startswith("J3_") for name in names
    )
    return automatic or run.input.has("jastrow", "type", "eei")


def _force_methods(run: Run) -> set[str]:
    geometries = run.relaxation.geometries if run.relaxation else ()
    own = {str(run.forces.facts["method"])} if run.forces else set()
    return own | {geometry.method for geometry in geometries}


def _cusp_correction(run: Run) -> bool:
    """A <molecule> with a Jastrow factor has it by default, at nuclei with no pseudopotential."""
    given = run.input
    if not given.has("molecule"):
        return given.has(".*", "cuspcorrection", YES)
    by_default = not given.has("molecule", "jastrow", "none|no")
    stated = given.has("molecule", "cuspcorrection")
    wanted = given.has("molecule", "cuspcorrection", YES) if stated else by_default
    ions = run.system.ions if run.system else ()
    bare = any(kind.charge == kind.atomic_number > 2 for kind in ions)
    return wanted and (bare or not run.has_pseudopotentials)


_linear_method = _setting("optimiser", "OneShiftOnly", "adaptive")

PAPERS = [
    Paper(
        "VMC and DMC, in review",
        "W. M. C. Foulkes, L. Mitas, R. J. Needs and G. Rajagopal, Rev. Mod. Phys. 73, 33 (2001)",
        lambda run: bool(run.series),
    ),
    Paper(
        "QMCPACK, whose formats and conventions mcrun follows",
        "J. Kim et al., J. Phys.: Condens. Matter 30, 195901 (2018)",
        lambda run: True,
    ),
    Paper(
        "Fixed-node DMC",
        "Reynolds, Ceperley, Alder and Lester, J. Chem. Phys. 77, 5593 (1982)",
        _diffusion,
    ),
    Paper(
        "DMC's moves and population control",
        "Umrigar, Nightingale and Runge, J. Chem. Phys. 99, 2865 (1993)",
        _diffusion,
    ),
    Paper(
        "The size-consistent branching cutoff",
        "Zen, Sorella, Gillan, Michaelides and Alfè, Phys. Rev. B 93, 241118 (2016)",
        _setting("cutoff_scheme", "ZSGMA"),
    ),
    Paper(
        "Non-local pseudopotentials",
        "L. Mitas, E. L. Shirley and D. M. Ceperley, J. Chem. Phys. 95, 3467 (1991)",
        lambda run: run.has_pseudopotentials,
    ),
    Paper(
        "The ccECP pseudopotentials; see also their paper for each element",
        "Bennett et al., J. Chem. Phys. 147, 224106 (2017)",
        lambda run: (
            run.input.has("pseudo", "href", ".*ccecp.*")
            or run.input.has(".*", "pseudopotential", ".*ccecp.*")
        ),
    ),
    Paper(
        "The space warp for forces",
        "C. J. Umrigar, Int. J. Quantum Chem. 36, 217 (1989)",
        lambda run: bool(_force_methods(run)),
    ),
    Paper(
        "Forces of finite variance",
        "S. Pathak and L. K. Wagner, arXiv:2002.01434",
        lambda run: bool(_force_methods(run)),
    ),
    Paper(
        "The variational drift-diffusion estimator of forces",
        "S. Moroni, S. Saccani and C. Filippi, J. Chem. Theory Comput. 10, 4823 (2014)",
        lambda run: "dmc" in _force_methods(run),
    ),
    Paper(
        "Derivatives by the atoms and the orbitals",
        "Filippi, Assaraf and Moroni, J. Chem. Phys. 144, 194105 (2016)",
        lambda run: bool(_force_methods(run)) or run.has_optimised_orbitals,
    ),
    Paper(
        "Correlated sampling with a space warp",
        "Filippi and Umrigar, Phys. Rev. B 61, R16291 (2000)",
        lambda run: bool(run.distortions),
    ),
    Paper(
        "Forward walking",
        "Liu, Kalos and Chester, Phys. Rev. A 10, 303 (1974)",
        lambda run: any(series.pure for series in run.series),
    ),
    Paper(
        "Excited states by a penalty on their overlaps",
        "Pathak et al., J. Chem. Phys. 154, 034101 (2021)",
        lambda run: bool(run.state and run.state.root),
    ),
    Paper("T-moves", "M. Casula, Phys. Rev. B 74, 161102 (2006)", _t_moves("v0", "v1", "v3")),
    Paper(
        "Size-consistent T-moves",
        "M. Casula, S. Moroni, S. Sorella and C. Filippi, J. Chem. Phys. 132, 154113 (2010)",
        _t_moves("v1", "v3"),
    ),
    Paper(
        "The determinant localisation approximation",
        "A. Zen et al., J. Chem. Phys. 151, 134105 (2019)",
        lambda run: run.input.uses_dla,
    ),
    Paper(
        "Delayed updates of determinants",
        "T. McDaniel et al., J. Chem. Phys. 147, 174107 (2017)",
        lambda run: any(int(each.settings.get("delay_rank", 1)) > 1 for each in run.series),
    ),
    Paper(
        "The three-body Jastrow term",
        "Drummond, Towler and Needs, Phys. Rev. B 70, 235119 (2004)",
        _polynomial_jastrow,
    ),
    Paper(
        "Backflow",
        "P. López Ríos et al., Phys. Rev. E 74, 066701 (2006)",
        lambda run: run.has_backflow,
    ),
    Paper(
        "Cusp correction",
        "Ma, Towler, Drummond and Needs, J. Chem. Phys. 122, 224322 (2005)",
        _cusp_correction,
    ),
    Paper(
        "The linear method", "Umrigar et al., Phys. Rev. Lett. 98, 110201 (2007)", _linear_method
    ),
    Paper(
        "The linear method's normalisation",
        "Toulouse and Umrigar, J. Chem. Phys. 126, 084102 (2007)",
        _linear_method,
    ),
    Paper(
        "Stochastic reconfiguration",
        "S. Sorella, Phys. Rev. B 64, 024512 (2001)",
        _setting("optimiser", "sr_cg"),
    ),
    Paper(
        "The table method for many determinants",
        "Clark, Morales, McMinis, Kim and Scuseria, J. Chem. Phys. 135, 244105 (2011)",
        _element("multideterminant"),
    ),
    Paper(
        "Twist averaging",
        "C. Lin, F. H. Zong and D. M. Ceperley, Phys. Rev. E 64, 016702 (2001)",
        lambda run: bool(run.twists),
    ),
    Paper("Ewald sums in QMC", "L. M. Fraser et al., Phys. Rev. B 53, 1814 (1996)", _periodic),
    Paper(
        "The model periodic Coulomb interaction",
        "Williamson et al., Phys. Rev. B 55, R4851 (1997)",
        _column("MPC"),
    ),
    Paper(
        "The kinetic energy's finite-size correction",
        "Chiesa et al., Phys. Rev. Lett. 97, 076404 (2006)",
        _column("KEcorr"),
    ),
    Paper(
        "The energy at infinite size",
        "Holzmann et al., Phys. Rev. B 94, 035126 (2016)",
        lambda run: any(series.corrections for series in run.series),
    ),
    Paper(
        "Pseudopotentials with L2 terms",
        "J. T. Krogel and F. A. Reboredo, J. Chem. Phys. 153, 104111 (2020)",
        _column("L2"),
    ),
    Paper(
        "Spinors and spin-orbit coupling",
        "Melton, Zhu, Guo, Ambrosetti, Pederiva and Mitas, Phys. Rev. A 93, 042502 (2016)",
        lambda run: run.input.uses_spinors,
    ),
    Paper(
        "Error bars by reblocking",
        "Flyvbjerg and Petersen, J. Chem. Phys. 91, 461 (1989)",
        lambda run: bool(run.series),
    ),
]


def papers_for(run: Run) -> list[Paper]:
    return [paper for paper in PAPERS if paper.applies(run)]
