"""The rows that `summary` and `combine` print."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from .combination import Combination
from .final import Result, diffusion_series, has_data
from .finite_size import CROSS_CHECK, PARTS
from .listing import Listing, Row
from .observables import MULTIPOLES
from .run import Run
from .series import ENERGY, Series
from .statistics import Error, Estimate
from .units import ANGSTROM_PER_BOHR, DEBYE, Scale

EVERYTHING, FORCE_UNITS = "all", "hartree/bohr"
CORRECTED_NOTE = f"Cells are taken to infinite size; -q {ENERGY} gives their own energies."


def remark(estimate: Estimate, complete: bool) -> str:
    return ", ".join(["incomplete"] * (not complete) + ["unreliable"] * (not estimate.reliable))


def compared(value: Estimate, known: float, units: str) -> str:
    difference = replace(value, mean=value.mean - known)
    errors = (
        f", or {abs(difference.mean) / value.error:.1f} standard errors" if value.error > 0 else ""
    )
    return f"It differs from {known} by {difference} {units}{errors}."


def matching(series: Series, wanted: str) -> list[str]:
    """The quantities that a name on the command line stands for, in any letter case."""
    if wanted.lower() == EVERYTHING:
        return [name for name in series.quantities if name != "LocalEnergy_sq"]
    alike = [name for name in series.quantities if name.lower() == wanted.lower()]
    return [wanted] if wanted in alike else alike


def series_rows(run: Run, series: Series, wanted: Sequence[str], scale: Scale) -> Iterator[Row]:
    def row(quantity: str, estimate: Estimate, units: str) -> Row:
        return {
            "run": run.name,
            "series": series.name[1:].removeprefix("0").removeprefix("0"),
            "method": series.title,
            "timestep": series.timestep,
            "quantity": quantity,
            "value": scale.apply(estimate, run, units),
            "units": scale.label(units),
            "blocks": series.block_count or None,
            "left_out": series.left_out if series.block_count else None,
            "correlation_time": round(estimate.correlation_time, 1),
            "remark": remark(estimate, series.complete),
        }

    for name in dict.fromkeys(name for each in wanted for name in matching(series, each)):
        mixed, units = series.estimate(name), series.units_of(name)
        if name in series.pure:
            yield row(name, series.pure[name], units)
        yield row(f"{name} (mixed)" if name in series.pure else name, mixed, units)
        if name in series.extrapolated and name != ENERGY and not mixed.is_constant:
            extrapolated = replace(series.extrapolated[name], reliable=mixed.reliable)
            yield row(f"{name} (2 DMC - VMC)", extrapolated, units)
    if series.population_bias and EVERYTHING in map(str.lower, wanted):
        yield row("PopulationBias", series.population_bias, "hartree")


def result_row(result: Result, scale: Scale) -> Row:
    units = result.series[-1].units_of(result.quantity)
    return {
        "run": result.run.name,
        "series": "infinite" if result.applied else "final",
        "method": result.method.upper(),
        "timestep": result.timestep,
        "quantity": result.name,
        "value": scale.apply(result.estimate, result.run, units),
        "units": scale.label(units),
        "blocks": None,
        "left_out": None,
        "correlation_time": None,
        "remark": remark(result.estimate, result.complete),
    }


def correction_rows(result: Result, scale: Scale) -> Iterator[Row]:
    """Each correction for the cell's size, and then the energy with them all."""
    if not (corrections := result.corrections):
        return
    whole = result_row(result.at_infinite_size(), scale)
    for part, name in (PARTS | {CROSS_CHECK: "MPC - ElecElec + KEcorr"}).items():
        if part in corrections.parts:
            value = scale.apply(corrections.parts[part], result.run)
            note = "" if part in PARTS else "a check, not added"
            yield {**whole, "quantity": name, "value": value, "remark": note}
    yield whole


def pure_rows(
    result: Result, wanted: Sequence[str], scale: Scale, extrapolate: bool
) -> Iterator[Row]:
    """The final values of those wanted quantities that have a pure estimate."""
    last = result.series[-1]
    for name in dict.fromkeys(name for each in wanted for name in matching(last, each)):
        if name in last.pure and (own := result.run.final(name, extrapolate)).pure:
            yield {**result_row(own, scale), "remark": remark(own.estimate, own.complete) or "pure"}


