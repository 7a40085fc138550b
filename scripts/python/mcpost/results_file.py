"""Reads <id>.results.h5. mcrun renames each new version over the old, so one opening always sees a
whole file, also while the run goes on."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import h5py
import numpy as np

from .finite_size import Corrections
from .observables import PURE, Array, Observable, array_from_blocks
from .relaxation import Atoms, Geometry, Relaxation
from .run import Entry, File, Forces, Run, Species, State, System, Twist
from .series import ENERGY, Fact, Series
from .statistics import Error, Estimate, Floats
from .tables import read_steps
from .twists import with_twists

SUFFIX = ".results.h5"
FORMAT_VERSION = 1
BACKUP = re.compile(r"\.bak\d+$")


@contextmanager
def _opened(path: Path) -> Iterator[h5py.File]:
    try:
        with h5py.File(path, "r", locking=False) as file:
            if file.attrs.get("format") != "mcrun results":
                raise Error(f"{path} is not a results file of mcrun; expected <id>{SUFFIX}")
            if (version := file.attrs["format_version"]) > FORMAT_VERSION:
                raise Error(
                    f"{path} has format version {version}; this mcpost reads up to version "
                    f"{FORMAT_VERSION}"
                )
            yield file
    except (OSError, KeyError, RuntimeError) as error:
        raise Error(f"{path} cannot be read: {error}") from None


def _beside(path: Path, name: str) -> Path:
    """The files of a backup have its suffix too; those without belong to a later run."""
    return path.with_name(name + "".join(BACKUP.findall(path.name)))


def _text(value: str) -> str:
    """h5py keeps bytes that are not UTF-8 as surrogates, which nothing can print."""
    return value.encode(errors="surrogateescape").decode(errors="replace")


def _facts(item: h5py.HLObject | None) -> dict[str, Fact]:
    values = {} if item is None else dict(item.attrs)
    return {
        name: _text(value) if isinstance(value, str) else value.item()
        for name, value in values.items()
        if np.ndim(value) == 0
    }


def _bytes(dataset: h5py.Dataset) -> bytes:
    """Without conversion, which would stop at the zeros in UTF-16."""
    content = np.zeros((), dataset.dtype)
    dataset.id.read(h5py.h5s.ALL, h5py.h5s.ALL, content, dataset.id.get_type())
    return content.tobytes()


def _members(parent: h5py.Group, name: str) -> dict[str, h5py.HLObject]:
    return dict(parent[name].items()) if name in parent else {}


def _numbered(parent: h5py.Group, name: str) -> list[h5py.Group]:
    members = _members(parent, name)
    return [members[key] for key in sorted(members, key=int)]


def _arrays(parent: h5py.Group, name: str) -> dict[str, Floats]:
    return {key: dataset[()] for key, dataset in _members(parent, name).items()}


def _estimate(group: h5py.Group) -> Estimate:
    stored = group.attrs
    error, uncertainty = float(stored["error"]), float(stored.get("error_of_error", 0))
    implied = 0.5 * (error / uncertainty) ** 2 if uncertainty > 0 else math.inf
    return Estimate(
        float(stored["mean"]),
        error,
        float(stored.get("degrees_of_freedom", implied)),
        bool(stored.get("reliable", True)),
        float(stored.get("correlation_time", math.nan)),
    )


def _pair(group: h5py.Group | None, mean: str) -> Estimate | None:
    """Such as x and x_error, or x_mean and x_error."""
    if group is None or mean not in group.attrs:
        return None
    error = f"{mean.removesuffix('_mean')}_error"
    return Estimate(float(group.attrs[mean]), float(group.attrs[error]))


def _corrections(group: h5py.Group | None) -> Corrections | None:
    if group is None:
        return None
    parts = {name: _estimate(part) for name, part in group.items() if "mean" in part.attrs}
    return Corrections(parts, _estimate(group))


def _read_observable(name: str, group: h5py.Group, series: Series) -> Observable:
    arrays, extrapolated = {}, {}
    for key, member in group.items():
        if "mean" in member:
            units = member["mean"].attrs["units"]
            arrays[key] = Array(member["mean"][()], member["error"][()], units)
            if "extrapolated_mean" in member:
                mean, error = member["extrapolated_mean"][()], member["extrapolated_error"][()]
                extrapolated[key] = Array(mean, error, units)
        elif "blocks" in member and series.block_count > 0:
            rows, stored = slice(series.left_out, series.block_count), member["blocks"]
            weights = series.blocks["BlockWeight"][rows]
            arrays[key] = array_from_blocks(stored[rows], weights, stored.attrs["units"])
    found = Observable(name, group.attrs["quantity"], _arrays(group, "axes"), arrays, extrapolated)
    if series.method != "dmc":
        return replace(found, estimate="variational")
    return replace(found, estimate="mixed", mixed=arrays)


def _pure_arrays(owner: h5py.Group, place: str) -> dict[str, Array]:
    return {
        key: Array(member["mean"][()], member["error"][()], member["mean"].attrs["units"])
        for key, member in _members(owner, place).items()
        if "mean" in member
    }


def _with_pure(observable: Observable, series: h5py.Group) -> Observable:
    place = f"pure/observables/{observable.name}"
    if not (arrays := _pure_arrays(series, place)):
        return observable
    limit = _pure_arrays(series, f"zero_timestep/{place}")
    return replace(observable, arrays=arrays, estimate=PURE, limit=limit)


def _pure_estimates(series: h5py.Group, place: str) -> dict[str, Estimate]:
    """A twist average has them only if every twist has."""
    groups = _members(series, place)
    return {key: _estimate(item) for key, item in groups.items() if item.attrs.get("complete", 1)}


def _read_observables(path: Path, run_id: int, series: Series) -> dict[str, Observable]:
    with _opened(path) as file:
        if file.attrs["run_id"] != run_id:
            raise Error(f"{path} now belongs to another run; load it again")
        own = file["series"][series.name]
        groups = _members(own, "pure/observables") | _members(own, "observables")
        found = [_with_pure(_read_observable(n, group, series), own) for n, group in groups.items()]
    return {observable.name: observable for observable in found if observable.arrays}


@contextmanager
def _opened_stat(run: Run, series: Series) -> Iterator[h5py.File]:
    stem = BACKUP.sub("", run.path.name).removesuffix(SUFFIX)
    path = _beside(run.path, f"{stem}.s{series.number:03d}.stat.h5")
    try:
        with h5py.File(path, "r", locking=False) as file:
            yield file
    except (OSError, LookupError) as error:
        raise Error(f"{path} cannot be read: {error}") from None


def _influences(limit: h5py.Group | None) -> dict[int, float]:
    if limit is None or "influences" not in limit:
        return {}
    return dict(zip(map(int, limit["series"]), map(float, limit["influences"]), strict=True))


def read_array_blocks(run: Run, series: Series, name: str, array: str) -> Iterator[Floats]:
    """The blocks that an estimator's mean is over, flat and in the units of stat.h5."""
    earlier = sum(
        s.block_count for s in run.series if s.number == series.number and s.name < series.name
    )
    with _opened(run.path) as file:
        place = file["series"][series.name]["observables"][name][array].attrs["in_stat"]
    with _opened_stat(run, series) as file:
        for row in range(earlier + series.left_out, earlier + series.block_count):
            yield file[place][row].ravel()


