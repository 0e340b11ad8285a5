"""A log and the options that say how to read, clean and cut it."""

from __future__ import annotations

import inspect
import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from nbdask.arrays import Array, Integers, Reals
from nbdask.errors import InputError
from nbdask.formats import Events, ReadOptions
from nbdask.formats.events import check_time_unit, find_inputs, read_inputs
from nbdask.formats.times import Clock
from nbdask.temporal.cleaning import Aliases, Cleaning
from nbdask.temporal.dated import as_dated_files, read_network_events
from nbdask.temporal.grid import Duration, Grid, When

_OF_LOGS = ("columns", "header", "format", "bipartite", "sheet", "variable", "year", "encoding")
_OF_NETWORKS = ("min_weight", "density", "largest_component")


class Batch(NamedTuple):
    """`Events` whose times are a grid's moments."""

    labels: Array
    sources: Integers
    targets: Integers
    moments: Reals
    messages: Integers


def number(people: Iterable[str], numbers: dict[str, int]) -> Integers:
    """Each person's number. Those who have none get the next."""
    return np.array([numbers.setdefault(name, len(numbers)) for name in people], np.int64)


class Log:
    """The keywords are the options of `snapshots`."""

    def __init__(
        self,
        events: Any,
        every: Duration | None,
        *,
        length: Duration | None = None,
        timezone: str = "UTC",
        since: When | None = None,
        until: When | None = None,
        exclude: Iterable[Any] | str = (),
        aliases: Aliases = None,
        max_recipients: int | None = None,
        day_first: bool | None = None,
        time_unit: str | None = None,
        **reading: Any,
    ) -> None:
        check_time_unit(time_unit)
        self.options = options = ReadOptions.from_keywords(reading)
        self.day_first, self.time_unit = day_first, time_unit
        given = asdict(options) | {"day_first": day_first, "time_unit": time_unit}
        self.reading: dict[str, Any] = {
            name: value for name, value in given.items() if value is not None
        }
        self.cleaning = Cleaning.of(exclude, aliases, max_recipients)
        self.inputs = find_inputs(events, options)
        has_times = time_unit or (every is not None and not Grid.of(every).is_dated)
        self.dated = None if has_times else as_dated_files(self.inputs, options)
        if not self.dated and (unfit := [name for name in _OF_NETWORKS if reading.get(name)]):
            option = f"--{unfit[0].replace('_', '-')}"
            raise InputError(f"{option} is for a folder of dated networks, not for a log")
        default = self.dated.every if self.dated else "1d"
        self.grid = Grid.of(default if every is None else every, length, timezone)
        if self.dated:
            self.dated.check_fit(self.grid)
        self.since = -math.inf if since is None else self.grid.moment(since)
        self.until = math.inf if until is None else self.grid.moment(until)
        if self.since >= self.until:
            raise InputError(f"--since {since} is not before --until {until}")

    @classmethod
    def of(cls, events: Any, every: Duration | None, options: dict[str, Any]) -> Log:
        """Like the constructor, with a plain message for a misspelt option."""
        known = [*list(inspect.signature(cls).parameters)[2:-1], *_OF_LOGS, *_OF_NETWORKS]
        if unknown := [name for name in options if name not in known]:
            raise InputError(f"a log takes {', '.join(known)}, not {', '.join(unknown)}")
        return cls(events, every, **options)

    def batches(self) -> Iterator[Batch]:
        """Yield the events file by file, and raise at the first row that cannot be read."""
        if self.dated:
            parts = chain.from_iterable(
                map(read_network_events, self.dated.sources, self.dated.dates)
            )
            return map(self.to_batch, parts)
        return map(
            self.to_batch, read_inputs(self.inputs, self.options, self.day_first, self.time_unit)
        )

    def accepts_clock(self, clock: Clock) -> bool:
        return (clock != "number") == self.grid.is_dated

    def to_batch(self, events: Events) -> Batch:
        if not self.accepts_clock(events.clock):
            raise InputError(
                "the log's times are plain numbers: give --every as a number, or say"
                " --time-unit s if they count seconds"
                if self.grid.is_dated
                else "the log's times are dates: give --every a unit, as in 1d or 6h"
            )
        moments = self.grid.moments(events.times, is_local=events.clock == "local")
        return Batch(events.labels, events.sources, events.targets, moments, events.messages)
