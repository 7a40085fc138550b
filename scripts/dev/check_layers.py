#!/usr/bin/env python3
"""Check the shape of the source: folders include only downwards, no modules include each other in
a circle, and no folder is too full."""

import argparse
import graphlib
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

# From the top down. Folders on one line are peers, which may not include each other.
LAYERS = [
    "cli",
    "job",
    "input relax",
    "formats",
    "drivers",
    "optimiser",
    "output",
    "cpu cuda",
    "walkers",
    "model",
    "parallel",
    "scf",
    "estimators",
    "statistics",
    "hamiltonian",
    "wavefunction",
    "backflow",
    "determinant jastrow",
    "orbitals",
    "formats/bands",
    "system",
    "base",
]
DEPTH = {folder: depth for depth, line in enumerate(LAYERS) for folder in line.split()}
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+/[^">]+)')
MOST_FILES = 45


def layer_of(path: Path) -> str:
    """A folder within another has its layer, unless it is listed itself."""
    nested = "/".join(path.parts[:2])
    return nested if nested in DEPTH else path.parts[0]


def sources(root: Path) -> list[Path]:
    return [path.relative_to(root) for path in sorted(root.glob("*/**/*.[ch]*"))]


def includes(file: Path) -> Iterator[tuple[int, bool, Path]]:
    """The line, whether the header is the project's own, and the header."""
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), start=1):
        if match := INCLUDE.match(line):
            yield number, match[1] == '"', Path(match[2])


def upward_includes(root: Path) -> Iterator[str]:
    for path in sources(root):
        own = layer_of(path)
        if own not in DEPTH:
            yield f"{root / path}: the folder {own} has no place among the layers"
            continue
        for number, is_ours, header in includes(root / path):
            used = layer_of(header)
            if is_ours and used != own and DEPTH.get(used, -1) <= DEPTH[own]:
                yield f"{root / path}:{number}: {own} includes {used}, which is not below it"
            elif used == "libxml" and own not in ("input", "formats"):
                yield f"{root / path}:{number}: only input and formats may use libxml2"


def circles(root: Path) -> Iterator[str]:
    """A module is the files of one stem: a .c or .cu with its header."""
    uses: defaultdict[str, set[str]] = defaultdict(set)
    for path in sources(root):
        own = str(path.with_suffix(""))
        headers = {header for _, is_ours, header in includes(root / path) if is_ours}
        uses[own] |= {str(header.with_suffix("")) for header in headers} - {own}
    while True:
        try:
            graphlib.TopologicalSorter({own: sorted(used) for own, used in uses.items()}).prepare()
            return
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
        yield f"{root}: these modules include each other in a circle: {' -> '.join(circle)}"
        uses[circle[0]].remove(circle[1])


def full_folders(root: Path) -> Iterator[str]:
    for folder, count in Counter(path.parent for path in sources(root)).items():
        if count > MOST_FILES:
            yield f"{root / folder}: holds {count} files directly; the limit is {MOST_FILES}"


def faults(root: Path) -> list[str]:
    return [*upward_includes(root), *circles(root), *full_folders(root)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="the folder that holds the layers")
    found = faults(parser.parse_args().root)
    for fault in found:
        print(fault)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
