"""The spin moment of each ion: up less down electrons in the bins that are nearest to it."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from .export import density_grid, find_density, origin_of
from .listing import Listing
from .observables import LIMIT, PURE
from .results_file import read_array_blocks, read_pure_allowance, read_pure_blocks
from .run import Run
from .series import Series
from .statistics import Error, Estimate, Floats, estimate, weighted_sum
from .symmetry import bin_centres, merging_operations

MOST_TIES = 8  # ions equally far from a bin, as at the centre of a cube
SAME_DISTANCE = 1e-6  # bohr


def _with_images(sites: Floats, edges: Floats | None) -> KDTree:
    """Point n is an image of site n % len(sites)."""
    steps = np.array(list(itertools.product(range(-2, 3), repeat=3)))
    shifts = np.zeros((1, 3)) if edges is None else steps @ edges
    return KDTree((shifts[:, None] + sites).reshape(-1, 3))


def _shares(tree: KDTree, sites: int, centres: Floats, radius: float) -> csr_array:
    """[sites, bins]. Ions that are equally near share a bin."""
    distances, points = tree.query(centres, range(1, MOST_TIES + 1))
    taken = (distances <= distances[:, :1] + SAME_DISTANCE) & (distances[:, :1] <= radius)
    bins = np.nonzero(taken)[0]
    parts = 1 / taken.sum(axis=1)[bins]
    return csr_array((parts, (points[taken] % sites, bins)), shape=(sites, len(centres)))


def _parts(run: Run, series: Series) -> Iterator[tuple[float, Run, Series]]:
    if not run.twists:
        yield 1, (run.relaxation and run.relaxation.later) or run, series
    for weight, part in series.twists:
        for twist in run.twists:
            if twist.run and any(part is each for each in twist.run.series):
                yield weight, twist.run, part


def _estimates(run: Run, series: Series, name: str, shares: csr_array) -> list[Estimate]:
    """The bins are correlated, so each block's sums are taken first."""
    blocks = zip(*(read_array_blocks(run, series, name, s) for s in ("up", "down")), strict=True)
    sums = np.array([shares @ (up - down) for up, down in blocks])
    weights = series.blocks["BlockWeight"][series.left_out :]
    return [estimate(column, weights) for column in sums.T]


def _projected(
    run: Run, series: Series, name: str, shares: csr_array, shorter: int
) -> list[Estimate]:
    spins = (read_pure_blocks(run, series, name, spin, shorter) for spin in ("up", "down"))
    rows = [(weight, shares @ (up - down)) for (weight, up), (_, down) in zip(*spins, strict=True)]
    weights, sums = (np.array(column) for column in zip(*rows, strict=True))
    return [estimate(column, weights) for column in sums.T]


def _pure_estimates(run: Run, series: Series, name: str, shares: csr_array) -> list[Estimate]:
    """Their errors allow for a projection that is too short, as the density's do."""
    found = _projected(run, series, name, shares, 0)
    share = max(read_pure_allowance(run, series, name, spin) for spin in ("up", "down"))
    if share == 0:
        return found
    return [
        replace(each, error=math.hypot(each.error, share * (each.mean - before.mean)))
        for each, before in zip(found, _projected(run, series, name, shares, 1), strict=True)
    ]


def _at_zero_timestep(run: Run, last: Series) -> Iterator[tuple[float, Series]]:
    for series in run.series:
        if series.number in last.zero_timestep_influences and series.pure_facts:
            yield last.zero_timestep_influences[series.number], series


def site_moments(run: Run, name: str | None = None, radius: float = math.inf) -> Listing:
    """In Bohr magnetons. They are the same kind of estimate as the density."""
    series, observable = find_density(run, name)
    grid = density_grid(run, series, observable, "spin")
    atoms = [atom for atom in grid.atoms if atom.charge != 0]
    if not atoms or not run.system or "down" not in observable.arrays:
        raise Error(f"{run.path} has no ions, or one spin only; expected a magnet")
    sites = np.array([atom.position for atom in atoms])
    tree = _with_images(sites, grid.edges if grid.periodic else None)
    centres = bin_centres(grid.values.shape, grid.corner, grid.edges)
    shares = _shares(tree, len(sites), centres, radius)
    if operations := merging_operations(run, grid.edges):
        inverse = np.linalg.inv(grid.edges)
        images = [(each(sites) - grid.corner) @ inverse % 1 @ grid.edges for each in operations]
        shares = sum(shares[tree.query(grid.corner + each)[1] % len(sites)] for each in images)
        shares /= len(operations)
    if grid.periodic and run.system.volume:  # the box gathers the electrons of its copies
        shares *= abs(np.linalg.det(grid.edges)) / run.system.volume
    parts = list(_parts(run, series))
    if observable.estimate == LIMIT:
        parts = [
            (weight * influence, part, each)
            for weight, part, last in parts
            for influence, each in _at_zero_timestep(part, last)
        ]
    estimates = _pure_estimates if observable.estimate in (PURE, LIMIT) else _estimates
    found = [estimates(part, each, observable.name, shares) for _, part, each in parts]
    listing = Listing(warnings=list(run.warnings))
    for index, atom in enumerate(atoms):
        moment = weighted_sum([weight for weight, _, _ in parts], [each[index] for each in found])
        place = dict(zip("xyz", map(float, atom.position.round(6) + 0), strict=True))
        listing.rows.append({"species": atom.species, **place, "moment": moment})
    listing.notes.append(f"Up less down electrons, in {origin_of(series, observable)}")
    if not series.complete:
        listing.warnings.append(f"series {series.number} is incomplete")
    return listing