def read_pure_blocks(
    run: Run, series: Series, name: str, array: str, shorter: int = 0
) -> Iterator[tuple[float, Floats]]:
    """The same for a pure estimate, with each block's weight. `shorter` halves the projection time
    so many times."""
    with _opened(run.path) as file:
        group = file["series"][series.name]["pure"]
        about, own = _facts(group), group["observables"][name][array]
        first, size = int(own.attrs["first_column"]), own["mean"].size
    projection = int(about["projection"]) - shorter
    with _opened_stat(run, series) as file:
        stored = file[about["in_stat"]]
        weights = stored["weights"][: series.block_count, projection]
        for row in range(int(about["first_block"]), len(weights)):
            if weights[row] > 0:
                yield weights[row], stored[f"projection_{projection}"][row, first : first + size]


def read_pure_allowance(run: Run, series: Series, name: str, array: str) -> float:
    """The share of the change from half the projection time that the array's errors include."""
    with _opened(run.path) as file:
        return float(
            file["series"][series.name]["pure/observables"][name][array].attrs["allowance"]
        )


def _read_series(path: Path, name: str, group: h5py.Group) -> Series:
    about, results = _facts(group), _members(group, "results")
    results = {key: item for key, item in results.items() if "mean" in item.attrs}
    extrapolated = {key: _pair(item, "extrapolated_mean") for key, item in results.items()}
    number = int(about["series"])
    steps = _beside(path, f"{BACKUP.sub('', path.name).removesuffix(SUFFIX)}.s{number:03d}.dmc.dat")
    names = group.get("optimiser/parameter_names")
    with_units = _members(group, "blocks") | results
    series = Series(
        name=name,
        number=number,
        method=str(about["method"]),
        complete=bool(about["complete"]),
        settings=_facts(group.get("settings")),
        blocks=_arrays(group, "blocks"),
        units={key: item.attrs.get("units", "1") for key, item in with_units.items()},
        warmup_blocks=int(about.get("warmup_blocks", 0)),
        passes=_arrays(group, "optimiser/passes"),
        parameter_names=list(names.asstr()) if names is not None else (),
        stored={key: _estimate(item) for key, item in results.items()},
        facts=about | _facts(group.get("results")),
        extrapolated={key: value for key, value in extrapolated.items() if value},
        population_bias=_pair(results.get(ENERGY), "population_bias"),
        zero_timestep=_estimate(group["zero_timestep"]) if "zero_timestep" in group else None,
        zero_timestep_bias=_pair(group.get("zero_timestep"), "population_bias"),
        zero_timestep_order=int(_facts(group.get("zero_timestep")).get("order", 0)),
        zero_timestep_influences=_influences(group.get("zero_timestep")),
        pure=_pure_estimates(group, "pure/results"),
        pure_facts=_facts(group.get("pure")),
        zero_timestep_pure=_pure_estimates(group, "zero_timestep/pure/results"),
        stored_corrections=_corrections(group.get("infinite_size")),
        zero_timestep_corrections=_corrections(group.get("zero_timestep/infinite_size")),
        read_steps=partial(read_steps, steps),
    )
    run_id = group.file.attrs["run_id"]
    return replace(series, read_observables=partial(_read_observables, path, run_id, series))


