"""One HTML page for a run. It has no scripts, and loads nothing."""

import base64
import html
import io
from collections.abc import Iterator, Mapping, Sequence
from importlib import resources

from matplotlib.figure import Figure

from .final import Result, has_data
from .input_text import decode
from .listing import Cell, Row, cell_text, shown_columns
from .papers import papers_for
from .plots import KINDS, View, figures
from .run import Run
from .series import ENERGY
from .statistics import Error, Estimate
from .summary import (
    EVERYTHING,
    all_series,
    bias_note,
    correction_rows,
    distortion_rows,
    property_rows,
    series_rows,
    size_note,
    state_notes,
    warnings_of,
)
from .units import Scale

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
LAUNCH_ORDER = """command working_directory started ended status message version device processor
    precision nodes ranks threads host slurm_job system"""
LONGEST_INPUT = 200_000  # characters shown


class Markup(str):
    """Text that is HTML already. Any other is escaped."""


def tag(name: str, *content: str, **attributes: str) -> Markup:
    """A trailing underscore frees an attribute's name, as in class_."""
    written = "".join(f' {k.rstrip("_")}="{html.escape(v)}"' for k, v in attributes.items())
    inner = "".join(part if isinstance(part, Markup) else html.escape(part) for part in content)
    return Markup(f"<{name}{written}>" + ("" if name in ("img", "meta") else f"{inner}</{name}>"))


def _cells(cell: Cell) -> list[Markup]:
    if isinstance(cell, Estimate):
        mean, error = cell.digits()
        return [tag("td", mean, class_="mean"), tag("td", f"± {error}")]
    return [tag("td", cell_text(cell), class_="text" if isinstance(cell, str) else "number")]


def _table(rows: Sequence[Row], columns: Sequence[str] = ()) -> Markup:
    """Every row has the estimate, or none has."""
    names = [name for name in columns or shown_columns(rows) if name in shown_columns(rows)]
    head = []
    for name in names:
        sample = next(row[name] for row in rows if row.get(name) is not None)
        style = "number" if isinstance(sample, int | float) else "text"
        span = str(len(_cells(sample)))
        head.append(tag("th", name.replace("_", " "), colspan=span, class_=style))
    body = [tag("tr", *(c for name in names for c in _cells(row.get(name)))) for row in rows]
    return tag("div", tag("table", tag("tr", *head), *body), class_="scrolls")


def _facts(facts: Mapping[str, Cell]) -> Markup:
    texts = {name.replace("_", " "): cell_text(value) for name, value in facts.items()}
    return tag("dl", *(p for k, v in texts.items() if v for p in (tag("dt", k), tag("dd", v))))


def _headline(result: Result, scale: Scale) -> Markup:
    best = result.at_infinite_size()
    energy = f"{' ± '.join(scale.apply(best.estimate, result.run).digits())} {scale.label()}"
    state = "" if result.complete else "Incomplete. "
    lines = [tag("strong", energy), tag("p", f"{state}{best.description}.")]
    if note := size_note(result, scale):
        lines.append(tag("p", note.replace("+/-", "±"), class_="quiet"))
    if result.population_bias:
        text = bias_note(result.population_bias, result.run, scale).replace("+/-", "±")
        lines.append(tag("p", text, class_="quiet"))
    return tag("div", *lines, class_="headline")


def _results(run: Run, scale: Scale) -> Iterator[Markup]:
    series = all_series(run)
    energies = [row for each in series for row in series_rows(run, each, [ENERGY], scale)]
    columns = ["series", "method", "timestep", "value", "units", "blocks", "left_out"]
    yield tag("h2", "Results")
    yield tag(
        "p", "Errors are one standard error. Correlation times are in blocks.", class_="quiet"
    )
    yield tag("h3", "The energy of each series")
    yield _table(energies, [*columns, "correlation_time", "remark"])
    yield tag("h3", f"All of series {series[-1].number}")
    everything = list(series_rows(run, series[-1], [EVERYTHING], scale))
    yield _table(everything, ["quantity", "value", "units", "remark"])
    if run.twists:
        twists: list[Row] = [
            {
                "twist": number,
                "k": "" if twist.k is None else " ".join(f"{x:g}" for x in twist.k),
                "weight": twist.weight,
                "electrons": twist.run.system.electrons if twist.run and twist.run.system else None,
                "status": twist.status,
            }
            for number, twist in enumerate(run.twists)
        ]
        yield tag("details", tag("summary", f"The {len(twists)} twists"), _table(twists))


def _properties(result: Result, scale: Scale) -> Iterator[Markup]:
    run = result.run
    rows = [*distortion_rows(run, scale), *property_rows(result, scale)]
    notes = list(state_notes(run))
    if rows or notes:
        yield tag("h3", "Other results")
    if rows:
        yield _table(rows, ["quantity", "method", "value", "units", "remark"])
    for note in notes:
        yield tag("p", note.replace("+/-", "±"), class_="quiet")


