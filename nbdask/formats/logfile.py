"""Tolerant reading of a log file that another program may be writing."""

from __future__ import annotations

import codecs
import hashlib
import json
import logging
import os
import re
import shutil
import tempfile
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import batched
from typing import IO, Any

from nbdask.errors import InputError
from nbdask.formats.columnar import rows_table
from nbdask.formats.events import (
    MAX_HEADER_BYTES,
    REPLACEMENT,
    Events,
    find_table_day_first,
    is_header_only,
    read_table_events,
)
from nbdask.formats.layout_log import log_layout
from nbdask.formats.options import ReadOptions
from nbdask.formats.registry import FORMATS, Format, identify
from nbdask.formats.source import Failure, Source
from nbdask.formats.tabular.badrows import BadRows
from nbdask.formats.tabular.columns import choose_columns
from nbdask.formats.tabular.table import Table
from nbdask.formats.tabular.vocabulary import TIMES, kind_of, match_columns
from nbdask.formats.text import BLOCK_BYTES, EncodedStream, detect_encoding, read_head, text_blocks
from nbdask.formats.times import TimeReader

_LINE_FORMATS = (FORMATS["edges"], FORMATS["konect"], FORMATS["jsonl"])
_INVALID_CHARACTER = re.compile("[\0\udc80-\udcff]")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_NON_ASCII_BYTES = bytes(range(0x80, 0x100))
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d")
_JSON_CHUNK_LINES = 2**16
_MIN_HOLE_BYTES = 16
"""More NULs than any encoding or binary format starts with."""
_TYPED_COLUMN_SHARE = 0.75


