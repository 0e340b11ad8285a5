"""The unit of reading that a worker runs."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import IO, Any, Literal

from nbdask import __version__
from nbdask.errors import InputError, NbdaskError, TooLargeError
from nbdask.formats.assembly import assemble
from nbdask.formats.columnar import parquet_table, read_table
from nbdask.formats.files import File
from nbdask.formats.layout_log import describe_layout, log_layout
from nbdask.formats.layouts import parse_partitions
from nbdask.formats.mail import mail_table
from nbdask.formats.netzschleuder import read_netzschleuder
from nbdask.formats.ogb import read_ogb
from nbdask.formats.options import ReadOptions
from nbdask.formats.records import Records
from nbdask.formats.registry import COMPRESSION_SUFFIXES, identify
from nbdask.formats.tabular.table import Table
from nbdask.formats.text import EncodedStream
from nbdask.formats.tu import read_tu
from nbdask.graph import Graph
from nbdask.phrases import escape_surrogates, one_line
from nbdask.urls import redact_url

type SourceKind = Literal["file", "tu", "ogb", "netzschleuder", "mail", "parquet"]

READ_ERRORS = (NbdaskError, OSError, MemoryError)
_USUAL_PACKING = 4
_TABLES_IN_PARTS = ("mail", "parquet")


@dataclass(frozen=True)
class Failure:
    """An input that gave no graph."""

    name: str
    cause: str
    """One line, with the file and the line where there are any."""
    too_large: bool = False

    @classmethod
    def of(cls, name: str, location: str | None, error: BaseException) -> Failure:
        cause = "does not fit in memory" if isinstance(error, MemoryError) else one_line(error)
        too_large = isinstance(error, TooLargeError | MemoryError)
        message = escape_surrogates(f"{redact_url(location or name)}: {cause}")
        return cls(escape_surrogates(name), one_line(Exception(message)), too_large)

    def error(self) -> NbdaskError:
        return (TooLargeError if self.too_large else InputError)(self.cause)


@dataclass(frozen=True)
class Reading:
    """A graph, and how its input was understood."""

    graph: Graph
    format: str
    columns: dict[str, str] = field(default_factory=dict)
    """The column that was taken for each role."""
    notes: list[str] = field(default_factory=list)
    """Judgements that the user may want to check."""
    removed: list[str] = field(default_factory=list)
    """What the options took away."""
    group: str | None = None
    """The graph's value in the `group_by` column, if it came from a table that was split."""

    @property
    def layout(self) -> str:
        return describe_layout(self.format, self.columns)

    @classmethod
    def of(cls, records: Records, name: str, options: ReadOptions) -> Reading:
        graph = assemble(records, member_name(name, records), options)
        group = records.member if "group" in records.columns else None
        return cls(graph, records.format, records.columns, records.notes, records.removed, group)


