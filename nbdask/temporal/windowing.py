"""An event log as a sequence of graphs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any, overload

import numpy as np

from nbdask.arrays import Booleans, Integers
from nbdask.graph import Graph
from nbdask.phrases import counted
from nbdask.temporal.cutting import Cut
from nbdask.temporal.extent import Extent
from nbdask.temporal.grid import Duration
from nbdask.temporal.reading import Log


class Snapshots(Sequence[Graph]):
    """The graph of each window, by position or by date. Each is built when it is asked for."""

    def __init__(self, log: Log) -> None:
        self._grid, self._cut = log.grid, Cut(log.batches(), log)
        self._extent = Extent.of(log, self._cut)

    @property
    def names(self) -> list[str]:
        """Each window's name, which is its start."""
        return self._grid.names(self._extent.windows)

    @property
    def partial(self) -> Booleans:
        """Whether each window may still receive events, or is cut by `since` or `until`."""
        return self._extent.are_partial(self._grid)

    def __len__(self) -> int:
        return len(self._extent)

    def __iter__(self) -> Iterator[Graph]:
        return self._graphs(self._extent.windows)

    @overload
    def __getitem__(self, key: int | str | date) -> Graph: ...
    @overload
    def __getitem__(self, key: slice) -> list[Graph]: ...
    def __getitem__(self, key: int | str | date | slice) -> Graph | list[Graph]:
        """A date, or a number as text, gives the last window that has started by then."""
        windows = range(self._extent.first, self._extent.last + 1)
        if isinstance(key, slice):
            return list(self._graphs(np.array(windows[key], np.int64)))
        if isinstance(key, str | date | np.datetime64):
            window = self._grid.window_at(self._grid.moment(key))
        else:
            window = windows[key]
        if window not in windows:
            raise KeyError(key)
        return next(self._graphs(np.array([window])))

    def __repr__(self) -> str:
        first, last = self._grid.names(np.array([self._extent.first, self._extent.last]))
        return f"Snapshots({counted(len(self), 'window')} from {first} to {last})"

    def _graphs(self, windows: Integers) -> Iterator[Graph]:
        return map(self._cut.graph, windows.tolist(), self._grid.names(windows))


def snapshots(events: Any, every: Duration | None = None, **options: Any) -> Snapshots:
    """Cut a log of who wrote to whom into windows, and give the graph of each.

    `events` is a table, mail, several files or a data frame, in any order and of any size, or a
    folder of networks with dates in their names. Windows are half-open and follow the calendar;
    weeks start on Monday, and empty windows are kept. `every` is such as "6h", "1d" (the
    default), "1w" or "1mo", or a number where the times are plain numbers. The options are:

    - `length`: longer than `every`, for windows that slide.
    - `timezone`: whose midnight starts a day, and the zone of times that have none. Default UTC.
    - `since`, `until`: keep the events from one moment up to, but not at, another.
    - `exclude`: addresses, domains ("@spam.com") or patterns ("noreply@*") to leave out.
    - `aliases`: a mapping from alias to name, or a file of those two columns.
    - `max_recipients`: leave out messages to more people than this.
    - `columns`, `header`, `format`, `bipartite`, `day_first`, `time_unit`: how to read the log.
    - `sheet`, `variable`, `year`: as in `nbdask.read`.
    - `min_weight`, `density`, `largest_component`: as in `nbdask.read`, for dated networks.

    >>> import pandas
    >>> times = ["2001-03-03 15:00", "2001-03-05 09:30"]
    >>> days = snapshots(pandas.DataFrame({"from": "ann", "to": ["bob", "cy"], "time": times}))
    >>> [(day.name, day.n_edges) for day in days], days.partial.tolist()
    ([('2001-03-03', 1), ('2001-03-04', 0), ('2001-03-05', 1)], [False, False, True])
    """
    return Snapshots(Log.of(events, every, options))