def multipole_rows(result: Result, scale: Scale) -> Iterator[Row]:
    run, last = result.run, result.series[-1]
    if not run.system or run.system.periodic:
        return
    for name, own in last.observables.items():
        if own.quantity != MULTIPOLES:
            continue
        observable = own if run.selected else own.as_result()
        values = {"dipole": (observable.dipole().scaled(DEBYE), "D")}
        for key, array in observable.arrays.items():
            for index in np.ndindex(array.mean.shape):
                axes = "".join("xyz"[a] for a in index) if array.mean.size > 1 else ""
                if index == tuple(sorted(index)):
                    value = Estimate(float(array.mean[index]), float(array.error[index]))
                    values[f"{key} {axes}".strip()] = (value, array.units)
        for key, (value, units) in values.items():
            yield {
                **result_row(result, scale),
                "timestep": 0 if observable.limit and not run.selected else last.timestep,
                "quantity": f"{name}: {key}",
                "value": value,
                "units": units,
                "remark": observable.estimate.partition(",")[0],
            }


def force_rows(result: Result, scale: Scale) -> Iterator[Row]:
    forces = result.run.forces
    if not forces or result.run.selected:
        return
    about = forces.facts
    for (atom, axis), mean in np.ndenumerate(forces.mean):
        error = float(forces.error[atom, axis])
        value = Estimate(float(mean), error, reliable=bool(about["reliable"]))
        notes = [
            remark(value, bool(about["complete"])),
            "frozen orbitals" * (about["orbitals"] == "frozen"),
        ]
        yield {
            **result_row(result, scale),
            "method": str(about["method"]).upper(),
            "timestep": about.get("timestep"),
            "quantity": f"force {atom + 1} {forces.names[atom]} {'xyz'[axis]}",
            "value": scale.apply(value, result.run, FORCE_UNITS),
            "units": scale.label(FORCE_UNITS),
            "remark": ", ".join(filter(None, notes)),
        }


def shape_rows(result: Result, scale: Scale) -> Iterator[Row]:
    if not (minimum := result.run.relaxation):
        return
    tables = [
        ("bond", minimum.bonds, ANGSTROM_PER_BOHR, "angstrom"),
        ("angle", minimum.angles, 1, "degree"),
        ("dihedral", minimum.dihedrals, 1, "degree"),
    ]
    for kind, table, factor, units in tables:
        for atoms, value in table.items():
            yield {
                **result_row(result, scale),
                "method": minimum.geometries[-1].method.upper(),
                "timestep": None,
                "quantity": f"{kind} {minimum.name_of(atoms)}",
                "value": value.scaled(factor),
                "units": units,
                "remark": "" if minimum.converged else "unconverged",
            }


def property_rows(result: Result, scale: Scale) -> list[Row]:
    """A molecule's results other than energies."""
    return [*multipole_rows(result, scale), *force_rows(result, scale), *shape_rows(result, scale)]


def state_notes(run: Run) -> Iterator[str]:
    if run.state and run.state.root:
        yield f"the state is root {run.state.root}"
    if run.state and (spin := run.state.spin_squared):
        yield f"<S^2> = {spin.mean:.4f} +/- {spin.error:.4f}"


def size_note(result: Result, scale: Scale) -> str | None:
    if not result.corrections:
        return None
    own, added = (scale.apply(x, result.run) for x in (result.estimate, result.corrections.total))
    return f"The cell's own energy is {own}, and its corrections add {added} {scale.label()}."


def bias_note(bias: Estimate, run: Run, scale: Scale) -> str:
    size = f"{scale.apply(bias, run)} {scale.label()}"
    return f"The bias from population control, {size}, is not subtracted."


def all_series(run: Run) -> list[Series]:
    """With those of a twist average's optimisation."""
    before = run.optimisation.series if run.optimisation else ()
    return [series for series in (*before, *run.series) if has_data(series)]


def warnings_of(run: Run, result: Result | None) -> list[str]:
    return [*run.warnings, *(result.doubts if result else [])]


