"""Logs of who wrote to whom and when, in batches, so that a log may be larger than memory."""

import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from nbdask.arrays import Array, Integers
from nbdask.checks import check_choice
from nbdask.errors import InputError
from nbdask.formats.discovery import discover, each_input
from nbdask.formats.files import is_url
from nbdask.formats.layout_log import describe_layout, log_layout
from nbdask.formats.memory import object_table
from nbdask.formats.options import ReadOptions
from nbdask.formats.records import marked_sides
from nbdask.formats.source import READ_ERRORS, Source
from nbdask.formats.tabular.badrows import BadRows
from nbdask.formats.tabular.cells import CellError
from nbdask.formats.tabular.columns import Columns, choose_columns
from nbdask.formats.tabular.ends import Ends, EndsCollector
from nbdask.formats.tabular.names import distinct
from nbdask.formats.tabular.review import describe_columns, describe_format, resolve_columns
from nbdask.formats.tabular.table import Batch, Table
from nbdask.formats.text import read_head
from nbdask.formats.times import TIME_UNITS, Clock, TimeReader, shown_order
from nbdask.phrases import counted, quoted

LogInput = tuple[str, Source | Table]
_Log = tuple[str, Callable[[], AbstractContextManager[Table]]]
_CLOCKS = {"utc": "have a time zone", "local": "have no time zone", "number": "are plain numbers"}
_ROWS_AT_ONCE = 2**20
MAX_HEADER_BYTES = 4096
REPLACEMENT = "\x1a"
"""Stands for a byte that is not text, in a tolerant reading."""
_WHITESPACE_LEAD_BYTES = (*range(0x21), 0xC2, 0xE1, 0xE2, 0xE3)


@dataclass(frozen=True, eq=False)
class Events:
    """Part of a log, in the log's order, with one event for each recipient of each message."""

    labels: Array
    """The people in this part, as strings. Other parts number them differently."""
    sources: Integers
    """Positions in `labels`, like `targets`."""
    targets: Integers
    times: Array
    """`datetime64[us]`, or `float64` where the clock is "number"."""
    clock: Clock
    """"utc": moments, from epoch counts or dates with a zone. "local": dates with no zone, as
    written. "number": not dates. Every part of one call has the same."""
    messages: Integers
    """Equal for the events of one message, in any part and any run: a hash of its id, or of its
    sender and time where the log has no ids."""
    log_number: int = 0
    """Which of the call's files or tables this part is of, counted from 0."""
    log_name: str = ""
    """The name of that file or table."""
    is_provisional: bool = False
    """In a monitor's reading: whether these events are of a last line with no line ending."""

    def __len__(self) -> int:
        return len(self.times)


def read_events(
    inputs: Any, *, day_first: bool | None = None, time_unit: str | None = None, **options: Any
) -> Iterator[Events]:
    """Stream the events of tables or mail: files, folders, globs, archives, URLs or data frames.

    Of `read`'s options it takes `columns`, `header`, `bipartite`, `format` and `encoding`.
    `day_first` says how to read 03/04/2001, where no
    date in the log shows it. `time_unit` is "s", "ms", "us" or "ns" for counts from 1970,
    "spreadsheet" for days from 1900, or "number"; by default, counts that fall between 1979 and
    2096 are dates.

    >>> import pandas
    >>> log = pandas.DataFrame({"from": ["ann"], "to": ["bob; cy"], "time": ["2001-03-14 09:30"]})
    >>> (events,) = read_events(log)
    >>> events.labels[events.targets].tolist(), events.clock
    (['bob', 'cy'], 'local')
    """
    chosen = ReadOptions.from_keywords(options)
    if chosen.chooses_by_weight or chosen.largest_component or chosen.group_by is not None:
        raise InputError(
            "--min-weight, --density, --largest-component and --group-by do not apply to events"
        )
    check_time_unit(time_unit)
    yield from read_inputs(find_inputs(inputs, chosen), chosen, day_first, time_unit)


def check_time_unit(time_unit: str | None) -> None:
    if time_unit is not None:
        check_choice("time unit", time_unit, TIME_UNITS)


