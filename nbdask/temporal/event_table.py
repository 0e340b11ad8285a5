"""Every copy of an event that a store has seen, in a row that never changes. See docs/store.md."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from pandas.util import hash_array

from nbdask.arrays import Array, Integers, Reals
from nbdask.corpus.job import Job
from nbdask.temporal.notes import Notes
from nbdask.temporal.reading import Batch, number
from nbdask.temporal.spans import contains_rows, merge_spans, to_spans
from nbdask.temporal.spool import BATCH_SIZE, EVENT, EventSpool

_BLOCK_SIZE = 1 << 16
_COLUMNS = ("source", "target", "message")


@dataclass
class _Block:
    start: int
    stop: int
    bounds: list[float] | None
    """Its earliest and latest moment. Format 1 did not store them."""


class EventTable:
    """New rows wait in a temporary file until `save`, so that a failed run stores nothing."""

    def __init__(self, job: Job, notes: Notes) -> None:
        self._job, self._notes, store = job, notes, job.store
        self._events, self._times = store.shelf("monitor/events"), store.shelf("monitor/times")
        self._people = store.log("monitor/people/records")
        self._numbers = {person["key"]: at for at, person in enumerate(self._people.read_records())}
        self._saved_row_count: int = notes.get("n_events") or 0
        self._unsaved = EventSpool()
        self._blocks = [
            _Block(
                int(key),
                int(key) + self._times.length(key),
                entry.get("evidence", {}).get("bounds"),
            )
            for key, entry in self._times.entries.items()
            if key in self._events
        ]
        self._blocks.sort(key=lambda block: block.start)

    def get_spans(self) -> Integers:
        """Return the rows that can be read: a repair may have discarded some blocks."""
        return merge_spans(np.array([[block.start, block.stop]]) for block in self._blocks)

    def register_people(self, names: list[str]) -> Integers:
        return number(names, self._numbers)

    def find_or_append(self, events: Array, counted: Integers) -> tuple[Integers, Integers]:
        """Return a row for each event, and the spans of the rows that had to be appended.

        The k-th copy of an event gets the k-th equal row in the spans `counted`, or a new row. So
        an event has as many rows as the most copies that one call has given.
        """
        hashes = _hash_events(events)
        order = np.argsort(hashes, kind="stable")
        hashes = hashes[order]
        stored_hashes, stored_rows = self._find_equal_rows(
            hashes, np.sort(events["moment"]), counted
        )
        indices = stored_hashes.searchsorted(hashes) + rank_duplicates(hashes)
        is_stored = indices < stored_hashes.searchsorted(hashes, "right")
        rows = np.full(len(events), -1)
        rows[order[is_stored]] = stored_rows[indices[is_stored]]
        new = np.flatnonzero(rows < 0)
        new = new[np.argsort(events["moment"][new], kind="stable")]
        rows[new] = self._append(events[new])
        return rows, to_spans(rows[new])

    def find_rows_between(self, start: float, end: float) -> Integers:
        """Return the spans of the rows with `start` <= moment < `end`."""
        pieces = []
        for block in self._blocks:
            moments = self._read_block(block)["moment"]
            pieces.append(
                to_spans(block.start + np.flatnonzero((moments >= start) & (moments < end)))
            )
        return merge_spans(pieces)

    def read_events(self, spans: Integers) -> Iterator[Array]:
        """Yield the events of some rows in batches."""
        pieces, size = [], 0
        for block in self._blocks:
            is_selected = contains_rows(spans, np.arange(block.start, block.stop))
            if is_selected.any():
                pieces.append(self._read_block(block)[is_selected])
                size += len(pieces[-1])
            if size >= BATCH_SIZE or (size and block is self._blocks[-1]):
                yield np.concatenate(pieces)
                pieces, size = [], 0

    def read_batches(self, spans: Integers) -> Iterator[Batch]:
        """Like `read_events`, with the names of the people that each batch has."""
        labels = np.array(list(self._numbers), object)
        for events in self.read_events(spans):
            sources, targets = events["source"].astype(np.int64), events["target"]
            is_used = np.zeros(len(labels), np.bool_)
            is_used[sources] = is_used[targets] = True
            indices, messages = np.cumsum(is_used) - 1, sources << 32 | events["message"]
            yield Batch(
                labels[is_used], indices[sources], indices[targets], events["moment"], messages
            )

    def save(self) -> None:
        if not self._unsaved.length:
            return
        self._notes.put("n_events", self._saved_row_count + self._unsaved.length)
        for name in islice(self._numbers, self._people.length, None):
            self._people.append_record({"key": name})
        for block in self._blocks:
            if block.start >= self._saved_row_count:
                events, key = self._read_block(block), str(block.start)
                self._events.put(key, np.concatenate([events[name] for name in _COLUMNS]))
                self._times.put(key, events["moment"].copy(), {"bounds": block.bounds})
                self._job.commit_if_due()

    def _append(self, events: Array) -> Integers:
        """`events` are in order of time."""
        first = self._saved_row_count + self._unsaved.length
        self._unsaved.append(events)
        for start in range(0, len(events), _BLOCK_SIZE):
            moments = events["moment"][start : start + _BLOCK_SIZE]
            stop = first + start + len(moments)
            self._blocks.append(_Block(first + start, stop, moments[[0, -1]].tolist()))
        return np.arange(first, first + len(events))

    def _find_equal_rows(
        self, hashes: Array, moments: Reals, counted: Integers
    ) -> tuple[Array, Integers]:
        """Return the hashes and numbers of the counted rows that have one of the sorted `hashes`.

        They are sorted by hash, then by row. Only blocks that span one of `moments` are read.
        """
        found_hashes, found_rows = [np.empty(0, np.uint64)], [np.empty(0, np.int64)]
        bounds = np.array([block.bounds or (-np.inf, np.inf) for block in self._blocks]).reshape(
            -1, 2
        )
        overlaps = moments.searchsorted(bounds[:, 0]) < moments.searchsorted(bounds[:, 1], "right")
        for index in np.flatnonzero(overlaps):
            block = self._blocks[index]
            stored = _hash_events(self._read_block(block))
            rows = np.arange(block.start, block.stop)
            nearest = hashes.take(hashes.searchsorted(stored), mode="clip")
            is_equal = (nearest == stored) & contains_rows(counted, rows)
            found_hashes.append(stored[is_equal])
            found_rows.append(rows[is_equal])
        stored = np.concatenate(found_hashes)
        order = np.argsort(stored, kind="stable")
        return stored[order], np.concatenate(found_rows)[order]

    def _read_block(self, block: _Block) -> Array:
        if (offset := block.start - self._saved_row_count) >= 0:
            return self._unsaved.read(offset, block.stop - self._saved_row_count)
        events = np.empty(block.stop - block.start, EVENT)
        events["moment"] = moments = self._times.read(str(block.start))
        block.bounds = block.bounds or [moments.min(), moments.max()]
        columns = self._events.read(str(block.start)).reshape(len(_COLUMNS), -1)
        for name, column in zip(_COLUMNS, columns, strict=True):
            events[name] = column
        return events


def rank_duplicates(values: Array) -> Integers:
    """Return how many equal values precede each of some sorted values."""
    return np.arange(len(values)) - values.searchsorted(values)


def _hash_events(events: Array) -> Array:
    """Return a 64-bit hash of each event's sender, recipient and moment."""
    pairs = events["source"].astype(np.uint64) << 32 | events["target"]
    return np.asarray(hash_array(pairs ^ hash_array(events["moment"].view(np.uint64))))
