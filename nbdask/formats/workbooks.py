"""Excel workbooks, through openpyxl. A sheet is converted to CSV, and follows its rules."""

import io
import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from typing import IO, Any

from nbdask.checks import library_errors
from nbdask.errors import InputError
from nbdask.formats.decompression import check_zip_size, get_packed_size
from nbdask.formats.delimited import open_delimited, read_delimited
from nbdask.formats.limits import check_unpacked
from nbdask.formats.options import ReadOptions
from nbdask.formats.records import Records
from nbdask.formats.tabular.table import Table
from nbdask.phrases import listed, quoted

type _Rows = dict[int, dict[int, Any]]
"""The non-empty cells, by row index and column index."""

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_MAX_ROWS = 2**20
_NODEXL_ENDPOINTS = ("Vertex 1", "Vertex 2")
_NODEXL_ROLES = {
    "Vertex 1": "source",
    "Vertex 2": "target",
    "Edge Weight": "weight",
    "Relationship Date (UTC)": "time",
}


def read_workbook(stream: IO[bytes], options: ReadOptions) -> Iterator[Records]:
    title, content = _convert_sheet(stream, options)
    for records in read_delimited(content, options):
        records.format = records.format.replace("text with commas", f"sheet {quoted(title)}")
        yield records


def open_workbook(stream: IO[bytes], options: ReadOptions) -> Table:
    title, content = _convert_sheet(stream, options)
    table = open_delimited(content, options)
    table.format = f"sheet {quoted(title)}"
    return table


def read_sheet_text(stream: IO[bytes], sheet: str | None) -> str:
    """Return a sheet as CSV. Without `sheet`, only one may have cells."""
    _, rows = _load_sheet(stream, sheet, default_name="")
    return _format_csv(rows, get_packed_size(stream))


def _convert_sheet(stream: IO[bytes], options: ReadOptions) -> tuple[str, IO[bytes]]:
    title, rows = _load_sheet(stream, options.sheet, default_name="Edges")
    rows = _select_nodexl_columns(rows, options)
    return title, io.BytesIO(_format_csv(rows, get_packed_size(stream)).encode())


def _load_sheet(stream: IO[bytes], name: str | None, default_name: str) -> tuple[str, _Rows]:
    import openpyxl

    with library_errors("not a valid workbook"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # They are about styles.
        check_zip_size(stream)
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            sheet = _select_sheet(book.worksheets, name, default_name)
            if not (rows := dict(_iterate_rows(sheet))):
                raise InputError(f"the sheet {quoted(sheet.title)} is empty")
            return sheet.title, rows


def _select_sheet(sheets: list[Any], name: str | None, default_name: str) -> Any:
    """Return the sheet called `name` or `default_name`, or else the only visible one in use."""
    by_title = {sheet.title.casefold(): sheet for sheet in sheets}
    if sheet := by_title.get((name or default_name).casefold()):
        return sheet
    if name:
        titles = listed([sheet.title for sheet in sheets], 12)
        raise InputError(f"no sheet is called {quoted(name)}: choose from {titles}")
    used = [
        sheet for sheet in sheets if sheet.sheet_state == "visible" and any(_iterate_rows(sheet))
    ]
    if len(used) > 1:
        titles = listed([sheet.title for sheet in used], 12)
        raise InputError(f"the workbook has several sheets: pass --sheet with one of {titles}")
    return (used or sheets)[0]


def _iterate_rows(sheet: Any) -> Iterator[tuple[int, dict[int, Any]]]:
    sheet.reset_dimensions()  # The declared range may be too large or too small.
    for index, values in enumerate(sheet.iter_rows(values_only=True)):
        if index == _MAX_ROWS:
            raise InputError(f"a row number is past the {_MAX_ROWS:,} rows of a sheet")
        if values.count(None) < len(values):
            cells = {column: value for column, value in enumerate(values) if value is not None}
            if cells := {column: value for column, value in cells.items() if value != ""}:
                yield index, cells


def _select_nodexl_columns(rows: _Rows, options: ReadOptions) -> _Rows:
    """Drop the captions above NodeXL's header, and by default its columns for drawing."""
    start = next(
        (index for index in (0, 1) if tuple(rows.get(index, {}).values())[:2] == _NODEXL_ENDPOINTS),
        None,
    )
    if start is None:
        return rows
    header = rows[start]
    rows = {index: cells for index, cells in rows.items() if index >= start}
    if options.columns or options.group_by is not None or "Visibility" not in header.values():
        return rows
    used = {column for index, cells in rows.items() if index > start for column in cells}
    names = {
        column: _NODEXL_ROLES[name] for column, name in header.items() if name in _NODEXL_ROLES
    }
    rows[start] = names
    return {
        index: {column: cells[column] for column in names.keys() & used & cells.keys()}
        for index, cells in rows.items()
    }


def _format_csv(rows: _Rows, packed_size: int) -> str:
    """Return CSV without empty columns, whose line numbers are the row numbers."""
    columns = sorted(set[int]().union(*rows.values()))
    # A shared string is stored once, and an empty cell not at all.
    text_size = sum(
        len(value) for cells in rows.values() for value in cells.values() if isinstance(value, str)
    )
    check_unpacked(text_size + len(rows) * len(columns), packed_size)
    lines = [""] * (max(rows) + 1)
    for index, cells in rows.items():
        lines[index] = ",".join(_format_cell(cells.get(column)) for column in columns)
    return "\n".join(lines) + "\n"


def _format_cell(value: Any) -> str:
    if isinstance(value, str):
        return '"' + value.replace('"', '""') + '"'
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return "" if value is None else str(value)