def read_inputs(
    inputs: list[LogInput], chosen: ReadOptions, day_first: bool | None, time_unit: str | None
) -> Iterator[Events]:
    """Yield the events of the result of `find_inputs`, and raise at the first bad row."""
    logs: list[_Log] = [
        (name, source.table if isinstance(source, Source) else partial(_held, source))
        for name, source in inputs
        if not (isinstance(source, Source) and _is_blank(source))
    ]
    order = cache(lambda: _find_order(logs, chosen) if day_first is None else day_first)
    clock = None
    for number, (name, open_table) in enumerate(logs):
        with open_table() as table:
            for events in read_table_events(table, chosen, TimeReader(time_unit, order)):
                clock = clock or events.clock
                if events.clock != clock:
                    raise InputError(
                        f"these times {_CLOCKS[events.clock]}, and earlier ones {_CLOCKS[clock]}"
                    )
                yield replace(events, log_number=number, log_name=name)
        log_layout(name, table.layout)
        for note in table.notes:
            logging.getLogger("nbdask").warning("%s: %s", name, note)


def find_inputs(inputs: Any, options: ReadOptions) -> list[LogInput]:
    """Return the name and the source or table of each part of a log. This consumes a pipe."""
    found: list[LogInput] = []
    for name, item in each_input(inputs):
        if isinstance(item, str | os.PathLike):
            discovery = discover(item, options)
            for note in discovery.notes:
                logging.getLogger("nbdask").warning("%s", note)
            found += [(source.name, source) for source in discovery.sources]
        elif table := object_table(item):
            found.append((name or table.format, table))
        else:
            raise InputError(f"a {type(item).__name__} is no log: give a path or a table")
    return found


def _is_blank(source: Source) -> bool:
    """Whether a log has just been rotated, and holds nothing or a header."""
    files = list(source.files.values())
    if len(files) != 1 or files[0].size > MAX_HEADER_BYTES or is_url(files[0].path):
        return False
    with suppress(*READ_ERRORS), files[0].open() as stream:
        head = read_head(stream, MAX_HEADER_BYTES + 1)
        return is_header_only(head) and not stream.read(1)
    return False


def is_header_only(content: bytes) -> bool:
    """Return whether `content` is at most one short line with no digits, and so has no time."""
    is_short = len(content) <= MAX_HEADER_BYTES
    return is_short and bool(re.fullmatch(rb"[^\d\0\r\n[{<]*\s*", content))


def _held(table: Table) -> AbstractContextManager[Table]:
    return nullcontext(table)


def _find_order(logs: list[_Log], options: ReadOptions) -> bool | None:
    """Looks ahead, through all files if need be, for a date that can be read only one way."""
    for _, open_table in logs:
        with open_table() as table:
            if (day_first := find_table_day_first(table, options)) is not None:
                return day_first
    return None


def find_table_day_first(table: Table, options: ReadOptions) -> bool | None:
    """Return whether the day comes first, if a date in the time column of `table` shows it."""
    column = choose_columns(table, options, timed=True).time or 0
    orders = (shown_order(batch.column(column)) for batch in table.batches())
    return next((order for order in orders if order is not None), None)


def read_table_events(table: Table, options: ReadOptions, reader: TimeReader) -> Iterator[Events]:
    """Yield the events of one table in parts. A provisional line is a part of its own."""
    columns = resolve_columns(table, options, timed=True)
    table.layout = describe_layout(
        describe_format(table, columns), describe_columns(table, columns)
    )
    collector = EndsCollector(table, columns)
    times: list[Array] = []
    ids: list[Integers] = []
    clock: Clock = "number"

    def flush() -> Iterator[Events]:
        if times:
            yield _events(collector.finish(), columns, times, ids, clock)
            times.clear()
            ids.clear()

    for batch, is_provisional in _split_batches(table, columns):
        if is_provisional:
            yield from flush()
        if (parsed := _parse_times(batch, table, columns, reader)) is None:
            continue
        batch, values, clock = parsed
        collector.add(batch)
        times.append(values)
        ids.append(_message_ids(batch, columns))
        if is_provisional:
            yield from (replace(events, is_provisional=True) for events in flush())
        elif sum(map(len, times)) >= _ROWS_AT_ONCE:
            yield from flush()
    yield from flush()