def _read_system(group: h5py.Group) -> System:
    species = [
        Species(
            _text(kind.attrs["name"]),
            float(kind.attrs["charge"]),
            int(kind.attrs["atomic_number"]),
            kind["positions"][()],
        )
        for kind in _numbered(group, "species")
    ]
    lattice = group["lattice"][()] if "lattice" in group else None
    about = _facts(group)
    periodic, slab = bool(about["periodic"]), bool(about.get("slab"))
    return System(int(about["electrons"]), periodic, lattice, species, slab)


def _read_state(group: h5py.Group) -> State:
    energies, errors, overlaps = (
        [float(value) for value in group.get(name, ())]
        for name in ("lower_energies", "lower_errors", "overlaps")
    )
    spin = _estimate(group["spin_squared"]) if "spin_squared" in group else None
    return State(len(energies), list(map(Estimate, energies, errors)), overlaps, spin)


def _read_forces(file: h5py.File) -> Forces:
    group = file["forces"]
    names = [_text(file[f"system/species/{k}"].attrs["name"]) for k in group["species"]]
    covariance = group["covariance"][()] if "covariance" in group else None
    return Forces(names, group["mean"][()], group["error"][()], covariance, _facts(group))


def _read_files(file: h5py.File) -> list[File]:
    files = []
    for index, group in enumerate(_numbered(file, "files")):
        stored, size = group.get("text") if index else file.get("input"), int(group.attrs["bytes"])
        content = b"" if stored is None else _bytes(stored)[:size]
        files.append(File(_text(group.attrs["path"]), size, group.attrs["sha256"], content))
    return files


def _read_beside(path: Path, name: str) -> Run | None:
    beside = _beside(path, Path(name).name) if name else None
    return _read(beside, with_members=False) if beside and beside.is_file() else None


def _add_twists(run: Run, group: h5py.Group) -> Run:
    twists = []
    for index, (weight, k) in enumerate(zip(group["weights"], group["k"], strict=True)):
        member = group[f"g{index:03d}"].attrs
        # A file of a twist that has not been reported on may be one of an earlier job.
        found = _read_beside(run.path, member["file"])
        started = run.launches[0].get("started", "")
        is_older = found and str(found.launches[-1].get("started", "")) < str(started)
        if is_older and member["status"] == "pending":
            found = None
        status = found.status if found else member["status"]
        twists.append(Twist(float(weight), k, status, found))
    run = replace(
        run,
        grand_canonical="grand" in group.attrs["occupation"],
        optimisation=_read_beside(run.path, group.attrs.get("optimisation", "")),
    )
    run = with_twists(run, twists)
    if run.system and "electrons" in group.attrs:
        return replace(run, system=replace(run.system, electrons=int(group.attrs["electrons"])))
    return run


def _read_member(path: Path, name: str) -> Run:
    return read_results(_beside(path, name + SUFFIX))