def _figure(name: str, figure: Figure) -> Markup:
    picture, caption = io.BytesIO(), KINDS[name.partition("-")[0]].caption
    figure.savefig(picture, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    source = "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()
    return tag("figure", tag("img", src=source, alt=caption), tag("figcaption", caption))


def _system(run: Run) -> str:
    if (system := run.system) is None:
        return ""
    leading = ("C", "H") if any(kind.name == "C" for kind in system.ions) else ()  # Hill's order
    kinds = sorted(system.ions, key=lambda kind: (kind.name not in leading, kind.name))
    counts = [(kind.name, str(len(kind.positions))) for kind in kinds]
    formula = "".join(name + count.translate(SUBSCRIPTS) * (count != "1") for name, count in counts)
    cell = f"periodic cell of {system.volume:.6g} bohr³" if system.periodic else "open boundaries"
    cell = "a slab, periodic in its plane" if system.slab else cell
    electrons = f"{system.electrons} electron{'s' * (system.electrons != 1)}"
    return ", ".join(filter(None, [formula, electrons, cell]))


def _provenance(run: Run) -> Iterator[Markup]:
    yield tag("h2", "How the run was made")
    yield _facts({"read from": str(run.path), "seed": run.seed})
    if run.hartree_fock:
        precise = {
            k: f"{v:.10g}" if isinstance(v, float) else v for k, v in run.hartree_fock.items()
        }
        yield from (tag("h3", "Mean field"), _facts(precise))
    for number, launch in enumerate(run.launches):
        yield tag("h3", f"Resumption {number}" if number else "Launch")
        yield _facts({**dict.fromkeys(LAUNCH_ORDER.split()), **launch})
    series = [each for each in all_series(run) if each.settings]
    names = sorted({name for each in series for name in each.settings if "_units" not in name})
    settings: list[Row] = [
        {"setting": name} | {each.name: cell_text(each.settings.get(name)) for each in series}
        for name in names
    ]
    if settings:
        yield tag("details", tag("summary", "The settings of each series"), _table(settings))
    if run.files:
        files: list[Row] = [
            {"file": f.path, "bytes": f.size, "SHA-256": f.sha256} for f in run.files
        ]
        yield tag("details", tag("summary", "The files that it read"), _table(files))
        text = decode(run.files[0].content)
        cut = "\n... (the results file has the rest)" * (len(text) > LONGEST_INPUT)
        yield tag("details", tag("summary", "The input"), tag("pre", text[:LONGEST_INPUT] + cut))


def _citations(run: Run) -> Iterator[Markup]:
    yield tag("h2", "Papers to cite")
    if not run.launches:
        yield tag("p", "Text tables do not say which methods were used.", class_="quiet")
        return
    version = run.launches[-1].get("version", "")
    items = [("The program", f"mcrun {version}".strip() + ", by the mcrun contributors")]
    items += [(paper.subject, paper.reference) for paper in papers_for(run)]
    yield tag(
        "ol",
        *(tag("li", f"{what}. ", tag("span", f"{why}.", class_="quiet")) for why, what in items),
    )


def report(run: Run, scale: Scale | None = None, extrapolate: bool = False) -> str:
    scale = scale or Scale()
    if run.entries:
        raise Error(f"{run.path} is a set; name one of its systems, such as {run.name}.g000")
    result = run.final(extrapolate=extrapolate) if any(map(has_data, run.series)) else None
    about = "; ".join(filter(None, [_system(run), run.status, run.message]))
    body = [tag("h1", run.name), tag("p", about, class_="quiet")]
    body.append(_headline(result, scale) if result else tag("p", "The run has no blocks."))
    if warnings := warnings_of(run, result):
        items = [tag("li", warning) for warning in warnings]
        body += [tag("h2", "Warnings"), tag("ul", *items, class_="warnings")]
    if all_series(run):
        body += _results(run, scale)
    if result and (rows := list(correction_rows(result, scale))):
        table = _table(rows, ["quantity", "value", "units", "remark"])
        body += [tag("h3", "The corrections for the cell's size"), table]
    if result:
        body += _properties(result, scale)
    if drawn := [_figure(*pair) for pair in figures(run, view=View(scale)).items()]:
        body += [tag("h2", "Plots"), tag("div", *drawn, class_="plots")]
    body += [*_provenance(run), *_citations(run)]
    head = [
        tag("meta", charset="utf-8"),
        tag("meta", **{"http-equiv": "Content-Security-Policy", "content": POLICY}),
        Markup('<meta name="viewport" content="width=device-width, initial-scale=1">'),
        tag("title", f"{run.name}: quantum Monte Carlo report"),
        tag("style", Markup(resources.files("mcpost").joinpath("report.css").read_text())),
    ]
    return f"<!DOCTYPE html>\n{tag('html', tag('head', *head), tag('body', *body), lang='en')}\n"
