"""An estimator's arrays: densities, g(r), S(k), n(k), density matrices and multipole moments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from .statistics import Error, Estimate, Floats, uncertainty

DENSITIES = ("density", "spin density")
MULTIPOLES = "multipole moments"
PURE, LIMIT = "pure", "pure, at zero time step"


@dataclass(frozen=True)
class Array:
    mean: Floats
    error: Floats
    units: str


@dataclass(frozen=True)
class Observable:
    name: str
    quantity: str  # in words, such as "pair correlation"
    axes: Mapping[str, Floats]
    arrays: Mapping[str, Array]  # the best that the series has
    extrapolated: Mapping[str, Array] = field(default_factory=dict)  # 2 DMC - VMC
    estimate: str = ""  # what `arrays` are: variational, mixed, PURE or LIMIT
    mixed: Mapping[str, Array] = field(default_factory=dict)  # in DMC
    limit: Mapping[str, Array] = field(default_factory=dict)  # pure; in a list's last series

    def as_result(self) -> "Observable":
        """At zero time step, if it has such an estimate."""
        return replace(self, arrays=self.limit, estimate=LIMIT) if self.limit else self

    def as_mixed(self) -> "Observable":
        return replace(self, arrays=self.mixed, estimate="mixed", limit={}) if self.mixed else self

    def dipole(self) -> Estimate:
        """The length of the dipole moment, in e bohr."""
        if self.quantity != MULTIPOLES:
            raise Error(f'"{self.name}" is a {self.quantity}; expected the estimator multipoles')
        vector = self.arrays["dipole"]
        length = float(np.linalg.norm(vector.mean))
        direction = vector.mean / length if length > 0 else np.full(3, 3**-0.5)
        return Estimate(length, float(np.linalg.norm(direction * vector.error)))

    def as_extrapolated(self) -> "Observable":
        if not self.extrapolated:
            raise Error(
                f'"{self.name}" has no extrapolated estimate; that needs the estimator in a VMC '
                "series and in a DMC series after it"
            )
        return replace(self, arrays=self.extrapolated, estimate="2 DMC - VMC", limit={})

    def density(self, part: str = "total") -> Floats:
        """In 1/bohr^3. `part` is total, up, down, or spin for up - down."""
        means = {name: array.mean for name, array in self.arrays.items()}
        if "up" in means:
            up, down = means["up"], means.get("down", np.zeros_like(means["up"]))
            return {"total": up + down, "up": up, "down": down, "spin": up - down}[part]
        if part != "total":
            raise Error(f'"{self.name}" has only the total density; SpinDensity has each spin\'s')
        return means["total"]


def array_from_blocks(blocks: Floats, weights: Floats, units: str) -> Array:
    """For a series under way."""
    _, error, _ = uncertainty(blocks, weights, least_correlation=0)
    return Array(np.average(blocks, axis=0, weights=weights), error, units)


def twist_average(weights: Sequence[float], parts: Sequence[Observable]) -> Observable:
    """n(k) has other wave vectors at each twist, so its points are gathered, not averaged."""
    if len({part.estimate for part in parts}) > 1:  # some twist is too short to be pure
        parts = [part.as_mixed() for part in parts]
    first = parts[0]
    gathered = first.quantity == "momentum distribution"

    def merge(arrays: Sequence[Array]) -> Array:
        means, errors = [a.mean for a in arrays], [a.error for a in arrays]
        if gathered:
            return Array(np.concatenate(means), np.concatenate(errors), arrays[0].units)
        variance = np.tensordot(np.square(weights), np.square(errors), 1)
        return Array(np.tensordot(weights, means, 1), np.sqrt(variance), arrays[0].units)

    def merge_all(sets: Sequence[Mapping[str, Array]]) -> dict[str, Array]:
        """Those that every twist has, with one shape."""
        return {
            name: merge([each[name] for each in sets])
            for name in sets[0]
            if all(name in each for each in sets)
            and (gathered or len({each[name].mean.shape for each in sets}) == 1)
        }

    return replace(
        first,
        axes={"k": np.concatenate([part.axes["k"] for part in parts])} if gathered else first.axes,
        arrays=merge_all([part.arrays for part in parts]),
        extrapolated=merge_all([part.extrapolated for part in parts]),
        mixed=merge_all([part.mixed for part in parts]),
        limit=merge_all([part.limit for part in parts]),
    )