def _read_entry(path: Path, group: h5py.Group) -> Entry:
    about, whole = _facts(group), group.file["set"]
    members = [_facts(whole[f"members/g{m:03d}"]) for m in group.get("members", ())]
    names = [Path(str(member["file"])).name.removesuffix(SUFFIX) for member in members]

    def number(name: str) -> float | None:
        return float(about[name]) if name in about else None

    return Entry(
        label=str(about["label"]),
        formula=str(members[0]["formula"]) if members else "",
        quantity=_text(whole.attrs["quantity"]),
        status=str(about["status"]),
        message=str(about["message"]),
        estimate=_estimate(group) if "mean" in about else None,
        method=str(about.get("method", "")),
        timestep=number("timestep"),
        mean_field=number("mean_field"),
        distance=number("distance"),
        factors=dict(zip(names, map(float, group.get("factors", ())), strict=True)),
        read_member=partial(_read_member, path),
    )


def _add_entries(run: Run, group: h5py.Group) -> Run:
    """A lone entry also stands as a series, so that it is the run's final result."""
    entries = [_read_entry(run.path, entry) for entry in _numbered(group, "entries")]
    return replace(run, entries=entries, series=entries[0].series if len(entries) == 1 else ())


def _read_geometry(group: h5py.Group) -> Geometry:
    about, forces = _facts(group), group["forces"]
    return Geometry(
        str(about["phase"]),
        str(about["method"]),
        group["positions"][()],
        _estimate(group["energy"]),
        forces["mean"][()],
        forces["error"][()],
    )


def _read_shape(group: h5py.Group) -> dict[Atoms, Estimate]:
    rows = zip(group["atoms"][()].tolist(), group["mean"][()], group["error"][()], strict=True)
    return {tuple(atoms): Estimate(float(mean), float(error)) for atoms, mean, error in rows}


def _read_later_sections(path: Path, file: h5py.File) -> Run | None:
    """A file of that name which has another energy is from another run."""
    later = _read_beside(path, file["relax"].attrs["later_sections"])
    if not later or later.status != "finished":
        return None
    return later if later.final().estimate.mean == file["energy"].attrs["mean"] else None


def _add_relaxation(run: Run, file: h5py.File) -> Run:
    """The run has the results of the later sections. Without those, the final energy stands as a
    series with no blocks."""
    group, about = file["relax"], _facts(file["energy"])
    later = _read_later_sections(run.path, file)
    relaxation = Relaxation(
        converged=bool(group.attrs["converged"]),
        symbols=group.attrs["symbols"].split(),
        positions=group["positions"][()],
        covariance=group["covariance"][()],
        energy=_estimate(group["energy"]),
        bonds=_read_shape(group["bonds"]),
        angles=_read_shape(group["angles"]),
        dihedrals=_read_shape(group["dihedrals"]),
        geometries=[_read_geometry(g) for g in _numbered(group, "geometries") if "forces" in g],
        later=later,
    )
    if later:
        return replace(
            run, relaxation=relaxation, series=later.series, forces=later.forces, state=later.state
        )
    final = Series(
        "s000",
        0,
        str(about["method"]),
        complete=bool(about["complete"]),
        settings={"timestep": about["timestep"]} if "timestep" in about else {},
        units={ENERGY: "hartree"},
        stored={ENERGY: _estimate(file["energy"])},
    )
    return replace(run, relaxation=relaxation, series=[final])


def _read(path: Path, with_members: bool) -> Run:
    with _opened(path) as file:
        about = _facts(file)
        series = [_read_series(path, *pair) for pair in _members(file, "series").items()]
        warnings = _bytes(file["warnings"]).rstrip(b"\0").decode(errors="replace")
        run = Run(
            name=path.name.replace(SUFFIX, ""),
            path=path,
            series=sorted(series, key=lambda each: (each.number, len(each.name), each.name)),
            status=str(about["status"]),
            message=str(about["message"]),
            warnings=[line for line in warnings.split("\n") if line],
            seed=int(about["seed"]),
            edition=int(about.get("edition", 1)),
            system=_read_system(file["system"]) if "system" in file else None,
            files=_read_files(file),
            launches=[_facts(launch) for launch in _numbered(file, "launches")],
            hartree_fock=_facts(file.get("hartree_fock")),
            distortions={
                name: (_estimate(group), str(group.attrs["units"]))
                for name, group in _members(file, "distortions").items()
            },
            forces=_read_forces(file) if "forces" in file else None,
            state=_read_state(file["state"]) if "state" in file else None,
        )
        if "relax/positions" in file:
            return _add_relaxation(run, file)
        if "set" in file:
            return _add_entries(run, file["set"])
        return _add_twists(run, file["twists"]) if with_members and "twists" in file else run


def read_results(path: Path) -> Run:
    return _read(path, with_members=True)
