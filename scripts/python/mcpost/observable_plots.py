"""Plots of observables, each from the last series that measured it."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from .canvas import COLOURS, GREY, SIZE, dots, label, legend, literal, panels
from .energy_plots import View
from .export import Grid, density_grid
from .observables import DENSITIES, Observable
from .run import Run
from .series import Series
from .statistics import Floats

PAIRS = {"up_up": "↑↑", "up_down": "↑↓", "down_down": "↓↓"}


def _latest(run: Run, view: View, *quantities: str) -> Iterator[tuple[str, Series, Observable]]:
    """Each estimator of these kinds, with words for a title."""
    for name, (series, observable) in run.measured().items():
        if observable.quantity not in quantities:
            continue
        kind = f"DMC, {observable.estimate}" if series.method == "dmc" else series.title
        kind = "2 DMC - VMC" if view.extrapolated else kind
        shown = observable.as_extrapolated() if view.extrapolated else observable
        yield f"{run.name}: estimator {name} (series {series.number}, {kind})", series, shown


def pair_correlation(run: Run, view: View) -> Iterator[Figure]:
    for title, _, observable in _latest(run, view, "pair correlation"):
        r, units = observable.axes["r"], next(iter(observable.arrays.values())).units
        y_label = "g(r)" if units == "1" else f"pair density ({units})"
        figure, (axes,) = panels(title, "r (bohr)", [y_label])
        for colour, (name, arrows) in zip(COLOURS, PAIRS.items(), strict=False):
            if (array := observable.arrays.get(name)) and array.mean.any():
                low, high = array.mean - array.error, array.mean + array.error
                axes.fill_between(r, low, high, color=colour, alpha=0.25, linewidth=0)
                pairs = "all pairs" if run.input.uses_spinors else arrows
                axes.plot(r, array.mean, color=colour, linewidth=1.2, label=pairs)
        if units == "1":
            axes.axhline(1, color=GREY, linewidth=0.8)
        axes.set_xlim(left=0)
        axes.set_ylim(bottom=0)
        legend(axes)
        yield figure


def shell_means(k: Floats, values: Floats, errors: Floats) -> tuple[Floats, Floats, Floats]:
    """Over vectors of one length. Their noise is not independent (that of k and -k is the same),
    so the error is their mean error, which is a bound."""
    lengths, shell = np.unique(np.linalg.norm(k, axis=1).round(6), return_inverse=True)
    counts = np.bincount(shell)
    return lengths, np.bincount(shell, values) / counts, np.bincount(shell, errors) / counts


def structure_factor(run: Run, view: View) -> Iterator[Figure]:
    for title, _, observable in _latest(run, view, "structure factor"):
        k, total, rho = observable.axes["k"], observable.arrays["S"], observable.arrays["rho"].mean
        fluctuating = run.system is not None and run.system.atoms > 0  # else Bragg peaks hide it
        y_label = "S(k), less its static part" if fluctuating else "S(k)"
        bragg = (rho**2).sum(axis=1) / run.count_of("electron") if fluctuating else 0
        figure, (axes,) = panels(title, "|k| (1/bohr)", [y_label])
        dots(axes, *shell_means(k, total.mean - bragg, total.error), markersize=3, capsize=0)
        axes.axhline(1, color=GREY, linewidth=0.8)
        axes.set_xlim(left=0)
        axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
        yield figure


def momentum_distribution(run: Run, view: View) -> Iterator[Figure]:
    for title, _, observable in _latest(run, view, "momentum distribution"):
        figure, (axes,) = panels(title, "|k| (1/bohr)", ["n(k), both spins"])
        array = observable.arrays["n"]
        dots(axes, *shell_means(observable.axes["k"], array.mean, array.error), markersize=3)
        axes.axhline(0, color=GREY, linewidth=0.8)
        yield figure


def _slice_centre(grid: Grid) -> Floats:
    """In fractions of the box: the heaviest ion inside it, else the densest bin."""
    inverse = np.linalg.inv(grid.edges)
    for atom in sorted(grid.atoms, key=lambda atom: -atom.charge):
        place: Floats = (atom.position - grid.corner) @ inverse
        if ((place > -1e-5) & (place < 1)).all():
            return np.maximum(place, 0)
    densest = np.unravel_index(np.abs(grid.values).argmax(), grid.values.shape)
    return np.asarray((np.array(densest) + 0.5) / grid.values.shape)


def _slices(grid: Grid, title: str, part: str) -> Figure:
    """Three planes, each spanned by two of the box's edges and drawn in its true shape."""
    figure = Figure(figsize=SIZE, layout="constrained")
    figure.suptitle(literal(title), x=0.01, ha="left", fontsize=11)
    shape = np.array(grid.values.shape)
    layers = (_slice_centre(grid) * shape).astype(int)
    if grid.periodic:  # the point goes to the middle, so that what is around it is in one piece
        grid, layers = grid.rolled(shape // 2 - layers), shape // 2
    planes = [np.take(grid.values, layers[normal], axis=normal) for normal in range(3)]
    top = max(float(np.abs(plane).max()) for plane in planes) or 1
    colours = {"cmap": "RdBu_r", "vmin": -top} if part == "spin" else {"cmap": "viridis", "vmin": 0}
    for place, normal in enumerate((2, 1, 0), start=1):
        a, b = (axis for axis in range(3) if axis != normal)
        # Rows: the two edges, in a frame whose x axis lies along the first.
        frame = np.linalg.cholesky(grid.edges[[a, b]] @ grid.edges[[a, b]].T)
        s, t = np.meshgrid(*(np.linspace(0, 1, shape[k] + 1) for k in (a, b)), indexing="ij")
        x, y = np.moveaxis(np.stack([s, t], axis=-1) @ frame, -1, 0)
        axes = figure.add_subplot(2, 2, place, aspect="equal")
        mesh = axes.pcolormesh(x, y, planes[normal], vmax=top, rasterized=True, **colours)
        for atom in grid.atoms:
            at = (atom.position - grid.corner) @ np.linalg.inv(grid.edges)
            if (
                abs(at[normal] * shape[normal] - layers[normal] - 0.5) < 0.6
                and abs(at - 0.5).max() < 0.501
            ):
                axes.plot(*at[[a, b]] @ frame, "o", color="white", mec="black", ms=4, clip_on=False)
        axes.set_xlabel(f"plane of edges {a + 1} and {b + 1} (bohr)", fontsize=9)
        axes.tick_params(labelsize=9)
        axes.spines[["top", "right"]].set_visible(False)
    key = figure.add_subplot(2, 2, 4)
    key.set_axis_off()
    bar = key.inset_axes((0.05, 0.5, 0.9, 0.08))
    figure.colorbar(mesh, bar, orientation="horizontal", label=label(f"{part} density (1/bohr^3)"))
    return figure


def density(run: Run, view: View) -> Iterator[Figure]:
    """The spin density too, where it stands out from its noise."""
    for title, series, observable in _latest(run, view, *DENSITIES):
        yield _slices(density_grid(run, series, observable), title, "total")
        if observable.arrays.keys() >= {"up", "down"} and not run.input.uses_spinors:
            noise = sum(np.sum(array.error**2) for array in observable.arrays.values())
            if np.sum(observable.density("spin") ** 2) > 3 * noise:
                yield _slices(density_grid(run, series, observable, "spin"), title, "spin")
