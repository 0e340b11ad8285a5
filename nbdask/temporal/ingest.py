"""Adding the current files of a log to a store. docs/monitoring.md has the rules."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cached_property

import numpy as np
from pandas.util import hash_array

from nbdask import __version__
from nbdask.arrays import Array, Integers
from nbdask.corpus.job import Job
from nbdask.errors import StoreError
from nbdask.formats import Events, Failure, Source
from nbdask.formats.logfile import LogFile
from nbdask.formats.source import READ_ERRORS
from nbdask.formats.times import YearFirstError
from nbdask.phrases import counted, escape_surrogates
from nbdask.store.manifest import digest
from nbdask.temporal.dated import read_network_events
from nbdask.temporal.event_store import EventStore, Reading
from nbdask.temporal.reading import Batch, Log, number
from nbdask.temporal.skipped_rows import SkippedRows
from nbdask.temporal.spans import count_rows, intersect_spans, merge_spans, subtract_spans
from nbdask.temporal.spool import EVENT, EventSpool

_HEAD_BYTES = 1024


class Ingest:
    """One pass over the inputs. It changes `store` in memory, and writes nothing until `save`."""

    def __init__(self, job: Job, store: EventStore, log: Log) -> None:
        self._job, self._store, self._log = job, store, log
        self._recipe = digest({"options": log.reading, "release": __version__})
        self._earlier = dict(store.readings)
        self._sizes_by_head: dict[str | None, set[tuple[str, int]]] = defaultdict(set)
        self._provisional_lines: dict[str, bytes] = {}
        for key, reading in self._earlier.items():
            if reading.size:
                self._sizes_by_head[reading.head].add((key, reading.size))
            if reading.last_line:
                self._provisional_lines[key] = reading.last_line.encode("latin-1")
        self._skipped_rows = SkippedRows(job)
        self._failures: dict[str, Failure] = {}
        self._current: dict[str, Reading] = {}
        self._replaced: set[str] = set()
        """The earlier readings whose bytes a current file starts with."""
        self._completed_lines: set[bytes] = set()
        """The provisional lines that a longer line of a current file starts with."""
        self._periods: list[tuple[float, float]] = []
        """The earliest and latest moment of each part that was read."""

    def read_inputs(self) -> None:
        """An input that fails is left out. Raise only if no other has any events."""
        dated = self._log.dated
        for index, (name, source) in enumerate(self._log.inputs):
            location = escape_surrogates((isinstance(source, Source) and source.location) or name)
            try:
                if dated:
                    self._read_network(dated.sources[index], dated.dates[index])
                else:
                    with LogFile.open(source, self._log.options) as file:
                        self._read_file(file, name, location)
            except StoreError:
                raise
            except READ_ERRORS as error:
                failure = Failure.of(name, location, error)
                is_located = str(error).startswith(f"{location}: ")
                self._failures[location] = (
                    replace(failure, cause=str(error)) if is_located else failure
                )
        if self._failures and not self._current:
            raise next(iter(self._failures.values())).error()
        self._store.readings |= self._current
        for key in self._replaced | self._current.keys():
            self._store.lost_counts.pop(key, None)
        retired = {key: one for key, one in self._earlier.items() if key not in self._current}
        for key in self._replaced & retired.keys():
            del retired[key], self._store.readings[key]
        for key, reading in retired.items():
            if self._provisional_lines.get(key) in self._completed_lines:
                reading.drop_last_line()
        self._delete_redundant_readings(retired)
        self._note_unmatched_format_1_events()

    def save(self) -> None:
        """Report what was skipped, then write. A kill between the two repeats the report."""
        for location, failure in self._failures.items():
            self._job.run.failures[location] = failure.cause
            self._job.note(f"skipped {failure.cause}")
        self._skipped_rows.report()
        self._store.save()
        self._skipped_rows.save()

    def _read_network(self, source: Source, day: date) -> None:
        key = digest({"name": source.name, "fingerprint": source.fingerprint})
        reading = self._earlier.get(key)
        if reading is None or reading.recipe != self._recipe:
            reading = Reading(source.name, recipe=self._recipe)
            self._add_events(read_network_events(source, day), reading)
        self._current[key] = reading

    def _read_file(self, file: LogFile, name: str, location: str) -> None:
        key = file.compute_checksum()
        head = file.compute_checksum(_HEAD_BYTES) if (file.size or 0) >= _HEAD_BYTES else None
        prefixes = {
            earlier_key
            for earlier_key, size in self._sizes_by_head[None] | self._sizes_by_head[head]
            if size < (file.size or 0) and file.compute_checksum(size) == earlier_key
        }
        reading = self._current.get(key) or self._earlier.get(key)
        if reading is None or reading.recipe != self._recipe:
            reading = Reading(name, file.size, head, self._recipe)
            parts = file.read_events(self._log.time_unit, self._get_day_first)
            bases = [self._earlier[key] for key in prefixes]
            bases = [base for base in bases if base.recipe == self._recipe]
            base = max(bases, key=lambda base: base.size or 0, default=None)
            known_count = self._add_events(parts, reading, base)
            if len(reading.provisional_spans):
                reading.last_line = file.last_line.decode("latin-1")
            self._skipped_rows.add(
                location, file.bad_rows, may_repeat=bool(known_count or prefixes)
            )
            key = self._find_equal_table(reading) or key
            if base and file.may_have_skipped_lines and not _has_all_rows(reading, base.spans):
                # Appended rows in another layout have made earlier ones unreadable. Those stay.
                prefixes = {key for key in prefixes if self._earlier[key] is not base}
                base.size = None
        others = self._provisional_lines.keys() - prefixes - {key}
        lines = [self._provisional_lines[other] for other in others]
        self._completed_lines.update(file.find_completed_lines(lines))
        if not file.is_blank or len(reading.provisional_spans):
            self._current.setdefault(key, replace(reading, name=name))
            self._replaced |= prefixes

    def _find_equal_table(self, reading: Reading) -> str | None:
        """Return the key of a reading of the same table in another order, which needs no write."""
        candidates = self._earlier.items() if reading.size is None else ()
        for key, other in candidates:
            is_alike = (other.name, other.size, other.recipe) == (reading.name, None, self._recipe)
            if is_alike and np.array_equal(other.spans, reading.spans):
                return key
        return None

    def _add_events(
        self, parts: Iterable[Events], reading: Reading, base: Reading | None = None
    ) -> int:
        """Return how many events the store had. It gets none unless the whole file was read.

        `base` is an earlier reading of the file's first bytes. If those still give the same
        events, only the later ones are looked up in the store.
        """
        spool, provisional = EventSpool(), np.empty(0, EVENT)
        numbers: dict[str, int] = {}
        base_count, base_hash = count_rows(base.spans) if base else 0, 0
        for part in parts:
            if part.is_provisional and not self._log.accepts_clock(part.clock):
                continue
            batch = self._log.to_batch(part)
            people = number(batch.labels.tolist(), numbers)
            events = np.empty(len(part), EVENT)
            events["source"], events["target"] = people[batch.sources], people[batch.targets]
            events["moment"], events["message"] = batch.moments, batch.messages
            if part.is_provisional:
                provisional = events
                continue
            self._periods += [(batch.moments.min(), batch.moments.max())] if len(part) else []
            hashes, split = _hash_named_events(batch), max(0, base_count - spool.length)
            base_hash += int(hashes[:split].sum())
            reading.event_hash += int(hashes.sum())
            spool.append(events[:split])
            spool.append(events[split:])
        if base and base.event_hash == base_hash:
            reading.spans = base.spans
        people = self._store.table.register_people(list(numbers))

        def renumber(events: Array) -> Array:
            events["source"], events["target"] = people[events["source"]], people[events["target"]]
            return events

        partitions = map(renumber, spool.iterate_partitions(count_rows(reading.spans)))
        return self._store.add_events(reading, partitions, renumber(provisional))

    def _note_unmatched_format_1_events(self) -> None:
        """Report migrated events in the period of the files that the files no longer give."""
        readings = self._store.readings
        migrated = merge_spans(
            readings[key].spans for key in self._store.format_1_keys & {*readings}
        )
        current = merge_spans(reading.get_all_spans() for reading in self._current.values())
        if not self._periods or not len(unmatched := subtract_spans(migrated, current)):
            return
        start, end = np.min(self._periods), np.nextafter(np.max(self._periods), np.inf)
        in_period = intersect_spans(unmatched, self._store.table.find_rows_between(start, end))
        if count := count_rows(in_period):
            self._job.note(
                f"an earlier release stored {counted(count, 'event')} in the period of these files "
                "that they do not give now: if it misread them, run once with --forget START..END"
            )

    def _delete_redundant_readings(self, retired: dict[str, Reading]) -> None:
        """Delete a replaced dated network, and a reading whose rows its successor all holds."""
        successors: dict[str, list[Reading]] = defaultdict(list)
        for reading in self._current.values():
            successors[reading.name].append(reading)
        for key, reading in retired.items():
            if self._log.dated and successors[reading.name]:
                self._store.delete_reading(key)
            elif any(
                _has_all_rows(other, reading.get_all_spans()) for other in successors[reading.name]
            ):
                del self._store.readings[key]

    def _get_day_first(self) -> bool | None:
        if isinstance(self._day_first, YearFirstError):
            raise self._day_first
        return self._day_first

    @cached_property
    def _day_first(self) -> bool | YearFirstError | None:
        """From the options, or else from the first input with a date that shows it."""
        if self._log.day_first is not None:
            return self._log.day_first
        for _, source in self._log.inputs:
            try:
                with suppress(*READ_ERRORS), LogFile.open(source, self._log.options) as file:
                    if (day_first := file.find_day_first()) is not None:
                        return day_first
            except YearFirstError as error:
                return error
        return None


def _has_all_rows(reading: Reading, spans: Integers) -> bool:
    return not len(subtract_spans(spans, reading.spans))


def _hash_named_events(batch: Batch) -> Array:
    """Return a hash of each event's names and moment, of 40 bits so that their sum is exact."""
    names = hash_array(batch.labels, categorize=False)
    pairs = names[batch.sources] * np.uint64(3) + names[batch.targets]
    return np.asarray(hash_array(pairs ^ batch.moments.view(np.uint64)) >> 24)