@dataclass(frozen=True)
class Source:
    """One file, archive member, data set, table in parts or graph in memory. It pickles small."""

    name: str
    location: str | None
    """An absolute path or a redacted URL, and an archive's member. None for a graph in memory."""
    options: ReadOptions = field(default=ReadOptions(), repr=False)
    files: dict[str, File] = field(default_factory=dict, repr=False)
    """By their names, or in a data set by their roles."""
    kind: SourceKind = "file"
    outcome: Reading | Failure | None = field(default=None, repr=False)
    """Set where nothing is left to read."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", escape_surrogates(self.name))
        object.__setattr__(self, "location", self.location and redact_url(self.location))

    def __hash__(self) -> int:
        return hash((self.name, self.location))

    @property
    def size(self) -> int:
        """About how many bytes there are to parse."""
        if isinstance(self.outcome, Reading):
            return 12 * self.outcome.graph.n_edges
        return sum(
            file.size * (_USUAL_PACKING if file.location.endswith(COMPRESSION_SUFFIXES) else 1)
            for file in self.files.values()
        )

    @property
    def fingerprint(self) -> str:
        """Changes whenever the graphs might, and costs no parsing."""
        state: object = self.outcome
        if isinstance(self.outcome, Reading):
            graph = self.outcome.graph
            labels = (
                graph.labels.tolist() if graph.labels.dtype == object else graph.labels.tobytes()
            )
            state = graph.content_hash, labels, graph.dropped, graph.metadata
        stamps = [(name, file.stamp) for name, file in self.files.items()]
        text = ascii((__version__, self.options, stamps, state))
        return hashlib.sha256(text.encode()).hexdigest()[:32]

    def reachable(self) -> bool:
        """Whether this process sees the same files as the one that found them."""
        return all(file.reachable() for file in self.files.values())

    def detached(self) -> Source:
        """A copy that carries the bytes, for a worker that cannot reach them."""
        try:
            return replace(self, files={name: file.detached() for name, file in self.files.items()})
        except READ_ERRORS as error:
            return replace(self, files={}, outcome=Failure.of(self.name, self.location, error))

    def load(self) -> Iterator[Graph | Failure]:
        """Each graph or why there is none. Bad input never raises; notes go to the log."""
        for item in self.read():
            if isinstance(item, Reading):
                if self.location:
                    log_layout(self.name, item.layout)
                for note in item.notes:
                    logging.getLogger("nbdask").warning("%s: %s", item.graph.name, note)
            yield item.graph if isinstance(item, Reading) else item

    def read(self) -> Iterator[Reading | Failure]:
        """Like `load`, with how each graph was understood."""
        if self.outcome:
            yield self.outcome
            return
        try:
            for records in self._records():
                try:
                    yield Reading.of(records, self.name, self.options)
                except NbdaskError as error:
                    yield Failure.of(member_name(self.name, records), self.location, error)
        except READ_ERRORS as error:
            yield Failure.of(self.name, self.location, error)

    @contextmanager
    def table(self) -> Iterator[Table]:
        """The rows of a log. Errors inside the block are raised again with the file's name."""
        if isinstance(self.outcome, Failure):
            raise self.outcome.error()
        try:
            if self.kind in _TABLES_IN_PARTS:
                yield self._open_parts()
                return
            name, file = next(iter(self.files.items()))
            with file.open() as raw:
                stream = EncodedStream(raw, self.options.encoding)
                open_table = identify(stream, name, self.options, file.modified).open_table
                if open_table is None or self.kind in ("tu", "ogb"):
                    raise InputError("this is a network, and no table of events or mail")
                yield open_table(stream, self.options)
        except READ_ERRORS as error:
            raise Failure.of(self.name, self.location, error).error() from None

    def _records(self) -> Iterator[Records]:
        if self.kind in _TABLES_IN_PARTS:
            yield from read_table(self._open_parts(), self.options)
            return
        with ExitStack() as stack:
            streams: dict[str, Any] = {
                name: EncodedStream(stack.enter_context(file.open()), self.options.encoding)
                for name, file in self.files.items()
            }
            if self.kind == "tu":
                yield from read_tu(streams)
            elif self.kind == "ogb":
                yield from read_ogb(streams)
            elif self.kind == "netzschleuder":
                yield from read_netzschleuder(streams, self.options)
            else:
                ((name, stream),) = streams.items()
                found = identify(stream, name, self.options, self.files[name].modified)
                for records in found.read(stream, self.options):
                    if stream.encoding not in (None, "utf-8"):
                        records.format += f", {stream.encoding}"
                    yield records

    def _open_parts(self) -> Table:
        if self.kind == "mail":
            return mail_table(self._streams)
        partitions = [parse_partitions(path) for path in self.files]
        table = parquet_table(self._streams, partitions)
        if self.options.group_by is None and partitions[0] != partitions[-1]:
            key = next(iter(partitions[0] | partitions[-1]))
            table.notes.append(f"read all partitions as one table; --group-by {key} would split it")
        return table

    def _streams(self) -> Iterator[IO[bytes]]:
        for file in self.files.values():
            with file.open() as stream:
                yield stream


def normalise_name(name: str) -> str:
    """Return a caller's name for a graph as valid Unicode, and redacted if it is a URL."""
    return escape_surrogates(redact_url(name))


def member_name(name: str, records: Records) -> str:
    return escape_surrogates("/".join(filter(None, (name, records.member))))
