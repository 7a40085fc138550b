"""The one number that a run stands for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from .finite_size import INFINITE_SIZE, Corrections, mean_of
from .fits import Fit, fit_polynomial
from .series import ENERGY, Series
from .statistics import Error, Estimate

if TYPE_CHECKING:
    from .run import Run

ORDER_NAMES = {1: "linear", 2: "quadratic"}
PROPAGATOR, CUTOFF, T_MOVES = "propagator", "branching cutoff", "T-moves"
# Settings that change DMC's energy at a given time step, and their names in a warning.
APPROXIMATIONS = {
    "propagator": PROPAGATOR,
    "cutoff_scheme": CUTOFF,
    "t_moves": T_MOVES,
    "l2_diffusion": "L2_diffusion",
    "spin_mass": "spin_mass",
}


@dataclass(frozen=True)
class Result:
    run: "Run"
    quantity: str
    estimate: Estimate
    series: Sequence[Series]  # that it comes from
    complete: bool
    fit: Fit | None = None  # against the time step
    applied: Corrections | None = None  # those that `estimate` includes
    pure: bool = False  # by forward walking

    @property
    def method(self) -> str:
        return self.series[-1].method

    @property
    def timestep(self) -> float | None:
        """0 for a limit; None for VMC, or if the files do not say."""
        return 0 if self.fit else self.series[-1].timestep

    @property
    def population_bias(self) -> Estimate | None:
        """Of the energy, where mcrun could estimate it."""
        last = self.series[-1]
        if self.quantity != ENERGY or (self.fit and self.estimate is not last.zero_timestep):
            return None
        return last.zero_timestep_bias if self.fit else last.population_bias

    @property
    def corrections(self) -> Corrections | None:
        """For the cell's finite size, if every series of the energy has them."""
        last = self.series[-1]
        each = [found for series in self.series if (found := series.corrections)]
        if self.quantity != ENERGY or len(each) < len(self.series):
            return None
        if self.fit and self.estimate is last.zero_timestep and last.zero_timestep_corrections:
            return last.zero_timestep_corrections
        return mean_of(each) if self.fit else each[0]

    def at_infinite_size(self, corrections: Corrections | None = None) -> "Result":
        """By default with all its own corrections. Without any it stays as it is."""
        chosen = corrections or self.corrections
        if not chosen:
            return self
        return replace(self, estimate=chosen.applied_to(self.estimate), applied=chosen)

    @property
    def name(self) -> str:
        return INFINITE_SIZE if self.applied else self.quantity

    @property
    def description(self) -> str:
        last = self.series[-1]
        words = last.method.upper() or f"series {last.number}"
        if self.fit:
            order = ORDER_NAMES[len(self.fit.parameters) - 1]
            words += f" at zero time step, by a {order} fit of {len(self.series)} series"
        elif last.timestep == 0:
            words += " at zero time step"
        elif last.timestep is not None:
            words += f" at time step {last.timestep:g}"
        words += ", pure" * self.pure
        if self.run.twists:
            used = int(last.facts.get("twists", len(last.twists)))
            share = "" if used == len(self.run.twists) else f"{used} of "
            words += f", averaged over {share}{len(self.run.twists)} twists"
        if self.applied:
            words += ", at infinite size"
            words += "" if self.applied.knows_twists else " but for the twist's unknown error"
        return words

    @property
    def doubts(self) -> list[str]:
        found = []
        if not self.complete:
            cause = "; ".join(filter(None, [self.run.status, self.run.message]))
            found.append("the result is incomplete" + (f" ({cause})" if cause else ""))
        parts = best_estimates(self.series, self.quantity)
        if not all(part.reliable for part in parts):
            found.append(
                "the run is too short, unsettled or heavy-tailed: do not trust its error bar"
            )
        if not self.fit:
            return found
        each = [approximations(self.run, series) for series in self.series]
        found += [
            f"the series of the limit differ in their {name}; choose others with RUN:N"
            for name in each[0]
            if len({settings.get(name) for settings in each}) > 1
        ]
        return [*found, *optimisations_among(self.run, self.series), *self.fit.warnings]


def are_pure(members: Sequence[Series], quantity: str) -> bool:
    return all(quantity in series.pure for series in members)


def best_estimates(members: Sequence[Series], quantity: str) -> list[Estimate]:
    """Pure ones, if they all have one."""
    if are_pure(members, quantity):
        return [series.pure[quantity] for series in members]
    return [series.estimate(quantity) for series in members]


