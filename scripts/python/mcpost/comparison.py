"""Reasons why runs should not be subtracted from each other, or fitted together."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, permutations

import numpy as np

from .final import CUTOFF, PROPAGATOR, T_MOVES, Result, approximations
from .finite_size import TWISTS
from .run import Run, System

TIME_STEP = "time step"
MOSTLY_VACUUM = 4  # times the volume for each atom in the densest cell


def _traits(result: Result) -> Iterator[tuple[str, str]]:
    """What should be the same in all runs that have it."""
    run = result.run
    if result.method:
        yield "method", result.method.upper()
    if result.timestep is not None:
        yield TIME_STEP, f"{result.timestep:g}"
    for name, value in approximations(run, result.series[-1]).items():
        if result.timestep:
            yield name, value
        elif name not in (PROPAGATOR, CUTOFF):  # neither changes a limit, nor does a kind of T-move
            yield name, "yes" if name == T_MOVES and value != "no" else value
    if run.files:
        yield "use of backflow", "yes" if run.has_backflow else "no"
        yield "use of optimised orbitals", "yes" if run.has_optimised_orbitals else "no"
    ions = run.system.species if run.system else ()
    if run.has_pseudopotentials:
        yield "use of DLA", "yes" if run.input.uses_dla else "no"
    for symbol, checksum in run.input.pseudopotentials.items():
        yield f"pseudopotential file of {symbol}", f"SHA-256 {checksum[:8]}"
    for species in ions:
        yield f"valence charge of {species.name}", f"{species.charge:g}"
        for part in ("basis", "pseudopotential"):
            if choice := run.input.choice_for(species.name, part):
                yield f"{part} of {species.name}", choice


def _unlike_potentials(runs: Sequence[Run]) -> Iterator[str]:
    """A table in one run and Gaussian terms in another, unless they share the file of those."""
    for tabulated, other in permutations(runs, 2):
        for symbol in tabulated.input.pseudopotentials.keys() - other.input.pseudopotentials.keys():
            named = other.input.choice_for(symbol, "pseudopotential")
            present = other.system and any(kind.name == symbol for kind in other.system.ions)
            shared = {f.sha256 for f in tabulated.files} & {f.sha256 for f in other.files}
            if named and present and not shared:
                yield (
                    f'the pseudopotential of {symbol} is a table in {tabulated.name}, and "{named}"'
                    f" in {other.name}; name one file in both, to be sure that they are the same"
                )


def doubts_about(results: Sequence[Result], may_differ: str = "") -> list[str]:
    """Each run's stored warnings, each result's doubts, and each trait in which they differ."""
    doubts = [
        f"{result.run.name}: {doubt}"
        for result in results
        for doubt in (*result.run.warnings, *result.doubts)
    ]
    seen: dict[str, dict[str, str]] = defaultdict(dict)
    for result in results:
        for trait, value in _traits(result):
            seen[trait].setdefault(value, result.run.name)
    for trait, values in seen.items():
        if len(values) > 1 and trait != may_differ:
            cases = ", ".join(f"{value} in {name}" for value, name in values.items())
            doubts.append(f"the runs differ in their {trait}: {cases}")

    doubts += _unlike_potentials([result.run for result in results])
    sizes = {result.run.system.electrons for result in results if result.run.system}
    if len(sizes) > 1 and seen[CUTOFF].keys() - {"ZSGMA"}:
        doubts.append(
            "the time-step errors of systems of different sizes cancel poorly unless "
            "branching_cutoff_scheme is ZSGMA; use that, or extrapolate to zero time step"
        )
    return list(dict.fromkeys(doubts))


def overlaps(results: Sequence[Result]) -> list[str]:
    """Pairs whose noise is not independent, as the propagated error takes it to be."""
    doubts = []
    for first, second in combinations(results, 2):
        a, b = first.run, second.run
        if not {series.name for series in first.series} & {series.name for series in second.series}:
            continue
        alike = a.system and b.system and a.system.electrons == b.system.electrons
        if a.path.resolve() == b.path.resolve():
            return [f"{a.name} and {b.name} share blocks, so the error is not right"]
        if alike and a.seed == b.seed:
            doubts.append(f"{a.name} and {b.name} share a seed, so their noise may be correlated")
    return doubts[:1]


def _is_periodic(result: Result) -> bool:
    return bool(result.run.system and result.run.system.periodic)


def _is_one_cell(systems: Sequence[System]) -> bool:
    def shape(system: System) -> list[float]:
        places = [x for kind in system.ions for x in (kind.charge, *kind.positions.flat)]
        return [*(() if system.lattice is None else system.lattice.flat), *places]

    first, *others = map(shape, systems)
    return all(len(other) == len(first) and np.allclose(other, first) for other in others)


def at_infinite_size(
    results: Sequence[Result], factors: Sequence[float] = ()
) -> tuple[list[Result], list[str]]:
    """Corrects all the periodic ones or none, and warns of what is left. `factors` are theirs in a
    sum. In a difference within one cell, such as a gap, the long waves would only add noise."""
    cells = [result for result in results if _is_periodic(result) or not result.run.system]
    known = [found for result in cells if (found := result.corrections)]
    if len(known) < len(cells):
        lacking = ", ".join(result.run.name for result in cells if not result.corrections)
        warning = f"no energy is corrected for its cell's size, since there is none for {lacking}"
        return list(results), [warning] if known else []
    systems = [result.run.system for result in results if result.run.system]
    if known and factors and abs(sum(factors)) < 1e-9 and _is_one_cell(systems):
        levels = [one.parts[TWISTS].mean for one in known if one.knows_twists]
        apart = (
            0 < len(levels) < len(known) or max(levels, default=0) - min(levels, default=0) > 1e-6
        )
        warning = "the runs are of one cell at different twists, whose errors do not cancel"
        parts = [one.without_long_waves() for one in known]
        return [r.at_infinite_size(p) for r, p in zip(results, parts, strict=True)], [
            warning
        ] * apart
    unknown = [r.run.name for r, one in zip(cells, known, strict=True) if not one.knows_twists]
    warning = (
        f"the twist's error is unknown in {', '.join(unknown)}; orbitals at more k-points tell it"
    )
    return [result.at_infinite_size() for result in results], [warning] * bool(unknown)


def _unlike_boundaries(results: Sequence[Result]) -> Iterator[str]:
    cells = [result for result in results if _is_periodic(result)]
    if len(cells) < len(results) and (plain := [r.run.name for r in cells if not r.applied]):
        yield (
            f"the boundaries do not balance: the error from the size of the periodic cell in "
            f"{', '.join(plain)} is neither corrected nor cancelled"
        )
    rooms = {
        result.run.name: system.volume / system.atoms
        for result in cells
        if (system := result.run.system) and system.volume and system.atoms and not system.slab
    }
    for name, room in rooms.items():
        if room > MOSTLY_VACUUM * min(rooms.values()):
            yield (
                f"the boundaries do not balance: {name} is mostly vacuum, but periodic, so it "
                "feels its images; a <molecule> has open boundaries"
            )


def imbalance(terms: Sequence[tuple[float, Result]]) -> list[str]:
    """A difference of energies should have the same atoms and electrons on both sides, and no
    error from the boundaries of one side alone."""
    systems = [(factor, result.run.system) for factor, result in terms if result.run.system]
    if len({factor > 0 for factor, _ in terms}) < 2 or len(systems) < len(terms):
        return []
    surplus: dict[str, float] = defaultdict(float)
    for factor, system in systems:
        for species in system.ions:
            surplus[species.name] += factor * len(species.positions)
    left = [f"{count:+g} {name}" for name, count in surplus.items() if abs(count) > 1e-4]
    electrons = sum(factor * system.electrons for factor, system in systems)
    found = [f"the atoms do not balance, and leave {', '.join(left)}"] if left else []
    if not left and abs(electrons) > 1e-4:
        periodic = any(system.periodic for _, system in systems)
        found.append(
            f"the electrons do not balance, and leave {electrons:+g}"
            + ", whose energy has no absolute zero in a periodic cell" * periodic
        )
    return [*found, *_unlike_boundaries([result for _, result in terms])]
