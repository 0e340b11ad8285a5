"""Which windows a log covers, and which of them are over."""

from __future__ import annotations

import logging
import math
from dataclasses import dataclass

import numpy as np

from nbdask.arrays import Booleans, Integers
from nbdask.errors import InputError, TooLargeError
from nbdask.phrases import counted
from nbdask.temporal.cutting import Cut
from nbdask.temporal.grid import CALENDAR_LIMITS, Grid
from nbdask.temporal.reading import Log

MAX_WINDOWS = 2_000_000
STRAY_SHARE = 0.05
"""Events far from the others are strays if they are at most this share of the log."""
_STRAY_GAP = 60
"""The fewest empty windows between strays and the rest."""
_LIVE_MICROSECONDS = 7 * 86_400e6
"""A log with an event this recent is being written, so its silence since then is real."""
_LATE_MICROSECONDS = 600e6
"""How long a live log's events may take to arrive."""


@dataclass(frozen=True)
class Extent:
    """The stretch of time that a series covers."""

    first: int
    last: int
    """Windows, both included."""
    opened: float
    closed: float
    """The moments between which the log is taken to be complete."""

    def __post_init__(self) -> None:
        if len(self) > MAX_WINDOWS:
            raise TooLargeError(
                f"{len(self):,} windows are past the limit of {MAX_WINDOWS:,}: lengthen --every, "
                "or leave stray dates out with --since and --until"
            )

    @classmethod
    def of(cls, log: Log, cut: Cut, *, is_monitor: bool = False, is_live: bool = False) -> Extent:
        """From `since` or else the first event, to `until` or else the last.

        With `is_monitor`, one message with a wrong date neither closes windows nor fails the run.
        """
        grid, (cells, counts), now = log.grid, cut.census(), cut.now
        has_since, has_until = math.isfinite(log.since), math.isfinite(log.until)
        if not len(cells):
            where = " between --since and --until" * (has_since or has_until)
            raise InputError(f"the log has no events{where}")
        begin, end = _bulk(cells // grid.step, counts)
        _note_strays(grid, cells, counts, begin, end)
        if cut.future_count:
            logging.getLogger("nbdask").warning(
                "kept %s dated after the present; such events close no window",
                counted(cut.future_count, "event"),
            )
        first, last = (cells[[0, -1]] // grid.step).tolist()
        edges = grid.edges(cells[[0, -1]])
        has_placeholder = grid.is_dated and (edges != edges.clip(*CALENDAR_LIMITS)).any()
        if is_monitor and (last - first >= MAX_WINDOWS or has_placeholder):
            first, last = (cells[[begin, end - 1]] // grid.step).tolist()
        closed = cut.get_latest_moments()[int(is_monitor and not log.dated)]
        if log.dated and math.isfinite(closed):
            closed = log.dated.end_of(closed, grid)
        if is_live and now - closed < _LIVE_MICROSECONDS:
            closed = max(closed, now - _LATE_MICROSECONDS)
            last = max(last, grid.window_before(closed))
        if has_since:
            first = grid.window_at(log.since)
        if has_until:
            closed = min(log.until, max(closed, now))
            last = min(grid.window_before(log.until), max(last, grid.window_at(closed)))
        start = float(grid.bounds(np.array([first]))[0][0])
        return cls(first, last, max(start, log.since), closed)

    def __len__(self) -> int:
        return self.last - self.first + 1

    def __contains__(self, window: int) -> bool:
        return self.first <= window <= self.last

    @property
    def windows(self) -> Integers:
        return np.arange(self.first, self.last + 1)

    def are_partial(self, grid: Grid) -> Booleans:
        starts, ends = grid.bounds(self.windows)
        return (starts < self.opened) | (ends > self.closed)


def _bulk(windows: Integers, counts: Integers) -> tuple[int, int]:
    """The range of entries that is left without the few that lie far before or after the rest."""
    shares = np.cumsum(counts) / counts.sum()
    low, high = shares.searchsorted([STRAY_SHARE, 1 - STRAY_SHARE], side="right").tolist()
    breaks = 1 + np.flatnonzero(np.diff(windows) > max(_STRAY_GAP, windows[high] - windows[low]))
    before, after = breaks[breaks <= low], breaks[breaks > high]
    return int(before.max(initial=0)), int(after.min(initial=len(windows)))


def _note_strays(grid: Grid, cells: Integers, counts: Integers, begin: int, end: int) -> None:
    sides = (slice(begin), "before", "--since", 0), (slice(end, None), "after", "--until", 1)
    bulk = grid.names(cells[[begin, end - 1]] // grid.step + np.arange(2))
    for strays, side, option, edge in sides:
        if len(cells[strays]):
            dates = " to ".join(dict.fromkeys(grid.names(cells[strays][[0, -1]] // grid.step)))
            logging.getLogger("nbdask").warning(
                "found %s dated %s, long %s the rest: leave them out with %s %s",
                *(counted(int(counts[strays].sum()), "event"), dates, side, option, bulk[edge]),
            )