def approximations(run: "Run", series: Series) -> dict[str, str]:
    """Those of APPROXIMATIONS that act in a series, by their names."""
    idle = () if run.has_pseudopotentials else ("t_moves",)
    settings = {"propagator": "qmcpack", **series.settings}  # as in files that do not say
    return {
        name: str(settings[key])
        for key, name in APPROXIMATIONS.items()
        if series.method == "dmc" and key in settings and key not in idle
    }


def optimisations_among(run: "Run", members: Sequence[Series]) -> Iterator[str]:
    """A warning if series that are fitted together had different wave functions."""
    first, last = members[0].number, members[-1].number
    if any("optimiser" in each.settings and first < each.number < last for each in run.series):
        yield (
            f"the wave function was optimised between series {first} and {last}, so their "
            "time-step errors differ; choose others with RUN:N"
        )


def latest_list(run: "Run") -> list[Series]:
    """The series so far of the last section that gave a list of time steps."""
    key = "extrapolation_first_series"
    members = [series for series in run.series if key in series.settings and has_data(series)]
    return [series for series in members if series.settings[key] == members[-1].settings[key]]


def diffusion_series(run: "Run") -> list[Series]:
    """Those to extrapolate: a list's, or else every DMC series that got past its warm-up."""
    usable = [s for s in run.series if s.timestep is not None and has_data(s) and s.past_warmup]
    return latest_list(run) or usable


def has_data(series: Series) -> bool:
    return series.block_count > 0 or bool(series.stored)


def usual_order(timesteps: Sequence[float], series: Sequence[Series] = ()) -> int:
    """What the input asked for, else quadratic, as far as the time steps allow."""
    asked = int(series[-1].settings.get("extrapolation_order", 2)) if series else 2
    return max(min(asked, len(set(timesteps)) - 1), 1)


def _checked_limit(run: "Run", members: Sequence[Series], quantity: str) -> Result:
    """Of a list whose fit mcrun chose: through the shortest time steps, with its own error bar."""
    last = members[-1]
    used = members[-1 - last.zero_timestep_order :]
    estimates = best_estimates(used, quantity)
    fit = fit_polynomial([series.timestep or 0 for series in used], estimates, len(used) - 1)
    stored = last.zero_timestep if quantity == ENERGY else last.zero_timestep_pure.get(quantity)
    complete = all(series.complete for series in members)
    return Result(run, quantity, stored or fit.parameters["c0"], used, complete, fit)


def _limit(run: "Run", members: Sequence[Series], quantity: str) -> Result:
    last = members[-1]
    if "extrapolation_fit" in last.settings and last.zero_timestep and not run.selected:
        return _checked_limit(run, members, quantity)
    timesteps = [series.timestep or 0 for series in members]
    estimates = best_estimates(members, quantity)
    fit = fit_polynomial(timesteps, estimates, usual_order(timesteps, members))
    whole = len(members) >= int(members[-1].settings.get("extrapolation_count", 0))
    limit = last.zero_timestep if quantity == ENERGY else last.zero_timestep_pure.get(quantity)
    stored = limit if whole else None
    complete = (whole or run.selected) and all(series.complete for series in members)
    return Result(run, quantity, stored or fit.parameters["c0"], members, complete, fit)


def final_result(run: "Run", quantity: str, extrapolate: bool) -> Result:
    begun = [series for series in run.series if has_data(series)]
    if len(run.entries) > 1:
        raise Error(f"{run.path} is a set; name one of its systems, such as {run.name}.g000")
    if not begun:
        raise Error(f"{run.path} has no blocks" + (" yet" if run.status == "running" else ""))
    members = diffusion_series(run) if extrapolate else latest_list(run)
    try:
        if len({series.timestep for series in members}) > 1:
            result = _limit(run, members, quantity)
        elif extrapolate:
            raise Error("an extrapolation needs DMC series at two or more known time steps")
        else:
            last = begun[-1]
            result = Result(
                run, quantity, best_estimates([last], quantity)[0], [last], last.complete
            )
    except Error as error:
        raise Error(f"{run.path}: {error}") from None
    ended = run.selected or run.status in ("", "finished")
    pure = are_pure(result.series, quantity)
    return replace(result, complete=result.complete and ended, pure=pure)
