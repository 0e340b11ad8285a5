"""Result files: whole or absent on disk, and harmless in a spreadsheet."""

import csv
import os
import re
import secrets
import stat
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote_to_bytes

import numpy as np

from nbdask.errors import InputError, NbdaskError
from nbdask.urls import redact_url

type Destination = str | os.PathLike[str]
type Columns = Mapping[str, Any]

TABLE_SUFFIXES = (".csv", ".parquet")

_FORMULA = re.compile(r"[\t\r]|\s*[-=+@]")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def csv_text(text: str) -> str:
    """Text that a spreadsheet shows and does not evaluate. Plain numbers stay as they are.

    >>> csv_text("=1+1"), csv_text("-5"), csv_text("karate")
    ("'=1+1", '-5', 'karate')
    """
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def csv_field(text: str) -> str:
    """`csv_text`, quoted where it holds a separator of this or a spreadsheet's dialect."""
    text = csv_text(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def local_path(path: Destination) -> Path:
    """Return the path of a `file://` URL, percent-decoded, or a path with ~ expanded."""
    if url := re.fullmatch(r"file://(?:localhost(?=/))?(.*)", os.fsdecode(path), re.DOTALL):
        return Path(os.fsdecode(unquote_to_bytes(os.fsencode(url[1]))))
    # `Path.expanduser` raises for a name such as ~$notes.csv.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def check_output(destination: Destination, suffixes: Collection[str]) -> Path:
    """Refuse, before any work, a file that could not be written after it."""
    if "://" in str(destination):
        url = redact_url(str(destination))
        raise InputError(f"cannot write {url}: give a path on this machine, not a URL")
    path = local_path(destination)
    if path.suffix.lower() not in suffixes:
        raise InputError(f"cannot write {path}: the name must end in one of {', '.join(suffixes)}")
    try:
        # Path.exists would also suppress other errors, such as ENAMETOOLONG.
        with suppress(FileNotFoundError, NotADirectoryError):
            if not stat.S_ISREG(path.stat().st_mode):
                kind = "a folder" if path.is_dir() else "not a regular file"
                raise InputError(f"cannot write {path}: it is {kind}")
        if not path.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {path.parent}")
        probe = _draft_of(path)
        probe.touch(exist_ok=False)
        probe.unlink()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    return path


@contextmanager
def atomic_output(destination: Destination) -> Iterator[BinaryIO]:
    """A stream whose bytes replace the file if the block ends well, and vanish otherwise."""
    path = local_path(destination)
    draft = _draft_of(path)
    try:
        with draft.open("xb") as stream:
            # A private file must not become readable by being replaced.
            with suppress(FileNotFoundError):
                draft.chmod(path.stat().st_mode)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path.resolve())
    except OSError as error:
        raise NbdaskError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _draft_of(path: Path) -> Path:
    """A fresh name beside the file itself, not beside a link to it: a rename stays on one disk."""
    return path.resolve().with_name(f".nbdask-{secrets.token_hex(6)}.partial")


def column_names(table: Destination) -> list[str]:
    """The header of a CSV or Parquet file as `csv_text` gives it, or nothing if it has none."""
    path = local_path(table)
    with suppress(OSError, ValueError, csv.Error):
        if path.suffix.lower() == ".csv":
            with path.open(encoding="utf-8", errors="surrogateescape", newline="") as stream:
                return next(csv.reader(stream), [])
        if path.suffix.lower() == ".parquet":
            import pyarrow.parquet

            return [csv_text(name) for name in pyarrow.parquet.read_schema(path).names]
    return []


def write_table(table: Columns | Iterable[Columns], destination: Destination) -> None:
    """Write named columns, whole or in one or more parts, as CSV or Parquet by the suffix."""
    import pyarrow.parquet

    path = check_output(destination, TABLE_SUFFIXES)
    with atomic_output(path) as stream:
        if path.suffix.lower() == ".csv":
            write_csv(table, stream)
            return
        parts = _arrow_parts(table)
        first = next(parts)
        with pyarrow.parquet.ParquetWriter(stream, first.schema) as writer:
            for part in chain([first], parts):
                writer.write_table(part)


def write_csv(table: Columns | Iterable[Columns], stream: BinaryIO) -> None:
    """Write named columns as UTF-8 CSV. Text stays text, and floats read back exactly."""
    import pyarrow.csv

    for index, part in enumerate(_arrow_parts(table)):
        if index == 0:
            stream.write((",".join(map(csv_field, part.column_names)) + "\n").encode())
        harmless = pyarrow.table(list(map(_as_csv_text, part.columns)), part.column_names)
        pyarrow.csv.write_csv(harmless, stream, pyarrow.csv.WriteOptions(include_header=False))


def _as_csv_text(column: Any) -> Any:
    import pyarrow

    if column.type not in (pyarrow.string(), pyarrow.large_string()):
        return column
    encoded = column.combine_chunks().dictionary_encode()
    distinct = pyarrow.array(map(csv_text, encoded.dictionary.to_pylist()), column.type)
    return distinct.take(encoded.indices)


def _arrow_parts(table: Columns | Iterable[Columns]) -> Iterator[Any]:
    """Columns of Python objects, such as node labels of mixed kinds, become text."""
    import pyarrow

    def convert(column: Any) -> Any:
        if isinstance(column, np.ndarray) and column.dtype == object:
            return pyarrow.array([item if item is None else str(item) for item in column], "string")
        return column

    for columns in [table] if isinstance(table, Mapping) else table:
        yield pyarrow.table({name: convert(column) for name, column in columns.items()})