class LogFile:
    """One version of a file or table.

    A file is copied to a temporary file, decompressed and with its lines in UTF-8, so that its
    checksum and its events are those of the same bytes however the original changes meanwhile.
    """

    def __init__(self, source: Source | Table, options: ReadOptions) -> None:
        self._source, self._options = source, options
        self._copy: IO[bytes] | None = None
        self._original: IO[bytes] | None = None
        """The copy before any transcoding, whose checksum does not depend on the encoding."""
        self._head = b""
        self._format: Format | None = None
        self.bad_rows = BadRows()
        self.size: int | None = None
        """In decompressed bytes. None for a table in memory, or one of several files."""
        self.last_line = b""
        """The provisional line: what follows the last line ending of a line-based format."""
        self.is_blank = False
        """Whether it has no complete line except a header, as just after a rotation."""
        self.may_have_skipped_lines = False
        """Set by `read_events`: whether a line-based file had bad rows, or notes."""

    @classmethod
    @contextmanager
    def open(cls, source: Source | Table, options: ReadOptions) -> Iterator[LogFile]:
        file = cls(source, options)
        with ExitStack() as stack:
            if isinstance(source, Source) and isinstance(source.outcome, Failure):
                raise source.outcome.error()
            if isinstance(source, Source) and source.kind == "file":
                file._copy_source(source, stack)
            yield file

    @property
    def is_line_based(self) -> bool:
        return self._format in _LINE_FORMATS

    def compute_checksum(self, size: int | None = None) -> str:
        """Return a hash of the content, or of its first `size` bytes. Call it before reading."""
        state = hashlib.sha256()
        if self._original:
            for block in _read_blocks(self._original, size):
                state.update(block)
        elif isinstance(self._source, Table):
            for batch in self._source.batches():
                state.update(_serialize_arrow_batch(batch))
        else:
            stamps = [(name, file.stamp) for name, file in self._source.files.items()]
            state.update(ascii(stamps).encode())
        return state.hexdigest()[:32]

    def find_completed_lines(self, lines: Collection[bytes]) -> Iterator[bytes]:
        """Yield those of `lines` that a longer line of the file starts with."""
        if not (lines and self._copy and self.is_line_based):
            return
        self._copy.seek(0)
        while data := self._copy.read(BLOCK_BYTES) + self._copy.readline(BLOCK_BYTES):
            candidates = sorted(data.splitlines())
            for line in lines:
                index = bisect_right(candidates, line)
                if index < len(candidates) and candidates[index].startswith(line):
                    yield line

    def read_events(
        self, time_unit: str | None, get_day_first: Callable[[], bool | None]
    ) -> Iterator[Events]:
        """Yield the events of the readable rows. Raise at the end if most rows were not."""
        if self.is_blank and not self.last_line:
            return
        try:
            with self._open_table() as table:
                reader = TimeReader(time_unit, get_day_first, rejects_early_epochs=True)
                yield from read_table_events(table, self._options, reader)
        except InputError:
            if self.is_blank:  # Only the provisional line can be at fault.
                return
            raise
        self.bad_rows.check_share()
        self.may_have_skipped_lines = self.is_line_based and bool(self.bad_rows.rows or table.notes)
        name = table.format if isinstance(self._source, Table) else self._source.name
        log_layout(name, table.layout)
        for note in table.notes:
            logging.getLogger("nbdask").warning("%s: %s", name, note)

    def has_time_column(self) -> bool:
        if self._format is FORMATS["gexf"]:
            return False  # In a directory of dated networks, its name dates it.
        with self._open_table() as table:
            return choose_columns(table, self._options).time is not None

    def has_log_header(self) -> bool:
        """Return whether a blank file is empty or names a time, unlike a network of one edge."""
        names = re.split(r"[\t;,| ]", self._head.decode("latin-1").split("\n")[0])
        return not "".join(names).strip() or bool(match_columns(names, TIMES))

    def find_day_first(self) -> bool | None:
        """Return whether the day comes first, if a date of this file shows it."""
        with self._open_table() as table:
            return find_table_day_first(table, self._options)

    def _copy_source(self, source: Source, stack: ExitStack) -> None:
        ((name, file),) = source.files.items()
        copy: IO[bytes] = stack.enter_context(tempfile.TemporaryFile(prefix="nbdask-"))  # noqa: SIM115
        with file.open() as stream:
            copy.write(_read_past_hole(stream))
            shutil.copyfileobj(stream, copy, BLOCK_BYTES)
        self._original, self.size = copy, copy.seek(0, os.SEEK_END)
        encoded = EncodedStream(copy, self._options.encoding)
        self._head = head = read_head(encoded, MAX_HEADER_BYTES + 1)
        self.is_blank = is_header_only(head) and not encoded.read(1)
        if not self.is_blank:
            self._format = identify(encoded, name, self._options, file.modified)
        if self._format is FORMATS["json"] and re.match(rb"\s*\{[ \t]*\"", head):
            self._format = FORMATS["jsonl"]  # A log in one JSON document is a list.
        if self.is_blank or self.is_line_based:
            encoding = self._options.encoding or _detect_log_encoding(copy)
            if codecs.lookup(encoding).name != "utf-8":
                original = copy
                copy = stack.enter_context(tempfile.TemporaryFile(prefix="nbdask-"))  # noqa: SIM115
                _transcode_to_utf8(original, copy, encoding)
        self._copy, size = copy, copy.seek(0, os.SEEK_END)
        if self.is_line_based:
            self.last_line = _read_last_line(copy)
            head = os.pread(copy.fileno(), MAX_HEADER_BYTES + 1, 0)
            self.is_blank = is_header_only(head[: size - len(self.last_line)])

    @contextmanager
    def _open_table(self) -> Iterator[Table]:
        with ExitStack() as stack:
            if isinstance(self._source, Table):
                table = replace(self._source, notes=[])
            elif self._copy:
                table = self._open_copy(self._copy)
            else:
                table = stack.enter_context(self._source.table())
            if not self.is_line_based:
                self.bad_rows.unit = "message" if table.format == "mail" else "row"
            table.bad_rows, table.sample = self.bad_rows, _drop_atypical_rows(table.sample)
            yield table

    def _open_copy(self, copy: IO[bytes]) -> Table:
        if self._format is None or self._format.open_table is None:
            raise InputError("this is a network, and no table of events or mail")
        copy.seek(0)
        if not self.is_line_based:
            stream = EncodedStream(copy, self._options.encoding)
            return self._format.open_table(stream, self._options)
        _replace_invalid_bytes(copy)
        # The delimiter, header and columns must not depend on a line that may be incomplete.
        end = copy.seek(0 if self.is_blank else -len(self.last_line), os.SEEK_END)
        hidden = copy.read()
        copy.truncate(end)
        try:
            if self._format is FORMATS["jsonl"]:
                return rows_table(lambda: self._parse_json_lines(copy), "JSON lines")
            return self._format.open_table(copy, self._options)
        finally:
            copy.seek(end)
            copy.write(hidden)

    def _parse_json_lines(self, stream: IO[bytes]) -> Iterator[list[Any]]:
        """Yield a row for every line, empty if it is unreadable, so that their numbers agree."""
        lines = self._enumerate_lines(stream)
        for chunk in batched(lines, _JSON_CHUNK_LINES):
            yield [self._parse_json_line(number, line) for number, line in chunk]

    def _enumerate_lines(self, stream: IO[bytes]) -> Iterator[tuple[int, str]]:
        first_line = 1
        for block in text_blocks(stream):
            if not block.endswith("\n"):
                self.bad_rows.provisional_line = first_line
            yield from enumerate(block.removesuffix("\n").split("\n"), first_line)
            first_line += block.count("\n")

    def _parse_json_line(self, number: int, line: str) -> Any:
        if not line.strip():
            self.bad_rows.blank_lines.add(number)
            return {}
        try:
            row = json.loads(line.replace(REPLACEMENT, "\\u001a"))
            if _SURROGATE_ESCAPE.search(line):
                json.dumps(row, ensure_ascii=False).encode()
        except (ValueError, RecursionError):
            row = None
        if isinstance(row, dict | list):
            return row
        self.bad_rows.add(number, "not a JSON object or list", line)
        return {}


