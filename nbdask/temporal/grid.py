"""Where windows begin and end: on the calendar of a time zone, or on a line of plain numbers.

Time is cut into equal cells, and window i is the cells from i × step up to i × step + span.
A moment is a float: microseconds since 1970 in UTC, or the plain number itself.
"""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from fractions import Fraction
from functools import cached_property
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas

from nbdask.arrays import Array, Integers, Reals
from nbdask.errors import InputError

type Duration = str | int | float | timedelta
type When = str | int | float | date | np.datetime64
type Scale = Literal["seconds", "months", "numbers"]

_HOUR, _DAY, _WEEK = 3600, 86_400, 604_800
_MICRO = 10**6
_MONDAY = 4 * _DAY * _MICRO
"""The first of 1970, from which hours, days and weeks are counted."""
CALENDAR_LIMITS = np.array(["0002", "9999"], "datetime64[us]").view(np.int64).tolist()
"""Placeholder dates lie outside these moments, where time zone conversion would overflow."""
_SECONDS = {
    "s|sec|second": 1,
    "min|minute": 60,
    "h|hr|hour|hourly": _HOUR,
    "d|day|daily": _DAY,
    "w|week|weekly": _WEEK,
}
_MONTHS = {"mo|month|monthly": 1, "q|quarter|quarterly": 3, "y|year|yearly": 12}
_UNITS: dict[Scale, dict[str, int]] = {"seconds": _SECONDS, "months": _MONTHS, "numbers": {"": 1}}
_LONGEST = {"seconds": 100 * 366 * _DAY, "months": 1200, "numbers": 1e300}


class TimeRange(NamedTuple):
    """The moments from `start` up to, but not at, `end`."""

    start: float
    end: float
    text: str
    """START..END, as the user gave them."""


