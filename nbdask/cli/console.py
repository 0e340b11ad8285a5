"""Notes and progress, on standard error."""

from __future__ import annotations

import logging
import re
import sys
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from nbdask.urls import redact_text

if TYPE_CHECKING:
    from nbdask.corpus.progress import Clock, Progress

_LINE_SECONDS = 10.0
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Text in which a graph's name cannot steer the terminal."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def say(text: str) -> None:
    # Looked up each time, because the bars redirect it to keep notes above them.
    print(printable(redact_text(text)), file=sys.stderr, flush=True)


def aligned(table: list[list[str]], numeric: Collection[str]) -> str:
    """Plain text that is never cut to the terminal's width, and quick for 100,000 rows."""
    table = [[printable(cell).replace("\n", r"\n") for cell in row] for row in table]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    sides = [str.rjust if title in numeric else str.ljust for title in table[0]]
    return "\n".join(
        "  ".join(pad(cell, n) for pad, cell, n in zip(sides, row, widths, strict=True)).rstrip()
        for row in table
    )


class Notes(logging.Handler):
    """Prints log records, and of those that report an input's layout only the first of each."""

    def __init__(self) -> None:
        super().__init__()
        self._layouts: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if layout := getattr(record, "layout", None):
            if layout in self._layouts:
                return
            self._layouts.add(layout)
        say(record.getMessage())


@contextmanager
def progress_display() -> Iterator[Callable[[Progress], None]]:
    """Bars on a terminal, and elsewhere a plain line now and then. Both tell the time left."""
    from nbdask.corpus.progress import Clock

    clock = Clock()
    if not sys.stderr.isatty():
        yield _Lines(clock)
        return

    from rich import console, progress

    columns = (
        progress.TextColumn("{task.description:<10}"),
        progress.BarColumn(),
        progress.TextColumn("{task.fields[detail]}"),
        progress.TimeElapsedColumn(),
    )
    stderr = console.Console(stderr=True)
    with progress.Progress(*columns, console=stderr, transient=True, redirect_stdout=False) as bars:
        stages: dict[str, progress.TaskID] = {}

        def show(state: Progress) -> None:
            if state.stage not in stages:
                stages[state.stage] = bars.add_task(state.stage, total=1, detail="")
            bars.update(stages[state.stage], completed=state.fraction, detail=clock.detail(state))

        yield show


class _Lines:
    """Ever rarer, so that the log of a long run stays short."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._start = self._last = time.monotonic()
        self._said = ""

    def __call__(self, state: Progress) -> None:
        now, line = time.monotonic(), f"{state.stage}: {self._clock.detail(state)}"
        if line != self._said and now - self._last >= max(_LINE_SECONDS, (now - self._start) / 20):
            self._last, self._said = now, line
            say(line)