def entry_rows(run: Run, scale: Scale) -> Iterator[Row]:
    for entry in run.entries:
        state = ": ".join(filter(None, [entry.status, entry.message]))
        yield {
            "run": run.name,
            "entry": entry.label,
            "formula": entry.formula,
            "method": entry.method.upper(),
            "timestep": entry.timestep,
            "quantity": f"{entry.quantity} energy",
            "value": entry.estimate and scale.apply(entry.estimate, run),
            "units": scale.label(),
            "remark": remark(entry.estimate, True) if entry.estimate else state,
        }


def distortion_rows(run: Run, scale: Scale) -> Iterator[Row]:
    for name, (estimate, units) in run.distortions.items():
        yield {
            "run": run.name,
            "series": "distortions",
            "method": "VMC",
            "timestep": None,
            "quantity": name,
            "value": scale.apply(estimate, run, units),
            "units": scale.label(units),
            "blocks": None,
            "left_out": None,
            "correlation_time": None,
            "remark": remark(estimate, True),
        }


def summarise(
    runs: Sequence[Run], wanted: Sequence[str], scale: Scale, extrapolate: bool = False
) -> Listing:
    listing = Listing()
    present = [series for run in runs for series in all_series(run)]
    for name in wanted:
        if present and not any(matching(series, name) for series in present):
            known = dict.fromkeys(each for series in present for each in series.quantities)
            raise Error(f'there is no quantity "{name}"; expected all, {", ".join(known)}')
    for run in runs:
        if run.entries:
            listing.rows += entry_rows(run, scale)
            listing.warnings += [f"{run.name}: {warning}" for warning in run.warnings]
            continue
        for series in () if run.relaxation and not run.relaxation.later else all_series(run):
            listing.rows += series_rows(run, series, wanted, scale)
        if not run.selected:
            listing.rows += distortion_rows(run, scale)
        listing.notes += [f"{run.name}: {note}" for note in state_notes(run)]
        if "energy" in run.hartree_fock:
            energy = float(run.hartree_fock["energy"]) * scale.factor(run)
            method = str(run.hartree_fock.get("method", ""))
            name = method if "KS-" in method else "Hartree-Fock"
            listing.notes.append(f"{run.name}: {energy:.8f} {scale.label()} ({name})")
        result = run.final(extrapolate=extrapolate) if any(map(has_data, run.series)) else None
        listing.warnings += [f"{run.name}: {warning}" for warning in warnings_of(run, result)]
        if not result:
            state = "; ".join(filter(None, [run.status, run.message]))
            listing.notes.append(f"{run.name}: no blocks" + (f" ({state})" if state else ""))
            continue
        listing.rows += [result_row(result, scale), *correction_rows(result, scale)]
        listing.rows += pure_rows(result, wanted, scale, extrapolate)
        listing.rows += property_rows(result, scale)
        best = result.at_infinite_size()
        value = scale.apply(best.estimate, run)
        listing.notes.append(f"{run.name}: {value} {scale.label()} ({best.description})")
        if note := size_note(result, scale):
            listing.notes.append(f"  {note}")
        if result.population_bias:
            listing.notes.append(f"  {bias_note(result.population_bias, run, scale)}")
        if not result.fit and len({series.timestep for series in diffusion_series(run)}) > 1:
            listing.notes.append("  It has several time steps; --extrapolate gives their limit.")
    return listing


def combination_listing(
    expression: str, combination: Combination, scale: Scale, reference: float | None = None
) -> Listing:
    def row(name: str, factor: float | None, value: Estimate, complete: bool, how: str) -> Row:
        return {
            "name": name,
            "factor": factor,
            "value": scale.apply(value, first.run, units),
            "units": scale.label(units),
            "source": how,
            "remark": remark(value, complete),
        }

    first = combination.terms[0].result
    units = first.series[-1].units_of(first.quantity)
    rows = [
        row(t.name, float(t.factor), t.result.estimate, t.result.complete, t.result.description)
        for t in combination.terms
    ]
    complete = all(term.result.complete for term in combination.terms)
    rows.append(row(expression, None, combination.estimate, complete, ""))
    total = scale.apply(combination.estimate, first.run, units)
    notes = [f"{expression} = {total} {scale.label(units)}"]
    if any(term.result.applied for term in combination.terms):
        notes.insert(0, CORRECTED_NOTE)
    if reference is not None:
        notes.append(compared(total, reference, scale.label(units)))
    return Listing(rows, notes, list(combination.warnings))
