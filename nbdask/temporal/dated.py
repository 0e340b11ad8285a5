"""A folder of networks whose names hold their dates, read as if it were a log."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from typing import NamedTuple

import numpy as np
from pandas.util import hash_array

from nbdask.errors import InputError
from nbdask.formats import Events, Failure, ReadOptions, Source
from nbdask.formats.events import LogInput
from nbdask.formats.logfile import LogFile
from nbdask.formats.source import READ_ERRORS
from nbdask.temporal.grid import Grid

_MAX_PROBED_FILES = 5
_DATE = re.compile(
    r"(?<!\d)((?:1[89]|2[01])\d\d)"
    r"(?:[-_.]?W(\d\d)|[-_./]?(0[1-9]|1[0-2])(?:[-_./]?([0-3]\d))?)?(?!\d)"
)


class DatedFiles(NamedTuple):
    sources: list[Source]
    dates: list[date]
    every: str
    """The time that each file covers."""
    finest: str
    """The shortest window that the names can tell apart."""

    def check_fit(self, grid: Grid) -> None:
        """In shorter windows, a month's edges would all seem to be those of its first day."""
        own, asked = (
            np.diff(one.edges(np.array([0, one.step])))[0]
            for one in (Grid.of(self.finest), replace(grid, timezone="UTC"))
        )
        if asked < own:
            raise InputError(
                f"these networks are dated only by their names, so --every must be {self.finest} "
                "or longer; if they are logs, give --columns SOURCE,TARGET,TIME"
            )

    def end_of(self, moment: float, grid: Grid) -> float:
        """Where the file of this date ends."""
        own = Grid.of(self.every, timezone=grid.timezone)
        return float(own.bounds(np.array([own.window_at(moment)]))[1][0])


def read_network_events(source: Source, day: date) -> Iterator[Events]:
    """Yield each edge as an event at the start of `day`."""
    for graph in source.load():
        if isinstance(graph, Failure):
            raise graph.error()
        labels = np.array(list(map(str, graph.labels.tolist())), object)
        times = np.full(graph.n_edges, day, "datetime64[us]")
        sources, targets = graph.edges.T
        # Each edge is a message of its own, whatever other files the window has.
        messages = hash_array(labels, categorize=False).view(np.int64)
        messages = messages[sources] * 3 + messages[targets]
        yield Events(labels, sources, targets, times, "local", messages)


def as_dated_files(inputs: list[LogInput], options: ReadOptions) -> DatedFiles | None:
    """None for a log, even if it is kept in a file a day."""
    sources = [source for _, source in inputs if isinstance(source, Source)]
    matches = [[*_DATE.finditer(source.name)] for source in sources]
    if not sources or len(sources) < len(inputs) or not all(matches) or _is_log(sources, options):
        return None
    parts = [found[-1].groups() for found in matches]
    try:
        dates = [
            date.fromisocalendar(int(year), int(week), 1)
            if week
            else date(int(year), int(month or 1), int(day or 1))
            for year, week, month, day in parts
        ]
    except ValueError as error:
        raise InputError(f"a snapshot's name holds an impossible date: {error}") from None
    _, weeks, months, days = (any(column) for column in zip(*parts, strict=True))
    every = _spacing(dates) if days else "1w" if weeks else "1mo" if months else "1y"
    return DatedFiles(sources, dates, every, "1d" if days else every)


def _spacing(dates: list[date]) -> str:
    if len(set(dates)) > 1 and all(day.day == 1 for day in dates):
        return "1mo"
    return "1w" if len(set(dates)) > 1 and len({day.weekday() for day in dates}) == 1 else "1d"


def _size(source: Source) -> int:
    return sum(file.size for file in source.files.values())


def _is_log(sources: list[Source], options: ReadOptions) -> bool:
    """A third column of plain numbers is more likely a weight, unless something calls it time.

    The largest file that is a table decides: a quiet day's may be empty, and any may be broken.
    """
    if len(options.columns or ()) == 3:
        return True
    has_network = False
    for source in sorted(sources, key=_size, reverse=True)[:_MAX_PROBED_FILES]:
        if isinstance(source.outcome, Failure):
            continue
        try:
            with LogFile.open(source, options) as file:
                if not file.is_blank:
                    return source.kind == "mail" or file.has_time_column()
                has_network |= not file.has_log_header()
        except READ_ERRORS:
            has_network = True
    return not has_network
