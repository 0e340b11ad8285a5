"""The user's own table about the graphs, with a row for each."""

from __future__ import annotations

import os
import re
import string
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import TYPE_CHECKING, Any

from nbdask.errors import InputError
from nbdask.formats.files import is_url
from nbdask.formats.sheets import TITLE_ROWS, below_titles, read_table_text, split_cells
from nbdask.formats.tabular.cells import (
    MISSING_WORDS,
    find_ambiguous_number,
    may_be_thousands,
    plain_number,
)
from nbdask.formats.tabular.comments import SPREADSHEET_ERRORS
from nbdask.formats.tabular.decoration import strip_decoration
from nbdask.formats.text import EncodedStream, check_encoding
from nbdask.phrases import listed
from nbdask.tables import local_path
from nbdask.urls import redact_url

if TYPE_CHECKING:
    import pandas

type TableLike = str | os.PathLike[str] | pandas.DataFrame | Mapping[str, Mapping[str, Any]]
type Rows = dict[str, dict[str, Any]]

_NO_NUMBER = MISSING_WORDS | {error.lower() for error in SPREADSHEET_ERRORS}
_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,17})")
_MARKED_NUMBER = re.compile(r"-?\d++(?:([.,\s])\d{3}(?:\1\d{3})*+(?!\1))?[.,]\d++", re.ASCII)
"""A number whose last point or comma is not repeated, unlike that of 1.2.3 or 1,234,567."""
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+]?[0-9]+)?")


def read_rows(
    table: TableLike, key: str | None, encoding: str | None = None, sheet: str | None = None
) -> Rows:
    """The values of each row by the graph that it names."""
    if encoding is not None:
        check_encoding(encoding)
    if isinstance(table, Mapping):
        if not all(isinstance(values, Mapping) for values in table.values()):
            raise InputError("metadata as a mapping is {graph name: {column: value}}")
        return {str(name): dict(values) for name, values in table.items()}
    if isinstance(table, str) and is_url(table):
        raise InputError(f"cannot read the metadata in {redact_url(table)}: give a local path")
    path = local_path(table) if isinstance(table, str | os.PathLike) else None
    is_text = path is not None and path.suffix.lower() != ".parquet"
    try:
        if path and is_text:
            with path.open("rb") as stream:
                text = read_table_text(EncodedStream(stream, encoding), sheet)
            delimiter = ";" if text.count(";") >= text.count("\n") / 2 else ","
            columns = _text_columns(split_cells(strip_decoration(text)), key)
        else:
            import pandas

            columns = _frame_columns(pandas.read_parquet(path) if path else table, key)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise InputError(f"cannot read the metadata in {path or 'the table'}: {cause}") from error
    key = key or next((name for name in columns if name.lower() == "name"), next(iter(columns), ""))
    if key not in columns:
        raise InputError(f"the metadata has no column {key!r}, only {', '.join(columns)}")
    names = ["" if name is None else str(name) for name in columns.pop(key)]
    if repeated := [name for name, count in Counter(filter(None, names)).items() if count > 1]:
        raise InputError(
            f"the metadata's column {key!r} has more than one row for {listed(repeated)}"
        )
    if names and not any(names):
        raise InputError(f"the metadata's column {key!r} is empty")
    if is_text:
        mark = _find_thousands_mark(chain.from_iterable(columns.values()))
        columns = {name: _convert_column(cells, delimiter, mark) for name, cells in columns.items()}
    return {
        name: {column: cells[row] for column, cells in columns.items()}
        for row, name in enumerate(names)
        if name
    }


def _text_columns(rows: list[list[str]], key: str | None) -> dict[str, list[Any]]:
    rows = below_titles(rows)
    titles = ([cell.lower() for cell in row] for row in rows[:TITLE_ROWS])
    start = next((i for i, row in enumerate(titles) if (key or "name").lower() in row), 0)
    if len(rows) < start + 2:
        raise ValueError("it needs a header and at least one row")
    header, *body = rows[start:]
    header[0] = header[0] or "index"  # As pandas and R write it.
    if named := [name for name, count in Counter(filter(None, header)).items() if count > 1]:
        raise ValueError(f"two columns are named {named[0]!r}")
    for row in body:
        if any(cell and not title for cell, title in zip(row, header, strict=True)):
            raise ValueError(f"the row of {row[0]!r} has a cell that the header does not name")
    return {title: [row[i] for row in body] for i, title in enumerate(header) if title}


def _frame_columns(frame: Any, key: str | None) -> dict[str, list[Any]]:
    import pandas

    if not isinstance(frame, pandas.DataFrame | pandas.Series):
        raise ValueError(f"give a path, a DataFrame or a mapping, not {type(frame).__name__}")
    frame = pandas.DataFrame(frame)
    if not isinstance(frame.index, pandas.RangeIndex) and (key or "name") not in frame.columns:
        frame = frame.reset_index()
    frame = frame.astype(object).where(frame.notna(), None)
    return {str(name): cells.tolist() for name, cells in frame.items()}


def _find_thousands_mark(cells: Iterable[str]) -> str:
    """Return the point or comma that groups digits, if some numbers show the other as decimal."""
    numbers = [
        cell for cell in cells if _MARKED_NUMBER.fullmatch(cell) and not may_be_thousands(cell)
    ]
    marks = {cell.rstrip(string.digits)[-1] for cell in numbers}
    return {".": ",", ",": "."}[marks.pop()] if len(marks) == 1 else ""


def _convert_column(cells: list[str], delimiter: str, thousands_mark: str) -> list[Any]:
    """Numbers where the whole column is, so that a code such as 007 or a class NA stays text."""
    given = {cell: plain_number(cell) for cell in cells if cell.lower() not in _NO_NUMBER}
    # 1,234 is a fraction or thousands only where other cells show the decimal mark.
    if own_mark := _find_thousands_mark(cells):
        thousands_mark = own_mark
    if thousands_mark:
        given = {
            cell: text.replace(thousands_mark, "") if may_be_thousands(cell) else text
            for cell, text in given.items()
        }
    elif find_ambiguous_number(cells, delimiter):
        given = {}
    if thousands_mark == "." or not all(
        may_be_thousands(text) for text in given.values() if "," in text
    ):
        given = {cell: text.replace(",", ".") for cell, text in given.items()}
    for pattern, kind in ((_INTEGER, int), (_DECIMAL, float)):
        if given and all(map(pattern.fullmatch, given.values())):
            return [kind(given[cell]) if cell in given else None for cell in cells]
    return [cell or None for cell in cells]