@dataclass(frozen=True)
class Grid:
    """The windows of a series. Grids that cut time alike are equal.

    >>> grid = Grid.of("1w", timezone="Europe/Paris")
    >>> week = grid.window_at(grid.moment("2001-07-15"))
    >>> grid.iso(grid.bounds(np.array([week]))[0]).tolist()
    ['2001-07-09T00:00:00+02:00']
    """

    scale: Scale
    cell: Fraction
    step: int
    span: int
    timezone: str

    @classmethod
    def of(cls, every: Duration, length: Duration | None = None, timezone: str = "UTC") -> Grid:
        scale, step = _parse_duration(every)
        length_scale, span = (scale, step) if length is None else _parse_duration(length)
        if length_scale != scale:
            raise InputError(f"--every counts {scale} and --length {length_scale}: use one kind")
        if span < step:
            raise InputError("--length is shorter than --every, which would leave events out")
        try:
            ZoneInfo(str(timezone))
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise InputError(f"unknown time zone {timezone!r}: give one like Europe/Rome") from None
        cell = step / (step / span).numerator
        return cls(scale, cell, int(step / cell), int(span / cell), str(timezone))

    @property
    def is_dated(self) -> bool:
        return self.scale != "numbers"

    @property
    def overlap(self) -> int:
        """How many earlier windows share events with a window."""
        return (self.span - 1) // self.step

    @property
    def period(self) -> int:
        """After how many windows the start is at the same time of the week again."""
        return _WEEK // self._phase_seconds if self.scale == "seconds" else 1

    @property
    def arguments(self) -> dict[str, str]:
        """What `of` takes to make this grid again."""
        sizes = {"every": self.step * self.cell, "length": self.span * self.cell}
        texts = {name: _duration_text(self.scale, size) for name, size in sizes.items()}
        return texts | {"timezone": self.timezone}

    def moment(self, when: When) -> float:
        """A date, which is in the grid's zone unless it has its own, or a plain number."""
        try:
            if not self.is_dated:
                if math.isfinite(number := float(str(when))):
                    return number
            elif re.match(r"\d{4}([-/]|$|\d{4})", str(when)):
                stamp = pandas.Timestamp(str(when)).as_unit("us")
                return float(self.moments(np.array([stamp.asm8]), is_local=not stamp.tzinfo)[0])
        except ValueError:
            pass
        kind = "a date like 2001-07-15" if self.is_dated else "a number, as the log's times are"
        raise InputError(f"{str(when)!r} is not {kind}")

    def moments(self, times: Array, *, is_local: bool) -> Reals:
        """The times of a log. A local time that occurs twice is taken as the first."""
        if self.is_dated:
            times = times.astype("datetime64[us]").view(np.int64)
            times = self._from_wall(times) if is_local else times
        return times.astype(np.float64)

    def cells(self, moments: Reals) -> Integers:
        if not self.is_dated:
            rough = np.floor(moments / float(self.cell))
            if np.abs(rough).max(initial=0) > 2.0**52:
                raise InputError(f"windows of {float(self.cell):g} are too short for these times")
            cells = rough.astype(np.int64)
            cells -= moments < self.edges(cells)
            return cells + (moments >= self.edges(cells + 1))
        counts = moments.astype(np.int64)
        if self._ignores_clock_changes:
            return (counts - self._origin) // (int(self.cell) * _MICRO)
        wall = self._to_wall(counts)
        if self.scale == "months":
            months = wall.view("datetime64[us]").astype("datetime64[M]").view(np.int64)
            by_wall: Array = months // int(self.cell)
        else:
            by_wall = (wall - _MONDAY) // (int(self.cell) * _MICRO)
        # A clock that is put back can recross an edge.
        places, distinct = pandas.factorize(by_wall)
        return np.asarray(by_wall + (moments >= self.edges(distinct + 1)[places]))

    def edges(self, cells: Integers) -> Reals:
        """The moment at which each cell begins."""
        if not self.is_dated:
            return cells * float(self.cell.numerator) / float(self.cell.denominator)
        if self._ignores_clock_changes:
            return (cells * int(self.cell) * _MICRO + self._origin).astype(np.float64)
        return self._from_wall(self._wall_edges(cells)).astype(np.float64)

    def window_at(self, moment: float) -> int:
        """The last window that starts no later than this."""
        return int(self.cells(np.array([moment]))[0]) // self.step

    def window_before(self, moment: float) -> int:
        """The last window that starts before this."""
        return self.window_at(moment - 1 if self.is_dated else math.nextafter(moment, -math.inf))

    def parse_range(self, option: str, given: str | tuple[When, When]) -> TimeRange:
        """Parse the value of `option`: START..END, or a pair."""
        ends = given.split("..") if isinstance(given, str) else given
        is_pair = isinstance(ends, tuple | list) and len(ends) == 2
        if not is_pair or (start := self.moment(ends[0])) >= (end := self.moment(ends[1])):
            raise InputError(f"{option} takes START..END with a later end, not {given!r}")
        return TimeRange(start, end, f"{ends[0]}..{ends[1]}")

    def bounds(self, windows: Integers) -> tuple[Reals, Reals]:
        return self.edges(windows * self.step), self.edges(windows * self.step + self.span)

    def phases(self, windows: Integers) -> Integers:
        """Each window's place in the week, by the clock on the wall."""
        wall = self._to_wall(self.edges(windows * self.step).astype(np.int64))
        return (wall - _MONDAY) // (self._phase_seconds * _MICRO) % self.period

    def iso(self, moments: Reals) -> Array:
        """ISO 8601 with the zone's offset, or plain numbers, as text."""
        if not self.is_dated:
            texts = [np.format_float_positional(value, trim="-") for value in moments]
        else:
            counts = moments.astype(np.int64)
            minutes = (self._to_wall(counts) - counts) // (60 * _MICRO)
            # Old offsets have seconds, which ISO 8601 lacks, so the clock makes up for them.
            wall, offsets = counts + minutes * 60 * _MICRO, minutes.tolist()
            zones = {m: f"{'+-'[m < 0]}{abs(m) // 60:02}:{abs(m) % 60:02}" for m in set(offsets)}
            clocks = np.datetime_as_string(wall.view("datetime64[us]"), "s").tolist()
            texts = [clock + zones[offset] for clock, offset in zip(clocks, offsets, strict=True)]
        return np.array(texts, object)

    def names(self, windows: Integers) -> list[str]:
        """Each window's start, without the time of day where that is always midnight."""
        cells = windows * self.step
        if self.scale == "numbers" or (self.scale == "seconds" and self.cell % _DAY):
            return list(self.iso(self.edges(cells)))
        return list(
            map(str, self._wall_edges(cells).view("datetime64[us]").astype("datetime64[D]"))
        )

    @property
    def _phase_seconds(self) -> int:
        return math.gcd(_WEEK, int(self.cell * self.step))

    @property
    def _ignores_clock_changes(self) -> bool:
        """Short cells keep their length, so that a day may have 23 or 25 hourly windows."""
        return self.scale == "seconds" and (self.cell <= _HOUR or self.timezone == "UTC")

    @cached_property
    def _origin(self) -> int:
        offset = ZoneInfo(self.timezone).utcoffset(datetime(2020, 1, 1)) or timedelta()
        return _MONDAY - int(offset.total_seconds()) * _MICRO

    def _wall_edges(self, cells: Integers) -> Integers:
        counts = cells * int(self.cell)
        if self.scale == "months":
            return counts.astype("datetime64[M]").astype("datetime64[us]").view(np.int64)
        return counts * _MICRO + _MONDAY

    def _to_wall(self, counts: Integers) -> Integers:
        if self.timezone == "UTC":
            return counts
        clipped = counts.clip(*CALENDAR_LIMITS)
        moments = pandas.DatetimeIndex(clipped.view("datetime64[us]"), tz="UTC")
        wall = moments.tz_convert(ZoneInfo(self.timezone)).tz_localize(None).asi8
        return np.asarray(wall + (counts - clipped))

    def _from_wall(self, counts: Integers) -> Integers:
        """The first moment at which the clock shows this time, or has jumped past it."""
        if self.timezone == "UTC":
            return counts
        clipped = counts.clip(*CALENDAR_LIMITS)
        wall = pandas.DatetimeIndex(clipped.view("datetime64[us]"))
        local = wall.tz_localize(ZoneInfo(self.timezone), np.ones(len(counts), bool), "NaT")
        moments, skipped = local.asi8 + (counts - clipped), np.flatnonzero(local.isna())
        # pandas' "shift_forward" takes every jump to end on the next whole hour.
        low, high = (counts[skipped] + days * _DAY * _MICRO for days in (-1, 1))
        while (high - low > 1).any():
            middle = (low + high) // 2
            is_past = self._to_wall(middle) > counts[skipped]
            low, high = np.where(is_past, low, middle), np.where(is_past, middle, high)
        moments[skipped] = high
        return np.asarray(moments)


def _parse_duration(duration: Duration) -> tuple[Scale, Fraction]:
    text = f"{duration.total_seconds()}s" if isinstance(duration, timedelta) else str(duration)
    match = re.fullmatch(r"(\d*\.?\d+(?:e[-+]?\d\d?)?)? *([a-z]*)", text.strip().lower())
    if match and match[2] == "m":
        raise InputError(f"{text!r} could be minutes or months: write min or mo")
    if match and match[0]:
        for scale, units in _UNITS.items():
            for names, unit in units.items():
                size = Fraction(match[1] or 1) * unit
                is_whole = size.denominator == 1 or scale == "numbers"
                is_named = re.fullmatch(f"({names})s?" if names else "", match[2])
                if is_named and is_whole and 0 < size <= _LONGEST[scale]:
                    return scale, size
    raise InputError(f"{text!r} is no length of window: write 30min, 6h, 1d, 1w, 1mo or a number")


def _duration_text(scale: Scale, size: Fraction) -> str:
    if scale == "numbers":
        return np.format_float_positional(float(size), trim="-")
    units = _SECONDS if scale == "seconds" else {"mo": 1}
    names, unit = [item for item in units.items() if size % item[1] == 0][-1]
    return f"{size // unit}{names.partition('|')[0]}"
