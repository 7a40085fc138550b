"""One section of a run: its blocks, and the estimates made from them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from . import statistics
from .finite_size import Corrections, mean_of
from .observables import Observable, twist_average
from .statistics import Error, Estimate, Floats

Fact = int | float | str

ENERGY = "LocalEnergy"
BOOKKEEPING = {"BlockWeight", "BlockCPU", "WalkerSteps", "InverseDrift", "StuckWalkers"}
CORRECTED = "CorrectedEnergy"
# qmca's corrected energy, in which MPC stands in for the Ewald sum.
CORRECTIONS = {"MPC": {"MPC": 1, "ElecElec": -1}, "KEcorr": {"KEcorr": 1}}
# The terms of LocalPotential, but for that between the electrons.
OTHER_POTENTIALS = ("ElecIon", "IonIon", "LocalECP", "NonLocalECP", "SOECP", "L2", "HarmonicExt")
MOST_UNRELIABLE_WEIGHT = 0.1  # a few twists in many fail a statistical test by chance


@dataclass(frozen=True)
class Series:
    name: str  # sNNN, or sNNN.1 for an appended section
    number: int
    method: str  # vmc or dmc; "" if the files do not say
    complete: bool = True
    settings: Mapping[str, Fact] = field(default_factory=dict)
    blocks: Mapping[str, Floats] = field(default_factory=dict)  # none in a twist average
    units: Mapping[str, str] = field(default_factory=dict)
    warmup_blocks: int = 0
    discard: int | None = None  # replaces the warm-up and the detected equilibration
    passes: Mapping[str, Floats] = field(default_factory=dict)  # of the optimiser
    parameter_names: Sequence[str] = ()  # likewise
    twists: Sequence[tuple[float, "Series"]] = ()  # weights that add up to 1, and their series

    # What mcrun worked out when the series ended.
    stored: Mapping[str, Estimate] = field(default_factory=dict)
    facts: Mapping[str, Fact] = field(default_factory=dict)
    extrapolated: Mapping[str, Estimate] = field(default_factory=dict)  # 2 DMC - VMC
    population_bias: Estimate | None = None
    zero_timestep: Estimate | None = None  # in the last series of a list of time steps
    zero_timestep_bias: Estimate | None = None
    zero_timestep_order: int = 0  # of that limit's polynomial
    zero_timestep_influences: Mapping[int, float] = field(default_factory=dict)  # by series
    pure: Mapping[str, Estimate] = field(default_factory=dict)  # by forward walking
    pure_facts: Mapping[str, Fact] = field(default_factory=dict)  # such as projection_time
    zero_timestep_pure: Mapping[str, Estimate] = field(default_factory=dict)
    stored_corrections: Corrections | None = None  # for the cell's finite size
    zero_timestep_corrections: Corrections | None = None

    read_steps: Callable[[], Mapping[str, Floats]] = field(default=dict, repr=False)
    read_observables: Callable[[], Mapping[str, Observable]] = field(default=dict, repr=False)

    @property
    def timestep(self) -> float | None:
        """Of DMC only: that of VMC does not change the result."""
        value = self.settings.get("timestep")
        return float(value) if self.method == "dmc" and value is not None else None

    @property
    def corrections(self) -> Corrections | None:
        """For the cell's finite size, once the series has ended."""
        each = [found for _, part in self.twists if (found := part.corrections)]
        if self.stored_corrections or not each or len(each) < len(self.twists):
            return self.stored_corrections
        return mean_of(each, [weight for weight, _ in self.twists])

    @property
    def title(self) -> str:
        return "optimiser" if "optimiser" in self.settings else self.method.upper()

    @property
    def block_count(self) -> int:
        """In a twist average, of all the twists together."""
        own = len(self.blocks.get(ENERGY, ()))
        return own + sum(part.block_count for _, part in self.twists)

    @property
    def past_warmup(self) -> bool:
        if self.twists:
            return all(part.past_warmup for _, part in self.twists)
        return self.discard is not None or self.block_count > self.warmup_blocks or not self.blocks

    @cached_property
    def _cut(self) -> tuple[int, bool]:
        if self.discard is not None:
            return self.discard, True
        if "blocks_left_out" in self.facts:
            return int(self.facts["blocks_left_out"]), bool(self.facts.get("settled", True))
        if not self.blocks or not self.past_warmup:
            return self.block_count // 2, False
        start = self.warmup_blocks
        cut, settled = statistics.equilibration(self.blocks[ENERGY][start:], self._weights(start))
        return start + cut, settled

    @property
    def left_out(self) -> int:
        """The leading blocks that no mean includes."""
        return sum(part.left_out for _, part in self.twists) if self.twists else self._cut[0]

    def _weights(self, start: int) -> Floats | None:
        return self.blocks["BlockWeight"][start:] if "BlockWeight" in self.blocks else None

    @property
    def quantities(self) -> list[str]:
        """The names that `estimate` takes."""
        names = self.twists[0][1].quantities if self.twists else [*self.blocks, *self.stored]
        if "LocalEnergy_sq" in names:
            names.append("Variance")
        if self._corrections():
            names.append(CORRECTED)
        leading = [name for name in (ENERGY, "Variance", "Kinetic") if name in names]
        ordered = sorted(dict.fromkeys(leading + names), key=lambda name: name == "AcceptRatio")
        return [name for name in ordered if name not in BOOKKEEPING]

    def units_of(self, name: str) -> str:
        if self.twists:
            return self.twists[0][1].units_of(name)
        return self.units.get(name, "hartree^2" if name == "Variance" else "hartree")

    def _has_physical_mpc(self) -> bool:
        """Whether the energy holds MPC already. No file says so, but the columns add up."""
        if "LocalPotential" not in self.blocks:
            return False
        terms = sum(self.blocks[name] for name in ("MPC", *OTHER_POTENTIALS) if name in self.blocks)
        return bool(np.allclose(terms, self.blocks["LocalPotential"], rtol=1e-9, atol=1e-6))

    def _corrections(self) -> list[tuple[str, int]]:
        """The columns that CORRECTED adds to the energy, with their factors."""
        return [
            pair
            for name, terms in CORRECTIONS.items()
            if terms.keys() <= self.blocks.keys()
            and not (name == "MPC" and self._has_physical_mpc())
            for pair in terms.items()
        ]

    def kept(self, name: str = ENERGY) -> tuple[Floats, Floats | None]:
        """The values and weights of the blocks that count."""
        start = self.left_out
        energies = self.blocks[ENERGY][start:]
        if name == "Variance":  # each block's mean of (E - mean)^2; its own variance is biased low
            mean = self.estimate().mean
            values = self.blocks["LocalEnergy_sq"][start:] + mean * (mean - 2 * energies)
        elif name == CORRECTED and name not in self.blocks:
            values = energies + sum(f * self.blocks[n][start:] for n, f in self._corrections())
        else:
            values = self.blocks[name][start:]
        return values, None if name == "AcceptRatio" else self._weights(start)

    def estimate(self, name: str = ENERGY) -> Estimate:
        """What mcrun stored, or else the same analysis of the blocks so far. DMC's is mixed."""
        if name in self.stored:
            return self.stored[name]
        if name not in self.quantities:
            known = ", ".join(self.quantities)
            raise Error(f'series {self.number} has no "{name}"; it has {known}')
        if self.twists and name == CORRECTED and ENERGY in self.stored:
            return self._corrected_average()
        if self.twists:
            return self._twist_average(name)
        if self.block_count == 0:
            return Estimate(math.nan, math.nan, 0, False)
        found = statistics.estimate(*self.kept(name))
        return replace(found, reliable=found.reliable and self._cut[1] and not self._lingers)

    @cached_property
    def _lingers(self) -> bool:
        steps, start = float(self.settings.get("steps", 0)), self.left_out
        if not (
            self.timestep and steps and {"WalkerSteps", "LocalEnergy_sq"} <= self.blocks.keys()
        ):
            return False
        energies = self.blocks[ENERGY][start:]
        mean = np.average(energies, weights=self._weights(start))
        variances = self.blocks["LocalEnergy_sq"][start:] + mean * (mean - 2 * energies)
        walkers = float(self.blocks["WalkerSteps"][start:].mean()) / steps
        return statistics.lingers(variances, walkers, steps * self.timestep)

    def _twist_average(self, name: str) -> Estimate:
        weights = [weight for weight, _ in self.twists]
        parts = [series.estimate(name) for _, series in self.twists]
        doubtful = sum(w for w, part in zip(weights, parts, strict=True) if not part.reliable)
        average = statistics.weighted_sum(weights, parts)
        return replace(average, reliable=doubtful <= MOST_UNRELIABLE_WEIGHT)

    def _corrected_average(self) -> Estimate:
        """From the stored terms, which in a grand-canonical average refer to the neutral cell. That
        changes the twists' shares in the error too, as it does for the energy."""
        plain, energy = self._twist_average(CORRECTED), self.stored[ENERGY]
        corrections = self.twists[0][1]._corrections()
        mean = energy.mean + sum(factor * self.stored[name].mean for name, factor in corrections)
        spread = self._twist_average(ENERGY).error
        widening = energy.error / spread if spread > 0 else 1
        return replace(plain, mean=mean, error=widening * plain.error)

    def reanalysed(self, discard: int | None = None) -> "Series":
        """From the blocks alone, less the first `discard`; with None, equilibration is detected."""
        if discard is not None and not self.twists and not 0 <= discard < self.block_count:
            raise Error(
                f"cannot discard {discard} of the {self.block_count} blocks of series "
                f"{self.number}; choose other series with RUN:N"
            )
        return replace(
            self,
            discard=discard,
            twists=[(weight, part.reanalysed(discard)) for weight, part in self.twists],
            stored={},
            facts={},
            extrapolated={},
            pure={},
            zero_timestep_pure={},
            population_bias=None,
            zero_timestep=None,
            zero_timestep_bias=None,
            stored_corrections=self.stored_corrections
            and replace(self.stored_corrections, energy=None),
            zero_timestep_corrections=None,
        )

    @cached_property
    def steps(self) -> Mapping[str, Floats]:
        """The columns of dmc.dat, if that file is at hand."""
        return self.read_steps()

    @cached_property
    def observables(self) -> Mapping[str, Observable]:
        if not self.twists:
            return self.read_observables()
        weights = [weight for weight, _ in self.twists]
        sets = [part.observables for _, part in self.twists]
        shared = [name for name in sets[0] if all(name in each for each in sets)]
        return {name: twist_average(weights, [each[name] for each in sets]) for name in shared}