def _split_batches(table: Table, columns: Columns) -> Iterator[tuple[Batch, bool]]:
    """Yield each batch, with whether it is the provisional line."""
    undated_count = 0
    if bad_rows := table.bad_rows:
        bad_rows.source_column = columns.source
        bad_rows.min_width = 1 + max(columns.source, columns.targets[0])
    for batch in table.batches():
        if table.has_removals and columns.weight is not None:
            batch = batch[batch.column(columns.weight).numbers() != -1]
            table.add_notes(["rows of weight -1 remove edges, and are not events"])
        cells = batch.column(columns.time or 0)
        if bad_rows and (is_provisional := cells.lines >= bad_rows.provisional_line).any():
            yield batch[~is_provisional], False
            yield batch[is_provisional], True
        elif table.format == "mail" and not bad_rows:
            undated_count += int((cells.lengths == 0).sum())
            yield batch[cells.lengths > 0], False
        else:
            yield batch, False
    if undated_count:
        table.notes.append(f"skipped {counted(undated_count, 'message')} with no date")


def _parse_times(
    batch: Batch, table: Table, columns: Columns, reader: TimeReader
) -> tuple[Batch, Array, Clock] | None:
    """Return the readable rows and their times, or None if there are none."""
    while len(batch):
        cells = batch.column(columns.time or 0)
        try:
            if table.bad_rows:
                _check_names(batch, columns)
            cells.refuse(cells.lengths == 0, "the time is empty")
            hours = None if columns.time_of_day is None else batch.column(columns.time_of_day)
            values, clock = reader.read(cells, hours)
        except CellError as error:
            if not table.bad_rows:
                raise
            is_bad = np.isin(cells.lines, error.cells.lines)
            _record_bad_rows(batch[is_bad], columns, error, table.bad_rows)
            batch = batch[~is_bad]
        else:
            if table.bad_rows:
                table.bad_rows.good_row_count += len(batch)
            return batch, values, clock
    return None


def _check_names(batch: Batch, columns: Columns) -> None:
    """Raise a `CellError` for the names that would later fail the whole batch."""
    senders = batch.column(columns.source)
    senders.refuse(senders.lengths == 0, "the source is empty")
    senders.refuse(senders.contains(ord("\n")), "the source {} spans lines")
    is_blank = np.isin(senders.data[senders.spans[:, 0]], _WHITESPACE_LEAD_BYTES)
    is_blank[is_blank] = [not text for text in senders[is_blank].texts()]
    senders.refuse(is_blank, "the source is empty")
    for cells in (senders, *map(batch.column, columns.targets)):
        is_invalid = cells.contains(ord(REPLACEMENT)) | cells.contains(0)
        cells.refuse(is_invalid, "{} holds NUL, or bytes that are invalid in the file's encoding")


def _record_bad_rows(batch: Batch, columns: Columns, error: CellError, bad_rows: BadRows) -> None:
    roles = (columns.source, *columns.targets, columns.time or 0)
    contents = zip(*(batch.column(column).texts() for column in roles), strict=True)
    for line, text, content in zip(
        error.cells.lines.tolist(), error.cells.texts(), contents, strict=True
    ):
        bad_rows.add(line, error.cause.replace("{}", quoted(text)), "\t".join(content))


def _message_ids(batch: Batch, columns: Columns) -> Integers:
    """A hash of each row's id, and 0 where it has none."""
    if columns.message is None:
        return np.zeros(len(batch), np.int64)
    cells = batch.column(columns.message)
    labels, positions = distinct(cells)
    return np.where(cells.lengths > 0, _hashes(_as_strings(labels))[positions], 0)


def _events(
    ends: Ends, columns: Columns, row_times: list[Array], row_ids: list[Integers], clock: Clock
) -> Events:
    labels, (sources, targets) = _as_strings(ends.labels), ends.pairs.T
    if columns.two_mode:
        # Always marked, since a later part may be the first in which the sides share a name.
        left, sources = np.unique(sources, return_inverse=True)
        right, targets = np.unique(targets, return_inverse=True)
        labels, targets = marked_sides(labels[left], labels[right]), targets + len(left)
    times, ids = np.concatenate(row_times)[ends.rows], np.concatenate(row_ids)[ends.rows]
    messages = np.where(ids != 0, ids, _hashes(labels)[sources] ^ _hashes(times.view(np.int64)))
    return Events(labels, sources, targets, times, clock, messages)


def _as_strings(labels: Array) -> Array:
    return labels if labels.dtype == object else labels.astype(str).astype(object)


def _hashes(values: Array) -> Integers:
    from pandas.util import hash_array

    hashes: Integers = hash_array(values, categorize=False).view(np.int64)
    return hashes
