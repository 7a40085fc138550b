"""What the user sees of a run."""

import math
import re
import shutil
import sys
from typing import Literal, get_args

import mcpost

from .errors import InputError
from .library import Progress

Show = Literal["progress", "log", "nothing"]

BAR_CELLS = 16
NOTEBOOK_COLUMNS = 120
HEADING = re.compile(r"Series (\d+): [^,]*(, time step [^,]*)?")
PERCENTAGE = re.compile(r" +\d+%  block ")
RESULT = re.compile(
    r"Final energy|(Interaction|Atomisation) energy:|Energy at infinite size|Stopped"
    r"|g\d+ (approach|probe|refine)|Relaxed geometry|  (Bond|Angle) |Energy at the minimum"
)


class Display:
    """In a terminal or a notebook, one line is drawn over and over. A file gets the log's headings
    and its occasional lines of progress."""

    def __init__(self, name: str, show: Show) -> None:
        if show not in get_args(Show):
            raise InputError(f"show is {show!r}; expected one of {get_args(Show)}")
        in_notebook = type(sys.stdout).__module__.startswith("ipykernel")
        self._name, self._show = name, show
        self._redraws = show != "nothing" and (in_notebook or sys.stdout.isatty())
        self._columns = NOTEBOOK_COLUMNS if in_notebook else shutil.get_terminal_size().columns - 1
        self._headings: dict[int, str] = {}
        self._averages = False  # over twists, so the log's "Final energy" is the optimiser's
        self._drawn = 0

    def _draw(self, text: str) -> None:
        """A notebook obeys the carriage return, but no escape sequence that erases."""
        text = f"{self._name}: {text}"[: self._columns]
        print(f"\r{text:{self._drawn}}", end="", flush=True)
        self._drawn = len(text)

    def clear(self) -> None:
        if self._drawn:
            print(f"\r{'':{self._drawn}}\r", end="", flush=True)
        self._drawn = 0

    def _print(self, line: str) -> None:
        self.clear()
        print(line, flush=True)

    def log(self, line: str) -> None:
        heading, percentage = HEADING.match(line), PERCENTAGE.match(line)
        if heading:
            self._headings = {int(heading[1]): heading[0]}
        self._averages |= line.startswith("Optimising at twist")
        if self._show == "nothing" or (self._redraws and percentage):
            return
        if self._show == "log":
            self._print(line)
        elif self._averages and line.startswith("Final energy"):
            return
        elif RESULT.match(line) or (not self._redraws and (heading or percentage)):
            self._print(f"{self._name}: {line.replace('--resume', 'resume=True')}")
        elif self._redraws and line.strip():
            self._draw(line.strip())

    def progress(self, now: Progress) -> None:
        if not self._redraws or now.blocks_done == 0:  # the log says more of an optimiser's passes
            return
        filled = round(BAR_CELLS * min(now.blocks_done / max(now.blocks, 1), 1))
        energy = "" if math.isnan(now.energy) else f", E = {now.energy:.7g} Ha"
        bar = f"[{'#' * filled:.<{BAR_CELLS}}] {int(now.blocks_done)}/{now.blocks}"
        self._draw(f"{bar}{energy}; {self._headings.get(now.series, f'Series {now.series}')}")

    def conclude(self, run: mcpost.Run) -> None:
        """Adds what the log gives only in a table."""
        if self._show != "progress":
            return
        if run.twists and run.series:
            result = run.final()
            self._print(f"{self._name}: Final energy: {result.estimate} Ha ({result.description})")
        for entry in run.entries if len(run.entries) > 1 else ():
            self._print(f"{self._name}: {entry.label}: {entry.quantity} energy {entry.estimate} Ha")