def _read_blocks(stream: IO[bytes], size: int | None = None) -> Iterator[bytes]:
    stop = size or os.fstat(stream.fileno()).st_size
    for start in range(0, stop, BLOCK_BYTES):
        yield os.pread(stream.fileno(), min(BLOCK_BYTES, stop - start), start)


def _read_past_hole(stream: IO[bytes]) -> bytes:
    """Return the first block after the NULs that truncation leaves if a writer keeps its offset."""
    data = stream.read(BLOCK_BYTES)
    if data.startswith(bytes(_MIN_HOLE_BYTES)):
        while data and not data.lstrip(b"\0"):
            data = stream.read(BLOCK_BYTES)
        return data.lstrip(b"\0")
    return data


def _read_last_line(stream: IO[bytes]) -> bytes:
    """Return what follows the last line ending."""
    pieces, stop = [], stream.seek(0, os.SEEK_END)
    while stop:
        start = stream.seek(max(0, stop - BLOCK_BYTES))
        block = stream.read(stop - start)
        line_start = max(block.rfind(b"\n"), block.rfind(b"\r")) + 1
        pieces.append(block[line_start:])
        stop = 0 if line_start else start
    return b"".join(reversed(pieces))


def _serialize_arrow_batch(batch: Any) -> Any:
    """Return the batch as an Arrow stream, which has its column names and dictionaries too."""
    import pyarrow as pa

    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.batch.schema) as writer:
        writer.write_batch(batch.batch)
    return sink.getvalue()


def _detect_log_encoding(stream: IO[bytes]) -> str:
    """Return the encoding, ignoring non-ASCII bytes at the end: they may be half a character."""
    stream.seek(0)
    while data := stream.read(BLOCK_BYTES) + stream.readline(BLOCK_BYTES):
        if encoding := detect_encoding(data.rstrip(_NON_ASCII_BYTES)):
            is_outvoted = encoding == "windows-1252" and _is_mostly_utf8(stream)
            return "utf-8" if is_outvoted else encoding
    return "utf-8"


def _is_mostly_utf8(stream: IO[bytes]) -> bool:
    """Return whether half of the non-ASCII lines are UTF-8, so that the others are broken rows."""
    stream.seek(0)
    votes = Counter(
        line.decode(errors="ignore").encode() == line for line in stream if not line.isascii()
    )
    return votes[True] >= votes[False]


def _transcode_to_utf8(source: IO[bytes], target: IO[bytes], encoding: str) -> None:
    """Copy text, with `REPLACEMENT` for invalid bytes and without an incomplete last character."""
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    source.seek(0)
    try:
        while data := source.read(BLOCK_BYTES):
            target.write(decoder.decode(data).replace("\ufffd", REPLACEMENT).encode())
    except UnicodeError as error:
        raise InputError(f"not valid {encoding}: {error}") from None


def _replace_invalid_bytes(stream: IO[bytes]) -> None:
    """Overwrite NUL and bytes that are not UTF-8, so that only the cells that hold one are lost."""
    start = stream.seek(0)
    while data := stream.read(BLOCK_BYTES) + stream.readline(BLOCK_BYTES):
        if not data.isascii() or b"\0" in data:
            text = data.decode(errors="surrogateescape")
            stream.seek(start)
            stream.write(_INVALID_CHARACTER.sub(REPLACEMENT, text).encode())
        start += len(data)


def _drop_atypical_rows(sample: list[list[str]]) -> list[list[str]]:
    """Remove the sample rows whose broken cells would hide a column of dates or numbers."""
    rows = [row for row in sample if any(row)]
    for column in range(len(rows[0]) if rows else 0):
        types = [_get_cell_type(row[column]) for row in rows]
        typical, count = Counter(types).most_common(1)[0]
        if typical not in ("text", "empty") and count >= _TYPED_COLUMN_SHARE * len(rows):
            rows = [row for row, found in zip(rows, types, strict=True) if found == typical]
    return rows or sample


def _get_cell_type(cell: str) -> str:
    kind = kind_of([cell])
    return "time of day" if _TIME_OF_DAY.match(cell) else "whole" if kind == "real" else kind
