"""Which rows of the event table count: those that a reading of some file holds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from nbdask.arrays import Array, Integers
from nbdask.corpus.job import Job
from nbdask.errors import InputError
from nbdask.phrases import counted, escape_surrogates
from nbdask.store.manifest import digest
from nbdask.temporal.event_table import EventTable
from nbdask.temporal.grid import TimeRange
from nbdask.temporal.notes import Notes
from nbdask.temporal.reading import Batch
from nbdask.temporal.spans import (
    count_rows,
    intersect_spans,
    merge_spans,
    subtract_spans,
    to_spans,
)
from nbdask.temporal.spool import EVENT, EventSpool

RESTORED_NAME = "/restored"
"""The name of the readings that `restore` adds. No file has it."""
_SPANS_PER_ARRAY = 256
"""Spans are stored in pieces, so that a file that grows does not write all of them again."""
_STORED_FIELDS = ("name", "size", "head", "recipe", "last_line", "event_hash")
"""The attributes of `Reading` that are keys of the store format."""


@dataclass
class Reading:
    """The events of one version of a file. Its key in the store is the checksum of that version."""

    name: str
    size: int | None = None
    """In bytes, where a later file can be checked for starting with them."""
    head: str | None = None
    """The checksum of its first bytes, which spares most such checks."""
    recipe: str | None = None
    """A digest of the reading options and the release. None if the file must be read again."""
    last_line: str | None = None
    """The provisional line, decoded as Latin-1, while `provisional_spans` holds its events."""
    event_hash: int = 0
    """The sum of the hashes of its events, which does not depend on their order."""
    spans: Integers = field(default_factory=lambda: merge_spans([]))
    provisional_spans: Integers = field(default_factory=lambda: merge_spans([]))

    def get_all_spans(self) -> Integers:
        return merge_spans([self.spans, self.provisional_spans])

    def drop_last_line(self) -> None:
        self.provisional_spans, self.last_line, self.recipe = merge_spans([]), None, None

    def remove_rows(self, spans: Integers) -> Reading:
        """Return a copy without these rows, whose file the next run reads again."""
        return replace(
            self,
            recipe=None,
            spans=subtract_spans(self.spans, spans),
            provisional_spans=subtract_spans(self.provisional_spans, spans),
        )


class EventStore:
    """Changes stay in memory and temporary files until `save`."""

    def __init__(self, job: Job, notes: Notes) -> None:
        self._job, self._notes = job, notes
        self.table, self._shelf = EventTable(job, notes), job.store.shelf("monitor/spans")
        self._intact = self.table.get_spans()
        self.readings: dict[str, Reading] = {}
        self.lost_counts: dict[str, int] = {}
        """By reading: the rows that a repair has discarded, unless its file is read again."""
        for key, plain in notes.under("reading/").items():
            self._load_reading(key, plain, plain["row_count"])
        self.format_1_keys = set(notes.under("file/"))
        """The readings that this run migrates. Format 1 knew no file by its bytes."""
        for key, plain in notes.under("file/").items():
            self._load_reading(
                key,
                {"name": escape_surrogates(plain["name"]), "spans": plain["spans"]},
                plain["length"],
            )
        self._removed = {
            key: self._load_spans(plain["spans"]) for key, plain in notes.under("removed/").items()
        }
        self._counted = self.get_counted_spans()
        """The rows that a new reading may share. Those of a replaced reading are among them."""

    def get_counted_spans(self) -> Integers:
        return merge_spans(reading.get_all_spans() for reading in self.readings.values())

    def read_batches(self) -> Iterator[Batch]:
        """Yield every event that counts."""
        return self.table.read_batches(self.get_counted_spans())

    def add_events(self, reading: Reading, partitions: Iterable[Array], provisional: Array) -> int:
        """Add events to the spans of `reading`, and return how many were already stored.

        They count as further copies of equal events that it holds. Equal events must be in the
        same one of `partitions`.
        """
        pieces, known_count = [reading.spans], 0
        others = subtract_spans(self._counted, reading.spans)
        for events in partitions:
            rows, new_spans = self.table.find_or_append(events, others)
            pieces.append(to_spans(rows))
            known_count += len(rows) - count_rows(new_spans)
        reading.spans = merge_spans(pieces)
        if len(provisional):
            others = subtract_spans(self._counted, reading.spans)
            reading.provisional_spans = to_spans(self.table.find_or_append(provisional, others)[0])
        self._counted = merge_spans([self._counted, reading.get_all_spans()])
        return known_count

    def forget(self, time_range: TimeRange) -> int:
        """Move the events of a time range to the removed ones, and return their number."""
        spans = intersect_spans(self._counted, self.table.find_rows_between(*time_range[:2]))
        for key, reading in self.readings.items():
            if len(intersect_spans(reading.get_all_spans(), spans)):
                self.readings[key] = reading.remove_rows(spans)
        self._removed[digest({"spans": spans.tolist()})] = spans
        self._counted = subtract_spans(self._counted, spans)
        return count_rows(spans)

    def restore(self, time_range: TimeRange) -> int:
        """Count the removed events of a time range again, and return how many that adds."""
        in_range = self.table.find_rows_between(*time_range[:2])
        selected = {key: intersect_spans(spans, in_range) for key, spans in self._removed.items()}
        if not any(map(len, selected.values())):
            raise InputError(
                f"--restore {time_range.text}: the store has no removed events in that range"
            )
        count_before = count_rows(self._counted)
        for key, spans in selected.items():
            if len(spans):
                spool, reading = EventSpool(), Reading(RESTORED_NAME)
                for events in self.table.read_events(spans):
                    spool.append(events)
                self.add_events(reading, spool.iterate_partitions(), np.empty(0, EVENT))
                self.readings[digest({"restored": reading.spans.tolist()})] = reading
                self._removed[key] = subtract_spans(self._removed[key], spans)
        return count_rows(self._counted) - count_before

    def delete_reading(self, key: str) -> None:
        """Delete a reading that is replaced, and its rows from the restored ones."""
        spans = self.readings.pop(key).get_all_spans()
        for other in self.readings.values():
            if other.name == RESTORED_NAME:
                other.spans = subtract_spans(other.spans, spans)

    def save(self) -> None:
        """Write the changes. In this order, an interruption leaves every row cited by a note."""
        self.table.save()
        removed = {
            f"removed/{key}": {"spans": self._save_spans(spans)}
            for key, spans in self._removed.items()
            if len(spans)
        }
        readings = {f"reading/{key}": self._to_note(value) for key, value in self.readings.items()}
        new = {key: note for key, note in removed.items() if self._notes.get(key) is None}
        added = {key: note for key, note in readings.items() if self._notes.get(key) is None}
        notes: dict[str, Any] = new | added | readings | removed
        for prefix in ("reading/", "removed/", "file/"):
            notes |= {
                key: None
                for name in self._notes.under(prefix)
                if (key := prefix + name) not in notes
            }
        for key, note in notes.items():
            self._notes.put(key, note)
        if lost_count := sum(self.lost_counts.values()):
            lost = counted(lost_count, "event")
            self._job.note(f"damage to the store has cost {lost}: give their files again")

    def _load_reading(self, key: str, plain: dict[str, Any], row_count: int) -> None:
        reading = self.readings[key] = Reading(
            **{name: plain[name] for name in _STORED_FIELDS if name in plain},
            spans=self._load_spans(plain["spans"]),
            provisional_spans=self._load_spans(plain.get("provisional_spans", [])),
        )
        if (lost_count := row_count - count_rows(reading.get_all_spans())) > 0:
            self.lost_counts[key], reading.recipe = lost_count, None

    def _to_note(self, reading: Reading) -> dict[str, Any]:
        return {name: getattr(reading, name) for name in _STORED_FIELDS} | {
            "spans": self._save_spans(reading.spans),
            "provisional_spans": self._save_spans(reading.provisional_spans),
            "row_count": count_rows(reading.get_all_spans()),
        }

    def _load_spans(self, keys: Iterable[str]) -> Integers:
        arrays = self._shelf.get([key for key in keys if key in self._shelf])
        spans = merge_spans(array.astype(np.int64).reshape(-1, 2) for array in arrays)
        return intersect_spans(spans, self._intact)

    def _save_spans(self, spans: Integers) -> list[str]:
        keys = []
        for start in range(0, len(spans), _SPANS_PER_ARRAY):
            piece = spans[start : start + _SPANS_PER_ARRAY]
            keys.append(key := digest({"spans": piece.tolist()}))
            if key not in self._shelf:
                self._job.start_writing()
                self._shelf.put(key, piece.ravel().astype(np.float64))
        return keys
