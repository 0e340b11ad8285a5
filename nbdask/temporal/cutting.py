"""One pass over a log in any order, after which any stretch of it can be read back as a graph."""

import math
import os
import tempfile
import time
import weakref
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from nbdask.arrays import Array, Booleans, Integers, Reals
from nbdask.graph import Dropped, Graph
from nbdask.temporal.grid import Grid
from nbdask.temporal.reading import Batch, Log, number

_LOW_HALF = 0xFFFFFFFF
_RUN = np.dtype([("cell", "i8"), ("start", "i8"), ("stop", "i8")])
"""The events of one batch in one cell: where they are in the file."""


class Cut:
    """Events wait in a temporary file. Memory holds one batch, the people, and an index."""

    def __init__(self, batches: Iterable[Batch], log: Log) -> None:
        self._grid, self._cleaning = log.grid, (cleaning := log.cleaning)
        self._file = tempfile.TemporaryFile(prefix="nbdask-")  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._width = 1 if cleaning.max_recipients is None else 2
        self._numbers: dict[str, int] = {}
        self._length = 0
        self.now = get_present_moment(log.grid)
        self.future_count = 0
        """The number of events that are dated after `now`."""
        self._latest_messages: dict[int, float] = {}
        runs = [np.empty(0, _RUN)]
        spellings: set[str] = set()
        for batch in batches:
            kept = np.flatnonzero((batch.moments >= log.since) & (batch.moments < log.until))
            if len(kept):
                runs.append(self._spill(batch, kept))
                self.future_count += int((batch.moments[kept] > self.now).sum())
            self._track_latest_messages(batch.moments, batch.messages)
            if cleaning.aliases or cleaning.exclude:
                spellings.update(batch.labels.tolist())
        if spellings:
            cleaning.note_idle(spellings)
        self._file.flush()
        self._runs = np.sort(np.concatenate(runs), order=["cell", "start"])
        self._run_cells = self._runs["cell"].copy()
        # People go in the order of their names, so that the order of the log changes no graph.
        names = sorted(self._numbers)
        self._labels = np.array(names, object)
        self._ranks = np.argsort([self._numbers[name] for name in names])

    def census(self) -> tuple[Integers, Integers]:
        """The cells that have events, with the number in each."""
        runs = self._runs
        cells, firsts = np.unique(self._run_cells, return_index=True)
        return cells, np.add.reduceat(runs["stop"] - runs["start"], firsts)

    def get_latest_moments(self) -> list[float]:
        """Return the moments of the last two messages up to `now`, padded with -inf.

        They may be outside `since` and `until`.
        """
        return [*sorted(self._latest_messages.values(), reverse=True), -math.inf, -math.inf][:2]

    def occupied(self) -> Integers:
        """The windows that may have events."""
        # A cell is in the window that it starts in, and in the earlier ones that still last.
        latest = np.unique(self._run_cells // self._grid.step)
        return np.unique(latest[:, None] - np.arange(self._grid.overlap + 1))

    def graph(self, window: int, name: str) -> Graph:
        """Its nodes are the people who have an edge in the window."""
        pairs, n_events = self._pairs_in(window)
        senders, recipients = pairs >> 32, pairs & _LOW_HALF
        is_loop = senders == recipients
        ends = self._ranks[np.stack([senders[~is_loop], recipients[~is_loop]])]
        people, positions = np.unique(ends, return_inverse=True)
        sources, targets = positions.reshape(2, -1)
        graph = Graph.from_edges(sources, targets, self._labels[people], name=name)
        repeated = int(n_events[~is_loop].sum()) - graph.n_edges
        dropped = Dropped(repeated, int(n_events[is_loop].sum()), directed=bool(graph.n_edges))
        return replace(graph, dropped=dropped)

    def traffic(self, window: int, names: list[str]) -> list[dict[str, int]]:
        """The events that each of these has `sent` to others in a window, and `received`."""
        pairs, n_events = self._pairs_in(window)
        ends = {"sent": pairs >> 32, "received": pairs & _LOW_HALF}
        n_events = n_events * (ends["sent"] != ends["received"])
        return [
            {verb: int(n_events[end == self._numbers[name]].sum()) for verb, end in ends.items()}
            for name in names
        ]

    def _track_latest_messages(self, moments: Reals, messages: Integers) -> None:
        is_candidate = moments <= self.now
        for _ in range(2):
            if is_candidate.any():
                index = np.where(is_candidate, moments, -np.inf).argmax()
                message = int(messages[index])
                earlier = self._latest_messages.get(message, -math.inf)
                self._latest_messages[message] = max(earlier, float(moments[index]))
                is_candidate &= messages != message

    def _spill(self, batch: Batch, kept: Integers) -> Array:
        cleaning, labels, moments = self._cleaning, batch.labels.tolist(), batch.moments[kept]
        names = list(map(cleaning.merged, labels)) if cleaning.aliases else labels
        people, cells = number(names, self._numbers), self._grid.cells(moments)
        order = np.argsort(cells, kind="stable")
        cells, kept = cells[order], kept[order]
        senders, recipients = batch.sources[kept], batch.targets[kept]
        pairs = people[senders] << 32 | people[recipients]
        if cleaning.exclude:
            both = zip(labels, names, strict=True)
            is_out = np.array([any(map(cleaning.excludes, {*spellings})) for spellings in both])
            # They stay, inverted, because they still count among a message's recipients.
            pairs = np.where(is_out[senders] | is_out[recipients], ~pairs, pairs)
        self._file.write(np.column_stack([pairs, batch.messages[kept]][: self._width]).data)
        firsts = np.flatnonzero(np.diff(cells, prepend=cells[0] - 1))
        runs = np.empty(len(firsts), _RUN)
        runs["cell"] = cells[firsts]
        runs["start"], runs["stop"] = firsts, np.append(firsts[1:], len(cells))
        runs["start"] += self._length
        runs["stop"] += self._length
        self._length += len(cells)
        return runs

    def _pairs_in(self, window: int) -> tuple[Integers, Integers]:
        """The pairs that cleaning leaves, with their numbers of events. A pair may recur."""
        first_cell = window * self._grid.step
        low, high = self._run_cells.searchsorted([first_cell, first_cell + self._grid.span])
        rows, counts = [np.empty((0, self._width), np.int64)], [np.empty(0, np.int64)]
        size = 8 * self._width
        for start, stop in self._runs[low:high][["start", "stop"]].tolist():
            content = os.pread(self._file.fileno(), (stop - start) * size, start * size)
            run = np.frombuffer(content, np.int64).reshape(-1, self._width)
            if self._width == 1:
                run, count = np.unique(run, return_counts=True)
            else:
                count = np.ones(len(run), np.int64)
            rows.append(run.reshape(-1, self._width))
            counts.append(count)
        table = np.concatenate(rows)
        is_kept = table[:, 0] >= 0
        if self._cleaning.max_recipients is not None:
            is_kept &= _are_within(table[:, 0], table[:, 1], self._cleaning.max_recipients)
        return table[is_kept, 0], np.concatenate(counts)[is_kept]


def get_present_moment(grid: Grid) -> float:
    """Plain numbers have no present, so all of them are past."""
    return time.time() * 1e6 if grid.is_dated else math.inf


def _are_within(pairs: Integers, messages: Integers, max_recipients: int) -> Booleans:
    """By event: whether its message has at most so many different recipients."""
    distinct, message_of = np.unique(messages, return_inverse=True)
    deliveries = np.unique(message_of << 32 | np.maximum(pairs, ~pairs) & _LOW_HALF)
    return np.bincount(deliveries >> 32, minlength=len(distinct))[message_of] <= max_recipients
